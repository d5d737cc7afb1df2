//! Agglomerative merging of neurons, most strongly connected clusters first. A link much weaker
//! than the two clusters' internal connectivity is a bottleneck, and is merged only after all the
//! others.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::connectivity::Link;
use crate::numeric::{Matrix, Points, PrototypeSearch, find_first_max, squared_distance};
use crate::{Result, Watch};

/// A link is a bottleneck if its strength is below this fraction of the clusters' internal
/// connectivity.
const BOTTLENECK_RATIO: f64 = 0.6;
/// Allows for sampling noise: the log of that fraction is lowered by this value divided by √(1 +
/// internal edge count).
const SAMPLING_ALLOWANCE: f64 = 6.0;
/// The relative weight of a weaker link when internal connectivity is updated. At full weight, a
/// few weak links would hide a bottleneck behind them.
const WEAKER_LINK_WEIGHT: f64 = 0.5;

/// An edge of the spanning tree of merges over the neurons. Cutting any edge adds one cluster.
#[derive(Clone, Copy, Debug)]
pub(super) struct MergeEdge {
    /// One neuron from each of the merged clusters.
    pub endpoints: [usize; 2],
    pub kind: EdgeKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum EdgeKind {
    /// One side has fewer rows than the minimum cluster size, or is a neuron with no rows.
    Undersized,
    /// The sides are linked. The link is a bottleneck if `strength` is below `threshold`, which is
    /// derived from the `internal` connectivity.
    Connected {
        strength: f64,
        internal: f64,
        threshold: f64,
    },
    /// No mutual neighbours link the sides. Holds the squared distance between their closest
    /// neurons.
    Disconnected { squared_distance: f64 },
}

impl EdgeKind {
    /// Below 1 for a bottleneck or disconnected clusters. Edges with the lowest scores are cut
    /// first.
    pub fn merge_score(self) -> f64 {
        match self {
            Self::Undersized => f64::INFINITY,
            Self::Connected {
                strength,
                threshold,
                ..
            } => (strength / threshold).min(f64::MAX),
            Self::Disconnected { squared_distance } => -squared_distance,
        }
    }
}

/// A disjoint-set forest over neurons. Each entry is the parent index, and a root is its own
/// parent.
pub(super) struct UnionFind(Vec<usize>);

impl UnionFind {
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    pub fn set_parent(&mut self, child: usize, root: usize) {
        self.0[child] = root;
    }

    /// Returns the root of the neuron's set, with path halving.
    pub fn find_root(&mut self, mut neuron: usize) -> usize {
        while self.0[neuron] != neuron {
            self.0[neuron] = self.0[self.0[neuron]];
            neuron = self.0[neuron];
        }
        neuron
    }
}

/// The sum of all links between two clusters.
#[derive(Clone, Copy)]
struct InterClusterEdges {
    total: Link,
    /// The neurons of the strongest single link.
    strongest_endpoints: [usize; 2],
    max_strength: f64,
}

#[derive(Clone)]
struct ClusterNode {
    row_count: usize,
    /// Internal connectivity: the estimated link across a cut through the cluster's centre, from
    /// the links of earlier merges.
    internal: Link,
    /// Links to other clusters, keyed by their root neuron.
    adjacent: BTreeMap<usize, InterClusterEdges>,
}

/// The state of the agglomeration. Each cluster is stored at the index of its root neuron.
pub(super) struct Agglomerator {
    union_find: UnionFind,
    clusters: Vec<ClusterNode>,
    non_empty_neurons: Vec<usize>,
    min_cluster_rows: usize,
    edges: Vec<MergeEdge>,
}

impl Agglomerator {
    /// Starts with one cluster per neuron. `sizes` holds each neuron's row count, and `links` is
    /// keyed by pairs of neurons.
    pub fn new(
        sizes: &[usize],
        links: &BTreeMap<[usize; 2], Link>,
        min_cluster_rows: usize,
    ) -> Self {
        let create_node = |&row_count| ClusterNode {
            row_count,
            internal: Link {
                strength: 0.0,
                edge_count: 0.0,
            },
            adjacent: BTreeMap::new(),
        };
        let mut clusters: Vec<ClusterNode> = sizes.iter().map(create_node).collect();
        for (&endpoints, &total) in links {
            let boundary = InterClusterEdges {
                total,
                strongest_endpoints: endpoints,
                max_strength: total.strength,
            };
            clusters[endpoints[0]]
                .adjacent
                .insert(endpoints[1], boundary);
            clusters[endpoints[1]]
                .adjacent
                .insert(endpoints[0], boundary);
        }
        let non_empty_neurons = (0..sizes.len())
            .filter(|&neuron| sizes[neuron] > 0)
            .collect();
        Self {
            union_find: UnionFind::new(sizes.len()),
            clusters,
            non_empty_neurons,
            min_cluster_rows,
            edges: Vec::new(),
        }
    }

