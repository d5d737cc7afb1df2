//! Tests that typed cells keep their type and value, and that one table parses to the same values
//! in every format.

use std::io::{Cursor, Read};

use parquet::data_type::{
    ByteArray, ByteArrayType, DoubleType, FixedLenByteArray, FixedLenByteArrayType,
};
use proptest::prelude::*;
use rust_xlsxwriter::{Formula, Workbook};
use serde_json::{Value, json};

use crate::formats::{create_parquet_writer, write_zip};
use crate::support::{
    Rows, assert_close, assert_rejected, build_command, build_proptest_config, run_for_json,
    run_for_stdout, run_with_stdin,
};
use crate::text_formats::parse_feature_values;
use crate::workbook_writers::{Cell, Grid, Style, WRITERS};

const COLUMN_NAMES: [&str; 5] = ["level", "dose", "load", "rate", "site"];

/// One row of the table that is written in every format.
#[derive(Clone, Debug)]
struct Row {
    level: f64,
    /// Has three decimals, so as text beside decimal commas its point would parse as a thousands
    /// separator.
    dose: f64,
    /// Stored as text with a decimal comma and a unit.
    load: f64,
    /// A fraction that is shown as a percentage.
    rate: f64,
    /// A code that is shown with leading zeros.
    site: u32,
}

impl Row {
    /// Returns the row as typed spreadsheet cells.
    fn to_sheet_cells(&self) -> Vec<Cell> {
        vec![
            Cell::Number(self.level, Style::General),
            Cell::Number(self.dose, Style::General),
            Cell::Text(format!("{:.1} kg", self.load).replace('.', ",")),
            Cell::Number(self.rate, Style::Percent),
            Cell::Number(self.site.into(), Style::FiveDigits),
        ]
    }

    /// Returns the row for a format without number formats, so formatted numbers become text.
    fn to_json_values(&self) -> Vec<Value> {
        let to_value = |cell| match cell {
            Cell::Number(number, Style::General) => json!(number),
            Cell::Number(number, Style::Percent) => json!(format!("{:.0}%", 100.0 * number)),
            Cell::Number(number, Style::FiveDigits) => json!(format!("{number:05}")),
            Cell::Text(text) => json!(text),
            Cell::Empty => Value::Null,
        };
        self.to_sheet_cells().into_iter().map(to_value).collect()
    }
}

fn generate_rows() -> impl Strategy<Value = Vec<Row>> {
    let fields = (-1e6..1e6, 100..999, 10..999, 0..150, 100..999u32);
    prop::collection::vec(fields, 8..24).prop_map(|rows| {
        let to_row =
            |(index, (level, dose, load, rate, site)): (i32, (f64, i32, i32, i32, u32))| Row {
                level,
                dose: f64::from(10 * dose + 5) / 1000.0,
                load: f64::from(load + 1000 * index) / 10.0,
                rate: f64::from(rate) / 100.0,
                site,
            };
        (0..).zip(rows).map(to_row).collect()
    })
}

fn build_grid(names: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) -> Vec<Vec<Cell>> {
    let header = names
        .iter()
        .map(|name| Cell::Text(name.to_string()))
        .collect();
    [header].into_iter().chain(rows).collect()
}

fn write_parquet(rows: &[Vec<Value>]) -> Vec<u8> {
    let declare = |(name, value): (&&str, &Value)| match value {
        Value::String(_) => format!("required binary {name} (STRING);"),
        _ => format!("required double {name};"),
    };
    let mut file = create_parquet_writer(&String::from_iter(
        COLUMN_NAMES.iter().zip(&rows[0]).map(declare),
    ));
    let mut row_group = file.next_row_group().unwrap();
    for column in 0..COLUMN_NAMES.len() {
        let mut writer = row_group.next_column().unwrap().unwrap();
        let texts = Vec::from_iter(
            rows.iter()
                .filter_map(|row| row[column].as_str())
                .map(ByteArray::from),
        );
        let numbers = Vec::from_iter(rows.iter().filter_map(|row| row[column].as_f64()));
        if texts.is_empty() {
            writer
                .typed::<DoubleType>()
                .write_batch(&numbers, None, None)
                .unwrap();
        } else {
            writer
                .typed::<ByteArrayType>()
                .write_batch(&texts, None, None)
                .unwrap();
        }
        writer.close().unwrap();
    }
    row_group.close().unwrap();
    file.into_inner().unwrap()
}

