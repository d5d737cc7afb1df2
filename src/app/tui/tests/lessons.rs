//! Tests of lessons: paging, animation, and changing settings during a lesson.

use std::path::Path;
use std::time::{Duration, Instant};

use crossterm::event::Event;

use super::lesson_captions::open_lesson;
use super::{Explorer, parse_key};
use crate::app::plot::{ColourRole, MarkerKind};
use crate::app::teaching::{LESSONS, Lesson, SlideKind};
use crate::app::tui::layout::Pane;

#[test]
fn each_lesson_plays_forward_and_back_to_the_same_screens() {
    for name in LESSONS.iter().map(|lesson| lesson.name) {
        let mut explorer = open_lesson(name);
        let lesson = Lesson::open(Path::new(name)).unwrap();
        assert!(lesson.page_count >= 6, "{name}");
        let mut screens = Vec::new();
        for slide in &lesson.slides {
            let text = explorer
                .render_text()
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
            let shown = match slide.kind {
                SlideKind::Text {
                    visible_block_count,
                } => visible_block_count,
                SlideKind::Plot => slide.content.0.len(),
            };
            for (index, block) in slide.content.0.iter().enumerate() {
                assert_eq!(
                    text.contains(&block.to_plain_text()),
                    index < shown,
                    "{name}: {text}"
                );
            }
            assert!(!text.contains("· modified"), "{name}: {text}");
            assert_eq!(explorer.view_model().snapshot.unwrap().error, None);
            screens.push(explorer.render_buffer());
            assert!(
                explorer.press_keys("Esc . F(5)").render_buffer() == screens[screens.len() - 1]
            );
            explorer.press_keys("PageDown");
        }
        for screen in screens.iter().rev().skip(1) {
            assert!(
                explorer.press_keys("PageUp").render_buffer() == *screen,
                "{name}"
            );
        }
    }
}

#[test]
fn modified_slide_can_be_restored() {
    let mut explorer = open_lesson("fuzzy-art");
    let page = explorer
        .advance_to_caption("there are five")
        .render_buffer();
    assert!(
        explorer
            .enter_text(":rho 0.9")
            .press_keys("p 1 R")
            .assert_screen_contains("· modified")
            .press_keys(",")
            .render_buffer()
            == page
    );
    assert!(explorer.press_keys("+ PageUp").render_buffer() == page);
}

#[test]
fn question_slide_hides_its_answer() {
    let mut explorer = open_lesson("i-dont-know");
    assert!(
        !explorer
            .advance_to_caption("same stranger")
            .render_text()
            .contains("the probe")
    );
    explorer
        .press_keys("PageDown")
        .assert_screen_contains("the probe: “I don't know”");
}

#[test]
fn explorer_state_is_saved_as_lesson_pages() {
    let directory = tempfile::tempdir().unwrap();
    let data = directory.path().join("trees.csv");
    let path = directory.path().join("mine.toml");
    std::fs::copy("tests/fixtures/inputs/clean.csv", &data).unwrap();
    let mut explorer = Explorer::open(&data.display().to_string());
    let first = explorer
        .press_keys("Z 6 r n n R Y")
        .enter_text(&path.display().to_string())
        .enter_text("Zażółć \"gęślą\" 日本")
        .assert_screen_contains("added page 1")
        .arguments();
    let second = explorer
        .press_keys("e Tab d w Y")
        .enter_text("two")
        .assert_screen_contains("added page 2")
        .arguments();
    assert!(
        std::fs::read_to_string(&path)
            .unwrap()
            .contains("data = \"trees.csv\"")
    );
    let mut reopened = open_lesson(&path.display().to_string());
    assert_eq!(
        [
            reopened
                .assert_screen_contains("Zażółć \"gęślą\" 日本")
                .arguments(),
            reopened.press_keys("PageDown").arguments()
        ],
        [first, second]
    );
}

#[test]
fn the_lecture_has_every_page_of_the_lessons() {
    let slides = |name: &str| Lesson::open(Path::new(name)).unwrap().slides;
    let lecture = slides("lecture");
    for slide in LESSONS.iter().flat_map(|lesson| slides(lesson.name)) {
        let is_same_slide = |other: &crate::app::teaching::Slide| {
            other.content == slide.content && other.state == slide.state
        };
        assert!(lecture.iter().any(is_same_slide), "{:?}", slide.content);
    }
}

#[test]
fn chapter_menu_jumps_to_chapter() {
    let mut lecture = open_lesson("lecture");
    lecture
        .press_keys("; Down Down Enter")
        .assert_screen_contains("Kinds of network  page 8");
    lecture
        .press_keys("PageUp")
        .assert_screen_contains("With a teacher, and without  page 7");
}

