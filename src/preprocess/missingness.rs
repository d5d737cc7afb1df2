//! Values that are not missing at random: a whole cluster in which hardly any row has a feature.
//!
//! The complete rows do not represent such a region. So its rows are imputed from each other, and
//! stay in the samples that are used for model selection and outlier scoring.

use std::collections::{BTreeMap, BTreeSet};

use crate::numeric::{Matrix, SortedSample, has_missing, squared_distance};
use crate::parallel::Parallel;

/// Bounds on the neighbour count. A region's core must also have at least `MIN_NEIGHBOURS` rows.
const MIN_NEIGHBOURS: usize = 8;
const MAX_NEIGHBOURS: usize = 60;
/// Enough neighbours are examined that all would be incomplete with this probability, if values were
/// missing completely at random. It leaves a margin for [`MIN_CORE_FRACTION`].
const CHANCE_PROBABILITY: f64 = 3e-8;
/// A row is in a region's core if at least this fraction of its neighbours are incomplete.
const MIN_CORE_FRACTION: f64 = 0.9;
/// A row is on a region's border if less than this fraction of its neighbours are incomplete.
const MAX_BORDER_FRACTION: f64 = 0.7;
/// A border that has less than this fraction of the region's rows is negligible.
const MIN_BORDER_SIZE: f64 = 0.02;
/// A border is a low-density region if its squared neighbourhood radius is this many times the core's.
const MIN_BORDER_SPARSITY: f64 = 1.5;

pub(crate) struct IncompleteRegion {
    /// Row indices, including those of the region's few complete rows.
    pub rows: Vec<usize>,
    pub missing_features: Vec<usize>,
}

/// Finds the regions of the scaled `rows` in which some features are nearly always missing (NaN).
/// The tail of a unimodal distribution does not count, since imputing it separately would create a
/// cluster.
pub(crate) fn find_incomplete_regions(rows: &Matrix) -> Vec<IncompleteRegion> {
    let mut rows_by_pattern: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
    for (index, row) in rows.rows().enumerate().filter(|(_, row)| has_missing(row)) {
        let missing = (0..row.len()).filter(|&feature| row[feature].is_nan());
        rows_by_pattern
            .entry(missing.collect())
            .or_default()
            .push(index);
    }
    let mut regions = Vec::new();
    for (missing, members) in rows_by_pattern {
        if members.len() >= MIN_NEIGHBOURS && missing.len() < rows.width() {
            let components = find_components(&find_neighbourhoods(rows, &missing, &members));
            regions.extend(components.into_iter().map(|rows| IncompleteRegion {
                rows,
                missing_features: missing.clone(),
            }));
        }
    }
    // Some rows must be left to impute the regions' missing features from.
    if !mark_rows_outside(&regions, rows.len()).contains(&true) {
        regions.clear();
    }
    regions
}

/// Whether each of `row_count` rows is in none of the `regions`.
pub(crate) fn mark_rows_outside(regions: &[IncompleteRegion], row_count: usize) -> Vec<bool> {
    let mut is_outside = vec![true; row_count];
    for &row in regions.iter().flat_map(|region| &region.rows) {
        is_outside[row] = false;
    }
    is_outside
}

/// A row's nearest neighbours on its observed features.
struct Neighbourhood {
    /// Each neighbour's index and squared distance. Empty for a border row, where a region ends.
    rows: Vec<(usize, f64)>,
    squared_radius: f64,
    incomplete_fraction: f64,
}

