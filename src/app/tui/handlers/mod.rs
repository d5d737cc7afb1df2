//! `App`, which owns the explorer's state, and its action handlers, with one file for each family
//! of actions. Nothing here fits a model or renders.

mod actions;
mod app;
mod bitmap_editor;
mod columns;
mod command;
mod deferred_input;
mod dialog;
mod drill_down;
mod edit;
mod exit_summary;
mod input;
mod lesson;
mod mouse;
mod navigate;
mod playback;
mod plot_options;
mod point_edits;
mod save;
mod settings;
mod snapshot;

pub(crate) use app::InitialScreen;
pub(super) use app::{App, Effect, TerminalCommand};
