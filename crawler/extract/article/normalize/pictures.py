"""Make an `<img>` of each picture that only `<noscript>` or AMP gives."""

import re

from crawler.extract.article.normalize.markup import Markup, neighbour
from crawler.extract.html import Element
from crawler.extract.images import LAZY_SOURCES

_PICTURE_FILE = re.compile(r"\.(?:jpe?g|png|webp|avif|svg)\b", re.IGNORECASE)
_TRACKING_PIXEL = (
    '[width="0"], [width="1"], [height="0"], [height="1"], [style*=none], [style*=hidden], [style*="-9999"]'
)


def reveal_pictures(markup: Markup) -> None:
    for tag in ("amp-img", "amp-anim"):
        for picture in markup.with_tag(tag):
            picture.clear()
            picture.tag = "img"
    for noscript in markup.with_tag("noscript"):
        noscript.remove("style, script, iframe")
        if not noscript.text.strip():
            if noscript.parent != markup.body:
                _reveal(noscript)
            noscript.decompose()


def _reveal(noscript: Element) -> None:
    pictures = [picture for picture in noscript.select("img[src], img[srcset]") if not picture.matches(_TRACKING_PIXEL)]
    if len(pictures) == 1:
        for siblings in (noscript.previous_siblings, noscript.next_siblings):
            twin = neighbour(siblings)
            if isinstance(twin, Element) and twin.tag in ("picture", "span", "a", "div"):
                twin = twin.select_one("img")
            if isinstance(twin, Element) and twin.tag == "img" and _stands_for(twin, pictures[0]):
                twin.replace_with(pictures[0])
                return
    for picture in pictures:
        # Other tracking pixels have neither a size nor a picture's file name.
        if picture.matches("[width], [srcset]") or _PICTURE_FILE.search(picture.attr("src") or ""):
            noscript.insert_before(picture)


def _stands_for(twin: Element, picture: Element) -> bool:
    source, address = twin.attr("src") or "", picture.attr("src")
    if address in (source, *map(twin.attr, LAZY_SOURCES)) or (twin.attr("alt") or None) == (picture.attr("alt") or ""):
        return True
    if any(map(twin.attr, LAZY_SOURCES)):
        return twin.attr("alt") == picture.attr("alt")
    return not source or source.startswith("data:") or twin.matches("[class*=lazy], [src*=blank], [src*=placeholder]")
