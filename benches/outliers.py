"""Compares alike's outlier ranking with Isolation Forest and LOF on real tables with injected outliers.

The tables come from the suite named `tables`. Every method gets the same columns: the continuous features.
"""

import io
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import StandardScaler

from common import Array, print_header, print_row, run_alike, write_csv

# Smaller tables have too few rows to corrupt, or too few columns to splice.
MIN_ROW_COUNT = 95
MIN_COLUMN_COUNT = 3
# A numeric column with fewer distinct values than this is treated as categorical and dropped.
MIN_DISTINCT_VALUE_COUNT = 5
# The baselines reject missing values. Columns with at least this missing fraction are dropped, then incomplete rows.
MAX_MISSING_FRACTION = 0.3
MAX_ROW_COUNT = 5000
ROWS_PER_OUTLIER = 50
MIN_OUTLIER_COUNT = 4
REPEAT_COUNT = 3

# Takes the clean table and a row index, and returns the outlier row to put at that index.
OutlierGenerator = Callable[[Array, int, np.random.Generator], Array]


def inject_scale_error(values: Array, row_index: int, rng: np.random.Generator) -> Array:
    """Multiply one random cell by 10. A zero becomes 10 times the column's maximum."""
    row: Array = values[row_index].copy()
    column = rng.integers(len(row))
    row[column] = 10 * (row[column] or values[:, column].max())
    return row


def inject_extreme_value(values: Array, row_index: int, rng: np.random.Generator) -> Array:
    """Move one random cell 4 to 7 standard deviations from its column's mean."""
    row: Array = values[row_index].copy()
    column = rng.integers(len(row))
    z_score = rng.choice([-1, 1]) * rng.uniform(4, 7)
    row[column] = values[:, column].mean() + z_score * values[:, column].std()
    return row


def splice_rows(values: Array, _row_index: int, rng: np.random.Generator) -> Array:
    """Take a random half of the cells from one random row and the rest from another."""
    first, second = rng.choice(len(values), 2, replace=False)
    feature_count = values.shape[1]
    row: Array = np.where(rng.permutation(feature_count) < feature_count // 2, values[first], values[second])
    return row


OUTLIER_TYPES: dict[str, list[OutlierGenerator]] = {
    "One cell multiplied by 10": [inject_scale_error],
    "One cell 4 to 7 standard deviations from the mean": [inject_extreme_value],
    "A row spliced from two others": [splice_rows],
    "All three": [inject_scale_error, splice_rows, inject_extreme_value],
}


def read_continuous_features(path: Path) -> pl.DataFrame:
    """Read the complete rows of the continuous columns. Sorted columns are taken for row numbers and dropped."""
    table = pl.read_csv(path, null_values=["NA", ""], infer_schema_length=None)
    columns = [
        column
        for column in table
        if column.dtype.is_numeric()
        and column.n_unique() >= MIN_DISTINCT_VALUE_COUNT
        and column.null_count() < MAX_MISSING_FRACTION * len(column)
        and not column.is_sorted()
    ]
    return pl.DataFrame(columns).drop_nulls().head(MAX_ROW_COUNT).cast(pl.Float64)


def compute_average_precisions(
    table: pl.DataFrame, generators: list[OutlierGenerator], rng: np.random.Generator
) -> list[float]:
    """Inject outliers into `table` and return the average precision of alike, Isolation Forest and LOF."""
    clean_values = table.to_numpy()
    values, is_outlier = clean_values.copy(), np.zeros(len(clean_values))
    outlier_count = max(MIN_OUTLIER_COUNT, len(clean_values) // ROWS_PER_OUTLIER)
    for outlier_index, row_index in enumerate(rng.choice(len(clean_values), outlier_count, replace=False)):
        values[row_index] = generators[outlier_index % len(generators)](clean_values, row_index, rng)
        is_outlier[row_index] = 1
    path = write_csv("outliers", values.round(6), table.columns)
    scored_csv = run_alike("fit", path, "--scores", "--labels", "-").stdout
    scaled = StandardScaler().fit_transform(values)
    scores_by_method = [
        pl.read_csv(io.StringIO(scored_csv), infer_schema_length=None)["oddness"].fill_null(0).to_numpy(),
        -IsolationForest(random_state=0).fit(scaled).score_samples(scaled),
        -LocalOutlierFactor().fit(scaled).negative_outlier_factor_,
    ]
    return [average_precision_score(is_outlier, scores) for scores in scores_by_method]


def run_benchmark(paths: Iterable[Path], seed: int) -> None:
    rng = np.random.default_rng(seed)
    tables = [read_continuous_features(path) for path in sorted(paths)]
    tables = [table for table in tables if table.height >= MIN_ROW_COUNT and table.width >= MIN_COLUMN_COUNT]
    print_header(
        "Injected outlier",
        "alike",
        "Isolation Forest",
        "LOF",
        "Best baseline per table",
        "Tables where alike ties or wins",
    )
    for name, generators in OUTLIER_TYPES.items():
        runs = [[compute_average_precisions(table, generators, rng) for _ in range(REPEAT_COUNT)] for table in tables]
        alike, forest, lof = np.mean(runs, axis=1).T
        best_baseline = np.maximum(forest, lof)
        means = (f"{precisions.mean():.2f}" for precisions in [alike, forest, lof, best_baseline])
        print_row(name, *means, f"{(alike.round(2) >= best_baseline.round(2)).sum()} of {len(tables)}")
