"""Which URLs are the site's own, and which the user has left out of the check."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from crawler.core.urls import host_of
from crawler.policy.scope import Scope

EXCLUDED = "excluded"
EXTERNAL = "outside the site, with --no-external"


@dataclass
class Bounds:
    exclude: Sequence[re.Pattern[str]] = ()
    checks_external: bool = True
    name_of: Callable[[str], str] = str  # How the output names a URL. Patterns may match either.
    scope: Scope | None = None  # The crawl's, once there is one.
    hosts: set[str] = field(default_factory=set)  # Those of the pages that were read.

    def is_own(self, url: str) -> bool:
        return host_of(url) in self.hosts or (self.scope is not None and url in self.scope)

    def is_excluded(self, url: str) -> bool:
        return any(pattern.search(url) or pattern.search(self.name_of(url)) for pattern in self.exclude)

    def why_left_out(self, url: str) -> str | None:
        if self.exclude and self.is_excluded(url):
            return EXCLUDED
        return None if self.checks_external or self.is_own(url) else EXTERNAL
