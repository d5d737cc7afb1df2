//! Builds the summary of a result: cluster descriptions, statistics and outliers. Shared by `fit`,
//! the explorer and the report.

use super::display_names::{format_cluster_title, format_name_or_number, format_row_title};
use super::document::{Cell, CellStyle, Line, build_entry, join_sections};
use super::phrases::{ShowNumbers, describe_distinguishing_features, describe_traits};
use super::statistics_tables::StatisticsTables;
use super::validity::describe_separation;
use super::{prototypes, report};
use crate::cluster::ClusterNames;
use crate::dataset::Dataset;
use crate::outliers::OddRow;
use crate::profile::{Cluster, Profile};
use crate::selection::Sweep;
use crate::text::{format_count, format_thousands};
use crate::timeline::Timeline;

/// Limits on the features and the outliers in a brief summary.
const MAX_BRIEF_FEATURES: usize = 24;
const MAX_BRIEF_OUTLIERS: usize = 5;

/// How many features the heat map of means includes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum HeatmapDetail {
    Brief,
    /// All features, for piped output.
    Full,
}

pub(crate) struct SummaryBuilder<'a> {
    pub run: &'a Timeline,
    /// The sweep that selected k or the algorithm, if any.
    pub sweep: Option<&'a Sweep>,
    pub profile: &'a Profile,
    pub names: &'a ClusterNames,
}

