//! Tests that the fast paths for large tables and networks give the same results as the general
//! paths.

use rand::RngExt;
use serde_json::Value;

use super::{find_nearest_centroid, generate_quantised_rows, run_reference_kmeans};
use crate::support::{
    assert_close, create_rng, finish_run, get_labels, join_rows, run_for_json, run_for_stdout,
    sample_normal, start_run, start_run_on_rows,
};

#[test]
fn kmeans_with_hamerly_bounds_matches_the_reference() {
    for (row_count, feature_count, k, seed) in [(4000, 1, 7, 1), (6000, 2, 5, 2), (900, 131, 8, 3)]
    {
        let rows = generate_quantised_rows(row_count, feature_count, 1024, 0.0, seed);
        let initial_centroids = rows[..k].to_vec();
        let flags = format!(
            "-a kmeans --scale none --epochs 200 --start {}",
            join_rows(&initial_centroids, ";")
        );
        let mut run = finish_run(start_run_on_rows(&rows, &flags));
        let (centroids, epochs) = run_reference_kmeans(&rows, initial_centroids, 200);
        assert!(
            epochs > 10,
            "the run must have enough epochs to use the distance bounds"
        );
        assert_eq!(run.epochs(), epochs);
        assert_close(&run.model().prototypes(), &centroids, 0.0);
        let expected_labels = Vec::from_iter(
            rows.iter()
                .map(|row| find_nearest_centroid(row, &centroids) + 1),
        );
        assert_eq!(get_labels(&mut run), expected_labels);
    }
}

/// Generates a table of two numeric and three categorical columns, with a few data-entry errors.
/// `missing_fraction` of the categorical cells are empty.
fn generate_mixed_table(row_count: usize, missing_fraction: f64) -> String {
    let mut rng = create_rng(4);
    let mut table = String::from("a,size,b,weight,c");
    for row in 0..row_count {
        let cluster = row % 3;
        let mut sample_category = |category_count: usize| match rng.random::<f64>() {
            draw if draw < missing_fraction => String::new(),
            draw if draw < 0.97 => format!("w{cluster}"),
            _ => format!("w{}", rng.random_range(0..category_count)),
        };
        let [a, b, c] = [3, 9, 5].map(&mut sample_category);
        let error_factor = if row % 97 == 0 { 10.0 } else { 1.0 };
        let size = error_factor * (20.0 + 4.0 * cluster as f64 + sample_normal(&mut rng));
        let weight = (sample_normal(&mut rng) + cluster as f64).exp();
        table += &format!("\n{a},{size:.2},{b},{weight:.2},{c}");
    }
    table
}

/// `--missing mean` expands category codes to dense one-hot features, and changes nothing else in a
/// table with no missing values.
#[test]
fn category_codes_train_identically_to_one_hot_features() {
    let table = generate_mixed_table(700, 0.0);
    let algorithms = [
        "kmeans -k 11",
        "kcentroids -k 3",
        "refined -k 5",
        "mixture -k 3",
        "som --epochs 2",
        "kohonen -k 4 --epochs 2",
    ];
    let scaled_algorithms = algorithms.into_iter().flat_map(|algorithm| {
        ["range", "standard"].map(|scale| format!("{algorithm} --scale {scale}"))
    });
    for flags in
        scaled_algorithms.chain(["art1", "fuzzy-art"].map(|art| format!("{art} --scale range")))
    {
        let [code_result, one_hot_result] = ["skip", "mean"].map(|missing| {
            let flags = format!("-a {flags} --columns 1-5 --missing {missing}");
            let mut run = finish_run(start_run(table.clone(), &flags).unwrap());
            (get_labels(&mut run), run.model().prototypes(), run.steps())
        });
        assert_eq!(code_result, one_hot_result, "{flags}");
    }
}

/// The outlier list uses the prefilter, whereas `--scores` computes the full score of every row.
#[test]
fn outlier_prefilter_misses_no_outlier() {
    for missing_fraction in [0.0, 0.05] {
        let table = generate_mixed_table(2000, missing_fraction);
        let scored = run_for_stdout("fit - --columns 1-5 --scores --labels -", table.clone());
        let mut lines = scored.lines().map(|line| Vec::from_iter(line.split(',')));
        let score_column = lines
            .next()
            .unwrap()
            .iter()
            .position(|name| *name == "oddness");
        let scores =
            Vec::from_iter(lines.filter_map(|cells| cells[score_column?].parse::<f64>().ok()));
        // The scores are rounded, so a row with score 1 may be on either side of the threshold.
        let min_count = scores.iter().filter(|score| **score > 1.0).count();
        let max_count = scores.iter().filter(|score| **score >= 1.0).count();
        let result: Value = run_for_json("fit - --columns 1-5", table);
        let outlier_count = result["odd_count"].as_u64().unwrap() as usize;
        assert!(
            min_count > 10 && (min_count..=max_count).contains(&outlier_count),
            "{min_count} {outlier_count} {max_count}"
        );
    }
}

#[test]
fn large_layer_trains_identically_on_one_and_two_threads() {
    let mut rows = generate_quantised_rows(60, 40, 64, -0.5, 5);
    rows[7].fill(0.0);
    for algorithm in [
        "som",
        "kohonen",
        "kohonen --normalise off",
        "som --neighbourhood bubble",
    ] {
        let flags = format!("-a {algorithm} --grid 35x31 --epochs 2 --scale none");
        let [single_threaded, multithreaded] = [1, 2].map(|thread_count| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(thread_count)
                .build();
            pool.unwrap().install(|| {
                finish_run(start_run_on_rows(&rows, &flags))
                    .model()
                    .prototypes()
            })
        });
        assert_eq!(single_threaded, multithreaded, "{algorithm}");
    }
}
