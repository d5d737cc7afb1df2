//! Shared test helpers: data generators, command runners and assertions.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use alike::{Label, Run, Settings, Table};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

pub type Rows = Vec<Vec<f64>>;

pub const BINARY: &str = env!("CARGO_BIN_EXE_alike");

pub fn create_rng(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// Samples an approximately standard normal value, as the sum of 12 uniform values minus 6.
pub fn sample_normal(rng: &mut Xoshiro256PlusPlus) -> f64 {
    (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0
}

/// Generates `rows_per_blob` rows around each centre, with a standard deviation of 1. Rows
/// alternate between the centres.
pub fn make_blobs(centres: &Rows, rows_per_blob: usize, seed: u64) -> Rows {
    let mut rng = create_rng(seed);
    (0..rows_per_blob * centres.len())
        .map(|row| {
            centres[row % centres.len()]
                .iter()
                .map(|x| x + sample_normal(&mut rng))
                .collect()
        })
        .collect()
}

/// Formats each row as comma-separated values and joins the rows with `row_separator`.
pub fn join_rows(rows: &Rows, row_separator: &str) -> String {
    rows.iter()
        .map(|row| {
            row.iter()
                .map(|value| format!("{value:?}"))
                .collect::<Vec<_>>()
                .join(",")
        })
        .collect::<Vec<_>>()
        .join(row_separator)
}

/// Formats `rows` as CSV with the header `v0,v1,…`.
pub fn format_csv(rows: &Rows) -> String {
    format!(
        "{}\n{}\n",
        (0..rows[0].len())
            .map(|column| format!("v{column}"))
            .collect::<Vec<_>>()
            .join(","),
        join_rows(rows, "\n")
    )
}

/// Parses `text` as a table and creates a run with the command-line `flags`, at step 0.
pub fn start_run(text: impl Into<Vec<u8>>, flags: &str) -> alike::Result<Run> {
    let settings: Settings = flags.parse()?;
    Run::new(Table::parse(text, &settings)?, &settings)
}

/// Creates a run on numeric `rows`, with every column as a feature.
pub fn start_run_on_rows(rows: &Rows, flags: &str) -> Run {
    start_run(
        format_csv(rows),
        &format!("{flags} --columns 1-{}", rows[0].len()),
    )
    .unwrap()
}

pub fn finish_run(mut run: Run) -> Run {
    run.finish().unwrap();
    run
}

/// Returns each row's 1-based cluster number, or 0 if it has no cluster.
pub fn get_labels(run: &mut Run) -> Vec<usize> {
    run.labels()
        .unwrap()
        .into_iter()
        .map(|label| {
            if let Label::Cluster(number) = label {
                number
            } else {
                0
            }
        })
        .collect()
}

/// Returns the `labels` of `fit --json`, with 0 for a row that has no cluster.
pub fn get_json_labels(result: &Value) -> Vec<usize> {
    let labels = result["labels"].as_array().unwrap().iter();
    labels
        .map(|label| label.as_u64().unwrap_or(0) as usize)
        .collect()
}

/// Returns the pair-counting Jaccard index: the row pairs that share a cluster in both labellings,
/// divided by those that do in either.
pub fn compute_pair_jaccard(actual: &[usize], expected: &[usize]) -> f64 {
    let pairs = (0..expected.len()).flat_map(|row| (0..row).map(move |other| (row, other)));
    let is_same_cluster = pairs.map(|(a, b)| [actual[a] == actual[b], expected[a] == expected[b]]);
    let count = |predicate: fn(&[bool; 2]) -> bool| {
        is_same_cluster.clone().filter(predicate).count() as f64
    };
    count(|[a, b]| *a && *b) / count(|[a, b]| *a || *b)
}

/// Asserts that two matrices have the same shape and agree within `tolerance`, which is relative
/// for expected magnitudes above 1 and absolute otherwise.
#[track_caller]
pub fn assert_close<A: AsRef<[f64]> + std::fmt::Debug, B: AsRef<[f64]> + std::fmt::Debug>(
    actual: &[A],
    expected: &[B],
    tolerance: f64,
) {
    let is_close = |(a, b): (&A, &B)| {
        a.as_ref().len() == b.as_ref().len()
            && a.as_ref()
                .iter()
                .zip(b.as_ref())
                .all(|(a, b)| (a - b).abs() <= tolerance * b.abs().max(1.0))
    };
    assert!(
        actual.len() == expected.len() && actual.iter().zip(expected).all(is_close),
        "{actual:?} is not {expected:?}"
    );
}

/// Builds an `alike` command from shell-quoted `arguments`, with a fixed locale and terminal type.
pub fn build_command(arguments: &str) -> Command {
    let mut command = Command::new(BINARY);
    command
        .args(shlex::split(arguments).unwrap())
        .env("LC_ALL", "C.UTF-8")
        .env("TERM", "xterm")
        .env_remove("NO_COLOR");
    command
}

/// Builds a command that runs the shell `script` in `directory`, with the `alike` binary as `$0`.
pub fn build_shell_command(directory: impl AsRef<std::path::Path>, script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", script, BINARY])
        .current_dir(directory)
        .env("LC_ALL", "C.UTF-8")
        .env("TERM", "xterm");
    shell
}

pub fn run_with_stdin(mut command: Command, input: impl Into<Vec<u8>>) -> Output {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut pipe, input) = (child.stdin.take().unwrap(), input.into());
    std::thread::spawn(move || pipe.write_all(&input));
    child.wait_with_output().unwrap()
}

/// Runs `alike` with `input` on stdin, asserts that it succeeds, and returns its stdout.
#[track_caller]
pub fn run_for_bytes(arguments: &str, input: impl Into<Vec<u8>>) -> Vec<u8> {
    let output = run_with_stdin(build_command(arguments), input);
    assert!(
        output.status.success(),
        "{arguments}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

/// Like [`run_for_bytes`], but decodes stdout as UTF-8.
#[track_caller]
pub fn run_for_stdout(arguments: &str, input: impl Into<Vec<u8>>) -> String {
    String::from_utf8(run_for_bytes(arguments, input)).unwrap()
}

/// Runs `alike` with `--json` appended, asserts that it succeeds, and parses its stdout.
#[track_caller]
pub fn run_for_json(arguments: &str, input: impl Into<Vec<u8>>) -> Value {
    serde_json::from_slice(&run_for_bytes(&format!("{arguments} --json"), input)).unwrap()
}

/// Returns the `notes` of `fit --json`, one per line.
pub fn join_notes(result: &Value) -> String {
    let notes = result["notes"].as_array().unwrap().iter();
    Vec::from_iter(notes.filter_map(Value::as_str)).join("\n")
}

/// Asserts that the labels of `fit --json` match `cluster_count` clusters that alternate from row
/// to row.
#[track_caller]
pub fn assert_alternating_clusters(result: &Value, cluster_count: usize) {
    let labels = get_json_labels(result);
    let expected = Vec::from_iter((0..labels.len()).map(|row| row % cluster_count));
    let score = compute_pair_jaccard(&labels, &expected);
    assert!(score > 0.95, "the pair-counting Jaccard index is {score}");
}

/// Asserts that the command exited with status 2 and that its stderr contains `expected_message`.
#[track_caller]
pub fn assert_rejected(output: &Output, expected_message: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(2) && message.contains(expected_message),
        "{:?}: {message:?} lacks {expected_message:?}",
        output.status
    );
}

/// Returns a deterministic proptest configuration that runs `case_count` cases.
pub fn build_proptest_config(case_count: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: case_count,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Default::default()
    }
}
