//! A GlobalISel-style machine legalizer whose rules are data.
//!
//! Read a function with [`mir::MirFile`] or make one with [`mir::FunctionBuilder`], pick a [`rules::Subtarget`] of a
//! [`rules::Table`], and hand both to a [`legalize::Legalizer`]. `docs/library.md` is the guide.
//!
//! ```
//! use std::sync::Arc;
//!
//! use gisel::legalize::Legalizer;
//! use gisel::mir::{FunctionBuilder, Module, Opcode, Type};
//! use gisel::rules::{Subtarget, Table, TargetOptions};
//!
//! let options = TargetOptions { cpu: "gfx900".into(), ..TargetOptions::default() };
//! let subtarget = Arc::new(Subtarget::new(Table::load("amdgpu")?, &options)?);
//!
//! let mut builder = FunctionBuilder::new("store_s24");
//! let address = builder.read_register("vgpr0_vgpr1", subtarget.pointer(1));
//! let word = builder.read_register("vgpr2", Type::S32);
//! let value = builder.value(Opcode::G_TRUNC, Type::scalar(24), [word]);
//! builder.store(value, address, 4);
//! let mut function = builder.finish()?;
//!
//! Legalizer::new().legalize(&mut function, &Module::default(), &subtarget)?;
//! let stored = function.instructions().flat_map(|inst| function.memory(inst)).map(|access| access.ty);
//! assert_eq!(stored.collect::<Vec<_>>(), [Type::S16, Type::S8]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The default feature `cli` holds the command line and its dependencies.
#![warn(missing_docs)]

#[cfg(feature = "cli")]
mod cli;
// These two serve the program and its tests, and may change with any release.
#[doc(hidden)]
pub mod inspect;
pub mod legalize;
pub mod mir;
pub mod rules;
#[doc(hidden)]
pub mod semantics;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as run_program;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryGuide;
