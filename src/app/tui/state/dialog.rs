//! Modal dialogs: the help, menus, prompts and the overwrite confirmation.

use super::prompt::{Prompt, PromptKind};
use crate::app::teaching::{LESSONS, Lesson};
use crate::app::tui::action::offset_index;
use crate::app::tui::engine::{ExportKind, SaveRequest};
use crate::model::Extras;
use crate::table::SAMPLES;

/// Number of samples listed before the lessons, so that the menu's first page shows both.
const SAMPLES_BEFORE_LESSONS: usize = 4;

pub(in crate::app::tui) enum Dialog {
    /// The list of essential keys.
    QuickHelp,
    Help {
        first_line: usize,
    },
    Menu(Menu),
    Prompt(Prompt),
    /// Asks before replacing a file.
    ConfirmOverwrite(SaveRequest),
}

impl Dialog {
    pub fn new_prompt(kind: PromptKind) -> Self {
        Self::Prompt(Prompt::new(kind, String::new()))
    }

    /// Whether this is the start menu, which cannot be closed because no table is open.
    pub fn is_start_menu(&self) -> bool {
        matches!(
            self,
            Self::Menu(Menu {
                kind: MenuKind::Start,
                ..
            })
        )
    }
}

pub(in crate::app::tui) struct Menu {
    kind: MenuKind,
    items: Vec<MenuItem>,
    cursor: usize,
}

enum MenuKind {
    Start,
    Save,
    Chapters,
}

pub(in crate::app::tui) struct MenuItem {
    pub name: String,
    pub description: String,
    action: MenuAction,
}

pub(in crate::app::tui) enum MenuAction {
    Sample(&'static str),
    Lesson(&'static str),
    Page(usize),
    Save(ExportKind),
}

impl Menu {
    pub fn new_start_menu() -> Self {
        let samples = SAMPLES.iter().map(|sample| MenuItem {
            name: format!("sample:{}", sample.name),
            description: sample.about.into(),
            action: MenuAction::Sample(sample.name),
        });
        let lessons = LESSONS.iter().map(|lesson| MenuItem {
            name: format!("lesson {}", lesson.name),
            description: lesson.title.into(),
            action: MenuAction::Lesson(lesson.name),
        });
        let mut items: Vec<MenuItem> = samples.collect();
        items.splice(SAMPLES_BEFORE_LESSONS..SAMPLES_BEFORE_LESSONS, lessons);
        Self {
            kind: MenuKind::Start,
            items,
            cursor: 0,
        }
    }

    /// Lists the lesson's chapters, with the cursor on the chapter that contains `page`.
    pub fn new_chapter_menu(lesson: &Lesson, page: usize) -> Self {
        let items = lesson.chapters.iter().map(|chapter| MenuItem {
            name: chapter.title.clone(),
            description: format!("page {}", chapter.first_page),
            action: MenuAction::Page(chapter.first_page),
        });
        Self {
            kind: MenuKind::Chapters,
            items: items.collect(),
            cursor: lesson.find_chapter_index(page).unwrap_or(0),
        }
    }

    pub fn new_save_menu() -> Self {
        let item = |name: &str, description: &str, export_kind| MenuItem {
            name: name.into(),
            description: description.into(),
            action: MenuAction::Save(export_kind),
        };
        let items = vec![
            item(
                "labelled table",
                "your file, with a column of clusters",
                ExportKind::Labels(Extras::None),
            ),
            item(
                "prototypes",
                "each cluster's size and prototype, as CSV",
                ExportKind::Prototypes,
            ),
            item("model", "for alike predict", ExportKind::Model),
            item(
                "plot",
                "the plot or the open view, as SVG",
                ExportKind::Plot,
            ),
            item(
                "edited table",
                "your file, with the edits made",
                ExportKind::Table,
            ),
            item(
                "scored table",
                "the labelled table, with outlier scores",
                ExportKind::Labels(Extras::Scores),
            ),
            item("report", "one page, as .html or .md", ExportKind::Report),
        ];
        Self {
            kind: MenuKind::Save,
            items,
            cursor: 0,
        }
    }

    pub fn title(&self) -> &'static str {
        match self.kind {
            MenuKind::Start => "Open a sample or a lesson, or quit and run: alike FILE",
            MenuKind::Save => "Save",
            MenuKind::Chapters => "Chapters",
        }
    }

    pub fn items(&self) -> &[MenuItem] {
        &self.items
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    /// Moves the cursor by `offset` items. A single step past either end wraps around, and a larger
    /// one stops there.
    pub fn move_cursor(&mut self, offset: i32) {
        let last = self.items.len() - 1;
        // A single step past either end wraps around.
        self.cursor = match (self.cursor, offset) {
            (0, -1) => last,
            (cursor, 1) if cursor == last => 0,
            _ => offset_index(self.cursor, offset, self.items.len()),
        };
    }

    pub fn into_selected_action(mut self) -> MenuAction {
        self.items.swap_remove(self.cursor).action
    }
}
