import pytest

from crawler.policy.doubtful_answers import Doubt, Sign
from crawler.policy.health import Health, Ruling
from crawler.policy.host_states import TRANSITIONS, Event, State
from crawler.policy.witnesses import Canary

PLACE = "http://a.test/status"


def host(pages):
    """The home page and so many others have worked, all before the time 1."""
    health = Health(backoff=1, state=State.UP)
    for number in range(pages + 1):
        work(health, f"/w{number}", at=0)
    return health


def work(health, path, *, at, mark=None, is_cached=False):
    health.worked(Canary(f"http://a.test{path}", mark), at, 1, is_home=False, is_cached=is_cached)


def doubt(health, sign, count=1, *, mark=PLACE, at=1, **more):
    doubts = [Doubt(f"http://a.test/{at}/{number}", sign, mark, at, at, **more) for number in range(count)]
    for each in doubts:
        health.doubted(each)
    return doubts[0]


def canary_of(health):
    return health.canary_for(Doubt("http://a.test/any/page", Sign.FAILED, "", 0, 0))


def ask_canary(health, *, at=2, is_cached=False):
    health.on(Event.CANARY_ASKED)
    health.canary_worked(canary_of(health), at, is_cached=is_cached)


def rule(health, held, now=3, *, gap=0.1, has_waiting=True, is_idle=True):
    held.held_for = now - held.since
    return health.ruling(held, now, gap=gap, has_waiting=has_waiting, is_idle=is_idle)


def fail_again(health, held, *, at):
    again = Doubt(held.url, held.sign, held.mark, at, held.since)
    health.doubted(again)
    return again


def test_every_state_is_reached_and_only_giving_up_is_final():
    assert {State.NEW, *(state for row in TRANSITIONS.values() for state in row.values())} == set(State)
    assert {state for state, row in TRANSITIONS.items() if not row} == {State.GIVEN_UP, State.UNREACHABLE}
    assert all(Event.GAVE_UP in row for row in TRANSITIONS.values() if row)


def test_an_outage_from_its_start_to_its_end():
    health = host(3)
    held = doubt(health, Sign.FAILED)
    assert rule(health, held) is Ruling.ASK_CANARY

    health.on(Event.CANARY_ASKED)
    assert (health.is_paused, rule(health, held)) == (True, Ruling.WAIT)
    health.canary_failed("HTTP 500")
    assert (health.state, rule(health, held)) == (State.DOWN, Ruling.TRY_AGAIN)
    health.canary_worked(canary_of(health), 9, is_cached=False)
    assert (health.state, health.outages, rule(health, held)) == (State.UP, 1, Ruling.TRY_AGAIN)


@pytest.mark.parametrize(("at", "is_cached", "ruling"), [(2, False, "OWN"), (0.9, False, "WAIT"), (2, True, "WAIT")])
def test_only_a_later_page_from_the_server_shows_that_a_failure_is_the_urls_own(at, is_cached, ruling):
    health = host(3)
    held = doubt(health, Sign.FAILED)
    work(health, "/other", at=at, is_cached=is_cached)

    assert rule(health, held, 1.1, is_idle=False) is Ruling[ruling]


@pytest.mark.parametrize(("count", "now", "ruling"), [(4, 7.19, "WAIT"), (4, 7.21, "ASK_CANARY"), (5, 1, "ASK_CANARY")])
def test_a_canary_is_asked_only_after_a_wait_or_five_failures(count, now, ruling):
    health = host(3)

    assert rule(health, doubt(health, Sign.FAILED, count), now, is_idle=False) is Ruling[ruling]


def test_a_canary_is_asked_sooner_when_no_other_url_is_left_to_ask():
    health = host(3)
    held = doubt(health, Sign.FAILED)

    rulings = [rule(health, held, now, has_waiting=False, is_idle=False) for now in (2.69, 2.71)]
    assert rulings == [Ruling.WAIT, Ruling.ASK_CANARY]


@pytest.mark.parametrize(("sign", "until"), [(Sign.DETOUR, 7.2), (Sign.LIKENESS, 2.7)])
def test_three_like_answers_need_proof_and_fewer_only_wait_for_more(sign, until):
    few, many = host(3), host(3)
    held = doubt(few, sign, 2)

    rulings = [rule(few, held, now, has_waiting=False, is_idle=False) for now in (until - 0.01, until + 0.01)]
    assert rulings == [Ruling.WAIT, Ruling.OWN]
    assert rule(many, doubt(many, sign, 3)) is Ruling.ASK_CANARY


