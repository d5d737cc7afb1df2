//! Parses settings from command-line flags, and formats them as flags.

use std::fmt::Display;
use std::str::FromStr;

use super::flags::Key;
use super::sections::{PinnedResult, Settings};
use super::value_parser::ParseError;
use crate::error::FlagError;
use crate::timeline::Position;
use crate::{Error, Result};

const STEP_FLAG: &str = "--step";

impl Settings {
    /// Parses `value` and sets it, or returns an error that describes the accepted values.
    pub fn set(&mut self, key: Key, value: impl Display) -> Result<()> {
        let text = value.to_string();
        key.field()
            .parse_value(self, &text)
            .map_err(|failure| match failure {
                ParseError::Expected(expected) => FlagError::Invalid {
                    flag: key.flag(),
                    expected,
                    given: text,
                }
                .into(),
                ParseError::Other(error) => error,
            })
    }

    /// [`set`](Self::set), for chaining.
    pub fn with(mut self, key: Key, value: impl Display) -> Result<Self> {
        self.set(key, value)?;
        Ok(self)
    }

    /// Applies a command-line flag. A repeated flag appends to a list, and replaces any other
    /// value.
    pub(crate) fn apply_flag(&mut self, key: Key, value: &str) -> Result<()> {
        match self.get(key).zip(key.field().separator()) {
            Some((previous, separator)) => self.set(key, format!("{previous}{separator}{value}")),
            None => self.set(key, value),
        }
    }

    /// A setting's value, as it would be typed.
    pub fn get(&self, key: Key) -> Option<String> {
        key.field().format_value(self)
    }

    /// The settings that have a value.
    pub fn iter(&self) -> impl Iterator<Item = (Key, String)> {
        Key::ALL
            .iter()
            .filter_map(|&key| Some((key, self.get(key)?)))
    }

    /// Returns the settings and `position` as command-line arguments.
    pub(crate) fn to_arguments(&self, position: Position) -> Vec<String> {
        let flags = self.iter().flat_map(|(key, value)| [key.flag(), value]);
        flags
            .chain(
                position
                    .step()
                    .into_iter()
                    .flat_map(|step| [STEP_FLAG.into(), step.to_string()]),
            )
            .collect()
    }

    /// Returns those arguments as one shell-quoted string, for a lesson or a pinned result.
    pub(crate) fn format_flags(&self, position: Position) -> String {
        let arguments = self.to_arguments(position);
        shlex::Quoter::new()
            .allow_nul(true)
            .join(arguments.iter().map(String::as_str))
            .unwrap_or_default()
    }
}

impl FromStr for Key {
    type Err = Error;

    /// Reads a flag's name, with or without its dashes.
    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim_start_matches('-');
        let key = Self::ALL
            .iter()
            .find(|key| key.name() == name || key.flag().trim_start_matches('-') == name);
        Ok(*key.ok_or_else(|| FlagError::Unknown(text.into()))?)
    }
}

impl FromStr for Settings {
    type Err = Error;

    /// Reads flags as a shell would split them, such as `-a som --grid 4x6`.
    fn from_str(flags: &str) -> Result<Self> {
        let mut settings = Self::new();
        for [name, value] in split_flag_pairs(flags)? {
            settings.apply_flag(name.parse()?, &value)?;
        }
        Ok(settings)
    }
}

impl FromStr for PinnedResult {
    type Err = Error;

    /// The inverse of [`Settings::format_flags`].
    fn from_str(flags: &str) -> Result<Self> {
        let mut pin = Self {
            settings: Settings::new(),
            position: Position::End,
        };
        for [name, value] in split_flag_pairs(flags)? {
            match value.parse() {
                Ok(step) if name == STEP_FLAG => pin.position = Position::Step(step),
                _ => pin.settings.apply_flag(name.parse()?, &value)?,
            }
        }
        Ok(pin)
    }
}

/// Splits `-k 3 --rho 0.5` into names and values.
fn split_flag_pairs(flags: &str) -> Result<Vec<[String; 2]>, FlagError> {
    let words = shlex::split(flags).ok_or_else(|| FlagError::OpenQuote(flags.into()))?;
    match words.as_chunks() {
        (_, [last]) => Err(FlagError::NoValue(last.clone())),
        (pairs, _) => Ok(pairs.to_vec()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn range_check_rejects_nan_and_out_of_range_values() {
        for text in ["NaN", "inf", "-0.1", "1.1", ""] {
            assert!(Settings::new().with(Key::Rho, text).is_err(), "{text}");
        }
    }

    #[test]
    fn every_setting_round_trips_through_flags() {
        let flags = "-a som -k 6 --rho 0.5 --alpha 0.01 --beta 2 --radius 1.5 --rate 0.1 --grid 2x3 --ring on \
            --neighbourhood bubble --decay none --normalise off --bits 4 --max-categories 9 --init rows \
            --where 'a > 1' --aside 2,1 --within \"2 --within '1 -k 2'\" --names 'a,\"3=b,c\"' \
            --row-names a --plane groups --paper light \
            --gaps 98,none --sheet 'Sheet 2' --pooling 2 --neighbours 9 --join auto --as-is d --log e,f \
            --start '1,2;3e-9,4' --order file --epochs 5 --seed 18446744073709551615 --scale none \
            --columns 'a b,3-4' --ignore c --class none --missing mean --edits 'add 1,,2;delete 3' \
            --delimiter tab --decimal , --header no --encoding windows-1250 --axes 1,2 --window 0,1,-2,3 \
            --show none --colour errors --only 2 --probe 1,2 --marks ascii --view why --present on \
            --pin \"-a art1 --edits 'delete 1' --step 4\" --sort -fit --find x --bitmap-width 5 --mouse off";
        let settings: Settings = flags.parse().unwrap();
        assert_eq!(settings.iter().count(), Key::ALL.len());
        assert_eq!(
            settings
                .format_flags(Position::End)
                .parse::<Settings>()
                .unwrap(),
            settings
        );
    }
}
