"""Fit a network with one hidden layer, by AdamW."""

import numpy as np
from scipy import special

from crawler.extract.article.model import Array, Layer
from crawler.extract.article.spans import Floats

_HIDDEN = 96
_STEPS, _WARM_UP, _BATCH = 2500, 100, 256
_RATE = 4e-3
# Labels disagree from site to site, so the network is strongly regularised.
_DECAY, _DROPOUT = 0.7, 0.15
# The further a label is from the answer, the likelier it is wrong: generalised cross-entropy, with this exponent.
_TOLERANCE = 0.2
_MASKS = 4096


def fit_network(rows: Floats, target: Floats, weight: Floats, seed: int) -> list[Layer]:
    """`rows` has a row for each block. Blocks are drawn by their weight."""
    random = np.random.default_rng(seed)
    width = rows.shape[1]
    mean, spread = rows[::7].mean(0), rows[::7].std(0) + 0.01
    masks = ((random.random((_MASKS + _BATCH, width)) > _DROPOUT) / (1 - _DROPOUT) / spread).astype(np.float32)
    first = random.standard_normal((width, _HIDDEN), np.float32) * width**-0.5
    second = random.standard_normal((_HIDDEN, 1), np.float32) * _HIDDEN**-0.5
    first_bias, second_bias = np.zeros(_HIDDEN, np.float32), np.zeros(1, np.float32)
    parameters = (first, first_bias, second, second_bias)
    moments = [(np.zeros_like(values), np.zeros_like(values)) for values in parameters]

    batches = random.choice(len(rows), (_STEPS, _BATCH), p=weight.astype(float) / weight.sum(dtype=float))
    for step, batch in enumerate(batches, 1):
        offset = random.integers(_MASKS)
        seen = (rows[batch] - mean) * masks[offset : offset + _BATCH]
        hidden = np.maximum(seen @ first + first_bias, 0)
        error = special.expit(hidden @ second + second_bias) - target[batch, None]
        error *= (1 - abs(error)) ** _TOLERANCE / _BATCH
        hidden_error = (error @ second.T) * (hidden > 0)
        gradients = (seen.T @ hidden_error, hidden_error.sum(0), hidden.T @ error, error.sum(0))
        rate = _RATE * min(step / _WARM_UP, 1 - step / (_STEPS + 1))
        for values, gradient, (average, square) in zip(parameters, gradients, moments, strict=True):
            average += 0.1 * (gradient - average)
            square += 0.01 * (gradient**2 - square)
            values -= rate * (average / (np.sqrt(square) + 1e-7) + _DECAY * values * (values.ndim > 1))

    first /= spread[:, None]
    return [_layer(first, first_bias - mean @ first), _layer(second, second_bias)]


def _layer(weights: Floats, biases: Floats) -> Layer:
    return Layer(Array.of(weights.T.astype(float).round(4)), Array.of(biases.astype(float).round(4)))
