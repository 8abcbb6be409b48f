"""Replace each typeset formula with its TeX, once."""

import re
from urllib.parse import unquote, unquote_plus

from crawler.extract.article.normalize import katex
from crawler.extract.article.normalize.markup import Markup
from crawler.extract.article.normalize.mathml import to_tex
from crawler.extract.html import Element, Text

# Each holds one formula, in several forms at once, or as TeX for a script to typeset.
_WRAPPERS = (
    "katex", "katex-display", "mwe-math-element", "math", "arithmatex", "math-inline", "math-display", "math-block",
    "math-container", "js-inline-math", "js-display-math", "MathJax", "MathJax_Display", "MathJax_SVG", "MathJax_CHTML",
    "latex", "tex", "ql-img-inline-formula", "ql-img-displayed-equation", "formulaInl", "formulaDsp", "ztext-math",
)  # fmt: skip
_MATHJAX_2_OUTPUT = "[class*=MathJax]"
_DISPLAYED = (
    "div, [display=block], [display=true], [mode=display], [type*=display], [block], .display, .katex-display, "
    ".math-display, .math-block, .js-display-math, .mwe-math-fallback-image-display, .formulaDsp, "
    ".ql-img-displayed-equation"
)
_SOURCE_ATTRIBUTES = ("data-tex", "data-latex", "data-math", "data-formula", "alttext")
_DELIMITED = re.compile(r"\$\$(.+)\$\$|\\\[(.+)\\\]|\$(.+)\$|\\\((.+)\\\)|(\\begin\{.+\})", re.DOTALL)
_DISPLAY_SIGNS, _ENVIRONMENT = (1, 2), 5  # Groups of `_DELIMITED`.
_CLOSING_SIGN = re.compile(r"(?<!\\)(?:\$|\\[)\]])")
_STYLED = re.compile(r"\{\\(?:display|text)style (.*)\}", re.DOTALL)
_COMMENT = re.compile(r"(?<!\\)%.*\n?")
_TEX_IN_URL = re.compile(r"(?:[?&](?:latex|tex|chl|math|formula|eq)=|\?(?![a-z]+=)|/)([^&/?]*%5C[^&]*)", re.IGNORECASE)
_FORMULA_SERVICE = re.compile(r"tex|math|formula|equation|cht=tx")
_COMMAND = re.compile(r"\\[A-Za-z]{2,}")
_FILE_PATH = re.compile(r"[A-Za-z]:\\|\\\\\w+\\|\.(?:png|jpe?g|gif|svg|webp)$", re.IGNORECASE)


def formula(tex: str, *, displayed: bool) -> Element:
    """The plain form. It is on one line, so that it can stand in a cell, a heading or a quote."""
    tex = " ".join((_COMMENT.sub(" ", tex) if "\n" in tex.strip() else tex).replace("\0", "").split())
    if styled := _STYLED.fullmatch(tex):  # MediaWiki wraps every formula in this.
        tex = styled[1].strip()
    if tex.endswith("\\") and not tex.endswith("\\\\"):  # It was a TeX space, and would now escape the dollar sign.
        tex += ","
    if tex in ("\\begingroup", "\\endgroup"):  # They only limit the reach of a forum post's macros.
        tex = ""
    sign = "$$" if displayed else "$"
    return Element("math", {"display": "block"} if displayed else None, [Text(f"{sign}{tex}{sign}" if tex else "")])


def read_formulas(markup: Markup) -> None:
    for script in markup.with_tag("script", '[type^="math/tex"]'):
        while isinstance(typeset := script.previous_sibling, Element) and typeset.matches(_MATHJAX_2_OUTPUT):
            typeset.decompose()
        tex = script.text.replace("% <![CDATA[", "").replace("%]]>", "")
        script.replace_with(formula(tex, displayed=script.matches(_DISPLAYED)))
    for found in (
        markup.with_class(_WRAPPERS),
        markup.with_tag("mjx-container"),
        markup.with_tag("d-math"),
        markup.with_tag("math"),
        markup.with_attribute("img"),
    ):
        for element in found:
            _replace(element)


