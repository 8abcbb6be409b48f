"""What makes a crawl the same crawl, for a job that resumes and for a worker that joins. The keys are stored."""

from collections.abc import Mapping
from typing import Any, get_args

from scrapy.settings import BaseSettings
from xxhash import xxh3_128_hexdigest

from crawler.config.arguments import ARGUMENTS, ScopeName
from crawler.config.dialect import named
from crawler.config.options import Options

_SWITCHES = ("NOFOLLOW_OBEY", "ROBOTSTXT_OBEY", "TRAPS_ENABLED")


class Identity:
    def __init__(self, options: Options, settings: BaseSettings, spider_name: str) -> None:
        self.page_limit = settings.getint("CLOSESPIDER_PAGECOUNT")
        # What decides the meaning of the stored frontier and records.
        self.of_job: dict[str, Any] = {
            "seeds": xxh3_128_hexdigest(" ".join(sorted({seed.url for seed in options.seeds})).encode()),
            "spider name": spider_name,
            "scope": options.scope,
            "allow": options.allow and options.allow.pattern,
            "deny": options.deny and options.deny.pattern,
            "order": options.order,
            "text_format": options.text_format,
            "mirror and warc arguments": [bool(options.mirror), bool(options.warc)],
            "use of an index": bool(options.index),
            "DEPTH_LIMIT": settings.getint("DEPTH_LIMIT"),
            **_only_given(about=options.about),
            **_only_given(
                select=options.select, drop=options.drop, fields=options.fields and options.fields.definition
            ),
        }
        # Workers run side by side, so they must agree on all that a job may change between its runs, too.
        self.of_workers: dict[str, Any] = {
            **self.of_job,
            **{name: settings.getbool(name) for name in _SWITCHES},
            "CLOSESPIDER_PAGECOUNT": self.page_limit,
            "render": options.render,
            "sitemaps": options.sitemaps,
            "credentials": options.has_credentials,
            **_only_given(force=options.force and options.force.pattern),
        }

    def conflicts_with_job(self, stored: Mapping[str, Any]) -> list[str]:
        """A resumed job may widen its scope or depth, as its summary advises, but not narrow them."""
        changed = _differences(stored, self.of_job)
        return [_as_named(name) for name in changed if not _goes_further(name, stored.get(name), self.of_job.get(name))]

    def conflicts_with_workers(self, stored: Mapping[str, Any]) -> list[str]:
        return [*map(_as_named, _differences(stored, self.of_workers))]


def _as_named(key: str) -> str:
    arguments = (name for name, argument in ARGUMENTS.items() if key in {name, argument.setting})
    return next(map(named, arguments), key)


def _only_given(**values: object) -> dict[str, object]:
    """A crawl that was stored before these arguments existed has no key for them."""
    return {name: value for name, value in values.items() if value}


def _differences(stored: Mapping[str, Any], own: Mapping[str, Any]) -> list[str]:
    return [name for name in {**stored, **own} if stored.get(name) != own.get(name)]


def _goes_further(name: str, before: Any, now: Any) -> bool:
    match name:
        case "scope":
            return get_args(ScopeName).index(now) > get_args(ScopeName).index(before)
        case "DEPTH_LIMIT":
            return bool(before and (not now or now > before))
        case "allow" | "deny":  # No program can tell which of two patterns lets in more.
            return before is not None
    return False