#[test]
fn plot_fills_the_screen_except_for_caption_lines() {
    let mut lesson = open_lesson("who-wins");
    let mut plot = |words: &str| {
        lesson
            .advance_to_caption(words)
            .view_model()
            .pane_area(Pane::Plot)
            .map(|area| (area.width, area.height))
    };
    assert_eq!(plot("Told two"), Some((80, 19)));
    assert_eq!(plot("Told five"), Some((80, 20)));
    lesson
        .press_keys("Z")
        .assert_screen_contains("Dataset")
        .press_keys("PageUp PageUp")
        .assert_screen_contains("Dataset");
}

/// Presses `keys`, and returns the second neuron's x coordinate every 100 ms of the resulting
/// animation.
fn record_neuron_path(explorer: &mut Explorer, keys: &str) -> Vec<f64> {
    let mut now = Instant::now();
    explorer.app.receive_input(Event::Key(parse_key(keys)), now);
    let mut path = Vec::new();
    while explorer.view_model().animation_progress.is_some() {
        explorer.run_iteration(now);
        now += Duration::from_millis(100);
        let marks = &explorer.view_model().scene().unwrap().markers;
        let mark = marks
            .iter()
            .find(|mark| matches!(mark.kind, MarkerKind::Neuron { index: 1, .. }));
        path.push(mark.unwrap().position[0]);
    }
    path
}

#[test]
fn prototype_animation_lasts_configured_duration_and_space_replays_it() {
    let mut lesson = open_lesson("k-means");
    let mut path = record_neuron_path(
        lesson.advance_to_caption("Where does its prototype go"),
        "PageDown",
    );
    assert!((16..=18).contains(&path.len()), "{path:?}");
    assert_eq!(record_neuron_path(&mut lesson, "Space"), path);
    path.dedup();
    assert!(
        path.len() > 8 && path.is_sorted_by(|a, b| a > b),
        "{path:?}"
    );
    assert!(!lesson.view_model().has_diverged_from_lesson() && lesson.run_snapshot().step == 3);
}

#[test]
fn space_pauses_long_animation_at_current_step() {
    let mut lesson = open_lesson("neighbourhood");
    lesson.advance_to_caption("in a tangle");
    let start_time = Instant::now();
    lesson
        .app
        .receive_input(Event::Key(parse_key("PageDown")), start_time);
    for seconds in [0, 0, 3] {
        lesson.run_iteration(start_time + Duration::from_secs(seconds));
    }
    lesson
        .assert_screen_contains("playing")
        .press_keys("Space")
        .assert_screen_contains("paused")
        .assert_screen_contains("radius 6 → 4.5");
    assert_eq!(lesson.run_snapshot().step, 2501);
}

#[test]
fn added_point_leaves_existing_hyperboxes_unchanged() {
    let mut lesson = open_lesson("i-dont-know");
    let before = lesson
        .advance_to_caption("All that is blank")
        .run_snapshot()
        .network
        .clone();
    let after = &lesson.press_keys("d d").run_snapshot().network;
    assert_eq!(after.len(), 6);
    assert!(after.weights.values().starts_with(before.weights.values()));
}

#[test]
fn drawn_letter_is_learned_with_one_key_and_stays_as_probe() {
    let mut lesson = open_lesson("art1");
    lesson
        .advance_to_caption("Your turn")
        .assert_screen_contains("d teach it")
        .press_keys("d")
        .assert_screen_contains("nothing is drawn");
    let diagonal =
        "Enter Down Enter Right Down Enter Right Down Enter Right Down Enter Right Down Enter";
    let drawing = lesson
        .press_keys(diagonal)
        .assert_screen_contains("I don't know")
        .view_model()
        .state
        .settings
        .plot_settings
        .probe
        .clone();
    assert_eq!(
        lesson
            .press_keys("d")
            .assert_screen_contains("the answer: cluster 9")
            .cluster_count(),
        9
    );
    assert_eq!(
        lesson.view_model().state.settings.plot_settings.probe,
        drawing
    );
    assert_eq!(
        lesson
            .press_keys("Delete")
            .assert_screen_contains("|x| = 0")
            .cluster_count(),
        9
    );
    assert_eq!(lesson.press_keys("u").cluster_count(), 8);
}

#[test]
fn rows_are_reassigned_while_a_prototype_is_moved() {
    let mut explorer = Explorer::open("sample:blobs -a kmeans -k 5");
    let colour_roles = |explorer: &Explorer| {
        let cells = explorer.view_model().scene().unwrap().cells.iter();
        Vec::from_iter(
            cells
                .filter(|cell| cell.row_count > 0)
                .map(|cell| cell.colour_role),
        )
    };
    let near = colour_roles(explorer.press_keys("Tab M Left"));
    let far = colour_roles(explorer.press_keys("H H"));
    assert!(near != far && !far.contains(&ColourRole::Faint));
}

#[test]
fn a_negative_output_has_its_bar_left_of_zero() {
    let screen = open_lesson("kohonen")
        .advance_to_caption("0.8 against -0.6")
        .render_text();
    assert!(
        screen.contains("▇│ -0.6") && screen.contains(" │▇"),
        "{screen}"
    );
}
