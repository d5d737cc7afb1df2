//! Tests that workbooks, Parquet, JSON and compressed files give the same table as CSV.

use std::io::{Cursor, Write};
use std::sync::Arc;

use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int32Type, Int64Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use crate::support::{
    Rows, assert_close, assert_rejected, build_command, format_csv, make_blobs, run_for_bytes,
    run_for_json, run_for_stdout, run_with_stdin,
};
use crate::text_formats::parse_feature_values;
use crate::workbook_writers::write_compound_file;

#[derive(Clone, Copy, Debug)]
pub enum FileFormat {
    Text,
    Gzip,
    Zstandard,
    Zip,
    Xlsx,
    Parquet,
    JsonLines,
    JsonList,
}

impl FileFormat {
    pub const ALL: [Self; 7] = [
        Self::Gzip,
        Self::Zstandard,
        Self::Zip,
        Self::Xlsx,
        Self::Parquet,
        Self::JsonLines,
        Self::JsonList,
    ];

    /// Encodes a table in this format. Text and compressed formats contain `text`; the others
    /// contain `rows`, in columns `v0`, `v1`, …
    pub fn encode(self, text: &[u8], rows: &Rows) -> Vec<u8> {
        let format_record = |row: &Vec<f64>| {
            let fields = row
                .iter()
                .enumerate()
                .map(|(column, value)| format!("\"v{column}\": {value}"));
            format!("{{{}}}", Vec::from_iter(fields).join(", "))
        };
        let records = Vec::from_iter(rows.iter().map(format_record));
        match self {
            Self::Text => text.into(),
            Self::Gzip => {
                let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
                encoder.write_all(text).unwrap();
                encoder.finish().unwrap()
            }
            Self::Zstandard => zstd::encode_all(text, 1).unwrap(),
            Self::Zip => write_zip(&[
                ("README.txt", b"Notes"),
                ("__MACOSX/._t.csv", b""),
                ("t.csv", text),
            ]),
            Self::Xlsx => write_xlsx(rows),
            Self::Parquet => write_parquet(rows),
            Self::JsonLines => records.join("\n").into(),
            Self::JsonList => format!("[\n{}]", records.join(",\n")).into(),
        }
    }
}

pub fn write_zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Returns an xlsx workbook with a small decoy sheet first, and `rows` below a title on the second
/// sheet.
fn write_xlsx(rows: &Rows) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let notes = workbook.add_worksheet().set_name("About").unwrap();
    notes.write_row_matrix(0, 0, [["x", "y"]]).unwrap();
    notes.write_row_matrix(1, 0, [[1, 5], [3, 4]]).unwrap();
    let sheet = workbook.add_worksheet().set_name("Trees").unwrap();
    sheet.write(1, 2, "Survey of trees").unwrap();
    sheet
        .write_row(3, 2, (0..rows[0].len()).map(|column| format!("v{column}")))
        .unwrap();
    sheet.write_row_matrix(4, 2, rows.clone()).unwrap();
    workbook.save_to_buffer().unwrap()
}

#[test]
fn workbook_percentages_are_read_as_displayed() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet
        .write_row(0, 0, ["discount", "margin", "points"])
        .unwrap();
    for (row, fraction) in [(1, 0.07), (2, -0.285)] {
        for (column, format_code) in (0..).zip(["0%", "0.0%;[Red]-0.0%", "0.00\"%\""]) {
            let format = Format::new().set_num_format(format_code);
            sheet
                .write_with_format(row, column, fraction, &format)
                .unwrap();
        }
    }
    let bytes = workbook.save_to_buffer().unwrap();
    assert_eq!(
        run_for_stdout("fit - -k 1 --labels -", bytes),
        "discount,margin,points,cluster\n7%,7%,0.07,1\n-28.5%,-28.5%,-0.285,1\n"
    );
}

/// Returns a Parquet file that stores `rows` in three row groups.
fn write_parquet(rows: &Rows) -> Vec<u8> {
    let fields =
        String::from_iter((0..rows[0].len()).map(|column| format!("required double v{column};")));
    let mut file = create_parquet_writer(&fields);
    for rows in rows.chunks(rows.len().div_ceil(3)) {
        let mut row_group = file.next_row_group().unwrap();
        for column in 0..rows[0].len() {
            let mut writer = row_group.next_column().unwrap().unwrap();
            let values = Vec::from_iter(rows.iter().map(|row| row[column]));
            writer
                .typed::<DoubleType>()
                .write_batch(&values, None, None)
                .unwrap();
            writer.close().unwrap();
        }
        row_group.close().unwrap();
    }
    file.into_inner().unwrap()
}

