"""The end-to-end baseline: reads a CSV with polars, min-max scales it, runs k-means and writes the labelled table.

Usage: sklearn_baseline.py INPUT OUTPUT (K | INITIAL_CENTROIDS_FILE)
"""

import sys

import polars as pl
from sklearn.cluster import KMeans

input_path, output_path, initialisation = sys.argv[1:]
table = pl.read_csv(input_path)
values = table.to_numpy(order="c")
minima, ranges = values.min(axis=0), values.max(axis=0) - values.min(axis=0)
if initialisation.isdigit():
    model = KMeans(int(initialisation), random_state=0)
else:
    centroids = (pl.read_csv(initialisation).to_numpy() - minima) / ranges
    model = KMeans(len(centroids), init=centroids, n_init=1, max_iter=50, tol=0)
table.with_columns(cluster=model.fit((values - minima) / ranges).labels_ + 1).write_csv(output_path)
