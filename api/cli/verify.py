"""`passcode verify`: how far a model file is from the optimum for a data file."""

import argparse
import math
import warnings
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from passcode.certificate import Bracket, thread_limit
from passcode.cli.fitting import require_room
from passcode.cli.output import Output, add_output_flags
from passcode.cli.parser import Parser, nonnegative, positive, whole
from passcode.cli.problem import ProblemFlags, add_problem_flags, split_weight_flags
from passcode.cli.progress import progress_bar
from passcode.cli.solving import add_threads_flag
from passcode.fast.settings import Settings
from passcode.files.libsvm import Rows, read_rows
from passcode.files.model import Model, count_scores
from passcode.files.solver_types import SOLVER_TYPES, solver_for_loss
from passcode.files.weights import load_answer, load_numbers
from passcode.fitting.multiclass import Target
from passcode.reference import problem as reference
from passcode.reference.arrays import Matrix, Vector
from passcode.reference.losses import ALL_LOSSES

FAILURE_STATUS = 2

_EXAMPLES = """\
  passcode verify data.svm data.svm.model -c 10       a model; repeat the flags that its file lacks
  passcode verify data.svm w.txt --loss hinge -c 10   a plain list of weights
  passcode verify data.svm w.txt --loss logistic -B 1 the same, with the bias's weight last

exit status: 0 within --tol, 1 proved worse than that, 2 bad input, 3 neither was shown"""


class _Verdict(IntEnum):
    """Each is its own exit status."""

    optimal = 0
    suboptimal = 1
    undecided = 3

    @classmethod
    def of(cls, bracket: Bracket, tol: float) -> "_Verdict":
        if bracket.certificate.gap <= tol:
            return cls.optimal
        return cls.suboptimal if bracket.excess > tol else cls.undecided


_CONCLUSIONS = {
    _Verdict.optimal: "the gap is within tol={:g}",
    _Verdict.suboptimal: "other weights are better by more than tol={:g}",
    _Verdict.undecided: "the gap is above tol={:g}, but no weights were found that are that much "
    "better; with a finite C, raise --max-epochs or --max-seconds",
}


def main(arguments: Sequence[str]) -> int:
    options = _parse(arguments)
    with thread_limit(options.threads), progress_bar("verifying", quiet=options.quiet):
        answer = load_answer(options.model)
        rows = read_rows(options.data, n_threads=options.threads)
        problem = _problem(answer, options)
        require_room(rows, problem)
        if isinstance(answer, Model):
            model = answer
        else:
            model = _model_of_list(answer, rows, problem, options)
        brackets = list(_brackets(model, rows, problem, options))
    verdicts = [_Verdict.of(bracket, options.tol) for bracket in brackets]
    verdict = _Verdict.suboptimal if _Verdict.suboptimal in verdicts else max(verdicts)
    _report(Output(options), model, problem, brackets, verdict, options.tol)
    return int(verdict)


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = Parser("verify", _EXAMPLES)
    flag = parser.add_argument
    flag("data", help="the LIBSVM file that the model was trained on")
    flag("model", help="a LIBLINEAR model, or a list of weights")
    flag("--loss", choices=ALL_LOSSES, metavar="LOSS", help=f"for a list: {', '.join(ALL_LOSSES)}")
    flag("--alpha", metavar="FILE", help="a list of the solver's dual variables, to start from")
    flag(
        "--zero-based", action="store_true", help="index 0 is a feature, even if the file lacks it"
    )
    flag("--tol", type=nonnegative, default=Settings.tol, help="the gap to allow (%(default)g)")
    flag("--exact", action="store_true", help="evaluate the gap without rounding (slower)")
    add_output_flags(parser)
    add_problem_flags(parser, solver=None)
    parser.set_defaults(bias=None)
    search = parser.add_argument_group("the search for a bound")
    search.add_argument("--max-epochs", type=whole(0), default=Settings.max_epochs, metavar="N")
    search.add_argument("--max-seconds", type=positive, metavar="S")
    add_threads_flag(search)
    options = parser.parse_intermixed_args(split_weight_flags(arguments))
    if [options.data, options.model, options.alpha].count("-") > 1:
        parser.error("only one file can come from standard input")
    return options


