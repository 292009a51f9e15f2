//! Machine IR: types, opcodes and functions.

mod function;
mod instruction;
mod integer;
mod memory;
mod opcode;
mod types;

pub use function::{Block, BlockData, Function, Text, VReg, VRegData, WideInt};
pub use instruction::{Flags, Inst, InstData, Mask, Operand, Predicate, RegMarks};
pub use integer::{Int, low_ones, wrap_signed, wrap_unsigned};
pub use memory::{MemFlags, MemOperand, Ordering};
pub use opcode::{Opcode, Signature, Slot, Traits};
pub use types::{Spelling, Type};
