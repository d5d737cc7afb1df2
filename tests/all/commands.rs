//! Tests the non-interactive commands as a script would use them.

use std::fs;
use std::process::Output;

use serde_json::json;
use tempfile::{TempDir, tempdir};

use crate::support::{
    assert_rejected, build_command, format_csv, make_blobs, run_for_bytes, run_for_json,
    run_for_stdout, run_with_stdin,
};

fn run_in_directory(directory: &TempDir, arguments: &str, input: &str) -> Output {
    let mut command = build_command(arguments);
    command.current_dir(directory);
    run_with_stdin(command, input)
}

/// Runs `fit` with `flags` and returns a temporary directory that contains the model as
/// `m.run_for_json`.
fn create_directory_with_model(flags: &str) -> TempDir {
    let directory = tempdir().unwrap();
    assert!(
        run_in_directory(&directory, &format!("fit {flags} --model m.json"), "")
            .status
            .success()
    );
    directory
}

#[test]
fn fit_describes_the_penguins() {
    insta::assert_snapshot!(run_for_stdout("fit sample:penguins -k 3", ""));
    assert_eq!(
        run_for_stdout("sample:penguins -k 3", ""),
        run_for_stdout("fit sample:penguins -k 3", "")
    );
    assert_eq!(
        run_for_stdout("fit sample:penguins --json", ""),
        run_for_stdout("fit sample:penguins --json", "")
    );
}

#[test]
fn trace_prints_the_calculation_of_each_step() {
    insta::assert_snapshot!(
        "trace_kmeans",
        run_for_stdout("trace sample:eight-points -a kmeans -k 3 --scale none", "")
    );
    insta::assert_snapshot!(
        "trace_art1",
        run_for_stdout("trace sample:four-patterns -a art1 --steps 6", "")
    );
    let steps = run_for_json("trace sample:boxes -a fuzzy-art --steps 2", "");
    assert_eq!(
        (
            steps.as_array().unwrap().len(),
            &steps[1]["step"],
            &steps[1]["phase"]
        ),
        (2, &json!(2), &json!("choose"))
    );
}

#[test]
fn usage_errors_print_one_line_and_exit_with_status_2() {
    let cases = [
        ("fit nowhere.csv", "cannot read nowhere.csv"),
        ("fit sample:irs", "there is no sample \"irs\""),
        ("fit sample:iris -a dbscan", "there is no algorithm"),
        ("fit sample:iris -k 0", "-k must be an integer from 1"),
        (
            "fit sample:iris -a art1 --rho NaN",
            "--rho must be a number from 0 to 1",
        ),
        (
            "fit sample:iris -a kmeans --rho 0.5",
            "kmeans does not use --rho",
        ),
        (
            "fit sample:iris -a fuzzy-art -k 3",
            "fuzzy-art does not use -k",
        ),
        ("fit sample:iris -a fuzzy-art --beta 2", "at most 1"),
        (
            "fit sample:iris -a fuzzy-art --scale none",
            "give --scale range",
        ),
        (
            "fit sample:boxes -a fuzzy-art --scale standard",
            "give --scale range",
        ),
        (
            "fit sample:iris -a som -k 5 --grid 2x3",
            "--grid gives 6 prototypes, but -k asks for 5",
        ),
        (
            "fit sample:eight-points -k 9",
            "k is 9, but the table has only 8 distinct rows",
        ),
        (
            "fit sample:eight-points --start '1,2;3'",
            "as many numbers as the first",
        ),
        (
            "fit sample:eight-points --start 1,2,3",
            "there are 2 features",
        ),
        (
            "fit sample:iris --columns petal",
            "there is no column \"petal\"",
        ),
        (
            "fit sample:iris --labels - --model -",
            "two outputs go to standard output",
        ),
        (
            "fit sample:iris --labels /no/such/folder/out.csv",
            "cannot write",
        ),
        (
            "fit sample:blobs --class 1 --edits 'add 1,1' --columns 1",
            "cannot be both",
        ),
        (
            "fit sample:noise --class 1",
            "has more than 256 distinct values",
        ),
        ("sweep sample:iris -k 3", "leave -k out"),
        ("lesson nothing", "there is no lesson"),
        ("fti sample:iris", "the commands are fit, "),
        ("-k 3 fit sample:iris", "put any command first"),
        ("sample:iris sample:wine", "are not parts of one table"),
    ];
    for (line, expected_message) in cases {
        let output = run_with_stdin(build_command(line), "");
        assert_rejected(&output, expected_message);
        assert_eq!(
            (
                output.stderr.iter().filter(|&&byte| byte == b'\n').count(),
                output.stdout.len()
            ),
            (1, 0),
            "{line}"
        );
    }
}

