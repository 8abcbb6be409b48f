"""The words by which URLs and API calls say that they change something, or only read it."""

import re
from enum import IntEnum
from functools import lru_cache


class Verb(IntEnum):
    """How surely a name asks for a change."""

    NONE = 0
    AMBIGUOUS = 1  # Also the name of ordinary pages, as in `/archive/2020` and `/watch/12`.
    PLAIN = 2
    HARMFUL = 3  # Sites without logins let any visitor do these.


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_HARMFUL = word_set(
    """delete del destroy remove erase purge trash untrash rollback revert undelete unsubscribe optout vote upvote
    downvote votedown unvote addtocart addtobasket addtobag addtowishlist loeschen löschen entfernen supprimer
    eliminar borrar excluir apagar elimina cancella verwijder verwijderen usun udalit sil retire"""
)
_PLAIN = word_set(
    """accept activate add approve assign ban bookmark cancel clear confirm create deactivate decline demote deny
    disable discard dismiss duplicate edit empty enable fav favorite favourite flush follow hide insert kick kill like
    dislike lock logoff logout mark markread merge modify move mute patrol pin promote protect publish reboot rebuild
    regenerate reject rename reopen resend reset restart restore revoke rm save send shutdown signout spam submit
    subscribe suspend terminate toggle truncate undo uninstall wipe impersonate bearbeiten modifier editar movedown"""
)
_AMBIGUOUS = word_set(
    """abort apply archive attach block buy change checkout claim clone close complete copy detach done drop execute
    finish flag fork grant ignore import install invite join leave new pause pay quicklink rate react refresh refund
    release reply report resolve resume retry run set star start stop switch sync thank thanks update upgrade upload
    verify watch write"""
)
_VERBS = (
    dict.fromkeys(_AMBIGUOUS, Verb.AMBIGUOUS)
    | dict.fromkeys((f"un{verb}" for verb in _PLAIN | _AMBIGUOUS), Verb.PLAIN)
    | dict.fromkeys(_PLAIN, Verb.PLAIN)
    | dict.fromkeys(_HARMFUL, Verb.HARMFUL)
)
# What stands beside a verb in a command's name: `delete_post` is a command, and `remove-stains` is an article.
_OBJECTS = word_set(
    """a account address ajax all article as attachment bag basket cache cart category comment compare do down entry
    event favorites file folder friend from group image issue item job key link list member message msg my note
    notification now order page password patrolled photo plugin post product profile project read record reply row
    session status tag task theme this thread ticket to todo topic unread up user wishlist"""
)
_READING_VERBS = tuple(
    word_set("browse compare diff display download export feed fetch find get list load preview print search show view")
)
_PAGE_NAMES = word_set(
    """about all archive article atom autocomplete backlink blame blog board by calendar cat catalog categories category
    changes contact content count credits data default detail doc embed event faq file filter forum gallery help history
    home id image index info item login lookup main media member more news overview page parse photo post product
    profile query raw read recent register render result revision rss share sitemap source stats story suggest summary
    tag thread thumb thumbnail topic tree unread user version"""
)

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*")
_OBJECT = "|".join(sorted(_OBJECTS - {"a", "as", "down"}))
_VERB = "|".join(sorted(_VERBS))
_RUN_TOGETHER = re.compile(rf"(?:do|{_OBJECT})?({_VERB})(?:(?:{_OBJECT})s?){{0,2}}")
_TO_CART = re.compile(r"(?:add|remove|empty|clear)(?:to|from|2)?(?:cart|basket|bag|wishlist|compare)|optout")
_LONGEST_NAME = 60


def words_of(name: str) -> list[str]:
    """The words of `deletePost`, `delete_post` or `post.delete`."""
    return [word.lower() for word in _WORD.findall(name[:_LONGEST_NAME])]


def verb_in(name: str) -> Verb:
    """The surest verb among a name's words."""
    return _verb_in(name[:_LONGEST_NAME])


def command_in(name: str) -> Verb:
    """As `verb_in`, if the name holds nothing but verbs and what they commonly act on."""
    return _command_in(name[:_LONGEST_NAME])


def only_reads(name: str) -> bool:
    """Whether the name asks to be shown something, as `showthread` does, or is that of a usual page."""
    words = words_of(name)
    if all(word in _PAGE_NAMES or word.removesuffix("s") in _PAGE_NAMES for word in words):
        return True
    return words[0].startswith(_READING_VERBS) or (words[-1].endswith(_READING_VERBS) and not verb_in(name))


@lru_cache(maxsize=4096)
def _verb_in(name: str) -> Verb:
    words = words_of(name)
    if _TO_CART.search("".join(words)):
        return Verb.HARMFUL
    return max(map(_as_verb, words), default=Verb.NONE)


@lru_cache(maxsize=4096)
def _command_in(name: str) -> Verb:
    words = words_of(name)
    is_command = all(word in _OBJECTS or word.removesuffix("s") in _OBJECTS or _as_verb(word) for word in words)
    return _verb_in(name) if is_command or words == ["opt", "out"] else Verb.NONE


@lru_cache(maxsize=8192)
def _as_verb(word: str) -> Verb:
    if word in _VERBS:
        return _VERBS[word]
    joined = _RUN_TOGETHER.fullmatch(word)
    return _VERBS[joined[1]] if joined else Verb.NONE
