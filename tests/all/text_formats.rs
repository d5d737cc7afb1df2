//! Tests that every dialect of delimited text parses to the same numbers, and that labelling only
//! appends a column.

use std::collections::HashMap;

use proptest::prelude::*;
use proptest::sample::select;
use rand::RngExt;

use crate::formats::FileFormat;
use crate::support::{
    Rows, assert_close, assert_rejected, build_command, build_proptest_config, create_rng,
    finish_run, run_for_bytes, run_for_json, run_for_stdout, run_with_stdin, start_run,
};

#[test]
fn every_input_fixture_parses_as_expected() {
    for line in include_str!("../fixtures/inputs/expected.tsv")
        .lines()
        .skip(1)
    {
        let [
            file,
            rows,
            rows_used,
            features,
            class,
            expected_labels,
            note,
        ] = line.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{line}")
        };
        let fit = format!("fit tests/fixtures/inputs/{file} -a kmeans -k 3 --missing skip");
        if rows == "refused" {
            assert_rejected(&run_with_stdin(build_command(&fit), ""), note);
            continue;
        }
        let (result, mut letters) = (run_for_json(&fit, ""), HashMap::new());
        let mut label_to_letter = |label: &serde_json::Value| {
            let next = "aeo".chars().nth(letters.len()).unwrap_or('?');
            label
                .as_u64()
                .map_or('-', |label| *letters.entry(label).or_insert(next))
        };
        let actual_labels: String = result["labels"]
            .as_array()
            .unwrap()
            .iter()
            .map(&mut label_to_letter)
            .collect();
        let names: Vec<&str> = result["features"]
            .as_array()
            .unwrap()
            .iter()
            .map(|name| name.as_str().unwrap())
            .collect();
        let actual = [
            &result["rows"].to_string(),
            &result["rows_used"].to_string(),
            &names.join("|"),
            result["class"].as_str().unwrap_or(""),
            &actual_labels,
        ];
        assert_eq!(
            actual,
            [rows, rows_used, features, class, expected_labels],
            "{file}"
        );

        // `predict` must reproduce the labelled output, and that output must be readable again.
        let (directory, labelled) = (
            tempfile::tempdir().unwrap(),
            run_for_bytes(&format!("{fit} --labels -"), ""),
        );
        let model = directory.path().join("model.json").display().to_string();
        run_for_bytes(&format!("{fit} --model '{model}'"), "");
        assert_eq!(
            run_for_bytes(
                &format!("predict tests/fixtures/inputs/{file} --model '{model}'"),
                ""
            ),
            labelled,
            "{file}"
        );
        assert!(
            file == "odd-text.csv"
                || run_for_json(
                    &format!(
                        "fit - -a kmeans -k 3 --missing skip --columns {}",
                        names.join(",")
                    ),
                    labelled
                )["rows_used"]
                    == result["rows_used"],
            "{file}"
        );
    }
}

/// Parses `file` and returns the feature values of the used rows. They are read back as the
/// prototypes of Fuzzy ART at vigilance 1, which gives each distinct row its own category.
pub fn parse_feature_values(file: impl Into<Vec<u8>>, flags: &str) -> Rows {
    finish_run(
        start_run(
            file,
            &format!("-a fuzzy-art --rho 1 --epochs 1 --missing skip {flags}"),
        )
        .unwrap(),
    )
    .model()
    .prototypes()
}

#[derive(Clone, Debug)]
struct Dialect {
    delimiter: &'static str,
    decimal_comma: bool,
    thousands: &'static str,
    /// The prefix and suffix of every number, such as a currency or percent sign.
    affixes: (&'static str, &'static str),
    quote_all: bool,
    line_ending: &'static str,
    preamble: &'static str,
    has_header: bool,
    encoding: &'static str,
    /// The prefix and suffix of one number in seven, such as `<` or a footnote marker.
    annotation: (&'static str, &'static str),
    /// The compression or file format in which the table is stored.
    file_format: FileFormat,
}

