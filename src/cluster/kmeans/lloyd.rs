//! Lloyd's algorithm (assign, reseed, update), shared by `kmeans`, `kcentroids` and `refined`.

use std::sync::Arc;

use crate::cluster::event::{Event, EventSink, Phase};
use crate::cluster::order::PresentationOrder;
use crate::numeric::{
    Assignment, Assignments, ExactClusterSums, Matrix, PENDING, Points, PrototypeSearch,
    Reassignments, find_first_max, squared_distance,
};
use crate::{Result, Watch};

/// Up to this many rows, an assignment event lists every row's distances.
const MAX_EXAMPLE_ROWS: usize = 16;
/// Up to this many rows, an assignment event lists the rows that changed cluster.
const MAX_TRACKED_ROWS: usize = 100;
/// Centroid values per work unit: a step is half an epoch, and the prefilter scores a weight in a
/// tenth of the normal time.
const WEIGHTS_PER_WORK_UNIT: usize = 20;
/// The fixed cost of one row in one step, in work units.
const MIN_WORK_PER_ROW: usize = 4;

/// The three steps of an iteration.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LloydPhase {
    Assign,
    Reseed,
    Update,
}

impl LloydPhase {
    /// Returns the step that follows an assignment: reseed if a cluster is empty, otherwise update.
    fn from_assignments(assignments: &Assignments) -> Self {
        if assignments.sums.cluster_sizes().contains(&0) {
            Self::Reseed
        } else {
            Self::Update
        }
    }

    pub fn to_phase(self) -> Phase {
        match self {
            Self::Assign => Phase::Assign,
            Self::Reseed => Phase::Reseed,
            Self::Update => Phase::Update,
        }
    }
}

/// How the current assignments were made, so that a checkpoint can rebuild them.
#[derive(Clone)]
enum AssignmentSource {
    Unassigned,
    RoundRobin(PresentationOrder),
    Nearest(Matrix),
}

#[derive(Clone)]
pub(crate) struct Lloyd {
    pub points: Arc<Points>,
    pub centres: Matrix,
    pub next_phase: LloydPhase,
    /// Whether the last update left every centroid unchanged.
    pub is_converged: bool,
    assignment_source: AssignmentSource,
    /// Single-row assignments (reseeds and transfers) made after `assignment_source`.
    manual_assignments: Vec<Assignment>,
    assignments: Option<Assignments>,
    /// Each row's squared distance to its centroid, cached until assignments or centroids change.
    squared_errors: Option<Arc<Vec<f64>>>,
}

impl Lloyd {
    pub fn new(points: Arc<Points>, centres: Matrix) -> Self {
        Self {
            points,
            centres,
            next_phase: LloydPhase::Assign,
            is_converged: false,
            assignment_source: AssignmentSource::Unassigned,
            manual_assignments: Vec::new(),
            assignments: None,
            squared_errors: None,
        }
    }

    /// Partitions the rows into `cluster_count` clusters round-robin. The centroids are NaN until
    /// the first update.
    pub fn from_round_robin(
        points: Arc<Points>,
        cluster_count: usize,
        order: PresentationOrder,
    ) -> Self {
        let centres = Matrix::from_rows(
            points.feature_count(),
            vec![vec![f64::NAN; points.feature_count()]; cluster_count],
        );
        Self {
            next_phase: LloydPhase::Update,
            assignment_source: AssignmentSource::RoundRobin(order),
            ..Self::new(points, centres)
        }
    }

    /// Returns a copy without the per-row assignments and errors.
    pub fn create_checkpoint(&self) -> Self {
        Self {
            points: self.points.clone(),
            centres: self.centres.clone(),
            assignment_source: self.assignment_source.clone(),
            manual_assignments: self.manual_assignments.clone(),
            assignments: None,
            squared_errors: None,
            ..*self
        }
    }

    /// The size of a checkpoint, which holds the current centroids and those of the last assignment
    /// step.
    pub fn checkpoint_bytes(&self) -> usize {
        2 * size_of_val(self.centres.values()) + size_of_val(&self.manual_assignments[..])
    }

