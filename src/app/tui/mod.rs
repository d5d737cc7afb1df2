//! The explorer: alike's interactive terminal UI.\n\n`keybindings` maps a key to an `Action`, and
//! the `handlers` apply it to the UI `state`. The `engine`, on the `worker` thread, responds to
//! that state with a snapshot. A `ViewModel` is a read-only view of both, which the `panes` render.
//! `event_loop` connects them to the `terminal`.

mod action;
mod command_palette;
mod dispatch;
mod engine;
mod event_loop;
mod frame_limiter;
mod handlers;
mod headless;
#[cfg(unix)]
mod input_parser;
mod keybindings;
mod layout;
mod panes;
mod recovery_file;
mod state;
mod terminal;
#[cfg(test)]
mod tests;
mod text_wrap;
mod view_model;
mod worker;

pub(crate) use event_loop::run_explorer;
pub(crate) use handlers::InitialScreen;
pub(crate) use headless::{CapturedFrame, HeadlessRenderer, render_screen};
pub(crate) use keybindings::build_help_sections;
pub(crate) use recovery_file::save_recovery_file;
pub(crate) use terminal::restore_terminal;
