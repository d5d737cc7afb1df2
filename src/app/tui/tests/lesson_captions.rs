//! Checks the statements in the lesson captions against the computed results.

use std::path::Path;

use super::{ALL_CAPABILITIES, Explorer};
use crate::app::teaching::Lesson;
use crate::app::tui::handlers::InitialScreen;
use crate::metrics::{compute_adjusted_rand_index, count_label_pairs};
use crate::settings::Settings;

/// Exceeds the slide count of every lesson.
const MAX_PAGE_ADVANCES: usize = 200;

pub(super) fn open_lesson(name: &str) -> Explorer {
    Explorer::new(
        InitialScreen::Lesson(Lesson::open(Path::new(name)).unwrap(), 1, Settings::new()),
        ALL_CAPABILITIES,
    )
}

impl Explorer {
    /// Presses PageDown until the caption contains `text`.
    #[track_caller]
    pub(super) fn advance_to_caption(&mut self, text: &str) -> &mut Self {
        for _ in 0..MAX_PAGE_ADVANCES {
            if self
                .view_model()
                .lesson_progress
                .unwrap()
                .slide()
                .content
                .0
                .iter()
                .any(|block| block.to_plain_text().contains(text))
            {
                return self;
            }
            self.press_keys("PageDown");
        }
        panic!("no later caption has {text:?}");
    }

    /// Asserts that the last step's full log message, which the screen may truncate, contains
    /// `expected`.
    #[track_caller]
    fn assert_last_step_contains(&mut self, expected: &str) -> &mut Self {
        let text = &self.view_model().snapshot.unwrap().log.last().unwrap().text;
        assert!(text.contains(expected), "{text}");
        self
    }

    fn get_weights(&self, neuron: usize) -> &[f64] {
        self.run_snapshot().network.weights.row(neuron)
    }

    /// The number of distinct classes in each cluster.
    fn count_classes_per_cluster(&self) -> Vec<usize> {
        let (dataset_info, labels) = (
            self.view_model().dataset_info().unwrap(),
            &self.run_snapshot().labels,
        );
        let classes = |cluster: usize| {
            let members = (0..labels.len()).filter(|&point| labels[point] as usize == cluster);
            let class = |point| {
                dataset_info
                    .table
                    .cells(point)
                    .swap_remove(dataset_info.class_column.unwrap())
            };
            members
                .map(class)
                .collect::<std::collections::HashSet<_>>()
                .len()
        };
        (0..self.cluster_count()).map(classes).collect()
    }

    #[track_caller]
    fn assert_cluster_sizes(&mut self, sizes: &[usize]) -> &mut Self {
        assert_eq!(self.run_snapshot().cluster_sizes, sizes);
        self
    }

    pub(super) fn cluster_count(&self) -> usize {
        self.run_snapshot().cluster_sizes.len()
    }

    /// The adjusted Rand index between the clusters and the class.
    fn compute_adjusted_rand_index(&self) -> f64 {
        let dataset_info = self.view_model().dataset_info().unwrap();
        let mut ids_by_name = std::collections::HashMap::new();
        let class_id = |point| {
            let name = dataset_info
                .table
                .cells(dataset_info.row_map.row(point))
                .swap_remove(dataset_info.class_column.unwrap());
            let next_id = ids_by_name.len() as u32;
            *ids_by_name.entry(name).or_insert(next_id)
        };
        compute_adjusted_rand_index(&count_label_pairs(
            &self.run_snapshot().labels,
            &(0..self.run_snapshot().labels.len())
                .map(class_id)
                .collect::<Vec<_>>(),
        ))
    }

    /// The total length of the lattice's edges.
    fn compute_lattice_length(&self) -> f64 {
        let network = &self.run_snapshot().network;
        network
            .lattice
            .unwrap()
            .iter_edges()
            .map(|(a, b)| {
                crate::numeric::squared_distance(network.weights.row(a), network.weights.row(b))
                    .sqrt()
            })
            .sum()
    }
}

#[test]
fn like_with_like_captions_match_results() {
    let mut lesson = open_lesson("like-with-like");
    lesson
        .advance_to_caption("39 of the 342")
        .assert_screen_contains("39 rows not of their cluster's species");
    assert!(
        lesson
            .advance_to_caption("by income alone")
            .compute_adjusted_rand_index()
            < 0.05
    );
    assert_eq!(
        lesson
            .advance_to_caption("children and adults. Choosing")
            .compute_adjusted_rand_index(),
        1.0
    );
    lesson
        .advance_to_caption("says so")
        .assert_screen_contains("no clusters");
}

