import subprocess
import sys
from pathlib import Path

import pytest

from crawler.extract.article.words import count_words
from tests.support.articles import extract
from tests.support.needs import ROOT, require

STORY = [
    "The harbour council voted on Tuesday to rebuild the northern pier, which storms have closed three times.",
    "Engineers told the meeting that the timber piles, driven more than a century ago, could not be repaired again.",
    "Fishing crews will land their catch at the southern quay for two seasons, and ferry times are expected to change.",
    "The work, which should cost four million, will be paid for by a regional grant and a rise in mooring fees.",
]
SOFTWARE = "<meta property=og:type content=article><script src=//cdn.test/app.js></script>"
BANNERS = "".join(f"<div class=strip-{n}><a href=/{n}>Offer {n}</a></div>" for n in range(45))


def links(label, count):
    return "".join(f"<li><a href=/{label}/{n}>{label} number {n}</a></li>" for n in range(count))


def news_page(paragraphs=STORY, menu="Section", extra=""):
    """Enough templating for the model to be asked."""
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return f"""<title>Pier to be rebuilt | Gazette</title>{SOFTWARE}
    <div class=top-bar><nav><ul>{links(menu, len(menu))}</ul></nav></div>
    <div class=cookie-banner><p>We use cookies to improve your visit. Read our privacy policy.</p></div>
    <div class=page><div class=row><div class=col-8><div class=post><h1>Pier to be rebuilt</h1>
      <div class=share-tools><a href=/s>Share on Facebook</a></div>
      <div class=story-body>{body}{extra}{"<p>" + paragraphs[0] + " Again.</p>" if extra else ""}</div></div>
      <div class=related-posts><h3>Related stories</h3><ul>{links("Teaser", 4)}</ul></div></div>
    <div class=sidebar><div class=widget><h3>Newsletter</h3><p>Sign up for our daily email.</p></div></div>
    </div></div><footer>All rights reserved</footer>"""


@pytest.mark.parametrize("head", ["", SOFTWARE])
@pytest.mark.parametrize("wrapper", ["{}", "<main>{}</main>", "<article>{}</article>", "<div id=content>{}</div>"])
@pytest.mark.parametrize(
    "page",
    [
        "<nav><a href=/>Home</a></nav>{}<footer>12:00:01</footer>",
        "<div class=menu>Menu <a href=/>Home</a></div>{}<div id=footer>Token 8f3a</div>",
        "<header><a href=/>Shop</a> Tuesday</header><aside><p>Offers</p></aside>{}<p class=clock>12:00</p>",
        "<ul><li><a href=/>Home</a><li><a href=/a>About</a></ul>{}<div class=site-sidebar><p>Offers</div>",
        "<div class='page has-sidebar'>{}<form><input type=hidden value=8f3a><button>Buy</button></form></div>",
        "<header><h1><a href=/>Shop</a></h1></header>{}<div style='display: none'>8f3a</div>",
    ],
)
def test_a_short_page_keeps_its_body_and_nothing_else(head, wrapper, page):
    body = "<h1>Kettle</h1><p>€ 25</p><ul><li>steel</ul><table><tr><td>Litres<td>2</table>"

    assert " ".join(extract(head + page.format(wrapper.format(body))).plain.split()) == "Kettle € 25 steel Litres 2"


@pytest.mark.parametrize("head", ["", SOFTWARE])
@pytest.mark.parametrize("heading", ["", "<h1>Archive</h1>"])
def test_a_list_of_links_is_an_archive_page_s_content(head, heading):
    found = extract(f"{head}<nav><a href=/>Home</a></nav>{heading}<ul>{links('Post', 300)}</ul>")

    assert found.plain.count("Post number") == 300
    assert "Home" not in found.plain


@pytest.mark.parametrize(
    "html",
    [
        "",
        "<nav><a href=/>Home</a></nav><footer>Imprint</footer>",
        "<div class=menu><a href=/>Home</a></div>",
        "<body><noscript>You need JavaScript to run this app.</noscript><div id=root></div><script src=/a.js></script>",
        "<frameset><frame src=a.html></frameset>",
    ],
)
def test_a_page_without_content_gives_none(html):
    found = extract(html)

    assert (found.text, found.plain, found.words) == ("", "", 0)


def test_a_manual_s_section_may_be_about_furniture():
    section = "<section id={0}><h2>{0}<a href=#{0}>¶</a></h2><p>About it.</p></section>"
    html = f"<main><h1>Manual</h1>{section.format('cookies')}{section.format('comments')}</main>"

    assert " ".join(extract(html).plain.split()) == "Manual cookies About it. comments About it."


