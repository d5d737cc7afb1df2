//! `alike man` and `alike completions`, both generated from the clap definitions.

use std::io::{self, Write};

use clap::builder::StyledStr;
use clap::{Arg, Command};
use clap_complete::Shell;

use super::arguments;
use crate::app::tui::build_help_sections;

pub(super) fn write_completions(shell: Shell, out: &mut dyn Write) -> io::Result<()> {
    // Write to a buffer first, because the generator panics on a write error.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut arguments::build_command(), "alike", &mut script);
    out.write_all(&script)
}

pub(super) fn write_man_page(out: &mut dyn Write) -> io::Result<()> {
    let command = arguments::build_command();
    let commands: String = command.get_subcommands().map(describe_subcommand).collect();
    let extra = format!(
        "Commands:\n{commands}\n{}\n\nKeys:\n{}",
        arguments::EXAMPLES,
        format_key_bindings()
    );
    // Hide the generator's subcommand list, which would refer to per-command man pages that do not
    // exist.
    let command = command.mut_subcommands(|subcommand| subcommand.hide(true));
    clap_mangen::Man::new(command.after_help(extra)).render(out)
}

/// Formats a subcommand's description and the flags that are specific to it.
fn describe_subcommand(command: &Command) -> String {
    let to_plain_text =
        |text: Option<&StyledStr>| text.map(ToString::to_string).unwrap_or_default();
    let is_subcommand_specific =
        |flag: &&Arg| flag.get_help_heading().is_none() && !flag.is_positional();
    let mut text = format!(
        "  alike {}: {}\n",
        command.get_name(),
        to_plain_text(command.get_about())
    );
    for flag in command.get_arguments().filter(is_subcommand_specific) {
        text += &format!(
            "      --{}: {}\n",
            flag.get_id(),
            to_plain_text(flag.get_help())
        );
    }
    text
}

fn format_key_bindings() -> String {
    let keys = build_help_sections().into_iter().flat_map(|(_, keys)| keys);
    keys.map(|(keys, help)| format!("  {keys:<16}{help}\n"))
        .collect()
}
