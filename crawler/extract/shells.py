"""Tells, from its markup alone, a page that waits for scripts to fill it."""

import re

from xxhash import xxh32_intdigest

from crawler.extract.article import MainContent
from crawler.extract.decoding import parse_document
from crawler.extract.html import Document, Element
from crawler.extract.parsed import Gap, Source

# With more words and more links than these, only an empty main part raises a doubt.
_FEW_WORDS, _FEW_LINKS = 150, 3
# A heading and a copyright line, around an app.
_MOST_FRAME_WORDS = 25
_MOST_HEADING_WORDS = 8
_LONGEST_PLACEHOLDER = 100
_LONGEST_YEAR_SNIPPET, _LONGEST_TRACKER_SNIPPET = 150, 1_000

_APP_ROOTS = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, #q-app, #react-root, #app-root, #swagger-ui, "
    "app-root, [ng-view], [ui-view], [data-reactroot]"
)
_MAIN_PARTS = "#root, #app, #content, main"
_LIKELY_HOLES = "div[id], section[id], ul[id], ol[id], tbody[id], table[id], main, article, nav, .loading"
_CONTENT_NAME = re.compile(
    r"content|main|app|root|list|result|product|post|article|item|feed|view|page|container|data|mount|grid|links|more",
    re.IGNORECASE,
)
_WIDGET = re.compile(r"search|comment|modal|cookie|consent|toast|sidebar|overlay|\bads?\b", re.IGNORECASE)
_NAME_IN_CODE = re.compile(r"""["'`#.]([\w-]+)(?=["'`\s])""")
_CONTAINERS = frozenset({"article", "div", "dl", "main", "nav", "ol", "p", "pre", "section", "table", "tbody", "ul"})
_MEDIA = "img, iframe, object, embed, canvas, audio, video"
_SHOWN = f"{_MEDIA}, a[href], input, select, textarea"
_VARYING = re.compile(r"^[^?]*/|\?.*|\d+")
_SCRIPT_TYPES = re.compile(r"\s*(?:module|.*(?:java|ecma)script.*|text/babel)?\s*", re.IGNORECASE)
_TRACKER = re.compile(
    r"analytics|googletagmanager|gtag|googlesyndication|doubleclick|matomo|piwik|plausible|hotjar|fbevents|beacon"
    r"|cloudflareinsights|disqus|recaptcha|cookielaw|cookiebot",
    re.IGNORECASE,
)
_TRACKER_FILE = re.compile(rf"//.*(?:{_TRACKER.pattern})|(?:^|/)(?:{_TRACKER.pattern})\.js", re.IGNORECASE)
_WRITES_TEXT = re.compile(r"(?:inner|outer)HTML|innerText|textContent|insertAdjacent|attachShadow|replaceChildren")
_WRITES = re.compile(
    rf"{_WRITES_TEXT.pattern}|document\.write|\bimport\b|new Vue\b"
    r"|\.(?:append|prepend|appendChild|insertBefore|replaceWith|html|text|load|mount|render)\("
)
_WRITES_ANYWHERE = re.compile(r"document\.write|document\.body|attachShadow|innerHTML|insertAdjacentHTML|appendChild")
_CUSTOM_ELEMENT = re.compile(rb"></([a-z]++-[a-z-]++)>")
_LEAVES = re.compile(r"\blocation(?:\.href)?\s*=[^=]|\blocation\.(?:replace|assign)\(")
_PLACEHOLDER = re.compile(
    r"\W*(?:(?:\w+ ){0,3}(?:loading|please wait|one moment|wird geladen|lädt|chargement|cargando|carregando"
    r"|caricamento|загрузка|読み込み中|加载中|redirecting)\b(?:\W+\w+){0,4}"
    r"|.*\b(?:enable|requires?|needs?|without) javascript\b.*|.*\{\{.*\}\}.*)?\W*",
    re.IGNORECASE | re.DOTALL,
)


def lacks_main_part(document: Document) -> bool:
    """Quick enough for every page. Call it before the article is extracted, which changes the tree."""
    return any(not part.select_one("a, p, h1, h2") and _is_empty(part) for part in document.select(_MAIN_PARTS))


