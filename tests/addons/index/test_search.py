import json
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler import api
from crawler.addons.index import candidates
from tests.addons.index.support import query, run_search, write_pages
from tests.addons.support import quick_crawl
from tests.benchmarks.index import build
from tests.support.pages import prose
from tests.support.site import Site, target_of

TEXTS = {
    "/body": "An otter swims, and the otter dives for connections.",
    "/latin": "Un café à Łódź, naive Tiếng Việt, ＦＵＬＬ width.",
    "/greek": "Η Αθήνα και ёлка.",
    "/chinese": "我们在北京大学学习Python编程。",
    "/japanese": "東京タワーへ行きました。",
    "/korean": "서울에서 만나요.",
    "/code": "Compile c++ with -std=c99, unclosed x \x1b[31mred\x07 NEAR the river bank.",
    "/chatter": "How do I know? How do I say what I do? How do I install it?",
    "/thai": "การติดตั้งโปรแกรมผ่านพร็อกซี",
}
MANUAL = (
    f"<article><h1 id=top>Manual</h1><p>{prose(1)}</p><ul><li>Behind a proxy</li><li>Removing</li></ul>"
    f"<section id=setup><h2>Setting up</h2><p>You install it. {prose(2)} Then install more.</p></section>"
    f"<section id=proxies><h2>Behind a proxy</h2><p>{prose(3)} To install, name the proxy.</p></section>"
    f"<h2>Removing</h2><p>{prose(4)} Purge it.</p></article>"
)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    site, index = Site(), tmp_path_factory.mktemp("search") / "site.db"
    site.page("/", [*TEXTS, "/title", "/copy", "/hidden", "/manual"])
    site.page("/manual", title="Manual", main=MANUAL)
    for target, text in TEXTS.items():
        site.page(target, title="Plain", text=f"{prose(target)} {text} {prose(text)}")
    site.page("/title", title="Otter")
    site.page("/copy", title="Otter")
    site.page("/hidden", title="Otter den", head='<meta name="robots" content="noindex">')
    quick_crawl(site, index=index, text_format="none", CONCURRENT_REQUESTS_PER_DOMAIN=1)
    site.stop()
    return index


def hits(index, text, limit=10):
    return api.search(index, text, limit=limit)


def targets(index, text, limit=10):
    return [target_of(hit.url) for hit in hits(index, text, limit)]


def test_titles_come_first_and_duplicates_and_noindex_pages_not_at_all(index):
    assert targets(index, "otter") == ["/title", "/body"]


def test_for_a_few_keywords_pages_with_all_come_first_and_then_the_best_of_the_rest(index):
    found = hits(index, "otter dives café")
    assert [target_of(hit.url) for hit in found[:1]] == ["/body"]
    assert {target_of(hit.url) for hit in found[1:]} == {"/title", "/latin"}
    assert all(hit.score < 1 for hit in found)
    assert [int(hit.score) for hit in hits(index, "otter dives")] == [1, 0]


@pytest.mark.parametrize(
    ("question", "target"),
    [
        ("how do I install behind a proxy", "/manual#proxies"),
        ("Can I install this behind our corporate proxies?", "/manual#proxies"),
        ("purge", "/manual"),
        ("manual", "/manual"),
        ("how do I", "/chatter"),
        ("如何在北京学习编程", "/chinese"),
        ("ติดตั้งพร็อกซีอย่างไร", "/thai"),
    ],
)
def test_a_question_leads_to_the_section_that_answers_it(index, question, target):
    assert targets(index, question)[0] == target


def test_a_large_index_is_searched_by_its_rarest_words_first(tmp_path, monkeypatch):
    build(tmp_path / "site.db", 300)
    for text in ["w900 w40000 w200 w60 w1", "w49999 w3000 w90 w70", "w7000 w8000 w9000 w300"]:
        best = hits(tmp_path / "site.db", text, 5)
        with monkeypatch.context() as patch:
            patch.setattr(candidates, "FEW_PAGES", 10)
            spared = hits(tmp_path / "site.db", text, 5)
        assert len(spared) == 5
        assert spared[0].url == best[0].url


def test_the_best_match_comes_first_however_many_there_are(tmp_path):
    pages = {f"/{number}": ("Page", f"one dives {'down ' * 30}") for number in range(6_000)}
    assert targets(write_pages(tmp_path / "site.db", pages | {"/last": ("Page", "dives dives")}), "dives", 1) == [
        "/last"
    ]


def sections(*pairs):
    return "\n\n".join(f"## {heading}\n\n{text}" for heading, text in pairs)


def test_words_that_stand_together_beat_a_long_page_that_has_them_all(tmp_path):
    scattered = sections(
        *((f"Part {word}x", f"{prose(word, 150)} {word}.") for word in ("sluice", "rusty", "oil", "often"))
    )
    pages = {"/long": ("Works", scattered), "/care": ("Care", "Oil a rusty sluice. Oil keeps the sluice sound.")}
    pages |= {f"/{number}": ("Other", f"{prose(number)} often") for number in range(8)}
    assert targets(write_pages(tmp_path / "site.db", pages), "how often do I oil a rusty sluice")[0] == "/care"


