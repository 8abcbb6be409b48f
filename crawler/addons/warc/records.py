"""Writes WARC 1.1 records, each as a gzip member of its own. It runs in the workers."""

from collections.abc import Mapping
from io import BytesIO
from typing import Any

from isal import igzip
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from crawler.addons.warc.exchange import Dom, Exchange, Message

# zlib would make plain text a sixth smaller, in six times the time. But most bodies come packed already.
_COMPRESSION = 2


class _Head(StatusAndHeaders):  # type: ignore[misc]
    def __init__(self, message: Message) -> None:
        headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in message.headers]
        super().__init__(message.start_line, headers)

    def compute_headers_buffer(self, header_filter: object = None) -> None:
        """Keep each header's bytes. warcio would percent-encode a whole `Location` for one accent."""
        self.headers_buff = self.to_bytes(encoding="latin-1")


def warcinfo(file_name: str, fields: Mapping[str, str]) -> bytes:
    return _member(_writer(BytesIO()).create_warcinfo_record(file_name, fields))


def records(exchange: Exchange | None, dom: Dom | None) -> bytes:
    """The response, its request, and what a browser made of it."""
    made, tie = [], {}
    if exchange:
        response = _response(exchange)
        tie = {"WARC-Concurrent-To": response.rec_headers["WARC-Record-ID"], "WARC-Date": exchange.date}
        made = [response, _record("request", exchange, exchange.request, tie)]
    if dom:
        made.append(
            _writer(BytesIO()).create_warc_record(
                dom.uri,
                "resource",
                BytesIO(dom.html),
                len(dom.html),
                warc_content_type="text/html; charset=utf-8",
                warc_headers_dict=tie | dom.warc_fields,
            )
        )
    return b"".join(map(_member, made))


def _response(exchange: Exchange) -> Any:
    message = exchange.response
    record = _record("response", exchange, message, {})
    digest = record.rec_headers["WARC-Payload-Digest"]
    original = next((original for original in exchange.originals if original.digest == digest), None)
    if not (original and message.body) or "WARC-Truncated" in message.warc_fields:
        return record
    fields = {"WARC-Date": exchange.date, "WARC-Refers-To": original.record_id, **message.warc_fields}
    return _writer(BytesIO()).create_revisit_record(
        exchange.url, digest, exchange.url, original.date, http_headers=_Head(message), warc_headers_dict=fields
    )


def _record(kind: str, exchange: Exchange, message: Message, fields: dict[str, str]) -> Any:
    return _writer(BytesIO()).create_warc_record(
        exchange.url,
        kind,
        BytesIO(message.body),
        len(message.body),
        warc_headers_dict={"WARC-Date": exchange.date, **fields, **message.warc_fields},
        http_headers=_Head(message),
    )


def _member(record: Any) -> bytes:
    plain = BytesIO()
    _writer(plain).write_record(record)
    return igzip.compress(plain.getbuffer(), _COMPRESSION, mtime=0)


def _writer(output: BytesIO) -> WARCWriter:
    return WARCWriter(output, gzip=False, warc_version="1.1")
