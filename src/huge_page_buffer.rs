//! Buffers as large as the input, backed by huge pages.
//!
//! Faulting in fresh memory one 4 kB page at a time takes longer than parsing its contents. Linux
//! often provides huge pages only after `madvise`, which a `Vec` cannot request.

use std::io;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

/// Smaller buffers gain nothing from huge pages.
const MIN_MAPPED_BYTES: usize = 4 << 20;

/// Items in a `Vec` or, if they are many, in an anonymous memory mapping.
#[derive(Debug)]
pub(crate) enum HugePageBuffer<T> {
    Heap(Vec<T>),
    Mapped {
        map: MmapMut,
        /// How many items are in use.
        len: usize,
    },
}

impl<T: Pod> HugePageBuffer<T> {
    /// Allocates `count` zeroed elements: on the heap below `MIN_MAPPED_BYTES`, or else in an
    /// anonymous memory map. Only a failed mapping returns an error.
    pub fn try_zeroed(count: usize) -> io::Result<Self> {
        if count * size_of::<T>() < MIN_MAPPED_BYTES {
            return Ok(Self::Heap(bytemuck::zeroed_vec(count)));
        }
        let map = MmapMut::map_anon(count * size_of::<T>())?;
        // If the advice fails, only speed is lost.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self::Mapped { map, len: count })
    }

    /// Falls back to the heap if mapping fails, which leaves out-of-memory handling to the
    /// allocator.
    pub fn zeroed(count: usize) -> Self {
        Self::try_zeroed(count).unwrap_or_else(|_| Self::Heap(bytemuck::zeroed_vec(count)))
    }

    /// The values of added items are unspecified.
    pub fn resize(&mut self, count: usize) -> io::Result<()> {
        match self {
            Self::Mapped { map, len } if count * size_of::<T>() <= map.len() => *len = count,
            _ => {
                let items = self.as_vec_mut();
                items.try_reserve(count.saturating_sub(items.len()))?;
                items.resize(count, T::zeroed());
            }
        }
        Ok(())
    }

    /// Shortens the buffer. A mapping is released only if that frees at least half of it.
    pub fn truncate(&mut self, count: usize) {
        match self {
            Self::Mapped { len, .. } if 2 * count > *len => *len = count,
            Self::Mapped { .. } => *self = Self::Heap(self[..count].to_vec()),
            Self::Heap(items) => {
                items.truncate(count);
                items.shrink_to_fit();
            }
        }
    }

    /// Keeps these rows of `row_length` items, which must be in ascending order, in place.
    pub fn retain_rows(&mut self, row_length: usize, rows: &[u32]) {
        let items = &mut **self;
        for (index, &row) in rows.iter().enumerate() {
            let start = row as usize * row_length;
            items.copy_within(start..start + row_length, index * row_length);
        }
        self.truncate(rows.len() * row_length);
    }

    /// Returns the items as a `Vec`, first copying them to the heap if they are mapped.
    #[inline]
    pub fn as_vec_mut(&mut self) -> &mut Vec<T> {
        match self {
            Self::Heap(items) => items,
            Self::Mapped { .. } => {
                *self = Self::Heap(self.to_vec());
                self.as_vec_mut()
            }
        }
    }
}

impl<T: Pod> Deref for HugePageBuffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Heap(items) => items,
            Self::Mapped { map, len } => bytemuck::cast_slice(&map[..len * size_of::<T>()]),
        }
    }
}

impl<T: Pod> DerefMut for HugePageBuffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Heap(items) => items,
            Self::Mapped { map, len } => {
                bytemuck::cast_slice_mut(&mut map[..*len * size_of::<T>()])
            }
        }
    }
}

impl<T: Pod> Clone for HugePageBuffer<T> {
    fn clone(&self) -> Self {
        if size_of_val(&**self) < MIN_MAPPED_BYTES {
            return Self::Heap(self.to_vec());
        }
        let mut copy = Self::zeroed(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl<T: Pod + PartialEq> PartialEq for HugePageBuffer<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}
