"""Whole made-up sites, crawled by the model alone."""

import asyncio
import json
import random
import re
from contextlib import closing
from itertools import pairwise
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import pytest

from crawler.extract.page import parse_page
from crawler.extract.parsed import Source
from crawler.frontier.entry import Entry
from crawler.frontier.learning import Learning
from crawler.policy.yields import Gave
from tests.support.model_crawl import SITE, ModelCrawl
from tests.support.pages import html, prose
from tests.support.parts import open_backend

NOINDEX = '<meta name="robots" content="noindex">'
POSTS = [f"{prose(number, 1)[:-1].lower()}-{quote('é樫')}" for number in range(150)]


def blog(post, variant, page_of_variant, *, on_list=False, others=None):
    """`page_of_variant` gives a variant's HTML from its post's number, or None for a copy."""
    posts, variants = ([form.format(slug, number) for number, slug in enumerate(POSTS)] for form in (post, variant))
    pages = {"/": html("Home", [url for pair in zip(posts, variants, strict=True) for url in pair[: 1 + on_list]])}
    for number, (target, other) in enumerate(zip(posts, variants, strict=True)):
        pages[target] = html(f"Post {number}", [] if on_list else [other])
        pages[other] = page_of_variant(number) or pages[target]
    crawl = ModelCrawl((pages | (others or {})).get)
    assert set(posts) <= set(crawl.fetched)
    return crawl, variants


@pytest.mark.parametrize(
    ("post", "variant", "on_list"),
    [
        ("/{0}/", "/{0}/?antwort=1{1}7", False),
        ("/blog/{0}.html", "/blog/{0}-druck.html", False),
        ("/{0}", "/imprimer.php?n=1{1}7", False),
        ("/post/{1}", "/print/{1}", True),
        ("/{0}", "/{0}/amp", True),
    ],
)
def test_copies_are_sampled_in_any_form(post, variant, on_list):
    crawl, variants = blog(post, variant, lambda _: None, on_list=on_list)

    assert 30 < len(set(variants) & set(crawl.fetched)) < 75
    assert set(crawl.skipped.values()) == {"variant"}


def test_variants_with_text_of_their_own_are_all_found_though_the_first_eighty_have_none():
    own = {number: html(f"Post {number}", text=prose(f"notes {number}")) for number in range(80, 150, 2)}

    crawl, variants = blog("/{0}", "/{0}?view=notes", own.get)

    assert {variants[number] for number in own} <= set(crawl.fetched)


def test_a_variant_that_only_the_last_posts_fill_is_found():
    posts = [f"/post-{number}" for number in range(300)]
    pages = {"/": html("Home", posts)}
    for post in posts:
        pages[post] = pages[f"{post}/notes"] = html(post, [f"{post}/notes"])
    own = {f"{post}/notes": html(f"Notes on {post}") for post in posts[-30:]}

    crawl = ModelCrawl((pages | own).get)

    assert set(own) <= set(crawl.fetched)
    assert not set(own).isdisjoint(crawl.fetched[: 1 + 300 + 30]), "the first tries come from the whole site"


@pytest.mark.parametrize(("usual", "is_found"), [("Keine Notizen", True), ("Notizen zu {}", False)])
def test_a_rare_page_among_copies_is_found_if_the_words_of_its_link_stand_out(usual, is_found):
    pages, rare = {"/": html("Home", [f"/{slug}" for slug in POSTS])}, f"/{POSTS[-9]}/notes"
    for number, slug in enumerate(POSTS):
        words = "Eine Notiz" if f"/{slug}/notes" == rare else usual.format(number)
        pages[f"/{slug}"] = pages[f"/{slug}/notes"] = html(slug, footer=f'<a href="/{slug}/notes">{words}</a>')

    crawl = ModelCrawl((pages | {rare: html("A note")}).get)

    assert (rare in crawl.fetched) is is_found
    assert is_found or len(crawl.skipped) > 80


@pytest.mark.parametrize(("steps", "is_whole"), [("abc", True), ("abcd", False)])
def test_content_gives_credit_to_the_last_three_shapes_of_wasted_pages_before_it(steps, is_whole):
    others = {f"/file/{number}": html(f"File {number}") for number in range(150)}
    ways = [[*(f"/{slug}/{step}" for step in steps), f"/file/{number}"] for number, slug in enumerate(POSTS)]
    for target, onward in (pair for way in ways for pair in pairwise(way)):
        others[target] = html(target, [onward], head=NOINDEX)

    crawl, _ = blog("/{0}", "/{0}/a", lambda _: None, others=others)

    assert (not crawl.skipped) is is_whole


