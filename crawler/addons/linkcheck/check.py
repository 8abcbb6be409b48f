"""One link check: what the user asked for, and what has come of it. It outlasts its crawl."""

from collections import Counter
from dataclasses import dataclass, field

from crawler.addons.linkcheck.baseline import Baseline
from crawler.addons.linkcheck.bounds import Bounds
from crawler.addons.linkcheck.folder import Folder
from crawler.addons.linkcheck.ledger import Ledger
from crawler.addons.linkcheck.results import Totals
from crawler.addons.linkcheck.review import Review


@dataclass
class Check:
    bounds: Bounds
    baseline: Baseline
    folder: Folder | None
    keeps_records: bool  # Whether a feed or an index wants the pages too, documents included.
    ledger: Ledger = field(default_factory=Ledger)
    unread: Counter[str] = field(default_factory=Counter)
    caveats: list[str] = field(default_factory=list)  # Lines for the summary.
    failed_seeds: list[str] = field(default_factory=list)
    has_results: bool = False
    _reviewed: tuple[int, Totals] | None = None

    def review(self) -> Totals:
        """Brings the ledger's problems up to date."""
        if self._reviewed is None or self._reviewed[0] != self.ledger.changes:
            self._reviewed = self.ledger.changes, Review(self.ledger, self.bounds, self.baseline).run()
        totals = self._reviewed[1]
        totals.unread = dict(self.unread.most_common())
        return totals