def test_names_that_only_resemble_furniture_lose_nothing():
    html = (
        "<header>Shop</header><div><header><h2>Kettle</h2></header><p class=promo-price>25</p>"
        "<div class=card-header>Steel</div><aside class=footnote>Unboxed</aside></div>"
    )

    assert extract(html).plain.split() == ["Kettle", "25", "Steel", "Unboxed"]


def test_a_menu_that_is_never_closed_does_not_take_the_page_with_it():
    assert extract("<nav><a href=/>Home</a><main><p>Text</p></main>").plain == "Text"


def test_the_model_finds_the_story_in_a_cluttered_page():
    lines = extract(news_page()).plain.split("\n\n")

    assert [line for line in lines if line != "Pier to be rebuilt"] == STORY


def test_the_model_keeps_code_tables_and_pictures_inside_a_story():
    extra = "<pre>a = 1\n  b = 2</pre><figure><img src=/p.jpg></figure><table><tr><th>x<th>y<tr><td><td>1</table>"

    text = extract(news_page(extra=extra)).text

    assert "```\na = 1\n  b = 2\n```\n\n![](https://gazette.test/p.jpg)\n\n| x | y |\n| --- | --- |\n|  | 1 |" in text


def test_the_model_keeps_a_heading_with_its_section_and_a_callout_whole():
    extra = (
        f"<h2>Related works</h2><p>{STORY[1]} So they said.</p><pre>tide --next</pre>"
        "<div class='admonition warning'><p class=admonition-title>Mind</p><p>It is deep.</p><p>Stay out.</p></div>"
    )

    text = " ".join(extract(news_page(extra=extra)).plain.split())

    assert text.startswith("Pier to be rebuilt")
    assert f"Related works {STORY[1]} So they said. tide --next Mind It is deep. Stay out." in text


def test_the_model_reads_languages_without_spaces():
    story = [
        f"港の議会は火曜日、嵐で{n}度閉鎖された北の桟橋を建て直すことを決めた。技術者は、古い杭はもう修理できないと説明した。"
        for n in "一二三四"
    ]

    found = extract(news_page(story))

    assert all(paragraph in found.plain for paragraph in story)
    assert "cookies" not in found.plain


def test_plain_text_is_the_same_under_any_menu_url_and_format():
    plain = extract(news_page(), "plain")
    others = [extract(news_page(menu="Another menu"), "markdown", "http://copy.test/"), extract(news_page(), "none")]

    assert [other.plain for other in others] == [plain.text] * 2
    assert others[1].text == ""


@pytest.mark.parametrize(
    ("text", "words"), [("", 0), (" it's  two\n", 2), ("naïve — café", 3), ("今天下雨。OK", 5), ("ภาษาไทยง่ายมาก", 3)]
)
def test_words_are_counted_in_any_script(text, words):
    assert count_words(text) == words


@pytest.mark.parametrize(
    "html", ["<h1>A</h1><p>b", f"{SOFTWARE}{BANNERS}<main><h1>A</h1><p>b"], ids=["plain", "marked"]
)
def test_a_plain_page_loads_neither_numpy_nor_a_file_reader(html):
    program = (
        "import sys, crawler.extract.documents; from tests.support.articles import extract;"
        "print(extract(sys.argv[1]).words, {'numpy', 'pypdfium2', 'markdown_it'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", program, html], cwd=ROOT, text=True) == "2 set()\n"


@pytest.mark.parametrize("count", [3_000, 30_000], ids=["model", "rules"])
@pytest.mark.parametrize("opening", ["<div class=a>", "<b>", "<ul><li>", "<table><tr><td colspan=999>"])
def test_deep_nesting_loses_no_text(opening, count):
    assert STORY[0] in extract(news_page() + opening * count).text


@pytest.mark.parametrize(
    ("path", "kept", "dropped"),
    [
        ("postgresql-doc-15/html/sql-abort.html", "```\nABORT [ WORK | TRANSACTION ]", "Prev"),
        ("python3.11-doc/html/library/glob.html", "```python3\n>>> import glob\n", "Previous topic"),
        ("openjdk-17-doc/api/java.base/java/io/Flushable.html", "# Interface Flushable", "Report a bug"),
    ],
)
def test_manuals_are_kept_without_their_navigation(path, kept, dropped):
    page = Path("/usr/share/doc", path)
    require(page.exists(), page)
    html = page.read_text()

    text = extract(html).text

    assert extract(html.replace("</head>", f"{SOFTWARE}</head>")).text == text
    assert kept in text
    assert dropped in html
    assert dropped not in text


def test_the_model_keeps_a_products_price():
    page = news_page().replace("</h1>", '</h1><div class="buy"><span class="price">$19.99</span></div>', 1)

    assert "$19.99" in extract(page).plain


def test_an_exponent_stays_apart_from_its_number():
    assert extract("<p>About 10<sup>2</sup> on the 3<sup>rd</sup>.").plain == "About 10^2 on the 3rd."
