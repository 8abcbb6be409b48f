"""The few lines that close a crawl."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from scrapy.statscollectors import StatsCollector

from crawler.config.dialect import named, option
from crawler.config.remedies import remedy_for
from crawler.core.reasons import Skip
from crawler.core.wording import counted
from crawler.frontier.context import context_of
from crawler.items import Page
from crawler.output.sinks import INTERRUPTED, Sink

_LABELS = {
    "pages/articles": "with an article",
    "pages/duplicates": "duplicate",
    "pages/noindex": "noindex",
    "pages/errors": "failed",
}
_FAILURES_LISTED = 20
_GAPS_LISTED = 3
_SHAPES_LISTED = 8
_REFUSED_LISTED = 30


class Summary(Sink[Any]):
    """A sink, so that it counts exactly the records that the others have written."""

    def __init__(self, stats: StatsCollector) -> None:
        self._stats = stats
        self._failures: list[str] = []

    async def write(self, data: Any) -> None:
        count = self._stats.inc_value
        if not isinstance(data, Page):
            count("pages/other_items")
            return
        count("pages/records")
        if data.article:
            count("pages/articles")
        if data.duplicate_of:
            count("pages/duplicates")
        elif data.noindex and not data.error:
            count("pages/noindex")
        if data.error:
            count("pages/errors")
            if len(self._failures) < _FAILURES_LISTED:
                source = f"  (linked from {data.referrer})" if data.referrer else ""
                self._failures.append(f"  {data.url}  {data.error}{source}")
        elif data.response is not None and (parsed := context_of(data.response).parsed):
            if parsed.select_missed:
                count("pages/select_missed")
            for name, has_matched in _matches(parsed.fields) if parsed.fields else ():
                count(f"fields/{name}", int(has_matched))

    def lines(self, fetched: int, seconds: float) -> Iterator[str]:
        stats = self._stats.get_stats()
        yield _totals(stats, fetched, seconds)
        if missed := stats.get("pages/select_missed"):
            pages = counted(missed, "page")
            yield f"`{named('select')}` matched nothing on {pages}, where the extractor chose the article"
        if unmatched := [name for name, count in _under("fields/", stats) if not count]:
            yield f"`{named('fields')}` matched nothing on any page: {', '.join(unmatched)}"
        if extras := [f"{count:,} {name}" for name, count in _under("fetched/", stats)]:
            yield f"Also fetched: {', '.join(extras)}"
        yield from _turned_away(stats)
        if self._failures:
            yield "Failed:"
            yield from self._failures
        if (more := stats.get("pages/errors", 0) - len(self._failures)) > 0:
            yield f"  and {more:,} more, which have `error` set in their records"
        yield from (line for _, line in _under("advice/", stats))  # Other components add their own lines as stats.


def _matches(values: dict[str, Any]) -> Iterator[tuple[str, bool]]:
    """Whether each field has a value. Those inside an `each` are named as in `reviews.author`."""
    for name, value in values.items():
        yield name, value not in (None, [])
        if isinstance(value, list) and value and isinstance(value[0], dict):
            inner: dict[str, bool] = {}
            for inner_name, has_matched in chain.from_iterable(map(_matches, value)):
                inner[inner_name] = inner.get(inner_name) or has_matched
            yield from ((f"{name}.{inner_name}", has_matched) for inner_name, has_matched in inner.items())


def _under(prefix: str, stats: Mapping[str, Any]) -> list[tuple[str, Any]]:
    return [(key.removeprefix(prefix), value) for key, value in stats.items() if key.startswith(prefix)]


def _totals(stats: Mapping[str, Any], fetched: int, seconds: float) -> str:
    records, others = stats.get("pages/records", 0), stats.get("pages/other_items", 0)
    written = counted(records, "page")
    if others:
        written = f"{written} and {counted(others, 'other item')}" if records else counted(others, "item")
    if fetched > records:
        written += f", from {fetched:,} fetched,"
    line = f"{written} in {seconds:.1f} s ({max(fetched, records) / seconds:,.1f} pages/s)"
    counts = [f"{stats[key]:,} {label}" for key, label in _LABELS.items() if stats.get(key)]
    return f"{line}: {', '.join(counts)}" if counts else line


def stop_notice(reason: str, waiting: int, stats: Mapping[str, Any], *, is_durable: bool) -> str | None:
    """What ended the crawl early, if anything did. `reason` is Scrapy's."""
    is_limit = reason.startswith("closespider_")
    left = stats.get(f"skipped/{Skip.PAGE_LIMIT}", 0) if reason == "closespider_pagecount" else waiting
    if reason in {"finished", "failed"} or (is_limit and not left):
        return None
    causes = {INTERRUPTED: "a signal", "closespider_pagecount": named("limit")}
    cause = causes.get(reason, named(reason.upper()) if is_limit else f"the spider ({reason})")
    if reason == "closespider_pagecount":
        advice = "Raise the limit to go further."
    else:
        advice = "Run the same command to go on." if is_durable else f"With {option('job')} it could go on."
    return f"The crawl is incomplete. Stopped with {counted(left, 'URL')} waiting, by {cause}. {advice}"


def _turned_away(stats: Mapping[str, Any]) -> Iterator[str]:
    counts = Counter({reason: stats[f"skipped/{reason}"] for reason in Skip if f"skipped/{reason}" in stats})
    if counts:
        yield "Turned away:"
    for reason, count in counts.most_common():
        remedy = remedy_for(reason)
        yield f"  {count:>7,}  {reason}: {reason.meaning}" + (f"  ({remedy})" if remedy else "")


def sampled_line(shapes: Sequence[str]) -> str:
    return f"Only sampled, since they gave copies or noindex pages: {_first_of(shapes, _SHAPES_LISTED)}"


def refused_lines(reason: Skip, shapes: Sequence[tuple[int, str, str]]) -> str:
    lines = [f"Turned away as {reason}. To let in a shape that only reads, add its pattern (join several with |):"]
    lines += (
        f"  {count:>7,}  {shape}  {option('force', pattern)}" for count, shape, pattern in shapes[:_REFUSED_LISTED]
    )
    if len(shapes) > _REFUSED_LISTED:
        lines.append(f"  and {counted(len(shapes) - _REFUSED_LISTED, 'more shape')}")
    return "\n".join(lines)


def change_lines(urls: Collection[str]) -> Iterator[str]:
    if urls:
        places = _first_of(urls, _REFUSED_LISTED)
        yield f"Something may have changed on the site, where a link answered as an action does: {places}"


def gap_lines(gaps: Mapping[str, Collection[str]]) -> Iterator[str]:
    for kind, names in gaps.items():
        yield f"The crawl may be incomplete: {kind}: {_first_of(names, _GAPS_LISTED)}"


def _first_of(names: Collection[str], most: int) -> str:
    return "; ".join(islice(names, most)) + (f", and {len(names) - most:,} more" if len(names) > most else "")
