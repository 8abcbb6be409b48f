"""Have turbohtml write Markdown, and correct it where GitHub would read it otherwise or an escape is needless.

The corrections are for prose, so code and link targets are taken out first and put back last. Meanwhile control
characters stand for markup. That is safe because `render.write` has removed the page's own.
"""

import re
from functools import lru_cache
from html import unescape
from itertools import chain, zip_longest
from string import punctuation
from unicodedata import category

from crawler.extract.html import Element, Markdown

_ASIDE, _STRONG, _EM, _DEL, _BACKSLASH = "\1", "\2", "\3", "\4", "\5"
_OPTIONS = Markdown(tables=Markdown.Tables(cell_blocks="text"), inline=Markdown.Inline(strong=_STRONG, emphasis=_EM))

_PROSE_THEN_OTHER = re.compile(
    r"""((?:[^\\`\]<]++|\\.|\](?!\()|<(?![a-z]++:))*+\]?)
    ( (`++)(?:[^`]++|(?!\3(?!`))`++)*+\3  # a code span or a fence
    | \((?:<[^>\n]*+>|(?:[^ \\()]++|\\.|\([^ ()]*+\))*+)(?:\ "(?:[^"\\]++|\\.)*+")?\)  # a link's target
    | <[^>\s]*+> | .? )""",
    re.VERBOSE | re.DOTALL,
)
# turbohtml escapes wide and no-break spaces at a line's ends and after a number, though Markdown needs no escape.
_ESCAPED_SPACE = re.compile(r"&#(?<!\\&#)(?:160|819[2-9]|820[0-2]|8239|8287|12288);")
_SPACER = re.compile(rf"\n\n{_ESCAPED_SPACE.pattern}(?:{_ESCAPED_SPACE.pattern}|[^\S\n])*+(?=\n\n|\Z)")
_UNDERSCORES_IN_A_WORD = re.compile(r"\\(?<=[^\W_]\\)_(?:\\_)*+(?=[^\W_])")
# Such as `--verbose`, `+1`, `#tag` and `1.5`: with no space after its sign, a line opens no list or heading.
_NEEDLESS_ESCAPE = re.compile(r"\\(?=(?:-++|[+#]|(?<=\d\\)\.)[^\W_])")
# After a line break, `:--` would make a table's head of the line before.
_TABLE_RULE = re.compile(r"\n(?<=[ \\]\n)[ >]*+[:|][ :|]*+(?=-[-:| ]*+$)", re.MULTILINE)

_IN_URL = r"""(?:\\[_*~&]|[^\s\0-\5\\<>"()\[\]|\u2010-\u206f\u3000-\u303f\uff00-\uff65])"""
_LINK_OR_BARE_URL = re.compile(
    rf"""\[(?<!\\\[)(?:\\.|!\[(?:\\.|[^\]\\])*+\]|[^\]\\])*+\]
    | (?P<url>(?:(?<![A-Za-z])(?i:https?|ftp)://(?![!-/:-@\[-`{{-~])|(?<![^\s_*~(\2-\4])www\.)
        (?:(?:{_IN_URL}|\({_IN_URL}*+\)|\\\[{_IN_URL}*+\\\])+(?<![.,:;!?']))?)
      (?=(?P<runs_on>[^ \n\0-\5\\<\[:]*+(?!:(?:[ \n]|\Z))[^ \n])?)""",
    re.VERBOSE,
)
_EMPHASIS_TAGS = ("b", "strong", "i", "em", "del", "s", "strike")
_REPEATED_EMPHASIS = ", ".join(f":is({tags}) :is({tags})" for tags in ("b, strong", "i, em", "del, s, strike"))
_EMPHASES = {_STRONG: ("strong", "**"), _EM: ("em", "*"), _DEL: ("del", "~~")}
_SIGN_OF_TAG = {tag: sign for sign, (tag, _) in _EMPHASES.items()}
_EMPHASIS_TAG = re.compile(r"<(?<!\\<)/?(strong|em|del)>")
_TILDES = re.compile(r"~(?<!\\~)~")
# GitHub looks past a tilde to see what is next to an asterisk.
_SEPARATORS = frozenset(punctuation + "\0\n " + _ASIDE + _BACKSLASH) - {"~"}


