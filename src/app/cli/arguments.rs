//! The clap definitions of the subcommands and their flags.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, Command, ValueHint, value_parser};
use clap_complete::Shell;
use strum::VariantNames;

use super::flags::{build_presentation_flags, build_setting_flags};
use crate::app::teaching::Topic;
use crate::settings::Group;

pub(super) const EXAMPLES: &str = "Examples:
  alike data.csv                              explore a table
  alike sample:penguins -a fuzzy-art --step 0 step through an algorithm with n and p
  alike fit data.csv --labels labelled.csv    find clusters, and save the table with them
  alike fit data.csv --report report.html     write a report
  alike fit data.csv -k 4 --model model.json  save a model ...
  alike predict new.csv --model model.json    ... and label other rows with it
  alike sweep data.csv                        how many clusters?
  alike trace sample:four-patterns -a art1    every step, worked out
  alike lesson lecture                        give the lecture; alike lesson lists its parts
  alike exercise -a art1 --student 1234       set a task to work by hand";

const TRAINING_FLAG_GROUPS: [Group; 4] = [
    Group::Algorithm,
    Group::Columns,
    Group::Rows,
    Group::Reading,
];

/// Maximum width of the help text, in columns. Longer lines are hard to read.
const MAX_HELP_WIDTH: usize = 110;

/// The name of each subcommand.
#[derive(Clone, Copy, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Subcommand {
    Fit,
    Predict,
    Trace,
    Sweep,
    Plot,
    Lesson,
    Exercise,
    Completions,
    Man,
}

/// The command-line arguments that do not map to a setting.
#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Argument {
    Data,
    Step,
    Steps,
    Json,
    Labels,
    Model,
    Prototypes,
    Report,
    Scores,
    Timings,
    Svg,
    Lesson,
    Page,
    Html,
    Source,
    Topic,
    Student,
    Seed,
    Key,
    Check,
    Shell,
}

impl Argument {
    pub fn name(self) -> &'static str {
        self.into()
    }

    fn to_positional(self, placeholder: &'static str) -> Arg {
        Arg::new(self.name()).value_name(placeholder)
    }

    fn to_flag(self, help: &'static str) -> Arg {
        Arg::new(self.name()).long(self.name()).help(help)
    }

    fn to_switch(self, help: &'static str) -> Arg {
        self.to_flag(help).action(ArgAction::SetTrue)
    }

    fn to_count_flag(self, help: &'static str) -> Arg {
        self.to_flag(help)
            .value_name("N")
            .value_parser(value_parser!(u64))
    }

    fn to_path_flag(self, placeholder: &'static str, help: &'static str) -> Arg {
        self.to_flag(help)
            .value_name(placeholder)
            .value_parser(value_parser!(PathBuf))
    }

    /// Builds a repeatable flag that takes an output path.
    fn to_output_flag(self, help: &'static str) -> Arg {
        self.to_path_flag("OUT", help).action(ArgAction::Append)
    }
}

/// Builds the top-level clap command, with all subcommands.
pub(super) fn build_command() -> Command {
    Command::new("alike")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .after_help(EXAMPLES)
        .args_conflicts_with_subcommands(true)
        .args_override_self(true)
        .disable_help_subcommand(true)
        .max_term_width(MAX_HELP_WIDTH)
        .args([build_data_argument(), build_step_flag()])
        .args(build_setting_flags(&[
            Group::Algorithm,
            Group::Columns,
            Group::Rows,
            Group::Reading,
            Group::Plot,
            Group::Explorer,
        ]))
        .subcommands([
            build_fit_command(),
            build_predict_command(),
            build_trace_command(),
            build_sweep_command(),
            build_plot_command(),
            build_lesson_command(),
            build_exercise_command(),
            build_completions_command(),
            build_man_command(),
        ])
}

fn build_fit_command() -> Command {
    build_training_subcommand(Subcommand::Fit, "Find the clusters, and describe them").args([
        build_json_flag(),
        Argument::Labels
            .to_output_flag("Save the table with a column of clusters; - is standard output"),
        Argument::Model.to_output_flag("Save the model, for predict"),
        Argument::Prototypes.to_output_flag("Save the prototypes as CSV"),
        Argument::Report
            .to_output_flag("Save a report: one HTML page, or Markdown if OUT ends in .md"),
        build_scores_flag(),
        Argument::Timings.to_switch("Print the seconds spent reading, training and writing"),
    ])
}

fn build_predict_command() -> Command {
    let model = Argument::Model
        .to_path_flag("FILE", "The model that fit saved")
        .required(true);
    build_subcommand(Subcommand::Predict, "Label a table with a saved model")
        .args([build_data_argument(), model, build_scores_flag()])
        .args(build_setting_flags(&[Group::Reading]))
}

fn build_trace_command() -> Command {
    let steps = Argument::Steps.to_count_flag("Stop after this many steps");
    build_training_subcommand(Subcommand::Trace, "Print every step as a worked solution")
        .args([steps, build_json_flag()])
}

fn build_sweep_command() -> Command {
    build_training_subcommand(
        Subcommand::Sweep,
        "Estimate the number of clusters, if there are any",
    )
    .arg(build_json_flag())
}

fn build_plot_command() -> Command {
    let about = "Print one plot, or save it as SVG; with --view, the explorer's whole screen";
    build_training_subcommand(Subcommand::Plot, about)
        .args(build_setting_flags(&[Group::Plot, Group::Explorer]))
        .args([
            build_step_flag(),
            Argument::Svg.to_output_flag("Save as SVG"),
        ])
}

