"""`passcode train`: from a data file to a model file."""

import argparse
import math
import os
import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from passcode.cli.fitting import Fit, fit, require_room, require_usable
from passcode.cli.output import Output, add_output_flags, require_replaceable
from passcode.cli.parser import Parser, whole
from passcode.cli.problem import (
    ProblemFlags,
    add_problem_flags,
    smooth_only_flags,
    split_weight_flags,
)
from passcode.cli.progress import Bar, progress_bar
from passcode.cli.solving import add_solving_flags, settings_of
from passcode.cli.validation import Validation
from passcode.fast.settings import Settings
from passcode.fast.threads import at_most
from passcode.files.checkpoint import require_checkpoint_path
from passcode.files.libsvm import read_rows
from passcode.files.model_writer import save_model
from passcode.files.source import Place
from passcode.reference.arrays import Matrix, Vector
from passcode.reference.result import Result

_EXAMPLES = """\
  passcode train data.svm                     squared hinge; writes data.svm.model
  passcode train -s 0 -c 10 -B 1 data.svm.gz  logistic regression with an intercept
  passcode train -s 3 -w-1 5 data.svm model   hinge; class -1 weighs five times
  passcode train -s 12 -p 0 prices.svm        ridge regression
  passcode train -s 6 -B 1 -R data.svm        sparse weights by L1, and a free intercept
  passcode train -s softmax -B 1 -R data.svm  multinomial logistic regression
  passcode train -s 21 -n 0.1 data.svm        one class, with a tenth of the rows outside
  passcode train -v 5 data.svm                accuracy by 5-fold cross-validation
  passcode train -C data.svm                  find the best C"""

_SEARCH_FOLDS = 5


def main(arguments: Sequence[str]) -> int:
    options = _parse(arguments)
    command = _validate if options.folds or options.find_c else _train
    with at_most(options.threads), Place.of(options.data).naming_rows():
        command(options, ProblemFlags.of(options), settings_of(options))
    return 0


def _train(options: argparse.Namespace, problem: ProblemFlags, settings: Settings) -> None:
    path = _default_model_path(options.data) if options.model is None else options.model
    require_replaceable(path, options.data)
    if options.checkpoint is not None:
        require_checkpoint_path(options.checkpoint)
        if os.path.realpath(options.checkpoint) == os.path.realpath(path):
            raise ValueError(f"{path} cannot be both the model and the checkpoint")
    with progress_bar("reading", quiet=options.quiet) as bar:
        if options.cluster is None:
            X, y, zero_based = _read(options, problem, bar)
            fitted = fit(X, y, problem, settings, bar, options.checkpoint)
        else:
            from passcode.cli.cluster import fit_on_cluster  # Dask is an extra, and slow to load.

            fitted, zero_based = fit_on_cluster(options, problem, settings, bar)
        require_usable(fitted.results, settings.tol)
        bar.rename("saving")
        save_model(fitted.model(problem, zero_based), path)
    _report(Output(options, path), path, fitted, problem, settings.tol)


