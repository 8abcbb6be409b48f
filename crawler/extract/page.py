"""The one parse of a page: its bytes become everything that the rest of the crawler needs."""

from crawler.core.media import HTML_TYPES, type_to_read
from crawler.core.urls import identity, refresh_target, web_url
from crawler.extract import stand_ins, walls
from crawler.extract.action_signs import find_action_links, find_notices
from crawler.extract.article import MainContent, extract_article
from crawler.extract.article.declared import Declared
from crawler.extract.article.normalize.shadows import place_shadow_trees
from crawler.extract.article.selection import Selection
from crawler.extract.article.words import squeeze
from crawler.extract.converted import UnreadableError
from crawler.extract.decoding import parse_document
from crawler.extract.documents import read_document
from crawler.extract.empty_places import is_placeholder
from crawler.extract.fields import read_fields
from crawler.extract.fingerprints import fingerprint
from crawler.extract.flaws import find_flaws
from crawler.extract.html import Document
from crawler.extract.inventory import PAGE_INVENTORY
from crawler.extract.links import MAX_LINKS, Links, base_url
from crawler.extract.looks import find_looks
from crawler.extract.metadata import find_canonical, find_h1, find_hreflang, find_link_languages, metadata_of
from crawler.extract.next_part import find_next_part
from crawler.extract.parsed import (
    BOT_CHALLENGE,
    CONSENT_WALL,
    LOGIN_WALL,
    MAINTENANCE_PAGE,
    SOFT_404,
    Gap,
    Parsed,
    Source,
)
from crawler.extract.priorities import match_links, priorities_of
from crawler.extract.routes import heading_remover
from crawler.extract.shells import ScriptSigns, find_gap
from crawler.extract.skim import skim
from crawler.extract.title_parts import simplified, title_parts
from crawler.extract.topic import topic_of
from crawler.extract.tree import PASSWORD_FIELD, REFRESH
from crawler.extract.variant_labels import find_variant_labels
from crawler.extract.views import rows_of_view
from crawler.items import Article
from crawler.workers.worker import named_function

MAX_TAGS = 1_000_000
MAX_LABEL = 2_000
_MOST_FORWARDING_WORDS = 40


def parse_page(source: Source) -> Parsed:
    media_type = type_to_read(source.media_type, source.body)
    if media_type is None:
        return Parsed()
    try:
        parsed, content = _read_html(source) if media_type in HTML_TYPES else _read_file(source, media_type)
    except UnreadableError as error:
        return Parsed(error=str(error))
    if len(parsed.links) > MAX_LINKS:
        parsed.links, parsed.links_cut = parsed.links[:MAX_LINKS], True
    if content:
        _add_content(parsed, content, source)
        is_compared = parsed.gap or source.rendered or "#" in source.url  # Its text before and after rendering.
        parsed.text = content.plain if (source.keeps_text or is_compared) and not parsed.moved_to else ""
        if source.keeps_text and source.text_format != "markdown":
            parsed.targets = [*content.links, *content.pictures]
    return parsed


def _read_file(source: Source, media_type: str) -> tuple[Parsed, MainContent | None]:
    if not source.ok:
        return Parsed(), None
    content, links = read_document(source.body, media_type, source.charset, source.url, source.text_format)
    priorities = priorities_of(links, {}, content.title, content, topic_of(source.about)) if source.about else {}
    return Parsed(title=content.title, links=links, priorities=priorities), content


def _read_html(source: Source) -> tuple[Parsed, MainContent | None]:
    if len(source.body) > MAX_TAGS and source.body.count(b"<") > MAX_TAGS:
        raise UnreadableError(f"more than {MAX_TAGS:,} tags")
    with_lines = PAGE_INVENTORY in source.extras and not source.rendered
    document = parse_document(source.body, source.media_type, source.charset, with_lines=with_lines)
    base = base_url(document, source.url)
    parsed = _read_head(document, base, source.agent)
    links = Links(document, base)
    parsed.links = links.urls(keeps_routes=source.may_render, rendered=source.rendered)
    if source.rendered and (b"?id=" in source.body or "?id=" in source.url):
        page_of = heading_remover(document, source.url)
        parsed.links = list(dict.fromkeys(map(page_of, parsed.links)))
        parsed.heading_of = page if (page := page_of(source.url)) != source.url else None
    parsed.link_languages = find_link_languages(document, base)
    parsed.action_links = find_action_links(document, links, logged_in=source.logged_in)
    if source.logged_in:
        parsed.looks, parsed.notices = find_looks(document, links), find_notices(document)
    if stand_ins.is_challenge(document, parsed.title, len(source.body)):
        parsed.error, parsed.links = BOT_CHALLENGE, []
    if parsed.error or not source.ok:
        return parsed, None
    parsed.variant_labels = find_variant_labels(links, source.url, parsed.links)
    parsed.layout = stand_ins.layout_of(document) if source.keeps_text or source.may_replace else []
    parsed.extras = {name: named_function(name)(document, base, source) for name in source.extras}
    place_shadow_trees(document)
    if source.may_skim and (prose := skim(document, parsed, source)):
        parsed.is_skimmed = True
        return parsed, prose
    parsed.next_part = find_next_part(document, base, source.url, parsed.links)
    declared = Declared(document, source.url)
    parsed.metadata = metadata_of(declared)
    parsed.flaws = find_flaws(document, base, source.url) if source.keeps_text else None
    parsed.fields = read_fields(document, source.fields) if source.fields else None
    matches = match_links(document, base, topic_of(source.about)) if source.about else {}
    signs = ScriptSigns.of(document)
    forwards = parsed.canonical not in {None, source.url} and _refreshes_to_canonical(document, base, parsed, source)
    # Extracting the article takes forms out of the tree.
    has_password = document.select_one(PASSWORD_FIELD) is not None
    asks_consent = walls.has_accept_button(document)
    selection = Selection(source.select, source.drop)
    content = extract_article(document, source.url, base, source.text_format, selection=selection, declared=declared)
    parsed.select_missed = content.select_missed
    if source.about:
        parsed.priorities = priorities_of(parsed.links, matches, parsed.title, content, topic_of(source.about))
    if forwards and content.words <= _MOST_FORWARDING_WORDS:
        parsed.moved_to = parsed.canonical
        return parsed, content
    if source.rendered:
        is_blank = is_placeholder(content.plain) and not content.pictures
        parsed.gap = Gap("body", is_whole_page=True) if is_blank else None
    else:
        parsed.gap = find_gap(source, base, content, signs, links=len(parsed.links))
    parsed.error = _stand_in_error(source, parsed, content, has_password=has_password, asks_consent=asks_consent)
    return parsed, content


