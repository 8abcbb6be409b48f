"""What passes between the engine and a parse worker. The engine imports this, but none of the parsers."""

import re
import struct
from enum import IntEnum
from typing import Any, Literal

import msgspec

from crawler.items import Article, Heading

RENDERED = "rendered"  # The flag of a response whose body is the DOM that the page's scripts left.
RESTORED = "restored"  # The flag of a response whose `Parsed` comes from the index. It may have no body.
BOT_CHALLENGE = "bot challenge"
SOFT_404 = "soft 404"
CONSENT_WALL = "consent wall"
LOGIN_WALL = "login wall"
MAINTENANCE_PAGE = "maintenance page"
NOT_RENDERED = "needs a browser: the page is empty until its scripts run"
LEFT_EMPTY = "scripts left the page empty"
LONGEST_NOTICE = 300  # In words. A longer page is not taken for an error or maintenance notice.
# The label of a button that adds to a list. Python and JavaScript both read this pattern.
LOAD_MORE = (
    r"^[\s+]*(?:(?:load|show|see|view) (?:\d+ )?(?:more|older)(?: (?!comm|repl|detail|info|filter|option)[a-z]+s)?"
    r"|(?:more|older) (?:results|posts|stories|articles|products|items|news)"
    r"|(?:mehr|weitere(?: \S+)?) (?:laden|anzeigen)"
    r"|(?:charger|voir|afficher) plus(?: d\S+(?: \S+)?)?|(?:cargar|ver|mostrar) más|(?:carregar|ver|mostrar) mais"
    r"|(?:carica|mostra) altr[io]|(?:meer laden|laad meer|toon meer)|(?:visa|ladda) fler|(?:pokaż|załaduj) więcej"
    r"|(?:показать|загрузить) (?:ещ[её]|больше)|daha fazla(?: yükle| göster)?"
    r"|加载更多|載入更多|もっと見る|さらに表示|더 ?보기)"
    r"[\s.…+›»↓(\d)]*$"
)

SIGNATURE_LENGTH = 64
SIGNATURE = struct.Struct(f"<{SIGNATURE_LENGTH}H")

_DIRECTIVE = re.compile(r"(?:^|[\s,;])(noindex|nofollow|none)(?=$|[\s,;])")
_VALUED_DIRECTIVE = re.compile(r"(?<![\w-])[\w-]++\s*:\s*[^\s,]+")


class Field(msgspec.Struct, array_like=True, frozen=True):
    """One name of the `fields` argument."""

    name: str
    xpath: str
    is_list: bool = False
    fields: "tuple[Field, ...]" = ()  # With these, each match gives an object.


class Source(msgspec.Struct, array_like=True):
    url: str
    body: bytes
    media_type: str | None = "text/html"
    charset: str | None = None
    ok: bool = True  # An error page has a title and links, but no content.
    text_format: Literal["markdown", "plain", "none"] = "markdown"
    agent: str = ""
    logged_in: bool = False
    # What optional features want from the tree: `module:function`, each called with (document, base URL, source).
    extras: tuple[str, ...] = ()
    may_render: bool = False  # Only a crawl that can run scripts has a use for hash routes.
    rendered: bool = False  # The body is the DOM that the page's scripts left.
    keeps_text: bool = False
    select: str | None = None
    drop: str | None = None
    redirected_from: str | None = None  # The URL that was asked for, if it redirected here.
    fields: tuple[Field, ...] = ()
    about: str | None = None
    may_skim: bool = False  # No output needs the article, so a quick look at the page's prose will do.
    may_replace: bool = False  # A mirror has earlier files, which a notice must not replace.


class Gap(msgspec.Struct, array_like=True, frozen=True):
    """A place in a page that its scripts may fill."""

    name: str
    is_whole_page: bool = False  # The page is a shell: without its scripts it has no content.
    reserved: int = 0  # Unused. Jobs store these fields by position, so it cannot be removed.
    files: list[str] = []  # The URLs of the scripts that may fill it. Empty if the page's inline code may.
    names: list[str] = []  # What those scripts would call the place; empty if they need not name it.


class Fingerprints(msgspec.Struct, array_like=True):
    content_hash: str
    # Of the article alone, whatever site name the title carries; None where there is no main content.
    copy_hash: str | None
    # MinHash of the text; None where it is too short to compare.
    signature: bytes | None
    # A sample of the lines, less numbers, dates and echoes of the URL.
    gist: list[int]
    is_short: bool = False
    quotes_path: bool = False
    has_date_for_title: bool = False
    pictures_hash: int = 0  # Of the addresses of the content's pictures; 0 where it has none.
    figures: int = 0  # How many of its numbers are data, and not dates or the like.
    figures_hash: int = 0
    rows: list[int] = []  # A sample of the rows, if the page links to other views of them.


