//! The state that determines a plot: the data source, the settings and the position in the run.

use std::ffi::OsString;

use crate::selection::Sweep;
use crate::settings::Settings;
use crate::table::Source;
use crate::text::quote_shell_argument;
use crate::timeline::Position;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct State {
    pub source: Source,
    pub settings: Settings,
    pub position: Position,
}

impl State {
    /// Returns the state with an explicit algorithm and k, if `sweep` chose the algorithm.
    pub fn with_sweep_choice(&self, sweep: Option<&Sweep>) -> Self {
        let mut state = self.clone();
        if let Some(sweep) = sweep.filter(|sweep| sweep.because.is_some()) {
            state.settings.algorithm = Some(sweep.algorithm);
            state.settings.hyperparameters.k.get_or_insert(sweep.best);
        }
        state
    }

    /// Returns the shell command that restores this state.
    pub fn format_command_line(&self, is_ascii: bool) -> String {
        self.format_with_command(&["alike"], is_ascii)
    }

    /// Returns the command that reproduces the result, without plot flags. It uses `fit` only at
    /// the end of the run, because `fit` has no `--step`.
    pub fn format_fit_command_line(&self) -> String {
        let settings = Settings {
            names: self.settings.names.clone(),
            ..self.settings.without_display()
        };
        let command: &[&str] = if self.position == Position::End {
            &["alike", "fit"]
        } else {
            &["alike"]
        };
        Self {
            settings,
            ..self.clone()
        }
        .format_with_command(command, false)
    }

    /// Returns a shell-quoted command line that starts with `command` and reproduces this state. If
    /// `is_ascii` is true, non-ASCII characters are escaped.
    fn format_with_command(&self, command: &[&str], is_ascii: bool) -> String {
        let flags = self
            .settings
            .without_inapplicable()
            .to_arguments(self.position)
            .into_iter()
            .map(OsString::from);
        let words = command
            .iter()
            .map(OsString::from)
            .chain(self.source.to_arguments())
            .chain(flags);
        words
            .map(|word| quote_shell_argument(word, is_ascii))
            .collect::<Vec<_>>()
            .join(" ")
    }
}
