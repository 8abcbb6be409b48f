"""Tell an empty element that scripts will fill with content from one that is for a widget or the layout."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import dropwhile, takewhile

from crawler.extract.html import Element, Node, Text
from crawler.extract.tree import MAIN

_LONGEST_PLACEHOLDER = 100
_FEWEST_SKELETON_BARS = 3

MARGINS = "header, footer, aside, form"
FRAME = f"{MARGINS}, #footer, .footer, .modal"
_NOT_CONTENT = "dialog, [hidden], [aria-hidden=true], [role=dialog], [role=alert]"
_AROUND_WIDGETS = f"{_NOT_CONTENT}, nav form"  # What is empty in a menu's form waits for a visitor to type.
_BESIDE_CONTENT = f"{_NOT_CONTENT}, nav, header, footer, aside"
_SERVED = f"{MAIN}, pre, dl, table:has(th):has(td)"
_MENU_NAME = re.compile(r"\b(?:nav|navigation|menu|toc)\b")
_CONTENT_NAME = re.compile(
    r"(?:^|[-_])(?:content|main|app|root|list(?:ing)?|results?|products?|posts?|articles?|items|feed|view|mount|grid"
    r"|data|catalog(?:ue)?|entries|events|jobs|news|stories|links)(?:[-_](?:container|wrapper|area|body|table))?$"
)
_WIDGET = re.compile(
    r"search(?!.results)|comment|modal|dialog|popup|cookie|consent|privacy|toast|sidebar|overlay|banner|captcha|share"
    r"|social|\brating|related|recommend|\bcart\b|notice|alert|error|announcer|player\b|fb-root|placement|advert"
    r"|billboard|leaderboard|skyscraper|\b(?:gpt|dfp)\b|snackbar|back-top|(?:\b|_)ads?(?:\b|_)"
)
_MESSAGE_BOX = re.compile(r"message|flash|notif|status|toolbar")
_SKELETONS = "[aria-busy=true], [class*=skeleton i], [class*=shimmer i], .animate-pulse, .placeholder-glow"
SKELETON_MARKS = (
    b"aria-busy",
    b"keleton",
    b"himmer",
    b"animate-pulse",
    b"placeholder-glow",
)  # Sought in the raw bytes.
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
MEDIA = "img, iframe, object, embed, canvas, audio, video"
SHOWN = f"{MEDIA}, a[href], input, select, textarea"
_PLACEHOLDER = re.compile(
    r"\W*(?:(?:\w+ ){0,3}(?:loading|please wait|one moment|wird geladen|lädt|chargement|cargando|carregando"
    r"|caricamento|загрузка|読み込み中|加载中|redirecting)\b(?:\W+\w+){0,4}"
    r"|.*\b(?:enable|requires?|needs?|without) javascript\b.*|.*\{\{.*\}\}.*)?\W*",
    re.IGNORECASE | re.DOTALL,
)


def names_for_scripts(element: Element) -> list[str]:
    """The id, classes and tag by which a script may find it."""
    names = [element.attr("id") or "", *(element.attr("class") or "").split(), element.tag]
    return [name for name in names if name and name != "div"] or ["div"]


def _kebab_case(name: str | None) -> str:
    return _WORD_START.sub("-", name or "").lower()


def is_named_as_content(element: Element) -> bool:
    if element.tag in {"article", "tbody"} or element.attr("class") in {"loading", "spinner"}:
        return True
    return bool(_CONTENT_NAME.search(_kebab_case(element.attr("id"))))


def is_widget(element: Element) -> bool:
    is_named_so = _WIDGET.search(_kebab_case(" ".join(names_for_scripts(element))))
    return bool(is_named_so or element.closest(_AROUND_WIDGETS))


def is_empty(element: Element) -> bool:
    return not element.select_one(SHOWN) and is_placeholder(element.text)


def is_placeholder(text: str) -> bool:
    """Whether the text is empty, says "Loading" or the like, asks for JavaScript, or is an unfilled template."""
    text = text.strip()
    return len(text) <= _LONGEST_PLACEHOLDER and bool(_PLACEHOLDER.fullmatch(text))


def marked_skeletons(part: Element) -> Iterator[Element]:
    """The empty elements whose class or `aria-busy` marks them as skeletons: grey shapes shown while loading."""
    return filter(_may_await_content, part.select(_SKELETONS))


def rows_of_bars(part: Element) -> Iterator[Element]:
    """Skeletons with any class name: boxes with several empty `<div>`s."""
    for element in part.select("div:has(> div:empty + div:empty)"):
        if len(element.select(":scope > div[class]:empty")) >= _FEWEST_SKELETON_BARS and _may_await_content(element):
            yield element


class ContentOrder:
    """What follows an element in a part of the page, less the page's frame. Each row of siblings is read once."""

    def __init__(self, part: Element) -> None:
        self._part = part
        self._children_before = cache(_children_before)

    def is_above_content(self, hole: Element) -> bool:
        """Whether the server has sent the content below it, so that it is a place for messages or controls."""
        is_for_messages = _MESSAGE_BOX.search(_kebab_case(" ".join(names_for_scripts(hole))))
        return self._comes_before(hole, _has_text if is_for_messages else _holds_content)

    def has_text_after(self, element: Element) -> bool:
        return self._comes_before(element, _has_text)

    def _comes_before(self, element: Element, is_wanted: Callable[[Node], bool]) -> bool:
        steps = takewhile(lambda step: step != self._part, [element, *element.ancestors])
        return any(step in self._children_before(step.parent, is_wanted) for step in steps)


def _children_before(parent: Node, is_wanted: Callable[[Node], bool]) -> set[Node]:
    """The children that come before the last wanted one."""
    backwards = dropwhile(lambda node: not (_may_be_content(node) and is_wanted(node)), reversed(parent.children))
    return set(list(backwards)[1:])


def _may_be_content(node: Node) -> bool:
    return isinstance(node, Text) or (isinstance(node, Element) and not node.matches(_BESIDE_CONTENT))


def _has_text(node: Node) -> bool:
    return not is_placeholder(node.text)


def _holds_content(node: Node) -> bool:
    if not isinstance(node, Element) or is_empty(node):
        return False
    return node.matches(_SERVED) or not all(map(is_empty, node.select(_SERVED)))


def is_menu(element: Element) -> bool:
    return element.matches("nav[id]") or bool(_MENU_NAME.search(_kebab_case(element.attr("id"))))


def _may_await_content(element: Element) -> bool:
    is_aside = element.closest(f"{FRAME}, nav, figure, a, button") or is_widget(element)
    return element.tag not in {"img", "span"} and not is_aside and is_empty(element)