    pub fn estimate_step_work(&self) -> usize {
        self.points.len() * (self.centres.values().len() / WEIGHTS_PER_WORK_UNIT + MIN_WORK_PER_ROW)
    }

    pub fn get_or_compute_assignments(&mut self, watch: &Watch) -> Result<&mut Assignments> {
        let assignments = match self.assignments.take() {
            Some(assignments) => assignments,
            None => self.rebuild_assignments(watch)?,
        };
        Ok(self.assignments.insert(assignments))
    }

    fn rebuild_assignments(&self, watch: &Watch) -> Result<Assignments> {
        let points = &self.points;
        let cluster_count = self.centres.len();
        let mut assignments = Assignments::new(points, cluster_count);
        match &self.assignment_source {
            AssignmentSource::Unassigned => {}
            AssignmentSource::RoundRobin(order) => {
                let mut order = order.clone();
                for position in 0..points.len() {
                    assignments.labels[order.get_row_index(0, position)] =
                        (position % cluster_count) as u32;
                }
                assignments.sums =
                    ExactClusterSums::from_labels(points, &assignments.labels, cluster_count);
            }
            AssignmentSource::Nearest(centres) => {
                assignments.assign_to_nearest(points, centres, watch)?;
            }
        }
        for &assignment in &self.manual_assignments {
            assignments.assign_row(points, assignment);
        }
        Ok(assignments)
    }

    /// Takes the next of the three steps. Returns whether it completed an iteration.
    pub fn step(&mut self, event_sink: EventSink, watch: &Watch) -> Result<bool> {
        let phase = self.next_phase;
        match phase {
            LloydPhase::Assign => {
                self.assign_to_nearest(event_sink, watch)?;
            }
            LloydPhase::Reseed => self.reseed_empty_cluster(event_sink, watch)?,
            LloydPhase::Update => self.update_centroids(event_sink, watch)?,
        }
        Ok(phase == LloydPhase::Update)
    }

    /// Assigns each row to its nearest centroid. Returns the number of rows that changed cluster.
    pub fn assign_to_nearest(&mut self, event_sink: EventSink, watch: &Watch) -> Result<usize> {
        let points = self.points.clone();
        let centres = self.centres.clone();
        // Take the cached errors, so that a cancelled step cannot leave stale ones.
        let squared_errors = self.squared_errors.take();
        let assignments = self.get_or_compute_assignments(watch)?;
        let is_tracked = event_sink.is_some() && points.len() <= MAX_TRACKED_ROWS;
        let before = if is_tracked {
            assignments.labels.clone()
        } else {
            Vec::new()
        };
        let moved = assignments.assign_to_nearest(&points, &centres, watch)?;
        if let Some(event_sink) = event_sink {
            let has_switched =
                |&row: &usize| ![PENDING, assignments.labels[row]].contains(&before[row]);
            let examples = compute_example_distances(&points, &centres, moved);
            event_sink.push(Event::Assign {
                moved: moved.count,
                switched: (0..before.len()).filter(has_switched).collect(),
                sizes: assignments.sums.cluster_sizes(),
                sse: points.compute_sse(&assignments.labels, &centres),
                examples,
            });
        }
        self.next_phase = LloydPhase::from_assignments(assignments);
        if moved.count == 0 {
            self.squared_errors = squared_errors;
        }
        self.assignment_source = AssignmentSource::Nearest(centres);
        self.manual_assignments.clear();
        Ok(moved.count)
    }

