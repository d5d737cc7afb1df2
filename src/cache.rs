//! Single-entry caches, which recompute their value when the key changes.

use std::sync::{Arc, OnceLock, Weak};

pub(crate) struct Cached<K, V>(Option<(K, Arc<V>)>);

impl<K, V> Default for Cached<K, V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K: PartialEq, V> Cached<K, V> {
    /// Returns the cached value if its key equals `key`, and otherwise replaces it with the result
    /// of `compute`. An error leaves the cache empty.
    pub fn get_or_try_insert<E>(
        &mut self,
        key: K,
        compute: impl FnOnce() -> Result<V, E>,
    ) -> Result<Arc<V>, E> {
        // Drop the old value first, so that two large values are never held at once.
        let value = match self.0.take().filter(|(cached_key, _)| *cached_key == key) {
            Some((_, value)) => value,
            None => Arc::new(compute()?),
        };
        self.0 = Some((key, value.clone()));
        Ok(value)
    }
}

/// A cache key that compares an `Arc` by address, without keeping its value alive.
pub(crate) struct ArcKey<T>(Weak<T>);

impl<T> ArcKey<T> {
    pub fn new(value: &Arc<T>) -> Self {
        Self(Arc::downgrade(value))
    }
}

impl<T> PartialEq for ArcKey<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

/// Returns the cell's value, calling `compute` if it is empty.
///
/// Unlike `get_or_init`, this never blocks on another thread. `compute` may use rayon, where a
/// waiting thread could steal a job that requests the same cell, and deadlock.
pub(crate) fn get_or_try_init<T, E>(
    cell: &OnceLock<T>,
    compute: impl FnOnce() -> Result<T, E>,
) -> Result<&T, E> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = compute()?;
    Ok(cell.get_or_init(|| value))
}
