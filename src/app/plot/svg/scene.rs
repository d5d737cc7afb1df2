//! Renders a scene as SVG.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write};

use super::writer::{SvgWriter, format_colour_role};
use crate::app::plot::palette::ColourRole;
use crate::app::plot::plot_layout::Canvas;
use crate::app::plot::point_labels;
use crate::app::plot::point_labels::LabelMetrics;
use crate::app::plot::projection::Point2;
use crate::app::plot::raster::{DOT_COLUMNS, DOT_ROWS, DOTS_PER_CELL};
use crate::app::plot::scene::{LineStyle, Marker, MarkerKind, Scene, Stroke};
use crate::numeric::squared_distance;
use crate::text::{truncate_to_width, wrap_text};

/// The canvas for SVG output. One raster dot is one SVG unit.
pub(crate) const CANVAS: Canvas = Canvas {
    columns: 340,
    lines: 115,
    includes_tick_labels: false,
    is_presentation_mode: false,
};
const FRAME_WIDTH: f64 = (CANVAS.columns * DOT_COLUMNS) as f64;
const FRAME_HEIGHT: f64 = (CANVAS.lines * DOT_ROWS) as f64;
/// The margins around the frame, for the title, the ticks and the axis labels.
const LEFT_MARGIN: f64 = 90.0;
const TOP_MARGIN: f64 = 44.0;
const RIGHT_MARGIN: f64 = 30.0;
const BOTTOM_MARGIN: f64 = 60.0;
const LINE_HEIGHT: f64 = 18.0;

/// The number of characters that fit along the frame, for each text's font size and orientation.
const MAX_TITLE_CHARS: usize = 76;
const MAX_CAPTION_CHARS: usize = 100;
const MAX_LEGEND_CHARS: usize = 90;
const MAX_X_LABEL_CHARS: usize = 80;
const MAX_Y_LABEL_CHARS: usize = 60;
/// A longer legend would be about as tall as the plot.
const MAX_LEGEND_ENTRIES: usize = 24;

/// The dot diameter is this divided by √(row count), which keeps the total dot area about constant.
const DOT_SCALE: f64 = 160.0;
/// Limits that keep a dot visible, and smaller than a marker.
const MIN_DOT_SIZE: f64 = 1.2;
const MAX_DOT_SIZE: f64 = 10.0;

/// With more markers than this, `SMALL_RADIUS` is used, so that they do not hide the rows.
const MAX_LARGE_MARKERS: usize = 30;
const LARGE_RADIUS: f64 = 11.0;
const SMALL_RADIUS: f64 = 7.0;
/// The halo of a highlighted neuron: its radius relative to the marker's, and its maximum opacity.
const HALO_SIZE: f64 = 1.9;
const HALO_OPACITY: f64 = 0.45;

/// In raster cells.
const LABEL_METRICS: LabelMetrics = LabelMetrics {
    character_size: [3, 3],
    row_size: [3, 3],
    marker_size: [13, 7],
};

