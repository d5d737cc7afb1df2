//! Builds a `Scene` from `PlotData`, layer by layer.

use std::cmp::Reverse;
use std::sync::Arc;

use super::cluster_colours::ClusterColours;
use super::colour_mapping::ColourMapping;
use super::palette::{ColourRole, PALETTE};
use super::plot_data::{PlotData, scale_probe};
use super::plot_layout::{Canvas, PlotLayout};
use super::point_labels;
use super::projection::{Point2, Projection2d};
use super::scene::{
    BoxCount, LineStyle, MIN_HIGHLIGHT_ACTIVATION, Marker, MarkerKind, Scene, TextLabel,
};
use crate::Watch;
use crate::app::error::{Result, bail};
use crate::cluster::{Event, Guides, Shape, ShapeRole, build_shapes};
use crate::dataset::ClassLabels;
use crate::numeric::{Matrix, PENDING, Points, UNKNOWN, count_cluster_sizes, random};
use crate::settings::{ColourBy, Overlay, PlotSettings};

/// Maximum number of row-to-prototype lines. More would fill the frame.
const MAX_LINKS: usize = 150;
/// A lattice with more neurons is drawn faintly, so that it does not dominate coloured rows.
pub(super) const MAX_BRIGHT_LATTICE_NEURONS: usize = 16;
/// With too many clusters to distinguish by colour, only this many of the largest get a marker.
const MAX_MARKED_CLUSTERS: usize = 6;

/// Frame cells required per drawn box, so that boxes do not hide the rows.
const CELLS_PER_BOX: usize = 12;
/// As `CELLS_PER_BOX`, for boxes projected from more than two dimensions, which overlap much more.
const CELLS_PER_PROJECTED_BOX: usize = 600;
/// Cap on the cell count used for the box limit. More cells mean a higher resolution, not a larger
/// plot.
const MAX_EFFECTIVE_CELLS: usize = 4000;
/// This many boxes are allowed in a frame of any size.
const MIN_BOX_LIMIT: usize = 3;

impl Scene {
    /// Lays out the plot on `canvas`, and adds the rows, overlays, network shapes, probe and row
    /// labels.
    pub fn new(
        plot_data: &PlotData,
        projection: &Arc<Projection2d>,
        cluster_colours: &ClusterColours,
        plot_settings: &PlotSettings,
        canvas: Canvas,
        watch: &Watch,
    ) -> Result<Self> {
        let network = &plot_data.network;
        let guides = if plot_settings.has_overlay(Overlay::Guides) {
            Guides::Shown
        } else {
            Guides::Hidden
        };
        let mut shapes = build_shapes(
            network,
            plot_data.event.as_ref(),
            &plot_data.update_strengths,
            guides,
        );
        let probe =
            scale_probe(plot_data.data, plot_settings)?.map(|probe| projection.project(&probe));
        let layout = PlotLayout::new(
            projection,
            &shapes,
            probe,
            plot_settings.window,
            &network.base_model().rule,
            canvas,
        );
        let mut builder = SceneBuilder {
            scene: Scene::empty(projection, layout),
            plot_data,
            projection,
            cluster_colours,
            plot_settings,
            centres: network
                .compute_centres()
                .rows()
                .map(|centre| projection.project(centre))
                .collect(),
            cluster_sizes: compute_settled_sizes(plot_data),
            has_arrows: shapes
                .iter()
                .any(|shape| matches!(shape, Shape::Arrow { .. })),
        };

        builder.colour_rows()?;
        if plot_settings.has_overlay(Overlay::Regions) {
            builder.compute_decision_regions(watch)?;
        }
        if plot_settings.has_overlay(Overlay::Links) {
            builder.add_links();
        }
        if plot_settings.has_overlay(Overlay::Trails) {
            builder.add_trails();
        }
        // Omit the covariance ellipses if there are many and they are projected, since they would
        // overlap.
        if network.len() > PALETTE.len()
            && projection.feature_count() > 2
            && plot_settings.only.is_none()
        {
            shapes.retain(|shape| !matches!(shape, Shape::Ellipse { .. }));
        }
        builder.prune_neurons(&mut shapes);
        builder.prune_boxes(&mut shapes);
        for shape in &shapes {
            builder.add_shape(shape);
        }
        builder
            .scene
            .markers
            .sort_by(|a, b| compute_z_order(a).total_cmp(&compute_z_order(b)));
        builder.add_current_row();
        if let Some(probe) = probe {
            builder
                .scene
                .add_marker(probe, MarkerKind::Probe, ColourRole::Default);
        }
        if builder.scene.has_large_rows {
            builder.scene.labels = point_labels::label_all_rows(&builder.scene, plot_data);
        } else if let Some(outliers) = &plot_data.outliers {
            let is_visible = |point: usize| plot_settings.is_label_visible(plot_data.labels[point]);
            let notable_labels = point_labels::label_notable_rows(
                &builder.scene,
                plot_data.data,
                outliers,
                is_visible,
            );
            builder.scene.labels.extend(notable_labels);
        }
        Ok(builder.scene)
    }
}

