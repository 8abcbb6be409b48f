"""Write the content as plain text or Markdown. turbohtml does the writing; this shapes the tree for it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from crawler.core.control_characters import has_controls, without_controls
from crawler.core.urls import resolve
from crawler.extract.article.cleanup import remove_out_of_sight
from crawler.extract.article.content import TextFormat
from crawler.extract.article.markdown import to_markdown
from crawler.extract.article.normalize.endnotes import list_notes
from crawler.extract.article.normalize.languages import LANGUAGE_NAME
from crawler.extract.article.normalize.markup import CODE, PLAIN_FORM, by_tag
from crawler.extract.article.tables import add_empty_header, simplify_table
from crawler.extract.article.verbatim import Verbatim
from crawler.extract.article.words import squeeze
from crawler.extract.html import Element, Text
from crawler.extract.images import LAZY_SOURCES, srcset_candidates
from crawler.extract.tree import HEADING_TAGS, HEADINGS, PLAIN_TEXT, texts_in

# turbohtml writes whatever keeps its white space as a code block. Only a block that never wraps is likely to be one.
_KEEPS_LINES = (
    "[style*=white-space]:is([style*=pre-wrap], [style*=pre-line], [style*=break-spaces], table *, :not(div, p))"
)
_MARKED = f"[{PLAIN_FORM}], [style*=white-space]"
_LATER_LINE = re.compile(r"\n(?=.)")
_LINK_SCHEMES = ("http:", "https:", "mailto:", "tel:", "ftp:")
_ENTITY = re.compile(r"(&#?\w+);")
_PLAIN_FRAGMENT = re.compile(r"[\w.,:()%-]+", re.ASCII)

_Parts = defaultdict[str, list[Element]]
"""By tag."""


def write(root: Element, base_url: str, text_format: TextFormat, *, is_selected: bool = False) -> tuple[str, str]:
    """The text in that format, and the plain text. Pictures with no text count only if the user selected them."""
    if root.tag in ("pre", "table", "math"):
        root = Element("div", children=[root])
    marked = root.select(_MARKED)
    if endnotes := _append_notes(root, marked):
        marked = root.select(_MARKED)
    parts = by_tag(root, ("button", "img", "math", "pre", "table", "tt"))
    _tidy(parts, marked)
    if has_controls(root.text):
        for node in root.descendants:
            if isinstance(node, Text):
                node.data = without_controls(node.data)
    plain = root.to_text(PLAIN_TEXT).rstrip().lstrip("\n")
    if (plain or is_selected) and text_format == "markdown":
        verbatim = Verbatim(root, plain, [*parts["math"], *marked])
        _shape_for_markdown(root, parts, marked, base_url)
        return verbatim.restore(_to_markdown(root, endnotes)), plain
    return "" if text_format == "none" else plain, plain


def _append_notes(root: Element, marked: list[Element]) -> list[tuple[Element, Text]]:
    """Each note, with the label that opens it."""
    endnotes = []
    for label, note in list_notes(root, marked):
        remove_out_of_sight(note)
        opening = Text(f"[^{label}]: ")
        first = next(texts_in(note.descendants), None)
        if first and not first.closest(f"{CODE}, math"):
            first.insert_before(opening)
        else:
            note.insert(0, opening)
        root.append(note)
        endnotes.append((note, opening))
    return endnotes


def _tidy(parts: _Parts, marked: list[Element]) -> None:
    """Changes that both formats need."""
    for title in marked:
        if title.matches("[data-supplied]") and (callout := title.parent) and callout.text.strip() == title.text:
            title.decompose()  # We added this title, and the callout's own text has been removed.
            callout.unwrap()
    for pre in parts["pre"]:
        language, text = pre.attr("data-language") or "", pre.text
        pre.attrs["class"] = f"language-{language}" if LANGUAGE_NAME.fullmatch(language) else ""
        pre.tag, pre.text = ("pre", text) if text.strip() else ("div", "")
    for math in parts["math"]:
        if math.attr("display") == "block" and not math.closest(f"{HEADINGS}, a, b, strong, i, em"):
            math.wrap(Element("p"))
    for button in parts["button"]:
        if button.attr("role") == "tab":
            button.tag = "div"
    for table in parts["table"]:
        if table.parent:  # A table inside a `<pre>` has just been replaced by its text.
            simplify_table(table)


def _to_markdown(root: Element, endnotes: list[tuple[Element, Text]]) -> str:
    notes = []
    for note, opening in endnotes:
        label = opening.data
        opening.decompose()
        notes.append(label + _LATER_LINE.sub("\n    ", to_markdown(note.extract())))
    return "\n\n".join([to_markdown(root), *notes])


def _shape_for_markdown(root: Element, parts: _Parts, marked: list[Element], base_url: str) -> None:
    for element in (*parts["tt"], *(element for element in marked if element.matches(_KEEPS_LINES))):
        element.attrs.pop("style", None)
        element.tag = "code" if element.tag == "tt" else element.tag
    for table in parts["table"]:
        if table.tag == "table":
            add_empty_header(table)
    _resolve_images(parts["img"], base_url)
    headings = list(root.iter_elements(HEADING_TAGS))
    for heading in headings:
        for permalink in heading.select('a[href^="#"]'):
            permalink.tag = "span"
    _resolve_links(root, base_url)
    _lift_links_out_of_code(root.select("code a[href]"))
    _push_links_into_headings(headings)


def _resolve_images(images: list[Element], base_url: str) -> None:
    for image in images:
        urls = (resolve(source, base_url) for source in _sources(image) if source and not source.startswith("data:"))
        url = next(urls, None)
        if url and url.startswith(("http:", "https:")) and image.attr("width") not in ("0", "1"):
            image.attrs["src"] = _as_target(url)
            for name in ("alt", "title"):
                # GitHub reads past the end of a title that ends in a backslash.
                words = image.attr(name) or ""
                if "  " in words or words.endswith(("\\", " ")) or not words.isprintable():
                    image.attrs[name] = squeeze(without_controls(words)).rstrip("\\ " if name == "title" else "")
        else:
            image.decompose()


def _sources(image: Element) -> Iterator[str | None]:
    """The likeliest first. A lazily loaded image has only a placeholder as its `src`."""
    yield from map(image.attr, (*LAZY_SOURCES, "src"))
    alternatives = islice(image.previous_siblings, 20) if image.matches("picture > *") else ()
    for element in (image, *alternatives):
        if isinstance(element, Element):
            srcset = element.attr("data-srcset") or element.attr("srcset") or ""
            yield from (url for url, _ in srcset_candidates(srcset))


def _resolve_links(root: Element, base_url: str) -> None:
    resolved: dict[str, str | None] = {}
    for link in root.select("a[href]"):
        href = link.attr("href") or ""
        # A manual links to many fragments of few pages, so each page is resolved once and the fragment put back.
        page, sign, fragment = href.partition("#")
        if not sign or not _PLAIN_FRAGMENT.fullmatch(fragment):
            page, fragment = href, ""
        else:
            page += sign
        if page not in resolved:
            url = resolve(page, base_url)
            resolved[page] = _as_target(url) if url and url.startswith(_LINK_SCHEMES) else None
        if (url := resolved[page]) and (link.text.strip() or link.select_one("img")):
            attributes = link.attrs
            attributes["href"] = url + fragment
            if "title" in attributes:
                del attributes["title"]
        else:
            link.tag = "span"


def _as_target(url: str) -> str:
    """Percent-encode what Markdown would misread: a bar ends a table's cell, and `&copy;` becomes a sign."""
    return (_ENTITY.sub(r"\1%3B", url) if ";" in url else url).replace("|", "%7C")


def _lift_links_out_of_code(links: list[Element]) -> None:
    """A code span cannot hold a link, but a link can hold a code span."""
    for code in dict.fromkeys(link.closest("code:not(code *)") for link in links):
        if code:
            code.strip_tags("code, span")
            code.normalize()
            code.tag = "span"
            for text in list(texts_in(code.descendants)):
                words = text.data.strip()
                before, text.data, after = text.data.partition(words)
                if before:
                    text.insert_before(Text(before))
                if after:
                    text.insert_after(Text(after))
                text.wrap(Element("code"))


def _push_links_into_headings(headings: list[Element]) -> None:
    """A link cannot hold blocks, so a teaser's heading takes over the link that wraps it."""
    for heading in headings:
        if link := heading.closest("a[href]"):
            heading.wrap_children(Element("a", {"href": link.attr("href")}))
            link.tag = "div"
