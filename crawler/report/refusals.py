"""A URL that a crawl turned away: why, and what would let it in."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import msgspec

from crawler.addons.index.schema import UNFINISHED
from crawler.config.arguments import ScopeName
from crawler.config.dialect import as_typed, named, option
from crawler.config.remedies import remedy_for
from crawler.core.reasons import GUESSED_REASONS, Skip
from crawler.core.urls import hostname_of
from crawler.policy.addresses import literal
from crawler.policy.scope import Scope

_REASONS = {str(reason): reason for reason in Skip}


class Refusal(msgspec.Struct, gc=False):
    """A row of the index's `skipped`."""

    url: str
    reason: str
    depth: int
    referrer: str | None = None
    detail: str | None = None


def wording_of(reason: str) -> tuple[str, str]:
    """What a reason means, and its remedy in general."""
    if skip := _REASONS.get(reason):
        return skip.meaning, remedy_for(skip)
    if reason == UNFINISHED:
        return "still waiting when the crawl stopped", "run the crawl to its end"
    return reason, ""


def particulars(refusal: Refusal, seeds: Sequence[str], options: Mapping[str, Any]) -> tuple[str | None, str]:
    """The very rule that kept this URL out of a crawl with these options, and the least change that lets it in."""
    url, (_, remedy) = refusal.url, wording_of(refusal.reason)
    match refusal.reason:
        case Skip.SCOPE:
            names = get_args(ScopeName)
            wider = names[names.index(options["scope"]) + 1 :]
            # With no scope left to widen, it was a subclass's own list that refused.
            fixes = (option("scope", name) for name in wider if url in Scope(name, seeds))
            return _rule("scope", options["scope"]), next(fixes, "add its host to the spider's allowed_domains")
        case Skip.DENIED if options["deny"] and re.search(options["deny"], url):
            return f"it matches {_rule('deny', options['deny'])}", f"narrow or drop {as_typed('deny')}"
        case Skip.DENIED if options["allow"]:
            return f"it does not match {_rule('allow', options['allow'])}", f"widen or drop {as_typed('allow')}"
        case Skip.DEPTH:
            limit = options["DEPTH_LIMIT"]
            rule = _rule("depth", limit) if limit > 0 else "only the seeds asked for"
            return f"depth {refusal.depth}, with {rule}", option("depth", refusal.depth)
        case Skip.PAGE_LIMIT:
            return _rule("limit", options["CLOSESPIDER_PAGECOUNT"]), remedy
        case Skip.LONG_URL:
            limit = options["URLLENGTH_LIMIT"]
            return f"{len(url):,} characters, with URLLENGTH_LIMIT={limit}", option("URLLENGTH_LIMIT", len(url))
        case Skip.PRIVATE_ADDRESS:
            return None, option("ALLOWED_NETWORKS", literal(hostname_of(url)) or "ITS_ADDRESS")
        case reason if reason in GUESSED_REASONS:
            pattern = "|".join(filter(None, [options.get("force"), f"^{re.escape(url)}$"]))
            return refusal.detail, option("force", pattern)
    return refusal.detail, remedy


def _rule(name: str, value: object) -> str:
    """To be read and not typed, so without a shell's quotes."""
    return f"{named(name)}={value}"
