//! `alike sweep`: estimates the number of clusters, and prints the score of each candidate.

use super::console::{print_notes, print_report, write_json, write_to_stdout};
use super::parsed_args::{Format, SweepArguments};
use super::progress::with_progress;
use crate::app::error::{Result, bail};
use crate::app::error_hints;
use crate::explain::{Cell, CellStyle, Line, join_sections, report};
use crate::pipeline::{Pipeline, Strictness};
use crate::selection::{Candidate, Sweep};
use crate::settings::Key;
use crate::text::format_significant;

/// Bar width in columns for a silhouette of 1. It fits next to the table in 80 columns.
const MAX_BAR_WIDTH: f64 = 40.0;

pub(super) fn run_sweep(arguments: &SweepArguments) -> Result<()> {
    let state = arguments.input.to_state()?;
    if let Some(key) = [Key::K, Key::Rho, Key::Grid, Key::Start]
        .into_iter()
        .find(|&key| state.settings.is_set(key))
    {
        bail!(
            "sweep finds the number of clusters itself; leave {} out",
            key.flag()
        );
    }
    let (plan, sweep) = with_progress(|watch| {
        let mut pipeline = Pipeline::default();
        let table = pipeline.load_table(&state.source, &state.settings.reading, watch)?;
        let plan = pipeline.build_plan(&table, &state.settings, Strictness::Strict, watch)?;
        pipeline.sweep(&plan, watch).map(|sweep| (plan, sweep))
    })?;
    print_notes(&error_hints::format_notes(&plan.data));
    if arguments.format == Format::Json {
        return write_to_stdout(|out| write_json(out, &*sweep));
    }
    let title = Line::Heading(format!(
        "{}: {}",
        state.source.title(),
        report::describe_dataset(&plan.data, plan.scaling())
    ));
    print_report(&join_sections([
        [vec![title], report::build_columns_section(&plan.data)].concat(),
        build_candidate_table(&sweep),
        report::build_sweep_section(&sweep),
    ]))
}

/// Builds a table with one row per candidate, ending in a bar for its silhouette.
fn build_candidate_table(sweep: &Sweep) -> Vec<Line> {
    let mut heading = Vec::new();
    if sweep.rho.is_some() {
        heading.push("rho");
    }
    heading.extend(["clusters", "SSE", "silhouette", ""]);
    let mut rows = vec![Vec::from_iter(
        heading
            .into_iter()
            .map(|name| Cell::number(name, CellStyle::Faint)),
    )];
    for candidate in &sweep.candidates {
        let numbers = format_candidate_cells(candidate)
            .into_iter()
            .map(|text| Cell::number(text, CellStyle::Plain));
        rows.push(
            numbers
                .chain([Cell::text(
                    format_silhouette_bar(sweep, candidate),
                    CellStyle::Plain,
                )])
                .collect(),
        );
    }
    vec![Line::Table(rows)]
}

/// Returns one table row: ρ if the candidate has one, k, the SSE and the silhouette.
fn format_candidate_cells(candidate: &Candidate) -> Vec<String> {
    let mut cells = Vec::new();
    if let Some(rho) = candidate.rho {
        cells.push(format!("{rho:.2}"));
    }
    let score = candidate
        .silhouette
        .map_or("-".into(), |score| format!("{score:.3}"));
    cells.extend([
        candidate.k.to_string(),
        format_significant(candidate.sse, 4),
        score,
    ]);
    cells
}

/// Returns a bar proportional to the silhouette of `candidate`, followed by `chosen` if it is the
/// best in `sweep`.
fn format_silhouette_bar(sweep: &Sweep, candidate: &Candidate) -> String {
    let length = (candidate.silhouette.unwrap_or(0.0) * MAX_BAR_WIDTH).round() as usize;
    let suffix = if sweep.is_best(candidate) {
        " chosen"
    } else {
        ""
    };
    "█".repeat(length) + suffix
}
