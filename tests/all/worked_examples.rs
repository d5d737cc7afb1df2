//! Checks textbook examples and edge cases against results calculated by hand.

use alike::{Label, Run, Settings, Stop, Table};

use crate::support::{assert_close, finish_run, get_labels, run_for_json, start_run};

/// Creates a run on a built-in sample, unscaled and in file order.
fn start_sample_run(sample: &str, flags: &str) -> Run {
    let settings: Settings = format!("--scale none --order file {flags}")
        .parse()
        .unwrap();
    Run::new(
        Table::read(format!("sample:{sample}"), &settings).unwrap(),
        &settings,
    )
    .unwrap()
}

fn seek_and_get_prototypes(run: &mut Run, step: u64) -> Vec<Vec<f64>> {
    run.seek(step).unwrap();
    run.model().prototypes()
}

const EIGHT_POINTS_FINAL_CENTROIDS: [[f64; 2]; 3] =
    [[11.0 / 3.0, 9.0], [7.0, 13.0 / 3.0], [1.5, 3.5]];

#[test]
fn kmeans_from_given_centroids_matches_the_hand_calculation() {
    let mut run = start_sample_run("eight-points", "-a kmeans --start '2,10;5,8;1,2'");
    assert_close(
        &seek_and_get_prototypes(&mut run, 3),
        &[[2.0, 10.0], [6.0, 6.0], [1.5, 3.5]],
        0.0,
    );
    assert_close(
        &seek_and_get_prototypes(&mut run, u64::MAX),
        &EIGHT_POINTS_FINAL_CENTROIDS,
        0.0,
    );
    assert_eq!(
        (get_labels(&mut run), run.epochs(), run.stopped()),
        (vec![1, 3, 2, 1, 2, 2, 3, 1], 4, Some(Stop::Converged))
    );
    let sse = run_for_json(
        "fit sample:eight-points -a kmeans --start '2,10;5,8;1,2' --scale none",
        "",
    )["sse"]
        .as_f64()
        .unwrap();
    assert!((sse - 43.0 / 3.0).abs() < 1e-12);
}

#[test]
fn kmeans_from_farthest_first_initialisation_matches_the_hand_calculation() {
    let mut run = start_sample_run("eight-points", "-a kmeans -k 3");
    assert_close(
        &seek_and_get_prototypes(&mut run, 1),
        &[[2.0, 10.0], [8.0, 4.0], [1.0, 2.0]],
        0.0,
    );
    assert_close(
        &seek_and_get_prototypes(&mut run, u64::MAX),
        &EIGHT_POINTS_FINAL_CENTROIDS,
        0.0,
    );
}

#[test]
fn kcentroids_from_a_round_robin_partition_matches_the_hand_calculation() {
    let mut run = start_sample_run("eight-points", "-a kcentroids -k 3");
    assert_close(
        &seek_and_get_prototypes(&mut run, 2),
        &[
            [8.0 / 3.0, 20.0 / 3.0],
            [13.0 / 3.0, 19.0 / 3.0],
            [7.0, 4.0],
        ],
        0.0,
    );
    assert_eq!(get_labels(&mut finish_run(run)), [2, 1, 3, 2, 3, 3, 1, 2]);
}

#[test]
fn som_on_four_patterns_matches_the_hand_calculation() {
    let mut run = start_sample_run(
        "four-patterns",
        "-a som --start '.2,.6,.5,.9;.8,.4,.7,.3' --rate .6 --radius 0 --epochs 1 --decay none",
    );
    assert_eq!(
        run.step().unwrap().unwrap().text,
        "row 1: neuron 2 wins with d² = 0.98 (next: neuron 1, 1.86)"
    );
    assert_close(
        &seek_and_get_prototypes(&mut run, u64::MAX),
        &[[0.032, 0.096, 0.68, 0.984], [0.968, 0.304, 0.112, 0.048]],
        1e-12,
    );
    assert_eq!(run.stopped(), Some(Stop::Epochs));
}

