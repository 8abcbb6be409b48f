"""Files that a crash must not spoil."""

import errno
import os
import tempfile
from pathlib import Path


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


def length_of(path: Path) -> int:
    """0 for anything but a regular file."""
    return path.stat().st_size if path.is_file() else 0
