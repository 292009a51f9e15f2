//! What reading MIR needs to know about a target.

use super::{Flags, Opcode, Release};

/// The facts about a target that MIR text leaves unsaid.
pub trait Dialect {
    /// The width of `pN`.
    fn pointer_bits(&self, address_space: u32) -> u32;

    /// Which of [`Flags::PURE`], [`Flags::TERMINATOR`] and [`Flags::BARRIER`] hold for a target opcode.
    fn target_flags(&self, opcode_name: &str) -> Flags;

    /// The release of LLVM whose MIR is read and printed.
    fn release(&self) -> Release {
        Release::default()
    }

    /// Whether a name that starts with `G_` and is no [`Opcode`] is one of the target's own, and not a mistake.
    fn has_generic_opcode(&self, name: &str) -> bool {
        !self.target_flags(name).is_empty() || Opcode::closest_to(name).is_none()
    }
}

/// No target in particular: pointers of one width, and nothing known about target opcodes.
#[derive(Clone, Copy, Debug)]
pub struct PlainDialect {
    /// The width of every pointer.
    pub pointer_bits: u32,
}

impl Dialect for PlainDialect {
    fn pointer_bits(&self, _: u32) -> u32 {
        self.pointer_bits
    }

    fn target_flags(&self, _: &str) -> Flags {
        Flags::empty()
    }
}
