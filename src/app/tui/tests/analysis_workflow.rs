//! End-to-end tests of an analyst's workflow, from the first screen to a report.

use std::collections::HashSet;
use std::time::Instant;

use crossterm::event::Event;

use super::{Explorer, parse_key};
use crate::app::plot::MarkerKind;
use crate::app::tui::dispatch;
use crate::numeric::squared_distance;

#[test]
fn preview_of_large_table_is_replaced_by_exact_result() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("large.csv");
    let line = |row: usize| {
        let cell = |column: usize| (row % 3 * 50 + row * (column + 7) % 11).to_string();
        Vec::from_iter((0..20).map(cell)).join(",") + "\n"
    };
    std::fs::write(&path, String::from_iter((0..100_000).map(line))).unwrap();
    let flags = "-a kmeans --scale range --class none";
    let open = |k| Explorer::open(&format!("{} {flags} -k {k}", path.display()));
    let mut explorer = open(2);
    explorer
        .app
        .receive_input(Event::Key(parse_key("+")), Instant::now());
    let pumped =
        dispatch::dispatch_requests(&mut explorer.app, &mut explorer.worker, |_, _| Ok(()));
    assert!(pumped.unwrap().is_continue());
    explorer.receive_response();
    explorer.assert_screen_contains("preview");
    assert_eq!(explorer.run_snapshot().cluster_sizes.len(), 3);
    assert_eq!(
        explorer.run_snapshot().cluster_sizes.iter().sum::<usize>(),
        100_000
    );

    // Stepping back waits for the exact result, and the first step retains nothing of the preview.
    let mut fresh = open(3);
    for keys in ["p", "r"] {
        explorer.queue_keys(keys);
        fresh.press_keys(keys);
        assert_eq!(explorer.run_snapshot().step, fresh.run_snapshot().step);
        assert_eq!(explorer.run_snapshot().labels, fresh.run_snapshot().labels);
    }
    assert!(!explorer.render_text().contains("preview"));
}

#[test]
fn queued_deletions_are_batched_into_one_request() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("long.csv");
    let line = |row: usize| format!("{}.{row},{}\n", row % 2 * 9, row % 7);
    std::fs::write(&path, String::from_iter((0..1200).map(line))).unwrap();
    let open = || Explorer::open(&format!("{} -a kmeans -k 2 --class none", path.display()));
    let keys = "Down Down Delete Delete Down Delete Up Up Delete Delete";
    let mut batched = open();
    for name in keys.split(' ') {
        batched
            .app
            .receive_input(Event::Key(parse_key(name)), Instant::now());
    }
    assert!(!batched.app.has_queued_input());
    batched.run_until_idle();
    let mut sequential = open();
    sequential
        .press_keys(keys)
        .assert_screen_contains("deleted row 2 (0.4, 4)");
    assert_eq!(batched.arguments(), sequential.arguments());
    batched.assert_screen_contains("deleted row 2 (0.4, 4)");
}

/// Writes a table with two clusters of towns and one outlier, whose population has an extra digit.
fn write_towns_table() -> (tempfile::TempDir, String) {
    let town = |row: usize| {
        let (people, rain) = [(200, 50), (600, 90)][row % 2];
        let people = if row == 11 {
            6100
        } else {
            people + row * 7 % 40
        };
        format!(
            "{}ville {row},{people},{}\n",
            ["Ash", "Elm"][row % 2],
            rain + row % 9
        )
    };
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("towns.csv");
    let table = "town,people,rain\n".to_string() + &String::from_iter((0..60).map(town));
    std::fs::write(&path, table).unwrap();
    (directory, path.display().to_string())
}

#[test]
fn first_screen_shows_row_names_and_result_summary() {
    let (_directory, path) = write_towns_table();
    Explorer::open(&path)
        .assert_screen_contains("clear clusters: 2")
        .assert_screen_contains("Ashville 0")
        .assert_screen_contains("! Elmville 11: people 6100, where similar rows have");
}

