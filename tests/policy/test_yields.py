"""Each limit of the model, found by feeding it one result until its advice changes."""

from dataclasses import replace

import pytest

from crawler.core.reasons import Skip
from crawler.extract.parsed import Fingerprints
from crawler.policy import yields
from crawler.policy.link import Link
from crawler.policy.yields import BUDGET, Advice, Gave, Result, Tally

SITE = "http://a.test"
USEFUL = Result(Gave.CONTENT, Fingerprints("", "", None, []), has_new_words=True)


def link(target, referrer="/", **values):
    return Link(target if "://" in target else SITE + target, SITE + referrer, **values)


def advise(link, tally, under_way=()):
    """The tally is that of the link's first shape: of its token, or else its wide one, or else its exact one."""
    return yields.advise(link, dict.fromkeys(link.shapes, Tally()) | {link.shapes[0]: tally}, under_way)


def learn(link, tally, result):
    return yields.learn(link, result, link.shapes[0], tally)


def credit(link, tally, result):
    return yields.credit(link, result, link.shapes[0], tally)


def barren(*onward, prints=None, **values):
    links = [url if "://" in url else SITE + url for url in onward]
    fingerprints = Fingerprints("", "text", None, [], **prints or {})
    return Result(**{"gave": Gave.CONTENT, **values}, prints=fingerprints, new_links=links)


def after(times, link, result, tally=Tally()):  # noqa: B008
    for _ in range(times):
        tally = learn(link, tally, result)
    return tally


VARIANT = link("/oak/print", "/oak", is_about_known_page=True)
COPY = Result(Gave.COPY)


def turned_away(tally, form="/{}/print", **values):
    """Of 200 links."""
    links = (replace(VARIANT, url=SITE + form.format(number), **values) for number in range(200))
    return sum(advise(each, tally).skip is not None for each in links)


@pytest.mark.parametrize(
    ("target", "referrer", "trail", "result", "allowance"),
    [
        ("/a/a/a/a/", "/a/a/a/", 0, barren("/a/a/a/a/a/"), 10),
        ("/a/a/a/a/", "/a/a/a/", 0, barren("/a/a/a/a/a/", has_new_words=True), 50),
        ("/t/9f86d081884c", "/t", 1, barren("/t/7d659a2feaa0"), 12),
        ("http://x.a.test/", "/", 1, barren("http://y.a.test/"), 25),
        ("/day/2024-05-01", "/", 1, barren(), 100),
        ("/s?a=1&b=1", "/s?a=1", 1, barren("/item"), 100),
        ("/d/a/d", "/d/a", 1, barren("/d/a/d/c"), 10),
        ("/d/a/b", "/d/a", 1, barren("/d/a/b/c"), 1_000),
        ("/d/a/b", "/d/a", 1, barren("/d/a/b/c", prints={"is_short": True}), 200),
        ("/d/elm", "/d/oak", 1, barren("/d/yew", prints={"is_short": True}), 20_000),
        ("/d/a/b", "/d/a", 1, barren("/d/a/b/c", copies=10), 15),
        ("/d/a/b", "/d/a", 1, barren("/d/a/b/c", is_mix=True, has_own_data=True), 100),
        ("/d/1", "/d/0", 1, barren("/d/2", is_mix=True, prints={"has_date_for_title": True}), 20_000),
        ("/t?n=1", "/t", 1, barren("/t?n=oak"), 1_000),
        ("/t?n=1", "/t", 1, barren("/t?n=2", prints={"has_date_for_title": True}), 100),
        ("/t?n=1", "/t", 1, barren("/t?n=oak", copies=9), 1_000),
        ("/t?n=1", "/t", 1, barren("/t?n=2", copies=10), 15),
        ("/t/1", "/t/0", 1, barren("/t/2", copies=10), 200),
        ("/t/1", "/t/0", 1, barren("/t/2", copies=2, prints={"quotes_path": True}), 15),
        ("/t/1", "/t/0", 1, barren("/t/2", gave=Gave.NOTHING), 15),
        ("/t/1", "/t/0", 6, barren("/item", copies=10), 200),
        ("/t/1", "/t/0", 30, barren("/t/2", prints={"is_short": True}), 20_000),
        ("/t/1", "/t/0", 31, barren("/t/2", prints={"is_short": True}), 100),
        ("/t/1", "/t/0", 31, barren("/t/2"), 1_000),
        ("/t/1", "/t/0", 31, barren("/t/2", has_own_data=True, prints={"figures": 3}), 2_000),
        ("/t/1", "/t/0", 31, barren("/t/2", has_own_data=True, prints={"figures": 4}), 20_000),
    ],
)
def test_a_wide_shape_is_closed_after_its_allowance_of_barren_pages(target, referrer, trail, result, allowance):
    found = link(target, referrer, barren_trail=trail)
    cost = learn(found, Tally(), result).spent

    assert [Tally(cost * pages).is_closed for pages in (allowance - 1, allowance)] == [False, True]


