"""Generates data that looks like text, for demos and benchmarks that need no download."""

import numpy as np
from scipy import sparse

from passcode.reference.arrays import Matrix, Vector, as_count

# The commonest ranks are skipped, as stop words are.
_STOP_WORDS = 20
# The size of the noise in the rule's scores, relative to their spread.
_NOISE = 0.2


def text_like(
    n_rows: int = 100_000,
    n_features: int = 50_000,
    words_per_row: int = 60,
    *,
    n_classes: int = 2,
    seed: int = 0,
) -> tuple[Matrix, Vector]:
    """(X, y): unit-norm tf-idf rows of words that follow Zipf's law, labelled by a linear rule.

    Rows vary in length about `words_per_row`, and feature numbers say nothing of frequency. y is
    ±1 for two classes, and 1 to `n_classes` for more.
    """
    n_rows = as_count("n_rows", n_rows, least=1)
    n_features = as_count("n_features", n_features, least=1, most=2**31 - 1)
    words_per_row = as_count("words_per_row", words_per_row, least=1)
    n_classes = as_count("n_classes", n_classes, least=2)
    random = np.random.default_rng(seed)

    lengths = 1 + random.poisson(random.gamma(4, (words_per_row - 1) / 4, n_rows))
    offsets = np.r_[0, lengths.cumsum()]
    # A rank whose logarithm is uniform has a probability proportional to 1 / rank.
    logs = random.uniform(np.log(_STOP_WORDS), np.log(_STOP_WORDS + n_features), offsets[-1])
    ranks = np.exp(logs, out=logs).astype(np.int64) - _STOP_WORDS
    words = random.permutation(n_features).astype(np.int32).take(ranks, mode="clip")
    X: Matrix = sparse.csr_matrix((np.ones(len(words)), words, offsets), (n_rows, n_features))
    X.sum_duplicates()

    rows_with_word = np.bincount(X.indices, minlength=n_features)
    X.data *= (1 + np.log((1 + n_rows) / (1 + rows_with_word)))[X.indices]
    norms = np.sqrt(np.add.reduceat(X.data**2, X.indptr[:-1]))
    X.data /= np.repeat(norms, np.diff(X.indptr))

    # Common words matter most, so that the rule can be learnt from these rows.
    rule = random.normal(size=(n_features, n_classes)) * np.sqrt(rows_with_word)[:, None]
    scores = X @ rule
    scores -= scores.mean(axis=0)
    scores += _NOISE * scores.std() * random.normal(size=scores.shape)
    best = scores.argmax(axis=1)
    return X, 2.0 * best - 1 if n_classes == 2 else best + 1.0
