//! Column options, which override the inferred roles.

use super::column_list::ColumnList;
use super::role::{Reason, Role, Verdict};
use crate::Result;
use crate::error::{ColumnError, ListUse};

/// Which of a table's columns to use, and how. Any option that is `None` is inferred.
#[derive(Clone, Debug, Default, PartialEq)]
#[doc(alias("ColumnOptions"))]
pub struct Columns {
    /// The feature columns, in this order.
    pub features: Option<ColumnList>,
    /// The columns not to use.
    pub ignore: Option<ColumnList>,
    /// The ground-truth column to compare the clusters with.
    pub class: Option<ClassChoice>,
    /// Feature columns that [`Scaling::Auto`](crate::Scaling::Auto) gives only the base scaling.
    pub as_is: Option<ColumnList>,
    /// Feature columns that `Scaling::Auto` log-transforms.
    pub log: Option<ColumnList>,
    /// The column that names the rows.
    pub row_names: Option<ColumnList>,
    /// How missing values are handled.
    pub missing: Option<Missing>,
}

/// The ground-truth column to compare the clusters with.
#[derive(Clone, Debug, PartialEq)]
pub enum ClassChoice {
    /// No column, unless the table has one that is named `none`.
    None,
    /// The one column in this list.
    Column(ColumnList),
}

/// How a row with a missing value is handled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(alias("MissingPolicy", "imputation"))]
pub enum Missing {
    /// Keep a row that has at least half of the feature columns, and impute the rest from the
    /// nearest centroid of similar rows.
    #[default]
    Keep,
    /// Drop the row.
    Skip,
    /// Impute the column's mean.
    Mean,
}

/// The column roles after inference and overrides.
pub(crate) struct Roles {
    /// One for each column.
    pub column_roles: Vec<Verdict>,
    /// The feature columns, in the order in which they are used.
    pub features: Vec<usize>,
}

impl Columns {
    /// Applies these options to `inferred_roles`. `can_be_class` tells whether the column at an
    /// index has few enough distinct values.
    pub(crate) fn apply_overrides(
        &self,
        inferred_roles: &[Verdict],
        names: &[&str],
        can_be_class: impl Fn(usize) -> bool,
    ) -> Result<Roles> {
        let mut column_roles = inferred_roles.to_vec();
        let mut features = match &self.features {
            Some(list) => set_features(&mut column_roles, list.find(names, ListUse::Features)?),
            None => (0..names.len()).collect(),
        };
        let scale_overrides = [
            (&self.as_is, ListUse::AsIs, Reason::AsIs),
            (&self.log, ListUse::Log, Reason::Logged),
        ];
        for (list, used_for, reason) in scale_overrides {
            let Some(list) = list else { continue };
            for column_index in list.find(names, used_for)? {
                column_roles[column_index] = Verdict::feature(reason);
                if !features.contains(&column_index) {
                    features.push(column_index);
                }
            }
        }
        if let Some(list) = &self.ignore {
            for column_index in list.find(names, ListUse::Ignore)? {
                column_roles[column_index] = Verdict::unused(Reason::Ignored);
            }
        }
        if let Some(column_index) = column_roles
            .iter()
            .position(|column_role| column_role.role == Role::Class)
            && !can_be_class(column_index)
        {
            column_roles[column_index] = Verdict::unused(Reason::TooManyValues);
        }
        if let Some(choice) = &self.class {
            clear_role(&mut column_roles, Role::Class, Reason::NotChosenClass);
            if let Some(column_index) = choice.find_column(names)? {
                let column = names[column_index].to_string();
                if self.features.is_some() && column_roles[column_index].role == Role::Feature {
                    return Err(ColumnError::ClassIsFeature { column }.into());
                }
                if !can_be_class(column_index) {
                    return Err(ColumnError::TooManyClasses { column }.into());
                }
                column_roles[column_index] = Verdict::class(Reason::ChosenClass);
            }
        }
        features.retain(|&column_index| column_roles[column_index].role == Role::Feature);
        Ok(Roles {
            column_roles,
            features,
        })
    }
}

impl ClassChoice {
    /// Returns the index of the class column, or `None` for no class. Fails unless a column list
    /// selects exactly one column.
    fn find_column(&self, names: &[&str]) -> Result<Option<usize>> {
        match self {
            Self::None => Ok(names.iter().position(|name| *name == "none")),
            Self::Column(list) => match list.find(names, ListUse::Class)?[..] {
                [column_index] => Ok(Some(column_index)),
                _ => Err(ColumnError::SeveralClasses.into()),
            },
        }
    }
}

/// Makes `listed` the only features, and returns them without duplicates.
fn set_features(column_roles: &mut [Verdict], listed: Vec<usize>) -> Vec<usize> {
    clear_role(column_roles, Role::Feature, Reason::NotChosen);
    let mut features = Vec::new();
    for column_index in listed {
        if column_roles[column_index].role != Role::Feature {
            column_roles[column_index] = Verdict::feature(Reason::Chosen);
            features.push(column_index);
        }
    }
    features
}

/// Marks every column that has `role` as unused.
fn clear_role(column_roles: &mut [Verdict], role: Role, reason: Reason) {
    for column_role in column_roles {
        if column_role.role == role {
            *column_role = Verdict::unused(reason);
        }
    }
}
