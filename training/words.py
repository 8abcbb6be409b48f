"""Fit the word weights: logistic regression on bags of words."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from crawler.extract.article.model import Array, WordWeights, block_scale, block_slots
from crawler.extract.article.spans import Floats
from crawler.extract.article.vocabulary import SLOT_BITS
from training.corpus import Example

# A word that few sites use would be a rule for those sites.
FEWEST_SITES = 5
_PENALTY = 1.0
_LEAST_WEIGHT = 0.05


class Rows(NamedTuple):
    """One page's spans or blocks."""

    site: str
    words: sparse.csr_array
    target: Floats
    weight: Floats


def span_rows(example: Example) -> Rows:
    spans = example.features.spans
    owners, places = spans.word_owners()
    weight, content = spans.over_blocks(example.weight, example.weight * example.is_content)
    words = _matrix(owners, spans.name_slots[places], spans.name_scale)
    return Rows(example.site, words, content / np.maximum(weight, 1e-6), np.sqrt(np.maximum(weight, 0)))


def block_rows(example: Example) -> Rows:
    features = example.features
    slots = block_slots(features)
    owners = np.tile(np.arange(features.count).repeat(features.word_counts), len(slots))
    words = _matrix(owners, slots.ravel(), block_scale(features))
    return Rows(example.site, words, example.is_content, np.sqrt(example.weight))


def _matrix(owners: NDArray[np.integer], slots: NDArray[np.integer], scale: Floats) -> sparse.csr_array:
    return sparse.csr_array((scale[owners], (owners, slots)), shape=(len(scale), 1 << SLOT_BITS))


def fit_words(pages: list[Rows]) -> WordWeights:
    by_site = defaultdict(list)
    for page in pages:
        by_site[page.site].append(page.words.indices)
    sites = np.bincount(np.concatenate([np.unique(np.concatenate(slots)) for slots in by_site.values()]))
    known = np.flatnonzero(sites >= FEWEST_SITES)
    matrix = sparse.vstack([page.words for page in pages], format="csr")[:, known]
    target, weight = np.concatenate([page.target for page in pages]), np.concatenate([page.weight for page in pages])
    # Scaling each weight by its curvature lets rare words converge in as few steps as common ones.
    scale = (matrix.power(2).T @ weight / 8 + _PENALTY) ** -0.5
    bias_scale = (weight.sum() / 8) ** -0.5

    def loss(parameters: Floats) -> tuple[float, Floats]:
        slopes = (parameters[1:] * scale).astype(np.float32)
        scores = matrix @ slopes + np.float32(parameters[0] * bias_scale)
        errors = weight * (special.expit(scores) - target)
        total = (weight * (np.logaddexp(0, scores) - target * scores)).sum(dtype=np.float64)
        gradient = np.concatenate([[errors.sum() * bias_scale], (matrix.T @ errors + _PENALTY * slopes) * scale])
        return total + _PENALTY * (slopes @ slopes) / 2, gradient

    best = optimize.minimize(loss, np.zeros(len(known) + 1), jac=True, method="L-BFGS-B", options={"maxiter": 20}).x
    slopes = best[1:] * scale
    kept = abs(slopes) >= _LEAST_WEIGHT
    return WordWeights(Array.of(known[kept], "<u4"), Array.of(slopes[kept].round(2)))
