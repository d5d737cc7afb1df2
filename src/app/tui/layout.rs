//! Computes each pane's area. As the screen shrinks, the log is hidden first, then the side panes,
//! then the bars. The focused pane stays visible.

use ratatui::layout::{Margin, Rect};

use crate::app::plot::Canvas;

/// Minimum screen size. A smaller screen shows only a notice.
const MIN_SCREEN_WIDTH: u16 = 24;
const MIN_SCREEN_HEIGHT: u16 = 7;
/// Minimum screen height for showing the settings bar.
const MIN_HEIGHT_FOR_SETTINGS: u16 = 10;
/// Lines taken by a list's border and header.
const LIST_OVERHEAD_LINES: usize = 3;
/// Lines reserved for the panes and the hints, which a caption cannot take.
const MIN_NON_CAPTION_LINES: u16 = 5;
/// Minimum body height for showing the log.
const MIN_HEIGHT_FOR_LOG: u16 = 13;
/// Log heights including the border: two lines of text above a caption, and otherwise at most ten.
const COMPACT_LOG_HEIGHT: u16 = 4;
const MAX_LOG_HEIGHT: u16 = 12;
/// Minimum size at which both the plot and the side panes are readable.
const MIN_WIDTH_FOR_SIDE_PANES: u16 = 60;
const MIN_HEIGHT_FOR_SIDE_PANES: u16 = 9;
/// Target aspect ratio of a subplot: 5 columns to 2 lines.
const SUBPLOT_ASPECT_COLUMNS: u32 = 5;
const SUBPLOT_ASPECT_LINES: u32 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Pane {
    #[default]
    Dataset,
    Plot,
    Prototypes,
    Log,
    /// The open view.
    View,
}

impl Pane {
    /// Whether the pane is a list, where moving the cursor does not change the `State`.
    pub fn is_list(self) -> bool {
        matches!(self, Self::Dataset | Self::Prototypes | Self::Log)
    }
}

/// The part of the screen that a view occupies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ViewSize {
    None,
    /// Replaces the side panes.
    Side,
    /// Replaces every pane except the log.
    Body,
    Screen,
}

/// The layout's inputs other than the screen size.
#[derive(Clone, Copy)]
pub(super) struct LayoutConstraints {
    pub view_size: ViewSize,
    pub focus: Pane,
    pub is_maximised: bool,
    pub is_presenting: bool,
    /// Height of a lesson's caption.
    pub caption_line_count: u16,
    pub side_pane_sizes: SidePaneSizes,
}

/// The size of the side panes' content.
#[derive(Clone, Copy, Default)]
pub(super) struct SidePaneSizes {
    pub prototype_count: usize,
    pub row_count: usize,
    /// Terminal columns needed to show a full row.
    pub row_width: usize,
}

/// The screen's areas. Adjacent panes share a border, and a hidden area is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Layout {
    pub title: Rect,
    pub settings: Rect,
    /// All the panes together.
    pub body: Rect,
    pub caption: Rect,
    pub hints: Rect,
    pub panes: Vec<(Pane, Rect)>,
}

pub(super) fn strip_border(area: Rect) -> Rect {
    area.inner(Margin::new(1, 1))
}

pub(super) fn create_canvas(area: Rect) -> Canvas {
    Canvas {
        columns: area.width.into(),
        lines: area.height.into(),
        includes_tick_labels: true,
        is_presentation_mode: false,
    }
}

/// Splits `area` into left and right parts that share one border column.
pub(super) fn split_left_right(area: Rect, right_width: u16) -> (Rect, Rect) {
    let right_width = right_width.min(area.width);
    let left = Rect {
        width: (area.width - right_width + 1).min(area.width),
        ..area
    };
    let right = Rect {
        x: area.right() - right_width,
        width: right_width,
        ..area
    };
    (left, right)
}

/// Splits `area` into upper and lower parts that share one border line.
fn split_top_bottom(area: Rect, lower_height: u16) -> (Rect, Rect) {
    let upper = Rect {
        height: area.height - lower_height + 1,
        ..area
    };
    let lower = Rect {
        y: area.bottom() - lower_height,
        height: lower_height,
        ..area
    };
    (upper, lower)
}

/// Removes the top `lines` lines from `remaining` and returns them.
fn take_lines(remaining: &mut Rect, lines: u16) -> Rect {
    let taken = Rect {
        height: lines,
        ..*remaining
    };
    remaining.y += lines;
    remaining.height -= lines;
    taken
}

/// Splits `area` into `count` grid cells with shared borders, as close to the subplot aspect ratio
/// as possible.
pub(super) fn split_into_grid(area: Rect, count: usize) -> Vec<Rect> {
    let count = count.max(1) as u32;
    let width = u32::from(area.width.saturating_sub(1));
    let height = u32::from(area.height.saturating_sub(1));
    let useful_width = |column_count: u32| {
        (width / column_count).min(
            SUBPLOT_ASPECT_COLUMNS * height / SUBPLOT_ASPECT_LINES / count.div_ceil(column_count),
        )
    };
    let column_count = (1..=count)
        .max_by_key(|&column_count| useful_width(column_count))
        .unwrap_or(1);
    let row_count = count.div_ceil(column_count);
    let cell_area = |index: u32| {
        let column = index % column_count;
        let line = index / column_count;
        let left = column * width / column_count;
        let right = (column + 1) * width / column_count;
        let top = line * height / row_count;
        let bottom = (line + 1) * height / row_count;
        Rect::new(
            area.x + left as u16,
            area.y + top as u16,
            (right - left + 1) as u16,
            (bottom - top + 1) as u16,
        )
    };
    (0..count).map(cell_area).collect()
}

