from collections import deque
from datetime import UTC, datetime

import pytest

from crawler.policy.pace import Pace, retry_after

LIMIT = 8


def fixed_window():
    counts = {}

    def accepts(now):
        counts[int(now)] = counts.get(int(now), 0) + 1
        return counts[int(now)] <= LIMIT

    return accepts


def sliding_window():
    accepted = deque([-1.0] * LIMIT, maxlen=LIMIT)

    def accepts(now):
        if has_room := now - accepted[0] >= 1:
            accepted.append(now)
        return has_room

    return accepts


def bucket(burst):
    tokens, last = burst, 0.0

    def accepts(now):
        nonlocal tokens, last
        tokens, last = min(burst, tokens + (now - last) * LIMIT), now
        if has_room := tokens >= 1:
            tokens -= 1
        return has_room

    return accepts


def simulate(accepts, pages, delay):
    """The rate, and the number of refusals, against a host that answers at once and asks for 1 s after each."""
    pace, now, refused = Pace(delay, 4), 0.0, 0
    for _ in range(pages):
        while not accepts(now):
            pace.throttled(now, now)
            refused += 1
            now += max(1.0, pace.gap(now))
        pace.answered(now, 0.002)
        now += max(0.002, pace.gap(now))
    return pages / now, refused


@pytest.mark.parametrize("delay", [0, 0.1])
@pytest.mark.parametrize("limiter", [fixed_window, sliding_window, lambda: bucket(LIMIT), lambda: bucket(1)])
def test_the_pace_settles_close_to_a_hosts_limit(limiter, delay):
    rate, refused = simulate(limiter(), 300, delay)
    assert rate > 0.8 * LIMIT
    assert refused < 10


def test_the_pace_recovers_once_the_host_does():
    pace = Pace(0.1, 4)
    pace.throttled(0, 0)
    assert pace.gap(0) > 0.1
    assert [pace.gap(second) for second in range(1, 10)][-1] == 0.1


def test_rising_latency_narrows_the_window_but_one_slow_page_does_not():
    pace, windows = Pace(0, 4), []
    for latencies in ([0.05] * 20, [3, 0.05], [1] * 6, [0.05] * 5):
        for latency in latencies:
            pace.answered(0, latency)
        windows.append(pace.window)
    assert windows == [4, 4, 1, 4]


@pytest.mark.parametrize(
    ("header", "date", "seconds"),
    [
        ("120", "", 120),
        ("Mon, 01 Jan 2024 00:00:30 GMT", "", 30),
        ("Tue, 02 Jan 2024 00:00:30 GMT", "Tue, 02 Jan 2024 00:00:25 GMT", 5),
        ("Sun, 31 Dec 2023 00:00:00 GMT", "", 0),
        ("soon", "", None),
        ("-5", "", None),
    ],
)
def test_retry_after(header, date, seconds):
    assert retry_after(header, date, datetime(2024, 1, 1, tzinfo=UTC)) == seconds


def throttled_after(answers, pace=None, now=0):
    pace = pace or Pace(0, 4)
    for _ in range(answers):
        pace.answered(now, 0.01)
    pace.throttled(now, now)
    return pace


@pytest.mark.parametrize(("answers", "gap", "hold"), [(4, 0.2, 1.6), (5, 0.208, 8), (20, 0.052, 8)])
def test_a_throttle_sets_the_gap_by_the_last_seconds_answers_if_there_were_five(answers, gap, hold):
    pace = throttled_after(answers)

    assert pace.gap(hold) == pytest.approx(gap)
    assert pace.gap(hold + 1) == pytest.approx(gap / 1.4)


def test_a_second_throttle_steps_back_a_little_and_holds_for_long():
    pace = throttled_after(2, throttled_after(20), now=5)

    assert pace.gap(35) == pytest.approx(0.052 * 1.15)
    assert pace.gap(36) < 0.052


def test_the_gap_after_throttles_stays_between_a_millisecond_and_ten_seconds():
    pace = Pace(0, 4)
    for now in range(20):
        pace.throttled(now, now)

    gaps = [pace.gap(now) for now in range(20, 250)]

    assert (max(gaps), gaps[-1]) == (10, 0)
    assert 0.001 <= min(filter(None, gaps)) < 0.0014


@pytest.mark.parametrize(
    ("latencies", "window"),
    [
        ([0.01] * 8 + [0.25] * 3, 2),
        ([0.01] * 8 + [0.25] * 2, 4),
        ([0.01] * 8 + [0.2] * 3, 4),
        ([1] * 8 + [3] * 3, 2),
        ([1] * 8 + [2.4] * 3, 4),
        ([0.01] * 7 + [1] * 3, 4),
        ([0.01] * 8 + [1] * 20, 1),
        ([0.01] * 8 + [1] * 35, 4),
    ],
)
def test_three_slow_answers_halve_the_window_until_slow_has_become_usual(latencies, window):
    pace = Pace(0, 4)
    for latency in latencies:
        pace.answered(0, latency)

    assert pace.window == window
