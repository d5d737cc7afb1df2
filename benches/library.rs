//! Benchmarks the library's builders against `alike fit` on the same rows. Run it with `cargo bench
//! --bench library`.

use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use alike::{Art1, Chosen, Dataset, Fit, FuzzyArt, KMeans, Linked, Mixture, Refined, Som};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type FitFunction = fn(&Dataset) -> alike::Result<Fit>;

const FEATURE_COUNT: usize = 8;
const CLUSTER_COUNT: usize = 12;
const REPEAT_COUNT: usize = 3;

/// Each algorithm as command-line flags and as the equivalent builder call.
const CASES: [(&str, FitFunction); 8] = [
    ("", |data| Chosen::new().fit(data)),
    ("-a mixture", |data| Mixture::new().fit(data)),
    ("-a linked", |data| Linked::new().fit(data)),
    ("-a refined", |data| Refined::new().fit(data)),
    ("-a kmeans -k 32 --epochs 50", |data| {
        KMeans::new().k(32).epochs(50).fit(data)
    }),
    ("-a som", |data| Som::new().fit(data)),
    ("-a art1 --epochs 1", |data| Art1::new().epochs(1).fit(data)),
    ("-a fuzzy-art --epochs 1", |data| {
        FuzzyArt::new().epochs(1).fit(data)
    }),
];

fn main() -> Result<()> {
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("rows.csv");
    println!(
        "| Rows | Flags | The command's `train` | `from_rows` and `fit` | `profile` | `classify_all` |"
    );
    println!("|--:|---|--:|--:|--:|--:|");
    for row_count in [1000, 100_000, 1_000_000] {
        let values = make_blobs(row_count);
        write_csv(&values, &path)?;
        for (flags, fit_function) in CASES {
            let command_seconds = find_min_seconds(|| measure_command_training(&path, flags))?;
            let fit = || fit_function(&Dataset::from_rows(&values, FEATURE_COUNT)?);
            let library_seconds = find_min_seconds(|| measure_seconds(fit))?;
            // A `Fit` caches parts of its profile, so each measurement needs a new one.
            let profile_seconds = find_min_seconds(|| {
                let fit = fit()?;
                measure_seconds(|| fit.profile())
            })?;
            let model = fit()?.into_model();
            let classify_seconds =
                find_min_seconds(|| measure_seconds(|| model.classify_all(&values)))?;
            let times = [
                command_seconds,
                library_seconds,
                profile_seconds,
                classify_seconds,
            ];
            let cells = times.map(|seconds| format!("{:.1} ms", 1000.0 * seconds));
            println!("| {row_count} | `{flags}` | {} |", cells.join(" | "));
        }
    }
    Ok(())
}

/// Generates `row_count` rows from overlapping Gaussian blobs, row-major and rounded to five
/// decimals.
fn make_blobs(row_count: usize) -> Vec<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut sample_normal = || (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0;
    let centres: Vec<f64> = (0..CLUSTER_COUNT * FEATURE_COUNT)
        .map(|_| 2.0 * sample_normal())
        .collect();
    let values = centres
        .iter()
        .cycle()
        .take(row_count * FEATURE_COUNT)
        .map(|centre| centre + sample_normal());
    values.map(|value| (value * 1e5).round() / 1e5).collect()
}

fn write_csv(values: &[f64], path: &Path) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    for row in values.chunks(FEATURE_COUNT) {
        writeln!(
            file,
            "{}",
            row.iter().map(f64::to_string).collect::<Vec<_>>().join(",")
        )?;
    }
    Ok(file.flush()?)
}

/// Runs `alike fit --timings` on `path` and returns its `train` time in seconds.
fn measure_command_training(path: &Path, flags: &str) -> Result<f64> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_alike"));
    command
        .arg("fit")
        .arg(path)
        .args(flags.split_whitespace())
        .args(["--timings", "--model", "-"]);
    let timings = String::from_utf8(command.output()?.stderr)?;
    let train_seconds = timings
        .split(' ')
        .find_map(|word| word.strip_prefix("train="));
    Ok(train_seconds.ok_or(timings.as_str())?.parse()?)
}

/// Returns the wall time of `operation` in seconds, excluding the drop of its result.
fn measure_seconds<T>(operation: impl Fn() -> alike::Result<T>) -> Result<f64> {
    let start_time = Instant::now();
    let _result = operation()?;
    Ok(start_time.elapsed().as_secs_f64())
}

/// Returns the minimum of `REPEAT_COUNT` calls to `measure`.
fn find_min_seconds(measure: impl Fn() -> Result<f64>) -> Result<f64> {
    (0..REPEAT_COUNT).try_fold(f64::INFINITY, |best, _| Ok(best.min(measure()?)))
}