    /// Moves the row with the largest error, among clusters of two or more rows, to the first empty
    /// cluster.
    fn reseed_empty_cluster(&mut self, event_sink: EventSink, watch: &Watch) -> Result<()> {
        let cluster_count = self.centres.len();
        let squared_errors = self.get_or_compute_squared_errors(watch)?;
        let Assignments { labels, sums, .. } = self.get_or_compute_assignments(watch)?;
        let empty = (0..cluster_count).find(|&cluster| sums.cluster_size(cluster) == 0);
        let can_be_moved = |&(row, _): &(usize, f64)| {
            (labels[row] as usize) < cluster_count && sums.cluster_size(labels[row] as usize) > 1
        };
        let farthest = find_first_max(
            squared_errors
                .iter()
                .copied()
                .enumerate()
                .filter(can_be_moved),
        );
        self.next_phase = LloydPhase::Update;
        if let Some(to) = empty
            && let Some((row, distance)) = farthest
        {
            let from = self.get_or_compute_assignments(watch)?.labels[row] as usize;
            self.assign_row(row, to, watch)?;
            self.next_phase = LloydPhase::from_assignments(self.get_or_compute_assignments(watch)?);
            if let Some(event_sink) = event_sink {
                event_sink.push(Event::Reseed {
                    row,
                    from,
                    to,
                    distance,
                });
            }
        }
        Ok(())
    }

    pub fn assign_row(&mut self, row: usize, cluster: usize, watch: &Watch) -> Result<()> {
        let points = self.points.clone();
        let assignment = Assignment {
            row: row as u32,
            cluster: cluster as u32,
        };
        self.get_or_compute_assignments(watch)?
            .assign_row(&points, assignment);
        self.manual_assignments.push(assignment);
        self.squared_errors = None;
        Ok(())
    }

    pub fn update_centroids(&mut self, event_sink: EventSink, watch: &Watch) -> Result<()> {
        let points = self.points.clone();
        let mut centres = self.centres.clone();
        self.get_or_compute_assignments(watch)?
            .sums
            .write_means(&points, &mut centres);
        let before = std::mem::replace(&mut self.centres, centres);
        self.next_phase = LloydPhase::Assign;
        self.is_converged = before == self.centres;
        if !self.is_converged {
            self.squared_errors = None;
        }
        if let Some(event_sink) = event_sink {
            let moved = (0..before.len())
                .filter(|&cluster| before.row(cluster) != self.centres.row(cluster))
                .collect();
            event_sink.push(Event::Update {
                moved,
                sizes: self.get_or_compute_assignments(watch)?.sums.cluster_sizes(),
                centres: self.centres.clone(),
                sse: self.compute_sse(watch)?,
            });
        }
        Ok(())
    }

    /// Returns each row's squared distance to its centroid, or 0 for an unassigned row.
    pub fn get_or_compute_squared_errors(&mut self, watch: &Watch) -> Result<Arc<Vec<f64>>> {
        if let Some(squared_errors) = &self.squared_errors {
            return Ok(squared_errors.clone());
        }
        let points = self.points.clone();
        let centres = self.centres.clone();
        let squared_errors = points
            .compute_squared_errors(&self.get_or_compute_assignments(watch)?.labels, &centres);
        Ok(self.squared_errors.insert(Arc::new(squared_errors)).clone())
    }

    pub fn compute_sse(&mut self, watch: &Watch) -> Result<f64> {
        let squared_errors = self.get_or_compute_squared_errors(watch)?;
        Ok(self.points.sum_by_chunks(&squared_errors))
    }

    /// Whether every row has the same centroid in both solutions, up to cluster numbering. If so,
    /// reuses the cached errors of `other`.
    pub fn has_same_solution(&mut self, other: &mut Self, watch: &Watch) -> Result<bool> {
        let index_in_other = |centre| {
            other
                .centres
                .rows()
                .position(|other_centre| other_centre == centre)
        };
        let Some(index_map) =
            Option::<Vec<usize>>::from_iter(self.centres.rows().map(index_in_other))
        else {
            return Ok(false);
        };
        let labels = self.get_or_compute_assignments(watch)?.labels.iter();
        let is_same = labels
            .zip(&other.get_or_compute_assignments(watch)?.labels)
            .all(|(&label, &other_label)| {
                index_map.get(label as usize) == Some(&(other_label as usize))
            });
        if is_same {
            self.squared_errors = Some(other.get_or_compute_squared_errors(watch)?);
        }
        Ok(is_same)
    }

    /// Returns each row's nearest centroid. After convergence the last assignment is reused.
    pub fn compute_final_labels(&mut self, watch: &Watch) -> Result<Vec<u32>> {
        match &self.assignments {
            Some(assignments) if self.is_converged && self.manual_assignments.is_empty() => {
                Ok(assignments.labels.clone())
            }
            _ => PrototypeSearch::new_euclidean(&self.points, &self.centres).classify(watch),
        }
    }

