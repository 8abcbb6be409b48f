"""The parts of `fetch/outages` that need no crawl."""

import asyncio
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from scrapy import Request
from scrapy.http import Response

from crawler.fetch.outages.recovery import Recovery
from crawler.fetch.outages.signs import sign_of_redirect
from crawler.frontier.hosts import Host
from crawler.policy.pace import Pace
from crawler.policy.witnesses import Witnesses


@pytest.mark.parametrize("path", ["/oak", "/caf%C3%A9"])
@pytest.mark.parametrize("spell", [str, quote])
def test_a_redirects_mark_leaves_out_the_path_that_was_asked_for(path, spell):
    url = f"http://shop.test{path}"
    response = Response(url, 302, {"Location": f"/down?next={spell(path)}"})

    assert sign_of_redirect(Request(url), response, Witnesses())[1] == "http://shop.test/down"


def test_hosts_that_take_turns_do_not_log_in_forever():
    async def log_in(): ...

    async def renewals():
        recovery = Recovery(None, SimpleNamespace(give_up=lambda host, cause: None), None, None)
        recovery.log_in = log_in
        hosts = [Host(name, Pace(0, 1)) for name in ("a.test", "b.test")]
        return [await recovery._renew(host, is_needed=True) for host in hosts * 4]

    assert asyncio.run(renewals()) == [True] * 6 + [False] * 2
