"""Whether a URL, by its spelling alone, may change something when it is fetched. This holds for every request."""

import re
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from crawler.core.reasons import Skip
from crawler.core.urls import origin_of
from crawler.core.words import HARMFUL_VERBS, Verb, command_in, only_reads, verb_in, word_set, words_of

# Without a login or a query, only a path with one of these can be an action. Most links are spared all other work.
_MAY_HARM = re.compile("|".join([*sorted(HARMFUL_VERBS), "del|cart|basket|wishlist"]))
_LOGOUT = re.compile(
    r"(?:(?<![a-z])(?i:log|sign)|Log|Sign)[-_/]?(?i:out|off)(?![a-z]|-\w+-)"
    r"|(?i:(?<![a-z])(?:abmelden|ausloggen|deconnexion|(?:end|destroy)[-_]?session|sessions?/destroy)(?![a-z]))"
)
_STATIC_FILE = re.compile(
    r"\.(?:css|m?js|map|wasm|woff2?|[ot]tf|eot|svg|ico|png|gif|jpe?g|webp|avif|mp[34]|webm|pdf)$", re.IGNORECASE
)
_STATIC_FOLDERS = word_set(
    "assets css dist fonts icons img js node_modules static themes vendor wp-content wp-includes"
)

_FORGERY_TOKEN = re.compile(
    r"nonce$|[cx]srf|forgery|^(?:sectok|sesskey|sesc|form_key|formhash|my_post_key|logout(?:key|hash)|jenkins-crumb)$"
    r"|(?:^_|authenticity|verification|security|form|atl|pwg|_xf|request)_?token$"
)
# These also sign downloads and mark places in a list, so they count only with a login.
_POSSIBLE_TOKEN = re.compile(r"token|auth|ticket|crumb|(?:user|admin|action|delete)_?token")
_RANDOM = re.compile(r"(?=.*[a-zA-Z])(?=.*\d).{8,}|.{20,}")
# Joomla and SMF give the token a random name, and phpBB calls it `hash`.
_UNNAMED_TOKEN = re.compile(r"[\da-f]{32}=1|(?=[a-f]*\d)[\da-f]{7,12}=[\da-f]{32}|hash=[\da-f]{8}")

# Parameters that say what to do. Those of a mode or a route may also choose a page or its look.
ACTION_KEY = re.compile(r"\W?(?:\w+[_\[]|ve|sub|fuse|my)?(?:action|aktion|accion)\]?\d?|do|act|op|cmd|task")
_MODE_KEYS = word_set("a sa mode method command operation func function fn job event exec todo what")
_ROUTE_KEYS = word_set("r q route _route path page p view controller")
_ID_KEY = re.compile(r"\w*id|item|product|post|comment|user|email|sku|token|key|code|hash")
_SURE_AS_AN_ACTION = word_set("buy flag rate update upload watch")  # Commands in `action=`, not in a path.
OFF = word_set("0 false no off")

ID = re.compile(r"\d+(?:\.html?)?|[\da-f]{24,}|[\da-f]{8}-[\da-f-]{27}", re.IGNORECASE)
_DATED_POST = re.compile(r"(?:^|/)(?:19|20)\d\d/[01]\d(?:/[0-3]\d)?/[^/]+$")
# With nothing to act on, these are the names of pages.
_SECTION = re.compile(r"(?:[a-z]{2}(?:-[A-Za-z]{2})?/)?(?:publish|subscribe|submit|create|follow|promote|protect|save)")
_EXTENSION = re.compile(
    r"\.(?:php\d?|aspx?|ashx|jspa?|do|action|cgi|pl|cfm|json|(?P<document>html?|md|txt|rst))$", re.IGNORECASE
)
# Below these, authors name pages and folders after what they describe.
MANUALS = word_set(
    """apidoc apidocs commands doc docs documentation faq glossary guide guides handbook help howto how-to javadoc kb
    learn man manual manuals ref reference support tutorial tutorials blob src tree"""
)
# What follows one of these is a name that an author chose: `/wiki/Delete`, `/author/admin`.
NAMING = word_set(
    """article articles author blog blogs categories category define dictionary doku.php index.php label news package
    packages search t tag tagged tags title topic topics wiki word"""
)
PEOPLE = word_set("u user users member members people profile")
_ADMIN = re.compile(r"(?:_|site|super)?admin(?:istrator|istration|cp|[-_]?panel)?|adm|acp|modcp|phpmyadmin|adminer")
AREA_DEPTH = 3  # The name of an area, such as `/en/shop/admin`, is among a path's first segments.

_Parameters = list[tuple[str, str]]


class _Place(NamedTuple):
    """What stands around a segment of a path."""

    before: str
    after: str
    has_id_in_query: bool
    is_in_manual: bool


def action_reason(url: str, *, logged_in: bool) -> Skip | None:
    """`logged_in` is whether the request would carry a login."""
    target = url[len(origin_of(url)) :]
    if not logged_in and "?" not in target and not _MAY_HARM.search(target.lower()):
        return None
    path, _, query = target.partition("#")[0].partition("?")
    is_file = _STATIC_FILE.search(path) is not None
    if logged_in and _LOGOUT.search(unquote(query if is_file else target)):
        return Skip.LOGOUT
    parameters = parameters_of(query)
    segments = [segment for segment in unquote(path).split("/") if segment]
    if any(_parameter_acts(key, value, parameters, logged_in) for key, value in parameters):
        return Skip.ACTION
    if is_file:
        return Skip.ACTION if logged_in and _deletes_a_file(segments[:-1]) else None
    acts = (
        any(_is_forgery_token(key.lower(), value, logged_in) for key, value in parameters)
        or _path_acts(segments, parameters, logged_in)
        or (logged_in and _is_admin_area(segments))
    )
    return Skip.ACTION if acts else None


