//! Tests that the library's builders match the command-line flags and return typed errors.

use std::io;

use alike::{
    Art1, Chosen, ColumnError, Dataset, Decay, Error, Event, Fit, FlagError, Flaw, FuzzyArt, Join,
    KCentroids, KMeans, Kohonen, Label, Lattice, Linked, Mixture, Model, ModelError, Neighbourhood,
    Parameter, ParameterError, ReadError, Refined, RowOrder, Scaling, Seeding, Som, StartError,
    Watch,
};

use crate::support::{Rows, assert_close, finish_run, make_blobs, start_run_on_rows};

fn make_three_blobs() -> Rows {
    make_blobs(
        &vec![
            vec![0.0, 5.0, 100.0],
            vec![9.0, 0.0, 90.0],
            vec![9.0, 9.0, 110.0],
        ],
        400,
        1,
    )
}

fn build_dataset(rows: &Rows) -> Dataset {
    let names = (0..rows[0].len()).map(|column| format!("v{column}"));
    let data = Dataset::from_rows(&rows.concat(), rows[0].len());
    data.unwrap().with_names(names).unwrap()
}

/// Fits `data` with each builder and returns each `Fit` with the equivalent command-line flags.
fn fit_every_builder(data: &Dataset) -> Vec<(Fit, &'static str)> {
    let grid = Lattice {
        rows: 2,
        columns: 3,
    };
    let kohonen = Kohonen::new()
        .k(4)
        .radius(1.0)
        .rate(0.3)
        .normalise(false)
        .decay(Decay::None)
        .epochs(2);
    let som = Som::new()
        .lattice(grid)
        .neighbourhood(Neighbourhood::Bubble)
        .order(RowOrder::File);
    let fits = [
        (Chosen::new().fit(data), ""),
        (Chosen::new().k(2).fit(data), "-k 2"),
        (
            Mixture::new().k(4).pooling(1.0).epochs(3).fit(data),
            "-a mixture -k 4 --pooling 1 --epochs 3",
        ),
        (
            Linked::new().neighbours(8).fit(data),
            "-a linked --neighbours 8",
        ),
        (Som::new().join(Join::Auto).fit(data), "-a som --join auto"),
        (
            Refined::new()
                .k(5)
                .seed(7)
                .scale(Scaling::Standard)
                .fit(data),
            "-a refined -k 5 --seed 7 --scale standard",
        ),
        (
            KMeans::new()
                .k(4)
                .seeding(Seeding::Random)
                .epochs(3)
                .fit(data),
            "-a kmeans -k 4 --init random --epochs 3",
        ),
        (
            KMeans::new()
                .prototypes([[0.0; 3], [9.0, 9.0, 99.0]])
                .fit(data),
            "-a kmeans --start '0,0,0;9,9,99'",
        ),
        (
            KCentroids::new().k(3).scale(Scaling::None).fit(data),
            "-a kcentroids -k 3 --scale none",
        ),
        (
            kohonen.fit(data),
            "-a kohonen -k 4 --radius 1 --rate 0.3 --normalise off --decay none --epochs 2",
        ),
        (
            som.fit(data),
            "-a som --grid 2x3 --neighbourhood bubble --order file",
        ),
        (
            Art1::new().vigilance(0.7).choice(2.0).bits(5).fit(data),
            "-a art1 --rho 0.7 --beta 2 --bits 5",
        ),
        (
            FuzzyArt::new()
                .vigilance(0.8)
                .choice(0.1)
                .rate(0.5)
                .max_categories(6)
                .fit(data),
            "-a fuzzy-art --rho 0.8 --alpha 0.1 --beta 0.5 --max-categories 6",
        ),
    ];
    fits.into_iter()
        .map(|(fit, flags)| (fit.unwrap(), flags))
        .collect()
}

#[test]
fn builders_are_bit_identical_to_the_equivalent_flags() {
    let rows = make_three_blobs();
    for (fit, flags) in fit_every_builder(&build_dataset(&rows)) {
        let mut run = finish_run(start_run_on_rows(&rows, flags));
        assert_eq!(fit.labels(), run.labels().unwrap(), "{flags}");
        assert_eq!(fit.prototypes(), run.model().prototypes(), "{flags}");
        assert_eq!(fit.model().settings(), run.model().settings(), "{flags}");

        let profile = run.profile().unwrap();
        assert_close(&[[fit.sse()]], &[[profile.sse]], 1e-12);
        assert_eq!(
            fit.sizes(),
            Vec::from_iter(profile.clusters.iter().map(|cluster| cluster.size))
        );
        assert_eq!(fit.profile().unwrap().stability, profile.stability);
        assert_eq!(
            fit.boxes().len(),
            profile
                .clusters
                .iter()
                .filter(|cluster| cluster.low.is_some())
                .count()
        );
    }
}

