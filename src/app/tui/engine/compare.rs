//! Side-by-side plots with matched cluster colours: the pinned result against the current one, or
//! the results of all algorithms.

use std::collections::HashMap;
use std::sync::Arc;

use ratatui::layout::Rect;

use super::context::ViewContext;
use super::error::DisplayError;
use super::snapshot::Subplot;
use crate::Watch;
use crate::app::error::Result;
use crate::app::plot::{
    Canvas, ClusterColours, ColourMapping, ColourRole, MarkerKind, PlotData, Projection2d, Scene,
};
use crate::app::tui::layout::{split_into_grid, strip_border};
use crate::cache::{ArcKey, Cached};
use crate::cluster::{Algorithm, FittedModel, Hyperparameters, RunConfig};
use crate::dataset::Dataset;
use crate::metrics::{compute_adjusted_rand_index, count_label_pairs, match_clusters};
use crate::numeric::{ExactClusterSums, PENDING, UNKNOWN, count_cluster_sizes, random};
use crate::parallel::Parallel;
use crate::pipeline::Strictness;
use crate::settings::{PinnedResult, PlotSettings, Settings};
use crate::table::{Reading, RowId, Table};
use crate::text::format_count;
use crate::timeline::{Position, Timeline};

/// Sample size for the all-algorithms view, small enough for every fit to finish quickly.
const SAMPLE_SIZE: usize = 2000;
/// A subplot shows cluster numbers only if it has this many screen columns per cluster, and at most
/// `MAX_NUMBERED_CLUSTERS` clusters.
const MIN_COLUMNS_PER_NUMBER: usize = 4;
const MAX_NUMBERED_CLUSTERS: usize = 16;

/// One cluster label per point of a dataset.
struct Clustering {
    labels: Arc<Vec<u32>>,
    cluster_count: usize,
}

impl Clustering {
    fn from_timeline(run: &mut Timeline) -> Result<Self> {
        Ok(Self {
            labels: run.get_or_compute_labels()?,
            cluster_count: run.fitted_model().len(),
        })
    }
}

/// Builds the subplots of one view from their shared data and projection.
struct SubplotBuilder<'a> {
    data: &'a Dataset,
    projection: &'a Arc<Projection2d>,
    plot_settings: &'a PlotSettings,
    watch: &'a Watch,
}

impl SubplotBuilder<'_> {
    /// Plots the clusters with each one's number at its mean, regardless of the algorithm.
    fn build_scene(
        &self,
        Clustering {
            labels,
            cluster_count,
        }: &Clustering,
        cluster_colours: &ClusterColours,
        area: Rect,
    ) -> Result<Scene> {
        let plot_data = PlotData::from_labels(
            self.data,
            labels.clone(),
            FittedModel::from_centroids(ExactClusterSums::compute_means(
                &self.data.points,
                labels,
                *cluster_count,
            )),
        );
        let inner_area = strip_border(area);
        let canvas = Canvas {
            columns: inner_area.width.into(),
            lines: usize::from(inner_area.height).saturating_sub(1),
            includes_tick_labels: false,
            is_presentation_mode: false,
        };
        let plot_settings = PlotSettings {
            window: self.plot_settings.window,
            ..PlotSettings::default()
        };
        let cluster_colours =
            &cluster_colours.adapt_to_network(&plot_data.network, self.projection);
        let mut scene = Scene::new(
            &plot_data,
            self.projection,
            cluster_colours,
            &plot_settings,
            canvas,
            self.watch,
        )?;
        let sizes = count_cluster_sizes(labels, *cluster_count);
        let is_numbered = *cluster_count
            <= (usize::from(area.width) / MIN_COLUMNS_PER_NUMBER).min(MAX_NUMBERED_CLUSTERS);
        scene.markers.retain(|mark| {
            is_numbered && matches!(mark.kind, MarkerKind::Neuron { index, .. } if sizes[index] > 0)
        });
        scene.ticks = Default::default();
        Ok(scene)
    }
}

/// The labels of the pinned run.
struct BaselineLabels {
    /// Keyed by row origin, because either result may have added or deleted rows.
    labels: HashMap<RowId, u32>,
    cluster_count: usize,
}

