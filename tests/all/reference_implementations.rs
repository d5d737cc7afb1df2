//! Differential tests: the optimised algorithms must match scalar reference implementations.

use std::mem::discriminant;
use std::process::Command;

use proptest::prelude::*;
use rand::RngExt;

use crate::support::{
    Rows, assert_close, build_proptest_config, create_rng, finish_run, get_labels, join_rows,
    start_run_on_rows,
};

mod fast_paths;

// The library does not export this module. Including its source keeps the list of SIMD levels in
// sync.
#[path = "../../src/numeric/simd/level.rs"]
mod level;

/// The SIMD level is selected once per process, so this reruns the module's other tests in a
/// subprocess for each level.
#[test]
fn comparisons_pass_at_every_vector_level() {
    for (level_name, max_level) in level::list_supported_levels() {
        let is_tested_already = discriminant(&max_level) == discriminant(&level::vector_level());
        if is_tested_already {
            continue;
        }
        let output = Command::new(std::env::current_exe().unwrap())
            .args([
                "reference_implementations::",
                "--skip",
                "at_every_vector_level",
            ])
            .env(level::CAP_VARIABLE, level_name)
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && !report.contains(" 0 passed"),
            "{level_name}: {report}"
        );
    }
}

fn compute_squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

fn compute_dot_product(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Returns the index of the first maximum.
fn find_argmax(values: impl Iterator<Item = f64>) -> usize {
    values
        .enumerate()
        .reduce(|best, next| if next.1 > best.1 { next } else { best })
        .unwrap()
        .0
}

fn find_nearest_centroid(row: &[f64], centroids: &Rows) -> usize {
    find_argmax(
        centroids
            .iter()
            .map(|centroid| -compute_squared_distance(row, centroid)),
    )
}

/// Scales `vector` to unit length. A zero vector stays zero.
fn normalise_vector(vector: &[f64]) -> Vec<f64> {
    let length = compute_dot_product(vector, vector).sqrt();
    vector
        .iter()
        .map(|value| if length > 0.0 { value / length } else { 0.0 })
        .collect()
}

/// Generates random values that are multiples of `1 / levels` in `offset..=offset + 1`. They
/// produce many ties, and their sums are exact in any order when `levels` is a power of two.
fn generate_quantised_rows(
    row_count: usize,
    feature_count: usize,
    levels: u32,
    offset: f64,
    seed: u64,
) -> Rows {
    let mut rng = create_rng(seed);
    (0..row_count)
        .map(|_| {
            (0..feature_count)
                .map(|_| offset + f64::from(rng.random_range(0..=levels)) / f64::from(levels))
                .collect()
        })
        .collect()
}

/// Runs Lloyd's algorithm, reseeding each empty cluster with the farthest row. Returns the
/// centroids and the epoch count.
fn run_reference_kmeans(rows: &Rows, mut centroids: Rows, max_epochs: usize) -> (Rows, usize) {
    for epoch in 1..=max_epochs {
        let mut assignments: Vec<usize> = rows
            .iter()
            .map(|row| find_nearest_centroid(row, &centroids))
            .collect();
        let count_members = |assignments: &[usize], cluster| {
            assignments
                .iter()
                .filter(|&&other| other == cluster)
                .count()
        };
        while let Some(empty) =
            (0..centroids.len()).find(|&cluster| count_members(&assignments, cluster) == 0)
        {
            let distances = rows.iter().zip(&assignments).map(|(row, &cluster)| {
                if count_members(&assignments, cluster) > 1 {
                    compute_squared_distance(row, &centroids[cluster])
                } else {
                    -1.0
                }
            });
            let farthest_index = find_argmax(distances);
            assignments[farthest_index] = empty;
        }
        let compute_mean = |cluster, feature: usize| {
            rows.iter()
                .zip(&assignments)
                .filter(|(_, assigned)| **assigned == cluster)
                .map(|(row, _)| row[feature])
                .sum::<f64>()
                / count_members(&assignments, cluster) as f64
        };
        let means: Rows = (0..centroids.len())
            .map(|cluster| {
                (0..rows[0].len())
                    .map(|feature| compute_mean(cluster, feature))
                    .collect()
            })
            .collect();
        if std::mem::replace(&mut centroids, means) == centroids {
            return (centroids, epoch);
        }
    }
    (centroids, max_epochs)
}

/// Selects `k` rows by farthest-first traversal, starting from the most distant pair.
fn select_farthest_first(rows: &Rows, k: usize) -> Rows {
    let pairs: Vec<_> = (0..rows.len())
        .flat_map(|a| (a + 1..rows.len()).map(move |b| (a, b)))
        .collect();
    let (a, b) = pairs[find_argmax(
        pairs
            .iter()
            .map(|&(a, b)| compute_squared_distance(&rows[a], &rows[b])),
    )];
    let mut chosen = vec![rows[a].clone(), rows[b].clone()];
    while chosen.len() < k {
        chosen.push(
            rows[find_argmax(rows.iter().map(|row| {
                compute_squared_distance(row, &chosen[find_nearest_centroid(row, &chosen)])
            }))]
            .clone(),
        );
    }
    chosen
}

/// A scalar competitive layer: a Kohonen layer if `uses_dot_product` is set, otherwise a
/// self-organising map.
#[derive(Debug)]
struct ReferenceLayer {
    uses_dot_product: bool,
    normalise: bool,
    bubble: bool,
    radius: f64,
    columns: usize,
}

impl ReferenceLayer {
    fn normalise_if_enabled(&self, vector: &[f64]) -> Vec<f64> {
        if self.uses_dot_product && self.normalise {
            normalise_vector(vector)
        } else {
            vector.to_vec()
        }
    }

    fn find_winner(&self, row: &[f64], weights: &Rows) -> usize {
        if self.uses_dot_product {
            find_argmax(
                weights
                    .iter()
                    .map(|weight| compute_dot_product(weight, &self.normalise_if_enabled(row))),
            )
        } else {
            find_nearest_centroid(row, weights)
        }
    }

    /// Trains online from the weights `start`, with a linearly decaying rate and radius. Returns
    /// the final weights.
    fn train(&self, rows: &Rows, start: &Rows, epochs: usize) -> Rows {
        let mut weights: Rows = start
            .iter()
            .map(|weight| self.normalise_if_enabled(weight))
            .collect();
        for (t, row) in rows.iter().cycle().take(epochs * rows.len()).enumerate() {
            if self.uses_dot_product && compute_dot_product(row, row) == 0.0 {
                continue;
            }
            let decay_factor = 1.0 - (100 * t / (epochs * rows.len())) as f64 / 100.0;
            let winner = self.find_winner(row, &weights);
            let rate = 0.5 * decay_factor;
            let radius = self.radius * decay_factor;
            for (neuron, weight) in weights.iter_mut().enumerate() {
                let squared_grid_distance = ((neuron / self.columns)
                    .abs_diff(winner / self.columns)
                    .pow(2)
                    + (neuron % self.columns)
                        .abs_diff(winner % self.columns)
                        .pow(2)) as f64;
                let h = if neuron == winner {
                    1.0
                } else if self.bubble {
                    f64::from(squared_grid_distance.sqrt() <= radius + 1e-9)
                } else {
                    (-squared_grid_distance / (2.0 * radius * radius)).exp()
                };
                let updated: Vec<f64> = weight
                    .iter()
                    .zip(self.normalise_if_enabled(row))
                    .map(|(w, x)| w + rate * h * (x - w))
                    .collect();
                if h >= 1e-30
                    && (compute_dot_product(&updated, &updated) > 0.0
                        || !(self.uses_dot_product && self.normalise))
                {
                    *weight = self.normalise_if_enabled(&updated);
                }
            }
        }
        weights
    }
}

/// A scalar ART network. It is ART1 on binary inputs and Fuzzy ART on complement-coded inputs.
struct ReferenceArt {
    rho: f64,
    choice: f64,
    rate: f64,
    weights: Rows,
    step_count: u64,
}

impl ReferenceArt {
    /// Returns the L1 norm of the fuzzy AND (element-wise minimum) of `x` and the neuron's weights.
    fn compute_overlap(&self, x: &[f64], neuron: usize) -> f64 {
        x.iter()
            .zip(&self.weights[neuron])
            .map(|(x, w)| x.min(*w))
            .sum()
    }

    /// Returns the neuron with the highest choice value, skipping those in `reset`.
    fn choose_category(&self, x: &[f64], reset: &[usize]) -> usize {
        find_argmax((0..self.weights.len()).map(|neuron| {
            if reset.contains(&neuron) {
                -1.0
            } else {
                self.compute_overlap(x, neuron)
                    / (self.choice + self.weights[neuron].iter().sum::<f64>())
            }
        }))
    }

    fn passes_vigilance(&self, x: &[f64], neuron: usize) -> bool {
        self.compute_overlap(x, neuron) / x.iter().sum::<f64>() >= self.rho - 1e-9
    }

    /// Searches for a resonating category and updates it, or creates a new category for `x`.
    fn present_input(&mut self, x: &[f64]) {
        let mut reset = Vec::new();
        self.step_count += 1;
        while x.iter().any(|x| *x > 0.0) {
            if reset.len() == self.weights.len() {
                self.weights.push(x.to_vec());
                return;
            }
            let winner = self.choose_category(x, &reset);
            self.step_count += 2;
            if self.passes_vigilance(x, winner) {
                for (w, x) in self.weights[winner].iter_mut().zip(x) {
                    *w = self.rate * x.min(*w) + (1.0 - self.rate) * *w;
                }
                return;
            }
            reset.push(winner);
        }
    }

    /// Trains for `epochs` and returns the label of each input, with 0 for unknown.
    fn train(&mut self, inputs: &Rows, epochs: usize) -> Vec<usize> {
        for x in inputs.iter().cycle().take(epochs * inputs.len()) {
            self.present_input(x);
        }
        let label = |x: &Vec<f64>| {
            let winner = self.choose_category(x, &[]);
            if self.passes_vigilance(x, winner) {
                winner + 1
            } else {
                0
            }
        };
        inputs.iter().map(label).collect()
    }
}

proptest! {
    #![proptest_config(build_proptest_config(60))]

    #[test]
    fn kmeans_matches_the_reference(
        row_count in 70..300usize,
        feature_count in 1..20usize,
        k in 1..14usize,
        levels in prop::sample::select(vec![64, 1024]),
        offset in prop::sample::select(vec![0.0, -0.5, 1.7e9]),
        seed: u64,
    ) {
        let rows = generate_quantised_rows(row_count, feature_count, levels, offset, seed);
        let start = generate_quantised_rows(k, feature_count, 2, offset, !seed);
        let mut run = finish_run(start_run_on_rows(
            &rows,
            &format!(
                "-a kmeans --scale none --epochs 30 --start {}",
                join_rows(&start, ";")
            ),
        ));
        let (centroids, epochs) = run_reference_kmeans(&rows, start, 30);
        assert_close(&run.model().prototypes(), &centroids, 0.0);
        prop_assert_eq!(
            (get_labels(&mut run), run.epochs()),
            (
                rows.iter().map(|row| find_nearest_centroid(row, &centroids) + 1).collect(),
                epochs
            )
        );
    }

    #[test]
    fn farthest_first_initialisation_matches_the_reference(
        row_count in 40..200usize,
        feature_count in 2..14usize,
        k in 2..7usize,
        levels in 3..9u32,
        seed: u64,
    ) {
        let rows = generate_quantised_rows(row_count, feature_count, levels, 0.0, seed);
        let mut run = start_run_on_rows(&rows, &format!("-a kmeans --scale none -k {k}"));
        run.seek(1)?;
        assert_close(&run.model().prototypes(), &select_farthest_first(&rows, k), 0.0);
    }

    #[test]
    fn competitive_layers_match_the_reference(
        (grid_rows, columns) in (1..9usize, 1..20usize),
        feature_count in 1..12usize,
        uses_dot_product: bool,
        normalise: bool,
        bubble: bool,
        radius in prop::sample::select(vec![0.0, 1.0, 2.5]),
        seed: u64,
    ) {
        let layer = ReferenceLayer {
            uses_dot_product,
            normalise,
            bubble,
            radius,
            columns,
        };
        let rows = generate_quantised_rows(70, feature_count, 10, -0.5, seed);
        let start = generate_quantised_rows(grid_rows * columns, feature_count, 1001, -0.5, !seed);
        let algorithm = if uses_dot_product {
            format!(
                "kohonen --normalise {}",
                if normalise { "on" } else { "off" }
            )
        } else {
            "som".into()
        };
        let neighbourhood = if bubble { "bubble" } else { "gaussian" };
        let flags = format!(
            "-a {algorithm} --grid {grid_rows}x{columns} --radius {radius} \
             --neighbourhood {neighbourhood} --scale none --order file --epochs 3"
        );
        let mut run = finish_run(start_run_on_rows(
            &rows,
            &format!("{flags} --start {}", join_rows(&start, ";")),
        ));
        let weights = layer.train(&rows, &start, 3);
        assert_close(&run.model().prototypes(), &weights, 0.0);
        prop_assert_eq!(
            get_labels(&mut run),
            rows.iter()
                .map(|row| layer.find_winner(row, &weights) + 1)
                .collect::<Vec<_>>()
        );
    }

    #[test]
    fn art1_matches_the_reference(
        row_count in 5..90usize,
        feature_count in 2..150usize,
        rho in 0..=10u32,
        beta in prop::sample::select(vec![0.5, 1.0, 3.0]),
        seed: u64,
    ) {
        let rows = generate_quantised_rows(row_count, feature_count, 1, 0.0, seed);
        let rho = f64::from(rho) / 10.0;
        let mut run = finish_run(start_run_on_rows(
            &rows,
            &format!("-a art1 --rho {rho} --beta {beta} --epochs 2"),
        ));
        let mut reference = ReferenceArt {
            rho,
            choice: beta,
            rate: 1.0,
            weights: vec![vec![1.0; feature_count]],
            step_count: 0,
        };
        prop_assert_eq!(get_labels(&mut run), reference.train(&rows, run.epochs()));
        prop_assert_eq!(
            (run.model().prototypes(), run.steps()),
            (reference.weights, reference.step_count)
        );
    }

    #[test]
    fn fuzzy_art_matches_the_reference(
        row_count in 5..500usize,
        feature_count in 1..10usize,
        rho in 10..=20u32,
        rate in prop::sample::select(vec![0.5, 1.0]),
        levels in prop::sample::select(vec![4, 10, 1000]),
        seed: u64,
    ) {
        let rows = generate_quantised_rows(row_count, feature_count, levels, 0.0, seed);
        let rho = f64::from(rho) / 20.0;
        let mut run = finish_run(start_run_on_rows(
            &rows,
            &format!("-a fuzzy-art --scale none --rho {rho} --beta {rate} --epochs 2"),
        ));
        let inputs: Rows = rows
            .iter()
            .map(|row| {
                row.iter()
                    .copied()
                    .chain(row.iter().map(|x| 1.0 - x))
                    .collect()
            })
            .collect();
        let mut reference = ReferenceArt {
            rho,
            choice: 0.001,
            rate,
            weights: Vec::new(),
            step_count: 0,
        };
        prop_assert_eq!(
            (get_labels(&mut run), run.steps()),
            (reference.train(&inputs, run.epochs()), reference.step_count)
        );
        let centroids: Rows = reference
            .weights
            .iter()
            .map(|w| {
                (0..feature_count)
                    .map(|feature| (w[feature] + 1.0 - w[feature_count + feature]) / 2.0)
                    .collect()
            })
            .collect();
        assert_close(&run.model().prototypes(), &centroids, 1e-15);
    }

    #[test]
    fn low_precision_prefilter_never_changes_a_label(
        feature_count in 1..40usize,
        k in 2..40usize,
        exponent in -130..130i32,
        outlier in 0..3i32,
        noise_exponent in 2..10i32,
        seed: u64,
    ) {
        // The rows are so close to the Voronoi boundaries that 16-bit or f32 arithmetic cannot
        // resolve the side. One row is an outlier.
        let relative_noise = 10f64.powi(-noise_exponent);
        let mut rng = create_rng(seed);
        let scale = 10f64.powi(exponent);
        let centroids: Rows = (0..k)
            .map(|_| (0..feature_count).map(|_| rng.random::<f64>() * scale).collect())
            .collect();
        let mut rows: Rows = (0..200)
            .map(|row| {
                centroids[row % k]
                    .iter()
                    .zip(&centroids[(row + 1) % k])
                    .map(|(a, b)| (a + b) / 2.0 + (rng.random::<f64>() - 0.5) * scale * relative_noise)
                    .collect()
            })
            .collect();
        rows[0][0] = scale * 1e3f64.powi(outlier);
        let mut run = start_run_on_rows(
            &rows,
            &format!("-a kmeans --scale none --start {}", join_rows(&centroids, ";")),
        );
        run.seek(2)?;
        prop_assert_eq!(
            get_labels(&mut run),
            rows.iter()
                .map(|row| find_nearest_centroid(row, &centroids) + 1)
                .collect::<Vec<_>>()
        );
    }
}

/// The input is long enough for ART to search ahead and to cache its winners between epochs.
#[test]
fn art_matches_the_reference_when_few_rows_update_weights() {
    for (feature_count, levels, rho, choice, rate) in [
        (3, 1000, 0.85, 0.001, 1.0),
        (2, 1000, 0.9, 0.05, 1.0),
        (3, 20, 0.75, 0.0, 1.0),
        (2, 1000, 0.8, 0.001, 0.5),
        (18, 1, 0.5, 1.0, 1.0),
        (24, 1, 0.35, 3.0, 1.0),
    ] {
        let rows = generate_quantised_rows(5000, feature_count, levels, 0.0, 1);
        let is_binary = levels == 1;
        let encode_input = |row: &Vec<f64>| {
            let complement = row.iter().filter(|_| !is_binary).map(|x| 1.0 - x);
            row.iter().copied().chain(complement).collect()
        };
        let (flags, weights) = if is_binary {
            (
                format!("-a art1 --beta {choice}"),
                vec![vec![1.0; feature_count]],
            )
        } else {
            (
                format!("-a fuzzy-art --scale none --alpha {choice} --beta {rate}"),
                Vec::new(),
            )
        };
        let mut run = finish_run(start_run_on_rows(
            &rows,
            &format!("{flags} --rho {rho} --epochs 5"),
        ));
        let mut reference = ReferenceArt {
            rho,
            choice,
            rate,
            weights,
            step_count: 0,
        };
        let expected = reference.train(&rows.iter().map(encode_input).collect(), run.epochs());
        assert!(
            get_labels(&mut run) == expected && run.steps() == reference.step_count,
            "{flags}"
        );
    }
}
