//! Tests the HTML and Markdown output of `--report`. `.ci/run` also opens a report in a browser.

use crate::support::{
    assert_rejected, build_command, run_for_json, run_for_stdout, run_with_stdin,
};

fn generate_report(flags: &str, extension: &str, table: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(format!("report.{extension}"));
    run_for_stdout(&format!("fit {flags} --report {}", path.display()), table);
    std::fs::read_to_string(path).unwrap()
}

/// Builds a table with HTML and Markdown markup in a column name, the row names and the categories.
fn build_table_with_markup() -> String {
    let row = |row: usize| {
        let (offset, category) = [(0, "<b>low</b>"), (50, "[high](x)|*y*")][row % 2];
        let width = if row == 7 { 9000 } else { offset + row % 7 };
        format!(
            "<script>n{row}</script>,{width},{},{category}\n",
            offset + row % 5
        )
    };
    "name,<img src=x>,depth,kind\n".to_string() + &String::from_iter((0..40).map(row))
}

#[test]
fn report_matches_the_json_and_its_command_reproduces_the_clusters() {
    let flags = "sample:penguins --where 'sex = female' --names small";
    let result = run_for_json(&format!("fit {flags}"), "");
    let page = generate_report(flags, "md", "");
    assert!(page.starts_with("# Clear clusters"), "{page}");
    for cluster in result["clusters"].as_array().unwrap() {
        assert!(
            page.contains(&format!("({} rows", cluster["size"])),
            "{page}"
        );
    }
    let line = page.lines().last().unwrap().trim();
    let refitted = run_for_json(line.strip_prefix("alike ").unwrap(), "");
    assert_eq!(refitted["clusters"], result["clusters"]);
}

#[test]
fn html_report_is_self_contained_and_has_every_section() {
    let page = generate_report("sample:penguins", "html", "");
    for part in ["<svg", "<table", "Outliers", "row 294", "alike fit sample:"] {
        assert!(page.contains(part), "no {part}");
    }
    for external_reference in ["<script", "<link", "src=", "href=", "@import", "url(http"] {
        assert!(!page.contains(external_reference), "{external_reference}");
    }
}

#[test]
fn input_text_is_escaped_in_html_and_markdown() {
    let flags = "--names '<i>one</i>'";
    let page = generate_report(flags, "html", &build_table_with_markup());
    assert!(page.contains("&lt;script&gt;n7") && page.contains("&lt;i&gt;one"));
    for tag in ["<script", "<img", "<b>low", "<i>one"] {
        assert!(!page.contains(tag), "{tag}");
    }

    let page = generate_report(flags, "md", &build_table_with_markup());
    // Markdown renders an indented code block verbatim, so it needs no escapes.
    let prose = String::from_iter(page.lines().filter(|line| !line.starts_with("    ")));
    assert!(prose.contains("n7"));
    let unescaped = ["\\<", "\\[", "\\*"]
        .iter()
        .fold(prose, |prose, escape| prose.replace(escape, ""));
    for markup in ["<", "[high]", "*y*"] {
        assert!(!unescaped.contains(markup), "{markup} in {page}");
    }
}

#[test]
fn unsupported_report_extension_is_rejected() {
    let output = run_with_stdin(
        build_command("fit sample:iris --report nowhere/report.pdf"),
        "",
    );
    assert_rejected(&output, "html");
}
