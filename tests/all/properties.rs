//! Property tests: invariants that hold for every table and seed.

use alike::{Algorithm, Key, Model, Phase, Run, Stop};
use proptest::prelude::*;
use rand::RngExt;

use crate::support::{
    Rows, assert_close, build_proptest_config, create_rng, finish_run, get_labels, join_rows,
    make_blobs, start_run_on_rows,
};

const SETTINGS: [&str; 17] = [
    "-a kmeans -k 4",
    "-a kmeans -k 5 --init random",
    "-a kmeans -k 3 --init rows",
    "-a kmeans -k 4 --init plusplus",
    "-a kcentroids -k 4",
    "-a refined -k 5",
    "-a kohonen -k 4 --radius 1 --epochs 3",
    "-a som --grid 3x2 --epochs 3",
    "-a mixture -k 3",
    "-a linked -k 3",
    "-a som --grid 3x2 --epochs 3 --join 2",
    "-a fuzzy-art --rho 0.8 --join auto",
    "-a art1 --join 2",
    "-a art1 --rho 0.7 --order shuffle",
    "-a art1 --bits 40 --max-categories 3",
    "-a fuzzy-art --rho 0.8",
    "-a fuzzy-art --beta 0.5 --order shuffle --epochs 4",
];

fn generate_three_blobs(rows_per_blob: usize, feature_count: usize, seed: u64) -> Rows {
    let mut rng = create_rng(seed);
    make_blobs(
        &(0..3)
            .map(|_| {
                (0..feature_count)
                    .map(|_| rng.random::<f64>() * 6.0)
                    .collect()
            })
            .collect(),
        rows_per_blob,
        seed,
    )
}

/// Returns the step count, epoch count, stop reason, model and labels of `run`.
fn capture_state(run: &mut Run) -> (u64, usize, Option<Stop>, Model, Vec<alike::Label>) {
    (
        run.steps(),
        run.epochs(),
        run.stopped(),
        run.model(),
        run.labels().unwrap(),
    )
}

/// Returns the weights in scaled space, from the serialised model.
fn read_scaled_weights(run: &Run) -> Rows {
    serde_json::from_value(serde_json::to_value(run.model()).unwrap()["network"]["weights"].clone())
        .unwrap()
}

