//! A plot of a run with its title and caption, shared by `alike plot` and the explorer's export.

use std::io::{self, Write};
use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};

use super::axes::ProjectionKind;
use super::buffer_writer::BufferWriter;
use super::cluster_colours::ClusterColours;
use super::palette::ColourRole;
use super::plot_data::{PlotData, scale_probe};
use super::plot_layout::Canvas;
use super::projection::Projection2d;
use super::scene::Scene;
use super::theme::Theme;
use super::{svg, terminal};
use crate::app::error::Result;
use crate::explain;
use crate::explain::EventFormatter;
use crate::numeric::UNKNOWN;
use crate::outliers::CategoryBoxes;
use crate::pipeline::Run;
use crate::settings::PlotSettings;
use crate::table::Source;
use crate::timeline::Timeline;

pub(crate) struct Figure {
    pub scene: Scene,
    pub title: String,
    pub caption: String,
    pub cluster_colours: ClusterColours,
}

impl Figure {
    /// Plots the run at its current step. If the run has stopped, also computes the outliers in
    /// order to label them.
    pub fn new(
        Run {
            timeline: run,
            outlier_detector,
            ..
        }: &mut Run,
        source: &Source,
        plot_settings: &PlotSettings,
        cluster_colours: &ClusterColours,
        canvas: Canvas,
    ) -> Result<Self> {
        let step = run.step();
        let watch = run.watch.clone();
        let mut caption = build_caption(run, plot_settings)?;
        let title = format!(
            "{} on {}, step {step}",
            run.config.algorithm,
            source.title()
        );
        let outliers = run
            .stop_reason()
            .map(|_| outlier_detector.get_outliers(&watch))
            .transpose()?;
        let plot_data = PlotData {
            outliers,
            ..PlotData::from_timeline(run)?
        };
        let projection = Arc::new(Projection2d::new(
            plot_data.data,
            plot_settings,
            Some(&plot_data.labels),
            &watch,
        )?);
        if projection.kind == ProjectionKind::ClusterSeparation {
            caption += "; on the plane that best separates the clusters";
        }
        let cluster_colours = cluster_colours.adapt_to_network(&plot_data.network, &projection);
        let scene = Scene::new(
            &plot_data,
            &projection,
            &cluster_colours,
            plot_settings,
            canvas,
            &watch,
        )?;
        Ok(Self {
            scene,
            title,
            caption,
            cluster_colours,
        })
    }

    /// Returns the canvas that fits inside a border around `area`.
    pub fn compute_canvas(area: Rect) -> Canvas {
        let inside = area.inner(Margin::new(1, 1));
        Canvas {
            columns: inside.width.into(),
            lines: inside.height.into(),
            includes_tick_labels: true,
            is_presentation_mode: false,
        }
    }

    /// Renders the figure with its border. The figure must have been built on the
    /// [canvas](Self::compute_canvas) for `area`.
    pub fn render_cells(&self, theme: Theme, area: Rect) -> Buffer {
        /// Columns of the top border taken by corners, spaces and the dot between the titles.
        const TITLE_OVERHEAD_COLUMNS: usize = 7;
        let fits = |subtitle: &str| {
            theme.measure_width(&self.title)
                + theme.measure_width(subtitle)
                + TITLE_OVERHEAD_COLUMNS
                <= area.width.into()
        };
        let heading = [
            (self.title.clone(), theme.bold_style(ColourRole::Default)),
            theme.make_span(
                format!(" · {}", self.scene.format_title(fits)),
                ColourRole::Default,
            ),
        ];
        let mut buffer = Buffer::empty(area);
        let mut writer = BufferWriter {
            buffer: &mut buffer,
            theme,
        };
        writer.draw_border(area);
        writer.write_border_title(area, 0, &heading, false);
        writer.write_border_title(
            area,
            usize::from(area.height) - 1,
            &terminal::build_legend(theme, &self.scene),
            false,
        );
        terminal::draw_scene(
            &mut writer,
            &self.scene,
            area.inner(Margin::new(1, 1)),
            None,
        );
        writer.apply_ascii_fallback();
        buffer
    }

    /// Writes the figure as SVG. It must have been built on [`svg::CANVAS`].
    pub fn write_svg(&self, out: &mut dyn Write) -> io::Result<()> {
        svg::write_scene(out, &self.scene, &self.title, &self.caption)
    }
}

/// Describes the stop reason or the last step, followed by the classification of the probe, if any.
fn build_caption(run: &mut Timeline, plot_settings: &PlotSettings) -> Result<String> {
    let mut caption = match run.stop_reason() {
        Some(stop) => explain::describe_stop_reason(stop, run.status().epoch_count),
        None => describe_last_step(run)?,
    };
    if let Some(probe) = scale_probe(run.data(), plot_settings)?
        && let Some(response) = run.fitted_model().compute_activation(&probe)
    {
        caption += &format!(
            "; the probe: {}",
            explain::format_prediction(response.label)
        );
        if response.label == UNKNOWN
            && let Some(cell) = CategoryBoxes::from_network(&run.fitted_model())
                .explain_row(&probe, run.data().features())
        {
            caption += &format!(", for {cell}");
        }
    }
    Ok(caption)
}

/// Returns the phase and description of the most recent step, replaying it to recover its event.
fn describe_last_step(run: &mut Timeline) -> Result<String> {
    let step = run.step();
    run.replay_events(step..=step)?;
    Ok(match run.get_event(step) {
        Some(event) => format!(
            "{}: {}",
            event.phase(),
            EventFormatter::new(run.data()).describe_event(event)
        ),
        None => "before any step".into(),
    })
}
