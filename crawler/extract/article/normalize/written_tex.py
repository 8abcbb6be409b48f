"""Find the TeX that stands in a page's prose for a script to typeset."""

import re

from crawler.extract.article.normalize.formulas import formula
from crawler.extract.article.normalize.markup import holders_of
from crawler.extract.html import Element, Node, Text
from crawler.extract.tree import elements_in

# A formula cannot contain its opening sign. This keeps the search linear on a page full of such signs.
_WITH_DOLLARS = re.compile(
    r"""\$(?: \$(?P<block>[^$]++)\$\$
    | (?<![A-Za-z0-9\\$]\$)(?![\s,.)])(?P<dollar>[^$]++)(?<![\s\\(])\$(?![0-9$({]|[A-Za-z_](?![a-z]?\b)) )""",
    re.VERBOSE,
)
_ENVIRONMENT = r"\{(?:equation|align|gather|eqnarray|multline|alignat)\*?\}"
_WITH_BACKSLASHES = re.compile(
    rf"""\\(?: \[(?P<bracket>(?:[^\\]|\\[^\[\]])++)\\\]
    | \((?P<round>(?:[^\\]|\\[^()])++)\\\)
    | begin{_ENVIRONMENT}(?:[^\\]|\\(?!(?:begin|end){_ENVIRONMENT}))++\\end{_ENVIRONMENT} )""",
    re.VERBOSE,
)
_FORMULA = re.compile(f"{_WITH_DOLLARS.pattern}|{_WITH_BACKSLASHES.pattern}", re.VERBOSE)
_SURELY_TEX = re.compile(r"\\[A-Za-z]{2}|[_^]\{|[\w)}]\^[\w\\]|\b[A-Za-z]_\w\b")
_WORD = re.compile(r"(?<![\w\\])(?!(?:sin|cos|tan|log|exp|max|min|mod)\b)[A-Za-z]{3}|[^\W\d_A-Za-zΑ-ω]{2}")
_PROSE = re.compile(r'^[,.;]|"|(?:^|\s)(?:or|to|is|of|in|at)(?:\s|$)')
_AMOUNT = re.compile(r"[\d.,]+\s*[A-Za-z]{0,2}\s*[-–/+,;]")


def read_written_tex(body: Element, text: str) -> None:
    """`text` is the body's."""
    # A pattern that starts with one fixed character is searched far faster than their union.
    patterns = (pattern for sign, pattern in (("$", _WITH_DOLLARS), ("\\", _WITH_BACKSLASHES)) if sign in text)
    if any(_is_tex(found) for pattern in patterns for found in pattern.finditer(text)):
        for holder in holders_of(body, "$", "\\"):
            _join_lines(holder)
            for node in holder.children:
                if isinstance(node, Text):
                    _split(node)


def _is_tex(found: re.Match[str]) -> bool:
    """False for the words between two prices or shell variables, or the brackets of a regular expression."""
    tex = found[found.lastgroup or 0]
    if found.lastgroup == "dollar" and _AMOUNT.fullmatch(tex):
        return False
    if _SURELY_TEX.search(tex):
        return True
    return any(map(str.isalnum, tex)) and not (_WORD.search(tex) or _PROSE.search(tex))


def _join_lines(holder: Element) -> None:
    """Editors put a `<br>` at the end of each line of a displayed formula."""
    parts = list(elements_in(holder))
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
