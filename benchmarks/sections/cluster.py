"""Times `run --cluster` on one file, and measures the memory of its client and of its worker."""

import sys
from concurrent.futures import ThreadPoolExecutor

from distributed import Client, LocalCluster
from stage import Stage, Timing
from tables import Table, counts, growth, memory

import orders
from sections import Bench
from sections.deliveries import approved_orders, require_same_table

ON_LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


def cluster(bench: Bench) -> Table:
    stage = approved_orders(bench)
    sizes = bench.sizes(5_000_000)
    (small, small_worker), (large, large_worker) = (_on_one_worker(stage, records) for records in sizes)
    row = {
        "records in one CSV file": counts(sizes),
        "`run --cluster`": growth(small, large),
        "memory of the client": memory(small, large),
        "memory of the worker": memory(small_worker, large_worker),
    }
    return Table([row])


def _on_one_worker(stage: Stage, records: int) -> tuple[Timing, Timing]:
    """Return the timings of the client and of a new worker. The records must be those of a local run."""
    file = orders.write(orders.frame(records, seed=1), stage.home / "new.csv")
    machine = Stage(stage.home)
    with (
        ThreadPoolExecutor() as pool,
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as scheduler,
        Client(scheduler) as client,
    ):
        address = scheduler.scheduler_address
        command = sys.executable, "-m", "dask", "worker", address, "--no-nanny", "--nthreads", 1, *ON_LOOPBACK
        worker = pool.submit(machine.time, *command, "--local-directory", machine.home)
        try:
            client.wait_for_workers(1, timeout=60)
            timing = stage.run(file, "--cluster", address)
        finally:
            # This ends the worker, whose peak memory is known only then.
            client.shutdown()
    from_cluster = stage.output.rename(stage.home / "cluster.parquet")
    stage.run(file)
    require_same_table(stage.output, from_cluster)
    return timing, worker.result()
