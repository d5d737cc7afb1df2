//! A seek target within a run.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Position {
    Step(u64),
    End,
    /// The first end of an epoch after this step.
    EpochAfter(u64),
    /// The last end of an epoch before this step.
    EpochBefore(u64),
}

impl Position {
    pub fn step(self) -> Option<u64> {
        if let Self::Step(step) = self {
            Some(step)
        } else {
            None
        }
    }
}
