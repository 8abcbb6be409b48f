"""Puts URLs that are likely to be a waste at the back of the queue. Nothing is dropped here.

Two things raise a URL's doubt. It may be a variant: a known URL with one more parameter, or one version of a page.
Or it may have a trait, such as a folder or a parameter, whose pages have given next to nothing but copies, noindex
pages and dead links.
"""

import re
from collections.abc import Callable
from itertools import islice
from typing import TypeVar
from zlib import crc32

import msgspec

from crawler.core.notes import Facts, Notes
from crawler.core.urls import host_of, origin_of
from crawler.extract.parsed import Parsed
from crawler.policy.shapes import Shape
from crawler.policy.traps import Trial

T = TypeVar("T")

# Wasted pages for each step of doubt. Each useful page with the same trait outweighs some more.
_STEPS = (3, 12, 48)
_WEIGHT_OF_USEFUL = 3
_ENOUGH_USEFUL = 50  # More in a row teach nothing, until a page is wasted.
# One URL in so many keeps its place whatever its traits, so that a wrong lesson is put right.
_SAMPLE = 64
_SEVERAL_PAGES = 3
_MOST_HOSTS = 1_000
_MOST_TRAITS = 400
_MOST_URLS = 10_000
_MOST_FOLDERS = 3
_MOST_PARAMETERS = 8
_LONGEST_WORD = 40

_NUMBER = re.compile(r"\d+")
_SEPARATOR = re.compile(r"[&;]")
# The query of a script, or of the home page, is what names the page.
_SCRIPT = re.compile(r"(?://[^/]*/|\.(?:php\d?|aspx?|jsp|cgi|pl|cfm|do))$", re.IGNORECASE)
# Beside other parameters, a hash pins one version of what they name.
_DIGEST = re.compile(r"=[\da-f]{32,}\b")
# The next page of a list is the way to more content.
_PAGING = re.compile(r"(?:\w*page\w*|p|pg|start|offset|from|skip)=\d+$", re.IGNORECASE)
# Alone in a query, these choose a page, as in `/wiki?name=Oak`, though `/wiki` is a page too.
_NAMING = re.compile(r"(?:name|title|slug|article|topic)=[^&;]+|id=\d{1,6}", re.IGNORECASE)


class _Tally(msgspec.Struct, array_like=True, gc=False):
    """The pages that had one trait."""

    useful: int = 0
    wasted: int = 0

    @property
    def steps(self) -> int:
        wasted = self.wasted // (1 + _WEIGHT_OF_USEFUL * self.useful)
        return sum(wasted >= step for step in _STEPS)


class _Lessons(msgspec.Struct, array_like=True):
    """What one host's pages have taught."""

    has_content: bool = False  # Without any, as on a site that is noindex throughout, no order is better than another.
    tallies: dict[str, _Tally] = {}
    wasteful: dict[str, int] = {}  # The steps of doubt for each trait that has any.
    varied: dict[str, list[str]] = {}  # For the names in a query, some known pages to which they were added.
    useful_in_a_row: int = 0

    def steps(self, of_traits: list[str], barren_trail: int) -> int:
        """Waste that all lies on the way to a URL is one chain, which takes a single request for each level."""
        known = [trait for trait in of_traits if trait in self.wasteful and self.tallies[trait].wasted > barren_trail]
        return max(map(self.wasteful.__getitem__, known), default=0)


