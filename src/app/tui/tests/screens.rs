//! Snapshot and rendering tests of whole screens.

use insta::assert_snapshot;
use ratatui::style::Color;

use super::{ALL_CAPABILITIES, Explorer};
use crate::app::terminal::{AnsiWriter, Capabilities, ColourDepth};
use crate::app::tui::handlers::InitialScreen;

/// The snapshot name, command-line arguments and keys for each view.
const VIEWS: [(&str, &str, &str); 20] = [
    ("network_som", "sample:iris -a som -k 12 --step 2", "&"),
    (
        "network_art",
        "sample:boxes -a fuzzy-art --rho .7 --scale none --step 6",
        "&",
    ),
    (
        "arrows",
        "sample:directions -a kohonen --start 1,0;0,-1 --scale none --step 1",
        "Z",
    ),
    ("odd", "sample:wine", "! Down"),
    ("finder", "sample:iris", ": r e"),
    ("profile", "sample:penguins -k 3", "i"),
    ("sweep", "sample:blobs", "s Right"),
    ("sweep_rho", "sample:blobs -a fuzzy-art", "s"),
    ("columns", "sample:penguins", "c Down"),
    (
        "why",
        "sample:boxes -a fuzzy-art --rho .7 --scale none --step 6",
        "w",
    ),
    (
        "probe",
        "sample:rays -a kohonen -k 2 --scale none --show guides,regions",
        "Tab K Enter",
    ),
    ("bitmaps", "sample:letters -a art1 --rho .8 --step 13", "b"),
    ("digits", "sample:digits -a kmeans -k 4", "b"),
    ("map", "sample:iris -a som --grid 5x6", "m"),
    ("compare", "sample:iris -k 3", "V +"),
    ("all", "sample:blobs", "a"),
    ("present", "sample:blobs", "Z"),
    ("strip", "sample:iris --columns 3 -a fuzzy-art", "E"),
    ("save", "sample:iris", "W"),
    ("help", "sample:iris", "?"),
];

#[test]
fn each_algorithm_matches_its_snapshot() {
    for algorithm in crate::cluster::Algorithm::ALL {
        let mut explorer = Explorer::open(&format!("sample:penguins -a {}", algorithm.name()));
        let final_screen = explorer.render_text();
        assert_snapshot!(
            algorithm.name(),
            format!(
                "{final_screen}\n\n{}",
                explorer.press_keys("r n n n n n").render_text()
            )
        );
    }
    assert_snapshot!(
        "large",
        Explorer::open("sample:penguins -a fuzzy-art --step 400")
            .resize(200, 50)
            .render_text()
    );
}

#[test]
fn each_view_matches_its_snapshot() {
    for (name, arguments, keys) in VIEWS {
        assert_snapshot!(
            name,
            Explorer::open(arguments).press_keys(keys).render_text()
        );
    }
    assert_snapshot!(
        "home",
        Explorer::new(
            InitialScreen::Menu(crate::Settings::new()),
            ALL_CAPABILITIES
        )
        .render_text()
    );
}

#[test]
fn every_view_renders_at_every_size_and_keeps_its_state() {
    let widths = [0, 1, 6, 7, 9, 10, 13, 14, 19, 23, 24, 25, 40, 59, 60, 79];
    let heights = [0, 1, 6, 7, 9, 10, 13, 14, 19, 23, 24];
    let others = [
        ("prompt", "sample:iris", ": r h o"),
        ("filled", "sample:iris", "Tab Tab z"),
        ("plot", "sample:iris -a som", "R I"),
    ];
    for (_, arguments, keys) in VIEWS.into_iter().chain(others) {
        let mut explorer = Explorer::open(arguments);
        let before = explorer.press_keys(keys).render_buffer();
        // Drawing must not panic at any size.
        for width in widths {
            for height in heights {
                explorer.resize(width, height).render_buffer();
            }
        }
        for (width, height) in [(1000, 500), (1000, 7), (24, 500)] {
            explorer.resize(width, height).render_buffer();
        }
        assert!(
            explorer.resize(80, 24).render_buffer() == before,
            "{arguments} {keys}"
        );
    }
}