@pytest.mark.parametrize("leads_on", [False, True])
def test_noindex_pages_are_sampled_unless_they_lead_to_content(leads_on):
    steps = {f"/step/{n}": html(f"Step {n}", [f"/file/{n}"] * leads_on, head=NOINDEX) for n in range(150)}
    files = {f"/file/{n}": html(f"File {n}") for n in range(150)}

    crawl, _ = blog("/{0}", "/{0}/log", lambda n: html(f"Log {n}", [f"/step/{n}"], head=NOINDEX), others=steps | files)

    assert set(files) <= set(crawl.fetched) if leads_on else len(crawl.skipped) > 90


def test_a_site_that_is_noindex_throughout_is_whole_and_in_order():
    pages = [f"/{slug}" for slug in POSTS]

    assert ModelCrawl(lambda target: html(target, pages, head=NOINDEX)).fetched == ["/", *pages]


def test_a_page_that_only_one_version_has_is_found_among_the_copies():
    old, new = ([f"/{version}/{slug}" for slug in POSTS] for version in ("stable", "latest"))
    only_new = [f"/latest/added-{word}" for word in ("oak", "elm", "ash")]

    crawl = ModelCrawl(lambda target: html(target.rpartition("/")[2], [*old, *new, *only_new] * (target == "/")))

    assert {*old, *only_new} <= set(crawl.fetched)
    assert len(crawl.skipped) > 90


@pytest.mark.parametrize("leaf", [prose, lambda target: f"Staff: {random.Random(target).randrange(10**6)}"])
def test_content_below_more_barren_pages_than_their_allowance_is_found(leaf):
    regions = {f"/d/r{r}": [f"/d/r{r}/{prose((r, t), 1)[:-1]}" for t in range(25)] for r in range(10)}
    below = {"/": list(regions)} | regions | {town: [f"{town}/shop"] for towns in regions.values() for town in towns}

    def page(target):
        text = "Choose one." if target in below else leaf(target)
        return html(target.rpartition("/")[2], below.get(target, []), text=text)

    crawl = ModelCrawl(page)

    assert sum(target.endswith("/shop") for target in crawl.fetched) == 250


def test_lists_that_only_mix_known_lines_end():
    def search(target):
        chance = random.Random(target)
        related = [f"/suche/{'-'.join(chance.sample('abcdefghijk', 4))}" for _ in range(4)]
        return html("Suche", related, main="".join(f"<p>{prose(hit, 45)}</p>" for hit in chance.sample(range(25), 9)))

    assert len(ModelCrawl(search).fetched) < 300


def test_a_session_id_is_found_before_the_parameter_that_names_the_page():
    def page(target):
        visit = random.Random(target).randrange(10**6, 10**7)
        return html(target[-1], [f"/index.cfm?nr={visit}&side={name}" for name in "abcdefgh"])

    crawl = ModelCrawl(page)

    assert len(crawl.fetched) < 30
    assert set(crawl.skipped.values()) == {"session-id"}


class Table:
    """Rows that can be sorted, split and filtered in any order, under a heading that is never the same twice."""

    def __init__(self, size, separator):
        self.traits = {"boden": ["lehm", "sand", "kalk"], "licht": ["sonne", "schatten"], "ort": [*"nsow"]}
        self.rows = [
            {"nr": n, "wert": random.Random(n).randrange(10**9)} | {k: v[n % len(v)] for k, v in self.traits.items()}
            for n in range(size)
        ]
        self.separator, self.shown = separator, set()

    def link(self, chosen, key, value):
        replaced = {"ab", "auf", "runter"} if key in {"auf", "runter"} else {"ab"}
        pairs = [*(pair for pair in chosen if pair[0] not in replaced), (key, value)]
        if self.separator == "=":
            return f"/baum?{urlencode(pairs)}"
        return "/baum" + "".join(f"/{key}{self.separator}{value}" for key, value in pairs)

    def __call__(self, target):
        if target == "/":
            return html("Start", ["/baum"])
        chosen = parse_qsl(urlsplit(target).query) or re.findall(r"/(\w+)[/-](\w+)", target.removeprefix("/baum"))
        query = dict(chosen)
        found = [row for row in self.rows if all(row[name] == query.get(name, row[name]) for name in self.traits)]
        found.sort(key=lambda row: row[query.get("auf") or query.get("runter") or "nr"], reverse="runter" in query)
        first = int(query.get("ab", 0))
        rows = found[first : first + 20]
        self.shown.update(row["nr"] for row in rows)
        facets = [value for key, value in chosen if key == "facette"]
        choices = [("facette", name) for name in self.traits if name not in facets]
        choices += [(name, value) for name in facets if name not in query for value in self.traits[name]]
        choices += [("runter" if query.get("auf") == name else "auf", name) for name in self.rows[0]]
        choices += [("ab", first + 20)] * bool(found[first + 20 :])
        cells = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row.values()) + "</tr>" for row in rows)
        main = f"<h1>{len(found)} Zeilen: {prose(chosen, 4)}</h1><table>{cells}</table>"
        return html("Bäume", [self.link(chosen, *choice) for choice in choices], main=main)


