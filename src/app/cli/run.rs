//! The program's entry point: parses the arguments, runs the command and returns the exit status.

use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};

use super::console::{
    ERROR_EXIT_STATUS, print_lines, print_to_stderr, to_write_outcome, write_to_stdout,
};
use super::parsed_args::ParsedCommand;
use super::{
    arguments, exercise, explore, fit, lesson, man_page, out_of_memory, plot, predict, signals,
    sweep, trace,
};
use crate::app::error::{Error, Result, format_err};
use crate::table::{Source, is_catching_panic};

/// Runs the `alike` program on the process's arguments.
pub fn main() -> ExitCode {
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !is_catching_panic() {
            default_hook(panic);
        }
    }));
    let mut status = ExitCode::SUCCESS;
    let outcome = match arguments::build_command().try_get_matches() {
        Ok(matches) => {
            run_command(ParsedCommand::from_matches(&matches)).map(|exit_code| status = exit_code)
        }
        Err(help) if !help.use_stderr() => print_lines(help.render().to_string().lines()),
        Err(parse_error) if is_subcommand_conflict(&parse_error) => {
            Err(build_misplaced_command_error())
        }
        Err(parse_error) => {
            for line in parse_error.render().to_string().lines() {
                print_to_stderr(line);
            }
            return ExitCode::from(ERROR_EXIT_STATUS);
        }
    };
    match to_write_outcome(outcome) {
        Ok(_) => status,
        Err(error) => {
            print_to_stderr(&format!("alike: {error}"));
            ExitCode::from(ERROR_EXIT_STATUS)
        }
    }
}

/// Whether clap mistook a word after the table for a subcommand. Its error message would blame that
/// word.
fn is_subcommand_conflict(parse_error: &clap::Error) -> bool {
    parse_error.kind() == ErrorKind::ArgumentConflict
        && parse_error.get(ContextKind::InvalidSubcommand).is_some()
}

/// Whether one of several tables is a bare word that names no file, as in `alike fti data.csv`.
fn has_unknown_bare_word(source: &Source) -> bool {
    let is_bare_word = |part: &Source| match part {
        Source::File(path) => {
            !path.exists() && path.to_string_lossy().chars().all(char::is_alphabetic)
        }
        _ => false,
    };
    matches!(source, Source::Union(parts) if parts.iter().any(is_bare_word))
}

/// Builds the error for a misplaced or misspelt subcommand that was parsed as a table. It lists the
/// valid subcommands.
fn build_misplaced_command_error() -> Error {
    let command = arguments::build_command();
    let names: Vec<_> = command
        .get_subcommands()
        .map(clap::Command::get_name)
        .collect();
    format_err!(
        "put any command first, and then the table; the commands are {}",
        names.join(", ")
    )
}

/// Reserves memory and threads, defers signals during saves if the command writes files, and then
/// runs `command`.
fn run_command(command: ParsedCommand) -> Result<ExitCode> {
    if let ParsedCommand::Explore(input) = &command
        && input.source.as_ref().is_some_and(has_unknown_bare_word)
    {
        return Err(build_misplaced_command_error());
    }
    let saves_files = match &command {
        ParsedCommand::Fit(_) | ParsedCommand::Plot(_) => true,
        ParsedCommand::Lesson(arguments) => !arguments.handout_paths.is_empty(),
        _ => false,
    };
    if saves_files {
        signals::defer_signals_during_saves().map_err(Error::io("watch for signals"))?;
    }
    out_of_memory::reserve_memory_and_threads()?;
    match command {
        ParsedCommand::Explore(input) => explore::run_explore(&input),
        ParsedCommand::Fit(arguments) => fit::run_fit(&arguments),
        ParsedCommand::Predict(arguments) => predict::run_predict(&arguments),
        ParsedCommand::Trace(arguments) => trace::run_trace(&arguments),
        ParsedCommand::Sweep(arguments) => sweep::run_sweep(&arguments),
        ParsedCommand::Plot(arguments) => plot::run_plot(&arguments),
        ParsedCommand::Lesson(arguments) => lesson::run_lesson(&arguments),
        ParsedCommand::Completions(shell) => {
            write_to_stdout(|out| man_page::write_completions(shell, out))
        }
        ParsedCommand::Exercise(arguments) => return exercise::run_exercise(&arguments),
        ParsedCommand::Man => write_to_stdout(man_page::write_man_page),
    }?;
    Ok(ExitCode::SUCCESS)
}
