"""What a page's links to its own variants say, as in "Print" or "2 comments". It may show which of them have text."""

from xxhash import xxh32_intdigest

from crawler.core.urls import identity, origin_of
from crawler.extract.action_signs import label_of, link_resolver
from crawler.extract.html import Document
from crawler.extract.views import has_word, parts_of

_MOST_VARIANTS = 16  # A name that more links have is that of a folder.


def find_variant_labels(document: Document, base: str, url: str, links: list[str]) -> dict[str, int]:
    """A hash of the words, for each link whose URL has the page's name in it."""
    name = "".join(parts_of(url)[-1:]).rpartition("=")[2].partition(".")[0]
    start = len(origin_of(url))
    variants = {link for link in links if name and name in link and has_word(link[start:], name)} - {url}
    if not 0 < len(variants) <= _MOST_VARIANTS:
        return {}
    target = link_resolver(document, base)
    return {
        identity(link): xxh32_intdigest(label_of(anchor).encode())
        for anchor in document.select("a[href]")
        if (link := target(anchor.attr("href") or "")) and link in variants
    }