/// Creates an in-memory Parquet writer whose schema has the declarations in `fields`.
pub fn create_parquet_writer(fields: &str) -> SerializedFileWriter<Vec<u8>> {
    let schema = parse_message_type(&format!("message table {{ {fields} }}")).unwrap();
    SerializedFileWriter::new(Vec::new(), Arc::new(schema), Default::default()).unwrap()
}

fn make_three_blobs(rows_per_blob: usize) -> Rows {
    make_blobs(
        &vec![vec![0.0, 0.0], vec![9.0, 0.0], vec![0.0, 9.0]],
        rows_per_blob,
        1,
    )
}

#[test]
fn every_format_gives_the_same_fit_and_predict_results() {
    // More rows than fit in one Parquet batch or one JSON chunk.
    let rows = make_three_blobs(7000);
    let csv_text = format_csv(&rows);
    let directory = tempfile::tempdir().unwrap();
    let [model, file] =
        ["m.json", "table"].map(|name| directory.path().join(name).display().to_string());
    let expected = run_for_json(
        &format!("fit - -a kmeans -k 3 --model '{model}'"),
        csv_text.clone(),
    );
    for file_format in FileFormat::ALL {
        std::fs::write(&file, file_format.encode(csv_text.as_bytes(), &rows)).unwrap();
        let result = run_for_json(&format!("fit '{file}' -a kmeans -k 3"), "");
        for field in ["columns", "clusters", "labels"] {
            assert!(result[field] == expected[field], "{file_format:?}: {field}");
        }
        let labelled = run_for_bytes(&format!("fit '{file}' -a kmeans -k 3 --labels -"), "");
        assert!(
            run_for_bytes(&format!("predict '{file}' --model '{model}'"), "") == labelled,
            "{file_format:?}"
        );
        let edited = run_for_json(
            &format!("fit '{file}' -a kmeans -k 3 --edits 'delete 1;add 1,1;add 2,2'"),
            "",
        );
        assert_eq!(edited["rows"], rows.len() + 1);
    }
}

#[test]
fn workbook_sheet_is_detected_or_selected_by_flag() {
    let workbook = write_xlsx(&make_three_blobs(5));
    let result = run_for_json("fit - -k 2", workbook.clone());
    assert_eq!(result["rows"], 15);
    assert!(
        result["notes"][0]
            .as_str()
            .unwrap()
            .starts_with("opened the sheet \"Trees\"")
    );
    for sheet in ["about", "1"] {
        assert_eq!(
            run_for_json(&format!("fit - -k 2 --sheet {sheet}"), workbook.clone())["rows"],
            2
        );
    }
    assert_rejected(
        &run_with_stdin(build_command("fit - --sheet Birds"), workbook),
        "there are \"About\", \"Trees\"",
    );
    assert_rejected(
        &run_with_stdin(build_command("fit sample:iris --sheet 1"), ""),
        "not a workbook",
    );
}

#[test]
fn a_workbook_keeps_its_dates_and_durations() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["day", "lap"]).unwrap();
    for row in 1..3 {
        let day = ExcelDateTime::from_ymd(2024, 3, row as u8).unwrap();
        sheet
            .write_with_format(row, 0, &day, &Format::new().set_num_format("d mmm"))
            .unwrap();
        sheet
            .write_with_format(
                row,
                1,
                f64::from(row) / 48.0,
                &Format::new().set_num_format("[h]:mm:ss"),
            )
            .unwrap();
    }
    let labelled = run_for_stdout("fit - -k 1 --labels -", workbook.save_to_buffer().unwrap());
    assert_eq!(
        labelled,
        "day,lap,cluster\n2024-03-01,0:30:00,1\n2024-03-02,1:00:00,1\n"
    );
}

