import gc
import json
import subprocess
import sys
import weakref
from contextlib import suppress
from pathlib import Path

import pytest

import passcode
from support import X4, Y4


@pytest.mark.slow
def test_ten_thousand_fits_leave_memory_and_threads_flat():
    script = Path(__file__).with_name("many_fits.py")
    growth = json.loads(subprocess.check_output([sys.executable, script, "10000"]))
    assert growth["bytes"] < 1e6  # 100 bytes a fit
    assert growth["threads"] <= 0 and growth["files"] == 0


@pytest.mark.parametrize("callback", [None, lambda _: 1 / 0], ids=["ends", "raises"])
def test_the_data_is_let_go_without_waiting_for_the_garbage_collector(callback):
    X = X4.copy()
    alive = weakref.ref(X)
    gc.disable()
    try:
        with suppress(ZeroDivisionError):
            passcode.solve(X, Y4, callback=callback)
        del X
        assert alive() is None
    finally:
        gc.enable()
