//! The `Engine`, which runs the active job and builds its snapshots.

use std::sync::Arc;
use std::time::Instant;

use super::context::ViewContext;
use super::cursor::HitResult;
use super::error::DisplayError;
use super::interpolation::{AnimationMode, Interpolator};
use super::preview::Preview;
use super::request::{Job, Request};
use super::snapshot::{DatasetInfo, RunSnapshot, Snapshot, ViewData};
use super::summary::ResultSummary;
use super::{row_list, views};
use crate::Watch;
use crate::app::error::Result;
use crate::app::plot;
use crate::app::plot::{Canvas, ClusterColours, PlotData, Projection2d, Scene};
use crate::cache::{ArcKey, Cached};
use crate::cluster::{NextStep, Stop};
use crate::dataset::Dataset;
use crate::explain::Step;
use crate::numeric::{UNKNOWN, count_cluster_sizes};
use crate::outliers::CategoryBoxes;
use crate::pipeline::{Pipeline, Plan, Run, Strictness};
use crate::settings::{PlotSettings, View};
use crate::table::ColumnList;
use crate::timeline::Position;

/// Number of steps before the target whose events are recorded, so that stepping back needs no
/// replay.
const RECORDED_STEP_COUNT: u64 = 2;

/// A job with its plan and run, as far as setup succeeded.
pub(super) struct ActiveJob {
    job: Job,
    pub plan: Option<Plan>,
    pub run: Option<Run>,
    interpolator: Interpolator,

    error: Option<DisplayError>,
    /// `None` until computed at the end of the run; `Some(None)` if no summary is available.
    summary: Option<Option<Arc<ResultSummary>>>,
}

/// The last finished result, from which the next result inherits its cluster colours.
struct PreviousResult {
    job: Job,
    labels: Arc<Vec<u32>>,
}

#[derive(PartialEq)]
struct SceneKey {
    job: Job,
    step: u64,
    has_event: bool,
    has_summary: bool,
    previews_clusters: bool,
    animation_mode: AnimationMode,
    plot_settings: PlotSettings,
    canvas: Canvas,
    cluster_colours: ClusterColours,
}

#[derive(PartialEq)]
struct ProjectionKey {
    data: ArcKey<Dataset>,
    axes: Option<ColumnList>,
    /// The job and its step, if the projection depends on the labels.
    labels: Option<(Job, u64)>,
}

#[derive(Default)]
pub(in crate::app::tui) struct Engine {
    pipeline: Pipeline,
    pub(super) active_job: Option<ActiveJob>,
    dataset_info: Cached<ArcKey<Dataset>, DatasetInfo>,
    projection: Cached<ProjectionKey, Projection2d>,
    scene: Cached<SceneKey, Scene>,
    colour_reset_count: u64,
    previous_result: Option<PreviousResult>,
    pub(super) cluster_colours: ClusterColours,
    row_list: row_list::RowListCache,
    views: views::ViewCache,
}

impl Engine {
    /// Sets up the request's job unless it is already active, and returns whether it was new.
    /// Reading uses the separate `read_watch`, because a settings change must not interrupt reading
    /// a pipe.
    pub fn load_job(
        &mut self,
        request: &Request,
        watch: &Watch,
        read_watch: &Watch,
    ) -> Result<bool> {
        let job = Job::from_state(&request.state);
        if self
            .active_job
            .as_ref()
            .is_some_and(|active_job| active_job.job == job)
        {
            return Ok(false);
        }
        // Drop the old run first, so that two runs are never in memory at once.
        self.active_job = None;
        let mut active_job = ActiveJob {
            job,
            plan: None,
            run: None,
            interpolator: Interpolator::default(),

            summary: None,
            error: None,
        };
        if let Err(error) = self.set_up_job(&mut active_job, watch, read_watch) {
            active_job.error = Some(DisplayError::from_error(error)?);
        }
        self.active_job = Some(active_job);
        Ok(true)
    }

