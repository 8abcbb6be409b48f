"""One suite for both stores, and at its end what only workers that share a store can show."""

import asyncio
import random
import sys
from collections import Counter
from uuid import uuid4

import pytest
from msgspec.structs import replace

from crawler.core.errors import CrawlError
from crawler.core.reasons import Skip
from crawler.frontier.entry import Entry, Kind, Order, State, Tier
from crawler.frontier.store import Wait
from tests.support.crawl import wait_until
from tests.support.needs import size
from tests.support.parts import Blocking, open_backend

ANY_LEVEL = sys.maxsize


def page(name, depth=1, host="a.test", **fields):
    return Entry(f"http://{host}/{name}", depth, **fields)


def lease(store, host="a.test", below=ANY_LEVEL):
    entry = store.lease(host, below)
    return entry if isinstance(entry, Entry) else None


def lease_all(store, host="a.test"):
    return list(iter(lambda: lease(store, host), None))


class Stores:
    """Opens one crawl's store, again and again."""

    def __init__(self, kind, request):
        self._folder = request.getfixturevalue("tmp_path")
        self._redis = request.getfixturevalue("redis") if kind == "redis" else None
        self._name, self._runner, self._opened = uuid4().hex, asyncio.Runner(), []
        request.addfinalizer(self._close)

    def _close(self):
        with self._runner:
            for backend in self._opened:
                self._runner.run(backend.finish())
                backend.close()

    def __call__(self, timeout=60, page_limit=0, order=Order.BREADTH, *, in_memory=False):
        where = {} if in_memory else {"folder": self._folder, "redis": self._redis, "crawl_id": self._name}
        backend = open_backend(**where, order=order, CLOSESPIDER_PAGECOUNT=page_limit, WORKER_TIMEOUT=timeout)
        self._opened.append(backend)
        store = Blocking(backend.store, backend, self._runner)
        store.notes, store.close = Blocking(backend.notes, backend, self._runner), backend.close
        store.connection = Blocking(getattr(backend, "_connection", None), backend, self._runner)
        return store


@pytest.fixture(params=["sqlite", "redis"])
def stores(request):
    return Stores(request.param, request)


@pytest.fixture
def workers(request):
    return Stores("redis", request)


def test_best_first_a_better_link_raises_a_waiting_url_and_none_lowers_it(stores):
    store = stores(order=Order.BEST)
    store.offer([page("a", 3, priority=50), page("b", priority=20, rule=1), page("c"), page("d", tier=Tier.LISTED)])
    store.offer([page("listed", priority=30, tier=Tier.LISTED)])

    store.offer([page("b", 5, priority=90), page("a", 2, priority=10)])

    b, a = lease(store), lease(store)
    assert (b, a) == (page("b", priority=90, rule=1), page("a", 2, priority=50))
    for entry in (b, a):
        store.settle(entry.key)
    assert [entry.url for entry in lease_all(store)] == [page("listed").url, page("c").url]


def test_an_entry_comes_back_whole_and_only_once(stores):
    store = stores()
    entry = page(
        "é?q=%20", 3, referrer="http://b.test/", rule=2, barren_trail=1, priority=-7, tag="t", request=b"\0\xff"
    )

    assert store.offer([entry]).waiting == [entry]
    assert store.offer([entry]).waiting == []
    assert (lease_all(store, "a.tes"), lease_all(store, "a.test:81"), lease_all(store)) == ([], [], [entry])


@pytest.mark.parametrize(("order", "middle"), [(Order.BREADTH, ["z", "a", "deep"]), (Order.DEPTH, ["deep", "z", "a"])])
def test_order_is_by_tier_then_priority_then_depth_then_age(stores, order, middle):
    store = stores(order=order)
    store.offer([page("deep", 9), page("last", priority=-(10**9)), page("z"), page("a")])
    store.offer([page("urgent", 5, priority=10**9), page("asset", 7, tier=Tier.NEEDED, kind=Kind.ASSET, priority=1)])

    assert [entry.url.rpartition("/")[2] for entry in lease_all(store)] == ["asset", "urgent", *middle, "last"]


