//! The open lesson and the current slide in it.

use crate::app::state::State;
use crate::app::teaching::{Lesson, Slide};
use crate::settings::{Key, Settings};
use crate::table::Edit;
use crate::timeline::Position;

pub(in crate::app::tui) struct LessonProgress {
    lesson: Lesson,
    slide_index: usize,
    /// How many times a slide has been entered.
    visit_count: u64,
    last_unsaved_state: Option<State>,
}

impl LessonProgress {
    pub fn new(lesson: Lesson) -> Self {
        Self {
            lesson,
            slide_index: 0,
            visit_count: 0,
            last_unsaved_state: None,
        }
    }

    pub fn lesson(&self) -> &Lesson {
        &self.lesson
    }

    pub fn slide(&self) -> &Slide {
        &self.lesson.slides[self.slide_index]
    }

    pub fn visit_count(&self) -> u64 {
        self.visit_count
    }

    /// The last state with unsaved manual edits that a page turn replaced.
    pub fn last_unsaved_state(&self) -> Option<&State> {
        self.last_unsaved_state.as_ref()
    }

    pub fn is_at_end(&self) -> bool {
        self.slide_index + 1 == self.lesson.slides.len()
    }

    /// Moves to the first slide of the 1-based `page`, or to the lesson's first slide if `page` is
    /// past the end.
    pub fn open_page(&mut self, page: usize) {
        let slides = &self.lesson.slides;
        self.slide_index = slides
            .iter()
            .position(|slide| slide.page >= page)
            .unwrap_or(0);
    }

    pub fn go_to_next_slide(&mut self) {
        if !self.is_at_end() {
            self.slide_index += 1;
        }
    }

    pub fn go_to_previous_slide(&mut self) {
        self.slide_index = self.slide_index.saturating_sub(1);
    }

    /// Records a visit and returns the slide's state, with the display settings taken from
    /// `current`.
    pub fn enter_slide(&mut self, current: &Settings, unsaved: Option<State>) -> State {
        self.visit_count += 1;
        self.last_unsaved_state = unsaved;
        let slide_state = self.slide().state.clone();
        let display_settings = current.filter_keys(|key| Key::TERMINAL_KEYS.contains(&key));
        let mut settings = display_settings.with_defaults(&slide_state.settings);
        settings.explorer.present.get_or_insert(true);
        State {
            settings,
            ..slide_state
        }
    }

    /// Whether `state`, whose run is at `displayed_step`, equals the slide's state apart from
    /// display settings.
    pub fn matches_slide(&self, state: &State, displayed_step: Option<u64>) -> bool {
        let slide_state = &self.slide().state;
        let is_same_position = match (slide_state.position, state.position) {
            // A page may refer to the end of the run by its step number.
            (Position::Step(page_step), Position::End) => {
                displayed_step.is_some_and(|last| page_step >= last)
            }
            (expected, actual) => expected == actual,
        };
        let without_display_settings = |state: &State| {
            state
                .settings
                .filter_keys(|key| !Key::TERMINAL_KEYS.contains(&key))
        };
        is_same_position && without_display_settings(slide_state) == without_display_settings(state)
    }

    /// Whether some slide of the lesson contains exactly these `edits`.
    pub fn has_scripted_edits(&self, edits: &[Edit]) -> bool {
        self.lesson
            .slides
            .iter()
            .any(|slide| slide.state.settings.edits.as_deref() == Some(edits))
    }
}
