//! Projects the rows of a dataset onto two axes.

use rayon::prelude::*;

use super::axes;
use super::axes::{Axis, AxisSource, ProjectionKind};
use crate::Watch;
use crate::app::error::Result;
use crate::dataset::Dataset;
use crate::numeric::{Matrix, find_first_max, random, squared_distance};
use crate::settings::{PlaneChoice, PlotSettings};
use crate::table::CANVAS_AXIS_RANGE;
use crate::text::format_percentage;
use crate::watch::Stage;

/// A 2-D position, either in projection coordinates or in frame coordinates, where (0, 0) is the
/// top left and (1, 1) the bottom right.
pub(crate) type Point2 = [f64; 2];

/// Axis bounds for an empty table, which is used as a drawing canvas.
const EMPTY_BOUNDS: (f64, f64) = (CANVAS_AXIS_RANGE[0], CANVAS_AXIS_RANGE[1]);
/// The axes are fitted to a sample of about this many values (rows × features), which bounds the
/// run time.
const TARGET_SAMPLE_VALUES: usize = 2_000_000;
/// Limits on the sample size, whatever the feature count.
const MIN_SAMPLE_ROWS: usize = 300;
const MAX_SAMPLE_ROWS: usize = 20_000;
/// Step of the low-discrepancy sequence that jitters a strip plot evenly and deterministically.
const GOLDEN_RATIO_CONJUGATE: f64 = 0.618_033_988_749_895;
/// Stored coordinates are clamped to this magnitude, which is finite as an `f32`.
const MAX_COORDINATE: f64 = 1e38;
/// Half-height of a box in a strip plot: slightly more than the jitter of ±0.5.
const STRIP_BOX_HALF_HEIGHT: f64 = 0.6;

/// Sample size for evaluating how well a projection separates the clusters.
const EVALUATION_SAMPLE_ROWS: usize = 1000;

pub(crate) struct Projection2d {
    pub axes: [Axis; 2],
    pub kind: ProjectionKind,
    /// The minimum and maximum of the projected rows on each axis.
    pub bounds: [(f64, f64); 2],
    mean: Vec<f64>,
    /// Each projected point, minus `offset` and divided by `scale`, to preserve precision in `f32`.
    positions: Vec<[f32; 2]>,
    offset: Point2,
    scale: Point2,
}

impl Projection2d {
    /// Fits the axes and projects every row. `labels` is used only if the projection [depends on
    /// it](Self::depends_on_labels).
    pub fn new(
        data: &Dataset,
        plot_settings: &PlotSettings,
        labels: Option<&[u32]>,
        watch: &Watch,
    ) -> Result<Self> {
        watch.report_progress(Stage::Projecting, None)?;
        // Fit the axes to the unedited points, so that edits do not move them, unless they depend
        // on the labels.
        let unedited = data
            .unedited_points
            .as_ref()
            .filter(|_| !Self::depends_on_labels(plot_settings));
        let points = unedited.unwrap_or(&data.points);
        let sample_size =
            (TARGET_SAMPLE_VALUES / points.feature_count()).clamp(MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS);
        let sample_indices = random::sample_indices(points.len(), sample_size, 0);
        let sample = points.select_dense_rows(&sample_indices);
        let labels = labels
            .filter(|_| Self::depends_on_labels(plot_settings))
            .map(|labels| Vec::from_iter(sample_indices.iter().map(|&point| labels[point])));
        let (axes, kind) =
            axes::choose_axes(data, plot_settings, &sample, labels.as_deref(), watch)?;
        let mut projection = Self {
            axes,
            kind,
            bounds: [EMPTY_BOUNDS; 2],
            mean: sample.column_means(),
            positions: Vec::new(),
            offset: [0.0; 2],
            scale: [1.0; 2],
        };
        projection.project_rows(data, &sample);
        Ok(projection)
    }

    pub fn depends_on_labels(plot_settings: &PlotSettings) -> bool {
        plot_settings.plane == Some(PlaneChoice::Groups) && plot_settings.axes.is_none()
    }

    /// Whether the cluster-separating axes show the clusters clearly better than PCA, measured by
    /// 1-nearest-neighbour accuracy on a sample.
    pub fn should_use_separating_axes(
        data: &Dataset,
        labels: &[u32],
        watch: &Watch,
    ) -> Result<bool> {
        /// The gain in accuracy over PCA that the separating axes must exceed.
        const MIN_ACCURACY_GAIN: f64 = 0.12;
        if data.features().len() <= 2 {
            return Ok(false);
        }
        let points = random::sample_indices(data.rows_used(), EVALUATION_SAMPLE_ROWS, 0);
        let sample = data.subset(&points);
        let labels = Vec::from_iter(points.iter().map(|&point| labels[point]));
        let compute_accuracy = |choice| {
            let plot_settings = PlotSettings {
                plane: Some(choice),
                ..PlotSettings::default()
            };
            Result::<_>::Ok(
                Self::new(&sample, &plot_settings, Some(&labels), watch)?
                    .compute_nearest_neighbour_accuracy(&labels),
            )
        };
        let pca_accuracy = compute_accuracy(PlaneChoice::Components)?;
        Ok(pca_accuracy < 1.0 - MIN_ACCURACY_GAIN
            && compute_accuracy(PlaneChoice::Groups)? > pca_accuracy + MIN_ACCURACY_GAIN)
    }

