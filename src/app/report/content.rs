//! Builds the content of a report, independent of the output format.

use ratatui::layout::Rect;

use crate::app::error::{Error, Result};
use crate::app::error_hints;
use crate::app::plot::{ClusterColours, Figure, Projection2d, Theme, svg};
use crate::app::state::State;
use crate::app::terminal::{AnsiWriter, Capabilities, ColourDepth};
use crate::dataset::Dataset;
use crate::explain;
use crate::explain::{HeatmapDetail, Line, SummaryBuilder, build_entry, report};
use crate::pipeline::Run;
use crate::profile::{Cluster, Profile};
use crate::settings::{Key, PlaneChoice, PlotSettings, Settings};
use crate::text::{format_count, format_percentage, format_thousands};

/// Maximum number of members listed per cluster. The labelled table has all of them.
const MAX_LISTED_MEMBERS: usize = 300;
/// Maximum number of outliers listed.
const MAX_LISTED_OUTLIERS: usize = 20;
/// The size of the text plot, which fits a Markdown code block.
const TEXT_PLOT_AREA: Rect = Rect::new(0, 0, 80, 26);

pub(crate) struct Report {
    pub(super) title: String,
    /// A one-line summary of the rows and features.
    pub(super) dataset_summary: String,
    pub(super) headline: String,
    pub(super) rationale: String,
    pub(super) svg: String,
    pub(super) text_plot: Vec<String>,
    pub(super) cluster_colours: ClusterColours,
    pub(super) clusters: Vec<ClusterSummary>,
    /// Each section begins with its heading.
    pub(super) sections: Vec<Vec<Line>>,
    pub(super) command: String,
}

pub(super) struct ClusterSummary {
    /// The cluster index, 0-based.
    pub index: usize,
    pub title: String,
    /// `123 rows, 36%`
    pub size: String,
    pub sentences: Vec<String>,
    pub members: String,
}

impl Report {
    pub fn new(state: &State, run: &mut Run, profile: &Profile) -> Result<Self> {
        let labels = run.timeline.get_or_compute_labels()?;
        let needs_separating_axes =
            Projection2d::should_use_separating_axes(run.dataset(), &labels, &run.timeline.watch)?;
        let plot_settings = PlotSettings {
            plane: needs_separating_axes.then_some(PlaneChoice::Groups),
            ..PlotSettings::default()
        };
        let mut build_figure = |canvas| {
            Figure::new(
                run,
                &state.source,
                &plot_settings,
                &ClusterColours::default(),
                canvas,
            )
        };
        let text_figure = build_figure(Figure::compute_canvas(TEXT_PLOT_AREA))?;
        let svg_figure = build_figure(svg::CANVAS)?;
        let mut svg = Vec::new();
        svg::write_scene(
            &mut svg,
            &svg_figure.scene,
            "",
            &svg_figure.scene.projection.format_description(),
        )
        .map_err(Error::io("draw the plot"))?;
        let monochrome_theme = Theme::new(
            Capabilities {
                colour_depth: ColourDepth::None,
                ..Capabilities::ALL
            },
            &Settings::new(),
        );

        let data = run.dataset();
        let names = &run.cluster_names();
        let summary = SummaryBuilder {
            run: &run.timeline,
            sweep: run.sweep(),
            profile,
            names,
        };
        let summarise_cluster = |cluster: &Cluster| ClusterSummary {
            index: cluster.id - 1,
            title: names
                .get(cluster.id)
                .map_or(format!("Cluster {}", cluster.id), |_| {
                    explain::format_cluster_title(names, cluster.id)
                }),
            size: format!(
                "{}, {}",
                format_count(cluster.size, "row"),
                format_percentage(cluster.size as f64 / labels.len() as f64)
            ),
            sentences: summary
                .describe_cluster(cluster)
                .iter()
                .map(|sentence| capitalise_first(sentence))
                .collect(),
            members: format_members(data, &labels, cluster),
        };
        let with_heading =
            |heading: &str, lines: Vec<Line>| [vec![Line::Heading(heading.into())], lines].concat();
        let sections = [
            with_heading(
                "The clusters, feature by feature",
                [
                    summary.build_heat_map(HeatmapDetail::Brief),
                    Vec::from_iter(summary.build_omitted_note()),
                ]
                .concat(),
            ),
            summary.build_quartile_table(),
            summary.build_outlier_section(MAX_LISTED_OUTLIERS),
            report::build_agreement_section(data, profile, names),
            with_heading(
                "Preprocessing",
                describe_preprocessing(data, &state.settings),
            ),
            report::build_result_section(&run.timeline, run.sweep(), profile),
            report::build_quality_section(profile),
        ];
        let k_sweep = run.sweep().filter(|_| !state.settings.is_set(Key::K));
        let non_empty_count = profile
            .clusters
            .iter()
            .filter(|cluster| cluster.size > 0)
            .count();
        Ok(Self {
            title: state.source.title(),
            dataset_summary: report::describe_dataset(
                data,
                run.timeline.config.preprocessing.to_scaling(),
            ),
            headline: capitalise_first(&explain::format_short_verdict(
                profile.evidence,
                non_empty_count,
                k_sweep,
            )),
            rationale: capitalise_first(explain::describe_evidence(profile.evidence)) + ".",
            svg: String::from_utf8_lossy(&svg).into(),
            text_plot: AnsiWriter::encode_buffer(
                &text_figure.render_cells(monochrome_theme, TEXT_PLOT_AREA),
                false,
            ),
            cluster_colours: svg_figure.cluster_colours,
            clusters: summary
                .described_clusters()
                .map(summarise_cluster)
                .collect(),
            sections: sections
                .into_iter()
                .filter(|section| !section.is_empty())
                .collect(),
            command: state
                .with_sweep_choice(run.sweep())
                .format_fit_command_line(),
        })
    }
}

fn capitalise_first(sentence: &str) -> String {
    let mut characters = sentence.chars();
    characters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(characters)
        .collect()
}

/// Lists the row filters, the treatment of each column, and the dataset's notes.
fn describe_preprocessing(data: &Dataset, settings: &Settings) -> Vec<Line> {
    let filter_settings = [
        (Key::Within, "within cluster"),
        (Key::Where, "only where"),
        (Key::Aside, "rows excluded"),
    ];
    let filter_entries = filter_settings
        .into_iter()
        .filter_map(|(key, label)| Some(build_entry(label, settings.get(key)?)));
    let notes = error_hints::format_notes(data)
        .into_iter()
        .map(|note| build_entry("note", note));
    filter_entries
        .chain(report::build_columns_section(data))
        .chain(notes)
        .collect()
}

/// Lists the rows of `cluster` in table order, by name or else by row number.
fn format_members(data: &Dataset, labels: &[u32], cluster: &Cluster) -> String {
    let points = (0..labels.len()).filter(|&point| labels[point] as usize == cluster.id - 1);
    let rows = points
        .take(MAX_LISTED_MEMBERS)
        .map(|point| data.used.row(point));
    let has_names = data
        .selection()
        .is_some_and(|selection| selection.row_name_column.is_some());
    let mut list = match has_names {
        true => {
            Vec::from_iter(rows.map(|row| data.row_name(row).unwrap_or(format!("row {}", row + 1))))
                .join(" · ")
        }
        false => format!(
            "Rows {}",
            Vec::from_iter(rows.map(|row| (row + 1).to_string())).join(", ")
        ),
    };
    if cluster.size > MAX_LISTED_MEMBERS {
        list += &format!(
            ", and {} more in the labelled table",
            format_thousands(cluster.size - MAX_LISTED_MEMBERS)
        );
    }
    list
}
