//! Parses a length in feet and inches, such as `5'10"` or `5 ft 10 in`.

const INCHES_PER_FOOT: f64 = 12.0;
const FOOT_MARKS: [&str; 7] = ["'", "’", "′", "feet", "foot", "ft.", "ft"];
const INCH_MARKS: [&str; 11] = [
    "", "\"", "''", "”", "’’", "″", "′′", "in", "in.", "inch", "inches",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::table) struct Length {
    pub inches: f64,
    /// False for feet alone, as in `6'`, which could also be minutes.
    pub has_both_parts: bool,
}

/// Parses feet and optional inches. Returns `None` if the second part is above 12, like the seconds
/// in `3'45"`.
pub(crate) fn parse_length(cell: &[u8]) -> Option<Length> {
    let digit_count = cell.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (feet, rest) = cell.split_at(digit_count);
    let rest = rest.trim_ascii_start();
    let rest = FOOT_MARKS
        .iter()
        .find_map(|mark| rest.strip_prefix(mark.as_bytes()))?
        .trim_ascii_start();
    let feet: f64 = fast_float2::parse(feet).ok()?;
    if rest.is_empty() {
        return Some(Length {
            inches: feet * INCHES_PER_FOOT,
            has_both_parts: false,
        });
    }
    let rest = rest.strip_prefix(b"-").unwrap_or(rest).trim_ascii_start();
    let (inches, length) = fast_float2::parse_partial::<f64, _>(rest).ok()?;
    // Three digits after an apostrophe are a thousands group: 5'010.
    let integer_digit_count = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_valid = (1..=2).contains(&integer_digit_count)
        && inches <= INCHES_PER_FOOT
        && INCH_MARKS
            .iter()
            .any(|mark| mark.as_bytes() == rest[length..].trim_ascii());
    is_valid.then_some(Length {
        inches: feet * INCHES_PER_FOOT + inches,
        has_both_parts: true,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn feet_and_inches_are_converted_to_inches() {
        let get_inches = |cell: &str| parse_length(cell.as_bytes()).map(|length| length.inches);
        for cell in [
            "5'10\"",
            "5' 10''",
            "5'10",
            "5’10”",
            "5′ 10″",
            "5'-10\"",
            "5ft 10in",
            "5 feet 10 inches",
        ] {
            assert_eq!(get_inches(cell), Some(70.0), "{cell}");
        }
        assert_eq!(get_inches("6'"), Some(72.0));
        assert_eq!(get_inches("5'0.5\""), Some(60.5));
        for cell in ["3'45\"", "5'010", "'10", "5'10x", "510"] {
            assert_eq!(get_inches(cell), None, "{cell}");
        }
    }
}