#[test]
fn kohonen_captions_match_results() {
    let mut lesson = open_lesson("kohonen");
    lesson
        .advance_to_caption("0.8 against -0.6")
        .assert_screen_contains("neuron 1 wins with w·x = 0.8 (next: neuron 2, -0.6)");
    assert_eq!(
        lesson
            .advance_to_caption("Neuron 2 stays as it was")
            .run_snapshot()
            .network
            .weights
            .row(1),
        [0.0, -1.0]
    );
    lesson
        .advance_to_caption("Nothing new")
        .assert_screen_contains("stays where it is")
        .advance_to_caption("representative")
        .assert_cluster_sizes(&[2, 2]);
}

#[test]
fn normalisation_captions_match_results() {
    let mut lesson = open_lesson("normalisation");
    lesson
        .advance_to_caption("7.6 against 4.4")
        .assert_screen_contains("7.6 wins")
        .assert_screen_contains("4.4")
        .advance_to_caption("wins all 120")
        .assert_cluster_sizes(&[120, 0]);
    lesson
        .advance_to_caption("Neuron 2. With all")
        .assert_screen_contains("the probe: cluster 2")
        .advance_to_caption("the line with")
        .assert_screen_contains("‖w‖ = ")
        .advance_to_caption("both neurons have a group")
        .assert_cluster_sizes(&[80, 40]);
}

#[test]
fn neighbourhood_captions_match_results() {
    let mut lesson = open_lesson("neighbourhood");
    let initial_centre = lesson.run_snapshot().network.compute_centre(2);
    assert_eq!(
        lesson
            .advance_to_caption("It is dead")
            .assert_cluster_sizes(&[40, 80, 0])
            .assert_screen_contains("×3")
            .run_snapshot()
            .network
            .compute_centre(2),
        initial_centre
    );
    lesson
        .advance_to_caption("Two stay there")
        .assert_cluster_sizes(&[60, 60, 180, 0, 0])
        .advance_to_caption("bell curve")
        .assert_screen_contains("0.8825")
        .assert_screen_contains("0.1353");
    assert_eq!(
        lesson
            .advance_to_caption("a cloud of its own")
            .assert_screen_contains("radius 2 → 0.02")
            .compute_adjusted_rand_index(),
        1.0
    );
    assert!(
        lesson
            .advance_to_caption("in a tangle")
            .compute_lattice_length()
            > 3.0
                * lesson
                    .advance_to_caption("untangles")
                    .compute_lattice_length()
    );
    let initial_length = lesson
        .advance_to_caption("crumpled")
        .compute_lattice_length();
    let ordered_length = lesson
        .advance_to_caption("falls into order")
        .compute_lattice_length();
    let final_length = lesson
        .advance_to_caption("unfolds")
        .compute_lattice_length();
    assert!(initial_length > 2.5 * final_length && ordered_length < final_length);
}

#[test]
fn who_wins_captions_match_results() {
    let mut lesson = open_lesson("who-wins");
    lesson
        .advance_to_caption("takes both clouds")
        .assert_cluster_sizes(&[80, 40, 0]);
    assert!(
        lesson
            .advance_to_caption("lengthwise")
            .assert_cluster_sizes(&[36, 44, 40])
            .compute_adjusted_rand_index()
            < 0.55
    );
    assert_eq!(
        lesson
            .advance_to_caption("no such trouble")
            .compute_adjusted_rand_index(),
        1.0
    );
    assert_eq!(
        lesson
            .advance_to_caption("Told two")
            .assert_cluster_sizes(&[80, 40])
            .advance_to_caption("Told five")
            .cluster_count(),
        5
    );
    lesson
        .advance_to_caption("peaks at 3")
        .assert_screen_contains("k = 3 fits best");
}

