"""A body as it arrives. A large one waits on disk, so a download never has to pause, and a slow one holds no memory."""

import logging
import tempfile
from functools import cache
from typing import IO

from crawler.core.backlog import SMALL_BODY
from crawler.core.files import writing_temporary_file

logger = logging.getLogger(__name__)


class Body:
    def __init__(self) -> None:
        self.size = self.pieces = 0
        self._file: IO[bytes] | None = None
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
        if self._file is None or not self._size_on_disk:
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
            with writing_temporary_file():
                self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                while data:  # After a short write, the next one gives the cause.
                    data = data[self._file.write(data) :]
        except OSError as error:
            self._has_disk = False
            _warn_once(f"Large downloads wait in memory, because {error}")
        else:
            self._size_on_disk = self.size
            self._tail.clear()


@cache
def _warn_once(message: str) -> None:
    logger.warning("%s", message)
