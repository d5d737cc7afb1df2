//! A grid of bitmaps: the prototypes and the training rows.

use ratatui::layout::Rect;

use super::common::{crop_top, crop_top_left};
use super::heatmap::{Pixel, Size};
use super::lattice_heatmap::{CellFill, Tile};
use super::{heatmap, lattice_heatmap};
use crate::app::plot::{BufferWriter, ColourRole, Theme};
use crate::app::tui::engine::{Bitmap, DatasetInfo, RunSnapshot};
use crate::cluster::Lattice;
use crate::numeric::UNKNOWN;
use crate::text::truncate_to_width;

/// Minimum width of a grid item in cells, to fit the prototype's number.
const MIN_ITEM_WIDTH: usize = 3;
/// Cells between adjacent bitmaps.
pub(super) const SPACING: usize = 2;

/// Converts a scaled point to pixel intensities from 0 to 1, relative to each feature's range.
pub(super) fn compute_intensities(dataset_info: &DatasetInfo, point: &[f64]) -> Vec<f64> {
    let intensity = |(feature, &value): (&crate::Feature, &f64)| {
        let value = feature.scale.invert(value);
        if feature.is_binary {
            value
        } else {
            (value / 2.0 - feature.min / 2.0) / (feature.max / 2.0 - feature.min / 2.0)
        }
    };
    map_features_to_pixels(
        dataset_info,
        &Vec::from_iter(dataset_info.features.iter().zip(point).map(intensity)),
    )
}

/// Maps one value per feature to one value per pixel. Pixels with no feature are 0.
pub(super) fn map_features_to_pixels(dataset_info: &DatasetInfo, values: &[f64]) -> Vec<f64> {
    dataset_info
        .pixel_features
        .iter()
        .map(|pixel| pixel.map_or(0.0, |feature| values[feature]))
        .collect()
}

/// The layout of the bitmap grid.
struct GridLayout {
    pixel: Pixel,
    pitch: Size,
    columns: usize,
    /// The number of bitmaps that fit.
    capacity: usize,
}

impl GridLayout {
    /// Computes the grid that fits in `area`, for bitmaps of `count` pixels with `bitmap_width`
    /// pixels per line.
    fn new(area: Rect, pixel: Pixel, count: usize, bitmap_width: usize) -> Self {
        let spacing = if pixel == Pixel::Half { 1 } else { SPACING };
        let size = pixel.compute_bitmap_size(count, bitmap_width);
        let pitch = Size {
            width: size.width.max(MIN_ITEM_WIDTH) + spacing,
            height: size.height + 1,
        };
        let columns = (usize::from(area.width) + 1) / pitch.width;
        let lines = usize::from(area.height) / pitch.height;
        Self {
            pixel,
            pitch,
            columns,
            capacity: columns * lines,
        }
    }

    /// Returns the part of `area` from the top left corner of item `index` to the bottom right of
    /// `area`.
    fn get_item_area(&self, area: Rect, index: usize) -> Rect {
        crop_top_left(
            area,
            index % self.columns * self.pitch.width,
            index / self.columns * self.pitch.height,
        )
    }
}

pub(super) struct BitmapGrid<'a> {
    pub run_snapshot: &'a RunSnapshot,
    pub dataset_info: &'a DatasetInfo,
    /// The bitmap width in pixels.
    pub bitmap_width: usize,
}

