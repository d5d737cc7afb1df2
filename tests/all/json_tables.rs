//! Tests detection of the table and its orientation in a JSON document.

use serde_json::json;

use crate::support::{
    build_shell_command, join_notes, run_for_json, run_for_stdout, run_with_stdin,
};

/// Returns the labelled CSV that `fit -k 1` writes for `document`.
fn label_document(document: &str) -> String {
    run_for_stdout("fit - -k 1 --labels -", document)
}

#[test]
fn arrays_of_numbers_are_rows_without_a_header() {
    for document in [
        "[[1.5, 7], [2.5, NaN], [4.5, 9]]",
        "[1.5, 7]\n[2.5, null]\n[4.5, 9]\n",
    ] {
        assert_eq!(
            label_document(document),
            "1.5,7,1\n2.5,,1\n4.5,9,1\n",
            "{document}"
        );
    }
    assert_eq!(label_document("[1.5, -2, 4e0]"), "1.5,1\n-2,1\n4e0,1\n");
    assert_eq!(
        label_document("[1],2.5\n[2],3.5\n[3],5.5\n"),
        "[1],2.5,1\n[2],3.5,1\n[3],5.5,1\n"
    );
}

#[test]
fn an_index_that_is_not_the_default_becomes_a_column() {
    let documents = [
        r#"{"x": {"a": 1.5, "b": 2.5, "c": 4}, "tag": {"a": "u", "c": "w", "b": "v"}}"#,
        r#"{"a": {"x": 1.5, "tag": "u"}, "b": {"x": 2.5, "tag": "v"}, "c": {"x": 4, "tag": "w"}}"#,
        r#"{"columns": ["x", "tag"], "index": ["a", "b", "c"], "data": [[1.5, "u"], [2.5, "v"], [4, "w"]]}"#,
    ];
    for document in documents {
        assert_eq!(
            label_document(document),
            "index,x,tag,cluster\na,1.5,u,1\nb,2.5,v,1\nc,4,w,1\n",
            "{document}"
        );
        assert_eq!(join_notes(&run_for_json("fit - -k 1", document)), "");
    }
}

#[test]
fn an_uncertain_orientation_is_noted() {
    let document = r#"{"x": {"a": 1.5, "b": 2.5, "c": 4}, "y": {"a": 7, "b": 3, "c": 5}}"#;
    let result = run_for_json("fit - -k 1", document);
    assert_eq!(result["features"], json!(["x", "y"]));
    assert!(join_notes(&result).contains("each outer key of this JSON is read as a column"));
}

#[test]
fn few_numeric_outer_keys_are_read_as_columns() {
    let document = r#"{"0": {"7": 1.5, "10": 2.5, "13": 4}, "1": {"7": 7, "10": 3, "13": 5}}"#;
    assert_eq!(
        run_for_json("fit - -k 1", document)["features"],
        json!(["0", "1"])
    );
}

#[test]
fn lists_with_the_same_schema_are_concatenated_and_skipped_fields_are_noted() {
    let document = r#"{
        "fields": [{"name": "x", "about": "a description that is longer than all the records put together, by far"}],
        "result": {"north": [{"x": 1.5}, {"x": 2.5}], "count": 4, "south": [{"x": 4.5}, {"x": 6.5}]}
    }"#;
    assert_eq!(
        label_document(document),
        "x,source_key,cluster\n1.5,north,1\n2.5,north,1\n4.5,south,1\n6.5,south,1\n"
    );
    let result = run_for_json("fit - -k 1", document);
    assert_eq!(result["class"], json!(null));
    assert_eq!(
        join_notes(&result),
        r#"read "result.north", "result.south", and not "result.count", "fields""#
    );
}

#[test]
fn a_dotted_key_and_a_nested_key_are_two_columns() {
    let document = r#"[{"a.b": 1.5, "a": {"b": 7}}, {"a.b": 2.5, "a": {"b": 9}}]"#;
    assert_eq!(
        label_document(document),
        "a.b,a.b,cluster\n1.5,7,1\n2.5,9,1\n"
    );
    assert_eq!(
        run_for_json("fit - -k 1", document)["features"],
        json!(["a.b", "a.b_2"])
    );
}

#[test]
fn a_repeated_key_keeps_both_values() {
    let document = r#"[{"x": 1.5, "x": 7}, {"x": 2.5, "x": 9}]"#;
    assert_eq!(
        label_document(document),
        "x,x_2,cluster\n1.5,7,1\n2.5,9,1\n"
    );
}

#[cfg(unix)]
#[test]
fn long_parent_key_of_many_nested_keys_stays_within_a_memory_limit() {
    let format_record = |row: usize| {
        let fields = Vec::from_iter(
            (0..5000).map(|column| format!("\"k{column}\": {}.5", (row + column) % 7)),
        );
        format!(
            "{{\"{}\": {{{}}}}}\n",
            "x".repeat(100_000),
            fields.join(",")
        )
    };
    let memory_limited_command = build_shell_command(
        ".",
        "ulimit -v 400000; \"$0\" fit - -k 1 -a kmeans --labels -",
    );
    let output = run_with_stdin(
        memory_limited_command,
        String::from_iter((0..3).map(format_record)),
    );
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    assert_eq!(
        output.stdout.iter().filter(|byte| **byte == b'\n').count(),
        4
    );
}
