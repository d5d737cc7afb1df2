//! Builds the report sections on column roles, preprocessing, the verdict and quality metrics.

use super::display_names::format_cluster_title;
use super::document::{Cell, CellStyle, Line, build_entry};
use super::phrases::describe_stop_reason;
use super::preprocessing::describe_preprocessing_by_column;
use super::validity::{
    describe_algorithm_choice, describe_alternatives, describe_sweep_evidence,
    format_sample_suffix, format_sweep_verdict, format_verdict_with_evidence,
};
use crate::cluster::ClusterNames;
use crate::dataset::Dataset;
use crate::metrics::{EpochError, ErrorMeasure};
use crate::preprocess::Scaling;
use crate::profile::{Agreement, Profile};
use crate::selection::Sweep;
use crate::table::{Reason, Role};
use crate::text::{
    format_count, format_list, format_number, format_significant, format_sparkline,
    format_thousands,
};
use crate::timeline::Timeline;

/// Maximum rows of the contingency table. Further clusters are only counted.
const MAX_LISTED_CLUSTERS: usize = 24;
/// Maximum column names listed per reason, as a wide table would fill the screen.
const MAX_LISTED_NAMES: usize = 16;
/// Maximum distinct preprocessing steps listed. A wide table may have one per column.
const MAX_LISTED_STEPS: usize = 8;

/// `342 of 344 rows · 4 features · range scale`
pub(crate) fn describe_dataset(data: &Dataset, scaling: Scaling) -> String {
    let scale = match scaling {
        Scaling::RangeOrBits => "as bits",
        Scaling::Auto => "auto scale",
        Scaling::Range => "range scale",
        Scaling::Standard => "standard scale",
        Scaling::None => "unscaled",
    };
    format!("{} · {scale}", format_dimensions(data).join(" · "))
}

/// Formats the row count and the feature count.
pub(crate) fn format_dimensions(data: &Dataset) -> [String; 2] {
    let used_count = data.rows_used();
    let total_count = data.rows();
    let rows = if used_count == total_count {
        format_count(total_count, "row")
    } else {
        format!(
            "{} of {}",
            format_thousands(used_count),
            format_count(total_count, "row")
        )
    };
    [rows, format_count(data.features().len(), "feature")]
}

/// Each column's role and the reason for it.
pub(crate) fn build_columns_section(data: &Dataset) -> Vec<Line> {
    let roles = [
        ("features", Role::Feature),
        ("class", Role::Class),
        ("not used", Role::LeftOut),
    ];
    let mut lines = Vec::new();
    for (label, role) in roles {
        let entries = list_columns_by_reason(data, role);
        if !entries.is_empty() {
            lines.push(build_entry(label, entries.join("; ")));
        }
    }
    if let Some(selection) = data.selection()
        && let Some(naming) = selection.row_name_column
    {
        lines.push(build_entry(
            "row names",
            selection.table.names()[naming.column].into(),
        ));
    }
    lines.extend(build_preprocessing_lines(data));
    lines
}

/// Lists the preprocessing steps, each with the columns that it applies to.
fn build_preprocessing_lines(data: &Dataset) -> Vec<Line> {
    let Some(selection) = data.selection() else {
        return Vec::new();
    };
    let mut columns_by_step: Vec<(String, Vec<String>)> = Vec::new();
    for (name, steps) in selection
        .table
        .names()
        .into_iter()
        .zip(describe_preprocessing_by_column(data))
    {
        for step in steps {
            match columns_by_step
                .iter_mut()
                .find(|(text, _)| *text == step.text)
            {
                Some((_, names)) => names.push(name.into()),
                None => columns_by_step.push((step.text, vec![name.into()])),
            }
        }
    }
    // Steps that apply to the most columns come first.
    columns_by_step.sort_by_key(|(_, names)| std::cmp::Reverse(names.len()));
    let omitted_count = columns_by_step.len().saturating_sub(MAX_LISTED_STEPS);
    let texts = columns_by_step
        .into_iter()
        .take(MAX_LISTED_STEPS)
        .map(|(text, names)| {
            format!(
                "{}: {text}",
                format_list(names.into_iter(), MAX_LISTED_NAMES)
            )
        });
    let omitted_note = format_omitted_count(omitted_count);
    let labels = ["preprocessed"].into_iter().chain(std::iter::repeat(""));
    labels
        .zip(texts.chain(omitted_note))
        .map(|(label, text)| build_entry(label, text))
        .collect()
}