fn generate_dialects() -> impl Strategy<Value = Dialect> {
    let number_options = (
        select(vec![",", ", ", ";", "\t", "|", "   "]),
        any::<bool>(),
        select(vec!["", "", "mark", " ", "\u{a0}", "'"]),
        select(vec![("", ""), ("", ""), ("$", ""), ("", " €"), ("", "%")]),
    );
    let layout_options = (
        any::<bool>(),
        select(vec!["\n", "\r\n", "\r"]),
        select(vec![
            "",
            "",
            "# made by hand, today\n",
            "Survey of trees\n\n",
            "\n\n",
        ]),
        any::<bool>(),
        select(vec!["utf-8", "marked", "utf-16"]),
    );
    let extras = (
        select(vec![
            ("", ""),
            ("", ""),
            ("<", ""),
            ("≥ ", ""),
            ("", "*"),
            ("", " b"),
            ("", " (p)"),
        ]),
        select([&[FileFormat::Text; 6][..], &FileFormat::ALL].concat()),
    );
    (number_options, layout_options, extras).prop_map(
        |(
            (delimiter, decimal_comma, thousands, affixes),
            (quote_all, line_ending, preamble, has_header, encoding),
            (annotation, file_format),
        )| Dialect {
            delimiter,
            decimal_comma,
            thousands,
            affixes,
            quote_all,
            line_ending,
            preamble,
            has_header,
            encoding,
            // A first row with annotations could be detected as a header.
            annotation: if has_header { annotation } else { ("", "") },
            file_format,
        },
    )
}

impl Dialect {
    fn format_cell(&self, text: &str) -> String {
        if self.quote_all || text.contains(&self.delimiter[..1]) {
            format!("\"{}\"", text.replace('"', "\"\""))
        } else {
            text.into()
        }
    }

    /// Formats `hundredths / 100` as a cell of this dialect.
    fn format_number(&self, hundredths: i64) -> String {
        let (integer_part, (decimal, grouping_separator)) = (
            hundredths.abs() / 100,
            if self.decimal_comma {
                (",", ".")
            } else {
                (".", ",")
            },
        );
        let integer_part = if integer_part < 1000 {
            integer_part.to_string()
        } else {
            format!(
                "{}{}{:03}",
                integer_part / 1000,
                self.thousands.replace("mark", grouping_separator),
                integer_part % 1000
            )
        };
        let (before, after) = if hundredths % 7 == 0 {
            self.annotation
        } else {
            ("", "")
        };
        self.format_cell(&format!(
            "{before}{}{}{integer_part}{decimal}{:02}{}{after}",
            if hundredths < 0 { "-" } else { "" },
            self.affixes.0,
            hundredths.abs() % 100,
            self.affixes.1
        ))
    }

    fn encode_file(&self, rows: &[Vec<i64>], with_class: bool) -> Vec<u8> {
        let to_floats = |row: &Vec<i64>| row.iter().map(|&value| value as f64 / 100.0).collect();
        self.file_format.encode(
            &self.encode_text(rows, with_class),
            &rows.iter().map(to_floats).collect(),
        )
    }

    fn encode_text(&self, rows: &[Vec<i64>], with_class: bool) -> Vec<u8> {
        let header = (0..rows[0].len())
            .map(|column| format!("size {column}"))
            .chain(with_class.then(|| "kind".into()))
            .map(|name| self.format_cell(&name))
            .collect::<Vec<_>>();
        let line = |(index, row): (usize, &Vec<i64>)| {
            row.iter()
                .map(|&value| self.format_number(value))
                .chain(with_class.then(|| self.format_cell(["ash", "old, oak"][index % 2])))
                .collect::<Vec<_>>()
        };
        let lines: String = self
            .has_header
            .then_some(header)
            .into_iter()
            .chain(rows.iter().enumerate().map(line))
            .map(|cells| cells.join(self.delimiter) + "\n")
            .collect();
        let text = (self.preamble.to_string() + &lines).replace('\n', self.line_ending);
        match self.encoding {
            "marked" => format!("\u{feff}{text}").into(),
            "utf-16" => format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect(),
            _ => text.into(),
        }
    }
}

