"""Compares a page with what the index holds of it."""

import re
from collections import deque
from collections.abc import Collection
from datetime import datetime
from operator import countOf
from statistics import median_low
from urllib.parse import unquote

from msgspec.structs import replace
from scrapy import Request
from scrapy.http import Response
from xxhash import xxh3_64_hexdigest

from crawler.addons.index.changes import Known
from crawler.addons.index.noise import Difference, counters_in_history
from crawler.addons.index.reader import Contents, Reader
from crawler.addons.index.second_looks import SecondLooks
from crawler.addons.index.text import to_readable
from crawler.addons.index.versions import Version, article_of
from crawler.addons.index.volatile import stable_texts, stable_url
from crawler.core.errors import FetchError
from crawler.core.urls import path_of
from crawler.core.validators import validators_of
from crawler.extract.parsed import RENDERED, RESTORED, Parsed, Source
from crawler.frontier.context import context_of, lease_of
from crawler.items import Page
from crawler.workers.pool import Pool

_IS_EDITED = "crawler.addons.index.edits:is_edited"
_TARGET = re.compile(r"(!?)\[(?:[^\[\]\\]|\\.)*\]\(<?(https?://[^\s<>()]+)>?[) ]")
_NO_LETTER = re.compile(r"[\W_]+")
_SAMPLE, _LEAST_SAMPLE = 31, 3


class Comparison:
    def __init__(self, reader: Reader, recipe: str, pool: Pool, second_looks: SecondLooks) -> None:
        self._reader = reader
        self._recipe = recipe
        self._pool = pool
        self._second_looks = second_looks
        self._growths: deque[int] = deque(maxlen=_SAMPLE)  # Of the last pages that another extractor had stored.

    async def compare(self, page: Page, known: Known) -> bool:
        """Set `changed_fields` of a page that works and did before. True if a second look may show them to be noise."""
        response = page.response
        if response is None or RESTORED in response.flags:
            page.changed_fields = []
        elif not (page.content_hash or known.content_hash):
            page.changed_fields = ["article"] if _is_another_file(page, known, response) else []
        elif known.recipe != self._recipe:
            page.changed_fields = await self._across_recipes(page, known, response)
        elif (figures := self._within_recipe(page, known, response)) and (request := _repeatable(response)):
            self._second_looks.offer(request, *figures)
            return True
        return False

    def reconsider(self, page: Page) -> None:
        """For a record that has waited, once second looks have shown which figures move."""
        if page.response and page.changed_fields and self._second_looks.moving_keys(page.url):
            known = self._reader.known(page.url)
            if known and known.recipe == self._recipe:
                self._within_recipe(page, known, page.response)

    def _within_recipe(self, page: Page, known: Known, response: Response) -> tuple[Version, set[str]] | None:
        """Set `changed_fields`. If only figures changed that may be noise, return the new version and their keys."""
        parsed, stored = context_of(response).parsed or Parsed(), self._reader.contents(known)
        old, new = _versions(page, parsed, known, stored)
        times = datetime.fromisoformat(known.fetched_at), datetime.fromisoformat(page.fetched_at)
        difference, noise = Difference(old, new, times), self._second_looks.moving_keys(page.url)
        if rising := difference.rising_keys():
            noise = noise | (rising & counters_in_history(self._reader.earlier_versions(page.url), old))
        page.changed_fields = difference.fields(noise)
        if _differs_beside_text(page, parsed, known, stored):
            page.changed_fields = list(dict.fromkeys(["article", *page.changed_fields]))
            return None
        keys = difference.keys() - noise
        return (new, keys) if keys and not difference.fields(difference.keys()) else None

    async def _across_recipes(self, page: Page, known: Known, response: Response) -> list[str]:
        parsed, stored = context_of(response).parsed or Parsed(), self._reader.contents(known)
        if _is_same_body(page, known, response):
            self._growths.append(0)
            differs = {}
        else:
            is_resized = page.size != known.size
            differs = {
                "article": await self._is_edited(page, parsed, known, stored, response),
                "title": _is_reworded(page.title, known.title, is_resized=is_resized),
                "description": _is_reworded(page.description, known.description, is_resized=is_resized),
            }
        versions = _versions(page, parsed, known, stored)
        old, new = (replace(each, article="", title=None, description=None) for each in versions)
        return [name for name, is_different in differs.items() if is_different] + Difference(old, new).fields()

    async def _is_edited(self, page: Page, parsed: Parsed, known: Known, old: Contents, response: Response) -> bool:
        """The stored record was made by another extractor, or with other arguments."""
        growth, usual = (page.size or 0) - (known.size or 0), usual_growth(self._growths)
        self._growths.append(growth)
        old_links, new_links = set(map(stable_url, old.links)), set(map(stable_url, page.links))
        if old.article and response.body and _has_lost_target(old.article.text, old_links - new_links, response.body):
            return True
        targets = {stable_url(url.partition("#")[0]) for _, url in _TARGET.findall(_text(parsed))}
        if page.size != known.size and targets & (new_links - old_links):
            return True
        if page.content_hash == known.content_hash or (not parsed.is_html and page.size == known.size):
            return False
        has_html = parsed.is_html and response.body
        source = Source(page.url, response.body, page.content_type, parsed.encoding) if has_html else None
        try:
            return bool(await self._pool.run(_IS_EDITED, source, old.text, parsed.text, growth - usual))
        except FetchError:
            return True


