import asyncio
from contextlib import closing
from unittest.mock import Mock

import pytest

from crawler.config.options import parse_options
from crawler.frontier.entry import Entry, Links
from crawler.frontier.intake import Intake
from crawler.frontier.learning import Learning
from crawler.frontier.lease import Lease
from crawler.frontier.seen import SeenSet
from crawler.policy.yields import Gave, Result
from crawler.run.rules import admission_for
from tests.support.parts import open_backend, settings_with

HOME = "http://a.test/"


def offer(count):
    """Offers a page's links. Returns the size of each call on the store, and the links that the page's result names."""

    async def run(store, notes):
        admission = admission_for(parse_options({"seed": HOME}), settings_with(), None)
        learning = Learning(notes, samples_variants=True)
        intake = Intake(store, notes, admission, learning, Mock(), SeenSet(), keeps_leads=False)
        lease = Lease(Entry(HOME), await learning.advise(Entry(HOME), ()))
        lease.visit.result = Result(Gave.CONTENT)
        await intake.offer_links(lease, [Links(0, [f"{HOME}{number}" for number in range(count)])])
        return [len(call.args[0]) for call in store.offer.call_args_list], lease.visit.result.new_links

    with closing(open_backend()) as backend:
        return asyncio.run(run(Mock(wraps=backend.store), backend.notes))


@pytest.mark.parametrize(("count", "batches"), [(2_000, [2_000]), (2_001, [2_000, 1])])
def test_links_reach_the_store_in_batches(count, batches):
    assert offer(count)[0] == batches


@pytest.mark.parametrize("count", [100, 101])
def test_a_result_names_the_first_hundred_new_links(count):
    assert offer(count)[1] == [f"{HOME}{number}" for number in range(100)]
