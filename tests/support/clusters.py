"""A Dask cluster that is cheap to start."""

import dask
import dask.array as da

from passcode.distributed.cluster import start_local

# Every worker's housekeeping would otherwise crowd the one event loop that they share.
_IDLE = {
    "distributed.admin.tick.interval": "10s",
    "distributed.admin.tick.limit": "1h",
    "distributed.admin.system-monitor.interval": "60s",
    "distributed.worker.profile.enabled": False,
}


def start_in_this_process(n_workers, threads_per_worker=1, **options):
    """The workers are threads, but they talk over TCP as any others do."""
    with dask.config.set(_IDLE):
        return start_local(
            n_workers, threads_per_worker, processes=False, **{"memory_limit": 0} | options
        )


def lazy(X, rows=25):
    return da.from_array(X, (rows, -1), asarray=False)