class Flaws(msgspec.Struct, omit_defaults=True, gc=False):
    """For the audit: what is at fault in a page, and is no key of its record."""

    images_without_alt: list[str] = []
    mixed_content: list[str] = []
    other_canonicals: list[str] = []  # It names these as well as the record's.
    ignored_canonicals: list[str] = []  # They stand outside the head.
    googlebot_noindex: bool = False


class Look(IntEnum):
    """How a link is presented. The higher, the more surely it is a way to content."""

    CONTROL = 0  # A button, a bare icon, or one of an object's actions.
    MENU_ITEM = 1  # In a drop-down menu that is not clearly the site's own.
    PLAIN = 2
    ROW_TITLE = 3  # It opens a row of a list, and its URL spells its words.
    SPELLED = 4  # Its URL spells three or more of its words, as that of a title does, or of "Set as default".
    NAVIGATION = 5
    NAMED = 6  # A tab, or a heading.
    CITED = 7  # In a sentence.


class Parsed(msgspec.Struct, array_like=True):
    """The index stores this and its `Fingerprints` by position, so new fields go last and have defaults."""

    error: str | None = None
    is_html: bool = False
    encoding: str | None = None
    title: str | None = None
    description: str | None = None
    language: str | None = None
    canonical: str | None = None
    noindex: bool = False
    nofollow: bool = False
    links: list[str] = []
    links_cut: bool = False
    action_links: list[str] = []  # Those whose markup or text says that they change something.
    article: Article | None = None
    fingerprints: Fingerprints | None = None
    gap: Gap | None = None
    text: str = ""  # The main content as plain text, if `Source.keeps_text` or the page may be rendered.
    extras: dict[str, Any] = {}  # The results, by the names in `Source.extras`.
    kind: str | None = None
    select_missed: bool = False
    heading_of: str | None = None  # The page, if the URL's hash route names only a heading in it.
    targets: list[str] = []  # The URLs of the content's links and pictures, for an index whose text is not Markdown.
    metadata: dict[str, Any] | None = None
    fields: dict[str, Any] | None = None
    h1: list[str] | None = None
    hreflang: dict[str, str] | None = None
    outline: list[Heading] = []
    flaws: Flaws | None = None  # Looked for only if `Source.keeps_text`.
    priorities: dict[str, int] = {}  # With `about`: for the links that may lead to the topic, by their identity.
    moved_to: str | None = None  # If the page only forwards to its new address, as static sites do in place of a 301.
    headers: dict[str, list[bytes]] = {}  # Those of the response that decide its record, to compare with a 304's.
    next_part: str | None = None
    words: int = 0  # Of the main content.
    layout: list[int] = []  # From `layout_of`. An index or a mirror uses it to tell a notice from an edit.
    asks_password: bool = False  # It has a password field, and little text.
    reloads: bool = False  # It reloads itself by a meta refresh, as a waiting room does.
    looks: dict[str, Look] = {}  # With a login: those of its links that are not merely plain.
    notices: list[int] = []  # With a login: a hash of each message that it shows.
    link_languages: list[tuple[str, str]] = []  # The `hreflang` of each link that has one, with its URL.
    input_hash: bytes | None = None  # For an index: a later response with the same hash needs no parse.
    is_skimmed: bool = False  # Its fingerprints are those of its longest prose, and it has no article.
    variant_labels: dict[str, int] = {}  # For each link that is about this page, a hash of its words.

    @property
    def is_shell(self) -> bool:
        """Whether it has no content, as it stands, because that is left to scripts."""
        return bool(self.gap and self.gap.is_whole_page)

    def obey(self, directives: str) -> None:
        """Take in a robots meta tag or header."""
        self.noindex |= has_directive(directives, "noindex")
        self.nofollow |= has_directive(directives, "nofollow")


def has_directive(directives: str, name: Literal["noindex", "nofollow"]) -> bool:
    """`none` means both. In `max-image-preview: none`, it is only a value."""
    return not {name, "none"}.isdisjoint(_DIRECTIVE.findall(_VALUED_DIRECTIVE.sub("", directives.lower())))


def similarity(first: bytes, second: bytes) -> float:
    """The estimated Jaccard similarity of two signatures."""
    pairs = zip(SIGNATURE.unpack(first), SIGNATURE.unpack(second), strict=True)
    return sum(a == b for a, b in pairs) / SIGNATURE_LENGTH


class Listing(msgspec.Struct, array_like=True):
    """What a sitemap lists."""

    pages: list[str] = []
    sitemaps: list[str] = []
    modified: dict[str, str] = {}
    cut: str | None = None  # Why the rest of the file was not read.
    is_sitemap: bool = True
    hreflang: dict[str, dict[str, str]] = {}  # For a page, its translations by language.
    languages: list[tuple[str, str]] = []  # Each declared language, with its URL.
