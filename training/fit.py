"""Fit the model that scores blocks: its word weights, its guess at the page's kind, and its network."""

import numpy as np

from crawler.extract.article.model import FORMAT, Lexicon, Network, Weights, inputs
from crawler.extract.article.spans import Floats
from training.corpus import Example, fold_of
from training.kinds import Page, fit_kinds
from training.network import fit_network
from training.words import block_rows, fit_words, span_rows

SEED = 1
_INNER_FOLDS = 4
# The smaller sets count for more, page for page.
_SET_WEIGHTS = {"aeb": 2.5, "fundus": 2.0, "magic": 1.5}
# A page with this mean loss counts half.
_DOUBTFUL_LOSS = 0.6


def fit(examples: list[Example]) -> Weights:
    """The network learns from what the word weights say about sites that they have not seen, as in a crawl."""
    spans, blocks = list(map(span_rows, examples)), list(map(block_rows, examples))
    pages = [Page(example.site, example.clues, example.kind) for example in examples]

    def fit_lexicon(seen: list[int]) -> Weights:
        names, text = fit_words([spans[at] for at in seen]), fit_words([blocks[at] for at in seen])
        return Weights(FORMAT, names, text, fit_kinds([pages[at] for at in seen]), [])

    folds = [fold_of(example.site, _INNER_FOLDS, salt="inner") for example in examples]
    lexicons = [
        Lexicon(fit_lexicon([at for at, own in enumerate(folds) if own != held])) for held in range(_INNER_FOLDS)
    ]
    held_out = zip(examples, (lexicons[own] for own in folds), strict=True)
    rows = np.vstack([inputs(one.features, lexicon.kind_chances(one.clues), lexicon).T for one, lexicon in held_out])
    target = np.concatenate([example.is_content for example in examples])
    weight = np.concatenate([example.weight * _SET_WEIGHTS.get(example.source, 1) for example in examples])
    sizes = [example.features.count for example in examples]
    weights = fit_lexicon(list(range(len(examples))))
    weights.layers = fit_network(rows, target, weight * _label_trust(rows, target, weight, sizes, folds), SEED)
    return weights


def _label_trust(rows: Floats, target: Floats, weight: Floats, sizes: list[int], folds: list[int]) -> Floats:
    """A factor for each block. It is low on pages whose labels disagree with other sites', as these are often wrong."""
    fold, page = np.repeat(folds, sizes), np.arange(len(sizes)).repeat(sizes)
    chances = np.zeros(len(rows), np.float32)
    for held in range(_INNER_FOLDS):
        network = Network(fit_network(rows, target, weight * (fold != held), SEED))
        chances[fold == held] = network.chances(rows[fold == held].T)
    loss = -np.log(1 - abs(chances - target) + 1e-4)
    mean_loss = np.bincount(page, loss * weight) / (np.bincount(page, weight) + 1e-6)
    trust: Floats = (1 / (1 + (mean_loss / _DOUBTFUL_LOSS) ** 2)).astype(np.float32)[page]
    return trust
