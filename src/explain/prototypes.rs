//! Formats the neurons' weights as table cells.

use std::ops::Range;

use super::document::{Cell, CellStyle, Line};
use super::notation::format_bits;
use crate::cluster::FittedModel;
use crate::preprocess::{Feature, unscale_row};
use crate::profile::Profile;
use crate::text::format_thousands;
use crate::timeline::Timeline;

/// Formats a neuron's coordinates, its hyperbox ranges (Fuzzy ART), or its template in one cell
/// (ART1).
pub(crate) fn format_prototype_cells(
    network: &FittedModel,
    neuron: usize,
    features: &[Feature],
    columns: Range<usize>,
) -> Vec<String> {
    let format_values = |scaled: &[f64]| {
        features
            .iter()
            .zip(unscale_row(features, scaled))
            .skip(columns.start)
            .take(columns.len())
            .map(|(feature, value)| feature.format_value(value))
            .collect::<Vec<_>>()
    };
    match (network.compute_box(neuron), network.template(neuron)) {
        (Some((low, high)), _) => format_values(&low)
            .into_iter()
            .zip(format_values(&high))
            .map(|(low, high)| {
                if low == high {
                    low
                } else {
                    format!("{low} – {high}")
                }
            })
            .collect(),
        (None, Some(template)) => vec![format_bits(&template[columns.start.min(template.len())..])],
        (None, None) => format_values(network.weights.row(neuron)),
    }
}

/// Returns the feature names, or the single heading `template` if the prototypes are ART1 bit
/// patterns.
pub(crate) fn build_prototype_headings(network: &FittedModel, features: &[Feature]) -> Vec<String> {
    let is_template =
        network.len() > 0 && network.compute_box(0).is_none() && network.template(0).is_some();
    if is_template {
        vec!["template".into()]
    } else {
        features
            .iter()
            .map(|feature| feature.name.clone())
            .collect()
    }
}

/// The table of prototypes. Empty if they are centroids, which add little to the cluster
/// statistics.
pub(super) fn build_section(run: &Timeline, profile: &Profile) -> Vec<Line> {
    let network = run.fitted_model();
    if network.lattice.is_none()
        && (network.len() == 0 || network.compute_box(0).is_none() && network.template(0).is_none())
    {
        return Vec::new();
    }
    let features = run.data().features();
    let headings = ["cluster".into(), "rows".into()]
        .into_iter()
        .chain(build_prototype_headings(&network, features));
    let mut rows = vec![Vec::from_iter(
        headings.map(|name| Cell::number(name, CellStyle::Faint)),
    )];
    for cluster in profile
        .clusters
        .iter()
        .filter(|cluster| !cluster.spreads.is_empty())
    {
        let neuron = cluster.id - 1;
        let values = [format_thousands(cluster.size)]
            .into_iter()
            .chain(format_prototype_cells(
                &network,
                neuron,
                features,
                0..features.len(),
            ));
        let mut row = vec![Cell::number(
            cluster.id.to_string(),
            CellStyle::Cluster(neuron),
        )];
        row.extend(values.map(|value| Cell::number(value, CellStyle::Plain)));
        rows.push(row);
    }
    vec![Line::Heading("Prototypes".into()), Line::Table(rows)]
}