def test_doubtful_urls_go_last_until_a_better_link_lifts_the_doubt(stores):
    store = stores()
    store.offer([page("deferred"), page("worst", doubt=7), page("lifted", doubt=7), page("doubtful", doubt=1)])
    store.defer(replace(lease(store), doubt=2))
    store.offer([page("listed", tier=Tier.LISTED), page("lifted", 3), page("deep", 9)])
    order = []
    while entry := lease(store):
        order.append((entry.url.rpartition("/")[2], entry.doubt))
        store.settle(entry.key)

    assert order == [("lifted", 0), ("deep", 0), ("listed", 0), ("doubtful", 1), ("deferred", 2), ("worst", 7)]


def test_the_state_of_each_key(stores):
    store = stores()
    entries = [page("done"), page("leased"), page("waiting"), page("skipped", skip=Skip.SCOPE)]
    store.offer(entries)
    store.settle(lease(store).key)
    lease(store)

    states = store.states([*(entry.key for entry in entries), "http://a.test/unknown"])

    assert states == [State.DONE, State.LEASED, State.WAITING, State.SKIPPED, None]


def test_listed_pages_wait_for_their_hosts_linked_ones(stores):
    store = stores()
    linked, listed, other = page("a"), page("b", tier=Tier.LISTED), page("c", host="b.test", tier=Tier.LISTED)
    store.offer([listed, linked, other])

    assert (lease_all(store), lease_all(store, "b.test")) == ([linked], [other])
    store.settle(linked.key)
    assert lease_all(store) == [listed]


def test_the_budget_is_reserved_at_the_lease_and_spent_only_when_counted(stores):
    store = stores(page_limit=2)
    store.offer([page(number) for number in range(5)])
    first, second = lease_all(store)
    store.settle(first.key, counted=True)
    assert lease_all(store) == []
    store.settle(second.key, skip=Skip.ROBOTS)
    [third] = lease_all(store)
    store.settle(third.key, counted=True)

    assert (store.has_work(), store.tally()) == (False, (2, 2))
    assert store.skip_counts() == {Skip.ROBOTS: 1, Skip.PAGE_LIMIT: 2}
    asset = page("style", tier=Tier.NEEDED, kind=Kind.ASSET)
    store.offer([asset])
    assert (store.has_work(), lease_all(store)) == (True, [asset])


def test_a_better_link_lets_in_only_what_was_refused_for_its_link(stores):
    store = stores()
    store.offer([page("deep", 9, skip=Skip.DEPTH), page("denied", skip=Skip.DENIED)])

    assert store.offer([page("deep", 2), page("denied")]).waiting == [page("deep", 2)]
    assert list(store.unfetched(Skip.DENIED)) == [page("denied", skip=Skip.DENIED)]


def test_a_shorter_way_lowers_the_level_and_brings_back_the_leads(stores):
    store = stores()
    store.offer([page("a", 5)])
    assert store.lease("a.test", page("a", 5).level) is Wait.FOR_LEVEL
    [entry] = lease_all(store)
    store.settle(entry.key, leads=b"\x80leads")
    shorter = page("a", 2, referrer="http://a.test/")

    assert store.offer([shorter]) == ([], [(shorter, b"\x80leads")])
    assert store.offer([page("a", 3)]) == ([], [])
    assert store.level(entry.key) == (shorter.level, "http://a.test/")


def test_what_was_not_committed_waits_again(stores):
    store = stores(page_limit=9)
    store.offer([page(name) for name in ("kept", "host-down", "leased", "settled")])
    kept, host_down, leased, settled = lease_all(store)
    store.settle(kept.key, counted=True)
    store.settle(host_down.key, skip=Skip.HOST_DOWN)
    store.commit()
    store.settle(settled.key, counted=True)
    store.close()

    store = stores(page_limit=9)
    assert store.tally() == (1, 3)
    assert lease_all(store) == [host_down, leased, settled]


def test_notes_keep_all_64_bits_of_a_key(stores):
    notes = stores().notes
    low, high = -(2**63), 2**63 - 1
    notes.put(high, "")

    assert notes.first([high, high - 1, low], "é") == ["", None, None]
    assert notes.get([low, high - 1, high, 0]) == ["é", "é", "", None]
    assert (notes.add(1, 5), notes.add(1, -7), notes.get([1]), notes.get([])) == (5, -2, ["-2"], [])


