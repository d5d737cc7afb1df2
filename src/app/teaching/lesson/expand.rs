//! Expands the pages of a lesson file into slides, one per click.

use std::time::Duration;

use toml::{Spanned, Value};

use super::field_parser::FieldParser;
use super::format::Page;
use super::rich_text::RichText;
use super::slides::{AnimationSpec, Slide, SlideKind};
use crate::app::error::{Result, bail};
use crate::app::state::State;
use crate::settings::{Key, Settings};
use crate::table::Source;
use crate::timeline::Position;

/// Maximum number of clicks that `every` may generate on one page.
const MAX_CLICKS_PER_PAGE: u64 = 200;
const MAX_PLAY_DURATION: Duration = Duration::from_secs(600);

pub(super) struct SlideBuilder<'a> {
    parser: &'a FieldParser<'a>,
    parse_caption: fn(&str) -> RichText,
    /// A page inherits the data and settings of the previous page, unless it sets its own.
    source: Option<Source>,
    settings: Settings,
}

impl<'a> SlideBuilder<'a> {
    pub fn new(parser: &'a FieldParser<'a>, parse_caption: fn(&str) -> RichText) -> Self {
        Self {
            parser,
            parse_caption,
            source: None,
            settings: Settings::new(),
        }
    }

    pub fn build_slides(mut self, pages: &[Spanned<Page>]) -> Result<Vec<Slide>> {
        let mut slides = Vec::new();
        for (page_number, page) in (1..).zip(pages) {
            let offset = page.span().start;
            let page = page.get_ref();
            self.update_inherited_fields(page)?;
            if let Some(conflict) = find_field_conflict(page) {
                bail!("{}: {conflict}", self.parser.format_location(offset));
            }
            match (&page.text, &self.source) {
                (Some(text), _) => {
                    slides.extend(build_text_slides(page_number, text, page.answer.as_deref()))
                }
                (None, Some(source)) => {
                    slides.extend(self.build_plot_slides(page_number, page, source)?)
                }
                (None, None) => bail!(
                    "{}: the first page needs data, such as data = \"sample:iris\"",
                    self.parser.format_location(offset)
                ),
            }
        }
        Ok(slides)
    }

    /// Stores the page's `data` and `settings`, if present, for this and later pages.
    fn update_inherited_fields(&mut self, page: &Page) -> Result<()> {
        let parser = self.parser;
        if let Some(source) =
            parser.parse_field(&page.data, |data| parser.resolve_source(&data.into()))?
        {
            self.source = Some(source);
        }
        let page_settings = parser.parse_field(&page.settings, |flags| {
            parser.parse_settings(flags, &Settings::new())
        })?;
        if let Some(settings) = page_settings {
            self.settings = settings;
        }
        Ok(())
    }

    /// Expands a plot page into a series of steps if it has `every`, a question and its answer if
    /// it has `answer`, or else one slide.
    fn build_plot_slides(
        &self,
        page_number: usize,
        page: &Page,
        source: &Source,
    ) -> Result<Vec<Slide>> {
        let parser = self.parser;
        let slide = Slide {
            page: page_number,
            content: (self.parse_caption)(page.caption.as_deref().unwrap_or_default()),
            kind: SlideKind::Plot,
            state: self.build_initial_state(page, source)?,
            animation: None,
            is_question: page.answer.is_some(),
        };
        let duration = parser.parse_field(&page.play, parse_duration)?;
        let make_animation = |start_step: u64| {
            duration.map(|duration| AnimationSpec {
                start_step,
                duration,
            })
        };
        let from = page.from.unwrap_or(0);
        if let Some(slides) = parser.parse_field(&page.every, |&every| {
            build_stepped_slides(&slide, from, every)
        })? {
            return Ok(slides);
        }
        let Some(answer) = &page.answer else {
            return Ok(vec![Slide {
                animation: make_animation(from),
                ..slide
            }]);
        };
        let state = self.build_answer_state(page, &slide.state)?;
        let question_step = slide.state.position.step().unwrap_or(0);
        let changes_position = state.position != slide.state.position;
        let answer = Slide {
            content: (self.parse_caption)(answer),
            animation: make_animation(page.from.unwrap_or(question_step)).or_else(|| {
                let is_next_step =
                    changes_position && state.position == Position::Step(question_step + 1);
                is_next_step.then(|| AnimationSpec::short_transition(question_step))
            }),
            state,
            is_question: false,
            ..slide.clone()
        };
        Ok(vec![slide, answer])
    }