#[test]
fn classify_all_matches_classify_for_each_row() {
    // Enough rows for several batches. The second blob is far enough away for ART to label some
    // rows unknown.
    let mut new_rows = make_blobs(
        &vec![vec![0.0, 5.0, 100.0], vec![20.0, 0.0, 90.0]],
        25_000,
        2,
    );
    new_rows[30_000][1] = f64::NAN;
    new_rows[7][0] = f64::INFINITY;
    for (fit, flags) in fit_every_builder(&build_dataset(&make_three_blobs())) {
        let batch_labels = fit.model().classify_all(&new_rows.concat()).unwrap();
        for row in (0..new_rows.len()).step_by(100).chain([7]) {
            assert_eq!(
                batch_labels[row],
                fit.model().classify(&new_rows[row]).unwrap_or(Label::None),
                "{flags}"
            );
        }
        assert_eq!(
            batch_labels
                .iter()
                .filter(|label| **label == Label::None)
                .count(),
            2
        );
        assert!(matches!(
            fit.model().classify_all(&[1.0; 4]),
            Err(Error::Model(ModelError::PartRow { .. }))
        ));
        assert_eq!(fit.model().classify_all(&[]).unwrap(), []);
    }
}

#[test]
fn row_with_a_missing_value_keeps_its_index_and_gets_no_label() {
    let data = Dataset::from_rows(&[1.0, f64::NAN, 2.0, 9.0], 1).unwrap();
    let mut run = finish_run(KMeans::new().k(2).start(&data).unwrap());
    assert_eq!(
        run.labels().unwrap(),
        [
            Label::Cluster(1),
            Label::None,
            Label::Cluster(1),
            Label::Cluster(2)
        ]
    );
    let mut written = Vec::new();
    run.write_labelled(&mut written).unwrap();
    assert_eq!(written, b"cluster\n1\n\n1\n2\n");
}

#[test]
fn model_fitted_on_a_matrix_labels_a_table_by_column_name() {
    let data = Dataset::from_rows(&[2.0, 10.0, 8.0, 4.0], 2)
        .unwrap()
        .with_names(["x", "y"])
        .unwrap();
    let json = serde_json::to_vec(KMeans::new().k(2).fit(&data).unwrap().model()).unwrap();
    let mut labelled = Vec::new();
    let model = Model::from_json(&json).unwrap();
    model
        .label_table(
            "sample:eight-points",
            &alike::Reading::default(),
            &mut labelled,
        )
        .unwrap();
    assert!(labelled.starts_with(b"x,y,cluster\n2,10,1\n"));
}

#[test]
fn step_exposes_its_vigilance_test_event() {
    let data = Dataset::from_rows(&[0.0, 1.0], 1).unwrap();
    let mut run = FuzzyArt::new().start(&data).unwrap();
    run.seek(2).unwrap();
    let Event::Test(search) = run.step().unwrap().unwrap().event else {
        panic!("expected a vigilance test after the category choice")
    };
    assert_eq!((search.row, search.overlap, search.passes), (1, 0.0, false));
}

#[test]
fn errors_are_typed_and_mention_no_command_line_flag() {
    let data = build_dataset(&make_three_blobs());
    let expect_error = |fit: alike::Result<Fit>| {
        let error = fit.unwrap_err();
        assert!(
            !error.to_string().contains("--") && !error.to_string().contains(" -k"),
            "{error}"
        );
        error
    };
    let get_out_of_range_parameter = |fit| match expect_error(fit) {
        Error::Parameter(ParameterError::OutOfRange { parameter, .. }) => parameter,
        other => panic!("{other}"),
    };
    assert_eq!(
        get_out_of_range_parameter(KMeans::new().k(0).fit(&data)),
        Parameter::K
    );
    assert_eq!(
        get_out_of_range_parameter(FuzzyArt::new().vigilance(f64::NAN).fit(&data)),
        Parameter::Rho
    );
    assert_eq!(
        get_out_of_range_parameter(Art1::new().bits(65).fit(&data)),
        Parameter::Bits
    );
    assert_eq!(
        get_out_of_range_parameter(Som::new().epochs(0).fit(&data)),
        Parameter::Epochs
    );
    assert_eq!(
        get_out_of_range_parameter(
            Som::new()
                .lattice(Lattice {
                    rows: usize::MAX,
                    columns: 2
                })
                .fit(&data)
        ),
        Parameter::Grid
    );

    let too_many = expect_error(Refined::new().k(5000).fit(&data));
    assert!(matches!(
        too_many,
        Error::Parameter(ParameterError::TooFewRows { distinct: 1200, .. })
    ));
    let unscaled = expect_error(FuzzyArt::new().scale(Scaling::None).fit(&data));
    assert!(matches!(
        unscaled,
        Error::Parameter(ParameterError::OutsideUnitRange { .. })
    ));
    assert!(matches!(
        expect_error(KMeans::new().prototypes([[1.0]]).fit(&data)),
        Error::Start(StartError::Width { .. })
    ));
    assert!(matches!(
        expect_error(Som::new().prototypes([[f64::NAN; 3]]).fit(&data)),
        Error::Start(StartError::NotFinite)
    ));

    let watch = Watch::default();
    watch.cancel();
    assert!(matches!(
        expect_error(Som::new().watch(&watch).fit(&data)),
        Error::Interrupted
    ));
}

