//! The tables in `rules/`, which the build script has compiled.

use super::compile::Library;

/// Bytes with the alignment that an archive needs.
#[repr(C, align(16))]
pub struct Aligned<Bytes: ?Sized>(pub Bytes);

/// The archive of each table, by name.
pub static COMPILED: &[(&str, &Aligned<[u8]>)] = include!(concat!(env!("OUT_DIR"), "/compiled.rs"));

/// Their files, for the tables that extend them.
pub static SOURCES: Library<'static> = include!(concat!(env!("OUT_DIR"), "/sources.rs"));