    /// Merges all neurons into one cluster, and returns the merge edges in order.
    pub fn merge_all(mut self, centres: &Matrix, watch: &Watch) -> Result<Vec<MergeEdge>> {
        self.merge_connected();
        self.merge_remaining(centres, watch)?;
        Ok(self.edges)
    }

    /// Returns the kind of edge that merging the two linked clusters would create.
    fn classify_link(&self, roots: [usize; 2], boundary: &InterClusterEdges) -> EdgeKind {
        let [first, second] = roots.map(|root| &self.clusters[root]);
        if first.row_count.min(second.row_count) < self.min_cluster_rows {
            return EdgeKind::Undersized;
        }
        let internal = first.internal.strength.min(second.internal.strength);
        let internal_edge_count = first.internal.edge_count.min(second.internal.edge_count);
        let threshold = BOTTLENECK_RATIO
            * (-SAMPLING_ALLOWANCE / (1.0 + internal_edge_count).sqrt()).exp()
            * internal;
        EdgeKind::Connected {
            strength: boundary.total.strength,
            internal,
            threshold,
        }
    }

    /// Returns the link strength divided by the product of the cluster sizes (average linkage) as a
    /// sortable key, or `None` if the clusters are not linked.
    fn compute_linkage_key(&self, [first, second]: [usize; 2]) -> Option<u64> {
        let row_pair_count = self.clusters[first].row_count * self.clusters[second].row_count;
        let boundary = self.clusters[first].adjacent.get(&second)?;
        // The bit patterns of positive floats sort in numeric order.
        Some((boundary.total.strength / row_pair_count as f64).to_bits())
    }

    fn enqueue_adjacent_pairs(
        &self,
        root: usize,
        queue: &mut BinaryHeap<(Option<u64>, Reverse<[usize; 2]>)>,
    ) {
        let roots = self.clusters[root]
            .adjacent
            .keys()
            .map(|&other| [root, other]);
        queue.extend(roots.map(|roots| (self.compute_linkage_key(roots), Reverse(roots))));
    }

    /// Merges linked clusters in order of average linkage, skipping bottlenecks.
    fn merge_connected(&mut self) {
        let mut queue = BinaryHeap::new();
        for root in 0..self.clusters.len() {
            self.enqueue_adjacent_pairs(root, &mut queue);
        }
        while let Some((linkage_key, Reverse(roots))) = queue.pop() {
            // Skip a stale entry: one cluster has grown since, and the pair was queued again.
            if linkage_key == self.compute_linkage_key(roots) {
                let boundary = self.clusters[roots[0]].adjacent[&roots[1]];
                let kind = self.classify_link(roots, &boundary);
                if kind.merge_score() >= 1.0 {
                    let root = self.merge_clusters(MergeEdge {
                        endpoints: boundary.strongest_endpoints,
                        kind,
                    });
                    self.enqueue_adjacent_pairs(root, &mut queue);
                }
            }
        }
    }