/// Lists the columns that have `role`, with one entry per reason.
fn list_columns_by_reason(data: &Dataset, role: Role) -> Vec<String> {
    let names = data
        .selection()
        .map(|selection| selection.table.names())
        .unwrap_or_default();
    let mut columns_by_reason: Vec<(&Reason, Vec<&str>)> = Vec::new();
    for (name, decision) in names
        .iter()
        .zip(data.verdicts())
        .filter(|(_, decision)| decision.role == role)
    {
        match columns_by_reason
            .iter_mut()
            .find(|(reason, _)| **reason == decision.reason)
        {
            Some((_, names)) => names.push(name),
            None => columns_by_reason.push((&decision.reason, vec![name])),
        }
    }
    let format_item = |(reason, names): (&Reason, Vec<&str>)| {
        let names = format_list(names.into_iter().map(String::from), MAX_LISTED_NAMES);
        format!("{names} ({reason})")
    };
    columns_by_reason.into_iter().map(format_item).collect()
}

/// The algorithm, its stop reason and the verdict. `sweep` is the sweep that selected k or the
/// algorithm, if any.
pub(crate) fn build_result_section(
    run: &Timeline,
    sweep: Option<&Sweep>,
    profile: &Profile,
) -> Vec<Line> {
    let state = match run.stop_reason() {
        Some(stop) => describe_stop_reason(stop, run.status().epoch_count),
        None => format!("at step {}", run.step()),
    };
    let clusters = format_count(profile.clusters.len(), "cluster");
    let mut lines = vec![Line::Heading(format!(
        "{}: {clusters}, {state}",
        run.config.algorithm
    ))];
    lines.extend(
        sweep
            .and_then(describe_algorithm_choice)
            .map(|text| build_entry("chose", text)),
    );
    if let Some(sweep) = sweep.filter(|sweep| sweep.runner_up != sweep.best) {
        lines.push(build_entry(
            "chose k",
            format!("{} fits best, then {}", sweep.best, sweep.runner_up),
        ));
    }
    lines.push(build_entry(
        "verdict",
        format_verdict_with_evidence(profile.evidence),
    ));
    let empty_count = profile
        .clusters
        .iter()
        .filter(|cluster| cluster.size == 0)
        .count();
    if empty_count > 0 {
        lines.push(build_entry(
            "empty",
            format!("{} with no rows", format_count(empty_count, "neuron")),
        ));
    }
    if profile.unknown > 0 {
        let advice = if profile.category_limit_reached {
            "; the limit of categories was reached, so raise --max-categories or lower --rho"
        } else {
            ""
        };
        lines.push(build_entry(
            "unknown",
            format!(
                "{} matching no category{advice}",
                format_count(profile.unknown, "row")
            ),
        ));
    }
    lines
}

/// A sweep's verdict, and its choice among the algorithms.
pub(crate) fn build_sweep_section(sweep: &Sweep) -> Vec<Line> {
    let mut lines = vec![
        Line::Heading(format_sweep_verdict(sweep)),
        build_entry("evidence", describe_sweep_evidence(sweep)),
    ];
    lines.extend(describe_algorithm_choice(sweep).map(|text| build_entry("chose", text)));
    lines.extend(describe_alternatives(sweep).map(|text| build_entry("tried", text)));
    lines
}

/// A note that `omitted_count` clusters are not listed, or `None` if it is 0.
pub(super) fn build_omitted_note(omitted_count: usize) -> Option<Line> {
    format_omitted_count(omitted_count).map(Line::Note)
}

/// Returns the last line of a truncated list, or `None` if `omitted_count` is 0.
fn format_omitted_count(omitted_count: usize) -> Option<String> {
    (omitted_count > 0).then(|| {
        format!(
            "and {} more; fit --json lists all",
            format_thousands(omitted_count)
        )
    })
}

