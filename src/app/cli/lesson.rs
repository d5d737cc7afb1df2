//! `alike lesson`: presents a lesson, saves its handout, prints its source, or lists the lessons.

use std::path::Path;

use super::console::{is_stdout_ansi_terminal, print_lines, write_data_to_stdout, write_output};
use super::parsed_args::LessonArguments;
use super::progress::with_progress;
use super::{explore, list};
use crate::app::error::{Result, bail};
use crate::app::handout;
use crate::app::overwrite_check::{OutputType, reject_input_overwrite};
use crate::app::teaching::{Lesson, SlideKind};
use crate::app::terminal::Capabilities;
use crate::app::tui::InitialScreen;
use crate::text::wrap_text;

/// Wrap width of a caption, which keeps it under 100 columns with its indent.
const CAPTION_WIDTH: usize = 96;

pub(super) fn run_lesson(arguments: &LessonArguments) -> Result<()> {
    let Some(name) = &arguments.name else {
        return print_lines(list::list_lessons());
    };
    if arguments.shows_source {
        let source = Lesson::load_source(name)?;
        return write_data_to_stdout(|out| out.write_all(source.as_bytes()));
    }
    let lesson = Lesson::open(name)?;
    if !(1..=lesson.page_count).contains(&arguments.page) {
        bail!("--page must be from 1 to {}", lesson.page_count);
    }
    if !arguments.handout_paths.is_empty() {
        arguments
            .handout_paths
            .iter()
            .try_for_each(|path| save_handout(&lesson, name, path))
    } else if is_stdout_ansi_terminal() {
        explore::open_explorer(InitialScreen::Lesson(
            lesson,
            arguments.page,
            arguments.flags.parse_settings()?,
        ))
    } else {
        print_lines(format_transcript(&lesson))
    }
}

/// Renders `lesson` as one HTML page and writes it to `path`. Fails if that would overwrite the
/// lesson file `name` or a slide's input.
fn save_handout(lesson: &Lesson, name: &Path, path: &Path) -> Result<()> {
    reject_input_overwrite(name, path)?;
    for slide in &lesson.slides {
        slide.state.check_output_path(path, OutputType::Handout)?;
    }
    let page = with_progress(|watch| handout::render_handout(lesson, watch))?;
    write_output(path, |out| out.write_all(page.as_bytes())).map(drop)
}

/// Formats the lesson as plain text: each caption with the command that reproduces its plot, and
/// each text page.
fn format_transcript(lesson: &Lesson) -> Vec<String> {
    let is_ascii = !Capabilities::detect().has_unicode;
    let mut lines = vec![lesson.title.clone()];
    for (index, slide) in lesson.slides.iter().enumerate() {
        let next = lesson.slides.get(index + 1);
        if next.is_some_and(|next| next.page == slide.page && next.content == slide.content) {
            continue;
        }
        let command = match slide.kind {
            SlideKind::Plot => slide.state.format_command_line(is_ascii),
            SlideKind::Text { .. } => "(text)".into(),
        };
        lines.extend([String::new(), format!("{}. {command}", slide.page)]);
        for block in &slide.content.0 {
            let wrapped = wrap_text(
                &(block.format_list_marker() + &block.to_plain_text()),
                CAPTION_WIDTH,
            );
            lines.extend(wrapped.iter().map(|line| format!("   {line}")));
        }
    }
    lines
}
