"""Signs of actions in a page: links whose markup or text says that they act, and the messages that actions leave."""

import re
from functools import lru_cache
from urllib.parse import unquote
from zlib import crc32

from crawler.core.urls import origin_of
from crawler.core.words import DELETE_TRANSLATED, HARMFUL_VERBS, PLAIN_VERBS
from crawler.extract.button_links import submits_its_form
from crawler.extract.html import Document, Element, escape_identifier
from crawler.extract.links import Links
from crawler.extract.title_parts import SIGNS_AT_THE_ENDS

_METHOD_ATTRIBUTES = ("data-method", "data-turbo-method", "data-ajax-method", "data-http-method", "up-method")
_WRITING_METHODS = frozenset({"post", "put", "patch", "delete"})
_ACTION_ATTRIBUTE = re.compile(
    r"(?:data-|hx-|up-|ic-|ng-|wire:)(?:[\w-]+-)?confirm(?:ation|-[\w-]+)?"
    r"|(?:data-)?(?:hx|ic)-(?:post|put|patch|delete)(?:-to|-from)?|data-(?:csrf[\w-]*|request)"
)
_HANDLERS = frozenset({"onclick", "@click", "x-on:click", "onchange"})
_ACTION_SCRIPT = re.compile(r"confirm\w*\s*\(|\.(?:request)?submit\s*\(|\$\.post\s*\(|__doPostBack", re.IGNORECASE)
_ACTION_CLASSES = frozenset({"submitdelete", "confirm", "js-confirm", "ajax_add_to_cart", "link-action"})
_BY_CLASS = ", ".join(f".{name}" for name in _ACTION_CLASSES)
_MOST_SELECTORS = 20  # With more attribute names than this, checking every link is quicker than one selector.

_LOGOUT = (
    r"(?:log|sign)[ -]?(?:me )?(?:out|off)|abmelden|ausloggen|(?:se )?d[ée]conne\w+|cerrar sesi[óo]n|uitloggen|afmelden"
    r"|sair|esci|wyloguj(?: się)?|logga ut|çıkış(?: yap)?|выйти|выход|ログアウト|退出(?:登录)?|登出|注销|로그아웃"
)
_ENGLISH_VERBS = "|".join(sorted(HARMFUL_VERBS | PLAIN_VERBS)) + (
    r"|roll back|un(?:approve|archive|block|follow|like|lock|pin|publish|star|watch)"
)
_ENGLISH_OBJECTS = (
    r"account|all|article|cache|cart|comment|down|entry|file|forever|forum|image|issue|it|item|member|message|now|order"
    r"|page|permanently|photo|post|project|record|request|subscription|task|thread|topic|up|user|#?\d+(?: edits?)?"
)
_OTHER_VERBS = "|".join(sorted(DELETE_TRANSLATED)) + (
    r"|abbestellen|freigeben|sperren|effacer|retirer|se désabonner|désactiver|approuver|quitar|darse de baja|aprobar"
    r"|remover|rimuovi|usuń|smazat|odstranit|radera|ta bort|slett?|poista|törlés|șterge|hapus|xóa|διαγραφή|удалить"
    r"|видалити|отписаться|откатить|حذف|מחק|हटाएं|ลบ|삭제(?:하기)?"
)
_ACTION_TEXT = re.compile(
    rf"{_LOGOUT}|(?:{_ENGLISH_VERBS})(?: (?:this|my|the|from|to|{_ENGLISH_OBJECTS})s?){{0,3}}"
    rf"|(?:cancel|close|archive|block|watch|flag|report|leave|hide)(?: this| my)? (?:{_ENGLISH_OBJECTS})"
    r"|(?:add|move) to (?:my )?(?:cart|basket|bag|wish ?list|favou?rites|trash|bin)|buy now"
    r"|mark (?:\w+ ){0,3}(?:read|unread|spam|done|completed?|solved|resolved|patrolled)"
    rf"|(?:\w+ )?(?:{_OTHER_VERBS})(?: \w+){{0,2}}|in den (?:warenkorb|papierkorb)|ajouter au panier|añadir al carrito"
    r"|в корзину|\w{0,5}(?:削除|删除|刪除|移除)\w{0,3}|取消(?:订阅|关注)|加入购物车|カートに入れる"
)
_LONGEST_LABEL = 50
_DOCUMENT_NAME = re.compile(r"[^\d?][^?]*\.html?")
_RECORD_NUMBER = re.compile(r"[/=]\d+(?:[/&]|$)")
_NOTICE_NAMES = "flash alert notice notif message msg toast snackbar success meldung hinweis aviso mensaje mensagem"
_NOTICES = "[role=alert], [role=status], [aria-live], " + ", ".join(
    f"[class*={name}], [id*={name}]" for name in _NOTICE_NAMES.split()
)
_MOST_NOTICES = 50


