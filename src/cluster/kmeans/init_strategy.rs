//! Initialisation of the algorithms that use Lloyd's algorithm.

use std::sync::Arc;

use super::lloyd::Lloyd;
use crate::cluster::descriptor::{InitialWeights, check_distinct_rows, check_model_size};
use crate::cluster::event::{Event, EventSink};
use crate::cluster::order::PresentationOrder;
use crate::cluster::seeding::Seeding;
use crate::dataset::Dataset;

use crate::numeric::{Matrix, Points};
use crate::{Result, Watch};

#[derive(Clone)]
pub(crate) enum InitStrategy {
    Provided(Matrix),
    Seeded {
        seeding: Seeding,
        seed: u64,
    },
    /// The rows are partitioned into clusters round-robin.
    RoundRobin(PresentationOrder),
}

impl InitStrategy {
    /// Returns the prototypes of `start` if there are any, otherwise `self`. Fails if `k` exceeds
    /// the size limits or the number of distinct rows.
    pub fn override_with_start(
        self,
        k: usize,
        data: &Dataset,
        start: Option<&InitialWeights>,
    ) -> Result<Self> {
        let provided = start
            .map(|start| start.to_scaled_points(data))
            .transpose()?;
        check_model_size(k, data.points.feature_count())?;
        check_distinct_rows(k, &data.points)?;
        Ok(provided.map_or(self, Self::Provided))
    }

    /// The user-supplied prototypes, or an empty matrix.
    pub fn provided_centres(&self, feature_count: usize) -> Matrix {
        if let Self::Provided(centres) = self {
            centres.clone()
        } else {
            Matrix::new(feature_count)
        }
    }

    /// Returns the heap size of the provided centroids, or 0 for any other strategy.
    pub fn size_in_bytes(&self) -> usize {
        if let Self::Provided(centres) = self {
            size_of_val(centres.values())
        } else {
            0
        }
    }

    /// Takes the initialisation step, emits its event, and returns the state for Lloyd's algorithm.
    pub fn initialise_lloyd(
        &self,
        points: &Arc<Points>,
        k: usize,
        event_sink: EventSink,
        watch: &Watch,
    ) -> Result<Lloyd> {
        let (seeding, (centres, rows)) = match self {
            Self::Provided(centres) => (None, (centres.clone(), Vec::new())),
            Self::Seeded { seeding, seed } => (
                Some(*seeding),
                seeding.select_prototypes(points, k, *seed, watch)?,
            ),
            Self::RoundRobin(order) => {
                if let Some(event_sink) = event_sink {
                    let sizes = (0..k)
                        .map(|cluster| (points.len() + k - 1 - cluster) / k)
                        .collect();
                    event_sink.push(Event::Split {
                        sizes,
                        shuffled: order.is_shuffled(),
                    });
                }
                return Ok(Lloyd::from_round_robin(points.clone(), k, order.clone()));
            }
        };
        if let Some(event_sink) = event_sink {
            event_sink.push(Event::Start {
                seeding,
                rows,
                centres: centres.clone(),
            });
        }
        Ok(Lloyd::new(points.clone(), centres))
    }
}
