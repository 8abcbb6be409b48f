"""The spider's arguments, checked once, before anything is fetched or written."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from crawler.config.account import Account
from crawler.config.arguments import (
    ARGUMENTS,
    SPIDER_ARGUMENTS,
    Format,
    Order,
    Render,
    ScopeName,
    Sitemaps,
)
from crawler.config.dialect import is_at_command_line, is_shown_as_setting, named, option
from crawler.config.fields import Fields
from crawler.config.parsing import parse_argument
from crawler.config.saved_login import SavedLogin
from crawler.config.seeds import Seed
from crawler.core.errors import CrawlError
from crawler.core.secrets import is_login_header
from crawler.core.wording import nearest, suggestion


@dataclass(frozen=True)
class Options:
    seeds: tuple[Seed, ...] = ()
    scope: ScopeName = "host"
    allow: re.Pattern[str] | None = None
    deny: re.Pattern[str] | None = None
    force: re.Pattern[str] | None = None
    select: str | None = None
    drop: str | None = None
    fields: Fields | None = None
    order: Order = "breadth"
    about: str | None = None
    text_format: Format = "markdown"
    articles: Path | None = None
    kinds: frozenset[str] | None = None
    language: frozenset[str] | None = None
    index: Path | None = None
    revisit_after: float | Literal["auto"] | None = None  # In seconds.
    mirror: Path | None = None
    warc: Path | None = None
    workers: int | None = None
    sitemaps: Sitemaps = "auto"
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    cookies: SavedLogin = field(default_factory=SavedLogin, repr=False)
    login: Account | None = None
    crawl_id: str | None = None
    render: Render = "auto"

    def __post_init__(self) -> None:
        if self.cookies and self.seeds and not self.login:
            try:
                self.cookies.check([seed.url for seed in self.seeds])
            except ValueError as error:
                raise CrawlError(f"bad {named('cookies')}: {error}") from None

    @property
    def has_credentials(self) -> bool:
        has_secret_header = any(map(is_login_header, self.headers))
        return bool(has_secret_header or self.cookies or self.login or any(seed.login for seed in self.seeds))

    @property
    def keeps_files(self) -> bool:
        """Whether whole responses are kept, with what they load."""
        return bool(self.mirror or self.warc)


def parse_options(arguments: Mapping[str, Any]) -> Options:
    """Raises CrawlError, with the cause and the nearest right spelling."""
    values = {}
    for name, text in arguments.items():
        if name not in SPIDER_ARGUMENTS:
            raise CrawlError(f"unknown argument {name!r}{_instead_of(name)}")
        values[name] = parse_argument(name, text)
    seeds = dict.fromkeys([*values.pop("seed", ()), *values.pop("seeds_file", ())])
    options = Options(seeds=tuple(seeds), **values)
    if options.articles and options.text_format == "none":
        raise CrawlError(f"{named('articles')} needs text: leave out {option('text_format', 'none')}")
    if options.about and options.order == "depth":
        raise CrawlError(f"{named('about')} chooses the order: leave out {option('order', 'depth')}")
    if options.revisit_after is not None and not options.index:
        raise CrawlError(f"{named('revisit_after')} needs an index to remember pages in: add {option('index')}")
    return options


def _instead_of(name: str) -> str:
    if name.isupper():
        return f"; a setting is given as {option(name, 'VALUE')}"
    meant = nearest(name, ARGUMENTS, cutoff=0.7)
    if meant and ARGUMENTS[meant].setting and is_at_command_line():
        return f"; use {option(meant)}"
    if meant == name:
        return ": it has no meaning here"
    return f"; {suggestion(name, [each for each in ARGUMENTS if not is_shown_as_setting(each)])}"
