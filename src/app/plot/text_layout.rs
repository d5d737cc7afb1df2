//! Lays out report lines as styled terminal text.

use rayon::prelude::*;

use ratatui::style::Style;

use super::buffer_writer::Span;
use super::cluster_colours::ClusterColours;
use super::palette::ColourRole;
use super::theme::Theme;
use crate::explain::{Cell, CellStyle, Line};
use crate::text::truncate_to_width;

/// Minimum width of an entry's label with its padding. A longer label widens the column for its
/// section.
const MIN_LABEL_WIDTH: usize = 12;
/// Labels take at most the total width divided by this.
const LABEL_WIDTH_DIVISOR: usize = 3;
/// Every table row is padded to the longest label, so labels are truncated even when the width is
/// unlimited.
const MAX_ROW_LABEL_WIDTH: usize = 200;
const INDENT: &str = "  ";
/// Minimum number of table rows per parallel task.
const MIN_ROWS_PER_THREAD: usize = 256;

pub(crate) struct TextLayout<'a> {
    pub theme: Theme,
    pub cluster_colours: &'a ClusterColours,
    pub width: usize,
}

/// The widths of a column's main text and of its suffix.
#[derive(Clone, Copy)]
struct ColumnWidths {
    text: usize,
    suffix: usize,
}

impl ColumnWidths {
    /// Returns the column's width, including a space at each end.
    fn total(self) -> usize {
        self.text + self.suffix + 2
    }
}

