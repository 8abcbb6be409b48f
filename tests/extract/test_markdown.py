"""The Markdown is judged by what an independent CommonMark parser makes of it."""

from html import escape

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support.articles import extract

COMMONMARK = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKUP = [*"*_`~[]()<>#|\\!&-+=:.\"' a1", "<b>", "</td>", "&amp;", "1. ", "```", "---", "![", "](x)", "<!--"]
texts = st.lists(st.sampled_from(MARKUP), min_size=1, max_size=8).map("".join).filter(str.strip)


def markdown(html):
    return extract(f"<main>{html}</main>").text


def rendered(html):
    return lxml.html.fragment_fromstring(COMMONMARK.render(markdown(html)), create_parent="div")


def tags(tree):
    return [element.tag for element in tree.iterdescendants()]


def grid(html):
    assert "<t" not in markdown(html)
    return [[cell.text_content() for cell in row] for row in rendered(html).iter("tr")]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("<p>{}</p>", "p"),
        ("<p>{0}<br>{0}</p>", "p br"),
        ("<p><span>{0}</span><span>{0}</span></p>", "p"),
        ("<h3>{}</h3>", "h3"),
        ("<ul><li>{}</li></ul>", "ul li"),
        ("<blockquote>{}</blockquote>", "blockquote p"),
        ("<p>{0}<em>{0}</em>{0}</p>", "p em"),
        ("<p>{0} <b>{0}</b> <i>{0} <b>{0}</b></i> {0}</p>", "p strong em strong"),
        ("<p>{0}<code>{0}</code></p>", "p code"),
        ("<p>{0}<a href='/x'>{0}</a>{0}</p>", "p a"),
        ("<pre>{}</pre>", "pre code"),
        ("<table><tr><th>{0}<th><code>{0}</code></table>", "table thead tr th th code"),
    ],
)
@settings(max_examples=60)
@given(text=texts)
def test_text_never_turns_into_markup(template, expected, text):
    html = template.format(escape(text))

    tree = rendered(html)

    assert tags(tree) == expected.split()
    assert "".join(tree.text_content().split()) == "".join(text.split()) * template.count("{")


def test_structure_survives():
    html = (
        "<h1>A</h1><h4>B</h4><ol start=3><li>c<ul><li>d</ul><li>e<pre>f</pre></ol>"
        "<blockquote><p><strong>g</strong> <del>h</del></blockquote><hr>"
    )
    tree = rendered(html)

    assert " ".join([tag for tag in tags(tree) if tag != "p"]) == "h1 h4 ol li ul li li pre code blockquote strong s hr"
    assert tree.find("ol").get("start") == "3"


def test_emphasis_is_written_with_asterisks_except_in_code():
    assert markdown("<p><b>Note:</b> <i>(a)</i>, b") == "**Note:** *(a)*, b"
    assert markdown("<pre>a &lt;em>b&lt;/em></pre>") == "```\na <em>b</em>\n```"


def test_links_and_images_are_absolute_and_harmless():
    tree = rendered(
        "<p><a href='../a b(1).html#x y'>a</a> <a href='#top'>b</a> <a href='//u:secret@other.test/#c'>c</a>"
        " <a href='javascript:go()'>d</a> <a href='http://['>e</a> <a href=/empty></a> <code><a href=f>f</a></code>"
        "<img src=i.png alt=i><img src='data:image/gif,x' data-src=/lazy.png><img src='data:image/gif,x'>"
    )

    assert tree.xpath("//a/@href") == [
        "https://gazette.test/a%20b(1).html#x%20y",
        "https://gazette.test/news/story.html#top",
        "https://other.test/#c",
        "https://gazette.test/news/f",
    ]
    assert tree.xpath("//img/@src") == ["https://gazette.test/news/i.png", "https://gazette.test/lazy.png"]
    assert tree.text_content().split() == list("abcdef")


def test_a_linked_teaser_keeps_its_heading():
    assert markdown("<a href=/a><h2>Title</h2><p>Text</p></a>") == "## [Title](https://gazette.test/a)\n\nText"


@pytest.mark.parametrize(
    "template",
    [
        "<pre><code class='hljs language-python'>{}</code></pre>",
        "<pre class='lang-python'>{}</pre>",
        "<pre data-lang=python>{}</pre>",
        "<pre lang=python>{}</pre>",
        "<pre class='brush: python; gutter: false'>{}</pre>",
        "<div class='highlight-python notranslate'><div class=highlight><pre>{}</pre></div></div>",
        "<table><tr><td class=linenos><pre>1\n2</pre><td><pre class=language-python>{}</pre></table>",
    ],
)
def test_code_keeps_its_language_and_white_space(template):
    html = template.format("  if a:<br>\t<span class='token comment'># ```</span>\n\n  b")

    (code,) = rendered(html).iter("code")

    assert (code.get("class"), code.text) == ("language-python", "  if a:\n\t# ```\n\n  b\n")
    assert extract(html).plain == "  if a:\n\t# ```\n\n  b"


def test_spanning_cells_leave_the_others_in_their_columns():
    html = (
        "<table><caption>Prices</caption><tr><th colspan=2>a<th>b"
        "<tr><td rowspan=2>c<td>d<td><p>e<p>f<tr><td><pre>g</pre><td>h<tr><td colspan=99>i</table>"
    )

    assert grid(html) == [["a", "", "b"], ["c", "d", "e f"], ["", "g", "h"], ["i", "", ""]]
    assert markdown(html).startswith("Prices\n\n|")


def test_rows_of_different_lengths_lose_no_cell():
    assert grid("<table><tr><th>a<tr><td>b<td>c<tr><td>d</table>") == [["a", ""], ["b", "c"], ["d", ""]]


def test_a_layout_table_becomes_blocks():
    html = "<table><tr><td><h1>Title</h1><p>Text<table><tr><td>a<td>b</table><td>Side</table>"

    assert markdown(html) == "# Title\n\nText\n\n| a | b |\n| --- | --- |\n\nSide"


def test_definition_lists_keep_each_term_before_its_definition():
    assert markdown("<dl><dt>a<dd>b<dt>c<dd><p>d<pre>e</pre></dl>") == "a\n\nb\n\nc\n\nd\n\n```\ne\n```"


@pytest.mark.parametrize("block", ["<pre>{}</pre>", "<div style='white-space: pre'>{}</div>"])
def test_a_carriage_return_does_not_end_nested_code(block):
    tree = rendered(f"<blockquote>{block.format('a&#13;&lt;b>b&#13;&#10;c')}</blockquote>")

    assert tags(tree) == ["blockquote", "pre", "code"]
    assert tree.findtext(".//code") == "a <b>b\nc\n"


def test_kept_white_space_within_a_sentence_is_not_code():
    assert markdown("<p>One <span style='white-space:pre'>and</span> two") == "One and two"


def test_an_image_with_only_a_srcset_takes_its_first_url():
    assert rendered("<p>a<img srcset='/w,1.png, /b.png 2x'>").xpath("//img/@src") == ["https://gazette.test/w,1.png"]


def test_unusual_spaces_are_written_as_themselves_and_spacers_are_left_out():
    page = "<p>&nbsp;<h2>1.&nbsp;Tides</h2><p>&nbsp; &nbsp;<p>&emsp;High water.<p>&nbsp;"

    assert markdown(page) == "## 1.\xa0Tides\n\n\u2003High water."
    assert rendered("<p>Write &amp;#160; for it.</p>").text_content().strip() == "Write &#160; for it."
