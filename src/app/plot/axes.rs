//! Chooses and labels the axes of a 2-D projection: a strip plot for one feature, the features
//! themselves for two, and otherwise principal components or the directions that best separate the
//! clusters.

use crate::app::error::{Result, bail};
use crate::dataset::Dataset;
use crate::error::ColumnError;
use crate::explain::DisplayName;
use crate::numeric::{
    Matrix, compute_principal_components, find_discriminant_plane, find_first_max,
};
use crate::preprocess::{Feature, Scale};
use crate::settings::PlotSettings;
use crate::table::{Notation, Role};
use crate::{ListUse, Watch};

/// A feature appears in an axis caption if its absolute covariance with the axis score exceeds this
/// fraction of the largest.
const MIN_RELATIVE_LOADING: f64 = 0.55;
/// Maximum number of feature names in an axis caption.
const MAX_CAPTION_FEATURES: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum AxisSource {
    Feature(usize),
    /// A unit vector, with the origin at the sample mean.
    Direction(Vec<f64>),
    /// The vertical axis of a strip plot, along which rows are jittered only for visibility.
    Jitter,
}

#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub source: AxisSource,
    /// The names of the features that covary most with this axis, each with whether it increases
    /// along it.
    pub top_features: Vec<(String, bool)>,
    /// Maps tick values (original units) to projection coordinates.
    pub scale: Scale,
    pub notation: Notation,
}

impl Axis {
    fn from_feature(features: &[Feature], index: usize) -> Self {
        let Feature {
            name,
            scale,
            notation,
            ..
        } = &features[index];
        Self {
            source: AxisSource::Feature(index),
            top_features: vec![(name.clone(), true)],
            scale: *scale,
            notation: *notation,
        }
    }

    /// Builds an axis whose tick values equal its projection coordinates.
    fn new_unscaled(source: AxisSource, top_features: Vec<(String, bool)>) -> Self {
        Self {
            source,
            top_features,
            scale: Scale::IDENTITY,
            notation: Notation::Plain,
        }
    }

    /// Builds an axis along `direction`, labelled with the features that covary most with it in
    /// `sample`.
    fn from_direction(features: &[Feature], direction: Vec<f64>, sample: &Matrix) -> Self {
        let mean = sample.column_means();
        let mut covariances = vec![0.0; features.len()];
        for row in sample.rows() {
            let offsets = || row.iter().zip(&mean).map(|(value, mean)| value - mean);
            let score: f64 = offsets()
                .zip(&direction)
                .map(|(offset, component)| offset * component)
                .sum();
            covariances
                .iter_mut()
                .zip(offsets())
                .for_each(|(covariance, offset)| *covariance += offset * score);
        }
        let (_, largest) =
            find_first_max(covariances.iter().map(|covariance| ((), covariance.abs())))
                .unwrap_or_default();
        let mut top_indices = Vec::from_iter(
            (0..covariances.len())
                .filter(|&index| covariances[index].abs() > MIN_RELATIVE_LOADING * largest),
        );
        top_indices.sort_by(|&a, &b| covariances[b].abs().total_cmp(&covariances[a].abs()));
        let to_signed_name = |&index: &usize| {
            (
                DisplayName::from_feature(&features[index]).name(),
                covariances[index] > 0.0,
            )
        };
        Self::new_unscaled(
            AxisSource::Direction(direction),
            top_indices
                .iter()
                .take(MAX_CAPTION_FEATURES)
                .map(to_signed_name)
                .collect(),
        )
    }

    /// Joins the names of the first `count` top features into two lists: those that decrease along
    /// the axis, and those that increase.
    pub fn join_names_by_sign(&self, count: usize) -> [String; 2] {
        [false, true].map(|sign| {
            let matching = self
                .top_features
                .iter()
                .take(count)
                .filter(|(_, is_increasing)| *is_increasing == sign);
            Vec::from_iter(matching.map(|(name, _)| name.as_str())).join(", ")
        })
    }

    /// Returns a feature's name or a caption such as `← depth   length, mass →`, with as many names
    /// as `fits` accepts.
    pub fn format_caption(&self, fits: impl Fn(&str) -> bool) -> String {
        self.format_longest_fitting(fits, |[decreasing, increasing]| {
            match (&self.source, decreasing.is_empty(), increasing.is_empty()) {
                (AxisSource::Feature(_) | AxisSource::Jitter, ..) => increasing,
                (_, true, _) => format!("{increasing} →"),
                (_, _, true) => format!("← {decreasing}"),
                _ => format!("← {decreasing}   {increasing} →"),
            }
        })
    }