def usual_growth(growths: Collection[int]) -> int:
    """By how many bytes most of these pages have grown, as from a new banner. 0 unless most agree."""
    usual = median_low(growths) if len(growths) >= _LEAST_SAMPLE else 0
    return usual if countOf(growths, usual) * 2 > len(growths) else 0


def body_hash(response: Response | None) -> str | None:
    return xxh3_64_hexdigest(response.body) if response and response.body else None


def _is_same_body(page: Page, known: Known, response: Response) -> bool:
    if known.body_hash and known.body_hash == body_hash(response):
        return True
    validators = validators_of(response)
    is_vouched_for = any(validators) and validators == (known.etag, known.last_modified)
    return is_vouched_for and page.size == known.size and RENDERED not in response.flags


def _is_another_file(page: Page, known: Known, response: Response) -> bool:
    """A file that is no page is never read, so its headers are all that there is to go by."""
    etag, modified = validators_of(response)
    if (page.content_type, page.size) != (known.content_type, known.size):
        return True
    if etag and known.etag:
        return etag != known.etag
    return bool(modified and known.last_modified and modified != known.last_modified)


def _versions(page: Page, parsed: Parsed, known: Known, stored: Contents) -> tuple[Version, Version]:
    """The old and the new. Of a noindex page no text was kept."""
    old = Version(known.title, known.description, known.canonical, bool(known.noindex), stored.more.get("fields"))
    new = Version(page.title, page.description, page.canonical, bool(page.noindex), vars(page).get("fields"))
    old.kind = new.kind = parsed.kind
    if not known.noindex:
        old.article = (stored.article and stored.article.text) or to_readable(stored.text)
        new.article = article_of(parsed)
    return old, new


def _differs_beside_text(page: Page, parsed: Parsed, known: Known, stored: Contents) -> bool:
    prints, old_prints = parsed.fingerprints, stored.parsed and stored.parsed.fingerprints
    if not (prints and old_prints and stored.parsed):
        return page.content_hash != known.content_hash
    if known.noindex:
        return prints.copy_hash != old_prints.copy_hash
    return list(map(stable_url, parsed.targets)) != list(map(stable_url, stored.parsed.targets))


def _repeatable(response: Response) -> Request | None:
    """Its request, if a plain fetch of the URL gives the same page."""
    lease = lease_of(response)
    return response.request if lease and lease.entry.request is None and RENDERED not in response.flags else None


def _has_lost_target(markdown: str, lost_links: set[str], body: bytes) -> bool:
    for is_picture, url in _TARGET.findall(markdown):
        name = path_of(url).rpartition("/")[2]
        if is_picture and name.isascii() and unquote(name) == name and name.encode() not in body:
            return True
        if stable_url(url.partition("#")[0]) in lost_links:
            return True
    return False


def _is_reworded(new: str | None, old: str | None, *, is_resized: bool) -> bool:
    words, old_words = (_NO_LETTER.sub("", text) for text in stable_texts(new or "", old or ""))
    return words != old_words and (is_resized or bool(new and old))


def _text(parsed: Parsed) -> str:
    return parsed.article.text if parsed.article else ""
