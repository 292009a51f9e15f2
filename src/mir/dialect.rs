//! What reading MIR needs to know about a target.

use super::Flags;

/// The facts about a target that MIR text leaves unsaid.
pub trait Dialect {
    /// The width of `pN`.
    fn pointer_bits(&self, address_space: u32) -> u32;

    /// Which of [`Flags::PURE`], [`Flags::TERMINATOR`] and [`Flags::BARRIER`] hold for a target opcode.
    fn target_flags(&self, opcode_name: &str) -> Flags;
}

/// No target in particular: pointers of 64 bits, and nothing known about target opcodes.
#[derive(Clone, Copy, Debug, Default)]
pub struct PlainDialect;

impl Dialect for PlainDialect {
    fn pointer_bits(&self, _: u32) -> u32 {
        64
    }

    fn target_flags(&self, _: &str) -> Flags {
        Flags::empty()
    }
}