def find_action_links(document: Document, links: Links, *, logged_in: bool) -> list[str]:
    """The URLs of links that would change something. A link's text counts as a sign only with a login."""
    anchors = document.select("a") if logged_in else _with_suspect_attributes(document)
    suspects = [(a, href_of(a)) for a in anchors if _has_action_markup(a) or (logged_in and _has_action_text(a))]
    suspects += [link for found in links.of_controls.values() for link in found if _button_acts(link[0], logged_in)]
    actions = {
        url: None
        for element, href in suspects
        if (url := links.target(href)) and not (element.tag == "a" and _is_title_of(url, element))
    }
    if not actions:
        return []
    # Rails deletes a post at the post's own URL. If an ordinary link leads there too, fetching it only reads.
    ordinary = {url for anchor, url in links.anchors_to(actions) if _is_ordinary(anchor)}
    return [url for url in actions if url not in ordinary]


def _with_suspect_attributes(document: Document) -> list[Element]:
    """The links that `_has_action_markup` must be asked about. Most pages have none."""
    anchors = document.select("a")
    names = {name for anchor in anchors for name in anchor.attrs} - {"class"}
    marks = [f"[{escape_identifier(name)}]" for name in names if _may_mark_action(name)]
    return document.select(f"a:is({', '.join([_BY_CLASS, *marks])})") if len(marks) <= _MOST_SELECTORS else anchors


def find_notices(document: Document) -> list[int]:
    """A hash of each message, such as "Saved"."""
    return [crc32(element.text.encode(errors="replace")) for element in document.select(_NOTICES)[:_MOST_NOTICES]]


def says_log_out(label: str) -> bool:
    return re.fullmatch(_LOGOUT, label) is not None


def href_of(anchor: Element) -> str:
    return anchor.attr("href") or anchor.attr("xlink:href") or ""


def _button_acts(control: Element, logged_in: bool) -> bool:
    """A button is likelier to act than a link, so its text counts for every visitor."""
    if _has_action_text(control) or _has_action_markup(control):
        return True
    menu = control.closest("select")
    if menu and submits_its_form(menu):  # It may set a status or a preference as well as show a page.
        return logged_in or "confirm" in (menu.attr("onchange") or "").lower()
    return menu is not None and _has_action_markup(menu)


def _has_action_markup(anchor: Element) -> bool:
    return any(_marks_action(name, anchor.attr(name) or "") for name in filter(_may_mark_action, anchor.attrs))


def _marks_action(attribute: str, value: str) -> bool:
    if attribute == "class":
        return not _ACTION_CLASSES.isdisjoint(value.split())
    if attribute in _METHOD_ATTRIBUTES:
        return value.strip().lower() in _WRITING_METHODS
    return attribute not in _HANDLERS or _ACTION_SCRIPT.search(value) is not None


@lru_cache(maxsize=1024)
def _may_mark_action(attribute: str) -> bool:
    return attribute in {"class", *_METHOD_ATTRIBUTES, *_HANDLERS} or bool(_ACTION_ATTRIBUTE.fullmatch(attribute))


def label_of(anchor: Element) -> str:
    """The link's text or, for an icon, its name."""
    text = ((anchor.attr("value") or "") if anchor.tag == "input" else anchor.text).strip()
    if len(text) < 2:
        icon = anchor.select_one("[alt], [title]")
        icon_name = icon and (icon.attr("alt") or icon.attr("title"))
        text = anchor.attr("aria-label") or anchor.attr("title") or icon_name or text
    return SIGNS_AT_THE_ENDS.sub("", " ".join(text.split())[: _LONGEST_LABEL + 1]).lower()


def _has_action_text(anchor: Element) -> bool:
    return _ACTION_TEXT.fullmatch(label_of(anchor)) is not None


def _is_ordinary(anchor: Element) -> bool:
    return len(anchor.text.strip()) > 1 and not _has_action_markup(anchor) and not _has_action_text(anchor)


def _is_title_of(link: str, anchor: Element) -> bool:
    """Whether the text is the title of the linked page, as "DELETE" is of `/sql-delete.html`, and not a command."""
    label, target = label_of(anchor), unquote(link[len(origin_of(link)) :]).lower()
    if not label or _has_action_markup(anchor) or says_log_out(label) or "&" in target:
        return False
    name = target.rstrip("/").rpartition("/")[2]
    if _DOCUMENT_NAME.fullmatch(name):
        return True
    return label.split()[0] in name and not _RECORD_NUMBER.search(target)
