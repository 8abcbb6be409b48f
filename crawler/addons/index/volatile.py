"""Removes what changes with every request and is known by its form: ages, clocks and tokens."""

import re
from datetime import datetime, timedelta

from crawler.addons.index.ages import without_ages
from crawler.core.urls import identity

Times = tuple[datetime, datetime]  # When the old and the new version of a page were fetched.

URL = re.compile(r"https?://[^\s<>()\"]+")
_PASSING_PARAMETER = re.compile(
    r"""(?<=[?&;])(?:
        [\w.-]*(?:nonce|token|csrf|xsrf|signature|session|sessid|expires|cache_?bust\w*)[\w.-]*
        | x-(?:amz|goog)-[\w-]+ | sid | sig | hmac | policy | key-pair-id | _ | cb | nocache | rand | rnd
        | (?:t|ts|time|timestamp)(?==\d{10})
    )=[^&#]*&?""",
    re.IGNORECASE | re.VERBOSE,
)
# A time of day counts as a clock if it has seconds, or if its words say so. "Doors open at 19:30" is content.
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\b\.?)?"
_DATE = r"(?:[a-z]{3,9},? )?(?:\d{1,4}[-./]\d\d?[-./]\d{1,4}|\d\d? [a-z]{3,9},? \d{4}|[a-z]{3,9} \d\d?,? \d{4})"
_MOMENT = rf"(?:{_DATE}(?:(?:T|,? | at ){_TIME})?|{_TIME}(?:,? {_DATE})?)"
_CLOCK = re.compile(
    rf"(?:{_DATE}(?:T|,? | at ))?(?<![\d:])(?:\d\d|\d(?=[\d:]+ ?[ap]m\b)):\d\d:\d\d(?:[.,]\d+)?(?: ?[ap]m\b)?"
    rf"|\b(?:generated|rendered|retrieved|printed|cached|(?:current|server|local) time|time now|it is now"
    r"|today(?= is)|es ist jetzt|aktuelle (?:uhr)?zeit|serverzeit|heure actuelle|hora actual|текущее время|当前时间)"
    rf"(?: is| at| on| in)? ?[:：]? ?{_MOMENT}"
    r"|\b(?:generated|rendered|served|retrieved|cached)(?: in)? ?:? ?(?:[\d.]+ ?ms|\d*\.\d+ ?(?:s|seconds))\b",
    re.IGNORECASE,
)
_ROUND_TIME = re.compile(r":\d\d:[03]0(?![.,]0*[1-9])|:59:59")  # A person has set it, as in "Opens at 09:00:00".
_WEEKDAY = r"(?:[^\W\d]+(?:-feira)?,|[^\W\d]+(?:day|tag|woch|dag|d[iì]|manche),?) (?:den |der )?"
_GIVEN_DATE = (
    rf"\b(?:{_WEEKDAY})?(?:0?{{day}}(?:\.|er|st|nd|rd|th)? (?:de )?[^\W\d]+\.?(?: de)?"
    r"|[^\W\d]+\.? 0?{day}(?:st|nd|rd|th)?),? {year}\b"
    r"|(?<![A-Za-z\d_/.=-])"  # Not within a URL.
    r"(?:(?:0?{day}[-./] ?0?{month}|0?{month}[-./]0?{day})[-./] ?{year}"
    r"|{year}(?:\D{{1,2}}0?{month}\D{{1,2}}|\.? [^\W\d]+ )0?{day})(?!\d)"
)
_ANY_DATE = "2000-01-01"  # `_CLOCK` must still find a date in its place.
_TOKEN = re.compile(
    r"\b(?:token|nonce|csrf|(?:request|session|trace|ray|visitor)(?:[ _-]?id|(?=\W+(?:[\da-f]{8}|\w{16}))))"
    r"\W{1,4}(?=[\w-]*\d)[\w-]{8,}",
    re.IGNORECASE,
)


def stable_texts(*texts: str, has_clocks: bool = True) -> list[str]:
    """Versions of one text, each without those parts."""
    stable = [_TOKEN.sub("", URL.sub(lambda url: stable_url(url[0]), text)) for text in texts]
    are_set = len(texts) > 1 and all(_ROUND_TIME.search(time) for text in stable for time in _CLOCK.findall(text))
    return without_ages(*(_CLOCK.sub("", text) if has_clocks and not are_set else text for text in stable))


def without_todays_date(old: str, new: str, times: Times) -> tuple[str, str]:
    """If each version shows the date of its own fetch, in some time zone, replace both dates by the same one."""
    zones = range(-12, 15) if str(times[1].year) in new else ()
    for days in dict.fromkeys(tuple((time + timedelta(hours=zone)).date() for time in times) for zone in zones):
        patterns = (_GIVEN_DATE.format(day=day.day, month=day.month, year=day.year) for day in days)
        before, after = (re.subn(pattern, _ANY_DATE, text) for pattern, text in zip(patterns, (old, new), strict=True))
        if days[0] != days[1] and before[1] == after[1] == 1:
            return before[0], after[0]
    return old, new


def stable_url(url: str) -> str:
    address, mark, fragment = identity(url).partition("#")
    return _PASSING_PARAMETER.sub("", address).rstrip("?&") + mark + fragment if "?" in address else identity(url)
