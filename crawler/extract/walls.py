"""Pages that ask for consent or a login in place of their content. A banner or a box beside content is no wall."""

import re
from urllib.parse import unquote

from crawler.core.urls import origin_of
from crawler.extract.article.words import count_words
from crawler.extract.html import Document, Element
from crawler.extract.stand_ins import MOST_NOTICE_WORDS
from crawler.extract.title_parts import simplified, title_parts
from crawler.extract.tree import elements_in

MOST_CONSENT_WORDS = 500
_MOST_LOGIN_WORDS = 100
_MOST_HEADING_WORDS = 25
_MOST_STRAY_WORDS, _FEWEST_NOTICE_WORDS = 3, 11
_LONGEST_BUTTON = 200

_LOG_IN = (
    r"(?:log|sign)[ -]?(?:in|on)|anmeld(?:en|ung)|einloggen|connexion|se connecter|connectez-vous|identifiez-vous"
    r"|inici(?:ar|a|o de) sesión|acceder|entrar|accedi|inloggen|aanmelden|zaloguj(?: się)?|logowanie|logga in"
    r"|вход|войти|авторизация|ログイン|登录|登入|로그인"
)
_LOGIN_TITLE = re.compile(
    rf"(?:please |bitte |(?:user|member|customer|subscriber|account) )?(?:{_LOG_IN})"
    r"(?: (?:to|or|with|zu|bei|à) .{1,40}| page)?|welcome back"
)
_DEMANDING_TITLE = re.compile(
    rf"(?:{_LOG_IN}|authentication|authori[sz]ation) (?:required|erforderlich|requise)|(?:members|subscribers) only"
    rf"|(?:please )?(?:{_LOG_IN}) to (?:continue|read|view)\b.*"
)
_DEMAND = re.compile(
    r"(?:log|sign)(?:g?ed)?[ -]?in\b[^.]{0,30} to "
    r"(?:continue|keep reading|read on|(?:read|view|see|access) (?:this|the (?:full|rest)))"
    r"|(?:content|page|post|article) is (?:password[ -]protected|(?:only )?for (?:members|subscribers))"
    r"|melden sie sich an, um (?:fortzufahren|weiterzulesen|diese)|connectez-vous pour (?:continuer|lire|accéder)"
    r"|inici[ae] sesión para (?:continuar|seguir|leer|ver est)|войдите, чтобы продолжить|请先登录|ログインが必要"
)
_LOGIN_URL = re.compile(
    r"(?:log|sign)[-_]?(?:in|on|up)|regist|anmeld|connexion|inloggen|acce(?:di|so)|entrar|password"
    r"|(?:/|\b)(?:my-?)?(?:auth\w*|sso|account|sessions?|konto|compte|cuenta|user)(?:/new|\.\w+)?/?(?:$|\?)"
)

# Each alternative starts with a letter, which makes a search several times quicker.
_CONSENT_WORD = re.compile(
    r"cookie|consent|partner|partenaire|parceiro|socios|privac|tracking|personali[sz]|personnalis|advertis|a(?<!\wa)ds\b"
    r"|einwillig|zustimm|datenschutz|werbung|publici|pubblicit|consenso|toestemming|advertentie|zgod|prywatno|соглас"
)
_ACCEPT = re.compile(
    r"\W*(?:\w+\W+){0,2}(?:accept|agree|allow|consent|akzeptier|zustimm|einverstanden|acept|accett|aceit|akkoord"
    r"|zgadzam|akceptuj|godkänn|принять|принимаю|同意)\w*(?:\W+\w+){0,4}\W*|ok(?:ay)?|got it"
)
_CONSENT_TITLE = re.compile(
    r"before you continue.*|we (?:value|respect|care about) your privacy|your privacy(?: choices| matters)?"
    r"|(?:cookie )?consent(?: required)?|cookie ?wall|privacy gate|bevor (?:sie|du) .*|avant de continuer.*"
    r"|antes de continuar.*|prima di continuare.*|voordat je (?:verder|door)gaat.*|einwilligung|zustimmung"
)
_POLICY_TITLE = re.compile(r"policy|statement|richtlinie|erklärung|politique|pol[ií]tica")
_PRIVACY_URL = re.compile(r"[^?]*(?:cookie|privacy|datenschutz)[^/?]*/?", re.IGNORECASE)
_BUTTONS = ("button", "input[type=submit]", "a:is([role=button], [class*=btn], [class*=button])")
_SENTENCE_END = re.compile(r"[.!?。]\s|\n\s*\n")


