//! The SOM view: planes for the clusters, the class, the U-matrix, the hit counts and each feature,
//! next to a list of the selected neuron's rows.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::column_header::abbreviate_words;
use super::common::{
    crop_top, crop_top_left, draw_at_bottom_right, draw_on_top_border, draw_title, pad_horizontally,
};
use super::heatmap::Size;
use super::lattice_heatmap::{CellFill, Tile};
use super::{heatmap, lattice_heatmap};
use crate::app::plot::{BufferWriter, ClusterColours, ColourRole, Span, Theme};
use crate::app::tui::engine::{DatasetInfo, RunSnapshot, SomViewData};
use crate::app::tui::layout::{Pane, split_left_right, strip_border};
use crate::app::tui::view_model::ViewModel;
use crate::cluster::Lattice;

use crate::text::{format_compact, format_count, format_number, format_percentage};

/// Minimum plane width, to fit its name and value range.
const MIN_PLANE_WIDTH: usize = 14;
/// The row list takes a quarter of the width, within these limits. It is omitted if the planes
/// would get less than the lower limit.
const LIST_WIDTH_LIMITS: [u16; 2] = [24, 44];
/// Colour steps in a plane's legend, from its minimum to its maximum.
const LEGEND_STEPS: usize = 4;

/// The layout of the planes: the size of a neuron, the cells per plane, and the columns and rows of
/// planes per page.
struct GridLayout {
    tile: Tile,
    pitch: Size,
    column_count: usize,
    row_count: usize,
}

impl GridLayout {
    /// Uses the largest neuron size at which all planes fit, or else paginates them.
    fn new(theme: Theme, area: Rect, lattice: Lattice, plane_count: usize) -> Option<Self> {
        /// Planes per page to try, in order, if not all fit.
        const FALLBACK_PAGE_SIZES: [usize; 3] = [6, 2, 1];
        let create_layout = |tile: Tile| {
            let size = tile.compute_lattice_size(lattice);
            let pitch = Size {
                width: size.width.max(MIN_PLANE_WIDTH) + 1,
                height: size.height + 2,
            };
            Self {
                tile,
                pitch,
                column_count: usize::from(area.width) / pitch.width,
                row_count: usize::from(area.height) / pitch.height,
            }
        };
        let find_layout = |count: usize| {
            Tile::list_supported(theme)
                .map(create_layout)
                .find(|layout| layout.column_count * layout.row_count >= count)
        };
        let smallest = || {
            Some(Self {
                column_count: 1,
                row_count: 1,
                ..create_layout(Tile::list_supported(theme).last()?)
            })
        };
        [plane_count]
            .into_iter()
            .chain(FALLBACK_PAGE_SIZES)
            .find_map(find_layout)
            .or_else(smallest)
    }
}

struct Plane {
    name: String,
    fills: Vec<CellFill>,
    /// The legend of its colours.
    legend: Vec<Span>,
}

/// What a plane shows.
#[derive(Clone, Copy)]
enum PlaneKind {
    Clusters,
    Class,
    UMatrix,
    Hits,
    Feature(usize),
}

struct PlaneRenderer<'a> {
    theme: Theme,
    som_view_data: &'a SomViewData,
    run_snapshot: &'a RunSnapshot,
    dataset_info: &'a DatasetInfo,
}