#[test]
fn panes_are_hidden_in_priority_order() {
    let mut explorer = Explorer::open("sample:iris");
    let mut panes = |width, height| {
        ["Plot", "Dataset", "Log", "larger"]
            .map(|title| explorer.resize(width, height).render_text().contains(title))
    };
    assert_eq!(
        [
            panes(80, 24),
            panes(80, 14),
            panes(50, 24),
            panes(40, 10),
            panes(20, 5)
        ],
        [
            [true, true, true, false],
            [true, true, false, false],
            [true, false, true, false],
            [true, false, false, false],
            [false, false, false, true]
        ]
    );
}

#[test]
fn capabilities_are_read_from_environment_variables() {
    let detect = |variables: &str| {
        let capabilities = Capabilities::from_variables(|name| {
            variables
                .split(' ')
                .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
                .map(String::from)
        });
        (
            capabilities.colour_depth,
            capabilities.has_unicode,
            capabilities.has_braille,
        )
    };
    assert_eq!(
        detect("TERM=xterm-256color COLORTERM=truecolor LANG=pl_PL.utf8"),
        (ColourDepth::True, true, true)
    );
    assert_eq!(
        detect("TERM=tmux-256color LANG=en_GB.UTF-8 LC_ALL=C"),
        (ColourDepth::Indexed, false, false)
    );
    assert_eq!(
        detect("TERM=linux LANG=C.UTF-8"),
        (ColourDepth::Sixteen, true, false)
    );
    assert_eq!(
        detect("TERM=xterm-256color NO_COLOR=1"),
        (ColourDepth::None, true, true)
    );
    assert_eq!(detect("TERM=vt100"), (ColourDepth::None, false, false));
}

#[test]
fn basic_terminal_gets_ascii_without_colour() {
    for (_, arguments, keys) in VIEWS {
        let cells = Explorer::open_with_capabilities(
            arguments,
            Capabilities {
                colour_depth: ColourDepth::None,
                has_unicode: false,
                has_braille: false,
                ..ALL_CAPABILITIES
            },
        )
        .press_keys(keys)
        .render_buffer();
        assert!(
            cells
                .content
                .iter()
                .all(|cell| cell.symbol().is_ascii() && cell.fg == Color::Reset),
            "{arguments}"
        );
    }
    assert_snapshot!(
        "ascii",
        Explorer::open_with_capabilities(
            "sample:blobs -a fuzzy-art --rho .7",
            Capabilities {
                colour_depth: ColourDepth::None,
                has_unicode: false,
                has_braille: false,
                ..ALL_CAPABILITIES
            }
        )
        .render_text()
    );
}

/// A VT100 parser that receives the frame differences must end up with the rendered cells after
/// every frame.
#[test]
fn frames_reach_a_terminal_intact() {
    let mut explorer = Explorer::open("tests/fixtures/inputs/odd-text.csv -k 3");
    let mut terminal = vt100::Parser::default();
    let mut previous_frame = ratatui::buffer::Buffer::empty(explorer.view_model().screen);
    for keys in [
        "",
        "z",
        "Down",
        "z o",
        "i",
        "c",
        "? Down",
        "Esc Esc r n",
        "6 e",
        ": 日 本 e \u{301}",
    ] {
        let cells = explorer.press_keys(keys).render_buffer();
        terminal.process(AnsiWriter::encode_diff(&previous_frame, &cells).as_bytes());
        assert_eq!(
            terminal
                .screen()
                .rows(0, 80)
                .map(|line| line.trim_end().to_string())
                .collect::<Vec<_>>(),
            AnsiWriter::encode_buffer(&cells, false)
        );
        for (position, cell) in cells
            .area
            .positions()
            .zip(&cells.content)
            .filter(|(_, cell)| cell.symbol() != " ")
        {
            let colour = match cell.fg {
                Color::Rgb(red, green, blue) => vt100::Color::Rgb(red, green, blue),
                Color::Indexed(index) => vt100::Color::Idx(index),
                _ => vt100::Color::Default,
            };
            assert_eq!(
                terminal
                    .screen()
                    .cell(position.y, position.x)
                    .unwrap()
                    .fgcolor(),
                colour
            );
        }
        assert_eq!(AnsiWriter::encode_diff(&cells, &cells), "");
        previous_frame = cells;
    }
    assert!(
        !terminal.screen().contents().contains('\u{7}')
            && explorer.press_keys("Esc z").render_text().contains("^[[2J")
    );
}
