//! Parsers for values that cannot be stepped: names, lists and points.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::str::FromStr;

use super::display::{Sort, SortBy};
use super::sections::InitSource;
use super::value_parser::{ParseError, ValueParser, join_items};
use crate::Error;
use crate::cluster::{Algorithm, ClusterNames};
use crate::error::FlagError;
use crate::table::{ClassChoice, ColumnList, Edit, Filter, GapCodes};
use crate::text::format_exact;

/// A parser that is defined by a `parse` function and a `format` function.
pub(super) struct TextParser<T> {
    pub placeholder: &'static str,
    pub separator: Option<char>,
    pub parse: fn(&str) -> Result<T, ParseError>,
    pub format: fn(&T) -> String,
}

impl<T: Clone + PartialEq> ValueParser for TextParser<T> {
    type Value = T;

    fn parse_value(&self, text: &str) -> Result<T, ParseError> {
        if text.is_empty() {
            Err(ParseError::Expected(self.placeholder()))
        } else {
            (self.parse)(text)
        }
    }

    fn format_value(&self, value: &T) -> String {
        (self.format)(value)
    }

    fn placeholder(&self) -> String {
        self.placeholder.into()
    }

    fn separator(&self) -> Option<char> {
        self.separator
    }
}

/// Returns a parser that uses the type's `FromStr` and `Display`.
pub(super) const fn from_str_parser<T: Display + FromStr<Err: Into<Error>>>(
    placeholder: &'static str,
) -> TextParser<T> {
    TextParser {
        placeholder,
        separator: None,
        parse: |text| Ok(text.parse()?),
        format: T::to_string,
    }
}

pub(super) const PLAIN_TEXT: TextParser<String> = TextParser {
    placeholder: "TEXT",
    separator: None,
    parse: |text| Ok(text.into()),
    format: String::clone,
};

pub(super) const ALGORITHM: TextParser<Algorithm> = TextParser {
    placeholder: "NAME",
    separator: None,
    parse: |text| {
        let normalise = |name: &str| name.replace(['-', '_'], "").to_ascii_lowercase();
        let algorithm = Algorithm::ALL
            .iter()
            .find(|algorithm| normalise(algorithm.name()) == normalise(text));
        Ok(*algorithm.ok_or_else(|| FlagError::UnknownAlgorithm(text.into()))?)
    },
    format: Algorithm::to_string,
};

pub(super) const COLUMN_LIST: TextParser<ColumnList> = TextParser {
    placeholder: "A,B",
    separator: Some(','),
    parse: |text| Ok(text.into()),
    format: ColumnList::to_string,
};

pub(super) const MISSING_VALUE_CODES: TextParser<GapCodes> = TextParser {
    placeholder: "A,B",
    separator: Some(','),
    parse: |text| {
        let Ok(codes) = text.parse();
        Ok(codes)
    },
    format: GapCodes::to_string,
};

pub(super) const AXES: TextParser<ColumnList> = TextParser {
    separator: None,
    ..COLUMN_LIST
};

pub(super) const ONE_COLUMN: TextParser<ColumnList> = TextParser {
    placeholder: "A",
    ..AXES
};

pub(super) const CLASS: TextParser<ClassChoice> = TextParser {
    placeholder: "A",
    separator: None,
    parse: |text| {
        Ok(if text == "none" {
            ClassChoice::None
        } else {
            ClassChoice::Column(text.into())
        })
    },
    format: |class| match class {
        ClassChoice::None => "none".into(),
        ClassChoice::Column(column) => column.to_string(),
    },
};

pub(super) const EDITS: TextParser<Vec<Edit>> = TextParser {
    placeholder: "EDITS",
    separator: Some(';'),
    parse: |text| Ok(text.split(';').map(str::parse).collect::<Result<_, _>>()?),
    format: |edits| join_items(edits, ";"),
};

pub(super) const FILTER: TextParser<Filter> = TextParser {
    separator: Some(';'),
    ..from_str_parser("TEST")
};

