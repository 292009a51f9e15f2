//! The text of an input file. A large one is mapped, which saves a tenth of the time that legalizing it takes.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::path::Path;

use memmap2::{Mmap, MmapOptions};

/// Below this size, reading is as fast.
const MIN_MAPPED_BYTES: u64 = 1 << 18;

/// Valid UTF-8.
pub struct Contents(Storage);

enum Storage {
    Read(String),
    Mapped(Mmap),
}

impl Contents {
    pub fn of_file(path: &Path) -> io::Result<Contents> {
        let file = File::open(path)?;
        if file.metadata()?.len() < MIN_MAPPED_BYTES {
            return io::read_to_string(file).map(Contents::from);
        }
        // SAFETY: the file must not change meanwhile, as for `llc`. Our own output replaces a file and never edits it.
        let bytes = unsafe { MmapOptions::new().populate().map(&file) }?;
        match simdutf8::basic::from_utf8(&bytes) {
            Ok(_) => Ok(Contents(Storage::Mapped(bytes))),
            Err(_) => Err(io::Error::new(io::ErrorKind::InvalidData, "stream did not contain valid UTF-8")),
        }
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
            // SAFETY: `of_file` has checked these bytes.
            Storage::Mapped(bytes) => unsafe { std::str::from_utf8_unchecked(bytes) },
        }
    }
}