/// Returns enough rows of three features for several copy chunks, one of them with a NaN.
fn make_f32_values() -> Vec<f32> {
    let centres = vec![vec![0.0, 5.0, 100.0], vec![20.0, 0.0, 90.0]];
    let rows = make_blobs(&centres, 12_000, 3);
    let mut values = Vec::from_iter(rows.concat().into_iter().map(|value| value as f32));
    values[3 * 23_000 + 1] = f32::NAN;
    values
}

fn convert_to_f64(values: &[f32]) -> Vec<f64> {
    values.iter().copied().map(f64::from).collect()
}

fn fit_two_means(data: alike::Result<Dataset>) -> Fit {
    let builder = KMeans::new().k(2).scale(Scaling::None);
    builder.fit(&data.unwrap()).unwrap()
}

#[test]
fn f32_slice_gives_the_same_results_as_its_f64_values() {
    let values = make_f32_values();
    let expected = fit_two_means(Dataset::from_rows(&convert_to_f64(&values), 3));
    assert_eq!(expected.labels()[23_000], Label::None);
    let fit = fit_two_means(Dataset::from_rows_f32(&values, 3));
    assert_eq!(fit.labels(), expected.labels());
    assert_eq!(fit.prototypes(), expected.prototypes());
    assert_eq!(
        fit.model().classify_all_f32(&values).unwrap(),
        expected.labels()
    );

    assert!(matches!(
        fit.model().classify_all_f32(&[1.0; 4]),
        Err(Error::Model(ModelError::PartRow {
            values: 4,
            features: 3
        }))
    ));
    assert!(matches!(
        Dataset::from_rows_f32(&[1.0; 4], 3),
        Err(Error::Column(ColumnError::PartialRow {
            values: 4,
            width: 3
        }))
    ));
    assert!(matches!(
        Dataset::from_rows_f32(&[], 0),
        Err(Error::Column(ColumnError::ZeroWidth))
    ));
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_of_any_memory_order_gives_the_same_results_as_a_slice() {
    use ndarray::{Array2, ShapeBuilder, s};

    let values = make_f32_values();
    let expected = fit_two_means(Dataset::from_rows(&convert_to_f64(&values), 3));
    let assert_matches_slice = |data, labels: alike::Result<Vec<Label>>| {
        let fit = fit_two_means(data);
        assert_eq!(fit.labels(), expected.labels());
        assert_eq!(fit.prototypes(), expected.prototypes());
        assert_eq!(labels.unwrap(), expected.labels());
    };
    let model = expected.model();
    let shape = (values.len() / 3, 3);
    let row_major = Array2::from_shape_vec(shape, values).unwrap();
    let column_major = Array2::from_shape_fn(shape.f(), |index| f64::from(row_major[index]));
    let mut padded = Array2::from_elem((2 * shape.0, 6), f32::NAN);
    let negative_strides = s![..;-2, ..;-2];
    padded.slice_mut(negative_strides).assign(&row_major);
    let strided = padded.slice(negative_strides);

    assert_matches_slice(
        Dataset::from_array(&row_major),
        model.classify_array(&row_major),
    );
    assert_matches_slice(
        Dataset::from_array(&column_major),
        model.classify_array(column_major.view()),
    );
    assert_matches_slice(Dataset::from_array(strided), model.classify_array(strided));
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_of_the_wrong_shape_is_rejected() {
    use ndarray::{Array2, array};

    let fit = fit_two_means(Dataset::from_array(&array![[0.0, 1.0], [5.0, 6.0]]));
    let zeros = Array2::<f64>::zeros;
    // Six values would make three whole rows of the model's two features.
    assert_eq!(
        fit.model()
            .classify_array(&zeros((2, 3)))
            .unwrap_err()
            .to_string(),
        "the model has 2 features, and the array has 3 columns"
    );
    assert_eq!(fit.model().classify_array(&zeros((0, 2))).unwrap(), []);
    assert!(matches!(
        Dataset::from_array(&zeros((0, 2))),
        Err(Error::Column(ColumnError::NoUsableRows))
    ));
    assert!(matches!(
        Dataset::from_array(&zeros((2, 0))),
        Err(Error::Column(ColumnError::ZeroWidth))
    ));
    assert!(matches!(
        Dataset::from_array(array![[1.0]].broadcast((1 << 30, 2)).unwrap()),
        Err(Error::Column(ColumnError::TooManyNumbers { .. }))
    ));
}

/// Fits two clusters that are too far apart to share responsibilities. The first has 4 rows and the
/// scatter matrix [[8, 4], [4, 4]]; the second has 6 rows and [[18, 0], [0, 18]]. The features'
/// ranges are 100 and 200.
fn fit_two_components(builder: Mixture) -> Fit {
    let first = [[-2.0, -1.0], [2.0, 1.0], [0.0, 1.0], [0.0, -1.0]];
    let second = [
        [92.0, 196.0],
        [98.0, 196.0],
        [95.0, 193.0],
        [95.0, 199.0],
        [95.0, 196.0],
        [95.0, 196.0],
    ];
    let values = [first.as_flattened(), second.as_flattened()].concat();
    let builder = builder.prototypes([[1.0, 1.0], [90.0, 190.0]]);
    builder
        .fit(&Dataset::from_rows(&values, 2).unwrap())
        .unwrap()
}

/// Returns the entries of each component's covariance, in row-major order.
fn get_covariance_entries(model: &Model) -> Rows {
    let covariances = model.mixture_covariances().unwrap();
    covariances
        .iter()
        .map(|matrix| matrix.values().to_vec())
        .collect()
}

#[test]
fn mixture_parameters_are_the_sample_moments_plus_the_ridge() {
    let fit = fit_two_components(Mixture::new().pooling(0.0).scale(Scaling::None));
    assert_eq!(fit.sizes(), [4, 6]);
    assert_close(&[fit.mixture_weights().unwrap()], &[[0.4, 0.6]], 1e-12);
    assert_close(
        &fit.mixture_means().unwrap(),
        &[[0.0, 0.0], [95.0, 196.0]],
        1e-12,
    );
    // The ridges are 5% of the mean variances, 1.5 and 3.
    let expected = [[2.075, 1.0, 1.0, 1.075], [3.15, 0.0, 0.0, 3.15]];
    assert_close(&get_covariance_entries(fit.model()), &expected, 1e-12);

    let loaded = Model::from_json(&serde_json::to_vec(fit.model()).unwrap()).unwrap();
    assert_eq!(loaded.mixture_covariances(), fit.mixture_covariances());
}

#[test]
fn mixture_covariances_include_the_default_shrinkage() {
    let fit = fit_two_components(Mixture::new().scale(Scaling::None));
    // 10 pseudo-observations add the pooled scatter of the 10 rows, [[26, 4], [4, 22]].
    let expected = [
        [34.0 + 1.5, 8.0, 8.0, 26.0 + 1.5].map(|scatter| scatter / 14.0),
        [44.0 + 2.1, 4.0, 4.0, 40.0 + 2.1].map(|scatter| scatter / 16.0),
    ];
    assert_close(&get_covariance_entries(fit.model()), &expected, 1e-12);
}

#[test]
fn mixture_parameters_of_scaled_features_are_in_original_units() {
    let fit = fit_two_components(Mixture::new().pooling(0.0).scale(Scaling::Range));
    assert_close(
        &fit.mixture_means().unwrap(),
        &[[0.0, 0.0], [95.0, 196.0]],
        1e-12,
    );
    // The ridge is isotropic in scaled units: 5% of the mean of 2 / 100² and 1 / 200².
    let ridge = 5.625e-6;
    let expected = [2.0 + ridge * 1e4, 1.0, 1.0, 1.0 + ridge * 4e4];
    assert_close(
        &get_covariance_entries(fit.model())[..1],
        &[expected],
        1e-12,
    );
}

#[test]
fn mixture_parameters_of_a_log_transformed_feature_are_in_log_units() {
    // With c = 1, ln(1 + x / c) is 1, 2 and 3 times ln 11.
    let rows = vec![vec![10.0], vec![120.0], vec![1330.0]];
    let model = finish_run(start_run_on_rows(&rows, "-a mixture -k 1 --log 1")).model();
    assert_eq!(model.features()[0].log_offset(), Some(1.0));
    let step = 11f64.ln();
    assert_close(&model.mixture_means().unwrap(), &[[2.0 * step]], 1e-12);
    assert_close(&model.prototypes(), &[[120.0]], 1e-12);
    let variance = 2.0 / 3.0 * step * step;
    assert_close(&get_covariance_entries(&model), &[[1.05 * variance]], 1e-12);
}

#[test]
fn mixture_parameters_are_mapped_back_from_the_principal_components() {
    // Each cluster has a row on either side of its centre along each of 13 features. The distance
    // is 13, which gives a variance of 13, except along feature 0, which PCA therefore discards.
    let centres = [7.0, 500.0].map(|last| [vec![7.0; 12], vec![last]].concat());
    let mut rows = Rows::new();
    for centre in &centres {
        for (feature, sign) in (0..13).flat_map(|feature| [(feature, -1.0), (feature, 1.0)]) {
            let mut row = centre.clone();
            row[feature] += sign * if feature == 0 { 1.0 } else { 13.0 };
            rows.push(row);
        }
    }
    let builder = Mixture::new().prototypes(&centres).scale(Scaling::None);
    let fit = builder.fit(&build_dataset(&rows)).unwrap();
    assert_close(&fit.mixture_means().unwrap(), &centres, 1e-9);
    let mut expected = [0.0; 13 * 13];
    for feature in 1..13 {
        expected[feature * 13 + feature] = 1.05 * 13.0;
    }
    assert_close(&get_covariance_entries(fit.model()), &[expected; 2], 1e-9);
}

#[test]
fn mixture_parameters_are_none_for_other_algorithms_and_before_the_first_step() {
    let data = Dataset::from_rows(&[0.0, 1.0, 8.0, 9.0], 1).unwrap();
    let k_means = KMeans::new().k(2).fit(&data).unwrap().into_model();
    let unfitted = Mixture::new().k(2).start(&data).unwrap().model();
    for model in [k_means, unfitted] {
        assert_eq!(model.mixture_weights(), None);
        assert_eq!(model.mixture_means(), None);
        assert_eq!(model.mixture_covariances(), None);
    }
}

/// Returns the messages of `error` and of each of its sources, as an error reporter prints them.
fn collect_error_chain(error: &dyn std::error::Error) -> Vec<String> {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect()
}

fn make_io_error(source: io::Error) -> Error {
    let action = "read a.csv".into();
    Error::Io { action, source }
}

fn add_file_context(error: Error) -> Error {
    Error::In {
        place: "a.csv".into(),
        source: error.into(),
    }
}

#[test]
fn error_chain_has_the_wrapped_message_once() {
    fn assert_printed_once<E: ToString>(cause: E, wrap: impl Fn(E) -> Error) {
        let cause_message = cause.to_string();
        let chain = collect_error_chain(&wrap(cause));
        assert_eq!(chain.len(), 1, "{chain:?}");
        assert_eq!(chain[0].matches(&cause_message).count(), 1, "{chain:?}");
    }
    let flag_error = FlagError::Unknown("colour".into());
    let json_error = serde_json::from_str::<f64>("[").unwrap_err();
    assert_printed_once(ReadError::Empty, Error::from);
    assert_printed_once(ColumnError::ZeroWidth, Error::from);
    assert_printed_once(ParameterError::StandardScale, Error::from);
    assert_printed_once(StartError::NotFinite, Error::from);
    assert_printed_once(ModelError::NotAModel, Error::from);
    assert_printed_once(flag_error.clone(), Error::from);
    assert_printed_once(flag_error, |cause| ModelError::Setting(cause).into());
    assert_printed_once(json_error, |cause| ModelError::Json(cause).into());
    assert_printed_once(Flaw::Rule, |cause| ModelError::Flaw(cause).into());
    assert_printed_once(io::ErrorKind::NotFound.into(), make_io_error);
    assert_printed_once(ReadError::Empty.into(), add_file_context);
    assert_printed_once(io::Error::other("timeout"), |cause| {
        Error::StartTable(add_file_context(make_io_error(cause)).into())
    });
}

#[test]
fn error_chain_keeps_the_causes_that_the_message_omits() {
    #[derive(Debug, thiserror::Error)]
    #[error("download failed")]
    struct DownloadError(#[source] io::Error);

    let cause = io::Error::other(DownloadError(io::Error::other("timeout")));
    assert_eq!(
        collect_error_chain(&add_file_context(make_io_error(cause))),
        ["a.csv: cannot read a.csv: download failed", "timeout"]
    );
}
