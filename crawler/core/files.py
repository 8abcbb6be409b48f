"""Files that a crash must not spoil, and temporary ones."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class TemporaryFolderError(OSError):
    """It names that folder, so that the user does not look for the cause on the output's disk."""

    def __init__(self, folder: str, cause: object, *, is_full: bool) -> None:
        state = "is full" if is_full else f"cannot be written ({cause})"
        super().__init__(None, f"the temporary folder {folder} {state}; TMPDIR can name another")

    def __str__(self) -> str:
        return str(self.strerror)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "site-crawler").expanduser()


@contextmanager
def writing_temporary_file() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        is_full = error.errno in {errno.ENOSPC, errno.EDQUOT}
        folder = tempfile.tempdir or os.environ.get("TMPDIR", "of the system")  # Unset if no folder could be used.
        raise TemporaryFolderError(folder, error.strerror, is_full=is_full) from error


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


def write_atomically(path: Path, data: bytes, *, staging: Path | None = None, mode: int | None = None) -> None:
    """A crash leaves the old file or the new one. The part that it may leave is in `staging`, or beside them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = (staging or path.parent) / f".{os.urandom(8).hex()}.partial"
    try:
        if mode:
            partial.touch(mode)
        partial.write_bytes(data)
        partial.replace(path)
    except OSError:
        partial.unlink(missing_ok=True)
        raise


def length_of(path: Path) -> int:
    """0 for anything but a regular file."""
    return path.stat().st_size if path.is_file() else 0
