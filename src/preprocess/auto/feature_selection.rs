//! Unsupervised feature selection. Clusters appear as an association between columns or as
//! multimodality in one. A column with neither only adds noise, or splits clusters along its few
//! levels.

use super::association_test::BinnedColumn;
use super::feature_type::MIN_ROWS_FOR_AUTO;
use super::missing_codes::find_missing_codes;
use super::multimodality::is_multimodal;
use super::shared_scale::ColumnRange;
use super::{feature_type, shared_scale};
use crate::Result;
use crate::numeric::SortedSample;
use crate::parallel::Parallel;
use crate::preprocess::preprocessing_config::AutoLevel;
use crate::table::{Reason, Role, Roles, Table, Verdict};

/// Selection is skipped above this many columns: no single one dominates, and pairwise tests are
/// costly.
const MAX_CANDIDATE_COLUMNS: usize = 100;
/// With fewer rows the tests have too little power, so every continuous feature is kept.
const MIN_ROWS_TO_DROP_CONTINUOUS: usize = 100;
/// A categorical column with more levels is not added: its one-hot features would outnumber the
/// continuous ones and contribute little.
const MAX_CATEGORY_LEVELS: usize = 12;
/// The probability that an independent column is kept, after a Bonferroni correction for its tests.
const SIGNIFICANCE_LEVEL: f64 = 0.002;
/// √(2 ln(1/p)) exceeds the upper normal quantile of such a probability p by about this much.
const NORMAL_QUANTILE_CORRECTION: f64 = 0.6;
/// With fewer related columns than this, none of them continuous, all continuous features are kept.
const MIN_RELATED_CATEGORICAL_COLUMNS: usize = 3;

/// A column that could be used as a feature.
struct Candidate {
    column_index: usize,
    binned: BinnedColumn,
    is_continuous: bool,
    /// Whether it is kept even without an association: it is multimodal, shares a unit or has a
    /// user override.
    is_always_kept: bool,
}

/// Removes unrelated columns from the inferred features, and adds related categorical columns.
pub(crate) fn select_features(
    table: &Table,
    roles: &mut Roles,
    auto_level: AutoLevel,
) -> Result<()> {
    let is_category = |&column_index: &usize| {
        let Verdict { role, reason } = roles.column_roles[column_index];
        role == Role::LeftOut
            && matches!(reason, Reason::Category { .. } | Reason::CodedCategory)
            && table.columns[column_index]
                .level_count()
                .is_some_and(|levels| levels <= MAX_CATEGORY_LEVELS)
    };
    let mut column_indices = roles.features.clone();
    column_indices.extend((0..table.columns.len()).filter(is_category));
    if table.len() < MIN_ROWS_FOR_AUTO
        || !(2..=MAX_CANDIDATE_COLUMNS).contains(&column_indices.len())
    {
        return Ok(());
    }
    let candidates = build_candidates(table, roles, &column_indices)?;
    let related = mark_related(&candidates);
    let count = |test: fn(&Candidate) -> bool| {
        candidates
            .iter()
            .zip(&related)
            .filter(|(candidate, is_related)| **is_related && test(candidate))
            .count()
    };
    let related_continuous_count = count(|candidate| candidate.is_continuous);
    let related_count = count(|_| true);
    let has_continuous = candidates.iter().any(|candidate| candidate.is_continuous);
    let has_structure =
        related_continuous_count > 0 || related_count >= MIN_RELATED_CATEGORICAL_COLUMNS;
    if !has_structure && !has_continuous {
        return Ok(());
    }
    let keeps_continuous = !has_structure
        || auto_level == AutoLevel::KeepOutliers
        || table.len() < MIN_ROWS_TO_DROP_CONTINUOUS;
    // ART cannot down-weight a categorical column, so it gets them only in a mostly categorical
    // table.
    let adds_categorical = has_structure
        && (auto_level == AutoLevel::Full
            || feature_type::is_mostly_categorical(related_continuous_count, related_count));
    for (candidate, is_related) in candidates.iter().zip(related) {
        let column_role = &mut roles.column_roles[candidate.column_index];
        let is_kept = is_related || (candidate.is_continuous && keeps_continuous);
        if !is_kept && (column_role.role == Role::Feature || adds_categorical) {
            *column_role = Verdict::unused(Reason::Unrelated);
        } else if column_role.role == Role::LeftOut && is_related && adds_categorical {
            *column_role = Verdict::feature(Reason::RelatedCategory);
        }
    }
    let is_feature = |&column_index: &usize| roles.column_roles[column_index].role == Role::Feature;
    // Categorical columns come last, so their one-hot features do not push continuous ones off the
    // screen.
    roles.features = column_indices.into_iter().filter(is_feature).collect();
    Ok(())
}

