//! The help page and the menus, drawn over the panes.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::common::{draw_at_bottom_right, draw_on_top_border, pad_horizontally};
use super::table;
use crate::app::plot::{BufferWriter, ColourRole, Span};
use crate::app::tui::keybindings;
use crate::app::tui::layout::strip_border;
use crate::app::tui::state::{Dialog, Menu};
use crate::app::tui::view_model::ViewModel;

/// Widths of one help column and of its key names. They fit the longest entries of the key table.
const HELP_WIDTH: usize = 52;
const KEYS_WIDTH: usize = 17;
/// With this many columns, the whole help is visible at once.
const MAX_HELP_COLUMNS: usize = 3;
/// Fits a screen of 80 columns.
const MENU_WIDTH: usize = 78;
/// Lines of a menu besides its items: the border, and a blank line at each end.
const MENU_MARGINS: usize = 4;

/// Draws the open help page or menu, if any. The footer draws the other dialogs.
pub(super) fn draw(writer: &mut BufferWriter, view_model: &ViewModel) {
    match view_model.dialog {
        Some(Dialog::Help { first_line }) => draw_help(writer, &Help::new(view_model), *first_line),
        Some(Dialog::QuickHelp) => draw_quick_help(writer, view_model.screen),
        Some(Dialog::Menu(menu)) => draw_menu(writer, view_model.screen, menu),
        _ => {}
    }
}

/// Draws the quick help, which lists only the essential keys.
fn draw_quick_help(writer: &mut BufferWriter, screen: Rect) {
    /// Widths of the key names and of the dialog.
    const KEYS_WIDTH: usize = 10;
    const WIDTH: usize = 56;
    let theme = writer.theme;
    let area = centre_rect(screen, WIDTH, keybindings::QUICK_HELP.len() + MENU_MARGINS);
    draw_frame(writer, area, "Help", "↓ all the keys");
    for (line, (actions, description)) in (1..).zip(keybindings::QUICK_HELP) {
        let keys =
            Vec::from_iter(actions.iter().map(|&action| keybindings::key_name(action))).join(" ");
        let spans = [
            (
                format!("{keys:KEYS_WIDTH$}"),
                theme.bold_style(ColourRole::Accent),
            ),
            theme.make_span(description, ColourRole::Default),
        ];
        writer.write_spans(strip_border(area), 3, line, &spans);
    }
}

fn draw_help(writer: &mut BufferWriter, help: &Help, first_line: usize) {
    let footer = if first_line < help.max_scroll_offset() {
        "↓ more"
    } else {
        ""
    };
    draw_frame(writer, help.area, "Help", footer);
    for (index, column) in help.columns.iter().enumerate() {
        for (line, spans) in column.iter().skip(first_line).enumerate() {
            writer.write_spans(strip_border(help.area), 1 + index * HELP_WIDTH, line, spans);
        }
    }
}

fn draw_menu(writer: &mut BufferWriter, screen: Rect, menu: &Menu) {
    let theme = writer.theme;
    let items = menu.items();
    let area = centre_rect(screen, MENU_WIDTH, items.len() + MENU_MARGINS);
    let inner_area = pad_horizontally(strip_border(area));
    let first = table::get_page_start(menu.cursor(), strip_border(area));
    let visible = first
        ..items
            .len()
            .min(first + table::count_visible_rows(inner_area));
    draw_frame(
        writer,
        area,
        menu.title(),
        if visible.end < items.len() {
            "↓ more"
        } else {
            ""
        },
    );
    table::draw(
        writer,
        inner_area,
        std::iter::once(table::build_cursor_column(
            visible.clone(),
            Some(menu.cursor()),
        )),
    );
    let name_width = items.iter().map(|item| item.name.len()).max().unwrap_or(0);
    for (line, index) in (1..).zip(visible) {
        let item = &items[index];
        let style = if index == menu.cursor() {
            theme.bold_style(ColourRole::Accent)
        } else {
            Style::new()
        };
        writer.write_spans(
            inner_area,
            2,
            line,
            &[
                (format!("{:name_width$}  ", item.name), style),
                theme.make_span(&item.description, ColourRole::Faint),
            ],
        );
    }
}

/// A rectangle centred on the screen that does not cover the hint line.
fn centre_rect(screen: Rect, width: usize, height: usize) -> Rect {
    let available = Rect {
        height: screen.height.saturating_sub(1),
        ..screen
    };
    let width = width.min(available.width.into()) as u16;
    let height = height.min(available.height.into()) as u16;
    Rect::new(
        (available.width - width) / 2,
        (available.height - height) / 2,
        width,
        height,
    )
}

/// Clears `area` and draws a border with a title and a footer.
fn draw_frame(writer: &mut BufferWriter, area: Rect, title: &str, footer: &str) {
    writer.clear_area(area);
    writer.draw_border(area);
    draw_on_top_border(
        writer,
        area,
        &[(title.into(), writer.theme.bold_style(ColourRole::Default))],
    );
    draw_at_bottom_right(
        writer,
        area,
        writer.theme.make_span(footer, ColourRole::Faint),
    );
}

/// The help dialog's area, and its lines in as many columns as fit.
struct Help {
    area: Rect,
    columns: Vec<Vec<Vec<Span>>>,
}

impl Help {
    /// Distributes the key binding sections over the columns that fit on the screen, with roughly
    /// equal heights.
    fn new(view_model: &ViewModel) -> Self {
        let theme = view_model.theme();
        let sections = keybindings::build_help_sections();
        let column_count = (usize::from(view_model.screen.width).saturating_sub(2) / HELP_WIDTH)
            .clamp(1, MAX_HELP_COLUMNS);
        // Each section has a heading, and a blank line after it.
        let target_height = sections
            .iter()
            .map(|(_, keys)| keys.len() + 2)
            .sum::<usize>()
            .div_ceil(column_count);
        let mut columns = Vec::new();
        let mut column = Vec::new();
        for (section, keys) in sections {
            if column.len() + keys.len() / 2 > target_height && columns.len() + 1 < column_count {
                columns.push(std::mem::take(&mut column));
            }
            column.push(vec![(
                section.into(),
                theme.bold_style(ColourRole::Default),
            )]);
            for (keys, description) in keys {
                column.push(vec![
                    (
                        format!(" {keys:<KEYS_WIDTH$}"),
                        theme.bold_style(ColourRole::Accent),
                    ),
                    theme.make_span(description, ColourRole::Default),
                ]);
            }
            column.push(Vec::new());
        }
        columns.push(column);
        let width = if column_count == 1 {
            usize::MAX
        } else {
            column_count * HELP_WIDTH + 3
        };
        let height = columns.iter().map(Vec::len).max().unwrap_or(0) + 1;
        Self {
            area: centre_rect(view_model.screen, width, height),
            columns,
        }
    }

    fn max_scroll_offset(&self) -> usize {
        let longest = self
            .columns
            .iter()
            .map(|column| column.len() - 1)
            .max()
            .unwrap_or(0);
        longest.saturating_sub(strip_border(self.area).height.into())
    }
}

/// The maximum scroll offset of the help, in lines.
pub(in crate::app::tui) fn compute_max_help_scroll(view_model: &ViewModel) -> usize {
    Help::new(view_model).max_scroll_offset()
}
