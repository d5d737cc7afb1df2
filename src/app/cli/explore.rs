//! `alike DATA`: opens the explorer, or prints the summary of `fit` if standard output is not a
//! terminal.

use std::io::{self, Write};

use super::console::{is_stdout_ansi_terminal, print_lines, print_to_stderr};
use super::parsed_args::Input;
use super::{fit, list};
use crate::app::error::Result;
use crate::app::tui;
use crate::app::tui::InitialScreen;
use crate::output::lock_commits;

pub(super) fn run_explore(input: &Input) -> Result<()> {
    match (&input.source, is_stdout_ansi_terminal()) {
        (None, true) => open_explorer(InitialScreen::Menu(input.flags.parse_settings()?)),
        (None, false) => print_lines(list::list_samples_and_lessons()),
        (Some(_), true) => open_explorer(InitialScreen::State(input.to_state()?)),
        (Some(_), false) => {
            let state = input.to_state()?;
            let mut run = fit::train_run(&state, fit::BackgroundTask::None)?.run;
            let profile = run.profile()?;
            fit::print_summary(&state, &run, &profile)
        }
    }
}

/// Runs the explorer, prints its closing notes and command line, and exits the process.
pub(super) fn open_explorer(initial_screen: InitialScreen) -> Result<()> {
    let exit_info = tui::run_explorer(initial_screen)?;
    for note in &exit_info.notes {
        print_to_stderr(note);
    }
    if let Some(line) = exit_info.command_line {
        // Ignore a write error: the terminal may have been closed.
        let _ = writeln!(io::stdout(), "{line}");
    }
    let _save_lock = lock_commits();
    // Exit without joining other threads, which may be busy or blocked on a closed terminal.
    std::process::exit(exit_info.status.into())
}
