"""Each text is written once, for the page where a reader would look for it."""

import random
import re

import pytest

from crawler.api import chunks, extract
from tests.support.pages import prose

SITE = "https://a.test"
FEWEST_PAGES, LEAST_COPY, LEAST_RETITLED_COPY = 5, 40, 200


def page(path, body, *links, title=None, is_seed=False, **keys):
    anchors = "".join(f'<a href="{link}">Link</a>' for link in links)
    html = f"<title>{title or path}</title><nav>{anchors}</nav><main>{body}</main>"
    found = extract(html, url=SITE + path, select="main")
    vars(found).update({"depth": int(not is_seed), "kind": "article", **keys})
    return found


def section(name):
    return f"<h2>Part {name}</h2><p>{prose(name)}</p>"


def written(*pages):
    """The text of each path. It is the same for any order of the pages."""
    found = list(chunks(pages))
    assert list(chunks(random.Random(0).sample(pages, len(pages)))) == list(chunks(reversed(pages))) == found
    texts = {}
    for chunk in found:
        path = chunk.url.removeprefix(SITE).partition("#")[0]
        texts[path] = f"{texts.get(path, '')}\n\n{chunk.text}".lstrip()
    return texts


def test_chapters_win_over_the_book_on_one_page_even_as_the_seed():
    tiny = "<h3>Default</h3><p>None"
    chapters = [
        page(f"/chapters/{n}", f"{section(n)}{tiny}<p>See <a href=/{n}><code>f()</code></a>.") for n in range(3)
    ]
    strung = "".join(
        section(n).replace("h2>Part", f"h3>1.{n} Part").replace("/h2", "/h3")
        + f"{tiny}<p>See <a href=#{n}><code>f()</code></a>."
        for n in range(3)
    )
    book = page("/all", f"<h1>Book</h1>{strung}<h2>Part 0</h2><hr>{section('only here')}", "/chapters/0", is_seed=True)

    texts = written(book, *chapters)

    assert texts.pop("/all") == f"## Part only here\n\n{prose('only here')}"
    assert texts == {each.url.removeprefix(SITE): each.article.text for each in chapters}


def test_chapters_win_on_a_site_so_small_that_each_stands_on_most_pages():
    chapters = [page(f"/chapters/{n}", section(n)) for n in range(2)]
    books = [page(path, section(0) + section(1)) for path in ("/all", "/print")]

    assert list(written(page("/", section(9)), *books, *chapters)) == ["/", "/chapters/0", "/chapters/1"]


def test_a_long_page_that_shares_its_options_with_a_short_sibling_is_no_compilation():
    log = page("/log", section("log") + section("options") + section("formats") + section("examples"))
    shortlog = page("/shortlog", f"<h2>Name</h2><p>It sums the log up.{section('options')}")

    assert written(log, shortlog) == {"/log": log.article.text, "/shortlog": "## Name\n\nIt sums the log up."}


def test_chapters_win_though_every_page_has_the_books_title():
    chapters = [page(f"/chapters/{n}", section(n), title="Book") for n in range(2)]

    assert list(written(page("/p", section(0) + section(1), title="Book"), *chapters)) == ["/chapters/0", "/chapters/1"]


@pytest.mark.parametrize(
    ("tag", "first", "second"),
    [
        ("p", "It holds if x != 5.", "It holds if x = 5."),
        ("p", "The scale is 1:25.", "The scale is 125."),
        ("p", "Pass -r to it.", "Pass r to it."),
        ("pre", "a = b * c", "a = b ** c"),
        ("pre", "items[0]", "items(0)"),
        ("pre", "# debug: true", "debug: true"),
    ],
)
def test_a_sign_that_carries_meaning_is_a_difference(tag, first, second):
    pages = [page(f"/{n}", f"{section(1)}<{tag}>{text}</{tag}>") for n, text in enumerate((first, second))]

    assert second in written(*pages)["/1"]


def test_a_date_with_an_ordinal_is_not_cut_in_two():
    lines = [f"Zuletzt am {10 + n}. Mai von der Redaktion geändert." for n in range(FEWEST_PAGES)]

    texts = written(*(page(f"/{n}", f"{section(n)}<p>{line}") for n, line in enumerate(lines)))

    assert [text.rpartition("\n")[2] for text in texts.values()] == lines


def test_only_pages_in_the_wanted_languages_give_chunks():
    pages = [page(f"/{code}", section(code), language=code) for code in ("de", "en-GB", "fr", None)]

    assert {chunk.language for chunk in chunks(pages, language="en,fr")} == {"en-GB", "fr", None}


