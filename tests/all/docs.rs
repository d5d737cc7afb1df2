//! Tests the manual: runs its examples, checks its links and regenerates its screenshot.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{BINARY, run_for_stdout, run_with_stdin};

fn list_manual_pages() -> Vec<PathBuf> {
    let docs = fs::read_dir("docs")
        .unwrap()
        .map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain(["README.md".into()])
        .collect()
}

/// Returns the contents of the fenced code blocks of `page` that are tagged with `language`.
fn find_code_blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language))
}

/// In a `console` block each `$` line must succeed, and print every line shown below it.
#[cfg(unix)]
#[test]
fn every_console_example_prints_its_documented_output() {
    let search_path = format!(
        "{}:{}",
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut example_count = 0;
    for path in list_manual_pages() {
        let (page, directory) = (
            fs::read_to_string(&path).unwrap(),
            tempfile::tempdir().unwrap(),
        );
        find_code_blocks(&page, "toml")
            .for_each(|lesson| fs::write(directory.path().join("lesson.toml"), lesson).unwrap());
        for example in
            find_code_blocks(&page, "console").flat_map(|block| block.split("\n$ ").skip(1))
        {
            let (line, expected_output) = example.split_once('\n').unwrap_or((example, ""));
            let mut shell = Command::new("sh");
            shell
                .args(["-c", line])
                .current_dir(&directory)
                .env("PATH", &search_path)
                .env("LC_ALL", "C.UTF-8")
                .env("TERM", "xterm");
            let output = run_with_stdin(shell, "");
            let printed_text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
            assert!(
                output.status.success()
                    && expected_output
                        .lines()
                        .all(|line| printed_text.contains(line.trim_end_matches('…'))),
                "{}: {line}\n{printed_text}",
                path.display()
            );
            example_count += 1;
        }
    }
    assert!(example_count >= 12);
}

#[test]
fn every_relative_link_resolves() {
    for path in list_manual_pages() {
        let page = fs::read_to_string(&path).unwrap();
        for target in page
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|target| !target.starts_with("http"))
        {
            assert!(
                path.parent().unwrap().join(target).exists(),
                "{}: {target}",
                path.display()
            );
        }
    }
}

#[test]
fn readme_screenshot_is_up_to_date() {
    let readme = fs::read_to_string("README.md").unwrap();
    let line = readme
        .split('`')
        .find_map(|code| {
            code.strip_prefix("alike ")?
                .strip_suffix(" docs/screen.svg")
        })
        .unwrap();
    assert!(
        run_for_stdout(&format!("{line} -"), "") == fs::read_to_string("docs/screen.svg").unwrap(),
        "run: alike {line} docs/screen.svg"
    );
}
