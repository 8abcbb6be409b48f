"""One output file. It is opened late, and stops the crawl when it cannot be written."""

import io
import logging
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from crawler.core.files import length_of, move_into_place
from crawler.core.outcome import Outcome
from crawler.output.torn import Whole

if TYPE_CHECKING:
    from collections.abc import Buffer  # type: ignore[attr-defined]

logger = logging.getLogger(__name__)

_BUFFER_SIZE = 2**18

BackUp = Callable[[Path], None]


def beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def partial_of(path: Path) -> Path:
    """Where a file is written until it is whole."""
    return beside(path, ".partial")


class OutputFile(io.BufferedIOBase):
    """Written in place, after the part that is `kept`. If it replaces what the file holds, it calls `back_up` first."""

    def __init__(self, path: Path, outcome: Outcome, kept: Whole, back_up: BackUp | None = None) -> None:
        self.path = path
        self.has_content, self.replaces_content = kept.length > 0, back_up is not None
        self._outcome = outcome
        self._kept = kept
        self._back_up = back_up
        self._file: BinaryIO | None = None

    @property
    def is_open(self) -> bool:
        return self._file is not None and not self._file.closed

    def open(self) -> BinaryIO:
        if self._file is None:
            with self._outcome.writing(self.path):
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._file = self._prepare().open("ab", buffering=_BUFFER_SIZE)
                self._file.write(self._kept.missing)
        return self._file

    def writable(self) -> bool:
        return True

    def write(self, data: "Buffer", /) -> int:
        with self._outcome.writing(self.path):
            return self.open().write(data)

    def seekable(self) -> bool:
        """Only then does a text stream ask `tell` whether a byte-order mark is due."""
        return self.open().seekable()

    def tell(self) -> int:
        return self.open().tell()

    def save(self, *, durably: bool) -> int:
        """Hand what is buffered to the system, or to the disk itself. Returns the file's length."""
        file = self.open()
        with self._outcome.writing(self.path):
            file.flush()
            if durably and self.path.is_file():
                os.fsync(file.fileno())
            return os.fstat(file.fileno()).st_size

    def finish(self) -> None:
        """All has been written. This is not `close`, which the garbage collector also calls after a crash."""
        self.close()

    def close(self) -> None:
        super().close()
        if self._file:
            with self._outcome.writing(self.path):
                self._file.close()

    def _prepare(self) -> Path:
        """Returns the file to append to."""
        if self._back_up:
            self._back_up(self.path.resolve())
        if length_of(self.path) > self._kept.length:
            os.truncate(self.path, self._kept.length)
        return self.path


class AppendedFile(OutputFile):
    """A user's file. Its torn end may be the only copy of something, so that is moved, not dropped."""

    def _prepare(self) -> Path:
        if length_of(self.path) > self._kept.length:
            torn_path = beside(self.path, ".torn")
            with self.path.open("rb") as file, torn_path.open("ab") as torn:
                file.seek(self._kept.length)
                shutil.copyfileobj(file, torn)
            logger.warning("%s ended in an incomplete record, which is now in %s", self.path, torn_path)
        return super()._prepare()


class StagedFile(OutputFile):
    """Written beside the file of its name, whose place it takes once it is finished."""

    # Told the new file's length, just before it takes its place.
    announce: Callable[[int], None] | None = None

    def finish(self) -> None:
        if not self.is_open:
            return
        length = self.save(durably=True)
        self.close()
        if self._outcome.aborted:
            return
        target = self.path.resolve()
        with self._outcome.writing(self.path):
            if self._back_up and target.is_file():
                self._back_up(target)
            if self.announce:
                self.announce(length)
            move_into_place(partial_of(target), target)

    def _prepare(self) -> Path:
        partial = partial_of(self.path.resolve())
        partial.unlink(missing_ok=True)
        partial.touch(exist_ok=False)
        if self.path.is_file():
            shutil.copymode(self.path, partial)
        if self._kept.length:
            shutil.copyfile(self.path, partial)
            os.truncate(partial, self._kept.length)
        return partial
