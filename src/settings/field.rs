//! Type-erased access to the fields of the settings.

use super::sections::Settings;
use super::value_parser::{Direction, ParseError, RangeViolation, ValueParser};

/// Accessors for one field of the settings, with the parser of its value.
pub(super) struct Field<F: ValueParser> {
    pub parser: F,
    pub get: fn(&Settings) -> &Option<F::Value>,
    pub get_mut: fn(&mut Settings) -> &mut Option<F::Value>,
}

/// A type-erased [`Field`].
pub(super) trait AnyField: Sync {
    fn is_set(&self, settings: &Settings) -> bool;
    fn is_equal(&self, settings: &Settings, other: &Settings) -> bool;
    fn copy_value(&self, settings: &mut Settings, source: &Settings);
    fn parse_value(&self, settings: &mut Settings, text: &str) -> Result<(), ParseError>;
    fn format_value(&self, settings: &Settings) -> Option<String>;
    fn step_value(&self, settings: &mut Settings, direction: Direction) -> Option<()>;
    fn find_range_violation(&self, settings: &Settings) -> Option<RangeViolation>;
    fn placeholder(&self) -> String;
    fn completions(&self) -> Vec<&'static str>;
    fn separator(&self) -> Option<char>;
}

impl<F: ValueParser> AnyField for Field<F> {
    fn is_set(&self, settings: &Settings) -> bool {
        (self.get)(settings).is_some()
    }

    fn is_equal(&self, settings: &Settings, other: &Settings) -> bool {
        (self.get)(settings) == (self.get)(other)
    }

    fn copy_value(&self, settings: &mut Settings, source: &Settings) {
        (self.get_mut)(settings).clone_from((self.get)(source));
    }

    fn parse_value(&self, settings: &mut Settings, text: &str) -> Result<(), ParseError> {
        *(self.get_mut)(settings) = Some(self.parser.parse_value(text)?);
        Ok(())
    }

    fn format_value(&self, settings: &Settings) -> Option<String> {
        (self.get)(settings)
            .as_ref()
            .map(|value| self.parser.format_value(value))
    }

    fn step_value(&self, settings: &mut Settings, direction: Direction) -> Option<()> {
        let value = (self.get_mut)(settings).as_mut()?;
        *value = self.parser.step_value(value, direction)?;
        Some(())
    }

    fn find_range_violation(&self, settings: &Settings) -> Option<RangeViolation> {
        self.parser
            .find_range_violation((self.get)(settings).as_ref()?)
    }

    fn placeholder(&self) -> String {
        self.parser.placeholder()
    }

    fn completions(&self) -> Vec<&'static str> {
        self.parser.completions()
    }

    fn separator(&self) -> Option<char> {
        self.parser.separator()
    }
}
