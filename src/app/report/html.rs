//! Renders a report as a self-contained HTML page without scripts.

use maud::{Markup, PreEscaped, html};

use super::content::{ClusterSummary, Report};
use crate::app::html;
use crate::app::plot::{ClusterColours, background, format_hex_colour};
use crate::explain::{Cell, CellStyle, Line};
use crate::settings::Background;
use crate::text::escape_controls;

const STYLE: &str = include_str!("style.css");
/// A member list up to this length is expanded by default.
const MAX_EXPANDED_LIST_BYTES: usize = 600;

pub(super) fn render_html(report: &Report) -> String {
    let cluster_colours = &report.cluster_colours;
    let body = html! {
    header {
        p.faint { (escape_controls(&report.title)) " · " (report.dataset_summary) }
        h1 { (report.headline) }
        p { (report.rationale) }
    }
    // The SVG writer has already escaped the text.
    figure { (PreEscaped(&report.svg)) }
    div.groups { @for cluster in &report.clusters { (render_cluster(cluster, cluster_colours)) } }
    @for lines in &report.sections { section { (render_section(lines, cluster_colours)) } }
    section {
        h2 { "To reproduce it" }
        pre { (escape_controls(&report.command)) }
    }
    };
    html::render_document(&format!("Clusters in {}", report.title), STYLE, body)
}

fn format_cluster_colour(cluster_colours: &ClusterColours, cluster: usize) -> String {
    format_hex_colour(cluster_colours.get_colour_role(cluster as u32).to_rgb())
}

fn render_cluster(cluster: &ClusterSummary, cluster_colours: &ClusterColours) -> Markup {
    html! {
        article style={ "border-color: " (format_cluster_colour(cluster_colours, cluster.index)) } {
            h3 { (escape_controls(&cluster.title)) " " span.faint { (cluster.size) } }
            @for sentence in &cluster.sentences { p { (escape_controls(sentence)) } }
            details open[cluster.members.len() <= MAX_EXPANDED_LIST_BYTES] {
                summary { "Members" }
                p.faint { (escape_controls(&cluster.members)) }
            }
        }
    }
}

fn render_section(lines: &[Line], cluster_colours: &ClusterColours) -> Markup {
    html! {
        @for line in lines {
            @match line {
                Line::Heading(text) => h2 { (escape_controls(text)) },
                Line::Entry { label, text } => dl {
                    dt style=[build_inline_style(label.style, cluster_colours)] { (escape_controls(&label.text)) }
                    dd { (escape_controls(text)) }
                },
                Line::Table(rows) => div.wide { (render_table(rows, cluster_colours)) },
                Line::Note(text) => p.faint { (escape_controls(text)) },
                Line::Blank => {},
            }
        }
    }
}

fn render_table(rows: &[Vec<Cell>], cluster_colours: &ClusterColours) -> Markup {
    let content = |cell: &Cell| html! { (escape_controls(&cell.text)) @if !cell.suffix.is_empty() { " " small { (cell.suffix) } } };
    html! {
        table {
            @for (line, row) in rows.iter().enumerate() {
                tr {
                    @for (column, cell) in row.iter().enumerate() {
                        @if line == 0 || column == 0 {
                            th style=[build_inline_style(cell.style, cluster_colours)] { (content(cell)) }
                        } @else {
                            td style=[build_inline_style(cell.style, cluster_colours)] { (content(cell)) }
                        }
                    }
                }
            }
        }
    }
}

/// Returns the CSS declarations for a `style` attribute, or `None` if the cell needs none.
fn build_inline_style(look: CellStyle, cluster_colours: &ClusterColours) -> Option<String> {
    match look {
        CellStyle::Plain | CellStyle::Faint => None,
        CellStyle::Cluster(cluster) => Some(format!(
            "color: {}; font-weight: 700",
            format_cluster_colour(cluster_colours, cluster)
        )),
        CellStyle::Heat(z_score) => background::compute_heat_colour(z_score, Background::Light)
            .map(|rgb| format!("background: {}", format_hex_colour(Some(rgb)))),
        CellStyle::Outlier => Some("color: inherit; font-weight: 600".into()),
    }
}
