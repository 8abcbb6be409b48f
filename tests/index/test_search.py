import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.addons.index import search as searching
from crawler.addons.index.schema import open_index
from tests.index.support import run_search
from tests.support.crawl import Crawl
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
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    site, crawl = Site(), Crawl(tmp_path_factory.mktemp("search"))
    site.page("/", [*TEXTS, "/title", "/copy", "/hidden"])
    for target, text in TEXTS.items():
        site.page(target, title="Plain", text=f"{prose(target)} {text} {prose(text)}")
    site.page("/title", title="Otter")
    site.page("/copy", title="Otter")
    site.page("/hidden", title="Otter den", head='<meta name="robots" content="noindex">')
    crawl(site, index=crawl.folder / "site.db", text_format="none", CONCURRENT_REQUESTS_PER_DOMAIN=1)
    site.stop()
    return crawl.folder / "site.db"


def hits(index, text, limit=10):
    with open_index(index) as database:
        return searching.search(database, text, limit)


def targets(index, text, limit=10):
    return [target_of(hit.url) for hit in hits(index, text, limit)]


def test_titles_come_first_and_duplicates_and_noindex_pages_not_at_all(index):
    assert targets(index, "otter") == ["/title", "/body"]


def test_a_title_counts_even_among_too_many_matches(index, monkeypatch):
    monkeypatch.setattr(searching, "RANKED_PAGES", 1)
    assert targets(index, "otter", limit=1) == ["/title"]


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
    [hit] = hits(index, text)
    assert target_of(hit.url) == target
    assert shown in hit.highlighted("[", "]")
    assert len(hit.snippet) < 210


@pytest.mark.parametrize("text", ['"bank river"', "京北", "otter café", "", '"', "*"])
def test_every_word_must_match(index, text):
    assert hits(index, text) == []


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*'"*^:()-+{}\0\ud800', " AND ", " NOT ", "title:", "otter"]) | st.text(max_size=3)))
def test_any_text_is_a_query(index, parts):
    text = "".join(parts)
    assert set(targets(index, f"dives {text}")) <= {"/body"}


def test_the_command(index):
    [line] = run_search(index, "otter", "--json", "--limit", "1").stdout.splitlines()
    assert json.loads(line).keys() == {"url", "title", "score", "snippet"}
    assert json.loads(line)["title"] == "Otter"

    text = run_search(index, "-std=c99", "river").stdout
    assert "**std=c99**" in text
    assert "\x1b" not in text

    assert "bad --limit" in run_search(index, "otter", "--limit", "0").stderr
    missing = index.with_name("missing.db")
    assert run_search(missing, "otter").returncode == 1
    assert not missing.exists()
