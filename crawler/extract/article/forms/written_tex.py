"""Find the TeX that stands in a page's prose for a script to typeset."""

import re

from crawler.extract.article.forms.formulas import formula
from crawler.extract.article.forms.markup import CODE
from crawler.extract.html import Element, Node, Text

# No part may hold its own opening sign, so that a page of those costs no more than its length.
_FORMULA = re.compile(
    r"""\$\$(?P<block>[^$]++)\$\$
    | \\\[(?P<bracket>(?:[^\\]|\\[^\[\]])++)\\\]
    | (?P<environment>\\begin\{(?P<name>equation|align|gather|eqnarray|multline|alignat)\*?\}
        (?:(?!\\(?:begin|end)\{(?:equation|align\*?\}|gather\*?\}|eqnarray|multline|alignat)).)++\\end\{(?P=name)\*?\})
    | \\\((?P<round>(?:[^\\]|\\[^()])++)\\\)
    | \$(?<![A-Za-z0-9\\$]\$)(?![\s,.)])(?P<dollar>[^$]++)(?<![\s\\(])\$(?![0-9$({]|[A-Za-z_](?![a-z]?\b))""",
    re.VERBOSE | re.DOTALL,
)
_SURELY_TEX = re.compile(r"\\[A-Za-z]{2}|[_^]\{|[\w)}]\^[\w\\]")
_WORD = re.compile(r"(?<![\w\\])(?!(?:sin|cos|tan|log|exp|max|min|mod)\b)[A-Za-z]{3}|[^\W\d_A-Za-zΑ-ω]{2}")
_AMOUNT = re.compile(r"[\d.,]+\s*[A-Za-z]{0,2}\s*[-–/+,;]")
_HAS_SIGN = './/*[text()[contains(., "$") or contains(., "\\")]]'


def read_written_tex(body: Element) -> None:
    text = body.text
    if ("$" not in text and "\\" not in text) or not any(map(_is_tex, _FORMULA.finditer(text))):
        return
    holders = body.xpath(_HAS_SIGN)
    for holder in (body, *(holders if isinstance(holders, list) else ())):
        if isinstance(holder, Element) and not holder.closest(f"{CODE}, math"):
            _join_lines(holder)
            for node in holder.children:
                if isinstance(node, Text):
                    _split(node)


def _is_tex(found: re.Match[str]) -> bool:
    """As opposed to the words between two prices or shell variables, or the brackets of a regular expression."""
    tex = found[found.lastgroup or 0]
    if found.lastgroup == "dollar" and _AMOUNT.fullmatch(tex):
        return False
    return bool(_SURELY_TEX.search(tex)) or (any(map(str.isalnum, tex)) and not _WORD.search(tex))


def _join_lines(holder: Element) -> None:
    """Editors put a `<br>` at the end of each line of a displayed formula."""
    parts = [node for node in holder if isinstance(node, Element)]
    if parts and all(part.tag == "br" for part in parts) and _FORMULA.fullmatch(holder.text.strip()):
        holder.text = "\n".join(node.data for node in holder if isinstance(node, Text))


def _split(node: Text) -> None:
    text, start = node.data, 0
    parts: list[Node] = []
    for found in filter(_is_tex, _FORMULA.finditer(text)):
        displayed = found.lastgroup not in ("round", "dollar")
        parts += [Text(text[start : found.start()]), formula(found[found.lastgroup or 0], displayed=displayed)]
        start = found.end()
    if parts:
        node.replace_with(*parts, Text(text[start:]))
