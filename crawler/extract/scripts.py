"""What a page's scripts may do, as far as their text tells."""

import re
from typing import NamedTuple

from crawler.core.urls import web_url
from crawler.extract.html import Document

_MOST_FILES = 50
_LONGEST_NOTICE_SNIPPET = 2_000
_LONGEST_YEAR_SNIPPET, _LONGEST_TRACKER_SNIPPET = 150, 1_000

_SCRIPT_TYPES = re.compile(r"\s*(?:module|.*(?:java|ecma)script.*|text/babel)?\s*", re.IGNORECASE)
_TRACKER = re.compile(
    r"analytics|googletagmanager|gtag|googlesyndication|doubleclick|matomo|piwik|plausible|hotjar|fbevents|beacon"
    r"|cloudflareinsights|disqus|recaptcha|cookielaw|cookiebot",
    re.IGNORECASE,
)
_TRACKER_FILE = re.compile(rf"//.*(?:{_TRACKER.pattern})|(?:^|/)(?:{_TRACKER.pattern})\.js", re.IGNORECASE)
_WRITES_TEXT = re.compile(r"(?:inner|outer)HTML|innerText|textContent|insertAdjacent|attachShadow|replaceChildren")
_WRITES = re.compile(
    rf"{_WRITES_TEXT.pattern}|document\.write|new Vue\b|import\b"
    r"|\.(?:append|prepend|appendChild|insertBefore|replaceWith|html|text|load|mount|render)\("
)
# Not a label or an empty string, and not a tag that only loads something, as advertisers and counters write.
_WRITES_MARKUP = re.compile(
    r"""(?:innerHTML\s*+\+?=(?!=)|document\.write(?:ln)?\(|(?<!head\.)insertAdjacentHTML\([^,]{0,20},)\s*+(?:unescape\()?+"""
    r"""(?!(["'`])(?:(?!\1|\$\{|href).){0,30}\1(?!\s*\+)|["'`]\s*(?:<|%3C|\\x3C)(?:["']|sc|ifr|img|link|style|!))"""
)
_APPENDS_CONTENT = re.compile(r"""createElement\(["'](?:p|li|tr|h[1-3]|article)["']\)|attachShadow""")
_SHOWS_NOTICE = re.compile(r"-banner|paywall|cookie.?(?:consent|notice)")
_IMPORTS = re.compile(r"""(?:import|from)[\s(]*["']\.{0,2}/(?!/)""")  # from the site itself
_REDIRECTS = re.compile(r"location(?:(?:\.href)?\s*=[^=]|\.(?:replace|assign)\()")
_LOOKED_UP = re.compile(r"""(?:\(|el: ?|target: ?)\s*["'`](?:[^"'`\n]{0,60}[#. ])?([\w-]+)["'`]""")
_READS_TEXT = re.compile(r"\.(?:innerHTML|innerText|textContent|nodeValue)\b(?!\s*\+?=[^=])|\.text\(\)")
_GETS_DATA = re.compile(r"fetch|XMLHttpRequest|WebSocket|EventSource|import\b|ajax|\.(?:get|post|load)\(|JSON|atob")
# A list, an object that holds more than functions, or a sentence.
_HOLDS_DATA = re.compile(
    r"""[=:]\s*+\[\s*+[^\]]|\[\s*+\{|=\s*+\{\s*+["'\w]++\s*+:(?!\s*function)|["'`>](?:\w++,? ){4}|[^\0-\x7f]{8}"""
)
_WRITTEN_TO = re.compile(r"(?<![\w.])(\w++)\.(?:inner|text|append|insertAdj|replaceCh)")


class Scripts(NamedTuple):
    """A page's scripts, other than trackers."""

    files: list[str]  # The URLs of those that the page loads.
    inline: list[str]

    @classmethod
    def of(cls, document: Document, base: str) -> "Scripts":
        tags = document.select("script:not([nomodule])")
        tags = [tag for tag in tags if _SCRIPT_TYPES.fullmatch(tag.attr("type") or "")]
        sources = [src for tag in tags if (src := tag.attr("src")) and not _TRACKER_FILE.search(src)]
        is_saved = web_url(base) is None  # A file on disk names its scripts, though they have no URLs.
        urls = (source if is_saved else web_url(source, base) for source in sources[:_MOST_FILES])
        files = dict.fromkeys(filter(None, urls))
        return cls(list(files), [code for tag in tags if (code := tag.text.strip()) and not _is_snippet(code)])

    def may_write(self) -> bool:
        return any(map(_WRITES.search, self.inline))

    def writers(self) -> list[str]:
        """The inline scripts that may change the page, other than by showing a notice."""
        return [code for code in self.inline if _WRITES.search(code) and not _is_notice(code)]

    def have_data(self) -> bool:
        """Whether the inline scripts may have text from anywhere but the page's own."""
        return any(_GETS_DATA.search(code) or _HOLDS_DATA.search(code) for code in self.inline)

    def import_modules(self) -> bool:
        return any(map(_IMPORTS.search, self.inline))

    def may_redirect(self) -> bool:
        return any(map(_REDIRECTS.search, self.inline))


def names_in(code: str) -> set[str]:
    """The ids, classes and tags by which the code may find elements."""
    return {*_LOOKED_UP.findall(code), *_WRITTEN_TO.findall(code)} - {"div", "p"}


def reads_text(code: str) -> bool:
    return bool(_READS_TEXT.search(code))


def writes_content(code: str) -> bool:
    return bool(_WRITES_MARKUP.search(code) or _APPENDS_CONTENT.search(code))


def _is_notice(code: str) -> bool:
    return len(code) <= _LONGEST_NOTICE_SNIPPET and bool(_SHOWS_NOTICE.search(code))


def _is_snippet(code: str) -> bool:
    """Whether the code only loads a tracker, or writes the year of a copyright line."""
    if len(code) <= _LONGEST_YEAR_SNIPPET and "getFullYear" in code:
        return True
    return len(code) <= _LONGEST_TRACKER_SNIPPET and bool(_TRACKER.search(code)) and not _WRITES_TEXT.search(code)
