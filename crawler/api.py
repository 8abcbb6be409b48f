"""The crawler from Python. docs/python.md has examples.

Each call imports what it needs, so a search loads no Scrapy, and a crawl can start its worker before it does.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Unpack

from crawler.config.arguments import Arguments, ExtractArguments
from crawler.config.dialect import KEYWORDS, Dialect, Style, speaking
from crawler.config.options import parse_options
from crawler.core.errors import CrawlError
from crawler.core.languages import is_wanted_language
from crawler.embed.one_page import OnePage
from crawler.embed.pages import Pages
from crawler.items import Article, Page
from crawler.settings import CHUNK_SIZE, SEARCH_MODEL

if TYPE_CHECKING:
    from crawler.addons.index.search import Hit
    from crawler.output.formats.chunks import Chunk
else:

    def __getattr__(name: str) -> type:
        modules = {"Chunk": "crawler.output.formats.chunks", "Hit": "crawler.addons.index.search"}
        if name not in modules:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return resolve_name(f"{modules[name]}:{name}")


__all__ = [
    "Article",
    "Chunk",
    "CrawlError",
    "Hit",
    "Page",
    "Pages",
    "aget",
    "chunks",
    "crawl",
    "extract",
    "get",
    "read",
    "search",
]

Settings = Mapping[str, Any]


def crawl(*seeds: str, settings: Settings | None = None, **arguments: Unpack[Arguments]) -> Pages:
    """The pages of a crawl as they arrive, for `for` or `async for`. The loop raises CrawlError if the crawl fails."""
    more = arguments.get("seed") or ()
    groups = (*seeds, more.split() if isinstance(more, str) else more)
    given = [url for group in groups for url in ([group] if isinstance(group, str) else group)]
    spider = "crawler.spiders.site.SiteSpider"
    return Pages(spider, {**arguments, "seed": given or None}, settings, _dialect(arguments, settings))


def get(url: str, *, settings: Settings | None = None, **arguments: Unpack[Arguments]) -> Page:
    """One page. Raises CrawlError if it cannot be fetched, or answers with an HTTP error."""
    return OnePage(url, arguments, settings, _dialect(arguments, settings)).get()


async def aget(url: str, *, settings: Settings | None = None, **arguments: Unpack[Arguments]) -> Page:
    """As `get`."""
    return await OnePage(url, arguments, settings, _dialect(arguments, settings)).aget()


def extract(html: bytes | str, *, url: str | None = None, **arguments: Unpack[ExtractArguments]) -> Page:
    """The record of a page or document that you have already. It uses no network and no other process."""
    from crawler.offline.records import record_now

    if isinstance(html, PathLike):
        raise TypeError("extract takes a page's content, not its path: give path.read_bytes()")
    given = {name: value for name, value in arguments.items() if value is not None}
    with speaking(KEYWORDS):
        return record_now(html, url, parse_options(given))


def read(source: str | PathLike[str]) -> Iterator[Page]:
    """The pages of an index or a JSON Lines feed, as `export` gives them. The loop raises CrawlError if it cannot."""
    from crawler.offline.export import stored_items

    items = stored_items(Path(source).expanduser())
    take = speaking(KEYWORDS)(next)  # Not around the loop, whose body is the caller's.
    return (item for item in iter(lambda: take(items, None), None) if isinstance(item, Page))


def chunks(
    pages: Iterable[Page],
    *,
    size: int = CHUNK_SIZE,
    length: Callable[[str], int] = len,
    links: bool = True,
    language: str | None = None,
) -> Iterator["Chunk"]:
    """What the `chunks` format writes, with no text longer than `size` by `length`. It reads all the pages first."""
    from crawler.output.formats.chunks import chunks_of
    from crawler.output.formats.corpus import Corpus

    if size < 1:
        raise CrawlError(f"bad size: {size} is less than 1")
    wanted = parse_options({"language": language} if language else {}).language
    with closing(Corpus()) as corpus:
        for page in pages:
            corpus.add(page, is_shown=page.article is not None and is_wanted_language(page.language, wanted))
        for page, sections in corpus.articles():
            yield from chunks_of(page, sections, size, length=length, links=links)


def search(
    index: str | PathLike[str], words: str, *, limit: int = 10, semantic: bool = False, settings: Settings | None = None
) -> list["Hit"]:
    """The best pages of an index for a question or some words, as the command `search` gives them."""
    from crawler.addons.index import search as searching
    from crawler.addons.index.schema import open_index

    if limit < 1:
        raise CrawlError(f"bad limit: {limit} is less than 1")
    with speaking(KEYWORDS), open_index(Path(index).expanduser()) as database:
        model = searching.load_model((settings or {}).get("SEARCH_MODEL", SEARCH_MODEL)) if semantic else None
        return searching.search(database, words, limit, model)


def _dialect(arguments: Mapping[str, Any], settings: Settings | None) -> Dialect:
    keywords = [name for name, value in arguments.items() if value is not None]
    return KEYWORDS.adding([*(settings or ()), *keywords], Style.PYTHON)