def parameters_of(query: str) -> _Parameters:
    """The names and values. Older programs separate them with semicolons."""
    pairs = (part.partition("=") for part in query.replace(";", "&").split("&") if part)
    return [(unquote_plus(key), unquote_plus(value)) for key, _, value in pairs]


def _parameter_acts(key: str, value: str, parameters: _Parameters, logged_in: bool) -> bool:
    """As `action=trash`, `mode=delete`, `r=post/delete` and `delete=7` do."""
    name = key.lower()
    if ACTION_KEY.fullmatch(name):
        # No list holds every verb of every program, so with a login the action must be known to read.
        is_verb = verb_in(value) >= Verb.PLAIN or value.lower() in _SURE_AS_AN_ACTION
        return is_verb or (logged_in and not only_reads(value))
    if name in _MODE_KEYS:
        return command_in(value) >= Verb.PLAIN
    if name in _ROUTE_KEYS:
        # A lone word may be a search or a page's name, unless something is given for it to act on.
        is_route = "/" in value or (logged_in and name != "q" and _has_id(parameters))
        return is_route and _path_acts(value.strip("/").split("/"), parameters, logged_in)
    is_on = value.lower() not in OFF and not name.startswith("hide")  # `hide_comments=1` is a filter.
    return is_on and command_in(key) >= (Verb.PLAIN if logged_in else Verb.HARMFUL)


def _has_id(parameters: _Parameters) -> bool:
    return any(value and _ID_KEY.fullmatch(key.lower()) for key, value in parameters)


def _deletes_a_file(folders: list[str]) -> bool:
    """As `/files/delete/plan.pdf` does, while `/icons/delete/16.png` is a file."""
    is_static = not (_STATIC_FOLDERS.isdisjoint(folders) and MANUALS.isdisjoint(folders))
    return not is_static and any(command_in(folder) is Verb.HARMFUL for folder in folders)


def _is_forgery_token(name: str, value: str, logged_in: bool) -> bool:
    is_mediawikis = name == "token" and value.endswith("+\\")
    if is_mediawikis or (value and _FORGERY_TOKEN.search(name)):
        return True
    return logged_in and bool(
        (_POSSIBLE_TOKEN.fullmatch(name) and _RANDOM.match(value)) or _UNNAMED_TOKEN.fullmatch(f"{name}={value}")
    )


def _path_acts(segments: list[str], parameters: _Parameters, logged_in: bool) -> bool:
    if not parameters and _DATED_POST.search("/".join(segments)):
        segments = segments[:-1]  # The post's title.
    if not parameters and _SECTION.fullmatch("/".join(segments)):
        return False
    before, is_in_manual = "", False
    for segment, after in zip(segments, [*segments[1:], ""], strict=False):
        if verb_in(segment):
            place = _Place(before, after, _has_id(parameters), is_in_manual)
            if _segment_acts(segment, place, logged_in):
                return True
        before = segment.lower()
        is_in_manual |= before in MANUALS
    return False


def _segment_acts(segment: str, place: _Place, logged_in: bool) -> bool:
    """Whether a segment with a verb is a command and not a page's name. A weak verb needs more signs, such as an id."""
    extension = _EXTENSION.search(segment)
    is_document = bool(extension and extension["document"])
    follows_id = bool(ID.fullmatch(place.before)) and not is_document  # `/posts/7/delete`
    is_given_id = place.has_id_in_query or bool(ID.fullmatch(place.after))  # `/delete/7`, `/delete?id=7`
    verb = _verb_of(segment[: extension.start()] if extension else segment, is_given_id, follows_id)
    if not logged_in:
        fills_cart = place.before in {"cart", "basket", "wishlist"} and verb >= Verb.PLAIN
        return (is_given_id or follows_id) and not place.is_in_manual and (fills_cart or verb is Verb.HARMFUL)
    if verb is Verb.AMBIGUOUS:  # `/posts/7/archive` and `/jobs/retry?id=7` act, and `/archive/2020` does not.
        has_object = follows_id or (place.has_id_in_query and bool(place.before))
        return has_object and not (place.is_in_manual or place.after)
    may_be_title = place.is_in_manual or is_document or (place.before in NAMING and not place.after)
    return bool(verb) and (is_given_id or follows_id or not may_be_title)


def _verb_of(name: str, is_given_id: bool, follows_id: bool) -> Verb:
    if words_of(name) in (["del"], ["sil"]) and not (is_given_id or follows_id):  # Also words in other languages.
        return Verb.NONE
    if verb := command_in(name):
        return verb
    # `delete_invoice/3` and `delete-comment.g?id=3` are commands; `merge_requests/3` and `remove-stains/3` are not.
    stem = name.rpartition(".")[0] or name
    words = words_of(stem)
    if is_given_id and len(words) == 2 and not words[1].endswith("s"):
        return command_in(stem) if "-" in stem else verb_in(stem)
    return Verb.NONE


def _is_admin_area(segments: list[str]) -> bool:
    if "wp-admin" in segments:
        return segments[-1] != "admin-ajax.php"  # Public pages load their content through it.
    before = ""
    for segment in segments[:AREA_DEPTH]:
        name = _EXTENSION.sub("", segment).lower()
        if name in MANUALS:
            return False
        # phpBB's moderators have `mcp.php`; any other `mcp` is more likely about the protocol.
        if (_ADMIN.fullmatch(name) and not segment.endswith((".md", ".rst", ".txt"))) or segment == "mcp.php":
            # `/users/admin` and `/wiki/Admin` are names. `/blog/admin` is the blog's own area.
            is_name = before in PEOPLE or before in NAMING - {"blog", "news", "wiki"} or segment == "Admin"
            return not (before and is_name)
        before = name
    return False