#[test]
fn repeated_list_flags_accumulate() {
    let result = run_for_json(
        "fit sample:iris -k 2 -k 3 --ignore 3 --ignore 4 --edits 'delete 1' --edits 'delete 1'",
        "",
    );
    assert_eq!(result["features"].as_array().unwrap().len(), 2);
    assert_eq!(result["rows"], 148);
    assert_eq!(result["settings"]["k"], "3");
    assert_eq!(
        run_for_json("fit sample:iris -k 2 --ignore 3-5 --class 5", "")["class"],
        "species"
    );
}

#[test]
fn predict_matches_columns_by_name() {
    let directory = create_directory_with_model("sample:boxes -a fuzzy-art --rho .7 --scale none");
    let labelled = run_in_directory(
        &directory,
        "predict - --model m.json",
        "note;y;x\na;0,3;0,25\nb;5;5\nc;;1\nd;;\n",
    );
    assert_eq!(
        labelled.stdout,
        b"note;y;x;cluster\na;0,3;0,25;1\nb;5;5;unknown\nc;;1;2\nd;;;\n"
    );
    assert_rejected(
        &run_in_directory(&directory, "predict - --model m.json", "x,z\n1,2\n"),
        "the model needs: \"y\"",
    );
}

#[test]
fn predict_output_equals_fit_output_across_chunks() {
    let directory = tempdir().unwrap();
    let rows = format_csv(&make_blobs(
        &vec![vec![0.0, 0.0], vec![5.0, 1.0]],
        110_000,
        1,
    ));
    let table: String = rows
        .lines()
        .enumerate()
        .map(|(line, text)| {
            format!(
                "{text},{}\r\n",
                if line % 3 == 1 {
                    "\"two\nlines\""
                } else {
                    "one"
                }
            )
        })
        .collect();
    fs::write(directory.path().join("t.csv"), table + ",,Total\r\n").unwrap();
    let fitted = run_in_directory(
        &directory,
        "fit t.csv -a kmeans -k 2 --model m.json --labels -",
        "",
    )
    .stdout;
    assert!(
        fitted.len() > 10_000_000
            && fitted == run_in_directory(&directory, "predict t.csv --model m.json", "").stdout
    );
}

#[test]
fn art_resumes_from_a_model_and_kmeans_from_a_prototype_table() {
    let directory = create_directory_with_model("sample:boxes -a fuzzy-art --rho .7 --scale none");
    let resumed = run_in_directory(
        &directory,
        "fit - --start m.json --labels -",
        "y,x\n0.2,0.2\n0.1,3\n0.8,0.75\n",
    );
    assert_eq!(
        resumed.stdout,
        b"y,x,cluster\n0.2,0.2,1\n0.1,3,3\n0.8,0.75,2\n"
    );
    let first_labelled = run_in_directory(
        &directory,
        "fit sample:iris -a refined -k 4 --prototypes p.csv --labels -",
        "",
    )
    .stdout;
    assert_eq!(
        run_in_directory(
            &directory,
            "fit sample:iris -a kmeans --start p.csv --labels -",
            ""
        )
        .stdout,
        first_labelled
    );
}

