//! Draws a lesson's text: a caption, or a full text slide.

use ratatui::layout::Rect;
use ratatui::style::Modifier;

use crate::app::plot::{BufferWriter, ColourRole};
use crate::app::teaching::{BlockKind, Slide, SlideKind};

/// Longer lines are hard to read from a distance.
const MAX_TEXT_WIDTH: usize = 66;

pub(super) fn draw_caption(writer: &mut BufferWriter, slide: &Slide, area: Rect) {
    let theme = writer.theme;
    let colour_role = if slide.is_question {
        ColourRole::Accent
    } else {
        ColourRole::Default
    };
    let styles = [
        theme.bold_style(colour_role),
        theme
            .bold_style(colour_role)
            .add_modifier(Modifier::UNDERLINED),
    ];
    let blocks = slide.content.0.iter();
    let lines = blocks.flat_map(|block| theme.wrap_block(block, area.width.into(), styles));
    for (line, spans) in lines.enumerate() {
        writer.write_spans(area, 0, line, &spans);
    }
}

/// Draws a text slide centred in `area`, with blank lines between blocks if they fit.
pub(super) fn draw_text_slide(writer: &mut BufferWriter, slide: &Slide, area: Rect) {
    let SlideKind::Text {
        visible_block_count,
    } = slide.kind
    else {
        return;
    };
    let theme = writer.theme;
    let (width, height) = (usize::from(area.width), usize::from(area.height));
    let text_width = MAX_TEXT_WIDTH.min(width.saturating_sub(2));
    let mut blocks = Vec::new();
    for block in &slide.content.0 {
        let emphasis = theme.bold_style(ColourRole::Accent);
        let mut lines = match block.kind {
            BlockKind::Heading => theme.wrap_block(
                block,
                text_width,
                [theme.bold_style(ColourRole::Default), emphasis],
            ),
            _ => theme.wrap_block(
                block,
                text_width,
                [theme.style(ColourRole::Default), emphasis],
            ),
        };
        if block.kind == BlockKind::Heading {
            lines.push(vec![
                theme.make_span("━".repeat(text_width), ColourRole::Accent),
            ]);
        }
        blocks.push(lines);
    }
    let text_height: usize = blocks.iter().map(Vec::len).sum();
    let separator_count = blocks.len().saturating_sub(1);
    let spacing = usize::from(text_height + separator_count <= height);
    let mut line = height.saturating_sub(text_height + spacing * separator_count) / 2;
    for lines in &blocks[..visible_block_count] {
        for spans in lines {
            writer.write_spans(area, (width - text_width) / 2, line, spans);
            line += 1;
        }
        line += spacing;
    }
}