proptest! {
    #![proptest_config(build_proptest_config(1500))]

    #[test]
    fn random_tables_in_random_dialects_read_back(dialect in generate_dialects(), row_count in 8..40usize, feature_count in 2..6usize, with_class: bool, seed: u64) {
        let mut rng = create_rng(seed);
        let rows: Vec<Vec<i64>> = (0..row_count).map(|_| (0..feature_count).map(|_| rng.random_range(-500_000..3_000_000)).collect()).collect();
        let expected: Rows = rows.iter().map(|row| row.iter().map(|&value| value as f64 / 100.0).collect()).collect();
        assert_close(&parse_feature_values(dialect.encode_file(&rows, with_class), ""), &expected, 1e-10);
    }
}

#[test]
fn handwritten_and_exported_layouts_parse_to_the_same_numbers() {
    let inputs = [
        "a,b\n1.5,20\n2.5,10\n4,35",
        "a,b,\n1.5,20,\n2.5,10,\n4,35,\n",
        "a,b\n1.5,20,\n2.5,10,\n4,35,\n",
        "a,b\n1.5,20\n2.5,10,,\n\n4,35\n",
        ",,\n,a,b\n,1.5,20\n,2.5,10\n,4,35\n",
        "a,b\nmm,kg\n1.5,20\n2.5,10\n4,35\n",
        "a,b\n1.5,20\n2.5,10\na,b\n4,35\n",
        "a,b\n1.5,20\n# a remark\n2.5,10\n4,35\nSource: the survey\n",
        "Site:,North\nYear:,2020\n\na,b\n1.5,20\n2.5,10\n4,35\n",
        "#a,b\n1.5,20\n2.5,10\n4,35\n",
        "0,1\n1.5,20.0\n2.5,10.0\n4.0,35.0\n",
        "| a | b |\n|---|---|\n| 1.5 | 20 |\n| 2.5 | 10 |\n| 4 | 35 |\n",
        "\"a\nin mm\",b\n+1.5,2e1\n2.50,1E+1\n4.,35\n",
        "a;b\n1.5;20\n2.5;10\n4;35\nTotal;65\n",
        "a\tb\n1,5\t20\n2,5\t10\n4\t35\n",
        "a;b\n1,5 cm;20kg\n2,5 cm;10kg\n7 s;1kg\n4 cm;35kg\n",
        "a,b\n15 mm,$20\n2.5 cm,10 USD\n7 cm,€1\n4 cm,$35\n",
        "a,b\n１．５,20\n2.5,10\n4,35\n",
        "a,b\n1.5,20\n2.5,10\n7,8,9\n4,35\n",
    ];
    for input in inputs {
        assert_close(
            &parse_feature_values(input, ""),
            &[[1.5, 20.0], [2.5, 10.0], [4.0, 35.0]],
            1e-12,
        );
    }
    assert_close(
        &parse_feature_values("size\n1,5\n2,25\n4,75\n", ""),
        &[[1.5], [2.25], [4.75]],
        1e-12,
    );
}

#[test]
fn two_integer_columns_are_not_parsed_as_one_decimal_comma_column() {
    for input in [
        "a,b\n28,82\n24,42\n57,\n48,70\n",
        "Title\na,b\n28,82\n24,42\n48,70\n",
        "28,82\n24,42\n5\n48,70\nSource: me\n",
    ] {
        assert_close(
            &parse_feature_values(input, ""),
            &[[28.0, 82.0], [24.0, 42.0], [48.0, 70.0]],
            1e-12,
        );
    }
}

