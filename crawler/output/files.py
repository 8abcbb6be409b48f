"""An output file that is opened late, and stops the crawl when it cannot be written."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from crawler.core.outcome import Outcome

if TYPE_CHECKING:
    from collections.abc import Buffer  # type: ignore[attr-defined]

_BUFFER_SIZE = 2**18


class OutputFile(io.BufferedIOBase):
    def __init__(self, path: Path, *, overwrite: bool, outcome: Outcome) -> None:
        self.path = path
        is_filled = path.is_file() and path.stat().st_size > 0
        self.has_content, self.replaces_content = is_filled and not overwrite, is_filled and overwrite
        self._mode = "wb" if overwrite else "ab"
        self._outcome = outcome
        self._file: BinaryIO | None = None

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

    def save(self, *, durably: bool) -> int:
        """Hand what is buffered to the system, or to the disk itself. Returns the file's length."""
        file = self.open()
        with self._outcome.writing(self.path):
            file.flush()
            if durably and self.path.is_file():
                os.fsync(file.fileno())
            return os.fstat(file.fileno()).st_size

    def close(self) -> None:
        super().close()
        if self._file:
            with self._outcome.writing(self.path):
                self._file.close()
