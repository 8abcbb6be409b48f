"""Keeps the articles on their own: as JSON Lines, or as one Markdown file each."""

import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from scrapy.signalmanager import SignalManager
from xxhash import xxh3_64_hexdigest

from crawler.core.files import check_writable, write_atomically
from crawler.core.outcome import Outcome
from crawler.core.signals import article_saved
from crawler.items import Page
from crawler.output.exporters import json_line
from crawler.output.files import OutputFile
from crawler.output.sinks import Sink, Sinks
from crawler.output.torn import whole_json_lines

_NAME_BYTES = 120
# Valid in a JSON string, but not in YAML, or a line break there.
_NOT_FOR_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def articles_sink(path: Path, sinks: Sinks, signals: SignalManager, outcome: Outcome) -> Sink[Any]:
    if path.suffix.lower() == ".jsonl":
        return ArticlesFile(sinks.file(path, overwrite=True, find_whole=whole_json_lines))
    return ArticlesFolder(path, signals, outcome)


class ArticlesFile(Sink[Any]):
    takes_items = True

    def __init__(self, file: OutputFile) -> None:
        self._file = file

    async def begin(self) -> None:
        self._file.open()

    async def write(self, data: Any) -> None:
        if fields := _fields(data):
            self._file.write(json_line(fields))

    async def finish(self, reason: str) -> None:
        self._file.finish()


class ArticlesFolder(Sink[Any]):
    takes_items = True

    def __init__(self, path: Path, signals: SignalManager, outcome: Outcome) -> None:
        self._path = path
        self._signals = signals
        self._outcome = outcome
        with outcome.writing(path):
            check_writable(path, folder=True)

    async def write(self, data: Any) -> None:
        if fields := _fields(data):
            file = file_name(data.url)
            with self._outcome.writing(self._path):
                write_atomically(self._path / file, _document(fields))
            self._signals.send_catch_log(article_saved, url=data.url, file=file)


def _fields(item: Any) -> dict[str, Any] | None:
    if not (isinstance(item, Page) and item.article):
        return None
    return {"url": item.url, **vars(item.article), "language": item.language, "fetched_at": item.fetched_at}


def file_name(url: str) -> str:
    """Readable, the same in every crawl, and valid on every system. The hash keeps look-alikes apart."""
    words = re.findall(r"[^\W_]+", re.sub(r"\.html?$", "", unquote(url.partition("://")[2])).lower())
    stem = "-".join(words).encode()[:_NAME_BYTES].decode(errors="ignore")
    return f"{stem}-{xxh3_64_hexdigest(url.encode())[:12]}.md"


def _document(fields: dict[str, Any]) -> bytes:
    """JSON values are YAML values, so a title cannot break out of the front matter."""
    text = fields.pop("text")
    front = "".join(f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in fields.items())
    escaped = _NOT_FOR_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", front)
    return f"---\n{escaped}---\n\n{text.rstrip()}\n".encode()
