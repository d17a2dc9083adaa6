"""Resident memory in bytes, as Linux counts it."""

import re
from pathlib import Path


def peak(pid: int | str = "self") -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])


def reset_peak() -> int:
    """Lowers this process's peak to what it holds now, and returns that."""
    Path("/proc/self/clear_refs").write_text("5")
    return peak()
