"""Times alike against the fastest baseline library for each workload, and checks that their results agree."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from artlib.optimized.backends.cpp import cppART1, cppFuzzyART
from minisom import MiniSom
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from common import (
    ALIKE,
    OUTPUT_DIRECTORY,
    Array,
    make_anisotropic_blobs,
    make_blobs,
    measure_seconds,
    print_header,
    print_row,
    run_alike,
    run_fit,
    write_csv,
)

BENCHES_DIRECTORY = Path(__file__).parent


def print_comparison(workload: str, baseline: str, baseline_seconds: float, alike_seconds: float, check: str) -> None:
    speed_up = baseline_seconds / alike_seconds
    print_row(workload, baseline, f"{baseline_seconds:.3f} s", f"{alike_seconds:.3f} s", f"{speed_up:.1f}×", check)


def check_agreement(condition: object, description: str) -> str:
    """Exit with an error unless `condition` is true. Return `description` for the table's Check column."""
    if not condition:
        sys.exit(f"the results differ; expected: {description}")
    return description


def benchmark_kmeans(row_count: int, feature_count: int, k: int, epochs: int, workload: str, seed: int) -> None:
    data = make_blobs(row_count, feature_count, 2 * k, seed)
    initial_centroids = data[:k]
    flags = ["-a", "kmeans", "--start", write_csv("start", initial_centroids), "--scale", "none", "--epochs", epochs]
    fit = run_fit(write_csv("data", data), *flags)

    def measure_baseline(estimator: type[KMeans], values: Array) -> tuple[float, KMeans]:
        init = initial_centroids.astype(values.dtype)
        return measure_seconds(lambda: estimator(k, init=init, n_init=1, max_iter=epochs, tol=0).fit(values), 3)

    seconds, reference = measure_baseline(KMeans, data)
    check_agreement(np.allclose(fit.prototypes, reference.cluster_centers_, atol=1e-9), "same prototypes")
    check = check_agreement((fit.labels == reference.labels_).all(), "same labels")
    times = {"scikit-learn": seconds}
    try:
        from sklearnex.cluster import KMeans as IntelKMeans
    except ImportError:
        print_comparison(workload, "scikit-learn", seconds, fit.train_seconds, check)
        return
    times["scikit-learn-intelex"] = measure_baseline(IntelKMeans, data)[0]
    fastest = min(times, key=lambda name: times[name])
    print_comparison(workload, fastest, times[fastest], fit.train_seconds, check)
    if feature_count > 100:
        f32_seconds, _ = measure_baseline(IntelKMeans, data.astype(np.float32))
        print_comparison(workload, "scikit-learn-intelex in f32", f32_seconds, fit.train_seconds, "")


def benchmark_som_and_kohonen(row_count: int, feature_count: int, grid_side: int, workload: str, seed: int) -> None:
    """Time `som` and `kohonen` against R's kohonen package. Do nothing if R is not installed."""
    if not shutil.which("Rscript"):
        return
    data = make_blobs(row_count, feature_count, 20, seed)
    path = write_csv("data", data)
    baseline = subprocess.run(
        ["Rscript", BENCHES_DIRECTORY / "som.R", path, str(grid_side), "5"], check=True, capture_output=True, text=True
    )
    seconds, baseline_error = map(float, baseline.stdout.split())
    flags = ["--grid", f"{grid_side}x{grid_side}", "--radius", grid_side / 2, "--scale", "none"]
    fit = run_fit(path, "-a", "som", *flags, "--epochs", 5, repeat_count=3)
    alike_error = np.linalg.norm(data - fit.prototypes[fit.labels], axis=1).mean()

    # R samples its own row order, so the exact check uses MiniSom, on a subset because MiniSom is slow. The radius is
    # small because a large constant radius makes the neurons equal, so that rounding decides the winner.
    subset, initial_weights = data[:500], data[-grid_side * grid_side :]
    start_path = write_csv("start", initial_weights)
    exact_flags = ["--start", start_path, "--epochs", 1, "--order", "file", "--decay", "none", "--radius", 1.5]
    exact_fit = run_fit(write_csv("subset", subset), "-a", "som", *flags, *exact_flags, repeat_count=1)
    reference = MiniSom(grid_side, grid_side, feature_count, sigma=1.5, learning_rate=0.5)
    reference._weights = initial_weights.reshape(grid_side, grid_side, feature_count).copy()
    for x in subset:
        reference.update(x, reference.winner(x), 0, 1)
    expected_weights = reference.get_weights().reshape(-1, feature_count)
    check_agreement(np.allclose(exact_fit.prototypes, expected_weights), "same weights as MiniSom")
    check_agreement(alike_error < 1.1 * baseline_error, "a quantisation error below 1.1 times R's")
    check = f"same weights as MiniSom; quantisation error {alike_error / baseline_error:.2f} times R's"
    print_comparison(f"som, {workload}", "R kohonen", seconds, fit.train_seconds, check)

    fit = run_fit(path, "-a", "kohonen", *flags, "--epochs", 5, repeat_count=3)
    matching_fraction = ((data @ fit.prototypes.T).argmax(axis=1) == fit.labels).mean()
    check = check_agreement(matching_fraction > 0.9999, "labels maximise w·x")
    print_comparison(f"kohonen, {workload}", "R kohonen", seconds, fit.train_seconds, check)