    /// Returns the fraction of points whose nearest neighbour in the projection has the same label
    /// (leave-one-out 1-NN accuracy).
    fn compute_nearest_neighbour_accuracy(&self, labels: &[u32]) -> f64 {
        let positions: Vec<Point2> = (0..self.len()).map(|point| self.position(point)).collect();
        let matches_nearest_neighbour = |&point: &usize| {
            let others = (0..positions.len()).filter(|&other| other != point);
            find_first_max(others.map(|other| {
                (
                    other,
                    -squared_distance(&positions[point], &positions[other]),
                )
            }))
            .is_some_and(|(nearest, _)| labels[nearest] == labels[point])
        };
        (0..positions.len())
            .filter(matches_nearest_neighbour)
            .count() as f64
            / positions.len() as f64
    }

    /// Returns the longest title that `fits` accepts, or else the shortest form.
    pub fn format_title(&self, fits: impl Fn(&str) -> bool) -> String {
        let [x_axis, y_axis] = &self.axes;
        let name = |axis: &Axis| axis.format_caption(|_| true);
        match self.kind {
            ProjectionKind::Features if self.is_strip() => name(x_axis),
            ProjectionKind::Features => format!("{} × {}", name(x_axis), name(y_axis)),
            ProjectionKind::PrincipalComponents(fraction) => {
                let caption = y_axis.format_vertical_caption(&fits);
                let longer = format!("{caption} · {} of variance", format_percentage(fraction));
                if fits(&longer) { longer } else { caption }
            }
            ProjectionKind::ClusterSeparation => {
                let title = "best separating the clusters";
                let longer = |caption: &str| format!("{title} · {caption}");
                let longer =
                    longer(&y_axis.format_vertical_caption(|caption| fits(&longer(caption))));
                if fits(&longer) { longer } else { title.into() }
            }
        }
    }

    /// Returns a sentence that explains the projection, or an empty string if the axes are
    /// features.
    pub fn format_description(&self) -> String {
        match self.kind {
            ProjectionKind::Features => String::new(),
            ProjectionKind::PrincipalComponents(fraction) => format!(
                "The rows on their two principal components, which explain {} of the variance.",
                format_percentage(fraction)
            ),
            ProjectionKind::ClusterSeparation => {
                "The rows on the plane that best separates the clusters, which exaggerates their separation.".into()
            }
        }
    }

    /// Maps `position` to 0..=1 within the bounds of the rows, with y increasing downward.
    pub fn normalise_position(&self, position: Point2) -> Point2 {
        let [x, y] = [0, 1].map(|axis| {
            let (low, high) = self.bounds[axis];
            if high > low {
                (position[axis] - low) / (high - low)
            } else {
                0.5
            }
        });
        [x, 1.0 - y]
    }

    /// Returns the mean projected position of the points with each code in `0..count`.
    pub fn compute_centroids(&self, codes: &[u32], count: usize) -> Vec<Point2> {
        let mut sums = vec![([0.0; 2], 0.0); count];
        for (point, &code) in codes.iter().enumerate() {
            if let Some((sum, row_count)) = sums.get_mut(code as usize) {
                *sum = [0, 1].map(|axis| sum[axis] + self.position(point)[axis]);
                *row_count += 1.0;
            }
        }
        sums.into_iter()
            .map(|(sum, row_count)| sum.map(|sum| sum / f64::max(row_count, 1.0)))
            .collect()
    }

    /// Projects and stores every row of `data`, and sets the bounds. `sample` determines the
    /// storage scale.
    fn project_rows(&mut self, data: &Dataset, sample: &Matrix) {
        self.offset = self.project(&self.mean);
        let max_deviation = |axis: usize| {
            sample
                .rows()
                .map(|row| (self.project(row)[axis] - self.offset[axis]).abs())
                .fold(0.0, f64::max)
        };
        self.scale = [max_deviation(0), max_deviation(1)]
            .map(|deviation| if deviation > 0.0 { deviation } else { 1.0 });
        let is_strip = self.is_strip();
        let project_row = |index: usize, row: &[f64]| {
            let [x, y] = self.project(row);
            let y = if is_strip {
                (index as f64 * GOLDEN_RATIO_CONJUGATE).fract() - 0.5
            } else {
                y
            };
            [
                (x - self.offset[0]) / self.scale[0],
                (y - self.offset[1]) / self.scale[1],
            ]
            .map(|value| value.clamp(-MAX_COORDINATE, MAX_COORDINATE) as f32)
        };
        let points = &data.points;
        self.positions = (0..points.len())
            .into_par_iter()
            .with_min_len(points.rows_per_chunk())
            .map_init(Vec::new, |buffer, index| {
                project_row(index, points.get_dense_row(index, buffer))
            })
            .collect();
        if !points.is_empty() {
            self.bounds = [self.compute_bounds(0), self.compute_bounds(1)];
        }
        if is_strip {
            self.bounds[1] = (-1.0, 1.0);
        }
    }

