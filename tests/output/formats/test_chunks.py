"""The rules by which articles are cut, and the anchors that their chunks link to."""

import random
import re
import unicodedata
from collections import Counter

import pytest
from markdown_it import MarkdownIt

from crawler import api
from crawler.api import extract
from crawler.items import Article, Page
from tests.support.pages import prose

URL = "https://example.com/guide"
MARKDOWN = MarkdownIt("commonmark").enable("table")


def chunks(text, size=2000):
    article = Article(title="Guide", author=None, published=None, text=text, words=0)
    return chunks_of(Page(url=URL, depth=0, fetched_at="", article=article), size)


def chunks_of(page, size, **options):
    return [vars(chunk) for chunk in api.chunks([page], size=size, **options)]


def texts(text, size):
    return [chunk["text"] for chunk in chunks(text, size)]


class Writer:
    """Random Markdown in which every word is unique, and says what kind of block it belongs in."""

    def __init__(self, seed):
        self.random, self.count = random.Random(seed), 0

    def words(self, kind, most):
        first, self.count = self.count, self.count + self.random.randint(1, most)
        return " ".join(f"{kind}{number}x" for number in range(first, self.count))

    def some(self, make, most):
        return [make() for _ in range(self.random.randint(1, most))]

    def blocks(self, depth=0):
        return "\n\n".join(self.some(lambda: self.block(depth), 3 if depth else 12))

    def block(self, depth):
        match self.random.randrange(4 if depth > 1 else 6):
            case 0:
                heading = f"{'#' * self.random.randint(1, 4)} {self.words('H', 3)}"
                return f"{heading}\n\n{self.block(depth) if self.random.random() < 0.9 else self.words('P', 9)}"
            case 1:
                return " ".join(self.some(lambda: f"{self.words('P', 20)}.", 8))
            case 2:
                lines = self.some(lambda: self.random.choice(["# ", "  ", "- ", "\n", "```"]) + self.words("C", 9), 20)
                return "````sh\n" + "\n".join(lines) + "\n````"
            case 3:
                rows = self.some(lambda: f"| {self.words('T', 4)} | {self.words('T', 50)} |", 6)
                return "\n".join(["| name | value |", "| --- | --- |", *rows])
            case 4:
                return "\n".join(f"> {line}".rstrip() for line in self.blocks(depth + 1).split("\n"))
        items = self.some(lambda: f"{self.words('P', 5)}\n\n{self.blocks(depth + 1)}", 3)
        return "\n".join("- " + re.sub(r"\n(?=.)", "\n  ", item) for item in items)


def read_back(markdown):
    """Each word, with the kind of block in which a Markdown parser finds it."""
    tokens = MARKDOWN.parse(markdown)
    kinds = {"heading_open": "H", "paragraph_open": "P", "td_open": "T"}
    for before, token in zip([None, *tokens], tokens, strict=False):
        kind = "C" if (token.type, token.info) == ("fence", "sh") else before and kinds.get(before.type)
        yield from ((word, kind) for word in re.findall(r"[A-Z]\d+x", token.content))


@pytest.mark.parametrize("size", [300, 700, 2000])
def test_no_text_is_lost_no_heading_stranded_and_each_part_is_valid(size):
    for seed in range(40):
        text = Writer(seed).blocks()

        parts = texts(text, size)

        found = [list(read_back(part)) for part in parts]
        assert [pair for words in found for pair in words] == list(read_back(text)), seed
        assert max(map(len, parts)) <= size, seed
        assert all(words and words[-1][1] != "H" for words in found), seed


@pytest.mark.parametrize("size", [50, 51, 90])
def test_any_text_fits_any_size(size):
    signs = [
        "\n",
        "\n\n",
        "> ",
        "- ",
        "  ",
        "```",
        "|",
        "| a | b |\n| - | - |\n",
        "# ",
        "word ",
        "長" * 30,
        "[",
        "](",
        "x",
    ]
    for seed in range(300):
        text = "".join(random.Random(seed).choices(signs, k=80))

        parts = texts(text, size)

        assert all(0 < len(part) <= size for part in parts), seed
        assert not Counter(re.findall(r"\w", text)) - Counter("".join(parts)), seed


