"""From an argument's text to its value. Each function raises ValueError, with the cause."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import get_args

from crawler.config.seeds import Seed, parse_seed
from crawler.core.content_type import TOKEN
from crawler.core.wording import suggestion
from crawler.extract.topic import topic_of

MAX_WORKERS = 256
MAX_ABOUT = 200
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", re.ASCII)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_HEADER_NAME = re.compile(TOKEN.decode(), re.ASCII)


def one_of(vocabulary: object) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text not in get_args(vocabulary):
            raise ValueError(f"{text!r}; {suggestion(text, get_args(vocabulary))}")
        return text

    return parse


def some_of(vocabulary: object) -> Callable[[str], frozenset[str]]:
    return lambda text: frozenset(map(one_of(vocabulary), text.replace(",", " ").split()))


def parse_pattern(text: str) -> re.Pattern[str] | None:
    try:
        return re.compile(text) if text else None
    except re.error as error:
        hint = "; for any text, write .* and not *" * text.startswith("*")
        raise ValueError(f"{text!r} is not a regular expression: {error}{hint}") from None


def parse_selector(text: str) -> str | None:
    from crawler.extract.article.selection import check_selector  # The engine needs no parser otherwise.

    return check_selector(text) if text.strip() else None


def parse_about(text: str) -> str | None:
    if len(text) > MAX_ABOUT:
        raise ValueError(f"more than {MAX_ABOUT} characters; a few words are enough")
    if words := " ".join(text.split()):
        topic_of(words)
    return words or None


def parse_path(text: str) -> Path:
    if not text:
        raise ValueError("the path is empty")
    if text == "-":
        raise ValueError("'-' is no path here: only records can go to standard output")
    return Path(text).expanduser()


def parse_folder(text: str) -> str:
    if os.path.isfile(path := parse_path(text)):  # noqa: PTH113 - it raises no PermissionError
        raise ValueError(f"{text} is a file, not a folder")
    return str(path)


def parse_depth(text: str) -> int:
    return whole_number(0)(text) or -1  # To Scrapy, 0 is no limit.


def parse_seconds(text: str) -> float:
    if not re.fullmatch(r"(?:\d{1,9}(?:\.\d*)?|\.\d+)(?:e-\d+)?", text, re.ASCII):
        raise ValueError(f"{text!r} is not a number of seconds, such as 2 or 0.5")
    return float(text)


def parse_user_agent(text: str) -> str:
    if not (text.strip() and text.isprintable()):
        raise ValueError(f"{text!r} is not one line of text")
    return text


def parse_revisit_after(text: str) -> float | str:
    if duration := _DURATION.fullmatch("0s" if text == "0" else text):
        return float(duration[1]) * _SECONDS[duration[2]]
    if text != "auto":
        raise ValueError(f"{text!r} is neither 'auto' nor a time such as 90s, 30m, 12h, 7d or 2w")
    return text


def parse_warc(text: str) -> Path:
    if not text.lower().endswith((".warc.gz", ".wacz")):
        raise ValueError(f"{text!r} does not end in .warc.gz or .wacz")
    return parse_path(text)


def parse_workers(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MAX_WORKERS):
        raise ValueError(f"{text!r} is not a whole number from 1 to {MAX_WORKERS}")
    return int(text)


def parse_crawl_id(text: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,100}", text, re.ASCII):
        raise ValueError(f"{text!r} is not a name of up to 100 letters, digits, dots, dashes and underscores")
    return text


def parse_headers(text: str) -> dict[str, str]:
    # No message repeats a value: it may be a secret.
    try:
        headers = json.loads(text)
    except json.JSONDecodeError:
        headers = None
    if not isinstance(headers, dict):
        raise ValueError('not a JSON object, such as {"Authorization": "Bearer …"}')
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise ValueError("a name holds a character that no header name may hold")
        if not (isinstance(value, str | int) and str(value).isprintable()):
            raise ValueError(f"the value of {name} is not one line of text")
    return {name: str(value) for name, value in headers.items()}


def parse_seeds(text: str) -> list[Seed]:
    return [parse_seed(seed) for seed in text.split()]


def whole_number(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isascii() and text.isdecimal() and int(text) >= least):
            raise ValueError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return parse
