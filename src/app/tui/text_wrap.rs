//! Wraps styled lesson text and calculations into lines.

use ratatui::style::Style;

use crate::app::plot::{Span, Theme};
use crate::app::teaching::Block;
use crate::text::wrap_text;

/// Parenthesised text of up to this many characters is treated as coordinates, such as (2, 10), and
/// is not broken.
const MAX_COORDINATES_LENGTH: usize = 24;

impl Theme {
    /// Like [`wrap_text`](Self::wrap_text), but keeps parenthesised coordinates on one line.
    pub(super) fn wrap_calculation(self, text: &str, width: usize) -> Vec<String> {
        let block = Block::from_plain_text(text);
        let lines = self
            .wrap_block(&block, width, Default::default())
            .into_iter();
        lines
            .map(|spans| spans.into_iter().map(|(text, _)| text).collect())
            .collect()
    }
    /// Wraps `block` to `width` columns and returns each line's spans. `styles` is `[normal,
    /// emphasised]`.
    pub(super) fn wrap_block(
        self,
        block: &Block,
        width: usize,
        styles: [Style; 2],
    ) -> Vec<Vec<Span>> {
        let mut characters = Vec::new();
        for phrase in &block.runs {
            let style = styles[usize::from(phrase.is_emphasised)];
            characters.extend(
                self.sanitise_text(&phrase.text)
                    .chars()
                    .map(|character| (character, style)),
            );
        }
        let protected =
            protect_coordinates(characters.iter().map(|(character, _)| *character).collect());
        let marker = block.format_list_marker();
        let indent = self.measure_width(&marker);
        let mut remaining = protected.iter().zip(characters);
        let mut lines = Vec::new();
        for line in wrap_text(
            &String::from_iter(&protected),
            width.saturating_sub(indent).max(1),
        ) {
            let prefix = if lines.is_empty() {
                marker.clone()
            } else {
                " ".repeat(indent)
            };
            let mut spans = vec![(prefix, styles[1])];
            // Wrapping only drops spaces, so each character can be matched to its original in
            // order.
            for expected in line.chars() {
                let Some((_, (character, style))) =
                    remaining.find(|(protected, _)| **protected == expected)
                else {
                    break;
                };
                match spans.last_mut() {
                    Some((text, last)) if *last == style => text.push(character),
                    _ => spans.push((character.into(), style)),
                }
            }
            lines.push(spans);
        }
        lines
    }
}

/// Replaces the spaces inside short parentheses with `_`, so that wrapping cannot break there.
fn protect_coordinates(mut characters: Vec<char>) -> Vec<char> {
    for start in 0..characters.len() {
        if characters[start] == '('
            && let Some(length) = characters[start..]
                .iter()
                .take(MAX_COORDINATES_LENGTH)
                .position(|&character| character == ')')
        {
            for space in characters[start..][..length]
                .iter_mut()
                .filter(|character| **character == ' ')
            {
                *space = '_';
            }
        }
    }
    characters
}
