"""What has changed since the crawl before, as the report lists it."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, zip_longest

from crawler.addons.index.diffs import Line, marked_lines
from crawler.addons.index.history import PageChange
from crawler.addons.index.listing import ChangeListing
from crawler.report.survey import Change, Record

KINDS = ("broken", "gone", "moved", "changed", "new", "restored")
# Diffs take time to make and room in the file. The `changes` command has them all.
MOST_DIFFS = 200
_MOST_LINES = 30  # Of each sign.
_CONTEXT = 80  # Characters kept on each side of a change.


def changes_in_listing(listing: ChangeListing) -> list[Change]:
    """Afterwards the listing has its `caveats`."""
    found, diffs = [], 0
    for change in listing:
        diff = diff_of(change) if diffs < MOST_DIFFS else []
        diffs += bool(diff)
        found.append(Change(change.url, change.change, change.title, change.detail, diff))
    return found


def changes_in_feed(records: Sequence[Record]) -> list[Change] | None:
    if all(record.change in {None, "new"} for record in records):
        return None
    return [
        Change(record.url, record.change, record.title, record.error or ", ".join(record.changed_fields or ()), [])
        for record in records
        if record.change in KINDS
    ]


def diff_of(change: PageChange) -> list[Line]:
    """Each sign has a share of the room, so that a long removal does not hide what was added after it."""
    if change.change != "changed" or change.repeats_original:
        return []
    lines = list(_old_beside_new(_lines(change)))
    shown, counts = [], Counter[str]()
    for line in lines:
        counts[line.sign] += 1
        if counts[line.sign] <= _MOST_LINES:
            shown.append(_shortened(line))
    if len(shown) < len(lines):
        shown.append(Line("@", [(f"The `changes` command prints {len(lines) - len(shown):,} more", False)]))
    return shown


def _old_beside_new(lines: Iterator[Line]) -> Iterator[Line]:
    """Removed and added lines take turns, or the start of a long rewrite would be all deletions."""
    for _, group in groupby(lines, lambda line: line.sign in "-+"):
        run = list(group)
        pairs = zip_longest((line for line in run if line.sign != "+"), (line for line in run if line.sign == "+"))
        yield from filter(None, chain.from_iterable(pairs))


def _lines(change: PageChange) -> Iterator[Line]:
    if not (change.before and change.after):
        return
    for name in change.changed_fields or ():
        if name != "article":
            old, new = (_as_text(getattr(version, name)) for version in (change.before, change.after))
            yield Line("@", [(name, False)])
            yield from (line for line in marked_lines(old, new) if line.sign != "@")
    for number, line in enumerate(change.marked_lines()):
        yield Line("@", [("⋯" if number else "article", False)]) if line.sign == "@" else line


def _as_text(value: object) -> str:
    return value or "" if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)


def _shortened(line: Line) -> Line:
    """Without the middle of each long run of unchanged text."""
    pieces = [
        (text if is_changed or len(text) < 3 * _CONTEXT else f"{text[:_CONTEXT]} … {text[-_CONTEXT:]}", is_changed)
        for text, is_changed in line.pieces
    ]
    return Line(line.sign, pieces)
