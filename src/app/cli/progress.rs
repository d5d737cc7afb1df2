//! A progress bar on standard error.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::Watch;

/// Delay before the bar appears, so that it does not flash for short tasks.
const INITIAL_DELAY: Duration = Duration::from_millis(300);
/// Interval between redraws of the bar.
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
/// Number of positions on the bar: finer than the bar or its percentage can show.
const BAR_RESOLUTION: u64 = 1000;
const SPINNER: [&str; 6] = ["=    ", " =   ", "  =  ", "   = ", "    =", "     "];

/// Runs `work`, and shows a progress bar if standard error is a terminal and `work` takes longer
/// than `INITIAL_DELAY`.
pub(super) fn with_progress<T>(work: impl FnOnce(&Watch) -> T) -> T {
    let watch = Watch::default();
    if !io::stderr().is_terminal() {
        return work(&watch);
    }
    let (done_sender, done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let watch = &watch;
        // If the thread cannot be spawned, the work continues without a bar.
        let _ = thread::Builder::new()
            .spawn_scoped(scope, move || show_progress_until_done(&done, watch));
        let result = work(watch);
        drop(done_sender);
        result
    })
}

/// Redraws a progress bar until `done` receives a message or disconnects. Shows nothing if that
/// happens within `INITIAL_DELAY`.
fn show_progress_until_done(done: &Receiver<()>, watch: &Watch) {
    let is_running_after =
        |timeout: Duration| done.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout);
    if !is_running_after(INITIAL_DELAY) {
        return;
    }
    let bar = ProgressBar::new(BAR_RESOLUTION);
    redraw_bar(&bar, watch);
    while is_running_after(REDRAW_INTERVAL) {
        redraw_bar(&bar, watch);
    }
    bar.finish_and_clear();
}

/// Shows the current stage of `watch`, with a bar if the completed fraction is known and a spinner
/// otherwise.
fn redraw_bar(bar: &ProgressBar, watch: &Watch) {
    let progress = watch.progress();
    let template = match progress.share {
        Some(_) => "{msg:12} [{bar:30}] {percent}% {elapsed}",
        None => "{msg:12} [{spinner}] {elapsed}",
    };
    if let Ok(style) = ProgressStyle::with_template(template) {
        bar.set_style(style.progress_chars("=> ").tick_strings(&SPINNER));
    }
    bar.set_message(
        progress
            .stage
            .map(|stage| stage.to_string())
            .unwrap_or_default(),
    );
    bar.set_position((progress.share.unwrap_or(0.0) * BAR_RESOLUTION as f64) as u64);
    bar.tick();
}
