//! Run-time selection of the SIMD instruction set.

mod dispatch;
mod level;

pub(crate) use dispatch::vectorised;
pub(crate) use level::vector_level;
