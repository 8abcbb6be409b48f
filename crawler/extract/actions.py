"""Links whose markup or text says that following them changes something."""

import re

from crawler.extract.html import Document
from crawler.extract.links import resolve_links

_LOGOUT_TEXT = re.compile(
    r"(?:log|sign)[ -]?(?:out|off)|abmelden|ausloggen|(?:se )?d[ée]conne\w+|cerrar sesi[óo]n|uitloggen"
    r"|выйти|ログアウト",
    re.IGNORECASE,
)


def find_action_links(document: Document, base: str, *, logged_in: bool) -> list[str]:
    """The links whose text says that they end the session."""
    if not logged_in:
        return []
    anchors = (a for a in document.select("a[href]") if _LOGOUT_TEXT.fullmatch(a.text.strip()))
    hrefs = (a.attr("href") or "" for a in anchors)
    return resolve_links((href for href in hrefs if href.partition("#")[0]), base)
