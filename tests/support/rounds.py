"""A cluster's solve with the cluster left out: blocks in a list, and rounds in a loop."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from passcode.distributed.job import Job
from passcode.distributed.questions import Round, add
from passcode.distributed.segments import Aim, Segment
from passcode.fast.settings import Settings
from passcode.fitting.multiclass import Target
from passcode.reference.statement import state
from support import sample

FREE = {"fit_intercept": True}
MODELS = {
    "hinge with an intercept": {"loss": "hinge", **FREE},
    "a tube with an intercept": {"loss": "epsilon_insensitive", "epsilon": 0.1, **FREE},
    "logistic with an intercept": {"loss": "logistic", **FREE},
    "softmax": {"loss": "softmax", **FREE},
    "softmax with a bias and L1": {"loss": "softmax", "bias": 2.0, "l1_ratio": 1.0},
    "Lasso": {"loss": "squared_error", "l1_ratio": 1.0, **FREE},
    "elastic net": {"loss": "squared_hinge", "l1_ratio": 0.5},
    "positive": {"loss": "logistic", "positive": True, **FREE},
}


def posed(model, **size):
    """(X, y, keywords) for one of MODELS."""
    keywords = MODELS[model]
    if keywords["loss"] != "softmax":
        return *sample(keywords["loss"], **size)[:2], keywords
    X, y, _ = sample("squared_error", **size)
    return X, np.digitize(y, [-0.4, 0.4]).astype(float), keywords


def census():
    """Age, income, years of school and hours, as people keep them."""
    random = np.random.default_rng(0)
    X = np.c_[
        random.integers(18, 80, 600),
        random.lognormal(10.5, 0.7, 600),
        random.integers(6, 21, 600),
        random.integers(10, 70, 600),
    ]
    scores = ((X - X.mean(axis=0)) / X.std(axis=0)).sum(axis=1) + random.normal(size=600)
    return X, np.where(scores > 0, 1.0, -1.0)


class Loop:
    """Stands in for a Layout. Each block has two segments, if it has two rows."""

    def __init__(self, statement, n_blocks):
        X, y, weights = statement.X, statement.y, statement.sample_weight
        whole = Segment(X, y.astype(int) if statement.classes else y, weights, np.arange(len(y)))
        self.blocks = [
            [whole.take(rows) for rows in np.array_split(block, 2) if len(rows)]
            for block in np.array_split(whole.rows, min(n_blocks, len(y)))
        ]
        self.input, self.n_threads, self._states = (
            SimpleNamespace(shape=X.shape, n_values=X.size),
            1,
            {},
        )

    def mix(self, seed):
        pass

    def ask(self, questions):
        totals = []
        for block in self.blocks:
            so_far = None
            for segment in block:
                given = segment, self._states.get(segment), so_far, segment is block[-1], 1
                self._states[segment], so_far = questions.follow(*given)
            totals.append(so_far)
        return add(*totals)

    def alpha(self):
        segments = [segment for block in self.blocks for segment in block]
        return np.concatenate([self._states[segment][0].alpha for segment in segments])


def solve_in_rounds(X, y, keywords, n_blocks=2, watch=lambda w, alpha, progress: None, **settings):
    """`watch` sees each certificate with its weights and α."""
    statement = state(X, y, **keywords)
    loop = Loop(statement, n_blocks)
    numbers = Target(np.arange(float(statement.n_outputs))) if statement.classes else None
    aim = Aim.of(statement, X.shape[1], by_class=numbers)

    def report(progress):
        return watch(job._answer[0], loop.alpha(), progress)

    job = Job(loop, 0, aim, Settings(**settings), report, None)
    run, answer = job.run(), None
    try:
        while True:
            answer = loop.ask(Round({0: (aim, run.send(answer))}))[0]
    except StopIteration as end:
        return replace(end.value, alpha=loop.alpha())