#[derive(Default)]
pub(super) struct BaselineCache(Cached<(ArcKey<Table>, PinnedResult), BaselineLabels>);

/// Returns the `RowId` of each used row, in point order, or an empty list if `data` has no source
/// table.
fn collect_row_ids(data: &Dataset) -> Vec<RowId> {
    let collect_from_table = |table: &Table| {
        (0..data.rows_used())
            .map(|point| table.row_id(data.used.row(point)))
            .collect()
    };
    data.selection()
        .map_or_else(Vec::new, |selection| collect_from_table(&selection.table))
}

impl BaselineCache {
    /// Returns the pinned result's labels for the current rows. Rows that it lacks are `PENDING`.
    fn compute_clustering(
        &mut self,
        baseline: &PinnedResult,
        context: &mut ViewContext,
    ) -> Result<Clustering> {
        let ViewContext {
            job,
            pipeline,
            watch,
            ..
        } = context;
        let table = pipeline.load_table(&job.source, &job.settings.reading, watch)?;
        let baseline_labels =
            self.0
                .get_or_try_insert((ArcKey::new(&table), baseline.clone()), || {
                    let mut run = pipeline.fork().create_run(
                        &table,
                        &baseline.settings,
                        Strictness::Lenient,
                        watch,
                    )?;
                    run.timeline.seek(baseline.position)?;
                    let Clustering {
                        labels,
                        cluster_count,
                    } = Clustering::from_timeline(&mut run.timeline)?;
                    Result::<_>::Ok(BaselineLabels {
                        labels: collect_row_ids(run.dataset())
                            .into_iter()
                            .zip(labels.iter().copied())
                            .collect(),
                        cluster_count,
                    })
                })?;
        let label = |row: RowId| baseline_labels.labels.get(&row).copied().unwrap_or(PENDING);
        Ok(Clustering {
            labels: Arc::new(
                collect_row_ids(&context.plan.data)
                    .into_iter()
                    .map(label)
                    .collect(),
            ),
            cluster_count: baseline_labels.cluster_count,
        })
    }

    /// Builds three subplots: the pinned result, the current result, and the rows that changed
    /// cluster.
    pub fn build_comparison(
        &mut self,
        baseline: &PinnedResult,
        context: &mut ViewContext,
    ) -> Result<Vec<Subplot>> {
        let old = self.compute_clustering(baseline, context)?;
        let new = Clustering::from_timeline(&mut context.run.timeline)?;
        let ViewContext {
            request,
            plan,
            projection,
            cluster_colours,
            watch,
            ..
        } = context;
        let state = &request.state;
        let builder = SubplotBuilder {
            data: &plan.data,
            projection,
            plot_settings: &state.settings.plot_settings,
            watch,
        };
        let areas = split_into_grid(request.view_area, 3);

        let moved_flags = flag_moved_rows(&old, &new);
        let moved_count = moved_flags.iter().sum::<u32>() as usize;
        let mut changes = builder.build_scene(
            &Clustering {
                labels: new.labels.clone(),
                cluster_count: 0,
            },
            cluster_colours,
            areas[2],
        )?;
        let colouring = ColourMapping {
            codes: Arc::new(moved_flags),
            colour_roles: vec![ColourRole::Faint, ColourRole::Bad],
            legend: Vec::new(),
        };
        changes.recolour(&colouring, |_| true);
        Ok(vec![
            Subplot {
                title: format!("Pinned: {}", format_count(old.cluster_count, "cluster")),
                note: describe_settings(&baseline.settings, baseline.position),
                scene: Some(builder.build_scene(
                    &old,
                    &cluster_colours.carry_over_colours(
                        &new.labels,
                        &old.labels,
                        old.cluster_count,
                    ),
                    areas[0],
                )?),
            },
            Subplot {
                title: format!("Now: {}", format_count(new.cluster_count, "cluster")),
                note: describe_settings(&state.settings.without_inapplicable(), state.position),
                scene: Some(builder.build_scene(&new, cluster_colours, areas[1])?),
            },
            Subplot {
                title: format!("{} moved", format_count(moved_count, "row")),
                note: format!(
                    "adjusted Rand {:.2}",
                    compute_adjusted_rand_index(&count_label_pairs(&old.labels, &new.labels))
                ),
                scene: Some(changes),
            },
        ])
    }
}

