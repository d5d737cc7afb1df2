//! The components of the explorer's UI state. Each has one responsibility, and depends on neither
//! `App` nor the panes.

mod animation;
mod cursors;
mod dialog;
mod history;
mod input_queue;
mod lesson_progress;
mod messages;
mod playback;
mod prompt;
mod save_status;
mod worker_status;

pub(super) use animation::Animation;
pub(super) use cursors::{CursorLimits, Cursors};
pub(super) use dialog::{Dialog, Menu, MenuAction};
pub(super) use history::{DragKind, DragTarget, History, Recovery};
pub(super) use input_queue::{InputQueue, find_event_action};
pub(super) use lesson_progress::LessonProgress;
pub(super) use messages::Messages;
pub(super) use playback::Playback;
pub(super) use prompt::{MAX_ARGUMENT_BYTES, Prompt, PromptKind};
pub(super) use save_status::{PendingSave, SaveStatus};
pub(super) use worker_status::WorkerStatus;
