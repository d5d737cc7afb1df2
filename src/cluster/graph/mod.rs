//! `linked` and `--join`: agglomerative merging of neurons on a mutual nearest-neighbour graph,
//! which finds clusters of any shape.
//!
//! | Module | Purpose |
//! |---|---|
//! | `quantise` | The first stage of `linked`: vector quantisation by k-means |
//! | `connectivity` | Link strengths between neurons |
//! | `agglomerate` | The merge order, and bottleneck detection |
//! | `dendrogram` | Which merges to cut for a given number of clusters |
//! | `learner` | The merge steps that follow another learner's |

mod agglomerate;
mod connectivity;
mod dendrogram;
mod learner;
mod quantise;

pub(super) use learner::MergeLearner;
pub(super) use quantise::LINKED;
pub(crate) use quantise::MergeResult;
