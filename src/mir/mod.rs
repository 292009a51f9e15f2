//! Machine IR: types, opcodes and functions; reading, validating and printing them; and analyses.

mod builder;
mod cfg;
mod checkpoint;
mod cursor;
mod dialect;
mod errors;
mod facts;
#[allow(missing_docs, reason = "each flag is named after its word in MIR")]
mod flags;
mod float;
mod frame;
mod function;
mod header;
mod instruction;
mod integer;
mod liveness;
#[allow(missing_docs, reason = "each flag is named after its word in MIR")]
mod memory;
mod module;
mod opcode;
mod outline;
mod phis;
mod predicate;
mod print;
mod read;
mod scalar;
mod successors;
mod suggest;
mod types;
mod undo;
mod validate;

pub use builder::FunctionBuilder;
pub use cfg::{Dominators, predecessors, reverse_post_order};
pub(crate) use checkpoint::Checkpoint;
pub use cursor::Cursor;
pub use dialect::{Dialect, PlainDialect};
pub use errors::Errors;
pub use facts::Facts;
pub use flags::{Flags, RegMarks};
pub use function::{Block, BlockData, Function, Text, VReg, VRegData, WideInt};
pub use header::Header;
pub use instruction::{Inst, InstData, Mask, Operand};
pub use integer::{Int, low_ones, wrap_signed, wrap_unsigned};
pub(crate) use liveness::Liveness;
pub use liveness::remove_dead_code;
pub use memory::{MemFlags, MemOperand, Ordering};
pub use module::{Argument, Declaration, Global, Layout, Linkage, Module, Symbol};
pub use opcode::{Opcode, Position, Signature, Slot, Traits};
pub use phis::{Binding, Edge, PhiBindings};
pub use predicate::Predicate;
pub use print::LlcStyle;
pub use read::{Document, MirFile, ReadError, parse_type, run_line_pieces};
pub(crate) use suggest::suggestion;
pub use types::{Spelling, Type};
pub use validate::Invalid;
pub(crate) use validate::check_operation;
