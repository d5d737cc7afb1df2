//! Fuzzes the explorer with thousands of random keys and resizes, on degenerate tables.

use rand::RngExt;

use super::Explorer;
use crate::app::tui::keybindings::list_key_names;
use crate::numeric::{RngStream, random};

const TYPED_COMMANDS: [&str; 18] = [
    ":where 2 > 1",
    ":where",
    ":names a,b",
    ":plane groups",
    ":k 1",
    ":k 40",
    ":grid 2x3",
    ":rho 1",
    ":rho 0",
    ":scale none",
    ":scale standard",
    ":probe 1e300,-5",
    ":window 0,0,0,0",
    ":missing mean",
    ":only 9",
    ":bits 64",
    ":step 99999999999",
    "/1",
];

/// Actions between checks that the command line reproduces the result. Each check takes a full run.
const ACTIONS_PER_CHECK: usize = 50;

/// The keys that edit the data. While a point is grabbed, any key may also move it.
const EDIT_KEYS: [&str; 5] = ["d", "f", "Delete", "Backspace", "u"];

/// Sends a paste, an Alt chord, a function key or a mouse report that selects nothing, split at a
/// random byte, inside or outside a prompt.
#[cfg(unix)]
fn send_unbound_escape_sequence(explorer: &mut Explorer, random: &mut random::SeededRng) {
    use std::time::{Duration, Instant};
    const SEQUENCES: [&[u8]; 12] = [
        b"\x1b[200~dd\x7f3nq\r\x1b[3~f\x1b[201~",
        b"\x1b\x7f",
        b"\x1bf",
        b"\x1bd",
        b"\x1bb",
        b"\x1b[1;3C",
        b"\x1b[3;3~",
        b"\x1bOP",
        b"\x1bOQ",
        b"\x1b[15~",
        b"\x1b[<2;31;14M",
        b"\x1b[M\"df",
    ];
    let is_in_prompt = !explorer.view_model().is_dragging && random.random();
    if is_in_prompt {
        explorer.press_keys(":");
    }
    let bytes = SEQUENCES[random.random_range(0..SEQUENCES.len())];
    let (front, back) = bytes.split_at(random.random_range(1..=bytes.len()));
    let mut keyboard = crate::app::tui::input_parser::InputParser::default();
    let start_time = Instant::now();
    for event in [
        keyboard.feed_bytes(front, start_time),
        keyboard.feed_bytes(back, start_time + Duration::from_millis(40)),
    ]
    .concat()
    {
        explorer.send_event(event);
    }
    assert_eq!(explorer.view_model().dialog.is_some(), is_in_prompt);
    if is_in_prompt {
        explorer.press_keys("Esc");
    }
}

fn fuzz_keys(table: &str, flags: &str, action_count: usize, seed: u64) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("odd.csv");
    std::fs::write(&path, table).unwrap();
    let mut explorer = Explorer::open(&format!("{} {flags}", path.display()));
    explorer.app.check_startup().unwrap();
    // Skip the keys that write files, open prompts or depend on the clock.
    let keys: Vec<_> = list_key_names()
        .into_iter()
        .filter(|name| !["W", "Y", "Space", ":", "/", "?", "\""].contains(&name.as_str()))
        .collect();
    let mut random = random::create_rng(seed, RngStream::Search);
    for action in 1..=action_count {
        let edits = |explorer: &Explorer| explorer.view_model().state.settings.edits.clone();
        let before = edits(&explorer);
        let state = explorer.arguments();
        let mut may_edit = false;
        match random.random_range(0..44) {
            0 => {
                explorer.resize(random.random_range(0..130), random.random_range(0..45));
            }
            1 => {
                explorer.resize(80, 24);
            }
            2 | 3 => {
                explorer.enter_text(TYPED_COMMANDS[random.random_range(0..TYPED_COMMANDS.len())]);
            }
            #[cfg(unix)]
            4..8 => {
                send_unbound_escape_sequence(&mut explorer, &mut random);
                assert_eq!(explorer.arguments(), state);
            }
            _ => {
                let key = keys[random.random_range(0..keys.len())].as_str();
                may_edit = EDIT_KEYS.contains(&key) || explorer.view_model().is_dragging;
                explorer.press_keys(key);
            }
        }
        explorer.render_buffer();
        assert!(
            may_edit || edits(&explorer) == before,
            "action {action}: {state} became {}",
            explorer.arguments()
        );
        if action % ACTIONS_PER_CHECK == 0 {
            let reopened = Explorer::open(&explorer.arguments());
            let outcome = |explorer: &Explorer| {
                explorer.view_model().run_snapshot().map(|run_snapshot| {
                    (
                        run_snapshot.step,
                        run_snapshot.network.clone(),
                        run_snapshot.labels.clone(),
                    )
                })
            };
            let arguments = explorer.arguments();
            assert!(
                reopened.app.check_startup().is_ok(),
                "{:?}: {arguments}",
                reopened.app.check_startup()
            );
            assert!(outcome(&reopened) == outcome(&explorer), "{arguments}");
        }
    }
}

#[test]
fn random_keys_in_the_lecture() {
    let mut lecture = super::lesson_captions::open_lesson("lecture");
    let keys =
        Vec::from_iter(list_key_names().into_iter().filter(|name| {
            !["W", "Y", "Space", ":", "/", "?", "\"", ";"].contains(&name.as_str())
        }));
    let mut random = random::create_rng(7, RngStream::Search);
    while !lecture.view_model().lesson_progress.unwrap().is_at_end() {
        lecture
            .resize(random.random_range(20..110), random.random_range(5..32))
            .render_buffer();
        for _ in 0..3 {
            let key = &keys[random.random_range(0..keys.len())];
            if key != "PageUp" {
                lecture.press_keys(key).render_buffer();
            }
        }
        assert!(
            !lecture
                .press_keys("Esc PageDown")
                .view_model()
                .has_diverged_from_lesson()
                || lecture.view_model().lesson_progress.unwrap().is_at_end()
        );
    }
}

#[test]
fn random_keys_on_one_row() {
    fuzz_keys("a,b\n1,2\n", "--columns a,b", 1500, 1);
}

#[test]
fn random_keys_on_one_column() {
    fuzz_keys("a\n1\n2.5\n9\nNA\n9.5\n-3\n", "", 1500, 2);
}

#[test]
fn random_keys_on_identical_rows() {
    fuzz_keys(&format!("a,b,c\n{}", "1,0,1\n".repeat(12)), "", 1500, 3);
}

#[test]
fn random_keys_on_mixed_columns() {
    fuzz_keys(
        include_str!("../../../../tests/fixtures/inputs/id-and-year.csv"),
        "",
        2500,
        4,
    );
    fuzz_keys(
        "x,y,ok,kind\n1e308,1e-300,yes,a\n-1e308,2e-300,no,b\n0,,yes,a\n5,4e-300,no,b\n",
        "",
        1500,
        5,
    );
}

#[test]
fn random_keys_on_5000_columns() {
    let line = |row: usize| {
        (0..5000)
            .map(|column| format!("{}.5", row * column % 7))
            .collect::<Vec<_>>()
            .join(",")
            + "\n"
    };
    fuzz_keys(&(1..5).map(line).collect::<String>(), "--epochs 2", 150, 6);
}
