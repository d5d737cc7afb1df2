//! The columns appended to an output table: each row's label, and optionally its outlier score and
//! reason.

use crate::cluster::{ClusterNames, FittedModel, Label};
use crate::dataset::RawValues;
use crate::numeric::{MixedMatrix, UNKNOWN};
use crate::outliers::{CategoryBoxes, OUTLIER_THRESHOLD, OddCell, OutlierModel, ScoreMode};
use crate::preprocess::Feature;
use crate::table::{CLUSTER_COLUMN, CellWriter, NewColumn, REASON_COLUMN, SCORE_COLUMN};

const OUTPUT_COLUMNS: [NewColumn; 3] = [
    NewColumn {
        name: CLUSTER_COLUMN,
        is_numeric: false,
    },
    NewColumn {
        name: SCORE_COLUMN,
        is_numeric: true,
    },
    NewColumn {
        name: REASON_COLUMN,
        is_numeric: false,
    },
];

/// The columns that a labelled table gets in addition to its cluster column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias("ExtraColumns"))]
pub enum Extras {
    /// No additional columns.
    None,
    /// The outlier score `oddness`, which is above 1 for an outlier, and its reason `odd_because`.
    Scores,
}

impl Extras {
    /// Returns all the columns to append, including the label column.
    pub(crate) fn columns(self) -> &'static [NewColumn] {
        match self {
            Self::None => &OUTPUT_COLUMNS[..1],
            Self::Scores => &OUTPUT_COLUMNS,
        }
    }
}

/// The labels and outlier scores to write, used by both fit and predict.
pub(crate) struct OutputColumns<'a> {
    pub names: &'a ClusterNames,
    pub extras: Extras,
    pub label_codes: &'a [u32],
    pub scores: Option<OutlierScores<'a>>,
}

pub(crate) struct OutlierScores<'a> {
    inlier_model: &'a OutlierModel,
    outlier_inputs: &'a RawValues,
    outlier_scores: Vec<f32>,
    category_bounds: CategoryBoxes,
    features: &'a [Feature],
    points: &'a MixedMatrix,
}

impl<'a> OutlierScores<'a> {
    /// Scores the rows. `outlier_inputs` holds them as the outlier model reads them, and `points`
    /// as `fitted` does, with its `features`.
    pub fn new(
        inlier_model: &'a OutlierModel,
        outlier_inputs: &'a RawValues,
        fitted: &FittedModel,
        features: &'a [Feature],
        points: &'a MixedMatrix,
        extras: Extras,
    ) -> Self {
        let precision = if extras == Extras::Scores {
            ScoreMode::Exact
        } else {
            ScoreMode::OutliersOnly
        };
        Self {
            outlier_scores: inlier_model.score_rows(outlier_inputs, precision),
            category_bounds: CategoryBoxes::from_network(fitted),
            inlier_model,
            outlier_inputs,
            features,
            points,
        }
    }
}

impl OutputColumns<'_> {
    /// Appends the label of `point`, as the cluster's name if it has one.
    fn write_label(&self, point: usize, cells: &mut CellWriter) {
        match Label::from_code(self.label_codes[point]) {
            Label::Cluster(number) => match self.names.get(number) {
                Some(name) => cells.write_text(name),
                None => cells.write_unquoted(itoa::Buffer::new().format(number)),
            },
            Label::Unknown => cells.write_unquoted("unknown"),
            Label::None => cells.write_missing(),
        }
    }

    /// Returns the cell that best explains an outlier or an unknown row, or `None` for any other
    /// row.
    fn find_outlier_cell(&self, point: usize) -> Option<OddCell> {
        let scores = self.scores.as_ref()?;
        let is_unknown = self.label_codes[point] == UNKNOWN;
        let out_of_bounds_cell = is_unknown.then(|| {
            scores
                .category_bounds
                .explain_row(&scores.points.row(point), scores.features)
        });
        let find_deviating_cell = || {
            (is_unknown || scores.outlier_scores[point] > OUTLIER_THRESHOLD).then(|| {
                scores
                    .inlier_model
                    .explain_row(&scores.outlier_inputs.row(point))
            })
        };
        out_of_bounds_cell
            .flatten()
            .or_else(|| find_deviating_cell().flatten())
    }

    /// Appends a row's new cells. `point` is `None` for a row that could not be labelled.
    #[inline]
    pub fn write_cells(&self, point: Option<usize>, cells: &mut CellWriter) {
        let Some(point) = point else {
            return self
                .extras
                .columns()
                .iter()
                .for_each(|_| cells.write_missing());
        };
        self.write_label(point, cells);
        if let Some(scores) = self
            .scores
            .as_ref()
            .filter(|_| self.extras == Extras::Scores)
        {
            cells.write_number(&format!("{:.3}", scores.outlier_scores[point]));
            match self.find_outlier_cell(point) {
                Some(cell) => cells.write_text(&cell.to_string()),
                None => cells.write_missing(),
            }
        }
    }

    /// Whether `point` is far enough from the training data for a warning.
    pub(super) fn is_outlier(&self, point: usize) -> bool {
        /// Most tables have a few rows that score just above 1, which do not merit a warning.
        const MIN_WARNING_SCORE: f32 = 1.5;
        self.scores
            .as_ref()
            .is_some_and(|scores| scores.outlier_scores[point] > MIN_WARNING_SCORE)
    }

    pub(super) fn describe_outlier(&self, point: usize) -> String {
        self.find_outlier_cell(point)
            .map(|cell| cell.to_string())
            .unwrap_or_default()
    }
}
