//! Tests real-world inputs: annotated numbers, surveys, multi-line headers, missing-value codes and
//! ARFF.

use serde_json::Value;

use crate::support::{
    assert_close, compute_pair_jaccard, get_json_labels, run_for_bytes, run_for_json,
    run_for_stdout,
};
use crate::text_formats::parse_feature_values;

#[test]
fn every_messy_fixture_is_clustered_correctly_without_flags() {
    let expectations: Value =
        serde_json::from_str(include_str!("../fixtures/messy/expected.json")).unwrap();
    let directory = tempfile::tempdir().unwrap();
    let model = directory.path().join("m.json").display().to_string();
    for (file, expected) in expectations.as_object().unwrap() {
        let path = format!("tests/fixtures/messy/{file}");
        let result = run_for_json(&format!("fit {path}"), "");
        let expected_labels: Vec<usize> = expected["groups"]
            .as_str()
            .unwrap()
            .bytes()
            .map(usize::from)
            .collect();
        assert_eq!(result["rows"], expected_labels.len(), "{file}");
        let is_feature = |name| result["features"].as_array().unwrap().contains(name);
        assert!(
            expected["uses"].as_array().unwrap().iter().all(is_feature),
            "{file}: {}",
            result["columns"]
        );
        assert!(
            !expected["never"].as_array().unwrap().iter().any(is_feature),
            "{file}"
        );
        assert!(
            expected["class"].is_null() || expected["class"] == result["class"],
            "{file}"
        );
        assert!(
            compute_pair_jaccard(&get_json_labels(&result), &expected_labels) > 0.97,
            "{file}"
        );

        let labelled = run_for_bytes(&format!("fit {path} --model '{model}' --labels -"), "");
        assert!(
            run_for_bytes(&format!("predict {path} --model '{model}'"), "") == labelled,
            "{file}"
        );
        let piped = run_for_json("fit -", std::fs::read(&path).unwrap());
        assert_eq!(piped["labels"], result["labels"], "{file}");
        let refitted = run_for_json(
            &format!(
                "fit - --ignore {}",
                result["columns"].as_array().unwrap().len() + 1
            ),
            labelled,
        );
        assert_eq!(
            (&refitted["features"], &refitted["labels"]),
            (&result["features"], &result["labels"]),
            "{file}"
        );
    }
}

/// Builds a tab-separated table with a unique `size` column and a column `name` of the
/// `|`-separated `cells`.
fn build_table(name: &str, cells: &str) -> String {
    let format_row = |(row, cell)| format!("{row}.5\t{cell}\n");
    format!("size\t{name}\n") + &String::from_iter(cells.split('|').enumerate().map(format_row))
}

#[test]
fn annotated_numbers_parse_to_their_value() {
    let cases: [(&str, &[f64]); 19] = [
        ("BDL|2.5|<LOD|not detected|ND|1", &[0.0, 2.5, 0.0, 0.0, 1.0]),
        ("9.1 E|9.2¹|9.3#|9.4 a|10+", &[9.1, 9.2, 9.3, 9.4, 10.0]),
        ("1.2M+|50K+|$3MM", &[1.2e6, 5e4, 3e6]),
        ("470 Ω|1.5 kΩ|220 Ω", &[470.0, 1500.0, 220.0]),
        ("<0.5|2|>= 7.5|≤1", &[0.5, 2.0, 7.5, 1.0]),
        ("<0,5|2,25|>7", &[0.5, 2.25, 7.0]),
        ("<5 mg|2 g|700 mg", &[5.0, 2000.0, 700.0]),
        (
            "9.1 b|9.2*|9.3p|9.4 (e)|9.5[2]|9.6 bp|: c",
            &[9.1, 9.2, 9.3, 9.4, 9.5, 9.6],
        ),
        ("€8.5M|€40K|€900|-€1.2bn", &[8.5e6, 4e4, 900.0, -1.2e9]),
        ("£8.2m|£1.5b|£3m", &[8.2e6, 1.5e9, 3e6]),
        ("40k|1.2m|950|3 million", &[4e4, 1.2e6, 950.0, 3e6]),
        ("8,5 Mio. €|40 k€|2,25 M€", &[8.5e6, 4e4, 2.25e6]),
        ("300 K|310 K|77 K", &[300.0, 310.0, 77.0]),
        ("512 kB|1.5 MB|2 GB|20 MB", &[0.512, 1.5, 2000.0, 20.0]),
        ("900 MHz|2.4 GHz|5 GHz", &[0.9, 2.4, 5.0]),
        ("59:30|1:03:46|30:01.5", &[3570.0, 3826.0, 1801.5]),
        (
            "1h 30m|45m|2h05|1 min 5 s|PT1H1S",
            &[5400.0, 2700.0, 7500.0, 65.0, 3601.0],
        ),
        ("0 days 01:00:00|2 days 00:00:30", &[3600.0, 172_830.0]),
        ("3|don't know|5|Prefer not to say|4", &[3.0, 5.0, 4.0]),
    ];
    for (cells, expected) in cases {
        let actual: Vec<f64> = parse_feature_values(build_table("v", cells), "")
            .iter()
            .map(|row| *row.last().unwrap())
            .collect();
        assert_close(&[actual], &[expected], 1e-12);
    }
}

