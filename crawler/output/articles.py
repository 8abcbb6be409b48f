"""Keeps the articles on their own: as JSON Lines, or as one Markdown file each."""

import json
import re
from pathlib import Path
from typing import Any

from scrapy.signalmanager import SignalManager

from crawler.config.options import Options
from crawler.core.files import check_writable, write_atomically
from crawler.core.outcome import Outcome
from crawler.core.signals import article_saved
from crawler.core.urls import identity
from crawler.items import Page
from crawler.output.article_names import ArticleNames
from crawler.output.documents import is_wanted
from crawler.output.exporters import json_line
from crawler.output.migration import flat_files
from crawler.output.output_file import OutputFile
from crawler.output.sinks import Sink, Sinks
from crawler.output.torn import whole_json_lines

# Valid in a JSON string, but not in YAML, or a line break there.
_NOT_FOR_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def articles_sink(path: Path, options: Options, sinks: Sinks, signals: SignalManager, outcome: Outcome) -> Sink[Any]:
    if path.suffix.lower() == ".jsonl":
        return ArticlesFile(sinks.files.growing(path, overwrite=True, find_whole=whole_json_lines), options)
    return ArticlesFolder(path, options, signals, outcome)


class ArticlesFile(Sink[Any]):
    def __init__(self, file: OutputFile, options: Options) -> None:
        self._file = file
        self._options = options

    async def begin(self) -> None:
        self._file.open()

    async def write(self, data: Any) -> None:
        if is_wanted(data, self._options):
            self._file.write(json_line(_fields(data)))

    async def finish(self, reason: str) -> None:
        self._file.finish()


class ArticlesFolder(Sink[Any]):
    def __init__(self, path: Path, options: Options, signals: SignalManager, outcome: Outcome) -> None:
        self._path = path
        self._options = options
        self._signals = signals
        self._outcome = outcome
        with outcome.writing(path):
            check_writable(path, folder=True)

    async def begin(self) -> None:
        with self._outcome.writing(self._path):
            self._names = ArticleNames(self._path)
            self._flat_files = flat_files(self._path)

    async def write(self, data: Any) -> None:
        if is_wanted(data, self._options):
            with self._outcome.writing(self._path):
                file = self._names.path_of(data.url)
                write_atomically(self._path / file, _document(_fields(data)))
                for outdated in self._flat_files.pop(identity(data.url), ()):
                    outdated.unlink(missing_ok=True)
            self._signals.send_catch_log(article_saved, url=data.url, file=file)

    async def finish(self, reason: str) -> None:
        self._names.close()


def _fields(item: Page) -> dict[str, Any]:
    assert item.article is not None
    return {"url": item.url, **vars(item.article), "language": item.language, "fetched_at": item.fetched_at}


def _document(fields: dict[str, Any]) -> bytes:
    """JSON values are YAML values, so a title cannot break out of the front matter."""
    text = fields.pop("text")
    front = "".join(f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in fields.items())
    escaped = _NOT_FOR_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", front)
    return f"---\n{escaped}---\n\n{text.rstrip()}\n".encode()
