//! The public `Model`: everything needed to label new rows.

use std::sync::Arc;

use crate::cluster::{Algorithm, FittedModel, Label, Lattice};
use crate::dataset::{Dataset, RowMajorSlice, RowSource, Schema};
use crate::error::ModelError;
use crate::numeric::{Matrix, Points};
use crate::outliers::OutlierModel;
use crate::parallel::Parallel;
use crate::preprocess::{CentroidImputer, Feature, Preprocessor, scale_row, unscale_row};
use crate::settings::Settings;
use crate::{Result, Watch};

/// Rows are classified in batches of this many values, which fit in the CPU cache after scaling.
const BATCH_VALUES: usize = 1 << 16;
/// Each batch repeats the setup of the prototypes, so it has at least this many rows per prototype.
const MIN_BATCH_ROWS_PER_PROTOTYPE: usize = 16;

/// A trained model, with the features that it expects and their preprocessing.
///
/// It can be [saved](Self::save) and [loaded](Self::load), or kept in any other way through serde.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) settings: Settings,
    pub(crate) features: Vec<Feature>,
    pub(crate) schema: Option<Schema>,
    /// Centroids for imputing missing values, in original units. If the matrix is empty, the
    /// prototypes are used.
    pub(crate) imputation_centroids: Option<Matrix>,
    pub(crate) fitted: FittedModel,
    /// The outlier model of the training rows. Version 1 model files have none.
    pub(crate) inlier_model: Option<Arc<OutlierModel>>,
}

/// The hyperbox of an ART category, in original units.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias("Hyperbox"))]
pub struct Bounds {
    /// The minimum of each feature.
    pub low: Vec<f64>,
    /// The maximum of each feature.
    pub high: Vec<f64>,
}

impl Model {
    /// Creates a model without an outlier model. Of `settings`, it keeps only the algorithm,
    /// scaling, hyperparameters and names.
    pub(crate) fn new(settings: &Settings, data: &Dataset, fitted: FittedModel) -> Self {
        // Omit `--start`: it may be a file path, which a shared model should not disclose.
        let Settings {
            algorithm, scale, ..
        } = *settings;
        let settings = Settings {
            algorithm,
            scale,
            hyperparameters: settings.hyperparameters.clone(),
            names: settings.names.clone(),
            ..Settings::new()
        };
        Self {
            settings,
            features: data.features().to_vec(),
            schema: data.schema(),
            imputation_centroids: data.imputation_centroids.as_deref().cloned(),
            fitted,
            inlier_model: None,
        }
    }

    /// The algorithm that trained the model.
    pub fn algorithm(&self) -> Algorithm {
        self.settings.algorithm.unwrap_or_default()
    }

    /// The settings that the model was trained with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The features, in the order that [`classify`](Self::classify) takes them.
    pub fn features(&self) -> &[Feature] {
        &self.features
    }

    /// Each cluster's prototype in original units, or for ART1 its binary template.
    #[doc(alias("centroids"))]
    pub fn prototypes(&self) -> Vec<Vec<f64>> {
        (0..self.fitted.len())
            .map(|neuron| self.fitted.compute_prototype(neuron, &self.features))
            .collect()
    }

    /// Each category's hyperbox, for Fuzzy ART and for ART1 on continuous features. Other models
    /// have none.
    pub fn boxes(&self) -> Vec<Bounds> {
        let bounds = |(low, high): (Vec<f64>, Vec<f64>)| Bounds {
            low: unscale_row(&self.features, &low),
            high: unscale_row(&self.features, &high),
        };
        (0..self.fitted.len())
            .filter_map(|neuron| self.fitted.compute_box(neuron))
            .map(bounds)
            .collect()
    }

    /// The user-assigned name of the cluster with this 1-based number, if it has one.
    #[doc(alias("cluster_name"))]
    pub fn name_of(&self, cluster: usize) -> Option<&str> {
        self.settings.names.as_ref()?.get(cluster)
    }

    /// The lattice of the neurons, if the algorithm uses one.
    pub fn lattice(&self) -> Option<Lattice> {
        self.fitted.base_model().lattice
    }

    /// Predicts the label of one row, which must have a finite value in original units for each
    /// feature.
    #[doc(alias("predict_one"))]
    pub fn classify(&self, row: &[f64]) -> Result<Label> {
        if row.len() != self.features.len() || !row.iter().all(|value| value.is_finite()) {
            return Err(ModelError::BadRow {
                features: self.features.len(),
                row: row.to_vec(),
            }
            .into());
        }
        let mut row = row.to_vec();
        let imputer = self.build_imputer_for_finite_rows();
        let is_complete =
            Preprocessor::new(&self.features, imputer.as_ref()).preprocess_row(&mut row);
        let activation = self
            .fitted
            .compute_activation(&scale_row(&self.features, &row))
            .filter(|_| is_complete);
        Ok(activation.map_or(Label::None, |activation| Label::from_code(activation.label)))
    }

