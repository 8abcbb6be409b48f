"""Score a page's blocks with learned word weights and a small neural network."""

import gzip
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np

from crawler.extract.article import kinds
from crawler.extract.article.features import Outline
from crawler.extract.article.spans import Floats
from crawler.extract.article.vocabulary import SLOT_BITS, Codes

FORMAT = 3
FILE_NAME = "model.json.gz"


class WordWeights(msgspec.Struct):
    """How strongly words speak for content, each known by its slot."""

    slots: list[int]
    weights: list[float]

    def table(self) -> Floats:
        table = np.zeros(1 << SLOT_BITS, np.float32)
        table[self.slots] = self.weights
        return table


class Layer(msgspec.Struct):
    weights: list[list[float]]
    biases: list[float]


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

    def rows(self, outline: Outline) -> Floats:
        spans = outline.spans
        span_scores = spans.over_names(self._names.take(spans.names.slots())) * spans.name_counts**-0.5
        sums = sum(np.add.reduceat(self._text.take(slots), outline.words.starts) for slots in block_slots(outline))
        return outline.word_rows(span_scores, sums * block_scale(outline))


def block_slots(outline: Outline) -> tuple[Codes, Codes]:
    """Of the blocks' words, and of their pairs of words."""
    return outline.words.slots(), outline.words.pair_slots()


def block_scale(outline: Outline) -> Floats:
    scale: Floats = outline.words.sizes.astype(np.float32) ** -0.5
    return scale


def inputs(outline: Outline, kind_chances: Floats, lexicon: Lexicon) -> Floats:
    """Counts and lengths range widely, so the network sees their logarithms."""
    rows = np.vstack([outline.fixed, lexicon.rows(outline), outline.for_all(*kind_chances)])
    sizes: Floats = abs(rows)  # Changed in place, since fresh memory costs more than the arithmetic.
    sizes *= 3
    sizes += 1
    np.copysign(np.log(sizes, out=sizes), rows, out=sizes)
    return sizes


class Network:
    def __init__(self, layers: list[Layer]) -> None:
        self._layers = [
            (np.array(layer.weights, np.float32), np.array(layer.biases, np.float32)[:, None]) for layer in layers
        ]

    def chances(self, values: Floats) -> Floats:
        for weights, biases in self._layers:
            scores = weights @ values
            scores += biases
            values = np.maximum(scores, 0)
        chances: Floats = 0.5 + 0.5 * np.tanh(scores[0] / 2)
        return chances


class Model:
    def __init__(self, weights: Weights) -> None:
        if weights.format != FORMAT:
            raise ValueError(f"the article model has format {weights.format}, not {FORMAT}: train it again")
        self._lexicon, self._network = Lexicon(weights), Network(weights.layers)

    def chances(self, outline: Outline, clues: kinds.Clues) -> tuple[Floats, Floats]:
        """Each block's chance of being content, and the page's of being of each kind."""
        of_kinds = self._lexicon.kind_chances(clues)
        return self._network.chances(inputs(outline, of_kinds, self._lexicon)), of_kinds


@cache
def packaged_model() -> Model:
    packed = files(__package__).joinpath(FILE_NAME).read_bytes()
    return Model(msgspec.json.decode(gzip.decompress(packed), type=Weights))
