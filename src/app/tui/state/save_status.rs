//! The save in progress, and a record of the edits that are already saved.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::app::tui::engine::SaveRequest;
use crate::table::Edit;

/// Keys received sooner than this after a save starts were typed ahead, and are not a response to
/// its notice.
const NOTICE_REACTION_TIME: Duration = Duration::from_millis(300);

pub(in crate::app::tui) struct SaveStatus {
    current: Option<PendingSave>,
    /// Edits that are already in a file or on the command line.
    saved_edits: Option<Vec<Edit>>,
    lesson_file: Option<PathBuf>,
}

pub(in crate::app::tui) struct PendingSave {
    request: SaveRequest,
    is_writing: bool,
    requested_at: Option<Instant>,
}

impl PendingSave {
    pub fn path(&self) -> &Path {
        &self.request.path
    }

    /// False while the save waits for the run to reach the requested position.
    pub fn is_writing(&self) -> bool {
        self.is_writing
    }

    /// Whether the save's notice had been visible long enough to be read at `time`.
    pub fn was_notice_visible_at(&self, time: Instant) -> bool {
        self.requested_at
            .is_some_and(|requested_at| time > requested_at + NOTICE_REACTION_TIME)
    }
}

impl SaveStatus {
    /// Treats `initial_edits` as already saved.
    pub fn new(initial_edits: Option<Vec<Edit>>) -> Self {
        Self {
            current: None,
            saved_edits: initial_edits,
            lesson_file: None,
        }
    }

    pub fn current(&self) -> Option<&PendingSave> {
        self.current.as_ref()
    }

    /// Records `request` as the pending save, without writing anything yet.
    pub fn start_save(&mut self, request: SaveRequest) {
        self.current = Some(PendingSave {
            request,
            is_writing: false,
            requested_at: None,
        });
    }

    /// Records `now` as the pending save's start time, if it has none yet.
    pub fn tick(&mut self, now: Instant) {
        if let Some(save) = &mut self.current {
            save.requested_at.get_or_insert(now);
        }
    }

    /// Marks a waiting save as writing and returns its request, or `None` if no save is waiting.
    pub fn start_writing(&mut self) -> Option<SaveRequest> {
        let save = self.current.as_mut().filter(|save| !save.is_writing)?;
        save.is_writing = true;
        Some(save.request.clone())
    }

    /// Ends the pending save, whether or not it was written, and returns its request.
    pub fn take_request(&mut self) -> Option<SaveRequest> {
        self.current.take().map(|save| save.request)
    }

    pub fn has_saved_edits(&self, edits: &[Edit]) -> bool {
        self.saved_edits.as_deref() == Some(edits)
    }

    pub fn set_saved_edits(&mut self, edits: Option<Vec<Edit>>) {
        self.saved_edits = edits;
    }

    /// The lesson file to which pages are appended.
    pub fn lesson_file(&self) -> Option<&Path> {
        self.lesson_file.as_deref()
    }

    pub fn set_lesson_file(&mut self, path: Option<PathBuf>) {
        self.lesson_file = path;
    }
}
