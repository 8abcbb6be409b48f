"""Short stand-ins for a page's content, to tell copies, near copies and mere variants."""

import re
from string import digits, punctuation
from urllib.parse import unquote, unquote_plus

from rensa import RMinHash
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from crawler.core.urls import origin_of
from crawler.extract.parsed import SIGNATURE, SIGNATURE_LENGTH, Fingerprints

_SIGNED_CHARACTERS = 15_000
_FEWEST_SHINGLES = 10
_SHORT_TEXT = 300
_GIST_LINES = 16
# Variants that count are short pages; on a long one the ends are enough to tell.
_GIST_CHARACTERS = 1_000

_SIMPLER = bytes.maketrans((digits + punctuation).encode(), b"0" * len(digits) + b" " * len(punctuation))
_PATH = re.compile(r"/\S+")
_DIGIT = ord("0")
_DATE_NAMES = (
    "january february march april may june july august september october november december "
    "monday tuesday wednesday thursday friday saturday sunday"
)
_DATE_WORDS = frozenset(word.encode() for name in _DATE_NAMES.split() for word in (name, name[:3]))
_DATE = re.compile(r"\b\d{4}-\d\d\b|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d", re.IGNORECASE)


def fingerprint(url: str, page_title: str | None, article_title: str | None, text: str) -> Fingerprints:
    words = text.split()
    flat = " ".join(words)
    is_short = len(flat) < _SHORT_TEXT
    return Fingerprints(
        content_hash=xxh3_128_hexdigest(f"{page_title or ''}\n{flat}".encode()),
        copy_hash=xxh3_128_hexdigest(f"{article_title or ''}\n{flat}".encode()) if flat else None,
        signature=_signature(words, flat) if len(flat) <= _SIGNED_CHARACTERS else _long_signature(text),
        gist=_gist(url, f"{article_title or page_title or ''}\n{text}"),
        is_short=is_short,
        quotes_path=is_short and _quotes_path(f"{page_title} {flat}", url),
        has_date_for_title=_DATE.search(article_title or page_title or "") is not None,
    )


def _quotes_path(text: str, url: str) -> bool:
    target = url[len(origin_of(url)) :]
    words = {word.strip("\"'“”.,:!()").removeprefix(origin_of(url)) for word in text.split() if "/" in word}
    return len(target) > 1 and not words.isdisjoint({target, unquote(target)})


def _signature(words: list[str], flat: str) -> bytes | None:
    written_without_spaces = len(flat) > 20 * len(words)
    units = flat if written_without_spaces else words
    return _minhash(list(map(" ".join, zip(units, units[1:], units[2:], strict=False))))


def _long_signature(text: str) -> bytes | None:
    """So long a text has sentences enough to serve as shingles, at a tenth of the cost."""
    return _minhash(text.replace(". ", "\n").splitlines())


def _minhash(shingles: list[str]) -> bytes | None:
    if len(shingles) < _FEWEST_SHINGLES:
        return None
    minhash = RMinHash(SIGNATURE_LENGTH, 0)
    minhash.update(shingles)
    return SIGNATURE.pack(*[value & 0xFFFF for value in minhash.digest()])


def _gist(url: str, text: str) -> list[int]:
    if len(text) > 2 * _GIST_CHARACTERS:
        # Without the words at the cuts, which a longer number would shift.
        head, tail = text[:_GIST_CHARACTERS], text[-_GIST_CHARACTERS:]
        text = f"{head.rpartition(' ')[0] or head}\n{tail.partition(' ')[2] or tail}"
    text = _PATH.sub("", text) if "/" in text else text
    ignored = _DATE_WORDS.union(_simplified(unquote_plus(url)).split())
    lines = (
        b" ".join([word for word in line.split() if word not in ignored and _DIGIT not in word])
        for line in _simplified(text).splitlines()
    )
    return sorted({xxh3_64_intdigest(line) for line in lines if line})[:_GIST_LINES]


def _simplified(text: str) -> bytes:
    """In lower case, with 0 for every digit and a space for every ASCII sign."""
    return text.lower().encode().translate(_SIMPLER)
