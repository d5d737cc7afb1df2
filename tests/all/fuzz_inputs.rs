//! Mutation fuzzing: corrupt tables, models and `--start` values give a result or an error, never a
//! panic.

use alike::{Algorithm, Extras, Key, Model, Run, Settings, Table};
use rand::RngExt;

use crate::support::{create_rng, finish_run, start_run};
use crate::workbook_writers::{Cell, Style, WRITERS};

const REPLACEMENT_TOKENS: [&str; 16] = [
    ",", ";", "\t", " ", "\n", "\r", "\"", "'", "#", "-", ".", "0", "1e308", "1e-320", "NA", "é",
];

/// Yields `count` copies of `original`, each with one to four random byte ranges replaced by a
/// token.
fn generate_splice_mutations(original: &[u8], count: u64) -> impl Iterator<Item = Vec<u8>> {
    (0..count).map(move |seed| {
        let (mut rng, mut bytes) = (create_rng(seed), original.to_vec());
        for _ in 0..rng.random_range(1..5) {
            let offset = rng.random_range(0..=bytes.len());
            let end = bytes
                .len()
                .min(offset + [0, 1, 3, 400][rng.random_range(0..4)]);
            bytes.splice(
                offset..end,
                REPLACEMENT_TOKENS[rng.random_range(0..REPLACEMENT_TOKENS.len())].bytes(),
            );
        }
        bytes
    })
}

/// Finishes `run` and asserts that its model reloads with finite prototypes. Returns `false` if the
/// input was rejected or a note is empty.
fn check_fit_is_valid(run: alike::Result<Run>) -> bool {
    let Ok(mut run) = run else { return false };
    run.step().unwrap();
    let (mut run, mut saved) = (finish_run(run), Vec::new());
    run.write_labelled(&mut Vec::new()).unwrap();
    run.model().write(&mut saved).unwrap();
    assert!(
        Model::from_json(&saved)
            .unwrap()
            .prototypes()
            .concat()
            .iter()
            .all(|value| value.is_finite())
    );
    run.dataset()
        .notes()
        .iter()
        .all(|note| !note.to_string().is_empty())
}

#[test]
fn mutated_text_tables_never_panic() {
    let mut result_count = 0;
    for file in std::fs::read_dir("tests/fixtures/inputs").unwrap() {
        for (bytes, algorithm) in
            generate_splice_mutations(&std::fs::read(file.unwrap().path()).unwrap(), 70)
                .zip(Algorithm::ALL.iter().cycle())
        {
            result_count += usize::from(check_fit_is_valid(start_run(
                bytes,
                &format!("-a {algorithm} --epochs 2"),
            )));
        }
    }
    assert!(result_count > 1000);
}

#[test]
fn mutated_files_of_every_format_never_panic() {
    let mut result_count = 0;
    for file in std::fs::read_dir("tests/fixtures/messy").unwrap() {
        let original = std::fs::read(file.unwrap().path()).unwrap();
        for bytes in
            generate_splice_mutations(&original, 20).chain(generate_byte_overwrites(&original, 40))
        {
            result_count += usize::from(check_fit_is_valid(start_run(
                bytes,
                "-a kmeans -k 2 --epochs 2",
            )));
        }
    }
    assert!(result_count > 500);
}

/// Yields `count` copies of `original`, each with one to three random bytes overwritten. Binary
/// formats store lengths and offsets, so only mutations that keep the length reach deep into their
/// parsers.
fn generate_byte_overwrites(original: &[u8], count: u64) -> impl Iterator<Item = Vec<u8>> {
    (0..count).map(move |seed| {
        let (mut rng, mut bytes) = (create_rng(seed), original.to_vec());
        for _ in 0..rng.random_range(1..4) {
            bytes[rng.random_range(0..original.len())] = rng.random();
        }
        bytes
    })
}

#[test]
fn mutated_typed_files_never_panic() {
    let mut result_count = 0;
    let grid = [[1.5, 0.05], [2.5, 0.25], [4.0, 0.5]].map(|[size, rate]| {
        vec![
            Cell::Number(size, Style::General),
            Cell::Number(rate, Style::Percent),
        ]
    });
    let parquet_files = ["pandas", "arrow"]
        .map(|name| std::fs::read(format!("tests/fixtures/typed/{name}.parquet")).unwrap());
    let documents = [
        r#"{"x": {"a": 1, "b": 2}, "y": {"a": 3, "b": 5}}"#,
        r#"{"a": {"columns": ["x"], "index": [3, 1], "data": [[1], [2]]}, "b": [{"x": 1}]}"#,
    ];
    let files = WRITERS
        .iter()
        .map(|(_, write)| write(&grid))
        .chain(parquet_files)
        .chain(documents.map(Vec::from));
    for original in files {
        for bytes in generate_splice_mutations(&original, 100)
            .chain(generate_byte_overwrites(&original, 300))
        {
            result_count += usize::from(check_fit_is_valid(start_run(
                bytes,
                "-a kmeans -k 2 --epochs 2",
            )));
        }
    }
    assert!(result_count > 300, "{result_count}");
}

#[test]
fn invalid_byte_and_its_escape_sequence_give_a_valid_model() {
    assert!(check_fit_is_valid(start_run(
        b"a,b\n1,\xbf\n2,\\xbf\n3,c\n",
        "-k 1 --columns a,b"
    )));
}

#[test]
fn mutated_version_1_models_never_panic() {
    let mut result_count = 0;
    for algorithm in ["kmeans", "kohonen", "som", "art1", "fuzzy-art"] {
        for model in generate_splice_mutations(
            &std::fs::read(format!("tests/fixtures/golden/v1-{algorithm}.json")).unwrap(),
            3000,
        )
        .filter_map(|bytes| Model::from_json(&bytes).ok())
        {
            result_count += usize::from(
                model
                    .label_table("sample:boxes", &Settings::new(), &mut Vec::new())
                    .is_ok(),
            );
        }
    }
    assert!(result_count > 100);
}

#[test]
fn mutated_version_2_models_never_panic() {
    let mut result_count = 0;
    for rule in ["nearest", "output", "bits", "boxes", "likeliest", "joined"] {
        let original = std::fs::read(format!("tests/fixtures/golden/v2-{rule}.json")).unwrap();
        for model in generate_splice_mutations(&original, 600)
            .filter_map(|bytes| Model::from_json(&bytes).ok())
        {
            let labelled = model.label_table_with(
                Extras::Scores,
                "tests/fixtures/golden/v2-table.csv",
                &Settings::new(),
                &mut Vec::new(),
            );
            result_count += usize::from(labelled.is_ok());
        }
    }
    assert!(result_count > 50, "{result_count}");
}

#[test]
fn mutated_start_values_never_panic() {
    let mut result_count = 0;
    for (bytes, algorithm) in generate_splice_mutations(b"0.1,0.2;(0.5, 0.6);1,0", 3000)
        .zip(Algorithm::ALL.iter().cycle())
    {
        let settings = format!("-a {algorithm} --epochs 2")
            .parse::<Settings>()
            .unwrap()
            .with(Key::Start, String::from_utf8_lossy(&bytes))
            .unwrap();
        result_count += usize::from(check_fit_is_valid(Run::new(
            Table::read("sample:boxes", &settings).unwrap(),
            &settings,
        )));
    }
    assert!(result_count > 100);
}
