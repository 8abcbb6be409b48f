"""Which requests of a rendered page's scripts may be sent. Apps read by POST too, so the method cannot decide."""

import json
import re
from collections.abc import Mapping
from typing import Any

from crawler.core.reasons import Skip
from crawler.core.urls import path_of
from crawler.core.words import READING_VERBS, Verb, command_in, verb_in, word_set, words_of
from crawler.policy.actions import action_reason, parameters_of

_SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
_OVERRIDE_HEADERS = frozenset({"x-http-method-override", "x-http-method", "x-method-override"})
_OPERATION_KEYS = word_set("action method op operation operationname cmd command do task")
_READS = READING_VERBS | word_set(
    "autocomplete count describe filter lookup mget msearch queries query render retrieve select suggest"
)
_REPORTS = word_set("analytics beacon collect heartbeat history log metrics ping saved telemetry track tracking")
# Many apps show nothing until they have been given a visitor's token.
_HANDSHAKES = word_set("bootstrap config content data guest init negotiate session token")
_SEARCH_KEYS = word_set(
    """after cursor facet facets filter filters first from keyword keywords limit offset orderby page paged pagenumber
    pagesize perpage q query search searchterm size skip sort sortby start take term where"""
)
_SELECTOR_KEYS = word_set("category id ids lang language locale order path route slug type uri url")
# Strings and comments come first, so that the word is not found inside them.
_GRAPHQL_TOKEN = re.compile(r'"""(?s:.*?)(?:"""|\Z)|"(?:[^"\\\n]|\\.)*+"?|#.*|[{}]|[$@]?\w+')
_GRAPHQL_START = re.compile(r"(?:\s|#.*)*+(?:\{|(?:query|mutation|subscription|fragment)\b[^{]*\{)")


def script_request_reason(
    method: str, url: str, body: bytes, headers: Mapping[str, str], *, logged_in: bool
) -> Skip | None:
    """A POST goes through only if something in it says that it reads, and nothing says that it writes."""
    if reason := action_reason(url, logged_in=logged_in):
        return reason
    method = next((value for name, value in headers.items() if name.lower() in _OVERRIDE_HEADERS), method).upper()
    in_url = dict(parameters_of(url.partition("?")[2]))
    if method in _SAFE_METHODS:
        reads = not _is_mutation(in_url.get("query")) and in_url.get("_method", "GET").upper() in _SAFE_METHODS
    else:
        reads = method == "POST" and all(_reads(path_of(url), in_url | call, logged_in) for call in _calls(body))
    return None if reads else Skip.ACTION


def server_action_reason(name: str | None) -> Skip | None:
    """Next.js calls a function on its server by a POST to the page. Only the function's name can show that it reads."""
    words = words_of(name or "")
    reads = bool(words) and words[0] in _READS and not (verb_in(name or "") or {"and", "or"}.intersection(words))
    return None if reads else Skip.ACTION


def _calls(body: bytes) -> list[dict[str, Any]]:
    """The fields of a form or a JSON object. GraphQL and JSON-RPC may send a list of calls."""
    text = body.decode(errors="replace")
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return [{"query": text} if _GRAPHQL_START.match(text) else dict(parameters_of(text))]
    calls = value if isinstance(value, list) else [value]
    return [call for call in calls if isinstance(call, dict)] or [{}]


def _reads(path: str, fields: dict[str, Any], logged_in: bool) -> bool:
    query = fields.get("query")
    if isinstance(query, str) and _GRAPHQL_START.match(query):
        return not _is_mutation(query)
    if str(fields.get("_method", "GET")).upper() not in _SAFE_METHODS:
        return False
    operations = [value for key, value in fields.items() if key.lower() in _OPERATION_KEYS and isinstance(value, str)]
    segments = path.strip("/").split("/")
    names = ".".join([*operations, segments[-1]]).split(".")
    words = {word for name in [*operations, *segments[-2:]] for word in words_of(name)}
    if any(map(_writes, names)) or any(command_in(part) >= Verb.PLAIN for part in segments) or words & _REPORTS:
        return False
    if words & _READS:
        return True
    keys = {"".join(words_of(key)) for key in fields}
    only_selects = bool(keys) and keys <= _SEARCH_KEYS | _SELECTOR_KEYS
    if logged_in:
        return only_selects and not keys.isdisjoint(_SEARCH_KEYS)
    is_stored_query = "persistedQuery" in str(fields.get("extensions"))
    return only_selects or is_stored_query or bool(words & _HANDSHAKES) or len(keys & _SEARCH_KEYS) > 1


def _writes(name: str) -> bool:
    """`getUpdate` reads, and `updateList` and `findAndDelete` do not."""
    words = words_of(name)
    starts_by_reading = bool(words) and words[0] in _READS
    return "mutation" in words or verb_in(name) >= (Verb.HARMFUL if starts_by_reading else Verb.AMBIGUOUS)


def _is_mutation(document: str | None) -> bool:
    if not document or not _GRAPHQL_START.match(document):
        return False
    depth = 0
    for token in _GRAPHQL_TOKEN.findall(document):
        depth += (token == "{") - (token == "}")
        if token == "mutation" and depth == 0:
            return True
    return False
