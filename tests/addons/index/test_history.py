"""What counts as a change, every way in which a page goes, and the `changes` command."""

import pytest

from crawler.addons.index.diffs import marked_lines
from tests.addons.index.support import changes, check_integrity, found, printed_changes, query, run_changes, stored
from tests.addons.support import quick_crawl
from tests.support.pages import prose
from tests.support.server import Reply


def publish(site, week):
    def page(target, extra="", **options):
        main = f"<article><h1>About {target}</h1><p>{prose(target)} Walrus.</p><p>See {extra} too.</p></article>"
        site.page(target, main=main, **options)

    page("/price", f"the price of {18 + min(week, 3)} euros")
    week = min(week, 2)
    page("/download", f'<a href="/files/tool-1.{week}.zip">the tool</a>')
    page("/picture", f'<img src="/chart-{week}.png" alt="A chart" width=600 height=400>')
    page("/title", title=f"Title {week}")
    page("/description", head=f'<meta name=description content="Week {week}">')
    page("/canonical", head=f'<link rel=canonical href="https://elsewhere.test/{week}">')
    page("/hidden", head="<meta name=robots content=noindex>" * (week - 1))
    link = f'<a href="https://elsewhere.test/?utm_source={week}&amp;_wpnonce={week}abc&amp;id=7">this</a>'
    page("/clock", f"{link}, posted {week + 4} minutes ago, served at 10:0{week}:33,", footer=f"Teaser {week}")
    for target in ("/deleted", "/old", "/private", "/new", "/added"):
        page(target)
    linked = "price download picture title description canonical hidden clock deleted old private".split()  # noqa: SIM905
    site.page("/", [f"/{name}" for name in linked + ["added"] * (week - 1)])
    if week > 1:
        site.add("/deleted", Reply("<title>Not found</title>", 404))
        site.redirect("/old", "/new", 301)
        site.robots("User-agent: *\nDisallow: /private")


def test_pages_that_a_static_site_moves_or_empties_keep_their_article_at_the_new_address(site, crawl, index):
    folder, names = crawl.folder / "articles", "abcde"

    def post(name):
        return f"<title>{name}</title><article><h1>Post {name}</h1><p>{prose(name)} Walrus.</p></article>"

    site.page("/", [f"/old/{name}/" for name in names])
    for name in names:
        site.add(f"/old/{name}/", post(name))
    quick_crawl(site, index=index, articles=folder)
    site.page("/", [f"/new/{name}/" for name in names])
    for name in names:
        site.add(f"/new/{name}/", post(name))
        forward = f'<link rel=canonical href=/new/{name}/><meta http-equiv=refresh content="0; url=/new/{name}/">'
        site.add(f"/old/{name}/", forward + ("<meta name=robots content=noindex>" if name == "a" else "Redirecting"))
    site.add("/old/e/", "<title>Withdrawn</title><meta name=robots content=noindex>")

    second = crawl(site, index=index, articles=folder)

    assert not second.failed
    assert all(second[f"/new/{name}/"]["article"] for name in names)
    old = {target: (row["change"], row["moved_to"]) for target, row in changes(index).items() if "old" in target}
    assert old == {f"/old/{name}/": ("moved", site.url(f"/new/{name}/")) for name in "abcd"} | {
        "/old/e/": ("gone", None)
    }
    assert sorted(found(index, "walrus")) == [f"/new/{name}/" for name in names]
    assert (len(list(folder.glob("*/new/*/*.md"))), list(folder.glob("*/old"))) == (len(names), [])
    quick_crawl(site, index=index)
    assert changes(index) == {}


def test_three_weeks_of_a_site(site, crawl, index):
    folder = crawl.folder / "articles"
    options = {"index": index, "articles": folder, "INDEX_VERSIONS": 1}
    publish(site, 1)
    first = quick_crawl(site, **options)
    assert set(first.column("changed_fields").values()) == {None}
    (folder / "notes.md").write_text("Mine")
    publish(site, 2)

    second = crawl(site, **options)

    edited = {f"/{name}": [name] for name in ("title", "description", "canonical")}
    edited |= {target: ["article"] for target in ("/price", "/download", "/picture")}
    marks = {target: names for target, names in second.column("changed_fields").items() if names}
    assert marks == edited | {"/hidden": ["noindex"]}
    assert second["/clock"]["change"] == "unchanged"
    assert second["/deleted"]["title"] == stored(index, "title")["/deleted"] == first["/deleted"]["title"]
    assert stored(index, "kind")["/price"] == second["/price"]["kind"] is not None
    rows = changes(index)
    gone = {"/deleted": "gone", "/hidden": "gone", "/private": "gone", "/old": "moved"}
    expected = dict.fromkeys(edited, "changed") | gone | {"/new": "new", "/added": "new"}
    assert {target: row["change"] for target, row in rows.items()} == expected
    assert {target: rows[target]["changed_fields"] for target in edited} == edited
    assert "-See the price of 19 euros too.\n+See the price of 20 euros too.\n" in rows["/price"]["diff"]
    assert rows["/price"]["text"] == second["/price"]["article"]["text"]
    assert (rows["/old"]["moved_to"], rows["/private"]["title"]) == (site.url("/new"), first["/private"]["title"])
    alive = sorted([*edited, "/clock", "/new", "/added"])
    assert sorted(found(index, "walrus")) == alive
    texts = [file.read_text() for file in folder.rglob("*.md")]
    assert len(texts) == len([*alive, "/", "notes"])
    assert not any(f'"{site.url(target)}"' in text for target in gone for text in texts)
    shown = run_changes(index).stdout
    assert '-title: "Title 1"\n  +title: "Title 2"' in shown
    assert "+See the price of 20 euros too." in shown
    assert "\x1b" not in shown

    publish(site, 3)
    quick_crawl(site, **options)

    assert list(changes(index)) == ["/price"]
    since = printed_changes(index, "--since", second["/"]["fetched_at"])
    assert {target: row["change"] for target, row in since.items()} == expected
    assert changes(index, since="7d")["/price"]["change"] == "new"
    assert query(index, "SELECT crawl FROM changes WHERE url LIKE '%/price' AND before NOTNULL") == [(3,)]
    assert "bad --since" in run_changes(index, "--since", "yesterday").stderr
    check_integrity(index)


@pytest.mark.slow
def test_links_and_pictures_count_where_the_text_does_not_show_them(site, index):
    for week in (1, 2):
        publish(site, week)
        run = quick_crawl(site, index=index, text_format="none")

    changed = [target for target, names in run.column("changed_fields").items() if names == ["article"]]
    assert sorted(changed) == ["/download", "/picture", "/price"]


def test_the_changed_words_are_marked():
    lines = list(marked_lines("Same\n\nIt costs 19 euros.", "Same\n\nMore\n\nIt costs 24 euros."))

    assert [line.sign for line in lines] == ["@", " ", "-", "+", "+"]
    assert [text for line in lines for text, is_changed in line.pieces if is_changed] == ["19", "More", "24"]
