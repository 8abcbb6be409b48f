"""Pages that are sent in place of the real one: bot challenges, soft 404s and maintenance notices.

Real pages use the same phrases, so a phrase must be the whole title, and the page must say little else.
"""

import re

from xxhash import xxh32_intdigest

from crawler.extract.article.words import count_words
from crawler.extract.html import Document
from crawler.extract.title_parts import simplified, title_parts

_MOST_CHALLENGE_WORDS = 200
MOST_STAND_IN_WORDS = 120
MOST_NOTICE_WORDS = 60
_FEW_WORDS, _MOST_TITLE_WORDS = 20, 4
_FEW_LINKS = 5
_MOST_LAYOUT_PARTS = 40
# In bytes. Larger pages are not searched, to save time.
_LARGEST_UNTITLED_CHALLENGE = 30_000
_LARGEST_BARE_CHALLENGE = 2_000

_CHALLENGE_TITLE = re.compile(
    r"just a moment|one moment, please|attention required|checking your browser(?: before .*)?|ddos-guard"
    r"|pardon our interruption|(?:please )?verify(?:ing)? (?:that )?you(?: a|')re (?:a )?human"
    r"|are you a (?:robot|human)"
    r"|robot check|(?:human|bot) verification|making sure you're not a bot|vercel security checkpoint"
    r"|access to this page has been denied|sucuri website firewall"
)
_CHALLENGE_TEXT = re.compile(
    r"checking (?:your browser before|if the site connection is secure)|enable javascript and cookies to continue"
    r"|verify(?:ing)? (?:that )?you are (?:a )?human|incapsula incident id|unusual traffic from your computer"
    r"|press (?:&|and) hold to confirm"
)
_CHALLENGE_HINT = re.compile(
    rf"{_CHALLENGE_TEXT.pattern}|you(?: are|'re| were) (?:not )?a (?:ro)?bot"
    r"|(?:ray|reference|block|incident) (?:id|reason)"
    r"|enable (?:javascript|js|cookies)|automation tools|security check|you have been blocked|proof-of-work"
    r"|(?:complete|solve) the (?:captcha|challenge|puzzle)|redirect\w* (?:to your requested|shortly)|verifying your"
)
_CHALLENGE_ELEMENTS = (
    "form[action*='__cf_chl'], form[action*='/cdn-cgi/l/chk_'], #cf-challenge-running, .cf-browser-verification, "
    "#px-captcha, #anubis_challenge, #sec-if-cpt-container, [src*='captcha-delivery.com'], "
    "iframe[src*='_Incapsula_Resource'], script[src*='/orchestrate/chl_page/']"
)

_ERROR_PREFIX = r"(?:(?:error|fehler|erreur|ошибка|http|404|o+ps|whoops|sorry|uh oh)\W*)*"
_NOT_FOUND_TITLE = re.compile(
    rf"{_ERROR_PREFIX}(?:(?:the|this|that) )?(?:requested )?"
    r"(?:page (?:you (?:requested|(?:are|were) looking for) )?"
    r"(?:(?:was )?not found|(?:does not|doesn't) exist|(?:could not|couldn't|cannot|can't) be found)"
    r"|seite (?:wurde )?nicht gefunden|page (?:introuvable|non trouvée)|p[áa]gina (?:no|não) encontrada"
    r"|pagina (?:non trovata|niet gevonden)|nie znaleziono strony|страница не найдена|ページが見つかりません(?:でした)?"
    r"|页面(?:不存在|未找到)|找不到[页頁]面|페이지를 찾을 수 없습니다)(?:\W*(?:error|404))*"
    rf"|{_ERROR_PREFIX}we (?:couldn't|can't|could not|cannot) find (?:that|this|the) page(?: you.*)?"
    r"|(?:error\W*)?404\W*(?:file )?not found|error\W*404|404\W*error"
)
# These are also the names of errors that manuals explain.
_VAGUE_NOT_FOUND_TITLE = re.compile(
    rf"{_ERROR_PREFIX}(?:(?:file |article |product |post )?not found"
    r"|nothing found(?: for .*)?|(?:[^:]+: )page not found)"
)
_NOT_FOUND_TEXT = re.compile(
    r"sorry|you(?: are|'re| were) looking for|requested (?:url|page|file|resource)|you requested|nothing was found"
)

