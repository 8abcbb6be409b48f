"""For `about`: how likely each of a page's links is to lead to the topic."""

from collections.abc import Mapping

from crawler.core.urls import identity
from crawler.extract.article import MainContent
from crawler.extract.html import Document, Element
from crawler.extract.links import resolver, without_fragment
from crawler.extract.topic import FULL_MATCH, Topic, words_of_url
from crawler.extract.tree import first_element

_BLOCKS = "p, li, dt, dd, tr, article, div, h2, h3, h4"
_LONGEST_TEXT = 300
# What each kind of evidence is worth. A link's own words are worth 1.
_TO_A_SECTION = 0.7
_SURROUNDINGS = 0.5
_PAGE = 0.4
_LEAST = 0.1  # Less is a passing mention, which would draw the crawl ever deeper into one corner of the site.


def match_links(document: Document, base: str, topic: Topic) -> dict[str, float]:
    """For each URL, the best match of a link to it: by its text and URL together, or by what stands around it."""
    resolved = resolver(base, document.encoding or "utf-8")
    surroundings = _Surroundings(topic)
    matches: dict[str, float] = {}
    for link in document.select("a[href]"):
        href = link.attr("href") or ""
        if url := resolved(without_fragment(href)):
            text = link.text.strip() or " ".join(picture.attr("alt") or "" for picture in link.select("img"))
            label = f"{text[:_LONGEST_TEXT]} {link.attr('title') or ''} {link.attr('aria-label') or ''}"
            match = max(topic.match(f"{label} {words_of_url(url)}"), _SURROUNDINGS * surroundings.match(link))
            matches[url] = max(matches.get(url, 0), match * _TO_A_SECTION if "#" in href else match)
    return matches


def priorities_of(
    links: list[str], matches: Mapping[str, float], title: str | None, content: MainContent, topic: Topic
) -> dict[str, int]:
    """By each URL's identity. Those with little in their favour are left out."""
    page = (topic.match(title or "") + topic.density(content.plain, content.words)) / 2
    priorities: dict[str, int] = {}
    for url in links:
        match = max(matches.get(url, 0), topic.match(words_of_url(url)))
        if (score := match + _PAGE * page) >= _LEAST:
            priorities[identity(url)] = round(FULL_MATCH * score)
    return priorities


class _Surroundings:
    """A link's sentence, row or teaser, and the entry that it stands under in a nested list of contents."""

    def __init__(self, topic: Topic) -> None:
        self._topic = topic
        self._matches: dict[Element, float] = {}

    def match(self, link: Element) -> float:
        block = link.closest(_BLOCKS)
        if block is None:
            return 0
        if block not in self._matches:
            texts = _entry_above(block), _short_text(block), _description(block)
            self._matches[block] = self._topic.match(" ".join(texts))
        return self._matches[block]


def _entry_above(block: Element) -> str:
    inner_list = block.closest("ul, ol, dl")
    outer = inner_list and inner_list.closest("li, dd")
    if outer and outer.tag == "dd":
        outer = first_element(outer.previous_siblings)
    return _short_text(outer and outer.select_one("a, span, summary, button"))


def _description(block: Element) -> str:
    """What follows a term, a teaser's heading or a grid's cell, unless that is the next link."""
    after = None if block.matches("p, li, tr") else first_element(block.next_siblings)
    return "" if after is None or after.select_one("a") else _short_text(after)


def _short_text(element: Element | None) -> str:
    text = element.text if element is not None and element.select_one("li, tr, article") is None else ""
    return text if len(text) <= _LONGEST_TEXT else ""
