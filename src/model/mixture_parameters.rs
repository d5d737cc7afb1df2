//! A Gaussian mixture's parameters, mapped from the space of the fit to the features' units.

use super::classifier::Model;
use crate::cluster::DecisionRule;
use crate::numeric::{Matrix, Projection};
use crate::preprocess::{Feature, Scale};

impl Model {
    /// The weight of each Gaussian component, like scikit-learn's `weights_`. It is `None` unless
    /// the model is a fitted [`Mixture`](crate::Mixture).
    ///
    /// The weights sum to 1, and index `i` belongs to `Label::Cluster(i + 1)`. A weight is the
    /// component's mean responsibility, so it may differ from its fraction of the labels.
    #[doc(alias("weights"))]
    pub fn mixture_weights(&self) -> Option<Vec<f64>> {
        let DecisionRule::Mixture(mixture) = &self.fitted.rule else {
            return None;
        };
        let components = mixture.components.iter();
        Some(components.map(|component| component.weight).collect())
    }

    /// The mean of each Gaussian component, like scikit-learn's `means_`, with one value for each
    /// of [`features`](Self::features). It is `None` unless the model is a fitted
    /// [`Mixture`](crate::Mixture).
    ///
    /// # Units
    ///
    /// Linear scaling and feature weights are undone, so a value is in the feature's original
    /// units. The mean describes the training rows after any clipping and imputation. In two cases
    /// it differs from the [prototype](Self::prototypes):
    ///
    /// - If a feature has a [`log_offset`](Feature::log_offset) c, the component is Gaussian in
    ///   u = sign(x) · ln(1 + |x| / c), and the value is the mean of u.
    /// - With more than 12 features, the mixture is fitted on the first 12 principal components of
    ///   the scaled features. The mean is mapped back as by `PCA.inverse_transform`, so along the
    ///   discarded directions every component has the overall mean.
    #[doc(alias("means"))]
    pub fn mixture_means(&self) -> Option<Vec<Vec<f64>>> {
        let DecisionRule::Mixture(mixture) = &self.fitted.rule else {
            return None;
        };
        let means = mixture.components.iter().map(|component| {
            let scaled = match &mixture.projection {
                Some(projection) => unproject_mean(&component.mean, projection),
                None => component.mean.clone(),
            };
            unscale_mean(&scaled, &self.features)
        });
        Some(means.collect())
    }

    /// The covariance matrix of each Gaussian component, like scikit-learn's `covariances_` with
    /// `covariance_type="full"`. Each has one row and one column per feature. It is `None` unless
    /// the model is a fitted [`Mixture`](crate::Mixture).
    ///
    /// # Units
    ///
    /// Entry (i, j) is in the units of feature i times those of feature j, as in
    /// [`mixture_means`](Self::mixture_means): a log-transformed feature contributes u, not x.
    ///
    /// With more than 12 features, the 12 × 12 covariance Σ is mapped back to Wᵀ·Σ·W before the
    /// scaling is undone, where the rows of W are the principal axes (`PCA.components_`). The
    /// result is singular: it has rank 12, and no variance along the discarded directions.
    ///
    /// # Regularisation
    ///
    /// These are the covariances that the model classifies with, not maximum-likelihood estimates.
    /// In the d dimensions of the fit, which are scaled and possibly projected:
    ///
    /// 1. C = (S + m·P) / (n + m), where S is the component's responsibility-weighted scatter
    ///    matrix, n is its total responsibility, P is the pooled covariance, and m is d times
    ///    [`pooling`](crate::Mixture::pooling).
    /// 2. Σ = C + 0.05 · trace(C) / d · I.
    ///
    /// With `pooling(0.0)`, [`Scaling::None`](crate::Scaling::None) and at most 12 features, the only
    /// difference from scikit-learn's M step is that this ridge replaces the constant `reg_covar`.
    #[doc(alias("covariances"))]
    pub fn mixture_covariances(&self) -> Option<Vec<Matrix>> {
        let DecisionRule::Mixture(mixture) = &self.fitted.rule else {
            return None;
        };
        let covariances = mixture.components.iter().map(|component| {
            let scaled = match &mixture.projection {
                Some(projection) => unproject_covariance(&component.covariance, projection),
                None => component.covariance.clone(),
            };
            unscale_covariance(scaled, &self.features)
        });
        Some(covariances.collect())
    }
}

fn unproject_mean(mean: &[f64], projection: &Projection) -> Vec<f64> {
    let offsets = projection.unproject_direction(mean);
    let pairs = offsets.iter().zip(&projection.mean);
    pairs.map(|(offset, origin)| origin + offset).collect()
}

/// Returns Wᵀ·`covariance`·W, where the rows of W are the projection's directions.
fn unproject_covariance(covariance: &Matrix, projection: &Projection) -> Matrix {
    let feature_count = projection.mean.len();
    let multiply_by_directions = |row: &[f64]| projection.unproject_direction(row);
    let half_product =
        Matrix::from_rows(feature_count, covariance.rows().map(multiply_by_directions));
    let rows = (0..feature_count)
        .map(|feature| multiply_by_directions(&Vec::from_iter(half_product.column(feature))));
    Matrix::from_rows(feature_count, rows)
}

/// Undoes the linear part of each feature's scale, and keeps any log transform.
fn unscale_mean(scaled: &[f64], features: &[Feature]) -> Vec<f64> {
    let unscale = |(&value, feature): (&f64, &Feature)| {
        let linear_scale = Scale {
            log_offset: None,
            ..feature.scale
        };
        linear_scale.invert(value)
    };
    scaled.iter().zip(features).map(unscale).collect()
}

/// Undoes the linear part of each feature's scale. The lower triangle is mirrored, so that rounding
/// leaves the result exactly symmetric.
fn unscale_covariance(mut covariance: Matrix, features: &[Feature]) -> Matrix {
    let get_factor = |index: usize| features[index].scale.divisor / features[index].scale.prescale;
    for row in 0..features.len() {
        for column in 0..=row {
            let entry = covariance.row(row)[column] * get_factor(row) * get_factor(column);
            covariance.row_mut(row)[column] = entry;
            covariance.row_mut(column)[row] = entry;
        }
    }
    covariance
}