    /// Adds a centroid with an empty cluster.
    pub fn add_centroid(&mut self, centre: &[f64]) {
        self.centres.push(centre);
        if let Some(assignments) = &mut self.assignments {
            assignments.add_cluster();
        }
        self.is_converged = false;
    }

    /// Removes the centroids at the indices in `removed`, and reassigns the rows.
    pub fn remove_centroids(&mut self, removed: &[usize], watch: &Watch) -> Result<()> {
        let kept: Vec<usize> = (0..self.centres.len())
            .filter(|cluster| !removed.contains(cluster))
            .collect();
        self.get_or_compute_assignments(watch)?
            .retain_clusters(&kept);
        self.centres = self.centres.select_rows(&kept);
        self.squared_errors = None;
        self.is_converged = false;
        self.assign_to_nearest(None, watch).map(drop)
    }
}

/// Returns rows with their squared distance to each centroid: every row of a small table, otherwise
/// the first that moved.
fn compute_example_distances(
    points: &Points,
    centres: &Matrix,
    moved: Reassignments,
) -> Vec<(usize, Vec<f64>)> {
    let first = moved.first_row.unwrap_or(0);
    let example_rows = if points.len() <= MAX_EXAMPLE_ROWS {
        0..points.len()
    } else {
        first..first + 1
    };
    let distances = |row: usize| {
        centres
            .rows()
            .map(|centre| squared_distance(&points.row(row), centre))
            .collect()
    };
    example_rows.map(|row| (row, distances(row))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::test_support::create_column;

    fn create_lloyd(rows: &[f64], centres: &[f64]) -> Lloyd {
        Lloyd::new(
            Arc::new(Points::new(create_column(rows))),
            create_column(centres),
        )
    }

    #[test]
    fn iteration_assigns_rows_and_moves_centroids_to_the_means() -> Result<()> {
        let watch = &Watch::default();
        let mut lloyd = create_lloyd(&[0.0, 2.0, 4.0, 12.0], &[0.0, 3.0]);
        lloyd.step(None, watch)?;
        assert_eq!(
            lloyd.get_or_compute_assignments(watch)?.labels,
            [0, 1, 1, 1]
        );
        // 0² + 1² + 1² + 9².
        assert_eq!(lloyd.compute_sse(watch)?, 83.0);
        lloyd.step(None, watch)?;
        // The second mean is (2 + 4 + 12) / 3, and the SSE is 0² + 4² + 2² + 6².
        assert_eq!(lloyd.centres.values(), [0.0, 6.0]);
        assert_eq!(lloyd.compute_sse(watch)?, 56.0);
        Ok(())
    }

    #[test]
    fn convergence_requires_an_update_that_moves_no_centroid() -> Result<()> {
        let mut lloyd = create_lloyd(&[0.0, 2.0, 4.0, 12.0], &[0.0, 6.0]);
        // The clusters are {0, 2} and {4, 12}, and then twice {0, 2, 4} and {12}.
        for (centres, is_converged) in [
            ([1.0, 8.0], false),
            ([2.0, 12.0], false),
            ([2.0, 12.0], true),
        ] {
            while !lloyd.step(None, &Watch::default())? {}
            assert_eq!(lloyd.centres.values(), centres);
            assert_eq!(lloyd.is_converged, is_converged);
        }
        Ok(())
    }

    #[test]
    fn empty_cluster_is_reseeded_with_the_row_of_largest_error() -> Result<()> {
        let watch = &Watch::default();
        let mut lloyd = create_lloyd(&[0.0, 5.0, 1.0], &[1.0, 100.0]);
        lloyd.step(None, watch)?;
        assert_eq!(lloyd.next_phase, LloydPhase::Reseed);
        // The squared errors are 1, 16 and 0, so the clusters become {0, 1} and {5}.
        while !lloyd.step(None, watch)? {}
        assert_eq!(lloyd.centres.values(), [0.5, 5.0]);
        Ok(())
    }
}
