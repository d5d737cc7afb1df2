//! A read-only view of the UI state and the engine's snapshot, with the values derived from them.
//! The panes render it, and the handlers query it.

use ratatui::layout::Rect;

use super::command_palette;
use super::command_palette::PaletteEntry;
use super::engine::{
    AnimationProgress, DatasetInfo, HitResult, Job, Request, ResultSummary, RunSnapshot, Snapshot,
    ViewData,
};
use super::layout::{
    Layout, LayoutConstraints, Pane, SidePaneSizes, ViewSize, create_canvas, strip_border,
};
use super::state::{
    Cursors, Dialog, LessonProgress, Messages, Playback, Prompt, PromptKind, SaveStatus,
};
use crate::Progress;
use crate::app::plot::{Canvas, Point2, Scene, Theme};
use crate::app::state::State;
use crate::app::teaching::{AnimationSpec, Slide, SlideKind};
use crate::app::terminal::Capabilities;
use crate::cluster::{Algorithm, ClusterNames};
use crate::numeric::find_first_max;
use crate::selection::Candidate;
use crate::settings::{Key, Settings, View};
use crate::table::Edit;
use crate::timeline::Position;

/// A longer caption would leave no space for the plot.
const MAX_CAPTION_LINES: usize = 12;
/// Each log line requires replaying a step, so the count is limited even in a very tall window.
const MAX_LOG_LINES: u16 = 300;

pub(super) struct ViewModel<'a> {
    pub state: &'a State,
    pub snapshot: Option<&'a Snapshot>,
    pub progress: Option<Progress>,
    pub screen: Rect,
    pub capabilities: Capabilities,
    pub cursors: &'a Cursors,
    pub dialog: Option<&'a Dialog>,
    pub messages: &'a Messages,
    pub lesson_progress: Option<&'a LessonProgress>,
    pub playback: &'a Playback,
    /// Set while part of the run is being animated.
    pub animation_progress: Option<AnimationProgress>,
    pub save_status: &'a SaveStatus,
    /// Whether a row or prototype is being dragged.
    pub is_dragging: bool,
}

/// Screen and layout queries.
impl ViewModel<'_> {
    pub fn theme(&self) -> Theme {
        Theme::new(self.capabilities, &self.state.settings)
    }

    /// False until an item is chosen from the start menu.
    pub fn has_open_table(&self) -> bool {
        !self.dialog.is_some_and(Dialog::is_start_menu)
    }

    pub fn view(&self) -> View {
        self.state.settings.view()
    }

    pub fn focus(&self) -> Pane {
        self.cursors.focus()
    }

    /// How much of the screen the open view occupies.
    pub fn view_size(&self) -> ViewSize {
        match self.view() {
            View::Plot => ViewSize::None,
            View::Sweep | View::Why | View::Odd => ViewSize::Side,
            View::Bitmaps | View::Network => ViewSize::Body,
            _ => ViewSize::Screen,
        }
    }

    /// Computes the areas of the panes and bars, or returns `None` if the screen is too small.
    pub fn layout(&self) -> Option<Layout> {
        let constraints = LayoutConstraints {
            view_size: self.view_size(),
            focus: self.focus(),
            is_maximised: self.cursors.is_maximised(),
            is_presenting: self.state.settings.is_presenting(),
            caption_line_count: self.compute_caption_height(),
            side_pane_sizes: SidePaneSizes {
                prototype_count: self
                    .run_snapshot()
                    .map_or(0, |run_snapshot| run_snapshot.network.len()),
                row_count: self
                    .dataset_info()
                    .map_or(0, |dataset_info| dataset_info.table.len()),
                row_width: self
                    .dataset_info()
                    .map_or(0, |dataset_info| dataset_info.display_width),
            },
        };
        Layout::new(self.screen, constraints)
    }

    /// Whether a lesson or presentation mode is active. The result summary is then hidden from the
    /// audience.
    pub fn is_teaching(&self) -> bool {
        self.lesson_progress.is_some() || self.state.settings.is_presenting()
    }

    /// Returns the palette entries that match a command prompt. Other prompts have none.
    pub fn search_palette(&self, prompt: &Prompt) -> Vec<PaletteEntry> {
        let columns = self
            .dataset_info()
            .map(|dataset_info| dataset_info.table.names())
            .unwrap_or_default();
        match prompt.kind() {
            PromptKind::Command => command_palette::search_entries(prompt.text(), &columns),
            _ => Vec::new(),
        }
    }

    /// Returns the height of the tallest caption among the page's slides, so that the plot does not
    /// move when an answer is revealed.
    fn compute_caption_height(&self) -> u16 {
        let Some(lesson_progress) = self.lesson_progress else {
            return 0;
        };
        let width = usize::from(self.screen.width).saturating_sub(2);
        let count_lines = |slide: &Slide| {
            let blocks = slide.content.0.iter();
            blocks
                .map(|block| {
                    self.theme()
                        .wrap_block(block, width, Default::default())
                        .len()
                })
                .sum()
        };
        let is_on_current_page = |slide: &&Slide| {
            slide.page == lesson_progress.slide().page && slide.kind == SlideKind::Plot
        };
        let longest = lesson_progress
            .lesson()
            .slides
            .iter()
            .filter(is_on_current_page)
            .map(count_lines)
            .max();
        longest.unwrap_or(0).min(MAX_CAPTION_LINES) as u16
    }

    /// The pane's area including its border, or `None` if it is hidden.
    pub fn pane_area(&self, pane: Pane) -> Option<Rect> {
        self.layout()?.find_pane_area(pane)
    }

    /// The pane's area without its border, which is empty if it is hidden.
    pub fn pane_inner_area(&self, pane: Pane) -> Rect {
        self.pane_area(pane).map(strip_border).unwrap_or_default()
    }
}