#[test]
fn art1_on_four_patterns_matches_the_hand_calculation() {
    let fit_art1 = |flags| {
        let mut run = finish_run(start_sample_run("four-patterns", flags));
        let templates: Vec<String> = run
            .model()
            .prototypes()
            .iter()
            .map(|template| template.iter().map(f64::to_string).collect())
            .collect();
        (
            templates.join(" "),
            get_labels(&mut run),
            run.model().classify(&[1.0; 4]).unwrap(),
        )
    };
    assert_eq!(
        fit_art1("-a art1 --rho .4"),
        ("1000 0001".into(), vec![1, 2, 1, 2], Label::Unknown)
    );
    assert_eq!(
        fit_art1("-a art1 --epochs 1"),
        ("1000 0001 0011".into(), vec![0, 2, 1, 3], Label::Unknown)
    );
    assert_eq!(
        fit_art1("-a art1"),
        (
            "1000 0001 0011 1100".into(),
            vec![4, 2, 1, 3],
            Label::Unknown
        )
    );
}

#[test]
fn kohonen_on_directions_matches_the_hand_calculation() {
    let mut run = finish_run(start_sample_run(
        "directions",
        "-a kohonen --start '1,0;0,-1' --rate .5 --epochs 1 --decay none",
    ));
    assert_close(
        &run.model().prototypes(),
        &[[0.811242, 0.584710], [0.316228, -0.948683]],
        1e-6,
    );
    assert_eq!(get_labels(&mut run), [1, 2, 1, 2]);
}

#[test]
fn fuzzy_art_on_boxes_matches_the_hand_calculation() {
    let result = run_for_json("fit sample:boxes -a fuzzy-art --rho .7 --scale none", "");
    let corners: Vec<Vec<f64>> = [(0, "low"), (0, "high"), (1, "low"), (1, "high")]
        .map(|(cluster, corner)| {
            serde_json::from_value(result["clusters"][cluster][corner].clone()).unwrap()
        })
        .into();
    assert_close(
        &corners,
        &[[0.1, 0.1], [0.3, 0.4], [0.7, 0.6], [0.8, 0.9]],
        1e-12,
    );
    assert_eq!(result["labels"], serde_json::json!([1, 1, 2, 1, 2]));
    let model = finish_run(start_sample_run("boxes", "-a fuzzy-art --rho .7")).model();
    let predictions =
        [[0.25, 0.3], [0.8, 1.05], [0.9, 0.1], [5.0, 5.0]].map(|row| model.classify(&row).unwrap());
    assert_eq!(
        predictions,
        [
            Label::Cluster(1),
            Label::Cluster(2),
            Label::Unknown,
            Label::Unknown
        ]
    );
}

#[test]
fn empty_clusters_are_reseeded_with_the_farthest_rows() {
    let mut run = start_run(
        "x\n0\n1\n7\n10\n",
        "-a kmeans --start '2;100;200' --scale none",
    )
    .unwrap();
    let phases: Vec<_> = (0..5)
        .map(|_| run.step().unwrap().unwrap().phase.to_string())
        .collect();
    assert_eq!(phases, ["start", "assign", "reseed", "reseed", "update"]);
    assert_close(&run.model().prototypes(), &[[0.5], [10.0], [7.0]], 0.0);
}

#[test]
fn zero_vectors_do_not_update_weights() {
    let mut kohonen = finish_run(
        start_run(
            "x,y\n0,0\n0,2\n3,0\n",
            "-a kohonen --start '1,0;0,1' --scale none",
        )
        .unwrap(),
    );
    assert_close(
        &kohonen.model().prototypes(),
        &[[1.0, 0.0], [0.0, 1.0]],
        0.0,
    );
    assert_eq!(get_labels(&mut kohonen), [1, 2, 1]);
    assert_eq!(
        get_labels(&mut finish_run(
            start_run("a,b\n0,0\n1,0\n0,1\n", "-a art1").unwrap()
        )),
        [0, 1, 2]
    );
}

#[test]
fn kohonen_skips_an_update_that_would_zero_the_weight_vector() {
    let run = finish_run(
        start_run(
            "x,y\n-2,0\n-3,0\n",
            "-a kohonen --start 1,0 --scale none --decay none --epochs 1 --columns x,y",
        )
        .unwrap(),
    );
    assert_close(&run.model().prototypes(), &[[1.0, 0.0]], 0.0);
}