/// Returns the name of each format and the table encoded in it.
fn write_every_format(rows: &[Row]) -> Vec<(&'static str, Vec<u8>)> {
    let values = Vec::from_iter(rows.iter().map(Row::to_json_values));
    let join = |items: &mut dyn Iterator<Item = String>, separator: &str| {
        Vec::from_iter(items).join(separator)
    };
    let format_object = |fields: &mut dyn Iterator<Item = (String, String)>| {
        format!(
            "{{{}}}",
            join(
                &mut fields.map(|(key, value)| format!("\"{key}\":{value}")),
                ","
            )
        )
    };
    let records = Vec::from_iter(values.iter().map(|row| {
        format_object(
            &mut COLUMN_NAMES
                .iter()
                .zip(row)
                .map(|(name, value)| (name.to_string(), value.to_string())),
        )
    }));
    let format_by_column = |write: &dyn Fn(Vec<&Value>) -> String| {
        format_object(&mut (0..COLUMN_NAMES.len()).map(|column| {
            (
                COLUMN_NAMES[column].into(),
                write(values.iter().map(|row| &row[column]).collect()),
            )
        }))
    };
    let format_by_index = |items: Vec<String>| {
        format_object(
            &mut items
                .into_iter()
                .enumerate()
                .map(|(row, item)| (row.to_string(), item)),
        )
    };
    let write_csv = |delimiter: &str, write_cell: &dyn Fn(&Value) -> String| {
        let mut lines = values
            .iter()
            .map(|row| join(&mut row.iter().map(write_cell), delimiter));
        format!(
            "{}\n{}\n",
            COLUMN_NAMES.join(delimiter),
            join(&mut lines, "\n")
        )
    };
    let texts = [
        (
            "CSV",
            write_csv(",", &|value| {
                value
                    .as_str()
                    .map_or(value.to_string(), |text| text.replace(',', "."))
            }),
        ),
        (
            "CSV with decimal commas",
            write_csv(";", &|value| value.to_string().replace('.', ",")),
        ),
        ("JSON Lines", records.join("\n")),
        ("JSON records", format!("[{}]", records.join(","))),
        ("JSON by index", format_by_index(records.clone())),
        (
            "JSON by column",
            format_by_column(&|column| {
                format_by_index(column.iter().map(ToString::to_string).collect())
            }),
        ),
        (
            "JSON lists",
            format_by_column(&|column| json!(column).to_string()),
        ),
        (
            "JSON split",
            json!({"columns": COLUMN_NAMES, "data": values}).to_string(),
        ),
        (
            "JSON arrays",
            format!(
                "{}\n{}",
                json!(COLUMN_NAMES),
                join(&mut values.iter().map(|row| json!(row).to_string()), "\n")
            ),
        ),
    ];
    let grid = build_grid(&COLUMN_NAMES, rows.iter().map(Row::to_sheet_cells));
    (texts.into_iter().map(|(name, text)| (name, text.into())))
        .chain(WRITERS.map(|(name, write)| (name, write(&grid))))
        .chain([("Parquet", write_parquet(&values))])
        .collect()
}

proptest! {
    #![proptest_config(build_proptest_config(24))]

    #[test]
    fn one_table_gives_the_same_values_in_every_format(rows in generate_rows()) {
        let expected: Rows = rows.iter().map(|row| vec![row.level, row.dose, row.load, 100.0 * row.rate]).collect();
        for (format, bytes) in write_every_format(&rows) {
            println!("{format}");
            assert_close(&parse_feature_values(bytes, "--scale range"), &expected, 1e-9);
        }
    }
}

