//! Tests inference of each column's role: feature, class or unused.

use alike::Role;
use rand::RngExt;

use crate::support::{create_rng, run_for_json, start_run};

/// Generates a cell from its row index and a uniform random number in `0..1`.
type CellGenerator = fn(usize, f64) -> String;

const CONTINUOUS: CellGenerator = |_, uniform| format!("{:.2}", uniform * 9.0);
const ROW_NUMBER: CellGenerator = |row, _| (row + 1).to_string();
const BINARY: CellGenerator = |_, uniform| u8::from(uniform > 0.5).to_string();
const ONE_TO_TEN: CellGenerator = |_, uniform| (1 + (uniform * 10.0) as u32).to_string();
const LONG_ID: CellGenerator = |_, uniform| (1_000_000 + (uniform * 300_000.0) as u32).to_string();
const CLASS_CODE: CellGenerator = |row, _| (row % 3 + 1).to_string();
const CATEGORY: CellGenerator = |row, _| ["ash", "elm", "oak"][row % 3].into();

/// Generates a table and returns one character per column: `F` for a feature, `C` for the class and
/// `-` for an unused column.
fn infer_roles(header: &str, row_count: usize, cells: &[CellGenerator], flags: &str) -> String {
    let mut rng = create_rng(1);
    let lines: String = (0..row_count)
        .map(|row| {
            cells
                .iter()
                .map(|cell| cell(row, rng.random()))
                .collect::<Vec<_>>()
                .join(",")
                + "\n"
        })
        .collect();
    let run = start_run(format!("{header}\n{lines}"), &format!("-k 1 {flags}")).unwrap();
    run.dataset()
        .verdicts()
        .iter()
        .map(|column| match column.role {
            Role::Feature => 'F',
            Role::Class => 'C',
            Role::LeftOut => '-',
        })
        .collect()
}

#[test]
fn row_numbers_and_ids_are_not_features() {
    for name in ["", "X", "Unnamed: 0", "penguin", "rownames", "No."] {
        assert_eq!(
            infer_roles(
                &format!("{name},a,b"),
                60,
                &[ROW_NUMBER, CONTINUOUS, CONTINUOUS],
                ""
            ),
            "-FF",
            "{name}"
        );
    }
    for name in [
        "id",
        "CustomerID",
        "patient id",
        "sample_number",
        "zip",
        "studentid",
        "Respondent",
    ] {
        assert_eq!(
            infer_roles(
                &format!("a,{name},b"),
                60,
                &[CONTINUOUS, LONG_ID, CONTINUOUS],
                ""
            ),
            "F-F",
            "{name}"
        );
    }
    assert_eq!(
        infer_roles("penguin,mass", 60, &[ROW_NUMBER, CONTINUOUS], ""),
        "-F"
    );
    assert_eq!(
        infer_roles(
            "n,a,b",
            60,
            &[
                |row, _| (row + 1 - usize::from(row % 25 == 24)).to_string(),
                CONTINUOUS,
                CONTINUOUS
            ],
            ""
        ),
        "-FF"
    );
}

#[test]
fn dates_text_constants_and_empty_columns_are_not_features() {
    let cells: [CellGenerator; 8] = [
        CONTINUOUS,
        |row, _| format!("2024-01-{:02}", 1 + row % 3),
        |row, _| (2007 + row % 3).to_string(),
        |row, _| (1_700_000_000 + row * row).to_string(),
        |row, _| format!("note number {row}"),
        |_, _| "7".into(),
        |row, uniform| {
            if row % 4 == 0 {
                uniform.to_string()
            } else {
                String::new()
            }
        },
        CATEGORY,
    ];
    assert_eq!(
        infer_roles(
            "a,when,study_year,timestamp,remark,depth,rare,tree",
            60,
            &cells,
            ""
        ),
        "F------C"
    );
}

