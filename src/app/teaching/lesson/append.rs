//! Appends a page to a lesson file.

use std::path::{self, Path, PathBuf};

use super::format::{NewPage, VERSION, VersionHeader, format_header};
use super::load::read_text_file;
use super::rich_text::RichText;
use super::slides::Lesson;
use crate::app::error::{Error, Result, bail, format_err};
use crate::app::state::State;
use crate::output;
use crate::preprocess::Scaling;
use crate::settings::{InitSource, Key};
use crate::table::Source;
use crate::timeline::Position;

impl Lesson {
    /// Appends a page to the lesson at `path`, creating the file if necessary, and returns the page
    /// number. The existing text is preserved.
    pub fn append_page(path: &Path, state: &State, caption: &str) -> Result<usize> {
        let directory = resolve_parent_directory(path).unwrap_or_default();
        let existing_text = read_or_start_lesson(path)?;
        let mut state = state.clone();
        let version = toml::from_str::<VersionHeader>(&existing_text)
            .ok()
            .and_then(|header| header.version);
        let mut caption = caption.to_string();
        // A version 1 file has different defaults, so write the current ones explicitly.
        if version.is_none_or(|version| *version.get_ref() < VERSION) {
            state.settings.scale.get_or_insert(Scaling::Auto);
            state.settings.columns.missing.get_or_insert_default();
        } else {
            caption = RichText::escape_markdown(&caption);
        }
        let page = format_page(&state, &caption, &directory)?;
        let text = format!("{}\n\n[[page]]\n{page}", existing_text.trim_end());
        let lesson = Self::parse(&text, &directory).map_err(|error| {
            error.with_context(&format!(
                "{} is not a valid lesson, and was not changed",
                path.display()
            ))
        })?;
        output::write_file(path, output::Overwrite::Allowed, |out| {
            out.write_all(text.as_bytes())
        })?;
        Ok(lesson.page_count)
    }
}

fn resolve_parent_directory(file: &Path) -> Option<PathBuf> {
    path::absolute(file).ok()?.parent()?.canonicalize().ok()
}

/// Returns the path of `file` relative to `directory` if it is inside it, and otherwise its
/// canonical path.
fn make_relative_path(directory: &Path, file: &Path) -> Result<PathBuf> {
    let canonical_path = file
        .canonicalize()
        .map_err(Error::io(format!("find {}", file.display())))?;
    Ok(canonical_path
        .strip_prefix(directory)
        .unwrap_or(&canonical_path)
        .to_path_buf())
}

/// Serialises `state` and `caption` as the TOML fields of a page.
fn format_page(state: &State, caption: &str, directory: &Path) -> Result<String> {
    let data = match &state.source {
        Source::File(path) if !state.source.is_pipe() => {
            Source::File(make_relative_path(directory, path)?).to_argument_string()
        }
        Source::Union(_) => {
            bail!("a page names one table; put these files in a directory, and open that")
        }
        Source::Sample(_) => state.source.to_argument_string(),
        _ => bail!("a lesson cannot read a pipe again; save the table, and open that file"),
    };
    let mut settings = state
        .settings
        .without_inapplicable()
        .filter_keys(|key| !Key::TERMINAL_KEYS.contains(&key));
    if let Some(InitSource::File(Source::File(start))) = &mut settings.start {
        *start = make_relative_path(directory, start)?;
    }
    let page = NewPage {
        caption,
        data,
        settings: settings.format_flags(Position::End),
        step: state.position.step(),
    };
    toml::to_string(&page).map_err(|error| format_err!("{error}"))
}

/// Returns the file's contents or, if it is missing or blank, the header of a new lesson titled
/// after the file name.
fn read_or_start_lesson(path: &Path) -> Result<String> {
    let text = if path.exists() {
        read_text_file(path)?
    } else {
        String::new()
    };
    if !text.trim().is_empty() {
        return Ok(text);
    }
    Ok(format_header(
        &path.file_stem().unwrap_or_default().to_string_lossy(),
    ))
}