impl BitmapGrid<'_> {
    fn is_binary(&self) -> bool {
        self.run_snapshot.network.len() > 0 && self.run_snapshot.network.template(0).is_some()
    }

    /// The neuron that wins for the probe if there is one, and otherwise the winner of the current
    /// step.
    fn winner(&self) -> Option<usize> {
        match &self.run_snapshot.probe_response {
            Some(response) => Some(response.winner),
            None => self.run_snapshot.event.as_ref()?.to_highlight().winner,
        }
    }

    /// The layout with the largest pixels at which `count` bitmaps fit in `max_height` lines.
    fn choose_layout(
        &self,
        theme: Theme,
        area: Rect,
        count: usize,
        max_height: usize,
    ) -> GridLayout {
        let create_layout = |area, pixel| {
            GridLayout::new(
                area,
                pixel,
                self.dataset_info.pixel_features.len(),
                self.bitmap_width,
            )
        };
        let can_use_half_blocks =
            (self.is_binary() && !theme.is_ascii()) || lattice_heatmap::has_colours(theme);
        let limited_area = Rect {
            height: max_height as u16,
            ..area
        };
        let mut enlarged_layouts = [2, 1]
            .into_iter()
            .map(|size| create_layout(limited_area, Pixel::square(size)));
        enlarged_layouts
            .find(|layout| layout.capacity >= count)
            .unwrap_or_else(|| {
                create_layout(
                    area,
                    if can_use_half_blocks {
                        Pixel::Half
                    } else {
                        Pixel::NARROW
                    },
                )
            })
    }

    /// Draws all prototypes, or the page that contains the winner. Pixels are enlarged only if the
    /// result fits in `max_height` lines. Returns the height used.
    pub fn draw_prototypes(
        &self,
        writer: &mut BufferWriter,
        area: Rect,
        max_height: usize,
    ) -> usize {
        let network = &self.run_snapshot.network;
        let layout = self.choose_layout(writer.theme, area, network.len(), max_height);
        let page_size = layout.capacity.max(1);
        let first = self.winner().unwrap_or(0) / page_size * page_size;
        let neurons = first..network.len().min(first + layout.capacity);
        for (index, neuron) in neurons.clone().enumerate() {
            let item_area = layout.get_item_area(area, index);
            let colour_role = self
                .run_snapshot
                .cluster_colours
                .get_colour_role(neuron as u32);
            let number = neuron + 1;
            let more = network.len() - number;
            let label = if index + 1 == page_size && more > 0 {
                format!("{number} +{more}")
            } else {
                number.to_string()
            };
            writer.write_text(
                item_area,
                0,
                0,
                &label,
                writer.theme.bold_style(colour_role),
            );
            self.draw_bitmap(
                writer,
                crop_top(item_area, 1),
                &network.compute_centre(neuron),
                layout.pixel,
                colour_role,
            );
        }
        neurons.len().div_ceil(layout.columns.max(1)) * layout.pitch.height
    }

    /// Draws each row in its cluster's colour. If not all fit, those of the winning cluster come
    /// first.
    pub fn draw_rows(&self, writer: &mut BufferWriter, area: Rect, bitmaps: &[Bitmap]) {
        /// Minimum item width at which row names are shown.
        const MIN_WIDTH_FOR_NAMES: usize = 10;
        let layout_in =
            |area: Rect| self.choose_layout(writer.theme, area, bitmaps.len(), area.height.into());
        let has_space_for_heading = layout_in(crop_top(area, 1)).capacity >= bitmaps.len();
        let area = crop_top(area, has_space_for_heading.into());
        let layout = layout_in(area);
        let mut rows = Vec::from_iter(bitmaps);
        if rows.len() > layout.capacity {
            rows.sort_by_key(|row| Some(row.label as usize) != self.winner());
            rows.truncate(layout.capacity);
        }
        let shows_names = layout.pitch.width >= MIN_WIDTH_FOR_NAMES;
        if !shows_names && self.run_snapshot.event.is_none() {
            rows.sort_by_key(|row| row.label);
        }
        for (index, row) in rows.iter().enumerate() {
            let colour_role = if row.label < UNKNOWN {
                self.run_snapshot.cluster_colours.get_colour_role(row.label)
            } else {
                ColourRole::Faint
            };
            let item_area = layout.get_item_area(area, index);
            if shows_names {
                let name = self
                    .dataset_info
                    .row_title(self.dataset_info.row_map.row(row.point));
                writer.write_text(
                    item_area,
                    0,
                    0,
                    &truncate_to_width(&name, layout.pitch.width - 1),
                    writer.theme.style(ColourRole::Default),
                );
            }
            self.draw_bitmap(
                writer,
                crop_top(item_area, 1),
                &row.values,
                layout.pixel,
                colour_role,
            );
        }
        let heading = match (rows.len(), self.dataset_info.used_row_count) {
            (shown, _) if shown == 0 || shows_names => return,
            (shown, total) if shown < total => format!("{shown} of the {total} rows"),
            _ => "the rows".into(),
        };
        writer.write_text(
            area,
            0,
            0,
            &heading,
            writer.theme.bold_style(ColourRole::Default),
        );
    }

    /// Draws the scaled `point` with shade characters if the data is binary or there are no
    /// colours, and otherwise with tints of `colour_role`.
    fn draw_bitmap(
        &self,
        writer: &mut BufferWriter,
        area: Rect,
        point: &[f64],
        pixel: Pixel,
        colour_role: ColourRole,
    ) {
        let values = compute_intensities(self.dataset_info, point);
        if self.is_binary() || !lattice_heatmap::has_colours(writer.theme) {
            return heatmap::draw(writer, area, &values, self.bitmap_width, pixel, colour_role);
        }
        let tile = match pixel {
            Pixel::Half => Tile {
                columns: 1,
                half_lines: 1,
            },
            Pixel::Cells(size) => Tile {
                columns: size.width,
                half_lines: 2 * size.height,
            },
        };
        let lattice = Lattice {
            rows: values.len().div_ceil(self.bitmap_width),
            columns: self.bitmap_width,
        };
        let fills = Vec::from_iter(
            values
                .iter()
                .map(|&value| CellFill::Tint(colour_role, value.min(1.0))),
        );
        lattice_heatmap::draw(writer, area, &fills, lattice, tile, None);
    }
}
