"""Objects that several Scrapy components share, built once for each crawl."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

T = TypeVar("T")


def service(crawler: "Crawler", build: Callable[..., T]) -> T:
    """The crawl's one `build(crawler)`, made on first use unless it was provided."""
    built = _built(crawler)
    if build not in built:
        built[build] = build(crawler)
    return cast("T", built[build])


def provide(crawler: "Crawler", instance: object, role: type | None = None) -> None:
    """Make `instance` the crawl's service of its class, or of the class whose `role` it takes."""
    _built(crawler)[role or type(instance)] = instance


def _built(crawler: "Crawler") -> dict[object, Any]:
    return cast("dict[object, Any]", vars(crawler).setdefault("services", {}))