#[test]
fn corrupt_or_newer_model_is_rejected() {
    let directory = create_directory_with_model("sample:boxes -k 2");
    let valid_model = fs::read_to_string(directory.path().join("m.json")).unwrap();
    let cases = [
        (
            valid_model.replace("\"version\": 2", "\"version\": 3"),
            "format version 3, newer",
        ),
        (
            valid_model[..valid_model.len() / 2].into(),
            "the model is damaged",
        ),
        (
            valid_model.replace(
                "\"kind\": \"nearest\"",
                "\"kind\": \"boxes\", \"rho\": 0.5, \"alpha\": 1",
            ),
            "do not fit its features",
        ),
        (
            valid_model.replace("\"shrink\": 1.0", "\"shrink\": 0"),
            "scale is out of range",
        ),
        ("{\"a\": 1}".into(), "not an alike model"),
    ];
    for (model, expected_message) in cases {
        fs::write(directory.path().join("m.json"), model).unwrap();
        assert_rejected(
            &run_in_directory(&directory, "predict sample:boxes --model m.json", ""),
            expected_message,
        );
    }
}

#[test]
fn lesson_errors_report_their_line_number() {
    let cases = [
        ("settings = '-a art1 --rho 7'", "line 6: --rho must be"),
        ("settings = '-a art1 -k 3'", "line 6: art1 does not use -k"),
        ("step = -1", "line 6: a step is"),
        ("view = 'plots'", "line 6: --view must be"),
        ("data = 'gone.csv'", "line 6: there is no file"),
        ("captoin = 'x'", "line 6: unknown field"),
        ("step = ", "line 6"),
    ];
    let directory = tempdir().unwrap();
    for (line, expected_message) in cases {
        fs::write(
            directory.path().join("l.toml"),
            format!("[[page]]\ncaption = 'Zażółć'\ndata = 'sample:iris'\n[[page]]\ncaption = 'b'\n{line}\n"),
        )
        .unwrap();
        assert_rejected(
            &run_in_directory(&directory, "lesson l.toml", ""),
            expected_message,
        );
    }
    fs::write(directory.path().join("l.toml"), "version = 3\nnew = 1\n").unwrap();
    assert_rejected(
        &run_in_directory(&directory, "lesson l.toml", ""),
        "not 3; upgrade",
    );
}

#[cfg(unix)]
#[test]
fn inputs_are_never_overwritten_and_outputs_are_written_atomically() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let directory = tempdir().unwrap();
    let path = |name: &str| directory.path().join(name);
    fs::write(path("in.csv"), "x\n1\n9\n").unwrap();
    symlink("in.csv", path("soft.csv")).unwrap();
    fs::hard_link(path("in.csv"), path("hard.csv")).unwrap();
    for line in [
        "fit in.csv --labels in.csv",
        "fit in.csv --model soft.csv",
        "fit soft.csv --labels hard.csv",
        "plot in.csv --svg ./in.csv",
        "fit sample:iris --start in.csv --labels in.csv",
    ] {
        assert_rejected(&run_in_directory(&directory, line, ""), "never overwritten");
    }
    assert_eq!(fs::read(path("in.csv")).unwrap(), b"x\n1\n9\n");

    fs::write(path("out.csv"), "old").unwrap();
    fs::set_permissions(path("out.csv"), fs::Permissions::from_mode(0o640)).unwrap();
    let mut size_limited_command = std::process::Command::new("sh");
    size_limited_command
        .args([
            "-c",
            "trap '' XFSZ; ulimit -f 1; exec \"$0\" fit sample:iris --labels out.csv",
            crate::support::BINARY,
        ])
        .current_dir(&directory);
    assert_rejected(
        &run_with_stdin(size_limited_command, ""),
        "cannot write out.csv",
    );
    assert_eq!(
        (
            fs::read(path("out.csv")).unwrap(),
            fs::read_dir(&directory).unwrap().count()
        ),
        (b"old".into(), 4)
    );
    run_in_directory(&directory, "fit in.csv -k 1 --labels out.csv", "");
    assert_eq!(
        (
            fs::read(path("out.csv")).unwrap(),
            fs::metadata(path("out.csv")).unwrap().permissions().mode() & 0o777
        ),
        (b"x,cluster\n1,1\n9,1\n".into(), 0o640)
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_and_a_closed_pipe_is_not() {
    let directory = create_directory_with_model("sample:iris");
    for line in [
        "fit sample:iris",
        "fit sample:iris --json",
        "fit sample:iris --labels -",
        "predict sample:iris --model m.json",
        "trace sample:iris",
        "plot sample:iris",
        "completions bash",
        "man",
        "--help",
    ] {
        assert_rejected(
            &build_command(line)
                .current_dir(&directory)
                .stdout(fs::File::create("/dev/full").unwrap())
                .output()
                .unwrap(),
            "No space left",
        );
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = build_command(line)
            .current_dir(&directory)
            .stdout(writer)
            .output()
            .unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{line}"
        );
    }
}