@pytest.mark.parametrize(("form", "trail", "fetched"), [("/t/{}", 5, 6), ("/t/{}", 6, 0), ("/t?day={}", 5, 0)])
def test_a_shallow_tree_of_plain_pages_is_then_sampled_and_all_else_is_cut(form, trail, fetched):
    assert turned_away(Tally(BUDGET - 1), form, barren_trail=trail) == 0
    assert 200 - turned_away(Tally(BUDGET), form, barren_trail=trail) == pytest.approx(fetched, rel=0.6)


@pytest.mark.parametrize(("trail", "onward", "is_closed"), [(5, [], False), (6, [], True), (5, ["/t/b"], True)])
def test_figures_open_a_wide_shape_only_at_the_leaves_of_a_shallow_tree(trail, onward, is_closed):
    found, result = link("/t/a", "/t", barren_trail=trail), barren(*onward, has_own_data=True)

    assert credit(found, Tally(BUDGET), result).is_closed is is_closed


@pytest.mark.parametrize(("trail", "onward"), [(50, []), (5, ["/item"])])
def test_leaves_cost_nothing_nor_do_the_pages_of_a_shallow_tree_that_lead_elsewhere(trail, onward):
    assert learn(link("/t/1", "/t/0", barren_trail=trail), Tally(), barren(*onward, copies=10)).spent == 0


@pytest.mark.parametrize("has_end", [False, True])
def test_a_chain_that_is_known_to_end_goes_on(has_end):
    step = link("/t?n=2", "/t?n=1", barren_trail=6, has_end=has_end)

    assert after(100, step, barren("/t?n=3", copies=10)).is_closed is not has_end


@pytest.mark.parametrize(("trail", "is_in_chain"), [(5, False), (6, True)])
def test_a_sibling_of_the_last_of_many_barren_pages_is_the_next_in_a_chain(trail, is_in_chain):
    assert link("/t/kwert", "/t/plonk", barren_trail=trail).is_in_chain is is_in_chain


def test_only_links_from_barren_pages_are_cut_and_new_words_give_the_budget_back():
    day = link("/day/2024-05-01", "/day", barren_trail=1)
    spent = after(100, day, barren())

    assert advise(day, spent).skip is Skip.BARREN_PATTERN
    assert day.wide_shape not in replace(day, barren_trail=0).shapes
    assert learn(day, spent, USEFUL).spent == 0
    assert learn(day, spent, barren("/day/2024-05-02", has_new_words=True)).is_closed
    assert credit(day, spent, USEFUL).spent == after(90, day, barren()).spent


def test_no_more_links_are_under_way_than_the_budget_has_left():
    day = link("/day/2024-05-01", barren_trail=1)
    tally = after(97, day, barren())

    assert [advise(day, tally, [day] * count).must_wait for count in (2, 3)] == [False, True]


def test_a_token_is_a_session_id_once_it_has_left_four_pages_unchanged():
    visit = link("/a?sid=7", has_other_token=True)
    unchanged = barren(times_unchanged=2)

    assert [advise(visit, after(times, visit, unchanged)).skip for times in (3, 4)] == [None, Skip.SESSION_ID]
    assert after(9, visit, barren(times_unchanged=3)).spent == 0
    assert learn(visit, after(3, visit, unchanged), barren(times_unchanged=0)) == after(2, visit, unchanged)
    assert learn(visit, Tally(), replace(USEFUL, times_unchanged=0)).spent == -BUDGET


