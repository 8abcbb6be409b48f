"""What the frontier has turned away, in any run and by any worker, for the stats and the summary."""

from collections import Counter

from crawler.core.reasons import TRAP_REASONS, Skip
from crawler.frontier.entry import Kind
from crawler.frontier.learning import Learning
from crawler.frontier.store import Store
from crawler.policy.action_shapes import RefusedShapes
from crawler.policy.admission import Admission
from crawler.policy.shapes import shape_of
from crawler.policy.traps import name_of_cut

# The stats of the stock components whose work the frontier does. They count requests, and we distinct URLs.
STOCK_STATS = {
    Skip.SCOPE: "offsite/filtered",
    Skip.ROBOTS: "robotstxt/forbidden",
    Skip.DEPTH: "depth/request_ignored_count",
    Skip.LONG_URL: "urllength/request_ignored_count",
}


async def cut_patterns(store: Store, learning: Learning) -> list[str]:
    """What has been cut as a trap. Those with the most URLs come first."""
    names: Counter[str] = Counter()
    async for entries in store.unfetched(*TRAP_REASONS - {Skip.VARIANT}):
        for entry in entries:
            if name := name_of_cut(entry.url, (await learning.link_of(entry)).pattern, entry.skip):
                names[name] += 1
    return [name for name, _ in names.most_common()]


async def sampled_shapes(store: Store) -> list[str]:
    """As `cut_patterns`, for the shapes whose variants were turned away."""
    names: Counter[str] = Counter()
    async for entries in store.unfetched(Skip.VARIANT):
        names.update(shape_of(entry.url, entry.referrer).template for entry in entries)
    return [name for name, _ in names.most_common()]


async def refused_shapes(store: Store, admission: Admission, reason: Skip) -> list[tuple[int, str, str]]:
    """Of the pages that would have carried a login, as `RefusedShapes.listed` gives them."""
    shapes = RefusedShapes()
    async for entries in store.unfetched(reason):
        for entry in entries:
            is_page = entry.kind is Kind.PAGE and admission.credentials.is_logged_in(entry.url)
            if is_page and admission.refusal(entry.url) in {None, reason}:  # Or `force` would not help.
                shapes.add(entry.url, entry.referrer)
    return shapes.listed()
