//! The types of virtual registers: `s24`, `p1`, `<3 x s8>`, `<vscale x 2 x s32>`.

use std::fmt;

/// A scalar, a pointer, or a vector of either. Integers and floats of one width are the same type.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default)]
pub struct Type(u64);

const _: () = assert!(size_of::<Type>() == 8);

// From the low end: element bits, lanes (0 if not a vector), address space, and two flags.
const ELEMENT_BITS: u64 = (1 << 20) - 1;
const LANES_SHIFT: u32 = 20;
const LANES: u64 = ((1 << 18) - 1) << LANES_SHIFT;
const SPACE_SHIFT: u32 = 38;
const SPACE: u64 = ((1 << 24) - 1) << SPACE_SHIFT;
const POINTER: u64 = 1 << 62;
const SCALABLE: u64 = 1 << 63;

impl Type {
    /// The type of a register that has only a class. It has no bits.
    pub const NONE: Type = Type(0);
    /// `s0`, the type of a convergence token. It has no bits, and is neither a scalar nor a pointer.
    pub const TOKEN: Type = Type(1 << SPACE_SHIFT);
    /// `s1`
    pub const S1: Type = Type::scalar(1);
    /// `s8`
    pub const S8: Type = Type::scalar(8);
    /// `s16`
    pub const S16: Type = Type::scalar(16);
    /// `s32`
    pub const S32: Type = Type::scalar(32);
    /// `s64`
    pub const S64: Type = Type::scalar(64);

    /// The widest scalar that an input may hold.
    pub const MAX_SCALAR_BITS: u32 = 8192;
    /// The most lanes that a vector of the input may have.
    pub const MAX_LANES: u32 = 4096;
    /// The largest type, vectors included, that an input may hold.
    pub const MAX_BITS: u32 = 65536;
    /// The highest address space.
    pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

    /// `sN`
    pub const fn scalar(bits: u32) -> Type {
        Type(bits as u64 & ELEMENT_BITS)
    }

    /// `pN`, of the width that the target gives that address space.
    pub const fn pointer(address_space: u32, bits: u32) -> Type {
        Type(Type::scalar(bits).0 | ((address_space as u64) << SPACE_SHIFT) & SPACE | POINTER)
    }

    /// `<lanes x element>`, or the element itself for one lane.
    pub const fn vector(lanes: u32, element: Type) -> Type {
        if lanes == 1 { element.element() } else { Type(element.element().0 | ((lanes as u64) << LANES_SHIFT) & LANES) }
    }

    /// `<vscale x lanes x element>`
    pub const fn scalable(lanes: u32, element: Type) -> Type {
        Type(element.element().0 | ((lanes as u64) << LANES_SHIFT) & LANES | SCALABLE)
    }

    /// A number that tells this type from all others.
    pub(crate) const fn to_bits(self) -> u64 {
        self.0
    }

    pub(crate) const fn from_bits(bits: u64) -> Type {
        Type(bits)
    }

    /// Whether this is [`Type::NONE`].
    pub const fn is_none(self) -> bool {
        self.0 == 0
    }

    /// Whether this is `sN`.
    pub const fn is_scalar(self) -> bool {
        self.0 != 0 && self.0 & !ELEMENT_BITS == 0
    }

    /// Whether this is `pN`. A vector of pointers is not.
    pub const fn is_pointer(self) -> bool {
        self.0 & (POINTER | LANES) == POINTER
    }

    /// Whether this is a fixed or scalable vector.
    pub const fn is_vector(self) -> bool {
        self.0 & LANES != 0
    }

    /// Whether this is a scalable vector.
    pub const fn is_scalable(self) -> bool {
        self.0 & SCALABLE != 0
    }

    /// The address space of a pointer or of a vector's pointers.
    pub const fn address_space(self) -> Option<u32> {
        if self.0 & POINTER == 0 { None } else { Some(((self.0 & SPACE) >> SPACE_SHIFT) as u32) }
    }

    /// The number of lanes: 1 if this is no vector, and the minimum if it is scalable.
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { ((self.0 & LANES) >> LANES_SHIFT) as u32 } else { 1 }
    }

    /// The type of one lane, which is the type itself if it is no vector.
    pub const fn element(self) -> Type {
        Type(self.0 & !(LANES | SCALABLE))
    }

    /// The width of one lane.
    pub const fn element_bits(self) -> u32 {
        (self.0 & ELEMENT_BITS) as u32
    }

    /// The width of the whole, or the minimum if it is scalable.
    pub const fn bits(self) -> u32 {
        if self.is_vector() { self.element_bits().saturating_mul(self.lanes()) } else { self.element_bits() }
    }

    /// The bytes that the type takes in memory.
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// As many lanes of another element.
    pub const fn with_element(self, element: Type) -> Type {
        Type(self.0 & (LANES | SCALABLE) | element.element().0)
    }

    /// Another number of lanes of the same element.
    pub const fn with_lanes(self, lanes: u32) -> Type {
        if self.is_scalable() { Type::scalable(lanes, self) } else { Type::vector(lanes, self) }
    }

    /// The same shape, with scalars in the place of pointers.
    pub const fn to_integer(self) -> Type {
        Type(self.0 & !(POINTER | SPACE))
    }

    /// The scalar that is as wide as the whole.
    pub const fn to_scalar(self) -> Type {
        Type::scalar(self.bits())
    }

    /// The type for `bits` bits from `offset` on: some of the lanes if they are whole ones, and else a scalar.
    pub const fn part(self, offset: u32, bits: u32) -> Type {
        let lane_bits = self.element_bits();
        let is_lanes = (self.is_vector() || bits == lane_bits)
            && offset.is_multiple_of(lane_bits)
            && bits.is_multiple_of(lane_bits);
        if is_lanes { Type::vector(bits / lane_bits, self) } else { Type::scalar(bits) }
    }

    /// Writes the type as MIR spells it.
    pub fn write(self, spelling: Spelling, out: &mut impl fmt::Write) -> fmt::Result {
        let mut digits = itoa::Buffer::new();
        if self.is_vector() {
            out.write_str(if self.is_scalable() { "<vscale x " } else { "<" })?;
            out.write_str(digits.format(self.lanes()))?;
            out.write_str(" x ")?;
        }
        out.write_str(if self.address_space().is_some() { "p" } else { spelling.prefix() })?;
        out.write_str(digits.format(self.address_space().unwrap_or(self.element_bits())))?;
        if self.is_vector() { out.write_char('>') } else { Ok(()) }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_none() { out.write_str("_") } else { self.write(Spelling::Scalar, out) }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// The kind with which a scalar or a vector's element is written. Rules do not see it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Spelling {
    /// `s16`
    #[default]
    Scalar,
    /// `i16`
    Integer,
    /// `f16`
    Float,
    /// `bf16`
    BFloat,
}

impl Spelling {
    fn prefix(self) -> &'static str {
        match self {
            Spelling::Scalar => "s",
            Spelling::Integer => "i",
            Spelling::Float => "f",
            Spelling::BFloat => "bf",
        }
    }
}
