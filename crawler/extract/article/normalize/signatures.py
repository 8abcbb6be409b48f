"""Make code of an API's signatures, which generators build from emphasis and links."""

from crawler.extract.article.generators import signatures_among
from crawler.extract.article.normalize.markup import Markup
from crawler.extract.html import Element, Text

_NOT_SIGNATURE = ".viewcode-link, span.mlabels, button"


def quote_signatures(markup: Markup) -> None:
    if selector := signatures_among(markup.classes):
        for signature in markup.select(selector):
            if not signature.select_one("p, pre, img"):
                _quote(signature)


def _quote(signature: Element) -> None:
    signature.remove(_NOT_SIGNATURE)
    for part in signature.iter_elements(("br", "div", "dd", "td")):
        part.insert_before(Text(" "))
    if text := " ".join(signature.text.replace("\u200b", "").split()):
        signature.text = text
        signature.wrap_children(Element("code"))