@pytest.mark.parametrize(
    ("sign", "count", "more", "ruling"),
    [
        (Sign.FAILED, 2, {}, "OWN"),
        (Sign.FAILED, 3, {}, "TRY_AGAIN"),
        (Sign.DETOUR, 3, {}, "TRY_AGAIN"),
        (Sign.DETOUR, 3, {"may_have_acted": True}, "OWN"),
        (Sign.LIKENESS, 3, {}, "OWN"),
    ],
)
def test_one_of_three_like_answers_is_rechecked_unless_it_is_an_action_or_a_lasting_move(sign, count, more, ruling):
    health = host(3)
    held = doubt(health, sign, count, **more)
    work(health, "/other", at=2)

    assert rule(health, held) is Ruling[ruling]


@pytest.mark.parametrize(("is_as_before", "ruling"), [(True, "OWN"), (False, "TRY_AGAIN")])
def test_the_recheck_decides_for_all(is_as_before, ruling):
    health = host(3)
    first, other = doubt(health, Sign.FAILED, 3), doubt(health, Sign.FAILED, at=1.5)
    work(health, "/other", at=2)
    health.trying_again(first, 3)
    assert [rule(health, other, 3.5, is_idle=is_idle) for is_idle in (False, True)] == [Ruling.WAIT, Ruling.TRY_AGAIN]

    if is_as_before:
        fail_again(health, first, at=3.1)
    health.ended(first.url, 3.1)

    assert rule(health, other, 3.5) is Ruling[ruling]


def test_a_retry_that_follows_a_working_page_is_recheck_enough():
    health = host(3)
    held = doubt(health, Sign.FAILED, 3)
    ask_canary(health)

    assert rule(health, fail_again(health, held, at=2.5)) is Ruling.OWN


def test_a_lone_failure_is_rechecked_if_no_canary_could_prove_anything():
    health = host(0)
    held = doubt(health, Sign.FAILED)
    ask_canary(health, is_cached=True)
    work(health, "/other", at=2.5)

    assert rule(health, held) is Ruling.TRY_AGAIN


@pytest.mark.parametrize(
    ("count", "worked", "ruling"), [(4, "/1/w", "OWN"), (5, "/1/w", "WAIT"), (5, "/elsewhere/w", "OWN")]
)
def test_five_like_answers_where_pages_have_worked_need_a_new_url_as_proof(count, worked, ruling):
    health = host(3)
    work(health, worked, at=0)
    held = doubt(health, Sign.DETOUR, count)
    ask_canary(health)
    health.trying_again(held, 3)
    held = fail_again(health, held, at=3)
    assert rule(health, held, 3.5) is Ruling[ruling]

    work(health, "/new", at=4)
    assert rule(health, fail_again(health, held, at=5), 5) is Ruling.OWN


def test_one_redirect_needs_proof_if_it_is_the_only_way_on():
    health = host(3)

    assert rule(health, doubt(health, Sign.DETOUR, depth=1)) is Ruling.OWN
    assert rule(health, doubt(health, Sign.DETOUR, depth=2)) is Ruling.ASK_CANARY


@pytest.mark.parametrize(("count", "ruling"), [(1, "OWN"), (2, "ASK_CANARY")])
def test_two_redirects_to_one_place_need_proof_if_only_the_home_page_has_worked(count, ruling):
    health = host(0)

    assert rule(health, doubt(health, Sign.DETOUR, count, depth=1)) is Ruling[ruling]


@pytest.mark.parametrize(("worked", "ruling"), [(9, "OWN"), (10, "ASK_CANARY")])
def test_the_last_redirect_needs_proof_among_ten_pages_that_have_worked(worked, ruling):
    health = host(3)
    for number in range(worked):
        work(health, f"/1/w{number}", at=0)

    assert rule(health, doubt(health, Sign.DETOUR, depth=1)) is Ruling[ruling]


@pytest.mark.parametrize(
    ("pages", "count", "ruling"),
    [(0, 1, "OWN"), (0, 2, "OWN"), (0, 3, "UNRESOLVED"), (2, 9, "OWN"), (2, 10, "UNRESOLVED"), (3, 500, "OWN")],
)
def test_hardly_any_page_works(pages, count, ruling):
    health = host(pages)
    held = doubt(health, Sign.DETOUR, count)
    ask_canary(health)

    assert rule(health, fail_again(health, held, at=100), 100) is Ruling[ruling]


@pytest.mark.parametrize(
    ("sign", "count", "is_cached", "patience"),
    [
        (Sign.UNAVAILABLE, 1, False, 20),
        (Sign.FAILED, 1, True, 20),
        (Sign.FAILED, 3, False, 20),
        (Sign.FAILED, 12, False, 48),
        (Sign.FAILED, 500, False, 90),
    ],
)
def test_patience_grows_with_the_failures_while_only_the_home_page_answers(sign, count, is_cached, patience):
    health = host(0)
    held = doubt(health, sign, count)
    ask_canary(health, is_cached=is_cached)

    # However late it is, what counts is when the last request was sent.
    rulings = [rule(health, fail_again(health, held, at=patience + more), 999) for more in (0.9, 1.1)]
    assert rulings == [Ruling.TRY_AGAIN, Ruling.OWN]


