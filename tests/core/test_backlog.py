import pytest

from crawler.core.backlog import Backlog, BodyMemoryLimit


@pytest.mark.parametrize(("responses", "is_full"), [(9, False), (11, True)])
def test_even_an_empty_response_weighs_ten_kilobytes(responses, is_full):
    backlog = Backlog(100_000)
    for owner in range(responses):
        backlog.add(owner, 0)

    assert backlog.is_full is is_full


def test_large_bodies_enter_until_24_mib_are_inside():
    limit = BodyMemoryLimit()
    limit.hold("first", 24 * 2**20 - 1)
    assert limit.is_open_to("second")

    limit.hold("second", 1)
    assert (limit.is_open_to("second"), limit.is_open_to("third")) == (True, False)

    limit.release("second")
    assert limit.is_open_to("third")