def test_a_page_wins_over_its_markdown_and_the_sites_llms_full_txt():
    pages = [page(f"/guide-{n}.html", f"<p>{prose(n)}<p>It’s <em>new</em>.", title=f"Guide {n}") for n in range(2)]
    sources = [
        f"# Guide {n}\nSource: {SITE}/{n}\n\n{prose(n).replace(' a ', chr(10) + 'a ')}\n\nIt's new." for n in range(2)
    ]
    files = [
        extract(sources[0].encode(), url=f"{SITE}/0.md"),
        extract("\n\n".join(sources).encode(), url=f"{SITE}/llms-full.txt"),
    ]
    for file in files:
        file.content_type = "text/plain"

    assert list(written(*files, *pages)) == ["/guide-0.html", "/guide-1.html"]


def test_the_version_nearest_the_seed_wins_and_the_other_keeps_what_differs():
    def options(default):
        return (
            f"{section(1)}<h2>Options</h2><p>{prose(2)}<dl><dt>--all<dd>Every one.<dt>--depth<dd>It is {default}.</dl>"
        )

    seed = page("/latest/intro", section(0), "/v1/use", "/latest/more", is_seed=True)
    more = page("/latest/more", section(9), "/latest/use", "/latest/same")
    same = page("/latest/same", "", duplicate_of=f"{SITE}/v1/same")
    old = [page("/v1/use", options(3)), page("/v1/same", section(5))]

    texts = written(seed, more, page("/latest/use", options(4)), same, *old)

    assert texts["/v1/use"] == "## Options\n\n--depth\n\nIt is 3."
    assert prose(1) in texts["/latest/use"]
    assert (prose(5) in texts["/latest/same"], "/v1/same" in texts) == (True, False)


def test_fewer_links_from_the_seed_win_also_through_a_redirect():
    seed = page("/", section(0), "/current", "/archive", is_seed=True)
    current = page("/version-2/use", section(1), redirects=[f"{SITE}/current"])

    assert "/v1/use" not in written(seed, current, page("/archive", section(2), "/v1/use"), page("/v1/use", section(1)))


def test_a_post_wins_over_its_teaser():
    posts = [page(f"/posts/{n}", f"{section(n)}<p>The end of {n}.", title=f"Part {n}") for n in range(2)]
    teasers = "".join(f"<h2><a href=/posts/{n}>Part {n}</a></h2><p>{prose(n)[:600]}" for n in range(2))

    texts = written(page("/", teasers, is_seed=True), *posts)

    assert all(prose(n) in texts[f"/posts/{n}"] for n in range(2))


def test_like_products_keep_what_differs():
    facts = [("red", "small"), ("blue", "large"), ("red", "large")]
    products = [
        page(f"/p{n}", f"{section(0)}<h2>Colour</h2><p>{colour}<h2>Size</h2><p>{size}")
        for n, (colour, size) in enumerate(facts)
    ]

    texts = written(*products)

    assert (texts["/p1"], texts["/p2"]) == ("## Colour\n\nblue\n\n## Size\n\nlarge", "## Size\n\nlarge")


@pytest.mark.parametrize(("one", "other"), [("a < b", "a > b"), ("1.5", "15"), ("-5", "5"), ("-a", "-A")])
def test_a_sign_is_a_difference(one, other):
    texts = written(*(page(f"/{n}", f"{section(0)}<p>Use {each} here.") for n, each in enumerate([one, other])))

    assert other in texts["/1"]


@pytest.mark.parametrize(
    ("opening", "size", "is_copy"),
    [
        ("<h2>Help</h2>", LEAST_COPY, True),
        ("<h2>Help</h2>", LEAST_COPY - 1, False),
        ("", LEAST_RETITLED_COPY, True),
        ("", LEAST_RETITLED_COPY - 1, False),
        ("<p>Page {0}<h2>Function {0}</h2>", 1000, False),
    ],
)
def test_a_short_section_or_one_under_another_heading_is_no_copy(opening, size, is_copy):
    texts = written(*(page(f"/{n}", f"{opening.format(n)}<p>{'x' * size}{section(n)}{section(-n)}") for n in (1, 2)))

    assert ("x" * size in texts["/1"], "x" * size in texts["/2"]) == (True, not is_copy)


@pytest.mark.parametrize(("own", "is_copy"), [(99, True), (100, False)])
def test_a_section_that_is_half_its_own_stays_whole(own, is_copy):
    texts = written(*(page(f"/{n}", f"<h2>Use</h2><p>{'x' * 100}.<p>{n * own}") for n in "ab"))

    assert ("x" * 100 in texts["/b"], "b" * own in texts["/b"]) == (not is_copy, True)


