//! The engine, which responds to requests with snapshots. It owns the run, and is independent of
//! threads and terminals.

mod compare;
mod context;
mod cursor;
mod error;
mod executor;
mod hit_test;
mod interpolation;
mod pixels;
mod preview;
mod request;
mod row_list;
mod save;
mod snapshot;
mod som_view;
mod summary;
mod views;

pub(super) use cursor::{FRAME_CENTRE, HitResult, PlotCursor};
pub(super) use executor::Engine;
pub(super) use interpolation::{AnimationMode, AnimationProgress};
pub(super) use request::{Job, Request};
pub(super) use save::{ExportKind, SaveRequest};
pub(super) use snapshot::{
    Bitmap, Bitmaps, DatasetInfo, RunSnapshot, Snapshot, Subplot, ViewData, are_rgb_channels,
};
pub(super) use som_view::SomViewData;
pub(super) use summary::{ClusterHeadline, ResultSummary};
