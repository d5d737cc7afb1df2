//! The result of a finished run.

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};

use crate::Result;
use crate::cache::get_or_try_init;
use crate::cluster::{Algorithm, Label, Lattice, Stop};
use crate::metrics::compute_centroids;
use crate::model::{Bounds, Model};
use crate::numeric::{Matrix, count_cluster_sizes};
use crate::pipeline::Run;
use crate::profile::{Profile, ProfileDetail};
use crate::selection::Sweep;

/// The result of an algorithm that has run to its end. Values are in original units.
#[derive(Debug)]
pub struct Fit {
    run: Run,
    /// The label code of each training row.
    label_codes: Arc<Vec<u32>>,
    labels: Vec<Label>,
    /// The model without its outlier detector. That is slower to fit, so `full_model` is built on
    /// first use.
    model: Model,
    full_model: OnceLock<Model>,
}

impl Run {
    /// Runs to the end, and keeps the result.
    pub fn into_fit(mut self) -> Result<Fit> {
        self.finish()?;
        Ok(Fit {
            label_codes: self.timeline.get_or_compute_labels()?,
            labels: self.labels()?,
            model: self.build_model_without_outliers(),
            full_model: OnceLock::new(),
            run: self,
        })
    }
}

impl Fit {
    /// A label for each input row, including excluded rows.
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    /// The number of rows in each cluster.
    #[doc(alias("cluster_sizes"))]
    pub fn sizes(&self) -> Vec<usize> {
        count_cluster_sizes(&self.label_codes, self.model.fitted.len())
    }

    /// See [`Model::prototypes`].
    #[doc(alias("centroids"))]
    pub fn prototypes(&self) -> Vec<Vec<f64>> {
        self.model.prototypes()
    }

    /// See [`Model::boxes`].
    pub fn boxes(&self) -> Vec<Bounds> {
        self.model.boxes()
    }

    /// See [`Model::lattice`].
    pub fn lattice(&self) -> Option<Lattice> {
        self.model.lattice()
    }

    /// See [`Model::mixture_weights`].
    pub fn mixture_weights(&self) -> Option<Vec<f64>> {
        self.model.mixture_weights()
    }

    /// See [`Model::mixture_means`].
    pub fn mixture_means(&self) -> Option<Vec<Vec<f64>>> {
        self.model.mixture_means()
    }

    /// See [`Model::mixture_covariances`].
    pub fn mixture_covariances(&self) -> Option<Vec<Matrix>> {
        self.model.mixture_covariances()
    }

    /// The sum of squared distances from rows to their prototypes, in scaled units. For Kohonen's
    /// network and ART the distances are to the clusters' means.
    #[doc(alias("inertia"))]
    pub fn sse(&self) -> f64 {
        let points = &self.run.dataset().points;
        points.compute_sse(
            &self.label_codes,
            &compute_centroids(&self.model.fitted, points, &self.label_codes),
        )
    }

    /// The number of completed epochs.
    pub fn epochs(&self) -> usize {
        self.run.epochs()
    }

    /// Whether the run met its convergence criterion, rather than its epoch limit.
    pub fn converged(&self) -> bool {
        self.run.stopped() == Some(Stop::Converged)
    }

    /// The algorithm that was fitted.
    pub fn algorithm(&self) -> Algorithm {
        self.run.algorithm()
    }

    /// The sweep that chose k or the algorithm, if either was not given.
    pub fn sweep(&self) -> Option<&Sweep> {
        self.run.sweep()
    }

    /// Computes cluster descriptions and validity measures. This reruns the algorithm on a sample.
    pub fn profile(&self) -> Result<Profile> {
        self.run
            .compute_profile(&self.label_codes, ProfileDetail::Full)
    }

    /// The model, which labels new rows.
    pub fn model(&self) -> &Model {
        let Ok(model) = get_or_try_init(&self.full_model, || Ok::<_, Infallible>(self.run.model()));
        model
    }

    /// Returns the model, and drops the training data.
    pub fn into_model(self) -> Model {
        self.full_model
            .into_inner()
            .unwrap_or_else(|| self.run.model())
    }
}
