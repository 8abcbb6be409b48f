"""Finds the slides and sheets that are missing or broken, which anydoc passes over silently."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote

from lxml import etree

from crawler.extract.office.packages import Parts, is_well_formed, parse_xml, with_strays_escaped

_LISTS = {"ppt": ("presentation.xml", "{*}sldId"), "xl": ("workbook.xml", "{*}sheet")}


def mend_slides_and_sheets(parts: Parts) -> list[str]:
    """Leaves in `parts` what can be read of each, and returns what to call those that are not whole."""
    damaged, names = [], {name.lower(): name for name in parts}
    for label, path in _listed(parts):
        name = names.get(path.lower(), path)
        content = parts.get(name, b"")
        if not (is_well_formed(content) or is_well_formed(with_strays_escaped(content))):
            parts[name] = etree.tostring(parse_xml(content))
            damaged.append(label)
    return damaged


def _listed(parts: Parts) -> Iterator[tuple[str, str]]:
    for folder, (file, tag) in _LISTS.items():
        relations = parse_xml(parts.get(f"{folder}/_rels/{file}.rels", b"")).iter("{*}Relationship")
        targets = {each.get("Id"): unquote(each.get("Target", "")) for each in relations}
        entries = parse_xml(with_strays_escaped(parts.get(f"{folder}/{file}", b""))).iter(tag)
        for number, entry in enumerate(entries, 1):
            target = next((targets.get(value) for key, value in entry.items() if key.endswith("}id")), None)
            if target and entry.get("state", "visible") == "visible":
                label = f"Slide {number}" if folder == "ppt" else f"The sheet {entry.get('name', number)}"
                yield label, posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
