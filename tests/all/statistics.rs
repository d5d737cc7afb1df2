//! Tests that the statistics reported for clusters and outliers are computed from the raw input
//! values.

use rand::RngExt;
use serde_json::{Value, json};

use crate::support::{
    Rows, assert_rejected, build_command, create_rng, format_csv, get_json_labels, make_blobs,
    run_for_json, run_for_stdout, run_with_stdin, sample_normal,
};

/// Generates two clusters. The first column is skewed, and mostly zero in one cluster. One value is
/// missing and one is extreme.
fn generate_skewed_rows() -> Rows {
    let mut rng = create_rng(1);
    let mut rows = make_blobs(&vec![vec![0.0, 10.0, 50.0], vec![0.0, 20.0, 40.0]], 200, 2);
    for (index, row) in rows.iter_mut().enumerate() {
        let is_zero = index % 2 == 0 && rng.random_bool(0.6);
        row[0] = if is_zero {
            0.0
        } else {
            (5.0 + 1.5 * sample_normal(&mut rng)).exp().round()
        };
    }
    rows[10][1] = f64::NAN;
    rows[21][2] = 4000.0;
    rows
}

/// Computes the mean and the linearly interpolated quartiles by sorting, ignoring NaN.
fn compute_statistics(values: impl Iterator<Item = f64>) -> [(&'static str, f64); 4] {
    let mut sorted = Vec::from_iter(values.filter(|value| !value.is_nan()));
    sorted.sort_by(f64::total_cmp);
    let quantile = |fraction: f64| {
        let position = fraction * (sorted.len() - 1) as f64;
        sorted[position.floor() as usize] * (1.0 - position.fract())
            + sorted[position.ceil() as usize] * position.fract()
    };
    let mean = sorted.iter().sum::<f64>() / sorted.len() as f64;
    [
        ("mean", mean),
        ("q1", quantile(0.25)),
        ("median", quantile(0.5)),
        ("q3", quantile(0.75)),
    ]
}

#[track_caller]
fn assert_near(actual: &Value, expected: f64) {
    let error = (actual.as_f64().unwrap() - expected).abs();
    assert!(
        error <= 1e-12 * expected.abs().max(1.0),
        "{actual} is not {expected}"
    );
}

#[test]
fn statistics_use_raw_values_rather_than_preprocessed_ones() {
    let clean = make_blobs(
        &vec![vec![0.0, 1e6, -5.0], vec![9.0, 1e6 + 9.0, 5.0]],
        50,
        3,
    );
    for (rows, flags) in [
        (generate_skewed_rows(), ""),
        (generate_skewed_rows(), "--missing mean -a mixture"),
        (clean, "--scale standard"),
    ] {
        let result = run_for_json(&format!("fit - -k 2 {flags}"), format_csv(&rows));
        let labels = get_json_labels(&result);
        let compute_column_statistics = |column: usize, is_included: &dyn Fn(usize) -> bool| {
            let included = rows
                .iter()
                .zip(&labels)
                .filter(|(_, label)| is_included(**label));
            compute_statistics(included.map(|(row, _)| row[column]))
        };
        for (cluster, id) in result["clusters"].as_array().unwrap().iter().zip(1..) {
            for (column, name) in ["v0", "v1", "v2"].into_iter().enumerate() {
                for (key, expected) in compute_column_statistics(column, &|label| label == id) {
                    assert_near(&cluster["statistics"][name][key], expected);
                }
                for (key, expected) in compute_column_statistics(column, &|_| true) {
                    assert_near(&result["statistics"][name][key], expected);
                }
            }
            for entry in cluster["distinguished_by"].as_array().unwrap() {
                let column = entry["feature"].as_str().unwrap()[1..].parse().unwrap();
                assert_near(
                    &entry["mean"],
                    compute_column_statistics(column, &|label| label == id)[0].1,
                );
                assert_near(
                    &entry["others"],
                    compute_column_statistics(column, &|label| label != id)[0].1,
                );
            }
        }
    }
}

#[test]
fn non_feature_column_statistics_use_all_rows() {
    let rows = make_blobs(&vec![vec![0.0, 0.0], vec![20.0, 20.0]], 5000, 8);
    let lines = rows.iter().enumerate().map(|(index, row)| {
        let species = if index % 2 == 0 && index != 4242 {
            "a"
        } else {
            "b"
        };
        format!("{},{},{species}\n", row[0], row[1])
    });
    let result = run_for_json(
        "fit - -k 2",
        format!("x,y,species\n{}", String::from_iter(lines)),
    );
    let entry = &result["clusters"][get_json_labels(&result)[0] - 1]["accompanied_by"][0];
    assert_near(&entry["mean"], 4999.0 / 5000.0);
    assert_eq!(entry["others"], 0.0);
}

#[test]
fn a_constant_within_a_cluster_is_shown_without_rounding_error() {
    let mut rows = make_blobs(&vec![vec![0.0, 0.0], vec![30.0, 9.0]], 123, 4);
    rows.iter_mut().step_by(2).for_each(|row| row[0] = 71.62);
    let summary = run_for_stdout("fit - -k 2", format_csv(&rows));
    assert!(
        !summary.contains("71.6200") && !summary.contains("71.6199"),
        "{summary}"
    );
    let result = run_for_json("fit - -k 2", format_csv(&rows));
    let constant = &result["clusters"][get_json_labels(&result)[0] - 1]["statistics"]["v0"];
    assert_eq!(
        *constant,
        json!({"count": 123, "mean": 71.62, "median": 71.62, "q1": 71.62, "q3": 71.62})
    );
}

#[test]
fn a_mixture_reports_its_log_likelihood() {
    let result = run_for_json("fit sample:iris -a mixture -k 3", "");
    assert_eq!(result["error_measure"], "negative-log-likelihood");
    let curve = result["error_curve"].as_array().unwrap();
    let errors = Vec::from_iter(curve.iter().map(|point| point["error"].as_f64().unwrap()));
    assert!(errors[errors.len() - 1] < errors[0], "{errors:?}");
    assert!(
        run_for_stdout("fit sample:iris -a mixture -k 3", "").contains("(mean log-likelihood)")
    );
}

#[test]
fn plot_axis_error_distinguishes_non_feature_from_unknown_column() {
    let plot = |axes: &str| {
        run_with_stdin(
            build_command(&format!("plot sample:penguins --axes {axes},body_mass_g")),
            "",
        )
    };
    assert_rejected(
        &plot("year"),
        "column \"year\" is not a feature (it is not used: years)",
    );
    assert_rejected(&plot("species"), "is not a feature (it is the class)");
    assert_rejected(&plot("wing"), "there is no column \"wing\"");
}

#[test]
fn outlier_explanation_names_the_rare_value_rather_than_a_common_zero() {
    let mut rng = create_rng(5);
    let mut rows = Rows::from_iter((0..2000).map(|_| {
        let balance = 6.0 + sample_normal(&mut rng);
        let payment = balance + 0.9 * sample_normal(&mut rng);
        let purchases = if payment < 5.4 {
            0.0
        } else {
            (payment + 0.1 * sample_normal(&mut rng)).exp()
        };
        vec![balance.exp(), payment.exp(), purchases]
    }));
    rows[0] = vec![4.0, 28_989.0, 0.0];
    let result = run_for_json("fit - -k 2", format_csv(&rows));
    let outlier = &result["odd_rows"][0];
    assert_eq!(outlier["row"], 1);
    assert!(
        outlier["reason"].as_str().unwrap().starts_with("v1 28,989"),
        "{outlier}"
    );
}

#[test]
fn predict_counts_the_rows_outside_the_training_range() {
    let directory = tempfile::tempdir().unwrap();
    let model = directory.path().join("model.json").display().to_string();
    let generate = |seed: u64, price_factor: f64| {
        let mut rows = make_blobs(&vec![vec![0.0, 0.0], vec![1.0, 8.0]], 300, seed);
        rows.iter_mut()
            .for_each(|row| row[0] = (price_factor * (4.0 + 0.4 * row[0]).exp()).round());
        rows
    };
    let training = generate(6, 1.0);
    run_for_stdout(&format!("fit - --model '{model}'"), format_csv(&training));
    let get_notes = |rows: &Rows| {
        String::from_utf8(
            run_with_stdin(
                build_command(&format!("predict - --model '{model}'")),
                format_csv(rows),
            )
            .stderr,
        )
        .unwrap()
    };
    assert!(!get_notes(&generate(7, 1.0)).contains("training range"));

    let shifted = generate(7, 3.0);
    let maximum = training.iter().map(|row| row[0]).fold(0.0, f64::max);
    let count = shifted.iter().filter(|row| row[0] > maximum).count();
    let expected = format!(
        "{count} rows outside the training range: \"v0\" is above its maximum of {maximum}"
    );
    assert!(
        get_notes(&shifted).contains(&expected),
        "{}",
        get_notes(&shifted)
    );
}