#[test]
fn art1_thermometer_encodes_continuous_features() {
    let model =
        finish_run(start_run("x\n0\n10\n3.75\n", "-a art1 --bits 4 --rho 1").unwrap()).model();
    assert_close(
        &model.prototypes(),
        &[
            [0., 0., 0., 0., 1., 1., 1., 1.],
            [1., 1., 1., 1., 0., 0., 0., 0.],
            [1., 1., 0., 0., 0., 0., 1., 1.],
        ],
        0.0,
    );
    assert_eq!(
        [-2.5, -2.6, 12.5, 12.6].map(|x| model.classify(&[x]).unwrap()),
        [
            Label::Cluster(1),
            Label::Unknown,
            Label::Cluster(2),
            Label::Unknown
        ]
    );
}

#[test]
fn category_limit_leaves_rows_unknown_and_is_reported() {
    let result = run_for_json(
        "fit sample:boxes -a fuzzy-art --rho 1 --max-categories 2",
        "",
    );
    assert_eq!(
        result["labels"],
        serde_json::json!([1, 2, "unknown", "unknown", "unknown"])
    );
    assert_eq!(result["category_limit_reached"], true);
}

#[test]
fn trace_shows_normalisation_ties_and_weight_updates() {
    let textbook_flags = "--order file --scale none --decay none --epochs 1";
    for (flags, lines) in [
        (
            "sample:four-patterns -a art1".to_string(),
            &[
                "w1 = 1111 / (1 + 4) = (0.2, 0.2, 0.2, 0.2)",
                "w2 = 0001 / (1 + 1) = (0, 0, 0, 0.5)",
            ][..],
        ),
        (
            format!("sample:directions -a kohonen --start '1,0;0,-1' {textbook_flags}"),
            &["‖x‖ = 5, so x = (3, 4) / 5 = (0.6, 0.8)"],
        ),
        (
            format!(
                "sample:eight-points -a som --start '0,10;4,10;8,8' --radius 1 --neighbourhood bubble {textbook_flags}"
            ),
            &[
                "neurons 1 and 2 tie, and the lower number wins",
                "w2 = (4, 10) + 0.5·1·((2, 10) − (4, 10))",
            ],
        ),
        (
            "sample:eight-points -a kmeans --start '1,10;3,10' --scale none".into(),
            &["row 1 (2, 10): d² = 1, 1 → 1, as 1 and 2 tie"],
        ),
        (
            "sample:boxes -a fuzzy-art --rho 0.7 --alpha 0 --scale none".into(),
            &["y1 = 0.6 / (0 + 1.6) = 0.375"],
        ),
    ] {
        let trace = crate::support::run_for_stdout(&format!("trace {flags}"), "");
        for line in lines {
            assert!(trace.contains(line), "no {line} in {trace}");
        }
    }
}

#[test]
fn fuzzy_art_box_can_cover_the_whole_space_when_alpha_is_zero() {
    let result =
        crate::support::run_for_json("fit sample:noise -a fuzzy-art --rho 0 --alpha 0", "");
    assert!(
        crate::support::get_json_labels(&result)
            .iter()
            .all(|&label| label == 1)
    );
}

#[test]
fn ring_topology_makes_the_first_and_last_neurons_neighbours() {
    let flags = "-a som --start '0;10;20;30' --radius 1 --neighbourhood bubble --epochs 1 --decay none --scale none";
    let fit_weights = |ring: &str| {
        let result = crate::support::run_for_json(
            &format!("fit --columns x {flags} --ring {ring}"),
            "x\n2\n",
        );
        [0, 1, 2, 3].map(|neuron| result["clusters"][neuron]["prototype"][0].as_f64().unwrap())
    };
    assert_eq!(fit_weights("off"), [1.0, 6.0, 20.0, 30.0]);
    assert_eq!(fit_weights("on"), [1.0, 6.0, 20.0, 16.0]);
}
