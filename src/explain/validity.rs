//! Describes model selection and cluster validity.

use crate::profile::Profile;
use crate::selection::{Alternative, Because, Evidence, Standing, Structure, Sweep};
use crate::text::{format_count, format_list, format_thousands};

/// Maximum neighbouring clusters listed in a sentence.
const MAX_LISTED_NEIGHBOURS: usize = 4;

/// The verdict of a sweep and its selected k or ρ, in one line.
pub(crate) fn format_sweep_verdict(sweep: &Sweep) -> String {
    let clusters = format_count(sweep.best, "cluster");
    match (sweep.structure, sweep.rho) {
        (_, None) if sweep.evidence == Evidence::FewRows => {
            format!("too few rows to judge: k = {} fits best", sweep.best)
        }
        (Structure::None, None) => format!("no clusters: k = {} is only a partition", sweep.best),
        (Structure::None, Some(rho)) => {
            format!(
                "no clusters: ρ = {rho} only partitions the rows into {}",
                sweep.best
            )
        }
        (structure, Some(rho)) => {
            format!(
                "{}: ρ = {rho} fits best, with {clusters}",
                get_structure_label(structure)
            )
        }
        (structure, None) if sweep.runner_up == sweep.best => {
            format!("{}: k = {}", get_structure_label(structure), sweep.best)
        }
        (structure, None) => {
            format!(
                "{}: k = {} fits best, then {}",
                get_structure_label(structure),
                sweep.best,
                sweep.runner_up
            )
        }
    }
}

/// A short verdict on a result with `cluster_count` clusters. `sweep` is the sweep that selected
/// that number, if any.
pub(crate) fn format_short_verdict(
    evidence: Evidence,
    cluster_count: usize,
    sweep: Option<&Sweep>,
) -> String {
    let runner_up = sweep
        .map(|sweep| sweep.runner_up)
        .filter(|other| *other != cluster_count);
    match (evidence.structure(), runner_up) {
        _ if evidence == Evidence::FewRows => "too few rows to judge".into(),
        _ if evidence == Evidence::OneCloud => "no clusters: unimodal".into(),
        (Structure::None, _) => "no clusters".into(),
        (Structure::Weak, Some(other)) => format!("weak clusters: {cluster_count}, or {other}"),
        (structure, _) => format!("{}: {cluster_count}", get_structure_label(structure)),
    }
}

fn get_structure_label(structure: Structure) -> &'static str {
    match structure {
        Structure::Clear => "clear clusters",
        Structure::Weak => "weak clusters",
        Structure::None => "no clusters",
    }
}

/// The verdict on a result, with its evidence.
pub(super) fn format_verdict_with_evidence(evidence: Evidence) -> String {
    if evidence == Evidence::FewRows {
        return format!("none: {}", describe_evidence(evidence));
    }
    let warning = if evidence.structure() == Structure::None {
        "; what follows is only a partition"
    } else {
        ""
    };
    format!(
        "{}: {}{warning}",
        get_structure_label(evidence.structure()),
        describe_evidence(evidence)
    )
}

/// Warnings about a result: at present, only that the data has no cluster structure.
pub(crate) fn list_warnings(profile: &Profile) -> Vec<String> {
    let has_no_structure = profile.structure == Structure::None;
    Vec::from_iter(has_no_structure.then(|| format_verdict_with_evidence(profile.evidence)))
}

/// The evidence for a sweep's verdict, with the sample size if it used a sample.
pub(crate) fn describe_sweep_evidence(sweep: &Sweep) -> String {
    format!(
        "{}{}",
        describe_evidence(sweep.evidence),
        format_sample_suffix(sweep.sample)
    )
}

pub(crate) fn describe_evidence(evidence: Evidence) -> &'static str {
    match evidence {
        Evidence::Valleys => "low-density regions separate every pair",
        Evidence::SomeValleys => "the density dips only slightly, or only between some pairs",
        Evidence::Crowding => {
            "the silhouette exceeds that of a null model, but no low-density region separates them"
        }
        Evidence::OtherGroups => {
            "the data shows cluster structure, but this partition does not follow it"
        }
        Evidence::Patterns => "the categorical features are strongly associated, in a few patterns",
        Evidence::Relations => "the categorical features are only weakly associated",
        Evidence::Unrelated => "the categorical features are associated no more than by chance",
        Evidence::OneCloud => "the data appears unimodal",
        Evidence::FewRows => "there are too few rows to distinguish clusters from chance",
    }
}

/// The algorithm that a sweep selected and the reason, if it selected one.
pub(crate) fn describe_algorithm_choice(sweep: &Sweep) -> Option<String> {
    let reason = match sweep.because? {
        Because::Round => "spherical clusters fit the data as well as any",
        Because::Stretched => {
            "the clusters are elongated or unequal, and spherical ones would split them"
        }
        Because::Winding => "the clusters have shapes that no sphere or Gaussian fits",
        Because::NoGroups => "it is the simplest way to partition data that has no clusters",
        Because::FewRows => "there are too few rows to estimate cluster shapes",
        Because::Categories => "cluster shape does not apply to categorical data",
        Because::Count => "cluster shapes are uninformative at this k",
    };
    Some(format!("{}, as {reason}", sweep.algorithm))
}

/// For each candidate algorithm, how many of its clusters are separated from the others. `None` if
/// there was only one candidate.
pub(crate) fn describe_alternatives(sweep: &Sweep) -> Option<String> {
    let format_item =
        |&Alternative {
             algorithm, k, real, ..
         }: &Alternative| { format!("{algorithm}: {real} of {k} clusters separated") };
    let descriptions: Vec<String> = sweep.alternatives.iter().map(format_item).collect();
    (descriptions.len() > 1).then(|| descriptions.join("; "))
}

/// Describes a cluster's separation from the others, as a sentence without its full stop.
pub(super) fn describe_separation(separation: &Standing) -> String {
    let format_clusters = |clusters: &[usize]| {
        let noun = if clusters.len() == 1 {
            "cluster"
        } else {
            "clusters"
        };
        format!(
            "{noun} {}",
            format_list(
                clusters.iter().map(ToString::to_string),
                MAX_LISTED_NEIGHBOURS
            )
        )
    };
    match separation {
        Standing::Apart => "Isolated from the other clusters".into(),
        Standing::Touches(others) => format!("Touches or overlaps {}", format_clusters(others)),
        Standing::Cut(others) => format!("Not separated from {}", format_clusters(others)),
    }
}

/// A clause with the sample size, for a metric computed on a sample. Empty for `None`.
pub(super) fn format_sample_suffix(sample_size: Option<usize>) -> String {
    sample_size.map_or(String::new(), |sample_size| {
        format!(", on a sample of {} rows", format_thousands(sample_size))
    })
}
