"""The spider's arguments, checked once, before anything is fetched or written."""

import difflib
import json
import re
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from http.cookiejar import Cookie
from pathlib import Path
from typing import Any, Literal, get_args

from crawler.config.seeds import Seed, parse_seed, read_seeds, read_text
from crawler.core.errors import CrawlError
from crawler.core.secrets import is_login_header

ScopeName = Literal["path", "host", "domain", "any"]
Order = Literal["breadth", "depth"]
Format = Literal["markdown", "plain", "none"]
Sitemaps = Literal["auto", "yes", "no"]
Render = Literal["auto", "always", "never"]

MAX_WORKERS = 256
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", re.ASCII)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


@dataclass(frozen=True)
class Options:
    seeds: tuple[Seed, ...] = ()
    scope: ScopeName = "host"
    allow: re.Pattern[str] | None = None
    deny: re.Pattern[str] | None = None
    force: re.Pattern[str] | None = None
    select: str | None = None
    drop: str | None = None
    order: Order = "breadth"
    text_format: Format = "markdown"
    articles: Path | None = None
    index: Path | None = None
    revisit_after: float | Literal["auto"] | None = None  # In seconds.
    mirror: Path | None = None
    warc: Path | None = None
    workers: int | None = None
    sitemaps: Sitemaps = "auto"
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    cookies: tuple[Cookie, ...] = field(default=(), repr=False)
    crawl_id: str | None = None
    render: Render = "auto"

    @property
    def has_credentials(self) -> bool:
        has_secret_header = any(map(is_login_header, self.headers))
        return bool(has_secret_header or self.cookies or any(seed.login for seed in self.seeds))

    @property
    def keeps_files(self) -> bool:
        """Whether whole responses are kept, with what they load."""
        return bool(self.mirror or self.warc)


def parse_options(arguments: Mapping[str, Any]) -> Options:
    """Raises CrawlError, with the cause and the nearest right spelling."""
    values = {}
    for name, text in arguments.items():
        if name not in PARSERS:
            raise CrawlError(f"unknown argument {name!r}; {_suggestion(name, PARSERS)}")
        try:
            values[name] = PARSERS[name](text if isinstance(text, str) else _as_text(text))
        except ValueError as error:
            raise CrawlError(f"bad {name}: {error}") from None
    seeds = dict.fromkeys([*values.pop("seed", ()), *values.pop("seeds_file", ())])
    options = Options(seeds=tuple(seeds), **values)
    if options.articles and options.text_format == "none":
        raise CrawlError("articles needs text: leave out text_format=none")
    if options.revisit_after is not None and not options.index:
        raise CrawlError("revisit_after needs an index to remember pages in: add -a index=FILE")
    return options


def _as_text(value: object) -> str:
    """A script may pass the value itself where the command line passes text."""
    if isinstance(value, list | tuple):
        return " ".join(value)
    return json.dumps(value) if isinstance(value, dict) else str(value)


def _suggestion(text: str, choices: Collection[str]) -> str:
    nearest = difflib.get_close_matches(text.lower(), choices, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"


def _one_of(vocabulary: object) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text not in get_args(vocabulary):
            raise ValueError(f"{text!r}; {_suggestion(text, get_args(vocabulary))}")
        return text

    return parse


def _pattern(text: str) -> re.Pattern[str] | None:
    try:
        return re.compile(text) if text else None
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None


def _selector(text: str) -> str | None:
    from crawler.extract.article.selection import check_selector  # The engine needs no parser otherwise.

    return check_selector(text) if text.strip() else None


def _path(text: str) -> Path:
    if not text:
        raise ValueError("the path is empty")
    return Path(text).expanduser()


def _revisit_after(text: str) -> float | str:
    if duration := _DURATION.fullmatch("0s" if text == "0" else text):
        return float(duration[1]) * _SECONDS[duration[2]]
    if text != "auto":
        raise ValueError(f"{text!r} is neither 'auto' nor a time such as 90s, 30m, 12h, 7d or 2w")
    return text


def _warc(text: str) -> Path:
    if not text.lower().endswith(".warc.gz"):
        raise ValueError(f"{text!r} does not end in .warc.gz")
    return _path(text)


def _workers(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MAX_WORKERS):
        raise ValueError(f"{text!r} is not a whole number from 1 to {MAX_WORKERS}")
    return int(text)


def _crawl_id(text: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,100}", text, re.ASCII):
        raise ValueError(f"{text!r} is not a name of up to 100 letters, digits, dots, dashes and underscores")
    return text


def _headers(text: str) -> dict[str, str]:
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


def _cookies(path: str) -> tuple[Cookie, ...]:
    # MozillaCookieJar demands a magic first line, and its errors quote the secret.
    if "=" in path and not Path(path).exists():
        raise ValueError("give the path of a Netscape cookies.txt, or put a Cookie header in headers")
    cookies = []
    for number, raw_line in enumerate(read_text(path, "cookies").splitlines(), start=1):
        line = raw_line.strip().removeprefix("#HttpOnly_")
        if line and not line.startswith("#"):
            try:
                cookies.append(_cookie(line))
            except (ValueError, OverflowError):
                raise ValueError(f"{path}, line {number}, is not in the Netscape format") from None
    current = tuple(cookie for cookie in cookies if not cookie.is_expired(int(time.time())))
    if not current:
        raise ValueError(f"every cookie in {path} has expired" if cookies else f"{path} holds no cookie")
    return current


def _cookie(line: str) -> Cookie:
    fields = line.split("\t") if "\t" in line else line.split(maxsplit=6)
    domain, subdomains, path, secure, expires, name, *value = (part.strip() for part in fields)
    is_text = "".join(fields).isprintable() and len(value) <= 1
    if not is_text or not {subdomains.upper(), secure.upper()} <= {"TRUE", "FALSE"}:
        raise ValueError
    return Cookie(
        version=0,
        name=name,
        value="".join(value[:1]),
        port=None,
        port_specified=False,
        domain=re.sub(r":\d+$", "", domain.lower()),
        domain_specified=subdomains.upper() == "TRUE",
        domain_initial_dot=domain.startswith("."),
        path=path,
        path_specified=True,
        secure=secure.upper() == "TRUE",
        expires=max(int(float(expires or 0)), 0) or None,
        discard=False,
        comment=None,
        comment_url=None,
        rest={},
    )


PARSERS: dict[str, Callable[[str], Any]] = {
    "seed": lambda text: [parse_seed(seed) for seed in text.split()],
    "seeds_file": read_seeds,
    "scope": _one_of(ScopeName),
    "allow": _pattern,
    "deny": _pattern,
    "force": _pattern,
    "select": _selector,
    "drop": _selector,
    "order": _one_of(Order),
    "text_format": _one_of(Format),
    "articles": _path,
    "index": _path,
    "revisit_after": _revisit_after,
    "mirror": _path,
    "warc": _warc,
    "workers": _workers,
    "sitemaps": _one_of(Sitemaps),
    "crawl_id": _crawl_id,
    "headers": _headers,
    "cookies": _cookies,
    "render": _one_of(Render),
}
