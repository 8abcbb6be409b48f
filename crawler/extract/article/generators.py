"""What is known of the programs that make manuals, wikis and pages: a row for each. No row may know a site."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from crawler.extract.article.tables import make_lines
from crawler.extract.article.words import shows_text, squeeze
from crawler.extract.html import Element, Text


class Generator(NamedTuple):
    signs: str
    """Class names, any of which shows that it made the page."""
    content: str = ""
    """A selector of the content, like the fields below. If it is empty, `extras` are removed from the whole page."""
    extras: str = ""
    """What it adds to the content that the author did not write."""
    opening: str = ""
    """A title or an introduction that stands outside `content`, and is moved to its start."""
    misnamed: str = ""
    """Content whose tag or class is that of furniture."""
    lines: str = ""
    """Tables that only line up the parts of each row."""
    line_starts: str = ""
    """Inline elements before which only its style sheet breaks the line."""
    canvas: str = ""
    """In a page builder, the area that the author fills. A theme's header or footer may match it too."""
    signatures: tuple[str, ...] = ()
    """Selectors of API signatures. Each applies under any theme, if the page has the last class that it names."""
    listing_signs: str = ""
    """Class names that only its indexes, histories and other lists have. They too apply under any theme."""
    archive: str = ""
    """A blog engine's list of posts, which may hold a single one."""


_DOCBOOK = (
    "div:is(.book, .part, .chapter, .preface, .appendix, .article, .refentry, .reference, .sect1, .sect2, .section, "
    ".bibliography, .glossary, .index, .colophon)"
)
_TEXINFO_MENU = (
    "div:is(.header, .nav-panel):has(> p > a:is([rel=next], [rel=prev], [rel=up], [rel=index], [rel=contents]))"
)
_NAMES_A_MEMBER = ":has(.element-name, .memberName)"
_GENERATORS = {
    "MediaWiki": Generator(
        "mw-parser-output mw-body-content",
        "#mw-content-text",
        ".mw-editsection, .printfooter, #toc, .navbox, .navbox-styles, .noprint, .mw-cite-backlink, .magnify, .ambox, "
        "#filetoc, .mw-htmlform-ooui-wrapper, .mw-usertoollinks, .mw-history-histlinks, .mw-history-undo, "
        ".mw-history-legend, .mw-changeslist-time:has(+ .mw-changeslist-date)",
        misnamed=".mw-pager-body",
        listing_signs="mw-category-generated ns-special action-history",
    ),
    "DokuWiki": Generator(
        "dokuwiki",
        ".dokuwiki div.page",
        "#dw__toc, .secedit, .docInfo",
        listing_signs="mode_index mode_search mode_recent mode_revisions mode_backlink",
    ),
    "Fossil": Generator(
        "mainmenu",
        "body[class*=rpage-] > div.content",
        ".title > h1",
        "body > :is(header, .header) > .title",
        listing_signs="cpage-timeline cpage-brlist cpage-taglist cpage-dir cpage-tree cpage-wcontent",
    ),
    "Material for MkDocs": Generator(
        "md-content__inner",
        ".md-content__inner",
        ".md-content__button, .md-source-file, .md-feedback, .md-tags",
        listing_signs="md-post--excerpt",
    ),
    "Docusaurus": Generator("theme-doc-markdown", ".theme-doc-markdown"),
    "VitePress": Generator("vp-doc", "main .vp-doc"),
    "VitePress, front page": Generator("VPHero", line_starts=".VPHero h1 > span + span"),
    "VuePress": Generator("theme-default-content", ".theme-default-content"),
    "Starlight": Generator("sl-markdown-content", ".sl-markdown-content", ".sl-anchor-link", "main .hero"),
    "Docsy": Generator("td-content", ".td-content", ".td-page-meta__lastmod, .feedback--title, .feedback--response"),
    "docsify and HonKit": Generator("markdown-section", ".markdown-section", ".docsify-pagination-container"),
    "Antora": Generator("doc", "main.article article.doc", lines=".colist > table"),
    "mdBook": Generator("nav-chapters mobile-nav-chapters", "#content > main, #mdbook-content > main"),
    "Just the Docs": Generator("main-content-wrap", ".main-content-wrap main, #main-content[role=main]"),
    "Javadoc": Generator(
        "flex-box contentContainer",
        "div.flex-box > .flex-content > main[role], main:has(> .contentContainer)",
        signatures=(
            f"{_NAMES_A_MEMBER}.member-signature",
            f"{_NAMES_A_MEMBER}.memberSignature",
            ".type-signature",
            ".package-signature",
            ".module-signature",
        ),
    ),
    "Swagger UI": Generator("swagger-ui", "body > * > .swagger-ui", ".topbar, .scheme-container"),
    "Redoc": Generator("redoc-wrap", "body > * > .redoc-wrap > .api-content"),
    "rustdoc": Generator(
        "rustdoc",
        "#main-content",
        "rustdoc-toolbar, .out-of-band, .sub-heading, .src, .hideme",
        signatures=(":is(h3, h4).code-header",),
    ),
    "TypeDoc": Generator(
        "tsd-page-title",
        ".container-main > .col-content",
        ".tsd-breadcrumb",
        misnamed=".tsd-sources",
        signatures=(".tsd-signature",),
    ),
    "Doxygen": Generator(
        "headertitle textblock",
        "div.header + div.contents, #top ~ div.contents, #doc-content > div.contents",
        ".permalink, .ttc, .ingroups, .memSeparator",
        ".headertitle > .title",
        lines="table:is(.memberdecls, .params, .retval, .tparams, .exception)",
        signatures=(".memproto",),
    ),
    "AsciiDoc": Generator(
        "sectionbody", "#header ~ #content", "#toc, #header > .details", "body > #header", lines=".colist > table"
    ),
    "DocBook": Generator("titlepage refnamediv navheader", _DOCBOOK),
    "Texinfo": Generator(
        "header nav-panel",
        extras=f"{_TEXINFO_MENU}, hr:has(+ {_TEXINFO_MENU}), {_TEXINFO_MENU} + hr",
        signatures=(".def-line", ".deftypefn", ".deftypefnx", ".deffn", ".deffnx", "dl.def > dt:has(.copiable-anchor)"),
    ),
    "Read the Docs": Generator("rst-content", ".rst-content [role=main]", ".viewcode-link"),
    "Sphinx": Generator(
        "sphinxsidebar bodywrapper bd-article article-container",
        "div.body[role=main], .bodywrapper > div.body, article.bd-article, .article-container > article[role=main]",
        ".viewcode-link",
        signatures=("dt.sig", ".sig-object", "dt:has(.descname)"),
        listing_signs="indextable",
    ),
    "Nikola": Generator(
        "postlist postindex",
        archive="article:is(.tagpage, .tagindex, .authorpage, .authorindex, .listpage) > .postlist, "
        ".postindex > article.h-entry",
    ),
    "Hexo": Generator(
        "archives-wrap posts-collapse", archive="#main > section.archives-wrap, .main-inner.posts-collapse"
    ),
    "Elementor": Generator(
        "elementor", canvas=".elementor:is([data-elementor-type=wp-page], [data-elementor-type=wp-post])"
    ),
    "Divi": Generator("et_pb_section", canvas=".et-l--post, .entry-content:has(.et_pb_section)"),
    "WPBakery": Generator("vc_row", canvas=".wpb-content-wrapper, .entry-content:has(.vc_row)"),
    "Beaver Builder": Generator("fl-builder-content-primary", canvas=".fl-builder-content-primary"),
}
_SIGNS = {sign: row for row in _GENERATORS.values() for sign in row.signs.split()}
_ARCHIVES = {sign: row.archive for sign, row in _SIGNS.items() if row.archive}
_LISTING_SIGNS = frozenset(sign for row in _GENERATORS.values() for sign in row.listing_signs.split())
_SIGNATURES = {
    re.findall(r"\.([\w-]+)", selector)[-1]: selector for row in _GENERATORS.values() for selector in row.signatures
}