    /// Builds the state that a page shows before any answer.
    fn build_initial_state(&self, page: &Page, source: &Source) -> Result<State> {
        let parser = self.parser;
        let overridden_settings = parser.parse_field(&page.with, |flags| {
            parser.parse_settings(flags, &self.settings)
        })?;
        let settings = overridden_settings.unwrap_or_else(|| self.settings.clone());
        let with_view = parser.parse_field(&page.view, |view| {
            Ok(settings.clone().with(Key::View, view)?)
        })?;
        Ok(State {
            source: source.clone(),
            settings: with_view.unwrap_or(settings),
            position: parser
                .parse_field(&page.step, parse_position)?
                .unwrap_or(Position::End),
        })
    }

    /// Returns `question` with the page's `answer_with` flags and `answer_step` applied.
    fn build_answer_state(&self, page: &Page, question: &State) -> Result<State> {
        let parser = self.parser;
        let settings = parser.parse_field(&page.answer_with, |flags| {
            parser.parse_settings(flags, &question.settings)
        })?;
        Ok(State {
            source: question.source.clone(),
            settings: settings.unwrap_or_else(|| question.settings.clone()),
            position: parser
                .parse_field(&page.answer_step, parse_position)?
                .unwrap_or(question.position),
        })
    }
}

/// Returns an error message if the page has an invalid combination of fields.
fn find_field_conflict(page: &Page) -> Option<&'static str> {
    let is_animated = page.play.is_some() || page.every.is_some();
    let has_answer_options = page.answer_step.is_some() || page.answer_with.is_some();
    let has_plot_options = page.with.is_some() || page.step.is_some() || page.view.is_some();
    let conflicts = [
        (
            page.caption.is_some() == page.text.is_some(),
            "a page needs either a caption or a text",
        ),
        (
            page.text.is_some() && (has_plot_options || has_answer_options || is_animated),
            "a page with a text has no plot; give it a caption instead",
        ),
        (
            has_answer_options && page.answer.is_none(),
            "this page has answer-step or answer-with, but no answer",
        ),
        (
            page.from.is_some() && !is_animated,
            "this page has from, but neither play nor every",
        ),
        (
            page.every.is_some() && (page.play.is_some() || page.answer.is_some()),
            "a page with every can have neither play nor an answer",
        ),
    ];
    conflicts
        .into_iter()
        .find_map(|(applies, conflict)| applies.then_some(conflict))
}

/// Builds one slide for `text`, and a second that also reveals `answer` if there is one.
fn build_text_slides(page: usize, text: &str, answer: Option<&str>) -> Vec<Slide> {
    let mut content = RichText::from_markdown(text);
    let question_block_count = content.0.len();
    content
        .0
        .extend(RichText::from_markdown(answer.unwrap_or_default()).0);
    let mut block_counts = vec![question_block_count, content.0.len()];
    block_counts.dedup();
    let build_slide = |visible_block_count: usize| Slide {
        page,
        content: content.clone(),
        kind: SlideKind::Text {
            visible_block_count,
        },
        state: State {
            source: Source::canvas(),
            settings: Settings::new(),
            position: Position::End,
        },
        animation: None,
        is_question: visible_block_count < content.0.len(),
    };
    block_counts.into_iter().map(build_slide).collect()
}

/// Builds one slide per `every` steps, from step `from` up to the step of `last`.
fn build_stepped_slides(last: &Slide, from: u64, every: u64) -> Result<Vec<Slide>> {
    let Some(to) = last.state.position.step().filter(|&to| to >= from) else {
        bail!("every needs a step to go to, as a number that is not below from")
    };
    if every == 0 || (to - from) / every > MAX_CLICKS_PER_PAGE {
        bail!("every must be at least 1, and make at most {MAX_CLICKS_PER_PAGE} clicks");
    }
    let mut slides = Vec::new();
    let mut previous_step = None;
    for step in (from..to).step_by(every as usize).chain([to]) {
        let mut slide = last.clone();
        slide.state.position = Position::Step(step);
        slide.animation = previous_step
            .replace(step)
            .map(AnimationSpec::short_transition);
        slides.push(slide);
    }
    Ok(slides)
}

/// Parses the `play` field, which must be above 0 and at most `MAX_PLAY_DURATION`.
fn parse_duration(seconds: &f64) -> Result<Duration> {
    match Duration::try_from_secs_f64(*seconds) {
        Ok(duration) if !duration.is_zero() && duration <= MAX_PLAY_DURATION => Ok(duration),
        _ => bail!(
            "play is a number of seconds, above 0 and at most {}",
            MAX_PLAY_DURATION.as_secs()
        ),
    }
}

/// Parses a non-negative step number or the string `end`.
fn parse_position(step: &Value) -> Result<Position> {
    match step {
        Value::Integer(step @ 0..) => Ok(Position::Step(*step as u64)),
        Value::String(word) if word == "end" => Ok(Position::End),
        _ => bail!("a step is an integer from 0 up, or \"end\""),
    }
}
