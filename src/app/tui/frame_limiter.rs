//! Limits the frame rate and the output bandwidth. Frames are skipped on a slow connection; fitting
//! never waits for them.

use std::time::{Duration, Instant};

/// About one display refresh.
const MIN_FRAME_INTERVAL: Duration = Duration::from_millis(15);
const BASE_CELL_COUNT: f64 = 80.0 * 24.0;
/// Output limit at 80×24, which leaves headroom on a 256 kbit/s connection.
const BASE_BYTES_PER_SECOND: f64 = 24_000.0;
/// Bytes that may be written at once after an idle period.
const MAX_BURST_BYTES: f64 = 3000.0;

pub(super) struct FrameLimiter {
    is_remote: bool,
    last_frame_time: Option<Instant>,
    /// When all written bytes are estimated to have been transmitted.
    drained_at: Instant,
    bytes_per_second: f64,
}

impl FrameLimiter {
    pub fn new(is_remote: bool) -> Self {
        Self {
            is_remote,
            last_frame_time: None,
            drained_at: Instant::now(),
            bytes_per_second: BASE_BYTES_PER_SECOND,
        }
    }

    /// Records that a frame was written. A remote connection cannot always be detected (inside
    /// tmux, for example), so the base rate always applies at 80×24. A larger screen gets a higher
    /// rate unless it is known to be remote.
    pub fn record_frame(&mut self, byte_count: usize, cell_count: usize, now: Instant) {
        self.bytes_per_second = if self.is_remote {
            BASE_BYTES_PER_SECOND
        } else {
            BASE_BYTES_PER_SECOND * (cell_count as f64 / BASE_CELL_COUNT).max(1.0).powi(2)
        };
        self.drained_at = self.drained_at.max(now)
            + Duration::from_secs_f64(byte_count as f64 / self.bytes_per_second);
        if byte_count > 0 {
            self.last_frame_time = Some(now);
        }
    }

    /// The earliest time for a frame that responds to input, which is exempt from
    /// `MIN_FRAME_INTERVAL`.
    pub fn next_input_frame_time(&self) -> Instant {
        self.drained_at
            .checked_sub(Duration::from_secs_f64(
                MAX_BURST_BYTES / self.bytes_per_second,
            ))
            .unwrap_or(self.drained_at)
    }

    /// The earliest time for any other frame.
    pub fn next_frame_time(&self) -> Instant {
        let bandwidth_ready_at = self.next_input_frame_time();
        self.last_frame_time.map_or(bandwidth_ready_at, |last| {
            bandwidth_ready_at.max(last + MIN_FRAME_INTERVAL)
        })
    }
}
