"""The command line. Each command is a module here, with `main(arguments) -> exit status`."""

import atexit
import gc
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module

import passcode

COMMANDS = {
    "train": "train a model on a LIBSVM file, with LIBLINEAR's flags",
    "predict": "apply a LIBLINEAR model to a LIBSVM file",
    "demo": "train with each method and compare time, gap and accuracy",
    "theorems": "check the paper's statements, or say what they promise for a file",
    "verify": "bound how far anyone's model is from the optimum",
    "oracle": "test another solver",
    "compare": "reproduce the paper's experiments on a file",
}


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        # On its way out Python searches all of NumPy and SciPy for garbage, which takes 50 ms.
        atexit.register(gc.freeze)
    name, *arguments = (sys.argv[1:] if argv is None else argv) or [""]
    if name in ("-h", "--help"):
        print(_usage())
        return 0
    if name == "--version":
        print(f"passcode {passcode.__version__}")
        return 0
    if name not in COMMANDS:
        problem = f"unknown command {name!r}" if name else "no command given"
        print(f"passcode: {problem}; choose from {', '.join(COMMANDS)}", file=sys.stderr)
        return 2
    command = None
    try:
        with _starting_up(name) if argv is None else nullcontext():
            command = import_module(f"passcode.cli.{name}")
        with warnings.catch_warnings():
            warnings.showwarning = lambda warning, *where, **more: print(
                f"passcode {name}: warning: {_one_line(warning)}", file=sys.stderr
            )
            status: int = command.main(arguments)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader has seen enough, as `head` does. Python would complain again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return _interrupted(name)
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        print(f"passcode {name}: {_one_line(error)}", file=sys.stderr)
        # A command whose status 1 is a verdict names another one for failing to run.
        return getattr(command, "FAILURE_STATUS", 1)


@contextmanager
def _starting_up(name: str) -> Iterator[None]:
    """Imports leave nothing to collect or clean up, and may hide a KeyboardInterrupt."""
    previous = signal.getsignal(signal.SIGINT)
    if previous is signal.default_int_handler:  # A background job ignores Ctrl-C, and still must.
        signal.signal(signal.SIGINT, lambda *_: os._exit(_interrupted(name)))
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        signal.signal(signal.SIGINT, previous)


def _interrupted(name: str) -> int:
    print(f"passcode {name}: interrupted", file=sys.stderr, flush=True)
    return 130


def _one_line(error: Exception | str) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).split()) or type(error).__name__


def _usage() -> str:
    commands = "\n".join(f"  {name:<10}{summary}" for name, summary in COMMANDS.items())
    return f"usage: passcode COMMAND [--help | ...]\n\n{commands}"
