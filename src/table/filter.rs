//! Row filters, such as `price > 1000 and cut = Ideal`.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use super::cells::{is_missing, is_missing_category};
use super::dates::{ParsedDates, Timestamp};
use super::numbers::{DecimalMark, number, parse_boolean};
use super::parsed_table::Table;
use super::roles::ColumnList;
use super::scan::ColumnType;
use crate::Result;
use crate::error::{ColumnError, ListUse};

/// Each operator with the orderings that satisfy it. An operator precedes any that is a prefix of
/// it.
const OPERATORS: [(&str, &[Ordering]); 11] = {
    use Ordering::{Equal, Greater, Less};
    [
        ("<=", &[Less, Equal]),
        (">=", &[Greater, Equal]),
        ("!=", &[Less, Greater]),
        ("<>", &[Less, Greater]),
        ("==", &[Equal]),
        ("≤", &[Less, Equal]),
        ("≥", &[Greater, Equal]),
        ("≠", &[Less, Greater]),
        ("<", &[Less]),
        (">", &[Greater]),
        ("=", &[Equal]),
    ]
};
const QUOTES: [char; 3] = ['"', '\'', '`'];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Filter {
    text: String,
    /// All must hold. They are separated by `;`, which also joins the values of a repeated flag.
    clauses: Vec<Clause>,
}

/// A disjunction (OR) of conjunctions (AND) of comparisons.
#[derive(Clone, Debug, PartialEq)]
struct Clause(Vec<Vec<Comparison>>);

#[derive(Clone, Debug, PartialEq)]
struct Comparison {
    column: String,
    orderings: &'static [Ordering],
    value: String,
}

impl FromStr for Filter {
    type Err = ColumnError;

    fn from_str(text: &str) -> Result<Self, ColumnError> {
        let parse_conjunction = |text| {
            Option::from_iter(
                split_comparisons(text, &[" and ", "&&"])
                    .into_iter()
                    .map(Comparison::parse),
            )
        };
        let parse_clause = |text| {
            Option::from_iter(
                split_comparisons(text, &[" or ", "||"])
                    .into_iter()
                    .map(parse_conjunction),
            )
            .map(Clause)
        };
        match Option::from_iter(
            split_comparisons(text, &[";"])
                .into_iter()
                .map(parse_clause),
        ) {
            Some(clauses) => Ok(Self {
                text: text.into(),
                clauses,
            }),
            None => Err(ColumnError::BadFilter {
                filter: text.into(),
            }),
        }
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Returns the byte offsets in `text` that are outside quotes. An apostrophe inside a word is not a
/// quote.
fn find_unquoted_offsets(text: &str) -> Vec<usize> {
    let mut offsets = Vec::new();
    let mut open_quote = None;
    let mut previous = ' ';
    for (offset, character) in text.char_indices() {
        match open_quote {
            Some(quote) if character == quote => open_quote = None,
            Some(_) => {}
            None if QUOTES.contains(&character) && !previous.is_alphanumeric() => {
                open_quote = Some(character)
            }
            None => offsets.push(offset),
        }
        previous = character;
    }
    offsets
}

/// Returns the byte offset, text and orderings of the first unquoted operator.
fn find_operator(text: &str) -> Option<(usize, &'static str, &'static [Ordering])> {
    find_unquoted_offsets(text).into_iter().find_map(|offset| {
        let (operator, orderings) = OPERATORS
            .iter()
            .find(|(operator, _)| text[offset..].starts_with(operator))?;
        Some((offset, *operator, *orderings))
    })
}

/// Splits `text` only at `separators` between two comparisons, so `country = Trinidad and Tobago`
/// is not split.
fn split_comparisons<'a>(text: &'a str, separators: &[&str]) -> Vec<&'a str> {
    let mut separator_ranges = Vec::new();
    for offset in find_unquoted_offsets(text) {
        let matches_at_offset = |separator: &&&str| {
            let slice = text.get(offset..offset + separator.len());
            slice.is_some_and(|slice| slice.eq_ignore_ascii_case(separator))
        };
        let is_disjoint = separator_ranges
            .last()
            .is_none_or(|&(_, end)| end <= offset);
        if let Some(separator) = separators
            .iter()
            .find(matches_at_offset)
            .filter(|_| is_disjoint)
        {
            separator_ranges.push((offset, offset + separator.len()));
        }
    }
    let mut parts = Vec::new();
    let mut start = 0;
    for (index, &(offset, end)) in separator_ranges.iter().enumerate() {
        let next = separator_ranges
            .get(index + 1)
            .map_or(text.len(), |(offset, _)| *offset);
        if find_operator(&text[start..offset]).is_some()
            && find_operator(&text[end..next]).is_some()
        {
            parts.push(&text[start..offset]);
            start = end;
        }
    }
    parts.push(&text[start..]);
    parts
}

fn strip_quotes(text: &str) -> &str {
    let text = text.trim();
    let strip = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    QUOTES.into_iter().find_map(strip).unwrap_or(text)
}

impl Comparison {
    /// Parses `column operator value`. Returns `None` if a part is missing, or if the value
    /// contains a second operator other than at its start.
    fn parse(text: &str) -> Option<Self> {
        let (offset, operator, orderings) = find_operator(text)?;
        let column = strip_quotes(&text[..offset]);
        let value = &text[offset + operator.len()..];
        // A second operator may start the value, as in `income = <=50K`.
        let has_second_operator =
            find_operator(value.trim_start()).is_some_and(|(offset, ..)| offset > 0);
        (!column.is_empty() && !value.trim().is_empty() && !has_second_operator).then(|| Self {
            column: column.into(),
            orderings,
            value: strip_quotes(value).into(),
        })
    }

