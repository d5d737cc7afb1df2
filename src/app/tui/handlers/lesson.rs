//! Handlers for lesson navigation: turning pages, and returning to a page after the user changed
//! its state.

use super::app::App;
use crate::app::error::{Result, bail};
use crate::app::teaching::Lesson;
use crate::app::tui::action::NavDirection;
use crate::app::tui::state::{Animation, Cursors, Dialog, LessonProgress, Menu};

impl App {
    pub(super) fn start_lesson(&mut self, lesson: Lesson, page: usize) {
        self.lesson_progress = Some(LessonProgress::new(lesson));
        self.go_to_page(page);
    }

    /// Shows the first slide of the 1-based `page`, and starts its animation.
    pub(super) fn go_to_page(&mut self, page: usize) {
        if let Some(lesson_progress) = &mut self.lesson_progress {
            lesson_progress.open_page(page);
        }
        self.return_to_page();
        self.start_page_animation();
    }

    /// Moves to the next or previous slide. If the user has changed the slide's state, going back
    /// restores that state instead.
    pub fn turn_page(&mut self, direction: NavDirection) {
        let has_diverged = self.view_model().has_diverged_from_lesson();
        let Some(lesson_progress) = &mut self.lesson_progress else {
            return;
        };
        match direction {
            NavDirection::Forward if lesson_progress.is_at_end() => {
                return self.messages.set_status("this is the last page");
            }
            NavDirection::Forward => lesson_progress.go_to_next_slide(),
            // If the user changed the page's state, going back first restores that page.
            NavDirection::Back if has_diverged => {}
            NavDirection::Back => lesson_progress.go_to_previous_slide(),
        }
        self.return_to_page();
        if direction == NavDirection::Forward {
            self.start_page_animation();
        }
    }

    /// Restores the current slide's state, and resets the undo history, playback and cursors.
    pub(super) fn return_to_page(&mut self) {
        let unsaved = self.view_model().find_unsaved_state().cloned();
        let Some(lesson_progress) = &mut self.lesson_progress else {
            return;
        };
        let page_state = lesson_progress.enter_slide(&self.history.state().settings, unsaved);
        self.history.reset_to_state(page_state);
        self.playback.pause();
        self.skip_animation();
        self.cursors = Cursors::default();
        self.enter_view();
    }

    pub(super) fn start_page_animation(&mut self) {
        self.animation = self
            .view_model()
            .slide()
            .and_then(|slide| slide.animation)
            .map(Animation::new);
    }

    pub fn skip_animation(&mut self) {
        self.animation = None;
    }

    pub(super) fn open_chapter_menu(&mut self) -> Result<()> {
        let has_chapters =
            |lesson_progress: &&LessonProgress| !lesson_progress.lesson().chapters.is_empty();
        let Some(lesson_progress) = self.lesson_progress.as_ref().filter(has_chapters) else {
            bail!("there are no chapters here; alike lesson lecture has them")
        };
        self.dialog = Some(Dialog::Menu(Menu::new_chapter_menu(
            lesson_progress.lesson(),
            lesson_progress.slide().page,
        )));
        Ok(())
    }
}
