//! Competitive learning: Kohonen's network and the self-organising map.

pub(super) mod competitive;
mod competitive_learner;
mod online_update;
