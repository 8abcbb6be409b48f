"""The rules that judge a URL before anything is known but its spelling."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from crawler.config.options import Options
from crawler.core.reasons import GUESSED_REASONS, TRAP_REASONS, Skip
from crawler.core.urls import hostname_of, identity
from crawler.extract.parsed import Parsed
from crawler.policy.actions import action_reason
from crawler.policy.addresses import AddressGuard
from crawler.policy.controls import area_of, controls_among
from crawler.policy.credentials import Credentials
from crawler.policy.scope import Scope

# These follow from the URL and the arguments alone, so a resumed job can simply judge the URL again.
_BY_SPELLING = frozenset({Skip.SCOPE, Skip.DENIED, Skip.LONG_URL})


@dataclass
class Admission:
    options: Options
    scope: Scope
    guard: AddressGuard
    credentials: Credentials
    max_url_length: int = 0
    depth_limit: int | None = None
    traps_enabled: bool = True
    obeys_robots: bool = True
    obeys_nofollow: bool = True
    allowed_domains: Collection[str] = ()
    _action_links: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._open_areas = {area_of(seed.url) for seed in self.options.seeds if self.options.has_credentials}

    def refusal(self, url: str) -> Skip | None:
        """Judge a page that a link, a redirect or a sitemap leads to."""
        if not self.is_in_scope(url):
            return Skip.SCOPE
        if self.is_denied(url) or (self.options.allow and not self.options.allow.search(url)):
            return Skip.DENIED
        return self.hazard(url)

    def asset_refusal(self, url: str) -> Skip | None:
        """Judge a file that a page needs, which may lie outside the scope."""
        return Skip.DENIED if self.is_denied(url) else self.hazard(url)

    def depth_refusal(self, depth: int) -> Skip | None:
        return Skip.DEPTH if self.depth_limit is not None and depth > self.depth_limit else None

    def hazard(self, url: str) -> Skip | None:
        """The rules that hold for every request, in scope or not."""
        if 0 < self.max_url_length < len(url):
            return Skip.LONG_URL
        return self.action(url) or self.guard.refusal(url)

    def action(self, url: str) -> Skip | None:
        reason = self.looks_like_action(url)
        return None if reason and self.is_forced(url) else reason

    def looks_like_action(self, url: str) -> Skip | None:
        """Whether or not `force` lets it in."""
        reason = action_reason(url, logged_in=self.credentials.is_logged_in(url))
        return reason or (Skip.ACTION if url in self._action_links else None)

    def note_action_links(self, urls: Iterable[str]) -> None:
        """A page's markup has shown these to be actions, which no other link to them may undo."""
        self._action_links.update([url for url in urls if not self.action(url)])

    def open_area(self, seed: str) -> None:
        """The settings or a staff area are crawled if a seed lies there."""
        self._open_areas.add(area_of(seed))

    def controls_on(self, page: str, parsed: Parsed) -> set[str]:
        """The links of a page that would carry a login, and do not look like ways to content."""
        if not self.credentials.is_logged_in(page):
            return set()
        links = list(filter(self.credentials.is_logged_in, parsed.links))
        controls = controls_among(links, parsed.looks, page, self._open_areas)
        identities = set(map(identity, controls)).difference(link for link in links if link not in controls)
        return {url for url in controls | identities if not self.is_forced(identity(url))}

    def is_denied(self, url: str) -> bool:
        return bool(self.options.deny and self.options.deny.search(url))

    def is_forced(self, url: str) -> bool:
        return bool(self.options.force and self.options.force.search(url))

    @property
    def liftable_reasons(self) -> set[Skip]:
        """Those for which `lifts` may be true."""
        conditions = {
            _BY_SPELLING | {Skip.DEPTH, Skip.LANGUAGE}: True,
            GUESSED_REASONS: self.options.force,
            TRAP_REASONS: not self.traps_enabled,
            frozenset({Skip.ROBOTS}): not self.obeys_robots,
            frozenset({Skip.NOFOLLOW}): not self.obeys_nofollow,
            frozenset({Skip.PRIVATE_ADDRESS}): self.guard.networks,
        }
        return {reason for reasons, holds in conditions.items() if holds for reason in reasons}

    def lifts(self, reason: Skip, url: str, depth: int) -> bool:
        """Whether a URL that was turned away for one of `liftable_reasons` deserves another look."""
        if reason in _BY_SPELLING:
            return self.refusal(url) is not reason
        if reason in GUESSED_REASONS:
            return self.is_forced(url) or (reason in TRAP_REASONS and not self.traps_enabled)
        return reason is not Skip.DEPTH or not self.depth_refusal(depth)

    def is_in_scope(self, url: str) -> bool:
        if not self.allowed_domains:
            return url in self.scope
        return f".{hostname_of(url)}".endswith(tuple(f".{domain}" for domain in self.allowed_domains))
