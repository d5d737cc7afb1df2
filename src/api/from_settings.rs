//! The constructors that take a table and [`Settings`]. They run the pipeline, which depends on
//! both `Run` and `Sweep`, so they cannot be defined beside those types.

use std::sync::Arc;

use crate::pipeline::{Pipeline, Run, Strictness};
use crate::selection::Sweep;
use crate::settings::Settings;
use crate::table::Table;
use crate::{Result, Watch};

impl Run {
    /// Prepares a run at step 0, as the `alike` program would. A setting that the algorithm does
    /// not use is an error.
    pub fn new(table: impl Into<Arc<Table>>, settings: &Settings) -> Result<Self> {
        Self::watched(table, settings, &Watch::default())
    }

    /// Like [`new`](Self::new), with a [`Watch`] that reports progress and can cancel the run.
    #[doc(alias("with_progress"))]
    pub fn watched(
        table: impl Into<Arc<Table>>,
        settings: &Settings,
        watch: &Watch,
    ) -> Result<Self> {
        let mut run =
            Pipeline::default().create_run(&table.into(), settings, Strictness::Strict, watch)?;
        run.timeline.enable_checkpoints();
        Ok(run)
    }
}

impl Sweep {
    /// Sweeps k, or ρ if the settings name an ART network.
    pub fn new(table: impl Into<Arc<Table>>, settings: &Settings) -> Result<Self> {
        let watch = Watch::default();
        let mut pipeline = Pipeline::default();
        let plan = pipeline.build_plan(&table.into(), settings, Strictness::Strict, &watch)?;
        pipeline.sweep(&plan, &watch).map(Arc::unwrap_or_clone)
    }
}