fn build_lesson_command() -> Command {
    let name = Argument::Lesson
        .to_positional("NAME|FILE")
        .value_parser(value_parser!(PathBuf))
        .help("A built-in lesson, or a TOML file");
    let page = Argument::Page.to_count_flag("Open at this page");
    let html = Argument::Html
        .to_output_flag("Save it as one page for the web")
        .requires(Argument::Lesson.name());
    let source = Argument::Source
        .to_switch("Print its TOML, to translate or change")
        .requires(Argument::Lesson.name())
        .conflicts_with(Argument::Html.name());
    build_subcommand(Subcommand::Lesson, "Give a lesson, or list them")
        .args([name, page, html, source])
        .args(build_presentation_flags())
}

fn build_exercise_command() -> Command {
    let topics = PossibleValuesParser::new(Topic::VARIANTS).try_map(|name| name.parse::<Topic>());
    let topic = Argument::Topic
        .to_flag("The algorithm")
        .long("algorithm")
        .short('a');
    let student = Argument::Student.to_flag("A name or a number, which decides the task");
    build_subcommand(
        Subcommand::Exercise,
        "Generate an exercise to work by hand, or mark an answer",
    )
    .args([
        topic.value_name("NAME").value_parser(topics).required(true),
        student.value_name("ID").required(true),
        Argument::Seed.to_count_flag("Generate a different task for every student"),
        Argument::Key
            .to_switch("Print the worked solution")
            .conflicts_with_all([Argument::Check.name(), Argument::Json.name()]),
        Argument::Check.to_path_flag(
            "FILE",
            "Name the first wrong step of these answers, and exit with 1 if there is one",
        ),
        build_json_flag(),
    ])
}

fn build_completions_command() -> Command {
    let shell = Argument::Shell
        .to_positional("SHELL")
        .required(true)
        .value_parser(value_parser!(Shell));
    build_subcommand(Subcommand::Completions, "Print a shell's completion script").arg(shell)
}

fn build_man_command() -> Command {
    build_subcommand(Subcommand::Man, "Print the manual page")
}

fn build_subcommand(subcommand_name: Subcommand, about: &'static str) -> Command {
    Command::new(<&'static str>::from(subcommand_name)).about(about)
}

/// Builds a subcommand that takes a table and the training flags.
fn build_training_subcommand(subcommand_name: Subcommand, about: &'static str) -> Command {
    build_subcommand(subcommand_name, about)
        .arg(build_data_argument())
        .args(build_setting_flags(&TRAINING_FLAG_GROUPS))
}

fn build_step_flag() -> Arg {
    Argument::Step.to_count_flag("Show the run at this step, not at its end")
}

fn build_scores_flag() -> Arg {
    Argument::Scores.to_switch(
        "Add the outlier score (oddness) and its reason (odd_because) to the labelled table",
    )
}

fn build_json_flag() -> Arg {
    Argument::Json.to_switch("Print JSON")
}

fn build_data_argument() -> Arg {
    Argument::Data
        .to_positional("DATA")
        .action(ArgAction::Append)
        .value_parser(value_parser!(PathBuf))
        .value_hint(ValueHint::FilePath)
        .help("A table: files or a directory, - for standard input, or sample:NAME")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::app::tui::build_help_sections;

    /// Checks that `docs/commands.md` contains the tables generated from the code. A failure prints
    /// the missing tables, ready to paste.
    #[test]
    fn manual_lists_every_flag_and_key() {
        let format_row = |name: String, help: String| {
            format!(
                "| `{}` | {} |\n",
                name.replace('|', "\\|"),
                help.replace('|', "\\|")
            )
        };
        let mut command = build_command();
        command.build();
        let flag = |flag: &Arg| {
            format_row(
                flag.to_string().replace(['<', '>'], ""),
                flag.get_help().map(ToString::to_string).unwrap_or_default(),
            )
        };
        let mut tables = Vec::new();
        for heading in [
            "Algorithm",
            "Columns",
            "Rows",
            "Reading",
            "Plot",
            "Explorer",
        ] {
            tables.push(
                command
                    .get_arguments()
                    .filter(|flag| flag.get_help_heading() == Some(heading))
                    .map(flag)
                    .collect(),
            );
        }
        let is_subcommand_specific = |flag: &&Arg| {
            flag.get_help_heading().is_none() && !flag.is_positional() && flag.get_id() != "help"
        };
        let format_subcommand_rows = |subcommand: &Command| {
            subcommand
                .get_arguments()
                .filter(is_subcommand_specific)
                .map(|argument| {
                    flag(argument).replacen('`', &format!("`{} ", subcommand.get_name()), 1)
                })
                .collect::<String>()
        };
        tables.push(
            command
                .get_subcommands()
                .map(format_subcommand_rows)
                .collect::<String>(),
        );
        tables.extend(build_help_sections().into_iter().map(|(_, keys)| {
            keys.into_iter()
                .map(|(keys, help)| format_row(keys, help.into()))
                .collect()
        }));
        let manual = std::fs::read_to_string("docs/commands.md").unwrap();
        let missing: Vec<String> = tables
            .into_iter()
            .filter(|table| !manual.contains(&format!("|---|---|\n{table}\n")))
            .collect();
        assert!(
            missing.is_empty(),
            "docs/commands.md lacks:\n{}",
            missing.join("\n")
        );
    }
}