def generator_of(body: Element, classes: set[str]) -> Generator | None:
    """The known maker of manuals or wikis that the page is from."""
    return next((row for row in _suspected(classes) if row.content and outermost(body.select(row.content))), None)


def _suspected(classes: set[str]) -> Iterable[Generator]:
    """The rows whose signs the page has."""
    return dict.fromkeys([row for sign, row in _SIGNS.items() if sign in classes])


def is_listing(body: Element, classes: set[str], generator: Generator | None) -> bool:
    if generator:
        return not _LISTING_SIGNS.isdisjoint(classes)
    return any(body.select_one(_ARCHIVES[sign]) for sign in classes.intersection(_ARCHIVES))


def tidy_generated(body: Element, classes: set[str]) -> None:
    """Apply the rows that have no `content` to the whole page."""
    for generator in _suspected(classes):
        if not generator.content:
            if generator.extras:
                body.remove(generator.extras)
            for line in body.select(generator.line_starts) if generator.line_starts else ():
                line.insert_before(Text(" "))


def signatures_among(classes: set[str]) -> str:
    """A selector, or nothing if a page with these classes has none."""
    return ", ".join([selector for name, selector in _SIGNATURES.items() if name in classes])


def canvases(body: Element, classes: set[str]) -> list[Element]:
    """The parts of the page that were made with a page builder."""
    return [canvas for row in _suspected(classes) if row.canvas for canvas in body.select(row.canvas)]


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
        part.tag = "div"
        del part.attrs["class"]
    for table in root.select(generator.lines) if generator.lines else ():
        make_lines(table)
    return root


def generated_title(body: Element, generator: Generator) -> str | None:
    """The text of `opening`, for generators that do not make their title a heading."""
    opening = body.select_one(generator.opening) if generator.opening else None
    parts = (part for part in opening or () if type(part) is Text or (type(part) is Element and part.tag == "a"))
    return squeeze("".join(part.text for part in parts)) or None


def outermost(matches: list[Element]) -> Element | None:
    """The match that holds all the others, unless it is empty."""
    if matches and (len(matches) == 1 or matches[0] in matches[-1].ancestors):
        return matches[0] if shows_text(matches[0]) or matches[0].select_one("img") else None
    return None
