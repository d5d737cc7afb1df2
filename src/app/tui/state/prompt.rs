//! A single-line text prompt.

use std::path::{Path, PathBuf};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use tui_input::{Input, InputRequest};

use crate::app::error::{Result, bail};
use crate::app::overwrite_check::{OutputType, check_extension};
use crate::app::tui::action::offset_index;
use crate::app::tui::engine::ExportKind;
use crate::app::tui::keybindings;
use crate::output::strip_compression_extension;
use crate::table::Source;

/// Maximum length in bytes of one command-line argument that can safely be passed from a shell.
pub(in crate::app::tui) const MAX_ARGUMENT_BYTES: usize = 100_000;

pub(in crate::app::tui) struct Prompt {
    kind: PromptKind,
    input: Input,
    /// The palette entry selected with the arrow keys, if any.
    selected_index: Option<usize>,
}

pub(in crate::app::tui) enum PromptKind {
    Command,
    Search,
    /// Holds the 1-based cluster number.
    ClusterName(usize),
    FileName(ExportKind),
    /// Holds the caption of a page that could not be added, to offer it again.
    LessonFile {
        caption: String,
    },
    Caption,
}

impl Prompt {
    pub fn new(kind: PromptKind, text: String) -> Self {
        Self {
            kind,
            input: Input::new(text),
            selected_index: None,
        }
    }

    pub fn selected_index(&self) -> Option<usize> {
        self.selected_index
    }

    /// Moves the selection in the command palette by `offset`, within its `entry_count` entries.
    pub fn move_selection(&mut self, offset: i32, entry_count: usize) {
        self.selected_index = Some(offset_index(
            self.selected_index.unwrap_or(0),
            offset,
            entry_count,
        ));
    }

    pub fn kind(&self) -> &PromptKind {
        &self.kind
    }

    pub fn text(&self) -> &str {
        self.input.value()
    }

    /// Returns the text before and after the cursor.
    pub fn split_at_cursor(&self) -> (&str, &str) {
        let text = self.text();
        let cursor = text.char_indices().nth(self.input.cursor());
        text.split_at(cursor.map_or(text.len(), |(byte_index, _)| byte_index))
    }

    /// Applies a line-editing key and clears the command palette's selection. Ignores any other
    /// key.
    pub fn handle_key(&mut self, key: KeyEvent) {
        if let Some(request) = to_edit_request(key) {
            self.input.handle(request);
            self.selected_index = None;
        }
    }

    /// Inserts `text` as one line. Control characters become spaces, so a paste never submits the
    /// prompt.
    pub fn paste_text(&mut self, text: &str) -> Result<()> {
        if self.text().len() + text.len() > MAX_ARGUMENT_BYTES {
            bail!("that is too much to paste; save it as a file");
        }
        let line = text
            .trim_matches(['\r', '\n'])
            .replace("\r\n", " ")
            .replace(char::is_control, " ");
        let (before, after) = self.split_at_cursor();
        let cursor = before.chars().count() + line.chars().count();
        self.input = Input::new(format!("{before}{line}{after}")).with_cursor(cursor);
        Ok(())
    }

    /// Returns the default file name, which is used if the prompt is submitted empty.
    pub fn suggest_file_name(&self, source: &Source) -> String {
        let name = match source {
            Source::Sample(name) => name.clone(),
            Source::Stdin | Source::Union(_) => "table".into(),
            Source::File(_) => source.title(),
        };
        let name = strip_compression_extension(Path::new(&name));
        let stem = name.file_stem().unwrap_or_default().to_string_lossy();
        let extension = name
            .extension()
            .filter(|_| check_extension(name, OutputType::Table).is_ok())
            .map_or("csv".into(), |extension| extension.to_string_lossy());
        match self.kind {
            PromptKind::FileName(ExportKind::Report) => format!("{stem}-report.html"),
            PromptKind::FileName(ExportKind::Labels(_)) => format!("{stem}-labelled.{extension}"),
            PromptKind::FileName(ExportKind::Table) => format!("{stem}-edited.{extension}"),
            PromptKind::FileName(ExportKind::Prototypes) => format!("{stem}-prototypes.csv"),
            PromptKind::FileName(ExportKind::Model) => format!("{stem}-model.json"),
            PromptKind::FileName(_) => format!("{stem}.svg"),
            PromptKind::LessonFile { .. } => "lesson.toml".into(),
            PromptKind::Command
            | PromptKind::Search
            | PromptKind::ClusterName(_)
            | PromptKind::Caption => String::new(),
        }
    }

    /// Returns the typed path, or else the suggested one. Expands `~/`, since no shell is involved.
    pub fn resolve_path(&self, source: &Source) -> PathBuf {
        let input = self.text().trim();
        let name = if input.is_empty() {
            self.suggest_file_name(source)
        } else {
            input.into()
        };
        match (name.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => name.into(),
        }
    }
}

/// Maps a key to a line edit. tui-input's own mapping expects Meta where terminals report Alt, and
/// lacks most of these chords.
fn to_edit_request(key: KeyEvent) -> Option<InputRequest> {
    if let Some(character) = keybindings::typed_character(key) {
        return Some(InputRequest::InsertChar(character));
    }
    if key.modifiers.contains(KeyModifiers::ALT) {
        return Some(match key.code {
            KeyCode::Backspace => InputRequest::DeletePrevWord,
            KeyCode::Char('d') | KeyCode::Delete => InputRequest::DeleteNextWord,
            KeyCode::Char('b') | KeyCode::Left => InputRequest::GoToPrevWord,
            KeyCode::Char('f') | KeyCode::Right => InputRequest::GoToNextWord,
            _ => return None,
        });
    }
    // Any character that reaches this point has the Ctrl modifier.
    Some(match key.code {
        KeyCode::Backspace | KeyCode::Char('h') => InputRequest::DeletePrevChar,
        KeyCode::Delete => InputRequest::DeleteNextChar,
        KeyCode::Left => InputRequest::GoToPrevChar,
        KeyCode::Right => InputRequest::GoToNextChar,
        KeyCode::Home => InputRequest::GoToStart,
        KeyCode::End => InputRequest::GoToEnd,
        KeyCode::Char('u') => InputRequest::DeleteLine,
        KeyCode::Char('w') => InputRequest::DeletePrevWord,
        _ => return None,
    })
}
