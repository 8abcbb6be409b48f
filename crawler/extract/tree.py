"""Selectors and steps through a page's tree that many modules need."""

from collections.abc import Iterable, Iterator

from crawler.extract.html import Element, Node, PlainText, Text

HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
HEADINGS = ", ".join(HEADING_TAGS)
MAIN = "main, [role=main]"
PASSWORD_FIELD = "input[type=password i]"
REFRESH = "meta[http-equiv=refresh i]"
PLAIN_TEXT = PlainText(layout="strict", bullet="")


def elements_in(nodes: Iterable[Node]) -> Iterator[Element]:
    return (node for node in nodes if isinstance(node, Element))


def first_element(nodes: Iterable[Node]) -> Element | None:
    return next((node for node in nodes if isinstance(node, Element)), None)


def texts_in(nodes: Iterable[Node]) -> Iterator[Text]:
    """The text nodes that hold more than white space."""
    return (node for node in nodes if isinstance(node, Text) and node.data.strip())


def common_ancestors(one: Element, other: Element) -> list[Element]:
    """From the innermost to the body."""
    shared = set(other.ancestors)
    return [node for node in one.ancestors if node in shared and isinstance(node, Element) and node.tag != "html"]


def whole_number(attribute: str | None, default: int) -> int:
    """At most nine digits are read, since `int` refuses a very long number."""
    return int(attribute[:9]) if attribute and attribute.isdecimal() else default


def classes_of(element: Element) -> list[str]:
    return (element.attr("class") or "").split()
