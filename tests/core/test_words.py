import pytest

from crawler.core.words import Verb, command_in, only_reads, verb_in


@pytest.mark.parametrize(
    ("name", "verb", "is_command"),
    [
        ("deletePost", Verb.HARMFUL, True),
        ("deletemsg", Verb.HARMFUL, True),
        ("add-to-cart", Verb.HARMFUL, True),
        ("remove-stains", Verb.HARMFUL, False),
        ("unstar", Verb.PLAIN, True),
        ("archive", Verb.AMBIGUOUS, True),
        ("editorial", Verb.NONE, False),
        ("_" * 54 + "delete", Verb.HARMFUL, True),
        ("_" * 60 + "delete", Verb.NONE, False),
    ],
)
def test_a_command_is_a_verb_with_nothing_but_its_objects(name, verb, is_command):
    assert (verb_in(name), command_in(name)) == (verb, verb if is_command else Verb.NONE)


def test_only_known_words_read():
    reading = ["showthread", "productlist", "user_profile", "categories"]

    assert list(filter(only_reads, [*reading, "frobnicate", "delete_list"])) == reading
