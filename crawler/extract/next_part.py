"""Find the next page of an article that is split over several. The next post or chapter does not count."""

import re
from itertools import islice

from crawler.core.urls import web_url
from crawler.extract.html import Document, Element

_ENDING = re.compile(r"(?:\.(?:s?html?|php|aspx?)|/)(?=\?|$)")
# A part's number after the article's address: `/2`, `-2`, `?page=2`, `/seite-2`.
_PART = re.compile(
    r"[-_/,?&](?:(pag[a-z_]{0,8}|pg|parte?|seite|teil|strona)[-_/=]?|p-?|[a-z]{1,5}=)?(\d{1,3})$", re.IGNORECASE
)
_ONE_OF_SOME = re.compile(r"\b(\d{1,2})(?:\s*/\s*|\s+[^\W\d]{1,3}\s+)(\d{1,2})\b(?!/)")
_LONGEST_PAGER, _LONGEST_PART = 80, 20


def find_next_part(document: Document, base: str, url: str, links: list[str]) -> str | None:
    onward = document.select_one("a[rel~=next i][href]")
    if onward and _counts_parts(onward):
        return web_url(onward.attr("href") or "", base)
    whole = _ENDING.sub("", url)
    article, number, _ = _split(whole)
    # A number at the end of this page's URL is either a part's number or the article's id.
    wanted = {(article, number + 1), (whole, 2)}
    start, longest = article.partition("?")[0], len(url) + _LONGEST_PART
    near = [link for link in links if len(link) <= longest and link.startswith(start)]
    for link in [link for link in near if "2" in link[len(start) :] or str(number + 1) in link[len(start) :]]:
        its_article, its_number, is_named = _split(_ENDING.sub("", link))
        is_wanted = (its_article, its_number) in wanted
        if is_wanted and (is_named or _is_in_pager(document, base, link, its_number, is_second=its_article == whole)):
            return link
    return None


def _split(address: str) -> tuple[str, int, bool]:
    """The article's address, the part's number, and whether a word such as `page` names it."""
    part = _PART.search(address, len(address) - _LONGEST_PART)
    return (address[: part.start()], int(part[2]), bool(part[1])) if part else (address, 1, False)


def _counts_parts(onward: Element) -> bool:
    """As in "Page 1 of 3"."""
    boxes = (box for box in islice(onward.ancestors, 3) if len(box.text) <= 10 * _LONGEST_PAGER)
    texts = (" ".join(box.stripped_strings) for box in boxes)
    counts = (_ONE_OF_SOME.search(text) for text in texts if len(text) <= _LONGEST_PAGER)
    return any(count and int(count[1]) < int(count[2]) for count in counts)


def _is_in_pager(document: Document, base: str, url: str, number: int, *, is_second: bool) -> bool:
    """A bare number may as well be that of another story, so a pager must show it."""
    for link in document.select("a[href], link[href]"):
        is_pager = link.text.strip() == str(number) or (is_second and link.matches("[rel~=next i], [class*=next i]"))
        if is_pager and web_url(link.attr("href") or "", base) == url:
            return True
    return False
