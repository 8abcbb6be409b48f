"""The site's sections, as a treemap in which area is the number of pages."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from os.path import commonprefix

import squarify

from crawler.report.survey import Record

ASPECT = 3.0
_MOST_PARTS = 14
_LEVELS = 3
# Of the whole site: a smaller section has no room to show its parts, or to be seen at all.
_SHARE_TO_DIVIDE, _SHARE_TO_SHOW = 0.08, 0.004
_FOLDER = re.compile(r"[^/?]*/")
_FIRST_WORD = re.compile(r"[^-_?]+[-_?]")

Place = tuple[str, bool]  # A URL without its scheme, and whether it failed.


@dataclass
class Section:
    name: str
    prefix: str | None  # None for the pages that no other part takes.
    pages: int
    failed: int
    parts: list["Section"] = field(default_factory=list)
    # Within its parent, in per cent: left, top, width and height.
    box: tuple[float, ...] = (0, 0, 100, 100)


def site_map(records: Sequence[Record]) -> Section:
    places = [(record.url.partition("://")[2], bool(record.error)) for record in records]
    site = _section(places, "", _common_folder(places), len(places), _LEVELS)
    _lay_out(site, ASPECT, 1)
    return site


def _section(places: list[Place], parent: str, prefix: str, total: int, levels: int) -> Section:
    section = Section(prefix.removeprefix(parent), prefix, len(places), sum(failed for _, failed in places))
    if not levels or len(places) < total * _SHARE_TO_DIVIDE:
        return section
    groups = _largest_groups(places, prefix, _FOLDER, total)
    if not groups and len(places) == total:  # A site without folders often has them in its names: sql-select.html.
        groups = _largest_groups(places, prefix, _FIRST_WORD, total)
    section.parts = [
        _section(group, prefix, max(start, _common_folder(group), key=len), total, levels - 1)
        for start, group in groups
    ]
    rest = section.pages - sum(part.pages for part in section.parts)
    if section.parts and rest:
        section.parts.append(Section("other", None, rest, section.failed - sum(part.failed for part in section.parts)))
    return section


def _common_folder(places: list[Place]) -> str:
    start = commonprefix([address for address, _ in places]).partition("?")[0]  # noqa: RUF071
    return start[: start.rfind("/") + 1]


def _largest_groups(
    places: list[Place], prefix: str, step: re.Pattern[str], total: int
) -> list[tuple[str, list[Place]]]:
    groups = defaultdict(list)
    for place in places:
        if match := step.match(place[0], len(prefix)):
            groups[prefix + match[0]].append(place)
    visible = (group for group in groups.items() if len(group[1]) >= max(2, total * _SHARE_TO_SHOW))
    return sorted(visible, key=lambda group: (-len(group[1]), group[0]))[:_MOST_PARTS]


def _lay_out(section: Section, width: float, height: float) -> None:
    parts = sorted(section.parts, key=lambda part: part.pages, reverse=True)
    areas = [width * height * part.pages / section.pages for part in parts]
    for part, box in zip(parts, squarify.squarify(areas, 0, 0, width, height), strict=True):
        shares = box["x"] / width, box["y"] / height, box["dx"] / width, box["dy"] / height
        part.box = tuple(round(100 * share, 3) for share in shares)
        _lay_out(part, box["dx"], box["dy"])