def _refreshes_to_canonical(document: Document, base: str, parsed: Parsed, source: Source) -> bool:
    """Whether the page has moved. A refresh alone is not enough, as it may lead to a login or an error page."""
    refresh = document.select_one(REFRESH)
    href = refresh and refresh_target(refresh.attr("content") or "")
    target = href and web_url(href, base)
    return bool(target and target == parsed.canonical and identity(target) != identity(source.url))


def _stand_in_error(
    source: Source, parsed: Parsed, content: MainContent, *, has_password: bool, asks_consent: bool
) -> str | None:
    """What the page is, if it was sent in place of the one that was asked for."""
    asks_consent = asks_consent or "ookies" in content.plain  # The button may be a plain link.
    if content.words > (walls.MOST_CONSENT_WORDS if asks_consent else stand_ins.MOST_STAND_IN_WORDS):
        return None
    titles, text = title_parts([parsed.title, content.title]), simplified(content.plain)
    if stand_ins.is_soft_404(titles, text, content.words, rendered=source.rendered):
        return SOFT_404
    if stand_ins.is_maintenance_notice(titles, text, content.words, len(parsed.links)):
        return MAINTENANCE_PAGE
    asked = source.redirected_from or source.url
    parsed.asks_password = has_password and content.words <= stand_ins.MOST_STAND_IN_WORDS
    is_login_form = parsed.asks_password and (source.logged_in or walls.is_login_url(source.url))
    if is_login_form or walls.is_login_wall(titles, text, content.words, has_password=has_password):
        return None if walls.is_login_url(asked) else LOGIN_WALL
    if (
        asks_consent
        and not parsed.is_shell
        and not walls.is_privacy_url(asked)
        and walls.may_be_consent_wall(text, content.words)
    ):
        untouched = parse_document(source.body, source.media_type, source.charset)
        return CONSENT_WALL if walls.is_consent_wall(untouched, parsed.title) else None
    return None


def _read_head(document: Document, base: str, agent: str) -> Parsed:
    parsed = Parsed(is_html=True, encoding=document.encoding)
    tags: dict[str, str | None] = {}
    for meta in document.select("meta"):
        name = (meta.attr("name") or meta.attr("property") or meta.attr("http-equiv") or "").lower()
        if name in {"robots", agent}:
            parsed.obey(meta.attr("content") or "")
        tags.setdefault(name, meta.attr("content"))
    title, root = document.select_one("title:not(svg title)"), document.root
    parsed.title = _label(title.text if title else None)
    parsed.reloads = (tags.get("refresh") or "").strip(" ;").isdecimal()
    parsed.description = _label(tags.get("description") or tags.get("og:description"))
    language = root.attr("lang") or root.attr("xml:lang") if root else None
    if not language and (body := document.select_one("body")):
        language = body.attr("lang")
    parsed.language = _label(language or tags.get("content-language"))
    parsed.canonical = find_canonical(document, base)
    parsed.h1, parsed.hreflang = find_h1(document), find_hreflang(document, base)
    return parsed


def _label(text: str | None) -> str | None:
    return squeeze(text)[:MAX_LABEL] or None if text else None


def _add_content(parsed: Parsed, content: MainContent, source: Source) -> None:
    url = source.url
    # A crawl that skims looks for no near copies, except of the files that it has stored.
    signed = source.may_replace or not source.may_skim
    parsed.fingerprints = fingerprint(url, parsed.title, content.title, content.plain, content.pictures, signed=signed)
    parsed.kind = content.kind if content.plain and not parsed.moved_to else None
    parsed.fingerprints.rows = rows_of_view(url, content.plain, parsed)
    parsed.outline, parsed.words = content.outline, content.words
    if parsed.moved_to or parsed.is_shell:
        parsed.fingerprints.copy_hash = None  # Such pages look alike, but none is a copy of another.
        return
    if parsed.error or source.text_format == "none":
        return
    if parsed.is_html and not content.text and (content.select_missed or not source.select):
        content = _whole_text(source, has_pictures=bool(content.pictures)) or content
    if content.text:
        parsed.article = Article(
            title=content.title,
            author=content.author,
            published=content.published,
            text=content.text,
            words=content.words,
        )


def _whole_text(source: Source, *, has_pictures: bool) -> MainContent | None:
    """The whole body, for a page whose article came out empty. If it has a picture, its menus are still left out."""
    document = parse_document(source.body, source.media_type, source.charset)
    dropped = ", ".join(filter(None, [source.drop, "nav, footer" if has_pictures else None]))
    base, selection = base_url(document, source.url), Selection("body", dropped or None)
    content = extract_article(document, source.url, base, source.text_format, selection=selection)
    return content if content.words else None