    /// Returns the minimum and maximum of the rows on `axis`, in projection coordinates.
    fn compute_bounds(&self, axis: usize) -> (f64, f64) {
        let mut low = f32::MAX;
        let mut high = f32::MIN;
        for position in &self.positions {
            low = low.min(position[axis]);
            high = high.max(position[axis]);
        }
        let unscale = |end: f32| f64::from(end) * self.scale[axis] + self.offset[axis];
        (unscale(low), unscale(high))
    }

    /// Whether this is a strip plot: one feature, with jitter on the vertical axis.
    pub fn is_strip(&self) -> bool {
        self.axes[1].source == AxisSource::Jitter
    }

    /// The number of features before projection.
    pub fn feature_count(&self) -> usize {
        self.mean.len()
    }

    /// Returns the feature index of each axis, if both axes are features.
    pub fn axis_features(&self) -> Option<[usize; 2]> {
        if let [AxisSource::Feature(x), AxisSource::Feature(y)] =
            [&self.axes[0].source, &self.axes[1].source]
        {
            Some([*x, *y])
        } else {
            None
        }
    }

    /// Maps `point` from scaled feature space to projection coordinates. The jitter axis of a strip
    /// plot gets 0.
    #[inline]
    pub fn project(&self, point: &[f64]) -> Point2 {
        [0, 1].map(|axis| match &self.axes[axis].source {
            AxisSource::Feature(feature) => point[*feature],
            AxisSource::Direction(direction) => point
                .iter()
                .zip(&self.mean)
                .zip(direction)
                .map(|((x, mean), component)| (x - mean) * component)
                .sum(),
            AxisSource::Jitter => 0.0,
        })
    }

    pub fn origin(&self) -> Point2 {
        self.project(&vec![0.0; self.mean.len()])
    }

    /// Returns `point` translated parallel to the projection plane, so that it projects to `to`.
    pub fn move_point(&self, point: &[f64], to: Point2) -> Vec<f64> {
        let from = self.project(point);
        let mut moved = point.to_vec();
        for (axis, (from, to)) in self.axes.iter().zip(from.into_iter().zip(to)) {
            match &axis.source {
                AxisSource::Feature(feature) => moved[*feature] = to,
                AxisSource::Direction(direction) => {
                    for (x, component) in moved.iter_mut().zip(direction) {
                        *x += (to - from) * component;
                    }
                }
                AxisSource::Jitter => {}
            }
        }
        moved
    }

    /// Returns the point in feature space that projects to `position` and equals the mean in all
    /// other directions.
    pub fn unproject(&self, position: Point2) -> Vec<f64> {
        self.move_point(&self.mean, position)
    }

    /// Returns the closed outline of a projected axis-aligned box. It is a zonogon: each feature
    /// adds two opposite edges.
    pub fn project_box(&self, low: &[f64], high: &[f64]) -> Vec<Point2> {
        let axis_component = |axis: usize, feature: usize| match &self.axes[axis].source {
            AxisSource::Feature(axis_feature) => f64::from(u8::from(*axis_feature == feature)),
            AxisSource::Direction(direction) => direction[feature],
            AxisSource::Jitter => 0.0,
        };
        let mut corner = self.project(low);
        let mut sides: Vec<Point2> = (0..low.len())
            .map(|feature| {
                [0, 1].map(|axis| axis_component(axis, feature) * (high[feature] - low[feature]))
            })
            .collect();
        if self.is_strip() {
            corner[1] = -STRIP_BOX_HALF_HEIGHT;
            sides.push([0.0, 2.0 * STRIP_BOX_HALF_HEIGHT]);
        }
        // Orient every edge upward, and start from the lowest vertex.
        for side in &mut sides {
            let [x, y] = *side;
            if y < 0.0 || (y == 0.0 && x < 0.0) {
                corner = [corner[0] + x, corner[1] + y];
                *side = [-x, -y];
            }
        }
        let angle = |side: &Point2| side[1].abs().atan2(side[0]);
        sides.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
        let mut outline = vec![corner];
        for sign in [1.0, -1.0] {
            for [x, y] in &sides {
                corner = [corner[0] + sign * x, corner[1] + sign * y];
                outline.push(corner);
            }
        }
        outline
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// Returns the projected position of the point with index `point`.
    #[inline]
    pub fn position(&self, point: usize) -> Point2 {
        [0, 1].map(|axis| {
            f64::from(self.positions[point][axis]) * self.scale[axis] + self.offset[axis]
        })
    }

    /// Returns the index of the candidate nearest to `position`, after dividing each axis by its
    /// entry in `lengths`.
    pub fn find_nearest_point(
        &self,
        position: Point2,
        lengths: Point2,
        is_candidate: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let distance = |point: usize| {
            (0..2)
                .map(|axis| ((self.position(point)[axis] - position[axis]) / lengths[axis]).powi(2))
                .sum::<f64>()
        };
        find_first_max(
            (0..self.len())
                .filter(|&point| is_candidate(point))
                .map(|point| (point, -distance(point))),
        )
        .map(|(point, _)| point)
    }
}
