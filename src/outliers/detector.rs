//! Finds a dataset's outliers on first use, and caches them.

use std::sync::{Arc, OnceLock};

use super::outlier_model::{OUTLIER_THRESHOLD, OddCell, OutlierModel, ScoreMode};
use crate::cache::get_or_try_init;
use crate::dataset::{Dataset, RawValues};
use crate::preprocess::Feature;
use crate::watch::Stage;
use crate::{Result, Watch};

/// Limits the list only; the labelled table has every row's outlier score.
const MAX_LISTED_OUTLIERS: usize = 100;
/// With fewer rows, no outliers are reported.
const MIN_ROWS: usize = 10;

/// The outliers of a dataset.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias("outliers", "anomalies"))]
pub struct OddRows {
    /// The number of outliers.
    pub count: usize,
    /// Up to 100 outliers, the highest-scoring first.
    pub oddest: Vec<OddRow>,
}

/// An outlier: a row that is unlike the others.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("outlier", "anomaly"))]
pub struct OddRow {
    /// Its number, from 1.
    pub row: usize,
    /// Its name, if the rows have names.
    pub name: Option<String>,
    /// Its outlier score, which is above 1 for every outlier.
    #[doc(alias("outlier_score"))]
    pub oddness: f64,
    /// The value that deviates most from what its other values predict. It displays as an
    /// explanation.
    pub cell: OddCell,
}

pub(crate) struct OutlierDetector {
    data: Dataset,
    raw_values: OnceLock<(Vec<Feature>, RawValues)>,
    model: OnceLock<Arc<OutlierModel>>,
    outliers: OnceLock<Arc<OddRows>>,
}

impl OutlierDetector {
    pub fn new(data: &Dataset) -> Self {
        Self {
            data: data.clone(),
            raw_values: OnceLock::new(),
            model: OnceLock::new(),
            outliers: OnceLock::new(),
        }
    }

    /// Returns the features, plus numeric columns that were dropped as unrelated, and each point's
    /// raw values of them.
    pub fn get_raw_values(&self, watch: &Watch) -> Result<&(Vec<Feature>, RawValues)> {
        get_or_try_init(&self.raw_values, || self.data.load_raw_values(watch))
    }

    /// Returns the outlier model, fitting it on first use, and the raw values that it scores.
    pub fn get_model_and_values(&self, watch: &Watch) -> Result<(Arc<OutlierModel>, &RawValues)> {
        let (features, raw_values) = self.get_raw_values(watch)?;
        let model = get_or_try_init(&self.model, || {
            OutlierModel::fit(features.clone(), raw_values, watch).map(Arc::new)
        })?;
        Ok((model.clone(), raw_values))
    }

    pub fn get_model(&self, watch: &Watch) -> Result<Arc<OutlierModel>> {
        Ok(self.get_model_and_values(watch)?.0)
    }

    pub fn get_outliers(&self, watch: &Watch) -> Result<Arc<OddRows>> {
        get_or_try_init(&self.outliers, || self.rank_outliers(watch).map(Arc::new)).cloned()
    }

    /// Counts the rows that score above `OUTLIER_THRESHOLD`, and lists at most
    /// `MAX_LISTED_OUTLIERS`, highest first. A dataset with fewer than `MIN_ROWS` rows has none.
    fn rank_outliers(&self, watch: &Watch) -> Result<OddRows> {
        if self.data.rows_used() < MIN_ROWS {
            return Ok(OddRows::default());
        }
        watch.report_progress(Stage::Describing, None)?;
        let (model, raw_values) = self.get_model_and_values(watch)?;
        let scores = model.score_rows(raw_values, ScoreMode::OutliersOnly);
        let mut outliers =
            Vec::from_iter((0..scores.len()).filter(|&point| scores[point] > OUTLIER_THRESHOLD));
        outliers.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        let describe = |&point: &usize| {
            let row = self.data.used.row(point);
            Some(OddRow {
                row: row + 1,
                name: self.data.row_name(row),
                oddness: scores[point].into(),
                cell: model.explain_row(&raw_values.row(point))?,
            })
        };
        Ok(OddRows {
            count: outliers.len(),
            oddest: outliers
                .iter()
                .take(MAX_LISTED_OUTLIERS)
                .filter_map(describe)
                .collect(),
        })
    }
}