#[test]
fn likert_scale_responses_parse_to_their_rank() {
    let scales = [
        "Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly Agree",
        "strongly_disagree|somewhat_disagree|somewhat_agree|strongly_agree",
        "Disagree strongly|Disagree|Slightly disagree|Neutral|Slightly agree|Agree|Agree strongly",
        "1 - Very dissatisfied|2 - Dissatisfied|3 - Neutral|4 - Satisfied|5 - Very satisfied",
        "Never|Rarely|Sometimes|Often|Always",
        "Never|Monthly|Weekly|Daily",
        "Not at all important|Slightly important|Moderately important|Very important",
    ];
    for cells in scales {
        let actual: Vec<f64> = parse_feature_values(build_table("q", cells), "")
            .iter()
            .map(|row| *row.last().unwrap())
            .collect();
        let expected_ranks: Vec<f64> = (1..=cells.split('|').count())
            .map(|rank| rank as f64)
            .collect();
        assert_eq!(actual, expected_ranks, "{cells}");
    }
}

#[test]
fn spaces_in_values_are_not_delimiters_and_quantities_can_be_column_names() {
    let tables = [
        "who,5K,10K\np,21m 40s,44m 5s\nq,25m 1s,52m 30s\nr,30m 9s,65m 0s\n",
        "who,5K,10K\np,0:21:40,0:44:05\nq,0:25:01,0:52:30\nr,0:30:09,1:05:00\n",
        "5K,10K\n21.5,44\n25,52.5\n30,65\n",
    ];
    for table in tables {
        let result = run_for_json("fit - -a kmeans -k 1", table);
        assert_eq!(result["features"], Value::from(["5K", "10K"]), "{table}");
    }
}

/// Returns the reason that `fit --json` reports for the role of a column with this name and these
/// cells.
fn get_role_reason(name: &str, cells: &str) -> String {
    let result = run_for_json("fit - -a kmeans -k 1", build_table(name, cells));
    result["columns"][1]["reason"].as_str().unwrap().into()
}

#[test]
fn codes_times_and_ids_are_distinguished_from_continuous_features() {
    let cases = [
        ("income", "<=50K|>50K|<=50K|>50K", "text with 2 values"),
        (
            "race",
            "5K|10K|Half|Full|5K|10K|Half|Full",
            "text with 4 values",
        ),
        ("form", "1b|2b|1c|2c|1b|2b|1c|2c", "text with 4 values"),
        ("time", "08:15|14:30|23:05", "dates or times"),
        ("start", "8:15:00|9:30:00|7:05:00", "dates or times"),
        ("time", "0:00:00|0:10:00|0:20:00|0:30:00", "dates or times"),
        ("time", "2:58:10|3:40:00|3:41:07|5:30:00", "durations"),
        ("branch", "0412|7731|0412|5520", "a code"),
        ("RegionCode", "12|7|12|30", "a code"),
        ("lines of code", "12|7|12|30", "numbers"),
        ("IDNumber", "842302|842517|84300903", "an ID"),
        ("postal_code", "60614|60614|94110", "a code"),
        ("Mobile", "555650858|555522228|555492455", "a code"),
        ("mobile", "85|112|97", "numbers"),
    ];
    for (name, cells, expected) in cases {
        assert_eq!(get_role_reason(name, cells), expected, "{name}: {cells}");
    }
}

#[test]
fn durations_and_units_are_displayed_in_their_input_format() {
    assert!(run_for_stdout("fit tests/fixtures/messy/durations.csv", "").contains(" 1:0"));
    assert!(
        run_for_stdout("fit tests/fixtures/messy/units-row.csv", "").contains(" degC against ")
    );
}

#[test]
fn multiple_missing_value_codes_are_detected_in_one_column() {
    for codes in [["98", "99"], ["-1", "-9"], ["8", "9"], ["-99", "77"]] {
        let cell = |row: usize| {
            if row % 10 < 2 {
                codes[row % 10].into()
            } else {
                (1 + row % 7 % 5).to_string()
            }
        };
        let cells = Vec::from_iter((0..100).map(cell)).join("|");
        let result = run_for_json(
            "fit - -a kmeans -k 1 --columns q --missing skip",
            build_table("q", &cells),
        );
        assert_eq!(result["rows_used"], 80, "{codes:?}");
    }
    for cells in ["4|6|8|4|6|", "0|1|0|1|8|", "-2|-1|1|2|1|2|"] {
        let result = run_for_json(
            "fit - -a kmeans -k 1 --columns q --missing skip",
            build_table("q", cells.repeat(9).trim_end_matches('|')),
        );
        assert_eq!(result["rows_used"], result["rows"], "{cells}");
    }
}

