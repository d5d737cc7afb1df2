//! Encodes cells as ANSI escape codes, in as few bytes as possible.
//!
//! ratatui's own back end writes 25 bytes for an unchanged frame, both colours when either changes,
//! and 256-colour codes even for the first 16 colours, which older terminals do not support.

use std::fmt::Write;

use anstyle::{AnsiColor, Effects};
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Position;
use ratatui::style::{Color, Modifier, Style};
use unicode_width::UnicodeWidthStr;

const RESET: &str = "\x1b[m";
/// The length of the shortest escape code that moves the cursor right.
const MIN_CURSOR_MOVE_BYTES: usize = 4;

#[derive(Default)]
pub(crate) struct AnsiWriter {
    text: String,
    style: anstyle::Style,
}

/// Returns `None` for the default colour, and for any named colour that the theme does not use.
fn convert_colour(colour: Option<Color>) -> Option<anstyle::Color> {
    match colour? {
        Color::Rgb(red, green, blue) => Some((red, green, blue).into()),
        Color::Indexed(index) => Some(index.into()),
        Color::Red => Some(AnsiColor::Red.into()),
        Color::Green => Some(AnsiColor::Green.into()),
        Color::Yellow => Some(AnsiColor::Yellow.into()),
        Color::Magenta => Some(AnsiColor::Magenta.into()),
        Color::Cyan => Some(AnsiColor::Cyan.into()),
        Color::LightBlue => Some(AnsiColor::BrightBlue.into()),
        Color::LightRed => Some(AnsiColor::BrightRed.into()),
        Color::DarkGray => Some(AnsiColor::BrightBlack.into()),
        _ => None,
    }
}

fn convert_style(style: Style) -> anstyle::Style {
    let has = |modifier| style.add_modifier.contains(modifier);
    let effects = Effects::new()
        .set(Effects::BOLD, has(Modifier::BOLD))
        .set(Effects::INVERT, has(Modifier::REVERSED))
        .set(Effects::UNDERLINE, has(Modifier::UNDERLINED));
    anstyle::Style::new()
        .fg_color(convert_colour(style.fg))
        .bg_color(convert_colour(style.bg))
        .effects(effects)
}

impl AnsiWriter {
    /// Returns the text and escape codes that update the screen from `old` to `new`, which must
    /// have the same size. Empty if they are equal.
    pub fn encode_diff(old: &Buffer, new: &Buffer) -> String {
        let mut writer = Self::default();
        let mut cursor: Option<Position> = None;
        for (x, y, cell) in old.diff(new) {
            match cursor {
                Some(position) if position.y == y && position.x == x => {}
                Some(position) if position.y == y && position.x < x => {
                    writer.skip_cells(&new.content[new.index_of(position.x, y)..new.index_of(x, y)])
                }
                _ => _ = write!(writer.text, "\x1b[{};{}H", y + 1, x + 1),
            }
            writer.write_cell(cell);
            // Terminals disagree on the width of some wide and combining characters, so position
            // the cursor explicitly after one.
            let is_simple = cell.symbol().width() == 1 && cell.symbol().chars().count() == 1;
            cursor = is_simple.then_some(Position::new(x + 1, y));
        }
        writer.set_style(anstyle::Style::new());
        writer.text
    }

    /// Encodes `buffer` as lines to print, with escape codes only if `is_styled`.
    pub fn encode_buffer(buffer: &Buffer, is_styled: bool) -> Vec<String> {
        let encode_line = |cells: &[Cell]| {
            let mut writer = Self::default();
            let mut column = 0;
            while let Some(cell) = cells.get(column) {
                if is_styled {
                    writer.write_cell(cell);
                } else {
                    writer.text += cell.symbol();
                }
                // A wide character covers the cells after it.
                column += cell.symbol().width().max(1);
            }
            writer.set_style(anstyle::Style::new());
            writer.text.trim_end().to_string()
        };
        buffer
            .content
            .chunks(usize::from(buffer.area.width).max(1))
            .map(encode_line)
            .collect()
    }

    /// Encodes styled spans as one line to print.
    pub fn encode_spans(spans: &[(String, Style)]) -> String {
        let mut writer = Self::default();
        for (text, style) in spans {
            writer.set_style(convert_style(*style));
            writer.text += text;
        }
        writer.set_style(anstyle::Style::new());
        writer.text
    }

    /// Whether `cell` looks correct in the current style. For a space, attributes that are
    /// invisible on it are ignored.
    fn matches_current_style(&self, cell: &Cell) -> bool {
        let style_visible_on_space = |style: anstyle::Style| match style
            .get_effects()
            .remove(Effects::BOLD)
        {
            effects if effects.is_plain() => anstyle::Style::new().bg_color(style.get_bg_color()),
            _ => style,
        };
        let required_style = convert_style(cell.style());
        required_style == self.style
            || (cell.symbol() == " "
                && style_visible_on_space(required_style) == style_visible_on_space(self.style))
    }

    /// Advances the cursor over unchanged `cells`, by rewriting them if that is shorter than a
    /// cursor move.
    fn skip_cells(&mut self, cells: &[Cell]) {
        let takes_one_byte =
            |cell: &Cell| cell.symbol().len() == 1 && self.matches_current_style(cell);
        if cells.len() < MIN_CURSOR_MOVE_BYTES && cells.iter().all(takes_one_byte) {
            for cell in cells {
                self.write_cell(cell);
            }
        } else {
            _ = write!(self.text, "\x1b[{}C", cells.len());
        }
    }

    fn write_cell(&mut self, cell: &Cell) {
        if !self.matches_current_style(cell) {
            self.set_style(convert_style(cell.style()));
        }
        self.text += cell.symbol();
    }

    /// Appends one escape code that switches from the current style to `style`, or nothing if they
    /// are equal.
    fn set_style(&mut self, style: anstyle::Style) {
        let old = std::mem::replace(&mut self.style, style);
        // The Linux console shows a bright colour by turning bold on, and only a reset turns it
        // off.
        let was_bright =
            matches!(old.get_fg_color(), Some(anstyle::Color::Ansi(colour)) if colour.is_bright());
        let keeps_background = old.get_bg_color() == style.get_bg_color();
        let needs_no_reset = old.get_effects() == style.get_effects()
            && style.get_fg_color().is_some()
            && (keeps_background || style.get_bg_color().is_some());
        let codes = if old == style {
            return;
        } else if needs_no_reset && !was_bright {
            let background = style.get_bg_color().filter(|_| !keeps_background);
            style
                .effects(Effects::new())
                .bg_color(background)
                .to_string()
        } else if old.is_plain() {
            style.to_string()
        } else {
            format!("{RESET}{style}")
        };
        // One code can carry several parameters, and an empty one is a reset (ECMA-48, 8.3.117).
        self.text += &codes.replace("m\x1b[", ";");
    }
}

#[cfg(test)]
mod tests {
    use ratatui::layout::Rect;

    use super::*;

    #[test]
    fn bright_colour_is_reset_before_next_colour() {
        let mut buffer = Buffer::empty(Rect::new(0, 0, 3, 1));
        for (cell, colour) in
            buffer
                .content
                .iter_mut()
                .zip([Color::LightBlue, Color::Red, Color::Cyan])
        {
            cell.set_char('x').set_fg(colour);
        }
        assert_eq!(
            AnsiWriter::encode_buffer(&buffer, true),
            ["\x1b[94mx\x1b[;31mx\x1b[36mx\x1b[m"]
        );
    }
}
