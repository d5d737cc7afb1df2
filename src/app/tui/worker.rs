//! Runs the engine on a background thread. The newest request supersedes the work in progress.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use super::engine::{Engine, Job, Request, SaveRequest, Snapshot};
use crate::app::error::Result;
use crate::{Progress, Watch};

/// How long the engine runs before it checks for a newer request.
const TIME_SLICE: Duration = Duration::from_millis(5);
/// Minimum time before the first interim snapshot of a run, and between later ones.
const INTERIM_SNAPSHOT_INTERVAL: Duration = Duration::from_millis(250);
/// Delay of the first interim snapshot after a preview, which is more informative and so stays
/// longer.
const INTERIM_DELAY_AFTER_PREVIEW: Duration = Duration::from_millis(750);
/// A result that took longer than this is sent immediately, and its log is replayed afterwards.
const SLOW_RUN_THRESHOLD: Duration = Duration::from_millis(25);
/// Minimum ratio of fitting time to the time spent on an interim snapshot, which limits those
/// snapshots to a fifth of the total.
const WORK_TO_SNAPSHOT_RATIO: u32 = 4;

pub(super) enum WorkerResponse {
    Snapshot(Box<Snapshot>),
    Saved(Result<String>),
}

struct WorkerMessage {
    request: Request,
    save_request: Option<SaveRequest>,
    watch: Watch,
    read_watch: Watch,
}

pub(super) struct Worker {
    sender: Sender<WorkerMessage>,
    last_request: Option<Request>,
    watch: Watch,
    read_watch: Watch,
}

/// What happens to the work in progress when only the position or the view has changed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PreemptionPolicy {
    /// The run exists, so cancelling loses little.
    Cancel,
    /// The run is still being set up, and the new request needs it too.
    Finish,
}

impl Worker {
    /// Starts the engine's thread, which calls `respond` with each snapshot and save result.
    pub fn spawn(respond: impl Fn(WorkerResponse) + Send + 'static) -> std::io::Result<Self> {
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            WorkerThread {
                engine: Engine::default(),
                receiver,
                next_message: None,
                last_snapshot: None,
                respond: &respond,
            }
            .process_messages();
        })?;
        Ok(Self {
            sender,
            last_request: None,
            watch: Watch::default(),
            read_watch: Watch::default(),
        })
    }

    /// Sends `request` to the engine, unless it equals the last request.
    pub fn submit_request(&mut self, request: Request, policy: PreemptionPolicy) {
        if self.last_request.as_ref() != Some(&request) {
            self.cancel_obsolete_work(&request, policy);
            self.send_message(request, None);
        }
    }

    pub fn submit_save(&mut self, request: Request, save_request: SaveRequest) {
        self.cancel_obsolete_work(&request, PreemptionPolicy::Finish);
        self.send_message(request, Some(save_request));
    }

    /// Cancels the fitting and reading that `request` makes obsolete.
    fn cancel_obsolete_work(&mut self, request: &Request, policy: PreemptionPolicy) {
        let Some(Request { state: old, .. }) = &self.last_request else {
            return;
        };
        let new = &request.state;
        let has_navigated =
            old.position != new.position || old.settings.view() != new.settings.view();
        if Job::from_state(old) != Job::from_state(new)
            || (has_navigated && policy == PreemptionPolicy::Cancel)
        {
            std::mem::take(&mut self.watch).cancel();
        }
        if old.source != new.source
            || (!old.source.is_pipe() && old.settings.reading != new.settings.reading)
        {
            std::mem::take(&mut self.read_watch).cancel();
        }
    }

    fn send_message(&mut self, request: Request, save_request: Option<SaveRequest>) {
        self.last_request = Some(request.clone());
        let message = WorkerMessage {
            request,
            save_request,
            watch: self.watch.clone(),
            read_watch: self.read_watch.clone(),
        };
        // Sending cannot fail, since the thread lives as long as the `Worker`.
        let _ = self.sender.send(message);
    }

    /// The progress of fitting if it has begun, and otherwise that of reading the table.
    pub fn progress(&self) -> Progress {
        let fit_progress = self.watch.progress();
        if fit_progress.stage.is_some() {
            fit_progress
        } else {
            self.read_watch.progress()
        }
    }
}

