//! The handout's HTML. Answers are in `details` elements, and frames are animated with CSS.

use maud::{Markup, PreEscaped, html};

use super::animation::{Animation, Frame, render_animations};
use crate::Watch;
use crate::app::error::Result;
use crate::app::html;
use crate::app::teaching::{Block, BlockKind, Lesson, SlideKind};
use crate::text::escape_controls;

const STYLE: &str = include_str!("style.css");

/// Renders every slide of `lesson`, which runs its fits, and returns a complete HTML document.
pub(crate) fn render_handout(lesson: &Lesson, watch: &Watch) -> Result<String> {
    let animations = render_animations(lesson, watch)?;
    let body = html! {
        h1 { (escape_controls(&lesson.title)) }
        @if lesson.chapters.len() > 1 {
            nav { ol { @for chapter in &lesson.chapters {
                li { a href={ "#page-" (chapter.first_page) } { (escape_controls(&chapter.title)) } }
            } } }
        }
        @for page in animations.chunk_by(|a, b| a.slide.page == b.slide.page) { (render_page_section(lesson, page)) }
    };
    Ok(html::render_document(&lesson.title, STYLE, body))
}

/// Renders one page from its slides' `animations`. The first is visible, and the rest are collapsed
/// answers.
fn render_page_section(lesson: &Lesson, animations: &[Animation]) -> Markup {
    let first = animations[0].slide;
    let chapter = lesson
        .chapters
        .iter()
        .find(|chapter| chapter.first_page == first.page);
    let question_block_count = match first.kind {
        SlideKind::Text {
            visible_block_count,
        } => visible_block_count,
        SlideKind::Plot => 0,
    };
    html! {
        section id={ "page-" (first.page) } {
            @if let Some(chapter) = chapter { h2 { (escape_controls(&chapter.title)) } }
            span.number { (first.page) }
            (render_animation(&animations[0].frames))
            @match first.kind {
                SlideKind::Text { .. } => (render_blocks(&first.content.0[..question_block_count])),
                SlideKind::Plot => div.question[first.is_question] { (render_blocks(&first.content.0)) },
            }
            @for answer in &animations[1..] {
                details {
                    summary { "The answer" }
                    (render_animation(&answer.frames))
                    (render_blocks(&answer.slide.content.0[question_block_count..]))
                }
            }
        }
    }
}

/// Renders the frames as a CSS loop in which each is visible for its own duration. Printing shows
/// the last frame.
fn render_animation(frames: &[Frame]) -> Markup {
    /// Overlap of consecutive frames, so that rounding leaves no blank interval between them.
    const FRAME_OVERLAP_SECONDS: f64 = 0.01;
    let total_seconds: f64 = frames
        .iter()
        .map(|frame| frame.duration.as_secs_f64())
        .sum();
    let mut elapsed = 0.0;
    let mut format_timing = |frame: &Frame| {
        let (start, duration) = (elapsed, frame.duration.as_secs_f64());
        elapsed += duration;
        format!(
            "--loop: {total_seconds:.3}s; --start: {start:.3}s; --part: {:.3}%",
            100.0 * (duration + FRAME_OVERLAP_SECONDS) / total_seconds
        )
    };
    // The SVG writer has already escaped the text.
    html! {
        @match frames {
            [] => {},
            [only] => figure { (PreEscaped(&only.svg)) },
            _ => figure.played { @for frame in frames { div style=(format_timing(frame)) { (PreEscaped(&frame.svg)) } } },
        }
    }
}

fn render_blocks(blocks: &[Block]) -> Markup {
    html! {
        @for block in blocks {
            @match block.kind {
                BlockKind::Heading => h3 { (render_text_runs(block)) },
                BlockKind::Paragraph => p { (render_text_runs(block)) },
                BlockKind::Item { number: None, depth } => ul style={ "--depth: " (depth) } { li { (render_text_runs(block)) } },
                BlockKind::Item { number: Some(number), depth } => ol start=(number) style={ "--depth: " (depth) } { li { (render_text_runs(block)) } },
            }
        }
    }
}

fn render_text_runs(block: &Block) -> Markup {
    html! {
        @for run in &block.runs {
            @if run.is_emphasised { strong { (escape_controls(&run.text)) } } @else { (escape_controls(&run.text)) }
        }
    }
}