def find_gap(source: Source, content: MainContent, *, links: int, lacks_part: bool) -> Gap | None:
    """The place that scripts may fill, if the page has one."""
    is_in_doubt = lacks_part or content.words <= _FEW_WORDS or links <= _FEW_LINKS
    if is_in_doubt and b"shadowrootmode" in source.body:  # No script, but only a browser builds such a tree.
        return Gap("shadow tree")
    if not is_in_doubt or not (b"<script" in source.body or b"<SCRIPT" in source.body):
        return None
    document = parse_document(source.body, source.media_type, source.charset)
    files, code = _scripts(document)
    body = document.select_one("body")
    if body is None or not (files or code):
        return None
    body.remove("script, style, template, noscript, svg")
    gap = _gap_in(body, content, code, links=links, loads_code=bool(files))
    if gap is None and files and (custom := _CUSTOM_ELEMENT.search(source.body)):
        gap = Gap(custom[1].decode())
    return gap and Gap(gap.name, gap.is_whole_page, xxh32_intdigest(" ".join(files).encode()))


def is_blank(content: MainContent) -> bool:
    return _is_placeholder(content.plain)


def _gap_in(body: Element, content: MainContent, code: str, *, links: int, loads_code: bool) -> Gap | None:
    writes = bool(_WRITES.search(code))
    if loads_code or writes:
        if any(map(_is_empty, body.select(_APP_ROOTS))):
            return Gap("app", is_whole_page=content.words <= _MOST_FRAME_WORDS)
        if _is_empty(body):
            return Gap("body", is_whole_page=True)
        hole = _named_hole(body, code) if writes else None
        if hole := hole or (_likely_hole(body, content.words, links) if loads_code else None):
            is_bare = content.words <= _MOST_HEADING_WORDS and not body.select_one(_MEDIA)
            return Gap(hole, is_whole_page=is_bare or (is_blank(content) and bool(content.words)))
        if content.words <= _MOST_HEADING_WORDS and body.select_one(_APP_ROOTS):
            return Gap("app")  # Its few words may be a placeholder in another language.
    if writes and _WRITES_ANYWHERE.search(code):
        return Gap("body")
    if not links and content.words <= _MOST_FRAME_WORDS and _LEAVES.search(code):
        return Gap("redirect", is_whole_page=is_blank(content))
    return None


def _scripts(document: Document) -> tuple[list[str], str]:
    """The names, less their numbers, of the scripts that the page loads, and the code that it holds. No trackers."""
    scripts = [script for script in document.select("script") if _SCRIPT_TYPES.fullmatch(script.attr("type") or "")]
    sources = (src for script in scripts if (src := script.attr("src")) and not _TRACKER_FILE.search(src))
    inline = (script.text for script in scripts if not _is_snippet(script.text))
    return [_VARYING.sub("", source) for source in sources], "\n".join(inline).strip()


def _is_snippet(code: str) -> bool:
    """Whether the code only loads a tracker, or writes the year of a copyright line."""
    if len(code) <= _LONGEST_YEAR_SNIPPET and "getFullYear" in code:
        return True
    return len(code) <= _LONGEST_TRACKER_SNIPPET and bool(_TRACKER.search(code)) and not _WRITES_TEXT.search(code)


def _named_hole(body: Element, code: str) -> str | None:
    """The name of an empty element that the code mentions."""
    named = set(_NAME_IN_CODE.findall(code)) - {"div", "p"}
    named = {name for name in named if not _WIDGET.search(name)}
    for element in body.select("*"):
        names = named.intersection([element.attr("id"), element.tag, *(element.attr("class") or "").split()])
        if names and ("-" in element.tag or element.tag in _CONTAINERS) and _is_empty(element):
            return str(min(names))
    return None


def _likely_hole(body: Element, words: int, links: int) -> str | None:
    """The name of an empty element that code in another file is likely to fill."""
    for element in body.select("*" if words <= _MOST_FRAME_WORDS else _LIKELY_HOLES):
        tag, name = element.tag, element.attr("id") or ""
        if "-" in tag:  # A custom element may show a shadow tree, whatever it holds.
            return tag
        if tag in {"main", "article"} or (tag == "nav" and name and links <= _FEW_LINKS):
            is_likely = True
        elif tag not in _CONTAINERS or _WIDGET.search(name):
            is_likely = False
        elif name:
            is_likely = words <= _MOST_FRAME_WORDS or bool(_CONTENT_NAME.search(name))
        else:
            is_likely = not element.select_one("*") and any(map(str.isalpha, element.text))  # as in "Loading…"
        if is_likely and _is_empty(element):
            return name or tag
    return None


def _is_empty(element: Element) -> bool:
    return not element.select_one(_SHOWN) and _is_placeholder(element.text)


def _is_placeholder(text: str) -> bool:
    """Nothing, a word of waiting, a plea for JavaScript, or a template that is yet to be filled in."""
    text = text.strip()
    return len(text) <= _LONGEST_PLACEHOLDER and bool(_PLACEHOLDER.fullmatch(text))
