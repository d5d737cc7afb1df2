//! Computes and caches the data for the open view.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::compare;
use super::context::ViewContext;
use super::request::Job;
use super::snapshot::{Bitmap, Bitmaps, Subplot, ViewData, are_rgb_channels};
use super::som_view::SomViewData;
use crate::app::error::Result;
use crate::app::plot;
use crate::cache::{ArcKey, Cached};
use crate::explain::{Calculation, EventFormatter, HeatmapDetail, SummaryBuilder};
use crate::numeric::random;
use crate::profile::Profile;
use crate::settings::{PinnedResult, PlotSettings, View};
use crate::table::{ColumnSummary, Table};

const HISTOGRAM_BINS: usize = 12;
/// Maximum rows in the bitmap view, which is more than a large screen can show.
const MAX_BITMAPS: usize = 200;
/// Maximum total values in those rows, since each snapshot copies them.
const MAX_PIXELS: usize = 200_000;
#[derive(PartialEq)]
struct SubplotsKey {
    job: Job,
    /// The current step and the baseline that it is compared with. `None` for the all-algorithms
    /// view, where every run goes to its end.
    comparison: Option<(u64, PinnedResult)>,
    plot_settings: PlotSettings,
    area: Rect,
}

#[derive(Default)]
pub(super) struct ViewCache {
    profile: Cached<(Job, u64), Profile>,
    som_view_data: Cached<(Job, u64), Option<Arc<SomViewData>>>,
    column_summaries: Cached<ArcKey<Table>, Vec<ColumnSummary>>,
    baseline: compare::BaselineCache,
    subplots: Cached<SubplotsKey, Vec<Subplot>>,
}

impl ViewCache {
    /// Computes the data for the columns view, the only view that needs no run.
    pub fn summarise_columns(&mut self, table: &Arc<Table>) -> Result<ViewData> {
        self.column_summaries
            .get_or_try_insert(ArcKey::new(table), || {
                Ok(table.summarise_columns(HISTOGRAM_BINS))
            })
            .map(ViewData::Columns)
    }

    /// Returns the data for the open view, from the cache where possible, or `ViewData::None` if
    /// the view needs none or has nothing to show.
    pub fn compute_view_data(&mut self, context: &mut ViewContext) -> Result<ViewData> {
        let request = context.request;
        let settings = &request.state.settings;
        let data = &context.plan.data;
        let step = context.run.steps();
        let job = context.job;
        let timeline = &context.run.timeline;
        let subplots_key = |comparison| SubplotsKey {
            job: job.clone(),
            comparison,
            plot_settings: settings.plot_settings.clone(),
            area: request.view_area,
        };
        Ok(match settings.view() {
            View::Plot | View::Network => ViewData::None,
            View::Columns => self.summarise_columns(context.table)?,
            View::Sweep => ViewData::Sweep(context.pipeline.sweep(context.plan, context.watch)?),
            View::Profile => {
                let profile = self
                    .profile
                    .get_or_try_insert((job.clone(), step), || context.run.profile())?;
                let run = &*context.run;
                let builder = SummaryBuilder {
                    run: &run.timeline,
                    sweep: run.sweep(),
                    profile: &profile,
                    names: &run.cluster_names(),
                };
                ViewData::Profile(Arc::new(
                    builder.build_summary_clusters_first(HeatmapDetail::Brief),
                ))
            }
            View::Odd => {
                ViewData::Outliers(context.run.outlier_detector.get_outliers(context.watch)?)
            }
            // An RGB map is drawn from its weights alone, and per-neuron data would delay each
            // animation frame.
            View::Map
                if request.animation_progress.is_some() && are_rgb_channels(data.features()) =>
            {
                ViewData::None
            }
            View::Map => {
                let compute_som_view = || {
                    SomViewData::compute(context).map(|som_view_data| som_view_data.map(Arc::new))
                };
                let som_view_data = self
                    .som_view_data
                    .get_or_try_insert((job.clone(), step), compute_som_view)?;
                Option::clone(&som_view_data).map_or(ViewData::None, ViewData::Map)
            }
            View::Why => ViewData::Explanation(timeline.get_event(step).map(|event| {
                (
                    event.phase(),
                    Calculation::from_event(&EventFormatter::new(data), event),
                )
            })),
            View::Bitmaps => {
                let presented_row = timeline
                    .current_event()
                    .and_then(|event| event.to_highlight().row);
                let row = plot::scale_probe(data, &settings.plot_settings)?
                    .or_else(|| Some(data.points.row(presented_row?).to_vec()));
                let displayed_row = row
                    .and_then(|row| Some((timeline.fitted_model().compute_activation(&row)?, row)));
                let labels = context.run.timeline.get_or_compute_labels()?;
                let count = (MAX_PIXELS / data.features().len()).clamp(1, MAX_BITMAPS);
                let points = random::sample_indices(labels.len(), count, 0).into_iter();
                let rows = points.map(|point| Bitmap {
                    point,
                    label: labels[point],
                    values: data.points.row(point).to_vec(),
                });
                ViewData::Bitmaps(Bitmaps {
                    displayed_row,
                    rows: rows.collect(),
                })
            }
            View::Compare => match settings.explorer.pin.as_deref() {
                Some(baseline) => {
                    let key = subplots_key(Some((step, baseline.clone())));
                    ViewData::Subplots(self.subplots.get_or_try_insert(key, || {
                        self.baseline.build_comparison(baseline, context)
                    })?)
                }
                None => ViewData::None,
            },
            View::All => {
                ViewData::Subplots(self.subplots.get_or_try_insert(subplots_key(None), || {
                    compare::compare_all_algorithms(context)
                })?)
            }
        })
    }
}
