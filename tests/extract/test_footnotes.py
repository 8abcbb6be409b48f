"""A footnote goes wherever its marker does."""

import pytest

from tests.extract.test_markdown import markdown
from tests.support.articles import extract

NOTE = "Or <em>so</em> they say."


@pytest.mark.parametrize(
    ("marker", "notes"),
    [
        ("<sup id=r><a href=#n>1</a></sup>", f"<hr><ol><li id=n><p>{NOTE}&nbsp;<a href=#r>↩</a></ol>"),
        ("<a href=#n>[1]</a>", f"<ol><li><a id=n></a>{NOTE}</ol>"),
        ("<sup>[<a id=r href=#n>1</a>]</sup>", f"<div id=n><a href=#r>1</a>. {NOTE}</div>"),
        ("<a name=r href=#Footnote_1>1</a>", f"<div class=note><p><a name=Footnote_1 href=#r>[1]</a> {NOTE}</div>"),
        ("<a class=footnote-reference href=#n>1</a>", f"<dl><dt id=n>1<dd>{NOTE}</dl>"),
        ("<a href=#_ftn1>[1]</a>", f"<p><a href=#_ftnref1>[1]</a> {NOTE}"),
        ("<a href='story.html#fn:é'>1</a>", f"<footer><ol><li id='fn:é'>{NOTE}</ol></footer>"),
        ("<sup><a href=#n>1</a></sup>", f"<aside hidden id=n><sup>1</sup> {NOTE}</aside>"),
        ("<sup>1</sup>", f"<p><sup>1</sup>{NOTE}"),
        ("<sup>1</sup>", f"<div class=footnotes><ol><li>{NOTE}</ol></div>"),
        (f"<label for=s></label><input id=s type=checkbox><span class=sidenote>{NOTE}</span>", ""),
    ],
)
@pytest.mark.parametrize("page", ["<main>{}{}</main>", "<main>{}</main>{}"])
def test_a_note_follows_the_text_wherever_the_page_keeps_it(page, marker, notes):
    article = extract(page.format(f"<p>It burned twice.{marker} Then it flooded.</p>", notes))

    assert article.text == "It burned twice.[^1] Then it flooded.\n\n[^1]: Or *so* they say."
    assert article.plain == "It burned twice.[^1] Then it flooded.\n\n[^1]: Or so they say."


def test_a_note_keeps_its_blocks_and_is_listed_once():
    marker = "<sup><a href=#n>4</a></sup>"
    html = f"<p>a{marker} b{marker}(c)<ol><li id=n><p>x<sup>2</sup><pre>d\n e</pre></ol><p>End"

    assert markdown(html) == "a[^4] b[^4]\\(c)\n\nEnd\n\n[^4]: x^2\n\n    ```\n    d\n     e\n    ```"


def test_notes_with_the_same_label_get_different_ones():
    html = "<p>a<a href=#fn1>1</a> b<a href=#fn2>1</a> c<a href=#fn3>*</a><p id=fn1>x<p id=fn2>y<p id=fn3>z"

    assert markdown(html) == "a[^1] b[^2] c[^3]\n\n[^1]: x\n\n[^2]: y\n\n[^3]: z"


def test_notes_may_share_a_paragraph_or_cite_each_other():
    html = "<p>a<a href=#fn1>1</a><p><a id=fn1></a>1. x <a href=#fn2>2</a><br><a id=fn2></a>2. y"

    assert markdown(html) == "a[^1]\n\n[^1]: x [^2]\n\n[^2]: y"


def test_entries_that_nothing_cites_keep_their_numbers():
    assert markdown("<p>a<a href=#n>[1]</a><ol><li id=n>x<li>y</ol>") == "a[^1]\n\n2. y\n\n[^1]: x"


def test_a_note_whose_marker_is_furniture_stays_out():
    assert extract("<nav>a<a href=#fn1>1</a></nav><main><p>Text</main><p id=fn1>x").text == "Text"


@pytest.mark.parametrize(
    "html",
    [
        "<p>See theorem <a href=#t>1</a>.<p id=t>Every ring has one.",
        "<p>See <a href=#t>[1]</a>.<h2 id=t>Rings</h2>",
        "<p>See <a href=#gone>[1]</a>.",
        "<p>It has 20 m<sup>2</sup>.<p><sup>2</sup> Rooms",
        "<p>Type [^1] there.",
    ],
)
def test_other_numbers_are_no_markers(html):
    assert "[^" not in markdown(html).replace("\\[", "")