pub(crate) fn build_quality_section(profile: &Profile) -> Vec<Line> {
    let sample = format_sample_suffix(profile.sample);
    let mut lines = vec![
        Line::Heading("Quality".into()),
        build_entry(
            "SSE",
            format!("{}, in scaled units", format_significant(profile.sse, 6)),
        ),
    ];
    if let Some(score) = profile.silhouette {
        let text = format!("{score:.3} (1 is well separated, 0 is overlapping){sample}");
        lines.push(build_entry("silhouette", text));
    }
    if let Some(score) = profile.stability {
        let text = format!("{score:.2} (mean adjusted Rand index over refits on subsamples)");
        lines.push(build_entry("stability", text));
    }
    if let Some(map) = &profile.map {
        let quantisation = format_number(map.quantisation_error);
        let topographic = 100.0 * map.topographic_error;
        let text = format!(
            "quantisation error {quantisation}, topographic error {topographic:.1}%{sample}"
        );
        lines.push(build_entry("map", text));
    }
    lines.extend(build_error_curve(
        &profile.error_curve,
        profile.error_measure,
    ));
    lines
}

/// The error per epoch as a sparkline. `None` if there are fewer than two epochs.
fn build_error_curve(curve: &[EpochError], measure: ErrorMeasure) -> Option<Line> {
    let [first, .., last] = curve else {
        return None;
    };
    let (label, sign, name) = match measure {
        ErrorMeasure::MeanSquaredDistance => ("error", 1.0, "mean squared distance"),
        ErrorMeasure::NegativeLogLikelihood => ("likelihood", -1.0, "mean log-likelihood"),
    };
    let values: Vec<f64> = curve.iter().map(|point| sign * point.error).collect();
    let lowest = values.iter().copied().fold(f64::MAX, f64::min);
    let text = format!(
        "{} {} {} over epochs {} to {} ({name})",
        format_significant(sign * first.error, 3),
        format_sparkline(&values, lowest),
        format_significant(sign * last.error, 3),
        first.epoch,
        last.epoch
    );
    Some(build_entry(label, text))
}

/// The adjusted Rand index and the contingency table of clusters against classes. Empty without a
/// class column.
pub(crate) fn build_agreement_section(
    data: &Dataset,
    profile: &Profile,
    names: &ClusterNames,
) -> Vec<Line> {
    let Some((agreement, class)) = profile.agreement.as_ref().zip(data.class_labels()) else {
        return Vec::new();
    };
    let Agreement {
        adjusted_rand_index,
        classes,
        cross_table,
    } = agreement;
    let mut heading = vec![Cell::text("cluster", CellStyle::Faint)];
    heading.extend(
        classes
            .iter()
            .map(|class| Cell::number(class, CellStyle::Faint)),
    );
    let mut rows = vec![heading];
    let build_count_cell = |&count: &usize| match count {
        0 => Cell::number("·", CellStyle::Faint),
        _ => Cell::number(format_thousands(count), CellStyle::Plain),
    };
    let non_empty_clusters = || {
        cross_table
            .iter()
            .enumerate()
            .filter(|(_, counts)| counts.iter().any(|&count| count > 0))
    };
    for (cluster, counts) in non_empty_clusters().take(MAX_LISTED_CLUSTERS) {
        let name = if cluster < profile.clusters.len() {
            Cell::text(
                format_cluster_title(names, cluster + 1),
                CellStyle::Cluster(cluster),
            )
        } else {
            Cell::text("unknown", CellStyle::Plain)
        };
        let mut row = vec![name];
        row.extend(counts.iter().map(build_count_cell));
        rows.push(row);
    }
    let title = format!(
        "Against {}: adjusted Rand index {adjusted_rand_index:.3}",
        class.name
    );
    let mut lines = vec![Line::Heading(title)];
    lines.push(Line::Table(rows));
    lines.extend(build_omitted_note(
        non_empty_clusters()
            .count()
            .saturating_sub(MAX_LISTED_CLUSTERS),
    ));
    lines
}