def _problem(answer: Model | Vector, options: argparse.Namespace) -> ProblemFlags:
    """From the flags, and from what a model says of itself. The two must agree."""
    named = solver_for_loss(options.loss) if options.loss else None
    solver, tube, bias = named or options.solver, options.tube, options.bias
    if options.loss and options.solver:
        raise ValueError("--loss and -s say the same thing: give one of them")
    if isinstance(answer, Model):
        own, own_bias = SOLVER_TYPES[answer.solver], -1 if answer.bias is None else answer.bias
        if solver and solver.loss != own.loss:
            asked = options.loss or solver.loss
            raise ValueError(f"{options.model} says that its loss is {own.loss}, not {asked}")
        if options.solver and options.solver.l1_ratio != own.l1_ratio:
            raise ValueError(
                f"{options.model} says that it is of {own.flag}, not {options.solver.flag}, "
                "whose penalty differs"
            )
        if bias is not None and (bias if bias >= 0 else -1) != own_bias:
            raise ValueError(f"{options.model} says that its bias is {own_bias:g}, not {bias:g}")
        if options.free_bias and own_bias != 1:
            raise ValueError(f"-R is for a bias of 1, but {options.model} says {own_bias:g}")
        solver, bias = own, own_bias
    elif solver is None:
        raise ValueError(f"{options.model} is a plain list of weights: name its loss with --loss")
    if options.loss == "squared_error" and tube:
        raise ValueError("-p has no meaning for squared_error, which has no tube")
    # LIBLINEAR's default tube is for LIBLINEAR's models and flags.
    is_plain = options.loss == "squared_error" or (named and not isinstance(answer, Model))
    if is_plain and tube is None and solver.task == "regression":
        tube = 0.0
    stated = {"solver": solver, "tube": tube, "bias": -1 if bias is None else bias}
    return ProblemFlags.of(argparse.Namespace(**vars(options) | stated))


def _model_of_list(
    w: Vector, rows: Rows, problem: ProblemFlags, options: argparse.Namespace
) -> Model:
    """A list says nothing of itself, so its length must fit."""
    zero_based, bias = options.zero_based or rows.has_index_0, problem.objective.constant
    d, has_bias = rows.matrix(zero_based).shape[1], bias is not None
    labels = _labels_of_list(rows, problem)
    K = 1 if labels is None else count_scores(problem.solver.name, len(labels))
    table = w[: len(w) - len(w) % K].reshape(-1, K)
    coef = table[: len(table) - has_bias]
    # Columns past the file's last index are empty, and an empty column's weight is zero.
    if len(w) % K or len(table) < d + has_bias or coef[d:].any():
        hint = ": if the last is for a bias, pass -B" * (len(w) == (d + 1) * K and not has_bias)
        adds = "the intercept" if problem.objective.loss.one_class else "-B"
        raise ValueError(
            f"{options.model} has {len(w)} weights, but {rows.place.name} has {d} features"
            f"{f' and {adds} adds one' * has_bias}{f', for each of {K} classes' * (K > 1)}{hint}"
        )
    intercept = np.zeros(K) if bias is None else table[-1] * bias
    return Model(problem.solver.name, coef.T, intercept, labels, bias, zero_based)


def _labels_of_list(rows: Rows, problem: ProblemFlags) -> Any:
    """Of two labels, the larger is the positive. K weights to a feature are in ascending order."""
    if not problem.classifies:
        return None
    if problem.solver.is_joint:
        return np.unique(rows.y)
    labels = np.array([1, -1]) if (np.abs(rows.y) == 1).all() else np.unique(rows.y)[::-1]
    if len(labels) != 2:
        raise ValueError(
            f"a list of weights separates two labels, but {rows.place.name} has {len(labels)}"
        )
    return labels


