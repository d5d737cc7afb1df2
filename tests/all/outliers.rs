//! Tests outlier detection: the ranking, the explanations and the columns that `--scores` adds.

use serde_json::Value;

use crate::support::{
    Rows, assert_rejected, build_command, create_rng, format_csv, make_blobs, run_for_bytes,
    run_for_json, run_for_stdout, run_with_stdin, sample_normal,
};

/// Generates 400 rows of correlated height and weight, and an independent age.
fn generate_people(seed: u64) -> Rows {
    let mut rng = create_rng(seed);
    let generate_person = |_| {
        let height = 170.0 + 10.0 * sample_normal(&mut rng);
        let weight = height - 100.0 + 2.0 * sample_normal(&mut rng);
        let age = 40.0 + 8.0 * sample_normal(&mut rng);
        Vec::from([height, weight, age].map(|value| (value * 10.0).round() / 10.0))
    };
    (0..400).map(generate_person).collect()
}

/// Returns the outliers that `fit --json` lists for `table`.
fn find_outliers(flags: &str, table: String) -> Vec<Value> {
    let result = run_for_json(&format!("fit {flags}"), table);
    result["odd_rows"].as_array().unwrap().clone()
}

/// Fits and saves a model. Returns its path, which exists until the returned directory is dropped.
fn save_model(flags: &str, table: impl Into<Vec<u8>>) -> (tempfile::TempDir, String) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("model.json");
    std::fs::write(
        &path,
        run_for_bytes(&format!("fit {flags} --model -"), table),
    )
    .unwrap();
    (directory, path.display().to_string())
}

#[test]
fn extreme_value_ranks_first_and_joint_outlier_second_for_every_algorithm() {
    for (seed, flags) in (1..).zip(["", "-a kmeans -k 5", "-a som", "--scale standard"]) {
        let mut rows = generate_people(seed);
        rows[30][2] = 412.5;
        // Each value is typical on its own, but this height and weight are jointly improbable.
        rows[77][..2].copy_from_slice(&[188.0, 55.0]);
        let outliers = find_outliers(flags, format_csv(&rows));
        assert_eq!(
            [&outliers[0]["row"], &outliers[1]["row"]],
            [31, 78],
            "{flags}"
        );
        let reason = outliers[0]["reason"].as_str().unwrap();
        assert!(
            reason.starts_with("v2 412.5, where similar rows have 2"),
            "{reason}"
        );
        assert!(outliers[0]["oddness"].as_f64() > outliers[1]["oddness"].as_f64());
    }
}

#[test]
fn gaussian_blobs_have_few_false_outliers() {
    let centres = vec![vec![0.0; 4], vec![9.0; 4], vec![9.0, 0.0, -9.0, 0.0]];
    let outlier_count: usize = (1..=5)
        .map(|seed| find_outliers("", format_csv(&make_blobs(&centres, 200, seed))).len())
        .sum();
    assert!(outlier_count <= 6, "{outlier_count} of 3,000 rows");
}

#[test]
fn one_negative_value_in_a_skewed_column_does_not_flag_its_upper_tail() {
    let mut rng = create_rng(3);
    let mut sample_amount = || (8.0 + 1.2 * sample_normal(&mut rng)).exp().round();
    let mut rows: Rows = (0..600)
        .map(|_| vec![sample_amount(), sample_amount()])
        .collect();
    let baseline_count = find_outliers("", format_csv(&rows)).len();
    rows[10][0] = -20_000.0;
    let outliers = find_outliers("", format_csv(&rows));
    assert_eq!(outliers[0]["row"], 11);
    assert!(
        outliers.len() <= baseline_count + 2 && baseline_count <= 6,
        "{baseline_count}, {outliers:?}"
    );
}

#[test]
fn fit_and_predict_write_the_same_scores() {
    for name in [
        "clean.csv",
        "missing.csv",
        "semicolons.csv",
        "utf-16.txt",
        "weka.arff",
        "formatted-numbers.csv",
    ] {
        let path = format!("tests/fixtures/inputs/{name}");
        let (_directory, model_path) = save_model(&path, "");
        let fitted = run_for_bytes(&format!("fit {path} --scores --labels -"), "");
        let predicted = run_for_bytes(&format!("predict {path} --model {model_path} --scores"), "");
        assert!(fitted == predicted, "{name}");
        assert!(
            fitted.len() > run_for_bytes(&format!("fit {path} --labels -"), "").len(),
            "{name}"
        );
    }
}

