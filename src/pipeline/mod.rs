//! The cached stages from a table and settings to a run, shared by the program and the library.

pub(crate) mod initial_prototypes;
mod plan;
mod row_subset;
mod run;
mod stages;

pub(crate) use plan::{Plan, Strictness};
pub use run::Run;
pub(crate) use stages::Pipeline;
