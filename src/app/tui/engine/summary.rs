//! The summary of a finished run that the main screen shows.

use std::sync::Arc;

use crate::app::error::Result;
use crate::app::plot::Projection2d;
use crate::explain::SummaryBuilder;
use crate::outliers::{OddRow, OddRows};
use crate::pipeline::Run;
use crate::profile::ProfileDetail;
use crate::selection::Evidence;

/// Minimum rows for a summary. A smaller table is a teaching exercise, where the last steps are
/// more useful.
const MIN_ROWS: usize = 10;

pub(in crate::app::tui) struct ResultSummary {
    pub evidence: Evidence,
    /// Number of non-empty clusters.
    pub cluster_count: usize,
    /// Headlines of the largest clusters, in cluster order.
    pub headlines: Vec<ClusterHeadline>,
    /// Feature indices, ordered by how well each feature separates the clusters, best first.
    pub feature_ranking: Vec<usize>,
    pub outliers: Arc<OddRows>,
    /// Whether the discriminant projection separates the clusters much better than the principal
    /// components do.
    pub is_hidden_by_pca: bool,
}

pub(in crate::app::tui) struct ClusterHeadline {
    /// Zero-based.
    pub cluster_index: usize,
    pub size: usize,
    pub text: String,
}

impl ResultSummary {
    /// Summarises `run`, or returns `None` if it has fewer than `MIN_ROWS` rows.
    pub(super) fn compute(run: &mut Run) -> Result<Option<Self>> {
        if run.dataset().rows_used() < MIN_ROWS {
            return Ok(None);
        }
        let labels = run.timeline.get_or_compute_labels()?;
        let profile = run.compute_profile(&labels, ProfileDetail::Summary)?;
        let builder = SummaryBuilder {
            run: &run.timeline,
            sweep: run.sweep(),
            profile: &profile,
            names: &run.cluster_names(),
        };
        let headlines = builder.described_clusters().map(|cluster| ClusterHeadline {
            cluster_index: cluster.id - 1,
            size: cluster.size,
            text: builder.summarise_cluster(cluster),
        });
        Ok(Some(Self {
            evidence: profile.evidence,
            cluster_count: profile
                .clusters
                .iter()
                .filter(|cluster| cluster.size > 0)
                .count(),
            headlines: headlines.collect(),
            is_hidden_by_pca: Projection2d::should_use_separating_axes(
                run.dataset(),
                &labels,
                &run.timeline.watch,
            )?,
            feature_ranking: profile.most_telling,
            outliers: profile.odd_rows,
        }))
    }

    /// Returns the outlier entry for the zero-based `row`, if it has one.
    pub fn find_outlier(&self, row: usize) -> Option<&OddRow> {
        self.outliers
            .oddest
            .iter()
            .find(|outlier| outlier.row == row + 1)
    }
}
