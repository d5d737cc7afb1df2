//! Passes requests and responses between the app and the worker.

use std::io;
use std::ops::ControlFlow;

use super::handlers::{App, Effect, TerminalCommand};
use super::worker::{PreemptionPolicy, Worker, WorkerResponse};

/// Performs the app's pending effects, then sends its current request to the worker. Returns
/// `LineBreak` if the app quits.
pub(super) fn dispatch_requests(
    app: &mut App,
    worker: &mut Worker,
    mut run_terminal_command: impl FnMut(&mut App, TerminalCommand) -> io::Result<()>,
) -> io::Result<ControlFlow<()>> {
    for effect in app.take_effects() {
        match effect {
            Effect::Quit => return Ok(ControlFlow::Break(())),
            Effect::Terminal(command) => run_terminal_command(app, command)?,
            Effect::Save(save_request) => {
                if let Some(request) = app.view_model().build_request() {
                    worker.submit_save(request, save_request);
                }
            }
        }
    }
    let view_model = app.view_model();
    if let Some(request) = view_model.build_request() {
        let policy = if view_model.is_job_loaded() {
            PreemptionPolicy::Cancel
        } else {
            PreemptionPolicy::Finish
        };
        worker.submit_request(request, policy);
    }
    Ok(ControlFlow::Continue(()))
}

pub(super) fn deliver_response(app: &mut App, response: WorkerResponse) {
    match response {
        WorkerResponse::Snapshot(snapshot) => app.receive_snapshot(*snapshot),
        WorkerResponse::Saved(result) => app.finish_save(result),
    }
}
