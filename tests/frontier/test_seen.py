import pytest

from crawler.core.reasons import Skip
from crawler.frontier.entry import Entry
from crawler.frontier.seen import SeenSet


def test_a_url_is_new_again_only_by_a_better_link():
    seen = SeenSet()
    ever_better = [Entry("", 2, skip=Skip.NOFOLLOW), Entry("", 2, barren_trail=1), Entry("", 2), Entry("", 1)]

    assert [seen.unseen(["url"], link) for link in ever_better] == [["url"]] * 4
    assert [seen.unseen(["url"], link) for link in ever_better] == [[]] * 4


@pytest.mark.parametrize(("count", "knows_the_first"), [(50_000, True), (50_001, False)])
def test_the_oldest_urls_are_left_to_the_store(count, knows_the_first):
    seen, keys = SeenSet(), list(map(str, range(count)))

    seen.unseen(keys, Entry(""))

    assert (keys[0] in seen, keys[-1] in seen) == (knows_the_first, True)
