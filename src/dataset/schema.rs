//! The format of a model's training table, which is used to parse new tables in the same way.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::source_table::Selection;
use crate::error::ColumnError;
use crate::preprocess::{Feature, FeatureEncoding, encode};
use crate::table::numbers::unit;
use crate::table::{
    ALWAYS_TOLERATED_TYPOS, Affixes, ColumnStats, DecimalMark, DeclaredType, FormatInferrer,
    Header, IndexedRows, Layout, Notation, Reading, Splitter, Table, Text, detect_affixes,
    is_missing, is_number, parse_boolean,
};
use crate::text::decode_name;
use crate::{Result, Watch};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Schema {
    delimiter: char,
    /// The number of columns in the entire table.
    #[serde(rename = "width")]
    column_count: usize,
    /// The feature columns.
    columns: Vec<ColumnSchema>,
    /// The columns that are used only for outlier scoring. A new table may lack them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(rename = "others")]
    outlier_columns: Vec<ColumnSchema>,
    /// The missing-value tokens that the user specified for the training table.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[serde(rename = "gaps")]
    missing_tokens: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct ColumnSchema {
    name: String,
    /// The zero-based column index.
    #[serde(rename = "place")]
    index: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "decimal")]
    decimal_mark: Option<DecimalMark>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    unit: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    sign: String,
    #[serde(default, skip_serializing_if = "Notation::is_plain")]
    notation: Notation,
    /// Its minimum and maximum, if no feature holds those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    range: Option<[f64; 2]>,
}

impl ColumnSchema {
    /// Returns `None` if the unit or sign is unknown.
    fn affixes(&self) -> Option<Affixes> {
        Some(Affixes {
            unit: unit::list_unit_names()
                .chain([""])
                .find(|unit| *unit == self.unit)?,
            symbol: unit::SYMBOLS
                .iter()
                .map(|(_, sign)| *sign)
                .chain([""])
                .find(|sign| *sign == self.sign)?,
            notation: self.notation,
        })
    }
}

impl Schema {
    pub(super) fn from_selection(selection: &Selection) -> Self {
        let Table {
            storage, formats, ..
        } = &*selection.table;
        let layout = storage.layout();
        let mut column_indices = selection.feature_columns.clone();
        column_indices.sort_unstable();
        column_indices.dedup();
        let create_column = |column_index: usize| ColumnSchema {
            name: layout.names[column_index].clone(),
            index: column_index,
            decimal_mark: formats[column_index].known_mark,
            unit: formats[column_index].affixes.unit.into(),
            sign: formats[column_index].affixes.symbol.into(),
            notation: formats[column_index].affixes.notation,
            range: None,
        };
        // The statistics cover the entire table, so they do not apply to a subset of its rows.
        let with_range = |index: usize| {
            let stats = &selection.table.columns[index].stats;
            ColumnSchema {
                range: selection
                    .selected_rows
                    .is_none()
                    .then_some([stats.min, stats.max]),
                ..create_column(index)
            }
        };
        Schema {
            delimiter: layout.syntax.delimiter.into(),
            // The source-file column of a union of files is not in any of those files.
            column_count: layout.column_count()
                - usize::from(
                    layout.declared_types.last() == Some(&DeclaredType::Source)
                        && !column_indices.contains(&(layout.column_count() - 1)),
                ),
            columns: column_indices.into_iter().map(create_column).collect(),
            outlier_columns: selection
                .unrelated_numeric_columns()
                .map(with_range)
                .collect(),
            missing_tokens: layout.missing_tokens.to_string(),
        }
    }

    /// Whether the indices and units are consistent, which may not hold in a corrupt model.
    pub fn is_valid(&self) -> bool {
        self.columns
            .is_sorted_by(|before, after| before.index < after.index)
            && self
                .all_columns()
                .all(|column| column.index < self.column_count && column.affixes().is_some())
    }

    /// The training range of a `column` that is not a feature, if the model has it.
    pub(crate) fn get_range(&self, column: &str) -> Option<[f64; 2]> {
        self.outlier_columns
            .iter()
            .find(|other| other.name == column)?
            .range
    }

    fn all_columns(&self) -> impl Iterator<Item = &ColumnSchema> {
        self.columns.iter().chain(&self.outlier_columns)
    }

