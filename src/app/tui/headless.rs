//! Renders the explorer's screens without a terminal.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::action::NavDirection;
use super::engine::{Engine, Request};
use super::handlers::{App, InitialScreen};
use super::panes;
use crate::app::error::{Result, bail};
use crate::app::plot::{Canvas, Scene, svg};
use crate::app::state::State;
use crate::app::teaching::Lesson;
use crate::app::terminal::Capabilities;
use crate::settings::{Background, Settings, View};
use crate::{Progress, Watch};

/// Screen size for a lesson, small enough for its text to be readable on a phone.
const LESSON_SCREEN: Rect = Rect::new(0, 0, 84, 27);

/// Renders one screen for `state`.
pub(crate) fn render_screen(
    state: State,
    screen: Rect,
    capabilities: Capabilities,
    watch: &Watch,
) -> Result<Buffer> {
    let mut renderer =
        HeadlessRenderer::from_app(App::new(InitialScreen::State(state), screen, capabilities));
    renderer.run_engine(watch)?;
    Ok(panes::draw(&renderer.app.view_model()))
}

pub(crate) enum CapturedFrame {
    /// The plot alone, and a description of the last step.
    Plot(Arc<Scene>, String),
    Panes(Buffer),
}

/// Steps through a lesson and renders its slides.
pub(crate) struct HeadlessRenderer {
    app: App,
    engine: Engine,
}

impl HeadlessRenderer {
    fn from_app(app: App) -> Self {
        Self {
            app,
            engine: Engine::default(),
        }
    }

    /// Opens `lesson` at its first page, on a screen of size `LESSON_SCREEN` with a light
    /// background.
    pub fn new(lesson: Lesson) -> Self {
        let capabilities = Capabilities {
            background: Background::Light,
            ..Capabilities::ALL
        };
        Self::from_app(App::new(
            InitialScreen::Lesson(lesson, 1, Settings::new()),
            LESSON_SCREEN,
            capabilities,
        ))
    }

    pub fn next_slide(&mut self) {
        self.app.turn_page(NavDirection::Forward);
    }

    /// Renders one frame per `interval` of the slide's animation, then the final frame. A zero
    /// `interval` renders only the final frame.
    pub fn render_frames(
        &mut self,
        interval: Duration,
        watch: &Watch,
    ) -> Result<Vec<CapturedFrame>> {
        let mut now = Instant::now();
        let mut frames = Vec::new();
        if interval.is_zero() {
            self.app.skip_animation();
        }
        loop {
            frames.push(self.capture_frame(watch)?);
            if self.app.view_model().animation_progress.is_none() {
                return Ok(frames);
            }
            // The first tick only starts the clock.
            self.app.tick(now, Progress::default());
            now += interval;
            self.app.tick(now, Progress::default());
        }
    }

    /// Runs the engine, and returns a scene sized for SVG in the plot view, or otherwise the cells
    /// of the panes. Fails if the snapshot has an error.
    fn capture_frame(&mut self, watch: &Watch) -> Result<CapturedFrame> {
        self.run_engine(watch)?;
        let view_model = self.app.view_model();
        if let Some(error) = view_model
            .snapshot
            .and_then(|snapshot| snapshot.error.as_ref())
        {
            bail!("{}", error.message);
        }
        if let Some(request) = view_model
            .build_request()
            .filter(|_| view_model.view() == View::Plot)
        {
            let plot = Some(Canvas {
                is_presentation_mode: true,
                ..svg::CANVAS
            });
            if let Some(scene) = self
                .engine
                .build_snapshot(&Request { plot, ..request }, true, watch)?
                .scene
            {
                return Ok(CapturedFrame::Plot(
                    scene,
                    panes::format_plot_status(&view_model),
                ));
            }
        }
        let screen = panes::draw(&view_model);
        let body = view_model
            .layout()
            .map_or(screen.area, |layout| layout.body);
        let mut panes = Buffer::empty(Rect { y: 0, ..body });
        for (cell, position) in panes.content.iter_mut().zip(body.positions()) {
            *cell = screen[position].clone();
        }
        Ok(CapturedFrame::Panes(panes))
    }

    /// Runs the engine on this thread until the app's snapshot is current.
    fn run_engine(&mut self, watch: &Watch) -> Result<()> {
        /// The first snapshot sets the panes' content sizes, which can change the layout and so the
        /// request.
        const MAX_ROUNDS: usize = 3;
        for _ in 0..MAX_ROUNDS {
            let view_model = self.app.view_model();
            let Some(request) = view_model
                .build_request()
                .filter(|_| !view_model.is_snapshot_current())
            else {
                break;
            };
            self.engine.load_job(&request, watch, watch)?;
            self.engine.advance_run(&request, None, watch)?;
            self.engine.replay_log(&request, watch)?;
            self.app
                .receive_snapshot(self.engine.build_snapshot(&request, true, watch)?);
        }
        self.app.check_startup()
    }
}