def random_entry(rng):
    number = rng.randrange(60)
    return page(
        number,
        rng.randrange(5),
        f"h{number % 3}.test",
        referrer=rng.choice([None, "http://x.test/", "http://y.test/"]),
        tier=rng.choice([Tier.LINKED, Tier.LINKED, Tier.LISTED]),
        kind=Kind.SITEMAP if number < 4 else Kind.PAGE,
        barren_trail=rng.choice([0, 0, 2]),
        skip=rng.choice([None, None, None, Skip.SCOPE, Skip.BARREN_PATTERN, Skip.DENIED]),
        priority=number % 2,
        doubt=rng.choice([0, 0, 0, 1, 7]),
    )


@pytest.mark.parametrize("seed", range(size(3, at_length=30)))
def test_both_stores_answer_any_history_alike(workers, seed):
    rng = random.Random(seed)
    options = {"page_limit": rng.choice([0, 12]), "order": list(Order)[seed % 3]}
    pair, held = (workers(**options, in_memory=True), workers(**options)), []

    def both(ask):
        ours, theirs = map(ask, pair)
        assert ours == theirs
        return ours

    def step(action, entry):
        if action == "offer":
            entries = list({entry.key: entry for entry in (random_entry(rng) for _ in range(3))}.values())
            both(lambda store: store.offer(entries, overrules=entry.doubt == 7))
        elif action == "turn away":
            urls = list({random_entry(rng).url for _ in range(3)})
            both(lambda store: store.turn_away(replace(entry, skip=Skip.SCOPE, tag=""), urls))
        elif action == "lease":
            below = rng.choice([ANY_LEVEL, entry.level])
            leased = both(lambda store: store.lease(entry.host, below))
            if not isinstance(leased, Entry):
                return
            both(lambda store: store.defer(replace(leased, doubt=entry.doubt))) if entry.doubt else held.append(leased)
        elif action == "claim":
            state = both(lambda store: store.claim(replace(entry, skip=None)))
            held.extend([entry] if state in {State.WAITING, State.SKIPPED} else [])
        elif held:
            key = held.pop(rng.randrange(len(held))).key
            both(lambda store: store.level(key))
            counted, leads = entry.skip is None, rng.choice([None, b"leads"])
            both(lambda store: store.settle(key, counted=counted, skip=entry.skip, leads=leads))

    for action in rng.choices(["offer", "turn away", "lease", "claim", "settle"], [3, 1, 5, 1, 4], k=120):
        step(action, random_entry(rng))
        both(lambda store: (store.tally(), store.lowest_level(), store.has_work(), store.skip_counts()))
    both(lambda store: sorted(store.unfetched(Skip.SCOPE), key=lambda entry: entry.key))


@pytest.mark.parametrize("seed", range(size(2, at_length=20)))
def test_every_page_is_committed_once_however_often_the_store_is_dropped(stores, seed):
    rng = random.Random(seed)
    limit = rng.choice([0, 25])
    store, settled, committed = stores(page_limit=limit), [], Counter()
    store.offer([page(0)])
    store.commit()
    while store.has_work():
        for entry in lease_all(store)[: rng.randrange(1, 6)]:
            number = int(entry.url.rpartition("/")[2])
            store.offer([page(child % 40) for child in {number * 2 + 1, number * 2 + 2}])
            store.settle(entry.key, counted=True)
            settled.append(number)
        if rng.random() < 0.6 or not store.has_work():
            store.commit()
            committed.update(settled)
        if store.has_work():
            store.close()
            store, settled = stores(page_limit=limit), []

    assert (len(committed), set(committed.values())) == (limit or 40, {1})


def test_a_crawl_is_not_over_until_the_others_have_committed(workers):
    one, other = workers(), workers()
    one.offer([page("a")])
    one.commit()
    [entry] = lease_all(one)
    one.settle(entry.key, counted=True)

    assert (lease_all(other), other.has_work()) == ([], True)
    one.commit()
    assert not other.has_work()
    with pytest.raises(CrawlError, match="has finished, with 1 page"):
        workers()


def test_a_silent_worker_loses_its_pages_and_cannot_settle_them_later(workers):
    other = workers()  # First, since one that joins dismisses the silent.
    silent = workers(timeout=0.05)
    other.offer([page("a"), page("b")])
    entries = lease_all(silent)
    silent.settle(entries[0].key, counted=True)

    wait_until(lambda: other.connection.call("dismiss_dead") or other.tally().waiting)

    assert lease_all(other) == entries
    silent.settle(entries[1].key, counted=True)
    silent.commit()
    assert (other.tally(), other.has_work()) == ((0, 0), True)