def is_login_wall(titles: list[str], text: str, words: int, *, has_password: bool) -> bool:
    """`titles` are from `title_parts`, and `text` is the main content, `simplified`."""
    if words > _MOST_LOGIN_WORDS:
        return False
    if has_password and any(map(_LOGIN_TITLE.fullmatch, titles)):
        return True
    if (has_password or words <= _MOST_HEADING_WORDS) and any(map(_DEMANDING_TITLE.fullmatch, titles)):
        return True
    # A teaser before the demand is content.
    demand = _DEMAND.search(text)
    is_short = words <= (MOST_NOTICE_WORDS if has_password else _MOST_HEADING_WORDS)
    return bool(demand and is_short and count_words(text[: demand.start()]) <= _MOST_HEADING_WORDS // 2)


def is_login_url(url: str) -> bool:
    """At such a URL a login form is the page itself, and not a wall."""
    return _LOGIN_URL.search(unquote(url[len(origin_of(url)) :]).lower()) is not None


def is_privacy_url(url: str) -> bool:
    return _PRIVACY_URL.fullmatch(url[len(origin_of(url)) :]) is not None


def has_accept_button(document: Document) -> bool:
    return any(_accept_button(document, selector) for selector in _BUTTONS)


def may_be_consent_wall(text: str, words: int) -> bool:
    """Whether the main content is next to nothing, or is itself about consent."""
    return words <= _MOST_HEADING_WORDS or _is_about_consent(text)


def is_consent_wall(document: Document, title: str | None) -> bool:
    """Whether the page holds nothing but a request for consent. This changes the tree."""
    button = _accept_button(document, ", ".join(_BUTTONS)) or _accept_button(document, "a[href]")
    body = document.select_one("body")
    notice = button and _notice_around(button)
    if not (body and notice):
        return False
    heading = body.select_one("h1")
    titles = title_parts([title, heading.text if heading else None])
    is_named = any(map(_CONSENT_TITLE.fullmatch, titles))
    if not is_named and any(map(_POLICY_TITLE.search, titles)):
        return False
    if not _is_about_consent(notice.to_text().lower()):
        return False
    if notice.tag in {"body", "main"}:
        return is_named or not notice.select_one("main, article, figure, video")
    rest = notice.closest("main") or body
    notice.extract()
    if is_named:
        for landmark in rest.select("nav, header, footer"):
            landmark.extract()
        return count_words(rest.to_text()) <= _MOST_HEADING_WORDS
    return count_words(rest.to_text()) <= _MOST_STRAY_WORDS and not rest.select_one("h1, img, video, iframe, canvas")


def _accept_button(document: Document, selector: str) -> Element | None:
    for button in document.select(selector):
        label = (button.attr("value") if button.tag == "input" else button.text) or ""
        if len(label) < _LONGEST_BUTTON and _ACCEPT.fullmatch(simplified(label)):
            return button
    return None


def _notice_around(button: Element) -> Element | None:
    """The smallest part of the page that holds both the button and what it agrees to."""
    for part in elements_in(button.ancestors):
        if count_words(text := part.to_text().lower()) >= _FEWEST_NOTICE_WORDS and _CONSENT_WORD.search(text):
            return part
    return None


def _is_about_consent(text: str) -> bool:
    if len(set(_CONSENT_WORD.findall(text))) < 2:
        return False
    on_topic = sum(len(sentence) for sentence in _SENTENCE_END.split(text) if _CONSENT_WORD.search(sentence))
    return on_topic * 2 > len(text)