#[test]
fn numeric_and_irregular_headers_are_detected() {
    let rows = "a,1.1,1.2,1.3\nb,1.2,1.3,1.1\nc,5.1,5.2,5.3\nd,5.2,5.1,5.5\n";
    let cases = [
        (format!("sample,400.5,401.0,401.5\n{rows}"), "400.5|401.0|401.5"),
        (format!("gene,0,2,24\n{rows}"), "0|2|24"),
        (format!("0,1,2,3\n{rows}"), "1|2|3"),
        (format!("Region,Sales,,\n,2019,2020,2021\n{rows}"), "2019|2020|2021"),
        ("0,1,2\n14,127,1065\n13,100,1050\n12,90,500\n12,95,520\n".into(), "0|1|2"),
        ("# of rooms,% fat\n1,2.5\n4,1.5\n2,7.5\n4,1\n".into(), "# of rooms|% fat"),
        ("x,y\n1.5,1.5,0.1\n2.5,3.5,0\n9.5,8,1\n6.5,8,1\n".into(), "x|y|column3"),
        ("   sepal length  sepal width\n0  5.1  3.5\n1  4.9  3.0\n2  4.7  3.2\n3  4.6  3.1\n".into(), "sepal length|sepal width"),
        ("@relation r\n@attribute a real\n@attribute b real\n@attribute c {1,2}\n@data\n1 2 1\n2 5 2\n7 1 1\n3 3 2\n".into(), "a|b"),
    ];
    for (file, features) in cases {
        let run = start_run(file.as_str(), "-k 1").unwrap();
        let names: Vec<&str> = run
            .dataset()
            .features()
            .iter()
            .map(|feature| feature.name.as_str())
            .collect();
        assert_eq!(
            (names.join("|"), run.dataset().rows_used()),
            (features.into(), 4),
            "{file}"
        );
    }
}

#[test]
fn totals_missing_value_codes_and_short_rows_are_skipped() {
    let inputs = [
        "name,a,b\nTotal,8,65\nx,1.5,20\ny,2.5,10\nz,4,35\n",
        "a,b\n1.5,20\n-999,7\n2.5,10\n..,1\n4,35\n",
        "n a b\nx 1.5 20\n7 8\ny 2.5 10\nz 4 35\n",
        "name,a,b\n# 1,1.5,20\n% 2,2.5,10\n// 3,4,35\n",
    ];
    for input in inputs {
        assert_close(
            &parse_feature_values(input, "--columns a,b"),
            &[[1.5, 20.0], [2.5, 10.0], [4.0, 35.0]],
            1e-12,
        );
    }
    assert_rejected(
        &run_with_stdin(
            build_command("fit -"),
            "Ort;Einwohner\na;359.677\nb;68.457\n",
        ),
        "give --decimal",
    );
}

#[test]
fn ambiguous_decimal_separator_requires_the_decimal_flag() {
    let file = "a;b\n950;1\n1.200;5\n3.400;2\n";
    assert_rejected(
        &run_with_stdin(build_command("fit -"), file),
        "line 3: \"1.200\" in column \"a\" could have a decimal mark or a thousands mark; give --decimal",
    );
    assert_close(
        &parse_feature_values(file, "--decimal ,"),
        &[[950.0, 1.0], [1200.0, 5.0], [3400.0, 2.0]],
        1e-12,
    );
}

#[test]
fn column_types_and_decimal_separators_are_inferred_from_all_rows() {
    let rows: String = (0..3000)
        .map(|row| {
            format!(
                "{};{};{}\n",
                row % 7,
                if row < 2999 {
                    (row % 5).to_string()
                } else {
                    "9,5".into()
                },
                if row < 900 { "1" } else { "oak" }
            )
        })
        .collect();
    let result = run_for_json("fit - -k 1 --scale none", format!("a;b;c\n{rows}"));
    assert_eq!(
        (&result["features"], &result["rows_used"]),
        (&serde_json::json!(["a", "b"]), &3000.into())
    );
}