    /// Like `format_caption`, for a vertical axis: horizontal text with `↑` and `↓`.
    pub fn format_vertical_caption(&self, fits: impl Fn(&str) -> bool) -> String {
        self.format_longest_fitting(fits, |[decreasing, increasing]| {
            let directions = [("↑", increasing), ("↓", decreasing)]
                .into_iter()
                .filter(|(_, names)| !names.is_empty());
            Vec::from_iter(directions.map(|(arrow, names)| format!("{arrow} {names}"))).join("  ")
        })
    }

    /// Returns the caption with the most feature names that `fits` accepts, falling back to one
    /// name.
    fn format_longest_fitting(
        &self,
        fits: impl Fn(&str) -> bool,
        format_names: impl Fn([String; 2]) -> String,
    ) -> String {
        let longest_first = (2..=MAX_CAPTION_FEATURES)
            .rev()
            .map(|count| format_names(self.join_names_by_sign(count)));
        longest_first
            .into_iter()
            .find(|text| fits(text))
            .unwrap_or_else(|| format_names(self.join_names_by_sign(1)))
    }
}

/// How the two axes were chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ProjectionKind {
    Features,
    /// PCA, with the fraction of the variance that the two components explain.
    PrincipalComponents(f64),
    ClusterSeparation,
}

/// Chooses the features in `--axes` if it is set, or the features themselves if there are at most
/// two. Otherwise chooses the directions that best separate the clusters if `labels` (one per row
/// of `sample`) allows that, and else the first two principal components.
pub(super) fn choose_axes(
    data: &Dataset,
    plot_settings: &PlotSettings,
    sample: &Matrix,
    labels: Option<&[u32]>,
    watch: &Watch,
) -> Result<([Axis; 2], ProjectionKind)> {
    let features = data.features();
    let pair = |pair: [usize; 2]| {
        (
            pair.map(|index| Axis::from_feature(features, index)),
            ProjectionKind::Features,
        )
    };
    if let Some(list) = &plot_settings.axes {
        let names: Vec<&str> = features
            .iter()
            .map(|feature| feature.name.as_str())
            .collect();
        return match list
            .find(&names, ListUse::Axes)
            .map_err(|error| explain_missing_feature(error, data))?[..]
        {
            [x, y] if x != y => Ok(pair([x, y])),
            _ => bail!("--axes takes two different features"),
        };
    }
    match features.len() {
        1 => {
            return Ok((
                [
                    Axis::from_feature(features, 0),
                    Axis::new_unscaled(AxisSource::Jitter, Vec::new()),
                ],
                ProjectionKind::Features,
            ));
        }
        2 => return Ok(pair([0, 1])),
        _ => {}
    }
    let to_axis = |direction| Axis::from_direction(features, direction, sample);
    if let Some(labels) = labels
        && let Some(directions) = find_discriminant_plane(sample, labels, watch)?
    {
        return Ok((directions.map(to_axis), ProjectionKind::ClusterSeparation));
    }
    let pca = compute_principal_components(sample, 2, watch)?;
    let explained_variance: f64 = pca.variances.iter().sum();
    let explained_fraction = if pca.total_variance > 0.0 {
        explained_variance / pca.total_variance
    } else {
        1.0
    };
    Ok((
        [0, 1].map(|index| to_axis(pca.directions[index].clone())),
        ProjectionKind::PrincipalComponents(explained_fraction),
    ))
}

/// Replaces a "no such column" error with a more specific one if the column exists but is not a
/// feature.
fn explain_missing_feature(error: crate::Error, data: &Dataset) -> crate::Error {
    let (crate::Error::Column(ColumnError::NoSuchColumn { name, known, .. }), Some(selection)) =
        (&error, data.selection())
    else {
        return error;
    };
    let columns = selection.table.names();
    let Some(index) = columns
        .iter()
        .position(|column| column.eq_ignore_ascii_case(name))
    else {
        return error;
    };
    let classification = &selection.column_roles[index];
    let reason = match classification.role {
        Role::Feature => "it is one-hot encoded, with a feature for each value".into(),
        Role::Class => "it is the class".into(),
        Role::LeftOut => format!("it is not used: {}", classification.reason),
    };
    ColumnError::NotAFeature {
        column: columns[index].into(),
        reason,
        features: known.clone(),
    }
    .into()
}
