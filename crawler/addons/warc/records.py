"""Writes WARC 1.1 records, each as a gzip member of its own. It runs in the workers."""

import gzip
from collections.abc import Mapping
from io import BytesIO
from typing import Any

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from crawler.addons.warc.exchange import Exchange, Message

# warcio's own level, 9, takes twice the time for 1% less.
_COMPRESSION = 6


class _Head(StatusAndHeaders):  # type: ignore[misc]
    def compute_headers_buffer(self, header_filter: object = None) -> None:
        """Keep each header's bytes. warcio would percent-encode a whole `Location` for one accent."""
        self.headers_buff = self.to_bytes(encoding="latin-1")


def warcinfo(file_name: str, fields: Mapping[str, str]) -> bytes:
    return _member(_writer(BytesIO()).create_warcinfo_record(file_name, fields))


def exchange_records(exchange: Exchange) -> bytes:
    """The response, then its request."""
    response = _record("response", exchange, exchange.response, {})
    tie = {"WARC-Concurrent-To": response.rec_headers["WARC-Record-ID"]}
    return _member(response) + _member(_record("request", exchange, exchange.request, tie))


def route_record(url: str, html: bytes) -> bytes:
    """Replay tools ignore fragments, so under its own URL an app's route would take the place of its home page."""
    record = _writer(BytesIO()).create_warc_record(
        f"urn:route:{url}", "resource", BytesIO(html), len(html), warc_content_type="text/html; charset=utf-8"
    )
    return _member(record)


def _record(kind: str, exchange: Exchange, message: Message, fields: dict[str, str]) -> Any:
    return _writer(BytesIO()).create_warc_record(
        exchange.url,
        kind,
        BytesIO(message.body),
        len(message.body),
        warc_headers_dict={"WARC-Date": exchange.date, **fields, **message.warc_fields},
        http_headers=_Head(message.start_line, message.headers),
    )


def _member(record: Any) -> bytes:
    plain = BytesIO()
    _writer(plain).write_record(record)
    return gzip.compress(plain.getbuffer(), _COMPRESSION, mtime=0)


def _writer(output: BytesIO) -> WARCWriter:
    return WARCWriter(output, gzip=False, warc_version="1.1")