@pytest.mark.parametrize(("useful", "wasted", "doubt"), [(0, 3, 2), (0, 12, 4), (0, 48, 6), (1, 12, 2)])
def test_the_more_a_shape_wastes_the_later_it_goes(useful, wasted, doubt):
    tallies = (Tally(useful=useful, wasted=count) for count in (wasted - 1, wasted))

    assert [advise(link("/tag/oak"), tally).doubt for tally in tallies] == [doubt - 2, doubt]


def test_of_likely_copies_the_sample_goes_first():
    copies = [replace(VARIANT, url=f"{SITE}/{number}/print") for number in range(200)]
    early, closed = after(3, VARIANT, COPY), after(58, VARIANT, COPY)

    copies.sort(key=lambda copy: advise(copy, early).doubt)

    is_left_out = [advise(copy, closed).skip is not None for copy in copies]
    assert is_left_out == sorted(is_left_out)
    assert 5 < is_left_out.count(False) < 30


def test_a_query_on_a_known_page_goes_last_and_waits_for_a_list_that_is_being_read():
    sorted_list = link("/list?sort=age", "/list", is_about_known_page=True)
    next_page = link("/list?page=2", "/list", is_about_known_page=True)

    assert advise(sorted_list, Tally(), [sorted_list]) == Advice(doubt=1)
    assert advise(sorted_list, Tally(), [next_page]).must_wait
    assert advise(sorted_list, Tally(useful=1)) == advise(next_page, Tally()) == Advice()
    assert advise(link("/wiki?name=Oak", "/wiki", is_about_known_page=True), Tally()) == Advice()


@pytest.mark.parametrize("gave", [Gave.COPY, Gave.NOINDEX])
@pytest.mark.parametrize(("useful", "needed"), [(0, 30), (1, 120), (2, 270)])
def test_a_shape_is_sampled_after_a_run_of_variants_that_grows_with_its_useful_pages(gave, useful, needed):
    before, at = (after(times, VARIANT, Result(gave), Tally(useful=useful)) for times in (needed - 1, needed))

    assert turned_away(before) == 0
    assert 80 < turned_away(at) < 120


def test_the_sample_thins_out_until_one_is_useful_or_leads_to_a_useful_page():
    tally = after(66, VARIANT, COPY)

    assert 180 < turned_away(tally) < 200
    assert turned_away(tally, "/oak?page={}") == 0
    assert turned_away(learn(VARIANT, tally, barren())) == turned_away(credit(VARIANT, tally, USEFUL)) == 0
    assert credit(VARIANT, tally, barren()) == tally


@pytest.mark.parametrize(("labels", "is_fetched"), [(10, True), (11, False)])
def test_a_link_with_new_words_is_fetched_unless_many_such_have_led_to_copies(labels, is_fetched):
    tally = after(labels, replace(VARIANT, new_label="2 comments"), COPY, Tally(BUDGET, samples=10_000))

    assert turned_away(tally) > 190
    assert (turned_away(tally, new_label="1 comment") == 0) is is_fetched


@pytest.mark.parametrize(
    ("values", "result", "counts"),
    [
        ({}, Result(Gave.NOTHING), False),
        ({}, Result(Gave.COPY, copies=500), True),
        ({"is_about_known_page": False}, Result(Gave.COPY, copies=9), True),
        ({"is_about_known_page": False}, Result(Gave.COPY, copies=10), False),
        ({"is_about_known_page": False, "is_site_indexable": True}, Result(Gave.NOINDEX), True),
        ({"is_about_known_page": False}, Result(Gave.NOINDEX), False),
        ({"url": f"{SITE}/oak/2"}, Result(Gave.NOINDEX), False),
        ({"url": f"{SITE}/oak/2"}, COPY, True),
    ],
)
def test_what_counts_towards_sampling(values, result, counts):
    assert bool(learn(replace(VARIANT, **values), Tally(), result).spent) is counts


def test_a_shape_is_productive_after_ten_useful_pages():
    assert [after(times, VARIANT, USEFUL).is_productive for times in (9, 10)] == [False, True]