impl PlaneRenderer<'_> {
    /// Returns the planes in display order: clusters and class if available, the U-matrix, the hit
    /// counts, then the features in `feature_order`.
    fn list_plane_kinds(&self, feature_order: Vec<usize>) -> Vec<PlaneKind> {
        let clusters = self
            .som_view_data
            .clusters
            .as_ref()
            .map(|_| PlaneKind::Clusters);
        let class = self
            .som_view_data
            .classes
            .as_ref()
            .map(|_| PlaneKind::Class);
        let first = clusters
            .into_iter()
            .chain(class)
            .chain([PlaneKind::UMatrix, PlaneKind::Hits]);
        first
            .chain(feature_order.into_iter().map(PlaneKind::Feature))
            .collect()
    }

    /// A cluster's colour. If the neurons have not been merged, the clusters are only a preview of
    /// merging, and use the default colours.
    fn get_cluster_colour(&self, cluster: u32) -> ColourRole {
        match self.run_snapshot.network.lattice {
            Some(_) => ClusterColours::default().get_colour_role(cluster),
            None => self.run_snapshot.cluster_colours.get_colour_role(cluster),
        }
    }

    /// Returns the name, legend and per-neuron fills of one plane.
    fn build_plane(&self, kind: PlaneKind) -> Plane {
        let Self {
            som_view_data,
            theme,
            ..
        } = self;
        let legend_entry = |colour_role: ColourRole, name: &str| {
            [
                theme.make_span(theme.symbol(colour_role), colour_role),
                theme.make_span(format!("{name} "), ColourRole::Faint),
            ]
        };
        match (kind, &som_view_data.clusters, &som_view_data.classes) {
            (PlaneKind::Clusters, Some(clusters), _) => Plane {
                name: if self.run_snapshot.network.lattice.is_some() {
                    "est. clusters"
                } else {
                    "clusters"
                }
                .into(),
                fills: clusters
                    .iter()
                    .map(|&cluster| CellFill::Role(self.get_cluster_colour(cluster)))
                    .collect(),
                legend: (0..=clusters.iter().copied().max().unwrap_or(0))
                    .flat_map(|cluster| {
                        legend_entry(self.get_cluster_colour(cluster), &(cluster + 1).to_string())
                    })
                    .collect(),
            },
            (PlaneKind::Class, _, Some(classes)) => Plane {
                name: classes.column.clone(),
                fills: classes
                    .majority_classes
                    .iter()
                    .map(|class| {
                        class.map_or(CellFill::None, |class| {
                            CellFill::Role(ColourRole::Palette(class))
                        })
                    })
                    .collect(),
                legend: (0..)
                    .zip(&classes.values)
                    .flat_map(|(class, value)| {
                        legend_entry(
                            ColourRole::Palette(class),
                            &String::from_iter(value.chars().take(3)),
                        )
                    })
                    .collect(),
            },
            (PlaneKind::Feature(index), ..) => {
                let feature = &self.dataset_info.features[index];
                let weights =
                    Vec::from_iter(self.run_snapshot.network.base_model().weights.column(index));
                self.build_heatmap_plane(&feature.name, &weights, |weight| {
                    match feature.scale.invert(weight) {
                        fraction if feature.is_binary => format_percentage(fraction),
                        value => feature.format_compact(value),
                    }
                })
            }
            (PlaneKind::Hits, ..) => self.build_heatmap_plane(
                "hits",
                &Vec::from_iter(som_view_data.hits.iter().map(|&hits| hits as f64)),
                |hits| format_compact(hits, 1.0),
            ),
            _ => self.build_heatmap_plane("U-matrix", &som_view_data.map.u_matrix, |distance| {
                format_compact(distance, distance / 10.0)
            }),
        }
    }

    /// Builds a plane that maps `values` to the colour ramp, with `format_value` for the legend's
    /// limits.
    fn build_heatmap_plane(
        &self,
        name: &str,
        values: &[f64],
        format_value: impl Fn(f64) -> String,
    ) -> Plane {
        let theme = self.theme;
        let (low, high) = heatmap::find_min_max(values);
        let step = |step: usize| {
            let level = step as f64 / (LEGEND_STEPS - 1) as f64;
            match theme.has_background_colours() && !theme.is_ascii() {
                true => ("■".into(), Style::new().fg(theme.viridis_colour(level))),
                false => (heatmap::get_shade_symbol(theme, level).into(), Style::new()),
            }
        };
        let mut legend =
            vec![theme.make_span(format!("{} ", format_value(low)), ColourRole::Faint)];
        legend.extend((0..LEGEND_STEPS).map(step));
        legend.push(theme.make_span(format!(" {}", format_value(high)), ColourRole::Faint));
        Plane {
            name: name.into(),
            fills: heatmap::normalise_min_max(values)
                .into_iter()
                .map(CellFill::Level)
                .collect(),
            legend,
        }
    }

    /// Draws a bordered list of the rows mapped to `neuron`, each with its class.
    fn draw_row_list(&self, writer: &mut BufferWriter, area: Rect, neuron: usize) {
        let Self {
            som_view_data,
            dataset_info,
            theme,
            ..
        } = self;
        writer.draw_border(area);
        let heading = (
            format!("Neuron {}", neuron + 1),
            theme.bold_style(ColourRole::Default),
        );
        draw_on_top_border(
            writer,
            area,
            &[
                heading,
                theme.make_span(
                    format!(" {}", format_count(som_view_data.hits[neuron], "row")),
                    ColourRole::Default,
                ),
            ],
        );
        let inner_area = pad_horizontally(strip_border(area));
        let rows = &som_view_data.rows[neuron][..som_view_data.rows[neuron]
            .len()
            .min(inner_area.height.into())];
        for (line, &row) in rows.iter().enumerate() {
            let class = dataset_info.class_column.map_or(String::new(), |class| {
                dataset_info.table.cells(row).swap_remove(class)
            });
            writer.write_spans(
                inner_area,
                0,
                line,
                &[
                    (dataset_info.row_title(row), Style::new()),
                    theme.make_span(format!(" {class}"), ColourRole::Faint),
                ],
            );
        }
    }
}

