//! Converts a network's shapes to the strokes and markers of a scene.

use std::f64::consts::TAU;

use super::palette::ColourRole;
use super::projection::{Point2, Projection2d};
use super::raster::DOT_ROWS;
use super::scene::{LineStyle, MarkerKind};
use super::scene_builder::{MAX_BRIGHT_LATTICE_NEURONS, SceneBuilder};
use crate::cluster::{Shape, ShapeRole};
use crate::numeric::squared_distance;

/// Enough segments for a polygon to look like a circle.
const CIRCLE_SEGMENT_COUNT: u32 = 96;
/// In dots. A shorter arrow is drawn without a head, which would cover it.
const MIN_ARROW_LENGTH_FOR_HEAD: f64 = 7.0;
/// Distance from an arrow's tip to its neuron's number, as a fraction of the frame height.
const ARROW_LABEL_OFFSET: f64 = 0.08;

impl SceneBuilder<'_> {
    /// Projects `shape` from feature space, and adds its strokes and markers to the scene.
    pub fn add_shape(&mut self, shape: &Shape) {
        let projection = self.projection;
        match shape {
            Shape::Neuron {
                index,
                position,
                highlight: activation,
            } => {
                if let Some(colour_role) = self.get_colour_if_visible(*index as u32) {
                    let is_dead = self.cluster_sizes.get(*index) == Some(&0);
                    let kind = MarkerKind::Neuron {
                        index: *index,
                        is_dead,
                        activation: *activation,
                    };
                    self.scene.add_marker(
                        self.compute_neuron_label_position(projection.project(position)),
                        kind,
                        colour_role,
                    );
                }
            }
            Shape::Edge { from, to, role } => {
                let is_chain = self
                    .plot_data
                    .network
                    .lattice
                    .is_some_and(|lattice| lattice.rows == 1);
                let line_style = if is_chain {
                    self.get_primary_line_style()
                } else {
                    LineStyle::Solid
                };
                self.add_outline(
                    &[projection.project(from), projection.project(to)],
                    *role,
                    line_style,
                );
            }
            Shape::Arrow { to, role } => {
                self.add_arrow(projection.origin(), projection.project(to), *role)
            }
            Shape::Box { low, high, role } => {
                let is_axis_aligned = projection.axis_features().is_some() || projection.is_strip();
                let line_style = if is_axis_aligned {
                    LineStyle::BoxDrawing
                } else {
                    LineStyle::Solid
                };
                let role = if is_axis_aligned {
                    *role
                } else {
                    self.demote_to_guide(*role)
                };
                self.add_outline(&projection.project_box(low, high), role, line_style);
            }
            Shape::Ellipse { centre, axes, role } => {
                if !projection.is_strip() {
                    self.add_outline(
                        &project_ellipsoid(projection, centre, axes),
                        self.demote_to_guide(*role),
                        LineStyle::Solid,
                    );
                }
            }
            Shape::Origin { has_unit_sphere } => {
                self.scene
                    .add_marker(projection.origin(), MarkerKind::Origin, ColourRole::Faint);
                if *has_unit_sphere && !projection.is_strip() {
                    self.add_outline(
                        &build_unit_circle(projection.origin()),
                        ShapeRole::Structure,
                        LineStyle::Solid,
                    );
                }
            }
        }
    }

    /// Changes a visible cluster's outline to a guide line, except during training. A dotted
    /// outline in the cluster's colour could be mistaken for its rows.
    fn demote_to_guide(&self, role: ShapeRole) -> ShapeRole {
        match role {
            ShapeRole::Cluster(cluster)
                if self.plot_data.event.is_none()
                    && self.plot_settings.is_label_visible(cluster as u32) =>
            {
                ShapeRole::Guide
            }
            _ => role,
        }
    }

    /// Returns the colour for `role`, or `None` if it belongs to a hidden cluster.
    fn get_shape_colour(&self, role: ShapeRole) -> Option<ColourRole> {
        let is_large = self.cluster_sizes.len() > MAX_BRIGHT_LATTICE_NEURONS;
        match role {
            ShapeRole::Cluster(cluster) => self.get_colour_if_visible(cluster as u32),
            ShapeRole::Structure | ShapeRole::Guide => Some(ColourRole::Faint),
            ShapeRole::Lattice if is_large && self.scene.has_colours => Some(ColourRole::Faint),
            ShapeRole::Lattice if !self.scene.has_colours => Some(ColourRole::Accent),
            ShapeRole::Lattice => Some(ColourRole::Default),
            ShapeRole::Accepted => Some(ColourRole::Good),
            ShapeRole::Rejected => Some(ColourRole::Bad),
        }
    }

    /// Adds a polyline through `vertices`. A guide line is always dashed, regardless of
    /// `line_style`.
    fn add_outline(&mut self, vertices: &[Point2], role: ShapeRole, line_style: LineStyle) {
        if let Some(colour_role) = self.get_shape_colour(role) {
            let line_style = if role == ShapeRole::Guide {
                LineStyle::Dashed
            } else {
                line_style
            };
            self.scene.add_polyline(vertices, colour_role, line_style);
        }
    }

    /// Returns the style of the plot's main lines: bold in presentation mode, otherwise solid.
    fn get_primary_line_style(&self) -> LineStyle {
        if self.scene.is_presentation_mode {
            LineStyle::Bold
        } else {
            LineStyle::Solid
        }
    }

    /// Returns the angle in radians of the arrow from the origin to `tip`, or `None` if there is no
    /// arrow long enough for a head.
    fn compute_arrow_angle(&self, tip: Point2) -> Option<f64> {
        let tail = self.projection.origin();
        let [_, height] = self.scene.viewport.size();
        let dot_size = height / (self.scene.lines * DOT_ROWS) as f64;
        let has_head = self.has_arrows
            && squared_distance(&tail, &tip).sqrt() > MIN_ARROW_LENGTH_FOR_HEAD * dot_size;
        has_head.then(|| (tip[1] - tail[1]).atan2(tip[0] - tail[0]))
    }

    /// Returns a position just beyond `tip`, so that the neuron's number does not cover the
    /// arrowhead.
    fn compute_neuron_label_position(&self, tip: Point2) -> Point2 {
        let viewport = self.scene.viewport;
        let Some(angle) = self.compute_arrow_angle(tip).filter(|_| {
            self.scene
                .locate_cell(viewport.to_frame_coordinates(tip))
                .is_some()
        }) else {
            return tip;
        };
        let offset = viewport.size()[1] * ARROW_LABEL_OFFSET;
        let label_position = [tip[0] + offset * angle.cos(), tip[1] + offset * angle.sin()];
        viewport.to_projection_coordinates(
            viewport
                .to_frame_coordinates(label_position)
                .map(|fraction| fraction.clamp(0.01, 0.99)),
        )
    }

    fn add_arrow(&mut self, tail: Point2, tip: Point2, role: ShapeRole) {
        self.add_outline(&[tail, tip], role, self.get_primary_line_style());
        if let Some((colour_role, angle)) = self
            .get_shape_colour(role)
            .zip(self.compute_arrow_angle(tip))
        {
            self.scene
                .add_marker(tip, MarkerKind::ArrowHead { angle }, colour_role);
        }
    }
}

