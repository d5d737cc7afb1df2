//! Renders a lesson's slides as sequences of SVG frames.

use std::time::Duration;

use crate::Watch;
use crate::app::error::{Error, Result};
use crate::app::plot::svg;
use crate::app::teaching::{Lesson, Slide, SlideKind};
use crate::app::tui::{CapturedFrame, HeadlessRenderer};

/// Approximate number of frames for a page with `play`. Each frame is a complete SVG, so more would
/// make the file large.
const FRAMES_PER_PLAYBACK: u32 = 36;
/// Frames per click, for a page with `every`.
const FRAMES_PER_CLICK: u32 = 4;
/// Pause on the last frame, after each click and before the loop restarts.
const END_PAUSE: Duration = Duration::from_millis(1800);

pub(super) struct Frame {
    pub svg: String,
    pub duration: Duration,
}

/// The frames shown with one caption: none for a text slide, and one for a static plot.
pub(super) struct Animation<'a> {
    pub slide: &'a Slide,
    pub frames: Vec<Frame>,
}

/// Renders every slide. Consecutive slides of a page are merged into one animation, except after a
/// question.
pub(super) fn render_animations<'a>(
    lesson: &'a Lesson,
    watch: &Watch,
) -> Result<Vec<Animation<'a>>> {
    let mut renderer = HeadlessRenderer::new(lesson.clone());
    let mut animations: Vec<Animation> = Vec::new();
    for slide in &lesson.slides {
        let continued_animation = animations
            .last_mut()
            .filter(|animation| animation.slide.page == slide.page && !animation.slide.is_question);
        let interval = match slide.animation {
            Some(animation_spec) if continued_animation.is_some() => {
                animation_spec.duration / FRAMES_PER_CLICK
            }
            Some(animation_spec) if animation_spec.is_replayable() => {
                animation_spec.duration / FRAMES_PER_PLAYBACK
            }
            _ => Duration::ZERO,
        };
        let frames = match slide.kind {
            SlideKind::Plot => render_frames(&mut renderer, interval, watch)
                .map_err(|error| error.with_context(&format!("page {}", slide.page)))?,
            SlideKind::Text { .. } => Vec::new(),
        };
        match continued_animation {
            Some(animation) => animation.frames.extend(frames),
            None => animations.push(Animation { slide, frames }),
        }
        renderer.next_slide();
    }
    Ok(animations)
}

/// Renders the current slide at intervals of `interval`, merging identical consecutive frames.
fn render_frames(
    renderer: &mut HeadlessRenderer,
    interval: Duration,
    watch: &Watch,
) -> Result<Vec<Frame>> {
    let mut frames: Vec<Frame> = Vec::new();
    for still in renderer.render_frames(interval, watch)? {
        let mut bytes = Vec::new();
        match still {
            CapturedFrame::Plot(scene, caption) => {
                svg::write_scene(&mut bytes, &scene, "", &caption)
            }
            CapturedFrame::Panes(cells) => svg::write_cells(&mut bytes, &cells),
        }
        .map_err(Error::io("draw a plot"))?;
        let svg = String::from_utf8_lossy(&bytes).into_owned();
        match frames.last_mut() {
            Some(last) if last.svg == svg => last.duration += interval,
            _ => frames.push(Frame {
                svg,
                duration: interval,
            }),
        }
    }
    if let Some(last) = frames.last_mut() {
        last.duration += END_PAUSE;
    }
    Ok(frames)
}
