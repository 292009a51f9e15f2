//! Memory operands: what follows `::`.

use bitflags::bitflags;
use strum::{EnumString, IntoStaticStr};

use super::{Spelling, Text, Type};

bitflags! {
    /// The words that say what kind of access it is.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct MemFlags: u8 {
        const LOAD = 1;
        const STORE = 1 << 1;
        const VOLATILE = 1 << 2;
        const NON_TEMPORAL = 1 << 3;
        const DEREFERENCEABLE = 1 << 4;
        const INVARIANT = 1 << 5;
    }
}

impl MemFlags {
    /// The word for each flag, in the order in which they are printed.
    pub const WORDS: [(&'static str, MemFlags); 6] = [
        ("volatile", MemFlags::VOLATILE),
        ("non-temporal", MemFlags::NON_TEMPORAL),
        ("dereferenceable", MemFlags::DEREFERENCEABLE),
        ("invariant", MemFlags::INVARIANT),
        ("load", MemFlags::LOAD),
        ("store", MemFlags::STORE),
    ];
}

/// The ordering of an atomic access, under the name that MIR gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs)]
pub enum Ordering {
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

/// One access to memory. Its texts belong to the instruction's function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MemOperand {
    /// What kind of access it is.
    pub flags: MemFlags,
    /// The target's own quoted flags, such as `"amdgpu-noclobber"`.
    pub target_flags: Text,
    /// `syncscope("..")`, whole.
    pub scope: Text,
    /// The ordering, if it is atomic.
    pub ordering: Option<Ordering>,
    /// The ordering of a compare-and-exchange that fails.
    pub failure_ordering: Option<Ordering>,
    /// What is read or written; [`Type::NONE`] for `unknown-size`.
    pub ty: Type,
    /// How the input wrote that type.
    pub spelling: Spelling,
    /// The object accessed, such as `%ir.p` or `%stack.0`; empty if it is unknown.
    pub base: Text,
    /// The bytes from `base` to the access.
    pub offset: i64,
    /// The alignment of `base` in bytes, a power of two.
    pub base_align: u64,
    /// The address space.
    pub address_space: u32,
    /// `!tbaa`, `!alias.scope`, `!noalias` and the like, without the leading comma. They hold for any part of it.
    pub aliasing: Text,
    /// `!range !N`, whole. It holds only for this very type.
    pub range: Text,
}

impl MemOperand {
    /// An access to an unknown object.
    pub fn new(flags: MemFlags, ty: Type, align_bytes: u64, address_space: u32) -> MemOperand {
        MemOperand {
            flags,
            target_flags: Text::EMPTY,
            scope: Text::EMPTY,
            ordering: None,
            failure_ordering: None,
            ty,
            spelling: Spelling::Scalar,
            base: Text::EMPTY,
            offset: 0,
            base_align: align_bytes,
            address_space,
            aliasing: Text::EMPTY,
            range: Text::EMPTY,
        }
    }

    /// The alignment of the access itself.
    pub fn align_bytes(&self) -> u64 {
        1 << (self.base_align | self.offset as u64).trailing_zeros().min(63)
    }

    /// The weakest ordering that covers both success and failure.
    pub fn merged_ordering(&self) -> Option<Ordering> {
        match (self.ordering, self.failure_ordering) {
            (Some(Ordering::Release), Some(Ordering::Acquire)) => Some(Ordering::AcqRel),
            (success, failure) => success.max(failure),
        }
    }

    /// Whether it is volatile or atomic, so that it must happen even if its result is unused.
    pub fn is_ordered(&self) -> bool {
        self.ordering.is_some() || self.flags.contains(MemFlags::VOLATILE)
    }

    /// The access of `ty` at `offset_bytes` into this one.
    pub fn part(&self, offset_bytes: u32, ty: Type) -> MemOperand {
        if (offset_bytes, ty) == (0, self.ty) {
            return *self;
        }
        let offset = self.offset.wrapping_add(offset_bytes.into());
        MemOperand { ty, spelling: Spelling::Scalar, offset, range: Text::EMPTY, ..*self }
    }
}
