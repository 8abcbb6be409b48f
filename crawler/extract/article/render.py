"""Write the content as plain text or Markdown. turbohtml does the writing; this shapes the tree for it."""

import re
from itertools import islice

from crawler.core.urls import resolve
from crawler.extract.article.content import TextFormat
from crawler.extract.article.tables import simplify_tables
from crawler.extract.html import Element, Markdown, PlainText, Text
from crawler.extract.images import LAZY_SOURCES, srcset_candidates

_PLAIN = PlainText(layout="strict", bullet="")
_MARKDOWN = Markdown(tables=Markdown.Tables(cell_blocks="text"))

# turbohtml writes whatever keeps its white space as a code block. Only a block that never wraps is likely to be one.
_KEEPS_LINES = (
    "[style*=pre-wrap], [style*=pre-line], [style*=break-spaces], "
    "table [style*=white-space], [style*=white-space]:not(div, p)"
)
_PERMALINK_SIGNS = frozenset({"¶", "#", "§", "🔗", "\u200b", "\uf0c1"})
_EXPONENT = re.compile(r"[-−]?\d+")
_LINE_NUMBERS = ".linenos, .lineno, .line-numbers-rows, td.gutter, .lnt"
_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode )([\w+#.-]+)")
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,30}")
_NO_LANGUAGE = frozenset({"default", "none", "plaintext", "undefined", "container", "wrapper"})
_LINK_SCHEMES = ("http:", "https:", "mailto:", "tel:", "ftp:")
_PLAIN_FRAGMENT = re.compile(r"[\w.,:()%-]+", re.ASCII)


def write(root: Element, base_url: str, text_format: TextFormat) -> tuple[str, str]:
    """The text in that format, and the plain text."""
    _tidy(root)
    plain = root.to_text(_PLAIN).rstrip().lstrip("\n")
    if plain and text_format == "markdown":
        return _to_markdown(root, base_url), plain
    return "" if text_format == "none" else plain, plain


def _tidy(root: Element) -> None:
    """Changes that both formats need."""
    for link in root.select('a[href^="#"]'):
        if link.text in _PERMALINK_SIGNS:
            link.decompose()
    for tab in root.select("button[role=tab]"):
        tab.tag = "div"
    _mark_exponents(root)
    if root.select_one("pre"):
        root.remove(_LINE_NUMBERS)
    for code in root.select("pre:not(pre pre)"):
        for line in code.select("br, div, p, li"):
            if line.tag == "br":
                line.replace_with(Text("\n"))
            elif not line.select_one("div, p, li, br") and not line.text.endswith("\n"):
                line.append(Text("\n"))
        code.attrs["class"] = _language_class(code)
        code.text = code.text
    simplify_tables(root)


def _mark_exponents(root: Element) -> None:
    """Or 10² would read 102."""
    for power in root.select("sup"):
        base = power.previous_sibling
        if isinstance(base, Text) and base.data[-1:].isdecimal() and _EXPONENT.fullmatch(power.text):
            power.insert(0, Text("^"))


def _to_markdown(root: Element, base_url: str) -> str:
    for typed in root.select("tt"):
        typed.tag = "code"
    _resolve_images(root, base_url)
    _resolve_links(root, base_url)
    _lift_links_out_of_code(root)
    _push_links_into_headings(root)
    for wrapped in root.select(_KEEPS_LINES):
        del wrapped.attrs["style"]
    root.strip_tags(":is(b, strong) :is(b, strong)")
    markdown = root.to_markdown(_MARKDOWN)
    if "\r" in markdown:  # A browser shows a space. Markdown would end the line, and with it a nested code block.
        markdown = markdown.replace("\r\n", "\n").replace("\r", " ")
    return _with_asterisks(markdown, root)


def _with_asterisks(markdown: str, root: Element) -> str:
    """turbohtml writes emphasis next to punctuation as HTML. Between spaces, asterisks are safe."""
    for tag, marker in (("em", "*"), ("strong", "**")):
        if f"<{tag}>" in markdown and f"<{tag}>" not in root.text:
            emphasis = rf"<{tag}>(?<![^ \n\[]<{tag}>)(?!\s)([^*<\n]++)(?<![\s\\])</{tag}>(?![^ \n.,:;?)\]])"
            markdown = re.sub(emphasis, rf"{marker}\1{marker}", markdown)
    return markdown


def _language_class(code: Element) -> str:
    """Highlighters name the language on the code, on the `pre`, or on one of two wrappers."""
    for element in (code.select_one("code"), code, *islice(code.ancestors, 2)):
        if isinstance(element, Element):
            named = _LANGUAGE.search(element.attr("class") or "")
            language = element.attr("data-language") or element.attr("data-lang") or (named and named[1])
            language = language or (element.attr("lang") if element == code else None)
            if language and _LANGUAGE_NAME.fullmatch(language) and language not in _NO_LANGUAGE:
                return f"language-{language}"
    return ""


def _resolve_images(root: Element, base_url: str) -> None:
    for image in root.select("img"):
        # A lazily loaded image has only a placeholder as its `src`.
        sources = [image.attr(name) for name in (*LAZY_SOURCES, "src")]
        sources += [url for url, _ in srcset_candidates(image.attr("srcset") or "")]
        urls = (resolve(source, base_url) for source in sources if source and not source.startswith("data:"))
        url = next(urls, None)
        if url and url.startswith(("http:", "https:")) and image.attr("width") not in ("0", "1"):
            image.attrs["src"] = url
        else:
            image.decompose()


def _resolve_links(root: Element, base_url: str) -> None:
    resolved: dict[str, str | None] = {}
    for link in root.select("a[href]"):
        href = link.attr("href") or ""
        # A manual links to many places in few pages, so a fragment that needs no escaping is resolved apart.
        page, sign, fragment = href.partition("#")
        if not sign or not _PLAIN_FRAGMENT.fullmatch(fragment):
            page, fragment = href, ""
        else:
            page += sign
        if page not in resolved:
            url = resolve(page, base_url)
            resolved[page] = url if url and url.startswith(_LINK_SCHEMES) else None
        if (url := resolved[page]) and (link.text.strip() or link.select_one("img")):
            attributes = link.attrs
            attributes["href"] = url + fragment
            if "title" in attributes:
                del attributes["title"]
        else:
            link.tag = "span"


def _lift_links_out_of_code(root: Element) -> None:
    """A code span cannot hold a link, but a link can hold a code span."""
    for link in root.select("code a[href]"):
        link.wrap_children(Element("code"))
    root.strip_tags("code:has(a[href])")


def _push_links_into_headings(root: Element) -> None:
    """A link cannot hold blocks, so a teaser's heading takes over the link that wraps it."""
    for heading in root.select("h1, h2, h3, h4, h5, h6"):
        if link := heading.closest("a[href]"):
            heading.wrap_children(Element("a", {"href": link.attr("href")}))
            link.tag = "div"
