"""A formula comes out once, as TeX; what only looks like one stays text."""

from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.extract.test_markdown import markdown, rendered, tags
from tests.support.articles import extract

HALF = "<mfrac><mn>1</mn><mn>2</mn></mfrac>"
ANNOTATED = rf"<semantics>{HALF}<annotation encoding='application/x-tex'>\frac{{1}}{{2}}</annotation></semantics>"
KATEX_BOXES = (
    "<span class=katex-html aria-hidden=true><span class=mfrac><span class='vlist-t vlist-t2'><span class=vlist>"
    "<span>2</span><span><span class=frac-line></span></span><span>1</span></span></span></span></span>"
)
GLYPH = "<g data-mml-node=mn><use data-c={}></use></g>"
LETTER = "<mjx-mn><mjx-c class=mjx-c{}></mjx-c></mjx-mn>"


@pytest.mark.parametrize(
    "html",
    [
        r"\(\frac{1}{2}\)",
        r"$\frac{1}{2}$",
        r"<span class='math inline'>\frac{1}{2}</span>",
        r"<span class=MathJax_Preview>½</span><span class=MathJax>12</span><script type=math/tex>\frac{1}{2}</script>",
        f"<math>{HALF}</math>",
        f"<span class=katex><span class=katex-mathml><math>{ANNOTATED}</math></span>{KATEX_BOXES}</span>",
        f"<span class=katex>{KATEX_BOXES}</span>",
        f"<mjx-container><svg></svg><mjx-assistive-mml><math>{HALF}</math></mjx-assistive-mml></mjx-container>",
        "<mjx-container><svg><g data-mml-node=math><g data-mml-node=mfrac>"
        f"{GLYPH.format(31)}{GLYPH.format(32)}</g></g></svg></mjx-container>",
        f"<mjx-container><mjx-math><mjx-mfrac><mjx-num>{LETTER.format(31)}</mjx-num>"
        f"<mjx-den>{LETTER.format(32)}</mjx-den></mjx-mfrac></mjx-math></mjx-container>",
        r"<span class=mwe-math-element><span style='display: none'><math alttext='{\displaystyle \frac{1}{2}}'>"
        r"</math></span><img src=/half.svg alt='{\displaystyle \frac{1}{2}}'></span>",
        r"<img src=/half.png alt='\frac{1}{2}'>",
        "<img src='/latex.php?latex=%5Cfrac%7B1%7D%7B2%7D&bg=fff'>",
    ],
)
def test_an_inline_formula(html):
    article = extract(f"<main><p>Take {html} of it.</main>")

    assert article.text == article.plain == r"Take $\frac{1}{2}$ of it."


@pytest.mark.parametrize(
    "html",
    [
        "<p>$$a_1 *\n b_2$$</p>",
        "<p>\\[<br>a_1 * % a remark<br>b_2<br>\\]</p>",
        r"<div class=arithmatex>\[a_1 * b_2\]</div>",
        "<script type='math/tex; mode=display'>a_1 * b_2</script>",
        "<table class=ltx_eqn_table><tr><td><td><math display=block alttext='a_1 * b_2'></math><td></table>",
    ],
)
def test_a_displayed_formula_is_a_paragraph(html):
    assert markdown(f"Before{html}after") == "Before\n\n$$a_1 * b_2$$\n\nafter"


@pytest.mark.parametrize(
    ("mathml", "tex"),
    [
        ("<mi>π</mi><msup><mi>r</mi><mn>2</mn></msup><mo>≤</mo><mi>ℝ</mi>", r"\pi r^{2}\leq\mathbb{R}"),
        ("<msup><mrow><mi>a</mi><mi>b</mi></mrow><mi>n</mi></msup>", "{ab}^{n}"),
        ("<mroot><mi>x</mi><mn>3</mn></mroot><msqrt><mi>a</mi><mi>b</mi></msqrt>", r"\sqrt[3]{x}\sqrt{ab}"),
        ("<munderover><mo>∑</mo><mi>i</mi><mi>n</mi></munderover>", r"\sum_{i}^{n}"),
        ("<mi>sin</mi><mo>\u2061</mo><mover><mi>x</mi><mo>^</mo></mover>", r"\sin\hat{x}"),
        ("<mo>{</mo><mtext>5% of $a</mtext><mo>}</mo>", r"\{\text{5\% of \$a}\}"),
        ("<mfenced><mi>a</mi><mi>b</mi></mfenced>", "(a,b)"),
        ("<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>", "{}_{6}^{14}C"),
        (
            "<mo>[</mo><mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr><mtr><mtd>3</mtd><mtd>4</mtd></mtr></mtable><mo>]</mo>",
            r"\begin{bmatrix}1 & 2 \\ 3 & 4\end{bmatrix}",
        ),
        ("<msup><mi>x</mi></msup>", "x"),
    ],
)
def test_mathml_becomes_tex(mathml, tex):
    assert markdown(f"<p><math>{mathml}</math>") == f"${tex}$"


@pytest.mark.parametrize("text", ["From $5 to $10.", "$5-$10 and $1,000/$2,000", "It costs 5$ or 6 $."])
def test_prices_stay_as_they_are(text):
    assert markdown(f"<p>{text}") == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Set $HOME/$USER first", r"Set \$HOME/\$USER first"),
        ("Rated $$, or $$$", r"Rated \$\$, or \$\$\$"),
        ("Pay $5 for ($x^2$)", r"Pay \$5 for ($x^2$)"),
        (r"Group with \( and \)", r"Group with \\( and \\)"),
        ("<code>$x^2$</code>", "`$x^2$`"),
        ("<span class=math>Algebra</span>", "Algebra"),
        (r"<img src=/a.png alt='C:\photos\mill'>", r"![C:\\photos\\mill](https://gazette.test/a.png) ."),
    ],
)
def test_what_is_no_formula_cannot_be_read_as_one(text, expected):
    assert markdown(f"<p>{text} .").removesuffix(" .") == expected.removesuffix(" .")


def test_a_bar_in_a_formula_does_not_end_its_cell():
    assert markdown(r"<table><tr><th>\(|x|\)<th>b</table>").startswith(r"| $\vert{}x\vert{}$ | b |")


@settings(max_examples=100)
@given(st.lists(st.sampled_from(["<b>", "<!--", "[a](b)", "![a](b)", "`", "\n\n# ", "$", "\\", "x"]), min_size=1))
def test_a_formula_cannot_carry_markup(parts):
    assert tags(rendered(f'<p>a <math alttext="{escape("".join(parts))}"></math> b')) == ["p"]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("10<sup>-3</sup>, n<sup>k+1</sup>, H<sub>2</sub>O, Na<sup>+</sup>", "10^-3, n^{k+1}, H_2O, Na^+"),
        ("<sup>14</sup>C and 2<sup>3</sup>4", "^{14}C and 2^{3}4"),
        ("the 21<sup>st</sup> Acme<sup>®</sup>", "the 21st Acme®"),
    ],
)
def test_raised_and_lowered_text_stays_apart_from_its_base(html, expected):
    article = extract(f"<main><p>{html}</main>")

    assert article.text == article.plain == expected


@pytest.mark.parametrize(
    "html",
    [
        "<math>" + "<mfrac><mi>a</mi>" * 2000,
        "<span class=katex><span class=katex-html>" + "<span class=mfrac><span class=vlist><span>" * 100 + "a",
    ],
    ids=["mathml", "katex"],
)
def test_a_bottomless_formula_ends(html):
    assert markdown(f"<p>Take {html}").startswith("Take $")
