//! Tests `predict`: a model parses new tables like its training table, converts units, or reports
//! an error.

use std::process::Output;

use alike::{Label, Model};
use tempfile::TempDir;

use crate::support::{assert_rejected, build_command, run_with_stdin, start_run};

/// A temporary directory that contains a two-cluster k-means model as `m.json`.
struct SavedModel(TempDir);

impl SavedModel {
    fn fit(table: &str, flags: &str) -> Self {
        let saved_model = Self(tempfile::tempdir().unwrap());
        let fitted = saved_model.run_command(
            &format!("fit - -a kmeans -k 2 --model m.json {flags}"),
            table,
        );
        assert!(
            fitted.status.success(),
            "{}",
            String::from_utf8_lossy(&fitted.stderr)
        );
        saved_model
    }

    fn run_command(&self, arguments: &str, table: &str) -> Output {
        let mut command = build_command(arguments);
        command.current_dir(&self.0);
        run_with_stdin(command, table)
    }

    fn predict(&self, table: &str) -> Output {
        self.run_command("predict - --model m.json", table)
    }

    /// Runs `predict` on `table` and returns the last character of each output line. The header
    /// gives `r`, from `cluster`.
    #[track_caller]
    fn predict_labels(&self, table: &str) -> String {
        let labelled = self.predict(table);
        assert!(
            labelled.status.success(),
            "{}",
            String::from_utf8_lossy(&labelled.stderr)
        );
        String::from_utf8(labelled.stdout)
            .unwrap()
            .lines()
            .filter_map(|line| line.chars().last())
            .collect()
    }
}

#[test]
fn units_are_converted_or_rejected() {
    let saved_model = SavedModel::fit(
        "size,price\n10 cm,$5\n11 cm,$5.5\n100 cm,$5\n101 cm,$5.5\n",
        "--scale none",
    );
    assert_eq!(
        saved_model.predict_labels("size,price\n100 mm,5\n1 m,5 USD\n4 in,$5\n99,$5\n"),
        "r1212"
    );
    assert_rejected(
        &saved_model.predict("size,price\n100 kg,5\n"),
        "line 2: \"100 kg\" does not convert to \"size\"",
    );
    assert_rejected(
        &saved_model.predict("size,price\n10,€5\n"),
        "as it was in the training data, in $",
    );
    assert_rejected(
        &SavedModel::fit("size\n10\n100\n", "").predict("size\n100 mm\n"),
        "with no unit",
    );

    let continued = saved_model.run_command(
        "fit - --start m.json --prototypes -",
        "size,price\n100 mm,$5\n1000 mm,$6\n",
    );
    assert_eq!(
        continued.stdout,
        b"cluster,rows,size,price\n1,1,10,5\n2,1,100,6\n"
    );
    assert_rejected(
        &saved_model.run_command("fit - --start m.json", "size,price\n1 kg,$5\n9 kg,$6\n"),
        "does not convert",
    );
}

#[test]
fn every_chunk_of_a_stream_uses_the_same_number_format() {
    let filler = "-".repeat(1000);
    let repeat_row = |cell: &str| format!("{cell};{filler}\n").repeat(4500);
    let saved_model = SavedModel::fit("size;note\n1,5 cm;a\n1400 cm;b\n", "");
    let labels = saved_model.predict_labels(&format!(
        "size;note\n{}{}{}",
        repeat_row("2,5 cm"),
        repeat_row("1.200"),
        repeat_row("1200 mm")
    ));
    assert!(
        labels
            == format!(
                "r{}",
                ["1", "2", "1"].map(|label| label.repeat(4500)).concat()
            )
    );
    let conflicting = saved_model.predict(&format!(
        "size;note\n{}{}",
        repeat_row("1.200"),
        repeat_row("1.25")
    ));
    assert_rejected(&conflicting, "give --decimal");
}

#[test]
fn ambiguous_decimal_separator_is_taken_from_the_model() {
    let saved_model = SavedModel::fit("a;b\n1,200;1\n9;1\n", "--decimal . --columns a");
    assert_eq!(saved_model.predict_labels("a;b\n1,100;1\n"), "r1");
    assert_eq!(saved_model.predict_labels("a;b\n1,5;1\n1,100;1\n"), "r22");
}

