"""The intake, the host queue and the scheduler, built with no Scrapy engine."""

import asyncio
import math
import string
import time
from unittest.mock import Mock

import pytest

from crawler.config.options import parse_options
from crawler.core.outcome import Outcome
from crawler.core.reasons import Skip
from crawler.core.tasks import Tasks
from crawler.frontier.context import Context, Purpose, context_of, lease_of, new_request
from crawler.frontier.entry import Entry, Order
from crawler.frontier.frontier import Frontier
from crawler.frontier.hosts import HostQueue, Turns
from crawler.frontier.intake import Intake
from crawler.frontier.learning import Learning
from crawler.frontier.lease import Ending
from crawler.frontier.probation import Probation
from crawler.frontier.redirects import Redirects
from crawler.frontier.robots_cache import CachedRobots, RobotsCache
from crawler.frontier.scheduler import Scheduler
from crawler.frontier.seen import SeenSet
from crawler.policy.robots import Robots
from crawler.run.rules import admission_for
from tests.support.parts import FakeEngine, open_backend, settings_with


class PlainRequests:
    def for_lease(self, lease, host):
        return new_request(lease.url, Context(Purpose.SCHEDULED, lease))


class Parts:
    """For a crawl of a.test and b.test."""

    def __init__(self, order=Order.BREADTH, **values):
        settings, engine, seen = settings_with(**values), FakeEngine(), SeenSet()
        engine.has_requests_in_hand = True  # Or the leases that a test holds would be taken for lost.
        outcome = Outcome(engine)
        tasks = Tasks(engine, outcome)
        admission = admission_for(parse_options({"seed": "http://a.test/ http://b.test/"}), settings, None)
        self.backend = open_backend(**values)
        store, notes = self.backend.store, self.backend.notes
        self.hosts, self.robots = HostQueue(settings, Turns(), engine, outcome), RobotsCache()
        learning = Learning(notes, samples_variants=True)
        self.intake = Intake(store, notes, admission, learning, self.hosts, seen, keeps_leads=False)
        probation = Probation(store.notes, admission, Outcome(None))
        self.frontier = Frontier(store, order, self.intake, admission, learning, probation, self.hosts, tasks)
        redirects = Redirects(store, notes, self.intake, admission, 5)
        frontier = store, self.frontier, self.hosts, redirects, self.robots
        self.scheduler = Scheduler(*frontier, PlainRequests(), None, seen, Mock(), engine, tasks, outcome)

    def offer(self, *urls):
        asyncio.run(self.intake.offer_like(Entry("", 1, rule=0), urls))

    def due(self):
        return {request.url: request for request in iter(self.scheduler.next_request, None)}

    def answer(self, request):
        self.hosts.end_turn(context_of(request).turn)
        self.frontier.settle(Ending(lease_of(request), is_fetched=True))

    def skipped(self):
        return asyncio.run(self.backend.store.skip_counts())


@pytest.fixture
def build():
    built = []

    def build(**values):
        built.append(Parts(**{"DOWNLOAD_DELAY": 0, **values}))
        return built[-1]

    yield build
    for parts in built:
        parts.backend.close()


def test_intake_keeps_each_url_once_with_its_verdict(build):
    parts = build()

    parts.offer("http://a.test/x", "http://a.test/x?utm_source=mail", "http://c.test/", "http://b.test/film.mp4")

    assert len(parts.scheduler) == 1
    assert parts.skipped() == {Skip.SCOPE: 1, Skip.BINARY_FILE: 1}


def test_a_host_gets_one_request_until_it_has_answered_and_then_its_window(build):
    parts = build(CONCURRENT_REQUESTS_PER_DOMAIN=2)
    parts.offer(*(f"http://a.test/{name}" for name in "wxyz"), "http://b.test/w")

    first = parts.due()
    assert sorted(first) == ["http://a.test/w", "http://b.test/w"]
    parts.answer(first["http://a.test/w"])
    assert sorted(parts.due()) == ["http://a.test/x", "http://a.test/y"]


def test_a_paused_host_holds_up_no_other(build):
    parts = build()
    parts.hosts.pause(parts.hosts["a.test"], 500)
    parts.offer("http://a.test/x", "http://b.test/x")

    assert list(parts.due()) == ["http://b.test/x"]
    assert parts.scheduler.has_pending_requests()


