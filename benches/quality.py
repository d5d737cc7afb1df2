"""Measures whether `refined` (breathing k-means) recovers every cluster, and whether `sweep` finds their count."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from bkmeans import BKMeans
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from common import ROOT, Array, measure_seconds, print_header, print_row, run_alike, run_fit, write_csv

SEED_COUNT = 20


def sample_centres(rng: np.random.Generator, count: int, min_distance: float, feature_count: int = 2) -> Array:
    """Rejection-sample `count` centres at least `min_distance` apart, close to the densest random packing."""
    side_length, centres = min_distance * 1.35 * count ** (1 / feature_count), [np.zeros(feature_count)]
    while len(centres) < count:
        centre = rng.random(feature_count) * side_length
        if cdist([centre], centres).min() >= min_distance:
            centres.append(centre)
    return np.array(centres)


def iterate_datasets(sets_directory: Path | None, seed: int) -> Iterator[tuple[str, Array, Array]]:
    """Yield the name, rows and true centres of each set in `sets_directory`, then of generated sets like Fränti's."""
    for labels_path in sorted(sets_directory.glob("*.labels")) if sets_directory else []:
        data, labels = np.loadtxt(labels_path.with_suffix(".txt")), np.loadtxt(labels_path)
        yield labels_path.stem, data, np.array([data[labels == label].mean(axis=0) for label in np.unique(labels)])
    rng = np.random.default_rng(seed)
    sine_x = np.arange(100) * 2 * np.pi
    layouts = {
        "15 overlapping": (sample_centres(rng, 15, 3.6), 333),
        "20 touching": (sample_centres(rng, 20, 4.5), 150),
        "50 touching": (sample_centres(rng, 50, 4.5), 150),
        "100 on a grid": (np.array([(x, y) for x in range(10) for y in range(10)]) * 4.0, 1000),
        "100 on a sine": (np.column_stack([sine_x, 20 * np.sin(sine_x / 25)]), 1000),
        "16 in 32 dimensions": (rng.random((16, 32)) * 60, 64),
    }
    for name, (centres, rows_per_cluster) in layouts.items():
        data = np.repeat(centres, rows_per_cluster, axis=0)
        yield name, (data + rng.normal(size=data.shape)).round(4), centres


def has_zero_centroid_index(centroids: Array, true_centres: Array) -> bool:
    """Return whether Fränti's centroid index is 0: nearest neighbours map each set onto all of the other."""
    distances = cdist(centroids, true_centres)
    return len(set(distances.argmin(axis=0))) == len(set(distances.argmin(axis=1))) == len(true_centres)


def measure_cluster_recovery(sets_directory: Path | None, name_filter: str, seed: int) -> None:
    print_header(
        "Data set", "Clusters", "refined successes", "scikit-learn successes", "refined", "bkmeans", "Speed-up", "sweep"
    )
    for name, data, true_centres in iterate_datasets(sets_directory, seed):
        if name_filter not in name:
            continue
        path, k = write_csv("data", data, ["x", "y"] if data.shape[1] == 2 else None), len(true_centres)
        run_seeds = range(SEED_COUNT)
        fits = [run_fit(path, "-a", "refined", "-k", k, "--seed", run_seed, repeat_count=2) for run_seed in run_seeds]
        alike_successes = sum(has_zero_centroid_index(fit.prototypes, true_centres) for fit in fits)
        sklearn_successes = sum(
            has_zero_centroid_index(KMeans(k, random_state=run_seed).fit(data).cluster_centers_, true_centres)
            for run_seed in run_seeds
        )
        baselines = [BKMeans(n_clusters=k, random_state=run_seed) for run_seed in range(5)]
        baseline_seconds = np.median([measure_seconds(partial(model.fit, data), 2)[0] for model in baselines])
        alike_seconds = np.median([fit.train_seconds for fit in fits])
        sweep = json.loads(run_alike("sweep", path, "--json").stdout)
        print_row(
            name,
            k,
            f"{alike_successes}/{SEED_COUNT}",
            f"{sklearn_successes}/{SEED_COUNT}",
            f"{alike_seconds * 1e3:.1f} ms",
            f"{baseline_seconds * 1e3:.0f} ms",
            f"{baseline_seconds / alike_seconds:.1f}×",
            f"{sweep['best']}, {sweep['structure']}",
        )


def compare_sse_on_samples() -> None:
    """Compare the sum of squared errors (SSE) of `refined` with scikit-learn's best of ten on the built-in samples."""
    print_header("Sample", "k", "Runs with an SSE no worse than scikit-learn's best of ten", "Worst SSE ratio")
    for name, max_k in [("iris", 8), ("wine", 8), ("penguins", 8), ("digits", 12)]:
        flags = [f"sample:{name}", "-a", "refined", "--scale", "range", "--missing", "skip"]
        features = run_fit(*flags, "-k", 2, repeat_count=1).result["features"]
        data = pl.read_csv(ROOT / f"samples/{name}.csv", null_values="NA").select(features).drop_nulls().to_numpy()
        scaled = (data - data.min(axis=0)) / np.ptp(data, axis=0)
        sse_ratios = []
        for k in range(2, max_k + 1):
            baseline_sse = KMeans(k, n_init=10, random_state=0).fit(scaled).inertia_
            fits = (run_fit(*flags, "-k", k, "--seed", run_seed, repeat_count=1) for run_seed in range(10))
            sse_ratios += [fit.result["sse"] / baseline_sse for fit in fits]
        success_count = sum(ratio <= 1 + 1e-9 for ratio in sse_ratios)
        print_row(name, f"2 to {max_k}", f"{success_count}/{len(sse_ratios)}", f"{max(sse_ratios):.5f}")


def measure_true_negatives(seed: int) -> None:
    """Count how often `sweep` reports the structure `none` on data that has no clusters."""
    print_header("Data with no clusters", "Tables reported as `none`")
    rng = np.random.default_rng(seed)
    shapes = [(row_count, feature_count) for row_count in (60, 200, 1000, 20_000) for feature_count in (1, 2, 3, 5, 12)]
    distributions: dict[str, Callable[[tuple[int, int]], Array]] = {
        "uniform": lambda shape: rng.random(shape),
        "spherical Gaussian": lambda shape: rng.normal(size=shape),
        "correlated Gaussian": lambda shape: rng.normal(size=shape) @ rng.normal(size=(shape[1], shape[1])),
        "log-normal": lambda shape: rng.lognormal(sigma=0.7, size=shape),
    }
    for name, sample_rows in distributions.items():
        structures = [
            json.loads(run_alike("sweep", write_csv("data", sample_rows(shape)), "--json").stdout)["structure"]
            for shape in shapes * 2
        ]
        print_row(name, f"{structures.count('none')}/{len(structures)}")


def run_benchmark(sets_directory: Path | None, name_filter: str, seed: int) -> None:
    measure_cluster_recovery(sets_directory, name_filter, seed)
    if name_filter in "real samples":
        compare_sse_on_samples()
    if name_filter in "no clusters":
        measure_true_negatives(seed)
