//! Queues key, mouse and paste events, and handles them in arrival order.

use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyEvent, KeyEventKind, KeyModifiers, MouseEventKind};

use super::app::{App, Effect};
use super::deferred_input::should_defer;
use crate::app::error::Result;
use crate::app::tui::action::Action;
use crate::app::tui::keybindings;
use crate::app::tui::state::{PendingSave, find_event_action};

/// How long a queued quit waits for earlier input to be handled.
const QUIT_TIMEOUT: Duration = Duration::from_millis(600);
/// How long Ctrl-C waits for a file write, which can block on a pipe with no reader.
const WRITE_TIMEOUT: Duration = Duration::from_secs(5);

impl App {
    /// Queues a terminal event, then handles all queued events that are ready.
    pub fn receive_input(&mut self, event: Event, now: Instant) {
        match event {
            Event::Key(key)
                if key.kind == KeyEventKind::Release || self.intercept_save_key(key, now) => {}
            Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved => {}
            Event::Key(_) | Event::Mouse(_) | Event::Paste(_) => self.input_queue.push(event, now),
            _ => {}
        }
        self.process_queued_input(now);
    }

    pub fn has_queued_input(&self) -> bool {
        !self.input_queue.is_empty()
    }

    /// Handles the keys that a pending save's notice offers (quit, cancel, pause) ahead of the
    /// queue. Returns whether `key` was consumed.
    fn intercept_save_key(&mut self, key: KeyEvent, now: Instant) -> bool {
        let Some(save) = self.save_status.current() else {
            return false;
        };
        if save.is_writing() || !save.was_notice_visible_at(now) || self.dialog.is_some() {
            return false;
        }
        match keybindings::find_action(key) {
            Some(Action::Quit) => self.effects.push(Effect::Quit),
            Some(Action::Close) => self.cancel_save(),
            Some(Action::PlayPause) => self.toggle_playback(),
            _ => return false,
        }
        true
    }

    /// Handles queued events until one must wait, showing any error in the status line. Requests an
    /// exit if a queued quit is overdue at `now`.
    pub(super) fn process_queued_input(&mut self, now: Instant) {
        self.sync_row_cursor();
        while let Some(event) = self.pop_ready_event() {
            self.messages.clear();
            if let Err(error) = self.handle_event(event) {
                self.messages.set_status(error);
            }
            self.sync_row_cursor();
        }
        if self.is_quit_overdue(now) {
            self.effects.push(Effect::Quit);
        }
    }

    /// Removes the oldest event, or returns `None` if there is none, effects are pending or it must
    /// be deferred. Skips the animation for a mouse event or any action except play/pause.
    fn pop_ready_event(&mut self) -> Option<Event> {
        // Input acts on the animation's final state, so skip the animation. Pause is the exception:
        // it stops at the current frame.
        let skips_animation = |event: &Event| {
            event.is_mouse()
                || find_event_action(event).is_some_and(|action| action != Action::PlayPause)
        };
        if self.input_queue.front().is_some_and(skips_animation) {
            self.skip_animation();
        }
        let event = self.input_queue.front()?;
        if !self.effects.is_empty() || should_defer(&self.view_model(), event) {
            return None;
        }
        self.input_queue.pop()
    }

    /// Whether a queued quit has timed out, so that a long computation cannot block quitting.
    fn is_quit_overdue(&self, now: Instant) -> bool {
        let save = self.save_status.current();
        let is_typing = self.dialog.is_some() || self.input_queue.has_prompt_key();
        let requested_at = if is_typing || save.is_some() {
            self.input_queue.first_interrupt_time()
        } else {
            self.input_queue.first_quit_time()
        };
        let timeout = if save.is_some_and(PendingSave::is_writing) {
            WRITE_TIMEOUT
        } else {
            QUIT_TIMEOUT
        };
        requested_at.is_some_and(|requested_at| now - requested_at > timeout)
            && self.worker_status.busy_duration(now) > QUIT_TIMEOUT
    }

    fn handle_event(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Key(key) => self.handle_key(key),
            Event::Mouse(mouse) => self.handle_mouse(mouse),
            Event::Paste(text) => self.handle_paste(&text),
            _ => Ok(()),
        }
    }

    /// An open dialog receives every key except bound Ctrl chords.
    fn handle_key(&mut self, key: KeyEvent) -> Result<()> {
        let is_chord = keybindings::typed_character(key).is_none()
            && key.modifiers.contains(KeyModifiers::CONTROL);
        match keybindings::find_action(key) {
            Some(action) if is_chord || self.dialog.is_none() => self.handle_action(action),
            _ => self.handle_dialog_key(key),
        }
    }
}
