//! Converts a fitted model to geometric shapes in scaled feature space. Drawing code matches on
//! shapes, never on the algorithm.

use super::event::{Event, Search};
use super::lattice::Lattice;

use super::art_search::decode_corners;
use super::fitted_model::{DecisionRule, FittedModel, MergedModel};
use super::gaussian_mixture::GaussianMixture;
use crate::numeric::{Matrix, squared_distance};

/// In two dimensions, this many standard deviations enclose 86% of a Gaussian component.
const ELLIPSE_STANDARD_DEVIATIONS: f64 = 2.0;

/// The meaning of a shape, which determines its colour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ShapeRole {
    Cluster(usize),
    Lattice,
    /// Not specific to one cluster.
    Structure,
    /// An aid to reading the picture.
    Guide,
    Accepted,
    Rejected,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    /// `highlight` is the strength of the neuron's pending or latest weight update, from 0 to 1.
    Neuron {
        index: usize,
        position: Vec<f64>,
        highlight: f64,
    },
    Edge {
        from: Vec<f64>,
        to: Vec<f64>,
        role: ShapeRole,
    },
    /// An arrow from the origin.
    Arrow { to: Vec<f64>, role: ShapeRole },
    Box {
        low: Vec<f64>,
        high: Vec<f64>,
        role: ShapeRole,
    },
    /// The points `centre` + Σ uᵢ·`axes`ᵢ, for every u of length 1.
    Ellipse {
        centre: Vec<f64>,
        axes: Vec<Vec<f64>>,
        role: ShapeRole,
    },
    /// The origin, with the unit sphere around it if `has_unit_sphere`.
    Origin { has_unit_sphere: bool },
}

/// Whether to add the shapes that illustrate the decision rule.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Guides {
    Shown,
    Hidden,
}

/// Returns the model's shapes in drawing order. `strengths` gives each neuron's highlight.
pub(crate) fn build_shapes(
    fitted: &FittedModel,
    event: Option<&Event>,
    strengths: &[f64],
    guides: Guides,
) -> Vec<Shape> {
    let mut centres = fitted.compute_centres();
    let winner = event.and_then(|event| event.to_highlight().winner);
    let mut shapes = Vec::new();
    if guides == Guides::Shown
        && let DecisionRule::DotProduct { normalise } = fitted.rule
    {
        shapes.push(Shape::Origin {
            has_unit_sphere: normalise,
        });
        shapes.extend(build_weight_arrows(&centres));
    }
    if let Some(lattice) = fitted.lattice {
        // When weight arrows are drawn, the lattice is de-emphasised.
        let role = if shapes.is_empty() {
            ShapeRole::Lattice
        } else {
            ShapeRole::Guide
        };
        shapes.extend(build_lattice_edges(lattice, fitted.is_ring, &centres, role));
    }
    shapes.extend(build_category_boxes(fitted, winner));
    match &fitted.rule {
        DecisionRule::Mixture(mixture) => shapes.extend(build_ellipses(mixture, &centres)),
        DecisionRule::Merged(merged) => {
            let neurons = merged.base_model.compute_centres();
            shapes.extend(build_merge_edges(merged, &neurons, guides));
            centres = find_representative_neurons(merged, &neurons, &centres);
        }
        _ => {}
    }
    if guides == Guides::Shown {
        shapes.extend(build_search_boxes(event));
    }
    for (index, position) in centres.rows().enumerate() {
        let winner_highlight = if winner == Some(index) { 1.0 } else { 0.0 };
        let highlight = strengths.get(index).copied().unwrap_or(winner_highlight);
        shapes.push(Shape::Neuron {
            index,
            position: position.to_vec(),
            highlight,
        });
    }
    shapes
}

fn build_weight_arrows(centres: &Matrix) -> impl Iterator<Item = Shape> {
    centres.rows().enumerate().map(|(neuron, to)| Shape::Arrow {
        to: to.to_vec(),
        role: ShapeRole::Cluster(neuron),
    })
}

fn build_lattice_edges(
    lattice: Lattice,
    is_ring: bool,
    centres: &Matrix,
    role: ShapeRole,
) -> impl Iterator<Item = Shape> {
    let wraparound_edges = lattice.iter_wraparound_edges().filter(move |_| is_ring);
    lattice
        .iter_edges()
        .chain(wraparound_edges)
        .map(move |(a, b)| Shape::Edge {
            from: centres.row(a).to_vec(),
            to: centres.row(b).to_vec(),
            role,
        })
}