fn assert_labelled_in_every_workbook(grid: &Grid, expected: &str) {
    for (format, write) in WRITERS {
        assert_eq!(
            run_for_stdout("fit - -k 1 --labels -", write(grid)),
            expected,
            "{format}"
        );
    }
}

#[test]
fn partly_percent_formatted_column_uses_one_scale_and_keeps_its_numeric_header() {
    let number = |value| Cell::Number(value, Style::General);
    let percent = |value| Cell::Number(value, Style::Percent);
    let label = |text: &str| Cell::Text(text.into());
    let grid = [
        vec![label("region"), number(2023.0), number(2024.0)],
        vec![label("north"), percent(0.05), number(12.5)],
        vec![label("south"), number(0.25), number(14.5)],
        vec![label("east"), percent(0.5), percent(11.5)],
        vec![label("west"), number(1.0), number(9.5)],
        vec![label("centre"), Cell::Empty, number(8.5)],
    ];
    let expected = "region,2023,2024,cluster\nnorth,5%,12.5,1\nsouth,25%,14.5,1\neast,50%,11.5,1\nwest,100%,9.5,1\ncentre,,8.5,1\n";
    assert_labelled_in_every_workbook(&grid, expected);
}

#[test]
fn a_code_keeps_its_leading_zeros() {
    let rows = [(501.0, 1.5), (10_001.0, 2.5)];
    let rows = rows.map(|(code, size)| {
        vec![
            Cell::Number(code, Style::FiveDigits),
            Cell::Number(size, Style::General),
        ]
    });
    assert_labelled_in_every_workbook(
        &build_grid(&["area", "size"], rows),
        "area,size,cluster\n00501,1.5,1\n10001,2.5,1\n",
    );
}

#[test]
fn typed_numbers_and_text_with_decimal_commas_share_a_column() {
    let records = r#"[{"x": 1.125}, {"x": "2,5"}, {"x": "1.250"}, {"x": -3.5}, {"x": "-4,5"}]"#;
    assert_close(
        &parse_feature_values(records, ""),
        &[[1.125], [2.5], [1250.0], [-3.5], [-4.5]],
        1e-9,
    );
    let filtered = run_for_json("fit - -k 1 --where 'x < 2'", records);
    assert_eq!(filtered["rows_used"], 3);
    assert!(run_for_stdout("fit - -k 1 --labels -", records).ends_with("\"-4,5\",1\n"));
}

/// Saves `workbook` as xlsx, with `edit` applied to the name and content of each zip member.
fn edit_parts(
    workbook: &mut Workbook,
    edit: impl Fn(String, String) -> (String, String),
) -> Vec<u8> {
    let mut archive =
        zip::ZipArchive::new(Cursor::new(workbook.save_to_buffer().unwrap())).unwrap();
    let parts = Vec::from_iter((0..archive.len()).map(|index| {
        let mut part = archive.by_index(index).unwrap();
        let mut content = String::new();
        part.read_to_string(&mut content).unwrap();
        edit(part.name().unwrap().to_string(), content)
    }));
    write_zip(&Vec::from_iter(
        parts
            .iter()
            .map(|(name, content)| (name.as_str(), content.as_bytes())),
    ))
}

fn build_workbook() -> Workbook {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["width", "mass"]).unwrap();
    sheet
        .write_row_matrix(1, 0, [[1.5, 7.0], [2.5, 9.0]])
        .unwrap();
    workbook
}

#[test]
fn an_inflated_dimension_and_backslashes_in_part_names_are_read() {
    let bytes = edit_parts(&mut build_workbook(), |name, content| {
        (
            name.replace('/', "\\"),
            content.replace("A1:B3", "A1:XFD1048576"),
        )
    });
    assert_close(
        &parse_feature_values(bytes, ""),
        &[[1.5, 7.0], [2.5, 9.0]],
        1e-12,
    );
}

