"""Reads the heads of an archive's records. Unlike warcio, it tells a torn last record from a whole one."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

_STEP, _HEAD_SIZE = 2**13, 2**16


@dataclass(frozen=True, slots=True)
class Stored:
    offset: int
    length: int
    fields: dict[str, str]  # The record's own, by their names in lower case.
    http_head: bytes

    @property
    def uri(self) -> str:
        return self.fields.get("warc-target-uri", "").strip("<>")  # WARC 1.0 allows the brackets.

    @property
    def status(self) -> str:
        return self.http_head.partition(b" ")[2][:3].decode("latin-1") if self._has_http else "200"

    @property
    def media_type(self) -> str:
        headers = _fields(self.http_head) if self._has_http else self.fields
        return headers.get("content-type", "unk").partition(";")[0].strip()

    @property
    def _has_http(self) -> bool:
        return self.fields.get("content-type", "").startswith("application/http")


def stored_records(path: Path) -> Iterator[Stored]:
    """Those that are whole. Raises ValueError at anything but a record or the beginning of one."""
    with path.open("rb") as file:
        while True:
            offset = file.tell()
            try:
                start = _start_of_member(file)
            except zlib.error:
                start = b""
            if start is None:
                return
            if not start.startswith(b"WARC/"):
                raise ValueError(f"it holds no compressed WARC record at byte {offset:,}")
            head, _, block = start.partition(b"\r\n\r\n")
            yield Stored(offset, file.tell() - offset, _fields(head), block.partition(b"\r\n\r\n")[0])


def _start_of_member(file: BinaryIO) -> bytes | None:
    """Leaves the file at the end of the gzip member. None if the file ends first."""
    decoder, start = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16), b""
    while not decoder.eof:
        if not (packed := file.read(_STEP)):
            return None
        start += decoder.decompress(packed)[: _HEAD_SIZE - len(start)]
    file.seek(-len(decoder.unused_data), 1)
    return start


def _fields(head: bytes) -> dict[str, str]:
    lines = (line.partition(":") for line in head.decode(errors="replace").split("\r\n")[1:])
    return {name.lower(): value.strip() for name, _, value in lines}
