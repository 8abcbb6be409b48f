"""Hash routes that name a heading, as docsify's `#/guide?id=setup` does. In other apps `?id=` may name a page."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from crawler.core.urls import page_url
from crawler.extract.html import Document
from crawler.extract.tree import HEADINGS

_WITH_ID = re.compile(r"([^#]*#[^?]*)\?id=([^&]*)")
_DOCSIFY_ARTICLE = "article.markdown-section"  # The mirror's copy of a page has no scripts to tell by.


def heading_remover(document: Document, url: str) -> Callable[[str], str]:
    """A function for the links of the page at `url`. It turns a link to a heading into a link to that page."""
    scripts = (script.attr("src") or script.text for script in document.select("script"))
    is_docsify = document.select_one(_DOCSIFY_ARTICLE) or any("docsify" in script for script in scripts)
    headings = {element.attr("id") for element in document.select(f":is({HEADINGS})[id], :is({HEADINGS}) > [id]")}
    own_page = page_url(own[1]) if (own := _WITH_ID.fullmatch(url)) else url

    def page_of(link: str) -> str:
        if not (parts := _WITH_ID.fullmatch(link)):
            return link
        page, name = page_url(parts[1]) or link, unquote(parts[2])
        is_in_manual = is_docsify and page.partition("#")[0] == url.partition("#")[0]
        return page if is_in_manual or (page == own_page and name in headings and not name.isdigit()) else link

    return page_of
