//! Seeking within a run. Seeking backwards restores a checkpoint and replays from it.

mod checkpoints;
mod decimated_history;
mod position;
mod seek;

pub(crate) use position::Position;
pub(crate) use seek::Timeline;
