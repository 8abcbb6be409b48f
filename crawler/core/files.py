"""Files that a crash must not spoil, and temporary ones."""

import errno
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crawler.core.system import IS_WINDOWS

# Windows replaces no file that is open, and its virus scanner and indexer open each new one for a moment.
_PAUSES_FOR_READERS = (0.01, 0.05, 0.2, 0.5) if IS_WINDOWS else ()


class TemporaryFolderError(OSError):
    """It names that folder, so that the user does not look for the cause on the output's disk."""

    def __init__(self, folder: str, cause: object, *, is_full: bool) -> None:
        state = "is full" if is_full else f"cannot be written ({cause})"
        variable = "TMP" if IS_WINDOWS else "TMPDIR"
        super().__init__(None, f"the temporary folder {folder} {state}; {variable} can name another")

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
        probe = nearest / _partial_name()  # On Windows, `tempfile` would try names for hours where it may not write.
        probe.touch(exist_ok=False)
        probe.unlink()


def write_atomically(path: Path, data: bytes, *, staging: Path | None = None, mode: int | None = None) -> None:
    """A crash leaves the old file or the new one. The part that it may leave is in `staging`, or beside them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = (staging or path.parent) / _partial_name()
    try:
        if mode:
            partial.touch(mode)
        partial.write_bytes(data)
        _replace(partial, path)
    except OSError:
        partial.unlink(missing_ok=True)
        raise


def write_privately(path: Path, data: bytes) -> None:
    """Only its owner may read it. On Windows a file has no mode, but keeps the rights of its first folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as private:
        write_atomically(path, data, staging=Path(private), mode=0o600)


def move_into_place(partial: Path, path: Path) -> None:
    """In one step where that can be done. Onto a mounted file, or one that is open on Windows, it is copied."""
    try:
        _replace(partial, path)
    except OSError:
        shutil.move(partial, path)


def _replace(partial: Path, path: Path) -> None:
    for pause in _PAUSES_FOR_READERS:
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(pause)
    partial.replace(path)


def _partial_name() -> str:
    return f".{os.urandom(8).hex()}.partial"


def length_of(path: Path) -> int:
    """0 for anything but a regular file."""
    return path.stat().st_size if path.is_file() else 0
