"""Tells an app's error message from its content, by how its requests for data ended and not by its wording."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from crawler.addons.render.render_diff import adds_text, words_in
from crawler.addons.render.subrequests import describe_failure
from crawler.core.domains import shared_domain
from crawler.core.urls import hostname_of, path_of
from crawler.extract.parsed import LEFT_EMPTY, SOFT_404, Parsed
from crawler.policy.verdicts import Verdict, verdict_of

_LONGEST_MESSAGE = 60  # Words.
LARGEST_ANSWER = 50_000  # Bytes. A larger answer is not kept: it cannot be the source of so short a text.
# An answer with far more words than the page shows is a lookup table, such as a file of translations, and no content.
_MOST_WORDS_PER_WORD_SHOWN = 20
_ONLY_NULL = re.compile(rb'\s*(?:\{\s*"\w+"\s*:\s*)*null[\s}]*')  # GraphQL's way to say "not found".


class DataRequest(NamedTuple):
    url: str
    body: bytes
    status: int | None  # None if it was not sent, or not answered.
    failure: str | None
    answer: bytes = b""
    was_refused: bool = False  # By the crawl's own rules.


def data_error(url: str, sent: Parsed, rendered: Parsed, requests: Sequence[DataRequest]) -> str | None:
    """The error for a short page whose request for data failed, unless its text came from another request."""
    if rendered.words > _LONGEST_MESSAGE:
        return None
    is_waiting = sent.is_shell or adds_text(sent, rendered)
    # Sorted, so that the order of the answers does not matter. The page's own data comes first.
    ranked = sorted((not _is_about(url, request), request.url, n) for n, request in enumerate(requests))
    for is_general, _, n in ranked:
        request = requests[n]
        verdict = verdict_of(request.status)
        is_down = verdict in {Verdict.UNAVAILABLE, Verdict.FAILED} and not request.was_refused
        if is_general:
            is_cause = is_down and is_waiting and _is_same_site(url, request.url)
        else:
            is_cause = is_down or (sent.is_shell and (request.failure is not None or _is_missing(request)))
        if is_cause and not _is_drawn_from_data(sent, rendered, requests):
            if _is_missing(request):
                return SOFT_404
            return f"{LEFT_EMPTY}: {describe_failure(request.url, str(request.failure))}"
    return None


def _is_missing(request: DataRequest) -> bool:
    return verdict_of(request.status) is Verdict.GONE or bool(_ONLY_NULL.fullmatch(request.answer))


def _is_same_site(page: str, url: str) -> bool:
    own, other = hostname_of(page), hostname_of(url)
    return own == other or shared_domain(own, other) is not None


def _is_about(page: str, request: DataRequest) -> bool:
    """Whether the request names the page, as `/api/notes/oak.json` or `{"slug": "oak"}` does for `/notes/oak`."""
    parts = urlsplit(page)
    route = (parts.fragment or parts.path).partition("?")[0]
    name = unquote(route).strip("/!").rpartition("/")[2].removesuffix(".html")
    text = path_of(request.url)
    # Analytics requests name the page too, in a query or a body. They go to other hosts, or the crawl refuses them.
    if _is_same_site(page, request.url) and not request.was_refused:
        text += f" {request.url.partition('?')[2]} {request.body.decode(errors='replace')}"
    return bool(name and re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", unquote(text)))


def _is_drawn_from_data(sent: Parsed, rendered: Parsed, requests: Sequence[DataRequest]) -> bool:
    """Whether a good answer holds half or more of the words that the scripts have added."""
    added = words_in(rendered.text).keys() - words_in(sent.text).keys()
    for request in requests:
        words = words_in(_text_of(request.answer)).keys()
        shown = len(added & words)
        if shown and shown * 2 >= len(added) and shown * _MOST_WORDS_PER_WORD_SHOWN >= len(words):
            return True
    return False


def _text_of(answer: bytes) -> str:
    with suppress(ValueError, RecursionError):
        return json.dumps(json.loads(answer), ensure_ascii=False)  # JSON may spell letters as escapes.
    return answer.decode(errors="replace")
