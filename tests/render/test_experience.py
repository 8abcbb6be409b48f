import asyncio

from crawler.addons.render.experience import LongPolls, Part


def rendered_among(part, helps):
    """The numbers of the pages that are rendered; `helps` says for each whether that would add something."""

    async def visit():
        numbers = []
        for number, helped in enumerate(helps):
            async with part.turn() as is_wanted:
                if is_wanted:
                    numbers.append(number)
                    part.learn(helped=helped)
        return numbers

    return asyncio.run(visit())


def test_a_part_that_gains_nothing_is_tried_ever_more_seldom():
    assert rendered_among(Part(is_shell=False), [False] * 200) == [0, 1, 17, 33, 65, 129]


def test_a_late_gain_brings_a_part_back():
    assert rendered_among(Part(is_shell=False), [False] * 10 + [True] * 12) == [0, 1, *range(17, 22)]


def test_shells_that_have_once_been_filled_are_always_rendered():
    assert rendered_among(Part(is_shell=True), [True] + [False] * 50) == list(range(51))


def test_a_request_is_a_long_poll_from_its_third_wait_until_it_is_answered():
    polls = LongPolls()
    known = []
    for page in range(3):
        polls.outlasted_page([f"http://a.test/poll?t={1_700_000_000_000 + page}", f"http://a.test/data?id={page}"])
        known.append("http://a.test/poll?t=1800000000000" in polls)

    assert known == [False, False, True]
    assert "http://a.test/data?id=4" not in polls
    polls.answered("http://a.test/poll?t=1900000000000")
    assert "http://a.test/poll?t=1800000000000" not in polls
