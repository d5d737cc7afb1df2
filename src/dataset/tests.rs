//! Tests of building datasets from slices, renaming features and rescaling.

use std::sync::Arc;

use super::training_data::Dataset;
use crate::error::{ColumnError, Extreme};
use crate::preprocess::{AutoLevel, PreprocessingConfig, Scaling};
use crate::table::{Columns, Missing, Reading, Table};
use crate::{Error, Result, Watch, limits};

const SCALINGS: [Scaling; 4] = [
    Scaling::Range,
    Scaling::Standard,
    Scaling::None,
    Scaling::RangeOrBits,
];

fn parse_table(text: &str) -> Arc<Table> {
    Arc::new(Table::parse(text, &Reading::default()).unwrap())
}

fn build_with_scaling(table: Arc<Table>, columns: &Columns, scaling: Scaling) -> Result<Dataset> {
    Dataset::new(
        table,
        columns,
        PreprocessingConfig::from_scaling(scaling),
        &Watch::default(),
    )
}

impl Dataset {
    fn with_scaling(&self, scaling: Scaling) -> Result<Self> {
        self.rescale(
            PreprocessingConfig::from_scaling(scaling),
            &Watch::default(),
        )
    }
}

fn expect_column_error(result: Result<Dataset>) -> ColumnError {
    match result {
        Err(Error::Column(error)) => error,
        Err(other) => panic!("expected a column error, got: {other}"),
        Ok(_) => panic!("expected an error"),
    }
}

fn get_feature_names(data: &Dataset) -> Vec<&str> {
    data.features()
        .iter()
        .map(|feature| feature.name.as_str())
        .collect()
}

#[track_caller]
fn assert_same_bits(data: &Dataset, expected: &Dataset) {
    let bits = |data: &Dataset| {
        data.points
            .to_dense()
            .values()
            .iter()
            .map(|value| value.to_bits())
            .collect::<Vec<_>>()
    };
    let rows = |data: &Dataset| {
        (0..data.rows_used())
            .map(|point| data.used.row(point))
            .collect::<Vec<_>>()
    };
    // Compare as text, which distinguishes 0 from −0.
    assert_eq!(
        format!("{:?}", data.features()),
        format!("{:?}", expected.features())
    );
    assert!(bits(data) == bits(expected));
    assert!(rows(data) == rows(expected));
}

#[test]
fn from_rows_matches_headerless_table() {
    // Enough rows for several chunks, with a missing value in the first.
    let mut values: Vec<f64> = (0..50_000)
        .flat_map(|row| {
            [
                f64::from(row).sin(),
                f64::from(row % 2),
                f64::from(row % 97 * 3),
                f64::from(row).cos(),
            ]
        })
        .collect();
    values[40] = f64::NAN;
    let line = |row: &[f64]| format!("{},{},{},{}\n", row[0], row[1], row[2], row[3]);
    let text: String = values.chunks(4).map(line).collect();
    let columns = Columns {
        missing: Some(Missing::Skip),
        ..Columns::default()
    };
    let from_table = Dataset::from_table(parse_table(&text), &columns).unwrap();
    let from_rows = Dataset::from_rows(&values, 4).unwrap();
    assert_same_bits(&from_rows, &from_table);
    for scaling in SCALINGS {
        let direct = build_with_scaling(parse_table(&text), &columns, scaling).unwrap();
        assert_same_bits(&from_rows.with_scaling(scaling).unwrap(), &direct);
    }
}

#[test]
fn non_finite_rows_are_dropped() {
    let values = [f64::NAN, 9.0, 2.5, 1.0, 7.0, f64::INFINITY, -1.0, 0.0];
    let data = Dataset::from_rows(&values, 2).unwrap();
    assert_eq!(data.points.to_dense().values(), [2.5, 1.0, -1.0, 0.0]);
    assert_eq!(data.rows(), 4);
    assert_eq!(
        [0, 1, 2, 3].map(|row| data.used.point(row)),
        [None, Some(0), None, Some(1)]
    );
    assert_eq!(get_feature_names(&data), ["column1", "column2"]);
    assert_eq!(
        [data.features()[0].min, data.features()[0].max],
        [-1.0, 2.5]
    );
    assert!(data.features()[1].is_binary);
    assert!(data.notes().is_empty() && data.verdicts().is_empty());
    assert!(data.class_labels().is_none() && data.schema().is_none());
}

