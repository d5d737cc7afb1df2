//! Parses a student's answers, tolerating varied punctuation, and finds the first wrong one.

use std::collections::BTreeMap;
use std::fmt;

use super::generate::Exercise;
use super::questions::{AnswerKind, Question};
use crate::app::error::{Result, bail};
use crate::text::quote_text;

/// Absolute tolerance. It covers rounding the answer to two decimals, or every intermediate result
/// to three.
const TOLERANCE: f64 = 0.0075;

pub(crate) struct Grade {
    pub step_count: usize,
    pub mistake: Option<Mistake>,
}

#[derive(serde::Serialize)]
pub(crate) struct Mistake {
    /// The step number, 1-based.
    step: usize,
    question: String,
    /// The student's answer, or `None` if there is none.
    #[serde(rename = "given")]
    actual: Option<String>,
    #[serde(rename = "right")]
    expected: String,
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let step_count = self.step_count;
        let Some(Mistake {
            step,
            question,
            actual,
            expected,
        }) = &self.mistake
        else {
            return write!(f, "all {step_count} steps are right");
        };
        write!(
            f,
            "step {step} of {step_count} is the first wrong one: {question}\n  "
        )?;
        match actual {
            Some(actual) => write!(
                f,
                "the answer is {}, and should be {expected}",
                quote_text(actual)
            ),
            None => write!(f, "it has no answer"),
        }
    }
}

impl Exercise {
    /// Finds the first wrong or missing answer in `answer_sheet`. Fails if it has no numbered
    /// answer line.
    pub fn grade_answers(&self, answer_sheet: &str) -> Result<Grade> {
        let questions = self.build_questions();
        let answers: BTreeMap<usize, &str> =
            answer_sheet.lines().filter_map(parse_answer_line).collect();
        if answers.is_empty() {
            bail!(
                "it holds no answer; each is a line that begins with its step's number, as in \"1: 2 1 2\""
            );
        }
        let mistake = (1..).zip(&questions).find_map(|(step, question)| {
            let actual = answers.get(&step).copied();
            (!actual.is_some_and(|actual| question.is_correct_answer(actual))).then(|| Mistake {
                step,
                question: question.text.clone(),
                actual: actual.map(Into::into),
                expected: question.kind.format_answer(&question.answer),
            })
        });
        Ok(Grade {
            step_count: questions.len(),
            mistake,
        })
    }
}

/// Returns the step number and the answer from `3. the question: 1 2`, `3) 1 2` or `Step 3: 1 2`.
fn parse_answer_line(line: &str) -> Option<(usize, &str)> {
    let line = line.trim();
    let line = ["Step ", "step "]
        .iter()
        .find_map(|word| line.strip_prefix(word))
        .unwrap_or(line);
    let (number, rest) = line.split_once(['.', ')', ':'])?;
    let answer = rest.rsplit(':').next()?.trim();
    (!answer.is_empty()).then_some((number.trim().parse().ok()?, answer))
}

impl Question {
    /// Whether `answer_text` has the expected number of values, each within `TOLERANCE`. Accepts a
    /// comma as a separator or as a decimal mark.
    fn is_correct_answer(&self, answer_text: &str) -> bool {
        let is_correct = |values: Vec<f64>| {
            let mut pairs = values.iter().zip(&self.answer);
            values.len() == self.answer.len()
                && pairs.all(|(actual, expected)| (actual - expected).abs() <= TOLERANCE)
        };
        let answer_text = answer_text.replace(['−', '–'], "-");
        match self.kind {
            AnswerKind::Neurons | AnswerKind::Bits => is_correct(
                answer_text
                    .chars()
                    .filter_map(|digit| digit.to_digit(10))
                    .map(f64::from)
                    .collect(),
            ),
            // A comma is either a separator or a decimal mark. Only one reading gives the expected
            // number of values.
            AnswerKind::Reals => [
                answer_text.clone(),
                answer_text.replace(", ", " ").replace(',', "."),
            ]
            .iter()
            .any(|text| is_correct(parse_numbers(text))),
        }
    }
}

/// Extracts the decimals and fractions in `text`. A malformed number becomes NaN, which matches no
/// answer.
fn parse_numbers(text: &str) -> Vec<f64> {
    let text = text.replace(" / ", "/");
    let words =
        text.split(|character: char| !character.is_ascii_digit() && !"-./".contains(character));
    let parse_fraction = |word: &str| {
        let word = word.trim_end_matches('.');
        let (numerator, denominator) = word.split_once('/').unwrap_or((word, "1"));
        numerator.parse().unwrap_or(f64::NAN) / denominator.parse().unwrap_or(f64::NAN)
    };
    words
        .filter(|word| word.contains(|character: char| character.is_ascii_digit()))
        .map(parse_fraction)
        .collect()
}
