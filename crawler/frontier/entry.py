"""A URL as the frontier keeps it."""

from collections.abc import Sequence
from enum import Enum, IntEnum, auto
from typing import NamedTuple, Self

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


class Order(Enum):
    BREADTH = auto()
    DEPTH = auto()
    # A level starts only when the one before it is settled, so each URL is leased at its least depth.
    LEVEL_BY_LEVEL = auto()
    # As BREADTH, but a URL keeps the best rank that it is offered, and a listed one with a priority counts as linked.
    BEST = auto()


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
    request: bytes | None = None  # A user's own request; see `RequestCodec`.
    doubt: int = 0  # Above 0, a URL goes after all that are less doubtful, listed ones included.

    @classmethod
    def from_store(
        cls,
        key: str,
        level: int,
        referrer: str | None,
        kind: int,
        rule: int,
        barren_trail: int,
        skip: str | None,
        priority: int,
        request: bytes | None,
        rank: int,
    ) -> Self:
        url, _, tag = key.partition(" ")
        tier, depth = split_level(level)
        reason, doubt = Skip(skip) if skip else None, doubt_of(rank)
        return cls(
            url, depth, referrer or None, tier, Kind(kind), rule, barren_trail, reason, priority, tag, request, doubt
        )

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

    def rank(self, order: Order) -> int:
        """Its place in its host's queue."""
        if order is Order.LEVEL_BY_LEVEL:
            return self.tier * _DEPTHS**2 + self.depth
        tier = min(self.tier, Tier.LINKED) if self.priority > 0 and order is Order.BEST else self.tier
        group = Tier.LISTED + self.doubt if self.doubt else tier
        priority = max(1 - _DEPTHS // 2, min(self.priority, _DEPTHS // 2 - 1))
        depth = _DEPTHS - 1 - self.depth if order is Order.DEPTH else self.depth
        return (group * _DEPTHS - priority) * _DEPTHS + depth


def split_level(level: int) -> tuple[Tier, int]:
    return Tier(level // _DEPTHS), level % _DEPTHS


def doubt_of(rank: int) -> int:
    """The stores keep an entry's doubt only as a part of its rank."""
    return max(round(rank / _DEPTHS**2) - Tier.LISTED, 0)


class Links(NamedTuple):
    """What one of the spider's rules follows from a page."""

    rule: int
    urls: Sequence[str]
