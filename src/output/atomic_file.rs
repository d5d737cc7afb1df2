//! Atomic file replacement.
//!
//! The new content is written to an unnamed temporary file, so nothing is left behind however the
//! program ends. That file is then renamed over the target if no link or attribute would be lost,
//! and is otherwise copied into the target.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::{Builder, TempPath};

use crate::{Error, Result};

/// The prefix of the temporary file's name just before it is renamed.
const TEMPORARY_PREFIX: &str = ".alike-";

static COMMIT_LOCK: Mutex<()> = Mutex::new(());

/// Waits for any commit in progress, and blocks further ones while the guard lives. Call it before
/// exiting the process.
pub(crate) fn lock_commits() -> MutexGuard<'static, ()> {
    COMMIT_LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a write may replace a file that exists when it commits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Overwrite {
    Allowed,
    /// The write fails with [`map_io::ErrorKind::AlreadyExists`].
    Denied,
}

pub(super) struct AtomicFile {
    file: File,
    target: PathBuf,
    /// The file that is being replaced, if there is one.
    existing: Option<File>,
    /// Whether the temporary file is in the target's directory, which renaming requires.
    is_in_target_directory: bool,
}

impl AtomicFile {
    /// `display_path` is the target as the user named it, for error messages.
    pub fn create(target: PathBuf, display_path: &Path) -> Result<Self> {
        let existing = open_existing(&target)
            .map_err(Error::map_io(format!("write {}", display_path.display())))?;
        let directory = target.parent().unwrap_or(&target);
        let sibling = tempfile::tempfile_in(directory);
        let is_in_target_directory = sibling.is_ok();
        let file = match sibling {
            // An existing writable file can be overwritten even if its directory is read-only.
            Err(_) if existing.is_some() => tempfile::tempfile(),
            sibling => sibling,
        };
        let action = format!(
            "write in the directory {}, where {} would go",
            directory.display(),
            display_path.display()
        );
        Ok(Self {
            file: file.map_err(Error::map_io(action))?,
            target,
            existing,
            is_in_target_directory,
        })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Flushes the content to disk, and replaces the target with it.
    pub fn commit(self, policy: Overwrite) -> io::Result<()> {
        self.file.sync_data()?;
        let _commit_guard = lock_commits();
        if policy == Overwrite::Denied {
            return Ok(self
                .link_temporary_name()?
                .1
                .persist_noclobber(&self.target)?);
        }
        let Some(old) = &self.existing else {
            return Ok(self.link_temporary_name()?.1.persist(&self.target)?);
        };
        if self.is_in_target_directory && !has_links_or_attributes(old)? {
            let (temporary, temporary_path) = self.link_temporary_name()?;
            // Changing the owner may not be permitted, and a mounted file cannot be renamed over.
            if copy_owner_and_mode(&temporary, old).is_ok()
                && temporary_path.persist(&self.target).is_ok()
            {
                return Ok(());
            }
        }
        overwrite_in_place(old, &self.file)
    }

    /// Gives the content a hidden name in the target's directory. Dropping the `TempPath` removes
    /// that name.
    fn link_temporary_name(&self) -> io::Result<(File, TempPath)> {
        let directory = self.target.parent().unwrap_or(&self.target);
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{AtFlags, CWD, linkat};
            let source = format!(
                "/proc/self/fd/{}",
                std::os::fd::AsRawFd::as_raw_fd(&self.file)
            );
            let link = |name: &Path| {
                linkat(CWD, &source, CWD, name, AtFlags::SYMLINK_FOLLOW)?;
                self.file.try_clone()
            };
            if let Ok(linked) = Builder::new()
                .prefix(TEMPORARY_PREFIX)
                .make_in(directory, link)
            {
                return Ok(linked.into_parts());
            }
        }
        // Other systems, and some Linux file systems, cannot link an unnamed open file.
        let (copy, name) = Builder::new()
            .prefix(TEMPORARY_PREFIX)
            .make_in(directory, |name| File::create_new(name))?
            .into_parts();
        if let Some(old) = &self.existing {
            copy.set_permissions(old.metadata()?.permissions())?;
        }
        overwrite_in_place(&copy, &self.file)?;
        Ok((copy, name))
    }
}

/// Opens the target for writing if it exists, which is the only reliable permission check.
fn open_existing(target: &Path) -> io::Result<Option<File>> {
    match File::options().write(true).open(target) {
        // The system lets root write to any file, but the read-only flag is respected anyway.
        Ok(old) if old.metadata()?.permissions().readonly() => {
            Err(io::ErrorKind::PermissionDenied.into())
        }
        Ok(old) => Ok(Some(old)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// Whether the file has hard links, an ACL or other extended attributes, which a rename would lose.
#[cfg(unix)]
fn has_links_or_attributes(file: &File) -> io::Result<bool> {
    let has_hard_links = std::os::unix::fs::MetadataExt::nlink(&file.metadata()?) > 1;
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    if rustix::fs::flistxattr(file, &mut [0u8; 0]).is_ok_and(|length| length > 0) {
        return Ok(true);
    }
    Ok(has_hard_links)
}

#[cfg(not(unix))]
fn has_links_or_attributes(_: &File) -> io::Result<bool> {
    Ok(false)
}

fn copy_owner_and_mode(new: &File, old: &File) -> io::Result<()> {
    let old = old.metadata()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(new, Some(old.uid()), Some(old.gid()))?;
    }
    new.set_permissions(old.permissions())
}

/// Copies `new` into `old`. The part past the old end is written first, so that a full disk fails
/// while the old content is intact.
fn overwrite_in_place(mut old: &File, mut new: &File) -> io::Result<()> {
    let length = new.metadata()?.len();
    let old_length = old.seek(SeekFrom::End(0))?;
    new.seek(SeekFrom::Start(old_length))?;
    if let Err(error) = io::copy(&mut new, &mut old) {
        old.set_len(old_length)?;
        return Err(error);
    }
    old.rewind()?;
    new.rewind()?;
    io::copy(&mut new.take(old_length), &mut old)?;
    old.set_len(length)?;
    old.sync_data()
}
