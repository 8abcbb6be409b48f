"""Puts the report together as one HTML page that needs no other file."""

import base64
import hashlib
import itertools
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from importlib import resources
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup

from crawler import __version__
from crawler.core import wording
from crawler.output.exporters import FORMULA
from crawler.report import charts, sections
from crawler.report.audit import Audit
from crawler.report.graph import Graph
from crawler.report.survey import Record
from crawler.report.tables import Table, tables


def render(graph: Graph, results: Audit, source: str) -> str:
    survey, records = graph.survey, graph.records
    listed = tables(graph, results)
    arrivals = charts.arrivals(records, survey.started_at)
    site_map = sections.site_map(records)
    origins = Counter("/".join(record.url.split("/", 3)[:3]) for record in records)
    [(home, _)] = origins.most_common(1)
    script = _asset("report.js")
    return _template().render(
        source=source,
        version=__version__,
        site=home.partition("://")[2],
        other_sites=len(origins) - 1,
        finished=max(filter(None, [survey.started_at, *(record.fetched_at for record in records)])),
        caveats=survey.caveats,
        figures=_figures(records, max(arrivals, default=0)),
        passed=[check for check, result in results if not (result.rows or result.gap)],
        gaps=[(check, result) for check, result in results if result.gap],
        changes=survey.changes,
        is_cut_short=survey.is_cut_short,
        charts={
            "Status": charts.bar_chart(charts.statuses(records)),
            "Depth, in links from a seed": charts.bar_chart(charts.depths(records)),
            "Response time, in ms": charts.bar_chart(charts.response_times(records)),
            "Pages over time": charts.progress_chart(arrivals),
        },
        site_map=site_map,
        tables=listed,
        data={"home": home, "formula": FORMULA.pattern, "tiles": sections.tile_numbers(site_map), **_packed(listed)},
        style=Markup(_asset("report.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _figures(records: Sequence[Record], seconds: float) -> dict[str, str]:
    times = [record.elapsed_ms for record in records if record.elapsed_ms is not None]
    return {
        "Pages": f"{len(records):,}",
        "With an article": f"{sum(bool(record.article) for record in records):,}",
        "Failed": f"{sum(bool(record.error) for record in records):,}",
        "Total size": wording.byte_size(sum(record.size or 0 for record in records)),
        "Median response": wording.duration(statistics.median(times) / 1000) if times else "–",
        "Crawl time": wording.duration(seconds),
    }


def _packed(listed: Sequence[Table]) -> dict[str, Any]:
    """The tables by column. Each URL is spelled once and then goes by number, as one may be in thousands of cells."""
    numbers: dict[str, int] = defaultdict(itertools.count().__next__)

    def numbered(urls: Sequence[str]) -> list[int]:
        return list(map(numbers.__getitem__, urls))

    packers: dict[str, Callable[[Any], Any]] = {
        "url": lambda url: None if url is None else numbers[url],
        "urls": numbered,
        "chain": numbered,
    }
    packed = {}
    for table in listed:
        columns = []
        for (title, kind), cells in zip(table.columns.items(), zip(*table.rows, strict=True), strict=True):
            columns.append(
                {"title": title, "kind": kind, "cells": [*map(packers[kind], cells)] if kind in packers else cells}
            )
        packed[table.name] = columns
    return {"tables": packed, "urls": list(numbers)}


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "code": _with_code,
        "counted": wording.counted,
        "moment": wording.moment,
        "number": "{:,}".format,
    }
    environment.policies["json.dumps_function"] = lambda value, **_: msgspec.json.encode(value).decode()
    return environment.from_string(_asset("report.html"))


def _with_code(text: str) -> Markup:
    """What stands between backticks is set as code."""
    parts = enumerate(text.split("`"))
    return Markup().join(Markup("<code>{}</code>").format(part) if place % 2 else part for place, part in parts)


def _asset(name: str) -> str:
    return (resources.files(__package__) / "templates" / name).read_text(encoding="utf-8")
