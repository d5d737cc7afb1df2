//! Converts Parquet's physical values to numbers and text according to their logical type.

use std::io::Write;

use num_bigint::BigInt;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::data_type::Int96;
use parquet::schema::types::ColumnDescriptor;

use super::period::{Frequency, Period, to_datetime};
use crate::table::csv::DeclaredType;
use crate::table::formats::readers::typed_cells::{push_datetime, push_duration, push_float};

const NANOSECONDS_PER_SECOND: i128 = 1_000_000_000;
const SECONDS_PER_DAY: i128 = 86_400;
/// A decimal of 256 bits has at most 76 digits, and no writer has a wider one.
const MAX_DECIMAL_DIGITS: i32 = 76;
const MAX_DECIMAL_BYTES: usize = 33;
/// An interval's months have no fixed length. SQL engines count each as this many days.
const DAYS_PER_MONTH: i128 = 30;
/// The powers of ten that `f64` represents exactly.
const POWERS_OF_TEN: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
];

#[derive(Clone, Copy)]
pub(super) enum PhysicalValue<'a> {
    Boolean(bool),
    Integer(i128),
    Float(f32),
    Double(f64),
    Bytes(&'a [u8]),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ValueType {
    Number,
    Unsigned,
    /// An integer with this many digits after the decimal point.
    Decimal(i32),
    HalfFloat,
    /// Time since 1970 (for `Time`, since midnight), in ticks of this many nanoseconds.
    LocalTimestamp(i128),
    /// The same in UTC.
    UtcTimestamp(i128),
    Time(i128),
    Duration(i128),
    Period(Frequency),
    Text,
    /// Bytes that are shown as hexadecimal digits.
    Binary,
}

