"""Whether a response is really the page. The feed, the index, the mirror and the link check all act on this."""

from enum import Enum, auto

from crawler.core.urls import host_of
from crawler.extract.parsed import (
    BOT_CHALLENGE,
    CONSENT_WALL,
    LOGIN_WALL,
    LONGEST_NOTICE,
    MAINTENANCE_PAGE,
    SOFT_404,
    Fingerprints,
    Parsed,
    similarity,
)
from crawler.extract.title_parts import title_parts

EMPTY_BODY = "empty body"
STAND_IN = "stand-in page"
ONE_FOR_MANY = "same page under many URLs"

_MOST_BARE_WORDS, _MOST_BARE_LINKS = 100, 5
_STILL_ALIKE = 0.5
_SHRUNK_FILE = 10  # Times fewer words.
_SMALLEST_MENU, _WORDS_PER_MENU_ITEM = 3, 3


class Verdict(Enum):
    PAGE = auto()
    GONE = auto()  # The server says that there is no such page.
    SOFT_404 = auto()  # Only the page's words say so.
    UNAVAILABLE = auto()  # A gateway or a notice answers for a server that is down.
    FAILED = auto()  # It may be this URL or the whole host: a firewall's ban gives 403, and a full disk 507.
    NEEDS_LOGIN = auto()
    BLOCKED = auto()  # A person could get past it.
    UNUSABLE = auto()  # The URL's own fault, or a file that we cannot read.

    @property
    def is_conclusive(self) -> bool:
        """Whether it may replace or remove what is stored."""
        return self in {Verdict.PAGE, Verdict.GONE}

    @property
    def is_stand_in(self) -> bool:
        """Whether something else has answered in the page's place."""
        return self in {Verdict.UNAVAILABLE, Verdict.NEEDS_LOGIN, Verdict.BLOCKED}

    @property
    def looks_broken(self) -> bool:
        """To a visitor, even with status 200."""
        return self in {Verdict.GONE, Verdict.SOFT_404, Verdict.UNAVAILABLE}


_BY_ERROR = {
    SOFT_404: Verdict.SOFT_404,
    LOGIN_WALL: Verdict.NEEDS_LOGIN,
    CONSENT_WALL: Verdict.BLOCKED,
    BOT_CHALLENGE: Verdict.BLOCKED,
    **dict.fromkeys([MAINTENANCE_PAGE, EMPTY_BODY, STAND_IN, ONE_FOR_MANY], Verdict.UNAVAILABLE),
}
_BY_STATUS = {
    **dict.fromkeys([404, 410], Verdict.GONE),
    **dict.fromkeys([502, 503, 504, *range(520, 531)], Verdict.UNAVAILABLE),
    **dict.fromkeys([None, 403, 408, 429, 500, 507, 508, 509], Verdict.FAILED),
    401: Verdict.NEEDS_LOGIN,
}


def verdict_of(status: int | None, error: str | None = None) -> Verdict:
    """From the two keys that every record has. With no status, no response came."""
    verdict = _BY_ERROR.get(error or "") or _BY_STATUS.get(status)
    return verdict or (Verdict.PAGE if not error and status and 200 <= status < 300 else Verdict.UNUSABLE)


def is_bare(page: Parsed) -> bool:
    """Whether it has so few words and links that it may be an outage notice."""
    return page.is_html and not page.gap and page.words <= _MOST_BARE_WORDS and len(page.links) <= _MOST_BARE_LINKS


def is_dead_end(page: Parsed | None) -> bool:
    """Whether it is no longer than a notice, and leads nowhere."""
    return page is not None and is_bare(page) and not page.links and page.words <= _MOST_BARE_WORDS // 2


def may_be_stand_in(page: Parsed) -> bool:
    """Whether `stand_in_error` is worth the look-up of a stored page."""
    return not (page.error or page.moved_to) and (page.words <= LONGEST_NOTICE or page.reloads)


def stand_in_error(page: Parsed, stored: Parsed) -> str | None:
    """The error for a page that has kept neither the text nor the theme of the stored one, whatever its wording."""
    old, new = stored.fingerprints, page.fingerprints
    if not (old and (old.copy_hash or old.pictures_hash or stored.links)):
        return None
    if not (page.links or (new and (new.copy_hash or new.pictures_hash))):
        is_withdrawn = page.noindex and not (page.reloads or page.gap)  # As a static site does it.
        return None if is_withdrawn else EMPTY_BODY
    if not (new and is_replaced(old, new)):
        return None
    if not (page.is_html or stored.is_html):  # A text file has no frame.
        return STAND_IN if page.words * _SHRUNK_FILE < _words_of(stored) else None
    if page.words > _MOST_BARE_WORDS and not page.reloads and _links_within_site(page, stored) >= _SMALLEST_MENU:
        return None  # A new theme has come with the new text.
    if stored.h1 and not page.h1 and page.words <= _WORDS_PER_MENU_ITEM * len(page.links):
        return EMPTY_BODY  # The theme has come, with nothing in it.
    kept = _parts_kept(page, stored)
    has_menu, has_layout, *_ = kept
    has_no_frame = has_menu is False and has_layout is False
    return STAND_IN if has_no_frame or kept.count(False) > kept.count(True) else None


def has_shrunk(page: Parsed, stored: Parsed) -> bool:
    """Whether another text has come, less than half as long."""
    return page.words * 2 < _words_of(stored) and not is_same_text(page, stored)


def is_same_text(page: Parsed, other: Parsed) -> bool:
    return bool(page.fingerprints and other.fingerprints and not is_replaced(page.fingerprints, other.fingerprints))


def is_replaced(old: Fingerprints, new: Fingerprints) -> bool:
    """Whether little is left of the text. Pages that differ in their numbers alone have one gist."""
    if old.content_hash == new.content_hash or (old.gist and old.gist == new.gist):
        return False
    return not (old.signature and new.signature and similarity(old.signature, new.signature) >= _STILL_ALIKE)


def _words_of(stored: Parsed) -> int:
    return stored.article.words if stored.article else stored.words


def _links_within_site(page: Parsed, stored: Parsed) -> int:
    hosts = set(map(host_of, stored.links))
    return sum(host_of(link) in hosts for link in page.links)


def _parts_kept(page: Parsed, stored: Parsed) -> list[bool | None]:
    """Whether it has kept each of: menu, layout, a part of the title, length, not reloading. None where unknown."""
    links, layout, titles = set(stored.links), set(stored.layout), set(title_parts([stored.title]))
    words = _words_of(stored)
    common_links = len(links.intersection(page.links))
    has_layout = len(layout.intersection(page.layout)) * 2 >= len(layout) if layout else None
    return [
        common_links >= min(_SMALLEST_MENU, len(links) / 2) if links else None,
        has_layout if page.is_html == stored.is_html else False,
        not titles.isdisjoint(title_parts([page.title])) if titles else None,
        page.words * 2 >= words if words else None,
        False if page.reloads and not stored.reloads else None,
    ]
