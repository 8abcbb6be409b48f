"""Where a page says that its content is. A mark may know a generator or a CMS, never a site."""

import re
from itertools import islice
from typing import NamedTuple

from crawler.extract.article.cleanup import MAIN
from crawler.extract.article.tables import make_lines
from crawler.extract.article.words import HEADINGS, length_of, link_length, names_of, prose_length, squeeze
from crawler.extract.html import Element, Text


class Generator(NamedTuple):
    signs: str
    """Class names, any of which shows that it made the page."""
    content: str
    extras: str = ""
    """What it adds to the content that the author did not write."""
    opening: str = ""
    """The part of the content that it sets apart, at the top."""
    misnamed: str = ""
    """Content whose names are those of furniture."""
    lines: str = ""
    """Tables that only line up the parts of each row."""


_DOCBOOK = (
    "div:is(.book, .part, .chapter, .preface, .appendix, .article, .refentry, .reference, .sect1, .sect2, .section, "
    ".bibliography, .glossary, .index, .colophon)"
)
_GENERATORS = {
    "MediaWiki": Generator(
        "mw-parser-output mw-body-content",
        "#mw-content-text",
        ".mw-editsection, .printfooter, #toc, .navbox, .navbox-styles, .noprint, .mw-cite-backlink, .magnify, .ambox, "
        "#filetoc, .mw-htmlform-ooui-wrapper, .mw-usertoollinks, .mw-history-histlinks, .mw-history-undo, "
        ".mw-history-legend, .mw-changeslist-time:has(+ .mw-changeslist-date)",
        misnamed=".mw-pager-body",
    ),
    "DokuWiki": Generator("dokuwiki", ".dokuwiki div.page", "#dw__toc, .secedit, .docInfo"),
    "Fossil": Generator(
        "mainmenu", "body[class*=rpage-] > div.content", ".title > h1", "body > :is(header, .header) > .title"
    ),
    "Material for MkDocs": Generator(
        "md-content__inner", ".md-content__inner", ".md-content__button, .md-source-file, .md-feedback, .md-tags"
    ),
    "Docusaurus": Generator("theme-doc-markdown", ".theme-doc-markdown"),
    "VitePress": Generator("vp-doc", "main .vp-doc"),
    "VuePress": Generator("theme-default-content", ".theme-default-content"),
    "Starlight": Generator("sl-markdown-content", ".sl-markdown-content", ".sl-anchor-link", "main .hero"),
    "Docsy": Generator("td-content", ".td-content", ".td-page-meta__lastmod, .feedback--title, .feedback--response"),
    "docsify and HonKit": Generator("markdown-section", ".markdown-section", ".docsify-pagination-container"),
    "Antora": Generator("doc", "main.article article.doc", lines=".colist > table"),
    "mdBook": Generator("nav-chapters mobile-nav-chapters", "#content > main, #mdbook-content > main"),
    "Just the Docs": Generator("main-content-wrap", ".main-content-wrap main, #main-content[role=main]"),
    "Javadoc": Generator(
        "flex-box contentContainer", "div.flex-box > .flex-content > main[role], main:has(> .contentContainer)"
    ),
    "rustdoc": Generator("rustdoc", "#main-content", "rustdoc-toolbar, .out-of-band, .sub-heading, .src, .hideme"),
    "Doxygen": Generator(
        "headertitle textblock",
        "div.header + div.contents, #top ~ div.contents, #doc-content > div.contents",
        ".permalink, .ttc, .ingroups, .memSeparator",
        ".headertitle > .title",
        lines="table:is(.memberdecls, .params, .retval, .tparams, .exception)",
    ),
    "AsciiDoc": Generator(
        "sectionbody", "#header ~ #content", "#toc, #header > .details", "body > #header", lines=".colist > table"
    ),
    "DocBook": Generator("titlepage refnamediv navheader", _DOCBOOK),
    "Read the Docs": Generator("rst-content", ".rst-content [role=main]", ".viewcode-link"),
    "Sphinx": Generator(
        "sphinxsidebar bodywrapper bd-article article-container",
        "div.body[role=main], .bodywrapper > div.body, article.bd-article, .article-container > article[role=main]",
        ".viewcode-link",
    ),
}
_SIGNS = {name: frozenset(generator.signs.split()) for name, generator in _GENERATORS.items()}
_POST_BODIES = ("entry-content", "wp-block-post-content", "gh-content")
POST_BODY = ", ".join(f".{name}" for name in _POST_BODIES)
_ARCHIVES = (
    ("archive", "tag"), ("archive", "category"), ("archive", "date"), ("archive", "author"), ("home", "blog"),
    ("blog", "paged"), ("blog", "hfeed"), ("blog", "wp-embed-responsive"), ("search", "search-results"),
    ("tag-template",), ("author-template",),
)  # fmt: skip
_GENERATED_LISTINGS = frozenset({
    "mw-category-generated", "ns-special", "action-history", "md-post--excerpt", "indextable", "mode_index",
    "mode_search", "mode_recent", "mode_revisions", "mode_backlink", "cpage-timeline", "cpage-brlist", "cpage-taglist",
    "cpage-dir", "cpage-tree", "cpage-wcontent",
})  # fmt: skip
_STATIC_ARCHIVES = frozenset({"postlist", "postindex", "archives-wrap", "posts-collapse"})
_STATIC_ARCHIVE = (
    "article:is(.tagpage, .tagindex, .authorpage, .authorindex, .listpage) > .postlist, .postindex > article.h-entry, "
    "#main > section.archives-wrap, .main-inner.posts-collapse"
)
_MOST_HEADINGS = 40
SECTION_NUMBER = re.compile(r"\s*\d\d?\.(?:\d\d?\.?)*\s+")
_HOME_PAGE = re.compile(r"(?:https?://[^/]+/?|/)(?:index\.\w+)?")
_LOGO = re.compile(r"logo|site-?(?:title|name)|blog-?(?:title|name)|menu-title|brand", re.IGNORECASE)