@pytest.mark.parametrize(
    ("pages", "with_footer", "times"),
    [(FEWEST_PAGES, FEWEST_PAGES, 1), (FEWEST_PAGES - 1, FEWEST_PAGES - 1, FEWEST_PAGES - 1), (10, 6, 1), (10, 5, 5)],
)
def test_a_sentence_on_most_pages_is_written_once(pages, with_footer, times):
    footer = (
        "<p>Page {0} ends here. Was it helpful? Write to {0}.<ul><li>Item {0}<li>すべての権利は当社に帰属します。</ul>"
    )

    texts = written(*(page(f"/{n}", section(n) + footer.format(n) * (n < with_footer)) for n in range(pages)))

    whole = "".join(texts.values())
    assert (whole.count("Was it helpful?"), whole.count("すべての権利")) == (times, times)
    assert times > 1 or texts["/1"].endswith("\n\nPage 1 ends here. Write to 1.\n\n- Item 1")


def test_headings_labels_code_and_rows_are_no_theme():
    line = "This very line stands on every single page."
    kept = f"<h2>{line}</h2><p><b>Example</b><pre>{line}</pre><table><tr><th>a<th>b<tr><td>{line}<td>c</table>"
    theme = "<dl><dt>--help<dd>Show this message and exit.</dl>"

    texts = written(*(page(f"/{n}", f"{kept}<p>{prose(n)}{theme}") for n in range(6)))

    assert all(text.count(line) == 3 and "**Example**" in text for text in texts.values())
    assert [path for path, text in texts.items() if "--help" in text] == ["/0"]


def test_each_language_has_its_own_theme():
    footers = {"en": "All rights reserved.", "de": "Alle Rechte vorbehalten.", "fr": "Tous droits réservés."}
    pages = [
        page(f"/{code}/{n}", f"{section(f'{code}{n}')}<p>{footer}", language=code)
        for code, footer in footers.items()
        for n in range(5)
    ]

    assert [" ".join(written(*pages).values()).count(footer) for footer in footers.values()] == [1, 1, 1]


def test_a_theme_may_span_languages():
    pages = [page(f"/{n}", f"{section(n)}<p>All rights reserved.", language=["en", "de"][n % 2]) for n in range(6)]

    assert " ".join(written(*pages).values()).count("All rights") == 1


def test_no_word_is_lost_from_sites_of_random_overlap():
    for seed in range(12):
        pick = random.Random(seed)
        blocks = [f"<p>Word{n} is in a sentence. And{n % 4} so on." for n in range(8)] + [
            f"<pre>code{n}</pre>" for n in range(2)
        ]
        sections = [f"<h2>Part {n % 3}</h2>{''.join(pick.sample(blocks, 3))}" for n in range(8)]
        pages = [page(f"/{n}", "".join(pick.sample(sections, pick.randint(1, 6)))) for n in range(7)]

        words = set(re.findall(r"\w+", " ".join(written(*pages).values())))

        assert words == {word for each in pages for word in re.findall(r"\w+", each.article.text)}, seed


def test_an_edit_changes_only_its_own_chunk():
    def ids(edit):
        bodies = [f"{section(n)}{edit * (n == 0)}{section(n + 10)}<p>All rights reserved." for n in range(6)]
        pages = [page(f"/{n}", body) for n, body in enumerate(bodies)]
        return {chunk.id: chunk.text for chunk in chunks([*pages, page("/all", "".join(bodies))])}

    before, after = ids(""), ids("<p>One more sentence.")

    assert [after[key] for key in after.keys() - before] == [f"## Part 0\n\n{prose(0)}\n\nOne more sentence."]
    assert len(before) == len(after)


def test_the_text_closes_up_where_the_theme_was():
    body = (
        "<p>Beware of dragons.<blockquote><p>We use cookies. Quote {0}.<p>This line is theme.<p>End {0}</blockquote>"
        "<ul><li>Item {0}<ul><li>Call us at any time.<li>Own {0}</ul></ul><h2>Only {0}</h2><p>We use cookies."
        "<h2>Licence</h2><p>All rights reserved.<br>By {0}.<br><em>Made with love. By us all.</em>"
        "<h2>Help</h2><p>Write to us today."
    )

    texts = written(*(page(f"/{n}", body.format(n)) for n in range(5)))

    assert texts["/1"] == "> Quote 1.\n>\n> End 1\n\n- Item 1\n  - Own 1\n\n## Only 1\n\n## Licence\n\nBy 1."
