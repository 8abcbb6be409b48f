"""What a page's structure shows before its content is chosen: a thread, or an offer."""

from itertools import islice
from typing import NamedTuple

from crawler.extract.article import kinds
from crawler.extract.article.dates import parse_date
from crawler.extract.article.declared import Declared
from crawler.extract.article.headlines import Headlines
from crawler.extract.article.marks import has_post_body
from crawler.extract.article.offers import find_offer
from crawler.extract.article.products import Facts
from crawler.extract.article.threads import Thread, dates_of_posts, find_thread, remove_signatures
from crawler.extract.html import Element

_MOST_HEADINGS = 5


class Structure(NamedTuple):
    signs: set[str]
    """Clues to the kind, where the structure does not settle it."""
    kind: str | None = None
    thread: Thread | None = None
    facts: Facts | None = None

    @property
    def content(self) -> Element | None:
        """The page's whole content, if it is a thread with nothing before its first post."""
        return self.thread.content if self.thread else None

    def byline(self, author: str | None, published: str | None, declared: Declared) -> tuple[str | None, str | None]:
        """Prefer the first post's author. A forum's meta tag names its software, and a byline may be a reply's."""
        if self.thread and (authors := self.thread.authors):
            is_confirmed = any(work.get("author") for work in declared.works)
            if not is_confirmed and author in (None, *declared.meta("author"), *authors):
                author = authors[0] or author
            published = published or parse_date(self.thread.date, declared.language)
        return author, published

    def complete(self, content: Element) -> None:
        """Add the posts or the product's facts to content that a rule or the model found."""
        if self.thread:
            self.thread.append_to(content)
        if self.facts:
            self.facts.restore(content)


def read_structure(
    body: Element, classes: set[str], headlines: Headlines, clues: kinds.Clues, weights: kinds.Weights | None
) -> Structure:
    """`clues` are those of the markup."""
    first_level = (h1 for h1 in islice(body.iter_elements("h1"), _MOST_HEADINGS) if h1.text.strip())
    headline = headlines.own or next((h1 for h1 in first_level if not headlines.names_site(h1)), None)
    offer = find_offer(headline) if headline else None
    signs = set(offer.signs if offer else ())
    if offer and offer.is_for_sale:
        return Structure(signs, "product", facts=Facts(offer))
    is_forum = kinds.is_forum_markup(clues, weights)
    dates = [] if not is_forum and has_post_body(body, classes) else dates_of_posts(body, headline, is_forum=is_forum)
    signs |= {"date"} if dates else set()
    if thread := find_thread(body, headline, dates, is_forum=is_forum):
        return Structure(signs, "forum", thread)
    if is_forum:
        remove_signatures(body)
    return Structure(signs, facts=Facts(offer) if offer else None)
