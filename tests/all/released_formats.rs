//! Tests backward compatibility with models and lessons saved by released versions. These fixtures
//! are never rewritten.

use alike::Model;
use serde_json::Value;

use crate::support::run_for_stdout;

fn read_fixture(name: &str) -> String {
    std::fs::read_to_string(format!("tests/fixtures/golden/{name}")).unwrap()
}

/// Runs `predict` and returns the last cell of each data row, joined by spaces.
fn predict_labels(table: &str, model: &str) -> String {
    let labelled = run_for_stdout(
        &format!("predict {table} --model tests/fixtures/golden/{model}"),
        "",
    );
    let labels = labelled
        .lines()
        .skip(1)
        .filter_map(|line| line.rsplit(',').next());
    Vec::from_iter(labels).join(" ")
}

#[test]
fn version_1_models_predict_their_recorded_labels() {
    for (algorithm, expected) in [
        ("kmeans", "1 1 2 1 2"),
        ("kohonen", "1 1 2 1 2"),
        ("som", "1 1 2 1 2"),
        ("art1", "1 2 3 4 5"),
        ("fuzzy-art", "1 1 2 1 2"),
    ] {
        let model = format!("v1-{algorithm}.json");
        assert_eq!(predict_labels("sample:boxes", &model), expected, "{model}");
    }
}

#[test]
fn version_2_models_of_every_rule_predict_their_recorded_labels() {
    let recorded = read_fixture("v2-labels.tsv");
    assert_eq!(recorded.lines().count(), 6);
    for (rule, expected) in recorded.lines().filter_map(|line| line.split_once('\t')) {
        let model = format!("v2-{rule}.json");
        let labels = predict_labels("tests/fixtures/golden/v2-table.csv", &model);
        assert_eq!(labels, expected, "{model}");

        let json = read_fixture(&model);
        let loaded = Model::from_json(json.as_bytes()).unwrap();
        let original: Value = serde_json::from_str(&json).unwrap();
        assert_eq!(serde_json::to_value(&loaded).unwrap(), original, "{model}");
    }
}

#[test]
fn lessons_of_both_versions_list_their_recorded_pages() {
    assert!(run_for_stdout("lesson tests/fixtures/golden/v1-lesson.toml", "").contains(
        "1. alike sample:boxes -a fuzzy-art --rho 0.9 --scale range --missing skip --show regions --view why --step 3"
    ));
    assert_eq!(
        run_for_stdout("lesson tests/fixtures/golden/v2-lesson.toml", ""),
        // The listing names the directory in which it was recorded.
        read_fixture("v2-lesson.txt").replace("tests/recorded", "tests/fixtures/golden")
    );
}
