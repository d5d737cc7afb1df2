"""Records the results of scikit-learn, MiniSom and artlib on small tables, for tests/all/reference_results.rs.

Requires the packages in benches/requirements.txt.
"""

import json
from typing import Any

import numpy as np
from artlib import FuzzyART
from minisom import MiniSom
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

from common import ROOT, make_blobs


def record_kmeans(feature_count: int, k: int) -> dict[str, Any]:
    data = make_blobs(90, feature_count, k, seed=feature_count).round(2)
    classes = (data[:, 0] > 0).astype(int) + (data[:, 1] > 1)
    model = KMeans(k, init=data[:k], n_init=1, tol=0).fit(data)
    return {
        "flags": "-a kmeans",
        "rows": data,
        "classes": classes,
        "start": data[:k],
        "prototypes": model.cluster_centers_,
        "labels": model.labels_ + 1,
        "measures": {
            "sse": model.inertia_,
            "silhouette": silhouette_score(data, model.labels_),
            "adjusted_rand_index": adjusted_rand_score(classes, model.labels_),
        },
    }


def record_som(grid_rows: int, grid_columns: int, feature_count: int) -> dict[str, Any]:
    data = make_blobs(60 + grid_rows * grid_columns, feature_count, 4, seed=grid_rows).round(2)
    data, initial_weights = data[:60], data[60:]
    model = MiniSom(grid_rows, grid_columns, feature_count, sigma=0.9, learning_rate=0.3)
    model._weights = initial_weights.reshape(grid_rows, grid_columns, feature_count).copy()
    for x in [*data, *data]:
        model.update(x, model.winner(x), 0, 1)
    u_matrix = model.distance_map(scaling="mean")
    return {
        "flags": f"-a som --grid {grid_rows}x{grid_columns} --radius 0.9 --rate 0.3 --decay none --order file --epochs 2",
        "rows": data,
        "start": initial_weights,
        "prototypes": model.get_weights().reshape(-1, feature_count),
        "labels": [int(np.ravel_multi_index(model.winner(x), (grid_rows, grid_columns))) + 1 for x in data],
        "measures": {
            "quantisation_error": model.quantization_error(data),
            "topographic_error": model.topographic_error(data),
        },
        "u_matrix": u_matrix.ravel(),
    }


def record_fuzzy_art(feature_count: int, rho: float, beta: float) -> dict[str, Any]:
    data = np.random.default_rng(feature_count).random((60, feature_count)).round(4)
    model = FuzzyART(rho=rho, alpha=0.001, beta=beta).fit(np.hstack([data, 1 - data]), max_iter=1)
    weights = np.array(model.W)
    return {
        "flags": f"-a fuzzy-art --rho {rho} --beta {beta} --epochs 1",
        "rows": data,
        "prototypes": (weights[:, :feature_count] + 1 - weights[:, feature_count:]) / 2,
        "low": weights[:, :feature_count],
    }


cases = [
    record_kmeans(2, 3),
    record_kmeans(5, 6),
    record_som(3, 5, 3),
    record_som(4, 2, 6),
    record_fuzzy_art(2, 0.75, 1.0),
    record_fuzzy_art(4, 0.7, 0.6),
]
lines = [json.dumps(case, default=lambda value: value.tolist(), separators=(",", ":")) for case in cases]
(ROOT / "tests/fixtures/golden/peers.jsonl").write_text("\n".join(lines) + "\n")
