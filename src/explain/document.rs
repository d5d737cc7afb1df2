//! Format-neutral lines and tables, which are rendered on a terminal or in a report.

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Line {
    Heading(String),
    /// A label followed by text that may wrap.
    Entry {
        label: Cell,
        text: String,
    },
    /// Rows of cells. The first row and the first column are headers.
    Table(Vec<Vec<Cell>>),
    /// A note on the preceding line or table.
    Note(String),
    Blank,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Cell {
    pub text: String,
    /// Secondary text after the main text, such as an interquartile range.
    pub suffix: String,
    pub style: CellStyle,
    pub is_number: bool,
}

/// The semantic style of a cell, which determines its colours.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum CellStyle {
    #[default]
    Plain,
    Faint,
    /// A zero-based cluster index.
    Cluster(usize),
    /// A z-score: standard deviations above the overall mean.
    Heat(f64),
    Outlier,
}

impl CellStyle {
    /// The marker that replaces the heat map's tint on a terminal without colour.
    pub fn marker(self) -> &'static str {
        /// The absolute z-score from which a feature counts as distinguishing.
        const MIN_MARKED_Z_SCORE: f64 = 0.5;
        match self {
            Self::Heat(z_score) if z_score >= MIN_MARKED_Z_SCORE => "▲",
            Self::Heat(z_score) if z_score <= -MIN_MARKED_Z_SCORE => "▼",
            _ => " ",
        }
    }
}

impl Cell {
    pub fn text(text: impl Into<String>, style: CellStyle) -> Self {
        Self {
            text: text.into(),
            style,
            ..Self::default()
        }
    }

    pub fn number(text: impl Into<String>, style: CellStyle) -> Self {
        Self {
            is_number: true,
            ..Self::text(text, style)
        }
    }

    pub fn with_suffix(self, suffix: String) -> Self {
        Self { suffix, ..self }
    }
}

/// Returns a line of `text` with a label in the faint style.
pub(crate) fn build_entry(label: &str, text: String) -> Line {
    Line::Entry {
        label: Cell::text(label, CellStyle::Faint),
        text,
    }
}

/// Concatenates the non-empty sections, with a blank line between them.
pub(crate) fn join_sections(sections: impl IntoIterator<Item = Vec<Line>>) -> Vec<Line> {
    let mut lines = Vec::new();
    for section in sections.into_iter().filter(|section| !section.is_empty()) {
        if !lines.is_empty() {
            lines.push(Line::Blank);
        }
        lines.extend(section);
    }
    lines
}
