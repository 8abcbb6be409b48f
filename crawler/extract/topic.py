"""How well a text matches the few words of `about`, in any script. The engine imports this too."""

import re
import unicodedata
from functools import cache
from urllib.parse import unquote

from crawler.core.urls import path_of

FULL_MATCH = 100  # The priority of a link that names the whole topic.

_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f]")
_SEPARATORS = re.compile(r"[\s,;/\"'“”«»()\-_!?:。、，]+")
_UNSPACED = re.compile("([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+)")
_STOP_WORDS = frozenset(
    """a about an and are for how in is of on or the to what with
    de del der des die du el en et la le les und y и в на""".split()  # noqa: SIM905
)
_ENGLISH_ENDING = re.compile(r"(?<=[a-z]{3})(?:ies|(?<!s)s)$|(?<=[a-z]{4})(?:ing|ed|e|y)$")


class Topic:
    def __init__(self, about: str) -> None:
        """Raises ValueError if it has no word."""
        words = [word.rstrip(".") for word in _SEPARATORS.split(fold(about)) if any(map(str.isalnum, word))]
        if not words:
            raise ValueError(f"{about!r} holds no word")
        weights: dict[str, float] = {}
        for word in [word for word in words if word not in _STOP_WORDS] or words:
            for run in filter(None, _UNSPACED.split(word)):
                weights |= _patterns(run)
        total = sum(weights.values())
        self._terms = [(re.compile(pattern), weight / total) for pattern, weight in weights.items()]

    def match(self, text: str) -> float:
        """The share of the topic that the text names, from 0 to 1."""
        text = fold(text)
        return sum([weight for term, weight in self._terms if term.search(text)])

    def density(self, text: str, words: int) -> float:
        """From 0 to 1: how much a long text dwells on the topic. A term in every hundredth word counts half."""
        text = fold(text)
        counts = ((len(term.findall(text)), weight) for term, weight in self._terms)
        return sum([weight * count / (count + 1 + words / 100) for count, weight in counts])

    def priority_of_url(self, url: str) -> int:
        """For a URL that no link describes, as in a sitemap."""
        return round(FULL_MATCH * self.match(words_of_url(url)))


topic_of = cache(Topic)


def fold(text: str) -> str:
    """Without capitals and accents."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())))


def words_of_url(url: str) -> str:
    return unquote(f"{path_of(url)} {url.partition('?')[2]}")


def _patterns(word: str) -> dict[str, float]:
    """The patterns that find a word in a text, with their weights. Longer words are rarer, and so say more."""
    if _UNSPACED.match(word):  # No space shows where its words end, so each pair of characters is a term.
        return {word[start : start + 2]: 4 for start in range(max(len(word) - 1, 1))}
    stem = _ENGLISH_ENDING.sub("", word)
    if len(word) > 5:  # Most languages inflect a word's end.
        stem = stem[: max(5, len(word) - 3)] if len(word) > 7 or not word.isascii() else stem
    pattern = re.escape(stem)
    # A longer stem is found inside compounds and names too, as in `asyncio-eventloop`.
    if len(stem) < 4 and stem < "\u0590":
        pattern = rf"(?<![^\W\d_]){pattern}(?:e?s)?(?![^\W\d_])"
    return {pattern: min(max(len(word), 4), 8)}