/// Bins a sample of each column in `column_indices`. A column is marked as always kept if it shares
/// a unit, has a scale override, or is continuous and multimodal.
fn build_candidates(
    table: &Table,
    roles: &Roles,
    column_indices: &[usize],
) -> Result<Vec<Candidate>> {
    let shared_unit_columns = find_shared_unit_columns(table, &roles.features);
    let build_candidate = |(&column_index, mut numbers): (&usize, Vec<f64>)| {
        let is_always_kept = shared_unit_columns.contains(&column_index)
            || roles.column_roles[column_index]
                .reason
                .scale_override()
                .is_some();
        let values = table
            .is_numeric(column_index)
            .then(|| mask_missing_codes(&mut numbers))
            .flatten();
        let continuous_values = values
            .as_ref()
            .filter(|values| feature_type::is_continuous(values.values().iter().copied()));
        Candidate {
            column_index,
            binned: match &values {
                Some(values) => BinnedColumn::from_numbers(&numbers, values),
                None => BinnedColumn::from_categories(&numbers),
            },
            is_continuous: continuous_values.is_some(),
            is_always_kept: is_always_kept || continuous_values.is_some_and(is_multimodal),
        }
    };
    let columns = table.sample_columns(column_indices)?;
    Ok(column_indices.iter().zip(columns).par_map(build_candidate))
}

/// Returns the numeric columns that share a unit with another. `features` and the result are both
/// column indices.
fn find_shared_unit_columns(table: &Table, features: &[usize]) -> Vec<usize> {
    let numeric: Vec<usize> = features
        .iter()
        .copied()
        .filter(|&column_index| table.is_numeric(column_index))
        .collect();
    let to_range = |&column_index: &usize| {
        let column = &table.columns[column_index];
        ColumnRange {
            name: &column.name,
            min: column.stats.min,
            max: column.stats.max,
        }
    };
    let units = shared_scale::find_shared_units(&Vec::from_iter(numeric.iter().map(to_range)));
    units
        .iter()
        .flat_map(|unit| &unit.columns)
        .map(|(index, _)| numeric[*index])
        .collect()
}

/// Replaces missing-value codes in `numbers` with NaN, and returns the remaining values.
fn mask_missing_codes(numbers: &mut [f64]) -> Option<SortedSample> {
    let codes = find_missing_codes(numbers.to_vec());
    for number in numbers.iter_mut().filter(|number| codes.contains(number)) {
        *number = f64::NAN;
    }
    SortedSample::from_values(numbers.iter().copied())
}

/// Returns, for each candidate, whether it is always kept or is significantly associated with
/// another.
fn mark_related(candidates: &[Candidate]) -> Vec<bool> {
    let test_count = (candidates.len() - 1) as f64;
    let critical_z_score =
        (2.0 * (test_count / SIGNIFICANCE_LEVEL).ln()).sqrt() - NORMAL_QUANTILE_CORRECTION;
    let is_related = |candidate: &Candidate| {
        let mut others = candidates
            .iter()
            .filter(|other| other.column_index != candidate.column_index);
        candidate.is_always_kept
            || others.any(|other| {
                candidate.binned.compute_association_z_score(&other.binned) > critical_z_score
            })
    };
    candidates.iter().par_map(is_related)
}