def _brackets(
    model: Model, rows: Rows, problem: ProblemFlags, options: argparse.Namespace
) -> Iterator[Bracket]:
    """One for each solve that training takes."""
    X, targets = _matrix(model, rows, options), _targets(model, rows, problem)
    if options.alpha and len(targets) > 1:
        raise ValueError(f"--alpha is for one problem, but the model has {len(targets)} classes")
    alpha = load_numbers(options.alpha) if options.alpha else None
    settings = Settings(
        n_threads=options.threads,
        tol=0.0,
        max_epochs=options.max_epochs,
        max_seconds=options.max_seconds and options.max_seconds / len(targets),
    )
    answers = (
        [(model.coef, model.intercept)]
        if problem.solver.is_joint
        else zip(model.coef, model.intercept, strict=True)
    )
    for target, (coef, intercept) in zip(targets, answers, strict=True):
        statement = problem.objective.over(X, target.y, target.sample_weight)
        w = np.zeros((X.shape[1], *statement.classes))
        w[: model.n_features] = coef.T
        if alpha is not None and alpha.size == math.prod(statement.alpha_shape):
            alpha = alpha.reshape(statement.alpha_shape)
        bracket = Bracket(reference.Problem(statement), w, intercept, alpha, options.tol)
        bracket.narrow(settings)
        if options.exact:
            bracket.evaluate_exactly()
        yield bracket


def _matrix(model: Model, rows: Rows, options: argparse.Namespace) -> Matrix:
    if not model.zero_based and (rows.has_index_0 or options.zero_based):
        raise ValueError(f"{rows.place.name} is zero-based, but {options.model} is one-based")
    X = rows.matrix(model.zero_based)
    if X.shape[1] > model.n_features:
        warnings.warn(
            f"{rows.place.name} has {X.shape[1]} features, but the model has {model.n_features}: "
            "the other weights count as zero",
            stacklevel=2,
        )
    X.resize(X.shape[0], max(X.shape[1], model.n_features))
    return X


def _targets(model: Model, rows: Rows, problem: ProblemFlags) -> Sequence[Target]:
    if model.labels is not None and len(foreign := np.setdiff1d(rows.y, model.labels)):
        raise ValueError(
            f"{rows.place.name} has the label {foreign[0]:g}, but the model's labels are "
            f"{' '.join(map(str, model.labels))}"
        )
    return problem.targets(rows.y, model.labels)


def _report(
    output: Output,
    model: Model,
    problem: ProblemFlags,
    brackets: list[Bracket],
    verdict: _Verdict,
    tol: float,
) -> None:
    objective, stated = problem.objective, problem.objective.keywords
    names = ["C", "epsilon", "bias", "l1_ratio"]
    numbers = (
        {"nu": objective.nu} if objective.loss.one_class else {n: stated.get(n) for n in names}
    )
    output.log(
        ", ".join([stated["loss"], *(f"{name} = {x:g}" for name, x in numbers.items() if x)])
        + ", positive" * objective.positive
        + ", free intercept" * objective.fit_intercept
    )
    records = []
    labels = [None] if model.labels is None or problem.solver.is_joint else model.labels.tolist()
    for label, bracket in zip(labels, brackets, strict=False):
        primal, dual, gap = bracket.certificate
        output.log(
            f"class {label}: " * (len(brackets) > 1) + f"primal = {primal:.10g}, "
            f"dual = {dual:.10g}, gap = {gap:.3g}, proved excess = {bracket.excess:.3g}"
        )
        records.append({"label": label, **bracket.certificate._asdict(), "excess": bracket.excess})
        if bracket.exact_gap:
            output.log("without rounding, {!r} <= gap <= {!r}".format(*bracket.exact_gap))
            records[-1]["exact_gap"] = bracket.exact_gap
    output.result(f"{verdict.name}: {_CONCLUSIONS[verdict].format(tol)}")
    output.json(verdict=verdict.name, tol=tol, **stated, certificates=records)
