//! The steps that merge a trained learner's neurons into clusters.

use std::sync::Arc;

use super::agglomerate::EdgeKind;
use super::dendrogram::Dendrogram;
use crate::cluster::event::{Bridge, Event, EventSink, Phase};
use crate::cluster::fitted_model::{DecisionRule, FittedModel, MergedModel};
use crate::cluster::learner::{AdvanceResult, Learner, NextStep, Status, WORK_PER_ROW};
use crate::dataset::Dataset;
use crate::numeric::Matrix;
use crate::{Result, Watch};

/// The cost of one row's nearest-neighbour search, in row fetches.
const NEIGHBOUR_SEARCH_COST: usize = 200;

/// Wraps a learner, and merges its neurons after it has finished.
pub(in crate::cluster) struct MergeLearner {
    learner: Box<dyn Learner>,
    data: Dataset,
    cluster_count: usize,
    neighbour_count: usize,
    plan: Option<Arc<MergePlan>>,
    /// The number of steps of `plan` that have been applied.
    completed_steps: usize,
    /// The wrapped learner's final labels, which merging does not change.
    winners: Option<Arc<Vec<u32>>>,
}

/// Every merge and cut, computed in the first step.
struct MergePlan {
    neurons: FittedModel,
    dendrogram: Dendrogram,
    is_cut: Vec<bool>,
    /// The edge indices of each step. The first step merges all undersized clusters, and each later
    /// one merges or cuts one edge.
    steps: Vec<Vec<usize>>,
}

impl MergePlan {
    fn new(neurons: FittedModel, dendrogram: Dendrogram, cluster_count: usize) -> Self {
        let is_cut = dendrogram.select_cuts(cluster_count);
        let (undersized, others): (Vec<usize>, Vec<usize>) = (0..is_cut.len()).partition(|&edge| {
            dendrogram.edges[edge].kind == EdgeKind::Undersized && !is_cut[edge]
        });
        let steps = [undersized]
            .into_iter()
            .chain(others.into_iter().map(|edge| vec![edge]));
        Self {
            neurons,
            dendrogram,
            is_cut,
            steps: steps.collect(),
        }
    }

    /// Returns each neuron's cluster after `completed_steps` steps.
    fn compute_neuron_clusters(&self, completed_steps: usize) -> Vec<u32> {
        let mut is_merged = vec![false; self.is_cut.len()];
        for &edge in self.steps[..completed_steps].iter().flatten() {
            is_merged[edge] = !self.is_cut[edge];
        }
        self.dendrogram.label_components(|edge| is_merged[edge])
    }

    /// Returns the event of the step that follows `completed_steps` steps.
    fn create_event(&self, completed_steps: usize) -> Event {
        if completed_steps == 0 {
            let cluster_count = self.neurons.len() - self.steps[0].len();
            return Event::Gather {
                groups: cluster_count,
                fewest_rows: self.dendrogram.min_cluster_rows,
            };
        }
        let edge = self.steps[completed_steps][0];
        let neuron_clusters = self.compute_neuron_clusters(completed_steps);
        let mut clusters = self.dendrogram.edges[edge]
            .endpoints
            .map(|endpoint| neuron_clusters[endpoint] as usize);
        clusters.sort_unstable();
        let bridge = match self.dendrogram.edges[edge].kind {
            EdgeKind::Connected {
                strength,
                internal,
                threshold,
            } => Some(Bridge {
                strength,
                inside: internal,
                needed: threshold,
            }),
            EdgeKind::Undersized | EdgeKind::Disconnected { .. } => None,
        };
        if self.is_cut[edge] {
            Event::Cut {
                groups: clusters,
                bridge,
            }
        } else {
            Event::Join {
                groups: clusters,
                bridge,
            }
        }
    }

    /// Returns the model after the first `completed_steps` steps. Its links are the edges merged so
    /// far, or every link before the first step.
    fn build_model(&self, completed_steps: usize) -> FittedModel {
        let neuron_clusters = self.compute_neuron_clusters(completed_steps);
        let collect_endpoints = |is_cut: bool| {
            let decided = self.steps[..completed_steps]
                .iter()
                .flatten()
                .filter(|&&edge| self.is_cut[edge] == is_cut);
            decided
                .map(|&edge| self.dendrogram.edges[edge].endpoints)
                .collect()
        };
        let links = if completed_steps == 0 {
            self.dendrogram.links.clone()
        } else {
            collect_endpoints(false)
        };
        let weights = self.compute_centroids(&neuron_clusters);
        let merged = MergedModel {
            base_model: Box::new(self.neurons.clone()),
            neuron_clusters,
            links,
            cuts: collect_endpoints(true),
        };
        FittedModel {
            is_ring: false,
            rule: DecisionRule::Merged(merged),
            lattice: None,
            weights,
        }
    }

