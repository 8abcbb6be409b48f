"""What the user can do about a URL that was turned away, or a login that failed."""

from collections.abc import Callable

from crawler.config.account import Account
from crawler.config.dialect import as_typed, can_give, is_shown_as_setting, option, program
from crawler.core.errors import CrawlError
from crawler.core.reasons import GUESSED_REASONS, Skip

# The argument or setting that lifts a reason, and the advice about it.
_LIFTED_BY: dict[Skip, tuple[str, Callable[[], str]]] = {
    Skip.SCOPE: ("scope", lambda: f"add a seed there, or widen {as_typed('scope')}"),
    Skip.DENIED: ("deny", lambda: f"change {as_typed('allow')} or {as_typed('deny')}"),
    Skip.DEPTH: ("depth", lambda: lift_limit("depth")),
    Skip.PAGE_LIMIT: ("limit", lambda: lift_limit("limit")),
    Skip.LANGUAGE: ("language", lambda: f"add its code to {as_typed('language')}"),
    Skip.UNSAVED: ("job", lambda: f"with {option('job')}, the same crawl again would fetch it"),
    **dict.fromkeys(GUESSED_REASONS, ("force", lambda: option("force"))),
}
_SETTINGS: dict[Skip, tuple[str, object]] = {
    Skip.ROBOTS: ("ROBOTSTXT_OBEY", False),
    Skip.PRIVATE_ADDRESS: ("ALLOWED_NETWORKS", "ADDRESS"),
    Skip.LONG_URL: ("URLLENGTH_LIMIT", 0),
    Skip.HOST_DOWN: ("HOST_OUTAGE_LIMIT", "SECONDS"),
}
_WITHOUT_OPTIONS = {
    Skip.ROBOTS_UNAVAILABLE: "try again later",
    Skip.DETOUR: "try again later",
    Skip.NOFOLLOW: "give those you want as seeds",
}


def remedy_for(reason: Skip) -> str:
    """The way to let such URLs in. It is empty if there is none."""
    if reason in _SETTINGS:
        return option(*_SETTINGS[reason])
    if reason in _LIFTED_BY:
        name, advice = _LIFTED_BY[reason]
        return advice() if can_give(name) else ""
    return _WITHOUT_OPTIONS.get(reason, "")


def with_remedy(reason: Skip) -> str:
    remedy = remedy_for(reason)
    return f"{reason.meaning} ({remedy})" if remedy else reason.meaning


def lift_limit(name: str) -> str:
    """To Scrapy's settings 0 is no limit. The arguments have no such value."""
    return option(name, 0) if is_shown_as_setting(name) else f"raise {as_typed(name)}"


def login_needs_person(account: Account, cause: str) -> CrawlError:
    remedy = f"save a login with `{program()} login URL -o FILE`, and give {option('cookies')}"
    return CrawlError(f"the login at {account.url} {cause}: {remedy}")
