//! Infers each column's role from its name and values.

use super::earlier_output::CLUSTER_COLUMN;
use super::role::{Reason, Role, Verdict};
use super::{class, datetime, earlier_output, identifier};
use crate::table::csv::DeclaredType;
use crate::table::numbers::Notation;
use crate::table::scan::{Column, ColumnType};

/// A text column with more than one number per this many text cells may be a malformed numeric
/// column.
const MAX_TEXT_CELLS_PER_NUMBER: usize = 3;

/// Infers the role of each of the `columns`. `row_count` does not count excluded rows.
pub(crate) fn infer_roles(
    columns: &[Column],
    row_count: usize,
    first_row: &[Vec<u8>],
) -> Vec<Verdict> {
    // The rules for the last column and for headerless files must ignore the added source-file
    // column.
    if let [file_columns @ .., last] = columns
        && last.declared == DeclaredType::Source
    {
        let mut column_roles = infer_roles(file_columns, row_count, first_row);
        column_roles.push(Verdict::unused(Reason::Source));
        return column_roles;
    }
    let is_varying_numeric =
        |column: &&Column| column.column_type == ColumnType::Numeric && !column.is_constant();
    let context = InferenceContext {
        columns,
        row_count,
        first_row,
        numeric_count: columns.iter().filter(is_varying_numeric).count(),
    };
    let mut column_roles: Vec<Verdict> = (0..columns.len())
        .map(|column_index| context.infer_initial_role(column_index))
        .collect();
    let categories = context.find_categorical_columns(&column_roles);
    let uses_text_features = context.count_features(&column_roles, ColumnType::Numeric) == 0
        && context.count_features(&column_roles, ColumnType::Boolean) < categories.len();

    let mut named = class::find_class_named_columns(columns, row_count);
    named.retain(|&index| columns[index].declared != DeclaredType::Excluded);
    for &column_index in &named {
        column_roles[column_index] = Verdict::unused(Reason::NamedLikeAnswer);
    }
    if uses_text_features {
        let unnamed = class::find_edge_categorical_column(columns, &categories);
        context.choose_class(&mut column_roles, &named, unnamed.as_slice());
        for column_index in categories {
            if !named.contains(&column_index) && column_roles[column_index].role != Role::Class {
                column_roles[column_index] = Verdict::feature(Reason::OneHot);
            }
        }
    } else {
        let candidates = class::exclude_questions(columns, &column_roles, &categories);
        context.choose_class(&mut column_roles, &named, &candidates);
    }
    keep_constant_pixels(columns, &mut column_roles);
    column_roles
}

struct InferenceContext<'a> {
    columns: &'a [Column],
    row_count: usize,
    first_row: &'a [Vec<u8>],
    /// The number of non-constant numeric columns.
    numeric_count: usize,
}