@pytest.mark.parametrize(("sign", "count"), [(Sign.FAILED, 2), (Sign.LIKENESS, 50)])
def test_a_few_failures_and_lasting_moves_get_no_patience(sign, count):
    health = host(0)
    held = doubt(health, sign, count)
    ask_canary(health)

    assert rule(health, held) is Ruling.OWN


def test_one_url_at_a_time_is_tried_ever_more_rarely_and_its_success_frees_the_others():
    health = host(0)
    held = doubt(health, Sign.FAILED, 30)
    ask_canary(health)
    tries = []
    for now in range(2, 40):
        if rule(health, held, now) is Ruling.TRY_AGAIN:
            health.trying_again(held, now)
            tries.append(now)

    assert tries == [2, 3, 5, 9, 17, 25, 33]
    health.ended(held.url, 33)
    assert health.has_met_outage(held)


@pytest.mark.parametrize(("mark", "ruling"), [(PLACE, "TRY_AGAIN"), ("HTTP 503", "OWN")])
def test_what_may_have_acted_is_repeated_only_if_the_canary_gets_the_same_answer(mark, ruling):
    health = host(0)
    held = doubt(health, Sign.DETOUR, 30, may_have_acted=True)
    ask_canary(health)
    assert (rule(health, held, is_idle=False), rule(health, held)) == (Ruling.WAIT, Ruling.UNRESOLVED)

    health.on(Event.CANARY_ASKED)
    health.canary_failed(mark)
    assert rule(health, held) is Ruling[ruling]


def test_neither_a_bare_page_nor_the_place_that_others_lead_to_is_the_canary():
    health = host(1)
    work(health, "/login", at=0)
    work(health, "/short", at=0, mark="one text")
    assert canary_of(health).url == "http://a.test/login"

    doubt(health, Sign.DETOUR, mark="http://a.test/login")
    assert canary_of(health).url == "http://a.test/w1"


def test_open_pages_that_work_say_nothing_of_a_login():
    health = host(3)
    held = doubt(health, Sign.LOGIN)
    work(health, "/open", at=2)

    assert [rule(health, held, now, is_idle=False) for now in (2.69, 2.71)] == [Ruling.WAIT, Ruling.ASK_CANARY]
    health.login.alive_at = 2
    assert rule(health, held) is Ruling.OWN


@pytest.mark.parametrize(("page_at", "ruling"), [(5.5, "OWN"), (4, "TRY_AGAIN")])
def test_a_url_that_ends_a_new_session_as_its_first_request_is_not_asked_a_third_time(page_at, ruling):
    health, rulings = host(3), []
    for at in (1, 5):
        held = Doubt("http://a.test/leave", Sign.LOGIN, PLACE, at, at)
        health.doubted(held)
        other = doubt(health, Sign.LOGIN, at=at + 1)
        if at == 5:
            work(health, "/open", at=page_at)
        health.on(Event.CANARY_ASKED)
        health.canary_failed(PLACE, is_logged_out=True)
        rulings.append((rule(health, held).name, rule(health, other).name))
        health.canary_worked(canary_of(health), at + 2, is_cached=False)

    assert rulings == [("TRY_AGAIN", "TRY_AGAIN"), (ruling, "TRY_AGAIN")]


def test_a_late_refusal_from_the_old_session_makes_no_suspect_in_the_new_one():
    health = host(3)
    for refused_at in ([1], [1.5, 5]):
        for at in refused_at:
            last = doubt(health, Sign.LOGIN, at=at)
        health.on(Event.CANARY_ASKED)
        health.canary_failed(PLACE, is_logged_out=True)
        assert health.login.suspect == last.url
        health.canary_worked(canary_of(health), last.sent_at + 2, is_cached=False)


@pytest.mark.parametrize(("worked", "ruling"), [(1, "TRY_AGAIN"), (2, "ASK_CANARY")])
def test_redirects_in_a_section_that_has_worked_need_proof_from_it(worked, ruling):
    health = host(3)
    for number in range(worked):
        work(health, f"/1/w{number}", at=0)
    held = doubt(health, Sign.DETOUR, 3)
    work(health, "/static/page", at=2)

    assert rule(health, held) is Ruling[ruling]
    assert health.canary_for(held).url.endswith("/1/w1" if worked == 2 else "/static/page")
