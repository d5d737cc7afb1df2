//! The inputs from which the open view's data is computed.

use std::sync::Arc;

use super::request::{Job, Request};
use crate::Watch;
use crate::app::plot::{ClusterColours, Projection2d};
use crate::pipeline::{Pipeline, Plan, Run};
use crate::table::Table;

pub(super) struct ViewContext<'a> {
    pub request: &'a Request,
    pub job: &'a Job,
    pub plan: &'a Plan,
    /// The table with the manual edits applied.
    pub table: &'a Arc<Table>,
    pub run: &'a mut Run,
    pub projection: &'a Arc<Projection2d>,
    pub cluster_colours: &'a ClusterColours,
    pub pipeline: &'a mut Pipeline,
    pub watch: &'a Watch,
}