pub(super) const ROWS: TextParser<Vec<usize>> = TextParser {
    placeholder: "N,N",
    separator: Some(','),
    parse: |text| {
        let parse_row = |number: &str| number.trim().parse::<usize>().ok()?.checked_sub(1);
        let rows: Option<BTreeSet<usize>> = text.split(',').map(parse_row).collect();
        rows.map(Vec::from_iter)
            .ok_or_else(|| ParseError::Expected("rows' numbers, as in 3,17".into()))
    },
    format: |rows| join_items(rows.iter().map(|row| row + 1), ","),
};

pub(super) const CLUSTER_NAMES: TextParser<ClusterNames> = TextParser {
    placeholder: "NAMES",
    separator: Some(','),
    parse: |text| {
        let names = ClusterNames::parse(text);
        match names.max_number() {
            Some(_) => Ok(names),
            None => Err(ParseError::Expected(
                "names, as in small,large or 2=large".into(),
            )),
        }
    },
    format: ClusterNames::to_string,
};

pub(super) const START: TextParser<InitSource> = TextParser {
    placeholder: "POINTS|FILE",
    separator: Some(';'),
    parse: |text| {
        Ok(parse_points(text).map_or_else(|| InitSource::File(text.into()), InitSource::Points))
    },
    format: |start| match start {
        InitSource::Points(points) => {
            join_items(points.iter().map(|point| format_numbers(point)), ";")
        }
        InitSource::File(source) => source.to_argument_string(),
    },
};

pub(super) const WINDOW: TextParser<[f64; 4]> = TextParser {
    placeholder: "X0,X1,Y0,Y1",
    separator: None,
    parse: |text| {
        let bounds = parse_numbers(text).and_then(|numbers| numbers.try_into().ok());
        bounds.ok_or_else(|| ParseError::Expected("numbers, as in X0,X1,Y0,Y1".into()))
    },
    format: |bounds| format_numbers(bounds),
};

pub(super) const PROBE: TextParser<Vec<f64>> = TextParser {
    placeholder: "X,Y",
    separator: None,
    parse: |text| {
        parse_numbers(text).ok_or_else(|| ParseError::Expected("numbers, as in X,Y".into()))
    },
    format: |row| format_numbers(row),
};

pub(super) const SORT: TextParser<Sort> = TextParser {
    placeholder: "COLUMN",
    separator: None,
    parse: |text| Ok(parse_sort(text)),
    format: format_sort,
};

/// Parses `cluster`, `fit` or a column. A leading `-` reverses the order.
fn parse_sort(text: &str) -> Sort {
    let reversed = text.strip_prefix('-');
    let by = match reversed.unwrap_or(text) {
        "cluster" => SortBy::Cluster,
        "fit" => SortBy::Fit,
        column => SortBy::Column(column.into()),
    };
    Sort {
        by,
        is_reversed: reversed.is_some(),
    }
}

fn format_sort(sort: &Sort) -> String {
    let by = match &sort.by {
        SortBy::Cluster => "cluster".into(),
        SortBy::Fit => "fit".into(),
        // A name that would read as something else needs quotes.
        SortBy::Column(column) if parse_sort(&column.to_string()) != sort.by.clone().into() => {
            format!("\"{column}\"")
        }
        SortBy::Column(column) => column.to_string(),
    };
    if sort.is_reversed {
        format!("-{by}")
    } else {
        by
    }
}

/// Parses comma-separated numbers. Returns `None` unless all are valid and finite.
fn parse_numbers(text: &str) -> Option<Vec<f64>> {
    text.split(',')
        .map(|cell| {
            cell.trim()
                .parse()
                .ok()
                .filter(|value: &f64| value.is_finite())
        })
        .collect()
}

fn format_numbers(numbers: &[f64]) -> String {
    join_items(numbers.iter().map(|&value| format_exact(value)), ",")
}

/// Parses points such as `2,10;5,8`, or the textbook notations `(2, 10); (5, 8)` and `2 10; 5 8`.
fn parse_points(text: &str) -> Option<Vec<Vec<f64>>> {
    let parse_point = |point: &str| {
        let point = point
            .trim()
            .trim_start_matches('(')
            .trim_end_matches(')')
            .replace('−', "-");
        parse_numbers(&if point.contains(',') {
            point
        } else {
            join_items(point.split_whitespace(), ",")
        })
    };
    text.trim()
        .trim_end_matches(';')
        .split(';')
        .map(parse_point)
        .collect()
}
