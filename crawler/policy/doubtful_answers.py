"""An answer that a host might also give while it is down. `health.py` rules on it."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto


class Sign(Enum):
    """Why an answer is in doubt."""

    UNAVAILABLE = auto()  # As the verdict of this name.
    FAILED = auto()  # Likewise.
    DETOUR = auto()  # A temporary redirect.
    LOGIN = auto()  # With a login: a form in the page's place, a redirect to one, or a 401.
    LIKENESS = auto()  # A permanent redirect, a wall or a nearly empty page. It matters only if many URLs give it.


@dataclass(slots=True, eq=False)
class Alike:
    """The URLs that have given one answer, since a page last worked."""

    urls: dict[str, None] = field(default_factory=dict)
    sent_at: float = -math.inf  # The latest request that got the answer.
    rechecked_at: float = math.inf  # When one was first asked again after the host had shown that it is up.
    tries: int = 0
    next_try_at: float = -math.inf

    @property
    def first(self) -> str:
        return next(iter(self.urls))

    @property
    def is_lasting(self) -> bool:
        return self.sent_at >= self.rechecked_at


@dataclass(slots=True, eq=False)
class Doubt:
    """One answer that is in doubt."""

    url: str
    sign: Sign
    mark: str  # Answers that are alike share it: a status, the place that they lead to, or a hash of their text.
    sent_at: float
    since: float  # When this URL first gave a doubtful answer.
    depth: int | None = None  # Of its URL, if the answer is a redirect.
    outages: int = 0  # The host's count of outages when the answer came.
    tries: int = 0
    may_have_acted: bool = False  # The request may have changed something, so it is not repeated lightly.
    held_for: float = 0.0  # Seconds, less those in which the engine was too busy to take in other answers.
    alike: Alike = field(default_factory=Alike)

    @property
    def count(self) -> int:
        """How many URLs have given this answer."""
        return len(self.alike.urls)

    def join(self, alike: Alike) -> None:
        self.alike = alike
        alike.urls[self.url] = None
        alike.sent_at = max(alike.sent_at, self.sent_at)
