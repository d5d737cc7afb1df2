//! Tests recovery of every cluster, estimation of the cluster count, and detection of data with no
//! clusters.

use alike::{Settings, Structure, Sweep, Table};
use rand::RngExt;

use crate::support::{
    Rows, create_rng, finish_run, format_csv, get_labels, make_blobs, run_for_json, sample_normal,
    start_run_on_rows,
};

fn run_sweep(rows: &Rows) -> Sweep {
    let settings: Settings = "--scale none".parse().unwrap();
    Sweep::new(
        Table::parse(format_csv(rows), &settings).unwrap(),
        &settings,
    )
    .unwrap()
}

fn make_grid_centres(grid_columns: usize, grid_rows: usize, spacing: f64) -> Rows {
    (0..grid_columns * grid_rows)
        .map(|index| {
            vec![
                spacing * (index % grid_columns) as f64,
                spacing * (index / grid_columns) as f64,
            ]
        })
        .collect()
}

#[test]
fn refined_finds_every_cluster_on_every_seed() {
    let (centres, rows) = (
        make_grid_centres(8, 5, 4.5),
        make_blobs(&make_grid_centres(8, 5, 4.5), 60, 1),
    );
    for seed in 0..12 {
        let prototypes = finish_run(start_run_on_rows(
            &rows,
            &format!("-a refined -k 40 --scale none --seed {seed}"),
        ))
        .model()
        .prototypes();
        assert!(
            centres.iter().all(|centre| prototypes
                .iter()
                .any(|prototype| (prototype[0] - centre[0]).hypot(prototype[1] - centre[1]) < 1.0)),
            "seed {seed}"
        );
    }
}

#[test]
fn small_distant_cluster_survives_subsampling() {
    let rows = [
        make_blobs(&make_grid_centres(3, 1, 8.0), 15_000, 1),
        make_blobs(&vec![vec![300.0, 300.0]], 3, 1),
    ]
    .concat();
    for seed in 0..3 {
        let actual_labels = get_labels(&mut finish_run(start_run_on_rows(
            &rows,
            &format!("-a refined -k 4 --scale none --seed {seed}"),
        )));
        assert_eq!(
            actual_labels
                .iter()
                .filter(|&&label| label == actual_labels[45_000])
                .count(),
            3
        );
    }
}

#[test]
fn sweep_finds_the_true_cluster_count_without_a_range() {
    for (grid_columns, grid_rows) in [(2, 1), (7, 1), (5, 3), (10, 5)] {
        let result = run_sweep(&make_blobs(
            &make_grid_centres(grid_columns, grid_rows, 6.0),
            60,
            2,
        ));
        assert_eq!(
            (result.best, result.structure),
            (grid_columns * grid_rows, Structure::Clear)
        );
    }
}

#[test]
fn clusters_are_found_in_400_noisy_features() {
    let mut rng = create_rng(3);
    let centres: Rows = (0..6)
        .map(|_| (0..400).map(|_| 0.4 * sample_normal(&mut rng)).collect())
        .collect();
    let (clustered, unimodal) = (
        run_sweep(&make_blobs(&centres, 100, 1)),
        run_sweep(&make_blobs(&centres[..1].to_vec(), 600, 1)),
    );
    assert_eq!(
        (
            clustered.best,
            clustered.structure == Structure::None,
            unimodal.structure
        ),
        (6, false, Structure::None)
    );
}

#[test]
fn nested_clusters_are_resolved_at_the_finer_level() {
    let small_centres = vec![
        vec![150.0, 0.0],
        vec![170.0, 20.0],
        vec![190.0, 0.0],
        vec![170.0, -20.0],
        vec![170.0, 0.0],
    ];
    assert_eq!(
        run_sweep(
            &[
                make_blobs(&make_grid_centres(3, 1, 12.0), 600, 1),
                make_blobs(&small_centres, 30, 2)
            ]
            .concat()
        )
        .best,
        8
    );
}

#[test]
fn single_outlier_does_not_hide_the_true_clusters() {
    let rows = [
        make_blobs(&make_grid_centres(2, 1, 8.0), 100, 1),
        vec![vec![60.0, 60.0]],
    ]
    .concat();
    for flags in ["", "--scale none", "-a kmeans --scale none"] {
        let actual_labels = get_labels(&mut finish_run(start_run_on_rows(&rows, flags)));
        assert_ne!(actual_labels[0], actual_labels[1], "{flags}");
        assert_eq!(
            actual_labels[..200],
            actual_labels[..2].repeat(100),
            "{flags}"
        );
    }
}

#[test]
fn unimodal_data_reports_no_clusters() {
    for (row_count, feature_count) in [(80, 2), (400, 1), (400, 2), (600, 5)] {
        let mut rng = create_rng(row_count as u64);
        let mut sample_rows = |value: &dyn Fn(&mut _) -> f64| {
            (0..row_count)
                .map(|_| (0..feature_count).map(|_| value(&mut rng)).collect())
                .collect::<Rows>()
        };
        let (uniform, spherical, skewed) = (
            sample_rows(&|rng| RngExt::random(rng)),
            sample_rows(&sample_normal),
            sample_rows(&|rng| (0.7 * sample_normal(rng)).exp()),
        );
        let correlated = spherical
            .iter()
            .map(|row| row.iter().map(|x| x + 2.0 * row[0]).collect())
            .collect();
        let rounded = spherical
            .iter()
            .map(|row| row.iter().map(|x| (1.5 * x).round()).collect())
            .collect();
        for rows in [uniform, spherical, correlated, skewed, rounded] {
            assert_eq!(
                run_sweep(&rows).structure,
                Structure::None,
                "{row_count}×{feature_count}"
            );
        }
    }
}

#[test]
fn cluster_description_rounds_each_value_by_its_magnitude() {
    let result = run_for_json("fit - -k 2", "a\n50\n52\n54\n4500\n4700\n");
    let mut clusters = result["clusters"].as_array().unwrap().iter();
    assert!(clusters.any(|cluster| cluster["description"] == "low a (52 against 4600)"));
}

#[test]
fn letter_bitmaps_have_clusters_and_random_bits_have_none() {
    assert_ne!(
        run_for_json("sweep sample:letters", "")["structure"],
        "none"
    );
    for feature_count in [4, 10, 40] {
        let mut rng = create_rng(1);
        assert_eq!(
            run_sweep(
                &(0..400)
                    .map(|_| (0..feature_count)
                        .map(|_| f64::from(rng.random::<bool>()))
                        .collect())
                    .collect()
            )
            .structure,
            Structure::None
        );
    }
}

#[test]
fn art_is_swept_over_rho() {
    let result = run_for_json("sweep sample:blobs -a fuzzy-art", "");
    assert_eq!((&result["best"], &result["rho"]), (&5.into(), &0.7.into()));
}

#[test]
fn sweep_subsamples_a_large_table_and_reports_the_sample_size() {
    let result = run_sweep(&make_blobs(&make_grid_centres(2, 2, 7.0), 2500, 1));
    assert_eq!((result.best, result.sample), (4, Some(8000)));
}
