//! Tests that with `--scale auto` and `--missing keep`, no single common data defect changes the
//! clusters.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus as Random;
use serde_json::Value;

use crate::support::{
    compute_pair_jaccard, create_rng, get_json_labels, make_blobs, run_for_bytes, run_for_json,
    run_for_stdout, sample_normal,
};

const ROW_COUNT: usize = 300;

/// A table with three well-separated clusters in the columns `a`, `b` and `c`. Rows alternate
/// between the clusters.
struct TestTable {
    names: Vec<&'static str>,
    rows: Vec<Vec<String>>,
    rng: Random,
}

impl TestTable {
    fn new() -> Self {
        let centres = vec![
            vec![20.0, 20.0, 28.0],
            vec![28.0, 20.0, 20.0],
            vec![20.0, 28.0, 20.0],
        ];
        let format_row = |row: Vec<f64>| row.iter().map(|value| format!("{value:.2}")).collect();
        Self {
            names: vec!["a", "b", "c"],
            rows: make_blobs(&centres, ROW_COUNT / 3, 1)
                .into_iter()
                .map(format_row)
                .collect(),
            rng: create_rng(2),
        }
    }

    /// Adds a column. `cell` receives each row's index and its value of `a`.
    fn with_column(
        mut self,
        name: &'static str,
        cell: impl Fn(usize, f64, &mut Random) -> String,
    ) -> Self {
        self.names.push(name);
        for (index, row) in self.rows.iter_mut().enumerate() {
            row.push(cell(index, row[0].parse().unwrap(), &mut self.rng));
        }
        self
    }

    /// Writes `cell` to `column` in one row of every `interval`, starting at the row whose index is
    /// `column`.
    fn with_replaced_cells(mut self, column: usize, interval: usize, cell: &str) -> Self {
        for row in self.rows.iter_mut().skip(column).step_by(interval) {
            row[column] = cell.into();
        }
        self
    }

    fn to_csv(&self) -> String {
        let lines = self.rows.iter().map(|row| row.join(",") + "\n");
        self.names.join(",") + "\n" + &lines.collect::<String>()
    }

    fn fit(&self, flags: &str) -> Value {
        run_for_json(&format!("fit - {flags}"), self.to_csv())
    }

    /// Fits with default flags, asserts that all rows are used and match the true clusters, and
    /// returns the JSON result.
    #[track_caller]
    fn assert_clusters_are_recovered(&self) -> Value {
        let result = self.fit("");
        let true_labels: Vec<usize> = (0..ROW_COUNT).map(|row| row % 3).collect();
        assert!(
            compute_pair_jaccard(&get_json_labels(&result), &true_labels) > 0.97,
            "{result}"
        );
        assert_eq!(result["rows_used"], ROW_COUNT);
        result
    }
}

fn sample_yes_no(_: usize, _: f64, rng: &mut Random) -> String {
    if rng.random() { "yes" } else { "no" }.into()
}

/// Samples a log-normal price that is correlated with `a`.
fn sample_skewed_price(_: usize, a: f64, rng: &mut Random) -> String {
    format!("{:.0}", (a / 4.0 + 0.3 * sample_normal(rng)).exp())
}

fn find_column<'a>(result: &'a Value, name: &str) -> &'a Value {
    let mut columns = result["columns"].as_array().unwrap().iter();
    columns.find(|column| column["name"] == name).unwrap()
}

fn is_feature(result: &Value, name: &str) -> bool {
    find_column(result, name)["role"] == "feature"
}

fn get_preprocessing_steps(result: &Value, name: &str) -> String {
    find_column(result, name)["prepared"].to_string()
}

#[test]
fn auto_scaling_equals_range_scaling_on_clean_or_small_tables() {
    let small = "p,q\n1,5\n2,9000\n3,7\n90,8\n95,6\n4,99\n";
    for table in [TestTable::new().to_csv(), small.into()] {
        for algorithm in ["kmeans -k 3", "som", "fuzzy-art"] {
            let fit_network = |flags: &str| {
                let line = format!("fit - -a {algorithm} {flags} --model -");
                serde_json::from_slice::<Value>(&run_for_bytes(&line, table.clone())).unwrap()["network"]
                    .take()
            };
            assert_eq!(fit_network(""), fit_network("--scale range"), "{algorithm}");
        }
    }
}

#[test]
fn independent_column_is_dropped_unless_listed_in_columns() {
    let test_table = TestTable::new()
        .with_column("toss", sample_yes_no)
        .with_column("noise", |_, _, rng| format!("{:.3}", sample_normal(rng)));
    let result = test_table.assert_clusters_are_recovered();
    assert!(!is_feature(&result, "toss") && !is_feature(&result, "noise"));
    let named = test_table.fit("--columns a,b,c,toss,noise");
    assert!(is_feature(&named, "toss") && is_feature(&named, "noise"));
    assert_eq!(named["clusters"].as_array().unwrap().len(), 3);
}

#[test]
fn independent_bimodal_feature_is_kept() {
    let test_table = TestTable::new().with_column("own", |_, _, rng| {
        format!(
            "{:.2}",
            sample_normal(rng) + if rng.random() { 12.0 } else { 0.0 }
        )
    });
    assert!(is_feature(&test_table.fit(""), "own"));
}

