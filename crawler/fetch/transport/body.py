"""A body as it arrives. A large one waits on disk, so a download never has to pause, and a slow one holds no memory."""

import tempfile
from typing import BinaryIO

from crawler.core.backlog import SMALL_BODY


class Body:
    def __init__(self) -> None:
        self.size = self.pieces = 0
        self._file: BinaryIO | None = None
        self._size_on_disk = 0
        self._tail: list[bytes] = []
        self._has_disk = True

    def add(self, piece: bytes) -> None:
        self._tail.append(piece)
        self.size += len(piece)
        self.pieces += 1
        if self.size - self._size_on_disk > SMALL_BODY and self._has_disk:
            self._move_to_disk()

    def read(self) -> bytes:
        if self._file is None:
            return b"".join(self._tail)
        self._file.seek(0)
        return b"".join([self._file.read()[: self._size_on_disk], *self._tail])

    def close(self) -> None:
        self._tail.clear()
        if self._file:
            self._file.close()

    def _move_to_disk(self) -> None:
        """With no space or no file descriptor to be had, the rest stays in memory."""
        data = b"".join(self._tail)
        try:
            self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            self._has_disk = self._file.write(data) == len(data)
        except OSError:
            self._has_disk = False
        if self._has_disk:
            self._size_on_disk = self.size
            self._tail.clear()