#[test]
fn headerless_input_is_matched_by_column_position() {
    let saved_model = SavedModel::fit("id,x,y,kind\n1,1.5,1,a\n2,1,2,a\n3,9,8.5,b\n4,8,9,b\n", "");
    assert_eq!(saved_model.predict_labels("7,9,9,b\n8,1,1,a\n"), "21");
    assert_eq!(saved_model.predict_labels("7,1,1,new\n"), "1");
    assert_eq!(saved_model.predict_labels("9,9\n1,1\n"), "21");
    assert_rejected(
        &saved_model.predict("7,9,9\n8,1,1\n"),
        "it has 3 columns and no header line",
    );
    assert_rejected(
        &saved_model.predict("id,p,q,kind\n7,9,9,b\n"),
        "lacks 2 columns",
    );

    let categorical_model = SavedModel::fit(
        "colour,shape\nred,round\nred,round\nblue,flat\nblue,flat\n",
        "",
    );
    assert_eq!(
        categorical_model.predict_labels("blue,flat\nred,round\n"),
        "21"
    );
    assert_rejected(
        &categorical_model.predict("hue,form\nblue,flat\nred,round\n"),
        "lacks 2 columns",
    );
    assert_rejected(
        &SavedModel::fit("1.5,2\n8,9.5\n", "").predict("77,1.5,2\n78,8,9.5\n"),
        "no header line",
    );
}

#[test]
fn unseen_categories_and_unparsable_values_are_counted_in_notes() {
    let saved_model = SavedModel::fit(
        "x,colour\n1,red\n2,red\n8,blue\n9,blue\n",
        "--columns x,colour --missing mean",
    );
    let notes = saved_model
        .predict("x,colour\n1,red\n2,green\n8,navy\n8,Blue\n9O,blue\n,red\n")
        .stderr;
    assert_eq!(
        String::from_utf8(notes).unwrap(),
        "note: 2 rows with a level that is not in the training data, the first on line 3: \"green\"\n\
         note: 1 row with an invalid value that was imputed, the first on line 6: \"9O\"\n"
    );
}

#[test]
fn model_round_trips_at_every_step() {
    for algorithm in alike::Algorithm::ALL {
        let mut run = start_run("x,y\n1,2\n2,1\n8,9\n9,8\n", &format!("-a {algorithm}")).unwrap();
        for step in 0..3 {
            run.seek(step).unwrap();
            let mut json = Vec::new();
            run.model().write(&mut json).unwrap();
            let model = Model::from_json(&json).unwrap();
            assert_eq!(model, run.model(), "{algorithm} at step {step}");
            assert_eq!(
                model.classify(&[1.0, 2.0]).unwrap() == Label::None,
                model.prototypes().is_empty()
            );
        }
    }
}

#[test]
fn serde_deserialisation_validates_the_model() {
    let valid_json = std::fs::read_to_string("tests/fixtures/golden/v1-kmeans.json").unwrap();
    assert_eq!(
        serde_json::from_str::<Model>(&valid_json).unwrap(),
        Model::from_json(valid_json.as_bytes()).unwrap()
    );
    for corrupt_json in [
        valid_json.replace(
            "\"kind\": \"nearest\"",
            "\"kind\": \"boxes\", \"rho\": 0.5, \"alpha\": 1",
        ),
        valid_json.replace("\"version\": 1", "\"version\": 99"),
    ] {
        assert!(serde_json::from_str::<Model>(&corrupt_json).is_err());
    }
}

#[test]
fn totals_row_is_left_unlabelled_with_a_note() {
    let table = "town,a,b\nAsh,1,2\nElm,2,1\nOak,8,9\nYew,9,8\n";
    let labelled = SavedModel::fit(table, "").predict(&format!("{table}Total,20,20\n"));
    assert!(labelled.stdout.ends_with(b"Total,20,20,\n"));
    assert_eq!(
        String::from_utf8_lossy(&labelled.stderr),
        "note: 1 row of totals left without a label, the first on line 6\n"
    );
}
