//! Tests `--where` on dates, and on numbers in a text column.

use crate::support::{
    assert_rejected, build_command, get_json_labels, run_for_json, run_with_stdin,
};

fn build_table(cells: &[&str]) -> String {
    let rows = cells
        .iter()
        .enumerate()
        .map(|(row, cell)| format!("{}.5,\"{cell}\"\n", row * row));
    format!("size,key\n{}", String::from_iter(rows))
}

/// Returns the `cells` that satisfy the `--where` condition `filter`.
#[track_caller]
fn filter_cells<'a>(cells: &[&'a str], filter: &str) -> Vec<&'a str> {
    let result = run_for_json(
        &format!("fit - -k 1 --columns size --where 'key {filter}'"),
        build_table(cells),
    );
    let passed = cells
        .iter()
        .zip(get_json_labels(&result))
        .filter(|(_, label)| *label > 0);
    passed.map(|(cell, _)| *cell).collect()
}

#[test]
fn dates_are_compared_as_dates() {
    for cells in [
        ["12/31/2023", "6/14/2024", "06/15/2024", "01/02/2025"],
        ["31.12.2023", "14.6.2024", "15.06.2024", "02.01.2025"],
        ["31-Dec-23", "14-Jun-24", "15-Jun-24", "2-Jan-25"],
        [
            "Dec 31, 2023 9:00 PM",
            "Jun 14, 2024 11:59 PM",
            "Jun 15, 2024 12:00 AM",
            "Jan 2, 2025 1:00 PM",
        ],
        ["01/12/2023", "01/06/2024", "01/07/2024", "01/01/2025"],
    ] {
        assert_eq!(filter_cells(&cells, ">= 2024-06-15"), cells[2..]);
        assert_eq!(filter_cells(&cells, &format!("< {}", cells[2])), cells[..2]);
        assert_eq!(filter_cells(&cells, "< 2024"), cells[..1]);
    }
}

#[test]
fn ambiguous_or_invalid_date_comparison_is_rejected() {
    let table = build_table(&["02/03/2024", "05/04/2024", "03/07/2024"]);
    let run_filter = |condition: &str| {
        run_with_stdin(
            build_command(&format!("fit - -k 1 --where 'key {condition}'")),
            table.clone(),
        )
    };
    assert_rejected(
        &run_filter("> 2024-04-01"),
        "could have the day or the month first",
    );
    assert_rejected(
        &run_filter("> soon"),
        "holds dates, and \"soon\" is not one",
    );
    assert!(run_filter("> 2023-12-31").status.success());
}

#[test]
fn numbers_in_a_text_column_are_compared_numerically() {
    let cells = [
        "9", "10", "100", "large", "varies", "pending", "10.0", "010",
    ];
    assert_eq!(filter_cells(&cells, "> 9"), ["10", "100", "10.0", "010"]);
    assert_eq!(filter_cells(&cells, "<= 9"), ["9"]);
    assert_eq!(filter_cells(&cells, "= 010"), ["010"]);
    assert_eq!(
        filter_cells(&cells, "!= 10"),
        ["9", "100", "large", "varies", "pending"]
    );
    assert_eq!(filter_cells(&cells, "= varies"), ["varies"]);
}