#[test]
fn k_means_captions_match_results() {
    let mut lesson = open_lesson("k-means");
    lesson
        .advance_to_caption("farthest pair")
        .assert_screen_contains("rows 1, 3, 7")
        .advance_to_caption("25, 37 and 10")
        .assert_screen_contains(" 25")
        .assert_screen_contains(" 37")
        .assert_screen_contains(" 10 wins");
    lesson
        .advance_to_caption("3, 3 and 2")
        .assert_screen_contains("sizes 3, 3, 2; SSE 34")
        .advance_to_caption("(11/3, 9)")
        .assert_screen_contains("(3.667, 9)")
        .assert_screen_contains("14.33");
    let final_network = lesson
        .advance_to_caption("no point has crossed")
        .assert_screen_contains("every row is already")
        .advance_to_caption("stops")
        .assert_screen_contains("converged · epoch 2")
        .run_snapshot()
        .network
        .clone();
    assert_eq!(
        lesson
            .advance_to_caption("four epochs")
            .assert_screen_contains("converged · epoch 4")
            .run_snapshot()
            .network,
        final_network
    );
}

#[test]
fn starts_captions_match_results() {
    let mut lesson = open_lesson("starts");
    assert_eq!(
        lesson
            .advance_to_caption("one update is enough")
            .assert_last_step_contains("SSE 1.84")
            .assert_screen_contains("epoch 2")
            .compute_adjusted_rand_index(),
        1.0
    );
    assert!(
        lesson
            .advance_to_caption("near the middle")
            .run_snapshot()
            .network
            .weights
            .values()
            .iter()
            .all(|coordinate| (coordinate - 0.5).abs() < 0.1)
    );
    lesson
        .advance_to_caption("longer road")
        .assert_last_step_contains("SSE 1.84")
        .advance_to_caption("local optimum")
        .assert_last_step_contains("SSE 8.02")
        .assert_cluster_sizes(&[61, 34, 118, 60, 27]);
    assert_eq!(
        lesson
            .advance_to_caption("same dead end")
            .assert_last_step_contains("5 new prototypes")
            .cluster_count(),
        10
    );
    assert_eq!(
        lesson
            .advance_to_caption("settles all ten")
            .assert_screen_contains(" 10 ")
            .cluster_count(),
        10
    );
    assert_eq!(
        lesson
            .advance_to_caption("one is left in each cloud")
            .assert_last_step_contains("the least useful prototypes are removed")
            .advance_to_caption("is kept")
            .assert_screen_contains("SSE 1.84 < 8.02")
            .compute_adjusted_rand_index(),
        1.0
    );
}

#[test]
fn art1_captions_match_results() {
    let mut lesson = open_lesson("art1");
    lesson
        .advance_to_caption("Two of two")
        .assert_screen_contains("2 / 2 = 1 ≥ ρ 0.6")
        .advance_to_caption("1111 AND 1100")
        .assert_screen_contains("1111 → 1100")
        .advance_to_caption("0 of 1")
        .assert_screen_contains("0 / 1 = 0 < ρ 0.6, so neuron 1 is reset");
    lesson
        .advance_to_caption("a new one is made")
        .assert_screen_contains("becomes neuron 2: 0001")
        .advance_to_caption("just below 0.6")
        .assert_screen_contains("1 / 2 = 0.5 < ρ 0.6")
        .press_keys("- -")
        .assert_last_step_contains("neuron 2 resonates");
    assert_eq!(
        lesson
            .advance_to_caption("makes neuron 4")
            .assert_screen_contains("converged · epoch 3")
            .cluster_count(),
        4
    );
    assert_eq!(
        ["8 templates", "Only 4", "each of the 24"]
            .map(|caption| lesson.advance_to_caption(caption).cluster_count()),
        [8, 4, 24]
    );
}

#[test]
fn i_dont_know_captions_match_results() {
    let mut lesson = open_lesson("i-dont-know");
    assert!(
        lesson
            .advance_to_caption("It names a group")
            .run_snapshot()
            .probe_response
            .as_ref()
            .is_some_and(|response| response.outputs[response.label as usize] > 0.95)
    );
    assert!(
        lesson
            .advance_to_caption("no place is left over")
            .view_model()
            .scene()
            .unwrap()
            .regions
            .iter()
            .all(Option::is_some)
    );
    assert_eq!(
        lesson
            .advance_to_caption("far below ρ")
            .assert_screen_contains("I don't know")
            .assert_screen_contains("0.1967 < ρ 0.7")
            .compute_adjusted_rand_index(),
        1.0
    );
    assert!(
        lesson
            .advance_to_caption("All that is blank")
            .view_model()
            .scene()
            .unwrap()
            .regions
            .contains(&None)
    );
    let five_neuron_network = lesson
        .advance_to_caption("passes the test")
        .assert_screen_contains("the probe: cluster 3")
        .run_snapshot()
        .network
        .clone();
    lesson
        .advance_to_caption("all to itself")
        .assert_cluster_sizes(&[60, 60, 60, 60, 60, 1]);
    assert!(
        (0..5).all(|neuron| lesson.get_weights(neuron) == five_neuron_network.weights.row(neuron))
    );
}