class Doubts:
    """Each process learns in memory, and stores a host's lessons when they change, for later runs and new workers."""

    def __init__(self, notes: Notes, is_known: Callable[[str], bool]) -> None:
        self._is_known = is_known
        self._stored = Facts(notes, "lessons")
        self._hosts: dict[str, _Lessons] = {}
        self._wasted_urls: dict[str, None] = {}
        self._first_versions: dict[str, str] = {}  # For each URL with its hashes blanked.

    async def load(self, host: str) -> None:
        if host in self._hosts:
            return
        stored = await self._stored.get(host)
        self._hosts.setdefault(host, msgspec.json.decode(stored, type=_Lessons) if stored else _Lessons())
        if len(self._hosts) > _MOST_HOSTS:
            oldest = next(iter(self._hosts))
            self._store(oldest, self._hosts.pop(oldest))

    def of(self, url: str, barren_trail: int) -> int:
        """From 0 to 7. A variant goes after the plain URLs whose traits are as good."""
        lessons = self._hosts.get(host_of(url)) or _Lessons()
        doubt = int("?" in url and self._is_variant(url, lessons))
        if lessons.wasteful and lessons.has_content:
            target = url[len(origin_of(url)) :]
            if crc32(target.encode()) % _SAMPLE:
                doubt += 2 * lessons.steps(traits(target), barren_trail)
        return doubt

    def learn(self, url: str, referrer: str | None, *, is_useful: bool) -> None:
        self._count(url, is_useful=is_useful)
        if not is_useful:
            self._wasted_urls[url] = None
            if len(self._wasted_urls) > _MOST_URLS:
                self._wasted_urls = _newer_half(self._wasted_urls)
        elif referrer and referrer in self._wasted_urls:  # It led to content, as a noindex list of posts does.
            del self._wasted_urls[referrer]
            self._count(referrer, is_useful=True)

    def _count(self, url: str, *, is_useful: bool) -> None:
        host = host_of(url)
        if (lessons := self._hosts.get(host)) is None:
            return
        lessons.useful_in_a_row = lessons.useful_in_a_row + 1 if is_useful else 0
        if lessons.useful_in_a_row > _ENOUGH_USEFUL and not lessons.wasteful:
            return
        has_changed = is_useful and not lessons.has_content
        lessons.has_content |= is_useful
        for trait in traits(url[len(origin_of(url)) :]):
            tally = lessons.tallies.get(trait) or lessons.tallies.setdefault(trait, _Tally())
            tally.useful += is_useful
            tally.wasted += not is_useful
            if tally.wasted and (steps := tally.steps) != lessons.wasteful.get(trait, 0):
                has_changed = True
                lessons.wasteful[trait] = steps
                if not steps:
                    del lessons.wasteful[trait]
        if len(lessons.tallies) > _MOST_TRAITS:
            _forget_rare_traits(lessons)
        if has_changed:
            self._store(host, lessons)

    def _store(self, host: str, lessons: _Lessons) -> None:
        if any(tally.wasted for tally in lessons.tallies.values()):
            self._stored.put(host, msgspec.json.encode(lessons).decode())

    def _is_another_version(self, url: str) -> bool:
        blanked = _DIGEST.sub("=*", url)
        if len(self._first_versions) > _MOST_URLS:
            self._first_versions = _newer_half(self._first_versions)
        return blanked != url and self._first_versions.setdefault(blanked, url) != url

    def _is_variant(self, url: str, lessons: _Lessons) -> bool:
        address, _, query = url.partition("?")
        if _NAMING.fullmatch(query):
            return False
        parameters = _SEPARATOR.split(query)[:_MOST_PARAMETERS]
        if len(parameters) > 1 and self._is_another_version(url):
            return True
        extras = [parameter for parameter in parameters if not _PAGING.match(parameter)]
        if extras and not _SCRIPT.search(address):
            # Parameters that have varied several known pages do so too where the page itself is not known yet.
            names = "&".join(sorted(parameter.partition("=")[0] for parameter in parameters))
            varied = lessons.varied.get(names, [])
            if len(varied) >= _SEVERAL_PAGES:
                return True
            if self._is_known(address):
                if address not in varied and (varied or len(lessons.varied) < _MOST_TRAITS):
                    lessons.varied[names] = [*varied, address]
                return True
        separator = "&" if "&" in query else ";"
        shorter = (separator.join([other for other in parameters if other != extra]) for extra in extras)
        return any(rest and self._is_known(f"{address}?{rest}") for rest in shorter)


def is_useful(url: str, parsed: Parsed, trial: Trial) -> bool:
    """Whether a page that has been judged was worth its request."""
    novelty = trial.novelty
    if parsed.noindex or parsed.error or novelty is None:
        return False
    if parsed.canonical == url:
        return True
    if novelty.is_copy:
        return False
    # Some sites name one canonical URL on every page, so what the page itself adds outweighs that.
    if novelty.has_new_words or novelty.has_own_data:
        return True
    return not parsed.canonical and trial.pattern.shape in {Shape.PLAIN, Shape.QUERY, Shape.SUBPATH}


def traits(target: str) -> list[str]:
    """What a path and query may have in common with others of their kind. Numbers are all alike."""
    path, _, query = _NUMBER.sub("#", _DIGEST.sub("=*", target) if "=" in target else target).partition("?")
    *folders, name = path.strip("/").split("/")
    if query:
        parameters = [parameter.partition("=") for parameter in _SEPARATOR.split(query)[:_MOST_PARAMETERS]]
        # A script gives its parameters their meaning. Elsewhere, they do the same to every page.
        place = path if _SCRIPT.search(path) else "/".join(folders[:1])
        names = "&".join(sorted({key for key, _, _ in parameters}))
        return [f"{place}?{names}", *(f"{place}?{key}={_kind_of(value)}" for key, _, value in parameters)]
    found = [f"{'/'.join(folders[:depth])}/" for depth in range(1, min(len(folders), _MOST_FOLDERS) + 1)]
    found.append(f"{len(folders)} {_kind_of(name)}")  # As `print` in /a-story/print.
    return found


def _kind_of(name: str) -> str:
    """A wiki's namespace, as in `Talk:Oak`, stands for all its pages."""
    namespace, colon, _ = name.replace("%#A", ":").partition(":")
    return namespace[:_LONGEST_WORD] + colon


def _newer_half(items: dict[str, T]) -> dict[str, T]:
    return dict(islice(items.items(), len(items) // 2, None))


def _forget_rare_traits(lessons: _Lessons) -> None:
    common = sorted(lessons.tallies.items(), key=lambda item: item[1].useful + item[1].wasted)
    lessons.tallies = dict(common[-_MOST_TRAITS // 2 :])
    lessons.wasteful = {trait: steps for trait, steps in lessons.wasteful.items() if trait in lessons.tallies}
