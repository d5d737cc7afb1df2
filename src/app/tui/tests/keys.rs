//! Tests of keyboard and mouse input.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};

use super::Explorer;
use crate::app::plot::{MarkerKind, terminal};
use crate::app::tui::keybindings::list_key_names;
use crate::app::tui::layout::Pane;
use crate::pipeline::Run;
use crate::settings::Settings;
use crate::table::Table;

#[test]
fn no_key_is_bound_twice_and_unbound_keys_are_ignored() {
    assert_eq!(
        list_key_names().iter().collect::<HashSet<_>>().len(),
        list_key_names().len()
    );
    assert!(
        ["[", "]", "{", "}", "\\", "O", "Ctrl-A", "Ctrl-B", "Ctrl-S"]
            .iter()
            .all(|name| !list_key_names().contains(&name.to_string()))
    );
    let mut explorer = Explorer::open("sample:iris -a kmeans --step 3");
    let before = explorer.render_buffer();
    assert!(
        explorer
            .press_keys("F(5) . [ A B C D Esc Esc [ A Esc O B")
            .render_buffer()
            == before
            && !explorer.has_quit
    );
    explorer
        .send_event(Event::Key(KeyEvent::new_with_kind(
            KeyCode::Char('n'),
            KeyModifiers::NONE,
            KeyEventKind::Release,
        )))
        .assert_screen_contains("step 3");
    explorer
        .press_keys(":")
        .send_event(Event::Key(KeyEvent::new(
            KeyCode::Char('ł'),
            KeyModifiers::CONTROL | KeyModifiers::ALT,
        )))
        .assert_screen_contains(":ł");
}

#[test]
fn stepping_works_forward_and_backward_by_phase_and_epoch() {
    let mut explorer = Explorer::open("sample:four-patterns -a art1");
    explorer
        .assert_screen_contains("converged · epoch 3 · step 42")
        .press_keys("n p")
        .assert_screen_contains("paused · epoch 3 · step 41")
        .assert_screen_contains("n next: learn");
    explorer
        .press_keys("P")
        .assert_screen_contains("step 30")
        .press_keys("P")
        .assert_screen_contains("step 14")
        .press_keys("PageUp N N")
        .assert_screen_contains("step 30");
    let at_three = explorer.press_keys("r n n n").render_buffer();
    assert!(
        explorer
            .press_keys("End Home PageDown N P n n n n p")
            .render_buffer()
            == at_three
    );
}

#[test]
fn changing_a_parameter_reruns_to_the_same_step() {
    let mut explorer = Explorer::open("sample:four-patterns -a art1 --rho .5 --step 11");
    explorer
        .assert_screen_contains("0.5 ≥ ρ 0.5, so neuron 2 resonates")
        .press_keys("+")
        .assert_screen_contains("0.5 < ρ 0.55, so neuron 2 is reset");
    assert_eq!(
        explorer
            .press_keys("e t =")
            .assert_screen_contains("converged")
            .arguments(),
        "sample:four-patterns -a art1 --rho 0.55 --beta 1.1"
    );
    assert_eq!(
        explorer.press_keys("u u").arguments(),
        "sample:four-patterns -a art1 --rho 0.5 --step 11"
    );
}

#[test]
fn queued_keys_give_the_same_state_as_sequential_keys() {
    let keys = "+ + p p N 6 - r n n N p 3 + e P x ) Tab l d q";
    let mut sequential = Explorer::open("sample:iris");
    let mut queued = Explorer::open("sample:iris");
    assert_eq!(
        queued.queue_keys(keys).arguments(),
        sequential.press_keys(keys).arguments()
    );
    assert!(queued.has_quit);
}

#[test]
fn queued_point_additions_are_batched_and_keep_their_coordinates() {
    const KEYS: &str = "Right d Up d H d";
    let [mut sequential, mut queued] =
        [(); 2].map(|()| Explorer::open("sample:iris -a kmeans -k 3"));
    sequential.press_keys("Tab d").press_keys(KEYS);
    queued.press_keys("Tab d");
    for name in KEYS.split(' ') {
        queued
            .app
            .receive_input(Event::Key(super::parse_key(name)), Instant::now());
    }
    assert!(!queued.app.has_queued_input());
    assert_eq!(
        queued
            .queue_keys("")
            .assert_screen_contains("added row 154")
            .arguments(),
        sequential.arguments()
    );
}

