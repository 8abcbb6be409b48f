import asyncio
from types import SimpleNamespace

from scrapy.settings import Settings

from crawler.fetch.transport import resolver


def test_an_answer_is_kept_for_five_minutes(monkeypatch, names):
    answers, clock = iter([["127.0.0.1"], ["127.0.0.2"]]), SimpleNamespace()
    names["site.test"] = lambda: next(answers)
    monkeypatch.setattr(resolver, "time", clock)
    lookups = resolver.Resolver(Settings(), 1)

    def addresses_at(now):
        clock.monotonic = lambda: now
        return asyncio.run(lookups.addresses("site.test", 20))

    assert list(map(addresses_at, [0, 299, 301])) == [["127.0.0.1"], ["127.0.0.1"], ["127.0.0.2"]]
