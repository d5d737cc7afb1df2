//! A FIFO queue of input events that are waiting for the engine.

use std::collections::VecDeque;
use std::time::Instant;

use crossterm::event::{Event, KeyModifiers};

use crate::app::tui::action::Action;
use crate::app::tui::keybindings;

#[derive(Default)]
pub(in crate::app::tui) struct InputQueue(VecDeque<QueuedEvent>);

struct QueuedEvent {
    event: Event,
    received_at: Instant,
}

pub(in crate::app::tui) fn find_event_action(event: &Event) -> Option<Action> {
    event.as_key_event().and_then(keybindings::find_action)
}

impl InputQueue {
    pub fn push(&mut self, event: Event, received_at: Instant) {
        self.0.push_back(QueuedEvent { event, received_at });
    }

    pub fn front(&self) -> Option<&Event> {
        self.0.front().map(|queued| &queued.event)
    }

    pub fn pop(&mut self) -> Option<Event> {
        self.0.pop_front().map(|queued| queued.event)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Whether a queued key leads to a prompt, which would treat the later keys as text.
    pub fn has_prompt_key(&self) -> bool {
        self.0.iter().any(|queued| {
            matches!(
                find_event_action(&queued.event),
                Some(
                    Action::OpenCommandPalette
                        | Action::SearchRows
                        | Action::Save
                        | Action::AddPage
                        | Action::RenameCluster
                )
            )
        })
    }

    /// When the first queued quit key was received.
    pub fn first_quit_time(&self) -> Option<Instant> {
        self.quit_events().next().map(|queued| queued.received_at)
    }

    /// When the first queued Ctrl-C was received.
    pub fn first_interrupt_time(&self) -> Option<Instant> {
        let is_chord = |event: &Event| {
            event
                .as_key_event()
                .is_some_and(|key| key.modifiers.contains(KeyModifiers::CONTROL))
        };
        self.quit_events()
            .find(|queued| is_chord(&queued.event))
            .map(|queued| queued.received_at)
    }

    fn quit_events(&self) -> impl Iterator<Item = &QueuedEvent> {
        self.0
            .iter()
            .filter(|queued| find_event_action(&queued.event) == Some(Action::Quit))
    }
}