/// Returns the cluster sizes, or an empty vector while an empty cluster cannot yet be called dead:
/// some rows are still unassigned, or a neuron has just been added.
fn compute_settled_sizes(plot_data: &PlotData) -> Vec<usize> {
    let is_adding = matches!(plot_data.event, Some(Event::Add { .. }));
    if is_adding || plot_data.labels.contains(&PENDING) {
        return Vec::new();
    }
    count_cluster_sizes(&plot_data.labels, plot_data.network.len())
}

/// Returns a marker's drawing priority. Higher values are drawn on top.
fn compute_z_order(marker: &Marker) -> f64 {
    match marker.kind {
        MarkerKind::Neuron {
            activation,
            is_dead: false,
            ..
        } => activation,
        MarkerKind::Neuron {
            activation,
            is_dead: true,
            ..
        } => activation - 0.5,
        MarkerKind::ArrowHead { .. } => -0.9,
        _ => -1.0,
    }
}

/// Returns the cluster's index if `shape` is a box with a cluster role.
fn get_box_cluster(shape: &Shape) -> Option<usize> {
    match shape {
        Shape::Box {
            role: ShapeRole::Cluster(cluster),
            ..
        } => Some(*cluster),
        _ => None,
    }
}

/// A scene under construction, with its inputs.
pub(super) struct SceneBuilder<'a> {
    pub scene: Scene,
    pub plot_data: &'a PlotData<'a>,
    pub projection: &'a Projection2d,
    cluster_colours: &'a ClusterColours,
    pub plot_settings: &'a PlotSettings,
    centres: Vec<Point2>,
    pub cluster_sizes: Vec<usize>,
    pub has_arrows: bool,
}

