"""Files that a crash must not spoil."""

import errno
import os
import tempfile
from codecs import BOM_UTF8
from pathlib import Path
from typing import BinaryIO


def check_writable(path: Path, *, folder: bool = False) -> None:
    """Raise the OSError that writing there would raise, and change nothing."""
    if path.exists() and not folder:
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
        if not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    else:
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
        tempfile.TemporaryFile(dir=nearest).close()


def write_atomically(path: Path, data: bytes, *, staging: Path | None = None) -> None:
    """A crash leaves the old file or the new one. The part that it may leave is in `staging`, or beside them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = (staging or path.parent) / f".{os.urandom(8).hex()}.partial"
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except OSError:
        partial.unlink(missing_ok=True)
        raise


def drop_torn_record(file: BinaryIO) -> None:
    """Cut JSON Lines or CSV back to its last whole record. A line that ends inside a quoted cell ends no row."""
    file.seek(0)
    is_csv = not file.readline().removeprefix(BOM_UTF8).startswith(b"{")
    file.seek(0)
    length = quotes = 0
    for line in file:
        quotes += line.count(b'"') if is_csv else 0
        if line.endswith(b"\n") and quotes % 2 == 0:
            length = file.tell()
    file.truncate(length)