def test_a_turn_that_was_not_used_does_not_count_towards_the_pace(build):
    hosts = build(DOWNLOAD_DELAY=500).hosts
    host = hosts["a.test"]

    for is_used, wait in [(False, 0), (True, 500)]:
        turn = asyncio.run(hosts.take_turn(host))
        turn.is_used = is_used
        hosts.end_turn(turn)
        assert host.opens_at(turn.start) == pytest.approx(turn.start + wait)


def test_a_retry_waits_under_its_lease_while_other_urls_go(build):
    parts = build()
    parts.offer("http://a.test/x", "http://a.test/y")
    [request] = parts.due().values()
    parts.hosts.end_turn(context_of(request).turn)

    lease_of(request).not_before = time.monotonic() + 500
    parts.scheduler.enqueue_request(request)

    assert list(parts.due()) == ["http://a.test/y"]
    assert lease_of(request) in parts.frontier.open_leases


def test_what_robots_txt_forbids_and_hosts_that_were_given_up_take_no_turn(build):
    parts = build()
    rules = Robots(200, b"User-agent: *\nDisallow: /private", "http://a.test/robots.txt", "us")
    parts.robots.put(CachedRobots("http://a.test", rules, math.inf))
    parts.hosts.pause(parts.hosts["b.test"], 10_000)
    parts.offer("http://a.test/private", "http://a.test/public", "http://b.test/x")

    assert list(parts.due()) == ["http://a.test/public"]
    assert parts.skipped() == {Skip.ROBOTS: 1, Skip.HOST_DOWN: 1}


def test_best_first_a_host_begins_with_four_pages_in_hand_and_gains_one_for_each_ten(build):
    parts = build(order=Order.BEST, CONCURRENT_REQUESTS_PER_DOMAIN=16)
    parts.hosts["a.test"].is_known = True
    parts.offer(*(f"http://a.test/{name}" for name in string.ascii_lowercase))
    rounds = []

    for _ in range(4):
        rounds.append(list(parts.due().values()))
        for request in rounds[-1]:
            parts.answer(request)

    assert list(map(len, rounds)) == [4, 4, 4, 5]


@pytest.mark.parametrize(("seconds", "stalled"), [(1.9, 0), (2.1, 2_000)])
def test_up_to_2000_requests_give_up_their_slots_after_two_seconds(build, seconds, stalled):
    hosts = build().hosts

    async def wait():
        loop = asyncio.get_running_loop()
        loop.time = lambda: 0
        with hosts.may_stall(requests=2_001):
            loop.time = lambda: seconds
            await asyncio.sleep(0)
            await asyncio.sleep(0)
            return hosts.stalled_count

    assert (asyncio.run(wait()), hosts.stalled_count) == (stalled, 0)


@pytest.mark.parametrize(("seconds", "is_logged"), [(9, False), (10, True)])
def test_a_pause_of_ten_seconds_is_logged(build, caplog, seconds, is_logged):
    hosts = build().hosts

    with caplog.at_level("INFO", "crawler.frontier.hosts"):
        hosts.pause(hosts["a.test"], seconds)

    assert ("asks us to wait" in caplog.text) is is_logged


def test_the_rules_of_very_many_origins_stay_known():
    cache, rules = RobotsCache(), Robots(200, b"User-agent: *\nDisallow: /", "http://a.test/robots.txt", "us")

    for number in range(60_000):
        cache.put(CachedRobots(f"http://h{number}.test", rules, math.inf))

    assert cache.refusal("http://h0.test/page") is Skip.ROBOTS


@pytest.mark.parametrize(("megabytes", "keeps_the_first"), [(90, True), (100, False)])
def test_the_oldest_rules_go_when_they_fill_96_mib(megabytes, keeps_the_first):
    cache, rules = RobotsCache(), Robots(404, b"", "http://a.test/robots.txt", "us")
    rules.packed = bytes(2**20)

    for number in range(megabytes):
        cache.put(CachedRobots(f"http://h{number}.test", rules, math.inf))

    assert (cache.rules("http://h0.test") is rules) is keeps_the_first
