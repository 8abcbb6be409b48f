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
from crawler.config.job_file import read_job_file
from crawler.config.options import parse_options
from crawler.core.errors import CrawlError
from crawler.core.languages import is_wanted_language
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
    return Pages("crawler.spiders.site.SiteSpider", {**arguments, "seed": given or None}, settings)


def get(url: str, *, settings: Settings | None = None, **arguments: Unpack[Arguments]) -> Page:
    """One page. Raises CrawlError if it cannot be fetched, or answers with an HTTP error."""
    return _only(list(_one_page(url, settings, arguments)), url)


async def aget(url: str, *, settings: Settings | None = None, **arguments: Unpack[Arguments]) -> Page:
    """As `get`."""
    return _only([page async for page in _one_page(url, settings, arguments)], url)


def extract(html: bytes | str, *, url: str | None = None, **arguments: Unpack[ExtractArguments]) -> Page:
    """The record of a page or document that you have already. It uses no network and no other process."""
    from crawler.offline.records import record_now

    return record_now(html, url, parse_options({name: value for name, value in arguments.items() if value is not None}))


def read(source: str | PathLike[str]) -> Iterator[Page]:
    """The pages of an index or a JSON Lines feed, as `export` gives them. The loop raises CrawlError if it cannot."""
    from crawler.offline.export import stored_items

    return (item for item in stored_items(Path(source).expanduser()) if isinstance(item, Page))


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
    with open_index(Path(index).expanduser()) as database:
        model = searching.load_model((settings or {}).get("SEARCH_MODEL", SEARCH_MODEL)) if semantic else None
        return searching.search(database, words, limit, model)


def _one_page(url: str, settings: Settings | None, arguments: Arguments) -> Pages:
    if len(url.split()) != 1:
        raise CrawlError(f"{url!r} is not one URL")
    alone: Arguments = {"depth": 0, "limit": 1, "sitemaps": "no"}
    given = {name: value for name, value in arguments.items() if name != "config" and value is not None}
    job = read_job_file(arguments.get("config")).without_outputs()
    spider = "crawler.spiders.one_page.OnePageSpider"
    return Pages(spider, job.under({**given, **alone, "seed": [url]}), {**job.settings, **(settings or {})})


def _only(pages: list[Page], url: str) -> Page:
    if not pages:
        raise CrawlError(f"{url} gave no record: a pipeline dropped it, or the job has it already")
    return pages[0]