impl TextLayout<'_> {
    /// Returns the spans of each terminal line, wrapped to `width`. Entry labels are aligned within
    /// each section between blank lines.
    pub fn lay_out_lines(&self, lines: &[Line]) -> Vec<Vec<Span>> {
        let theme = self.theme;
        let mut output = Vec::new();
        for section in lines.split_inclusive(|line| *line == Line::Blank) {
            let label_width = |line: &Line| match line {
                Line::Entry { label, .. } => theme.measure_width(&label.text) + 2,
                _ => 0,
            };
            let max_width = section.iter().map(label_width).max().unwrap_or(0);
            let label_width = max_width
                .min(self.width / LABEL_WIDTH_DIVISOR)
                .max(MIN_LABEL_WIDTH);
            for line in section {
                match line {
                    Line::Heading(text) => output.extend(self.lay_out_paragraph(
                        "",
                        text,
                        theme.bold_style(ColourRole::Default),
                    )),
                    Line::Note(text) => output.extend(self.lay_out_paragraph(
                        INDENT,
                        text,
                        theme.style(ColourRole::Faint),
                    )),
                    Line::Entry { label, text } => {
                        output.extend(self.lay_out_entry(label, label_width, text))
                    }
                    Line::Table(rows) => output.extend(self.lay_out_table(rows)),
                    Line::Blank => output.push(Vec::new()),
                }
            }
        }
        output
    }

    fn resolve_style(&self, cell_style: CellStyle) -> Style {
        match cell_style {
            CellStyle::Plain => Style::new(),
            CellStyle::Faint => self.theme.style(ColourRole::Faint),
            CellStyle::Cluster(cluster) => self
                .theme
                .bold_style(self.cluster_colours.get_colour_role(cluster as u32)),
            CellStyle::Heat(z_score) => self.theme.heat_style(z_score),
            CellStyle::Outlier => self.theme.bold_style(ColourRole::Bad),
        }
    }

    fn lay_out_paragraph(&self, indent: &str, text: &str, style: Style) -> Vec<Vec<Span>> {
        let lines = self.theme.wrap_text(
            &self.theme.sanitise_text(text),
            self.width.saturating_sub(indent.len()),
        );
        lines
            .into_iter()
            .map(|line| vec![(format!("{indent}{line}"), style)])
            .collect()
    }

    /// Wraps `text`, with `label` to the left of its first line.
    fn lay_out_entry(&self, label: &Cell, label_width: usize, text: &str) -> Vec<Vec<Span>> {
        let indent = " ".repeat(INDENT.len() + label_width);
        let mut lines = self.lay_out_paragraph(&indent, text, Style::new());
        if let Some(first) = lines.first_mut() {
            first[0].0.drain(..indent.len());
            let name = self.fit_to_width(&label.text, label_width - 1, false);
            first.insert(
                0,
                (format!("{INDENT}{name} "), self.resolve_style(label.style)),
            );
        }
        lines
    }

    /// Truncates or pads `text` to `width` columns.
    fn fit_to_width(&self, text: &str, width: usize, is_right_aligned: bool) -> String {
        let text = self.theme.sanitise_text(text);
        let text = truncate_to_width(&text, width);
        let padding = " ".repeat(width.saturating_sub(self.theme.measure_width(&text)));
        if is_right_aligned {
            format!("{padding}{text}")
        } else {
            format!("{text}{padding}")
        }
    }

    /// Returns the text after a cell's value. Without background colours, a sign replaces the
    /// heat-map tint.
    fn format_suffix(&self, cell: &Cell) -> String {
        let is_signed =
            matches!(cell.style, CellStyle::Heat(_)) && !self.theme.has_background_colours();
        let sign = if is_signed { cell.style.marker() } else { "" };
        if cell.suffix.is_empty() {
            sign.into()
        } else {
            format!("{sign} {}", cell.suffix)
        }
    }

    /// Lays out a table. Columns that do not fit continue in another block below, which repeats the
    /// first column.
    fn lay_out_table(&self, rows: &[Vec<Cell>]) -> Vec<Vec<Span>> {
        let measure = |column: usize| {
            let max_width = |width: &dyn Fn(&Cell) -> usize| {
                rows.iter()
                    .map(|row| width(&row[column]))
                    .max()
                    .unwrap_or(0)
            };
            ColumnWidths {
                text: max_width(&|cell| self.theme.measure_width(&cell.text)),
                suffix: max_width(&|cell| self.theme.measure_width(&self.format_suffix(cell))),
            }
        };
        let mut widths: Vec<ColumnWidths> = (0..rows[0].len()).map(measure).collect();
        widths[0].text = widths[0]
            .text
            .min(self.width / LABEL_WIDTH_DIVISOR)
            .min(MAX_ROW_LABEL_WIDTH);
        let mut lines = Vec::new();
        let mut first = 1;
        while first < widths.len() {
            let mut used = 1 + widths[0].total() + widths[first].total();
            let mut end = first + 1;
            while end < widths.len() && used + widths[end].total() <= self.width {
                used += widths[end].total();
                end += 1;
            }
            if first > 1 {
                lines.push(Vec::new());
            }
            let lay_out_row = |row: &Vec<Cell>| {
                let cells = [0]
                    .into_iter()
                    .chain(first..end)
                    .flat_map(|column| self.lay_out_cell(&row[column], widths[column]));
                Vec::from_iter([(" ".into(), Style::new())].into_iter().chain(cells))
            };
            lines.par_extend(
                rows.par_iter()
                    .with_min_len(MIN_ROWS_PER_THREAD)
                    .map(lay_out_row),
            );
            first = end;
        }
        lines
    }

    /// Returns the spans of a table cell's text and of its suffix, each fitted to its width in
    /// `widths`.
    fn lay_out_cell(&self, cell: &Cell, widths: ColumnWidths) -> [Span; 2] {
        let style = self.resolve_style(cell.style);
        let suffix_style = match cell.style {
            CellStyle::Heat(z_score) => self.theme.secondary_heat_style(z_score),
            _ => self.theme.style(ColourRole::Faint),
        };
        [
            (
                format!(
                    " {}",
                    self.fit_to_width(&cell.text, widths.text, cell.is_number)
                ),
                style,
            ),
            (
                self.fit_to_width(&self.format_suffix(cell), widths.suffix + 1, false),
                suffix_style,
            ),
        ]
    }
}
