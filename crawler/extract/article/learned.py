"""Find the content of a cluttered page with the model. Importing this loads numpy."""

from crawler.extract.article.blocks import Box, Layout, cut, keep_only
from crawler.extract.article.features import BlockFeatures
from crawler.extract.article.kinds import KINDS, Clues
from crawler.extract.article.lists import keep_lists
from crawler.extract.article.model import Model, packaged_model
from crawler.extract.article.normalize.markup import PLAIN_FORM
from crawler.extract.article.spans import Floats
from crawler.extract.article.tables import holds_data
from crawler.extract.html import Element
from crawler.extract.tree import HEADING_TAGS

# The chance that a block needs to be kept, where the model is sure of the page. The bar falls as it is less sure.
_LEAST_IN_ARTICLE, _LEAST_IN_LISTING, _CERTAINTY_EXPONENT = 0.78, 0.6, 3.5
_LEAST_FOR_HEADING = 0.15


def prune(body: Element, title: str, clues: Clues, model: Model | None) -> None:
    layout = cut(body)
    if layout.blocks:
        features = BlockFeatures(layout, title)
        chances, of_kinds = (model or packaged_model()).chances(features, clues)
        keep: list[bool] = (chances >= _least_chance(chances, features.length, of_kinds)).tolist()
        has_code = _keep_or_drop_whole(layout, keep)
        keep_lists(layout, keep)
        _keep_headings(layout, keep, chances.tolist(), has_code=has_code)
        if layout.boxes[layout.blocks[features.headline].box].tag == "h1":
            keep[features.headline] |= has_code
        keep_only(layout, keep)


def _least_chance(chances: Floats, length: Floats, of_kinds: Floats) -> float:
    """The chance that a block needs to be kept. At least one block always reaches it."""
    weight = chances**2 * length
    certainty = (weight @ chances / (weight.sum() + 1e-9)) ** _CERTAINTY_EXPONENT
    balanced = _best_f1(chances, length) / 2
    article, listing = _LEAST_IN_ARTICLE * certainty, _LEAST_IN_LISTING * certainty
    by_kind = {"article": article, "listing": listing, "product": balanced, "forum": balanced}
    return float(min(of_kinds @ [by_kind[kind] for kind in KINDS], chances.max()))


def _best_f1(chances: Floats, length: Floats) -> float:
    """The highest F1 to be expected of any choice of blocks. Those with at least half that chance give it."""
    order = (-chances).argsort()
    right = (chances * length)[order].cumsum()
    return float((2 * right / (length[order].cumsum() + right[-1])).max())


def _keep_or_drop_whole(layout: Layout, keep: list[bool]) -> bool:
    """Code, data and callouts stay or go whole. True if the content has code, as a manual's does."""
    last_kept = len(keep) - 1 - keep[::-1].index(True)
    has_code = False
    for box in layout.boxes:
        if box.tag in {"pre", "table", "blockquote"} and box.start < box.end and _is_indivisible(box):
            blocks = layout.blocks[box.start : box.end]
            size = sum(len(block.text) for block in blocks)
            kept = sum(len(block.text) for at, block in enumerate(blocks, box.start) if keep[at])
            follows_text = box.start > 0 and keep[box.start - 1] and (box.start < last_kept or box.tag != "table")
            stays = 2 * kept >= size or (follows_text and 2 * sum(block.link_length for block in blocks) < size)
            keep[box.start : box.end] = [stays] * len(blocks)
            has_code |= stays and box.tag == "pre"
    return has_code


def _is_indivisible(box: Box) -> bool:
    return (
        holds_data(box.element) if box.tag == "table" else box.tag == "pre" or box.element.attr(PLAIN_FORM) == "callout"
    )


def _keep_headings(layout: Layout, keep: list[bool], chances: list[float], *, has_code: bool) -> None:
    """Keep a heading or a tab's label if the block after it is kept."""
    for at in range(len(keep) - 2, -1, -1):
        if keep[at + 1] and not keep[at]:
            block = layout.blocks[at]
            box = layout.boxes[block.box]
            heads = box.tag in HEADING_TAGS[1:] and (has_code or chances[at] > _LEAST_FOR_HEADING)
            keep[at] = heads or box.element.attr(PLAIN_FORM) == "label"
