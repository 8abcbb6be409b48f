"""Pages that stand in for the real one: bot challenges and soft 404s."""

import re

from crawler.extract.html import Document

# An article about challenges or errors uses the same phrases, but is longer.
_MOST_CHALLENGE_WORDS = 200
_MOST_NOTICE_WORDS = 60
# In bytes. Larger pages are spared the search.
_LARGEST_UNTITLED_CHALLENGE = 30_000
_LARGEST_BARE_CHALLENGE = 2_000

_CHALLENGE_TITLE = re.compile(
    r"just a moment\W*$|attention required! \| cloudflare|checking your browser|ddos-guard$|pardon our interruption"
    r"|(?:please )?verify(?:ing)? (?:that )?you(?: a|['’])re (?:a )?human|are you a (?:robot|human)\W*$|robot check$"
    r"|(?:human|bot) verification$|making sure you['’]re not a bot|vercel security checkpoint"
    r"|access to this page has been denied|sucuri website firewall",
    re.IGNORECASE,
)
_CHALLENGE_TEXT = re.compile(
    r"checking (?:your browser before|if the site connection is secure)|enable javascript and cookies to continue"
    r"|verify(?:ing)? (?:that )?you are (?:a )?human|incapsula incident id|unusual traffic from your computer"
    r"|press (?:&|and) hold to confirm",
    re.IGNORECASE,
)
_CHALLENGE_ELEMENTS = (
    "#challenge-form, #challenge-running, #cf-challenge-running, .cf-browser-verification, #px-captcha, "
    "#anubis_challenge, #sec-if-cpt-container, [src*='captcha-delivery.com'], "
    "iframe[src*='_Incapsula_Resource'], script[src*='/orchestrate/chl_page/']"
)
_NOT_FOUND = re.compile(
    r"^\W*(?:error\W*404|404\W*error|(?:404\W*)?not found)\b|\b(?:page|file) (?:was )?not found"
    r"|nothing found"
    r"|page (?:\S+ )?(?:does not|doesn['’]t) exist|page (?:\S+ )?(?:could not|couldn['’]t|cannot|can['’]t) be found"
    r"|seite nicht gefunden|page (?:introuvable|non trouvée)|página no encontrada|страница не найдена",
    re.IGNORECASE,
)


def is_challenge(document: Document, title: str | None, size: int) -> bool:
    if title and _CHALLENGE_TITLE.match(title):
        return _is_short(document, _MOST_CHALLENGE_WORDS)
    if size <= _LARGEST_UNTITLED_CHALLENGE and document.select_one(_CHALLENGE_ELEMENTS):
        return _is_short(document, _MOST_CHALLENGE_WORDS)
    if size <= _LARGEST_BARE_CHALLENGE and _CHALLENGE_TEXT.search(document.text):
        return _is_short(document, _MOST_NOTICE_WORDS) and not document.select_one("textarea, input[type=email]")
    return False


def is_soft_404(titles: tuple[str | None, ...], words: int) -> bool:
    return words <= _MOST_NOTICE_WORDS and any(title and _NOT_FOUND.search(title) for title in titles)


def _is_short(document: Document, most_words: int) -> bool:
    return len(document.to_text().split()) <= most_words