#[test]
fn fuzzy_art_captions_match_results() {
    let mut lesson = open_lesson("fuzzy-art");
    lesson
        .assert_screen_contains("1 − y (  0.8  )")
        .advance_to_caption("sums to 1.6")
        .assert_last_step_contains("1.6 / 2 = 0.8 ≥ ρ 0.7")
        .advance_to_caption("both rows")
        .assert_last_step_contains("→ (0.1, 0.2, 0.7, 0.6)");
    lesson
        .advance_to_caption("come to 1.4")
        .assert_screen_contains("0.6 / 2 = 0.3 < ρ 0.7")
        .advance_to_caption("second epoch changes nothing")
        .assert_screen_contains("converged · epoch 2")
        .assert_cluster_sizes(&[3, 2]);
    lesson
        .advance_to_caption("19 epochs")
        .assert_last_step_contains("→ (0.1, 0.2, 0.8, 0.7)")
        .press_keys("e")
        .assert_screen_contains("converged · epoch 19");
    assert_eq!(
        ["there are five", "dozens", "there are 11"]
            .map(|caption| lesson.advance_to_caption(caption).cluster_count()),
        [5, 37, 11]
    );
    assert!(
        lesson.count_classes_per_cluster()[..5]
            .iter()
            .any(|&class_count| class_count > 1)
    );
    assert_eq!(lesson.advance_to_caption("shuffled").cluster_count(), 9);
}

#[test]
fn guide_box_contains_hyperbox_and_has_max_size_for_rho() {
    use crate::cluster::{Guides, Shape, ShapeRole, build_shapes};
    let mut lesson = open_lesson("fuzzy-art");
    for caption in ["sums to 1.6", "come to 1.4"] {
        let run_snapshot = lesson.advance_to_caption(caption).run_snapshot();
        let shapes = build_shapes(
            &run_snapshot.network,
            run_snapshot.event.as_ref(),
            &[],
            Guides::Shown,
        );
        let is_dotted = |shape: &&Shape| {
            matches!(
                shape,
                Shape::Box {
                    role: ShapeRole::Guide,
                    ..
                }
            )
        };
        let Some(Shape::Box { low, high, .. }) = shapes.iter().find(is_dotted) else {
            panic!("no dotted box")
        };
        let (box_low, box_high) = run_snapshot.network.compute_box(0).unwrap();
        assert!((0..2).all(|axis| low[axis] <= box_low[axis] && high[axis] >= box_high[axis]));
        assert!((high[0] - low[0] + high[1] - low[1] - 0.6).abs() < 1e-9);
    }
}

#[test]
fn lecture_kohonen_captions_match_results() {
    let mut lesson = open_lesson("lecture");
    assert!(
        !lesson
            .advance_to_caption("only the measurements")
            .render_text()
            .contains("Adelie")
    );
    assert_eq!(
        lesson
            .advance_to_caption("Here are three")
            .assert_screen_contains("body_mass_g")
            .cluster_count(),
        3
    );
    lesson.advance_to_caption("Neuron 1 has (1, 0)");
    assert_eq!(
        [lesson.get_weights(0), lesson.get_weights(1)],
        [[1.0, 0.0], [0.0, -1.0]]
    );
    assert!(
        !lesson
            .advance_to_caption("Which output is larger")
            .render_text()
            .contains("wins")
    );
    lesson
        .advance_to_caption("0.8 against 0.6")
        .assert_screen_contains("[ 2 ] y = 0.8 wins")
        .assert_screen_contains("( 1 ) y = 0.6");
    lesson
        .advance_to_caption("so its share h is 0")
        .assert_screen_contains("h = 1 learns")
        .assert_screen_contains("h = 1 follows")
        .assert_screen_contains("( 3 ) h = 0");
    assert_eq!(lesson.get_weights(2), [-1.0, 0.0]);
    assert!(lesson.advance_to_caption("two of them turn").get_weights(1)[0] > 0.4);
    let sizes = &lesson
        .advance_to_caption("It finds two groups")
        .run_snapshot()
        .cluster_sizes;
    assert!(sizes.len() == 2 && !sizes.contains(&0));
}

