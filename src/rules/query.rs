//! The question that the legalizer puts to a table, and the answer.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::program::{BFLOAT_RULES, RuleId};
use super::stop::Stop;
use super::value::{Action, Value};
use crate::mir::{MemFlags, MemOperand, Opcode, Ordering, Predicate, Slot, Type, VReg};

/// A list of rules in a table: an opcode's, an intrinsic's, or those for `bf16` arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RuleSet(pub(super) u16);

impl RuleSet {
    /// The rules for floating-point instructions on `bf16`.
    pub const BFLOAT: RuleSet = RuleSet(BFLOAT_RULES as u16);

    /// The rules of an opcode.
    pub fn of(opcode: Opcode) -> RuleSet {
        RuleSet(opcode as u16)
    }
}

/// What rules see of a memory operand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// What is read or written; [`Type::NONE`] if there is no memory operand.
    pub ty: Type,
    /// The alignment is `1 << log2_align_bytes` bytes.
    pub log2_align_bytes: u8,
    /// Whether it has an ordering.
    pub is_atomic: bool,
    /// That ordering, over success and failure.
    pub ordering: Option<Ordering>,
    /// Whether it is volatile.
    pub is_volatile: bool,
}

impl From<&MemOperand> for Access {
    fn from(memory: &MemOperand) -> Access {
        Access {
            ty: memory.ty,
            log2_align_bytes: memory.align_bytes().trailing_zeros() as u8,
            is_atomic: memory.ordering.is_some(),
            ordering: memory.merged_ordering(),
            is_volatile: memory.flags.contains(MemFlags::VOLATILE),
        }
    }
}

/// Everything about an instruction that a rule may depend on.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Query {
    /// The opcode.
    pub opcode: Opcode,
    /// The rules to ask.
    pub rules: RuleSet,
    /// The comparison's predicate.
    pub predicate: Option<Predicate>,
    /// The type at each type index; [`Type::NONE`] past the last.
    pub types: [Type; Opcode::MAX_TYPES],
    /// The first memory operand.
    pub access: Access,
    /// The first immediate, or 0.
    pub immediate: i64,
}

/// Field by field, since comparing the array whole would keep a query from living in registers.
impl PartialEq for Query {
    #[inline(always)]
    fn eq(&self, other: &Query) -> bool {
        let ([a, b, c], [x, y, z]) = (self.types, other.types);
        (self.opcode, self.rules, self.predicate, self.immediate)
            == (other.opcode, other.rules, other.predicate, other.immediate)
            && (a, b, c, self.access) == (x, y, z, other.access)
    }
}

impl Hash for Query {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.folded().hash(hasher);
    }
}

impl Query {
    #[inline(always)]
    fn folded(&self) -> (u64, u64) {
        let [first, second, third] = self.types;
        let small = u64::from(self.rules.0) << 16 | self.predicate.map_or(0, |it| it as u64) << 8;
        (
            first.to_bits() ^ second.to_bits().rotate_left(10) ^ third.to_bits().rotate_left(50),
            self.access.ty.to_bits()
                ^ (small | u64::from(self.access.log2_align_bytes)) << 32
                ^ (self.immediate as u64) << 12,
        )
    }

    /// A hash that is quick rather than strong.
    #[inline(always)]
    pub(crate) fn fingerprint(&self) -> u8 {
        let (types, rest) = self.folded();
        ((types ^ rest.rotate_left(47)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as u8
    }

    /// The query for an instruction with no memory operand, predicate or immediate.
    #[inline]
    pub fn new(opcode: Opcode, types: &[Type]) -> Query {
        let types = std::array::from_fn(|index| types.get(index).copied().unwrap_or_default());
        Query { opcode, rules: RuleSet::of(opcode), predicate: None, types, access: Access::default(), immediate: 0 }
    }

    /// The type that a type, a type index or a register stands for.
    #[inline]
    pub(crate) fn type_in(&self, value: &Value, type_of: impl FnOnce(VReg) -> Type) -> Result<Type, Stop> {
        match value {
            Value::Type(ty) => Ok(*ty),
            Value::Reg(reg) => Ok(type_of(*reg)),
            Value::Int(_) => self.type_index(value).map(|index| self.types[index]),
            _ => value.planned_type().ok_or_else(|| value.expected("a type, a type index or a register")),
        }
    }

    #[inline]
    pub(super) fn type_index(&self, value: &Value) -> Result<usize, Stop> {
        let exists =
            |index: &usize| self.types.get(*index).is_some_and(|ty| !ty.is_none() || self.opcode.is_intrinsic());
        let index = usize::try_from(value.int()?).ok().filter(exists);
        index.ok_or_else(|| Stop::mistake(format!("{} has no type index {value}", self.opcode)))
    }
}

/// `G_STORE s24, p1 :: s24 align 4`
impl fmt::Display for Query {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts: Vec<String> = self.predicate.iter().map(|predicate| predicate.name().to_owned()).collect();
        parts.extend(self.types.iter().filter(|ty| !ty.is_none()).map(Type::to_string));
        if self.opcode.signature().uses.contains(&Slot::Imm) {
            parts.push(self.immediate.to_string());
        }
        write!(out, "{}{}{}", self.opcode, if parts.is_empty() { "" } else { " " }, parts.join(", "))?;
        let Access { ty, log2_align_bytes, is_atomic, is_volatile, .. } = self.access;
        if !ty.is_none() {
            let (atomic, volatile) =
                (if is_atomic { " atomic" } else { "" }, if is_volatile { " volatile" } else { "" });
            write!(out, " :: {ty} align {}{atomic}{volatile}", 1u64 << log2_align_bytes)?;
        }
        Ok(())
    }
}

/// A table's answer to a [`Query`].
#[derive(Clone, Debug)]
pub struct Decision {
    /// What to do.
    pub action: Action,
    /// The rule that says so, if any matched.
    pub rule: Option<RuleId>,
    /// How many rules of the set were tried, this one included.
    pub tried: usize,
}
