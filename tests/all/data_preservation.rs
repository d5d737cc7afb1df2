//! Tests that parsing and preprocessing neither change nor drop valid data.

use rand::RngExt;
use serde_json::{Value, json};

use crate::support::{
    assert_alternating_clusters, assert_close, create_rng, format_csv, join_notes, make_blobs,
    run_for_json, run_for_stdout, sample_normal,
};
use crate::text_formats::parse_feature_values;

fn build_table(
    header: &str,
    row_count: usize,
    mut build_row: impl FnMut(usize) -> String,
) -> String {
    format!(
        "{header}\n{}",
        String::from_iter((0..row_count).map(|row| build_row(row) + "\n"))
    )
}

fn get_role<'a>(result: &'a Value, name: &str) -> &'a str {
    let mut columns = result["columns"].as_array().unwrap().iter();
    columns.find(|column| column["name"] == name).unwrap()["role"]
        .as_str()
        .unwrap()
}

#[test]
fn a_cluster_without_values_in_a_column_stays_one_cluster() {
    for (seed, (feature_count, rows_per_blob, keep_interval)) in (0..).zip([
        (3, 200, usize::MAX),
        (3, 30, usize::MAX),
        (5, 150, usize::MAX),
        (3, 300, 20),
    ]) {
        let centres = [0.0, 12.0, 30.0].iter().zip([0.0, 15.0, 4.0]);
        let centres = centres.map(|(&first, rest)| {
            (0..feature_count)
                .map(|column| if column % 2 == 0 { first } else { rest })
                .collect()
        });
        let mut rows = make_blobs(&centres.collect(), rows_per_blob, seed);
        for (index, row) in rows.iter_mut().skip(2).step_by(3).enumerate() {
            if (index + 1) % keep_interval != 0 {
                row[1] = f64::NAN;
            }
        }
        let result = run_for_json("fit -", format_csv(&rows));
        assert_alternating_clusters(&result, 3);
        assert!(
            result["odd_count"].as_u64().unwrap() < rows_per_blob as u64 / 10,
            "{feature_count} columns"
        );
    }
}

#[test]
fn missing_values_in_the_tail_of_unimodal_data_create_no_cluster() {
    let mut rng = create_rng(7);
    let rows = Vec::from_iter((0..900).map(|_| {
        let shared = sample_normal(&mut rng);
        let mut row = Vec::from_iter((0..3).map(|_| shared + sample_normal(&mut rng)));
        if row[0] > 0.8 {
            row[1] = f64::NAN;
        }
        row
    }));
    assert_eq!(
        run_for_json("fit -", format_csv(&rows))["structure"],
        "none"
    );
}

#[test]
fn large_value_that_follows_a_trend_is_not_a_missing_value_code() {
    let mut rng = create_rng(1);
    let table = build_table("seats,usage", 400, |row| {
        let seats = [1.0, 2.0, 3.0, 4.0, 9.0][row % 5];
        format!(
            "{seats},{:.1}",
            10.0 * seats + 3.0 * sample_normal(&mut rng)
        )
    });
    let result = run_for_json("fit - -k 1", table);
    assert_eq!(
        result["statistics"]["seats"]["count"],
        400,
        "{}",
        join_notes(&result)
    );
}

#[test]
fn nine_is_not_a_missing_value_code_in_a_price_column() {
    for (name, sign, expected_count) in [
        ("unit_price", "", 100),
        ("paid", "$", 100),
        ("answer", "", 80),
    ] {
        let table = build_table(name, 100, |row| {
            format!("{sign}{}", [1, 2, 3, 5, 9][row % 5])
        });
        assert_eq!(
            run_for_json("fit - -k 1", table)["statistics"][name]["count"],
            expected_count,
            "{name}"
        );
    }
}

#[test]
fn feet_and_inches_are_lengths_and_minutes_and_seconds_are_durations() {
    let heights = "height,mass\n5'10\",70\n6',81\n4' 11\",52\n165.1 cm,60\n6'2\",90\n";
    assert_close(
        &parse_feature_values(heights, "--columns 1"),
        &[[70.0], [72.0], [59.0], [65.0], [74.0]],
        1e-9,
    );
    let laps = "lap,mass\n5'10\",70\n3'45\",81\n4'31\",52\n6'02\",60\n5'59\",66\n";
    assert_close(
        &parse_feature_values(laps, "--columns 1"),
        &[[310.0], [225.0], [271.0], [362.0], [359.0]],
        1e-9,
    );
}

