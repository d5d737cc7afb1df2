//! Tests `mixture` and `linked`, automatic selection among them and `refined`, and cluster
//! validation.

use alike::{Algorithm, Because, Phase, Standing, Structure};
use rand::RngExt;

use crate::support::{
    Rows, assert_close, compute_pair_jaccard, create_rng, finish_run, format_csv, get_json_labels,
    get_labels, make_blobs, run_for_json, sample_normal, start_run_on_rows,
};

/// Generates two elongated blobs that nearly touch, in a T shape. Rows alternate between them.
fn make_elongated_blobs() -> Rows {
    let stretch_point = |(row, point): (usize, Vec<f64>)| match row % 2 {
        0 => vec![6.0 * point[0], 0.6 * point[1]],
        _ => vec![0.6 * point[0], 16.0 + 4.0 * point[1]],
    };
    make_blobs(&vec![vec![0.0; 2]], 600, 1)
        .into_iter()
        .enumerate()
        .map(stretch_point)
        .collect()
}

/// Generates two concentric rings. Rows alternate between them.
fn make_concentric_rings() -> Rows {
    let mut rng = create_rng(1);
    let sample_point = |row: usize| {
        let radius = [4.0, 10.0][row % 2] + 0.4 * sample_normal(&mut rng);
        let (sine, cosine) = rng.random_range(0.0..std::f64::consts::TAU).sin_cos();
        vec![radius * cosine, radius * sine]
    };
    (0..1200).map(sample_point).collect()
}

/// Returns the labels 0, 1, …, `cluster_count - 1`, repeated over `row_count` rows.
fn make_alternating_labels(row_count: usize, cluster_count: usize) -> Vec<usize> {
    (0..row_count).map(|row| row % cluster_count).collect()
}

#[test]
fn default_fit_recovers_the_classes_of_each_sample() {
    for (sample, cluster_count) in [
        ("iris", 3),
        ("penguins", 3),
        ("wine", 3),
        ("rings", 2),
        ("uneven", 3),
        ("letters", 6),
    ] {
        let result = run_for_json(&format!("fit sample:{sample}"), "");
        assert_eq!(result["sweep"]["best"], cluster_count, "{sample}");
        assert_ne!(result["structure"], "none", "{sample}");
        assert!(
            result["adjusted_rand_index"].as_f64() > Some(0.9),
            "{sample}"
        );
        assert_eq!(
            result["sweep"]["structure"], result["structure"],
            "{sample}"
        );
        assert_close(
            &[[result["sweep"]["score"].as_f64().unwrap()]],
            &[[result["silhouette"].as_f64().unwrap()]],
            0.005,
        );
    }
}

#[test]
fn simplest_adequate_algorithm_is_selected() {
    let spherical_blobs = make_blobs(&vec![vec![0.0, 0.0], vec![9.0, 9.0]], 300, 1);
    let cases = [
        (spherical_blobs, Algorithm::Refined, Because::Round),
        (
            make_elongated_blobs(),
            Algorithm::Mixture,
            Because::Stretched,
        ),
        (make_concentric_rings(), Algorithm::Linked, Because::Winding),
    ];
    for (rows, algorithm, reason) in cases {
        for flags in ["", "-k 2"] {
            let mut run = finish_run(start_run_on_rows(&rows, flags));
            assert_eq!(
                (run.algorithm(), run.sweep().unwrap().because),
                (algorithm, Some(reason)),
                "{flags}"
            );
            let actual_labels = get_labels(&mut run);
            assert!(
                compute_pair_jaccard(&actual_labels, &make_alternating_labels(rows.len(), 2))
                    > 0.98
            );
            // Requesting the selected algorithm explicitly gives the same labels.
            assert_eq!(
                get_labels(&mut finish_run(start_run_on_rows(
                    &rows,
                    &format!("-a {algorithm} -k 2")
                ))),
                actual_labels
            );
        }
    }
}

/// A two-dimensional Gaussian component: its weight, its mean, and its covariance as xx, xy and yy.
type Component = (f64, [f64; 2], [f64; 3]);

/// Returns the component's weight times its density at `row`, without the constant factor 1/2π.
fn compute_weighted_density((weight, mean, [xx, xy, yy]): &Component, row: &[f64]) -> f64 {
    let [x, y] = [row[0] - mean[0], row[1] - mean[1]];
    let determinant = xx * yy - xy * xy;
    let squared_mahalanobis = (yy * x * x - 2.0 * xy * x * y + xx * y * y) / determinant;
    weight * (-squared_mahalanobis / 2.0).exp() / determinant.sqrt()
}

