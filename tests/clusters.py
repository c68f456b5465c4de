"""A real Dask cluster for tests: two worker processes on loopback."""

from distributed import LocalCluster


def two_workers(folder):
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        local_directory=str(folder),
    )
