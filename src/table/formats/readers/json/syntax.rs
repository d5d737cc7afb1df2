//! Splits a JSON value into its raw parts.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::error::ReadError;
use crate::table::csv::get_line_number;

/// Most records have fewer fields, and so need no reallocation.
const INITIAL_FIELD_CAPACITY: usize = 16;

/// A whole JSON text. Every raw value that its methods take is a slice of it.
#[derive(Clone, Copy)]
pub(super) struct Document<'a>(pub &'a str);

/// An object's keys and raw values, in their order.
pub(super) type Fields<'a> = Vec<(Cow<'a, str>, &'a str)>;

impl<'a> Document<'a> {
    /// Returns the top-level values.
    pub fn split_values(self) -> Result<Vec<&'a str>, ReadError> {
        let values = serde_json::Deserializer::from_str(self.0).into_iter::<&RawValue>();
        let values = values.map(|value| value.map(RawValue::get));
        values
            .collect::<Result<_, _>>()
            .map_err(|error| self.convert_error(&error, self.0))
    }

    pub fn split_array(self, array: &'a str) -> Result<Vec<&'a str>, ReadError> {
        let items: Vec<&RawValue> = self.parse(array)?;
        Ok(items.into_iter().map(RawValue::get).collect())
    }

    pub fn split_object(self, object: &'a str) -> Result<Fields<'a>, ReadError> {
        self.parse(object).map(|Object(fields)| fields)
    }

    fn parse<T: Deserialize<'a>>(self, value: &'a str) -> Result<T, ReadError> {
        serde_json::from_str(value).map_err(|error| self.convert_error(&error, value))
    }

    fn convert_error(self, error: &serde_json::Error, value: &str) -> ReadError {
        if error.is_data() {
            return ReadError::Json;
        }
        let start = value.as_ptr().addr() - self.0.as_ptr().addr();
        ReadError::DamagedJson {
            line: get_line_number(self.0.as_bytes(), start) + error.line().saturating_sub(1),
            is_cut_short: error.is_eof(),
        }
    }
}

/// Decodes a raw JSON string. Returns `None` for any other value, and for an unpaired surrogate.
pub(super) fn parse_string(value: &str) -> Option<Cow<'_, str>> {
    serde_json::from_str(value).ok().map(|Text(text)| text)
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

struct Object<'a>(Fields<'a>);

impl<'a> Deserialize<'a> for Object<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Vec::with_capacity(INITIAL_FIELD_CAPACITY)))
    }
}

impl<'a> Visitor<'a> for Object<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a record")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((Text(key), value)) = map.next_entry::<_, &RawValue>()? {
            self.0.push((key, value.get()));
        }
        Ok(self)
    }
}
