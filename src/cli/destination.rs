//! Where `-o` leads, and how a file there is replaced: whole or not at all, and keeping its links, owner and mode.

use std::ffi::CString;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::signals::uninterrupted;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// How what has been written gets to its place. Dropped instead, it leaves that as it was.
pub enum Delivery {
    /// It is there already: a device, a pipe or a descriptor of the caller's cannot be replaced.
    Direct,
    /// A new file takes the name.
    Rename(Temporary, PathBuf),
    /// A new file would lack the other names or the owner of this one, so it gets the contents of a nameless one.
    Copy { draft: File, old: File },
}

/// What would be lost if the machine stopped just after a file was replaced.
#[derive(Clone, Copy, PartialEq)]
pub enum Worth {
    /// Nothing: the same command makes it again.
    Derived,
    /// Perhaps the only copy.
    Original,
}

/// The file to write to for `path`.
pub fn open(path: &Path) -> io::Result<(File, Delivery)> {
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        if let Some(inherited) = system::descriptor(&target) {
            return Ok((inherited?, Delivery::Direct));
        }
        let Ok(link) = fs::read_link(&target) else { break };
        target.set_file_name(link);
    }
    let old = match File::options().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return stage(target, None),
        old => old?,
    };
    let metadata = old.metadata()?;
    if !metadata.is_file() {
        return Ok((old, Delivery::Direct));
    }
    // Opening it does not tell the superuser so.
    if metadata.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
    }
    if !system::has_other_names(&metadata) {
        match stage(target, Some(&metadata)) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {}
            staged => return staged,
        }
    }
    let draft = tempfile::tempfile()?;
    Ok((draft.try_clone()?, Delivery::Copy { draft, old }))
}

/// A new file beside `target`, with the owner and the mode of the `old` one.
fn stage(target: PathBuf, old: Option<&Metadata>) -> io::Result<(File, Delivery)> {
    let (file, temporary) = Temporary::create_in(target.parent().unwrap_or(Path::new(".")))?;
    if let Some(old) = old {
        system::copy_owner(old, &file)?;
        file.set_permissions(old.permissions())?;
    }
    Ok((file, Delivery::Rename(temporary, target)))
}

impl Delivery {
    pub fn finish(self, worth: Worth) -> io::Result<()> {
        match self {
            Delivery::Direct => Ok(()),
            Delivery::Rename(temporary, target) if worth == Worth::Derived && exchange(&temporary.0, &target) => Ok(()),
            Delivery::Rename(temporary, target) => fs::rename(&temporary.0, target),
            Delivery::Copy { draft, old } => uninterrupted(|_| overwrite(&old, &draft)),
        }
    }
}

/// Swaps the names of two files. When a file is renamed over another instead, ext4 sends it to the disk at once, which
/// takes an eighth of a run.
#[cfg(target_os = "linux")]
fn exchange(one: &Path, other: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn exchange(_: &Path, _: &Path) -> bool {
    false
}

/// The part beyond the old end is written first, so that a full disk shows before anything is lost.
fn overwrite(mut old: &File, mut new: &File) -> io::Result<()> {
    let (old_bytes, new_bytes) = (old.metadata()?.len(), new.metadata()?.len());
    let mut copy = |start, bytes| {
        old.seek(SeekFrom::Start(start))?;
        new.seek(SeekFrom::Start(start))?;
        io::copy(&mut new.take(bytes), &mut old)
    };
    let grown = copy(old_bytes, new_bytes.saturating_sub(old_bytes));
    match grown {
        Ok(_) => copy(0, old_bytes).and_then(|_| old.set_len(new_bytes)),
        Err(error) => old.set_len(old_bytes).and(Err(error)),
    }
}

/// The name of a file that is removed when this is dropped, or when a signal ends the program.
pub struct Temporary(PathBuf);

impl Temporary {
    fn create_in(folder: &Path) -> io::Result<(File, Temporary)> {
        uninterrupted(|watched| {
            let created = tempfile::Builder::new().prefix(".gisel").make_in(folder, |path| File::create_new(path))?;
            let (file, path) = created.keep()?;
            watched.temporary_paths.extend(CString::new(path.as_os_str().as_encoded_bytes()));
            Ok((file, Temporary(path)))
        })
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        uninterrupted(|watched| {
            // It is gone already if it has been renamed.
            _ = fs::remove_file(&self.0);
            watched.temporary_paths.retain(|path| path.as_bytes() != self.0.as_os_str().as_encoded_bytes());
        });
    }
}

#[cfg(unix)]
mod system {
    use std::os::fd::BorrowedFd;
    use std::os::unix::fs::{MetadataExt, fchown};

    use super::{File, Metadata, Path, io};

    /// The descriptor that `/dev/fd/N` stands for. Opening that name anew would lose its position, and the `>>`.
    pub fn descriptor(path: &Path) -> Option<io::Result<File>> {
        let number: u16 = path.file_name()?.to_str()?.parse().ok()?;
        let is_descriptor = path.parent()?.canonicalize().ok()? == Path::new("/dev/fd").canonicalize().ok()?;
        // SAFETY: it is only duplicated, which fails if it is not open.
        is_descriptor.then(|| unsafe { BorrowedFd::borrow_raw(number.into()) }.try_clone_to_owned().map(File::from))
    }

    pub fn has_other_names(metadata: &Metadata) -> bool {
        metadata.nlink() > 1
    }

    pub fn copy_owner(old: &Metadata, file: &File) -> io::Result<()> {
        let new = file.metadata()?;
        if (new.uid(), new.gid()) == (old.uid(), old.gid()) {
            Ok(())
        } else {
            fchown(file, Some(old.uid()), Some(old.gid()))
        }
    }
}

#[cfg(not(unix))]
mod system {
    use super::{File, Metadata, Path, io};

    pub fn descriptor(_: &Path) -> Option<io::Result<File>> {
        None
    }

    pub fn has_other_names(_: &Metadata) -> bool {
        false
    }

    pub fn copy_owner(_: &Metadata, _: &File) -> io::Result<()> {
        Ok(())
    }
}
