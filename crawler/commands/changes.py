"""`changes`: what the last crawl found changed, with diffs."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from crawler.config.values import parse_revisit_after
from crawler.console.command import BaseCommand
from crawler.console.exits import close_standard_output, escape_what_cannot_be_shown, fail, has_colour
from crawler.core.control_characters import printable
from crawler.core.errors import CrawlError
from crawler.core.wording import counted
from crawler.items import timestamp

if TYPE_CHECKING:
    from crawler.addons.index.history import PageChange
    from crawler.addons.index.listing import ChangeListing

_LISTED, _CANNOT_TELL = 1, 2  # With --exit-code.
_BOLD, _RED, _GREEN, _CYAN, _REVERSED = "1", "31", "32", "36", "7"


class Command(BaseCommand):
    requires_crawler_process = False
    example = "site.db --since 7d"

    def syntax(self) -> str:
        return "INDEX [options]"

    def short_desc(self) -> str:
        return "Show what the last crawl found changed"

    def add_own_options(self, parser: argparse.ArgumentParser) -> list[argparse.Action]:
        add = parser.add_argument
        return [
            add("--since", metavar="WHEN", help="go further back: 12h, 7d, 2w, or a date or time (UTC)"),
            add("--against", metavar="OTHER", help="compare with the crawl in this index, of any host"),
            add("--json", action="store_true", help="print one JSON object a line"),
            add("--exit-code", action="store_true", help="exit with 1 if anything is listed, and 2 if it cannot tell"),
        ]

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        if len(args) != 1:
            self.refuse("give one index")
        if opts.since is not None and opts.against is not None:
            self.refuse("give --since or --against, not both")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.addons.index.listing import ChangeListing
        from crawler.addons.index.schema import open_index

        escape_what_cannot_be_shown()
        try:
            since = None if opts.since is None else _parse_since(opts.since)
            with ExitStack() as stack:
                index, other = (
                    None if path is None else stack.enter_context(open_index(Path(path).expanduser()))
                    for path in (args[0], opts.against)
                )
                assert index is not None
                listing = ChangeListing(index, since=since, against=other)
                _print(listing, as_json=opts.json)
                status = _exit_status(listing)
        except CrawlError as error:
            fail(self, str(error))
            status = _CANNOT_TELL
        except BrokenPipeError:  # As with `| head`.
            close_standard_output()
            status = _LISTED
        if opts.exit_code:
            self.exitcode = status


def _print(listing: "ChangeListing", *, as_json: bool) -> None:
    repeats = 0
    for change in listing:
        if as_json or not change.repeats_original:
            print(_as_json(change) if as_json else _as_text(change, in_colour=has_colour()), flush=True)
        repeats += change.repeats_original
    if repeats and not as_json:
        print(f"Not shown: {counted(repeats, 'duplicate')} of these pages.")
    # On standard output, so that a script which mails the text sends the caveats too.
    for caveat in listing.caveats():
        print(f"{printable(caveat)}.", file=sys.stderr if as_json else sys.stdout, flush=True)
    if listing.counts or not listing.failure():
        counts = ", ".join(f"{count:,} {name}" for name, count in listing.counts.items())
        print(counts or "No changes.", file=sys.stderr)


def _exit_status(listing: "ChangeListing") -> int:
    if listing.has_failed and not (listing.counts and listing.has_checked_all()):
        return _CANNOT_TELL
    return _LISTED if listing.counts else _CANNOT_TELL if listing.failure() else 0


def _parse_since(text: str) -> str:
    try:
        if text[-1:] in "smhdw":
            return timestamp(datetime.now(UTC) - timedelta(seconds=float(parse_revisit_after(text))))
        moment = datetime.fromisoformat(text)
        return timestamp((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC))
    except (ValueError, OverflowError):
        raise CrawlError(f"bad --since: {text!r} is neither a time such as 7d nor a date such as 2030-06-15") from None


def _as_json(change: "PageChange") -> str:
    return json.dumps(
        {
            "url": change.url,
            "change": change.change,
            "at": change.at,
            "changed_fields": change.changed_fields,
            "diff": change.diff(),
            "moved_to": change.moved_to,
            "title": change.title,
            "text": change.after and change.after.article,
            "error": change.cause,
            "duplicate_of": change.duplicate_of,
        }
    )


def _as_text(change: "PageChange", *, in_colour: bool) -> str:
    def styled(text: str, *styles: str) -> str:
        text = printable(text.expandtabs())
        return f"\x1b[{';'.join(styles)}m{text}\x1b[0m" if in_colour and styles else text

    heading = styled(f"{change.change:<7} {change.url}", _BOLD) + styled(
        f"  ({change.detail})" if change.detail else ""
    )
    lines = ["".join(styled(*part) for part in parts) for parts in _details(change)]
    return "\n  ".join([heading, *lines])


def _details(change: "PageChange") -> Iterator[list[tuple[str, ...]]]:
    """Lines, each as pieces of text with their styles."""
    if change.title and "title" not in (change.changed_fields or ()):
        yield [(change.title,)]
    if change.change != "changed" or not change.after:
        return
    if not change.before:
        yield [("The index does not have the earlier version.",)]
        return
    for name in change.changed_fields or ():
        if name != "article":
            for sign, version, colour in (("-", change.before, _RED), ("+", change.after, _GREEN)):
                yield [(f"{sign}{name}: {json.dumps(getattr(version, name), ensure_ascii=False)}", colour)]
    for line in change.marked_lines():
        styles = {"-": [_RED], "+": [_GREEN], "@": [_CYAN]}.get(line.sign, [])
        pieces = [(text, *styles, *[_REVERSED] * is_changed) for text, is_changed in line.pieces]
        yield [(line.sign, *styles), *pieces]