impl SceneBuilder<'_> {
    /// Returns the colour of cluster `label`, or `None` if the plot settings hide it.
    pub fn get_colour_if_visible(&self, label: u32) -> Option<ColourRole> {
        self.plot_settings
            .is_label_visible(label)
            .then(|| self.cluster_colours.get_colour_role(label))
    }

    /// Rasterises the visible rows with the colours that `--colour` selects. Fails if that needs a
    /// class column and there is none.
    fn colour_rows(&mut self) -> Result<()> {
        let PlotData {
            data,
            labels,
            network,
            ..
        } = self.plot_data;
        let colour = self.plot_settings.colour.unwrap_or(ColourBy::Cluster);
        let colour_mapping = match (colour, data.class_labels()) {
            (ColourBy::Cluster, _) => {
                ColourMapping::from_clusters(labels.clone(), self.cluster_colours)
            }
            (ColourBy::None, _) => ColourMapping::from_clusters(
                Arc::new(vec![PENDING; labels.len()]),
                self.cluster_colours,
            ),
            (ColourBy::Class, Some(class)) => {
                self.add_class_labels(class);
                ColourMapping::from_classes(class, self.projection)
            }
            (_, Some(class)) => {
                ColourMapping::from_misclassifications(class, labels, network.len())
            }
            // There is a class column, but edits may have reduced it to one class.
            _ if data
                .selection()
                .is_some_and(|selection| selection.class_column().is_some()) =>
            {
                ColourMapping::from_clusters(labels.clone(), self.cluster_colours)
            }
            (_, None) => bail!("--colour {colour} needs a class column; name one with --class"),
        };
        let plot_settings = self.plot_settings;
        self.scene.recolour(&colour_mapping, |point| {
            plot_settings.is_label_visible(labels[point])
        });
        Ok(())
    }

    /// Labels each class at its centroid if there are more classes than colours, since the legend
    /// is then ambiguous.
    fn add_class_labels(&mut self, class: &ClassLabels) {
        if class.values.len() > PALETTE.len() {
            let centroids = self
                .projection
                .compute_centroids(&class.codes, class.values.len());
            let to_label = |(centroid, value): (Point2, &String)| {
                TextLabel::new(
                    self.scene.viewport.to_frame_coordinates(centroid),
                    value,
                    ColourRole::Default,
                )
            };
            self.scene.labels = centroids
                .into_iter()
                .zip(&class.values)
                .map(to_label)
                .collect();
        }
    }

    /// Removes most neuron markers and boxes when colours encode position, since they would hide
    /// the rows. Keeps those in focus and, unless there is a lattice, the markers of the largest
    /// clusters.
    fn prune_neurons(&self, shapes: &mut Vec<Shape>) {
        let network = &self.plot_data.network;
        let is_small_lattice =
            network.lattice.is_some() && network.len() <= MAX_BRIGHT_LATTICE_NEURONS;
        if !self.cluster_colours.is_gradient() || is_small_lattice {
            return;
        }
        let mut largest = Vec::from_iter(0..self.cluster_sizes.len());
        largest.sort_by_key(|&cluster| Reverse(self.cluster_sizes[cluster]));
        largest.truncate(if network.lattice.is_some() {
            0
        } else {
            MAX_MARKED_CLUSTERS
        });
        shapes.retain(|shape| match shape {
            Shape::Neuron {
                index,
                highlight: activation,
                ..
            } => {
                // In presentation mode, many highlighted numbers would hide the lattice.
                let is_active =
                    *activation >= MIN_HIGHLIGHT_ACTIVATION && !self.scene.is_presentation_mode;
                is_active || largest.contains(index) || self.is_in_focus(*index)
            }
            _ => get_box_cluster(shape).is_none_or(|cluster| self.is_in_focus(cluster)),
        });
    }

    /// Whether `cluster` is the current step's winner, or is selected by `--only`.
    fn is_in_focus(&self, cluster: usize) -> bool {
        let winner = self
            .plot_data
            .event
            .as_ref()
            .and_then(|event| event.to_highlight().winner);
        winner == Some(cluster) || self.plot_settings.only == Some(cluster + 1)
    }

    /// Classifies the centre of each cell, to colour the decision regions.
    fn compute_decision_regions(&mut self, watch: &Watch) -> Result<()> {
        for line in 0..self.scene.lines {
            let scene = &self.scene;
            let cell_centres: Vec<_> = (0..scene.columns)
                .map(|column| {
                    scene
                        .viewport
                        .to_projection_coordinates(scene.get_cell_centre(column, line))
                })
                .map(|position| self.projection.unproject(position))
                .collect();
            let points = Points::new(Matrix::from_rows(cell_centres[0].len(), &cell_centres));
            for label in self.plot_data.network.classify(&points, watch)? {
                let colour_role = if label < UNKNOWN {
                    self.get_colour_if_visible(label)
                } else {
                    None
                };
                self.scene.regions.push(colour_role);
            }
        }
        Ok(())
    }

    /// Draws lines from a sample of the rows to their prototypes.
    fn add_links(&mut self) {
        let labels = &self.plot_data.labels;
        for point in random::sample_indices(labels.len(), MAX_LINKS, 0) {
            let label = labels[point];
            if let Some(colour_role) = self.get_colour_if_visible(label)
                && let Some(&centre) = self.centres.get(label as usize)
            {
                self.scene.add_polyline(
                    &[self.projection.position(point), centre],
                    colour_role,
                    LineStyle::Dashed,
                );
            }
        }
    }

    /// Draws the trajectory of each prototype.
    fn add_trails(&mut self) {
        for (neuron, &centre) in self.centres.iter().enumerate() {
            let Some(colour_role) = self.get_colour_if_visible(neuron as u32) else {
                continue;
            };
            let earlier = self
                .plot_data
                .trails
                .iter()
                .filter(|centres| neuron < centres.len());
            let mut trail: Vec<Point2> = earlier
                .map(|centres| self.projection.project(centres.row(neuron)))
                .collect();
            trail.push(centre);
            self.scene
                .add_polyline(&trail, colour_role, LineStyle::Solid);
        }
    }

    /// Limits the number of boxes to what the frame can show, preferring those in focus and then
    /// those with the most rows.
    fn prune_boxes(&mut self, shapes: &mut Vec<Shape>) {
        let is_projected = shapes
            .iter()
            .any(|shape| matches!(shape, Shape::Box { low, .. } if low.len() > 2));
        let cells_per_box = if is_projected {
            CELLS_PER_PROJECTED_BOX
        } else {
            CELLS_PER_BOX
        };
        let max_boxes =
            (self.scene.cells.len().min(MAX_EFFECTIVE_CELLS) / cells_per_box).max(MIN_BOX_LIMIT);
        let mut clusters: Vec<usize> = shapes.iter().filter_map(get_box_cluster).collect();
        if clusters.len() <= max_boxes {
            return;
        }
        self.scene.boxes = Some(BoxCount {
            drawn: max_boxes,
            total: clusters.len(),
        });
        let rank = |cluster: usize| {
            if self.is_in_focus(cluster) {
                usize::MAX
            } else {
                self.cluster_sizes.get(cluster).copied().unwrap_or(0)
            }
        };
        clusters.sort_by_key(|&cluster| Reverse(rank(cluster)));
        clusters.truncate(max_boxes);
        shapes.retain(|shape| {
            get_box_cluster(shape).is_none_or(|cluster| clusters.contains(&cluster))
        });
    }

    /// Marks the row that is being presented, and draws a line to its winner.
    fn add_current_row(&mut self) {
        let focus = self
            .plot_data
            .event
            .as_ref()
            .map(Event::to_highlight)
            .unwrap_or_default();
        let Some(row) = focus.row.filter(|_| self.plot_settings.probe.is_none()) else {
            return;
        };
        let position = self.projection.position(row);
        if let Some(&winner) = focus.winner.and_then(|winner| self.centres.get(winner)) {
            self.scene
                .add_polyline(&[position, winner], ColourRole::Default, LineStyle::Dashed);
        }
        self.scene
            .add_marker(position, MarkerKind::CurrentRow, ColourRole::Default);
    }
}