#[test]
fn queued_keys_wait_for_nearest_row_lookup() {
    for keys in [
        "Tab H J Delete",
        "Tab L K g l Enter",
        "S Tab H J Shift-Tab j Delete",
        "/ 5 Enter Tab H K L L J",
    ] {
        let mut sequential = Explorer::open("sample:eight-points -k 3");
        let mut queued = Explorer::open("sample:eight-points -k 3");
        assert_eq!(
            queued.queue_keys(keys).arguments(),
            sequential.press_keys(keys).arguments()
        );
        assert_eq!(queued.render_text(), sequential.render_text(), "{keys}");
    }
}

#[test]
fn moving_plot_cursor_reuses_the_scene() {
    let mut explorer = Explorer::open("sample:iris");
    let scene = |explorer: &Explorer| {
        explorer
            .view_model()
            .snapshot
            .unwrap()
            .scene
            .clone()
            .unwrap()
    };
    let before = scene(&explorer);
    assert!(Arc::ptr_eq(&before, &scene(explorer.press_keys("Tab H j"))));
    assert_eq!(
        explorer.view_model().hit_result().line,
        Some(explorer.view_model().cursors.row())
    );
}

#[test]
fn k_is_limited_to_distinct_rows_and_invalid_settings_are_rejected() {
    let mut explorer = Explorer::open("sample:eight-points -a kmeans -k 7");
    explorer
        .press_keys("+ +")
        .assert_screen_contains("k stops at 8, as the table has only 8 distinct rows")
        .press_keys("-")
        .assert_screen_contains("[k 7]");
    explorer
        .enter_text(":rho 2")
        .assert_screen_contains("--rho must be a number from 0 to 1")
        .enter_text(":columns z")
        .assert_screen_contains("there is no column \"z\"");
    assert_eq!(explorer.arguments(), "sample:eight-points -a kmeans -k 7");
    assert_eq!(
        explorer
            .enter_text(":algorithm som")
            .enter_text(":grid 2x3")
            .arguments(),
        "sample:eight-points -a som --grid 2x3"
    );
    assert_eq!(
        explorer.enter_text(":k 4").arguments(),
        "sample:eight-points -a som -k 4"
    );
}

#[test]
fn playback_starts_slowly_and_ends_within_a_minute() {
    for algorithm in crate::cluster::Algorithm::ALL {
        let mut explorer = Explorer::open(&format!("sample:penguins -a {}", algorithm.name()));
        let start_time = Instant::now();
        explorer.press_keys("Space");
        let mut steps = Vec::new();
        for tick in 1..=150 {
            explorer.run_iteration(start_time + tick * Duration::from_millis(250));
            if !explorer.view_model().playback.is_running() {
                break;
            }
            steps.push(explorer.run_snapshot().step);
        }
        assert!(
            steps[7] <= 5 && steps.len() < 150,
            "{}: {steps:?}",
            algorithm.name()
        );
    }
}

#[test]
fn colours_stay_with_their_clusters() {
    let mut explorer = Explorer::open("sample:blobs -k 5");
    let colour_roles = |explorer: &Explorer| {
        explorer
            .run_snapshot()
            .labels
            .iter()
            .map(|&label| {
                explorer
                    .run_snapshot()
                    .cluster_colours
                    .get_colour_role(label)
            })
            .collect::<Vec<_>>()
    };
    let before = colour_roles(&explorer);
    assert!(
        colour_roles(explorer.press_keys("+"))
            .iter()
            .zip(&before)
            .filter(|(now, before)| now == before)
            .count()
            >= 270
    );
    assert_eq!(
        colour_roles(explorer.enter_text(":rho 0.7").press_keys("- 6")),
        before
    );
}

#[test]
fn dataset_pane_sorts_searches_and_follows_plot_cursor() {
    let mut explorer = Explorer::open("sample:penguins -k 3 --scale range");
    assert_eq!(
        explorer
            .press_keys("Right Enter Enter")
            .view_model()
            .find_row_on_line(0),
        Some(185)
    );
    assert_eq!(
        explorer
            .enter_text("/CHINstrap")
            .view_model()
            .listed_row_count(),
        68
    );
    assert_eq!(
        explorer
            .press_keys("Esc Tab Tab Enter")
            .assert_screen_contains("cluster 1 alone")
            .view_model()
            .listed_row_count(),
        explorer.run_snapshot().cluster_sizes[0]
    );
    let mut eight = Explorer::open("sample:eight-points -k 3");
    assert_eq!(
        eight.press_keys("Tab H H H J J").view_model().cursors.row(),
        6
    );
    assert_eq!(
        eight.press_keys("S S").view_model().find_row_on_line(0),
        Some(0)
    );
}