/// Writes `scene` as a complete SVG document, with `title` above the plot and `caption` below it.
pub(crate) fn write_scene(
    out: &mut dyn Write,
    scene: &Scene,
    title: &str,
    caption: &str,
) -> io::Result<()> {
    let footer_lines = build_footer_lines(scene, caption);
    let width = LEFT_MARGIN + FRAME_WIDTH + RIGHT_MARGIN;
    let height =
        TOP_MARGIN + FRAME_HEIGHT + BOTTOM_MARGIN + LINE_HEIGHT * footer_lines.len() as f64;
    let mut svg_writer = SvgWriter::begin_document(
        out,
        width,
        height,
        r#"font-family="sans-serif" font-size="13""#,
    )?;
    svg_writer.write_text(
        [LEFT_MARGIN, 28.0],
        r#"font-size="16" font-weight="bold""#,
        &truncate_to_width(title, MAX_TITLE_CHARS),
    )?;
    draw_regions(&mut svg_writer, scene)?;
    draw_axes(&mut svg_writer, scene)?;
    draw_strokes(&mut svg_writer, scene)?;
    draw_rows(&mut svg_writer, scene)?;
    let radius = if scene.markers.len() > MAX_LARGE_MARKERS {
        SMALL_RADIUS
    } else {
        LARGE_RADIUS
    };
    for marker in &scene.markers {
        draw_marker(&mut svg_writer, marker, radius)?;
    }
    draw_labels(&mut svg_writer, scene)?;
    for (line, (colour_role, text)) in footer_lines.iter().enumerate() {
        let baseline = TOP_MARGIN + FRAME_HEIGHT + BOTTOM_MARGIN + 6.0 + LINE_HEIGHT * line as f64;
        svg_writer.write_text(
            [LEFT_MARGIN, baseline],
            &format!(r#"fill="{}""#, format_colour_role(*colour_role)),
            text,
        )?;
    }
    svg_writer.end_document()
}

/// Returns the wrapped caption, followed by the legend entries.
fn build_footer_lines(scene: &Scene, caption: &str) -> Vec<(ColourRole, String)> {
    let mut lines = Vec::new();
    for line in wrap_text(caption, MAX_CAPTION_CHARS) {
        if !line.is_empty() {
            lines.push((ColourRole::Default, line));
        }
    }
    for (colour_role, name) in scene.legend.iter().take(MAX_LEGEND_ENTRIES) {
        lines.push((
            *colour_role,
            format!("● {}", truncate_to_width(name, MAX_LEGEND_CHARS)),
        ));
    }
    lines
}

fn to_svg_coordinates([x, y]: Point2) -> Point2 {
    [LEFT_MARGIN + x * FRAME_WIDTH, TOP_MARGIN + y * FRAME_HEIGHT]
}

/// Draws the decision regions as translucent horizontal runs, with one path per colour.
fn draw_regions(svg_writer: &mut SvgWriter, scene: &Scene) -> io::Result<()> {
    let mut paths = BTreeMap::<ColourRole, String>::new();
    for (line, colour_roles) in scene.regions.chunks(scene.columns).enumerate() {
        let y = to_svg_coordinates(scene.get_cell_centre(0, line))[1].round();
        let mut column = 0;
        for run in colour_roles.chunk_by(PartialEq::eq) {
            if let Some(colour_role) = run[0] {
                let x = LEFT_MARGIN + (column * DOT_COLUMNS) as f64;
                let length = run.len() * DOT_COLUMNS;
                _ = write!(paths.entry(colour_role).or_default(), "M{x} {y}h{length}");
            }
            column += run.len();
        }
    }
    for (colour_role, path) in paths {
        svg_writer.write_path(
            &path,
            colour_role,
            r#"stroke-width="4" opacity="0.14" shape-rendering="crispEdges""#,
        )?;
    }
    Ok(())
}

fn draw_axes(svg_writer: &mut SvgWriter, scene: &Scene) -> io::Result<()> {
    let mut path =
        format!("M{LEFT_MARGIN} {TOP_MARGIN}h{FRAME_WIDTH}v{FRAME_HEIGHT}h-{FRAME_WIDTH}z");
    for tick in &scene.ticks[0] {
        let [x, y] = to_svg_coordinates([tick.position, 1.0]);
        _ = write!(path, "M{x:.1} {y}v5");
        svg_writer.write_text([x, y + 19.0], r#"text-anchor="middle""#, &tick.label)?;
    }
    for tick in &scene.ticks[1] {
        let [x, y] = to_svg_coordinates([0.0, tick.position]);
        _ = write!(path, "M{x} {y:.1}h-5");
        svg_writer.write_text([x - 8.0, y + 4.0], r#"text-anchor="end""#, &tick.label)?;
    }
    let [x_axis, y_axis] = &scene.projection.axes;
    svg_writer.write_text(
        [
            LEFT_MARGIN + FRAME_WIDTH / 2.0,
            TOP_MARGIN + FRAME_HEIGHT + 40.0,
        ],
        r#"text-anchor="middle""#,
        &truncate_to_width(
            &x_axis.format_caption(|text| text.chars().count() <= MAX_X_LABEL_CHARS),
            MAX_X_LABEL_CHARS,
        ),
    )?;
    svg_writer.write_text(
        [-TOP_MARGIN - FRAME_HEIGHT / 2.0, 22.0],
        r#"text-anchor="middle" transform="rotate(-90)""#,
        &truncate_to_width(
            &y_axis.format_caption(|text| text.chars().count() <= MAX_Y_LABEL_CHARS),
            MAX_Y_LABEL_CHARS,
        ),
    )?;
    svg_writer.write_path(&path, ColourRole::Faint, "")
}

fn draw_strokes(svg_writer: &mut SvgWriter, scene: &Scene) -> io::Result<()> {
    for strokes in scene
        .strokes
        .chunk_by(|a, b| a.colour_role == b.colour_role && a.line_style == b.line_style)
    {
        let mut path = String::new();
        let mut current_point = None;
        for Stroke { endpoints, .. } in strokes {
            let [[from_x, from_y], [to_x, to_y]] = endpoints.map(to_svg_coordinates);
            // The dash pattern restarts at each move command, so keep connected segments in one
            // subpath.
            if current_point.replace(endpoints[1]) != Some(endpoints[0]) {
                _ = write!(path, "M{from_x:.1} {from_y:.1}");
            }
            _ = write!(path, "L{to_x:.1} {to_y:.1}");
        }
        let attributes = match strokes[0].line_style {
            LineStyle::Dashed => r#"stroke-dasharray="3 4""#,
            LineStyle::Bold => r#"stroke-width="2.6" stroke-linecap="round""#,
            LineStyle::Solid | LineStyle::BoxDrawing => {
                r#"stroke-width="1.6" stroke-linecap="round""#
            }
        };
        svg_writer.write_path(&path, strokes[0].colour_role, attributes)?;
    }
    Ok(())
}

/// Draws the raster's dots, which are smaller the more rows there are.
fn draw_rows(svg_writer: &mut SvgWriter, scene: &Scene) -> io::Result<()> {
    let mut paths = BTreeMap::<ColourRole, String>::new();
    for (index, cell) in scene.cells.iter().enumerate() {
        for dot in (0..DOTS_PER_CELL).filter(|dot| cell.dots & 1 << dot != 0) {
            let dot_x = index % scene.columns * DOT_COLUMNS + dot % DOT_COLUMNS;
            let dot_y = index / scene.columns * DOT_ROWS + dot / DOT_COLUMNS;
            let x = LEFT_MARGIN + dot_x as f64 + 0.5;
            let y = TOP_MARGIN + dot_y as f64 + 0.5;
            _ = write!(paths.entry(cell.colour_role).or_default(), "M{x} {y}h.1");
        }
    }
    let row_count: u32 = scene.cells.iter().map(|cell| cell.row_count).sum();
    let size = (DOT_SCALE / f64::from(row_count).sqrt()).clamp(MIN_DOT_SIZE, MAX_DOT_SIZE);
    for (colour_role, path) in paths {
        let attributes =
            format!(r#"stroke-width="{size:.1}" stroke-linecap="round" opacity="0.85""#);
        svg_writer.write_path(&path, colour_role, &attributes)?;
    }
    Ok(())
}

/// Draws the row labels. Each is anchored at the end next to its row, because the font is
/// proportional.
fn draw_labels(svg_writer: &mut SvgWriter, scene: &Scene) -> io::Result<()> {
    /// Distance from a row to its label. `BASELINE_OFFSET` is from the label's centre down to its
    /// baseline.
    const LABEL_OFFSET: f64 = 8.0;
    const BASELINE_OFFSET: f64 = 4.0;
    for (area, label) in point_labels::place_labels(scene, None, LABEL_METRICS) {
        let [x, y] = to_svg_coordinates(label.position);
        let (column, line) = scene.locate_cell(label.position).unwrap_or_default();
        let (x, y, anchor) = match (line as u16, column as u16) {
            (line, _) if line < area.y => (x, y + 2.0 * LABEL_OFFSET, "middle"),
            (line, _) if line >= area.bottom() => (x, y - 2.0 * LABEL_OFFSET, "middle"),
            (_, column) if column < area.x => (x + LABEL_OFFSET, y, "start"),
            _ => (x - LABEL_OFFSET, y, "end"),
        };
        let is_under_marker = scene.markers.iter().any(|marker| {
            squared_distance(
                &to_svg_coordinates(marker.position),
                &to_svg_coordinates(label.position),
            )
            .sqrt()
                < LARGE_RADIUS
        });
        let x = match anchor {
            "start" if is_under_marker => x + LABEL_OFFSET,
            "end" if is_under_marker => x - LABEL_OFFSET,
            _ => x,
        };
        let size = if scene.has_large_rows { 14 } else { 11 };
        let attributes = format!(
            r#"font-size="{size}" text-anchor="{anchor}" fill="{}""#,
            format_colour_role(label.colour_role)
        );
        svg_writer.write_text([x, y + BASELINE_OFFSET], &attributes, &label.text)?;
    }
    Ok(())
}

fn draw_marker(svg_writer: &mut SvgWriter, marker: &Marker, radius: f64) -> io::Result<()> {
    let [x, y] = to_svg_coordinates(marker.position);
    let circle = |radius: f64, attributes: String| {
        format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}" {attributes}/>"#)
    };
    let mut outline = format_colour_role(marker.colour_role);
    let mut dashes = "";
    let text = match marker.kind {
        MarkerKind::Origin => {
            let cross = format!("M{:.1} {y:.1}h12m-6-6v12", x - 6.0);
            return svg_writer.write_path(&cross, marker.colour_role, "");
        }
        MarkerKind::ArrowHead { angle } => {
            let transform = format!(
                "translate({x:.1} {y:.1}) rotate({:.0})",
                -angle.to_degrees()
            );
            return writeln!(
                svg_writer.out,
                r#"<path d="M3 0l-16 7v-14z" fill="{outline}" transform="{transform}"/>"#
            );
        }
        MarkerKind::CurrentRow => {
            let diamond = format!("M{x:.1} {:.1}l9 9l-9 9l-9-9z", y - 9.0);
            return svg_writer.write_path(&diamond, marker.colour_role, r#"stroke-width="2""#);
        }
        MarkerKind::Probe => "?".into(),
        MarkerKind::Neuron {
            index,
            is_dead,
            activation,
        } => {
            if activation > 0.0 {
                let halo = format!(
                    r#"fill="{outline}" opacity="{:.2}""#,
                    HALO_OPACITY * activation
                );
                writeln!(svg_writer.out, "{}", circle(radius * HALO_SIZE, halo))?;
            }
            if is_dead {
                outline = format_colour_role(ColourRole::Faint);
                dashes = r#" stroke-dasharray="3 3""#;
            }
            (index + 1).to_string()
        }
    };
    let ring = format!(r#"fill="white" stroke="{outline}" stroke-width="2"{dashes}"#);
    writeln!(svg_writer.out, "{}", circle(radius, ring))?;
    let font_size = 1.1 * radius;
    let baseline = y + 0.38 * radius;
    let font = format!(r#"text-anchor="middle" font-size="{font_size:.1}" font-weight="bold""#);
    svg_writer.write_text([x, baseline], &font, &text)
}