_MAINTENANCE_TITLE = re.compile(
    r"(?:(?:the |this |our )?(?:web ?)?site (?:is )?|we(?: are|'re) )?(?:currently |temporarily )?"
    r"(?:(?:down|offline|closed|unavailable) for|under|undergoing) (?:scheduled )?maintenance"
    r"|we(?:'ll| will) be (?:right back|back (?:soon|shortly))|(?:site|service) temporarily unavailable"
    r"|(?:site|sitio|sito) (?:web )?(?:en|em|in) (?:maintenance|mantenimiento|manutenção|manutenzione)"
    r"|(?:ただいま|只今|現在)?メンテナンス中(?:です)?|(?:网站|系统|網站|系統)(?:正在)?(?:维护|維護)中"
    r"|сайт на \w*обслуживании"
)
_MAINTENANCE_WORD = re.compile(
    r"maintenance|wartung|mantenimiento|manuten[zç]|onderhoud|techniczn|konserwac|underhåll|bakım|обслуживани"
    r"|технические работы|メンテナンス|维护|維護|점검"
)
_MAINTENANCE_TEXT = re.compile(
    r"(?:(?:site|service|server|system|shop|store|wiki|forum|page) is|we(?: are|'re)|is currently|briefly)"
    r" (?:(?:currently|temporarily|briefly) )?(?:down|offline|unavailable|closed|under|undergoing|performing|doing"
    r"|carrying out|in)\b[^.]{0,40}maintenance"
    r"|(?:seite|website|shop|wir)\b[^.]{0,30}(?:derzeit|zurzeit|gerade|momentan|aktuell|vorübergehend)[^.]{0,40}wartung"
    r"|(?:seite|website) wird (?:gerade|derzeit|zurzeit) gewartet|we(?: are|'re) (?:currently )?(?:upgrading|updating)"
    r"|wegen wartungsarbeiten[^.]{0,50}nicht (?:erreichbar|verfügbar)|(?:site|service) est[^.]{0,40}maintenance"
    r"|(?:sitio|site|sito|web|estamos) [^.]{0,30}(?:en|em|in|por|de) (?:mantenimiento|manutenção|manutenzione)"
    r"|(?:site|we) (?:is|zijn) [^.]{0,40}onderhoud|trwa(?:ją)? (?:prace|przerwa) (?:techniczn|konserwac)"
    r"|сайт[^.]{0,40}(?:обслуживани|технические работы)|ведутся технические работы"
    r"|メンテナンス(?:中|を(?:行って|実施して))"
    r"|(?:网站|系统|網站|系統).{0,6}(?:维护|維護)中|正在(?:进行)?(?:系统)?维护|점검 ?중"
)
_BACK_SOON = re.compile(
    r"back (?:online |up )?(?:soon|shortly|in a)|(?:try again|check back|come back) (?:later|soon|in a)"
    r"|will be (?:available|back|online) (?:again )?(?:soon|shortly)"
    r"|bald (?:wieder|zurück)|gleich wieder|in kürze wieder|später (?:erneut|wieder|noch)|de retour|revenez|réessayer"
    r"|volveremos|volvemos|más tarde|voltamos|voltaremos|mais tarde|torneremo|più tardi|snel (?:weer )?terug|позже"
)


def layout_of(document: Document) -> list[int]:
    """The kinds of element at the top of the page's tree, which a site's theme decides and an edit leaves alone."""
    parts = document.select("body > :not(script), body > * > :not(script)")[:_MOST_LAYOUT_PARTS]
    return sorted({xxh32_intdigest(f"{part.tag} {part.attr('class') or ''}".encode()) for part in parts})


def is_challenge(document: Document, title: str | None, size: int) -> bool:
    has_title = any(map(_CHALLENGE_TITLE.fullmatch, title_parts([title])))
    has_element = (has_title or size <= _LARGEST_UNTITLED_CHALLENGE) and document.select_one(_CHALLENGE_ELEMENTS)
    if not (has_title or has_element or size <= _LARGEST_BARE_CHALLENGE):
        return False
    if not (has_title or has_element or _CHALLENGE_TEXT.search(simplified(document.text))):
        return False
    words = count_words(document.to_text())
    if words > _MOST_CHALLENGE_WORDS:
        return False
    if has_title and not has_element:
        return words <= _FEW_WORDS or _CHALLENGE_HINT.search(simplified(document.text)) is not None
    is_form = document.select_one("textarea, input[type=email]")
    return bool(has_element) or (words <= MOST_NOTICE_WORDS and not is_form)


def is_soft_404(titles: list[str], text: str, words: int, *, rendered: bool = False) -> bool:
    """`titles` are from `title_parts`, and `text` is the main content, `simplified`."""
    if words > MOST_NOTICE_WORDS:
        return False
    if any(map(_NOT_FOUND_TITLE.fullmatch, titles)):
        return True
    # An app cannot set the status, so it shows the number, in any language.
    if rendered and words <= _FEW_WORDS and "404" in titles:
        return True
    is_notice = words <= _FEW_WORDS // 2 or _NOT_FOUND_TEXT.search(text) is not None
    return is_notice and any(map(_VAGUE_NOT_FOUND_TITLE.fullmatch, titles))


def is_maintenance_notice(titles: list[str], text: str, words: int, links: int) -> bool:
    if words > MOST_STAND_IN_WORDS:
        return False
    names_it = any(map(_MAINTENANCE_TITLE.fullmatch, titles))
    all_text = ". ".join([*titles, text])
    if not names_it and not _MAINTENANCE_WORD.search(all_text):
        return False
    says_it, promises_return = bool(_MAINTENANCE_TEXT.search(all_text)), bool(_BACK_SOON.search(all_text))
    if names_it:
        return words <= _FEW_WORDS or bool(_MAINTENANCE_TEXT.search(text) or _BACK_SOON.search(text))
    # Without such a title it may be news of maintenance, or a banner on a working page.
    has_topic = any(_MAINTENANCE_WORD.search(title) and len(title.split()) <= _MOST_TITLE_WORDS for title in titles)
    is_bare = links <= _FEW_LINKS and words <= MOST_NOTICE_WORDS // 2
    if has_topic:
        return words <= MOST_NOTICE_WORDS and (says_it or (promises_return and links <= _FEW_LINKS))
    return says_it and (is_bare or (promises_return and words <= MOST_NOTICE_WORDS and links <= _FEW_LINKS))