#[test]
fn input_text_is_escaped_in_every_output() {
    let table = "=cmd|' /C calc'!A0,<b>&\u{1b}[2J\u{9b},kind\n1,2,\u{1b}]0;x\u{7}\n2,1.5,<script>\n9,8,\u{1b}]0;x\u{7}\n8,9,<script>\n5,\u{1b}[5m,a\n";
    for line in [
        "fit - -k 2",
        "fit - -k 2 --json",
        "trace - -k 2",
        "sweep -",
        "plot - --colour class",
        "plot - --colour class --svg -",
        "fit - --prototypes -",
        "fit - --columns \u{1b}c",
        "fit - --\u{1b}c",
    ] {
        let printed_text = run_with_stdin(build_command(line), table);
        let printed_text =
            String::from_utf8([printed_text.stdout, printed_text.stderr].concat()).unwrap();
        assert!(
            !printed_text.contains(|c: char| c.is_control() && c != '\n'),
            "{line}: {printed_text:?}"
        );
    }
    let svg = run_for_stdout("plot - --colour class --svg -", table);
    assert!(
        svg.contains("&lt;script&gt;")
            && svg.contains("&lt;b&gt;&amp;")
            && !svg.contains("<script")
    );
    assert!(run_for_stdout("fit - --prototypes -", table).starts_with("cluster,rows,'=cmd"));
}

#[test]
fn output_is_ascii_in_the_c_locale() {
    for line in [
        "fit sample:penguins",
        "trace sample:boxes -a fuzzy-art",
        "sweep sample:iris",
        "plot sample:iris -a fuzzy-art",
        "--help",
        "lesson art1",
        "fit tests/fixtures/inputs/utf-16.txt --json",
    ] {
        let output = build_command(line).env("LC_ALL", "C").output().unwrap();
        assert!(
            output.status.success() && output.stdout.is_ascii() && output.stderr.is_ascii(),
            "{line}"
        );
    }
}

#[test]
fn timings_completions_and_man_page_are_printed() {
    let timings =
        String::from_utf8(run_with_stdin(build_command("fit sample:iris --timings"), "").stderr)
            .unwrap();
    assert_eq!(
        timings.replace(|c: char| c.is_ascii_digit(), ""),
        "timings: read=. train=. write=.\n"
    );
    assert!(run_for_stdout("completions zsh", "").contains("fuzzy-art"));
    let manual = String::from_utf8(run_for_bytes("man", "")).unwrap();
    assert!(
        manual.contains(".TH alike") && manual.contains("PageDown") && manual.contains("labels")
    );
    assert!(manual.contains("alike predict: ") && !manual.contains("(1)"));
}