#[test]
fn from_rows_rejects_invalid_shapes_and_no_usable_rows() {
    assert_eq!(
        expect_column_error(Dataset::from_rows(&[1.0], 0)),
        ColumnError::ZeroWidth
    );
    assert_eq!(
        expect_column_error(Dataset::from_rows(&[1.0; 5], 2)),
        ColumnError::PartialRow {
            values: 5,
            width: 2
        }
    );
    assert_eq!(
        expect_column_error(Dataset::from_rows(&[], 2)),
        ColumnError::NoUsableRows
    );
    assert_eq!(
        expect_column_error(Dataset::from_rows(&[1.0, f64::NAN], 2)),
        ColumnError::NoUsableRows
    );
    let feature_count = limits::MAX_COLUMNS + 1;
    assert_eq!(
        expect_column_error(Dataset::from_rows(&vec![0.0; feature_count], feature_count)),
        ColumnError::TooManyNumbers {
            rows: 1,
            width: feature_count
        }
    );
}

#[test]
fn with_names_requires_one_distinct_name_per_feature() {
    let data = Dataset::from_rows(&[1.0, 2.0], 2).unwrap();
    let named = data.clone().with_names(["x", "y"]).unwrap();
    assert_eq!(get_feature_names(&named), ["x", "y"]);
    assert_eq!(named.features()[1].column, "y");
    assert_eq!(get_feature_names(&data), ["column1", "column2"]);
    assert_eq!(
        expect_column_error(data.clone().with_names(["x"])),
        ColumnError::WrongNameCount {
            names: 1,
            features: 2
        }
    );
    assert_eq!(
        expect_column_error(data.with_names(["x", "x"])),
        ColumnError::DuplicateName { name: "x".into() }
    );
}

#[test]
fn renamed_feature_keeps_its_source_column() {
    let data = Dataset::from_table(parse_table("a\n1.5\n2.5\n"), &Columns::default()).unwrap();
    let named = data.with_names(["length"]).unwrap();
    assert_eq!(get_feature_names(&named), ["length"]);
    assert_eq!(named.features()[0].column, "a");
}

#[test]
fn rescaling_is_bit_identical_to_scaling_at_construction() {
    let sample = |name| Arc::new(Table::read(name, &Reading::default()).unwrap());
    let tables = [
        sample("sample:penguins"),
        sample("sample:letters"),
        parse_table("a,b\n-0,0.5\n0,1\n3.5,-0\n"),
    ];
    for table in tables {
        for missing in [Missing::Skip, Missing::Mean] {
            let columns = Columns {
                missing: Some(missing),
                ..Columns::default()
            };
            let unscaled = Dataset::from_table(table.clone(), &columns).unwrap();
            for scaling in SCALINGS {
                let direct = build_with_scaling(table.clone(), &columns, scaling).unwrap();
                assert_same_bits(&unscaled.with_scaling(scaling).unwrap(), &direct);
            }
        }
    }
}

#[test]
fn first_dataset_of_a_shared_table_does_not_copy_its_numbers() {
    let table = parse_table("a,b\n1.5,7\n2.5,3\n4.5,9\n");
    let numbers_address = table.get_numbers_address();
    let first = Dataset::from_table(table.clone(), &Columns::default()).unwrap();
    assert_eq!(
        Some(first.points.to_dense().values().as_ptr()),
        numbers_address
    );
    assert_eq!(table.get_numbers_address(), None);
    assert_same_bits(
        &Dataset::from_table(table, &Columns::default()).unwrap(),
        &first,
    );
}

