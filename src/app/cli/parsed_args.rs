//! Converts clap's matches into typed arguments. No other module looks up an argument by name.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::ArgMatches;
use clap_complete::Shell;

use super::arguments::{Argument, Subcommand};
use crate::app::error::{Result, bail};
use crate::app::state::State;
use crate::app::teaching::Topic;
use crate::model::Extras;
use crate::settings::{Key, Settings};
use crate::table::Source;
use crate::timeline::Position;

pub(super) enum ParsedCommand {
    Explore(Input),
    Fit(FitArguments),
    Predict(PredictArguments),
    Trace(TraceArguments),
    Sweep(SweepArguments),
    Plot(PlotArguments),
    Lesson(LessonArguments),
    Exercise(ExerciseArguments),
    Completions(Shell),
    Man,
}

pub(super) struct FitArguments {
    pub input: Input,
    pub format: Format,
    pub model_paths: Vec<PathBuf>,
    pub prototype_paths: Vec<PathBuf>,
    pub label_paths: Vec<PathBuf>,
    pub report_paths: Vec<PathBuf>,
    pub extras: Extras,
    pub shows_timings: bool,
}

pub(super) struct PredictArguments {
    pub input: Input,
    pub model: PathBuf,
    pub extras: Extras,
}

pub(super) struct TraceArguments {
    pub input: Input,
    pub format: Format,
    pub max_steps: u64,
}

pub(super) struct SweepArguments {
    pub input: Input,
    pub format: Format,
}

pub(super) struct PlotArguments {
    pub input: Input,
    pub svg_paths: Vec<PathBuf>,
}

pub(super) struct LessonArguments {
    pub name: Option<PathBuf>,
    /// The page to open, 1-based.
    pub page: usize,
    pub handout_paths: Vec<PathBuf>,
    pub shows_source: bool,
    pub flags: RawFlags,
}

pub(super) struct ExerciseArguments {
    pub topic: Topic,
    pub student: String,
    pub seed: u64,
    pub shows_solution: bool,
    pub answers_path: Option<PathBuf>,
    pub format: Format,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Text,
    Json,
}

/// Setting flags with their unparsed values. They are validated only when a command uses them.
pub(super) struct RawFlags(Vec<(Key, String)>);

impl RawFlags {
    pub fn parse_settings(&self) -> Result<Settings> {
        let mut settings = Settings::new();
        for (key, value) in &self.0 {
            settings.apply_flag(*key, value)?;
        }
        Ok(settings)
    }
}

/// A data source, with the settings flags and the step to run to.
pub(super) struct Input {
    /// The table named on the command line, or else standard input if that is not a terminal.
    pub source: Option<Source>,
    pub flags: RawFlags,
    position: Position,
}

impl Input {
    /// Parses the flags into a `State`. Fails if a flag is invalid or no table was given.
    pub fn to_state(&self) -> Result<State> {
        let settings = self.flags.parse_settings()?;
        let Some(source) = self.source.clone() else {
            bail!("name a table: a file, - for standard input, or a sample such as sample:penguins")
        };
        Ok(State {
            source,
            settings,
            position: self.position,
        })
    }
}

impl ParsedCommand {
    /// Converts clap's matches to a command, which is `Explore` if there is no subcommand.
    pub fn from_matches(matches: &ArgMatches) -> Self {
        if let Some((name, matches)) = matches.subcommand()
            && let Ok(subcommand) = name.parse()
        {
            return Self::from_subcommand(subcommand, &Matches(matches));
        }
        Self::Explore(Matches(matches).get_input())
    }

