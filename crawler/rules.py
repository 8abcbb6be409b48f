"""The link extractor that reuses the worker's parse."""

from collections.abc import Sequence

from scrapy.http import Response
from scrapy.link import Link
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule

from crawler.frontier.context import context_of


class PageLinks(LinkExtractor):
    """Every link of the page record, which `allow` and `deny` may narrow. It parses nothing."""

    def __init__(self, allow: str | Sequence[str] = (), deny: str | Sequence[str] = ()) -> None:
        super().__init__(allow=allow, deny=deny)

    def urls(self, response: Response) -> list[str]:
        parsed = context_of(response).parsed
        links = parsed.links if parsed else []
        return list(filter(self.matches, links)) if self.allow_res or self.deny_res else links

    def extract_links(self, response: Response) -> list[Link]:
        return [Link(url) for url in self.urls(response)]


def is_plain(rule: Rule) -> bool:
    """Whether the rule needs no more of a link than its URL, so that no request has to be built to judge it."""
    stock = Rule()
    has_hooks = rule.process_links is not stock.process_links or rule.process_request is not stock.process_request
    return type(rule.link_extractor) is PageLinks and not has_hooks and rule.from_rules is None


def url_rule_for(rules: Sequence[Rule], url: str) -> int | None:
    """As `rule_for`, but None for a user's own link extractor, which may go by where on its page a link stands."""
    rule = rule_for(rules, url)
    return rule if rule is not None and isinstance(rules[rule].link_extractor, PageLinks) else None


def rule_for(rules: Sequence[Rule], url: str) -> int | None:
    """The first rule that would follow a link to the URL."""
    return next((number for number, rule in enumerate(rules) if rule.link_extractor.matches(url)), None)