#[test]
fn line_numbers_count_blank_lines_and_quoted_newlines() {
    let result = run_for_json(
        "fit - -k 1",
        "a,b,c\r\n\r\n1,2,\"x\r\ny\"\r\n3,5,z\r\n\r\n4,6O,z\r\n8,1,z\r\n",
    );
    assert!(
        result["notes"][0]
            .as_str()
            .unwrap()
            .starts_with("line 7: \"6O\" in \"b\""),
        "{}",
        result["notes"]
    );
    assert_rejected(
        &run_with_stdin(build_command("fit -"), "a,b\n1,\"x\n2,y\n3,\"z\"\n4,w\n"),
        "line 2: a quote opens",
    );
}

#[test]
fn the_labelled_table_is_the_file_plus_one_cell() {
    let label_file = |file: &[u8], flags: &str| {
        run_for_bytes(&format!("fit - -a kmeans -k 2 --labels - {flags}"), file)
    };
    assert_eq!(
        label_file(
            b"Title\r\n\r\nx;cluster\r\n1,0;\"a\xb9\"\r\n\r\n9,50; b \r\n;c\r\n8\r\n",
            ""
        ),
        b"Title\r\n\r\nx;cluster;cluster_2\r\n1,0;\"a\xb9\";1\r\n\r\n9,50; b ;2\r\n;c;\r\n8;;2\r\n"
    );
    assert_eq!(
        label_file(b"\xef\xbb\xbfx\n1\n9", ""),
        b"\xef\xbb\xbfx,cluster\n1,1\n9,2"
    );
    assert_eq!(
        label_file(b"d\xb3ug\n1\n9\n", "--encoding windows-1250"),
        b"d\xb3ug,cluster\n1,1\n9,2\n"
    );
    assert_eq!(
        label_file(b"\xff\xfex\0\n\x001\0\n\x009\0", ""),
        "\u{feff}x,cluster\n1,1\n9,2"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>()
    );
    assert_eq!(
        label_file(b"@relation r\n@attribute x real\n@data\n1\n?\n9\n", ""),
        b"@relation r\n@attribute x real\n@attribute cluster string\n@data\n1,1\n?,?\n9,2\n"
    );
    assert_eq!(
        run_for_json("fit - -k 1 --encoding windows-1250", b"d\xb3ug\n1\n9\n")["features"][0],
        "dług"
    );
}

#[test]
fn missing_mean_flag_imputes_the_column_mean() {
    assert_close(
        &parse_feature_values("a,b\n1,10\n,20\n5,NA\n3,60\n", "--missing mean"),
        &[[1.0, 10.0], [3.0, 20.0], [5.0, 30.0], [3.0, 60.0]],
        1e-12,
    );
}

#[test]
fn extreme_values_give_no_nan() {
    let file = "a,b\n1.7e308,1e-310\n-1.7e308,3e-310\n1e308,2e-310\ninf,1\nNaN,2\n0,9e-310\n";
    for flags in [
        "",
        "-a kmeans -k 2 --scale standard",
        "-a kohonen -k 2",
        "-a som --missing mean",
        "-a art1",
        "-a fuzzy-art",
    ] {
        let result = run_for_json(&format!("fit - {flags}"), file);
        assert!(
            !result["clusters"]
                .as_array()
                .unwrap()
                .iter()
                .any(|cluster| cluster["prototype"].to_string().contains("null"))
                && result["sse"].is_number(),
            "{flags}"
        );
        for command in ["fit", "trace --steps 9", "plot", "plot --svg -"] {
            let printed_text = run_for_stdout(&format!("{command} - {flags}"), file);
            assert!(
                !printed_text.contains("NaN") && !printed_text.contains("inf"),
                "{command} {flags}: {printed_text}"
            );
        }
    }
    assert_rejected(
        &run_with_stdin(build_command("fit - --scale none"), file),
        "--scale range",
    );
}

