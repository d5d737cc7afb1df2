//! The output of `fit --json`. `docs/commands.md` describes each field.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use crate::app::error_hints;
use crate::cluster::{Label, Stop};
use crate::explain;
use crate::explain::ShowNumbers;
use crate::metrics::{EpochError, ErrorMeasure, Map};
use crate::outliers::OddRow;
use crate::pipeline::Run;
use crate::preprocess::Feature;
use crate::profile::{Agreement, Cluster, Profile, Statistics, Trait};
use crate::selection::{Evidence, Standing, Structure, Sweep};
use crate::table::Verdict;

#[derive(Serialize)]
pub(super) struct FitJson<'a> {
    algorithm: &'a str,
    rows: usize,
    rows_used: usize,
    features: Vec<&'a str>,
    class: Option<&'a str>,
    epochs: usize,
    steps: u64,
    stopped: Option<Stop>,
    category_limit_reached: bool,
    settings: BTreeMap<&'a str, String>,
    columns: Vec<ColumnJson<'a>>,
    notes: Vec<String>,
    cautions: Vec<String>,
    sweep: Option<&'a Sweep>,
    clusters: Vec<ClusterJson<'a>>,
    unknown: usize,
    structure: Structure,
    evidence: Evidence,
    sse: f64,
    silhouette: Option<f64>,
    stability: Option<f64>,
    sample: Option<usize>,
    error_curve: &'a [EpochError],
    error_measure: ErrorMeasure,
    statistics: StatisticsJson<'a>,
    #[serde(flatten)]
    agreement: Option<&'a Agreement>,
    #[serde(flatten)]
    map: Option<&'a Map>,
    #[serde(rename = "odd_count")]
    outlier_count: usize,
    #[serde(rename = "odd_rows")]
    outliers: Vec<OutlierJson<'a>>,
    labels: Vec<Label>,
}

#[derive(Serialize)]
struct OutlierJson<'a> {
    row: usize,
    name: Option<&'a str>,
    #[serde(rename = "oddness")]
    outlier_score: f32,
    reason: String,
}

#[derive(Serialize)]
struct ColumnJson<'a> {
    name: &'a str,
    #[serde(flatten)]
    verdict: &'a Verdict,
    #[serde(rename = "prepared")]
    preprocessing_steps: Vec<String>,
}

#[derive(Serialize)]
struct ClusterJson<'a> {
    id: usize,
    name: Option<&'a str>,
    size: usize,
    prototype: &'a [f64],
    #[serde(skip_serializing_if = "Option::is_none")]
    low: Option<&'a [f64]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    high: Option<&'a [f64]>,
    statistics: StatisticsJson<'a>,
    description: String,
    distinguished_by: &'a [Trait],
    accompanied_by: &'a [Trait],
    #[serde(flatten)]
    standing: Option<&'a Standing>,
    typical_row: Option<usize>,
    worst_rows: &'a [usize],
}

/// Serialises as an object keyed by column name. One-hot features are omitted, as they do not
/// correspond to a whole column.
struct StatisticsJson<'a>(&'a [Feature], &'a [Statistics]);

impl Serialize for StatisticsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entries = self
            .0
            .iter()
            .zip(self.1)
            .filter(|(feature, _)| !feature.is_one_hot());
        serializer.collect_map(entries.map(|(feature, statistics)| (&feature.name, statistics)))
    }
}

impl<'a> FitJson<'a> {
    pub fn new(run: &'a Run, profile: &'a Profile, labels: Vec<Label>) -> Self {
        let data = run.dataset();
        let features = data.features();
        let names = data
            .selection()
            .map(|selection| selection.table.names())
            .unwrap_or_default();
        let cluster = |cluster: &'a Cluster| ClusterJson {
            id: cluster.id,
            name: run
                .settings()
                .names
                .as_ref()
                .and_then(|names| names.get(cluster.id)),
            size: cluster.size,
            prototype: &cluster.prototype,
            low: cluster.low.as_deref(),
            high: cluster.high.as_deref(),
            statistics: StatisticsJson(&profile.summarised, &cluster.statistics),
            description: explain::describe_distinguishing_features(
                cluster,
                profile,
                features,
                ShowNumbers::Yes,
            ),
            accompanied_by: &cluster.accompanied_by,
            distinguished_by: &cluster.distinguished_by,
            standing: cluster.standing.as_ref(),
            typical_row: cluster.typical_row,
            worst_rows: &cluster.worst_rows,
        };
        let to_outlier_json = |outlier: &'a OddRow| OutlierJson {
            row: outlier.row,
            name: outlier.name.as_deref(),
            outlier_score: outlier.oddness as f32,
            reason: outlier.cell.to_string(),
        };
        Self {
            algorithm: run.algorithm().name(),
            rows: data.rows(),
            rows_used: data.rows_used(),
            features: features
                .iter()
                .map(|feature| feature.name.as_str())
                .collect(),
            class: data
                .selection()
                .and_then(|selection| selection.class_column())
                .map(|column| names[column]),
            epochs: run.epochs(),
            steps: run.steps(),
            stopped: run.stopped(),
            category_limit_reached: profile.category_limit_reached,
            settings: run
                .settings()
                .iter()
                .map(|(key, value)| (key.name(), value))
                .collect(),
            columns: names
                .iter()
                .zip(data.verdicts())
                .zip(explain::describe_preprocessing_by_column(data))
                .map(|((name, verdict), treatments)| ColumnJson {
                    name,
                    verdict,
                    preprocessing_steps: treatments
                        .into_iter()
                        .map(|treatment| treatment.text)
                        .collect(),
                })
                .collect(),
            notes: error_hints::format_notes(data),
            cautions: explain::list_warnings(profile),
            sweep: run.sweep(),
            clusters: profile.clusters.iter().map(cluster).collect(),
            unknown: profile.unknown,
            structure: profile.structure,
            evidence: profile.evidence,
            sse: profile.sse,
            silhouette: profile.silhouette,
            stability: profile.stability,
            sample: profile.sample,
            error_curve: &profile.error_curve,
            error_measure: profile.error_measure,
            statistics: StatisticsJson(&profile.summarised, &profile.statistics),
            agreement: profile.agreement.as_ref(),
            map: profile.map.as_ref(),
            outlier_count: profile.odd_rows.count,
            outliers: profile
                .odd_rows
                .oddest
                .iter()
                .map(to_outlier_json)
                .collect(),
            labels,
        }
    }
}