#[test]
fn column_roles_change_with_one_key() {
    let mut explorer = Explorer::open("sample:penguins -a kmeans -k 2 --scale range");
    explorer
        .press_keys("c Down Down Enter")
        .assert_screen_contains("not in --columns");
    assert_eq!(
        explorer.view_model().dataset_info().unwrap().features.len(),
        3
    );
    assert_eq!(
        explorer.press_keys("*").arguments(),
        "sample:penguins -a kmeans -k 2 --scale range --view columns"
    );
    assert_eq!(
        explorer
            .press_keys("*")
            .view_model()
            .dataset_info()
            .unwrap()
            .features
            .len(),
        5
    );
}

#[test]
fn sweep_view_previews_candidates_and_enter_accepts_one() {
    let mut explorer = Explorer::open("sample:blobs");
    assert_eq!(
        explorer
            .press_keys("s Right Right")
            .run_snapshot()
            .cluster_sizes
            .len(),
        7
    );
    assert_eq!(
        explorer.press_keys("Esc").arguments(),
        "sample:blobs -a refined -k 5"
    );
    assert_eq!(
        explorer.press_keys("s Left Enter").arguments(),
        "sample:blobs -a refined -k 4"
    );
}

#[test]
fn points_and_prototypes_can_be_edited() {
    let mut explorer = Explorer::open("sample:canvas -a kmeans -k 2");
    explorer
        .assert_screen_contains("An empty plane")
        .press_keys("H f L L f K d");
    assert_eq!(
        explorer.run_snapshot().cluster_sizes.iter().sum::<usize>(),
        31
    );
    assert!(explorer.view_model().find_unsaved_state().is_some());
    let placed = explorer.arguments();
    assert!(
        explorer
            .press_keys("g h h j g")
            .arguments()
            .contains("move 31 ")
    );
    assert!(
        explorer
            .press_keys("Delete")
            .arguments()
            .contains("delete 31")
    );
    assert_eq!(explorer.press_keys("u u").arguments(), placed);
    assert_eq!(
        explorer
            .press_keys("r Q H H Q")
            .run_snapshot()
            .cluster_sizes
            .len(),
        2
    );
    let before = explorer.run_snapshot().network.compute_centre(1);
    assert!(
        explorer
            .press_keys("M j j M")
            .run_snapshot()
            .network
            .compute_centre(1)[1]
            < before[1]
    );
    assert_eq!(
        Explorer::open(&explorer.press_keys("e").arguments())
            .run_snapshot()
            .network,
        explorer.run_snapshot().network
    );
}

#[test]
fn manual_settings_survive_unrelated_actions() {
    let mut explorer = Explorer::open("sample:blobs -a kmeans -k 3");
    assert_eq!(
        explorer
            .enter_text(":grid 3x3")
            .run_snapshot()
            .cluster_sizes
            .len(),
        3
    );
    let placed = explorer
        .enter_text(":grid")
        .press_keys("Tab M l l Enter")
        .arguments();
    assert_eq!(explorer.press_keys("6 1 g l l Esc").arguments(), placed);
    assert_eq!(
        explorer
            .press_keys("+")
            .assert_screen_contains("u brings them back")
            .press_keys("u Q")
            .run_snapshot()
            .cluster_sizes
            .len(),
        4
    );
    Explorer::open("sample:eight-points -a kmeans --scale none")
        .press_keys("6")
        .assert_screen_contains("fuzzy-art cannot use that scale")
        .assert_screen_contains("ρ vigilance");
}

#[test]
fn continued_training_starts_from_the_same_network() {
    for algorithm in ["kmeans", "som", "art1", "fuzzy-art"] {
        let mut explorer = Explorer::open(&format!("sample:iris -a {algorithm}"));
        let before = explorer.run_snapshot().network.clone();
        let after = explorer
            .press_keys("F")
            .assert_screen_contains("step 0")
            .run_snapshot()
            .network
            .clone();
        assert!(
            before
                .weights
                .values()
                .iter()
                .zip(after.weights.values())
                .all(|(a, b)| (a - b).abs() < 1e-12)
        );
        assert_eq!(before.len(), after.len());
        assert_eq!(before.lattice, after.lattice);
    }
}

#[test]
fn drawn_bitmap_is_classified() {
    Explorer::open("sample:four-patterns -a art1")
        .press_keys("b Enter")
        .assert_screen_contains("the answer: cluster 1")
        .press_keys("Right Enter")
        .assert_screen_contains("cluster 4")
        .press_keys("l Enter l Enter")
        .assert_screen_contains("I don't know");
}

