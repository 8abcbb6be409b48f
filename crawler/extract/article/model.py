"""Score a page's blocks with learned word weights and two rounds of boosted trees."""

import gzip
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import chain, repeat

import msgspec
import numpy as np

from crawler.extract.article.features import Floats, Outline

FORMAT = 1
FILE_NAME = "model.json.gz"
LEAVES = 16
_BATCH = 256


class Tree(msgspec.Struct, array_like=True):
    """Leaves are numbered from the left. A block that fails a test can reach none of the leaves on its left."""

    features: list[int]
    thresholds: list[float]
    left_leaves: list[int]
    """For each test, a bit for each leaf on its left."""
    values: list[float]


class Lexicon(msgspec.Struct):
    """How strongly each word speaks for content: in an element's names, and in a block's text."""

    names: dict[str, float]
    text: dict[str, float]

    def rows(self, outline: Outline) -> Floats:
        return outline.word_rows(_scores(self.names, outline.span_words), _scores(self.text, outline.block_words))


class Weights(msgspec.Struct):
    """The model file."""

    format: int
    lexicon: Lexicon
    first: list[Tree]
    second: list[Tree]


class Forest:
    """Runs all the tests of all the trees at once, as QuickScorer does, and never walks a tree."""

    def __init__(self, trees: list[Tree]) -> None:
        shape = (LEAVES - 1, len(trees))
        self._features = np.zeros(shape, np.intp)
        self._thresholds = np.zeros((*shape, 1), np.float32)
        self._left_leaves = np.zeros((*shape, 1), np.uint16)
        self._values = np.zeros((len(trees), LEAVES), np.float32)
        for index, tree in enumerate(trees):
            tests = len(tree.features)
            self._features[:tests, index] = tree.features
            self._thresholds[:tests, index, 0] = tree.thresholds
            self._left_leaves[:tests, index, 0] = tree.left_leaves
            self._values[index, : tests + 1] = tree.values
        self._offsets = np.arange(len(trees))[:, None] * LEAVES

    def chances(self, rows: Floats) -> Floats:
        scores = np.concatenate([self._sum(rows[:, at : at + _BATCH]) for at in range(0, rows.shape[1], _BATCH)])
        chances: Floats = 1 / (1 + np.exp(-scores))
        return chances

    def _sum(self, rows: Floats) -> Floats:
        ruled_out = np.zeros((len(self._values), rows.shape[1]), np.uint16)
        for features, thresholds, left in zip(self._features, self._thresholds, self._left_leaves, strict=True):
            ruled_out |= (rows[features] > thresholds) * left
        # The block ends in the leftmost leaf that is still open: count the trailing ones.
        leaves = np.bitwise_count(ruled_out & ~(ruled_out + 1))
        scores: Floats = self._values.take(leaves + self._offsets).sum(0)
        return scores


class Model:
    def __init__(self, weights: Weights) -> None:
        if weights.format != FORMAT:
            raise ValueError(f"the article model has format {weights.format}, not {FORMAT}: train it again")
        self._lexicon = weights.lexicon
        self._first, self._second = Forest(weights.first), Forest(weights.second)

    def chances(self, outline: Outline) -> Floats:
        """Each block's chance of being content."""
        rows = np.vstack([outline.fixed, self._lexicon.rows(outline)])
        return self._second.chances(np.vstack([rows, outline.context_rows(self._first.chances(rows))]))


@cache
def packaged_model() -> Model:
    packed = files(__package__).joinpath(FILE_NAME).read_bytes()
    return Model(msgspec.json.decode(gzip.decompress(packed), type=Weights))


def _scores(weights: dict[str, float], bags: Sequence[Sequence[str]]) -> Floats:
    sizes = np.fromiter(map(len, bags), np.intp)
    found = np.fromiter(map(weights.get, chain.from_iterable(bags), repeat(0.0)), np.float64)
    sums = np.bincount(np.repeat(np.arange(len(bags)), sizes), found, len(bags))
    scores: Floats = (sums / np.sqrt(sizes + 1)).astype(np.float32)
    return scores
