"""The words that the model sees: in a block's text, and in the names of the elements around it."""

from collections.abc import Iterable
from functools import lru_cache

from crawler.extract.article.blocks import Block
from crawler.extract.article.cleanup import HIDDEN
from crawler.extract.article.words import name_words
from crawler.extract.html import Element

_ENCLOSING_TAGS = (
    "article", "main", "aside", "header", "form", "figure figcaption", "blockquote", "ul ol dl", "table", "pre",
    "noscript",
)  # fmt: skip
_NAME_GROUPS = (
    "comment comments commentlist kommentar kommentare respond disqus reply replies",
    "related recommended recommendations more popular similar teaser trending latest recent next prev upsell",
    "nav navbar navigation menu breadcrumb breadcrumbs pagination pager toc tabs toolbar dropdown filter filters",
    "footer foot copyright legal disclaimer",
    "sidebar side aside widget rail",
    "share sharing social newsletter subscribe signup cta promo ad ads advert advertisement banner sponsor",
    "cookie cookies consent gdpr modal popup overlay dialog login drawer cart",
    "author byline bio meta date tags tag category categories info signature",
    "caption credit image photo gallery media slider carousel video",
    "hidden hide",
    "content body entry text story prose rich richtext description markdown articlebody",
    "article post main",
    "review reviews testimonial testimonials rating",
    "card item product products grid",
)
TAG_BIT = {tag: 1 << bit for bit, tags in enumerate(_ENCLOSING_TAGS) for tag in tags.split()}
_NAME_BIT = {word: 1 << bit for bit, words in enumerate(_NAME_GROUPS, len(_ENCLOSING_TAGS)) for word in words.split()}
MARK_COUNT = len(_ENCLOSING_TAGS) + len(_NAME_GROUPS)
_OPENING = 80
_LONGEST_NAMES = 200
_SPELLING = (
    *((sign, " ") for sign in ".,\"'’“”„()-"),
    *((sign, f" {sign} ") for sign in ":?!/@©|$€£%…"),
    *((digit, "0") for digit in "123456789"),
)


def extra_names(root: Element) -> dict[Element, str]:
    """Roles, microdata and being hidden count as names too. Few elements have any, so they are found in one search."""
    extra = {
        element: f" {element.attr('role') or ''} {element.attr('itemprop') or ''}"
        for element in root.select("[role], [itemprop]")
    }
    for element in root.select(f"{HIDDEN}, [aria-hidden=true]"):
        extra[element] = f"{extra.get(element, '')} hidden"
    return extra


@lru_cache(maxsize=8192)
def box_words(tag: str, classes: str | None, id_: str | None, extra: str) -> tuple[tuple[str, ...], int]:
    """The box's tag and name words, and its marks: a bit for each group of tags or names that it is in."""
    words = name_words(f"{(classes or '')[:_LONGEST_NAMES]} {(id_ or '')[:_LONGEST_NAMES]}{extra[-_LONGEST_NAMES:]}")
    mark = TAG_BIT.get(tag, 0)
    for word in _NAME_BIT.keys() & words:
        mark |= _NAME_BIT[word]
    return (f"<{tag}", *words), mark


def text_words(texts: Iterable[str]) -> list[list[str]]:
    """The lower-case words and signs of each one-line text, with every digit as 0."""
    joined = "\n".join(texts).lower()
    for old, new in _SPELLING:
        joined = joined.replace(old, new)
    return [line.split() for line in joined.split("\n")]


def block_words(blocks: list[Block]) -> list[list[str]]:
    """Each block's opening words and last character, with the tag and names of its first inline elements."""
    bags = text_words([block.text[:_OPENING] for block in blocks])
    for block, words in zip(blocks, bags, strict=True):
        words += ("^" + "".join(words[:1]), f"${block.text[-1]}")
        for inline in block.inlines[:3]:
            words += _inline_words(inline.tag, inline.attr("class"))
    return bags


@lru_cache(maxsize=4096)
def _inline_words(tag: str, classes: str | None) -> list[str]:
    return [f"<{tag}", *(f".{word}" for word in name_words((classes or "")[:_LONGEST_NAMES]))]
