//! Tests `lesson --source` and the HTML handout of `lesson --html`. `.ci/run` also opens a handout
//! in a browser.

use std::path::PathBuf;

use crate::support::{assert_rejected, build_command, run_for_stdout, run_with_stdin};

/// Writes `lesson` to a temporary file, which exists until the returned directory is dropped.
fn write_lesson_file(lesson: &str) -> (tempfile::TempDir, PathBuf) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("lesson.toml");
    std::fs::write(&path, lesson).unwrap();
    (directory, path)
}

#[test]
fn lesson_source_round_trips() {
    for name in ["lecture", "kohonen"] {
        let (_directory, path) =
            write_lesson_file(&run_for_stdout(&format!("lesson {name} --source"), ""));
        assert_eq!(
            run_for_stdout(&format!("lesson {}", path.display()), ""),
            run_for_stdout(&format!("lesson {name}"), "")
        );
    }
}

#[test]
fn handout_contains_every_page_figure_and_answer() {
    let page = run_for_stdout("lesson k-means --html -", "");
    let count = |markup: &str| page.matches(markup).count();
    assert_eq!(
        [count("<section"), count("<details"), count("<figure")],
        [9, 3, 12]
    );
    assert_eq!(count("class=\"played\""), 4);
    assert!(
        ["<script", "src=", "href=\"http"]
            .iter()
            .all(|external_reference| count(external_reference) == 0)
    );
}

#[test]
fn lesson_text_is_html_escaped_and_only_version_2_uses_markdown() {
    let lesson = "title = '<i>'\n[[page]]\nchapter = '<b>'\ndata = 'sample:boxes'\ncaption = 'w*x*y <script>'\n";
    for (version, caption) in [
        (1, "w*x*y &lt;script&gt;"),
        (2, "w<strong>x</strong>y &lt;script&gt;"),
    ] {
        let (_directory, path) = write_lesson_file(&format!("version = {version}\n{lesson}"));
        let page = run_for_stdout(&format!("lesson {} --html -", path.display()), "");
        assert!(page.contains(caption) && !page.contains("<i>") && !page.contains("<b>"));
    }
}

#[test]
fn handout_never_overwrites_its_lesson_and_reports_the_failing_page() {
    let (_directory, path) =
        write_lesson_file("[[page]]\ndata = 'sample:boxes'\ncaption = ''\nwith = '--columns z'\n");
    let path = path.display();
    assert_rejected(
        &run_with_stdin(build_command(&format!("lesson {path} --html {path}")), ""),
        "is an input",
    );
    assert_rejected(
        &run_with_stdin(build_command(&format!("lesson {path} --html -")), ""),
        "page 1: ",
    );
}

#[test]
fn incompatible_lesson_fields_are_rejected() {
    for (fields, expected_message) in [
        ("", "either a caption or a text"),
        ("text = ''\nstep = 1", "has no plot"),
        ("caption = ''\nfrom = 1", "neither play nor every"),
        (
            "caption = ''\nplay = 0",
            "line 5: play is a number of seconds",
        ),
        ("caption = ''\nplay = nan", "play is a number of seconds"),
        ("caption = ''\nevery = 1", "needs a step"),
        ("caption = ''\nevery = 0\nstep = 3", "at least 1"),
        (
            "caption = ''\nevery = 1\nstep = 99999999999",
            "at most 200 clicks",
        ),
    ] {
        let (_directory, path) = write_lesson_file(&format!(
            "version = 2\n[[page]]\ndata = 'sample:boxes'\n{fields}\n"
        ));
        assert_rejected(
            &run_with_stdin(build_command(&format!("lesson {}", path.display())), ""),
            expected_message,
        );
    }
}
