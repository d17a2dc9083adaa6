"""Refuses a solve that cannot fit, before the system would kill the process for trying."""

import ctypes
import os
import resource

from passcode.reference.statement import Statement

from .library import library
from .settings import Settings, available_cpus

_SURELY_FITS = 1 << 20


def memory_quota(membership: bytes = b"/proc/self/cgroup", mount: bytes = b"/sys/fs/cgroup") -> int:
    """The bytes that the process's cgroups allow it, or 0 if they set no limit."""
    function = library().passcode_memory_quota
    function.restype = ctypes.c_double
    return int(function(membership, mount))


def memory_limit() -> int:
    """The machine's memory in bytes, or less if a container or a cap on addresses allows less."""
    present = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    cap = resource.getrlimit(resource.RLIMIT_AS)[0]
    return min(limit for limit in (present, cap, memory_quota()) if limit > 0)


def require_memory(statement: Statement, settings: Settings) -> None:
    if statement.n_weights < _SURELY_FITS:
        return
    one_thread = settings.method in ("serial", "auto")  # auto takes no more than it needs
    threads = 1 if one_thread else settings.n_threads or available_cpus()
    needed = 8 * statement.n_weights * (threads + 1)
    present = memory_limit()
    if needed > present:
        raise MemoryError(
            f"{statement.n_weights:,} features need at least {needed / 1e9:,.1f} GB, "
            f"and this process may use {present / 1e9:,.1f} GB"
        )
