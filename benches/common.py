"""Helpers shared by the benchmarks: data generation, running alike, timing and table output."""

import json
import re
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
ALIKE = str(ROOT / "target/release/alike")
OUTPUT_DIRECTORY = ROOT / "target/bench"
REPEAT_COUNT = 5

Array = NDArray[Any]
T = TypeVar("T")


def make_blobs(row_count: int, feature_count: int, cluster_count: int, seed: int) -> Array:
    """Generate spherical Gaussian blobs that overlap at any `feature_count`, the hard case for distance pruning."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(cluster_count, feature_count)) * 2.5 / np.sqrt(min(feature_count, 64))
    values: Array = centres[rng.integers(cluster_count, size=row_count)] + rng.normal(size=(row_count, feature_count))
    return values.round(5)


def make_anisotropic_blobs(row_count: int, feature_count: int, cluster_count: int, seed: int) -> tuple[Array, Array]:
    """Generate Gaussian blobs that each have a random covariance. Return the rows and their true labels."""
    rng = np.random.default_rng(seed)
    true_labels = rng.integers(cluster_count, size=row_count)
    values = rng.normal(size=(row_count, feature_count))
    for cluster in range(cluster_count):
        transform, centre = rng.normal(size=(feature_count, feature_count)), rng.normal(size=feature_count) * 6
        is_member = true_labels == cluster
        values[is_member] = values[is_member] @ transform / np.sqrt(feature_count) + centre / feature_count**0.25
    return values.round(5), true_labels


def write_csv(name: str, values: Array, columns: list[str] | None = None) -> str:
    """Write `values` to `name`.csv in `OUTPUT_DIRECTORY` and return the path."""
    path = OUTPUT_DIRECTORY / f"{name}.csv"
    path.parent.mkdir(parents=True, exist_ok=True)
    columns = columns or [f"v{column}" for column in range(values.shape[1])]
    pl.DataFrame(values, schema=columns, orient="row").write_csv(path)
    return str(path)


def measure_seconds(operation: Callable[[], T], repeat_count: int = REPEAT_COUNT) -> tuple[float, T]:
    """Return the minimum wall time of `operation` and its last result.

    It runs `repeat_count` times, but only twice if it takes over 2 s, and once if it takes over 10 s.
    """
    times: list[float] = []
    while True:
        start_time = time.perf_counter()
        result = operation()
        times.append(time.perf_counter() - start_time)
        if min(times) > 10 or len(times) >= (2 if min(times) > 2 else repeat_count):
            return min(times), result


def measure_peak_memory(command: list[str]) -> float:
    """Return the peak resident memory of `command` in MB.

    It runs under GNU `time`, because a direct child's peak would include the memory of this process.
    """
    process = subprocess.run(
        ["time", "-f", "%M", *command], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    return int(process.stderr.split()[-1]) * 1024 / 1e6


def run_alike(*arguments: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([ALIKE, *map(str, arguments)], check=True, capture_output=True, text=True)


@dataclass
class Fit:
    """The timings and the JSON result of `alike fit`."""

    read_seconds: float
    train_seconds: float
    result: dict[str, Any]

    @property
    def prototypes(self) -> Array:
        return np.array([cluster["prototype"] for cluster in self.result["clusters"]])

    @property
    def labels(self) -> Array:
        """Zero-based cluster labels, with -1 for unknown."""
        return np.array([-1 if label == "unknown" else label - 1 for label in self.result["labels"]])


def run_fit(*arguments: object, repeat_count: int = REPEAT_COUNT) -> Fit:
    """Run `alike fit` `repeat_count` times. Return its result with the minimum of each `--timings` phase."""
    runs = [run_alike("fit", *arguments, "--timings", "--json")]
    runs += [run_alike("fit", *arguments, "--timings", "--model", "-") for _ in range(repeat_count - 1)]

    def find_min_seconds(phase: str) -> float:
        return min(float(re.findall(rf"{phase}=([\d.]+)", run.stderr)[-1]) for run in runs)

    return Fit(find_min_seconds("read"), find_min_seconds("train"), json.loads(runs[0].stdout))


def print_row(*cells: object) -> None:
    """Print one row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    """Start a Markdown table with these column names."""
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
