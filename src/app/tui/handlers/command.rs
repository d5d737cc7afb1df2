//! Parses and executes the commands typed after `:`. `rho 0.75` sets a setting, `rho` alone
//! restores its default, and `step 40` goes to a step. Any other input runs the best match in the
//! command palette.

use super::app::{App, Effect};
use crate::app::error::{Result, bail};
use crate::app::tui::command_palette::{PaletteEntry, PaletteTarget};
use crate::app::tui::state::{Dialog, Prompt, PromptKind};
use crate::settings::{Key, Settings};
use crate::timeline::Position;

enum Command<'a> {
    Empty,
    Quit,
    Step(u64),
    Set {
        key: Key,
        /// The setting's name as the user typed it.
        name: &'a str,
        /// `None` restores the default.
        value: Option<&'a str>,
    },
}

impl<'a> Command<'a> {
    /// Parses `NAME VALUE` or `NAME=VALUE`, with optional leading hyphens. An empty value,
    /// `default` or (except for `join`) `auto` restores the default.
    fn parse(input: &'a str) -> Result<Self> {
        let input = input.trim();
        let (name, value) = input.split_once([' ', '=']).unwrap_or((input, ""));
        let value = strip_quotes(value.trim());
        Ok(match name.trim_start_matches('-') {
            "" => Self::Empty,
            "q" | "quit" => Self::Quit,
            "step" => match value.parse() {
                Ok(step) => Self::Step(step),
                Err(_) => bail!("step needs an integer, as in :step 40"),
            },
            name => {
                let key = resolve_greek_alias(name).parse()?;
                // `auto` means the default, except for `join`, where it is a value and the default
                // is off.
                let is_default =
                    matches!(value, "" | "default") || (value == "auto" && key != Key::Join);
                Self::Set {
                    key,
                    name,
                    value: (!is_default).then_some(value),
                }
            }
        })
    }
}

/// Removes one pair of enclosing single or double quotes, unless the same quote also occurs inside.
fn strip_quotes(value: &str) -> &str {
    let strip_pair = |quote: char| {
        let inner = value.strip_prefix(quote)?.strip_suffix(quote)?;
        // An inner quote means several quoted parts, as in `"a b" = "c"`, so nothing is stripped.
        (!inner.contains(quote)).then_some(inner)
    };
    strip_pair('\'')
        .or_else(|| strip_pair('"'))
        .unwrap_or(value)
}

/// Maps the Greek letters shown in the parameter bar to setting names. Other names are unchanged.
fn resolve_greek_alias(name: &str) -> &str {
    match name {
        "ρ" => "rho",
        "α" => "alpha",
        "β" => "beta",
        "η" => "rate",
        name => name,
    }
}

impl App {
    /// Runs the selected or best-matching palette entry, or else the prompt's text as a command.
    pub(super) fn submit_command(&mut self, prompt: &Prompt) -> Result<()> {
        let input = prompt.text();
        let entries = self.view_model().search_palette(prompt);
        let is_exact_action = |entry: &&PaletteEntry| {
            entry.name == input.trim() && matches!(entry.target, PaletteTarget::Action(_))
        };
        let selected = match prompt.selected_index() {
            Some(choice) => entries.get(choice),
            None if Command::parse(input).is_ok() => entries.iter().find(is_exact_action),
            None => entries.first().filter(|_| !input.starts_with("step")),
        };
        match selected.map(|entry| &entry.target) {
            Some(PaletteTarget::Action(action)) => self.handle_action(*action),
            Some(PaletteTarget::Command(text)) => self.execute_command(text),
            Some(PaletteTarget::Prefix(text)) => {
                self.dialog = Some(Dialog::Prompt(Prompt::new(
                    PromptKind::Command,
                    text.clone(),
                )));
                Ok(())
            }
            None => self.execute_command(input),
        }
    }

    fn execute_command(&mut self, input: &str) -> Result<()> {
        match Command::parse(input)? {
            Command::Empty => {}
            Command::Quit => self.effects.push(Effect::Quit),
            Command::Step(step) => self.seek_to(Position::Step(step)),
            Command::Set { key, name, value } => self.apply_setting(key, name, value)?,
        }
        Ok(())
    }

    /// Sets `key` to `value`, or to its default for `None`. Shows a message if the current
    /// algorithm does not use the setting.
    fn apply_setting(&mut self, key: Key, name: &str, value: Option<&str>) -> Result<()> {
        let mut parsed = Settings::new();
        if let Some(value) = value {
            if key == Key::Only {
                self.validate_cluster_number(value)?;
            }
            parsed = parsed.with(key, value)?;
        }
        self.update_settings(|settings| settings.copy_value(key, &parsed));
        let view_model = self.view_model();
        let algorithm = view_model.algorithm();
        if view_model.parameters().contains(&key) {
            self.cursors.select_parameter(Some(key));
        } else if !key.applies_to(algorithm) {
            let algorithm = algorithm.name();
            self.messages.set_status(format!(
                "{algorithm} does not use {name}; it is kept for an algorithm that does"
            ));
        }
        Ok(())
    }

    /// Rejects a cluster number above the cluster count of the current run.
    fn validate_cluster_number(&self, value: &str) -> Result<()> {
        let view_model = self.view_model();
        if let Ok(number) = value.parse::<usize>()
            && let Some(run_snapshot) = view_model.run_snapshot()
            && view_model.is_job_loaded()
            && number > run_snapshot.cluster_sizes.len()
        {
            bail!(
                "there is no cluster {number}; there are {}",
                run_snapshot.cluster_sizes.len()
            );
        }
        Ok(())
    }
}