/// Finds the neighbourhood of each of the `members`, which lack exactly the `missing` features.
/// Returns an empty map if incomplete rows are so common that no neighbourhood could be
/// significant.
fn find_neighbourhoods(
    rows: &Matrix,
    missing: &[usize],
    members: &[usize],
) -> BTreeMap<usize, Neighbourhood> {
    let observed =
        Vec::from_iter((0..rows.width()).filter(|feature| missing.binary_search(feature).is_err()));
    let project =
        |index: usize| Vec::from_iter(observed.iter().map(|&feature| rows.row(index)[feature]));
    let comparable = Vec::from_iter((0..rows.len()).filter(|&index| !has_missing(&project(index))));
    let points = Matrix::from_rows(
        observed.len(),
        comparable.iter().map(|&index| project(index)),
    );
    let count_incomplete = |indices: &mut dyn Iterator<Item = usize>| {
        indices
            .filter(|&index| has_missing(rows.row(index)))
            .count() as f64
    };
    let overall_fraction =
        count_incomplete(&mut comparable.iter().copied()) / comparable.len() as f64;
    let neighbour_count =
        (CHANCE_PROBABILITY.log(overall_fraction).ceil() as usize).max(MIN_NEIGHBOURS);
    if overall_fraction == 1.0 || neighbour_count > MAX_NEIGHBOURS.min(comparable.len()) {
        return BTreeMap::new();
    }
    let find_neighbourhood = |&member: &usize| {
        let point = project(member);
        let distances = Vec::from_iter(points.rows().map(|other| squared_distance(&point, other)));
        let squared_radius = *distances
            .clone()
            .select_nth_unstable_by(neighbour_count - 1, f64::total_cmp)
            .1;
        // Ties are all taken, so that the order of the rows does not matter.
        let nearest = comparable
            .iter()
            .copied()
            .zip(distances)
            .filter(|(_, distance)| *distance <= squared_radius);
        let mut rows = Vec::from_iter(nearest);
        let incomplete_fraction =
            count_incomplete(&mut rows.iter().map(|(row, _)| *row)) / rows.len() as f64;
        if incomplete_fraction < MAX_BORDER_FRACTION {
            rows = Vec::new();
        }
        (
            member,
            Neighbourhood {
                rows,
                squared_radius,
                incomplete_fraction,
            },
        )
    };
    members
        .iter()
        .par_map(find_neighbourhood)
        .into_iter()
        .collect()
}

/// The connected components of the neighbour graph that have a core and are separated from the rest.
fn find_components(neighbourhoods: &BTreeMap<usize, Neighbourhood>) -> Vec<Vec<usize>> {
    let mut links: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (&row, neighbourhood) in neighbourhoods {
        for &(other, distance) in &neighbourhood.rows {
            // A complete row in the outer half of the radius may belong to the next cluster.
            if neighbourhoods.contains_key(&other) || 4.0 * distance <= neighbourhood.squared_radius
            {
                links.entry(row).or_default().push(other);
                links.entry(other).or_default().push(row);
            }
        }
    }
    let mut components = Vec::new();
    while let Some((first, mut pending)) = links.pop_first() {
        let mut component = BTreeSet::from([first]);
        while let Some(row) = pending.pop() {
            component.insert(row);
            pending.extend(links.remove(&row).unwrap_or_default());
        }
        let members = Vec::from_iter(component.iter().filter_map(|row| neighbourhoods.get(row)));
        if is_separated(&members) {
            components.push(Vec::from_iter(component));
        }
    }
    components
}

/// Whether a component has a core, and a border that is negligible or less dense than that core.
fn is_separated(members: &[&Neighbourhood]) -> bool {
    let get_radii = |is_included: fn(f64) -> bool| {
        let included = members
            .iter()
            .filter(|member| is_included(member.incomplete_fraction));
        SortedSample::from_values(included.map(|member| member.squared_radius))
    };
    let Some(core) = get_radii(|fraction| fraction >= MIN_CORE_FRACTION)
        .filter(|core| core.values().len() >= MIN_NEIGHBOURS)
    else {
        return false;
    };
    get_radii(|fraction| fraction < MAX_BORDER_FRACTION).is_none_or(|border| {
        (border.values().len() as f64) < MIN_BORDER_SIZE * members.len() as f64
            || border.quantile(0.5) > MIN_BORDER_SPARSITY * core.quantile(0.5)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The regions of 120 rows in steps of 1 along the first feature, with a larger step after every 40.
    fn find_regions(separation: usize, lacks_second: impl Fn(usize) -> bool) -> Vec<Vec<usize>> {
        let make_row = |index: usize| {
            [
                (index + index / 40 * separation) as f64,
                if lacks_second(index) { f64::NAN } else { 1.0 },
            ]
        };
        let regions = find_incomplete_regions(&Matrix::from_rows(2, (0..120).map(make_row)));
        regions.into_iter().map(|region| region.rows).collect()
    }

    #[test]
    fn cluster_without_a_feature_is_a_region() {
        assert_eq!(
            find_regions(60, |index| index >= 80),
            [Vec::from_iter(80..120)]
        );
    }

    #[test]
    fn scattered_missing_values_and_unimodal_tail_are_not_regions() {
        assert!(find_regions(60, |index| index % 3 == 0).is_empty());
        assert!(find_regions(0, |index| index >= 80).is_empty());
    }
}