pub(super) fn draw(
    writer: &mut BufferWriter,
    view_model: &ViewModel,
    view_area: Rect,
    som_view_data: &SomViewData,
) {
    let Some((run_snapshot, dataset_info)) =
        view_model.run_snapshot().zip(view_model.dataset_info())
    else {
        return;
    };
    let theme = writer.theme;
    let renderer = PlaneRenderer {
        theme,
        som_view_data,
        run_snapshot,
        dataset_info,
    };
    let lattice = som_view_data.map.lattice;
    let cursor = view_model.cursors.view_index().min(lattice.len() - 1);
    let mut area = view_area;
    if view_area.width >= 2 * LIST_WIDTH_LIMITS[0] {
        let (planes, list) = split_left_right(
            view_area,
            (view_area.width / 4).clamp(LIST_WIDTH_LIMITS[0], LIST_WIDTH_LIMITS[1]),
        );
        renderer.draw_row_list(writer, list, cursor);
        area = planes;
    }
    let quantisation = format_number(som_view_data.map.quantisation_error);
    let topographic = 100.0 * som_view_data.map.topographic_error;
    draw_title(
        writer,
        view_model,
        Pane::View,
        area,
        "Map",
        &format!("errors: quantisation {quantisation}, topographic {topographic:.1}%"),
    );

    let inner_area = crop_top_left(strip_border(area), 1, 0);
    let kinds = renderer.list_plane_kinds(view_model.feature_order());
    let Some(layout) = GridLayout::new(theme, inner_area, lattice, kinds.len()) else {
        return;
    };
    let pages = Vec::from_iter(kinds.chunks(layout.column_count * layout.row_count));
    let page = view_model.cursors.view_page() % pages.len();
    for (index, &kind) in pages[page].iter().enumerate() {
        let plane_area = crop_top_left(
            inner_area,
            index % layout.column_count * layout.pitch.width,
            index / layout.column_count * layout.pitch.height,
        );
        let plane_area = Rect {
            width: plane_area.width.min(layout.pitch.width as u16 - 1),
            ..plane_area
        };
        let plane = renderer.build_plane(kind);
        writer.write_text(
            plane_area,
            0,
            0,
            &abbreviate_words(&plane.name, plane_area.width.into()),
            theme.bold_style(ColourRole::Default),
        );
        lattice_heatmap::draw(
            writer,
            crop_top(plane_area, 1),
            &plane.fills,
            lattice,
            layout.tile,
            Some(cursor),
        );
        writer.write_spans(plane_area, 0, layout.pitch.height - 1, &plane.legend);
    }
    let footer = match pages.len() {
        1 => "ridges in the U-matrix separate clusters".into(),
        count => format!("page {} of {count}", page + 1),
    };
    draw_at_bottom_right(writer, area, theme.make_span(footer, ColourRole::Faint));
}