    /// Merges undersized clusters into the nearest cluster, then merges across bottlenecks
    /// (strongest first), and finally merges disconnected clusters (nearest first).
    fn merge_remaining(&mut self, centres: &Matrix, watch: &Watch) -> Result<()> {
        let closest_pairs = self.find_closest_pairs(centres, watch)?;
        for &(_, endpoints) in &closest_pairs {
            let roots = endpoints.map(|endpoint| self.union_find.find_root(endpoint));
            if roots[0] != roots[1]
                && roots
                    .iter()
                    .any(|&root| self.clusters[root].row_count < self.min_cluster_rows)
            {
                self.merge_clusters(MergeEdge {
                    endpoints,
                    kind: EdgeKind::Undersized,
                });
            }
        }
        while let Some(edge) = self.find_strongest_bottleneck() {
            self.merge_clusters(edge);
        }
        for (squared_distance, endpoints) in closest_pairs {
            if self.union_find.find_root(endpoints[0]) != self.union_find.find_root(endpoints[1]) {
                self.merge_clusters(MergeEdge {
                    endpoints,
                    kind: EdgeKind::Disconnected { squared_distance },
                });
            }
        }
        self.merge_empty_neurons(centres, watch)
    }

    /// Returns the two closest neurons of each pair of clusters, sorted by squared distance.
    fn find_closest_pairs(
        &mut self,
        centres: &Matrix,
        watch: &Watch,
    ) -> Result<Vec<(f64, [usize; 2])>> {
        let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for &neuron in &self.non_empty_neurons {
            members
                .entry(self.union_find.find_root(neuron))
                .or_default()
                .push(neuron);
        }
        let members: Vec<Vec<usize>> = members.into_values().collect();
        let mut closest_pairs = Vec::new();
        for (index, neurons) in members.iter().enumerate() {
            watch.check_cancelled()?;
            for others in &members[..index] {
                let pairs = neurons
                    .iter()
                    .flat_map(|&a| others.iter().map(move |&b| [a, b]));
                let negated_distance =
                    pairs.map(|[a, b]| ([a, b], -squared_distance(centres.row(a), centres.row(b))));
                closest_pairs.extend(
                    find_first_max(negated_distance)
                        .map(|(endpoints, negated_distance)| (-negated_distance, endpoints)),
                );
            }
        }
        closest_pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(closest_pairs)
    }

    /// Returns the edge with the highest merge score between the remaining clusters, or `None` if
    /// no two are adjacent.
    fn find_strongest_bottleneck(&self) -> Option<MergeEdge> {
        let edges = self.non_empty_neurons.iter().flat_map(|&root| {
            self.clusters[root]
                .adjacent
                .iter()
                .map(move |(&other, boundary)| MergeEdge {
                    endpoints: boundary.strongest_endpoints,
                    kind: self.classify_link([root, other], boundary),
                })
        });
        find_first_max(edges.map(|edge| (edge, edge.kind.merge_score()))).map(|(edge, _)| edge)
    }

    /// Attaches each neuron that has no rows to the nearest neuron that has some.
    fn merge_empty_neurons(&mut self, centres: &Matrix, watch: &Watch) -> Result<()> {
        let anchors = if self.non_empty_neurons.is_empty() {
            vec![0]
        } else {
            self.non_empty_neurons.clone()
        };
        let empty: Vec<usize> = (0..centres.len())
            .filter(|neuron| anchors.binary_search(neuron).is_err())
            .collect();
        if !empty.is_empty() {
            let empty_centres = Points::new(centres.select_rows(&empty));
            let nearest =
                PrototypeSearch::new_euclidean(&empty_centres, &centres.select_rows(&anchors))
                    .classify(watch)?;
            let create_edge = |(neuron, nearest): (usize, u32)| MergeEdge {
                endpoints: [neuron, anchors[nearest as usize]],
                kind: EdgeKind::Undersized,
            };
            self.edges
                .extend(empty.into_iter().zip(nearest).map(create_edge));
        }
        Ok(())
    }

