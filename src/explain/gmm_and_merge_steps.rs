//! Log messages and calculations for the EM steps of `mixture` and for merging on a neighbour
//! graph.

use crate::cluster::Bridge;
use crate::text::{
    format_count, format_list, format_number, format_percentage, format_significant,
    format_thousands,
};

/// Maximum mixture weights or responsibilities in a message or on a line of a calculation.
const MAX_LISTED_WEIGHTS: usize = 6;

fn format_percentages(fractions: &[f64]) -> String {
    format_list(
        fractions.iter().copied().map(format_percentage),
        MAX_LISTED_WEIGHTS,
    )
}

pub(super) fn describe_initialisation(prototype_count: usize, is_given: bool) -> String {
    if is_given {
        format!(
            "{} move to the means of their nearest rows",
            format_count(prototype_count, "given prototype")
        )
    } else {
        format!(
            "k-means initialises {}",
            format_count(prototype_count, "prototype")
        )
    }
}

/// Describes an E step. `log_likelihood` is the mean per row, and `uncertain_count` counts the rows
/// whose responsibilities are all below 0.9.
pub(super) fn describe_e_step(
    log_likelihood: f64,
    row_count: usize,
    uncertain_count: usize,
) -> String {
    format!(
        "E-step on {}, {} with no responsibility of 0.9 or more; mean log-likelihood {}",
        format_count(row_count, "row"),
        format_thousands(uncertain_count),
        format_significant(log_likelihood, 4)
    )
}

/// Returns the responsibility formula and the largest `responsibilities` of the most uncertain row,
/// whose display name is `row`.
pub(super) fn build_e_step_calculation(row: &str, responsibilities: &[f64]) -> Vec<String> {
    let mut ranked: Vec<(usize, f64)> = responsibilities.iter().copied().enumerate().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let terms = ranked
        .iter()
        .take(MAX_LISTED_WEIGHTS)
        .map(|(component, responsibility)| format!("r{} = {responsibility:.3}", component + 1));
    vec![
        "responsibility r = π·N(x | μ, Σ), normalised over all components".into(),
        format!(
            "{row} is the most uncertain: {}",
            Vec::from_iter(terms).join(", ")
        ),
    ]
}

pub(super) fn describe_m_step(weights: &[f64]) -> String {
    format!(
        "M-step: the means and covariances are re-estimated; weights {}",
        format_percentages(weights)
    )
}

pub(super) fn build_m_step_calculation(weights: &[f64]) -> Vec<String> {
    vec![
        "π = Σ r / n, μ = Σ r·x / Σ r, covariance = Σ r·(x − μ)(x − μ)' / Σ r, with shrinkage"
            .into(),
        format!("π = {}", format_percentages(weights)),
    ]
}

pub(super) fn describe_graph(
    neuron_count: usize,
    link_count: usize,
    neighbour_count: usize,
) -> String {
    format!(
        "mutual {}-nearest neighbours give {} between {}",
        format_thousands(neighbour_count),
        format_count(link_count, "link"),
        format_count(neuron_count, "prototype")
    )
}

pub(super) fn describe_small_cluster_merge(cluster_count: usize, min_rows: usize) -> String {
    format!(
        "the prototypes merge into {} of at least {}",
        format_count(cluster_count, "cluster"),
        format_count(min_rows, "row")
    )
}

/// Describes the merge of two clusters. `bridge` is `None` if they have no significant link.
pub(super) fn describe_merge([first, second]: [usize; 2], bridge: Option<Bridge>) -> String {
    let pair = format!("{} and {} merge", first + 1, second + 1);
    match bridge {
        Some(bridge) if bridge.is_bottleneck() => format!(
            "{pair} across a bottleneck, to leave k clusters: {}",
            describe_link_strength(bridge)
        ),
        Some(bridge) => format!("{pair}: {}", describe_link_strength(bridge)),
        None => format!("{pair} with no link, to leave k clusters"),
    }
}

/// Describes why two clusters stay separate. `bridge` is `None` if they have no significant link.
pub(super) fn describe_cut([first, second]: [usize; 2], bridge: Option<Bridge>) -> String {
    let pair = format!("{} and {}", first + 1, second + 1);
    match bridge {
        Some(bridge) if bridge.is_bottleneck() => {
            format!(
                "{pair} are cut at a bottleneck: {}",
                describe_link_strength(bridge)
            )
        }
        Some(bridge) => format!(
            "{pair} are cut with no bottleneck, to leave k clusters: {}",
            describe_link_strength(bridge)
        ),
        None => format!("{pair} stay separate"),
    }
}

fn describe_link_strength(bridge: Bridge) -> String {
    let link = format!("link strength {}", format_significant(bridge.strength, 3));
    // A single prototype has no links inside it.
    if bridge.inside > 0.0 {
        format!(
            "{link} against {} within a cluster",
            format_significant(bridge.inside, 3)
        )
    } else {
        link
    }
}

pub(super) fn build_bottleneck_calculation(bridge: Option<Bridge>) -> Vec<String> {
    let formula =
        "a bottleneck is a link below a threshold, a fraction of the within-cluster strength";
    let numbers = match bridge {
        Some(
            bridge @ Bridge {
                strength,
                inside,
                needed,
            },
        ) => {
            let sign = if bridge.is_bottleneck() { '<' } else { '≥' };
            format!(
                "link {} {sign} threshold {}; within-cluster strength {}",
                format_number(strength),
                format_number(needed),
                format_number(inside)
            )
        }
        None => "the two clusters have no significant link".into(),
    };
    vec![formula.into(), numbers]
}
