"""Compares the end-to-end time of `alike fit` with that of another build."""

import subprocess
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
from sklearn.datasets import make_moons

from common import (
    ALIKE,
    OUTPUT_DIRECTORY,
    Array,
    make_anisotropic_blobs,
    make_blobs,
    measure_peak_memory,
    measure_seconds,
    print_header,
    print_row,
    write_csv,
)

MILLION = 1_000_000


def write_messy_table(seed: int) -> str:
    """Write a million rows in four clusters, and return the path.

    The six numeric columns include skew, missing values and scale errors. Of the three categorical columns, one is
    random and two depend on the cluster.
    """
    rng = np.random.default_rng(seed)
    values, true_labels = make_anisotropic_blobs(MILLION, 6, 4, seed)
    values[:, 0] = np.exp(values[:, 0] / 2 + 5).round(2)
    values[rng.random(MILLION) < 0.05, 1] = np.nan
    values[rng.random(MILLION) < 0.001, 2] *= 1000
    categories = np.array(["north", "south", "east", "west", "centre"])
    table = pl.DataFrame(values, schema=list("abcdef"), orient="row").with_columns(
        toss=rng.choice(["yes", "no"], MILLION),
        kind=categories[true_labels],
        shop=categories[true_labels + rng.integers(2, size=MILLION)],
    )
    table.write_csv(OUTPUT_DIRECTORY / "data.csv")
    return str(OUTPUT_DIRECTORY / "data.csv")


def write_clustered_categories(row_count: int, seed: int) -> str:
    """Write 20 columns of 10 categories each, and return the path.

    Each row belongs to one of five clusters, which determines each cell with probability 0.6.
    """
    rng = np.random.default_rng(seed)
    true_labels = rng.integers(5, size=row_count)

    def generate_column(index: int) -> Array:
        is_typical = rng.random(row_count) < 0.6
        codes = np.where(is_typical, (2 * true_labels + index) % 10, rng.integers(10, size=row_count))
        cells: Array = np.array([f"w{index}_{code}" for code in range(10)])[codes]
        return cells

    pl.DataFrame({f"t{index}": generate_column(index) for index in range(20)}).write_csv(OUTPUT_DIRECTORY / "data.csv")
    return str(OUTPUT_DIRECTORY / "data.csv")


def write_random_categories(row_count: int, seed: int) -> str:
    """Write 20 independent columns of 4 to 25 categories each, and return the path."""
    rng = np.random.default_rng(seed)

    def generate_column() -> Array:
        cells: Array = rng.choice([f"word{code}" for code in range(rng.integers(4, 26))], row_count)
        return cells

    pl.DataFrame({f"t{index}": generate_column() for index in range(20)}).write_csv(OUTPUT_DIRECTORY / "data.csv")
    return str(OUTPUT_DIRECTORY / "data.csv")


# Each function takes a seed, writes its table and returns the path. Text after a colon in the key is flags for `fit`.
TABLES: dict[str, Callable[[int], str]] = {
    "150×4, iris": lambda _: "sample:iris",
    "1M×8, blobs": lambda seed: write_csv("data", make_blobs(MILLION, 8, 12, seed)),
    "1M×5, anisotropic blobs": lambda seed: write_csv("data", make_anisotropic_blobs(MILLION, 5, 4, seed)[0]),
    "1M×2, two moons": lambda seed: write_csv("data", make_moons(MILLION, noise=0.06, random_state=seed)[0].round(5)),
    "1M×8, uniform": lambda seed: write_csv("data", np.random.default_rng(seed).random((MILLION, 8)).round(5)),
    "1M×4, skewed": lambda seed: write_csv("data", np.random.default_rng(seed).lognormal(size=(MILLION, 4)).round(3)),
    "1M×9, messy": write_messy_table,
    "20,000×384, blobs": lambda seed: write_csv("data", make_blobs(20_000, 384, 20, seed)),
    "100×20,000, blobs": lambda seed: write_csv("data", make_blobs(100, 20_000, 3, seed)),
    "100×20,000, one blob": lambda seed: write_csv("data", make_blobs(100, 20_000, 1, seed)),
    "100k×20, random categories": partial(write_random_categories, 100_000),
    "100k×20, clustered categories": partial(write_clustered_categories, 100_000),
    "1M×20, clustered categories": partial(write_clustered_categories, MILLION),
    "1M×8, blobs: -a fuzzy-art": lambda seed: write_csv("data", make_blobs(MILLION, 8, 12, seed)),
    "1M×8, uniform: -a art1": lambda seed: write_csv("data", np.random.default_rng(seed).random((MILLION, 8)).round(5)),
    "100k×8, blobs: -a kmeans -k 10000": lambda seed: write_csv("data", make_blobs(100_000, 8, 12, seed)),
    "10k×8, blobs: -a som --grid 100x100": lambda seed: write_csv("data", make_blobs(10_000, 8, 12, seed)),
}


def run_benchmark(baseline_binary: str, name_filter: str, seed: int) -> None:
    print_header("`fit`", "Baseline build", "Current build", "Speed-up", "Peak memory")
    OUTPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    for name, write_table in TABLES.items():
        if name_filter in name:
            arguments = ["fit", write_table(seed), *name.partition(":")[2].split()]
            baseline_seconds, current_seconds = (
                measure_seconds(partial(subprocess.run, [binary, *arguments], check=True, capture_output=True))[0]
                for binary in (baseline_binary, ALIKE)
            )
            print_row(
                name,
                f"{baseline_seconds:.3f} s",
                f"{current_seconds:.3f} s",
                f"{baseline_seconds / current_seconds:.1f}×",
                f"{measure_peak_memory([ALIKE, *arguments]):.0f} MB",
            )
