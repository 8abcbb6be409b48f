"""Fit the word weights and the two rounds of trees."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import lightgbm
import numpy as np
from scipy import optimize, sparse, special

from crawler.extract.article.features import Floats
from crawler.extract.article.model import FORMAT, LEAVES, Forest, Lexicon, Tree, Weights
from training.corpus import Example, fold_of

SEED = 1
_FIRST_TREES, _SECOND_TREES = 100, 180
_BOOSTING = {
    "objective": "binary",
    "num_leaves": LEAVES,
    "learning_rate": 0.13,
    "extra_trees": True,
    "min_data_in_leaf": 100,
    "min_sum_hessian_in_leaf": 20,
    "lambda_l2": 60,
    "feature_fraction": 0.3,
    "max_bin": 63,
    "use_missing": False,
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "seed": SEED,
    "verbose": -1,
}
# A word that few sites use would be a rule for those sites.
_FEWEST_SITES = 5
_WORD_PENALTY = 1.0


def fit(examples: list[Example]) -> Weights:
    """Each stage learns from what the one before says about sites that it has not seen, as in a crawl."""
    word_rows = _on_unseen_sites(examples, 4, lambda seen: _lexicon_scorer(examples, seen))
    rows = [np.vstack([example.outline.fixed, words]) for example, words in zip(examples, word_rows, strict=True)]

    def first_round(seen: list[int]) -> Callable[[int], Floats]:
        forest = Forest(_boost([examples[at] for at in seen], [rows[at] for at in seen], _FIRST_TREES))
        return lambda at: examples[at].outline.context_rows(forest.chances(rows[at]))

    context = _on_unseen_sites(examples, 3, first_round)
    second = _boost(examples, [np.vstack(pair) for pair in zip(rows, context, strict=True)], _SECOND_TREES)
    return Weights(FORMAT, _fit_lexicon(examples), _boost(examples, rows, _FIRST_TREES), second)


def _on_unseen_sites(
    examples: list[Example], folds: int, learn: Callable[[list[int]], Callable[[int], Floats]]
) -> list[Floats]:
    fold = [fold_of(example.site, folds, salt="inner") for example in examples]
    learned = [learn([at for at, own in enumerate(fold) if own != held]) for held in range(folds)]
    return [learned[own](at) for at, own in enumerate(fold)]


def _lexicon_scorer(examples: list[Example], seen: list[int]) -> Callable[[int], Floats]:
    lexicon = _fit_lexicon([examples[at] for at in seen])
    return lambda at: lexicon.rows(examples[at].outline)


def _fit_lexicon(examples: list[Example]) -> Lexicon:
    span_weights = [example.outline.span_sums(example.weight) for example in examples]
    span_content = [example.outline.span_sums(example.weight * example.is_content) for example in examples]
    weight = np.concatenate(span_weights)
    names = _fit_words(
        [(example.site, bag) for example in examples for bag in example.outline.span_words],
        np.concatenate(span_content) / np.maximum(weight, 1e-6),
        np.sqrt(weight),
    )
    text = _fit_words(
        [(example.site, bag) for example in examples for bag in example.outline.block_words],
        np.concatenate([example.is_content for example in examples]),
        np.sqrt(np.concatenate([example.weight for example in examples])),
    )
    return Lexicon(names, text)


def _fit_words(bags: list[tuple[str, Sequence[str]]], target: Floats, weight: Floats) -> dict[str, float]:
    """Logistic regression on bags of words, scaled as `Lexicon` scales them."""
    by_site = defaultdict(set)
    for site, bag in bags:
        by_site[site].update(bag)
    words, sites = np.unique([word[:40] for seen in by_site.values() for word in seen], return_counts=True)
    column = {str(word): at for at, word in enumerate(words[sites >= _FEWEST_SITES], 1)}
    sizes = np.array([len(bag) for _, bag in bags])
    matrix = sparse.csr_array(
        (
            np.repeat((sizes + 1) ** -0.5, sizes),
            [column.get(word, 0) for _, bag in bags for word in bag],
            [0, *sizes.cumsum()],
        )
    )[:, 1:]

    def loss(parameters: Floats) -> tuple[float, Floats]:
        bias, slopes = parameters[0], parameters[1:]
        scores = matrix @ slopes + bias
        errors = weight * (special.expit(scores) - target)
        total = (weight * (np.logaddexp(0, scores) - target * scores)).sum() + _WORD_PENALTY * (slopes**2).sum() / 2
        return total, np.concatenate([[errors.sum()], matrix.T @ errors + _WORD_PENALTY * slopes])

    best = optimize.minimize(loss, np.zeros(len(column) + 1), jac=True, method="L-BFGS-B", options={"maxiter": 30}).x
    return {word: round(float(best[at]), 2) for word, at in column.items() if abs(best[at]) >= 0.05}


def _boost(examples: list[Example], rows: list[Floats], trees: int) -> list[Tree]:
    weight = np.concatenate([example.weight for example in examples])
    target = np.concatenate([example.is_content for example in examples])
    used = weight > 0
    data = lightgbm.Dataset(np.hstack(rows).T[used], target[used], weight=weight[used])
    booster = lightgbm.train(_BOOSTING, data, trees)
    return [tree_of(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]


def tree_of(root: dict[str, Any]) -> Tree:
    tree = Tree([], [], [], [])

    def add(node: dict[str, Any]) -> int:
        """Add the subtree and return a bit for each of its leaves."""
        if "leaf_value" in node:
            tree.values.append(round(node["leaf_value"], 4))
            return 1 << len(tree.values) - 1
        left = add(node["left_child"])
        tree.features.append(node["split_feature"])
        tree.thresholds.append(float(f"{node['threshold']:.6g}"))
        tree.left_leaves.append(left)
        return left | add(node["right_child"])

    add(root)
    return tree