/// The request to the engine, and queries on its snapshot.
impl<'a> ViewModel<'a> {
    /// Builds the engine request for the current state and layout, or returns `None` on the start
    /// menu.
    pub fn build_request(&self) -> Option<Request> {
        if !self.has_open_table() {
            return None;
        }
        let layout = self.layout().unwrap_or_default();
        let log_lines = layout
            .find_pane_area(Pane::Log)
            .map_or(1, |area| area.height.saturating_sub(2).min(MAX_LOG_LINES));
        let needs_hit_test = self.focus() == Pane::Plot || self.cursors.is_awaiting_row();
        Some(Request {
            state: self.state.clone(),
            animation_progress: self.animation_progress,
            plot: layout.find_pane_area(Pane::Plot).map(|area| Canvas {
                is_presentation_mode: self.state.settings.is_presenting(),
                ..create_canvas(strip_border(area))
            }),
            // Manually placed prototypes restart the run at step 0, where no row has a label yet.
            previews_clusters: self.focus() == Pane::Plot
                && self.state.settings.is_set(Key::Start)
                && self.state.position == Position::Step(0),
            cursor: needs_hit_test.then(|| self.cursors.plot_cursor()),
            view_area: layout.find_pane_area(Pane::View).unwrap_or_default(),
            log_line_count: log_lines.into(),
            log_offset: self.cursors.log_offset(),
            needs_summary: !self.is_teaching(),
            colour_reset_count: self.lesson_progress.map_or(0, LessonProgress::visit_count),
        })
    }

    /// Whether the snapshot responds to the current request, even if the run has not yet reached
    /// the position. A preview does not count, because input cannot act on it.
    pub fn is_snapshot_current(&self) -> bool {
        self.build_request().is_none_or(|request| {
            self.snapshot
                .is_some_and(|snapshot| snapshot.request == request && !snapshot.is_preview)
        })
    }

    /// Whether the snapshot belongs to the current state's job, at any step.
    pub fn is_job_loaded(&self) -> bool {
        self.snapshot.is_some_and(|snapshot| {
            Job::from_state(&snapshot.request.state) == Job::from_state(self.state)
        })
    }

    /// Whether the snapshot is current and the run has reached the requested position.
    pub fn has_reached_position(&self) -> bool {
        self.is_snapshot_current()
            && self
                .snapshot
                .is_none_or(|snapshot| snapshot.has_reached_position)
    }

    pub fn is_busy(&self) -> bool {
        !self.has_reached_position() || self.save_status.current().is_some()
    }

