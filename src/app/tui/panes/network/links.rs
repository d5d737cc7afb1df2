//! Draws the links between two layers, each with a label if there is space.

use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::app::plot::{BufferWriter, ColourRole, LineCanvas};

/// Candidate label positions, as fractions of the link's length from the input, best first. Links
/// cross in the middle and converge at the ends.
const LABEL_POSITIONS: [f64; 9] = [0.22, 0.78, 0.3, 0.7, 0.15, 0.85, 0.4, 0.6, 0.5];

pub(super) struct Link {
    /// The lines of the input and the output neuron, relative to the drawing area.
    pub ends: [usize; 2],
    pub colour_role: ColourRole,
    pub label: Option<(String, Style)>,
}

impl Link {
    fn interpolate_line(&self, fraction: f64) -> usize {
        let [from, to] = self.ends.map(|end| end as f64);
        (from + fraction * (to - from)).round() as usize
    }
}

/// `links` must be in descending order of priority.
pub(super) fn draw(writer: &mut BufferWriter, area: Rect, links: &[Link]) {
    let mut lines = LineCanvas::new(area);
    for link in links.iter().rev() {
        let [from, to] = link
            .ends
            .map(|end| (end as f64 + 0.5) / f64::from(area.height));
        lines.add_line([[0.0, from], [1.0, to]], link.colour_role);
    }
    lines.draw_lines(writer);

    let width = f64::from(area.width);
    let mut occupied: Vec<Rect> = Vec::new();
    // If the inputs are on adjacent lines, a label is unambiguous only directly next to its input.
    let is_crowded = links
        .windows(2)
        .any(|pair| pair[0].ends[0] + 1 == pair[1].ends[0]);
    let positions = if is_crowded {
        &[0.0][..]
    } else {
        &LABEL_POSITIONS
    };
    for link in links {
        let Some((text, style)) = &link.label else {
            continue;
        };
        let text = format!(" {text} ");
        let length = writer.theme.measure_width(&text) as u16;
        let label_area_at = |fraction: f64| {
            let left = ((fraction * width) as u16).saturating_sub(length / 2);
            Rect::new(
                left.min(area.width.saturating_sub(length)),
                link.interpolate_line(fraction) as u16,
                length,
                1,
            )
        };
        // A label is ambiguous if another labelled link passes through it.
        let count_crossings = |label_area: &Rect| {
            let fractions = [
                label_area.left(),
                label_area.x + length / 2,
                label_area.right(),
            ]
            .map(|x| f64::from(x) / width);
            let other_links = links
                .iter()
                .filter(|other| other.label.is_some() && other.ends != link.ends);
            let crossings = |other: &Link| {
                fractions
                    .iter()
                    .filter(|&&fraction| {
                        other.interpolate_line(fraction) == usize::from(label_area.y)
                    })
                    .count()
            };
            other_links.map(crossings).sum::<usize>()
        };
        let is_free =
            |label_area: &Rect| occupied.iter().all(|other| !other.intersects(*label_area));
        if let Some(label_area) = positions
            .iter()
            .copied()
            .map(label_area_at)
            .filter(is_free)
            .min_by_key(count_crossings)
        {
            writer.write_text(
                area,
                label_area.x.into(),
                label_area.y.into(),
                &text,
                *style,
            );
            occupied.push(label_area);
        }
    }
}
