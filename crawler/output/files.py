"""The files that one crawl writes: their locks, how each is opened, and the copies of those that it replaces."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from crawler.core.files import check_writable, length_of
from crawler.core.locks import Lock
from crawler.core.outcome import Outcome
from crawler.frontier.backend import Backend
from crawler.output.output_file import AppendedFile, OutputFile, StagedFile, beside, partial_of
from crawler.output.torn import FindWhole, Whole


class OutputFiles:
    def __init__(self, backend: Backend, outcome: Outcome) -> None:
        self._backend = backend
        self._outcome = outcome
        self._growing: dict[Path, OutputFile] = {}
        self._locks: dict[Path, Lock] = {}
        # A job's later runs find their copy of an earlier file by this name, which no other crawl gives to one.
        self._job_suffix = f".earlier-{xxh3_64_hexdigest(backend.token.encode())[:8]}" if backend.is_durable else None
        self.copies: dict[Path, Path] = {}  # Of the files that were replaced, until the crawl has ended well.
        self.replaces_output = False
        self.was_interrupted = False

    def growing(self, path: Path, *, overwrite: bool, find_whole: FindWhole) -> OutputFile:
        """A file that only grows, and so is committed and recovered by its length. It opens on the first write."""
        real_path = path.resolve()
        if real_path not in self._growing:
            self._growing[real_path] = file = self._new_growing(path, overwrite, find_whole)
            self.replaces_output |= file.replaces_content
        return self._growing[real_path]

    def spool(self, path: Path) -> OutputFile:
        """As `growing`, but the crawl's own. A resume finds in it exactly what was committed."""
        self.claim(path)
        file = OutputFile(path, self._outcome, Whole(self._backend.recover_spool(path.resolve())))
        self._growing[path.resolve()] = file
        return file

    def staged(
        self, path: Path, *, keep: int, replaces: bool, announce: Callable[[int], None] | None = None
    ) -> OutputFile:
        """A file that is written in one go at the end, after the first `keep` bytes of what it holds now."""
        self.claim(path)
        if path.exists() and not path.is_file():  # A pipe or a device.
            return OutputFile(path, self._outcome, Whole(0))
        self.replaces_output |= replaces
        file = StagedFile(path, self._outcome, Whole(keep), self._keep_copy if replaces else None)
        file.announce = announce
        return file

    def has_grown(self, path: Path) -> bool:
        """Whether an earlier run of this crawl wrote it as a growing file."""
        return self._backend.recover_file(path.resolve(), lambda: length_of(path), overwrite=True)

    def claim(self, path: Path) -> None:
        """Refuse a file that cannot be written, or that another crawl is writing."""
        with self._outcome.writing(path):
            check_writable(path)
        real_path = path.resolve()
        if real_path not in self._locks and (path.is_file() or not path.exists()):
            with suppress(OSError):  # A writable file may lie in a folder that takes no lock.
                self._locks[real_path] = Lock(path)
        if self._job_suffix and (copy := beside(real_path, self._job_suffix)).exists():
            self.copies[real_path] = copy

    def release(self, path: Path) -> None:
        """The file is finished. A feed may have more batches than a process has descriptors."""
        if lock := self._locks.pop(path.resolve(), None):
            lock.release()

    def save(self, *, durably: bool) -> dict[str, int]:
        """Returns the length of each growing file that is open."""
        return {str(path): file.save(durably=durably) for path, file in self._growing.items() if file.is_open}

    def drop_needless_copies(self) -> None:
        with self._outcome.writing("the copy of an earlier output"):
            while self.copies and not self._is_cut_short:
                self.copies.popitem()[1].unlink(missing_ok=True)

    def close(self) -> None:
        while self._locks:
            self._locks.popitem()[1].release()

    def _new_growing(self, path: Path, overwrite: bool, find_whole: FindWhole) -> OutputFile:
        self.claim(path)
        is_filled = length_of(path) > 0

        @cache
        def whole() -> Whole:
            with self._outcome.writing(path):
                return find_whole(path) if is_filled else Whole(0)

        is_continued = self._backend.recover_file(path.resolve(), lambda: whole().length, overwrite=overwrite)
        if not overwrite:
            return AppendedFile(path, self._outcome, whole())
        if is_continued or not is_filled:
            return OutputFile(path, self._outcome, whole())
        with self._outcome.writing(partial := partial_of(path.resolve())):
            check_writable(partial)
        kind = OutputFile if self._backend.is_durable else StagedFile  # A job commits its files in place.
        return kind(path, self._outcome, Whole(0), self._keep_copy)

    @property
    def _is_cut_short(self) -> bool:
        return self.was_interrupted or self._outcome.has_left_pages or bool(self._outcome.failure)

    def _keep_copy(self, path: Path) -> None:
        """The file is about to be replaced. It is copied, not moved: a worker knows its file by the inode."""
        if path in self.copies or not (self._job_suffix or self._is_cut_short):
            return
        if self._job_suffix:
            copy = beside(path, self._job_suffix)
        else:
            names = (beside(path, f".earlier-{number}" if number > 1 else ".earlier") for number in count(1))
            copy = next(name for name in names if not name.exists())
        shutil.copy2(path, partial_of(copy))
        partial_of(copy).replace(copy)
        self.copies[path] = copy
