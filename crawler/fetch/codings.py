"""Undoes `Content-Encoding`, and stops at a size limit while it does so."""

import struct
import sys
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, NamedTuple

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPTED = b"gzip, deflate, br, zstd"

_MOST_CODINGS = 5
_MOST_MEMBERS = 10_000
_STEP = 2**16
_GZIP_MAGIC, _ZSTD_MAGIC = b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd"
_GZIP_HEADER_SIZE, _GZIP_TRAILER_SIZE = 10, 8
_HAS_HEADER_CRC, _HAS_EXTRA, _HAS_NAME, _HAS_COMMENT = 2, 4, 8, 16


class Unpacked(NamedTuple):
    body: bytes
    is_whole: bool = True  # False if a stream ended early.
    is_too_large: bool = False  # If so, `body` is only a beginning.


def codings_of(lines: Sequence[bytes]) -> list[bytes]:
    """In the order in which they were applied. Servers also put `identity`, `none` or a charset here."""
    names = (name.strip() for name in b",".join(lines).lower().split(b","))
    return [name for name in names if name in _DECODERS]


def unpack(body: bytes, codings: Sequence[bytes], limit: int) -> Unpacked:
    """Raises ValueError if the body is not what the codings say."""
    if len(codings) > _MOST_CODINGS:
        raise ValueError("too many codings")
    is_whole, is_too_large = True, False
    for coding in reversed(codings):
        pieces, size = [], 0
        try:
            for piece in _DECODERS[coding](body, limit + 1):
                pieces.append(piece)
                if (size := size + len(piece)) > limit:
                    is_too_large = True
                    break
        except EOFError:
            is_whole = False
        except (zlib.error, brotli.error, zstd.ZstdError) as error:
            raise ValueError(str(error)) from None
        body = b"".join(pieces)
    return Unpacked(body, is_whole, is_too_large)


def _stream(decoder: Any, data: bytes, start: int, most: int) -> Generator[bytes, None, int]:
    """Yields what one zlib or Zstandard stream holds, and returns where it ends."""
    while not decoder.eof:
        step = data[start : start + _STEP]
        if not step:
            raise EOFError
        start += len(step)
        piece = decoder.decompress(step, most)
        most -= len(piece)  # The caller stops before this reaches zero.
        yield piece
    return start - len(decoder.unused_data)


def _gunzip(data: bytes, most: int) -> Iterator[bytes]:
    """As in Chromium, a member is whole once its data has ended, whatever its trailer says and whatever follows."""
    if not _GZIP_MAGIC.startswith(data[:3]):
        raise ValueError("not gzip")
    start = 0
    for _ in range(_MOST_MEMBERS):
        end = yield from _stream(zlib.decompressobj(-zlib.MAX_WBITS), data, _after_gzip_header(data, start), most)
        start = end + _GZIP_TRAILER_SIZE
        if not data.startswith(_GZIP_MAGIC, start):
            return
    raise ValueError("too many members")


def _after_gzip_header(data: bytes, start: int) -> int:
    """RFC 1952, section 2.3."""
    try:
        flags = data[start + 3]
        start += _GZIP_HEADER_SIZE
        if flags & _HAS_EXTRA:
            start += 2 + struct.unpack_from("<H", data, start)[0]
        for text in (_HAS_NAME, _HAS_COMMENT):
            if flags & text:
                start = data.index(0, start) + 1
    except (IndexError, ValueError, struct.error):
        raise EOFError from None
    return start + 2 if flags & _HAS_HEADER_CRC else start


def _inflate(data: bytes, most: int) -> Iterator[bytes]:
    """Servers send `deflate` both with zlib's header and without."""
    has_header = len(data) >= 2 and data[0] & 0x8F == 8 and int.from_bytes(data[:2]) % 31 == 0
    yield from _stream(zlib.decompressobj(-zlib.MAX_WBITS), data, 2 if has_header else 0, most)


def _unzstd(data: bytes, most: int) -> Iterator[bytes]:
    start = 0
    for _ in range(_MOST_MEMBERS):
        start = yield from _stream(zstd.ZstdDecompressor(), data, start, most)
        is_skippable_frame = data.startswith(b"\x2a\x4d\x18", start + 1)
        if not (is_skippable_frame or data.startswith(_ZSTD_MAGIC, start)):
            return
    raise ValueError("too many frames")


def _unbrotli(data: bytes, most: int) -> Iterator[bytes]:
    decoder = brotli.Decompressor()
    yield decoder.process(data, output_buffer_limit=min(most, _STEP))
    while not decoder.is_finished():
        piece = decoder.process(b"", output_buffer_limit=min(most, 16 * _STEP))
        if not piece and not decoder.is_finished():
            raise EOFError
        yield piece


_DECODERS: dict[bytes, Callable[[bytes, int], Iterator[bytes]]] = {
    b"gzip": _gunzip,
    b"x-gzip": _gunzip,
    b"deflate": _inflate,
    b"br": _unbrotli,
    b"zstd": _unzstd,
}
