"""Find the content of a cluttered page with the model. Importing this loads numpy."""

import numpy as np

from crawler.extract.article.blocks import Layout, cut, keep_only
from crawler.extract.article.declared import Declared
from crawler.extract.article.features import Floats, Outline
from crawler.extract.article.model import Model, packaged_model
from crawler.extract.article.tables import holds_data
from crawler.extract.html import Element

# The chance that a block needs on a page of which the model is sure.
_STRICTNESS = 0.72


def prune(body: Element, declared: Declared, model: Model | None) -> None:
    layout = cut(body)
    if layout.blocks:
        outline = Outline(layout, declared)
        keep_only(layout, choose(layout, outline.length, (model or packaged_model()).chances(outline)))


def choose(layout: Layout, length: Floats, chances: Floats) -> list[bool]:
    """Keep the likeliest blocks: more of them on a doubtful page, so that it is never left with nothing."""
    chances = chances.copy()
    for box in layout.boxes:
        # Code, and a table that holds data rather than the page, stay or go whole.
        if box.tag in ("pre", "table") and box.end - box.start > 1:
            part = slice(box.start, box.end)
            if box.tag == "pre" or holds_data(box.element):
                chances[part] = np.average(chances[part], weights=length[part])
    order = np.argsort(-chances, kind="stable")
    found = (chances * length)[order].cumsum()
    expected_f1 = (2 * found / (length[order].cumsum() + found[-1])).max()
    keep: list[bool] = (chances >= min(_STRICTNESS * expected_f1**2, chances.max())).tolist()
    return keep
