"""A command's result, and its errors of one line."""

import io
import logging
import os
import sys
from typing import NoReturn

from scrapy.commands import ScrapyCommand

from crawler.core.control_characters import printable
from crawler.core.system import BROKEN_PIPE_ERRORS


def fail(command: ScrapyCommand, cause: str) -> None:
    command.exitcode = 1
    if command.settings and command.settings["LOG_FILE"]:
        logging.disable(logging.NOTSET)
        logging.getLogger("crawler").error(cause)
    logging.disable()
    print(f"error: {printable(cause)}", file=sys.stderr)


def exit_with(cause: str, *, status: int, hint: str | None = None) -> NoReturn:
    print(f"error: {printable(cause)}", *filter(None, [hint]), sep="\n", file=sys.stderr)
    sys.exit(status)


def print_result(result: str | bytes) -> None:
    """In UTF-8, whatever the locale. A closed pipe, as with `| head`, is no error."""
    try:
        sys.stdout.buffer.write(result.encode(errors="replace") if isinstance(result, str) else result)
        sys.stdout.buffer.flush()
    except OSError as error:
        if error.errno not in BROKEN_PIPE_ERRORS:
            raise
        close_standard_output()


def close_standard_output() -> None:
    """Otherwise Python would flush it again at exit, and print the error."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def has_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def escape_what_cannot_be_shown() -> None:
    """For `print`, on a terminal whose encoding lacks some characters."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
