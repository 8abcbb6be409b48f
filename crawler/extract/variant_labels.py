"""The labels of a page's links to its own variants, such as "Print" or "2 comments". They hint at which add text."""

from xxhash import xxh32_intdigest

from crawler.core.urls import identity, origin_of
from crawler.extract.action_signs import label_of
from crawler.extract.links import Links
from crawler.extract.views import has_word, parts_of

_MOST_VARIANTS = 16  # If more links have the page's name in them, it is a folder's name.


def find_variant_labels(links: Links, url: str, urls: list[str]) -> dict[str, int]:
    """A hash of the words, for each link whose URL has the page's name in it."""
    name = "".join(parts_of(url)[-1:]).rpartition("=")[2].partition(".")[0]
    start = len(origin_of(url))
    variants = {link for link in urls if name and name in link and has_word(link[start:], name)} - {url}
    if not 0 < len(variants) <= _MOST_VARIANTS:
        return {}
    return {identity(link): xxh32_intdigest(label_of(anchor).encode()) for anchor, link in links.anchors_to(variants)}