#[test]
fn excluded_outlier_keeps_its_row_number() {
    let (directory, path) = write_towns_table();
    let mut explorer = Explorer::open(&path);
    explorer
        .press_keys("! #")
        .assert_screen_contains("Elmville 11 is excluded");
    assert!(explorer.arguments().contains("--aside 12"));
    assert_eq!(explorer.run_snapshot().labels.len(), 59);

    let report = directory.path().join("towns.md");
    explorer
        .enter_text(":report")
        .press_keys("Ctrl-U")
        .enter_text(&report.display().to_string());
    let page = std::fs::read_to_string(report).unwrap();
    assert!(page.contains("--aside 12"), "{page}");
    assert_eq!(explorer.press_keys("u").run_snapshot().labels.len(), 60);
}

#[test]
fn entering_and_leaving_a_cluster_restores_the_result() {
    let mut explorer = Explorer::open("sample:penguins");
    explorer.press_keys("\"").enter_text("small");
    let (labels, arguments) = (explorer.run_snapshot().labels.clone(), explorer.arguments());
    assert!(arguments.contains("=small"), "{arguments}");
    let size = labels.iter().filter(|&&label| label == labels[0]).count();

    // The selected cluster contains only one species to colour by.
    explorer.press_keys("o @");
    assert_eq!(explorer.run_snapshot().labels.len(), size);
    let reopened = Explorer::open(&explorer.arguments());
    reopened.app.check_startup().unwrap();
    assert_eq!(
        reopened.run_snapshot().labels,
        explorer.run_snapshot().labels
    );

    explorer.press_keys("^").assert_screen_contains("small");
    assert_eq!(explorer.run_snapshot().labels, labels);
    assert_eq!(explorer.arguments(), arguments);
}

#[test]
fn a_text_column_becomes_a_feature_without_displacing_the_class() {
    let mut explorer = Explorer::open("sample:penguins --scale range");
    explorer
        .press_keys("c Down Enter Esc")
        .assert_screen_contains("class species");
    let dataset_info = explorer.view_model().dataset_info().unwrap();
    assert!(
        dataset_info
            .features
            .iter()
            .any(|feature| feature.name == "island=Dream")
    );
}

#[test]
fn command_palette_finds_action_by_prefix_and_shows_its_key() {
    let mut explorer = Explorer::open("sample:wine");
    explorer
        .press_keys(": o u t l i")
        .assert_screen_contains("outliers");
    assert!(
        explorer
            .press_keys("Enter")
            .arguments()
            .contains("--view odd")
    );
    explorer.press_keys(": a l g Tab").enter_text("kmeans");
    assert!(explorer.arguments().contains("-a kmeans"));
}

#[test]
fn som_view_lists_rows_of_selected_neuron() {
    let mut explorer = Explorer::open("sample:iris -a som --grid 2x2");
    explorer
        .press_keys("m Right")
        .assert_screen_contains("Neuron 2");
    let labels = explorer.run_snapshot().labels.clone();
    let first = labels.iter().position(|&label| label == 1).unwrap();
    explorer.assert_screen_contains(&format!("row {} ", first + 1));
}

#[test]
fn adjacent_clusters_differ_in_colour_when_colours_are_reused() {
    let explorer = Explorer::open("sample:noise -a kmeans -k 14");
    let scene = explorer.view_model().scene().unwrap();
    let is_neuron = |kind: &MarkerKind| matches!(kind, MarkerKind::Neuron { .. });
    let marks = Vec::from_iter(scene.markers.iter().filter(|mark| is_neuron(&mark.kind)));
    assert_eq!(marks.len(), 14);
    for mark in &marks {
        let mut others = marks.clone();
        others.sort_by(|a, b| {
            squared_distance(&a.position, &mark.position)
                .total_cmp(&squared_distance(&b.position, &mark.position))
        });
        assert!(
            others[1..4]
                .iter()
                .all(|other| other.colour_role != mark.colour_role)
        );
    }
    let symbols: HashSet<char> = "●▲■○□".chars().collect();
    let plot = explorer.render_text();
    let plot = plot.lines().flat_map(|line| line.chars().take(30));
    assert!(plot.collect::<HashSet<char>>().is_disjoint(&symbols));
}

#[test]
fn digit_bitmaps_keep_constant_pixels() {
    let explorer = Explorer::open("sample:digits -a kmeans -k 4");
    let pixels = &explorer.view_model().dataset_info().unwrap().pixel_features;
    assert_eq!(pixels.len(), 64);
    assert_eq!(
        [0, 1, 32, 39].map(|index| pixels[index]),
        [None, Some(0), None, None]
    );
}
