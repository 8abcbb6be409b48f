"""What the frontier has turned away, in any run and by any worker, for the stats and the summary."""

from collections import Counter

from crawler.core.reasons import Skip
from crawler.frontier.entry import Kind
from crawler.frontier.learning import Learning
from crawler.frontier.store import Store
from crawler.policy.action_shapes import RefusedShapes
from crawler.policy.admission import Admission
from crawler.policy.traps import WAY_BACK

# The stats of the stock components whose work the frontier does. They count requests, and we distinct URLs.
STOCK_STATS = {
    Skip.SCOPE: "offsite/filtered",
    Skip.ROBOTS: "robotstxt/forbidden",
    Skip.DEPTH: "depth/request_ignored_count",
    Skip.LONG_URL: "urllength/request_ignored_count",
}


async def closed_shapes(store: Store, learning: Learning, *reasons: Skip) -> list[str]:
    """Those that may have lost a page for these reasons. The ones with the most URLs come first."""
    names: Counter[str] = Counter()
    async for entries in store.unfetched(*reasons):
        shapes = [(await learning.link_of(entry)).shape_for(entry.skip) for entry in entries]
        names.update(str(shape) for shape in shapes if not WAY_BACK.search(shape.template))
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