    pub fn dataset_info(&self) -> Option<&'a DatasetInfo> {
        self.snapshot?.dataset_info.as_deref()
    }

    pub fn run_snapshot(&self) -> Option<&'a RunSnapshot> {
        self.snapshot?.run_snapshot.as_ref()
    }

    pub fn summary(&self) -> Option<&'a ResultSummary> {
        self.snapshot?.summary.as_deref()
    }

    pub fn cluster_names(&self) -> ClusterNames {
        self.state.settings.names.clone().unwrap_or_default()
    }

    /// Returns the feature indices in display order: best-separating first if a summary exists and
    /// there are more than `MAX_UNRANKED_FEATURES`.
    pub fn feature_order(&self) -> Vec<usize> {
        /// Up to this many features are easier to find in table order.
        const MAX_UNRANKED_FEATURES: usize = 3;
        let feature_count = self
            .dataset_info()
            .map_or(0, |dataset_info| dataset_info.features.len());
        match self.summary() {
            Some(summary) if feature_count > MAX_UNRANKED_FEATURES => {
                summary.feature_ranking.clone()
            }
            _ => (0..feature_count).collect(),
        }
    }

    /// Returns the rows of the outlier view: the outliers, then the excluded rows.
    pub fn list_outlier_rows(&self) -> Vec<usize> {
        let (Some(ViewData::Outliers(outliers)), Some(snapshot)) =
            (self.view_data(), self.snapshot)
        else {
            return Vec::new();
        };
        let excluded_rows = snapshot
            .request
            .state
            .settings
            .rows
            .excluded
            .iter()
            .flatten();
        outliers
            .oddest
            .iter()
            .map(|outlier| outlier.row - 1)
            .chain(excluded_rows.copied())
            .collect()
    }

    /// The row under the outlier view's cursor if that view is open, or else under the dataset
    /// cursor.
    pub fn selected_row(&self) -> Option<usize> {
        if self.view() != View::Odd {
            return self.find_row_on_line(self.cursors.row());
        }
        let rows = self.list_outlier_rows();
        rows.get(self.cursors.view_index()).or(rows.last()).copied()
    }

    pub fn scene(&self) -> Option<&'a Scene> {
        self.snapshot?.scene.as_deref()
    }

    /// The snapshot's view data, if it was computed for the view that is open now.
    pub fn view_data(&self) -> Option<&'a ViewData> {
        let snapshot = self.snapshot?;
        (snapshot.request.state.settings.view() == self.view()).then_some(&snapshot.view_data)
    }

    /// The number of rows in the dataset pane, after filtering.
    pub fn listed_row_count(&self) -> usize {
        match self
            .snapshot
            .and_then(|snapshot| snapshot.row_list.as_ref())
        {
            Some(row_list) => row_list.len(),
            None => self
                .dataset_info()
                .map_or(0, |dataset_info| dataset_info.table.len()),
        }
    }

    /// Returns the table row shown on `line` of the dataset pane.
    pub fn find_row_on_line(&self, line: usize) -> Option<usize> {
        if line >= self.listed_row_count() {
            return None;
        }
        let row_list = self.snapshot?.row_list.as_ref();
        Some(row_list.map_or(line, |row_list| row_list[line] as usize))
    }

    pub fn plot_cursor(&self) -> Point2 {
        self.cursors.plot_cursor().resolve_position(self.scene())
    }

    /// The scaled point under the plot's cursor.
    pub fn point_at_cursor(&self) -> Option<Vec<f64>> {
        let scene = self.scene()?;
        Some(
            scene
                .projection
                .unproject(scene.viewport.to_projection_coordinates(self.plot_cursor())),
        )
    }

    /// The engine's hit test result for the plot cursor.
    pub fn hit_result(&self) -> HitResult {
        self.snapshot
            .map(|snapshot| snapshot.hit_result)
            .unwrap_or_default()
    }
}

/// Settings queries.
impl ViewModel<'_> {
    /// The algorithm in the settings, or else the one that the engine chose, or else the default.
    pub fn algorithm(&self) -> Algorithm {
        let chosen_by_engine = self
            .run_snapshot()
            .map(|run_snapshot| run_snapshot.algorithm);
        self.state
            .settings
            .algorithm
            .or(chosen_by_engine)
            .unwrap_or_default()
    }

    /// Returns the state with the automatically selected algorithm and k made explicit.
    pub fn resolve_state(&self) -> State {
        let run_snapshot = self.run_snapshot().filter(|_| self.is_job_loaded());
        self.state
            .with_sweep_choice(run_snapshot.and_then(|run_snapshot| run_snapshot.sweep.as_deref()))
    }

    /// The parameters shown in the settings bar.
    pub fn parameters(&self) -> Vec<Key> {
        self.algorithm()
            .descriptor()
            .parameters
            .iter()
            .map(|&parameter| parameter.into())
            .collect()
    }

    /// The parameter that `+` and `-` change.
    pub fn selected_parameter(&self) -> Key {
        let parameters = self.parameters();
        self.cursors
            .parameter()
            .filter(|key| parameters.contains(key))
            .unwrap_or(parameters[0])
    }

    /// Returns each setting's explicit value, or else the value that the engine selected, or else
    /// its default.
    pub fn effective_settings(&self) -> Settings {
        let algorithm = self.algorithm();
        let mut settings = self.state.settings.clone();
        if let Some(run_snapshot) = self.run_snapshot()
            && self.is_job_loaded()
        {
            settings = settings.with_defaults(&run_snapshot.settings);
        }
        if let Some(grid) = settings.hyperparameters.grid
            && Key::Grid.applies_to(algorithm)
        {
            settings.hyperparameters.k = Some(grid.len());
        }
        settings.with_defaults(&Settings::from_algorithm_defaults(algorithm))
    }

    /// Returns the index of the sweep candidate nearest the current k or rho.
    pub fn find_nearest_candidate(&self, candidates: &[Candidate]) -> usize {
        let hyperparameters = self.effective_settings().hyperparameters;
        let negated_distance = |candidate: &Candidate| {
            let current = if candidate.rho.is_some() {
                hyperparameters.rho
            } else {
                hyperparameters.k.map(|k| k as f64)
            };
            -(candidate.parameter_value() - current.unwrap_or(0.0)).abs()
        };
        find_first_max(candidates.iter().map(negated_distance).enumerate())
            .map_or(0, |(index, _)| index)
    }
}

