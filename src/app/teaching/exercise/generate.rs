//! Generates an exercise by rejection sampling, from a random stream seeded by the student's ID.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::constraints::{Solution, Topic};
use crate::app::error::{Result, bail};
use crate::cluster::Label;
use crate::numeric::{RngStream, SeededRng, random};
use crate::pipeline::Run;
use crate::settings::Settings;
use crate::table::Table;
use crate::text::format_number;

/// Limit on rejection sampling. About one task in a few hundred is accepted.
const MAX_ATTEMPTS: usize = 200_000;

/// The unit vectors whose components have one decimal place.
#[rustfmt::skip]
const UNIT_VECTORS: [[f64; 2]; 12] = [
    [1.0, 0.0], [0.8, 0.6], [0.6, 0.8], [0.0, 1.0], [-0.6, 0.8], [-0.8, 0.6],
    [-1.0, 0.0], [-0.8, -0.6], [-0.6, -0.8], [0.0, -1.0], [0.6, -0.8], [0.8, -0.6],
];
const VECTOR_LENGTHS: [f64; 3] = [2.0, 5.0, 10.0];

const ART_ROW_COUNT: usize = 5;
pub(super) const RHO: f64 = 0.7;

pub(crate) struct Exercise {
    pub topic: Topic,
    pub student: String,
    pub(super) task: Task,
    pub(super) solution: Solution,
}

pub(super) struct Task {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<f64>>,
    /// Empty for ART, which starts without prototypes.
    pub initial_prototypes: Vec<Vec<f64>>,
}

pub(super) fn format_row_name(row: usize) -> char {
    char::from(b'A' + row as u8)
}

pub(super) fn join_numbers(values: &[f64], separator: &str) -> String {
    Vec::from_iter(values.iter().copied().map(format_number)).join(separator)
}

impl Exercise {
    /// Generates the task for `student`. A different `seed` gives every student a different task.
    pub fn new(topic: Topic, student: &str, seed: u64) -> Result<Self> {
        let student = student.trim();
        if student.is_empty() {
            bail!("--student needs a name or a number");
        }
        let mut rng = random::create_rng(
            hash_fnv1a(&format!("{seed} {student}")),
            RngStream::Initialisation,
        );
        for _ in 0..MAX_ATTEMPTS {
            let task = Task::generate_random(topic, &mut rng);
            let solution = task.solve(topic)?;
            if solution.is_acceptable(topic) {
                return Ok(Self {
                    topic,
                    student: student.into(),
                    task,
                    solution,
                });
            }
        }
        bail!("no suitable task was found; try another --seed")
    }

    pub fn to_csv(&self) -> String {
        self.task.to_csv()
    }

    /// Returns the flags that reproduce the task with `trace` or `fit`.
    pub fn list_flags(&self) -> Vec<String> {
        let flags = self.task.format_flags(self.topic);
        flags.split(' ').map(String::from).collect()
    }

    pub fn labels(&self) -> &[usize] {
        &self.solution.labels
    }
}

/// Case-insensitive 64-bit FNV-1a hash. Unlike the standard library's hash, it is stable across
/// versions.
fn hash_fnv1a(text: &str) -> u64 {
    const BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x0100_0000_01b3;
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(PRIME);
    text.to_lowercase().bytes().fold(BASIS, mix)
}

/// Calls `sample_row` until it has returned `count` distinct rows.
fn sample_distinct_rows(count: usize, mut sample_row: impl FnMut() -> Vec<f64>) -> Vec<Vec<f64>> {
    let mut rows = Vec::new();
    while rows.len() < count {
        let row = sample_row();
        if !rows.contains(&row) {
            rows.push(row);
        }
    }
    rows
}