impl ValueType {
    /// Reads both annotations: older files have only a converted type, and nanosecond units have
    /// only a logical type.
    pub fn from_column(column: &ColumnDescriptor) -> Self {
        use ConvertedType::*;
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(kind)), _) => {
                let tick_nanoseconds = match kind.unit {
                    TimeUnit::MILLIS => 1_000_000,
                    TimeUnit::MICROS => 1000,
                    TimeUnit::NANOS => 1,
                };
                if kind.is_adjusted_to_u_t_c {
                    Self::UtcTimestamp(tick_nanoseconds)
                } else {
                    Self::LocalTimestamp(tick_nanoseconds)
                }
            }
            (Some(LogicalType::Time(kind)), _) if kind.unit == TimeUnit::NANOS => Self::Time(1),
            (Some(LogicalType::Float16), _) => Self::HalfFloat,
            (_, DATE) => Self::LocalTimestamp(SECONDS_PER_DAY * NANOSECONDS_PER_SECOND),
            (_, TIMESTAMP_MILLIS) => Self::UtcTimestamp(1_000_000),
            (_, TIMESTAMP_MICROS) => Self::UtcTimestamp(1000),
            (_, INTERVAL) => Self::Duration(1_000_000),
            (_, TIME_MILLIS) => Self::Time(1_000_000),
            (_, TIME_MICROS) => Self::Time(1000),
            (_, DECIMAL) => Self::Decimal(column.type_scale().clamp(0, MAX_DECIMAL_DIGITS)),
            (_, UINT_8 | UINT_16 | UINT_32 | UINT_64) => Self::Unsigned,
            _ => match column.physical_type() {
                Type::INT96 => Self::LocalTimestamp(1),
                Type::BOOLEAN | Type::BYTE_ARRAY => Self::Text,
                Type::FIXED_LEN_BYTE_ARRAY => Self::Binary,
                _ => Self::Number,
            },
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(
            self,
            Self::Number | Self::Unsigned | Self::Decimal(_) | Self::HalfFloat | Self::Duration(_)
        )
    }

    pub fn get_declared_type(self) -> DeclaredType {
        match self {
            Self::LocalTimestamp(_) | Self::UtcTimestamp(_) | Self::Time(_) | Self::Period(_) => {
                DeclaredType::Dates
            }
            Self::Duration(_) => DeclaredType::Durations,
            Self::Binary => DeclaredType::Text,
            _ => DeclaredType::Unspecified,
        }
    }

    /// Returns the number that parsing the value's text would give. As in text, an infinity is
    /// missing (NaN).
    #[inline(always)]
    pub fn to_number(self, physical: PhysicalValue) -> f64 {
        let value = match (self.decode_bytes(physical), self) {
            (PhysicalValue::Double(value), _) => value,
            (PhysicalValue::Float(value), _) => widen_as_decimal(value),
            // One division of two exact numbers rounds correctly.
            (PhysicalValue::Integer(integer), Self::Decimal(scale))
                if integer.unsigned_abs() >> f64::MANTISSA_DIGITS == 0
                    && (scale as usize) < POWERS_OF_TEN.len() =>
            {
                integer_to_f64(integer) / POWERS_OF_TEN[scale as usize]
            }
            (_, Self::Decimal(_)) => self.parse_via_text(physical),
            (PhysicalValue::Integer(ticks), Self::Duration(tick_nanoseconds)) => {
                integer_to_f64(ticks) / integer_to_f64(NANOSECONDS_PER_SECOND / tick_nanoseconds)
            }
            (PhysicalValue::Integer(integer), _) => integer_to_f64(integer),
            (PhysicalValue::Boolean(_) | PhysicalValue::Bytes(_), _) => f64::NAN,
        };
        if value.is_finite() { value } else { f64::NAN }
    }

    #[cold]
    fn parse_via_text(self, physical: PhysicalValue) -> f64 {
        let mut text = Vec::new();
        self.push_as_text(&mut text, physical);
        fast_float2::parse(text).unwrap_or(f64::NAN)
    }

    /// Appends the value as unquoted text.
    pub fn push_as_text(self, out: &mut Vec<u8>, physical: PhysicalValue) {
        // Writing to memory cannot fail.
        match (self.decode_bytes(physical), self) {
            (PhysicalValue::Boolean(value), _) => {
                out.extend(if value { "true" } else { "false" }.as_bytes())
            }
            (PhysicalValue::Float(value), _) => push_float(out, value),
            (PhysicalValue::Double(value), _) => push_float(out, value),
            (PhysicalValue::Bytes(bytes), Self::Text)
                if bytes.is_ascii() || str::from_utf8(bytes).is_ok() =>
            {
                out.extend(bytes)
            }
            (PhysicalValue::Bytes(bytes), Self::Decimal(scale))
                if bytes.len() <= MAX_DECIMAL_BYTES =>
            {
                push_decimal(out, &BigInt::from_signed_bytes_be(bytes).to_string(), scale)
            }
            (PhysicalValue::Bytes(bytes), _) => bytes
                .iter()
                .for_each(|byte| drop(write!(out, "{byte:02x}"))),
            (
                PhysicalValue::Integer(ticks),
                Self::Time(tick_nanoseconds) | Self::Duration(tick_nanoseconds),
            ) => push_duration(out, ticks * tick_nanoseconds),
            (
                PhysicalValue::Integer(ticks),
                Self::LocalTimestamp(tick_nanoseconds) | Self::UtcTimestamp(tick_nanoseconds),
            ) => match to_datetime(ticks * tick_nanoseconds) {
                Some(datetime) if self == Self::UtcTimestamp(tick_nanoseconds) => {
                    drop(write!(out, "{datetime}Z"))
                }
                Some(datetime) => push_datetime(out, datetime),
                None => Self::Number.push_as_text(out, physical),
            },
            (PhysicalValue::Integer(ordinal), Self::Period(frequency)) => {
                match frequency.get_period(ordinal) {
                    Some(Period::Name(name)) => out.extend(name.as_bytes()),
                    Some(Period::Start(datetime)) => push_datetime(out, datetime),
                    None => Self::Number.push_as_text(out, physical),
                }
            }
            (PhysicalValue::Integer(integer), Self::Decimal(scale)) => {
                push_decimal(out, itoa::Buffer::new().format(integer), scale)
            }
            (PhysicalValue::Integer(integer), _) => {
                out.extend(itoa::Buffer::new().format(integer).as_bytes())
            }
        }
    }

    /// Decodes the numbers that are stored as byte arrays: intervals, decimals and half-precision
    /// floats.
    #[inline(always)]
    fn decode_bytes(self, physical: PhysicalValue) -> PhysicalValue {
        match (physical, self) {
            (PhysicalValue::Bytes(bytes), Self::Duration(_)) => match bytes.as_chunks() {
                (&[months, days, milliseconds], []) => {
                    let [months, days, milliseconds] = [months, days, milliseconds]
                        .map(|field| i128::from(u32::from_le_bytes(field)));
                    PhysicalValue::Integer(
                        (months * DAYS_PER_MONTH + days) * SECONDS_PER_DAY * 1000 + milliseconds,
                    )
                }
                _ => physical,
            },
            (PhysicalValue::Bytes(bytes @ [first, ..]), Self::Decimal(_))
                if bytes.len() <= size_of::<i128>() =>
            {
                let sign = if (*first as i8) < 0 { -1 } else { 0 };
                PhysicalValue::Integer(
                    bytes
                        .iter()
                        .fold(sign, |high, &byte| high << 8 | i128::from(byte)),
                )
            }
            (PhysicalValue::Bytes(&[low, high]), Self::HalfFloat) => {
                PhysicalValue::Float(half::f16::from_le_bytes([low, high]).into())
            }
            _ => physical,
        }
    }
}