#[test]
fn parquet_preserves_types_nulls_and_lists() {
    let mut file = create_parquet_writer(
        "optional binary kind (STRING); required int32 day (DATE); required int64 price (DECIMAL(9,2)); \
         required binary mass (STRING); repeated int32 tags;",
    );
    let mut row_group = file.next_row_group().unwrap();
    macro_rules! column {
        ($type:ty, $values:expr, $definitions:expr, $repetitions:expr) => {
            let mut writer = row_group.next_column().unwrap().unwrap();
            writer
                .typed::<$type>()
                .write_batch(&$values, $definitions, $repetitions)
                .unwrap();
            writer.close().unwrap();
        };
    }
    column!(
        ByteArrayType,
        ["=1+1", "a \"b\""].map(ByteArray::from),
        Some(&[1, 0, 1]),
        None
    );
    column!(Int32Type, [0, 19_783, -1], None, None);
    column!(Int64Type, [1205, -5, 0], None, None);
    column!(
        ByteArrayType,
        ["2 kg", "500 g", "3 kg"].map(ByteArray::from),
        None,
        None
    );
    column!(
        Int32Type,
        [1, 2, 3],
        Some(&[1, 1, 0, 1]),
        Some(&[0, 1, 0, 0])
    );
    row_group.close().unwrap();
    let bytes = file.into_inner().unwrap();
    assert_eq!(
        run_for_stdout("fit - -k 1 --labels -", bytes.clone()),
        "kind,day,price,mass,tags,cluster\n\"'=1+1\",1970-01-01,12.05,2 kg,\"1, 2\",1\n\
         ,2024-03-01,-0.05,500 g,,1\n\"a \"\"b\"\"\",1969-12-31,0.00,3 kg,3,1\n"
    );
    assert_close(
        &parse_feature_values(bytes, ""),
        &[[12.05, 2.0], [-0.05, 0.5], [0.0, 3.0]],
        1e-12,
    );
}

#[test]
fn json_envelopes_concatenated_objects_and_json_lines_are_read() {
    let documents = [
        r#"{"count": 3, "results": [{"a": 1, "at": {"b": 5}}, {"at": {"b": 6}, "a": 2}, {"a": 4, "at": {"b": 9}}]}"#,
        "{\n\"a\": 1, \"at.b\": 5}\n{\"a\": \"2\",\n\"at.b\": 6}{\"a\": 4, \"at.b\": 9}",
        "\u{feff}{\"a\":1,\"at.b\":5}\r\n\r\n{\"a\":2,\"at.b\":6}\r\n{\"a\":NaN,\"n\":\"NaN\\\"\"}\r\n{\"a\":4,\"at.b\":9}",
    ];
    for document in documents {
        assert_eq!(
            parse_feature_values(document, ""),
            [[1.0, 5.0], [2.0, 6.0], [4.0, 9.0]],
            "{document}"
        );
    }
}

#[test]
fn converted_text_is_escaped_against_formula_injection() {
    let records = r#"[{"=n": "=cmd()", "v": -1}, {"=n": " @x", "v": -2}, {"=n": "say \"-1\"", "v": 3}, {"=n": "-", "v": 4}]"#;
    let expected =
        "\"'=n\",v,cluster\n\"'=cmd()\",-1,1\n\" '@x\",-2,1\n\"say \"\"-1\"\"\",3,1\n-,4,1\n";
    assert_eq!(run_for_stdout("fit - -k 1 --labels -", records), expected);
}

#[test]
fn labels_path_with_a_non_csv_extension_is_rejected() {
    let directory = tempfile::tempdir().unwrap();
    for name in ["out.xlsx", "out.PARQUET", "out.json"] {
        let path = directory.path().join(name);
        assert_rejected(
            &run_with_stdin(
                build_command(&format!("fit sample:iris --labels '{}'", path.display())),
                "",
            ),
            "name it .csv",
        );
        assert!(!path.exists());
    }
}

#[test]
fn output_with_a_compression_extension_is_compressed_or_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let save_labels = |name: &str| {
        let path = directory.path().join(name);
        let output = run_with_stdin(
            build_command(&format!(
                "fit sample:iris -k 2 --labels '{}'",
                path.display()
            )),
            "",
        );
        (output, std::fs::read(path).ok())
    };
    assert!(
        save_labels("out.csv.GZ")
            .1
            .unwrap()
            .starts_with(b"\x1f\x8b")
    );
    assert!(
        save_labels("out.csv.Zstd")
            .1
            .unwrap()
            .starts_with(b"\x28\xb5\x2f\xfd")
    );
    for name in [
        "out.csv.bz2",
        "out.csv.XZ",
        "out.lz4",
        "out.parquet.gz",
        "out.tar.gz",
    ] {
        let (output, saved) = save_labels(name);
        assert_rejected(&output, "does not write this as");
        assert_eq!(saved, None, "{name}");
    }
}