#[test]
fn the_mouse_picks_rows_and_drags_prototypes() {
    let mut explorer = Explorer::open("sample:eight-points -a kmeans -k 3 --mouse on");
    let mouse = |kind, column, row| {
        Event::Mouse(MouseEvent {
            kind,
            column,
            row,
            modifiers: KeyModifiers::NONE,
        })
    };
    let dataset = explorer.view_model().pane_inner_area(Pane::Dataset);
    let scene = explorer.view_model().scene().unwrap();
    let frame =
        terminal::compute_frame_area(scene, explorer.view_model().pane_inner_area(Pane::Plot));
    let first = scene
        .markers
        .iter()
        .find(|mark| matches!(mark.kind, MarkerKind::Neuron { index: 0, .. }))
        .unwrap();
    let (column, line) = scene.locate_cell(first.position).unwrap();
    let x = frame.x + column as u16;
    let y = frame.y + line as u16;

    explorer.send_event(mouse(
        MouseEventKind::Down(MouseButton::Left),
        dataset.x + 5,
        dataset.y + 3,
    ));
    assert_eq!(explorer.view_model().cursors.row(), 2);
    explorer.send_event(mouse(MouseEventKind::Down(MouseButton::Left), x, y));
    explorer.send_event(mouse(MouseEventKind::Drag(MouseButton::Left), x + 12, y));
    explorer.send_event(mouse(MouseEventKind::Up(MouseButton::Left), x + 12, y));
    assert!(explorer.run_snapshot().network.compute_centre(0)[0] > 0.6);
}

#[test]
fn penguin_clusters_are_saved_in_under_ten_keys() {
    let directory = tempfile::tempdir().unwrap();
    let path = |name: &str| directory.path().join(name).display().to_string();
    let mut explorer = Explorer::open("samples/penguins.csv");
    explorer
        .assert_screen_contains("clear clusters: 3")
        .press_keys("i J")
        .assert_screen_contains("long flipper (217 mm against 192)")
        .press_keys("W Enter")
        .enter_text(&path("l.csv"))
        .assert_screen_contains("saved");
    explorer
        .press_keys("W j Enter")
        .enter_text(&path("p.csv"))
        .press_keys("W j j Enter")
        .enter_text(&path("m.json"))
        .press_keys("W j j j Enter")
        .enter_text(&path("p.svg"));

    let settings = Settings::new();
    let mut run = Run::new(
        Table::read("samples/penguins.csv", &settings).unwrap(),
        &settings,
    )
    .unwrap();
    let mut expected = [Vec::new(), Vec::new(), Vec::new()];
    run.finish().unwrap();
    run.write_labelled(&mut expected[0]).unwrap();
    run.write_prototypes(&mut expected[1]).unwrap();
    run.model().write(&mut expected[2]).unwrap();
    assert!(
        ["l.csv", "p.csv", "m.json"].map(|name| std::fs::read(path(name)).unwrap()) == expected
    );
    assert!(
        std::fs::read_to_string(path("p.svg"))
            .unwrap()
            .starts_with("<svg")
    );

    explorer
        .press_keys("+ W Enter")
        .enter_text(&path("l.csv"))
        .assert_screen_contains("Replace it?")
        .press_keys("Enter");
    assert!(std::fs::read(path("l.csv")).unwrap() == expected[0]);
    explorer
        .press_keys("W Enter")
        .enter_text(&path("l.csv"))
        .press_keys("y W Enter")
        .enter_text("samples/penguins.csv")
        .assert_screen_contains("never overwritten");
    assert!(std::fs::read(path("l.csv")).unwrap() != expected[0]);
}

#[test]
fn comparison_aligns_rows_after_deletions_on_either_side() {
    let pinned = "-a kmeans --start '2,10;5,8;1,2' --edits 'delete 1;add 9,9'";
    let arguments = format!(
        "sample:eight-points --start '2,10;5,8;1,2' -a kmeans --view compare --pin \"{pinned}\""
    );
    Explorer::open(&format!("{arguments} --edits 'add 9,9;delete 1'"))
        .assert_screen_contains("0 rows moved")
        .assert_screen_contains("Rand 1.00");
    let two_blobs = "sample:canvas -k 2 --view compare";
    let points = "add 1,1;add 9,9;add 1,2;add 9,8;add 2,1;add 8,9";
    Explorer::open(&format!(
        "{two_blobs} --edits '{points};delete 6' --pin \"-k 2 --edits '{points};delete 1'\""
    ))
    .assert_screen_contains("0 rows moved");
}

