//! The clusters' statistics as tables: a row for each feature, and a column for each cluster and for
//! all rows.

use rayon::prelude::*;

use super::display_names::format_cluster_title;
use super::document::{Cell, CellStyle, Line};
use super::phrases::format_distinguishably;
use crate::cluster::ClusterNames;
use crate::preprocess::Feature;
use crate::profile::{Cluster, Profile, Statistics};
use crate::text::{format_count, format_percentage, format_thousands};

/// Formatting fewer features is not worth a thread.
const MIN_FEATURES_PER_THREAD: usize = 256;

pub(super) struct StatisticsTables<'a> {
    pub profile: &'a Profile,
    pub clusters: Vec<&'a Cluster>,
    pub names: &'a ClusterNames,
    pub row_count: usize,
    /// Maximum features in a table. Those that separate the clusters best come first.
    pub max_features: usize,
}

impl StatisticsTables<'_> {
    /// A heat map of the arithmetic means.
    pub fn build_means(&self) -> Vec<Line> {
        if self.clusters.is_empty() {
            return Vec::new();
        }
        let sizes = self
            .clusters
            .iter()
            .map(|cluster| cluster.size)
            .chain([self.row_count]);
        let sizes = sizes.map(|size| Cell::number(format_thousands(size), CellStyle::Plain));
        let mut rows = vec![self.build_header(), build_row("rows", sizes)];
        rows.extend(self.build_feature_rows(
            |_| true,
            |feature, statistics, style| {
                let text = if feature.is_binary {
                    format_percentage(statistics.mean)
                } else {
                    feature.format_compact(statistics.mean)
                };
                Cell::number(text, style)
            },
        ));
        let mut note =
            String::from("arithmetic means of the values in the file, excluding missing values");
        let omitted_count = self
            .profile
            .most_telling
            .len()
            .saturating_sub(self.max_features);
        if omitted_count > 0 {
            note += &format!("; {}", describe_omitted(omitted_count));
        }
        vec![Line::Table(rows), Line::Note(note)]
    }

    /// A table of medians with quartiles. Binary features are omitted, as the mean fully describes
    /// them.
    pub fn build_quartiles(&self) -> Vec<Line> {
        let mut rows = self.build_feature_rows(
            |feature| !feature.is_binary,
            |feature, statistics, _| {
                let [q1, median, q3] = format_distinguishably(
                    feature,
                    [statistics.q1, statistics.median, statistics.q3],
                );
                let separator = if statistics.q1 < 0.0 { " to " } else { "–" };
                let range = if q1 == q3 {
                    String::new()
                } else {
                    format!("{q1}{separator}{q3}")
                };
                Cell::number(median, CellStyle::Plain).with_suffix(range)
            },
        );
        if self.clusters.is_empty() || rows.is_empty() {
            return Vec::new();
        }
        rows.insert(0, self.build_header());
        let is_numeric = |index: &&usize| !self.profile.summarised[**index].is_binary;
        let omitted_count =
            self.profile.most_telling.iter().filter(is_numeric).count() + 1 - rows.len();
        let mut lines = vec![
            Line::Heading("Medians, with first and third quartiles".into()),
            Line::Table(rows),
        ];
        lines.extend((omitted_count > 0).then(|| Line::Note(describe_omitted(omitted_count))));
        lines
    }

    fn build_header(&self) -> Vec<Cell> {
        let titles = self.clusters.iter().map(|cluster| {
            Cell::number(
                format_cluster_title(self.names, cluster.id),
                CellStyle::Cluster(cluster.id - 1),
            )
        });
        build_row(
            "cluster",
            titles.chain([Cell::number("all", CellStyle::Plain)]),
        )
    }

    /// `build_cell` also receives the cell's heat map style.
    fn build_feature_rows(
        &self,
        is_included: impl Fn(&Feature) -> bool,
        build_cell: impl Fn(&Feature, Statistics, CellStyle) -> Cell + Sync,
    ) -> Vec<Vec<Cell>> {
        let Profile {
            summarised,
            statistics,
            most_telling: feature_ranking,
            ..
        } = self.profile;
        let included = feature_ranking
            .iter()
            .filter(|&&index| is_included(&summarised[index]));
        let build_feature_row = |&index: &usize| {
            let feature = &summarised[index];
            let cluster_statistics = self.clusters.iter().map(|cluster| {
                (
                    cluster.statistics[index],
                    CellStyle::Heat(cluster.spreads[index].height),
                )
            });
            let cells = cluster_statistics
                .chain([(statistics[index], CellStyle::Plain)])
                .map(|(statistics, style)| match statistics.count {
                    0 => Cell::number("missing", CellStyle::Faint),
                    _ => build_cell(feature, statistics, style),
                });
            build_row(&feature.name, cells)
        };
        let shown = Vec::from_iter(included.take(self.max_features)).into_par_iter();
        shown
            .with_min_len(MIN_FEATURES_PER_THREAD)
            .map(build_feature_row)
            .collect()
    }
}

fn build_row(label: &str, cells: impl Iterator<Item = Cell>) -> Vec<Cell> {
    [Cell::text(label, CellStyle::Plain)]
        .into_iter()
        .chain(cells)
        .collect()
}

/// Returns the note that `fit --json` has `feature_count` more features than the table shows.
fn describe_omitted(feature_count: usize) -> String {
    format!(
        "fit --json has {}",
        format_count(feature_count, "more feature")
    )
}