/// Nanoseconds since 1970. The parquet crate's own conversion wraps outside the years 1677 to 2262.
pub(super) fn int96_to_nanoseconds(value: &Int96) -> i128 {
    const JULIAN_DAY_OF_EPOCH: i128 = 2_440_588;
    let &[low, high, julian_day] = value.data() else {
        return 0;
    };
    let nanoseconds_in_day = (u64::from(high) << 32 | u64::from(low)) as i64;
    (i128::from(julian_day as i32) - JULIAN_DAY_OF_EPOCH) * SECONDS_PER_DAY * NANOSECONDS_PER_SECOND
        + i128::from(nanoseconds_in_day)
}

/// Appends the digits of an `integer`, with a point before the last `scale` of them.
fn push_decimal(out: &mut Vec<u8>, integer: &str, scale: i32) {
    let scale = scale as usize;
    let (sign, digits) = integer.split_at(usize::from(integer.starts_with('-')));
    let (integer_part, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    let _ = write!(out, "{sign}{integer_part:0>1}");
    if scale > 0 {
        let _ = write!(out, ".{fraction:0>scale$}");
    }
}

/// Converts through `i64` where possible, because the CPU has no instruction for `i128`.
#[inline(always)]
fn integer_to_f64(integer: i128) -> f64 {
    i64::try_from(integer).map_or_else(|_| integer as f64, |small| small as f64)
}

/// Widens an `f32` to the decimal that it was written as: 12.3 rather than 12.30000019. A value
/// that needs more than six significant digits was computed rather than typed, and is widened
/// exactly.
#[inline(always)]
fn widen_as_decimal(float: f32) -> f64 {
    let value = f64::from(float);
    let exponent = (float.to_bits() >> 23 & 0xff) as i32 - 127;
    // 1233 / 4096 is log₁₀ 2.
    let Some(power) = POWERS_OF_TEN.get((5 - ((exponent * 1233) >> 12)) as usize) else {
        return value;
    };
    let rounded = (value * power + 0.5f64.copysign(value)) as i64 as f64 / power;
    if rounded as f32 == float {
        rounded
    } else {
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn f32_widens_to_its_original_decimal() {
        for digits in (-999_999..1_000_000).step_by(101) {
            for decimal_places in [0, 1, 3, 6, 12] {
                let literal = format!("{digits}e-{decimal_places}");
                assert_eq!(
                    Ok(widen_as_decimal(literal.parse().unwrap())),
                    literal.parse()
                );
            }
        }
    }
}
