"""An article as chunks for retrieval: one for each section, or several if it is long."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any, Self

from scrapy.crawler import Crawler
from xxhash import xxh3_128_hexdigest

from crawler.core.errors import CrawlError
from crawler.items import Page
from crawler.output.exporters import json_line
from crawler.output.formats.base import CorpusExporter
from crawler.output.formats.corpus import Corpus
from crawler.output.formats.cutting import ChunkBudget, cut
from crawler.output.markdown import without_targets
from crawler.output.sections import Section, nearest_anchor, section_url


@dataclass(frozen=True, kw_only=True)
class Chunk:
    id: str
    url: str
    title: str | None
    headings: list[str]
    text: str
    language: str | None
    kind: str | None
    published: str | None


class ChunksExporter(CorpusExporter):
    def __init__(self, *args: Any, size: int, links: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._size = size
        self._links = links

    @classmethod
    def from_crawler(cls, crawler: Crawler, file: IO[bytes], **kwargs: Any) -> Self:
        defaults = {"size": crawler.settings.getint("CHUNK_SIZE"), "links": crawler.settings.getbool("CHUNK_LINKS")}
        return super().from_crawler(crawler, file, **(defaults | kwargs))

    def write_corpus(self, corpus: Corpus) -> None:
        for page, sections in corpus.articles():
            self._file.write(b"".join(map(json_line, chunks_of(page, sections, self._size, links=self._links))))


def chunks_of(
    page: Page, sections: Iterable[Section], size: int, *, length: Callable[[str], int] = len, links: bool = True
) -> Iterator[Chunk]:
    assert page.article is not None
    repeats: Counter[str] = Counter()
    for path, *texts in sections:
        headings, body = texts if links else map(without_targets, texts)
        for part in _parts((headings + body).rstrip(), ChunkBudget(size, size, length=length), len(headings)):
            repeats[part] += 1
            yield Chunk(
                id=xxh3_128_hexdigest(f"{page.url} {repeats[part]} {part}".encode(errors="replace")),
                url=section_url(page.url, nearest_anchor(path)),
                title=page.article.title or page.title,
                headings=[heading["text"] for heading in path],
                text=part,
                language=page.language,
                kind=page.kind,
                published=page.article.published,
            )


def _parts(text: str, budget: ChunkBudget, headings_end: int) -> list[str]:
    """A tokenizer may count more in a text than in its pieces, so the result is measured again."""
    size = budget.first
    while budget.first > 0:
        parts = [part for part in cut(text, budget, headings_end=headings_end) if part.strip()]
        if (excess := max(map(budget.length, parts), default=0) - size) <= 0:
            return parts
        budget = budget.less(min(excess, 1 + budget.first // 10))
    raise CrawlError(f"bad size: not even one character fits in {size}")
