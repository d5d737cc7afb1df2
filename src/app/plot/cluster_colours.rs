//! Assigns a colour to each cluster.

use std::collections::HashSet;

use super::palette::{ColourRole, PALETTE};
use super::projection::{Point2, Projection2d};
use crate::cluster::{DecisionRule, FittedModel, Lattice};
use crate::metrics::match_clusters;
use crate::numeric::{PENDING, UNKNOWN, find_first_max, squared_distance};

/// When more than two features are projected, more clusters than this overlap, and gradient colours
/// are used.
const MAX_DISTINCT_PROJECTED_CLUSTERS: usize = 32;
/// More clusters than this are too small to distinguish in any projection, and gradient colours are
/// used.
const MAX_DISTINCT_CLUSTERS: usize = 1000;
/// A cluster changes colour only if that multiplies its distance to the nearest cluster of the same
/// colour by more than this.
const MIN_RECOLOUR_DISTANCE_RATIO: f64 = 1.2;

/// The colour of each cluster. A cluster beyond the end of the vector uses its own index as the
/// palette index.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ClusterColours(Vec<ColourRole>);

impl ClusterColours {
    /// Returns the colour for a 0-based cluster, `PENDING` or `UNKNOWN`. A cluster with no assigned
    /// colour gets the palette entry at its own index.
    pub fn get_colour_role(&self, label: u32) -> ColourRole {
        match label {
            PENDING => ColourRole::Faint,
            UNKNOWN => ColourRole::Unknown,
            cluster => self
                .0
                .get(cluster as usize)
                .copied()
                .unwrap_or(ColourRole::Palette(cluster)),
        }
    }

    /// Whether colours encode position, and so do not distinguish neighbouring clusters.
    pub fn is_gradient(&self) -> bool {
        matches!(self.0.first(), Some(ColourRole::Gradient(_)))
    }

    /// Returns colours for `cluster_count` new clusters, in which each keeps the colour of the old
    /// cluster that it matches.
    pub fn carry_over_colours(
        &self,
        old_labels: &[u32],
        new_labels: &[u32],
        cluster_count: usize,
    ) -> Self {
        // Keep the indices low, so that clusters never share a colour while another is unused.
        let colour_count = cluster_count.max(PALETTE.len()) as u32;
        let mut taken = HashSet::new();
        let claim_colour = |old_cluster: Option<u32>| match self.get_colour_role(old_cluster?) {
            ColourRole::Palette(colour_index)
                if colour_index < colour_count && taken.insert(colour_index) =>
            {
                Some(colour_index)
            }
            _ => None,
        };
        let kept: Vec<Option<u32>> = match_clusters(old_labels, new_labels, cluster_count)
            .into_iter()
            .map(claim_colour)
            .collect();
        let mut free = (0..colour_count).filter(|colour_index| !taken.contains(colour_index));
        let mut colour_indices: Vec<u32> = kept
            .into_iter()
            .filter_map(|colour_index| colour_index.or_else(|| free.next()))
            .collect();
        colour_indices.extend(free);
        Self(
            colour_indices
                .into_iter()
                .map(ColourRole::Palette)
                .collect(),
        )
    }

    /// Returns these colours unchanged if the palette has enough. Otherwise a lattice gets gradient
    /// colours by lattice position, and overlapping clusters by projected position. Other clusters
    /// reuse palette colours, avoiding those of their neighbours.
    pub fn adapt_to_network(&self, network: &FittedModel, projection: &Projection2d) -> Self {
        let cluster_count = network.len();
        if cluster_count <= PALETTE.len() {
            return self.clone();
        }
        if let Some(lattice) = network.lattice {
            return Self(
                (0..cluster_count)
                    .map(|neuron| compute_lattice_colour(lattice, neuron))
                    .collect(),
            );
        }
        let centres = network.compute_centres();
        let positions: Vec<Point2> = centres
            .rows()
            .map(|centre| projection.project(centre))
            .collect();
        let is_art = matches!(
            network.rule,
            DecisionRule::FuzzyArt { .. } | DecisionRule::Art1 { .. }
        );
        let clusters_overlap =
            centres.width() > 2 && (is_art || cluster_count > MAX_DISTINCT_PROJECTED_CLUSTERS);
        if clusters_overlap || cluster_count > MAX_DISTINCT_CLUSTERS {
            Self(
                positions
                    .iter()
                    .map(|&position| {
                        ColourRole::from_position(projection.normalise_position(position))
                    })
                    .collect(),
            )
        } else {
            self.assign_distinct_colours(&positions, projection)
        }
    }

    /// Greedy colouring: each cluster in turn takes the palette colour whose nearest user is
    /// farthest away.
    pub(super) fn assign_distinct_colours(
        &self,
        positions: &[Point2],
        projection: &Projection2d,
    ) -> Self {
        let normalised_positions: Vec<Point2> = positions
            .iter()
            .map(|&position| projection.normalise_position(position))
            .collect();
        let mut colour_indices: Vec<usize> = Vec::new();
        for (cluster, position) in (0..).zip(&normalised_positions) {
            let mut min_distances = [f64::INFINITY; PALETTE.len()];
            for (&colour_index, other) in colour_indices.iter().zip(&normalised_positions) {
                min_distances[colour_index] =
                    min_distances[colour_index].min(squared_distance(position, other).sqrt());
            }
            let current =
                self.get_colour_role(cluster).palette_index().unwrap_or(0) % PALETTE.len();
            let (best, max_distance) =
                find_first_max(min_distances.into_iter().enumerate()).unwrap_or_default();
            colour_indices.push(
                if max_distance > MIN_RECOLOUR_DISTANCE_RATIO * min_distances[current] {
                    best
                } else {
                    current
                },
            );
        }
        Self(
            colour_indices
                .into_iter()
                .map(|colour_index| ColourRole::Palette(colour_index as u32))
                .collect(),
        )
    }
}

/// Returns the gradient colour for a neuron's lattice position. A 1-D chain follows three sides of
/// the gradient square.
fn compute_lattice_colour(Lattice { rows, columns }: Lattice, neuron: usize) -> ColourRole {
    let to_fraction = |index: usize, count: usize| index as f64 / (count - 1) as f64;
    if rows > 1 && columns > 1 {
        return ColourRole::from_position([
            to_fraction(neuron % columns, columns),
            to_fraction(neuron / columns, rows),
        ]);
    }
    let path_position = 3.0 * to_fraction(neuron, rows * columns);
    ColourRole::from_position([
        (path_position - 1.0).clamp(0.0, 1.0),
        path_position.min(3.0 - path_position).min(1.0),
    ])
}
