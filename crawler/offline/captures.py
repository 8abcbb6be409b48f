"""Which records of one of our own archives are its pages. It may hold many crawls, and files that are no pages.

An archive is never migrated, so this also reads those of release 0.1. They mark no record as a page, and hold a
rendered page's DOM in the response itself.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from crawler.offline.warc import DamageError, Record, whole_records

_OUR_SOFTWARE = re.compile(rb"^software: site-crawler/(\S+)", re.MULTILINE)
_URN = re.compile(r"^urn:(?:route|dom):")
_GONE = frozenset({"301", "308", "404", "410"})
_NOTES = "WARC-JSON-Metadata"
_LONGEST_INFO = 10_000


def url_of(record: Record) -> str:
    return _URN.sub("", record.uri)


def is_dom(record: Record) -> bool:
    """Whether it holds a page as its scripts left it."""
    if record.kind == "resource":
        return _is_marked_as_page(record) or record.uri.startswith("urn:")
    return record.kind == "conversion" or '"rendered": true' in record.field(_NOTES)


def latest_captures(stream: IO[bytes]) -> set[int] | None:
    """The positions of the records that hold each page as it was last seen. None for another program's archive.

    The stream is left where it was.
    """
    start = stream.tell()
    positions = _latest(_until_damage(stream))
    stream.seek(start)
    return positions


def _is_marked_as_page(record: Record) -> bool:
    return record.field(_NOTES).startswith('{"page":')


def _until_damage(stream: IO[bytes]) -> Iterator[Record]:
    records = whole_records(stream, lambda record: _LONGEST_INFO if record.kind == "warcinfo" else 0)
    yield next(records)  # Damage here is raised: a zip's member that fails at its first byte cannot be read again.
    with suppress(DamageError):  # The second reading names it.
        yield from records


def _latest(records: Iterator[Record]) -> set[int] | None:
    latest: dict[str, int] = {}
    responses: dict[str, int] = {}  # By their ids, for the revisits.
    marks_pages = False
    for record in records:
        software = _OUR_SOFTWARE.search(record.body)
        if record.position == 0 and not software:
            return None
        if record.kind == "warcinfo":
            marks_pages = bool(software and not software[1].startswith(b"0.1."))
        elif record.kind in {"resource", "conversion"}:
            latest[url_of(record)] = record.position
        elif record.http:
            if record.kind == "response":
                responses[record.field("WARC-Record-ID")] = record.position
            if record.status in _GONE:
                latest.pop(url_of(record), None)
            elif _is_marked_as_page(record) if marks_pages else record.status.startswith("2"):
                original = record.field("WARC-Refers-To")
                latest[url_of(record)] = responses.get(original, record.position) if original else record.position
    return set(latest.values())
