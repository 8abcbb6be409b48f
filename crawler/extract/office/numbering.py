"""The numbers of Word's headings. anydoc writes them, but counts differently from Word in three cases.

Word takes the level from a style, counts on across the instances of one list, and counts a level that is skipped. So
the paragraphs are counted here. Where anydoc would be wrong, a new list instance starts at the right numbers.
"""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import islice

from lxml import etree

from crawler.extract.office.packages import Parts, parse_xml
from crawler.extract.tree import whole_number

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_DOCUMENT, _NUMBERING, _STYLES = "word/document.xml", "word/numbering.xml", "word/styles.xml"
_LEVELS = 9
_DEEPEST_STYLE = 20


@dataclass
class _List:
    levels: dict[int, etree._Element]
    counts: dict[int, int] = field(default_factory=dict)
    # The new instance that is in use, the one that it copies, and the deepest level whose start it sets.
    instance: str = ""
    source: str = ""
    depth: int = _LEVELS

    def count(self, level: int, restart: int | None) -> bool:
        """Count one item. False if it restarts or skips a level, which anydoc would get wrong."""
        skipped = [upper for upper in range(level) if upper not in self.counts]
        self.counts |= {upper: self._field(upper, "start", 1) for upper in skipped}
        following = self.counts[level] + 1 if level in self.counts else self._field(level, "start", 1)
        self.counts[level] = following if restart is None else restart
        for deeper in range(level + 1, _LEVELS):
            if level < self._field(deeper, "lvlRestart", deeper):
                self.counts.pop(deeper, None)
        return not skipped and restart is None

    def _field(self, level: int, name: str, default: int) -> int:
        return whole_number(_value(self.levels.get(level), name), default)


def numbered_headings(parts: Parts) -> Parts:
    """The document and its numbering, rewritten. Empty if no heading is numbered."""
    if _NUMBERING not in parts:
        return {}
    numbering = _Numbering(parse_xml(parts[_NUMBERING]), parse_xml(parts.get(_STYLES, b"")))
    document = parse_xml(parts.get(_DOCUMENT, b""))
    items = list(numbering.items(document))
    with_headings = {id(item.list) for item in items if item.is_heading}
    for item in items:
        if id(item.list) in with_headings:
            numbering.renumber(item)
    return {_DOCUMENT: etree.tostring(document), _NUMBERING: etree.tostring(numbering.root)} if with_headings else {}


@dataclass
class _Item:
    properties: etree._Element
    instance: str
    list: _List
    level: int
    is_heading: bool


class _Numbering:
    def __init__(self, root: etree._Element, styles: etree._Element) -> None:
        self.root = root
        self._styles = {style.get(f"{_W}styleId"): style for style in styles.iter(f"{_W}style")}
        self._instances = {instance.get(f"{_W}numId"): instance for instance in root.iter(f"{_W}num")}
        self._last_id = max((whole_number(name, 0) for name in self._instances), default=0)
        definitions = {each.get(f"{_W}abstractNumId"): each for each in root.iter(f"{_W}abstractNum")}
        lists = {name: _List(_by_level(each, "lvl")) for name, each in definitions.items()}
        # A definition may only point to the one that a list style has.
        of_style = {_value(each, "styleLink"): lists[name] for name, each in definitions.items()}
        lists |= {
            name: of_style[link]
            for name, each in definitions.items()
            if (link := _value(each, "numStyleLink")) and link in of_style
        }
        self._lists = {name: lists.get(_value(each, "abstractNumId")) for name, each in self._instances.items()}
        self._restarted: set[tuple[str, int]] = set()

    def items(self, document: etree._Element) -> Iterator[_Item]:
        for properties in document.iterfind(f".//{_W}p/{_W}pPr"):
            if next(properties.iterancestors("{*}Fallback"), None) is not None:  # A second copy of a text box.
                continue
            styles = list(islice(self._lineage(_value(properties, "pStyle")), _DEEPEST_STYLE))
            sources = [properties, *(style.find(f"{_W}pPr") for style in styles)]
            instance = _first(sources, "numPr", "numId")
            if not (instance and (own_list := self._lists.get(instance))):
                continue
            bound = {_value(level, "pStyle"): number for number, level in own_list.levels.items()}
            of_style = next((bound[name] for style in styles if (name := style.get(f"{_W}styleId")) in bound), None)
            stated = _first(sources if of_style is None else sources[:1], "numPr", "ilvl")
            is_heading = bool(_first(sources, "outlineLvl")) or any(
                _value(style, "name").lower().startswith("heading") for style in styles
            )
            yield _Item(
                properties, instance, own_list, min(whole_number(stated, of_style or 0), _LEVELS - 1), is_heading
            )

    def renumber(self, item: _Item) -> None:
        own, level = item.list, item.level
        restart = _value(_by_level(self._instances[item.instance], "lvlOverride").get(level), "startOverride")
        is_restart = bool(restart) and (item.instance, level) not in self._restarted
        self._restarted.add((item.instance, level))
        follows = own.count(level, whole_number(restart, 1) if is_restart else None)
        if not (follows and item.instance == own.source and level > own.depth):
            own.instance, own.source, own.depth = self._new_instance(item), item.instance, level
        etree.strip_elements(item.properties, f"{_W}numPr")
        place = etree.SubElement(item.properties, f"{_W}numPr")
        _add(place, "ilvl", level)
        _add(place, "numId", own.instance)

    def _new_instance(self, item: _Item) -> str:
        self._last_id += 1
        source = self._instances[item.instance]
        instance = etree.SubElement(self.root, f"{_W}num", {f"{_W}numId": str(self._last_id)})
        _add(instance, "abstractNumId", _value(source, "abstractNumId"))
        overrides = _by_level(source, "lvlOverride")
        for level in sorted({*overrides, *range(item.level + 1)}):
            override = etree.SubElement(instance, f"{_W}lvlOverride", {f"{_W}ilvl": str(level)})
            if level <= item.level:
                _add(override, "startOverride", item.list.counts[level])
            override.extend(map(deepcopy, overrides[level].iterfind(f"{_W}lvl")) if level in overrides else ())
        return str(self._last_id)

    def _lineage(self, name: str) -> Iterator[etree._Element]:
        while (style := self._styles.get(name)) is not None:
            yield style
            name = _value(style, "basedOn")


def _by_level(parent: etree._Element, name: str) -> dict[int, etree._Element]:
    return {whole_number(child.get(f"{_W}ilvl"), 0): child for child in islice(parent.iterfind(_W + name), _LEVELS)}


def _value(parent: etree._Element | None, *path: str) -> str:
    child = None if parent is None else parent.find("/".join(_W + name for name in path))
    return "" if child is None else str(child.get(f"{_W}val", ""))


def _first(parents: list[etree._Element | None], *path: str) -> str:
    return next(filter(None, (_value(parent, *path) for parent in parents)), "")


def _add(parent: etree._Element, name: str, value: object) -> None:
    etree.SubElement(parent, _W + name, {f"{_W}val": str(value)})
