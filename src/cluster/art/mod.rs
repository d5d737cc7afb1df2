//! The learners of adaptive resonance theory: ART1 and Fuzzy ART.

pub(super) mod art1;
pub(super) mod fuzzy_art;
mod learner;
