"""A wrong guess about a page's content must not cost its text."""

import pytest

from crawler.extract.page import parse_page
from crawler.extract.parsed import Source
from tests.extract.test_article import BANNERS, STORY, links, news_page
from tests.extract.test_content import PROSE, text_of
from tests.support.articles import URL, extract

ALL = " ".join(STORY)


def filler(length):
    return f"<p>{'x' * (length - 1)}.</p>"


@pytest.mark.parametrize("name", ["class=header", "id=sidebar", "class='page comments'", "class=modal", "id=menu"])
@pytest.mark.parametrize(
    "page",
    [
        "<div {}><h1>Mooring</h1>{}</div>",
        "<div {}><h3>Mooring</h3>{}</div>",
        "<h1>Mooring</h1><div {}>{}</div>",
        "<main><h1>Mooring</h1><div><div {}>{}</div></div></main>",
    ],
)
def test_a_name_never_removes_most_of_the_text(name, page):
    html = f"<title>Mooring</title>{page.format(name, PROSE)}<div class=footer>© The Gazette</div>"

    assert text_of(html) == f"Mooring {ALL}"


@pytest.mark.parametrize("name", ["class=sidebar", "class=share"])
def test_a_name_never_removes_the_headline(name):
    html = f"<title>Ropes | Sea Log</title><div {name}><h2>Ropes</h2><p>Of hemp.</p></div><div>{PROSE}</div>"

    assert text_of(html) == f"Ropes Of hemp. {ALL}"


def test_boxes_of_one_class_hold_the_text_together():
    adverts = "".join(f"<div class=ad><p>{text}</p></div>" for text in STORY)

    assert text_of(f"<h1>For sale</h1><p>New today.</p><div>{adverts}</div>") == f"For sale New today. {ALL}"


@pytest.mark.parametrize(("length", "is_kept"), [(399, True), (401, False)])
def test_a_named_box_beside_the_text_stays_if_it_has_more_than_half(length, is_kept):
    html = f"<div>{filler(length)}</div><div class=sidebar><p>{'y' * 400}</p></div>"

    assert ("yyy" in text_of(html)) == is_kept


@pytest.mark.parametrize(
    ("box", "is_kept"),
    [
        ("<div id=comments>{}<form></form></div>", False),
        ("<div class=related><time>May</time>{}<time>June</time></div>", False),
        ("<div class=cookie-modal>{}<button>OK</button></div>", False),
        ("<div class=footer>© {}</div>", False),
        ("<div class=sidebar-right><time>May</time>{}<form></form></div>", True),
    ],
)
def test_a_long_box_goes_only_if_it_shows_that_it_is_not_the_text(box, is_kept):
    assert (ALL in text_of(f"<div><h1>Pier</h1><p>{STORY[0]}</p></div>{box.format(PROSE)}")) == is_kept


@pytest.mark.parametrize(("length", "is_kept"), [(61, True), (60, False)])
def test_a_bare_headline_takes_the_prose_beside_it(length, is_kept):
    assert ("xxx" in text_of(f"<main><h1>Pier</h1></main><aside>{filler(length)}</aside>")) == is_kept


def test_a_picture_under_the_headline_is_content_enough():
    assert text_of(f"<main><h1>Pier</h1><img src=/pier.jpg></main><aside>{PROSE}</aside>") == "Pier"


@pytest.mark.parametrize(
    ("mark", "length", "is_widened"),
    [
        ("<main>{}</main>", 301, True),
        ("<main>{}</main>", 300, False),
        ("<div class=theme-doc-markdown>{}</div>", 4901, True),
        ("<div class=theme-doc-markdown>{}</div>", 4900, False),
    ],
)
def test_a_mark_on_a_small_part_of_the_prose_is_overruled(mark, length, is_widened):
    marked = mark.format(f"<h1>Pier</h1><p>{'y' * 100}</p>")

    text = text_of(f"<nav>Home</nav>{marked}<div>{filler(length)}</div><div class=menu><a href=/>Shop</a></div>")

    assert text == f"Pier {'y' * 100}" + (f" {'x' * (length - 1)}." if is_widened else "")


def test_the_wider_answer_has_its_headings_anchors():
    found = extract(f"<main><h1>Pier</h1></main><div><h2 id=cost>Cost</h2>{PROSE}</div>")

    assert [(heading["text"], heading["anchor"]) for heading in found.outline] == [("Pier", None), ("Cost", "cost")]


@pytest.mark.parametrize(("length", "is_kept"), [(101, True), (100, False)])
def test_more_than_a_byline_between_the_headline_and_the_marked_part_is_content(length, is_kept):
    html = f"<h1>Pier</h1><div><ul>{links('Menu', 9)}</ul>{filler(length)}<article>{PROSE}</article></div>"

    assert text_of(html) == "Pier " + (f"{'x' * (length - 1)}. " if is_kept else "") + ALL