#[test]
fn formula_without_a_cached_result_is_reported() {
    let remove_results =
        |name, content: String| (name, content.replace("</f><v>0</v>", "</f><v></v>"));
    let mut workbook = build_workbook();
    let sheet = workbook.worksheet_from_index(0).unwrap();
    sheet.write(0, 2, "total").unwrap();
    sheet
        .write_column(1, 2, ["=A2+B2", "=A3+B3"].map(Formula::new))
        .unwrap();
    let result = run_for_json("fit - -k 1", edit_parts(&mut workbook, remove_results));
    assert_eq!(
        result["columns"][2]["reason"],
        "formulas with no saved result"
    );
    assert!(
        result["notes"][0]
            .as_str()
            .unwrap()
            .starts_with("2 formulas with no saved result")
    );

    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet
        .write(0, 0, "x")
        .unwrap()
        .write_column(1, 0, ["=1", "=2"].map(Formula::new))
        .unwrap();
    assert_rejected(
        &run_with_stdin(
            build_command("fit -"),
            edit_parts(&mut workbook, remove_results),
        ),
        "no saved results",
    );
}

/// The fixture was written by pandas, with an index of 7, 3 and 7000.
#[test]
fn parquet_keeps_the_types_of_pandas() {
    let path = "tests/fixtures/typed/pandas.parquet";
    assert_eq!(
        run_for_stdout(&format!("fit {path} -k 1 --labels -"), ""),
        "size,wait,month,seen,clock,\"__index_level_0__\",cluster\n\
         1.5,0:01:30.000001,2024-01,2023-12-31 23:00:00Z,1:02:03.000004,7,1\n\
         2.5,-0:00:30,2024-02,2024-06-01 10:00:00.000250Z,12:00:00,3,1\n\
         4,24:00:00,2024-03,2024-06-30 22:00:00Z,23:59:59.999999,7000,1\n"
    );
    let expected = [[1.5, 90.000_001], [2.5, -30.0], [4.0, 86_400.0]];
    assert_close(
        &parse_feature_values(std::fs::read(path).unwrap(), ""),
        &expected,
        1e-9,
    );
    // Both a row filter and a union of files convert the table to text.
    let filtered = run_for_json(&format!("fit {path} -k 1 --where 'month < 2024-03'"), "");
    assert_eq!(filtered["statistics"]["wait"]["count"], 2);
    let union = run_for_json(&format!("fit {path} {path} -k 1"), "");
    assert_eq!(union["features"], json!(["size", "wait"]));
}

/// The fixture was written by pyarrow, with INT96 timestamps.
#[test]
fn parquet_preserves_wide_decimals_and_extreme_timestamps() {
    let bytes = std::fs::read("tests/fixtures/typed/arrow.parquet").unwrap();
    assert_close(
        &parse_feature_values(bytes.clone(), ""),
        &[[-0.5, 1.5], [12_345.678, 2.0], [3.0, 61.0]],
        1e-9,
    );
    let labelled = run_for_stdout("fit - -k 1 --labels -", bytes);
    for expected in [
        ",9999-12-31,",
        ",0001-01-01,",
        ",2024-05-01 08:00:00,",
        "\n-0.5000",
    ] {
        assert!(labelled.contains(expected), "{labelled}");
    }
}

#[test]
fn a_parquet_interval_is_a_duration() {
    let mut file = create_parquet_writer("required fixed_len_byte_array(12) term (INTERVAL);");
    let mut row_group = file.next_row_group().unwrap();
    let mut writer = row_group.next_column().unwrap().unwrap();
    // Months, days and milliseconds.
    let intervals = [[0, 0, 1500], [0, 2, 0], [1, 0, 0]];
    let values =
        intervals.map(|fields| FixedLenByteArray::from(fields.map(u32::to_le_bytes).concat()));
    writer
        .typed::<FixedLenByteArrayType>()
        .write_batch(&values, None, None)
        .unwrap();
    writer.close().unwrap();
    row_group.close().unwrap();
    assert_close(
        &parse_feature_values(file.into_inner().unwrap(), ""),
        &[[1.5], [172_800.0], [2_592_000.0]],
        1e-9,
    );
}
