//! Gaussian mixture models, with a weight, mean and covariance per component.
//!
//! `em` has the E step and the M step, `learner` the training loop of the `mixture` algorithm, and
//! `trimmed` the robust fit that outlier detection uses.

mod em;
mod learner;
mod trimmed;

pub(super) use learner::MIXTURE;
pub(crate) use learner::{PcaSpace, fit_sample_labels};
pub(crate) use trimmed::fit_trimmed_mixture;