impl InferenceContext<'_> {
    /// Infers a column's role before the class column is chosen.
    fn infer_initial_role(&self, column_index: usize) -> Verdict {
        let column = &self.columns[column_index];
        if self.row_count == 0 {
            return Verdict::feature(Reason::ToBeDrawn);
        }
        if let Some(reason) = earlier_output::find_reason(self.columns, column_index) {
            return Verdict::unused(reason);
        }
        match column.column_type {
            _ if column.declared == DeclaredType::UncachedFormulas => {
                Verdict::unused(Reason::UncachedFormulas)
            }
            _ if matches!(
                column.declared,
                DeclaredType::Excluded | DeclaredType::Class
            ) =>
            {
                Verdict::unused(Reason::DeclaredExcluded)
            }
            ColumnType::Empty => Verdict::unused(Reason::Empty),
            _ if column.missing_count * 2 > self.row_count => Verdict::unused(Reason::MostlyEmpty),
            _ if column.is_constant() => Verdict::unused(Reason::Constant),
            _ if column.declared == DeclaredType::Dates => Verdict::unused(Reason::Dates),
            ColumnType::Numeric | ColumnType::Boolean if column.declared == DeclaredType::Index => {
                Verdict::unused(if column.name.starts_with("__index_level_") {
                    Reason::RowNumber
                } else {
                    Reason::Id
                })
            }
            ColumnType::Boolean => Verdict::feature(Reason::YesNo),
            ColumnType::Text => Verdict::unused(self.classify_text_column(column_index)),
            ColumnType::Numeric => self.infer_numeric_role(column_index),
        }
    }

    fn classify_text_column(&self, column_index: usize) -> Reason {
        let column = &self.columns[column_index];
        if self
            .first_row
            .get(column_index)
            .is_some_and(|cell| datetime::is_date(cell))
        {
            return Reason::Dates;
        }
        if column.stats.number_count * MAX_TEXT_CELLS_PER_NUMBER > column.stats.text_count {
            return Reason::TextAndNumbers;
        }
        match column.level_count() {
            Some(levels) if class::is_categorical(levels, self.row_count) => {
                Reason::Category { levels }
            }
            _ => Reason::FreeText,
        }
    }

    fn infer_numeric_role(&self, column_index: usize) -> Verdict {
        let column = &self.columns[column_index];
        let is_rating = matches!(column.notation, Notation::Ordinal(_));
        if column.declared == DeclaredType::Text {
            return Verdict::unused(Reason::FreeText);
        }
        if column.is_nominal() && !column.is_binary() && !is_rating {
            return Verdict::unused(Reason::CodedCategory);
        }
        match datetime::find_exclusion_reason(column).or_else(|| {
            identifier::find_exclusion_reason(self.columns, column_index, self.numeric_count - 1)
        }) {
            Some(reason) => Verdict::unused(reason),
            None if column.notation.is_duration() => Verdict::feature(Reason::Durations),
            None if is_rating => Verdict::feature(Reason::Ratings),
            None if column.is_binary() => Verdict::feature(Reason::Bits),
            None => Verdict::feature(Reason::Numbers),
        }
    }

    fn is_last(&self, column_index: usize) -> bool {
        column_index + 1 == self.columns.len()
    }

    /// Returns the indices of the columns with few levels that are unused only because they are not
    /// numeric.
    fn find_categorical_columns(&self, column_roles: &[Verdict]) -> Vec<usize> {
        let is_category = |&column_index: &usize| {
            matches!(
                column_roles[column_index].reason,
                Reason::Category { .. } | Reason::CodedCategory | Reason::TextAndNumbers
            ) && self.columns[column_index]
                .level_count()
                .is_some_and(|levels| class::is_categorical(levels, self.row_count))
        };
        (0..self.columns.len()).filter(is_category).collect()
    }

    fn count_features(&self, column_roles: &[Verdict], content: ColumnType) -> usize {
        let columns = self.columns.iter().zip(column_roles);
        columns
            .filter(|(column, column_role)| {
                column_role.role == Role::Feature && column.column_type == content
            })
            .count()
    }

    /// Chooses the class column, in order of preference: a declared class, one of `named`, the last
    /// nominal attribute, one of `categories`, or a column of integer codes.
    fn choose_class(&self, column_roles: &mut [Verdict], named: &[usize], categories: &[usize]) {
        let levels = |column_index: usize| self.columns[column_index].level_count().unwrap_or(0);
        let by_name = named
            .iter()
            .copied()
            .find(|&column_index| levels(column_index) > 1);
        let by_text = self.find_likeliest_class(categories);
        // A cluster column from an earlier run has lower priority than the table's original class.
        let by_name = by_name.filter(|&index| {
            self.columns[index].name != CLUSTER_COLUMN
                || by_text.or(self.find_last_nominal(column_roles)).is_none()
        });
        let declared = (0..self.columns.len()).find(|&index| {
            self.columns[index].declared == DeclaredType::Class && levels(index) > 1
        });
        if let Some(index) = declared {
            column_roles[index] = Verdict::class(Reason::DeclaredClass);
        } else if let Some(column_index) = by_name {
            column_roles[column_index] = Verdict::class(Reason::NamedLikeClass);
        } else if let Some(column_index) = self.find_last_nominal(column_roles) {
            column_roles[column_index] = Verdict::class(Reason::LastNominal);
        } else if let Some(column_index) = by_text {
            column_roles[column_index] = Verdict::class(Reason::Category {
                levels: levels(column_index),
            });
        } else if let Some(column_index) =
            class::find_edge_code_column(self.columns, column_roles, self.row_count)
        {
            column_roles[column_index] = Verdict::class(Reason::CodesAtEdge);
        }
    }

    /// Returns the last nominal attribute, which is the class by ARFF convention, unless no other
    /// feature would remain.
    fn find_last_nominal(&self, column_roles: &[Verdict]) -> Option<usize> {
        let column_index = self.columns.iter().rposition(Column::is_nominal)?;
        let is_other = |other: usize| {
            other != column_index
                && (column_roles[other].role == Role::Feature || self.columns[other].is_nominal())
        };
        let has_values = self.columns[column_index]
            .level_count()
            .is_some_and(|levels| levels > 1);
        (has_values && (0..column_roles.len()).any(is_other)).then_some(column_index)
    }

    /// Returns the first of `categories`, or the last if it is unnamed and the table's last column.
    fn find_likeliest_class(&self, categories: &[usize]) -> Option<usize> {
        let last = *categories.last()?;
        let column = &self.columns[last];
        let is_conventional = self.is_last(last) && !column.is_named;
        Some(if is_conventional { last } else { categories[0] })
    }
}

/// Keeps constant binary columns if all features are binary, since they are pixels of a bitmap.
fn keep_constant_pixels(columns: &[Column], column_roles: &mut [Verdict]) {
    let is_bitmap = columns
        .iter()
        .zip(&*column_roles)
        .all(|(column, column_role)| column_role.role != Role::Feature || column.is_binary());
    if !is_bitmap {
        return;
    }
    for (column, column_role) in columns.iter().zip(column_roles) {
        if column.is_binary() && column_role.reason == Reason::Constant {
            *column_role = Verdict::feature(Reason::ConstantBit);
        }
    }
}