#[cfg(target_os = "linux")]
#[test]
fn oversized_input_is_rejected_within_a_memory_limit() {
    use std::io::Write;
    let run_with_memory_limit = |line: &str, input: Vec<u8>| {
        let mut shell = std::process::Command::new("sh");
        shell
            .args([
                "-c",
                &format!("ulimit -v 1000000; exec \"$0\" {line}"),
                crate::support::BINARY,
            ])
            .env("RAYON_NUM_THREADS", "2");
        run_with_stdin(shell, input)
    };
    let make_gzip_bomb = |text: &str| {
        let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        member
            .write_all(text.repeat((1 << 22) / text.len()).as_bytes())
            .unwrap();
        member.finish().unwrap().repeat(2000)
    };
    assert_rejected(
        &run_with_memory_limit("fit /dev/zero", Vec::new()),
        "not a text table",
    );
    assert_rejected(
        &run_with_memory_limit("fit -", "1,".repeat(3_000_000).into()),
        "limit of 100,000 columns",
    );
    assert_rejected(
        &run_with_memory_limit("fit -", make_gzip_bomb("0")),
        "line is longer than the limit",
    );
    assert_rejected(
        &run_with_memory_limit("fit -", make_gzip_bomb("0\n")),
        "more lines than the limit",
    );
    assert_rejected(
        &run_with_memory_limit("fit sample:iris -a som --grid 99999x99999", Vec::new()),
        "100,000 neurons",
    );
    assert_rejected(
        &run_with_memory_limit("predict sample:iris --model /dev/zero", Vec::new()),
        "not an alike model",
    );
}

/// Builds a table with `irregular_row` between regular rows.
fn build_table_with_row(irregular_row: &str, delimiter: char) -> String {
    format!("name,x,note\na,1,ok\nb,2,ok\n{irregular_row}\nc,8,ok\nd 5\",9,ok\n")
        .replace(',', &delimiter.to_string())
}

#[test]
fn label_is_never_inserted_inside_a_quoted_cell() {
    for delimiter in [',', ';', '\t'] {
        for irregular_row in [
            "5\" disk,3,\"two\nlines\"",
            "# 3,3,\"two\nlines\"",
            "// 3,3,\"two \"\"\n\n\"\" lines\"",
            "\"two\nlines\",3,\"and\ntwo\"",
            "\"a,b\",3,\"c,d\"",
        ] {
            let labelled = run_for_stdout(
                "fit - -a kmeans -k 2 --columns x --labels -",
                build_table_with_row(irregular_row, delimiter),
            );
            let expected = format!(
                "name,x,note,cluster\na,1,ok,1\nb,2,ok,1\n{irregular_row},1\nc,8,ok,2\nd 5\",9,ok,2\n"
            );
            assert_eq!(labelled, expected.replace(',', &delimiter.to_string()));
        }
    }
    assert_close(
        &parse_feature_values("x,y\n1,2\n# so, \"she said\n3,5\n4,\"6\"\n", ""),
        &[[1.0, 2.0], [3.0, 5.0], [4.0, 6.0]],
        1e-12,
    );
}

#[test]
fn unbalanced_quote_in_tsv_does_not_merge_rows() {
    for irregular_row in [
        "\"Odd start,3,ok",
        "e,3,\"Odd end",
        "\"Odd,3,both\"",
        "\"Odd,3,\"both",
        "\"Big\" Joe,3,\"",
    ] {
        let rows = parse_feature_values(build_table_with_row(irregular_row, '\t'), "--columns x");
        assert_close(&rows, &[[1.0], [2.0], [3.0], [8.0], [9.0]], 1e-12);
    }
    let quoted_tab = run_for_stdout("fit - -k 1 --labels -", "x\tnote\n1\t\"a\nb\tc\"\n9\tok\n");
    assert_eq!(
        quoted_tab,
        "x\tnote\tcluster\n1\t\"a\nb\tc\"\t1\n9\tok\t1\n"
    );
    assert_close(
        &parse_feature_values("x\tnote\n1\tok\n2\t\"last", "--columns x"),
        &[[1.0], [2.0]],
        1e-12,
    );
}