proptest! {
    #![proptest_config(build_proptest_config(8))]

    #[test]
    fn stepping_running_and_rewinding_agree(rows_per_blob in 4..30usize, feature_count in 1..6usize, fraction in 0.0..1.0, seed: u64) {
        for flags in SETTINGS {
            let new_run = || start_run_on_rows(&generate_three_blobs(rows_per_blob, feature_count, seed), &format!("{flags} --seed {seed}"));
            let (mut stepped, mut ran, mut rewound) = (new_run(), new_run(), finish_run(new_run()));
            let (end, step) = (capture_state(&mut rewound), (rewound.steps() as f64 * fraction) as u64);
            (0..step).for_each(|_| drop(stepped.step().unwrap().unwrap()));
            ran.seek(step)?;
            rewound.seek(step)?;
            prop_assert_eq!(capture_state(&mut stepped), capture_state(&mut ran), "{}", flags);
            prop_assert_eq!(capture_state(&mut stepped), capture_state(&mut rewound), "{}", flags);
            prop_assert_eq!(stepped.step()?, rewound.step()?);
            prop_assert_eq!(capture_state(&mut finish_run(stepped)), end, "{}", flags);
        }
    }

    #[test]
    fn reloaded_model_reproduces_the_training_labels(rows_per_blob in 4..30usize, feature_count in 1..6usize, seed: u64) {
        for flags in SETTINGS {
            let rows = generate_three_blobs(rows_per_blob, feature_count, seed);
            let (mut run, mut json) = (finish_run(start_run_on_rows(&rows, flags)), Vec::new());
            run.model().write(&mut json)?;
            let model = Model::from_json(&json)?;
            prop_assert_eq!(&model, &run.model());
            prop_assert_eq!(rows.iter().map(|row| model.classify(row).unwrap()).collect::<Vec<_>>(), run.labels()?);
            prop_assert!(model.prototypes().concat().iter().all(|value| value.is_finite()));
        }
    }

    #[test]
    fn kmeans_sse_never_increases(rows_per_blob in 4..60usize, feature_count in 1..6usize, seed: u64) {
        for flags in &SETTINGS[..5] {
            let rows = generate_three_blobs(rows_per_blob, feature_count, seed);
            let (mut run, mut previous_sse) = (start_run_on_rows(&rows, &format!("{flags} --scale none --seed {seed}")), f64::MAX);
            while let Some(step) = run.step()? {
                if [Phase::Assign, Phase::Update].contains(&step.phase) {
                    let centroids = run.model().prototypes();
                    let sse: f64 = rows.iter().zip(get_labels(&mut run)).flat_map(|(row, label)| row.iter().zip(&centroids[label - 1])).map(|(x, c)| (x - c).powi(2)).sum();
                    prop_assert!(sse <= previous_sse * (1.0 + 1e-12));
                    previous_sse = sse;
                }
            }
        }
    }

    #[test]
    fn refined_ends_on_a_fixed_point_of_kmeans(rows_per_blob in 4..60usize, feature_count in 1..6usize, k in 1..9usize, seed: u64) {
        let rows = generate_three_blobs(rows_per_blob, feature_count, seed);
        let centroids = finish_run(start_run_on_rows(&rows, &format!("-a refined -k {k} --scale none --seed {seed}"))).model().prototypes();
        let kmeans = finish_run(start_run_on_rows(&rows, &format!("-a kmeans --scale none --start {}", join_rows(&centroids, ";"))));
        prop_assert_eq!((kmeans.model().prototypes(), kmeans.epochs()), (centroids, 1));
    }

    #[test]
    fn kohonen_weights_keep_length_1(rows_per_blob in 4..20usize, feature_count in 1..12usize, seed: u64) {
        let mut run = start_run_on_rows(&generate_three_blobs(rows_per_blob, feature_count, seed), &format!("-a kohonen -k 9 --radius 2 --epochs 2 --init random --seed {seed}"));
        while run.step()?.is_some() {
            let lengths: Vec<f64> = read_scaled_weights(&run).iter().map(|weight| weight.iter().map(|w| w * w).sum()).collect();
            assert_close(&[lengths], &[[1.0; 9]], 1e-12);
        }
    }

    #[test]
    fn art_weights_never_grow(rows_per_blob in 4..12usize, feature_count in 1..4usize, seed: u64) {
        for flags in &SETTINGS[13..] {
            let (mut run, mut before) = (start_run_on_rows(&generate_three_blobs(rows_per_blob, feature_count, seed), flags), Vec::new());
            while run.step()?.is_some() {
                let after = read_scaled_weights(&run).concat();
                prop_assert!(after.iter().zip(&before).all(|(after, before)| after <= before));
                before = after;
            }
        }
    }

    #[test]
    fn converged_art_labels_every_row(rows_per_blob in 4..60usize, feature_count in 1..6usize, rho in 0..=10u32, seed: u64) {
        let rho = f64::from(rho) / 10.0;
        for flags in [format!("-a art1 --rho {rho}"), format!("-a fuzzy-art --rho {rho}"), "-a fuzzy-art --rho 1".into()] {
            let mut run = finish_run(start_run_on_rows(&generate_three_blobs(rows_per_blob, feature_count, seed), &flags));
            prop_assert_eq!(run.stopped(), Some(Stop::Converged));
            prop_assert!(!get_labels(&mut run).contains(&0));
            if let (Algorithm::FuzzyArt, Some(rho)) = (run.algorithm(), run.settings().get(Key::Rho)) {
                let max_box_size = feature_count as f64 * (1.0 - rho.parse::<f64>()?);
                prop_assert!(read_scaled_weights(&run).iter().all(|w| feature_count as f64 - w.iter().sum::<f64>() <= max_box_size + 1e-8));
            }
        }
    }
}

#[test]
fn results_are_bit_identical_for_any_thread_count() {
    let rows = generate_three_blobs(14_000, 5, 1);
    for flags in [
        "-a kmeans -k 40 --epochs 8",
        "-a refined",
        "-a mixture -k 5",
        "-a linked",
        "",
        "-a kohonen -k 30",
        "-a fuzzy-art --epochs 1",
    ] {
        let run_with_threads = |thread_count| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(thread_count)
                .build()
                .unwrap()
                .install(|| capture_state(&mut finish_run(start_run_on_rows(&rows, flags))))
        };
        assert!(run_with_threads(1) == run_with_threads(3), "{flags}");
    }
}

#[test]
fn a_cancelled_watch_interrupts_the_run() {
    let (watch, settings) = (alike::Watch::default(), "-a som".parse().unwrap());
    let mut run = Run::watched(
        alike::Table::read("sample:iris", &settings).unwrap(),
        &settings,
        &watch,
    )
    .unwrap();
    watch.cancel();
    assert!(matches!(run.finish(), Err(alike::Error::Interrupted)));
}

#[test]
fn adding_a_distant_row_preserves_scaling_and_existing_boxes() {
    let fit_boxes = |edits: &str| {
        let line = format!("fit sample:blobs -a fuzzy-art --rho 0.7 {edits}");
        let clusters = crate::support::run_for_json(&line, "")["clusters"].clone();
        let corners =
            |cluster: &serde_json::Value| [&cluster["low"], &cluster["high"]].map(Clone::clone);
        Vec::from_iter(clusters.as_array().unwrap().iter().map(corners))
    };
    let (before, after) = (fit_boxes(""), fit_boxes("--edits 'add 17,12;add -400,3'"));
    assert_eq!((before.len(), after.len()), (5, 7));
    assert_eq!(before, after[..5]);
}
