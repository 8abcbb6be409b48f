"""The site's sections, as a treemap in which area is the number of pages."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from os.path import commonprefix
from urllib.parse import unquote

import squarify

from crawler.report.survey import Record

ASPECT = 3.0
_MOST_PARTS = 14
_LEVELS = 3
# Of the whole site: a smaller section has no room to show its parts, or to be seen at all.
_SHARE_TO_DIVIDE, _SHARE_TO_SHOW = 0.08, 0.004
_FOLDER = re.compile(r"[^/?]*/")
_FIRST_WORD = re.compile(r"[^-_?]+[-_?]")
_IN_A_FOLDER = re.compile(r"[^/?]*/[^?]")

Place = tuple[str, bool, int]  # A URL without its scheme, whether it failed, and the number of its record.


@dataclass
class Section:
    name: str
    label: str  # Its name in full.
    places: list[Place]
    is_rest: bool = False  # It has pages that no named part takes.
    parts: list["Section"] = field(default_factory=list)
    # Within its parent, in per cent: left, top, width and height.
    box: tuple[float, ...] = (0, 0, 100, 100)
    # Undivided sections are numbered in order, so any section is a range of those numbers.
    first: int = 0
    last: int = 0

    @property
    def pages(self) -> int:
        return len(self.places)

    @property
    def failed(self) -> int:
        return sum(place[1] for place in self.places)

    def leaves(self) -> Iterator["Section"]:
        if not self.parts:
            yield self
        for part in self.parts:
            yield from part.leaves()


def site_map(records: Sequence[Record]) -> Section:
    addresses = [record.url.partition("://")[2] for record in records]
    folders = _folders(addresses)
    places = [
        (address + "/" * (address in folders), bool(record.error), number)  # `/docs` is the home of `/docs/`.
        for number, (address, record) in enumerate(zip(addresses, records, strict=True))
    ]
    site = _section(places, "", _common_folder(places), len(places), _LEVELS)
    _lay_out(site, ASPECT, 1, 0)
    return site


def tile_numbers(site: Section) -> list[int]:
    """For each record, the number of the undivided section that holds it."""
    numbers = [0] * site.pages
    for leaf in site.leaves():
        for *_, record in leaf.places:
            numbers[record] = leaf.first
    return numbers


def _folders(addresses: list[str]) -> set[str]:
    """Each without its last slash."""
    folders: set[str] = set()
    level = {address.partition("?")[0] for address in addresses}
    while level := {path.rpartition("/")[0] for path in level if "/" in path} - folders:
        folders |= level
    return folders


def _section(places: list[Place], parent: str, prefix: str, total: int, levels: int) -> Section:
    section = Section(_readable(prefix.removeprefix(parent)), _readable(prefix), places)
    if not levels or len(places) < total * _SHARE_TO_DIVIDE:
        return section
    groups = _largest_groups(places, prefix, _FOLDER, total)
    if not groups and len(places) == total:  # A site without folders often has them in its names: sql-select.html.
        groups = _largest_groups(places, prefix, _FIRST_WORD, total)
    section.parts = [
        _section(group, prefix, max(start, _common_folder(group), key=len), total, levels - 1)
        for start, group in groups
    ]
    if groups:
        taken = {place[2] for _, group in groups for place in group}
        section.parts += _rest([place for place in places if place[2] not in taken], prefix)
    return section


def _rest(places: list[Place], prefix: str) -> Iterator[Section]:
    kinds = defaultdict(list)
    for place in places:
        is_deeper = _IN_A_FOLDER.match(place[0], len(prefix))
        kinds["other hosts" if not prefix else "smaller folders" if is_deeper else "single pages"].append(place)
    for name, group in kinds.items():
        yield Section(name, f"{name} in {_readable(prefix)}" if prefix else name, group, is_rest=True)


def _readable(name: str) -> str:
    """Letters of any script are shown as such. A name with invisible characters keeps its escapes."""
    text = unquote(name)
    return text if text.isprintable() and "\ufffd" not in text else name


def _common_folder(places: list[Place]) -> str:
    start = commonprefix([place[0] for place in places]).partition("?")[0]  # noqa: RUF071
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


def _lay_out(section: Section, width: float, height: float, first: int) -> None:
    section.first = section.last = first
    parts = sorted(section.parts, key=lambda part: part.pages, reverse=True)
    areas = [width * height * part.pages / section.pages for part in parts]
    for part, box in zip(parts, squarify.squarify(areas, 0, 0, width, height), strict=True):
        shares = box["x"] / width, box["y"] / height, box["dx"] / width, box["dy"] / height
        part.box = tuple(round(100 * share, 3) for share in shares)
        _lay_out(part, box["dx"], box["dy"], first)
        section.last, first = part.last, part.last + 1
