"""Tells a host that has gone down from a URL that is broken."""

from dataclasses import dataclass, field

FAILURES_IN_A_ROW = 5


@dataclass
class Health:
    canary: str | None = None  # A page that worked. Whether it still does settles any doubt.
    has_answered: bool = False
    outages: int = 0
    given_up: str | None = None  # The cause.
    failing: set[str] = field(default_factory=set)
    _blamed: set[str] = field(default_factory=set)

    def answered(self) -> None:
        self.has_answered = True
        self.failing.clear()

    def failed(self, url: str, *, unreachable: bool) -> bool:
        """Whether the host is now in doubt."""
        if self.canary is None or url in self._blamed:
            return False
        self.failing.add(url)
        return unreachable or len(self.failing) >= FAILURES_IN_A_ROW

    def came_back(self) -> None:
        self.outages += 1
        self.failing.clear()

    def was_up(self) -> None:
        """The canary answered at once, so the URLs that failed are themselves to blame."""
        self._blamed |= self.failing
        self.failing.clear()
