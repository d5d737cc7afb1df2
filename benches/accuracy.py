"""Scores `alike fit` with no flags, and three scikit-learn baselines, against ground-truth labels.

A suite is a directory. Each case in it is NAME.csv.gz plus NAME.truth.gz, which has one column for each accepted
labelling and uses 0 for noise. The tables in a suite named `none` have no clusters.
"""

import json
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import StandardScaler

from common import Array, print_header, print_row, run_alike

CANDIDATE_CLUSTER_COUNTS = range(2, 21)
# A text column with more distinct values than this is treated as row names and dropped.
MAX_CATEGORY_COUNT = 20
SILHOUETTE_SAMPLE_SIZE = 3000


def preprocess_table(path: Path, id_columns: list[str]) -> Array:
    """Drop `id_columns`, one-hot encode text, impute missing values with the median, and standardise."""
    table = pl.read_csv(path, null_values=["NA", ""], infer_schema_length=None).drop(id_columns, strict=False)
    text_columns = [column.name for column in table if not column.dtype.is_numeric()]
    table = table.drop(name for name in text_columns if table[name].n_unique() > MAX_CATEGORY_COUNT)
    categorical_columns = [name for name in text_columns if name in table.columns]
    table = (table.to_dummies(categorical_columns) if categorical_columns else table).cast(pl.Float64)
    values: Array = StandardScaler().fit_transform(table.with_columns(pl.all().fill_null(pl.all().median())).to_numpy())
    return values


def fit_kmeans(values: Array) -> Array:
    """Return the k-means labels for the k with the highest silhouette score."""
    candidates = [KMeans(k, n_init=4, random_state=0).fit_predict(values) for k in CANDIDATE_CLUSTER_COUNTS]
    scores = [
        silhouette_score(values, labels, sample_size=SILHOUETTE_SAMPLE_SIZE, random_state=0) for labels in candidates
    ]
    best_labels: Array = candidates[np.argmax(scores)]
    return best_labels


def fit_mixture(values: Array) -> Array:
    """Return the Gaussian mixture labels for the k with the lowest BIC."""
    models = (GaussianMixture(k, random_state=0).fit(values) for k in CANDIDATE_CLUSTER_COUNTS)
    labels: Array = min(models, key=lambda model: float(model.bic(values))).predict(values)
    return labels


def fit_hdbscan(values: Array) -> Array:
    labels: Array = HDBSCAN(min_cluster_size=max(5, len(values) // 100), copy=True).fit_predict(values)
    return labels


BASELINES: dict[str, Callable[[Array], Array]] = {
    "k-means, k by silhouette": fit_kmeans,
    "Gaussian mixture, k by BIC": fit_mixture,
    "HDBSCAN": fit_hdbscan,
}


def compute_rand_indices(path: Path) -> list[float]:
    """Return the adjusted Rand index of alike, then of each baseline, against the closest accepted labelling."""
    accepted_labellings = np.loadtxt(str(path).replace(".csv.", ".truth."), dtype=int, delimiter=",", ndmin=2).T
    result = json.loads(run_alike("fit", path, "--json").stdout)
    alike_labels = np.array([label if isinstance(label, int) else 0 for label in result["labels"]])
    values = preprocess_table(path, [column["name"] for column in result["columns"] if column["reason"] == "an ID"])
    return [
        max(adjusted_rand_score(expected[expected > 0], labels[expected > 0]) for expected in accepted_labellings)
        for labels in [alike_labels, *(fit_baseline(values) for fit_baseline in BASELINES.values())]
    ]


def run_benchmark(suites_directory: Path, name_filter: str) -> None:
    warnings.simplefilter("ignore")
    print_header("Suite", "Cases", "alike", *BASELINES)
    for suite in sorted(path for path in suites_directory.iterdir() if path.is_dir() and name_filter in path.name):
        cases = sorted(suite.glob("*.csv.gz"))
        if suite.name == "none":
            structures = [json.loads(run_alike("sweep", case, "--json").stdout)["structure"] for case in cases]
            print_row(suite.name, len(cases), f"{structures.count('none') / len(cases):.2f}", *[""] * len(BASELINES))
        else:
            means = np.mean([compute_rand_indices(case) for case in cases], axis=0)
            print_row(suite.name, len(cases), *(f"{mean:.2f}" for mean in means))
