//! The sweep view: bar charts of the silhouette and SSE against k, or of the silhouette and
//! category count against ρ.

use std::ops::Range;

use ratatui::layout::Rect;

use super::common::{build_verdict_span, draw_title, pad_horizontally};
use crate::app::plot::{BufferWriter, ColourRole};
use crate::app::tui::layout::{Pane, strip_border};
use crate::app::tui::view_model::ViewModel;
use crate::explain;
use crate::selection::{Candidate, Sweep};
use crate::text::{format_number, format_significant};

const BLOCK_EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
/// In a shorter pane, the evidence would leave too little space for the charts.
const MIN_HEIGHT_FOR_EVIDENCE: u16 = 17;
/// Maximum bar pitch and height, in cells.
const MAX_BAR_PITCH: usize = 5;
const MAX_BAR_HEIGHT: usize = 12;
/// Lines for the two captions and the axis labels.
const TEXT_LINE_COUNT: usize = 3;

/// The layout shared by the two bar charts.
struct BarCharts<'a> {
    sweep: &'a Sweep,
    area: Rect,
    cursor: usize,
    /// The candidates that fit.
    visible: Range<usize>,
    /// Columns from one bar to the next.
    pitch: usize,
    height: usize,
}

pub(super) fn draw(writer: &mut BufferWriter, view_model: &ViewModel, area: Rect, sweep: &Sweep) {
    let inner_area = pad_horizontally(strip_border(area));
    let cursor = view_model.find_nearest_candidate(&sweep.candidates);
    let current = &sweep.candidates[cursor];
    let setting = if sweep.rho.is_some() { "ρ" } else { "k" };
    draw_title(
        writer,
        view_model,
        Pane::View,
        area,
        "Sweep",
        &format!("{setting} = {}", current.parameter_value()),
    );

    let top = draw_verdict(writer, inner_area, sweep);
    let bars = BarCharts::new(sweep, inner_area, cursor, top);
    let score = current
        .silhouette
        .map_or("–".into(), |score| format_significant(score, 3));
    let best = if sweep.is_best(current) {
        ", chosen"
    } else {
        ""
    };
    bars.draw_chart(
        writer,
        top,
        &format!("silhouette {score}{best}"),
        |candidate| candidate.silhouette.unwrap_or(0.0),
    );
    let second_chart_top = top + bars.height + 1;
    if sweep.rho.is_some() {
        bars.draw_chart(
            writer,
            second_chart_top,
            &format!("categories {}", current.k),
            |candidate| (1.0 + candidate.k as f64).ln(),
        );
    } else {
        bars.draw_chart(
            writer,
            second_chart_top,
            &format!("error (SSE) {}", format_number(current.sse)),
            |candidate| candidate.sse,
        );
    }
    bars.draw_axis_labels(writer, second_chart_top + bars.height + 1);
}

/// Draws the verdict, the evidence and the alternative algorithms. Returns the first free line
/// below them.
fn draw_verdict(writer: &mut BufferWriter, area: Rect, sweep: &Sweep) -> usize {
    let (text, style) = build_verdict_span(writer.theme, sweep);
    let end = writer.write_paragraph(area, 0, &text, style);
    let has_space_for_evidence = area.height >= MIN_HEIGHT_FOR_EVIDENCE;
    let evidence = has_space_for_evidence.then(|| explain::describe_sweep_evidence(sweep));
    let lines = evidence
        .into_iter()
        .chain(explain::describe_alternatives(sweep));
    let faint = writer.theme.style(ColourRole::Faint);
    lines.fold(end, |top, text| {
        writer.write_paragraph(area, top, &text, faint)
    }) + usize::from(has_space_for_evidence)
}

impl<'a> BarCharts<'a> {
    /// Sizes two charts to fit in `area` from line `top` down, scrolled so that the candidate at
    /// index `cursor` is visible.
    fn new(sweep: &'a Sweep, area: Rect, cursor: usize, top: usize) -> Self {
        let width = usize::from(area.width);
        let count = width.max(1).min(sweep.candidates.len());
        let first = (cursor + 1).saturating_sub(count);
        let pitch = (width / count).clamp(1, MAX_BAR_PITCH);
        let height = (usize::from(area.height).saturating_sub(top + TEXT_LINE_COUNT) / 2)
            .min(MAX_BAR_HEIGHT);
        Self {
            sweep,
            area,
            cursor,
            visible: first..first + count,
            pitch,
            height,
        }
    }

    fn get_bar_column(&self, index: usize) -> usize {
        (index - self.visible.start) * self.pitch
    }

    fn get_bar_colour(&self, index: usize) -> ColourRole {
        if index == self.cursor {
            ColourRole::Accent
        } else if self.sweep.is_best(&self.sweep.candidates[index]) {
            ColourRole::Good
        } else {
            ColourRole::Faint
        }
    }

    /// Draws `caption` on line `top` and, below it, a bar for each visible candidate, scaled to the
    /// maximum `metric` of all candidates.
    fn draw_chart(
        &self,
        writer: &mut BufferWriter,
        top: usize,
        caption: &str,
        metric: fn(&Candidate) -> f64,
    ) {
        let candidates = &self.sweep.candidates;
        let max_value = candidates
            .iter()
            .map(metric)
            .fold(f64::MIN_POSITIVE, f64::max);
        let width = (self.pitch - 1).max(1);
        writer.write_text(
            self.area,
            0,
            top,
            caption,
            writer.theme.style(ColourRole::Default),
        );
        for index in self.visible.clone() {
            let style = writer.theme.style(self.get_bar_colour(index));
            let eighths =
                (metric(&candidates[index]) / max_value * (8 * self.height) as f64).ceil() as usize;
            for level in 0..self.height {
                let block = BLOCK_EIGHTHS[eighths.saturating_sub(8 * level).min(8)];
                writer.write_text(
                    self.area,
                    self.get_bar_column(index),
                    top + self.height - level,
                    &block.repeat(width),
                    style,
                );
            }
        }
    }

    /// Draws the axis label at the cursor, and all other labels that do not overlap.
    fn draw_axis_labels(&self, writer: &mut BufferWriter, line: usize) {
        let width = usize::from(self.area.width);
        let format_label =
            |index: usize| self.sweep.candidates[index].parameter_value().to_string();
        let cursor_label = format_label(self.cursor);
        let cursor_start = self.get_bar_column(self.cursor);
        let mut first_free = 0;
        for index in self.visible.clone() {
            let label = format_label(index);
            let start = self.get_bar_column(index);
            let end = start + label.len();
            let avoids_cursor_label =
                end < cursor_start || start > cursor_start + cursor_label.len();
            if start >= first_free && end <= width && avoids_cursor_label {
                first_free = writer.write_text(
                    self.area,
                    start,
                    line,
                    &label,
                    writer.theme.style(ColourRole::Faint),
                ) + 1;
            }
        }
        let start = cursor_start.min(width.saturating_sub(cursor_label.len()));
        writer.write_text(
            self.area,
            start,
            line,
            &cursor_label,
            writer.theme.reversed_style(ColourRole::Accent),
        );
    }
}
