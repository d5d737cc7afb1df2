//! Tests clustering a subset of the rows (`--where`, `--aside`, `--within`), and row and cluster
//! names.

use crate::support::{
    assert_rejected, build_command, get_json_labels, run_for_bytes, run_for_json, run_for_stdout,
    run_with_stdin,
};

const PRODUCT_TABLE: &str = "item,price,weight,cut
Ash,10,1.5,Fair
Birch,12,1.7,Very Good
Cedar,1500,9.1,Very Good
Dogwood,1600,9.4,Fair
Elm,,5.5,Fair
Fir,3100,20.5,Very Good
Gum,3000,21.5,Fair
";

/// Fits `PRODUCT_TABLE` with `flags` and returns the initials of the rows that get a label.
fn get_labelled_initials(flags: &str) -> String {
    let result = run_for_json(&format!("fit -k 1 --columns weight {flags}"), PRODUCT_TABLE);
    let labels = get_json_labels(&result).into_iter().zip('A'..);
    let initials = labels.filter(|(label, _)| *label > 0);
    initials.map(|(_, initial)| initial).collect()
}

#[test]
fn where_and_aside_flags_select_rows() {
    for (flags, initials) in [
        ("--where 'price > 1000'", "CDFG"),
        ("--where price<=12", "AB"),
        ("--where 'cut = Very Good'", "BCF"),
        ("--where \"cut != 'Fair' and price >= 1500\"", "CF"),
        ("--where 'price < 11 or weight > 21'", "AG"),
        ("--where 'price > 11' --where 'price < 2000'", "BCD"),
        ("--aside 1,7", "BCDEF"),
        ("--aside 3 --where 'price > 1000'", "DFG"),
    ] {
        assert_eq!(get_labelled_initials(flags), initials, "{flags}");
    }
}

#[test]
fn invalid_row_selection_reports_its_cause() {
    for (flags, expected_message) in [
        ("--where 'prise > 1'", "prise"),
        ("--where 'price > cheap'", "cheap"),
        ("--where 'price > 99999'", "no row"),
        ("--aside 8", "8"),
        ("--within '3 -k 2'", "3"),
    ] {
        assert_rejected(
            &run_with_stdin(build_command(&format!("fit {flags}")), PRODUCT_TABLE),
            expected_message,
        );
    }
}

#[test]
fn filtered_fit_equals_a_fit_of_the_matching_rows() {
    let full_table = std::fs::read_to_string("samples/penguins.csv").unwrap();
    let is_kept = |line: &&str| !line.starts_with("Gentoo");
    let subset = Vec::from_iter(full_table.lines().filter(is_kept)).join("\n") + "\n";
    let labelled = run_for_stdout(
        "fit --where 'species != Gentoo' --labels -",
        full_table.clone(),
    );
    assert_eq!(labelled.lines().count(), full_table.lines().count());
    assert!(
        labelled
            .lines()
            .all(|line| is_kept(&line) || line.ends_with(','))
    );
    assert_eq!(
        Vec::from_iter(labelled.lines().filter(is_kept)),
        Vec::from_iter(run_for_stdout("fit --labels -", subset).lines())
    );
}

#[test]
fn within_flag_labels_only_the_rows_of_one_cluster() {
    let outer = get_json_labels(&run_for_json("fit sample:iris -a kmeans -k 2", ""));
    let inner = run_for_json("fit sample:iris --within '2 -a kmeans -k 2' -k 3", "");
    let is_inside = Vec::from_iter(get_json_labels(&inner).iter().map(|&label| label > 0));
    assert_eq!(
        is_inside,
        Vec::from_iter(outer.iter().map(|&label| label == 2))
    );
    assert_eq!(inner["clusters"].as_array().unwrap().len(), 3);
}

#[test]
fn cluster_names_are_written_to_labels_and_saved_in_the_model() {
    let flags = "-a kmeans -k 3 --columns weight --names '1=light,3==2+2'";
    let labelled = run_for_stdout(&format!("fit {flags} --labels -"), PRODUCT_TABLE);
    let mut labels = Vec::from_iter(labelled.lines().skip(1).map(|line| line.rsplit(',').next()));
    labels.sort();
    labels.dedup();
    assert_eq!(labels, ["'=2+2", "2", "light"].map(Some));

    let directory = tempfile::tempdir().unwrap();
    let model = directory.path().join("model.json");
    std::fs::write(
        &model,
        run_for_bytes(&format!("fit {flags} --model -"), PRODUCT_TABLE),
    )
    .unwrap();
    let predicted = run_for_stdout(
        &format!("predict --model {}", model.display()),
        PRODUCT_TABLE,
    );
    assert_eq!(predicted, labelled);
}

#[test]
fn summary_and_trace_identify_rows_by_name() {
    assert!(run_for_stdout("fit -k 3", PRODUCT_TABLE).contains("Most typical: "));
    assert!(!run_for_stdout("fit -k 3", PRODUCT_TABLE).contains(" row 1"));
    let run_trace =
        |flags: &str| run_for_stdout(&format!("trace -a art1 --steps 2 {flags}"), PRODUCT_TABLE);
    assert!(run_trace("").contains("Ash"), "{}", run_trace(""));
    assert!(run_trace("--row-names cut").contains("Fair"));
}