@pytest.mark.parametrize(("size", "separator"), [(60, "="), (60, "/"), (60, "-"), (3_000, "=")])
def test_the_views_of_a_table_end_and_every_row_is_read(size, separator):
    table = Table(size, separator)

    assert len(ModelCrawl(table).fetched) < 300 + size // 10
    assert len(table.shown) == size


def judge(*pages, media_type="text/html"):
    """The result of each (target, HTML), in turn."""

    async def results(learning):
        for target, body in pages:
            visit = await learning.advise(Entry(SITE + target, 1, f"{SITE}/"), ())
            await learning.compare(visit, SITE + target, parse_page(Source(SITE + target, body.encode(), media_type)))
            yield visit.result

    async def run(notes):
        return [result async for result in results(Learning(notes, samples_variants=True))]

    with closing(open_backend()) as backend:
        return asyncio.run(run(backend.notes))


@pytest.mark.parametrize("target", ["/story", "/story?id=1234567"])
def test_a_page_that_is_fetched_again_is_no_copy_of_itself(target):
    results = judge(*((url, html("Story")) for url in (target, target, f"{target}8")))

    assert [(result.gave, result.has_new_words) for result in results] == [
        *[(Gave.CONTENT, True)] * 2,
        (Gave.COPY, False),
    ]
    assert [result.times_unchanged for result in results] == [None, None, 1 if "?" in target else None]


@pytest.mark.parametrize(("lines", "is_mix"), [(4, False), (5, True)])
def test_a_mix_has_several_lines_that_are_all_known_but_never_stood_together(lines, is_mix):
    texts = [range(9), range(lines), reversed(range(lines))]
    bodies = (html("", main="".join(f"<p>{prose(line, 12)}</p>" for line in text)) for text in texts)

    _, first, again = judge(*((f"/list?n={number}", body) for number, body in enumerate(bodies)))

    assert (first.has_new_words, first.is_mix, again.is_mix) == (False, is_mix, False)


def view(rows, other_views=3):
    items = "".join(f"<p>{prose(row, 12)}</p>" for row in rows)
    return html("List", [f"/list?sort={number}" for number in range(other_views)], main=items)


@pytest.mark.parametrize(("rows", "other_views", "is_view"), [(5, 3, True), (4, 3, False), (5, 2, False)])
def test_a_view_has_several_rows_and_links_to_several_others(rows, other_views, is_view):
    assert judge(("/list", view(range(rows), other_views)))[0].is_view is is_view


@pytest.mark.parametrize(("new_rows", "novelty"), [(0, (False, False)), (2, (False, True)), (3, (True, False))])
def test_a_view_is_new_by_its_rows_in_any_order(new_rows, novelty):
    _, result = judge(("/list", view(range(10))), ("/list?by=age", view(reversed(range(10 + new_rows)))))

    assert (result.has_new_words, result.has_own_data) == novelty


@pytest.mark.parametrize(("new_rows", "is_new"), [(10, False), (11, True)])
def test_an_export_is_new_only_if_most_of_its_records_are(new_rows, is_new):
    exports = [json.dumps([{"text": prose(row, 30)} for row in range(rows)]) for rows in (10, 10 + new_rows)]

    _, result = judge(
        *zip(["/list.json?by=age", "/list.json?by=name"], exports, strict=True), media_type="application/json"
    )

    assert result.has_new_words is is_new


def test_figures_that_many_pages_share_are_no_data():
    pages = [(f"/t/{number}", html(f"Page {number}", text="We have 500 items.")) for number in range(17)]

    assert [result.has_own_data for result in judge(*pages)[-2:]] == [True, False]
