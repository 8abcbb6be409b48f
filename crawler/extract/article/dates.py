"""When the article was published. Only a whole date that the page gives for itself counts."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, timedelta
from functools import partial
from itertools import chain, islice

from crawler.extract.article.byline import Byline
from crawler.extract.article.declared import Declared
from crawler.extract.article.words import names_of, squeeze
from crawler.extract.html import Element

Reader = Callable[[str], str | None]

_META = (
    "article:published_time", "og:article:published_time", "og:published_time", "article:published", "datepublished",
    "citation_publication_date", "citation_date", "dcterms.issued", "dc.date.issued", "parsely-pub-date",
    "sailthru.date", "pubdate", "publishdate", "publish-date", "publish_date", "publication_date", "published_time",
    "dcterms.created", "dc.date.created", "datecreated",
)  # fmt: skip
_VAGUE_META = ("date", "dc.date", "dcterms.date")
_MODIFIED_META = ("article:modified_time", "og:updated_time", "datemodified", "last-modified", "dcterms.modified")
_OTHER_META = re.compile(r"(?:publi|creat|release|post).*(?:date|time|at$)|date.*(?:publi|creat)|published$")
_MARKED_TAGS = "time, [itemprop=datePublished]"
_MARKED_NAMES = ("date", "datum", "publish", "time", "meta", "posted", "created", "byline")
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari stycznia января ocak",
    "february februar février febrero febbraio fevereiro februari lutego февраля şubat",
    "march märz mrz mars marzo março maart marca марта mart",
    "april avril abril aprile kwietnia апреля nisan",
    "may mai mayo maggio maio mei maja мая mayıs",
    "june juni juin junio giugno junho czerwca июня haziran",
    "july juli juillet julio luglio julho lipca июля temmuz",
    "august août agosto augustus sierpnia августа ağustos",
    "september sept septembre septiembre settembre setembro września сентября eylül",
    "october oktober octobre octubre ottobre outubro października октября ekim",
    "november novembre noviembre novembro listopada ноября kasım",
    "december dezember décembre diciembre dicembre dezembro grudnia декабря aralık",
)
MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_DAY = r"(?<![\d.])(?P<day>[0-3]?\d)"
_NAME = r"(?P<month>[^\W\d]{3,12})"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_SPELLINGS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(?<!\d){_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?!\d)",
        rf"{_DAY}(?:st|nd|rd|th|er|\.|º)?[ -]?(?:de |of )?{_NAME}\.?,?[ -](?:del? )?{_YEAR}",
        rf"\b{_NAME}\.? {_DAY}(?:st|nd|rd|th)?,? {_YEAR}",
        rf"{_DAY}\. ?(?P<month>\d\d?)\. ?{_YEAR}",
        rf"{_DAY}(?P<slash>[/-])(?P<month>\d\d?)[/-]{_YEAR}",
        r"(?<![\d.])(?P<day>[0-3]\d)\.(?P<month>[01]\d)\.(?P<year>[012]\d)(?![\d.])",
    )
)
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WEEKDAY = re.compile(rf"\b({'|'.join(_WEEKDAYS)})[a-z]*\W*$", re.IGNORECASE | re.ASCII)
_MAY_HOLD_DATE = re.compile(r"\d\d(?:(?<=19|20)\d\d|\.\d\d\.\d\d)")  # `re` finds a leading `\d` quickly.
_IN_URL = re.compile(r"/((?:19|20)\d\d)[/-](\d\d)[/-](\d\d)(?!\d)")
_MODIFIED = re.compile(
    r"updat|modif|aktualis|geändert|mis à jour|actualiz|änderung|обновл|更新|edited|revised|generated|clock",
    re.IGNORECASE,
)
_PUBLISHED = re.compile(
    r"\b(?:published|posted|veröffentlicht|erschienen|erstellt|geschrieben|publiziert|publié|publicado|pubblicato|opublikowano|datum|date)\b",
    re.IGNORECASE,
)
_LOWER_CASE_WORD = re.compile(r" (?!del? )[a-zà-ÿа-я]{2,}\b(?![.:]\w)")
_OPENING = re.compile(r".{4,45}?\d(?:\)(?![,.;])| [-–—|] )")
_LONGEST_LINE, _LONGEST_LABEL = 80, 25
_LINES_NEAR_HEADING = 15
_DAYTIME = range(8, 20)  # Hours in UTC at which most publishers' calendars show the same day.


def find_date(declared: Declared, byline: Byline, url: str) -> str | None:
    read = partial(parse_date, language=declared.language)
    in_json_ld = _in_json_ld(declared, "datePublished", "dateCreated")
    claims = [*declared.meta(_META[0]), *in_json_ld, *declared.meta(*_META[1:])]
    if stated := next(filter(None, map(read, claims)), None):
        return _checked_against_page(stated, declared, byline, url, read)
    found = chain(_shown_dates(declared, byline, url, read), _last_resorts(declared, byline, read))
    return next(filter(None, found), None)


def _in_json_ld(declared: Declared, *keys: str) -> list[str]:
    return declared.names([work.get(key) for key in keys for work in declared.works + declared.things])


def _checked_against_page(stated: str, declared: Declared, byline: Byline, url: str, read: Reader) -> str:
    if stated.endswith("+00:00") and (hour := int(stated[11:13])) not in _DAYTIME:
        # Near midnight in UTC, the publisher's own calendar may show the day before or after.
        local = (date.fromisoformat(stated[:10]) + timedelta(1 if hour >= _DAYTIME.stop else -1)).isoformat()
        if (first := next(filter(None, _shown_dates(declared, byline, url, read)), "")).startswith(local):
            return first
    # Some systems declare the day on which the whole site was last built. The byline then shows an earlier one.
    beside = [day for day in _line_dates(byline.beside(), read) if day]
    is_confirmed = any(sorted(day[:10].split("-")) == sorted(stated[:10].split("-")) for day in beside)
    return beside[0] if beside and not is_confirmed and beside[0] < stated[:10] else stated


def _shown_dates(declared: Declared, byline: Byline, url: str, read: Reader) -> Iterator[str | None]:
    """From the most to the least explicit."""
    yield from _marked_dates(byline, read, modified=False)
    if in_url := _IN_URL.search(url):
        yield read("-".join(in_url.groups()))
    yield from _line_dates(byline.beside(), read)
    yield from map(read, declared.meta(*sorted(filter(_OTHER_META.search, declared.tags)), *_VAGUE_META))
    after = byline.after()
    yield from _line_dates(chain(islice(after, _LINES_NEAR_HEADING), byline.before(), after), read)
    # A script may describe other pages too, so its date counts only if it is the only one.
    if len(in_scripts := {stamp[:10] for stamp in declared.dates_in_scripts()}) == 1:
        yield read(in_scripts.pop())


def _last_resorts(declared: Declared, byline: Byline, read: Reader) -> Iterator[str | None]:
    """The date of the last change, for articles only. On a manual it would be the day of the build."""
    if declared.of_type("Article", "Posting") or "article" in declared.meta("og:type"):
        yield from _marked_dates(byline, read, modified=True)
        yield from (read(line) for line in byline.beside() if _MODIFIED.search(line, 0, _LONGEST_LABEL))
        yield from map(read, [*_in_json_ld(declared, "dateModified"), *declared.meta(*_MODIFIED_META)])


def _marked_dates(byline: Byline, read: Reader, *, modified: bool) -> Iterator[str | None]:
    for element in byline.marked(_MARKED_TAGS, _MARKED_NAMES, _may_hold_date):
        names, text = names_of(element), squeeze(element.text)
        if modified == bool("publish" not in names and _MODIFIED.search(f"{names} {text[:_LONGEST_LABEL]}")):
            found = read(_stamp(element)) or read(text)
            yield None if found and _is_in_prose(element) else found


def _may_hold_date(element: Element) -> bool:
    text = squeeze(element.text[:2000])
    return len(text) <= 2 * _LONGEST_LINE and bool(_MAY_HOLD_DATE.search(f"{_stamp(element)} {text}"))


def _stamp(element: Element) -> str:
    return element.attr("datetime") or element.attr("content") or element.attr("title") or ""


def _line_dates(lines: Iterable[str], read: Reader) -> Iterator[str | None]:
    label = ""
    for line in lines:
        has_date = _MAY_HOLD_DATE.search(line, 0, _LONGEST_LINE)
        if has_date and not (len(label) < _LONGEST_LABEL and _MODIFIED.search(label)):
            yield read(_dateline(line))
        label = line


def _is_in_prose(element: Element) -> bool:
    """A date in a sentence says when something happened, not when the page was published."""
    paragraph = element.parent
    if not isinstance(paragraph, Element) or paragraph.tag != "p" or element.attr("itemprop"):
        return False
    return _is_sentence(squeeze(paragraph.text))


def _is_sentence(text: str) -> bool:
    return len(_LOWER_CASE_WORD.findall(text, 0, 300)) >= 3 and not _PUBLISHED.search(text, 0, _LONGEST_LINE)


def _dateline(line: str) -> str:
    """The part of the line that may date the page: all of a short label, or `Berlin, 1 May 2020 -` before a story."""
    if len(line) > _LONGEST_LINE or _is_sentence(line):
        opening = _OPENING.match(line)
        line = opening[0] if opening else ""
    return "" if _is_sentence(line) or _MODIFIED.search(line, 0, _LONGEST_LABEL) else line


def parse_date(text: str, language: str) -> str | None:
    """The first whole date in the text, in ISO 8601; with its time if the text is an ISO timestamp."""
    if not _MAY_HOLD_DATE.search(text):
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        matches = sorted(filter(None, (spelling.search(text) for spelling in _SPELLINGS)), key=re.Match.start)
        return next(filter(None, (_date_of_match(match, language) for match in matches)), None)
    if not date(1970, 1, 1) < moment.date() < date(2100, 1, 1):  # what an unset field prints
        return None
    return moment.isoformat(timespec="seconds") if ":" in text else moment.date().isoformat()


def _date_of_match(match: re.Match[str], language: str) -> str | None:
    year, day = int(match["year"]), int(match["day"])
    month = int(match["month"]) if match["month"].isdecimal() else MONTHS.get(match["month"].lower(), 0)
    if match.groupdict().get("slash") and day <= 12:
        if settled := _by_weekday(match, year, day, month):
            return settled
        if month <= 12 and month != day and language in ("", "en"):
            return None  # 03/04/2020 could be either
        if month > 12 or language == "en-us":
            day, month = month, day
    try:
        return date(year + 2000 * (year < 100), month, day).isoformat()
    except ValueError:
        return None


def _by_weekday(match: re.Match[str], year: int, one: int, other: int) -> str | None:
    """In `Thu, 03/09/2023`, only one order of day and month gives a Thursday."""
    named = _WEEKDAY.search(match.string, 0, match.start())
    if not named or not (one and 0 < other <= 12):
        return None
    readings = {date(year, one, other), date(year, other, one)}
    fitting = [day for day in readings if day.weekday() == _WEEKDAYS.index(named[1].lower())]
    return fitting[0].isoformat() if len(fitting) == 1 else None
