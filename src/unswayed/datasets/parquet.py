"""Parquet, as pandas, polars and the Hub write it."""

from pathlib import Path

import polars as pl

from unswayed.datasets import limits
from unswayed.datasets.cells import quoted
from unswayed.datasets.table import Table, check_size, from_records, refusal


def read_parquet(path: Path) -> Table:
    try:
        scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        check_size(path, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        # Through text, so that a float32 0.1 stays 0.1.
        frame = scan.with_columns(pl.col(pl.Float32).cast(pl.String).cast(pl.Float64)).collect()
        # Repeated values are shared until they become Python objects, and are counted here.
        if frame.estimated_size() > limits.PARQUET_BYTES:
            most = f"{limits.PARQUET_BYTES >> 30} GiB"
            raise refusal(path, f"unpacks to more than {most}. Split the file.")
        rows = enumerate(frame.iter_rows(named=True), 1)
        return from_records(path, ((f"row {number}", row) for number, row in rows))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValueError, OSError) as error:
        cause = f"cannot be read as Parquet ({quoted(error)})"
        raise refusal(path, f"{cause}. Download or export it again.") from error
