"""Who wrote the article."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from crawler.extract.article.byline import Byline
from crawler.extract.article.declared import Declared, names_site
from crawler.extract.article.words import key_of, squeeze
from crawler.extract.html import Element, Text

_META = (
    "citation_author", "author", "article:author", "parsely-author", "sailthru.author", "dc.creator", "dcterms.creator",
    "byl",
)  # fmt: skip
_MARKED = "[rel~=author], [itemprop~=author], a[href*='/aut']:is([href*='/author/'], [href*='/autor'])"
_MARKED_NAMES = ("author", "autor", "byline")
_NAME_INSIDE = "[itemprop=name], [rel~=author], .fn, [class*=name i]"
_WRITTEN = (
    r"written|posted|published|started|article|story|words|geschrieben|eingestellt|verfasst|veröffentlicht|erstellt|publié|écrit"
    r"|escrito|(?:eine? |blog )?(?:artikel|beitrag|gastbeitrag|kolumne|kommentar)"
)
_LABEL = r"authors?|autor(?:in|en|a)?|auteur|text|作者|автор|yazar"
_BY = rf"(?:(?:{_WRITTEN}) )?(?:by|von|par|por|door)\b:?|(?:{_LABEL}) ?[:：]"
_LEADING_BY = re.compile(
    rf"^\W*(?:{_BY}|(?:autor(?:in)?|author|about|über|alle\w* (?:\w+ )?von|(?:more|all posts) (?:by|from|about))\b)\s*",
    re.IGNORECASE,
)
_OPENS_WITH_BY = re.compile(rf"\W*(?:{_BY})\s*(.*)", re.IGNORECASE)
_LATER_BY = re.compile(rf"[\d|·•,–—-] (?i:{_BY})\s*(.*)")
_AFTER_NAME = re.compile(
    r"\s[|·•–—/-]\s|[|(·•]|,? \d|, (?:[A-Z]{2,4}|Ph\.?D\.?)$"
    r"|\s(?:on|am|le|in|at|for|für|from|[Pp]ublished|[Uu]pdated|[Pp]osted)\b"
)
_BETWEEN_NAMES = re.compile(r"\s*[;,]\s*(?:and )?|\s+(?:and|und|et|y|&)\s+")
_PARTICLES = frozenset({"von", "van", "de", "der", "den", "la", "le", "da", "di", "del", "dos", "du", "al", "v."})
_NOT_A_NAME = re.compile(
    r"https?:|www\.|\S@\S|^[\d\W]*$|^(?:admin|administrator|author|autor|autoren|auteur|unknown|user|by|von|no author"
    r"|(?:(?:mon|tue|wed|thu|fri|sat|sun) )?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\.?"
    r"|january|february|march|june|july|august|september|october|november|december"
    r"|topic author|quelle|(?:bild|foto|photo):.*"
    r"|follow|edit|posted|published|veröffentlicht|publiziert|datum|text|stand|kontakt|alle beiträge|all posts)$",
    re.IGNORECASE,
)
_LONGEST_BYLINE = 120
_LINES_AFTER_HEADING, _LINES_BEFORE_HEADING = 40, 8
_MOST_NAMES, _MOST_WORDS_IN_A_NAME, _SHARED_LETTERS = 50, 4, 4


def find_author(declared: Declared, byline: Byline) -> str | None:
    """Several authors are joined with semicolons."""
    short: list[str] = []
    the_site: list[str] = []
    for names in filter(None, _candidates(declared, byline)):
        names = list(dict.fromkeys(name for name in map(_trimmed, names[:_MOST_NAMES]) if not _NOT_A_NAME.search(name)))
        people = [name for name in names if not names_site(name, declared.site_keys)]
        full = [name for name in people if " " in name and name[0].isalpha()]
        # A full name beats an earlier one-word name if that is an agency's ("AP") or seems to be the same person's.
        if full and (not short or short[0].isupper() or key_of(short[0])[:_SHARED_LETTERS] in key_of(full[0])):
            return "; ".join(full)
        short = short or [name for name in people if " " not in name][:1]
        the_site = the_site or names
    return "; ".join(short or the_site) or None


def _candidates(declared: Declared, byline: Byline) -> Iterator[list[str]]:
    for work in declared.works:
        yield declared.names(work.get("author"))
    for key in filter(declared.tags.__contains__, _META):
        yield [_given_name_first(name) if key == "citation_author" else name for name in declared.meta(key)]
    yield from (_people(name, marked=False) for name in map(name_after_by, byline.beside()) if " " in name)
    for element in byline.marked(f"{_MARKED}, .fn" if "fn" in byline.classes else _MARKED, _MARKED_NAMES, bool):
        named = element.select(_NAME_INSIDE)
        if not named and len(squeeze(element.text)) <= _LONGEST_BYLINE:
            yield _before_links(element)
            named = element.select("a")
        yield [name for part in named[:6] for name in _people(part.attr("content") or _parts(part), marked=True)]
        yield _people(element.attr("content") or _parts(element), marked=True)
    for lines in (
        [*islice(byline.after(), _LINES_AFTER_HEADING)],
        [*islice(byline.before(), _LINES_BEFORE_HEADING)][::-1],
    ):
        for line, following in zip(lines, [*lines[1:], ""], strict=False):
            if len(line) <= _LONGEST_BYLINE and (by := _OPENS_WITH_BY.match(line) or _LATER_BY.search(line)):
                yield _people(by[1] or following, marked=not by[1])
    if poster := byline.first_poster():
        yield [squeeze(poster.text)[:_LONGEST_BYLINE]]


def name_after_by(line: str) -> str:
    """Empty unless the line opens with "By" or the like."""
    by = _OPENS_WITH_BY.match(line)
    return _trimmed(by[1]) if by else ""


def _before_links(byline: Element) -> list[str]:
    """The names before the byline's first link. A link after a name leads to more posts, a feed or the like."""
    nodes = takewhile(lambda node: not (isinstance(node, Element) and node.tag == "a"), byline.descendants)
    line = " | ".join(filter(None, (node.data.strip() for node in nodes if isinstance(node, Text))))
    return [name for name in _people(line, marked=False) if " " in name or name_after_by(line)]


def _parts(element: Element) -> str:
    """Its text, with a bar between the nodes, so that a name does not run into a job title."""
    if element.select_one("[itemprop=givenName], .given-name, .first-name"):
        return " ".join(islice(element.stripped_strings, 4))
    return " | ".join(islice(element.stripped_strings, 8))


def _given_name_first(name: str) -> str:
    family, comma, given = name.partition(", ")
    return f"{given} {family}" if comma and "," not in given else name


def _trimmed(text: str) -> str:
    name = _LEADING_BY.sub("", text).lstrip("| ")
    return _AFTER_NAME.split(name, maxsplit=1)[0].strip(" ,:;-")


def _people(text: str, *, marked: bool) -> list[str]:
    """The names that the text starts with. Only marked-up text may be a nickname, such as `jane77`."""
    text = squeeze(text)
    if len(text) > _LONGEST_BYLINE:
        return []
    names: list[str] = []
    parts = _BETWEEN_NAMES.split(_trimmed(text))
    for part in parts:
        words = part.split()
        capitalised = all(not word[0].islower() or word in _PARTICLES for word in words)
        is_lone_word = len(words) == 1 and not names and (marked or (capitalised and len(parts) == 1))
        if not (is_lone_word or (capitalised and 2 <= len(words) <= _MOST_WORDS_IN_A_NAME)):
            break
        names.append(part)
    return names