impl Layout {
    /// Returns `None` if the screen is below the minimum size.
    pub fn new(screen: Rect, constraints: LayoutConstraints) -> Option<Self> {
        if screen.width < MIN_SCREEN_WIDTH || screen.height < MIN_SCREEN_HEIGHT {
            return None;
        }
        let mut remaining = screen;
        let title = take_lines(&mut remaining, 1);
        let settings = take_lines(
            &mut remaining,
            (screen.height >= MIN_HEIGHT_FOR_SETTINGS).into(),
        );
        let hints = Rect {
            y: screen.bottom() - 1,
            height: 1,
            ..screen
        };
        let caption_lines = constraints
            .caption_line_count
            .min(remaining.height.saturating_sub(MIN_NON_CAPTION_LINES));
        let caption = Rect::new(
            screen.x + 1,
            hints.y - caption_lines,
            screen.width - 2,
            caption_lines,
        );
        remaining.height -= 1 + caption_lines;
        Some(Self {
            title,
            settings,
            body: remaining,
            caption,
            hints,
            panes: lay_out_panes(remaining, constraints),
        })
    }

    pub fn find_pane_area(&self, requested: Pane) -> Option<Rect> {
        self.panes
            .iter()
            .find(|(pane, _)| *pane == requested)
            .map(|(_, area)| *area)
    }
}

/// Divides `body` among the panes that fit. The focused pane takes all of it if it is maximised or,
/// except for the dataset pane, would be hidden.
fn lay_out_panes(body: Rect, constraints: LayoutConstraints) -> Vec<(Pane, Rect)> {
    if constraints.view_size == ViewSize::Screen {
        return vec![(Pane::View, body)];
    }
    let mut panes = Vec::new();
    let mut top = body;
    if body.height >= MIN_HEIGHT_FOR_LOG && !constraints.is_presenting {
        let log_height = if constraints.caption_line_count > 0 {
            COMPACT_LOG_HEIGHT
        } else {
            (body.height / 4 + 2).min(MAX_LOG_HEIGHT)
        };
        let (upper, log) = split_top_bottom(body, log_height);
        top = upper;
        panes.push((Pane::Log, log));
    }
    panes.extend(lay_out_upper_panes(top, constraints));
    // The dataset pane has the default focus, so it does not replace the plot when it is hidden.
    let is_hidden = panes.iter().all(|(pane, _)| *pane != constraints.focus)
        && constraints.focus != Pane::Dataset;
    if constraints.is_maximised || is_hidden {
        vec![(constraints.focus, body)]
    } else {
        panes
    }
}

/// Lays out the panes above the log.
fn lay_out_upper_panes(top: Rect, constraints: LayoutConstraints) -> Vec<(Pane, Rect)> {
    let has_side = top.width >= MIN_WIDTH_FOR_SIDE_PANES;
    match constraints.view_size {
        ViewSize::Side if has_side => {
            let (plot, view) = split_left_right(top, compute_side_view_width(top.width));
            vec![(Pane::Plot, plot), (Pane::View, view)]
        }
        ViewSize::Side | ViewSize::Body | ViewSize::Screen => vec![(Pane::View, top)],
        ViewSize::None
            if constraints.is_presenting || !has_side || top.height < MIN_HEIGHT_FOR_SIDE_PANES =>
        {
            vec![(Pane::Plot, top)]
        }
        ViewSize::None => {
            let (plot, side) = split_left_right(
                top,
                compute_side_pane_width(top.width, constraints.side_pane_sizes),
            );
            let (prototypes, dataset) = split_top_bottom(
                side,
                top.height + 1 - compute_prototypes_height(top.height, constraints.side_pane_sizes),
            );
            vec![
                (Pane::Plot, plot),
                (Pane::Prototypes, prototypes),
                (Pane::Dataset, dataset),
            ]
        }
    }
}

/// Returns 45% of `total_width`, clamped to a readable line length.
fn compute_side_view_width(total_width: u16) -> u16 {
    const MIN_WIDTH: u16 = 40;
    const MAX_WIDTH: u16 = 76;
    (total_width * 9 / 20).clamp(MIN_WIDTH, MAX_WIDTH)
}

/// Returns the content's width, capped at half of `total_width` but at least 30 columns.
fn compute_side_pane_width(total_width: u16, side_pane_sizes: SidePaneSizes) -> u16 {
    const MIN_WIDTH: usize = 30;
    side_pane_sizes
        .row_width
        .min((total_width / 2).into())
        .max(MIN_WIDTH) as u16
}

/// Returns the height that the prototypes need, but more than half only if the dataset pane leaves
/// it unused.
fn compute_prototypes_height(total_height: u16, side_pane_sizes: SidePaneSizes) -> u16 {
    let total_height = usize::from(total_height);
    let unused_by_dataset =
        (total_height + 1).saturating_sub(side_pane_sizes.row_count.max(1) + LIST_OVERHEAD_LINES);
    (side_pane_sizes.prototype_count.max(1) + LIST_OVERHEAD_LINES)
        .min(unused_by_dataset.max(total_height / 2 + 1)) as u16
}
