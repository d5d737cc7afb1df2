//! Renders a report as GitHub-flavoured Markdown. The plot is drawn as text, because many viewers
//! do not show embedded images.

use super::content::Report;
use crate::explain::{Cell, Line};
use crate::text::escape_controls;

/// Characters that can start markup, a link, an entity or a formula anywhere in a line.
const SPECIAL_CHARACTERS: &str = "\\`*_[]<>|&~$#!@";

pub(super) fn render_markdown(report: &Report) -> String {
    let mut blocks = vec![
        format!("# {}", report.headline),
        report.rationale.clone(),
        format!(
            "Of {}: {}.",
            escape_text(&report.title),
            report.dataset_summary
        ),
        format_code_block(&report.text_plot),
    ];
    for cluster in &report.clusters {
        blocks.push(format!(
            "## {} ({})",
            escape_text(&cluster.title),
            cluster.size
        ));
        blocks.push(escape_text(&cluster.sentences.join(" ")));
        blocks.push(format!("Members: {}", escape_text(&cluster.members)));
    }
    for section in &report.sections {
        let are_entries =
            |a: &Line, b: &Line| [a, b].iter().all(|line| matches!(line, Line::Entry { .. }));
        blocks.extend(
            section
                .chunk_by(are_entries)
                .map(|lines| Vec::from_iter(lines.iter().map(format_line)).join("\n")),
        );
    }
    blocks.push("## To reproduce it".into());
    blocks.push(format_code_block(&[&report.command]));
    blocks.join("\n\n") + "\n"
}

/// Escapes inline Markdown. Callers never put the result at the start of a line, so block markup
/// needs no escaping.
pub(in crate::app) fn escape_text(text: &str) -> String {
    let mut escaped = String::new();
    for character in escape_controls(text).chars() {
        if SPECIAL_CHARACTERS.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    // Prevent viewers from turning URLs into links.
    escaped.replace("://", "\\://").replace("www.", "www\\.")
}

/// Formats an indented code block which, unlike a fenced one, its contents cannot terminate.
pub(in crate::app) fn format_code_block(lines: &[impl AsRef<str>]) -> String {
    Vec::from_iter(
        lines
            .iter()
            .map(|line| format!("    {}", escape_controls(line.as_ref()))),
    )
    .join("\n")
}

fn format_line(line: &Line) -> String {
    match line {
        Line::Heading(heading) => format!("## {}", escape_text(heading)),
        Line::Entry { label, text: value } if label.text.trim().is_empty() => {
            format!("  - *also* {}", escape_text(value))
        }
        Line::Entry { label, text: value } => {
            format!(
                "- **{}**: {}",
                escape_text(label.text.trim()),
                escape_text(value)
            )
        }
        Line::Table(rows) => format_table(rows),
        Line::Note(note) => format!("*{}*", escape_text(note)),
        Line::Blank => String::new(),
    }
}

/// Formats `rows` as a Markdown table with the first row as its header. All columns but the first
/// are right-aligned.
fn format_table(rows: &[Vec<Cell>]) -> String {
    let cell = |cell: &Cell| {
        let suffix = if cell.suffix.is_empty() {
            String::new()
        } else {
            format!(" ({})", cell.suffix)
        };
        format!(
            " {} |",
            format!(
                "{} {}{suffix}",
                cell.style.marker(),
                escape_text(&cell.text)
            )
            .trim()
        )
    };
    let mut lines = Vec::from_iter(
        rows.iter()
            .map(|row| String::from("|") + &String::from_iter(row.iter().map(cell))),
    );
    lines.insert(1, format!("|---|{}", "--:|".repeat(rows[0].len() - 1)));
    lines.join("\n")
}