/// Reads the Gaussian components from the serialised model of `run`.
fn read_components(run: &alike::Run) -> Vec<Component> {
    let model = serde_json::to_value(run.model()).unwrap();
    let parse_component = |component: &serde_json::Value| {
        let [[xx, xy], [_, yy]]: [[f64; 2]; 2] =
            serde_json::from_value(component["covariance"].clone()).unwrap();
        let mean = serde_json::from_value(component["mean"].clone()).unwrap();
        (component["share"].as_f64().unwrap(), mean, [xx, xy, yy])
    };
    model["network"]["rule"]["bells"]
        .as_array()
        .unwrap()
        .iter()
        .map(parse_component)
        .collect()
}

/// Runs one expectation-maximisation (EM) epoch as `docs/algorithms.md` specifies it.
fn run_reference_em_epoch(components: &[Component], rows: &Rows, shrinkage: f64) -> Vec<Component> {
    let compute_scatter = |component: &Component| {
        let total_density = |row: &[f64]| {
            components
                .iter()
                .map(|other| compute_weighted_density(other, row))
                .sum::<f64>()
        };
        let weighted_sum = |term: &dyn Fn(&[f64]) -> f64| {
            rows.iter()
                .map(|row| {
                    compute_weighted_density(component, row) / total_density(row) * term(row)
                })
                .sum::<f64>()
        };
        let weight = weighted_sum(&|_| 1.0);
        let mean = [0, 1].map(|axis| weighted_sum(&|row| row[axis]) / weight);
        let scatter_matrix = [(0, 0), (0, 1), (1, 1)]
            .map(|(a, b)| weighted_sum(&|row| (row[a] - mean[a]) * (row[b] - mean[b])));
        (weight, mean, scatter_matrix)
    };
    let scatters: Vec<Component> = components.iter().map(compute_scatter).collect();
    let row_count = rows.len() as f64;
    let pooled = [0, 1, 2]
        .map(|cell| scatters.iter().map(|scatter| scatter.2[cell]).sum::<f64>() / row_count);
    let prior_weight = 2.0 * shrinkage;
    let estimate_component = |&(weight, mean, scatter_matrix): &Component| {
        let [xx, xy, yy] = [0, 1, 2].map(|cell| {
            (scatter_matrix[cell] + prior_weight * pooled[cell]) / (weight + prior_weight)
        });
        let ridge = 0.05 * (xx + yy) / 2.0;
        (weight / row_count, mean, [xx + ridge, xy, yy + ridge])
    };
    scatters.iter().map(estimate_component).collect()
}

#[test]
fn mixture_epoch_matches_the_reference_em_epoch() {
    let rows = make_elongated_blobs();
    let flatten = |components: &[Component]| {
        Vec::from_iter(
            components
                .iter()
                .map(|(weight, mean, covariance)| [&[*weight][..], mean, covariance].concat()),
        )
    };
    for shrinkage in [0.0, 5.0] {
        let mut run = start_run_on_rows(
            &rows,
            &format!("-a mixture -k 3 --scale none --pooling {shrinkage}"),
        );
        run.step().unwrap();
        for _ in 0..3 {
            let expected = run_reference_em_epoch(&read_components(&run), &rows, shrinkage);
            let phases = [(); 2].map(|()| run.step().unwrap().unwrap().phase);
            assert_eq!(phases, [Phase::Expect, Phase::Maximise]);
            assert_close(&flatten(&read_components(&run)), &flatten(&expected), 1e-4);
        }
    }
}

#[test]
fn linked_returns_exactly_k_clusters() {
    for k in [1, 2, 3, 7, 40] {
        let mut distinct_labels = get_labels(&mut finish_run(start_run_on_rows(
            &make_concentric_rings(),
            &format!("-a linked -k {k}"),
        )));
        distinct_labels.sort_unstable();
        distinct_labels.dedup();
        assert_eq!(distinct_labels, Vec::from_iter(1..=k));
    }
}

#[test]
fn joining_neurons_recovers_the_true_clusters() {
    let rows = make_blobs(
        &vec![vec![0.0, 0.0], vec![12.0, 0.0], vec![6.0, 12.0]],
        200,
        1,
    );
    for flags in [
        "-a som",
        "-a kohonen -k 12",
        "-a fuzzy-art --rho 0.9",
        "-a art1 --rho 0.9",
    ] {
        for join in ["3", "auto"] {
            let actual_labels = get_labels(&mut finish_run(start_run_on_rows(
                &rows,
                &format!("{flags} --join {join}"),
            )));
            assert!(
                compute_pair_jaccard(&actual_labels, &make_alternating_labels(600, 3)) > 0.98,
                "{flags} --join {join}"
            );
        }
    }
}

