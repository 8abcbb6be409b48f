"""Keeps the articles on their own: as JSON Lines, or as one Markdown file each."""

import asyncio
import json
import re
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from xxhash import xxh3_64_hexdigest

from crawler.config.options import Options
from crawler.frontier.job import Job
from crawler.items import Page
from crawler.output.exporters import json_line
from crawler.output.files import check_writable, write_atomically
from crawler.run.outcome import Outcome, first_seed_fetched
from crawler.services import service

_NAME_BYTES = 120
# Valid in a JSON string, but not in YAML, or a line break there.
_NOT_FOR_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class ArticlesPipeline:
    def __init__(self, crawler: Crawler, path: Path) -> None:
        self._path = path
        self._outcome = service(crawler, Outcome)
        self._file = None
        if path.suffix.lower() == ".jsonl":
            self._file = service(crawler, Job).output(path, overwrite=True)
            crawler.signals.connect(self._file.open, first_seed_fetched)
        else:
            with self._outcome.writing(path):
                check_writable(path, folder=True)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        path = service(crawler, Options).articles
        if path is None:
            raise NotConfigured
        return cls(crawler, path)

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, Page) and item.article:
            fields = {
                "url": item.url,
                **vars(item.article),
                "language": item.language,
                "fetched_at": item.fetched_at,
            }
            if self._file:
                self._file.write(json_line(fields))
            else:
                with self._outcome.writing(self._path):
                    await asyncio.to_thread(write_atomically, self._path / file_name(item.url), _document(fields))
        return item

    def close_spider(self) -> None:
        if self._file:
            self._file.close()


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