#[test]
fn explicit_missing_value_codes_apply_to_every_column_and_are_saved() {
    let table = "a,b,c\n1,5,x\n0,6,y\n2,absent,x\n3,7,absent\n4,8.0,y\n5,0.0,x\n";
    let directory = tempfile::tempdir().unwrap();
    let model = directory.path().join("m.json").display().to_string();
    let flags = "-a kmeans -k 1 --columns a,b,c --missing skip --gaps 0,absent";
    let labelled = run_for_stdout(
        &format!("fit - {flags} --model '{model}' --labels -"),
        table,
    );
    assert_eq!(
        labelled,
        "a,b,c,cluster\n1,5,x,1\n0,6,y,\n2,absent,x,\n3,7,absent,\n4,8.0,y,1\n5,0.0,x,\n"
    );
    assert_eq!(
        run_for_stdout(&format!("predict - --model '{model}'"), table),
        labelled
    );
}

#[test]
fn na_is_missing_unless_the_other_categories_are_abbreviations() {
    let get_features = |cells| {
        run_for_json(
            "fit - -k 1 --columns v --class none",
            build_table("v", cells),
        )["features"]
            .to_string()
    };
    assert_eq!(
        get_features("red|NA|blue|N/A|None"),
        r#"["v=None","v=blue","v=red"]"#
    );
    assert_eq!(get_features("EU|NA|AS"), r#"["v=AS","v=EU","v=NA"]"#);
}

#[test]
fn markdown_code_fences_are_not_rows() {
    let table = "a,b\n1,2\n2,1\n8,9\n9,8\n";
    let fit_labels = |text: String| run_for_json("fit - -k 2", text)["labels"].clone();
    assert_eq!(
        fit_labels(format!("```csv\n{table}```\n")),
        fit_labels(table.into())
    );
}

#[test]
fn unit_like_letter_after_a_tab_is_a_separate_column() {
    for cells in ["M|M|M|M|M|m|W|W", "m|m|m|m|m|m", "kg|g|kg|g", "k|M|k|M"] {
        let result = run_for_json("fit - -k 1", build_table("v", cells));
        assert_eq!(result["features"], Value::from(["size"]), "{cells}");
    }
}

#[test]
fn case_and_unicode_variants_merge_into_one_category() {
    let fit = |cells| {
        run_for_json(
            "fit - -k 2 --columns v --class none",
            build_table("v", cells),
        )
    };
    let clean = fit("Łódź|Oslo|Łódź|Oslo|Łódź|Oslo|Oslo|Łódź");
    let variants = fit("Łódź|OSLO.|ŁÓDŹ|Oslo|Łódź|ｏｓｌｏ|Oslo|ło\u{301}dz\u{301}");
    for field in ["features", "labels", "sse"] {
        assert_eq!(variants[field], clean[field], "{field}");
    }
    let get_features = |cells| fit(cells)["features"].to_string();
    assert_eq!(get_features("M|M|M|M|M|m|W|W"), r#"["v=M","v=W"]"#);
    assert_eq!(get_features("Co|CO|Co|CO"), r#"["v=CO","v=Co"]"#);
    assert_eq!(get_features("AA|AA|AA|AA|AA|Aa"), r#"["v=AA","v=Aa"]"#);

    let classes = run_for_json(
        "fit - -k 1 --class v",
        build_table("v", "cat|Cat|dog|cat|DOG|dog"),
    );
    let counts = &classes["cross_table"];
    assert_eq!(counts.to_string(), "[[3,3]]");
}

/// Each cell recurs in other rows, followed by different bytes.
#[test]
fn repeated_text_cells_parse_like_their_first_occurrence() {
    let cells = [
        ("a", "a"),
        ("ab", "ab"),
        (" a", "a"),
        ("\"a\"", "a"),
        ("\"a,b\"", "a,b"),
        ("\"a\"\"\"", "a\""),
        ("fifteen letters", "fifteen letters"),
        ("fifteen letters!", "fifteen letters!"),
    ];
    let pairs = Vec::from_iter(cells.iter().flat_map(|a| cells.map(|b| [*a, b])));
    let fit = |line: fn(&[(&str, &str); 2]) -> String| {
        let table = String::from("p,q\n") + &String::from_iter(pairs.iter().map(line));
        let result = run_for_json("fit - -a kmeans -k 36 --columns 1-2 --scale none", table);
        ["features", "labels"].map(|field| result[field].clone())
    };
    // A cell with leading space bypasses the cache of repeated cells, so it gives the reference
    // result.
    let padded = fit(|pair| {
        let [p, q] = pair.map(|(_, text)| format!(" \"{}\"", text.replace('"', "\"\"")));
        format!("{p},{q}\n")
    });
    assert_eq!(padded[0].as_array().unwrap().len(), 12);
    assert_eq!(fit(|[(p, _), (q, _)]| format!("{p},{q}\n")), padded);
}

#[test]
fn header_detection_works_with_1500_columns() {
    let line =
        |cell: &dyn Fn(usize) -> String| Vec::from_iter((0..1500).map(cell)).join(",") + "\n";
    let format_numeric_row = |row: usize| line(&|column| format!("{}.5", (row + 1) * column % 17));
    let body = String::from_iter((0..6).map(format_numeric_row));
    let headers = [
        String::new(),
        line(&|column| format!("gene{column}")),
        line(&|column| column.to_string()),
    ];
    for header in headers {
        let result = run_for_json("fit - -a kmeans -k 2", header + &body);
        assert_eq!(result["labels"].as_array().unwrap().len(), 6);
    }
}

#[test]
fn multi_line_header_names_the_columns_and_survives_labelling() {
    let rows = "p,1.5,20,3,4\nq,2.5,10,5,6\nr,4,35,7,9\n";
    let cases = [
        ("n,a,b,c,d\n,(mm),[kg],°C,-\n", "a|b|c|d"),
        (",L,,R,\nn,a,b,a,b\n", "L a|L b|R a|R b"),
        (",L,L,R,R\n,a,b,a,b\n", "L a|L b|R a|R b"),
        ("n,a,b,R,\n,,,c,d\n", "a|b|R c|R d"),
        (",2019,,2020,\nn,a,b,a,b\n", "2019 a|2019 b|2020 a|2020 b"),
        (
            "Title,,,,\n,L,,R,\nn,a,b,a,b\n,mm,kg,mm,kg\n",
            "L a|L b|R a|R b",
        ),
        (
            "TOA5,site\nn,a,b,c,d\nTS,C,%,m/s,mV\n,Avg,Avg,Max,Smp\n",
            "a|b|c|d",
        ),
        (
            "n,a,b,c,d\nName,How old?,How tall?,How many?,How few?\n",
            "a|b|c|d",
        ),
        ("n,a,b,R,\n,Response,Response,c,d\n", "a|b|R c|R d"),
        ("Site:,North,,,\nn,a,b,c,d\n", "a|b|c|d"),
    ];
    for (header, names) in cases {
        let table = format!("{header}{rows}");
        let result = run_for_json("fit - -a kmeans -k 1", table.clone());
        assert_eq!(
            result["features"],
            Value::from_iter(names.split('|')),
            "{header}"
        );
        assert_eq!(result["rows"], 3, "{header}");
        let refitted = run_for_json(
            "fit - -a kmeans -k 1 --class cluster",
            run_for_stdout("fit - -k 2 --labels -", table),
        );
        assert_eq!(refitted["features"], result["features"], "{header}");
    }
}

#[test]
fn class_column_is_detected_in_a_headerless_categorical_table() {
    let detect_class = |line: fn(usize) -> String| {
        run_for_json("fit - -a kmeans -k 2", String::from_iter((0..24).map(line)))["class"].take()
    };
    const CELLS: [&str; 3] = ["x", "o", "b"];
    assert_eq!(
        detect_class(|row| format!(
            "{},{},{},{}\n",
            CELLS[row % 3],
            CELLS[row / 3 % 3],
            CELLS[row / 9],
            ["win", "loss"][row % 2]
        )),
        "column4"
    );
    assert_eq!(
        detect_class(|row| format!(
            "{},{},{},{}\n",
            ["e", "p"][row % 2],
            CELLS[row % 3],
            CELLS[row / 3 % 3],
            CELLS[row / 9]
        )),
        "column1"
    );
}

#[test]
fn arff_keeps_its_declared_types() {
    let arff = "@relation r\n@attribute ref string\n@attribute a real\n@attribute grade {1,2,3}\n@attribute b integer\n\
                @data\n17,1.5,1,4,{3}\n'18',2.5,2,?\n19,9,3,7 % last\n";
    let result = run_for_json("fit - -a kmeans -k 2", arff);
    assert_eq!(
        (&result["features"], &result["class"]),
        (&Value::from(["a", "b"]), &"grade".into())
    );
    assert!(result["notes"].to_string().contains("weight"));
}