    /// Returns whether each row satisfies the comparison. A missing cell fails unless the operand
    /// is also a missing value.
    fn evaluate(&self, table: &Table) -> Result<Vec<bool>> {
        let column = ColumnList::from(&*self.column).find(&table.names(), ListUse::Filter)?[0];
        let operand = self.value.as_bytes();
        let is_satisfied =
            |order: Option<Ordering>| order.is_some_and(|order| self.orderings.contains(&order));
        let is_present = |present: bool| is_satisfied(Some(present.cmp(&false)));
        if table.is_numeric(column) {
            let numbers = table.read_column_numbers(column).into_iter();
            if is_missing(operand) {
                return Ok(numbers.map(|number| is_present(number.is_some())).collect());
            }
            let operand = self.parse_operand(table, column)?;
            let order = |number: Option<f64>| number?.partial_cmp(&operand);
            return Ok(numbers.map(|number| is_satisfied(order(number))).collect());
        }
        let column_info = &table.columns[column];
        // `NA` may be one of the column's levels.
        let is_missing = |cell: &[u8]| {
            let is_level = || {
                column_info
                    .levels
                    .as_ref()
                    .is_some_and(|levels| levels.contains_key(cell))
            };
            cell.is_empty() || (is_missing_category(cell) && !is_level())
        };
        if is_missing(operand) {
            return Ok(table.map_column(column, |cell| is_present(!is_missing(cell))));
        }
        if let Some(expected) =
            parse_boolean(operand).filter(|_| column_info.column_type == ColumnType::Boolean)
        {
            return Ok(table.map_column(column, |cell| {
                is_satisfied(parse_boolean(cell).and_then(|actual| actual.partial_cmp(&expected)))
            }));
        }
        if let Some(candidates) = table.parse_dates(column)
            && let Some(passes) = self.compare_dates(&candidates, &column_info.name)?
        {
            return Ok(passes);
        }
        let lowercase_value = self.value.to_lowercase();
        let mut passes = table.map_column(column, |cell| {
            !is_missing(cell)
                && is_satisfied(Some(
                    String::from_utf8_lossy(cell)
                        .to_lowercase()
                        .cmp(&lowercase_value),
                ))
        });
        // In a mixed column, `> 9` compares only the numbers, and no text cell satisfies it.
        if let Ok(bound) = self.parse_operand(table, column) {
            let numbers = table.read_column_numbers(column);
            let has_numbers = numbers.iter().any(Option::is_some);
            // `= 007` matches that code, not the number 7.
            let is_code = !self.is_ordering() && matches!(operand, [b'0', b'0'..=b'9', ..]);
            for (passes, number) in passes.iter_mut().zip(numbers) {
                if has_numbers && !is_code && (number.is_some() || self.is_ordering()) {
                    *passes = is_satisfied(number.and_then(|number| number.partial_cmp(&bound)));
                }
            }
        }
        Ok(passes)
    }

    /// Whether it is `<`, `<=`, `>` or `>=`.
    fn is_ordering(&self) -> bool {
        self.orderings.contains(&Ordering::Less) != self.orderings.contains(&Ordering::Greater)
    }

    /// Returns whether each row passes, or `None` for an equality test whose operand is not a date.
    fn compare_dates(
        &self,
        candidates: &[ParsedDates],
        column: &str,
    ) -> Result<Option<Vec<bool>>, ColumnError> {
        // A value such as 15/06/2024 shows the field order, if the column's cells do not.
        let fits_value =
            |(order, _): &&ParsedDates| Timestamp::parse(&self.value, *order).is_some();
        let is_decided = candidates.iter().any(|candidate| fits_value(&candidate));
        let mut outcomes = Vec::new();
        for (order, dates) in candidates
            .iter()
            .filter(|candidate| !is_decided || fits_value(candidate))
        {
            let Some(bound) = Timestamp::parse_bound(&self.value, *order) else {
                let error = ColumnError::NotADate {
                    column: column.into(),
                    value: self.value.clone(),
                };
                return if self.is_ordering() {
                    Err(error)
                } else {
                    Ok(None)
                };
            };
            let passes = |date: &Option<Timestamp>| {
                date.is_some_and(|date| self.orderings.contains(&date.compare(bound)))
            };
            outcomes.push(Vec::from_iter(dates.iter().map(passes)));
        }
        outcomes.dedup();
        if outcomes.len() > 1 {
            return Err(ColumnError::AmbiguousDates {
                column: column.into(),
            });
        }
        Ok(outcomes.pop())
    }

    /// Parses the operand as a standard floating-point literal, or else in the column's number
    /// format.
    fn parse_operand(&self, table: &Table, column: usize) -> Result<f64, ColumnError> {
        let bytes = self.value.as_bytes();
        let standard = self
            .value
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite());
        standard
            .or_else(|| number::parse_number(bytes, table.formats[column]))
            .or_else(|| number::parse_number(bytes, DecimalMark::Point))
            .ok_or_else(|| ColumnError::NotComparable {
                column: table.columns[column].name.clone(),
                value: self.value.clone(),
            })
    }
}

impl Filter {
    /// Whether each row passes.
    pub fn evaluate(&self, table: &Table) -> Result<Vec<bool>> {
        let mut passes = vec![true; table.len()];
        for Clause(alternatives) in &self.clauses {
            let mut any = vec![false; table.len()];
            for comparisons in alternatives {
                let mut all = passes.clone();
                for comparison in comparisons {
                    all.iter_mut()
                        .zip(comparison.evaluate(table)?)
                        .for_each(|(all, is_satisfied)| *all &= is_satisfied);
                }
                any.iter_mut()
                    .zip(all)
                    .for_each(|(any, is_satisfied)| *any |= is_satisfied);
            }
            passes = any;
        }
        Ok(passes)
    }
}
