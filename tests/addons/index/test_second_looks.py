"""How many pages are fetched again to see which figures move."""

import asyncio
from types import SimpleNamespace

import pytest
from scrapy import Request
from scrapy.http import Response

from crawler.addons.index import second_looks
from crawler.addons.index.versions import Version
from crawler.extract.parsed import Parsed


def count_fetches(offers, status=200):
    """Each offer is a URL and the key of its figure, which never moves again."""
    fetched = []

    async def download(request):
        fetched.append(request.url)
        return Response(request.url, status)

    async def parse(*_):
        return Parsed()

    engine = SimpleNamespace(is_stopping=False, download=download)
    looks = second_looks.SecondLooks(engine, SimpleNamespace(parse=parse))
    for url, key in offers:
        looks.offer(Request(url), Version(), {key})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(second_looks, "_MOMENT", 0)
        asyncio.run(looks.fetch_all())
    return len(fetched)


def test_two_pages_for_a_figure_and_three_for_a_shape():
    topics = [f"https://a.test/t/{number}" for number in range(10)]

    assert count_fetches((url, "# view") for url in topics) == 2
    assert count_fetches((url, url) for url in topics) == 3


@pytest.mark.parametrize(("status", "count"), [(200, 100), (503, 3)])
def test_a_hundred_in_all_and_none_after_three_failures(status, count):
    assert count_fetches(((f"https://host{number}.test/", "# view") for number in range(120)), status) == count
