"""Hashes of a page's content, to tell copies, near copies and mere variants."""

import re
from collections.abc import Iterable, Sequence
from string import digits, punctuation
from urllib.parse import unquote, unquote_plus

from rensa import RMinHash
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from crawler.core.urls import origin_of, web_url
from crawler.extract.figures import figures
from crawler.extract.parsed import SIGNATURE, SIGNATURE_LENGTH, Fingerprints

_LONGEST_SHINGLED_BY_WORDS = 15_000
_FEWEST_SHINGLES = 10
_SHORT_TEXT = 300
# Up to this length, text beside a picture may be a caption or a credit that many pictures share.
_LONGEST_CAPTION = 1_000
_MOST_PICTURES = 8
_LONGEST_WORD, _LONGEST_MEAN_WORD = 40, 20
_GIST_LINES = 16
# The gist reads only this much at each end of a text. The variants that it must tell apart are mostly short.
_GIST_CHARACTERS = 1_000

_SIMPLER = bytes.maketrans((digits + punctuation).encode(), b"0" * len(digits) + b" " * len(punctuation))
_PATH = re.compile(r"/[!-~]+")
# Thai, Lao, Burmese, Khmer, Chinese and Japanese put no spaces around a number or a foreign word.
_UNSPACED_LETTER = r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]"
_UNSPACED = re.compile(f"({_UNSPACED_LETTER}{_UNSPACED_LETTER}*)")  # `re` skips ahead to a set, but not to a repeat.
_UNSPACED_NOISE = re.compile(r"(?:星期|周)[一二三四五六日天]|[月火水木金土日]曜日|[“”\u3000-\u303f\uff01-\uff20๐-๙]")
_DIGIT = ord("0")
_DATE_NAMES = (
    "january february march april may june july august september october november december "
    "monday tuesday wednesday thursday friday saturday sunday"
)
_DATE_WORDS = frozenset(word.encode() for name in _DATE_NAMES.split() for word in (name, name[:3]))
_DATE = re.compile(r"\b\d{4}-\d\d\b|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d", re.IGNORECASE)


def fingerprint(
    url: str,
    page_title: str | None,
    article_title: str | None,
    text: str,
    pictures: Sequence[str] = (),
    *,
    signed: bool = True,
) -> Fingerprints:
    words = text.split()
    flat = " ".join(words)
    is_short = len(flat) < _SHORT_TEXT
    pictures_hash = _pictures_hash(pictures, url)
    own = f"{article_title or ''}\n{flat}"
    if pictures_hash and len(flat) <= _LONGEST_CAPTION:
        own += f"\n{pictures_hash} {page_title if is_short else ''}"
    title = article_title or page_title or ""
    ends = ends_of(f"{title}\n{text}")
    numbers = figures(ends, f"{url[len(origin_of(url)) :]} {title}")
    return Fingerprints(
        content_hash=xxh3_128_hexdigest(f"{page_title or ''}\n{flat}".encode()),
        copy_hash=xxh3_128_hexdigest(own.encode()) if flat else None,
        signature=_signature(text, words, flat) if signed else None,
        gist=_gist(url, ends),
        is_short=is_short,
        quotes_path=is_short and _quotes_path(f"{page_title} {flat}", url),
        has_date_for_title=_DATE.search(title) is not None,
        pictures_hash=pictures_hash,
        figures=len(numbers),
        figures_hash=xxh3_64_intdigest(repr(numbers).encode()),
    )


def _pictures_hash(pictures: Sequence[str], url: str) -> int:
    """Without their hosts, so that a copy of the site on another host has the same."""
    addresses = (web_url(picture, url) or picture for picture in pictures[:_MOST_PICTURES])
    paths = "\n".join(address.split("/", 3)[-1] for address in addresses)
    return xxh3_64_intdigest(paths.encode()) if paths else 0


def _quotes_path(text: str, url: str) -> bool:
    target = url[len(origin_of(url)) :]
    words = {word.strip("\"'“”.,:!()").removeprefix(origin_of(url)) for word in text.split() if "/" in word}
    return len(target) > 1 and not words.isdisjoint({target, unquote(target)})


def _signature(text: str, words: list[str], flat: str) -> bytes | None:
    if len(flat) > _LONGEST_SHINGLED_BY_WORDS:
        return _long_signature(text)
    written_without_spaces = len(flat) > _LONGEST_MEAN_WORD * len(words)
    units = flat if written_without_spaces else words
    return _minhash(map(" ".join, zip(units, units[1:], units[2:], strict=False)), len(units) - 2)


def _long_signature(text: str) -> bytes | None:
    """A long text has enough sentences to use as shingles, which costs a tenth as much as runs of words."""
    sentences = text.replace(". ", "\n").splitlines()
    return _minhash(sentences, len(sentences))


def _minhash(shingles: Iterable[str], count: int) -> bytes | None:
    if count < _FEWEST_SHINGLES:
        return None
    minhash = RMinHash(SIGNATURE_LENGTH, 0)
    minhash.update(shingles)
    return SIGNATURE.pack(*[value & 0xFFFF for value in minhash.digest()])


def ends_of(text: str) -> str:
    """The start and the end of a long text, from which its gist is taken."""
    if len(text) <= 2 * _GIST_CHARACTERS:
        return text
    head, tail = text[:_GIST_CHARACTERS], text[-_GIST_CHARACTERS:]
    return f"{_after_cut(head[::-1])[::-1]}\n{_after_cut(tail)}"


def _gist(url: str, text: str) -> list[int]:
    text = _PATH.sub("", text) if "/" in text else text
    ignored = _DATE_WORDS.union(_simplified(unquote_plus(url)).split())
    lines = (
        b" ".join([word for word in line.split() if word not in ignored and _DIGIT not in word])
        for line in _simplified(text).splitlines()
    )
    return sorted({xxh3_64_intdigest(line) for line in lines if line})[:_GIST_LINES]


def _after_cut(text: str) -> str:
    """Less the line that was cut, or else the word. The cut moves with each change, and would make it look new."""
    for separator, longest in ("\n", _GIST_CHARACTERS // 2), (" ", _LONGEST_WORD):
        if (at := text.find(separator, 0, longest + 1)) >= 0:
            return text[at + 1 :]
    return text


def _simplified(text: str) -> bytes:
    """In lower case, with 0 for every digit and a space for every ASCII sign."""
    if not text.isascii() and _UNSPACED.search(text):
        text = " ".join(_UNSPACED.split(_UNSPACED_NOISE.sub(" ", text)))
    return text.lower().encode().translate(_SIMPLER)