/// Lesson and edit queries.
impl<'a> ViewModel<'a> {
    /// The current slide, unless the state has diverged from it.
    pub fn slide(&self) -> Option<&'a Slide> {
        self.lesson_progress
            .map(LessonProgress::slide)
            .filter(|_| !self.has_diverged_from_lesson())
    }

    /// The current slide, if it shows text instead of a plot.
    pub fn text_slide(&self) -> Option<&'a Slide> {
        self.slide().filter(|slide| slide.kind != SlideKind::Plot)
    }

    pub fn is_on_animated_page(&self) -> bool {
        let animation = self.slide().and_then(|slide| slide.animation);
        animation.is_some_and(AnimationSpec::is_replayable)
    }

    /// Whether the state differs from the current slide's state.
    pub fn has_diverged_from_lesson(&self) -> bool {
        let displayed_step = self.run_snapshot().map(|run_snapshot| run_snapshot.step);
        self.lesson_progress.is_some_and(|lesson_progress| {
            !lesson_progress.matches_slide(self.state, displayed_step)
        })
    }

    /// Whether the slide asks a question, whose answer the screen must not reveal yet.
    pub fn is_question_slide(&self) -> bool {
        self.slide().is_some_and(|slide| slide.is_question)
    }

    /// Returns the edits made since the snapshot, or `None` if anything else has changed apart from
    /// the `ignored` settings.
    fn find_pending_edits(&self, ignored: &[Key]) -> Option<&'a [Edit]> {
        let snapshot_state = &self.snapshot?.request.state;
        let settings = &self.state.settings;
        let is_same = |key: &Key| {
            *key == Key::Edits
                || ignored.contains(key)
                || !settings.differs_from(&snapshot_state.settings, *key)
        };
        if snapshot_state.source != self.state.source || !Key::ALL.iter().all(is_same) {
            return None;
        }
        let applied_edits = snapshot_state.settings.edits.as_deref().unwrap_or_default();
        settings.edits.as_deref()?.strip_prefix(applied_edits)
    }

    /// Returns the number of rows added since the snapshot. Returns `None` if anything else has
    /// changed or the viewport may move, since plot coordinates would then change meaning.
    pub fn count_pending_rows(&self) -> Option<usize> {
        let added = self.find_pending_edits(&[])?;
        let settings = &self.state.settings;
        let is_viewport_stable = self.snapshot?.request.plot == self.build_request()?.plot
            && self.dataset_info()?.has_fixed_scale
            && settings.is_set(Key::Window)
            && !settings.is_set(Key::Plane);
        (is_viewport_stable && added.iter().all(|edit| matches!(edit, Edit::Add(_))))
            .then_some(added.len())
    }

    /// Maps `row`, an index after the pending deletions, to its index in the snapshot. Returns
    /// `None` if other changes are pending or there is no such row.
    pub fn map_to_snapshot_row(&self, row: usize) -> Option<usize> {
        let mut latest_first = self.find_pending_edits(&[Key::Window])?.iter().rev();
        let before = latest_first.try_fold(row, |row, edit| match edit {
            Edit::Delete(deleted) => Some(row + usize::from(*deleted <= row)),
            Edit::Add(_) | Edit::Move(..) => None,
        })?;
        (before < self.dataset_info()?.table.len()).then_some(before)
    }

    /// Returns the latest state with unsaved edits, even if the lesson has since moved to another
    /// page.
    pub fn find_unsaved_state(&self) -> Option<&'a State> {
        if self.has_unsaved_edits(self.state) {
            return Some(self.state);
        }
        self.lesson_progress?
            .last_unsaved_state()
            .filter(|state| self.has_unsaved_edits(state))
    }

    /// Whether `state` has edits that are neither saved nor part of the lesson.
    fn has_unsaved_edits(&self, state: &State) -> bool {
        let Some(edits) = &state.settings.edits else {
            return false;
        };
        !self.save_status.has_saved_edits(edits)
            && !self
                .lesson_progress
                .is_some_and(|lesson_progress| lesson_progress.has_scripted_edits(edits))
    }
}
