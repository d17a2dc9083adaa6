"""The specification, in plain NumPy. It works without the C library."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .serial import solve

if TYPE_CHECKING:
    from .asynchrony.run import simulate

__all__ = ["simulate", "solve"]


def __getattr__(name: str) -> Any:
    """The simulator is loaded on first use, which keeps `import passcode` quick."""
    if name == "asynchrony":
        return import_module(".asynchrony", __name__)
    if name == "simulate":
        return import_module(".asynchrony.run", __name__).simulate
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