    /// Yields each of the `columns` that is in `layout`, with its index there.
    fn match_columns<'a>(
        columns: &'a [ColumnSchema],
        layout: &'a Layout,
    ) -> impl Iterator<Item = (usize, &'a ColumnSchema)> {
        let index_by_name: HashMap<&String, usize> = layout.names.iter().zip(0..).collect();
        columns
            .iter()
            .filter_map(move |column| Some((*index_by_name.get(&column.name)?, column)))
    }

    /// Returns a copy of `table` with its numbers in this schema's units, or `None` if they already
    /// are.
    pub fn convert_units(&self, table: &Table, watch: &Watch) -> Result<Option<Table>> {
        let mut formats = table.formats.clone();
        let mut changed = Vec::new();
        for (column_index, column) in Self::match_columns(&self.columns, table.storage.layout()) {
            let affixes = column.affixes().unwrap_or_default();
            if table.is_numeric(column_index) && formats[column_index].affixes != affixes {
                formats[column_index].affixes = affixes;
                changed.push(column_index);
            }
        }
        if changed.is_empty() {
            return Ok(None);
        }
        let table = table.with_formats(formats, watch)?;
        table.storage.for_each_chunk(&changed, |_, rows| {
            changed.iter().try_for_each(|&column_index| {
                check_numeric_column(
                    rows,
                    column_index,
                    &table.scan_stats.column_stats[column_index],
                    table.formats[column_index].affixes,
                )
            })
        })?;
        Ok(Some(table))
    }

    /// Sets `formats` so that a new table's columns are parsed with the training table's units and
    /// decimal marks.
    pub(crate) fn apply_formats(&self, formats: &mut FormatInferrer, layout: &Layout) {
        for (column_index, column) in Self::match_columns(&self.columns, layout)
            .chain(Self::match_columns(&self.outlier_columns, layout))
        {
            formats.set_affixes(column_index, column.affixes().unwrap_or_default());
            // A different delimiter implies a different exporting program, whose decimal marks may
            // differ too.
            if let Some(mark) = column.decimal_mark
                && char::from(layout.syntax.delimiter) == self.delimiter
            {
                formats.prefer_decimal_mark(column_index, mark);
            }
        }
    }

    /// Detects the layout of a table to be labelled. If it has no header, its columns get the
    /// model's names.
    pub(crate) fn detect_layout(
        &self,
        text: &Text,
        read_options: &Reading,
        features: &[Feature],
    ) -> Result<Layout> {
        let model_missing_tokens = (!self.missing_tokens.is_empty())
            .then(|| self.missing_tokens.parse().ok())
            .flatten();
        let read_options = &Reading {
            gaps: read_options.gaps.clone().or(model_missing_tokens),
            ..read_options.clone()
        };
        let detected = Layout::infer(text, read_options)?;
        let has_header = detected.header != Header::None;
        if has_header
            && (read_options.header.is_some()
                || encode::find_feature_columns(features, &detected.names).is_ok())
        {
            return Ok(detected);
        }
        // A shard's first row can look like a header, and a short shard like another dialect.
        let without_header = Reading {
            header: Some(false),
            ..read_options.clone()
        };
        let delimiter = read_options
            .delimiter
            .or_else(|| self.delimiter.to_string().parse().ok());
        let model_dialect = Reading {
            delimiter,
            ..without_header.clone()
        };
        for read_options in [without_header, model_dialect] {
            if let Ok(mut layout) = Layout::infer(text, &read_options)
                && layout.header == Header::None
                && let Some(names) = self.assign_names_by_position(layout.column_count())
            {
                layout.names = names;
                if !has_header || starts_with_data_row(text, &layout, features) {
                    return Ok(layout);
                }
            }
        }
        if !has_header {
            return Err(ColumnError::UnnamedColumns {
                columns: detected.column_count(),
                expected: self.column_count,
            }
            .into());
        }
        Ok(detected)
    }

    /// Returns column names for a headerless table that has either all training columns or only the
    /// feature columns.
    fn assign_names_by_position(&self, column_count: usize) -> Option<Vec<String>> {
        if column_count == self.columns.len() {
            return Some(
                self.columns
                    .iter()
                    .map(|column| column.name.clone())
                    .collect(),
            );
        }
        if column_count != self.column_count {
            return None;
        }
        let mut names = vec![String::new(); column_count];
        for column in self.all_columns() {
            names[column.index] = column.name.clone();
        }
        Some(names)
    }
}

/// Whether the first line holds valid feature values, and so is not a header with different names.
fn starts_with_data_row(text: &[u8], layout: &Layout, features: &[Feature]) -> bool {
    let mut splitter = Splitter::new(layout.syntax);
    let Some(Ok(first)) = splitter.find_record(text, layout.data_offset) else {
        return false;
    };
    let Ok(column_indices) = encode::find_feature_columns(features, &layout.names) else {
        return false;
    };
    let cells = splitter.split_cells(&text[first]);
    let mut has_known_value = false;
    for (feature, column_index) in features.iter().zip(column_indices) {
        let cell = cells.get(column_index).map_or(&[][..], Vec::as_slice);
        match &feature.encoding {
            _ if decode_name(cell) == feature.column => return false,
            FeatureEncoding::Number if is_number(cell) => has_known_value = true,
            FeatureEncoding::Number if !is_missing(cell) => return false,
            FeatureEncoding::Number => {}
            FeatureEncoding::YesNo => has_known_value |= parse_boolean(cell).is_some(),
            FeatureEncoding::OneHot(level) => has_known_value |= decode_name(cell) == *level,
        }
    }
    has_known_value
}

/// Returns an error if a numeric feature's column has text, but no cell that parses with `affixes`.
pub(crate) fn check_numeric_column(
    rows: &IndexedRows,
    column_index: usize,
    stats: &ColumnStats,
    affixes: Affixes,
) -> Result<()> {
    let ColumnStats {
        number_count: 0,
        first_text_row: Some(row),
        ..
    } = *stats
    else {
        return Ok(());
    };
    let column = rows.layout.names[column_index].clone();
    let cell = rows.split_cells(row).swap_remove(column_index);
    if is_number(&cell)
        && (Affixes {
            notation: affixes.notation,
            ..detect_affixes(&cell)
        }) != affixes
    {
        let expected_unit = [affixes.unit, affixes.symbol]
            .into_iter()
            .find(|name| !name.is_empty());
        return Err(ColumnError::WrongUnit {
            line: rows.get_line_number(row),
            cell: decode_name(&cell),
            column,
            learned: expected_unit,
        }
        .into());
    }
    if stats.text_count > ALWAYS_TOLERATED_TYPOS {
        return Err(ColumnError::NotNumbers { column }.into());
    }
    Ok(())
}
