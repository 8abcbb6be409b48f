"""Find the content of a cluttered page with the model. Importing this loads numpy."""

import numpy as np

from crawler.extract.article.blocks import Layout, cut, keep_only
from crawler.extract.article.declared import Declared
from crawler.extract.article.features import Floats, Outline
from crawler.extract.article.model import Model, packaged_model
from crawler.extract.article.tables import holds_data
from crawler.extract.article.words import PRICE
from crawler.extract.html import Element

# The chance that a block needs on a page of which the model is sure.
_STRICTNESS = 0.66
_LONGEST_PRICE_LINE = 80
_BLOCKS_NEAR_HEADLINE = 30


def prune(body: Element, declared: Declared, model: Model | None) -> None:
    layout = cut(body)
    if layout.blocks:
        outline = Outline(layout, declared)
        keep = choose(layout, outline.length, (model or packaged_model()).chances(outline))
        _keep_price(layout, keep, declared)
        keep_only(layout, keep)


def choose(layout: Layout, length: Floats, chances: Floats) -> list[bool]:
    """Keep the likeliest blocks: more of them on a doubtful page, so that it is never left with nothing."""
    order = np.argsort(-chances, kind="stable")
    found = (chances * length)[order].cumsum()
    expected_f1 = (2 * found / (length[order].cumsum() + found[-1])).max()
    keep = chances >= min(_STRICTNESS * expected_f1**2, chances.max())
    last_kept = np.flatnonzero(keep)[-1]
    for box in layout.boxes:
        # Code and data stay whole: when most of them is chosen, or when they are part of the running text.
        if box.start < box.end and (box.tag == "pre" or (box.tag == "table" and holds_data(box.element))):
            part = slice(box.start, box.end)
            size = length[part].sum()
            links = sum(block.link_length for block in layout.blocks[part])
            in_running_text = 0 < box.start < last_kept and keep[box.start - 1] and links < size / 2
            keep[part] = in_running_text or length[part][keep[part]].sum() >= size / 2
    chosen: list[bool] = keep.tolist()
    return chosen


def _keep_price(layout: Layout, keep: list[bool], declared: Declared) -> None:
    """A price is too short for the model to be sure of, but it is what people watch a page for."""
    blocks = layout.blocks
    headline = next((box.start for box in layout.boxes if box.tag == "h1" and box.start < box.end), len(blocks))
    near = range(headline + 1, min(headline + _BLOCKS_NEAR_HEADLINE, len(blocks)))
    is_product = bool(declared.of_type("Product", "ProductGroup"))
    found = False
    for number in near:
        block = blocks[number]
        if len(block.text) <= _LONGEST_PRICE_LINE and not block.link_length and PRICE.search(block.text):
            elements = (layout.boxes[block.box].element, *block.inlines)
            is_named = any(
                "price" in f"{e.attr('class')} {e.attr('id')} {e.attr('itemprop')}".lower() for e in elements
            )
            if is_product or is_named or keep[number - 1]:
                keep[number] = found = True
        elif found:  # Old and new prices stand together; later ones are other products'.
            return
