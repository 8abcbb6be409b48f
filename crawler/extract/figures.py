"""The numbers in a page that are data, such as prices and counts, and not dates, ids or timings."""

import re

_MONTH_START = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_MONTH = rf"{_MONTH_START}[a-z]*+\.?"
# In lower-case text. The first alternatives use up what is no figure.
_NUMBER = re.compile(
    rf"""\D*+(?:
        \d++(?:[-/:]\d++)++ | \d++\.\d++\.\d++ | \d++\s?(?:\u2013|-|to)\s?\d++   # dates, times and ranges
        | \d\d?(?:st|nd|rd|th|\.)?\s{_MONTH} | \d++\s?[年月日]
        | [\d.]++\s?(?:ms|s|secs?|seconds)\b                                     # how long the server took
        | (?:19|20)\d\d\b | \d{{10,}}                                            # years and timestamps
        | (?<=[a-z])\w++ | \d++[a-z]++\d\w*+                                     # parts of tokens
        | (\d++) | \Z
    )""",
    re.VERBOSE | re.ASCII,
)
_MONTH_AND_DAY = re.compile(rf"{_MONTH_START}(?<!\w...)[a-z]*+\.? \d\d?\b")
_DIGITS = re.compile(r"[0-9]{1,9}")
# Page 7 links to pages 5 to 9.
_NEIGHBOURS = 2


def figures(text: str, name: str) -> list[int]:
    """Numbers in or close to those of `name` (the page's URL and title) are left out, and so are runs like 1, 2, 3."""
    if not _DIGITS.search(text):
        return []
    numbers = [int(number) for number in _NUMBER.findall(_MONTH_AND_DAY.sub("", text.lower())) if number]
    own = {int(number) + step for number in _DIGITS.findall(name) for step in range(-_NEIGHBOURS, _NEIGHBOURS + 1)}
    return [
        number
        for before, number, after in zip([None, *numbers], numbers, [*numbers[1:], None], strict=False)
        if number not in own and before != number - 1 and after != number + 1
    ]