def benchmark_fuzzy_art(row_count: int, feature_count: int, rho: float, workload: str, seed: int) -> None:
    if feature_count > 2:
        data = make_blobs(row_count, feature_count, 16, seed)
    else:
        data = np.random.default_rng(seed).random((row_count, feature_count)).round(5)
    fit = run_fit(write_csv("data", data), "-a", "fuzzy-art", "--rho", rho, "--epochs", 1, "--scale", "range")
    minima, ranges = data.min(axis=0), np.ptp(data, axis=0)
    complement_coded = np.hstack([(data - minima) / ranges, 1 - (data - minima) / ranges])

    def run_baseline() -> Array:
        # alike's vigilance test has a tolerance of 1e-9.
        parameters = {"rho": rho - 1e-9, "alpha": 0.001, "beta": 1.0}
        _, weights = cppFuzzyART.fit(complement_coded, weights=None, **parameters)
        cppFuzzyART.predict(complement_coded, weights=weights, **parameters)
        return np.array(weights)

    seconds, weights = measure_seconds(run_baseline, 3)
    corners = np.array([cluster["low"] for cluster in fit.result["clusters"]])
    is_equal = len(corners) == len(weights) and np.allclose(corners, weights[:, :feature_count] * ranges + minima)
    check = check_agreement(is_equal, f"same {len(weights)} boxes")
    print_comparison(workload, "artlib C++", seconds, fit.train_seconds, check)


def benchmark_art1(workload: str, seed: int) -> None:
    rng = np.random.default_rng(seed)
    patterns = rng.random((250, 256)) < 0.5
    data = (patterns[rng.integers(250, size=20_000)] & (rng.random((20_000, 256)) > 0.001)).astype(np.int16)
    fit = run_fit(write_csv("data", data), "-a", "art1", "--rho", 0.75, "--epochs", 1)

    def run_baseline() -> int:
        # artlib's vigilance test divides by the feature count instead of |x|. Half the bits are set, so ρ is halved.
        _, weights = cppART1.fit(data, rho=0.375, L=2.0, weights=None)
        cppART1.predict(data, rho=0.375, L=2.0, weights=weights)
        return len(weights)

    seconds, baseline_category_count = measure_seconds(run_baseline, 3)
    category_count = len(fit.result["clusters"])
    check = check_agreement(category_count == baseline_category_count, f"{category_count} categories each")
    print_comparison(workload, "artlib C++", seconds, fit.train_seconds, check)


def check_rand_index(true_labels: Array, alike_labels: Array, baseline_labels: Array) -> str:
    """Check that alike's adjusted Rand index is at most 0.01 below the baseline's, for algorithms that differ."""
    alike_score = adjusted_rand_score(true_labels, alike_labels)
    baseline_score = adjusted_rand_score(true_labels, baseline_labels)
    description = f"adjusted Rand index {alike_score:.2f} against {baseline_score:.2f}"
    return check_agreement(alike_score >= baseline_score - 0.01, description)


def benchmark_mixture(row_count: int, feature_count: int, k: int, workload: str, seed: int) -> None:
    data, true_labels = make_anisotropic_blobs(row_count, feature_count, k, seed)
    fit = run_fit(write_csv("data", data), "-a", "mixture", "-k", k)
    seconds, baseline_labels = measure_seconds(lambda: GaussianMixture(k, random_state=seed).fit_predict(data), 3)
    check = check_rand_index(true_labels, fit.labels, baseline_labels)
    print_comparison(workload, "scikit-learn", seconds, fit.train_seconds, check)