    /// Returns the mean of each cluster's neurons, weighted by their row counts.
    fn compute_centroids(&self, neuron_clusters: &[u32]) -> Matrix {
        let centres = self.neurons.compute_centres();
        let cluster_count = neuron_clusters
            .iter()
            .max()
            .map_or(0, |last| *last as usize + 1);
        let mut centroids = Matrix::from_rows(
            centres.width(),
            vec![vec![0.0; centres.width()]; cluster_count],
        );
        let mut totals = vec![0; cluster_count];
        for ((centre, &cluster), &size) in centres
            .rows()
            .zip(neuron_clusters)
            .zip(&self.dendrogram.sizes)
        {
            let total = &mut totals[cluster as usize];
            *total += size;
            let fraction = if *total == 0 {
                1.0
            } else {
                size as f64 / *total as f64
            };
            for (mean, value) in centroids.row_mut(cluster as usize).iter_mut().zip(centre) {
                *mean += (value - *mean) * fraction;
            }
        }
        centroids
    }
}

impl MergeLearner {
    pub fn new(
        learner: Box<dyn Learner>,
        data: &Dataset,
        cluster_count: usize,
        neighbour_count: usize,
    ) -> Self {
        Self {
            learner,
            data: data.clone(),
            cluster_count,
            neighbour_count,
            plan: None,
            completed_steps: 0,
            winners: None,
        }
    }

    /// Builds the neighbour graph and the merge plan, and returns the `Event::Link`.
    fn build_plan(&mut self, watch: &Watch) -> Result<Event> {
        let neurons = self.learner.fitted_model();
        let sample = self.data.sample(watch)?;
        let winners = neurons.classify(&sample.get_unprojected_points(&self.data.points), watch)?;
        let dendrogram = Dendrogram::build(
            &*self.data.jittered_sample(watch)?,
            &neurons.compute_centres(),
            &winners,
            self.neighbour_count,
            watch,
        )?;
        let event = Event::Link {
            neurons: neurons.len(),
            links: dendrogram.links.len(),
            neighbours: dendrogram.neighbour_count,
        };
        self.plan = Some(Arc::new(MergePlan::new(
            neurons,
            dendrogram,
            self.cluster_count,
        )));
        Ok(event)
    }
}

impl Learner for MergeLearner {
    fn advance(
        &mut self,
        max_steps: u64,
        event_sink: EventSink,
        watch: &Watch,
    ) -> Result<AdvanceResult> {
        if self.learner.status().stop_reason().is_none() {
            return self.learner.advance(max_steps, event_sink, watch);
        }
        let Some(plan) = &self.plan else {
            let event = self.build_plan(watch)?;
            if let Some(event_sink) = event_sink {
                event_sink.push(event);
            }
            let row_count = self.data.sample(watch)?.rows.len();
            return Ok(AdvanceResult {
                step_count: 1,
                work: row_count * NEIGHBOUR_SEARCH_COST * WORK_PER_ROW,
            });
        };
        if let Some(event_sink) = event_sink {
            event_sink.push(plan.create_event(self.completed_steps));
        }
        self.completed_steps += 1;
        Ok(AdvanceResult {
            step_count: 1,
            work: 0,
        })
    }

    fn status(&self) -> Status {
        let status = self.learner.status();
        let phase = match &self.plan {
            _ if status.stop_reason().is_none() => return status,
            None if self.learner.fitted_model().len() == 0 => return status,
            None => Phase::Link,
            Some(_) if self.completed_steps == 0 => Phase::Gather,
            Some(plan) => match plan.steps.get(self.completed_steps) {
                Some(edges) if plan.is_cut[edges[0]] => Phase::Cut,
                Some(_) => Phase::Join,
                None => return status,
            },
        };
        Status {
            next: NextStep::Phase(phase),
            ..status
        }
    }

    fn fitted_model(&self) -> FittedModel {
        match &self.plan {
            Some(plan) => plan.build_model(self.completed_steps),
            None => self.learner.fitted_model(),
        }
    }

    fn compute_labels(&mut self, watch: &Watch) -> Result<Vec<u32>> {
        let Some(plan) = &self.plan else {
            return self.learner.compute_labels(watch);
        };
        let winners = match &self.winners {
            Some(winners) => winners,
            None => self
                .winners
                .insert(Arc::new(self.learner.compute_labels(watch)?)),
        };
        let neuron_clusters = plan.compute_neuron_clusters(self.completed_steps);
        let to_cluster = |&winner: &u32| {
            neuron_clusters
                .get(winner as usize)
                .copied()
                .unwrap_or(winner)
        };
        Ok(winners.iter().map(to_cluster).collect())
    }

    fn create_checkpoint(&self) -> Box<dyn Learner> {
        Box::new(Self {
            learner: self.learner.create_checkpoint(),
            data: self.data.clone(),
            plan: self.plan.clone(),
            winners: None,
            ..*self
        })
    }

    fn checkpoint_bytes(&self) -> usize {
        self.learner.checkpoint_bytes()
    }
}