impl Task {
    /// Samples one candidate task, without checking the acceptance constraints.
    fn generate_random(topic: Topic, rng: &mut SeededRng) -> Self {
        /// Enough rows for two clusters and one row between them.
        const KMEANS_ROW_COUNT: usize = 7;
        const KOHONEN_ROW_COUNT: usize = 4;
        const NEURON_COUNT: usize = 2;
        /// Length of an ART1 input pattern. `SET_BIT_COUNTS` is the range for its number of ones.
        const BIT_COUNT: usize = 6;
        const SET_BIT_COUNTS: std::ops::RangeInclusive<usize> = 2..=4;
        let mut sample_point = |divisor: f64| {
            Vec::from([(); 2].map(|()| f64::from(rng.random_range(1..=9)) / divisor))
        };
        let (rows, initial_prototypes) = match topic {
            Topic::Kmeans => {
                let rows = sample_distinct_rows(KMEANS_ROW_COUNT, || sample_point(1.0));
                let initial_prototypes = rows.sample(rng, NEURON_COUNT).cloned().collect();
                (rows, initial_prototypes)
            }
            Topic::FuzzyArt => (
                sample_distinct_rows(ART_ROW_COUNT, || sample_point(10.0)),
                Vec::new(),
            ),
            Topic::Kohonen => {
                let mut directions = UNIT_VECTORS;
                directions.shuffle(rng);
                let (initial_prototypes, rest) = directions.split_at(NEURON_COUNT);
                let scale_randomly = |direction: &[f64; 2]| {
                    let length = VECTOR_LENGTHS[rng.random_range(0..VECTOR_LENGTHS.len())];
                    direction.map(|component| component * length).into()
                };
                let rows = rest[..KOHONEN_ROW_COUNT]
                    .iter()
                    .map(scale_randomly)
                    .collect();
                (rows, initial_prototypes.iter().map(Vec::from).collect())
            }
            Topic::Art1 => {
                let sample_pattern = || {
                    let mut bits = vec![0.0; BIT_COUNT];
                    bits[..rng.random_range(SET_BIT_COUNTS)].fill(1.0);
                    bits.shuffle(rng);
                    bits
                };
                (
                    sample_distinct_rows(ART_ROW_COUNT, sample_pattern),
                    Vec::new(),
                )
            }
        };
        let columns = match topic {
            Topic::Art1 => (1..=BIT_COUNT).map(|bit| format!("x{bit}")).collect(),
            _ => vec!["x".into(), "y".into()],
        };
        Self {
            columns,
            rows,
            initial_prototypes,
        }
    }

    fn to_csv(&self) -> String {
        let format_row = |(row, values): (usize, &Vec<f64>)| {
            format!("{},{}\n", format_row_name(row), join_numbers(values, ","))
        };
        let lines = String::from_iter(self.rows.iter().enumerate().map(format_row));
        format!("name,{}\n{lines}", self.columns.join(","))
    }

    /// Formats the task's flags, separated by spaces. No value contains a space.
    fn format_flags(&self, topic: Topic) -> String {
        let initial_prototypes = Vec::from_iter(
            self.initial_prototypes
                .iter()
                .map(|point| join_numbers(point, ",")),
        )
        .join(";");
        let topic_flags = match topic {
            Topic::Kmeans => format!("--scale none --start {initial_prototypes}"),
            Topic::Kohonen => format!(
                "--scale none --start {initial_prototypes} --rate 0.5 --decay none --order file --epochs 1"
            ),
            Topic::Art1 => format!("--rho {RHO} --beta 1 --epochs 1"),
            Topic::FuzzyArt => format!("--scale none --rho {RHO} --alpha 0 --beta 1 --epochs 1"),
        };
        format!(
            "-a {topic} --columns {} {topic_flags}",
            self.columns.join(",")
        )
    }

    /// Runs the algorithm on the task, and records every step.
    fn solve(&self, topic: Topic) -> Result<Solution> {
        let settings: Settings = self.format_flags(topic).parse()?;
        let mut run = Run::new(Table::parse(self.to_csv(), &settings)?, &settings)?;
        let steps = std::iter::from_fn(|| run.step().transpose()).collect::<crate::Result<_>>()?;
        let to_cluster_number = |label| {
            if let Label::Cluster(number) = label {
                number
            } else {
                0
            }
        };
        let network = run.timeline.fitted_model();
        Ok(Solution {
            labels: run.labels()?.into_iter().map(to_cluster_number).collect(),
            responses: self
                .rows
                .iter()
                .filter_map(|row| network.compute_activation(row))
                .collect(),
            steps,
            network,
        })
    }
}
