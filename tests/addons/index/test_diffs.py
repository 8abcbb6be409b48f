import difflib
import random

from crawler.addons.index.diffs import marked_lines, unified_diff
from crawler.addons.index.matching import Matcher


def test_the_matches_turn_any_list_into_the_other():
    choices = random.Random(1)
    for _ in range(60):
        kinds = choices.choice([2, 20, 2_000])
        old = [str(choices.randrange(kinds)) for _ in range(choices.choice([0, 5, 100, 101, 300]))]
        new = list(old)
        for _ in range(choices.randrange(20)):
            at = choices.randrange(len(new) + 1)
            new[at : at + choices.choice([0, 1, 120])] = map(str, range(choices.choice([0, 1, 3, 120])))

        steps = Matcher(old, new).get_opcodes()

        assert [item for tag, a, b, c, d in steps for item in (old[a:b] if tag == "equal" else new[c:d])] == new
        assert [item for _, a, b, _, _ in steps for item in old[a:b]] == old


def test_a_long_table_shows_just_the_changed_cells():
    old, new = (
        "\n".join(f"| item {n} | {'yes' if n % 2 and is_new else 'no'} |" for n in range(3_000)) for is_new in (0, 1)
    )

    marked = [text for line in marked_lines(old, new) if line.sign == "+" for text, is_new in line.pieces if is_new]

    assert marked == ["yes"] * 1_500


def test_changed_words_are_marked_with_the_spaces_between_them():
    _, old, *new = marked_lines("Tea costs 3 euros a cup.", "Green tea now costs 3 euros\nper big cup.")

    assert old.pieces == [("Tea", True), (" costs 3 euros ", False), ("a", True), (" cup.", False)]
    assert [line.pieces for line in new] == [
        [("Green tea now", True), (" costs 3 euros", False)],
        [("per big", True), (" cup.", False)],
    ]


def test_lines_that_repeat_are_matched_too():
    old = ["a", "b", "c"] * 500
    new = ["first", *old[:700], "added", *old[700:], "last"]

    assert [tag for tag, *_ in Matcher(old, new).get_opcodes() if tag != "equal"] == ["insert"] * 3


def test_the_unified_form_is_the_usual_one():
    lines = list("abcdefghijklmnop")
    for old, new in [(lines, lines), ([], ["a"]), (lines, []), (lines, ["x", *lines[:12], "y", *lines[14:]])]:
        expected = "".join(f"{line}\n" for line in difflib.unified_diff(old, new, "name", "name", lineterm=""))
        assert unified_diff("\n".join(old), "\n".join(new), "name") == expected