def test_a_long_manual_keeps_its_last_chapter():
    sections = "".join(f"<h2 id=s{n}>Part {n}<a href=#s{n}>¶</a></h2>{PROSE}" for n in range(50))
    last = "<h1 id=old>Older releases<a href=#old>¶</a></h1><p>Gone.</p>"

    assert text_of(f"<div><section>{sections}</section><section>{last}</section></div>").endswith(
        "Older releases Gone."
    )


def test_a_section_whose_id_repeats_its_heading_is_no_furniture():
    section = "<div class=section id=Comments><h3>2.7 Comments in scripts</h3><p>They start with a hash.</p></div>"

    assert text_of(f"<div>{PROSE}</div>{section}").endswith("They start with a hash.")


JOBS = f"<ul>{links('Job', 4)}</ul>"


@pytest.mark.parametrize(
    "extra", [JOBS, f"<ul><li>{STORY[1]} So they said.<li>Open:{JOBS}</ul>"], ids=["flat", "nested"]
)
def test_the_model_keeps_a_plain_list_of_links_amid_a_story(extra):
    text = text_of(news_page(extra=extra))

    assert "Job number 3" in text
    assert "Teaser" not in text


def test_a_themes_list_amid_a_story_still_goes():
    assert "Job" not in text_of(news_page(extra=JOBS.replace("<ul>", "<ul class=related-links>")))


@pytest.mark.parametrize(
    "canvas",
    [
        "<div class=elementor data-elementor-type=wp-page>",
        "<div class='et-l et-l--post'><div class=et_pb_section>",
        "<div class=wpb-content-wrapper><div class=vc_row>",
        "<div class=fl-builder-content-primary>",
    ],
)
def test_a_page_builders_boxes_are_all_content(canvas):
    lines = ["120 berths", "Open all year", "Power and water", "Call 555 0100", "Fair dues", "Ann Lee, skipper"]
    boxes = "".join(f"<div class=widget-{n}><div class=box>{line}</div></div>" for n, line in enumerate(lines))

    text = text_of(f"{BANNERS}{canvas}<h1>Marina</h1><div class=text>{PROSE}</div>{boxes}")

    assert text == " ".join(["Marina", *STORY, *lines])


@pytest.mark.parametrize("tag", ["<iframe src=/map />", "<script src=/a.js />", "<textarea/>"])
def test_an_empty_xhtml_element_does_not_swallow_the_page(tag):
    html = f"<html><body><nav>{tag}</nav><h1>Pier</h1>{PROSE}</body></html>\n"

    assert parse_page(Source(URL, html.encode())).article.text == "\n\n".join(["# Pier", *STORY])


def test_text_that_is_shared_among_several_main_parts_stays():
    assert text_of(f"<main><h1>Pier</h1>{filler(300)}</main><main>{PROSE}</main>").endswith(ALL)


def test_a_hidden_paragraph_and_a_glyph_of_a_higher_plane_stay_out_of_a_story():
    extra = f"<p hidden>Unseen. {STORY[0]}</p><p>{STORY[1]} Seen.<i>\U000f0339</i></p>"

    text = text_of(news_page(extra=extra))

    assert ("Seen." in text, "Unseen" in text, "\U000f0339" in text) == (True, False, False)


def test_an_image_map_with_no_end_tag_does_not_swallow_the_page():
    assert text_of(f"<h1>Pier</h1><map name=m><area href=/ alt=Home>{PROSE}") == f"Pier {ALL}"


def test_a_headline_with_no_end_tag_does_not_cost_the_page():
    assert STORY[0] in extract(f"<title>Mooring</title><h1>Mooring<main>{PROSE}</main>").plain


def test_a_name_that_a_dropped_heading_has_first_is_no_anchor_of_a_kept_one():
    menu, footer = "<nav><h2 id=tides>Menu</h2></nav>", "<footer><h2 id=ropes>Legal</h2></footer>"
    html = f"{menu}<main><h2 id=tides>Tides</h2>{PROSE}<h2 id=ropes>Ropes</h2>{PROSE}</main>{footer}"

    assert [(found["text"], found["anchor"]) for found in extract(html).outline] == [
        ("Tides", None),
        ("Ropes", "ropes"),
    ]


def test_a_named_anchor_may_wrap_its_heading():
    [heading] = extract(f"<main>{PROSE}<a name=tides><h2>Tides</h2></a>{PROSE}</main>").outline

    assert heading["anchor"] == "tides"