#[test]
fn som_orders_colours_topologically() {
    let mut lesson = open_lesson("neighbourhood");
    assert!(
        lesson
            .advance_to_caption("start at random")
            .compute_lattice_length()
            > 5.0
                * lesson
                    .advance_to_caption("It sorts them")
                    .compute_lattice_length()
    );
    let network = lesson.run_snapshot().network.clone();
    let [red, orange, yellow] = [0.0, 128.0, 255.0].map(|green| {
        network
            .compute_activation(&[255.0, green, 0.0])
            .unwrap()
            .winner
    });
    let lattice_distance = |a, b| network.lattice.unwrap().compute_squared_distance(a, b);
    assert!(
        lattice_distance(red, orange).max(lattice_distance(orange, yellow))
            < lattice_distance(red, yellow)
    );
}

#[test]
fn ring_som_finds_short_tour() {
    let mut lesson = open_lesson("neighbourhood");
    let labels = lesson
        .advance_to_caption("through every town")
        .assert_screen_contains("Gdańsk")
        .run_snapshot()
        .labels
        .clone();
    let dataset_info = lesson.view_model().dataset_info().unwrap();
    let coordinates = |town: usize| {
        [1, 2].map(|column| dataset_info.table.read_cell_number(town, column).unwrap())
    };
    let distance = |a, b| crate::numeric::squared_distance(&coordinates(a), &coordinates(b)).sqrt();
    let mut tour = Vec::from_iter(0..labels.len());
    tour.sort_by_key(|&town| labels[town]);
    tour.dedup_by_key(|town| labels[*town]);
    let town_count = tour.len();
    assert_eq!(town_count, 16);
    // The tour is 2-opt optimal, within a tolerance of 30 km.
    for (a, b) in (0..town_count).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let [from, to, other_from, other_to] =
            [a, a + 1, b, b + 1].map(|stop| tour[stop % town_count]);
        assert!(
            distance(from, to) + distance(other_from, other_to)
                < distance(from, other_from) + distance(to, other_to) + 30.0
        );
    }
}

#[test]
fn k_means_lesson_reassigns_points_one_step_per_slide() {
    let mut lesson = open_lesson("k-means");
    lesson
        .advance_to_caption("one step to a click")
        .assert_last_step_contains("random coordinates");
    lesson
        .press_keys("PageDown")
        .assert_last_step_contains("SSE 389");
    lesson
        .press_keys("PageDown PageDown")
        .assert_screen_contains("N switches")
        .assert_screen_contains("O switches");
    lesson
        .advance_to_caption("from 389 to 124")
        .assert_last_step_contains("SSE 124")
        .assert_cluster_sizes(&[6, 6, 6]);
}

#[test]
fn lecture_art1_and_closing_captions_match_results() {
    let mut lesson = open_lesson("lecture");
    assert_eq!(
        lesson
            .advance_to_caption("four inputs and four neurons")
            .assert_screen_contains("t = 0011")
            .cluster_count(),
        4
    );
    lesson
        .advance_to_caption("the answer is group 4")
        .assert_screen_contains("[ 4 ] y = 0.667 resonates")
        .assert_screen_contains("similarity 1 ≥");
    lesson
        .advance_to_caption("only 1 of the row's 2 ones")
        .assert_screen_contains("[ 1 ] y = 0.5")
        .assert_screen_contains("similarity 0.5 <")
        .assert_screen_contains("unknown");
    lesson
        .advance_to_caption("each weight is 1 / (1 + 4)")
        .assert_screen_contains(" 0.2 ");
    lesson
        .advance_to_caption("the other two fall to 0")
        .assert_screen_contains("0.2 → 0.333")
        .assert_screen_contains("0.2 → 0 ");
    lesson
        .advance_to_caption("Row 4, click by click")
        .assert_screen_contains("[ 2 ]");
    lesson
        .press_keys("PageDown")
        .assert_screen_contains("the template t comes back")
        .assert_screen_contains("─ reset ─");
    lesson
        .press_keys("PageDown PageDown")
        .assert_last_step_contains("neuron 1 is reset");
    lesson
        .press_keys("PageDown")
        .assert_screen_contains("[ 3 ] is new");
    assert_eq!(
        lesson
            .advance_to_caption("describe them by their height")
            .compute_adjusted_rand_index(),
        1.0
    );
    assert!(
        lesson
            .advance_to_caption("the richer and the poorer")
            .compute_adjusted_rand_index()
            < 0.05
    );
}