#[test]
fn the_first_question_of_a_survey_is_a_feature() {
    for names in [
        "transport,diet,holiday",
        "How do you travel?,diet,age2",
        "q1,q2,age2",
        "Do you drive,diet,age2",
    ] {
        let mut rng = create_rng(2);
        let table = build_table(&format!("age,{names}"), 300, |row| {
            let age = 25.0 + 20.0 * (row % 3) as f64 + 3.0 * sample_normal(&mut rng);
            let last = if names.ends_with("age2") {
                format!("{:.1}", age + 9.0 * sample_normal(&mut rng))
            } else {
                ["sea", "city", "hills"][row % 3].into()
            };
            format!(
                "{age:.0},{},{},{last}",
                ["bike", "car", "bus"][row % 3],
                ["vegan", "mixed", "fish"][row % 3]
            )
        });
        let result = run_for_json("fit -", table);
        assert_eq!(result["class"], json!(null), "{names}");
        assert_eq!(result["columns"][1]["role"], "feature", "{names}");
    }
}

#[test]
fn refit_ignores_previously_appended_label_and_score_columns() {
    let table = format_csv(&make_blobs(&vec![vec![0.0, 0.0], vec![9.0, 9.0]], 100, 3));
    let once = run_for_stdout("fit - -k 70 -a kmeans --scores --labels -", table);
    let twice = run_for_stdout("fit - --scores --labels -", once);
    assert!(
        twice.starts_with("v0,v1,cluster,oddness,odd_because,cluster_2,oddness_2,odd_because_2\n")
    );
    assert_eq!(
        run_for_json("fit -", twice)["features"],
        json!(["v0", "v1"])
    );
}

#[test]
fn correlated_column_with_a_ceiling_effect_stays_a_feature() {
    let mut rng = create_rng(4);
    let table = build_table("spend,visits,tenure,noise", 3000, |_| {
        let activity = sample_normal(&mut rng);
        let tenure =
            (12.0 + 4.0 * (0.45 * activity + sample_normal(&mut rng) + 1.2)).clamp(1.0, 12.0);
        format!(
            "{activity:.3},{:.3},{tenure:.0},{:.3}",
            activity + sample_normal(&mut rng),
            rng.random::<f64>()
        )
    });
    let result = run_for_json("fit - -k 2", table);
    assert_eq!(
        (get_role(&result, "tenure"), get_role(&result, "noise")),
        ("feature", "left-out")
    );
}

#[test]
fn two_unpaired_quotes_do_not_merge_the_rows_between_them() {
    for delimiter in [",", ";", "\t"] {
        let names = ["a", "\"Big b", "c", "d", "pipe 5\"", "f"];
        let table = build_table("name,x,y", names.len(), |row| {
            format!("{},{row}.5,{}", names[row], row * row)
        });
        assert_eq!(
            run_for_json("fit - -k 1", table.replace(',', delimiter))["rows_used"],
            6,
            "{delimiter}"
        );
    }
    let with_short_row = "name,x,y\nz,1,1\n\"a,1.5,2\nb\nc,1,2\nd,4,4\ne\",3.5,5\nf,4.5,1\n";
    assert_eq!(run_for_json("fit - -k 1", with_short_row)["rows"], 7);
    let with_ditto_marks = "x,y,item\n1,1,a\n1.5,2,\"\n2.5,2,\"\n4,3,b\n";
    assert_eq!(run_for_json("fit - -k 1", with_ditto_marks)["rows"], 4);
    let multiline = "x,y,note\n1.5,2,\"one\ntwo, three, four\nfive, six, seven\"\n2.5,4,plain\n";
    assert_eq!(run_for_json("fit - -k 1", multiline)["rows"], 2);
}

#[test]
fn orange_tab_header_lines_set_column_roles_and_are_not_rows() {
    let rows = "1.5\t7.5\t3\t1\n2.5\t9.5\t8\t2\n4.5\t8.5\t4\t1\n3.5\t6.5\t9\t2\n";
    for names in ["400.5\t410.5\t420\t430", "a\tb\tc1\td1"] {
        let result = run_for_json(
            "fit - -k 1",
            format!("{names}\nc\tcontinuous\tc\td\n\t\tmeta\tclass\n{rows}"),
        );
        let names = Vec::from_iter(names.split('\t'));
        assert_eq!(
            (&result["features"], &result["class"]),
            (&json!(names[..2]), &json!(names[3]))
        );
        assert_eq!(result["rows"], 4);
    }
    let without_flags = run_for_json(
        "fit - -k 1",
        format!("400.5\t410.5\t420\t430\nc\tc\tc\tc\n\t\t\t\n{rows}"),
    );
    assert_eq!(
        (&without_flags["features"][0], &without_flags["rows"]),
        (&json!("400.5"), &json!(4))
    );
}

#[test]
fn declared_arff_category_is_never_a_missing_value() {
    for values in [
        ["high", "low", "null"],
        ["NA", "no", "yes"],
        ["0", "1", "N/A"],
        ["missing", "nil", "none"],
    ] {
        let header = format!(
            "@relation r\n@attribute x numeric\n@attribute class {{{}}}\n@data",
            values.join(",")
        );
        let table = build_table(&header, 13, |row| {
            format!("{row}.5,{}", if row == 12 { "?" } else { values[row % 3] })
        });
        assert_eq!(run_for_json("fit - -k 2", table)["classes"], json!(values));
    }
}
