"""From what a URL answered to what is wrong with a link to it. Only evidence makes an error; a doubt is a warning."""

from collections.abc import Container
from typing import NamedTuple
from urllib.parse import quote, unquote

import msgspec

from crawler.addons.linkcheck.results import NOT_CHECKED, Severity
from crawler.extract.parsed import BOT_CHALLENGE, LOGIN_WALL
from crawler.policy.verdicts import Verdict, verdict_of

# A login or a later try may get past these, so they are warnings even on the site itself.
LOGIN_OR_LATER = frozenset({401, 407, 429})
_UNAVAILABLE = 503  # Also what some large sites tell every robot.
# These failures say nothing about an outside host. It may be stalling a robot, or our own network may be at fault.
_INCONCLUSIVE = (
    "timed out",
    "connect to the proxy",
    "proxy refused",
    "proxy answered HTTP 4",
    "bad proxy",
    "no answer",
)
_KEPT_IN_FRAGMENT = "!#$%&'()*+,/:;=?@[\\]^{|}"


class Answer(msgspec.Struct, array_like=True):
    """What became of one URL."""

    status: int | None = None
    error: str | None = None  # Why there was no response, or what the page is in place of the one asked for.
    unchecked: str | None = None  # Why it was not asked.
    moved_to: str | None = None
    sets_fragment: bool = False  # Its redirect names a fragment, which replaces the link's.
    is_html: bool = False
    refresh_to: str | None = None
    scripts: list[str] = []
    may_add_ids: bool = False
    is_rendered: bool = False
    asks_password: bool = False


class Finding(NamedTuple):
    problem: str
    severity: Severity


def not_checked(reason: str) -> Finding:
    return Finding(NOT_CHECKED + reason, "warning")


NOT_A_WEB_URL = not_checked("not an http(s) URL")


def finding_for(answer: Answer, *, is_own: bool) -> Finding | None:
    """None if the URL works."""
    status, error = answer.status, answer.error
    if answer.unchecked:
        return not_checked(answer.unchecked)
    if error and error.endswith("not http(s)"):  # A redirect to `mailto:`, or into an app.
        return NOT_A_WEB_URL
    if error == BOT_CHALLENGE:
        return Finding("a bot challenge stands before it", "warning")
    if status is None or (error and 300 <= status < 400):
        cause = error or "no answer"
        # A loop may be one that only a robot gets into, for want of a script or a consent.
        is_doubtful = not is_own and (status is not None or any(words in cause for words in _INCONCLUSIVE))
        return Finding(cause, "warning" if is_doubtful else "error")
    verdict = verdict_of(status, error)
    if status < 300:
        return Finding(f"looks like a {error}", "warning") if verdict.looks_broken else None
    is_broken = verdict is Verdict.GONE or (500 <= status < 600 and status != _UNAVAILABLE)
    is_error = is_broken or (is_own and status >= 400 and status not in LOGIN_OR_LATER)
    return Finding(f"HTTP {status}", "error" if is_error else "warning")


def login_finding(link: str, end: str, answer: Answer) -> Finding | None:
    """For a link that promises a page and ends at a login form. A link to the form itself is sound."""
    if answer.error != LOGIN_WALL and not answer.asks_password:
        return None
    from crawler.extract.walls import is_login_url  # It loads the parser, which most checks can do without.

    is_form = answer.error == LOGIN_WALL or is_login_url(end)
    return Finding("leads to a login form", "warning") if is_form and not is_login_url(link) else None


def anchor_in(fragment: str) -> str | None:
    """The anchor that a page must have for the fragment to work; None if any page will do."""
    name = fragment.partition(":~:")[0]  # What follows picks out a passage by its words.
    is_route = name.startswith(("/", "!"))
    return None if not name or is_route or unquote(name).lower() == "top" else name


def has_anchor(anchors: Container[str], name: str) -> bool:
    """As in the HTML standard's "indicated part": by the fragment as the URL spells it, and then decoded."""
    if name in anchors or unquote(name) in anchors or quote(name, _KEPT_IN_FRAGMENT) in anchors:
        return True
    return f"user-content-{unquote(name)}" in anchors  # Code forges add this to ids, and a script bridges the gap.