/// Returns one ellipse per component, which extends `ELLIPSE_STANDARD_DEVIATIONS` standard
/// deviations along each axis.
fn build_ellipses(mixture: &GaussianMixture, centres: &Matrix) -> impl Iterator<Item = Shape> {
    centres.rows().enumerate().map(|(component, centre)| {
        let mut axes = mixture.compute_ellipse_axes(component);
        for length in axes.iter_mut().flatten() {
            *length *= ELLIPSE_STANDARD_DEVIATIONS;
        }
        Shape::Ellipse {
            centre: centre.to_vec(),
            axes,
            role: ShapeRole::Cluster(component),
        }
    })
}

/// Returns the kept merge edges, followed by the cut ones so that those are drawn on top.
fn build_merge_edges(merged: &MergedModel, neurons: &Matrix, guides: Guides) -> Vec<Shape> {
    let edge = |&[from, to]: &[usize; 2], role| Shape::Edge {
        from: neurons.row(from).to_vec(),
        to: neurons.row(to).to_vec(),
        role,
    };
    if guides == Guides::Hidden {
        return Vec::new();
    }
    let kept = merged.links.iter().map(|ends| edge(ends, ShapeRole::Guide));
    kept.chain(
        merged
            .cuts
            .iter()
            .map(|ends| edge(ends, ShapeRole::Rejected)),
    )
    .collect()
}

/// Returns the neuron nearest to each cluster's centroid. The centroid itself may lie outside the
/// cluster, as for a ring.
fn find_representative_neurons(
    merged: &MergedModel,
    neurons: &Matrix,
    centroids: &Matrix,
) -> Matrix {
    let mut representatives = centroids.clone();
    let mut nearest = vec![f64::INFINITY; centroids.len()];
    for (neuron, &cluster) in neurons.rows().zip(&merged.neuron_clusters) {
        let cluster = cluster as usize;
        let distance = squared_distance(neuron, centroids.row(cluster));
        if distance < nearest[cluster] {
            nearest[cluster] = distance;
            representatives.row_mut(cluster).copy_from_slice(neuron);
        }
    }
    representatives
}

/// Returns every Fuzzy ART category's box. For ART1, returns only the winner's.
fn build_category_boxes(fitted: &FittedModel, winner: Option<usize>) -> Vec<Shape> {
    let mut boxes = Vec::new();
    for neuron in 0..fitted.len() {
        let is_drawn = winner == Some(neuron) || fitted.template(neuron).is_none();
        if is_drawn && let Some((low, high)) = fitted.compute_box(neuron) {
            boxes.push(Shape::Box {
                low,
                high,
                role: ShapeRole::Cluster(neuron),
            });
        }
    }
    boxes
}

/// Returns the winner's box expanded to include the row, and at the vigilance test also the largest
/// box that ρ allows.
fn build_search_boxes(event: Option<&Event>) -> Vec<Shape> {
    match event {
        Some(Event::Choose(search)) if search.fuzzy => {
            let (low, high) = compute_expanded_box(search);
            vec![Shape::Box {
                low,
                high,
                role: ShapeRole::Structure,
            }]
        }
        Some(Event::Test(search)) if search.fuzzy => {
            let (low, high) = compute_expanded_box(search);
            let role = if search.passes {
                ShapeRole::Accepted
            } else {
                ShapeRole::Rejected
            };
            vec![
                build_vigilance_limit_box(search, &low, &high),
                Shape::Box { low, high, role },
            ]
        }
        _ => Vec::new(),
    }
}

/// Returns the corners of x∧w: the winner's box expanded to include the input.
fn compute_expanded_box(search: &Search) -> (Vec<f64>, Vec<f64>) {
    let weights: Vec<f64> = search
        .input
        .iter()
        .zip(&search.weights)
        .map(|(x, weight)| x.min(*weight))
        .collect();
    decode_corners(&weights)
}

/// Returns the winner's box expanded towards the box from `low` to `high` as far as ρ allows. Any
/// remaining allowance is added equally on all sides.
fn build_vigilance_limit_box(search: &Search, low: &[f64], high: &[f64]) -> Shape {
    let (current_low, current_high) = decode_corners(&search.weights);
    let max_size = search.size * (1.0 - search.rho);
    let current_size = search.size - search.weights.iter().sum::<f64>();
    let expanded_size = search.size - search.overlap;
    let fraction = if expanded_size > max_size.max(current_size) {
        ((max_size - current_size) / (expanded_size - current_size)).max(0.0)
    } else {
        1.0
    };
    let margin = (max_size - expanded_size).max(0.0) / search.size / 2.0;
    let corner = |from: &[f64], to: &[f64], margin: f64| {
        let interpolate = |(from, to): (&f64, &f64)| from + fraction * (to - from) + margin;
        from.iter().zip(to).map(interpolate).collect()
    };
    let (low, high) = (
        corner(&current_low, low, -margin),
        corner(&current_high, high, margin),
    );
    Shape::Box {
        low,
        high,
        role: ShapeRole::Guide,
    }
}
