"""The one definition of each argument: for `-a`, the flags, `--help`, Python's keywords and the MCP schemas."""

import re
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, get_type_hints

from crawler.config import values
from crawler.config.account import parse_account
from crawler.config.fields import parse_fields
from crawler.config.saved_login import read_saved_login
from crawler.config.seeds import read_seeds
from crawler.core.languages import parse_languages

ScopeName = Literal["path", "host", "domain", "any"]
Order = Literal["breadth", "depth"]
Format = Literal["markdown", "plain", "none"]
Sitemaps = Literal["auto", "yes", "no"]
Render = Literal["auto", "always", "never"]
Kind = Literal["article", "listing", "product", "forum"]

File = str | PathLike[str]
Regex = str | re.Pattern[str]


class Argument(NamedTuple):
    parse: Callable[[str], Any]
    metavar: str
    help: str
    setting: str | None = None  # The setting that it stands for. The spider does not take such an argument.


def _choice(vocabulary: Any, meaning: str) -> Argument:
    return Argument(values.one_of(vocabulary), "WORD", meaning)


def _regex(meaning: str) -> Argument:
    return Argument(values.parse_pattern, "REGEX", meaning)


def _css(meaning: str) -> Argument:
    return Argument(values.parse_selector, "CSS", meaning)


class ExtractArguments(TypedDict, total=False):
    text_format: Annotated[Format, _choice(Format, "articles as markdown (default), plain or none")]
    select: Annotated[str, _css("the article is what this matches")]
    drop: Annotated[str, _css("leave out of the article what this matches")]
    fields: Annotated[
        Mapping[str, Any] | File, Argument(parse_fields, "JSON", 'take values by {"price": ".price::text"}, or a file')
    ]


class ReachArguments(TypedDict, total=False):
    seed: Annotated[str | Sequence[str], Argument(values.parse_seeds, "URL", "where to start")]
    seeds_file: Annotated[File, Argument(read_seeds, "FILE", "a list or table of URLs to start from")]
    limit: Annotated[int, Argument(values.whole_number(1), "N", "stop after this many pages", "CLOSESPIDER_PAGECOUNT")]
    depth: Annotated[
        int, Argument(values.parse_depth, "N", "the most links from a seed; 0 is the seeds alone", "DEPTH_LIMIT")
    ]
    scope: Annotated[ScopeName, _choice(ScopeName, "stay in the seed's path, host (default), domain or any")]
    allow: Annotated[Regex, _regex("follow only the links that match")]
    deny: Annotated[Regex, _regex("follow no link that matches")]
    force: Annotated[Regex, _regex("follow these though taken for an action, trap or file")]
    order: Annotated[Order, _choice(Order, "breadth (default) or depth first")]
    about: Annotated[str, Argument(values.parse_about, "WORDS", "fetch first the pages likeliest to be about this")]
    sitemaps: Annotated[Sitemaps, _choice(Sitemaps, "read sitemaps: auto (default), yes or no")]
    render: Annotated[Render, _choice(Render, "use a browser: auto (default), always or never")]


class OutputArguments(TypedDict, total=False):
    articles: Annotated[File, Argument(values.parse_path, "PATH", "save articles in a folder, or a .jsonl file")]
    kinds: Annotated[
        str | Sequence[Kind],
        Argument(values.some_of(Kind), "LIST", "articles, chunks, llms: only article, listing, product, forum"),
    ]
    language: Annotated[
        str | Sequence[str], Argument(parse_languages, "CODES", "articles, chunks, llms, search: only these, as en,de")
    ]
    index: Annotated[File, Argument(values.parse_path, "FILE", "remember pages, for search, changes and recrawls")]
    revisit_after: Annotated[
        str, Argument(values.parse_revisit_after, "TIME", "with an index, skip pages younger than 12h, 7d or auto")
    ]
    mirror: Annotated[File, Argument(values.parse_path, "FOLDER", "keep an offline copy")]
    warc: Annotated[File, Argument(values.parse_warc, "FILE", "keep a web archive")]


class LoginArguments(TypedDict, total=False):
    headers: Annotated[Mapping[str, str], Argument(values.parse_headers, "JSON", "send these to the seeds' hosts")]
    cookies: Annotated[File, Argument(read_saved_login, "FILE", "log in with a cookies.txt, or a browser's JSON")]
    login: Annotated[str, Argument(parse_account, "URL", "log in by this form, as $SITE_CRAWLER_USER")]


class RunArguments(TypedDict, total=False):
    config: Annotated[File, Argument(values.parse_path, "FILE", "take arguments, outputs and settings from TOML")]
    job: Annotated[File, Argument(values.parse_folder, "FOLDER", "keep the crawl here, to resume it", "JOBDIR")]
    delay: Annotated[
        float, Argument(values.parse_seconds, "SECONDS", "wait between two requests to a host", "DOWNLOAD_DELAY")
    ]
    user_agent: Annotated[str, Argument(values.parse_user_agent, "TEXT", "the name that sites see", "USER_AGENT")]
    workers: Annotated[int, Argument(values.parse_workers, "N", "the most processes that parse pages")]
    crawl_id: Annotated[
        str, Argument(values.parse_crawl_id, "NAME", "share the crawl with other workers, through Redis")
    ]


class Arguments(ReachArguments, OutputArguments, ExtractArguments, LoginArguments, RunArguments):
    """All of them."""


# As `--help` shows them.
GROUPS = {
    "Which pages to fetch": ReachArguments,
    "What to keep": OutputArguments,
    "How to read a page": ExtractArguments,
    "Logging in": LoginArguments,
    "How to run": RunArguments,
}
HINTS = get_type_hints(Arguments, include_extras=True)
ARGUMENTS: dict[str, Argument] = {name: hint.__metadata__[0] for name, hint in HINTS.items()}
# A subclass is free to use the other names for its own arguments.
SPIDER_ARGUMENTS = [name for name, argument in ARGUMENTS.items() if not argument.setting and name != "config"]
