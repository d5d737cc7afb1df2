//! Order-preserving parallel loops over coarse work items, such as chunks of rows or columns.
//!
//! Each call site of rayon's generic iterators compiles its own copy of the scheduler, about 6,000
//! lines of LLVM IR. These loops share one copy through a trait object. They allocate a slot per
//! item, so a loop over millions of cheap items should iterate over chunks.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::iter::ParallelIterator;

pub(crate) trait Parallel: IntoIterator<Item: Send> + Sized {
    /// Applies `function` to each item, with scratch state that `init` creates once per task.
    fn par_map_init<S, R: Send>(
        self,
        init: impl Fn() -> S + Sync,
        function: impl Fn(&mut S, Self::Item) -> R + Sync,
    ) -> Vec<R> {
        let items = self.into_iter();
        let mut slots = Vec::with_capacity(items.size_hint().0);
        for item in items {
            slots.push(Mutex::new((Some(item), None)));
        }
        run_tasks(slots.len(), &|range| {
            let mut state = init();
            for slot in &slots[range] {
                // Ranges are disjoint, so the lock is never contended.
                let (item, result) = &mut *slot.lock().unwrap_or_else(PoisonError::into_inner);
                if let Some(item) = item.take() {
                    *result = Some(function(&mut state, item));
                }
            }
        });
        let mut results = Vec::with_capacity(slots.len());
        for slot in slots {
            if let Ok((_, Some(result))) = slot.into_inner() {
                results.push(result);
            }
        }
        results
    }

    fn par_map<R: Send>(self, function: impl Fn(Self::Item) -> R + Sync) -> Vec<R> {
        self.par_map_init(|| (), |(), item| function(item))
    }

    fn par_for_each(self, function: impl Fn(Self::Item) + Sync) {
        self.par_map(function);
    }

    /// Returns the error of the first item that fails, on any number of threads. Items after a
    /// failed one are skipped.
    fn try_par_map_init<S, R: Send, E: Send>(
        self,
        init: impl Fn() -> S + Sync,
        function: impl Fn(&mut S, Self::Item) -> Result<R, E> + Sync,
    ) -> Result<Vec<R>, E> {
        let first_failure = AtomicUsize::new(usize::MAX);
        let items = self.into_iter().enumerate();
        let outcomes = items.par_map_init(init, |state, (index, item)| {
            if index > first_failure.load(Ordering::Relaxed) {
                return None;
            }
            let outcome = function(state, item);
            if outcome.is_err() {
                first_failure.fetch_min(index, Ordering::Relaxed);
            }
            Some(outcome)
        });
        let mut results = Vec::with_capacity(outcomes.len());
        for outcome in outcomes {
            let Some(outcome) = outcome else { break };
            results.push(outcome?);
        }
        Ok(results)
    }

    fn try_par_map<R: Send, E: Send>(
        self,
        function: impl Fn(Self::Item) -> Result<R, E> + Sync,
    ) -> Result<Vec<R>, E> {
        self.try_par_map_init(|| (), |(), item| function(item))
    }

    fn try_par_for_each<E: Send>(
        self,
        function: impl Fn(Self::Item) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        self.try_par_map(function).map(drop)
    }
}

impl<I: IntoIterator<Item: Send>> Parallel for I {}

/// Calls `task` on the thread pool with disjoint ranges that cover `0..item_count`.
fn run_tasks(item_count: usize, task: &(dyn Fn(Range<usize>) + Sync)) {
    let halve = |range: Range<usize>| {
        if range.len() < 2 {
            return (range, None);
        }
        let midpoint = range.start.midpoint(range.end);
        (range.start..midpoint, Some(midpoint..range.end))
    };
    rayon::iter::split(0..item_count, halve).for_each(task);
}

#[cfg(test)]
mod tests {
    use super::Parallel;

    #[test]
    fn par_map_preserves_order() {
        let expected = Vec::from_iter((0..1000).map(|index| index * 2));
        assert_eq!((0..1000).par_map(|index| index * 2), expected);
        assert_eq!((0..0).par_map(|index| index), [0; 0]);
    }

    #[test]
    fn try_par_map_returns_the_first_error() {
        let check = |index| {
            if index % 400 == 399 {
                Err(index)
            } else {
                Ok(index)
            }
        };
        assert_eq!((0..1000).try_par_map(check), Err(399));
        assert_eq!((0..3).try_par_map(check), Ok(vec![0, 1, 2]));
    }
}
