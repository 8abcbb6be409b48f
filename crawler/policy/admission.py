"""The rules that judge a URL before anything is known but its spelling."""

from collections.abc import Collection
from dataclasses import dataclass, field

from crawler.config.options import Options
from crawler.core.reasons import Skip
from crawler.core.urls import hostname_of
from crawler.policy.actions import action_reason
from crawler.policy.addresses import AddressGuard
from crawler.policy.credentials import Credentials
from crawler.policy.scope import Scope
from crawler.policy.shapes import repeats


@dataclass
class Admission:
    options: Options
    scope: Scope
    guard: AddressGuard
    credentials: Credentials
    max_url_length: int = 0
    traps_enabled: bool = True
    allowed_domains: Collection[str] = ()
    action_links: set[str] = field(default_factory=set)

    def refusal(self, url: str) -> Skip | None:
        """Judge a page that a link, a redirect or a sitemap leads to."""
        if not self._in_scope(url):
            return Skip.SCOPE
        if self.options.deny and self.options.deny.search(url):
            return Skip.DENIED
        if self.options.allow and not self.options.allow.search(url):
            return Skip.DENIED
        if self.traps_enabled and repeats(url):
            return Skip.REPEATING_PATH
        return self.hazard(url)

    def hazard(self, url: str) -> Skip | None:
        """The rules that hold for every request, in scope or not."""
        if 0 < self.max_url_length < len(url):
            return Skip.LONG_URL
        return self.action(url) or self.guard.refusal(url)

    def action(self, url: str) -> Skip | None:
        reason = action_reason(url, logged_in=self.credentials.is_own_host(url))
        reason = reason or (Skip.ACTION if url in self.action_links else None)
        return None if reason and self.is_forced(url) else reason

    def is_forced(self, url: str) -> bool:
        return bool(self.options.force and self.options.force.search(url))

    def _in_scope(self, url: str) -> bool:
        if not self.allowed_domains:
            return url in self.scope
        return f".{hostname_of(url)}".endswith(tuple(f".{domain}" for domain in self.allowed_domains))
