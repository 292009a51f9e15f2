//! The text of an input file. A large one can be mapped, which saves a tenth of the time that legalizing it takes.

use std::fs::{File, Metadata};
use std::io;
use std::ops::Deref;
use std::path::Path;

use memmap2::{Mmap, MmapOptions};

use super::signals::uninterrupted;

/// Below this size, reading is as fast.
const MIN_MAPPED_BYTES: u64 = 1 << 18;

const CHANGED: &str = "the file changed while it was being read";

/// Valid UTF-8.
pub struct Contents(Storage);

enum Storage {
    Read(String),
    Mapped(Mapping),
}

struct Mapping {
    bytes: Mmap,
    file: File,
    /// From before it was mapped.
    metadata: Metadata,
}

impl Contents {
    /// Nothing that comes of it may count before [`Contents::check_unchanged`] has passed.
    pub fn map(path: &Path) -> io::Result<Contents> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.len() < MIN_MAPPED_BYTES {
            return io::read_to_string(file).map(Contents::from);
        }
        // SAFETY: another program may change the file meanwhile, as under `llc`. Touching a page that it has cut off
        // ends in the handler of `signals`, and any other change is found before a result is kept.
        let mapping = Mapping { bytes: unsafe { MmapOptions::new().populate().map(&file) }?, file, metadata };
        let message = format!("error: cannot read {}: {CHANGED}\n", path.display());
        let start = mapping.bytes.as_ptr() as usize;
        uninterrupted(|watched| watched.mappings.push((start..start + mapping.bytes.len(), message)));
        match simdutf8::basic::from_utf8(&mapping.bytes) {
            Ok(_) => Ok(Contents(Storage::Mapped(mapping))),
            Err(_) => Err(io::Error::new(io::ErrorKind::InvalidData, "stream did not contain valid UTF-8")),
        }
    }

    /// Fails if the text may not have been the same all along.
    pub fn check_unchanged(&self) -> io::Result<()> {
        let Storage::Mapped(Mapping { file, metadata: old, .. }) = &self.0 else { return Ok(()) };
        let new = file.metadata()?;
        if (new.len(), new.modified()?) == (old.len(), old.modified()?) {
            Ok(())
        } else {
            Err(io::Error::other(CHANGED))
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        uninterrupted(|watched| watched.mappings.retain(|(at, _)| at.start != self.bytes.as_ptr() as usize));
    }
}

impl From<String> for Contents {
    fn from(text: String) -> Contents {
        Contents(Storage::Read(text))
    }
}

impl Deref for Contents {
    type Target = str;

    fn deref(&self) -> &str {
        match &self.0 {
            Storage::Read(text) => text,
            // SAFETY: `map` has checked these bytes.
            Storage::Mapped(mapping) => unsafe { std::str::from_utf8_unchecked(&mapping.bytes) },
        }
    }
}