@pytest.mark.parametrize("definition", ["## GATE_WIDTH", "GATE_WIDTH (integer)"])
def test_a_name_finds_the_long_page_that_defines_it_among_many_that_use_it(tmp_path, definition):
    others = [(f"OTHER_{number}", prose(number)) for number in range(60)]
    reference = f"{sections(*others)}\n\n{definition}\n\nHow far it opens, in metres.\n\n## END\n\n{prose(1)}"
    pages = {f"/{n}": ("Notes", f"Note {n}: GATE_WIDTH.\n\nGATE_WIDTH = {n}\n\nSee GATE_WIDTH.") for n in range(40)}
    pages |= {"/settings": ("Settings", reference), "/widths": ("Gate widths", prose(2))}
    index = write_pages(tmp_path / "site.db", pages)
    [best] = hits(index, "GATE_WIDTH", 1)
    assert urlsplit(best.url).path == "/settings"
    assert "How far it opens" in best.text
    assert targets(index, "gate widths", 1) == ["/widths"]


def test_the_exact_title_beats_longer_ones_and_its_fillers_count(tmp_path):
    titles = ["Create table as", "Create table", "How to create a foreign table", "Create a table"]
    pages = {f"/{n}": (f"{title} - Manual", f"{prose(n)} {'Create table. ' * n * 5}") for n, title in enumerate(titles)}
    index = write_pages(tmp_path / "site.db", pages)
    assert [targets(index, title, 1) for title in titles] == [["/0"], ["/1"], ["/2"], ["/3"]]


def test_a_chapter_beats_the_whole_manual_on_one_page(tmp_path):
    chapters = [(f"Part {number}", f"{prose(number)} {'Herons nest here. ' * (number < 3)}") for number in range(9)]
    pages = {f"/{number}": ("Chapter", sections(chapter)) for number, chapter in enumerate(chapters)}
    index = write_pages(tmp_path / "site.db", {"/all": ("Book", sections(*chapters)), **pages})
    assert [urlsplit(hit.url).path for hit in hits(index, "where do herons nest")][3:] == ["/all"]


def test_one_of_a_set_of_near_copies_is_shown(tmp_path):
    pages = {f"/v{number}": ("Guide", f"Herons, herons. {prose(1)} Version v{number}.") for number in range(300)}
    index = write_pages(tmp_path / "site.db", pages | {"/other": ("Other", f"{prose(2)} Herons.")})
    query(index, "UPDATE pages SET similar_to = 'https://site.test/v7' WHERE url GLOB '*/v*' AND url NOT GLOB '*/v7'")
    assert targets(index, "herons") == ["/v7", "/other"]
    assert targets(index, "herons v250") == ["/v250", "/other"]


def test_scores_compare_across_indexes(tmp_path):
    filler = {f"/{number}": ("Other", prose(number)) for number in range(200)}
    small = write_pages(tmp_path / "a.db", {"/": ("Birds", "Herons nest by the weir, where herons fish.")})
    large = write_pages(tmp_path / "b.db", {"/": ("Walks", f"{prose(1)} Herons, a nest, a weir."), **filler})
    [close], [passing] = (hits(index, "do herons nest at the weir", 1) for index in (small, large))
    assert close.score > passing.score


@pytest.mark.parametrize(
    ("text", "target", "shown"),
    [
        ("connecting", "/body", "for [connections]."),
        ("CAFE lodz naïve", "/latin", "Un [café] à [Łódź], [naive]"),
        ("tieng full", "/latin", "[Tiếng] Việt, [FULL]"),
        ("αθηνα елка", "/greek", "[Αθήνα] και [ёлка]"),
        ("北京", "/chinese", "在[北京]大学"),
        ("学习python", "/chinese", "[学习Python]编程"),
        ("ﾀﾜｰ 京", "/japanese", "東[京][タワー]へ"),
        ("서울", "/korean", "[서울]에서"),
        ('c++ "unclosed -x', "/code", "[unclosed] [x]"),
        ('NEAR "river bank" ?!', "/code", "[NEAR] the [river bank]."),
    ],
)
def test_words_are_found_and_shown_as_written(index, text, target, shown):
    [hit] = [hit for hit in hits(index, text) if hit.score >= 1]
    assert target_of(hit.url) == target
    assert shown in hit.highlighted("[", "]")
    assert len(hit.highlighted("", "")) < 210


@pytest.mark.parametrize("text", ['"bank river"', "京北", '"北京编程"', "", '"', "*"])
def test_a_phrase_must_match_whole(index, text):
    assert hits(index, text) == []


@given(st.lists(st.sampled_from([*'"*^:()-+{}\0\ud800', " AND ", " NOT ", "title:", "otter"]) | st.text(max_size=3)))
def test_any_text_is_a_query(index, parts):
    text = "".join(parts)
    assert {target_of(hit.url) for hit in hits(index, f"dives {text}") if hit.score >= 1} <= {"/body"}
    assert "/body" in targets(index, f"dives {text}", limit=20)


@pytest.mark.slow
def test_the_command(index):
    [line] = run_search(index, "otter", "--json", "--limit", "1").stdout.splitlines()
    assert json.loads(line).keys() == {"url", "title", "score", "snippet"}
    assert json.loads(line)["title"] == "Otter"

    text = run_search(index, "-std=c99", "river").stdout
    assert "**std=c99**" in text
    assert "\x1b" not in text

    assert "bad --limit" in run_search(index, "otter", "--limit", "0").stderr
    missing = index.with_name("missing.db")
    failed = run_search(missing, "otter")
    assert (failed.returncode, "missing.db" in failed.stderr) == (1, True)
    assert not missing.exists()