def _validate(options: argparse.Namespace, problem: ProblemFlags, settings: Settings) -> None:
    if options.model is not None:
        warnings.warn(f"-v and -C write no model, so {options.model!r} is ignored", stacklevel=2)
    if options.cluster is not None or options.checkpoint is not None:
        raise ValueError("-v and -C take neither --cluster nor --checkpoint")
    with progress_bar("reading", quiet=options.quiet) as bar:
        X, y, _ = _read(options, problem, bar)
        validation = Validation(X, y, problem, settings, options.folds or _SEARCH_FOLDS, bar)
        if options.find_c:
            validation.search(Output(options), options.cost, options.tube)
        else:
            validation.score(Output(options))


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = Parser("train", _EXAMPLES)
    parser.add_argument("data", help="a LIBSVM file, plain or packed; - for standard input")
    parser.add_argument("model", nargs="?", help="default: the data file's name + .model, here")
    parser.add_argument(
        "--zero-based", action="store_true", help="index 0 is a feature, even if the file lacks it"
    )
    add_output_flags(parser)
    add_problem_flags(parser)
    add_solving_flags(parser)
    flag = parser.add_argument_group("large jobs").add_argument
    flag(
        "--cluster",
        metavar="ADDRESS",
        help="train on the Dask cluster whose scheduler is there; local starts one on this "
        "machine, with a worker process for each thread of -m",
    )
    flag("--checkpoint", metavar="FILE", help="keep the progress in FILE, and resume from it")
    flag = parser.add_argument_group("instead of a model").add_argument
    flag("-v", "--folds", type=whole(2), metavar="N", help="cross-validate with N folds")
    flag(
        "-C",
        "--find-c",
        action="store_true",
        help=f"find the best C by cross-validation ({_SEARCH_FOLDS} folds, or -v), doubling it "
        "from -c if given; in regression also the best tube, up to -p if given",
    )
    options = parser.parse_intermixed_args(split_weight_flags(arguments))
    if options.method != "auto":
        other = f"--method {options.method}"
        if options.free_bias:
            raise ValueError(f"{other} must penalise the bias: leave that out, or -R")
        for flag in [options.solver.flag] * (not options.solver.is_plain) + smooth_only_flags(
            options
        ):
            raise ValueError(f"{other} does not take {flag}: leave one of them out")
    if options.find_c and (options.solver.task == "one class" or options.cost == math.inf):
        given = "-c inf" if options.cost == math.inf else "-s 21"
        raise ValueError(f"-C searches for C, and {given} has none")
    return options


def _default_model_path(data: str) -> str:
    is_pipe = os.path.exists(data) and not (os.path.isfile(data) or os.path.isdir(data))
    if data == "-" or is_pipe:
        raise ValueError("name the model file: data from a pipe has no name to give it")
    return f"{os.path.basename(data)}.model"


def _read(
    options: argparse.Namespace, problem: ProblemFlags, bar: Bar
) -> tuple[Matrix, Vector, bool]:
    """X, y, and whether X's first column is index 0."""
    rows = read_rows(options.data, classes=problem.classifies, n_threads=options.threads)
    require_room(rows, problem, only_fit=not (options.folds or options.find_c))
    zero_based = options.zero_based or rows.has_index_0
    bar.rename("training")
    return rows.matrix(zero_based), rows.y, zero_based


def _report(output: Output, path: str, fitted: Fit, problem: ProblemFlags, tol: float) -> None:
    fields = ("status", "primal", "dual", "gap", "epochs", "method", "n_threads")
    solves = []
    for result, n_support in zip(fitted.results, fitted.support_sizes, strict=True):
        output.log(f"optimization finished, #iter = {result.epochs:.0f}")
        for line in _liblinear_lines(problem, result, n_support):
            output.log(line)
        output.log(f"Primal objective = {result.primal:f}, gap = {result.gap:.3g}")
        solves.append({name: getattr(result, name) for name in fields} | {"n_support": n_support})
    converged = all(result.converged for result in fitted.results)
    output.json(model=path, labels=fitted.labels, tol=tol, converged=converged, solves=solves)


def _liblinear_lines(problem: ProblemFlags, result: Result, n_support: int) -> Iterator[str]:
    """Its L1 solvers are primal, and the others log their dual."""
    objective = problem.objective
    if not objective.penalty.is_plain:
        weights = np.append(result.w, [] if objective.constant is None else result.intercept)
        yield f"Objective value = {result.primal:f}"
        yield f"#nonzeros/#features = {np.count_nonzero(weights)}/{len(weights)}"
        return
    yield f"Objective value = {-result.dual:f}"
    if problem.solver.loss not in ("logistic", "softmax"):
        yield f"nSV = {n_support}"
    if objective.loss.one_class:
        yield f"rho = {0 - result.intercept:f}"