    /// Builds a preview snapshot of a newly loaded job from a sample of its rows. It needs a
    /// previous result to inherit colours from, as the full run will.
    pub fn build_preview(&mut self, request: &Request, watch: &Watch) -> Result<Option<Snapshot>> {
        let needs_final_result =
            request.state.position == Position::End && request.animation_progress.is_none();
        let run = self
            .active_job
            .as_ref()
            .and_then(|active_job| active_job.run.as_ref());
        let Some(run) = run.filter(|_| needs_final_result && self.previous_result.is_some()) else {
            return Ok(None);
        };
        // Ignore errors, since the full table may succeed where the sample fails.
        let Ok(Some(preview)) = Preview::compute(&run.timeline.config, watch) else {
            return Ok(None);
        };
        let snapshot = self.build_snapshot_with_preview(Some(&preview), request, false, watch);
        // Clear the caches, or the preview's entries would be reused for step 0 of the run.
        self.scene = Cached::default();
        self.row_list = row_list::RowListCache::default();
        if Projection2d::depends_on_labels(&request.state.settings.plot_settings) {
            self.projection = Cached::default();
        }
        snapshot.map(|snapshot| snapshot.error.is_none().then_some(snapshot))
    }

    /// Advances the run towards the request's position until `deadline`, and returns whether it was
    /// reached.
    pub fn advance_run(
        &mut self,
        request: &Request,
        deadline: Option<Instant>,
        watch: &Watch,
    ) -> Result<bool> {
        let Some(ActiveJob {
            run: Some(run),
            interpolator,
            ..
        }) = &mut self.active_job
        else {
            return Ok(true);
        };
        run.set_cluster_names(request.state.settings.names.clone());
        let timeline = &mut run.timeline;
        timeline.watch = watch.clone();
        match interpolator.compute_frame_position(
            timeline,
            request.state.position,
            request.animation_progress,
            deadline,
        )? {
            Some(position) => {
                Ok(timeline.seek_with_deadline(position, RECORDED_STEP_COUNT, deadline)?)
            }
            None => Ok(false),
        }
    }

    /// Loads the table, and stores the plan and a new run in `active_job`. Creates no run if there
    /// are no rows to cluster.
    fn set_up_job(
        &mut self,
        active_job: &mut ActiveJob,
        watch: &Watch,
        read_watch: &Watch,
    ) -> Result<()> {
        let Job { source, settings } = &active_job.job;
        let table = self
            .pipeline
            .load_table(source, &settings.reading, read_watch)?;
        let plan = active_job.plan.insert(self.pipeline.build_plan(
            &table,
            settings,
            Strictness::Lenient,
            watch,
        )?);
        // An empty canvas has no run, which is not an error.
        if plan.data.rows_used() > 0 {
            let run = active_job
                .run
                .insert(self.pipeline.create_run_from_plan(plan, watch)?);
            run.timeline.enable_checkpoints();
            run.timeline.enable_trails();
        }
        Ok(())
    }

    /// Returns the active job's run, after attaching `watch` to it.
    pub(super) fn active_run(&mut self, watch: &Watch) -> Option<&mut Run> {
        let run = self.active_job.as_mut()?.run.as_mut()?;
        run.timeline.watch = watch.clone();
        Some(run)
    }

    /// Replays the steps that the log shows and, once the run has ended, computes the result
    /// summary.
    pub fn replay_log(&mut self, request: &Request, watch: &Watch) -> Result<()> {
        let Some(run) = self.active_run(watch) else {
            return Ok(());
        };
        let current_step = run.steps();
        run.timeline.replay_events(current_step..=current_step)?;
        run.timeline
            .replay_events(request.log_step_range(current_step))?;
        if let Some(ActiveJob {
            run: Some(run),
            summary: summary @ None,
            ..
        }) = &mut self.active_job
            && request.needs_summary
            && run.stopped().is_some()
        {
            // The result is valid without a summary, so errors are ignored.
            let computed = ResultSummary::compute(run).ok().flatten();
            watch.check_cancelled()?;
            *summary = Some(computed.map(Arc::new));
        }
        Ok(())
    }

    /// Builds a snapshot of the active job. The open view's data is computed only if
    /// `has_reached_position`.
    pub fn build_snapshot(
        &mut self,
        request: &Request,
        has_reached_position: bool,
        watch: &Watch,
    ) -> Result<Snapshot> {
        self.build_snapshot_with_preview(None, request, has_reached_position, watch)
    }