#[test]
fn a_compressed_model_can_be_loaded() {
    let directory = tempfile::tempdir().unwrap();
    for name in ["model.json.gz", "model.json.zst"] {
        let model = directory.path().join(name).display().to_string();
        let labelled = run_for_stdout(
            &format!("fit sample:iris -k 2 --model '{model}' --labels -"),
            "",
        );
        assert_eq!(
            run_for_stdout(&format!("predict sample:iris --model '{model}'"), ""),
            labelled
        );
    }
}

#[test]
fn unsupported_or_corrupt_input_gets_a_specific_error() {
    let rows = make_three_blobs(200);
    let csv_text = format_csv(&rows);
    let cases = [
        (
            b"SQLite format 3\0".to_vec(),
            "an SQLite database, which alike does not read; try: sqlite3",
        ),
        (
            write_zip(&[("a.csv", b"1"), ("b.csv", b"2")]),
            "more than one table: \"a.csv\", \"b.csv\"",
        ),
        (write_zip(&[("README", b"1")]), "holds no table"),
        (b"[{\"a\": 1}, 2]".to_vec(), "not records"),
        (b"\x72\x02\x01\0\x03\0\x96\0\0\0".to_vec(), "a Stata file"),
        (b"Obj\x01\x04\x14avro.codec\0\0\0".to_vec(), "an Avro file"),
        (b"\x01\x02\0\0\0\0\x07\0".to_vec(), "nor any binary format"),
        (
            b"a\0,\0b\0\n\x001\0,\x002\0".to_vec(),
            "--encoding utf-16le",
        ),
        (
            b"PARE\x01\x02\x03PARE".to_vec(),
            "Parquet file is encrypted",
        ),
        (
            write_compound_file("EncryptedPackage", b"secret"),
            "workbook is encrypted",
        ),
        (
            write_compound_file("WordDocument", b"text"),
            "Office document",
        ),
        (
            b"{\"a\": 1}\n{\"a\": 2}\n{\"a\" 3}\n".to_vec(),
            "line 3: this JSON is damaged",
        ),
    ];
    for (bytes, expected_message) in cases {
        assert_rejected(
            &run_with_stdin(build_command("fit -"), bytes),
            expected_message,
        );
    }
    for file_format in FileFormat::ALL {
        let original = file_format.encode(csv_text.as_bytes(), &rows);
        assert_rejected(
            &run_with_stdin(build_command("fit -"), &original[..original.len() / 2 - 3]),
            "cut short",
        );
    }
}

#[test]
fn parquet_with_any_corrupt_byte_never_panics() {
    let original = include_bytes!("../fixtures/messy/table.parquet");
    let is_accepted = |&offset: &usize| {
        let mut bytes = original.to_vec();
        bytes[offset] = [0, 1, 0x7f, 0xff][offset % 4];
        alike::Table::parse(bytes, &alike::Settings::new()).is_ok()
    };
    let accepted_count = (0..original.len()).filter(is_accepted).count();
    assert!(0 < accepted_count && accepted_count < original.len());
}

#[cfg(unix)]
#[test]
fn small_file_that_expands_to_a_huge_table_is_rejected_within_a_memory_limit() {
    let mut sparse_workbook = Workbook::new();
    sparse_workbook
        .add_worksheet()
        .write(0, 0, 1)
        .unwrap()
        .write(1_048_575, 16_383, 2)
        .unwrap();
    let huge_line =
        zstd::encode_all(std::io::Read::take(std::io::repeat(b'1'), 1 << 28), 1).unwrap();
    let wide_records = String::from_iter((0..40_000).map(|row| format!("{{\"k{row}\": 1}}\n")));
    for bytes in [
        sparse_workbook.save_to_buffer().unwrap(),
        huge_line,
        wide_records.into(),
    ] {
        let memory_limited_command =
            crate::support::build_shell_command(".", "ulimit -v 400000; \"$0\" fit -");
        assert_rejected(&run_with_stdin(memory_limited_command, bytes), "limit");
    }
}
