"""The polars script as a dlt resource of Arrow tables, loaded as Parquet: `python with_dlt.py FILE FOLDER`."""

import sys
from pathlib import Path

import dlt
from with_polars import convert


@dlt.resource(write_disposition="replace", file_format="parquet")
def orders():
    for batch in convert(sys.argv[1]).collect_batches(chunk_size=250_000):
        yield batch.to_arrow()


dlt.config["runtime.dlthub_telemetry"] = False
folder = Path(sys.argv[2])
destination = dlt.destinations.filesystem(folder.as_uri())
dlt.pipeline("orders", destination=destination, dataset_name="out", pipelines_dir=str(folder / "state")).run(orders)