/// The state owned by the worker thread.
struct WorkerThread<'a> {
    engine: Engine,
    receiver: Receiver<WorkerMessage>,
    /// The message that superseded the last one.
    next_message: Option<WorkerMessage>,
    /// The last snapshot sent for the current message.
    last_snapshot: Option<Snapshot>,
    respond: &'a dyn Fn(WorkerResponse),
}

impl WorkerThread<'_> {
    /// Handles the newest request, followed by its save if it has one, until the `Worker` is
    /// dropped.
    fn process_messages(&mut self) {
        while let Some(message) = self.receive_newest_message() {
            // A cancellation error can be ignored, as it means that a newer message is coming.
            let result = self.process_request(&message);
            if let Some(save_request) = &message.save_request {
                let save_result = result.and_then(|()| {
                    self.engine
                        .save(&message.request, save_request, &message.watch)
                });
                (self.respond)(WorkerResponse::Saved(save_result));
            }
        }
    }

    /// Blocks until a message arrives, then skips to the newest one. A save is never skipped.
    fn receive_newest_message(&mut self) -> Option<WorkerMessage> {
        let mut message = self
            .next_message
            .take()
            .or_else(|| self.receiver.recv().ok())?;
        while message.save_request.is_none()
            && let Ok(newer) = self.receiver.try_recv()
        {
            message = newer;
        }
        Some(message)
    }

    /// Returns whether a newer message supersedes `message`, and stores it in `next_message`. A
    /// save is never superseded.
    fn poll_newer_message(&mut self, message: &WorkerMessage) -> bool {
        if message.save_request.is_none() {
            self.next_message = self.receiver.try_recv().ok();
        }
        self.next_message.is_some()
    }

    /// Runs the engine to the requested position, sending a preview, interim snapshots and the
    /// final snapshot.
    fn process_request(&mut self, message: &WorkerMessage) -> Result<()> {
        let WorkerMessage {
            request,
            watch,
            read_watch,
            ..
        } = message;
        // A plot cursor move is answered immediately from the last snapshot, even during a run.
        if let Some(snapshot) = self
            .last_snapshot
            .take()
            .and_then(|last_snapshot| last_snapshot.with_cursor_from(request))
        {
            let is_final = snapshot.is_final;
            self.send_snapshot(snapshot);
            if is_final {
                return Ok(());
            }
        }
        let started_at = Instant::now();
        let mut next_interim_time = started_at + INTERIM_SNAPSHOT_INTERVAL;
        if self.engine.load_job(request, watch, read_watch)?
            && message.save_request.is_none()
            && let Some(preview) = self.engine.build_preview(request, watch)?
        {
            self.send_snapshot(preview);
            next_interim_time = started_at + INTERIM_DELAY_AFTER_PREVIEW;
        }
        while !self
            .engine
            .advance_run(request, Some(Instant::now() + TIME_SLICE), watch)?
        {
            if self.poll_newer_message(message) {
                return Ok(());
            }
            let now = Instant::now();
            if now > next_interim_time {
                let interim_snapshot = self.engine.build_snapshot(request, false, watch)?;
                self.send_snapshot(interim_snapshot);
                next_interim_time = Instant::now()
                    + (WORK_TO_SNAPSHOT_RATIO * now.elapsed()).max(INTERIM_SNAPSHOT_INTERVAL);
            }
        }
        if started_at.elapsed() > SLOW_RUN_THRESHOLD {
            let without_log = self.engine.build_snapshot(request, true, watch)?;
            self.send_snapshot(without_log);
        }
        self.engine.replay_log(request, watch)?;
        let snapshot = self.engine.build_snapshot(request, true, watch)?;
        self.send_snapshot(Snapshot {
            is_final: true,
            ..snapshot
        });
        Ok(())
    }

    fn send_snapshot(&mut self, snapshot: Snapshot) {
        self.last_snapshot = Some(snapshot.clone());
        (self.respond)(WorkerResponse::Snapshot(Box::new(snapshot)));
    }
}
