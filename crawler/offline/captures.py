"""Which records of one of our own archives are its pages. It may hold many crawls, and files that are no pages."""

import re
from collections.abc import Iterable
from typing import Any

_OUR_SOFTWARE = re.compile(rb"^software: site-crawler/(\S+)", re.MULTILINE)
_URN = re.compile(r"^urn:(?:route|dom):")
_GONE = frozenset({"301", "308", "404", "410"})
_LONGEST_INFO = 10_000


def url_of(record: Any) -> str:
    return _URN.sub("", record.rec_headers.get_header("WARC-Target-URI") or "")


def notes_of(record: Any) -> str:
    return record.rec_headers.get_header("WARC-JSON-Metadata") or ""


def is_marked_as_page(record: Any) -> bool:
    return notes_of(record).startswith('{"page":')


def latest_captures(records: Iterable[Any]) -> set[int] | None:
    """The positions of the records that hold each page as it was last seen. None for another program's archive."""
    latest: dict[str, int] = {}
    responses: dict[str, int] = {}  # By their ids, for the revisits.
    marks_pages = False
    for position, record in enumerate(records):
        software = record.rec_type == "warcinfo" and _OUR_SOFTWARE.search(record.raw_stream.read(_LONGEST_INFO))
        if position == 0 and not software:
            return None
        if record.rec_type == "warcinfo":
            marks_pages = bool(software and not software[1].startswith(b"0.1."))
        elif record.rec_type in {"resource", "conversion"}:
            latest[url_of(record)] = position
        elif record.rec_type in {"response", "revisit"} and record.http_headers:
            status, field = record.http_headers.get_statuscode(), record.rec_headers.get_header
            if record.rec_type == "response":
                responses[field("WARC-Record-ID")] = position
            if status in _GONE:
                latest.pop(url_of(record), None)
            elif is_marked_as_page(record) if marks_pages else status.startswith("2"):
                latest[url_of(record)] = responses.get(field("WARC-Refers-To"), position)
    return set(latest.values())
