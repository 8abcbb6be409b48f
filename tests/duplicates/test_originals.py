"""`Originals` with a real store, and a stand-in for the held records."""

import asyncio
from contextlib import closing
from unittest.mock import AsyncMock

import pytest
from scrapy.http import Response

from crawler.duplicates.originals import Originals
from crawler.extract.parsed import SIGNATURE, SIGNATURE_LENGTH, Fingerprints, Parsed
from crawler.frontier.context import Context, new_request
from crawler.frontier.seen import SeenSet
from crawler.items import Page
from tests.support.parts import open_backend


@pytest.fixture
def originals():
    held, intake = AsyncMock(), AsyncMock()
    held.has_had.return_value, intake.refusal.return_value = False, None
    with closing(open_backend()) as backend:
        yield Originals(backend.notes, held, backend.store, intake, SeenSet(), None)


def record(name, signature=None, **fields):
    page = Page(url=f"http://a.test/{name}", depth=0, fetched_at="", content_hash=name, links=[], **fields)
    parsed = Parsed(fingerprints=Fingerprints(name, name, signature, []))
    page.response = Response(page.url, request=new_request(page.url, Context(parsed=parsed)))
    return page


@pytest.mark.parametrize(("share", "is_similar"), [(0.85, True), (0.75, False)])
def test_a_near_copy_shares_four_fifths_of_its_signature(originals, share, is_similar):
    values = (int(at > share * SIGNATURE_LENGTH) for at in range(SIGNATURE_LENGTH))
    first, second = record("first", bytes(SIGNATURE.size)), record("second", SIGNATURE.pack(*values))

    asyncio.run(originals.mark(first))
    asyncio.run(originals.mark(second))

    assert second.similar_to == (first.url if is_similar else None)


def test_only_200_records_wait_for_canonicals_that_nothing_links_to(originals):
    async def hold_all():
        return [await originals.hold(record(f"p{at}", canonical=f"http://a.test/c{at}")) for at in range(201)]

    assert asyncio.run(hold_all()) == [True] * 200 + [False]
