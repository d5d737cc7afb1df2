//! Maps the pixels of the bitmap view to features.

use crate::dataset::Selection;
use crate::table::{Reason, Role};

/// With fewer features, the data is not an image that a dropped pixel could misalign.
const MIN_IMAGE_FEATURES: usize = 12;

/// Returns each pixel's feature index. A column dropped as constant or unrelated maps to `None` but
/// keeps its pixel, so that the later pixels do not shift.
pub(super) fn map_pixels_to_features(selection: &Selection) -> Vec<Option<usize>> {
    let feature_columns = &selection.feature_columns;
    let is_blank = |&column: &usize| {
        let assignment = &selection.column_roles[column];
        assignment.role == Role::LeftOut
            && matches!(assignment.reason, Reason::Constant | Reason::Unrelated)
            && selection.table.is_numeric(column)
    };
    if feature_columns.len() < MIN_IMAGE_FEATURES
        || !feature_columns.is_sorted_by(|before, after| before < after)
    {
        return (0..feature_columns.len()).map(Some).collect();
    }
    let pixel = |column: usize| match feature_columns.binary_search(&column) {
        Ok(feature) => Some(Some(feature)),
        Err(_) => is_blank(&column).then_some(None),
    };
    (0..selection.column_roles.len())
        .filter_map(pixel)
        .collect()
}
