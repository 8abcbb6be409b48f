"""The four charts, as SVG that the report's style sheet colours."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import pygal
from markupsafe import Markup
from pygal.etree import etree

from crawler.core.wording import duration, short_count
from crawler.report.survey import Record

_MOST_BARS = 8
_MILLISECONDS = [10, 30, 100, 300, 1000, 3000]
_SLOW_MILLISECONDS = 1000
_TIME_STEPS = [0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600]
_POINTS = 120
# Any longer silence lies between two crawls, or between a stop and a resume.
_PAUSE = 15 * 60
_LAYOUT: dict[str, Any] = {
    "width": 284,
    "height": 164,
    "margin": 2,
    "margin_top": 14,
    "spacing": 6,
    "show_legend": False,
    "truncate_label": -1,
    "no_data_text": "Not recorded",
    "css": [],
    "js": [],
    "value_formatter": short_count,
    "style": pygal.style.Style(label_font_size=11, major_label_font_size=11, value_font_size=11),
}


class Bar(NamedTuple):
    label: str
    pages: int
    tone: str = "plain"


def statuses(records: Sequence[Record]) -> list[Bar]:
    counts = Counter(record.status for record in records)
    shown = {status for status, _ in counts.most_common(_MOST_BARS - (len(counts) > _MOST_BARS))}
    bars = [
        Bar(str(status or "none"), counts[status], "good" if status and 200 <= status < 300 else "bad")
        for status in sorted(shown, key=lambda status: status or math.inf)
    ]
    rest = len(records) - sum(bar.pages for bar in bars)
    return [*bars, Bar("other", rest)] if rest else bars


def depths(records: Sequence[Record]) -> list[Bar]:
    """A deep site's levels are taken several at a time."""
    deepest = max(record.depth for record in records)
    width = 1 if deepest < _MOST_BARS + 2 else deepest // (_MOST_BARS - 2) + 1
    counts = Counter(record.depth // width * width for record in records)
    return [
        Bar(f"{first}–{first + width - 1}" if width > 1 else str(first), counts[first])
        for first in range(0, deepest + 1, width)
    ]


def response_times(records: Sequence[Record]) -> list[Bar]:
    counts = Counter(bisect_right(_MILLISECONDS, r.elapsed_ms) for r in records if r.elapsed_ms is not None)
    labels = [*(f"<{limit}".replace("000", "k") for limit in _MILLISECONDS), "more"]
    slow = bisect_right(_MILLISECONDS, _SLOW_MILLISECONDS)
    return [Bar(label, counts[place], "warn" if place >= slow else "plain") for place, label in enumerate(labels)]


def arrivals(records: Sequence[Record], since: datetime | None = None) -> list[float]:
    """The seconds of crawling after which each page came, in order. Those from before `since` were not fetched."""
    times = sorted(record.fetched_at.timestamp() for record in records if not since or record.fetched_at >= since)
    if not times:
        return []
    gaps = (later - earlier for earlier, later in pairwise(times))
    return list(accumulate((gap if gap < _PAUSE else 0 for gap in gaps), initial=0.0))


def bar_chart(bars: Sequence[Bar]) -> Markup:
    chart = pygal.Bar(**_LAYOUT, show_y_labels=False, print_values=True, print_values_position="top")
    chart.x_labels = [bar.label for bar in bars]
    chart.add("", [{"value": bar.pages or None, "node": {"class": bar.tone}} for bar in bars])
    return _drawing(chart, ", ".join(f"{bar.label}: {bar.pages:,}" for bar in bars))


def progress_chart(seconds: Sequence[float]) -> Markup:
    total = max(seconds, default=0)
    end = max(total, _TIME_STEPS[0])
    step = next((step for step in _TIME_STEPS if end < step * 5), 3600 * math.ceil(end / 4 / 3600))
    chart = pygal.XY(**_LAYOUT, margin_right=18, fill=True, show_dots=False, min_scale=2, max_scale=4, order_min=0)
    chart.x_labels = [
        {"value": tick * step, "label": duration(tick * step) if tick else "0"} for tick in range(int(end / step) + 1)
    ]
    moments = [end * point / _POINTS for point in range(1, _POINTS + 1)]
    chart.add("", [(0, 0), *((moment, bisect_right(seconds, moment)) for moment in moments)])
    return _drawing(chart, f"{len(seconds):,} pages in {duration(total)}")


def _drawing(chart: pygal.Graph, description: str) -> Markup:
    """The shapes alone, without the script and the styles that pygal adds for a file of its own."""
    svg = chart.render_tree()
    svg[:] = [svg.find("g")]
    del svg.attrib["id"]
    svg.attrib.update({"role": "img", "aria-label": description})
    return Markup(etree.tostring(svg, encoding="unicode"))