#[test]
fn one_hot_columns_are_expanded_only_for_mean_imputation() {
    let build = |missing| {
        let columns = Columns {
            features: Some("x,colour".into()),
            missing: Some(missing),
            ..Columns::default()
        };
        let text = "x,colour\n1.5,blue\n2.5,green\n3.5,red\n4.5,red\n5.5,\n";
        Dataset::from_table(parse_table(text), &columns).unwrap()
    };
    assert!(build(Missing::Keep).points.has_one_hot_columns());
    assert!(build(Missing::Skip).points.has_one_hot_columns());
    assert_eq!(
        build(Missing::Mean).points.to_dense().row(4),
        [5.5, 0.25, 0.25, 0.5]
    );
}

#[test]
fn rows_imputed_during_rescaling_are_not_reliable() {
    // Row 0 has an empty cell. Rows 1 and 2 have a code that only automatic scaling detects.
    let format_row = |row: u32| match row {
        0 => ",3\n".into(),
        1 | 2 => format!("{row}.5,999\n"),
        _ => format!("{}.5,{}\n", row * 7 % 31, row % 5 + 1),
    };
    let text = String::from("x,y\n") + &String::from_iter((0..60).map(format_row));
    let columns = Columns {
        features: Some("x,y".into()),
        ..Columns::default()
    };
    let unscaled = Dataset::from_table(parse_table(&text), &columns).unwrap();
    assert_eq!(unscaled.sample_evaluation_rows(), Vec::from_iter(1..60));
    let config = PreprocessingConfig::auto(Scaling::Range, AutoLevel::Full);
    let rescaled = unscaled.rescale(config, &Watch::default()).unwrap();
    assert_eq!(rescaled.sample_evaluation_rows(), Vec::from_iter(3..60));
}

#[test]
fn rescaling_shares_unchanged_points() {
    let is_shared = |data: &Dataset, scaling| {
        Arc::ptr_eq(&data.points, &data.with_scaling(scaling).unwrap().points)
    };
    let bits = Dataset::from_rows(&[0.0, 1.0, 1.0, 0.0], 2).unwrap();
    assert!(is_shared(&bits, Scaling::None) && is_shared(&bits, Scaling::Range));
    assert!(!is_shared(&bits, Scaling::Standard));
    assert!(is_shared(
        &bits.with_scaling(Scaling::Standard).unwrap(),
        Scaling::Standard
    ));
}

#[test]
fn rescaling_refits_scaled_datasets_and_subsets() {
    let data = Dataset::from_rows(&[2.0, 4.0, 10.0], 1).unwrap();
    let min_max_scaled = data.with_scaling(Scaling::Range).unwrap();
    assert_eq!(min_max_scaled.points.to_dense().values(), [0.0, 0.25, 1.0]);
    assert_eq!(
        min_max_scaled
            .with_scaling(Scaling::None)
            .unwrap()
            .points
            .to_dense()
            .values(),
        [2.0, 4.0, 10.0]
    );
    let subset = data.subset(&[0, 1]);
    assert_eq!(
        subset
            .with_scaling(Scaling::Range)
            .unwrap()
            .points
            .to_dense()
            .values(),
        [0.0, 1.0]
    );
}

#[test]
fn extreme_magnitudes_are_rejected_only_without_scaling() {
    for (text, extreme) in [
        ("a\n1e200\n3e200\n", Extreme::Large),
        ("a\n1e-200\n3e-200\n", Extreme::Small),
    ] {
        let build = |scaling| build_with_scaling(parse_table(text), &Columns::default(), scaling);
        let data = Dataset::from_table(parse_table(text), &Columns::default()).unwrap();
        assert_same_bits(
            &data.with_scaling(Scaling::Range).unwrap(),
            &build(Scaling::Range).unwrap(),
        );
        let expected = ColumnError::Unscalable {
            feature: "a".into(),
            extreme,
        };
        assert_eq!(
            expect_column_error(data.with_scaling(Scaling::None)),
            expected
        );
        assert_eq!(expect_column_error(build(Scaling::None)), expected);
    }
}