#[test]
fn arff_gets_its_label_before_a_weight_or_a_comment() {
    let header = "@relation r\n@attribute 'the x' real % cm\n@attribute seen date \"yyyyMMdd\"\n@attribute k {'a, x',b} % 2\n";
    let rows = [
        "1,\"20200301\",'a, x'",
        "2,20200305,'5\\'%'",
        "8,20200302,?",
        "9,20200309,b",
    ];
    let file = format!(
        "{header}@data\n% the \"survey\n{}\n{} % odd\n{},{{2}}\n{}, {{1}} % '\n",
        rows[0], rows[1], rows[2], rows[3]
    );
    let labelled = format!(
        "{header}@attribute cluster string\n@data\n% the \"survey\n{},1\n{},1 % odd\n{},2,{{2}}\n{},2, {{1}} % '\n",
        rows[0], rows[1], rows[2], rows[3]
    );
    assert_eq!(
        run_for_stdout("fit - -a kmeans -k 2 --labels -", file.as_str()),
        labelled
    );
    let result = run_for_json("fit - -k 2", file);
    assert_eq!(result["features"], serde_json::json!(["the x"]));
    assert_eq!(result["classes"], serde_json::json!(["5'%", "a, x", "b"]));
}

#[test]
fn labelling_preserves_the_original_bytes_in_every_encoding() {
    // The cases cover duplicate encodings of a character, decode-only sequences, invalid sequences,
    // and a delimiter byte inside a multibyte character.
    let cases: [(&str, &[u8]); 5] = [
        ("shift_jis", b"\xed\x40\x83\x7c"),
        ("big5", b"\x9d\xf2\xff"),
        ("euc-jp", b"\x8f\xb0\xa1"),
        ("gb18030", b"\x80\x81\x30"),
        ("iso-2022-jp", b"\x1b$@\x30\x7c\x1b(B"),
    ];
    for (encoding, name) in cases {
        let with_name = |text: &str| {
            text.as_bytes()
                .split(|&byte| byte == b'N')
                .collect::<Vec<_>>()
                .join(name)
        };
        let file = with_name("x|N\r\n1|N\r\n2|N||\r\n9|N");
        let fit = format!("fit - -a kmeans -k 2 --columns 1 --encoding {encoding} --labels -");
        assert_eq!(
            run_for_bytes(&fit, file.clone()),
            with_name("x|N|cluster\r\n1|N|1\r\n2|N|1||\r\n9|N|2"),
            "{encoding}"
        );
        let edited = run_for_bytes(&format!("{fit} --edits 'move 2 3;delete 1;add 8'"), file);
        assert_eq!(
            edited,
            with_name("x|N|cluster\r\n3|N|1||\r\n9|N|2\r\n8||2\r\n"),
            "{encoding}"
        );
    }
    let lone_surrogate = [
        0xfeff, 0x78, 0x2c, 0x6e, 0x0a, 0x31, 0x2c, 0xd800, 0x0a, 0x39, 0x2c, 0x4e0a,
    ];
    let labelled = run_for_bytes(
        "fit - -k 1 --labels -",
        lone_surrogate.map(u16::to_be_bytes).concat(),
    );
    assert!(labelled.ends_with(b"\xd8\0\0,\x001\0\n\x009\0,\x4e\x0a\0,\x001"));
}

#[test]
fn row_edits_preserve_the_rest_of_the_file() {
    let file = "n,x\n# first\na,1\n\nb,2\nc,9\nd,8\nTotal,20\nSource: the survey\n";
    assert_eq!(
        run_for_stdout(
            "fit - -k 1 --edits 'delete 2;add ,5;move 1 ,3;delete 3' --labels -",
            file
        ),
        "n,x,cluster\n# first\na,3,1\n\nc,9,1\n,5,1\nTotal,20,\nSource: the survey\n"
    );
    assert_eq!(
        run_for_stdout("fit - -k 1 --edits 'delete 2;add 5' --labels -", "x\n1\n2"),
        "x,cluster\n1,1\n5,1\n"
    );
}
