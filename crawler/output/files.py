"""Output files that are checked early, opened late, and stop the crawl when they cannot be written."""

import asyncio
import errno
import io
import os
import tempfile
import threading
from codecs import BOM_UTF8
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from crawler.run.outcome import Outcome

if TYPE_CHECKING:
    from collections.abc import Buffer  # type: ignore[attr-defined]

_BUFFER_SIZE = 2**18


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


class OutputFile(io.BufferedIOBase):
    def __init__(self, path: Path, *, overwrite: bool, outcome: Outcome) -> None:
        self.path = path
        is_filled = path.is_file() and path.stat().st_size > 0
        self.has_content, self.replaces_content = is_filled and not overwrite, is_filled and overwrite
        self._mode = "wb" if overwrite else "ab"
        self._outcome = outcome
        self._file: BinaryIO | None = None
        self._appending = threading.Lock()

    @property
    def is_open(self) -> bool:
        return self._file is not None and not self._file.closed

    def open(self) -> BinaryIO:
        if self._file is None:
            with self._outcome.writing(self.path):
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._file = self.path.open(self._mode, buffering=_BUFFER_SIZE)  # type: ignore[assignment]
        assert self._file is not None
        return self._file

    def writable(self) -> bool:
        return True

    def write(self, data: "Buffer", /) -> int:
        with self._outcome.writing(self.path):
            return self.open().write(data)

    async def append(self, data: bytes) -> None:
        """Write from a thread, past the buffer. `save` sees all of the data or none."""
        file = self.open()

        def write() -> None:
            with self._appending:
                file.write(data)
                file.flush()

        with self._outcome.writing(self.path):
            await asyncio.to_thread(write)

    def save(self, *, durably: bool) -> int:
        """Hand what is buffered to the system, or to the disk itself. Returns the file's length."""
        file = self.open()
        with self._outcome.writing(self.path), self._appending:
            file.flush()
            if durably and self.path.is_file():
                os.fsync(file.fileno())
            return os.fstat(file.fileno()).st_size

    def close(self) -> None:
        super().close()
        if self._file:
            with self._outcome.writing(self.path):
                self._file.close()
