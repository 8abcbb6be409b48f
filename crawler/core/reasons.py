"""Why a URL was turned away: one vocabulary for the frontier, the stats and the summary."""

from enum import StrEnum


class Skip(StrEnum):
    """Each reason has its meaning in words. `config/remedies.py` has the ways to let such URLs in."""

    meaning: str

    def __new__(cls, value: str, meaning: str = "") -> "Skip":
        member = str.__new__(cls, value)
        member._value_ = value
        member.meaning = meaning
        return member

    SCOPE = "scope", "out of scope"
    DENIED = "denied", "excluded by allow or deny"
    DEPTH = "depth", "too deep"
    PAGE_LIMIT = "page-limit", "past the page limit"
    BINARY_FILE = "binary-file", "named like a binary file"
    ROBOTS = "robots", "disallowed by robots.txt"
    ROBOTS_UNAVAILABLE = "robots-unavailable", "robots.txt gave a server error"
    NOFOLLOW = "nofollow", "linked only from nofollow pages"
    PRIVATE_ADDRESS = "private-address", "at a private address"
    ACTION = "action", "may change something on the site"
    CONTROL = "control", "a control, not a way to content"
    LOGOUT = "logout", "would log out"
    LONG_URL = "long-url", "too long a URL"
    REPEATING_PATH = "repeating-path", "a path that grows or repeats"
    SESSION_ID = "session-id", "a known page under a new session id"
    BARREN_PATTERN = "barren-pattern", "in a pattern that yields nothing new"
    VARIANT = "variant", "like others that gave only copies or noindex pages"
    LANGUAGE = "language", "declared to be in another language"
    HOST_DOWN = "host-down", "on a host that was given up"
    DETOUR = "detour", "redirected for now, as nearly all of its site is"
    STAND_IN = "stand-in", "an error page that other URLs led to for a while"
    UNSAVED = "unsaved", "fetched, but an item pipeline failed"
    IGNORED = "ignored", "dropped by a middleware"


TRAP_REASONS = frozenset({Skip.REPEATING_PATH, Skip.SESSION_ID, Skip.BARREN_PATTERN, Skip.VARIANT})
# These depend on the link that led to a URL, not on the URL, so a better link lets it in.
LINK_REASONS = TRAP_REASONS | {Skip.SCOPE, Skip.DEPTH, Skip.NOFOLLOW, Skip.CONTROL}
# These may have passed by the time that a job is resumed.
PASSING_REASONS = frozenset({Skip.HOST_DOWN, Skip.DETOUR, Skip.ROBOTS_UNAVAILABLE, Skip.UNSAVED})
# `force` lifts these.
GUESSED_REASONS = TRAP_REASONS | {Skip.ACTION, Skip.CONTROL, Skip.LOGOUT, Skip.BINARY_FILE}