#[test]
fn a_file_that_changes_on_disk_is_not_read_again() {
    let directory = tempfile::tempdir().unwrap();
    let table = directory.path().join("t.csv");
    let start = directory.path().join("s.csv");
    std::fs::write(&table, "1\n2\n8\n9\n").unwrap();
    std::fs::write(&start, "1\n9\n").unwrap();
    let mut explorer = Explorer::open(&format!(
        "{} -a kmeans --start {}",
        table.display(),
        start.display()
    ));
    std::fs::write(&table, "5\n6\n").unwrap();
    std::fs::remove_file(&start).unwrap();
    assert_eq!(
        explorer.enter_text(":seed 1").run_snapshot().cluster_sizes,
        [2, 2]
    );
    assert_eq!(
        explorer
            .enter_text(":encoding latin1")
            .enter_text(":header yes")
            .view_model()
            .listed_row_count(),
        3
    );
}

#[test]
fn delete_removes_selection_and_every_edit_reports_its_row() {
    let mut explorer = Explorer::open("sample:eight-points -a kmeans -k 3");
    explorer
        .press_keys("j j Delete")
        .assert_screen_contains("deleted row 3 (8, 4)")
        .press_keys("Delete")
        .assert_screen_contains("deleted row 3 (5, 8)");
    assert!(explorer.arguments().contains("--edits 'delete 3;delete 3'"));
    explorer
        .press_keys("g")
        .assert_screen_contains("holding row 3")
        .press_keys("l")
        .assert_screen_contains("moved row 3 to (")
        .press_keys("Enter");
    explorer
        .press_keys("d")
        .assert_screen_contains("added row 7 at (")
        .press_keys("f")
        .assert_screen_contains("added rows 8 to 22");
    assert_eq!(
        explorer
            .press_keys("Tab j Delete")
            .assert_screen_contains("deleted prototype 2")
            .run_snapshot()
            .cluster_sizes
            .len(),
        2
    );
    let before = explorer.arguments();
    assert_eq!(
        explorer
            .press_keys("Tab Delete Delete")
            .assert_screen_contains("nothing is selected")
            .arguments(),
        before
    );
    Explorer::open("sample:iris --present on")
        .press_keys("Backspace")
        .assert_screen_contains("nothing is selected")
        .assert_screen_contains("150 rows");
}

#[test]
fn prompt_handles_alt_keys_and_pasted_text() {
    let mut explorer = Explorer::open("sample:eight-points -k 3");
    let alt = |code| Event::Key(KeyEvent::new(code, KeyModifiers::ALT));
    explorer
        .press_keys("Tab")
        .send_event(Event::Paste("dd3q".into()))
        .assert_screen_contains("pasted text needs a prompt");
    explorer
        .press_keys(":")
        .send_event(Event::Paste("k\t2 nine\r".into()))
        .send_event(alt(KeyCode::Backspace));
    explorer
        .send_event(alt(KeyCode::Char('b')))
        .send_event(alt(KeyCode::Char('f')))
        .send_event(alt(KeyCode::Right))
        .assert_screen_contains(":k 2");
    assert_eq!(
        explorer
            .press_keys("Enter")
            .send_event(alt(KeyCode::Char('d')))
            .arguments(),
        "sample:eight-points -a refined -k 2"
    );
}

#[test]
fn a_failed_save_keeps_what_was_typed() {
    let mut explorer = Explorer::open("sample:iris -k 2");
    explorer
        .press_keys("W Enter")
        .enter_text("/no/such/l.csv")
        .assert_screen_contains("cannot write in the directory")
        .assert_screen_contains("save as: /no/such/l.csv");
    explorer
        .press_keys("Esc Y")
        .enter_text("/no/such/l.toml")
        .enter_text("A long caption")
        .assert_screen_contains("lesson file: /no/such/l.toml");
    explorer
        .press_keys("Enter")
        .assert_screen_contains("caption: A long caption");
}

#[test]
fn a_waiting_save_asks_before_it_replaces_a_file_that_appeared_meanwhile() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("labels.csv");
    let mut explorer = Explorer::open("sample:iris -k 2");
    explorer
        .press_keys("W Enter")
        .send_event(Event::Paste(path.display().to_string()));
    // The save is accepted here, and written in the next turn of the event loop.
    explorer
        .app
        .receive_input(Event::Key(KeyCode::Enter.into()), Instant::now());
    std::fs::write(&path, "other content").unwrap();
    explorer.run_until_idle();
    explorer.assert_screen_contains("Replace");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "other content");
    explorer.press_keys("y").assert_screen_contains("saved");
    assert!(std::fs::read_to_string(&path).unwrap().contains(",cluster"));
}