def generator_of(body: Element, classes: set[str]) -> Generator | None:
    """The known maker of manuals or wikis that the page is from."""
    for name, generator in _GENERATORS.items():
        if not _SIGNS[name].isdisjoint(classes) and outermost(body.select(generator.content)):
            return generator
    return None


def generated_content(body: Element, generator: Generator) -> Element | None:
    root = outermost(body.select(generator.content))
    if root is None:
        return None
    if opening := body.select_one(generator.opening) if generator.opening else None:
        root.insert(0, opening)
    if generator.extras:
        root.remove(generator.extras)
    if opening:
        opening.tag = "div" if opening.select_one("h1") else "h1"
    for part in root.select(generator.misnamed) if generator.misnamed else ():
        del part.attrs["class"]
    for table in root.select(generator.lines) if generator.lines else ():
        make_lines(table)
    return root


def generated_title(body: Element, generator: Generator) -> str | None:
    """Where the opening is a bare line, not a heading."""
    opening = body.select_one(generator.opening) if generator.opening else None
    return squeeze("".join(part.data for part in opening if isinstance(part, Text))) if opening else None


def stated_kind(body: Element, classes: set[str], generator: Generator | None) -> str | None:
    """The page's kind, where the software that made it says."""
    if generator:
        return "article" if _GENERATED_LISTINGS.isdisjoint(classes) else "listing"
    return "listing" if _is_archive(body) or _is_static_archive(body, classes) else None


def _is_static_archive(body: Element, classes: set[str]) -> bool:
    """Nikola and Hexo name their lists of posts, though one may hold a single post."""
    return not _STATIC_ARCHIVES.isdisjoint(classes) and body.select_one(_STATIC_ARCHIVE) is not None


def post_body(body: Element, classes: set[str]) -> Element | None:
    """The one post's text on a page from WordPress or Ghost."""
    names = ", ".join(f".{name}" for name in _POST_BODIES if name in classes)
    return outermost(body.select(names)) if names and not _is_archive(body) else None


def _is_archive(body: Element) -> bool:
    """WordPress and Ghost say so of their lists of posts: by tag, category, author, date or search."""
    names = set((body.attr("class") or "").split())
    return any(names.issuperset(signs) for signs in _ARCHIVES) or any(
        name.startswith(("tax-", "post-type-archive")) and "archive" in names for name in names
    )


def main_landmark(body: Element) -> Element | None:
    """`<main>`, or the one `<article>` in it if that has the headline."""
    main = next((main for main in body.select(MAIN) if main.attr("hidden") is None and main.text.strip()), None)
    article = outermost(list((main or body).iter_elements("article")))
    if article and article.select_one("h1") and _has_most_text(article, main or body):
        return article
    return main


def _has_most_text(part: Element, whole: Element) -> bool:
    return 5 * len(part.text) > 4 * len(whole.text) or 2 * length_of(part) > prose_length(whole)


def anchored_sections(area: Element) -> Element | None:
    """The element around the headings that link to themselves, as a manual's do whatever made it."""
    headings = list(filter(_is_anchored, islice(area.iter_elements(HEADINGS), _MOST_HEADINGS)))
    if not headings:
        return None
    half = prose_length(area) / 2
    around = [element for element in _around(headings[0], headings[-1]) if length_of(element) > half]
    if not around:
        return None
    # What stands between the headline and the first section is content too, unless it is mostly menus.
    headline = headline_before(around[0], area)
    wider = _around(headline, around[0])[0] if headline else around[0]
    adds_prose = 2 * (link_length(wider) - link_length(around[0])) < length_of(wider) - length_of(around[0])
    return wider if adds_prose or area.tag != "body" else around[0]


def headline_before(root: Element, area: Element) -> Element | None:
    """Wikis and blogs put the headline outside the element that they mark."""
    if next(root.iter_elements("h1"), None):
        return None
    headlines = [heading for heading in islice(area.iter_elements("h1"), _MOST_HEADINGS) if not is_logo(heading)]
    return max(headlines, key=lambda heading: len(_around(heading, root)), default=None)


def _around(one: Element, other: Element) -> list[Element]:
    """The elements that hold both, from the innermost to the body."""
    shared = set(other.ancestors)
    return [node for node in one.ancestors if node in shared and isinstance(node, Element) and node.tag != "html"]


def _is_anchored(heading: Element) -> bool:
    if heading.tag == "h1" and heading.attr("id") and SECTION_NUMBER.match(heading.text):  # a hand-written manual's
        return True
    for link in heading.iter_elements("a"):
        href = link.attr("href") or ""
        if href.startswith("#") and href != "#" and link.attr("aria-expanded") is None:
            section = heading.parent.attr("id") if isinstance(heading.parent, Element) else None
            return href[1:] in (heading.attr("id"), section, link.attr("id")) or link.text.strip() in (
                "",
                "¶",
                "#",
                "§",
            )
    return False


def outermost(matches: list[Element]) -> Element | None:
    """The match that holds all the others, unless it is empty."""
    if matches and (len(matches) == 1 or matches[0] in matches[-1].ancestors):
        return matches[0] if matches[0].text.strip() or matches[0].select_one("img") else None
    return None


def is_logo(heading: Element) -> bool:
    link = heading.select_one("a") or heading.closest("a")
    return bool((link and _HOME_PAGE.fullmatch(link.attr("href") or "")) or _LOGO.search(names_of(heading)))