/// Returns a closed polyline of radius 1 around the given centre.
fn build_unit_circle([x, y]: Point2) -> Vec<Point2> {
    let angles = (0..=CIRCLE_SEGMENT_COUNT)
        .map(|side| f64::from(side) * TAU / f64::from(CIRCLE_SEGMENT_COUNT));
    angles
        .map(|angle| [x + angle.cos(), y + angle.sin()])
        .collect()
}

/// Returns the outline of the 2-D projection of the ellipsoid with the given `centre` and
/// semi-`axes`.
fn project_ellipsoid(projection: &Projection2d, centre: &[f64], axes: &[Vec<f64>]) -> Vec<Point2> {
    let projected_centre = projection.project(centre);
    let [mut xx, mut xy, mut yy] = [0.0; 3];
    for axis in axes {
        let tip = projection.project(&Vec::from_iter(
            centre
                .iter()
                .zip(axis)
                .map(|(coordinate, step)| coordinate + step),
        ));
        let [x, y] = [tip[0] - projected_centre[0], tip[1] - projected_centre[1]];
        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    // The Cholesky factor of the matrix [[xx, xy], [xy, yy]] maps the unit circle to the projected
    // ellipse.
    let width = xx.sqrt();
    let shear = if width > 0.0 { xy / width } else { 0.0 };
    let height = (yy - shear * shear).max(0.0).sqrt();
    let transform = |[x, y]: Point2| {
        [
            projected_centre[0] + width * x,
            projected_centre[1] + shear * x + height * y,
        ]
    };
    build_unit_circle([0.0; 2])
        .into_iter()
        .map(transform)
        .collect()
}
