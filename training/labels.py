"""Turn a page's gold text, or its gold snippets, into a label and a weight for each block."""

import re
from collections import defaultdict

import numpy as np

from crawler.extract.article.blocks import Block, Layout
from crawler.extract.article.spans import Floats
from crawler.extract.article.words import squeeze

_words = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+").findall
_RUN = 4
_SNIPPET_WEIGHT = 7.0
_INFERRED_WEIGHT = 0.5
_MOST_BLOCK_WEIGHT, _MOST_PROSE_WEIGHT, _FEWEST_PROSE_WORDS = 8, 75, 13


def label(layout: Layout, gold: str | None, wanted: list[str], unwanted: list[str]) -> tuple[Floats, Floats]:
    return _by_snippets(layout, wanted, unwanted) if gold is None else _by_text(layout, gold)


def _by_text(layout: Layout, gold: str) -> tuple[Floats, Floats]:
    blocks = [_words(block.text.lower()) for block in layout.blocks]
    gold_words = _words(gold.lower())
    sizes = np.array([len(words) for words in blocks])
    share = _share_in_gold(blocks, gold_words)
    lines = {tuple(_words(line)) for line in gold.lower().splitlines()} - {()}
    is_content = (share > 0.5) | [tuple(words) in lines for words in blocks]

    # If the page has more copies of a text than the gold has, those nearest to other content count.
    copies = defaultdict(list)
    for index in np.flatnonzero(is_content):
        copies[" ".join(blocks[index])].append(index)
    content_nearby = np.convolve(share, np.ones(7))[3:-3]
    joined = f" {'  '.join(gold_words)} "
    for text, indices in copies.items():
        if len(indices) > 1:
            allowed = max(1, joined.count(f" {text.replace(' ', '  ')} "))
            is_content[sorted(indices, key=lambda index: -content_nearby[index])[allowed:]] = False

    # Scores are means over pages, so a block matters by its share of the gold; no block may outweigh a page.
    weight = (sizes + 2) / (len(gold_words) + 150) * 60
    weight = np.minimum(weight, _MOST_BLOCK_WEIGHT) * (sizes > 0)
    # A page whose gold leaves out most of its prose must not outweigh the others.
    is_prose = np.array(list(map(_has_few_links, layout.blocks))) & (sizes >= _FEWEST_PROSE_WORDS)
    weight /= max(1, weight[is_prose].sum() / _MOST_PROSE_WEIGHT)
    # A gold that is mostly not in the markup says little about the blocks that are.
    weight *= min(1, sizes[is_content].sum() / (len(gold_words) + 1) + 0.1)
    return is_content.astype(np.float32), weight.astype(np.float32)


def _has_few_links(block: Block) -> bool:
    return block.link_length < len(block.text) / 2


def _share_in_gold(blocks: list[list[str]], gold_words: list[str]) -> Floats:
    """The share of each block's words that lie in a run of words, across blocks too, that the gold has."""
    runs = {tuple(gold_words[at : at + _RUN]) for at in range(len(gold_words))}
    page = [word for words in blocks for word in words]
    covered = np.zeros(len(page))
    for at in range(len(page)):
        if tuple(page[at : at + _RUN]) in runs:
            covered[at : at + _RUN] = 1
    sizes = np.array([len(words) for words in blocks])
    owner = np.repeat(np.arange(len(blocks)), sizes)
    return np.bincount(owner, covered, len(blocks)) / np.maximum(sizes, 1)


def _by_snippets(layout: Layout, wanted: list[str], unwanted: list[str]) -> tuple[Floats, Floats]:
    """Only a few blocks are labelled. Prose between the wanted ones, and what is far from them, is inferred."""
    blocks = layout.blocks
    is_content, weight = np.zeros((2, len(blocks)), np.float32)

    def holding(snippet: str) -> list[int]:
        snippet = squeeze(snippet)
        return [index for index, block in enumerate(blocks) if snippet in block.text]

    matches = [found for snippet in wanted if (found := holding(snippet))]
    if not matches:
        return is_content, weight
    sure = [max(found, key=lambda index: len(blocks[index].text)) for found in matches]
    first, last = min(sure), max(sure)
    around = [box for box in layout.boxes if box.start <= first and last < box.end and box.end - box.start > 1]
    start, end = (around[-1].start, around[-1].end) if around else (first, last + 1)
    for index, block in enumerate(blocks):
        size = _INFERRED_WEIGHT * min(3, 0.3 + len(block.text) / 100)
        if first < index < last:
            is_prose = layout.boxes[block.box].tag in ("p", "h2", "h3", "li") and _has_few_links(block)
            is_content[index], weight[index] = is_prose, size * is_prose
        elif not start - 4 <= index < end + 2:
            weight[index] = size
    for snippet in unwanted:
        found = holding(snippet)
        is_content[found], weight[found] = 0, _SNIPPET_WEIGHT / max(1, len(found))
    is_content[sure], weight[sure] = 1, _SNIPPET_WEIGHT
    return is_content, weight
