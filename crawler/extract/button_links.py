"""Buttons and menus that open a URL which stands in their markup."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import urlencode

from crawler.extract.html import Document, Element

# For each control, its hrefs, each with the element that a visitor chooses: the control itself, or an option.
ControlLinks = dict[Element, list[tuple[Element, str]]]

_CONTROLS = "[onclick], select, [hx-push-url], [data-hx-push-url], a[href^='javascript:' i]"

_OPENS = r"(?:\blocation(?:\.href)?\s*=(?!=)|\b(?:location\.(?:assign|replace)|(?<![\w.])(?:window\.)?open)\s*\()\s*"
_LITERAL = r"""(?P<quote>['"`])(?P<url>(?:\\/|[^'"`\\{])*)(?P=quote)"""
_OPENS_LITERAL = re.compile(rf"{_OPENS}{_LITERAL}\s*(?:[;,)}}:\n]|$)")
_OPENS_CHOICE = re.compile(rf"{_OPENS}(?:{_LITERAL}\s*\+\s*)?[\w.\[\]]*\bvalue\s*(?:[;,)}}\n]|$)")
_SUBMITS = re.compile(r"\b(?:requestS|s)ubmit\s*\(")
_LOOKS_LIKE_URL = re.compile(r"(?:https?://|\.{0,2}/)\S+|[^\s?]+\.(?:s?html?|php|aspx?|jsp|pdf)(?:\?\S*)?")
_FIELDS = "select, textarea, input:not([type=hidden i], [type=submit i], [type=image i], [type=button i])"


def control_links(document: Document) -> ControlLinks:
    return {control: links for control in document.select(_CONTROLS) if (links := list(links_of(control)))}


def links_of(control: Element) -> Iterator[tuple[Element, str]]:
    if control.tag == "select":
        yield from _menu_links(control)
    if page := page_of_fragment(control):
        yield control, page
    href = (control.attr("href") or "").strip() if control.tag == "a" else ""
    if href.lower().startswith("javascript:"):
        script = f"{href};{control.attr('onclick') or ''}"
    else:  # A link's own address is the one for visitors without scripts.
        script = "" if href.partition("#")[0] else control.attr("onclick") or ""
    for match in _OPENS_LITERAL.finditer(script) if "location" in script or "open" in script else ():
        if match["url"]:
            yield control, match["url"].replace("\\/", "/")


def page_of_fragment(control: Element) -> str | None:
    """htmx loads a part of a page, and may then show an address at which the server has the whole page."""
    part = control.attr("hx-get") or control.attr("data-hx-get")
    shown = part and (control.attr("hx-push-url") or control.attr("data-hx-push-url"))
    if not shown or shown == "false":
        return None
    return part if shown == "true" else shown


def replace_opened_urls(script: str, replacement: Callable[[str], str]) -> str:
    def replaced(match: re.Match[str]) -> str:
        start, end = match.span("url")
        return script[match.start() : start] + replacement(match["url"].replace("\\/", "/")) + script[end : match.end()]

    return _OPENS_LITERAL.sub(replaced, script)


def submits_its_form(menu: Element) -> bool:
    return _SUBMITS.search(menu.attr("onchange") or "") is not None


def _menu_links(menu: Element) -> Iterator[tuple[Element, str]]:
    form = menu.closest("form")
    is_posted = form is not None and (form.attr("method") or "get").strip().lower() != "get"
    if opens := _OPENS_CHOICE.search(menu.attr("onchange") or ""):
        yield from ((option, (opens["url"] or "") + value) for option, value in _choices(menu))
    elif submits_its_form(menu):
        if form and not is_posted:
            yield from _form_links(form, menu)
    elif not (is_posted and menu.attr("name")):  # A script elsewhere may open the choice.
        yield from ((option, value) for option, value in _choices(menu) if _LOOKS_LIKE_URL.fullmatch(value))


def _form_links(form: Element, menu: Element) -> Iterator[tuple[Element, str]]:
    """Only for a form whose one field is the menu. With more fields there would be too many combinations."""
    if (name := menu.attr("name")) and len(form.select(_FIELDS)) == 1:
        action = re.split(r"[?#]", form.attr("action") or "")[0]
        fields = [
            (field.attr("name") or "", field.attr("value") or "", field.tag == "select")
            for field in form.select("select, input[type=hidden i][name]")
        ]
        for option, choice in _choices(menu):
            query = [(name, choice) if is_menu else (key, value) for key, value, is_menu in fields]
            yield option, f"{action}?{urlencode(query)}"


def _choices(menu: Element) -> Iterator[tuple[Element, str]]:
    """A menu's heading, such as "Go to...", leads nowhere."""
    for option in menu.select("option[value]:not([disabled])"):
        if (value := (option.attr("value") or "").strip()) not in {"", "#", "-1"}:
            yield option, value