def to_markdown(root: Element) -> str:
    """The tree must have no control characters, but for the placeholders of `Verbatim`."""
    for emphasis in [element for element in root.iter_elements(_EMPHASIS_TAGS) if element.matches(_REPEATED_EMPHASIS)]:
        emphasis.unwrap()
    # `split` gives four parts for each match: an empty one, the prose, the code or target, and its backticks.
    parts = _PROSE_THEN_OTHER.split(root.to_markdown(_OPTIONS))
    others = list(filter(None, parts[2::4]))
    prose = _ASIDE.join(parts[1::4][: len(others) + 1])
    pieces = _corrected(prose).split(_ASIDE)
    return "".join(chain.from_iterable(zip_longest(pieces, others, fillvalue="")))


def _corrected(prose: str) -> str:
    """Each pattern runs only if a quick search shows that it may match."""
    if has_escapes := "\\" in prose:
        prose = prose.replace("\\\\", _BACKSLASH)
    if "&" in prose and "&#" in prose:
        prose = _ESCAPED_SPACE.sub(lambda match: unescape(match[0]), _SPACER.sub("", f"\n\n{prose}")).strip("\n")
    if has_escapes:
        prose = _UNDERSCORES_IN_A_WORD.sub(lambda match: match[0].replace("\\", ""), _NEEDLESS_ESCAPE.sub("", prose))
    if "^" in prose:
        prose = prose.replace("![^", "![\\^")  # or it would be a footnote
    if "  \n" in prose or (has_escapes and "\\\n" in prose):
        prose = _TABLE_RULE.sub(r"\g<0>\\", prose)
    if "~" in prose:
        prose = _TILDES.sub(_DEL, prose)
    if "<" in prose:
        prose = _EMPHASIS_TAG.sub(lambda match: _SIGN_OF_TAG[match[1]], prose)
    if "://" in prose or "www." in prose:
        prose = "\n\n".join(map(_with_delimited_urls, prose.split("\n\n")))
    for sign in _EMPHASES:
        prose = _emphasised(prose, sign) if sign in prose else prose
    return prose.replace(_BACKSLASH, "\\\\")


def _with_delimited_urls(paragraph: str) -> str:
    return _LINK_OR_BARE_URL.sub(_delimited, paragraph) if "://" in paragraph or "www." in paragraph else paragraph


def _delimited(found: re.Match[str]) -> str:
    """Mark where a bare URL ends. GitHub would read on to the next space, through any backslashes and markup."""
    url = found["url"]
    if not url or not (found["runs_on"] or "\\" in url):
        return found[0]
    if url.endswith(("www.", "://")):
        return url.replace(".", "\\.").replace(":", "\\:")
    address = url.replace("\\&", "&amp;").replace("\\", "")
    return f"[{url}](http://{address})" if url.startswith("www.") else f"<{address}>"


def _emphasised(prose: str, sign: str) -> str:
    """With asterisks or tildes where they can open and close, and as HTML elsewhere."""
    tag, marker = _EMPHASES[sign]
    pieces = f"\n{prose}\n".split(sign)
    written = [pieces[0]]
    for before, inner, after in zip(pieces[::2], pieces[1::2], pieces[2::2], strict=False):
        fits = _can_delimit(inner[:1], before[-1:]) and _can_delimit(inner[-1:], after[:1])
        written += (marker, inner, marker, after) if fits else (f"<{tag}>", inner, f"</{tag}>", after)
    return "".join(written + pieces[-1:] * (1 - len(pieces) % 2))[1:-1]


@lru_cache(maxsize=1024)
def _can_delimit(inside: str, outside: str) -> bool:
    if not (inside.strip() and outside) or inside in _EMPHASES or outside in _EMPHASES:
        return False
    return outside in _SEPARATORS or inside.isalnum() or category(outside).startswith(("P", "Zs"))