def test_code_and_tables_stay_whole_if_they_fit():
    code = "```python\n" + "\n\n".join(f"# step {number}" for number in range(12)) + "\n```"
    table = "\n".join(["| a | b |", "| --- | --- |", *(f"| {number} | yes |" for number in range(12))])
    filler = "Some words. " * 12 + "End."

    assert texts("\n\n".join([filler, code, filler, table]), 200) == [filler, code, filler, table]


@pytest.mark.parametrize(
    ("sentence", "gap"),
    [
        ("Ask Dr. Lee, e.g. about [v1. Or not](https://example.com/a) today.", " "),
        ("我们在北京，学习编程和数学。", ""),
        ("[東京](https://example.com/1)と[京都](https://example.com/2)へ。", ""),
        ("彼は「東京へ行きます。」", ""),
        ("วันนี้อากาศดีมากและเราไปเที่ยวทะเล", " "),
        ("यह एक छोटा वाक्य है।", " "),
        ("هل هذا سؤال جيد؟", " "),
    ],
)
def test_a_long_paragraph_is_cut_between_sentences(sentence, gap):
    for part in texts(gap.join([sentence] * 30), 170):
        assert part == gap.join([sentence] * part.count(sentence))


def test_a_letter_keeps_its_marks():
    for part in texts("เที่ยวน้ำตกที่นี่" * 40, 53):
        assert unicodedata.category(part[0]) == "Lo"
        assert not part.endswith("เ")


def test_an_id_lasts_as_long_as_its_text():
    before = chunks("# A\n\nOne.\n\n## B\n\nTwo.\n\n## B\n\nTwo.\n\n## C\n\nThree.")
    after = chunks("# New\n\nZero.\n\n## B\n\nTwo.\n\n## B\n\nTwo.\n\n## C\n\nThree, edited.")

    assert len({chunk["id"] for chunk in before}) == 4
    assert [old["id"] == new["id"] for old, new in zip(before, after, strict=True)] == [False, True, True, False]


@pytest.mark.parametrize("text_format", ["markdown", "plain"])
def test_each_chunk_has_its_headings_and_the_pages_own_anchor(text_format):
    sections = {
        "own": "<h2 id=own>Use <code>a_b</code> &amp; <em>more</em></h2>{}",
        "section": "<section id=section><span id=alias></span><h2>Same</h2>{}</section>",
        "before": "<a name=before></a><h2>Same</h2>{}",
        "inside": "<h2><span id=inside>See <a href='/other_(page)'>this</a></span></h2>{}",
        "wrapped": "<div id=wrapped><div><div><h2>DocBook</h2></div></div>{}</div>",
        "linked": "<div id=linked><i id=old></i><h2>Old Sphinx<a class=headerlink href=#linked>¶</a></h2>{}</div>",
        "after": "<div><h2>Readme</h2><a id=after href=#after></a></div>{}",
        "%E5%AE%89%20%E8%A3%85": "<h2 id='安 装'>安装</h2>{}",
        "parent": "<h2 id=parent>Parent</h2><h3>Child</h3>{}",
        "": "<h2 id=own>An id that is taken</h2>{}",
    }
    body = "".join(each.format(f"<p>{prose(anchor)}</p>") for anchor, each in sections.items())
    html = f"<main id=content><article><h1>Guide</h1><p>{prose(1)}</p>{body}</article></main>"
    page = extract(html, url=URL, text_format=text_format)

    found = chunks_of(page, 2000)[1:]

    assert [chunk["url"] for chunk in found] == [f"{URL}#{anchor}".rstrip("#") for anchor in sections]
    assert found[0]["headings"][-1] == "Use a_b & more"
    assert found[-2]["headings"][-2:] == ["Parent", "Child"]


def test_the_title_of_a_modules_chunks_names_the_module():
    heading = "<h1><a href=#module-tide><code><span>tide</span></code></a> — Tables of high water</h1>"
    page = extract(f"<title>tide — Tables of high water — Sea 1.0 docs</title>{heading}<p>{prose(1)}", url=URL)

    assert [chunk["title"] for chunk in chunks_of(page, 2000)] == ["tide — Tables of high water"]


def test_an_indented_japanese_paragraph_holds_no_entity():
    page = extract(f"<article><h1>題</h1><p>{prose(1)}<p>\u3000東京へ行きます。<p>{prose(2)}</article>", url=URL)

    assert "\n\n\u3000東京へ行きます。\n\n" in chunks_of(page, 2000)[0]["text"]