    fn from_subcommand(subcommand: Subcommand, matches: &Matches) -> Self {
        match subcommand {
            Subcommand::Fit => Self::Fit(FitArguments {
                input: matches.get_input(),
                format: matches.get_format(),
                model_paths: matches.get_paths(Argument::Model),
                prototype_paths: matches.get_paths(Argument::Prototypes),
                label_paths: matches.get_paths(Argument::Labels),
                report_paths: matches.get_paths(Argument::Report),
                extras: matches.get_extras(),
                shows_timings: matches.has_switch(Argument::Timings),
            }),
            Subcommand::Predict => Self::Predict(PredictArguments {
                input: matches.get_input(),
                model: matches.get_one(Argument::Model).unwrap_or_default(),
                extras: matches.get_extras(),
            }),
            Subcommand::Trace => Self::Trace(TraceArguments {
                input: matches.get_input(),
                format: matches.get_format(),
                max_steps: matches.get_one(Argument::Steps).unwrap_or(u64::MAX),
            }),
            Subcommand::Sweep => Self::Sweep(SweepArguments {
                input: matches.get_input(),
                format: matches.get_format(),
            }),
            Subcommand::Plot => Self::Plot(PlotArguments {
                input: matches.get_input(),
                svg_paths: matches.get_paths(Argument::Svg),
            }),
            Subcommand::Lesson => Self::Lesson(LessonArguments {
                name: matches.get_one(Argument::Lesson),
                page: matches
                    .get_one::<u64>(Argument::Page)
                    .map_or(1, |page| page as usize),
                handout_paths: matches.get_paths(Argument::Html),
                shows_source: matches.has_switch(Argument::Source),
                flags: matches.get_raw_flags(),
            }),
            Subcommand::Exercise => Self::Exercise(ExerciseArguments {
                topic: matches.get_one(Argument::Topic).unwrap_or(Topic::Kmeans),
                student: matches.get_one(Argument::Student).unwrap_or_default(),
                seed: matches.get_one(Argument::Seed).unwrap_or(0),
                shows_solution: matches.has_switch(Argument::Key),
                answers_path: matches.get_one(Argument::Check),
                format: matches.get_format(),
            }),
            Subcommand::Completions => {
                Self::Completions(matches.get_one(Argument::Shell).unwrap_or(Shell::Bash))
            }
            Subcommand::Man => Self::Man,
        }
    }
}

/// Typed accessors for one command's `ArgMatches`.
struct Matches<'a>(&'a ArgMatches);

impl Matches<'_> {
    fn get_one<T: Clone + Send + Sync + 'static>(&self, argument: Argument) -> Option<T> {
        self.0.get_one(argument.name()).cloned()
    }

    fn get_paths(&self, argument: Argument) -> Vec<PathBuf> {
        self.0
            .get_many(argument.name())
            .into_iter()
            .flatten()
            .cloned()
            .collect()
    }

    fn has_switch(&self, switch: Argument) -> bool {
        self.0.get_flag(switch.name())
    }

    /// Returns which extra output columns were requested with `--scores`.
    fn get_extras(&self) -> Extras {
        if self.has_switch(Argument::Scores) {
            Extras::Scores
        } else {
            Extras::None
        }
    }

    fn get_format(&self) -> Format {
        if self.has_switch(Argument::Json) {
            Format::Json
        } else {
            Format::Text
        }
    }

    /// Returns the unparsed value of every setting flag, in the order of `Key::ALL` rather than of
    /// the command line.
    fn get_raw_flags(&self) -> RawFlags {
        let mut flags = Vec::new();
        for &key in Key::ALL {
            // Not every command has every flag.
            if let Ok(Some(values)) = self.0.try_get_many::<String>(key.name()) {
                flags.extend(values.map(|value| (key, value.clone())));
            }
        }
        RawFlags(flags)
    }

    /// Returns the data source, setting flags and step. Without a path, the source is standard
    /// input, or `None` if that is a terminal.
    fn get_input(&self) -> Input {
        let source = match &self.get_paths(Argument::Data)[..] {
            [] if io::stdin().is_terminal() => None,
            [] => Some(Source::Stdin),
            [path] => Some(Source::from(path)),
            paths => Some(Source::Union(paths.iter().map(Source::from).collect())),
        };
        // Not every command has `--step`.
        let position = match self.0.try_get_one(Argument::Step.name()) {
            Ok(Some(&step)) => Position::Step(step),
            _ => Position::End,
        };
        Input {
            source,
            flags: self.get_raw_flags(),
            position,
        }
    }
}
