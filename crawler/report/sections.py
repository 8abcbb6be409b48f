"""The site's sections, as a treemap in which area is the number of pages."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from os.path import commonprefix
from urllib.parse import unquote

import squarify

from crawler.report.survey import Record

Size = tuple[float, float]  # Width and height, in pixels.

# The least that the style sheet gives the map on a wide screen and on a phone.
_MAP_SIZES = [(820.0, 380.0), (310.0, 760.0)]
_SMALLEST_TILE = (76, 46)
_TITLE_HEIGHT = 38
# A part that is too small to read is drawn as if it had this share of its section. Each is tried in turn.
_FLOORS = (0, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3)
_MOST_COMMON_FLOOR = 0.02  # Only a single part may grow beyond this.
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
    _lay_out(site, _MAP_SIZES, 0)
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


def _lay_out(section: Section, sizes: Sequence[Size], first: int) -> None:
    """`sizes` is the room for its parts, on each kind of screen."""
    section.first = section.last = first
    for part in _fitted(section, sizes):
        _lay_out(part, [(width, height - _TITLE_HEIGHT) for width, height in _sizes_of(part, sizes)], first)
        section.last, first = part.last, part.last + 1


def _fitted(section: Section, sizes: Sequence[Size]) -> list[Section]:
    """Parts that are too small to read or tap are grouped. If one alone is, it gets more room than its due."""
    parts = section.parts
    others = Section("others", f"others in {section.label}".removesuffix(" in "), [], is_rest=True)
    while len(parts) > 1 and min(map(min, sizes)) > 0:
        parts.sort(key=lambda part: part.pages, reverse=True)
        for share in _FLOORS:
            _place(parts, [max(part.pages, share * section.pages) for part in parts], sizes)
            small = [part for part in parts if not all(map(_is_large_enough, _sizes_of(part, sizes)))]
            if not small:
                return parts
            if len(small) > 1 and share >= _MOST_COMMON_FLOOR:
                break
        smallest = next(part for part in reversed(parts) if part is not others)
        parts[:] = [part for part in parts if part is not smallest and part is not others] + [others]
        others.places += smallest.places
    section.parts = []
    return []


def _place(parts: Sequence[Section], weights: Sequence[float], sizes: Sequence[Size]) -> None:
    width, height = sizes[0]
    boxes = squarify.squarify(squarify.normalize_sizes(weights, width, height), 0, 0, width, height)
    for part, box in zip(parts, boxes, strict=True):
        shares = box["x"] / width, box["y"] / height, box["dx"] / width, box["dy"] / height
        part.box = tuple(round(100 * share, 3) for share in shares)


def _sizes_of(part: Section, sizes: Sequence[Size]) -> list[Size]:
    """On a narrow screen the map lies on its side."""
    (wide, narrow), across, down = sizes, part.box[2] / 100, part.box[3] / 100
    return [(wide[0] * across, wide[1] * down), (narrow[0] * down, narrow[1] * across)]


def _is_large_enough(size: Size) -> bool:
    return size[0] >= _SMALLEST_TILE[0] and size[1] >= _SMALLEST_TILE[1]
