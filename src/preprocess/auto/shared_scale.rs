//! Detects columns that share a unit, whose geometry would be distorted by scaling each separately.

use std::collections::BTreeMap;

use crate::numeric::{Matrix, NearestNeighbours, has_missing};
use crate::table::ColumnName;
use crate::{Result, Watch};

const AXES: [&str; 3] = ["x", "y", "z"];
const LATITUDE: &[&str] = &["lat", "latitude"];
const LONGITUDE: &[&str] = &["lon", "lng", "long", "longitude"];
/// Columns named x and y whose ranges differ by more than this factor are not spatial coordinates.
const MAX_ASPECT_RATIO: f64 = 50.0;
/// The minimum number of columns with equal bounds: the pixels of a 4×4 image, or a questionnaire's
/// items.
const MIN_PIXEL_COLUMNS: usize = 16;
/// Enough neighbours to capture the shape of a small cluster.
const NEIGHBOUR_COUNT: usize = 20;

/// The name and bounds of a numeric column.
pub(super) struct ColumnRange<'a> {
    pub name: &'a str,
    pub min: f64,
    pub max: f64,
}

impl ColumnRange<'_> {
    fn range(&self) -> f64 {
        self.max - self.min
    }
}

pub(super) struct SharedUnit {
    /// Each column's index and the relative length of its unit, which is 1 except for longitude.
    pub columns: Vec<(usize, f64)>,
    pub kind: UnitKind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum UnitKind {
    Coordinates,
    Pixels,
}

impl SharedUnit {
    fn new(kind: UnitKind, column_indices: impl IntoIterator<Item = usize>) -> Self {
        Self {
            columns: column_indices
                .into_iter()
                .map(|column_index| (column_index, 1.0))
                .collect(),
            kind,
        }
    }
}

/// Returns disjoint sets of columns that share a unit, judged by their names and bounds.
pub(super) fn find_shared_units(columns: &[ColumnRange]) -> Vec<SharedUnit> {
    if let Some(pixels) = find_pixel_columns(columns) {
        return vec![pixels];
    }
    let names: Vec<ColumnName> = columns
        .iter()
        .map(|column| ColumnName::parse(column.name))
        .collect();
    let mut units = find_cartesian_axes(columns, &names);
    let is_unassigned = |column_index: usize| {
        units
            .iter()
            .flat_map(|unit| &unit.columns)
            .all(|(assigned, _)| *assigned != column_index)
    };
    let degrees = find_geographic_coordinates(columns, &names, is_unassigned);
    units.extend(degrees);
    units
}

/// Finds many columns, at least half of all, with identical bounds. Columns with the same name stem
/// and narrower bounds are included, since an edge pixel may never reach full intensity.
fn find_pixel_columns(columns: &[ColumnRange]) -> Option<SharedUnit> {
    let bounds = |column: &ColumnRange| [column.min, column.max].map(f64::to_bits);
    let mut by_bounds: BTreeMap<_, Vec<&ColumnRange>> = BTreeMap::new();
    for column in columns {
        by_bounds.entry(bounds(column)).or_default().push(column);
    }
    let same_bounds = by_bounds.into_values().max_by_key(Vec::len)?;
    if same_bounds.len() < MIN_PIXEL_COLUMNS.max(columns.len() / 2) {
        return None;
    }
    let reference = same_bounds[0];
    let stem = |column: &ColumnRange| {
        column
            .name
            .replace(|character: char| character.is_ascii_digit(), "")
    };
    let belongs = |&column_index: &usize| {
        let column = &columns[column_index];
        let is_inside = reference.min <= column.min && column.max <= reference.max;
        bounds(column) == bounds(reference) || (is_inside && stem(column) == stem(reference))
    };
    Some(SharedUnit::new(
        UnitKind::Pixels,
        (0..columns.len()).filter(belongs),
    ))
}

/// Finds axes such as `x` and `y`, or `pos_x`, `pos_y` and `pos_z`.
fn find_cartesian_axes(columns: &[ColumnRange], names: &[ColumnName]) -> Vec<SharedUnit> {
    let mut by_stem: BTreeMap<Vec<&String>, Vec<usize>> = BTreeMap::new();
    for (column_index, name) in names
        .iter()
        .enumerate()
        .filter(|(_, name)| name.has_any_word(&AXES))
    {
        let stem = name
            .words
            .iter()
            .filter(|word| !AXES.contains(&word.as_str()));
        by_stem
            .entry(stem.collect())
            .or_default()
            .push(column_index);
    }
    let are_coordinates = |column_indices: &Vec<usize>| {
        column_indices.len() > 1
            && !exceeds_aspect_ratio(
                column_indices
                    .iter()
                    .map(|&column_index| columns[column_index].range()),
            )
    };
    let axis_sets = by_stem.into_values().filter(are_coordinates);
    axis_sets
        .map(|column_indices| SharedUnit::new(UnitKind::Coordinates, column_indices))
        .collect()
}

fn exceeds_aspect_ratio(ranges: impl Iterator<Item = f64> + Clone) -> bool {
    ranges.clone().fold(0.0, f64::max) > MAX_ASPECT_RATIO * ranges.fold(f64::MAX, f64::min)
}

/// Finds latitude and longitude. A degree of longitude is scaled by the cosine of the middle
/// latitude.
fn find_geographic_coordinates(
    columns: &[ColumnRange],
    names: &[ColumnName],
    is_unassigned: impl Fn(usize) -> bool,
) -> Option<SharedUnit> {
    let find = |words| {
        (0..names.len()).find(|&column_index| {
            names[column_index].has_any_word(words) && is_unassigned(column_index)
        })
    };
    let [latitude, longitude] = [find(LATITUDE)?, find(LONGITUDE)?];
    let ColumnRange { min, max, .. } = columns[latitude];
    let longitude_scale = min.midpoint(max).to_radians().cos();
    let are_degrees = latitude != longitude && -90.0 <= min && max <= 90.0 && longitude_scale > 0.0;
    are_degrees.then(|| SharedUnit {
        columns: vec![(latitude, 1.0), (longitude, longitude_scale)],
        kind: UnitKind::Coordinates,
    })
}

/// Treats two or three unnamed columns as coordinates if a common scale makes the clusters more
/// isotropic than per-column scaling does, as measured by smaller nearest-neighbour distances.
pub(super) fn find_unnamed_coordinates(
    columns: &[ColumnRange],
    rows: &Matrix,
    watch: &Watch,
) -> Result<Option<SharedUnit>> {
    let ranges: Vec<f64> = columns.iter().map(ColumnRange::range).collect();
    let is_eligible = (2..=AXES.len()).contains(&rows.width())
        && columns.len() == rows.width()
        && columns
            .iter()
            .all(|column| ColumnName::is_generated(column.name) && column.range() > 0.0)
        && !exceeds_aspect_ratio(ranges.iter().copied());
    if !is_eligible {
        return Ok(None);
    }
    let sum_log_neighbour_distances = |divisors: &[f64]| {
        let complete = rows.rows().filter(|row| !has_missing(row));
        let divided = complete
            .map(|row| Vec::from_iter(row.iter().zip(divisors).map(|(x, divisor)| x / divisor)));
        let points = Matrix::from_rows(rows.width(), divided);
        let neighbours = NearestNeighbours::find(&points, NEIGHBOUR_COUNT, watch)?;
        let logs = (0..points.len())
            .map(|row| neighbours.mean_squared_distance(row, NEIGHBOUR_COUNT).ln());
        Result::<f64>::Ok(logs.sum())
    };
    // The geometric mean of the ranges gives the same total volume as per-column scaling.
    let geometric_mean = ranges
        .iter()
        .map(|range| range.powf(1.0 / ranges.len() as f64))
        .product();
    let is_more_isotropic = sum_log_neighbour_distances(&vec![geometric_mean; ranges.len()])?
        < sum_log_neighbour_distances(&ranges)?;
    Ok(is_more_isotropic.then(|| SharedUnit::new(UnitKind::Coordinates, 0..columns.len())))
}
