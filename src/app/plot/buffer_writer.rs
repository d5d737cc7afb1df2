//! Writes text and borders into a ratatui `Buffer`. All text passes through here and is sanitised.

use std::borrow::Cow;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::symbols::merge::MergeStrategy;
use ratatui::widgets::{Block, Clear, Widget};
use unicode_width::UnicodeWidthStr;

use super::palette::ColourRole;
use super::theme::Theme;
use crate::text::{escape_controls, to_ascii, truncate_to_width, wrap_text};

pub(crate) type Span = (String, Style);

pub(crate) struct BufferWriter<'a> {
    pub buffer: &'a mut Buffer,
    pub theme: Theme,
}

impl Theme {
    /// Replaces control characters, and transliterates to ASCII if the theme requires it.
    pub fn sanitise_text<'t>(self, text: &'t str) -> Cow<'t, str> {
        match escape_controls(text) {
            text if self.is_ascii() && !text.is_ascii() => to_ascii(&text).into_owned().into(),
            text => text,
        }
    }

    /// Returns the display width of `text` in columns, after sanitising.
    pub fn measure_width(self, text: &str) -> usize {
        self.sanitise_text(text).width()
    }

    pub fn wrap_text(self, text: &str, width: usize) -> Vec<String> {
        text.lines()
            .flat_map(|line| wrap_text(&self.sanitise_text(line), width.max(1)))
            .collect()
    }

    pub fn make_span(self, text: impl Into<String>, colour_role: ColourRole) -> Span {
        (text.into(), self.style(colour_role))
    }
}

impl BufferWriter<'_> {
    /// Writes `text` at `column` and `line` of `area`, truncated at its right edge. Returns the
    /// column after the text.
    pub fn write_text(
        &mut self,
        area: Rect,
        column: usize,
        line: usize,
        text: &str,
        style: Style,
    ) -> usize {
        let area = area.intersection(self.buffer.area);
        if line >= area.height.into() || column >= area.width.into() {
            return column;
        }
        let available_width = usize::from(area.width) - column;
        let sanitised = self.theme.sanitise_text(text);
        let (end, _) = self.buffer.set_stringn(
            area.x + column as u16,
            area.y + line as u16,
            truncate_to_width(&sanitised, available_width),
            available_width,
            Style::reset().patch(style),
        );
        (end - area.x).into()
    }

    pub fn write_spans(&mut self, area: Rect, column: usize, line: usize, spans: &[Span]) -> usize {
        spans.iter().fold(column, |column, (text, style)| {
            self.write_text(area, column, line, text, *style)
        })
    }

    /// Writes `text` so that it ends at the right edge of `area`.
    pub fn write_right_aligned(&mut self, area: Rect, line: usize, text: &str, style: Style) {
        self.write_text(
            area,
            usize::from(area.width).saturating_sub(self.theme.measure_width(text)),
            line,
            text,
            style,
        );
    }

    /// Writes `text` wrapped to the width of `area`, starting at `line`. Returns the line after the
    /// text.
    pub fn write_paragraph(&mut self, area: Rect, line: usize, text: &str, style: Style) -> usize {
        let lines = self.theme.wrap_text(text, area.width.into());
        for (offset, text) in lines.iter().enumerate() {
            self.write_text(area, 0, line + offset, text, style);
        }
        line + lines.len()
    }

    pub fn clear_area(&mut self, area: Rect) {
        Clear.render(area.intersection(self.buffer.area), self.buffer);
    }

    /// Draws a border that merges with any border it overlaps.
    pub fn draw_border(&mut self, area: Rect) {
        Block::bordered()
            .merge_borders(MergeStrategy::Exact)
            .border_style(self.theme.style(ColourRole::Faint))
            .render(area.intersection(self.buffer.area), self.buffer);
    }

    /// Writes `spans` over the border on `line`, left- or right-aligned, with a space on each side.
    pub fn write_border_title(
        &mut self,
        area: Rect,
        line: usize,
        spans: &[Span],
        is_right_aligned: bool,
    ) {
        let inside = Rect {
            x: area.x + 1,
            width: area.width.saturating_sub(2),
            ..area
        };
        let width: usize = spans
            .iter()
            .map(|(text, _)| self.theme.measure_width(text))
            .sum();
        if width > 0 {
            let column = if is_right_aligned {
                usize::from(inside.width).saturating_sub(width + 2)
            } else {
                0
            };
            let start = self.write_text(inside, column, line, " ", Style::new());
            let end = self.write_spans(inside, start, line, spans);
            self.write_text(inside, end, line, " ", Style::new());
        }
    }

    /// In an ASCII theme, replaces the remaining non-ASCII symbols, such as borders and ellipses.
    pub fn apply_ascii_fallback(&mut self) {
        if !self.theme.is_ascii() {
            return;
        }
        for cell in self
            .buffer
            .content
            .iter_mut()
            .filter(|cell| !cell.symbol().is_ascii())
        {
            cell.set_char(to_ascii(cell.symbol()).chars().next().unwrap_or('?'));
        }
    }
}
