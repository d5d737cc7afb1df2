//! The `alike` application: its commands, its plots and the explorer.

mod cli;
mod error;
mod error_hints;
mod handout;
mod html;
mod overwrite_check;
mod plot;
mod report;
mod state;
mod teaching;
mod terminal;
mod tui;

pub use cli::{main, out_of_memory};