/// Returns 1 for each row whose new cluster is not matched to its old cluster, and 0 for the rest.
fn flag_moved_rows(old: &Clustering, new: &Clustering) -> Vec<u32> {
    let matches = match_clusters(&old.labels, &new.labels, new.cluster_count);
    let has_moved = |(&old, &new): (&u32, &u32)| match matches.get(new as usize) {
        _ if old == PENDING || new == PENDING => false,
        Some(matched) => *matched != Some(old),
        None => old != UNKNOWN,
    };
    old.labels
        .iter()
        .zip(new.labels.iter())
        .map(has_moved)
        .map(u32::from)
        .collect()
}

/// Formats the algorithm's name and the flags that affect its result.
fn describe_settings(settings: &Settings, position: Position) -> String {
    let remaining_settings = Settings {
        algorithm: None,
        edits: None,
        reading: Reading::default(),
        ..settings.without_display()
    };
    let name = settings.algorithm.map(Algorithm::name).unwrap_or_default();
    format!("{name} {}", remaining_settings.format_flags(position))
        .trim()
        .into()
}

/// Fits every algorithm to a sample with the shared settings, and builds one subplot for each.
/// Algorithms that take k use the current k.
pub(super) fn compare_all_algorithms(context: &mut ViewContext) -> Result<Vec<Subplot>> {
    let ViewContext {
        request,
        plan,
        run,
        cluster_colours,
        pipeline,
        watch,
        ..
    } = context;
    let settings = &request.state.settings;
    let rows = random::sample_indices(plan.data.rows_used(), SAMPLE_SIZE, 0);
    let sample = plan.data.subset(&rows);
    let labels = run.timeline.get_or_compute_labels()?;
    let current_labels: Vec<u32> = rows.iter().map(|&row| labels[row]).collect();
    let projection = Arc::new(Projection2d::new(
        &sample,
        &settings.plot_settings,
        Some(&current_labels),
        watch,
    )?);
    let builder = SubplotBuilder {
        data: &sample,
        projection: &projection,
        plot_settings: &settings.plot_settings,
        watch,
    };
    let k = match run.timeline.config.hyperparameters {
        Hyperparameters {
            k: Some(k),
            grid: None,
            ..
        } => k,
        _ => pipeline.sweep_k(plan, watch)?.best,
    };
    let Hyperparameters { rho, seed, .. } = settings.hyperparameters;
    let hyperparameters = Hyperparameters {
        k: Some(sample.points.count_distinct_rows(k)),
        rho,
        seed,
        ..Hyperparameters::default()
    };
    let sample_note = if rows.len() < plan.data.rows_used() {
        " sampled"
    } else {
        ""
    };
    let build_subplot = |(&algorithm, area): (&Algorithm, Rect)| {
        let preprocessing = algorithm.preprocessing_config(settings.scale);
        let data = sample.rescale(preprocessing, watch)?;
        let clustering = match Timeline::run_to_end(
            RunConfig {
                algorithm,
                hyperparameters: hyperparameters.clone(),
                preprocessing,
                data,
                initial_weights: None,
            },
            watch,
        ) {
            Ok(mut run) => Clustering::from_timeline(&mut run)?,
            Err(error) => {
                return Ok(Subplot {
                    title: algorithm.to_string(),
                    note: DisplayError::from_error(error.into())?.message,
                    scene: None,
                });
            }
        };
        let agreement = sample.class_labels().map(|class| {
            format!(
                "ARI {:.2}",
                compute_adjusted_rand_index(&count_label_pairs(&clustering.labels, &class.codes))
            )
        });
        Ok(Subplot {
            title: format!("{algorithm}: {}", clustering.cluster_count),
            note: agreement.unwrap_or_default() + sample_note,
            scene: Some(builder.build_scene(
                &clustering,
                &cluster_colours.carry_over_colours(
                    &current_labels,
                    &clustering.labels,
                    clustering.cluster_count,
                ),
                area,
            )?),
        })
    };
    Algorithm::ALL
        .iter()
        .zip(split_into_grid(request.view_area, Algorithm::ALL.len()))
        .try_par_map(build_subplot)
}