#[test]
fn clusters_are_classified_as_separated_touching_or_partitioned() {
    let classify_separation = |centres: Rows, flags: &str| {
        let mut run = finish_run(start_run_on_rows(
            &make_blobs(&centres, 400, 1),
            &format!("-a refined --scale none {flags}"),
        ));
        let profile = run.profile().unwrap();
        let mut separations: Vec<&str> = (profile.clusters.iter())
            .map(|cluster| match cluster.standing.as_ref().unwrap() {
                Standing::Apart => "apart",
                Standing::Touches(_) => "touches",
                Standing::Cut(_) => "cut",
            })
            .collect();
        separations.sort_unstable();
        (profile.structure, separations)
    };
    let three_centres = vec![vec![0.0, 0.0], vec![4.5, 0.0], vec![0.0, 20.0]];
    assert_eq!(
        classify_separation(three_centres.clone(), "-k 3"),
        (Structure::Clear, vec!["apart", "touches", "touches"])
    );
    assert_eq!(
        classify_separation(three_centres[1..].to_vec(), "-k 3"),
        (Structure::Weak, vec!["apart", "cut", "cut"])
    );
    assert_eq!(
        classify_separation(three_centres[..1].to_vec(), "-k 3"),
        (Structure::None, vec!["cut"; 3])
    );
}

/// With three or more categories each, this many columns give too many one-hot features to cluster
/// directly.
const CATEGORICAL_COLUMN_COUNT: usize = 16;

fn format_categorical_header() -> String {
    Vec::from_iter((0..CATEGORICAL_COLUMN_COUNT).map(|column| format!("q{column}"))).join(",")
}

#[test]
fn wide_categorical_table_yields_exactly_its_true_clusters() {
    let mut rng = create_rng(2);
    let true_labels = make_alternating_labels(1200, 4);
    let mut table = format_categorical_header();
    for cluster in &true_labels {
        let cell = |column: usize| {
            let category_count = 4 + column;
            let typical = (cluster + column) % category_count;
            let random_category = rng.random_range(0..category_count);
            format!(
                "w{}",
                if rng.random_bool(0.6) {
                    typical
                } else {
                    random_category
                }
            )
        };
        table += &format!(
            "\n{}",
            Vec::from_iter((0..CATEGORICAL_COLUMN_COUNT).map(cell)).join(",")
        );
    }
    let result = run_for_json("fit -", table);
    assert_eq!(result["structure"], "clear");
    assert!(compute_pair_jaccard(&get_json_labels(&result), &true_labels) > 0.99);
}

#[test]
fn all_twelve_noisy_binary_patterns_are_recovered() {
    const FEATURE_COUNT: usize = 200;
    let mut rng = create_rng(3);
    let mut sample_bits =
        |probability| Vec::from_iter((0..FEATURE_COUNT).map(|_| rng.random_bool(probability)));
    let patterns = Vec::from_iter((0..12).map(|_| sample_bits(0.3)));
    let true_labels = make_alternating_labels(720, patterns.len());
    let make_noisy_row = |&cluster: &usize| {
        let cells = patterns[cluster % patterns.len()]
            .iter()
            .zip(sample_bits(0.15));
        Vec::from_iter(cells.map(|(bit, is_flipped)| f64::from(bit ^ is_flipped)))
    };
    let result = run_for_json(
        "fit -",
        format_csv(&true_labels.iter().map(make_noisy_row).collect()),
    );
    assert_eq!(result["structure"], "clear");
    assert!(compute_pair_jaccard(&get_json_labels(&result), &true_labels) > 0.99);
}

#[test]
fn short_survey_is_not_split_into_one_cluster_per_distinct_row() {
    for question_count in [5, 6, 8] {
        let mut rng = create_rng(question_count as u64);
        let mut table =
            Vec::from_iter((0..question_count).map(|column| format!("q{column}"))).join(",");
        for cluster in make_alternating_labels(600, 3) {
            let cell = |column: usize| {
                let random_category = rng.random_range(0..4);
                let answer = if rng.random_bool(0.8) {
                    (cluster + column) % 4
                } else {
                    random_category
                };
                ["red", "green", "blue", "grey"][answer]
            };
            table += &format!(
                "\n{}",
                Vec::from_iter((0..question_count).map(cell)).join(",")
            );
        }
        let result = run_for_json("fit - --class none", table);
        assert_eq!(
            get_json_labels(&result).into_iter().max(),
            Some(3),
            "{question_count}"
        );
    }
}

