"""A URL as the frontier keeps it."""

from enum import IntEnum

import msgspec

from crawler.core.reasons import Skip
from crawler.core.urls import host_of

SEED_RULE = -1
_DEPTHS = 2**24


class Kind(IntEnum):
    """Only pages are records, and only they use the page budget."""

    PAGE = 0
    SITEMAP = 1
    ASSET = 2


class Tier(IntEnum):
    """A host's lower tiers go first."""

    NEEDED = 0  # Needed by pages already taken, so fetched even once the page budget is spent.
    LINKED = 1
    LISTED = 2  # Not known to be linked from a seed: sitemaps, and whatever only they lead to.

    @property
    def level(self) -> int:
        return self * _DEPTHS


class State(IntEnum):
    WAITING = 0
    LEASED = 1
    DONE = 2
    SKIPPED = 3


class Entry(msgspec.Struct, gc=False):
    url: str
    depth: int = 0
    referrer: str | None = None
    tier: Tier = Tier.LINKED
    kind: Kind = Kind.PAGE
    rule: int = SEED_RULE
    barren_trail: int = 0  # How many pages in a row, on the way here, said nothing new.
    skip: Skip | None = None
    priority: int = 0
    tag: str = ""  # Tells a POST, or a sitemap, from the plain page at the same URL.
    request: bytes | None = None  # A user's own request; see `Shelf`.

    @property
    def key(self) -> str:
        return f"{self.url} {self.tag}" if self.tag else self.url

    @property
    def host(self) -> str:
        return host_of(self.url)

    @property
    def level(self) -> int:
        """Tier and depth as one number: the lower, the better the way by which the URL was found."""
        return self.tier * _DEPTHS + self.depth

    @property
    def is_seed(self) -> bool:
        return self.depth == 0 and self.kind is Kind.PAGE

    def rank(self, *, deepest_first: bool) -> int:
        """Its place in its host's queue."""
        priority = max(-_DEPTHS // 2, min(self.priority, _DEPTHS // 2 - 1))
        depth = _DEPTHS - 1 - self.depth if deepest_first else self.depth
        return (self.tier * _DEPTHS - priority) * _DEPTHS + depth


def split_level(level: int) -> tuple[Tier, int]:
    return Tier(level // _DEPTHS), level % _DEPTHS