#[test]
fn score_columns_use_the_input_dialect_and_escape_formulas() {
    let mut rows = generate_people(1);
    rows[0][0] = 1812.5;
    let table = format_csv(&rows).replace(',', ";").replace('.', ",");
    let scored = run_for_stdout("fit --scores --labels -", table.replacen("v0", "=v0", 1));
    let first_row_cells: Vec<&str> = scored.lines().nth(1).unwrap().split(';').collect();
    assert!(scored.starts_with("=v0;v1;v2;cluster;oddness;odd_because\n"));
    assert!(
        first_row_cells[4].contains(',') && !first_row_cells[4].contains('.'),
        "{first_row_cells:?}"
    );
    assert!(
        first_row_cells[5].trim_matches('"').starts_with("'=v0 181"),
        "{first_row_cells:?}"
    );
}

#[test]
fn predict_prints_a_note_for_an_outlier() {
    let (_directory, model_path) = save_model("-k 2", format_csv(&generate_people(1)));
    let predict = |row: &str| {
        let output = run_with_stdin(
            build_command(&format!("predict --model {model_path}")),
            format!("v0,v1,v2\n170,70,40\n{row}\n"),
        );
        String::from_utf8(output.stderr).unwrap()
    };
    assert_eq!(predict("180,81,35"), "");
    let note = predict("1.8,81,35");
    assert!(note.contains("line 3: v0 1.8, where"), "{note}");
}

#[test]
fn fuzzy_art_names_the_feature_that_made_a_row_unknown() {
    let (_directory, model_path) = save_model("sample:iris -a fuzzy-art --rho 0.7", "");
    let scored = run_for_stdout(
        &format!("predict --model {model_path} --scores"),
        "5.1,3.5,1.4,2.9\n5.1,3.5,1.4,0.2\n",
    );
    let lines: Vec<&str> = scored.lines().collect();
    assert!(
        lines[0].contains("unknown") && lines[0].contains("petal_width_cm 2.9, where the nearest"),
        "{scored}"
    );
    assert!(lines[1].ends_with(','), "{scored}");
}

#[test]
fn version_1_model_scores_outliers_by_its_feature_ranges() {
    let path = "tests/fixtures/golden/v1-kmeans.json";
    let saved: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let features = saved["features"].as_array().unwrap();
    let format_row = |bound: &str, factor: f64| {
        let value = |feature: &Value| (feature[bound].as_f64().unwrap() * factor).to_string();
        Vec::from_iter(features.iter().map(value)).join(",")
    };
    let scored = run_for_stdout(
        &format!("predict --model {path} --scores"),
        format!(
            "x,y\n{}\n{}\n",
            format_row("min", 1.0),
            format_row("max", 50.0)
        ),
    );
    let has_reason = Vec::from_iter(
        scored
            .lines()
            .map(|line| line.contains("where similar rows")),
    );
    assert_eq!(has_reason, [false, false, true], "{scored}");
}

#[test]
fn corrupt_outlier_model_is_rejected() {
    let (_directory, path) = save_model("sample:iris", "");
    let valid_model: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    for (pointer, value) in [
        ("/usual/limit", "0"),
        ("/usual/kinds", "[]"),
        ("/usual/kinds/0/mean", "[1]"),
        ("/usual/kinds/0/precision", "[[1]]"),
        ("/usual/features", "[]"),
    ] {
        let mut corrupt_model = valid_model.clone();
        *corrupt_model.pointer_mut(pointer).unwrap() = serde_json::from_str(value).unwrap();
        std::fs::write(&path, corrupt_model.to_string()).unwrap();
        let line = format!("predict sample:iris --model {path} --scores");
        assert_rejected(&run_with_stdin(build_command(&line), ""), "model");
    }
}