#[test]
fn clusters_in_continuous_features_are_found_despite_many_categorical_columns() {
    let mut rng = create_rng(3);
    let true_labels = make_alternating_labels(900, 3);
    let mut table = format!("spend,visits,basket,{}", format_categorical_header());
    for &cluster in &true_labels {
        let format_number = |column: usize| {
            format!(
                "{:.2}",
                20.0 + 10.0 * ((cluster + column) % 3) as f64 + sample_normal(&mut rng)
            )
        };
        table += &format!("\n{}", [0, 1, 2].map(format_number).join(","));
        // The categorical columns are correlated in pairs and independent of everything else.
        for _ in 0..CATEGORICAL_COLUMN_COUNT / 2 {
            table += &format!(",w{0},v{0}", rng.random_range(0..4));
        }
    }
    let result = run_for_json("fit - --class none", table);
    assert_eq!(
        compute_pair_jaccard(&get_json_labels(&result), &true_labels),
        1.0
    );
}

#[test]
fn binary_rounded_or_random_categorical_features_create_no_clusters() {
    let mut rng = create_rng(1);
    let mut build_table = |header: &str, build_row: &dyn Fn(&mut _) -> String| {
        header.to_string()
            + &String::from_iter((0..800).map(|_| "\n".to_string() + &build_row(&mut rng)))
    };
    let sample_category = |rng: &mut _| ["red", "green", "blue"][RngExt::random_range(rng, 0..3)];
    let tables = [
        build_table("a,b,flag", &|rng| {
            format!(
                "{},{},{}",
                sample_normal(rng),
                sample_normal(rng),
                u8::from(sample_normal(rng) > 0.0)
            )
        }),
        build_table("a,b", &|rng| {
            format!(
                "{:.0},{:.0}",
                sample_normal(rng) + 5.0,
                sample_normal(rng) + 5.0
            )
        }),
        build_table("a,b,c,d", &|rng| {
            [(); 4].map(|()| sample_category(rng)).join(",")
        }),
        build_table(&format_categorical_header(), &|rng| {
            let cell = |column| format!("w{}", RngExt::random_range(rng, 0..3 + column));
            Vec::from_iter((0..CATEGORICAL_COLUMN_COUNT).map(cell)).join(",")
        }),
    ];
    for table in tables {
        let result = run_for_json("fit -", table);
        assert_eq!(result["structure"], "none", "{}", result["features"]);
        assert!(get_json_labels(&result).into_iter().max() <= Some(5));
        assert!(
            result["cautions"][0]
                .as_str()
                .unwrap()
                .contains("only a partition")
        );
    }
}

#[test]
fn imputed_values_create_no_clusters() {
    let mut rng = create_rng(1);
    let build_row = |row: usize| {
        let age = if row.is_multiple_of(4) {
            String::new()
        } else {
            format!("{:.1}", 30.0 + 9.0 * sample_normal(&mut rng))
        };
        format!(
            "{age},{},{:.2}\n",
            ["yes", "no"][usize::from(rng.random::<bool>())],
            sample_normal(&mut rng)
        )
    };
    let table = "age,saved,fare\n".to_string() + &String::from_iter((0..3000).map(build_row));
    for columns in ["age,saved", "age,fare", "age,saved,fare"] {
        let result = run_for_json(&format!("fit - --columns {columns}"), table.clone());
        assert_eq!(result["structure"], "none", "{columns}");
    }
}

#[test]
fn noise_column_rarely_changes_the_cluster_count_of_a_small_table() {
    let has_true_cluster_count = |&seed: &u64| {
        let mut rng = create_rng(seed + 100);
        let mut rows = make_blobs(
            &vec![
                vec![0.0, 12.0, 0.0],
                vec![16.0, 17.0, 13.0],
                vec![7.0, 0.0, 6.0],
            ],
            30,
            seed,
        );
        rows.iter_mut()
            .for_each(|row| row.push(rng.random_range(18..65).into()));
        run_for_json("sweep -", format_csv(&rows))["best"] == 3
    };
    assert!((0..30).filter(has_true_cluster_count).count() >= 28);
}

#[test]
fn tiny_unimodal_tables_rarely_report_clusters() {
    let has_clusters = |&seed: &u64| {
        let run = start_run_on_rows(
            &make_blobs(&vec![vec![0.0; 2]], 6 + seed as usize % 9, seed),
            "",
        );
        run.sweep().unwrap().structure != Structure::None
    };
    assert!((0..60).filter(has_clusters).count() <= 6);
    assert_eq!(
        run_for_json("sweep tests/fixtures/inputs/clean.csv", "")["structure"],
        "clear"
    );
}

#[test]
fn partition_of_unimodal_data_is_less_stable_than_true_clusters() {
    let measure_stability = |centres: Rows| {
        run_for_json(
            "fit - -a kmeans -k 3",
            format_csv(&make_blobs(&centres, 100, 1)),
        )["stability"]
            .as_f64()
            .unwrap()
    };
    assert_eq!(
        measure_stability(vec![vec![0.0, 0.0], vec![12.0, 0.0], vec![0.0, 12.0]]),
        1.0
    );
    assert!(measure_stability(vec![vec![0.0, 0.0]; 3]) < 0.9);
}
