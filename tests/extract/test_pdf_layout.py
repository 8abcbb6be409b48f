import shutil
import subprocess

import pytest

from crawler.extract.documents import read_document
from crawler.extract.pdf import bidi
from tests.support.documents import drawn, pdf
from tests.support.needs import require

PROSE = "The tide came in at noon and lifted every boat along the"
RIGHT_TO_LEFT = [
    "בשנת 2024 הגיעו 15 ספינות (מסוג Blue Star) לנמל, וזה הכל.",
    "لا سلام في عام 2024 مع السفينة الآن.",
]


def markdown(body):
    return read_document(body, "application/pdf", None, "https://a.test/a.pdf", "markdown")[0].text


def row(y, *cells):
    return "".join(drawn(20 + 80 * column, y, cell) for column, cell in enumerate(cells) if cell)


def test_fonts_and_places_give_headings_lists_tables_and_code():
    page = (
        drawn(20, 570, "Harbour", 20)
        + drawn(20, 545, PROSE)
        + drawn(20, 533, "quay, as the old pilot had told us over break-")
        + drawn(20, 521, "fast.")
        + drawn(20, 490, "1. Cargo", 14, "B")
        + "".join(
            drawn(x, y, f"\\267 {text}") for x, y, text in [(20, 470, "Tea"), (40, 458, "Green"), (20, 446, "Salt")]
        )
        + drawn(20, 420, "Fees", font="B")
        + row(400, "Ship", "Tons", "Fee")
        + row(386, "Alba", "", "4.50")
        + drawn(20, 372, "Brio of")
        + drawn(20, 360, "Genoa")
        + row(372, "", "300", "9.00")
        + drawn(20, 330, "if late:", font="C")
        + drawn(32, 318, "pay <b>", font="C")
        + drawn(20, 290, "3. Moor")
        + drawn(20, 278, "4. Unload")
    )

    assert markdown(pdf(page)).split("\n\n") == [
        "# Harbour",
        f"{PROSE} quay, as the old pilot had told us over breakfast.",
        "## 1. Cargo",
        "- Tea\n  - Green\n- Salt",
        "### Fees",
        "| Ship | Tons | Fee |\n| --- | --- | --- |\n| Alba |  | 4.50 |\n| Brio of Genoa | 300 | 9.00 |",
        "```\nif late:\n  pay <b>\n```",
        "3. Moor\n4. Unload",
    ]


def test_a_paragraph_goes_on_past_running_heads_and_page_numbers():
    pages = [
        drawn(20, 580, "Port notes") + drawn(20, 500, PROSE) + drawn(20, 20, f"Page {n} of 4") for n in range(1, 5)
    ]
    pages = [page.replace("noon", hour) for page, hour in zip(pages, ["four", "five", "nine", "noon"], strict=True)]

    text = markdown(pdf(*pages))

    assert text.startswith("Port notes\n\nThe tide came in at four and lifted every boat along the The tide")
    assert (text.count("Port notes"), text.count("Page"), text.count("The tide")) == (1, 0, 4)


def test_rows_of_figures_at_the_pages_ends_are_no_page_numbers():
    pages = ["".join(row(60 - 12 * n, f"{n}", f"{page}") for n in range(3)) for page in range(4)]

    assert sum(map(str.isdecimal, markdown(pdf(*pages)).split())) == 24


def test_a_dash_or_a_number_in_a_sentence_begins_no_list():
    page = drawn(20, 500, PROSE) + drawn(20, 488, f"- {PROSE}") + drawn(20, 476, "12. That was all.")

    assert markdown(pdf(page)) == f"{PROSE} - {PROSE} 12. That was all."


def test_an_exponent_does_not_join_its_base():
    assert markdown(pdf("BT /F 10 Tf 20 500 Td (Some 10) Tj /F 6 Tf 4 Ts (3) Tj /F 10 Tf 0 Ts ( tons) Tj ET")) == (
        "Some 10³ tons"
    )


def test_a_figure_that_is_centred_beside_two_lines_is_neither_raised_nor_mixed_into_them():
    page = row(400, "Ship", "Cargo", "Tons") + row(380, "Alba") + row(385, "", "Tea and") + row(374, "", "sea salt")

    assert markdown(pdf(page + row(380, "", "", "54"))).endswith("| Alba | Tea and sea salt | 54 |")


def test_columns_are_read_one_after_the_other_as_running_text():
    halves = ["the tide came in at noon and lifted it", "all the boats lay high beside the quay"]
    columns = [drawn(x, 500 - 12 * n, half) for x, half in zip((20, 210), halves, strict=True) for n in range(4)]

    text = markdown(pdf(drawn(20, 550, f"{PROSE} old harbour wall, and so on.") + "".join(columns)))

    assert text.split("\n\n")[1:] == [" ".join([halves[0]] * 4 + [halves[1]] * 4)]


def test_a_page_that_is_drawn_sideways_is_read_like_any_other():
    page = row(100, "Ship", "Tons", "Fee") + row(86, "Alba", "120", "4.50")

    assert markdown(pdf(f"0 1 -1 0 300 0 cm {page}")) == markdown(pdf(page))


@pytest.mark.parametrize(
    ("as_drawn", "as_read"),
    [
        (".םלוע םולש", "שלום עולם."),
        ("םיבוט (Blue Star) םע 12.5% 2024 תנשב", "בשנת 2024 12.5% עם (Blue Star) טובים"),
        ("םיבוט )דואמ( םימי", "ימים (מאוד) טובים"),
        ("We say םלוע םולש to all of them", "We say שלום עולם to all of them"),
    ],
)
def test_glyphs_drawn_from_the_left_are_put_in_reading_order(as_drawn, as_read):
    glyphs = [
        bidi.Glyph(letter, 5 * place, 5 * place + 5, as_drawn.count(" ", 0, place), -1)
        for place, letter in enumerate(as_drawn)
        if letter != " "
    ]

    words, _ = bidi.read(glyphs, 10, page_is_rtl=False)

    assert " ".join(word.text for word in words) == as_read


@pytest.mark.browser
def test_a_page_that_a_browser_printed_keeps_its_structure_and_its_reading_order(tmp_path):
    require(shutil.which("chromium"), "chromium")
    (tmp_path / "in.html").write_text(
        "<meta charset=utf-8><body style='font-family: DejaVu Sans'><h1>Port</h1>"
        "<p>See <a href=https://tides.test/>the tides</a> or &lt;b&gt;<ul><li>Tea<ul><li>Green</ul><li>Salt</ul>"
        "<h3>Fees</h3><table border=1><tr><th>Ship<th>Tons<th>Fee<tr><td colspan=2>All<td>4"
        "<tr><td>Cora<td><td>2</table>" + "".join(f"<p dir=rtl>{line}" for line in RIGHT_TO_LEFT)
    )
    flags = ["--headless", "--no-sandbox", "--no-pdf-header-footer", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = ["chromium", *flags, f"--user-data-dir={tmp_path}", "--print-to-pdf=out.pdf", "in.html"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=90)

    assert markdown((tmp_path / "out.pdf").read_bytes()).split("\n\n") == [
        "# Port",
        "See [the tides](https://tides.test/) or \\<b>",
        "- Tea\n  - Green\n- Salt",
        "### Fees",
        "| Ship | Tons | Fee |\n| --- | --- | --- |\n| All |  | 4 |\n| Cora |  | 2 |",
        *RIGHT_TO_LEFT,
    ]