    /// Predicts the labels of the rows in `values`, in row-major order. This is far faster than
    /// calling [`classify`](Self::classify) for each. A row with a NaN or an infinity gets
    /// [`Label::None`].
    #[doc(alias("predict"))]
    pub fn classify_all(&self, values: &[f64]) -> Result<Vec<Label>> {
        self.classify_slice(values)
    }

    /// [`classify_all`](Self::classify_all) for `f32` values. Each is converted exactly to `f64`,
    /// one batch of rows at a time.
    pub fn classify_all_f32(&self, values: &[f32]) -> Result<Vec<Label>> {
        self.classify_slice(values)
    }

    fn classify_slice<T: Copy + Into<f64> + Sync>(&self, values: &[T]) -> Result<Vec<Label>> {
        let rows = RowMajorSlice::new(values, self.features.len()).ok_or(ModelError::PartRow {
            values: values.len(),
            features: self.features.len(),
        })?;
        self.classify_rows(&rows)
    }

    pub(crate) fn classify_rows(&self, source: &dyn RowSource) -> Result<Vec<Label>> {
        let feature_count = self.features.len();
        if source.column_count() != feature_count {
            return Err(ModelError::ColumnCount {
                columns: source.column_count(),
                features: feature_count,
            }
            .into());
        }
        let batch_rows = (BATCH_VALUES / feature_count)
            .max(MIN_BATCH_ROWS_PER_PROTOTYPE * self.fitted.len())
            .max(1);
        let mut labels = vec![Label::None; source.row_count()];
        let batches = labels.chunks_mut(batch_rows).enumerate();
        let imputer = self.build_imputer_for_finite_rows();
        batches.try_par_for_each(|(batch_index, labels)| {
            self.classify_batch(source, batch_index * batch_rows, imputer.as_ref(), labels)
        })?;
        Ok(labels)
    }

    /// Returns an imputer from `imputation_centroids`, or from the prototypes if that matrix is
    /// empty. Returns `None` if the model has no centroid imputation.
    pub(super) fn build_imputer(&self) -> Option<CentroidImputer> {
        let mut centroids = self.imputation_centroids.clone()?;
        if centroids.is_empty() {
            let centres = self.fitted.base_model().compute_centres();
            let unscaled = centres
                .rows()
                .map(|centre| unscale_row(&self.features, centre));
            centroids = Matrix::from_rows(self.features.len(), unscaled);
        }
        (!centroids.is_empty()).then(|| CentroidImputer::new(centroids, &self.features))
    }

    /// Builds the imputer only if a finite value can become missing, as a missing-value code or a
    /// value outside the valid range.
    fn build_imputer_for_finite_rows(&self) -> Option<CentroidImputer> {
        let can_become_missing =
            |feature: &Feature| !feature.missing_codes.is_empty() || feature.valid_range.is_some();
        self.features
            .iter()
            .any(can_become_missing)
            .then(|| self.build_imputer())
            .flatten()
    }

    /// Fills `labels` for the rows of `source` that start at `first_row`.
    fn classify_batch(
        &self,
        source: &dyn RowSource,
        first_row: usize,
        imputer: Option<&CentroidImputer>,
        labels: &mut [Label],
    ) -> Result<()> {
        let features = &self.features;
        let preprocessor = Preprocessor::new(features, imputer);
        let mut scaled = Matrix::try_zeros(labels.len(), features.len())?;
        source.copy_rows(first_row, scaled.values_mut());
        let preprocess_row = |row: &mut [f64]| {
            let is_complete =
                row.iter().all(|value| value.is_finite()) && preprocessor.preprocess_row(row);
            for (value, feature) in row.iter_mut().zip(features) {
                *value = if is_complete {
                    feature.scale.apply(*value)
                } else {
                    0.0
                };
            }
            is_complete
        };
        let are_complete: Vec<bool> = scaled.rows_mut().map(preprocess_row).collect();
        let label_codes = self
            .fitted
            .classify(&Points::new(scaled), &Watch::default())?;
        for ((label, code), is_complete) in labels.iter_mut().zip(label_codes).zip(are_complete) {
            if is_complete {
                *label = Label::from_code(code);
            }
        }
        Ok(())
    }
}
