"""Keeps a second crawl off a file. The system lifts a lock however its process ends.

`filelock` would add 12 ms to every start, and leaves its files behind.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from crawler.core.errors import CrawlError
from crawler.core.system import IS_WINDOWS, lock


class Lock:
    """Held on `FILE-lock`, since the file itself may be missing or get replaced, and readers must stay free."""

    def __init__(self, path: Path) -> None:
        """Raises CrawlError if another crawl has the lock, and OSError where none can be taken."""
        self._path = Path(f"{path.resolve()}-lock")
        self._path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._file = self._take()
        except BlockingIOError:
            raise CrawlError(f"{path} is in use by another crawl") from None
        with suppress(OSError):  # scrapyd keeps a folder's newest files, and a lock must not displace a feed.
            os.utime(self._path, (0, 0))

    def release(self) -> None:
        with self._file, suppress(OSError):
            if _is_at(self._file, self._path):
                if IS_WINDOWS:  # It removes no file that is open, and so none that another has taken meanwhile.
                    self._file.close()
                self._path.unlink()

    def _take(self) -> BinaryIO:
        while True:
            file = self._path.open("ab")
            try:
                lock(file)
            except OSError:
                file.close()
                raise
            if _is_at(file, self._path):  # If not, its last holder has just removed it.
                return file
            file.close()


def _is_at(file: BinaryIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False
