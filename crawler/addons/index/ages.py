"""Finds ages, such as "3 hours ago", in any language. `training/ages.py` takes the phrases from the Unicode CLDR."""

import gzip
import json
import re
from collections import defaultdict
from functools import cache
from importlib.resources import files

DATA = "ages.json.gz"

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_WORD = re.compile(rf"[{_UNSPACED}]|{_LETTER}+")
_NUMBER = r"(?<![\d.,])\d\d?"  # "150 years ago" is history.
# What web frameworks say beside those phrases.
_MORE = {
    "en": ["now", "just now", "moments ago", "a moment ago", "a few seconds ago"],
    "de": ["gerade eben", *(f"# {unit} her" for unit in ("minuten", "stunden", "tage", "wochen", "monate"))],
    "es": ["hoy"],
    "fr": ["à l'instant", "à l’instant"],
    "ru": ["только что"],
    "zh": ["刚刚"],
}
_OTHER_FORMS = {"ar": ("قبل ", "منذ {}"), "pt": ("há ", "{} atrás"), "sv": ("för ", "{}"), "da": ("for ", "{}")}
_ROUGHLY = r"(?:(?:about|over|almost|less than|etwa|environ|cerca de) )?"


def without_ages(*texts: str) -> list[str]:
    """Blank the ages, but only in a language in which every text has one: "hier" is an age in French, not in German."""
    for language in sorted(set.intersection(*map(_languages_of, texts))):
        texts = tuple(_pattern(language).sub(" \N{HOURGLASS} ", text) for text in texts)
    return list(texts)


def _languages_of(text: str) -> set[str]:
    words, by_word = set(_WORD.findall(text.lower())), _phrases_by_word()
    return {language for word in words for language, needed in by_word.get(word, ()) if needed <= words}


@cache
def _phrases() -> dict[str, list[str]]:
    data = gzip.decompress(files("crawler.addons.index").joinpath(DATA).read_bytes())
    languages: dict[str, list[str]] = json.loads(data)["languages"]
    for language, (start, form) in _OTHER_FORMS.items():
        languages[language] += [form.format(each.removeprefix(start)) for each in languages[language] if start in each]
    return {language: phrases + _MORE.get(language, []) for language, phrases in languages.items()}


@cache
def _phrases_by_word() -> dict[str, list[tuple[str, set[str]]]]:
    by_word = defaultdict(list)
    for language, phrases in _phrases().items():
        for words in filter(None, map(_WORD.findall, phrases)):
            by_word[max(words, key=len)].append((language, set(words)))
    return by_word


@cache
def _pattern(language: str) -> re.Pattern[str]:
    phrases = sorted(_phrases()[language], key=len, reverse=True)
    units = "|".join({word for phrase in phrases for word in _WORD.findall(phrase)})
    # A larger unit may come first, as in "2 days and 3 hours ago".
    amount = rf"{_ROUGHLY}(?:{_NUMBER} ?(?:{units}){{1,2}}\.?(?:,| {_LETTER}{{1,3}})? ?)?"
    spelled = (
        re.escape(phrase)
        .replace(r"\ ", r"\s?")
        .replace(r"\#", rf"\s?{amount}{_NUMBER}\s?".removeprefix(r"\s?" * phrase.startswith("#")))
        .replace("@", rf"{amount}(?:{_NUMBER}\s?|{_LETTER}{{1,5}}\s)")
        for phrase in phrases
    )
    return re.compile(rf"(?<!{_LETTER})(?:{'|'.join(spelled)})(?!{_LETTER})", re.IGNORECASE)