def _replace(element: Element) -> None:
    if number := element.select_one(":scope > .eqno"):  # Sphinx
        element.insert_after(number)
    tex = _source(element)
    if not tex or not tex.strip():
        return
    displayed = element.matches(_DISPLAYED) or element.select_one(_DISPLAYED.removeprefix("div, ")) is not None
    if delimited := _DELIMITED.fullmatch(tex.strip()):
        tex = delimited[form := delimited.lastindex or 0]
        displayed = form in _DISPLAY_SIGNS or (form == _ENVIRONMENT and (displayed or "matrix" not in tex))
    if number and (tag := number.text.strip().strip("()¶#")):
        tex += rf" \tag{{{tag}}}"
        number.decompose()
    plain = formula(tex, displayed=displayed)
    if element.tag in ("div", "p", "td", "li", "dd"):
        element.clear()
        element.append(plain)
    else:
        element.replace_with(plain)


def _source(element: Element) -> str | None:
    """None if the element turns out not to be one formula."""
    if tex := next(filter(None, map(element.attr, _SOURCE_ATTRIBUTES)), None):
        return tex
    if element.tag == "img":
        return _picture_source(element, is_sure=any(map(element.has_class, _WRAPPERS)))
    if element.tag == "math":
        annotation = element.select_one(":scope > semantics > annotation[encoding*=tex i]:not([encoding^=text])")
        return (annotation and annotation.text.strip()) or to_tex(element)
    if element.tag == "mjx-container" or element.matches(".katex, .katex-display, .mwe-math-element, [class*=MathJax]"):
        return _typeset_source(element)
    text = element.text.strip()
    if not text and len(pictures := element.select("img")) == 1:
        return _picture_source(pictures[0], is_sure=element.matches(".math, .arithmatex"))
    return None if element.select_one(":not(br)") else _written_source(element, text)


def _typeset_source(wrapper: Element) -> str | None:
    if math := wrapper.select_one("math, mjx-math, [data-mml-node=math]"):
        math = wrapper.select_one("math") or math
        return _source(math) if math.tag == "math" else math.attr("data-latex") or to_tex(math)
    if boxes := wrapper.select_one(".katex-html"):
        return katex.to_tex(boxes)
    if picture := wrapper.select_one("img"):
        return picture.attr("alt")
    return None if wrapper.select_one("*") else _written_source(wrapper, wrapper.text.strip())


def _written_source(element: Element, text: str) -> str | None:
    """A class named `math` may be a school subject, so the text must look like TeX."""
    if element.closest("pre") or (element.tag == "code" and not element.matches(".math-inline, .math-display")):
        return None
    if delimited := _DELIMITED.fullmatch(text):
        form = delimited.lastindex or 0
        holds_several = form != _ENVIRONMENT and _CLOSING_SIGN.search(delimited[form])
        return None if holds_several else text
    is_sure = element.matches("d-math, .math-inline, .math-display, .math.inline, .math.display, .arithmatex")
    return text if (is_sure or _COMMAND.search(text)) and "$" not in text and "\\(" not in text else None


def _picture_source(picture: Element, *, is_sure: bool) -> str | None:
    text, address = (picture.attr("alt") or "").strip(), picture.attr("src") or ""
    is_delimited = _DELIMITED.fullmatch(text) and not text[1].isdecimal()
    if text and (is_sure or is_delimited or (_COMMAND.search(text) and not _FILE_PATH.search(text))):
        return text
    if _FORMULA_SERVICE.search(address) and (named := _TEX_IN_URL.search(address[:2000])):
        tex = unquote_plus(named[1]) if "=" in named[0].removesuffix(named[1]) else unquote(named[1])
        return None if _FILE_PATH.search(tex) else tex
    return None
