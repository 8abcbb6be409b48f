"""The words by which a URL, an API call or a link's text says that it changes something, or only reads.

A missing verb or object may let an action through. A missing word for reading or for a page only costs pages.
"""

import re
from enum import IntEnum
from functools import lru_cache


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Verb(IntEnum):
    """How surely a name asks for a change."""

    NONE = 0
    AMBIGUOUS = 1  # Also the name of ordinary pages, as in `/archive/2020` and `/watch/12`.
    PLAIN = 2
    HARMFUL = 3  # Sites without logins let any visitor do these.


# These three lists count in a link's text too. The others do not: "Mark", "Spam" and "Save" are also titles.
HARMFUL_VERBS = word_set("delete destroy downvote erase purge remove revert rollback trash unsubscribe upvote vote")
DELETE_TRANSLATED = word_set(
    "apagar borrar cancella elimina eliminar entfernen excluir löschen sil supprimer verwijder verwijderen"
)
PLAIN_VERBS = word_set(
    """accept activate approve ban clear deactivate decline disable discard dismiss edit empty enable follow like lock
    pin publish reject reopen reset restore revoke subscribe suspend undo"""
)
_HARMFUL = (HARMFUL_VERBS | DELETE_TRANSLATED) | word_set(
    """addtobag addtobasket addtocart addtowishlist del loeschen optout retire udalit undelete untrash unvote usun
    votedown"""
)
_PLAIN = PLAIN_VERBS | word_set(
    """add assign bearbeiten bookmark cancel confirm create demote deny dislike duplicate editar fav favorite favourite
    flush hide impersonate insert kick kill logoff logout mark markread merge modifier modify move movedown mute patrol
    promote protect reboot rebuild regenerate rename resend restart rm save send shutdown signout spam submit terminate
    toggle truncate uninstall wipe"""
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

READING_VERBS = word_set("browse fetch find get list load search show")
_SHOWING_VERBS = (*READING_VERBS, *word_set("compare diff display download export feed preview print view"))
PAGE_NAMES = word_set(
    """about article blame category contact content detail diff faq forum gallery history index info media overview page
    product profile raw rss source summary thread topic tree"""
)
# These name a page in `?action=archive`, but may act in `/orders/7/archive`.
_VIEW_NAMES = PAGE_NAMES | word_set(
    """all archive atom autocomplete backlink blog board by calendar cat catalog categories changes count credits data
    default doc embed event file filter help home id image item login lookup main member more news parse photo post
    query read recent register render result revision share sitemap stats story suggest tag thumb thumbnail unread user
    version"""
)

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*")
_OBJECT = "|".join(sorted(_OBJECTS - {"a", "as", "down"}))
_RUN_TOGETHER = rf"(?:do|{_OBJECT})?({'|'.join(sorted(_VERBS))})(?:(?:{_OBJECT})s?){{0,2}}"  # As `deletemsg` is.
_TO_CART = re.compile(r"(?:add|remove|empty|clear)(?:to|from|2)?(?:cart|basket|bag|wishlist|compare)|optout")
_LONGEST_NAME = 60  # The rest of a longer one is not read.


def words_of(name: str) -> list[str]:
    """The words of `deletePost`, `delete_post` or `post.delete`."""
    return [word.lower() for word in _WORD.findall(name[:_LONGEST_NAME])]


def verb_in(name: str) -> Verb:
    """The surest verb among a name's words."""
    return _verb_and_command(name[:_LONGEST_NAME])[0]


def command_in(name: str) -> Verb:
    """As `verb_in`, if the name holds nothing but verbs and what they commonly act on."""
    return _verb_and_command(name[:_LONGEST_NAME])[1]


def only_reads(name: str) -> bool:
    """Whether the name asks to be shown something, as `showthread` does, or is that of a usual page."""
    words = words_of(name)
    if all(_is_among(word, _VIEW_NAMES) for word in words):
        return True
    return words[0].startswith(_SHOWING_VERBS) or (words[-1].endswith(_SHOWING_VERBS) and not verb_in(name))


@lru_cache(maxsize=4096)
def _verb_and_command(name: str) -> tuple[Verb, Verb]:
    words = words_of(name)
    verb = Verb.HARMFUL if _TO_CART.search("".join(words)) else max(map(_as_verb, words), default=Verb.NONE)
    is_command = words == ["opt", "out"] or all(_is_among(word, _OBJECTS) or _as_verb(word) for word in words)
    return verb, verb if is_command else Verb.NONE


@lru_cache(maxsize=8192)
def _as_verb(word: str) -> Verb:
    if word in _VERBS:
        return _VERBS[word]
    joined = re.fullmatch(_RUN_TOGETHER, word)  # Compiled at its first use, which most workers never reach.
    return _VERBS[joined[1]] if joined else Verb.NONE


def _is_among(word: str, nouns: frozenset[str]) -> bool:
    return word in nouns or word.removesuffix("s") in nouns
