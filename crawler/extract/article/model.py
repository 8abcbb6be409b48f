"""Score a page's blocks with learned word weights and a small neural network."""

from functools import cache
from importlib.resources import files
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from crawler.extract.article import kinds
from crawler.extract.article.features import BlockFeatures, Rows
from crawler.extract.article.spans import Floats
from crawler.extract.article.vocabulary import SLOT_BITS, Indices, slots_of, with_pairs

FORMAT = 4
FILE_NAME = "model.msgpack"


class Array(msgspec.Struct):
    """Numbers as their bytes, so that a worker loads them without making an object of each."""

    dtype: str
    shape: tuple[int, ...]
    data: bytes

    @classmethod
    def of(cls, values: NDArray[Any], dtype: str = "<f4") -> "Array":
        return cls(dtype, values.shape, values.astype(dtype).tobytes())

    def values(self) -> NDArray[Any]:
        return np.frombuffer(self.data, self.dtype).reshape(self.shape)


class WordWeights(msgspec.Struct):
    """How strongly words speak for content, each known by its slot."""

    slots: Array
    weights: Array

    def table(self) -> Floats:
        table = np.zeros(1 << SLOT_BITS, np.float32)
        table[self.slots.values()] = self.weights.values()
        return table


class Layer(msgspec.Struct):
    weights: Array
    biases: Array


class Weights(msgspec.Struct):
    """The model file."""

    format: int
    names: WordWeights
    text: WordWeights
    page_kinds: kinds.Weights
    layers: list[Layer]


class Lexicon:
    def __init__(self, weights: Weights) -> None:
        self._names, self._text = weights.names.table(), weights.text.table()
        self._page_kinds = kinds.Scorer(weights.page_kinds)

    def kind_chances(self, clues: kinds.Clues) -> Floats:
        """The chance of each kind of page: replies are content in a forum, and not under an article."""
        scores = np.array(self._page_kinds.scores(clues), np.float32)
        odds = np.exp(scores - scores.max())
        chances: Floats = odds / odds.sum()
        return chances

    def rows(self, features: BlockFeatures) -> Rows:
        spans = features.spans
        words, pairs = np.add.reduceat(self._text.take(block_slots(features)), features.word_starts, 1)
        return features.word_rows(
            spans.over_names(self._names) * spans.name_scale, (words + pairs) * block_scale(features)
        )


def block_slots(features: BlockFeatures) -> Indices:
    """A row for the blocks' words, and one for their pairs of words."""
    return slots_of(with_pairs(features.words))


def block_scale(features: BlockFeatures) -> Floats:
    scale: Floats = features.word_counts.astype(np.float32) ** -0.5
    return scale


def inputs(features: BlockFeatures, kind_chances: Floats, lexicon: Lexicon) -> Floats:
    """Counts and lengths range widely, so the network sees their logarithms."""
    rows = features.table([features.fixed, *lexicon.rows(features), kind_chances.repeat(features.count)])
    sizes: Floats = abs(rows)  # Changed in place, since fresh memory costs more than the arithmetic.
    sizes *= 3
    sizes += 1
    np.copysign(np.log(sizes, out=sizes), rows, out=sizes)
    return sizes


class Network:
    def __init__(self, layers: list[Layer]) -> None:
        self._layers = [(layer.weights.values(), layer.biases.values()[:, None]) for layer in layers]

    def chances(self, values: Floats) -> Floats:
        for weights, biases in self._layers:
            scores = weights.dot(values)
            scores += biases
            values = np.maximum(scores, np.zeros_like(scores))  # Far quicker than against a plain 0.
        chances: Floats = 0.5 + 0.5 * np.tanh(scores[0] / 2)
        return chances


class Model:
    def __init__(self, weights: Weights) -> None:
        if weights.format != FORMAT:
            raise ValueError(f"the article model has format {weights.format}, not {FORMAT}: train it again")
        self._lexicon, self._network = Lexicon(weights), Network(weights.layers)

    def chances(self, features: BlockFeatures, clues: kinds.Clues) -> tuple[Floats, Floats]:
        """Each block's chance of being content, and the page's of being of each kind."""
        of_kinds = self._lexicon.kind_chances(clues)
        return self._network.chances(inputs(features, of_kinds, self._lexicon)), of_kinds


@cache
def packaged_model() -> Model:
    packed = files(__package__).joinpath(FILE_NAME).read_bytes()
    return Model(msgspec.msgpack.decode(packed, type=Weights))