impl SummaryBuilder<'_> {
    fn data(&self) -> &Dataset {
        self.run.data()
    }

    /// The clusters that have detailed statistics: the largest ones, if there are many.
    pub fn described_clusters(&self) -> impl Iterator<Item = &Cluster> {
        self.profile
            .clusters
            .iter()
            .filter(|cluster| !cluster.spreads.is_empty())
    }

    /// All sections, starting with the verdict.
    pub fn build_summary(&self, detail: HeatmapDetail) -> Vec<Line> {
        join_sections([
            self.build_result_section(),
            self.build_description_sections(detail),
            self.build_metric_sections(),
        ])
    }

    /// All sections, starting with the cluster descriptions, for a screen whose header already
    /// shows the verdict.
    pub fn build_summary_clusters_first(&self, detail: HeatmapDetail) -> Vec<Line> {
        join_sections([
            self.build_description_sections(detail),
            self.build_result_section(),
            self.build_metric_sections(),
        ])
    }

    fn build_result_section(&self) -> Vec<Line> {
        report::build_result_section(self.run, self.sweep, self.profile)
    }

    /// Returns the heat map, the distinguishing features, the quartile table and the outliers.
    fn build_description_sections(&self, detail: HeatmapDetail) -> Vec<Line> {
        join_sections([
            self.build_heat_map(detail),
            self.build_cluster_section(),
            self.build_quartile_table(),
            self.build_outlier_section(MAX_BRIEF_OUTLIERS),
        ])
    }

    /// Returns the sections on class agreement, quality and prototypes.
    fn build_metric_sections(&self) -> Vec<Line> {
        join_sections([
            report::build_agreement_section(self.data(), self.profile, self.names),
            report::build_quality_section(self.profile),
            prototypes::build_section(self.run, self.profile),
        ])
    }

    /// The arithmetic mean of each feature in each cluster.
    pub fn build_heat_map(&self, detail: HeatmapDetail) -> Vec<Line> {
        self.create_statistics_tables(detail).build_means()
    }

    pub fn build_quartile_table(&self) -> Vec<Line> {
        self.create_statistics_tables(HeatmapDetail::Brief)
            .build_quartiles()
    }

    fn create_statistics_tables(&self, detail: HeatmapDetail) -> StatisticsTables<'_> {
        StatisticsTables {
            profile: self.profile,
            clusters: self.described_clusters().collect(),
            names: self.names,
            row_count: self.data().rows_used(),
            max_features: if detail == HeatmapDetail::Full {
                usize::MAX
            } else {
                MAX_BRIEF_FEATURES
            },
        }
    }

    /// Returns the "Distinguishing features" section: the size and description of each described
    /// cluster.
    fn build_cluster_section(&self) -> Vec<Line> {
        let mut lines = vec![Line::Heading("Distinguishing features".into())];
        for cluster in self.described_clusters() {
            let title = match self.names.get(cluster.id) {
                Some(_) => format_cluster_title(self.names, cluster.id),
                None => format!("cluster {}", cluster.id),
            };
            let mut sentences = self.describe_cluster(cluster).into_iter();
            let first = sentences.next().unwrap_or_default();
            lines.push(Line::Entry {
                label: Cell::text(title, CellStyle::Cluster(cluster.id - 1)),
                text: format!("{}: {first}", format_count(cluster.size, "row")),
            });
            lines.extend(sentences.map(|text| build_entry("", text)));
        }
        lines.extend(self.build_omitted_note());
        lines
    }

    /// A note with the number of non-empty clusters that are too small to be described, if any.
    pub fn build_omitted_note(&self) -> Option<Line> {
        let non_empty_count = self
            .profile
            .clusters
            .iter()
            .filter(|cluster| cluster.size > 0)
            .count();
        report::build_omitted_note(non_empty_count - self.described_clusters().count())
    }

    /// Sentences on the cluster's distinguishing features, associated unused columns, separation
    /// from other clusters, and most typical rows.
    pub fn describe_cluster(&self, cluster: &Cluster) -> Vec<String> {
        let profile = self.profile;
        let mut sentences = vec![
            describe_distinguishing_features(
                cluster,
                profile,
                self.data().features(),
                ShowNumbers::Yes,
            ) + ".",
        ];
        if !cluster.accompanied_by.is_empty() {
            sentences.push(format!(
                "Also, {}.",
                describe_traits(
                    &cluster.accompanied_by,
                    &profile.bystanders,
                    ShowNumbers::Yes
                )
            ));
        }
        let separation = cluster.standing.as_ref().map_or(String::new(), |standing| {
            describe_separation(standing) + ". "
        });
        sentences.push(format!(
            "{separation}Most typical: {}.",
            self.format_typical_rows(cluster)
        ));
        sentences
    }

    fn format_typical_rows(&self, cluster: &Cluster) -> String {
        let titles = cluster
            .typical_rows
            .iter()
            .map(|&row| format_row_title(self.data(), row - 1));
        Vec::from_iter(titles).join(" and ")
    }

    /// A one-line description: `high murder, high assault; like Michigan and Maryland`.
    pub fn summarise_cluster(&self, cluster: &Cluster) -> String {
        let traits = describe_distinguishing_features(
            cluster,
            self.profile,
            self.data().features(),
            ShowNumbers::No,
        );
        let has_names = self
            .data()
            .selection()
            .is_some_and(|selection| selection.has_text_row_names());
        match cluster.accompanied_by.first() {
            _ if has_names => format!("{traits}; like {}", self.format_typical_rows(cluster)),
            Some(association) => {
                let association_text = describe_traits(
                    std::slice::from_ref(association),
                    &self.profile.bystanders,
                    ShowNumbers::No,
                );
                format!("{traits}; {association_text}")
            }
            None => traits,
        }
    }

    /// Lists up to `max_count` outliers, highest score first. Empty if there are none.
    pub fn build_outlier_section(&self, max_count: usize) -> Vec<Line> {
        let outliers = &self.profile.odd_rows;
        if outliers.oddest.is_empty() {
            return Vec::new();
        }
        let build_entry = |row: &OddRow| Line::Entry {
            label: Cell::text(
                format_name_or_number(row.name.as_deref(), row.row),
                CellStyle::Outlier,
            ),
            text: row.cell.to_string(),
        };
        let mut lines = vec![Line::Heading("Outliers".into())];
        lines.extend(outliers.oddest.iter().take(max_count).map(build_entry));
        let omitted_count = outliers.count - (lines.len() - 1);
        lines.extend((omitted_count > 0).then(|| {
            Line::Note(format!(
                "and {} with lower scores; fit --scores scores every row",
                format_thousands(omitted_count)
            ))
        }));
        lines
    }
}
