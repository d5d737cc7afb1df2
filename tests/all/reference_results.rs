//! Compares results with those of scikit-learn, MiniSom and artlib, as recorded by
//! `benches/record.py`.

use serde_json::{Value, from_value};

use crate::support::{Rows, assert_close, format_csv, join_rows, run_for_json};

#[test]
fn results_and_metrics_match_the_reference_libraries() {
    let cases: Vec<Value> = include_str!("../fixtures/golden/peers.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(cases.len(), 6);
    for case in cases {
        let get_expected_matrix = |field: &str| from_value::<Rows>(case[field].clone()).ok();
        let (mut rows, mut flags) = (
            get_expected_matrix("rows").unwrap(),
            case["flags"].as_str().unwrap().to_string(),
        );
        if let Ok(classes) = from_value::<Vec<f64>>(case["classes"].clone()) {
            rows.iter_mut()
                .zip(classes)
                .for_each(|(row, class)| row.push(class));
            flags += &format!(" --class {}", rows[0].len());
        }
        flags += &get_expected_matrix("start").map_or(String::new(), |start| {
            format!(" --start {}", join_rows(&start, ";"))
        });
        let actual = run_for_json(&format!("fit - --scale none {flags}"), format_csv(&rows));
        let collect_cluster_field = |field: &str| {
            actual["clusters"]
                .as_array()
                .unwrap()
                .iter()
                .map(|cluster| from_value(cluster[field].clone()).unwrap())
                .collect::<Rows>()
        };

        assert_close(
            &collect_cluster_field("prototype"),
            &get_expected_matrix("prototypes").unwrap(),
            1e-10,
        );
        get_expected_matrix("low")
            .into_iter()
            .for_each(|low| assert_close(&collect_cluster_field("low"), &low, 1e-10));
        assert!(
            case["labels"].is_null() || case["labels"] == actual["labels"],
            "{flags}"
        );
        for (name, value) in case["measures"].as_object().into_iter().flatten() {
            assert_close(
                &[[actual[name].as_f64().unwrap()]],
                &[[value.as_f64().unwrap()]],
                1e-6,
            );
        }
        if let Ok(expected) = from_value::<Vec<f64>>(case["u_matrix"].clone()) {
            let u_matrix: Vec<f64> = from_value(actual["u_matrix"].clone()).unwrap();
            let max_distance = u_matrix.iter().copied().fold(0.0, f64::max);
            assert_close(
                &[u_matrix
                    .iter()
                    .map(|distance| distance / max_distance)
                    .collect::<Vec<_>>()],
                &[expected],
                1e-10,
            );
        }
    }
}
