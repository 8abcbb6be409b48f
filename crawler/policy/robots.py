"""What a robots.txt means, by RFC 9309."""

import re

from protego import Protego
from protego._utils import _quote_path

from crawler.core.reasons import Skip
from crawler.core.urls import web_url

# The RFC asks for at least 500 KiB.
MAX_BYTES = 512 * 1024

_PRODUCT = re.compile(r"compatible;\s*([\w-]+)|^\s*([\w-]+)(?!.*compatible;)")
_AGENT_LINE = re.compile(r"^([ \t]*user[- ]?agent[ \t]*:?[ \t]*)([^\s#:][^\r\n#]*)", re.IGNORECASE | re.MULTILINE)
_TOKEN = re.compile(r"[a-z_-]*")


def product_token(user_agent: str) -> str:
    """The name by which robots.txt and meta tags address us."""
    match = _PRODUCT.search(user_agent)
    return (match[1] or match[2]).lower() if match else ""


class Robots:
    """One origin's rules for one agent."""

    def __init__(self, status: int, body: bytes, url: str, agent: str) -> None:
        self.available = status < 500 and status != 429
        self.text = _text(body) if 200 <= status < 300 else ""
        self._rules = Protego.parse(_AGENT_LINE.sub(lambda line: _named(line, agent), self.text))
        self.crawl_delay = self._rules.crawl_delay("us") or 0.0
        self.sitemaps = [sitemap for href in self._rules.sitemaps if (sitemap := web_url(href, url))]

    def refusal(self, url: str) -> Skip | None:
        if not self.available:
            return Skip.ROBOTS_UNAVAILABLE
        return None if self._rules.can_fetch(url, "us") else Skip.ROBOTS

    def deciding_rule(self, url: str) -> str | None:
        """The line that decides for the URL. Protego's public names give only its verdict."""
        group, path = self._rules._get_matching_rule_set("us"), _quote_path(url)
        matching = (rule for rule in (group._rules if group else ()) if rule.value.match(path))
        return next((f"{rule.field.title()}: {rule.value._pattern}" for rule in matching), None)


def _text(body: bytes) -> str:
    if len(body) > MAX_BYTES:  # Half a rule would say something else.
        body = body[: max(body.rfind(b"\n", 0, MAX_BYTES), body.rfind(b"\r", 0, MAX_BYTES), 0)]
    return "\n".join(body.decode("utf-8-sig", "ignore").splitlines())


def _named(line: re.Match[str], agent: str) -> str:
    """Protego matches names by prefix, so that a group for `site` would bind `site-crawler`."""
    value = line[2].strip().lower()
    if value.split()[:1] == ["*"]:
        return f"{line[1]}*"
    names = {value.partition("/")[0], *_TOKEN.findall(value)[:1]}
    return line[1] + ("us" if agent in names else "them")
