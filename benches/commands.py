"""Measures the time and peak memory of each command and input format at 100,000 and 1,000,000 rows."""

import subprocess
from collections.abc import Callable
from functools import partial

import polars as pl

from common import ALIKE, OUTPUT_DIRECTORY, measure_peak_memory, measure_seconds, print_header, print_row, run_alike
from releases import write_messy_table

ROW_COUNTS = [100_000, 1_000_000]
# Workbooks get a tenth of the rows, because real sheets are rarely near the limit of about a million.
WORKBOOK_ROW_DIVISOR = 10

WRITERS: dict[str, Callable[[pl.DataFrame, str], object]] = {
    "csv": pl.DataFrame.write_csv,
    "parquet": pl.DataFrame.write_parquet,
    "jsonl": pl.DataFrame.write_ndjson,
    "xlsx": lambda table, path: table.head(len(table) // WORKBOOK_ROW_DIVISOR).write_excel(path),
}

# Placeholders: `T` is the input table, `OUT` an output file, and `MODEL` a model fitted on the smaller table.
COMMANDS = [
    "fit T.csv",
    "fit T.parquet",
    "fit T.jsonl",
    "fit T.xlsx",
    "fit T.csv -a mixture",
    "fit T.csv -a linked",
    "fit T.csv -a som --join auto",
    "fit T.csv --where toss=yes",
    "fit T.csv --report OUT.html",
    "fit T.csv --scores --labels OUT.csv",
    "predict T.csv --model MODEL --scores",
    "sweep T.csv",
    "plot T.csv --svg OUT.svg",
]


def expand_placeholders(command: str, row_count: int) -> list[str]:
    """Split `command` into arguments and replace each placeholder with its path."""
    file_names = {"T": f"table{row_count}", "OUT": "out", "MODEL": "model.json"}

    def expand_argument(argument: str) -> str:
        stem, dot, extension = argument.partition(".")
        return str(OUTPUT_DIRECTORY / (file_names[stem] + dot + extension)) if stem in file_names else argument

    return [expand_argument(argument) for argument in command.split()]


def run_benchmark(name_filter: str, seed: int) -> None:
    OUTPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    full_table = pl.read_csv(write_messy_table(seed)).fill_nan(None)
    for row_count in ROW_COUNTS:
        for extension, write_table in WRITERS.items():
            write_table(full_table.head(row_count), str(OUTPUT_DIRECTORY / f"table{row_count}.{extension}"))
    run_alike(*expand_placeholders("fit T.csv --model MODEL", ROW_COUNTS[0]))
    print_header("Command", *(f"{row_count:,} rows" for row_count in ROW_COUNTS))
    for command in (command for command in COMMANDS if name_filter in command):
        cells = []
        for row_count in ROW_COUNTS:
            arguments = [ALIKE, *expand_placeholders(command, row_count)]
            seconds, _ = measure_seconds(
                partial(subprocess.run, arguments, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 3
            )
            cells.append(f"{seconds:.2f} s, {measure_peak_memory(arguments):.0f} MB")
        print_row(f"`{command}`", *cells)