@pytest.mark.parametrize("text_format", ["markdown", "plain"])
@pytest.mark.parametrize(
    "entry",
    [
        "<dt>TERM{0}</dt><dd>Meaning{0} is {1}.</dd>",
        "<dt>-x TERM{0}</dt><dt>--long TERM{0} &lt;path&gt;...</dt><dd><p>Meaning{0} is {1}.<p>More {1}.</dd>",
        "<dt>TERM{0}</dt><dd>Meaning{0} has no full stop {1}</dd>",
        "<dt>What is TERM{0}?</dt><dd>Meaning{0} is too long for one chunk. {1}. {1}. {1}. {1}. {1}.</dd>",
        "<dt><a href=/a-long-address>TERM{0}</a></dt><dd>Meaning{0} in short</dd>",
        "<dt>用語 TERM{0}</dt><dd>Meaning{0} は{1}です。</dd>",
    ],
)
def test_a_term_stays_with_the_start_of_its_definition(entry, text_format):
    entries = "".join(entry.format(number, "such " * (5 + number % 17) + "words") for number in range(40))
    page = extract(f"<main><h1>Tool</h1><dl>{entries}</dl></main>", url=URL, text_format=text_format)

    parts = [chunk["text"] for chunk in chunks_of(page, 300)]

    assert len(parts) > 3
    assert all(set(re.findall(r"TERM(\d+)", part)) == set(re.findall(r"Meaning(\d+)", part)) for part in parts)


@pytest.mark.parametrize(
    ("first_row", "is_header"),
    [
        ("<tr><td>first<td>row", False),
        ("<tr><th>first<td>row", False),
        ("<tr><td><th>first", True),
        ("<tr><td><b>first</b><td><strong>row</strong>", True),
        ("<thead><tr><td>first<td>row<tbody>", True),
    ],
)
def test_only_a_header_row_is_repeated(first_row, is_header):
    rows = "".join(f"<tr><td>name{number}<td>Some words about it." for number in range(30))
    page = extract(f"<main><h1>Fields</h1><p>{prose(1)}<table>{first_row}{rows}</table></main>", url=URL)

    parts = [chunk["text"] for chunk in chunks_of(page, 300) if "|" in chunk["text"]]

    assert len(parts) > 2
    assert all("<table>" in MARKDOWN.render(part) for part in parts)
    assert sum("first" in part for part in parts) == (len(parts) if is_header else 1)


def test_links_can_leave_only_their_words():
    body = (
        "<h2>See <a href=/a>this</a></h2><p><a href='/b_(c)'><code>f(a[0])</code></a> and <a href=/d><img src=/e.png "
        "alt='a map'></a>, [not](one), <code>x[1](y)</code>.<p><img src=/f.png><pre>calls[0](now)</pre>"
    )
    page = extract(body, url=URL, select="body")

    [chunk] = chunks_of(page, 2000, links=False)

    assert chunk["text"] == "## See this\n\n`f(a[0])` and a map, \\[not\\](one), `x[1](y)`.\n\n```\ncalls[0](now)\n```"


@pytest.mark.parametrize("count", [lambda text: len(text.split()) + 2, lambda text: len(text.encode()) * 2 // 3])
def test_the_callers_measure_sizes_the_chunks(count):
    for seed in range(15):
        text = Writer(seed).blocks()
        page = Page(
            url=URL, depth=0, fetched_at="", article=Article(title="", author="", published="", text=text, words=0)
        )

        parts = [chunk["text"] for chunk in chunks_of(page, 120, length=count)]

        assert re.findall(r"[A-Z]\d+x", " ".join(parts)) == re.findall(r"[A-Z]\d+x", text), seed
        assert max(map(count, parts)) <= 120, seed
        assert count(text) < 500 or max(map(count, parts)) > 90, seed


@pytest.mark.parametrize(("size", "keeps_marks"), [(22, True), (21, False)])
def test_a_quote_keeps_its_marks_if_they_leave_room_for_words(size, keeps_marks):
    parts = texts("> " + "word " * 20, size)

    assert all(part.startswith("> ") for part in parts) == keeps_marks


@pytest.mark.parametrize(("length", "is_seen"), [(500, True), (700, False)])
def test_a_cut_comes_before_a_link_that_ends_soon_after_it(length, is_seen):
    parts = texts(f"{'word ' * 180}[{'name ' * ((length + 100) // 5)}](/a) end", 1000)

    assert parts[1].startswith("[name") == is_seen
