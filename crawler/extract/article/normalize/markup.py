"""An index of the elements that `normalize` may change, so that its many steps share a few passes over the tree."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import cast

from crawler.extract.html import Element, Node, Text

PLAIN_FORM = "data-plain"  # The attribute that says what `normalize` has made of an element.
CODE = "pre, code, kbd, samp, tt"
HIDDEN = '[hidden], [style*="display:none" i], [style*="display: none" i]'
MENUS = "nav, footer, dialog, [role=navigation], [role=banner], [role=dialog], [role=menu], [role=listbox]"

_NOT_TEXT = (
    "script", "style", "template", "svg", "iframe", "object", "embed", "canvas", "audio", "video", "area", "select",
    "datalist", "textarea", "input", "title", "noembed", "noframes", "annotation", "annotation-xml", "rp", "rt",
)  # fmt: skip
_TAGS = (
    "amp-img", "amp-anim", "button", "d-math", "math", "mjx-container", "noscript", "pre", "sub", "summary", "sup",
    "table", *_NOT_TEXT,
)  # fmt: skip
_ATTRIBUTES = (
    "[role]:is([role=tab], [role=tabpanel], [role=img], [role=note]), [aria-controls], [hidden=until-found], "
    '[data-cfemail], [style*=visibility], a[href*="email-protection#"], svg[aria-label], title, '
    'img:is([alt*="\\\\"], [alt^="$"], [src*="%5C"]), code:is([style], :has(br, div, li))'
)
_TO_A_FRAGMENT = 'a[href*="#"]:not(:has(> code))'  # Linked code is never a permalink or a note's marker.
LONGEST_SIGN = 16
_DEEPEST_NESTING = 6


class Markup:
    def __init__(self, body: Element, classes: set[str]) -> None:
        self.body = body
        self.classes = classes
        self._by_tag = by_tag(body, _TAGS)
        self._by_attribute = body.select(_ATTRIBUTES)
        self.short_links = {
            link: text for link in body.select(_TO_A_FRAGMENT) if 0 < len(text := link.text.strip()) <= LONGEST_SIGN
        }
        """Links to a fragment whose text could be a sign or a number, with that text."""

    def remove_non_text(self) -> None:
        for tag in self._by_tag.keys() & _NOT_TEXT:
            for element in self._by_tag[tag]:
                element.extract()

    def ever_with_tag(self, tag: str) -> Sequence[Element]:
        """Quicker than `with_tag`, since it does not leave out those that have been removed."""
        return self._by_tag.get(tag, ())

    def with_tag(self, tag: str, selector: str | None = None) -> Iterable[Element]:
        """The tag must be one of `_TAGS`."""
        elements = self._by_tag.get(tag, ())
        if elements and selector:
            elements = [element for element in elements if element.matches(selector)]
        return elements and self.attached(elements)

    def with_attribute(self, selector: str) -> Iterable[Element]:
        """Only elements that also match `_ATTRIBUTES` are found."""
        elements = self._by_attribute and [element for element in self._by_attribute if element.matches(selector)]
        return elements and self.attached(elements)

    def selector_for(self, selectors: tuple[str, ...]) -> str:
        """Join the selectors, leaving out those that start with a class that the page lacks."""
        return ", ".join([one for one, name in _with_first_class(selectors) if not name or name in self.classes])

    def with_class(self, names: Iterable[str]) -> Iterable[Element]:
        """The elements that have one of these classes."""
        present = self.classes.intersection(names)
        return self.select(f".{', .'.join(present)}") if present else ()

    def select(self, selector: str) -> Iterator[Element]:
        """This costs a pass over the tree."""
        return self.attached(self.body.select(selector))

    def attached(self, elements: Sequence[Element]) -> Iterator[Element]:
        """Those still in the page when they are reached. Deeply nested ones are skipped, to keep the time linear."""
        nest: set[Node] = set(elements) if len(elements) >= _DEEPEST_NESTING else set()
        for element in elements:
            is_attached = element.closest("body") == self.body
            if is_attached and not (nest and len(nest.intersection(element.ancestors)) >= _DEEPEST_NESTING):
                yield element

    @cached_property
    def ids(self) -> dict[str, Element]:
        targets = reversed(self.body.select("[id], a[name]"))
        return {name: target for target in targets for name in (target.attr("id"), target.attr("name")) if name}


@cache
def _with_first_class(selectors: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(selector, re.split("[ :.]", selector)[1] if selector[0] == "." else "") for selector in selectors]


def by_tag(root: Element, tags: Iterable[str]) -> defaultdict[str, list[Element]]:
    """One pass finds the elements of many tags as quickly as those of one."""
    found: defaultdict[str, list[Element]] = defaultdict(list)
    for element in root.iter_elements(tags):
        found[element.tag].append(element)
    return found


def label(children: Iterable[Node]) -> Element:
    return Element("p", {PLAIN_FORM: "label"}, [Element("strong", children=children)])


def show(panel: Element) -> None:
    for name in ("hidden", "aria-hidden", "style"):
        panel.attrs.pop(name, None)
    if panel.has_class("hidden"):
        panel.remove_class("hidden")
    panel.attrs[PLAIN_FORM] = "panel"


def holders_of(root: Element, *signs: str) -> list[Element]:
    """The elements with one of these signs in a text of their own, outside code and formulas."""
    has_sign = " or ".join(f'contains(., "{sign}")' for sign in signs)
    holders = cast("list[Element]", root.xpath(f"descendant-or-self::*[text()[{has_sign}]]"))
    return [holder for holder in holders if not holder.closest(f"{CODE}, math")]


def neighbour(siblings: Iterable[Node]) -> Element | Text | None:
    """The first that is an element, or text other than white space."""
    for node in siblings:
        if isinstance(node, Element) or (isinstance(node, Text) and node.data.strip()):
            return node
    return None