    /// Merges the clusters at the ends of `edge`, and returns the root of the result.
    fn merge_clusters(&mut self, edge: MergeEdge) -> usize {
        self.edges.push(edge);
        let mut roots = edge
            .endpoints
            .map(|endpoint| self.union_find.find_root(endpoint));
        roots.sort_by_key(|&root| Reverse(self.clusters[root].row_count));
        let [larger, smaller] = roots;
        self.union_find.set_parent(smaller, larger);
        let mut adjacent = std::mem::take(&mut self.clusters[smaller].adjacent);
        let ClusterNode {
            row_count,
            internal,
            ..
        } = self.clusters[smaller];
        let cluster = &mut self.clusters[larger];
        cluster.adjacent.remove(&smaller);
        cluster.row_count += row_count;
        if let Some(InterClusterEdges { total, .. }) = adjacent.remove(&larger) {
            let smaller_fraction = row_count as f64 / cluster.row_count as f64;
            cluster.internal = Link {
                strength: blend_connectivity(
                    cluster.internal.strength,
                    internal.strength,
                    total.strength,
                    smaller_fraction,
                ),
                edge_count: blend_connectivity(
                    cluster.internal.edge_count,
                    internal.edge_count,
                    total.edge_count,
                    smaller_fraction,
                ),
            };
        }
        for (other, mut boundary) in adjacent {
            if let Some(existing) = self.clusters[larger].adjacent.get(&other) {
                boundary.merge(existing);
            }
            self.clusters[other].adjacent.remove(&smaller);
            self.clusters[other].adjacent.insert(larger, boundary);
            self.clusters[larger].adjacent.insert(other, boundary);
        }
        larger
    }
}

impl InterClusterEdges {
    /// Adds the totals of `other`, and keeps the endpoints of the strongest single link.
    fn merge(&mut self, other: &Self) {
        self.total.strength += other.total.strength;
        self.total.edge_count += other.total.edge_count;
        if other.max_strength > self.max_strength {
            (self.strongest_endpoints, self.max_strength) =
                (other.strongest_endpoints, other.max_strength);
        }
    }
}

/// Returns the internal connectivity of a merged cluster: the size-weighted mean of `larger` and
/// `smaller`, moved towards `boundary`. The boundary between equal halves passes through the
/// centre, so it gets the largest weight.
fn blend_connectivity(larger: f64, smaller: f64, boundary: f64, smaller_fraction: f64) -> f64 {
    let internal = larger + (smaller - larger) * smaller_fraction;
    let weight = if boundary > internal {
        1.0
    } else {
        WEAKER_LINK_WEIGHT
    };
    internal + (boundary - internal) * 2.0 * smaller_fraction * weight
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::test_support::{assert_close, create_column};

    /// Merges neurons at `centres`, with a minimum cluster size of 10 rows.
    fn merge_neurons(
        centres: &[f64],
        sizes: &[usize],
        links: &BTreeMap<[usize; 2], Link>,
    ) -> Vec<MergeEdge> {
        Agglomerator::new(sizes, links, 10)
            .merge_all(&create_column(centres), &Watch::default())
            .unwrap()
    }

    #[test]
    fn weak_link_between_strongly_connected_clusters_is_a_bottleneck() {
        let links =
            [([0, 1], 80.0), ([1, 2], 3.0), ([2, 3], 100.0)].map(|(endpoints, strength)| {
                (
                    endpoints,
                    Link {
                        strength,
                        edge_count: 99.0,
                    },
                )
            });
        let edges = merge_neurons(&[0.0, 1.0, 2.0, 3.0], &[50; 4], &links.into());
        assert_eq!(
            Vec::from_iter(edges.iter().map(|edge| edge.endpoints)),
            [[2, 3], [0, 1], [1, 2]]
        );
        // The internal connectivity of two equal halves is their link, and the weaker one counts.
        let threshold = 0.6 * f64::exp(-6.0 / f64::sqrt(1.0 + 99.0)) * 80.0;
        assert_close(&[edges[2].kind.merge_score()], &[3.0 / threshold]);
    }

    #[test]
    fn undersized_cluster_is_merged_before_disconnected_clusters() {
        let edges = merge_neurons(&[0.0, 4.0, 13.0], &[20, 20, 2], &BTreeMap::new());
        // Neuron 2 has too few rows, so it is merged first although it is 9 from neuron 1, and
        // neuron 0 is only 4 from it.
        assert_eq!(
            Vec::from_iter(edges.iter().map(|edge| (edge.endpoints, edge.kind))),
            [
                ([2, 1], EdgeKind::Undersized),
                (
                    [1, 0],
                    EdgeKind::Disconnected {
                        squared_distance: 16.0
                    }
                )
            ]
        );
    }
}
