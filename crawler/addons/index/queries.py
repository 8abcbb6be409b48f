"""A user's words or question as the terms that are looked for."""

import re
from itertools import pairwise
from typing import NamedTuple

from crawler.addons.index.text import to_searchable, word_parts

_TERM = re.compile(r'"([^"]*)"|([^\s"]+)')
_LETTERS = re.compile(r"[^\W_]+")
_MOST_TERMS = 64
# Manuals seldom say "how" or "I", so in a question these words would count for most and say least.
_ASKING = frozenset(
    """how what whats why when where which who can could should would do does did is are
    wie was warum wo welche kann comment pourquoi quel quelle où cómo qué cuál dónde puedo como come perché""".split()  # noqa: SIM905
)
_FILLERS = _ASKING | frozenset(
    """i me my we our you your it its there a an the to of am be
    ich man mein meine der die das ein eine ist je mon ma le la les un une est el los las una mi es""".split()  # noqa: SIM905
)


class Query(NamedTuple):
    """Each term is quoted, so nothing in it is FTS5's syntax."""

    words: list[str]  # A page that has all of these comes first.
    # These only add to a page's score.
    pairs: dict[str, list[str]]  # Two neighbouring words as a phrase, with those words.
    parts: list[str]  # Of words in a script without spaces.


def parse_query(text: str) -> Query:
    found = _TERM.findall(to_searchable(text.encode(errors="replace").decode()))
    terms = [(phrase or word, not phrase) for phrase, word in found if _LETTERS.search(phrase or word)][:_MOST_TERMS]
    is_question = bool(terms) and (_plain(terms[0][0]) in _ASKING or text.rstrip().endswith("?"))
    kept = [None if is_question and is_bare and _plain(term) in _FILLERS else term for term, is_bare in terms]
    words = list(filter(None, kept)) or [term for term, _ in terms]
    pairs = {f'"{first} {second}"': _quoted([first, second]) for first, second in pairwise(kept) if first and second}
    parts = [part for term, is_bare in terms if is_bare for part in word_parts(term)]
    return Query(_quoted(words), pairs, _quoted(parts[:_MOST_TERMS]))


def _plain(word: str) -> str:
    return "".join(_LETTERS.findall(word.lower()))


def _quoted(terms: list[str]) -> list[str]:
    return [f'"{term}"' for term in dict.fromkeys(terms)]