#[test]
fn role_inference_keeps_features_that_resemble_ids_or_dates() {
    assert_eq!(infer_roles("x,y", 8, &[ROW_NUMBER, CONTINUOUS], ""), "FF");
    assert_eq!(
        infer_roles(
            "age,LIPID,phone_calls",
            12,
            &[|row, _| (row + 2).to_string(), ONE_TO_TEN, ONE_TO_TEN],
            ""
        ),
        "FFF"
    );
    assert_eq!(
        infer_roles("x,y,z", 80, &[ROW_NUMBER, CONTINUOUS, CONTINUOUS], ""),
        "FFF"
    );
    let grams: CellGenerator = |_, uniform| (1950 + (uniform * 80.0) as u32).to_string();
    assert_eq!(
        infer_roles(
            "income,mass,years_employed,number_of_rooms,time,price_index",
            60,
            &[LONG_ID, grams, ONE_TO_TEN, ONE_TO_TEN, CONTINUOUS, LONG_ID],
            ""
        ),
        "FFFFFF"
    );
    assert_eq!(
        infer_roles(
            "",
            60,
            &[BINARY, BINARY, |_, _| "1".into(), BINARY, BINARY],
            ""
        ),
        "FFFFF"
    );
    assert_eq!(infer_roles("", 90, &[ONE_TO_TEN; 5], ""), "FFFFF");
}

#[test]
fn class_of_a_headerless_file_is_its_first_or_last_non_id_column() {
    assert_eq!(
        infer_roles(
            "",
            90,
            &[CLASS_CODE, CONTINUOUS, CONTINUOUS, ONE_TO_TEN, LONG_ID],
            ""
        ),
        "CFFFF"
    );
    assert_eq!(
        infer_roles(
            "",
            90,
            &[ROW_NUMBER, CONTINUOUS, CONTINUOUS, CONTINUOUS, CLASS_CODE],
            ""
        ),
        "-FFFC"
    );
    assert_eq!(
        infer_roles(
            "",
            200,
            &[LONG_ID, ONE_TO_TEN, ONE_TO_TEN, ONE_TO_TEN, |row, _| (2
                + row % 2 * 2)
                .to_string()],
            ""
        ),
        "-FFFC"
    );
    assert_eq!(
        infer_roles(
            "",
            90,
            &[
                LONG_ID,
                |row, _| ["M", "B"][row % 2].into(),
                CONTINUOUS,
                CONTINUOUS
            ],
            ""
        ),
        "-CFF"
    );
}

#[test]
fn label_and_target_columns_are_never_features() {
    assert_eq!(
        infer_roles(
            "a,colour,Label",
            60,
            &[CONTINUOUS, CATEGORY, CLASS_CODE],
            ""
        ),
        "F-C"
    );
    assert_eq!(
        infer_roles(
            "a,b,Type_of_glass",
            60,
            &[CONTINUOUS, CONTINUOUS, CLASS_CODE],
            ""
        ),
        "FFC"
    );
    assert_eq!(
        infer_roles("", 60, &[CONTINUOUS, CATEGORY, CONTINUOUS, CATEGORY], ""),
        "F-FC"
    );
    assert_eq!(infer_roles("a,b,target", 60, &[CONTINUOUS; 3], ""), "FF-");
    assert_eq!(
        infer_roles(
            "a,tree,cluster",
            60,
            &[CONTINUOUS, CATEGORY, CLASS_CODE],
            ""
        ),
        "FC-"
    );
}

#[test]
fn flags_override_inferred_roles() {
    let cells = [ROW_NUMBER, CONTINUOUS, CONTINUOUS, CATEGORY];
    assert_eq!(
        infer_roles("id,a,b,tree", 60, &cells, "--columns id,3"),
        "F-FC"
    );
    assert_eq!(
        infer_roles("id,a,b,tree", 60, &cells, "--ignore a --class none"),
        "--F-"
    );
}

#[test]
fn boolean_and_categorical_columns_are_encoded_as_binary_features() {
    let file = "size,ripe,colour\n1.5,yes,red\n2.5,No,green\n3,TRUE,red\n4,no,red\n";
    let result = run_for_json("fit - -k 1 --columns ripe,colour", file);
    assert_eq!(
        result["features"],
        serde_json::json!(["ripe", "colour=green", "colour=red"])
    );
    assert_eq!(
        result["clusters"][0]["prototype"],
        serde_json::json!([0.5, 0.25, 0.75])
    );
    let result = run_for_json(
        "fit - -k 1",
        "shape,colour,class\nbell,red,p\nflat,red,e\nbell,blue,p\nflat,blue,e\n",
    );
    assert_eq!(
        (
            result["features"].as_array().unwrap().len(),
            &result["class"]
        ),
        (4, &"class".into())
    );
}
