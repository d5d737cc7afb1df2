//! Tests reading multiple files, or a directory of partitions, as one table.

use std::process::Output;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{assert_rejected, build_command, join_notes, run_with_stdin};

fn create_files(files: &[(&str, &str)]) -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = directory.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    directory
}

fn run_in_directory(directory: &TempDir, arguments: &str) -> Output {
    let mut command = build_command(arguments);
    command.current_dir(directory.path());
    run_with_stdin(command, "")
}

#[track_caller]
fn get_stdout(directory: &TempDir, arguments: &str) -> String {
    let output = run_in_directory(directory, arguments);
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn fit_inputs(directory: &TempDir, inputs: &str) -> Value {
    serde_json::from_str(&get_stdout(directory, &format!("fit {inputs} -k 1 --json"))).unwrap()
}

#[test]
fn files_of_different_dialects_are_joined_by_column_name() {
    let directory = create_files(&[
        ("a.csv", "width,mass\n1.125,10\n2.5,20\n"),
        ("b.csv", "Mass;Width\n1.000,5;3,5\n40;4,125\n"),
        ("c.json", r#"[{"width": 5.5, "note": "=1"}]"#),
    ]);
    let expected = "width,mass,note,source_file,cluster\n1.125,10,,a.csv,1\n2.5,20,,a.csv,1\n\
                    3.5,\"1,000.5\",,b.csv,1\n4.125,40,,b.csv,1\n5.5,,\"'=1\",c.json,1\n";
    assert_eq!(
        get_stdout(
            &directory,
            "fit a.csv b.csv -k 1 c.json --model m.json --labels -"
        ),
        expected
    );
    assert_eq!(
        get_stdout(&directory, "predict a.csv b.csv c.json --model m.json"),
        expected
    );

    let result = fit_inputs(&directory, "a.csv b.csv c.json");
    assert_eq!(
        (&result["features"], &result["class"]),
        (&json!(["width", "mass"]), &json!(null))
    );
    assert_eq!(result["statistics"]["mass"]["mean"], 267.625);
    assert!(join_notes(&result).contains("c.json: this file lacks \"mass\""));
}

#[test]
fn notes_report_the_source_file_and_its_line_number() {
    let directory = create_files(&[
        (
            "a.csv",
            "x,y,tag\n1.5,2,\"two\nlines\"\n2.5,4,b\n3.5,5,c\n,,Total\n",
        ),
        (
            "b.csv",
            "Export\n\nx,y,tag\n4.5,7,d\n\n5.5,9,e\n6.O,8,f\n7.5,1,g,extra\n",
        ),
    ]);
    let notes = join_notes(&fit_inputs(&directory, "a.csv b.csv"));
    for expected in [
        "a.csv: line 6 is a total",
        "b.csv: line 7: \"6.O\" in \"x\" is not a number",
        "b.csv: skipped 1 row with the wrong number of cells, the first on line 8",
    ] {
        assert!(notes.contains(expected), "{notes}");
    }
}

#[test]
fn directory_is_read_in_natural_order_with_partition_columns() {
    let directory = create_files(&[
        ("data/city=New%20York/part-10.csv", "x\n2.5\n"),
        ("data/city=New%20York/part-2.csv", "x\n1.5\n"),
        ("data/city=Oslo/part-0.csv", "x\n4.5\n"),
        ("data/city=Oslo/part-1.csv", ""),
        ("data/_SUCCESS", ""),
        ("data/README.md", "About"),
    ]);
    assert_eq!(
        get_stdout(&directory, "fit data -k 1 --labels -"),
        "x,city,source_file,cluster\n1.5,New York,city=New%20York/part-2.csv,1\n\
         2.5,New York,city=New%20York/part-10.csv,1\n4.5,Oslo,city=Oslo/part-0.csv,1\n"
    );
    assert!(join_notes(&fit_inputs(&directory, "data")).ends_with("and not \"README.md\""));
}

#[test]
fn output_cannot_overwrite_an_input_or_enter_the_input_directory() {
    let directory = create_files(&[("data/a.csv", "x\n1.5\n2.5\n"), ("data/b.csv", "x\n4.5\n")]);
    for (line, expected) in [
        (
            "fit data/a.csv data/b.csv --labels data/b.csv",
            "is an input",
        ),
        ("fit data --model data/b.csv", "is an input"),
        ("fit data --labels data/out.csv", "would be read as a part"),
    ] {
        assert_rejected(&run_in_directory(&directory, line), expected);
    }
}

#[test]
fn files_with_different_columns_are_rejected() {
    let directory = create_files(&[
        ("a.csv", "x,y,z\n1,2,3\n"),
        ("b.csv", "x,p,q\n1,2,3\n"),
        ("empty/notes.md", ""),
    ]);
    assert_rejected(
        &run_in_directory(&directory, "fit a.csv b.csv"),
        "\"a.csv\" and \"b.csv\" are not parts of one table",
    );
    assert_rejected(&run_in_directory(&directory, "fit empty"), "holds no table");
    assert_rejected(
        &run_in_directory(&directory, "fit a.csv absent.csv"),
        "cannot read absent.csv",
    );
}

#[test]
fn files_with_different_header_units_are_rejected() {
    let directory = create_files(&[
        ("a.csv", "x,y\nkg,m\n1.5,2\n2.5,4\n3,3\n"),
        ("b.csv", "x,y\ng,m\n1500,2\n2500,4\n3000,1\n"),
    ]);
    assert_rejected(
        &run_in_directory(&directory, "fit a.csv b.csv"),
        "alike: b.csv: column \"x\" is in \"g\", and in \"kg\" in an earlier file",
    );
}

#[test]
fn concatenated_files_with_different_headers_are_rejected() {
    for (second_header, is_rejected) in [
        ("mass,width", true),
        ("width,mass,age", true),
        ("\"width\",\"mass\"", false),
    ] {
        let output = run_with_stdin(
            build_command("fit - -k 1 --json"),
            format!("width,mass\n1.5,7\n2.5,8\n{second_header}\n9,3.5\n"),
        );
        if is_rejected {
            assert_rejected(
                &output,
                "line 4 repeats the header with other columns or in another order",
            );
        } else {
            assert_eq!(
                serde_json::from_slice::<Value>(&output.stdout).unwrap()["rows"],
                3
            );
        }
    }
}