    /// Builds a snapshot in which `preview`, if present, replaces the run's labels and network.
    fn build_snapshot_with_preview(
        &mut self,
        preview: Option<&Preview>,
        request: &Request,
        has_reached_position: bool,
        watch: &Watch,
    ) -> Result<Snapshot> {
        let mut snapshot = Snapshot {
            request: request.clone(),
            has_reached_position,
            is_preview: preview.is_some(),
            is_final: false,
            dataset_info: None,
            run_snapshot: None,
            summary: None,
            error: None,
            scene: None,
            row_list: None,
            hit_result: HitResult::default(),
            log: Vec::new(),
            view_data: ViewData::None,
        };
        let Some(mut active_job) = self.active_job.take() else {
            return Ok(snapshot);
        };
        snapshot.error = active_job.error.clone();

        let fill_result =
            self.fill_snapshot(&mut snapshot, request, &mut active_job, preview, watch);
        self.active_job = Some(active_job);
        if let Err(error) = fill_result {
            snapshot
                .error
                .get_or_insert(DisplayError::from_error(error)?);
        }
        snapshot.update_hit_result();
        Ok(snapshot)
    }

    /// Fills in the snapshot's dataset info, run state, log, scene, row list and view data.
    fn fill_snapshot(
        &mut self,
        snapshot: &mut Snapshot,
        request: &Request,
        active_job: &mut ActiveJob,
        preview: Option<&Preview>,
        watch: &Watch,
    ) -> Result<()> {
        let ActiveJob {
            job,
            plan: Some(plan),
            run,
            interpolator,
            summary,
            ..
        } = active_job
        else {
            return Ok(());
        };
        let data = &plan.data;
        let Some(selection) = data.selection() else {
            return Ok(());
        };
        let settings = &request.state.settings;
        let plot_settings = &settings.plot_settings;
        snapshot.dataset_info =
            Some(self.dataset_info.get_or_try_insert(ArcKey::new(data), || {
                Result::<_>::Ok(DatasetInfo::new(data, selection))
            })?);
        if let Some(run) = run {
            snapshot.run_snapshot = Some(self.build_run_snapshot(
                run,
                preview,
                job,
                request,
                interpolator.animation_mode,
            )?);
            snapshot.summary = summary
                .clone()
                .flatten()
                .filter(|_| request.needs_summary && run.stopped().is_some());
            let describe = |step| {
                Some(Step::new(
                    &run.timeline,
                    step,
                    run.timeline.get_event(step)?.clone(),
                ))
            };
            snapshot.log = request
                .log_step_range(run.steps())
                .filter_map(describe)
                .collect();
        }
        let projection = self.compute_projection(
            data,
            job,
            plot_settings,
            snapshot.run_snapshot.as_ref(),
            watch,
        )?;
        if let Some(run_snapshot) = &mut snapshot.run_snapshot {
            run_snapshot.cluster_colours = run_snapshot
                .cluster_colours
                .adapt_to_network(&run_snapshot.network, &projection);
        }
        let run_snapshot = snapshot.run_snapshot.as_ref();
        let cluster_colours = run_snapshot.map_or(&self.cluster_colours, |run_snapshot| {
            &run_snapshot.cluster_colours
        });
        let outliers = snapshot
            .summary
            .as_ref()
            .map(|summary| summary.outliers.clone());
        if let Some(canvas) = request.plot {
            let key = SceneKey {
                job: job.clone(),
                step: run_snapshot.map_or(0, |run_snapshot| run_snapshot.step),
                has_event: run_snapshot.is_some_and(|run_snapshot| run_snapshot.event.is_some()),
                has_summary: outliers.is_some(),
                previews_clusters: request.previews_clusters,
                animation_mode: interpolator.animation_mode,
                plot_settings: plot_settings.clone(),
                canvas,
                cluster_colours: cluster_colours.clone(),
            };
            snapshot.scene = Some(self.scene.get_or_try_insert(key, || {
                let mut plot_data = match (run.as_mut(), preview) {
                    (_, Some(Preview { network, labels })) => {
                        PlotData::from_labels(data, labels.clone(), network.clone())
                    }
                    (Some(run), None) => PlotData {
                        outliers,
                        ..PlotData::from_timeline(&mut run.timeline)?
                    },
                    (None, None) => PlotData::from_dataset(data),
                };
                interpolator.interpolate_weights(&mut plot_data.network);
                if interpolator.animation_mode == AnimationMode::FastForward {
                    plot_data.clear_step_state();
                }
                if request.previews_clusters {
                    plot_data.labels = Arc::new(plot_data.network.classify(&data.points, watch)?);
                }
                Scene::new(
                    &plot_data,
                    &projection,
                    cluster_colours,
                    plot_settings,
                    canvas,
                    watch,
                )
            })?);
        }
        let table = &selection.table;
        snapshot.row_list = self
            .row_list
            .list_rows(job, table, data, run_snapshot, settings)?;
        snapshot.view_data = match run {
            _ if !snapshot.has_reached_position => ViewData::None,
            _ if settings.view() == View::Columns => self.views.summarise_columns(table)?,
            None => ViewData::None,
            Some(run) => self.views.compute_view_data(&mut ViewContext {
                request,
                job,
                plan,
                table,
                run,
                projection: &projection,
                cluster_colours: &self.cluster_colours,
                pipeline: &mut self.pipeline,
                watch,
            })?,
        };
        Ok(())
    }