#[test]
fn correlated_categorical_feature_is_kept_with_low_weight() {
    let test_table = TestTable::new()
        .with_column("species", |row, _, _| ["p", "q", "r"][row % 3].into())
        .with_column("shop", |row, _, rng| {
            ["north", "south", "east", "west"][row % 3 + rng.random_range(0..2)].into()
        })
        .with_column("till", |_, _, rng| {
            ["left", "middle", "right"][rng.random_range(0..3)].into()
        });
    let result = test_table.assert_clusters_are_recovered();
    assert!(get_preprocessing_steps(&result, "shop").contains("down-weighted"));
    assert_eq!(
        find_column(&result, "till")["reason"],
        "tests as unrelated to every other feature"
    );
}

#[test]
fn skewed_feature_is_log_transformed_unless_overridden() {
    let test_table = TestTable::new().with_column("price", sample_skewed_price);
    let result = test_table.assert_clusters_are_recovered();
    assert!(get_preprocessing_steps(&result, "price").contains("log-transformed"));
    // Prototypes are in the file's units: between about e^5 and e^7.
    for cluster in result["clusters"].as_array().unwrap() {
        assert!((130.0..1250.0).contains(&cluster["prototype"][3].as_f64().unwrap()));
    }
    let overridden = test_table.fit("--as-is price --log b");
    assert_eq!(get_preprocessing_steps(&overridden, "price"), "[]");
    assert!(get_preprocessing_steps(&overridden, "b").contains("log-transformed as requested"));
}

#[test]
fn extreme_values_and_missing_value_codes_are_treated_as_missing() {
    let result = TestTable::new()
        .with_replaced_cells(0, ROW_COUNT, "2050")
        .with_replaced_cells(1, 20, "999")
        .assert_clusters_are_recovered();
    assert!(get_preprocessing_steps(&result, "a").contains("are treated as missing"));
    assert!(
        get_preprocessing_steps(&result, "b").contains("999 is treated as a missing-value code")
    );
}

#[test]
fn small_distant_cluster_is_not_treated_as_extreme_values() {
    let mut test_table = TestTable::new();
    for (index, row) in test_table.rows.iter_mut().take(5).enumerate() {
        row[0] = format!("{}", 200 + index);
    }
    let labels = get_json_labels(&test_table.fit(""));
    assert_eq!(
        labels.iter().filter(|label| **label == labels[0]).count(),
        5
    );
}

#[test]
fn near_duplicate_features_share_one_weight() {
    let test_table = TestTable::new().with_column("inches", |_, a, _| format!("{:.2}", a / 2.54));
    assert!(
        get_preprocessing_steps(&test_table.assert_clusters_are_recovered(), "inches")
            .contains("with a, as they are nearly collinear")
    );
}

#[test]
fn coordinate_columns_keep_their_aspect_ratio() {
    let centres = (0..30).map(|index| vec![8.0 * f64::from(index), 8.0 * f64::from(index % 2)]);
    let rows = crate::support::format_csv(&make_blobs(&centres.collect(), 40, 1));
    for header in ["x,y", "lon,lat"] {
        let table = rows.replacen("v0,v1", header, 1);
        assert_eq!(run_for_json("sweep -", table)["best"], 30, "{header}");
    }
}

#[test]
fn row_with_half_of_its_features_present_gets_a_cluster() {
    TestTable::new()
        .with_replaced_cells(0, 7, "")
        .with_replaced_cells(1, 7, "NA")
        .assert_clusters_are_recovered();
    let small = "p,q\n1,1\n2,1\n1,2\n2,2\n9,9\n8,9\n9,8\n8,8\n9,\n,1\nNA,NA\n";
    let labels = get_json_labels(&run_for_json("fit - -k 2", small));
    assert_eq!(labels[8..], [labels[4], labels[0], 0]);
}

#[test]
fn art_keeps_every_continuous_feature_and_never_clips() {
    let test_table = TestTable::new()
        .with_column("noise", |_, _, rng| format!("{:.3}", sample_normal(rng)))
        .with_replaced_cells(0, ROW_COUNT, "2050");
    let result = test_table.fit("-a fuzzy-art");
    assert!(is_feature(&result, "noise"));
    let highs = result["clusters"].as_array().unwrap().iter();
    assert_eq!(
        highs
            .map(|cluster| cluster["high"][0].as_f64().unwrap())
            .fold(0.0, f64::max),
        2050.0
    );
}

#[test]
fn predict_preprocesses_rows_like_fit() {
    let test_table = TestTable::new()
        .with_column("price", sample_skewed_price)
        .with_column("toss", sample_yes_no);
    let table = test_table
        .with_replaced_cells(0, ROW_COUNT, "2050")
        .with_replaced_cells(1, 20, "999")
        .with_replaced_cells(2, 9, "")
        .to_csv();
    let directory = tempfile::tempdir().unwrap();
    let model = directory.path().join("m.json").display().to_string();
    for flags in [
        "",
        "-a mixture",
        "-a linked",
        "-a som --join auto",
        "-a art1",
        "-a kohonen",
    ] {
        let fitted = run_for_stdout(
            &format!("fit - {flags} --model '{model}' --labels -"),
            table.clone(),
        );
        assert_eq!(
            run_for_stdout(&format!("predict - --model '{model}'"), table.clone()),
            fitted,
            "{flags}"
        );
    }
}
