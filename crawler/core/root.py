"""How a Scrapy component finds its crawl."""

from typing import TYPE_CHECKING, Generic, Self, TypeVar, cast

from scrapy.crawler import Crawler

if TYPE_CHECKING:
    from crawler.run.crawl import Crawl

T = TypeVar("T")

_ATTRIBUTE = "site_crawl"


def attach(crawler: Crawler, crawl: "Crawl") -> None:
    vars(crawler)[_ATTRIBUTE] = crawl


def crawl_of(crawler: Crawler) -> "Crawl":
    """Only for `from_crawler`, which passes on the parts that its component needs."""
    return cast("Crawl", vars(crawler)[_ATTRIBUTE])


def crawl_if_built(crawler: Crawler) -> "Crawl | None":
    """None for a spider that is not ours, or whose arguments were refused."""
    return vars(crawler).get(_ATTRIBUTE)


def extension_of(crawler: Crawler, kind: type[T]) -> T:
    """An add-on's own root object, for the `from_crawler` of its middlewares and pipelines."""
    extension = crawler.get_extension(kind)
    assert extension is not None
    return extension


class Hook(Generic[T]):
    """A middleware or a pipeline that only passes Scrapy's calls on to its add-on's extension."""

    extension_class: type[T]

    def __init__(self, extension: T) -> None:
        self.extension = extension

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(extension_of(crawler, cls.extension_class))