    /// Returns the plot's 2-D projection, from the cache if its inputs are unchanged.
    fn compute_projection(
        &mut self,
        data: &Arc<Dataset>,
        job: &Job,
        plot_settings: &PlotSettings,
        run_snapshot: Option<&RunSnapshot>,
        watch: &Watch,
    ) -> Result<Arc<Projection2d>> {
        let label_source = run_snapshot.filter(|_| Projection2d::depends_on_labels(plot_settings));
        let key = ProjectionKey {
            data: ArcKey::new(data),
            axes: plot_settings.axes.clone(),
            labels: label_source.map(|run_snapshot| (job.clone(), run_snapshot.step)),
        };
        let labels = label_source.map(|run_snapshot| run_snapshot.labels.as_slice());
        self.projection.get_or_try_insert(key, || {
            Projection2d::new(data, plot_settings, labels, watch)
        })
    }

    /// Captures the run at its current step, and matches its cluster colours to the previous
    /// result.
    fn build_run_snapshot(
        &mut self,
        run: &mut Run,
        preview: Option<&Preview>,
        job: &Job,
        request: &Request,
        animation_mode: AnimationMode,
    ) -> Result<RunSnapshot> {
        let (labels, network) = match preview {
            Some(preview) => (preview.labels.clone(), preview.network.clone()),
            None => (
                run.timeline.get_or_compute_labels()?,
                run.timeline.fitted_model(),
            ),
        };
        if self.colour_reset_count != request.colour_reset_count {
            self.colour_reset_count = request.colour_reset_count;
            self.previous_result = None;
            self.cluster_colours = ClusterColours::default();
        }
        if run.stopped().is_some()
            && let Some(old) = self.previous_result.replace(PreviousResult {
                job: job.clone(),
                labels: labels.clone(),
            })
            && old.job != *job
        {
            self.cluster_colours =
                self.cluster_colours
                    .carry_over_colours(&old.labels, &labels, network.len());
        }
        let cluster_colours = match (preview, &self.previous_result) {
            (Some(_), Some(old)) => {
                self.cluster_colours
                    .carry_over_colours(&old.labels, &labels, network.len())
            }
            _ => self.cluster_colours.clone(),
        };
        let probe = plot::scale_probe(run.dataset(), &request.state.settings.plot_settings)?;
        let probe_response = probe
            .as_ref()
            .and_then(|probe| network.compute_activation(probe));
        let is_unknown = probe_response
            .as_ref()
            .is_some_and(|response| response.label == UNKNOWN);
        let unknown_cause = probe.filter(|_| is_unknown).and_then(|probe| {
            CategoryBoxes::from_network(&network).explain_row(&probe, run.dataset().features())
        });
        let mut status = run.timeline.status();
        if preview.is_some() {
            // Mark the preview as finished, so that the panes draw it like the final result.
            status.next = NextStep::Stopped(Stop::Epochs);
        }
        Ok(RunSnapshot {
            algorithm: run.algorithm(),
            settings: run.settings().clone(),
            step: run.steps(),
            epoch: run.timeline.find_epoch(run.steps()),
            status,
            schedule_values: run.timeline.schedule_values(),
            animation_mode,
            cluster_sizes: count_cluster_sizes(&labels, network.len()),
            unknown_count: labels.iter().filter(|&&label| label == UNKNOWN).count(),
            labels,
            cluster_colours,
            event: run.timeline.current_event().cloned(),
            sweep: run.sweep.clone(),
            probe_response,
            unknown_cause,
            network: Arc::new(network),
        })
    }
}