def benchmark_linked(feature_count: int, workload: str, seed: int) -> None:
    row_count = 60_000
    if feature_count == 2:
        data, true_labels = make_moons(row_count, noise=0.06, random_state=seed)
    else:
        data, true_labels = make_anisotropic_blobs(row_count, feature_count, 5, seed)
    fit = run_fit(write_csv("data", data.round(5)), "-a", "linked")
    baseline = HDBSCAN(min_cluster_size=row_count // 100, min_samples=15, n_jobs=-1, copy=True)
    seconds, baseline_labels = measure_seconds(lambda: baseline.fit_predict(data), 2)
    check = check_rand_index(true_labels, fit.labels, baseline_labels)
    print_comparison(workload, "scikit-learn's HDBSCAN", seconds, fit.train_seconds, check)


def benchmark_csv_pipeline(workload: str, seed: int) -> None:
    """Time reading a CSV file, then whole processes that write the labelled file."""
    data = make_blobs(1_000_000, 8, 12, seed)
    path, output_path = write_csv("data", data), str(OUTPUT_DIRECTORY / "labelled.csv")
    seconds, frame = measure_seconds(lambda: pl.read_csv(path))
    fit = run_fit(path, "-a", "kmeans", "-k", 1, "--scale", "none")
    check = check_agreement(np.allclose(fit.prototypes[0], frame.mean().row(0), atol=1e-12), "same means")
    megabytes = Path(path).stat().st_size / 1e6
    print_comparison(f"reading {megabytes:.0f} MB, {workload}", "polars", seconds, fit.read_seconds, check)

    start_path = write_csv("start", data[:12])
    baseline_command = [sys.executable, str(BENCHES_DIRECTORY / "sklearn_baseline.py"), path, output_path]
    seconds, _ = measure_seconds(lambda: subprocess.run([*baseline_command, start_path], check=True), 3)
    baseline_labels = pl.read_csv(output_path)["cluster"]
    flags = ["-a", "kmeans", "--start", start_path, "--epochs", 50, "--scale", "range"]
    alike_seconds, _ = measure_seconds(lambda: run_alike("fit", path, *flags, "--labels", output_path))
    check = check_agreement((pl.read_csv(output_path)["cluster"] == baseline_labels).all(), "same labels")
    print_comparison(f"end to end, {workload}", "polars and scikit-learn", seconds, alike_seconds, check)

    seconds, _ = measure_seconds(lambda: subprocess.run([*baseline_command, "12"], check=True), 3)
    alike_seconds, _ = measure_seconds(
        lambda: subprocess.run([ALIKE, "fit", path, "--labels", output_path], check=True, capture_output=True)
    )
    print_comparison(f"end to end with no flags, {workload}", "the same script, given k", seconds, alike_seconds, "")


def benchmark_reading(extension: str, workload: str, seed: int) -> None:
    """Time only the `read` phase. Parquet feature columns are decoded again later, which counts as `train`."""
    numbers = pl.read_csv(write_csv("data", make_blobs(1_000_000, 8, 12, seed)))
    row_number = pl.int_range(pl.len())
    table = numbers.with_columns(
        kind=pl.format("kind {}", row_number % 5), note=pl.format("first line of {}\nand a second", row_number)
    )
    path = OUTPUT_DIRECTORY / f"other.{extension}"
    readers: dict[str, Callable[[Path], pl.DataFrame]] = {
        "csv": pl.read_csv,
        "parquet": pl.read_parquet,
        "jsonl": pl.read_ndjson,
    }
    if extension == "csv":
        table.write_csv(path, quote_style="always")
    elif extension == "parquet":
        table.write_parquet(path)
    else:
        table.write_ndjson(path)
    seconds, _ = measure_seconds(lambda: readers[extension](path))
    fit = run_fit(path, "-a", "kmeans", "-k", 1, "--scale", "none")
    check = check_agreement(np.allclose(fit.prototypes[0], numbers.mean().row(0), atol=1e-12), "same means")
    print_comparison(workload, "polars", seconds, fit.read_seconds, check)


WORKLOADS: dict[str, Callable[[str, int], None]] = {
    "k-means, 1M×2, k=16, 50 epochs": partial(benchmark_kmeans, 1_000_000, 2, 16, 50),
    "k-means, 1M×8, k=32, 50 epochs": partial(benchmark_kmeans, 1_000_000, 8, 32, 50),
    "k-means, 200k×32, k=64, 50 epochs": partial(benchmark_kmeans, 200_000, 32, 64, 50),
    "k-means, 50k×784, k=10, 12 epochs": partial(benchmark_kmeans, 50_000, 784, 10, 12),
    "mixture, 2k×4, k=3": partial(benchmark_mixture, 2_000, 4, 3),
    "mixture, 20k×10, k=8": partial(benchmark_mixture, 20_000, 10, 8),
    "mixture, 200k×8, k=6": partial(benchmark_mixture, 200_000, 8, 6),
    "mixture, 50k×32, k=10": partial(benchmark_mixture, 50_000, 32, 10),
    "linked, 60k×2, k not given": partial(benchmark_linked, 2),
    "linked, 60k×8, k not given": partial(benchmark_linked, 8),
    "100k×8 on 10x10, 5 epochs": partial(benchmark_som_and_kohonen, 100_000, 8, 10),
    "20k×64 on 20x20, 5 epochs": partial(benchmark_som_and_kohonen, 20_000, 64, 20),
    "fuzzy-art, 200k×2, ρ=0.9": partial(benchmark_fuzzy_art, 200_000, 2, 0.9),
    "fuzzy-art, 100k×8, ρ=0.8": partial(benchmark_fuzzy_art, 100_000, 8, 0.8),
    "art1, 20k×256": benchmark_art1,
    "1M×8": benchmark_csv_pipeline,
    "reading 1M×10, all quoted, with line breaks": partial(benchmark_reading, "csv"),
    "reading 1M×10, Parquet": partial(benchmark_reading, "parquet"),
    "reading 1M×10, JSON Lines": partial(benchmark_reading, "jsonl"),
}


def run_benchmark(name_filter: str, seed: int) -> None:
    print_header("Workload", "Baseline", "Baseline time", "alike", "Speed-up", "Check")
    for workload, run_workload in WORKLOADS.items():
        if name_filter in workload:
            run_workload(workload, seed)
