import pytest

from crawler.core.reasons import Skip
from crawler.frontier.entry import Entry
from crawler.frontier.lease import Ending, Lease

FIRST, MIDDLE, LAST = CHAIN = [f"http://a.test/{name}" for name in ("first", "middle", "last")]


@pytest.mark.parametrize(
    ("skip", "facts", "stored"),
    [
        (None, {}, [None, None, None]),
        (Skip.ROBOTS, {}, [None, None, Skip.ROBOTS]),
        (Skip.UNSAVED, {}, [None, None, Skip.UNSAVED]),
        (Skip.HOST_DOWN, {}, [Skip.HOST_DOWN] * 3),
        (Skip.HOST_DOWN, {"detoured_at": 1.0}, [Skip.HOST_DOWN, Skip.STAND_IN, Skip.STAND_IN]),
        (None, {"is_unresolved": True}, [Skip.DETOUR, None, None]),
    ],
)
def test_what_is_stored_for_each_url_of_a_chain(skip, facts, stored):
    lease = Lease(Entry(FIRST), hops=[MIDDLE, LAST], claims=[MIDDLE, LAST], **facts)

    assert list(map(Ending(lease, is_fetched=False, skip=skip).skip_of, CHAIN)) == stored
