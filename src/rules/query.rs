//! The question that the legalizer puts to a table, and the answer.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use strum::EnumCount;

use super::syntax::Expr;
use super::{RuleId, TableError, Value};
use crate::mir::{MemFlags, MemOperand, Opcode, Predicate, Slot, Type};

/// A list of rules in a table: an opcode's, an intrinsic's, or those for `bf16` arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RuleSet(pub(super) u16);

impl RuleSet {
    /// The rules for floating-point instructions on `bf16`.
    pub const BFLOAT: RuleSet = RuleSet(Opcode::COUNT as u16);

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
    /// Whether it is volatile.
    pub is_volatile: bool,
}

impl From<&MemOperand> for Access {
    fn from(memory: &MemOperand) -> Access {
        Access {
            ty: memory.ty,
            log2_align_bytes: memory.align_bytes().trailing_zeros() as u8,
            is_atomic: memory.ordering.is_some(),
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
        let Access { ty, log2_align_bytes, is_atomic, is_volatile } = self.access;
        if !ty.is_none() {
            let (atomic, volatile) =
                (if is_atomic { " atomic" } else { "" }, if is_volatile { " volatile" } else { "" });
            write!(out, " :: {ty} align {}{atomic}{volatile}", 1u64 << log2_align_bytes)?;
        }
        Ok(())
    }
}

/// A new type for one type index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    /// The type index.
    pub index: usize,
    /// The type to work in.
    pub ty: Type,
}

/// The call in an `expand` rule, which runs once there is an instruction to rewrite.
#[derive(Clone, Debug)]
pub struct Deferred {
    pub(crate) call: Arc<Expr>,
    /// The parameters of the definition that holds the rule.
    pub(crate) locals: Arc<[Value]>,
}

/// What to do with an instruction. `docs/rule-language.md` describes each.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Action {
    Legal,
    WidenScalar(Change),
    NarrowScalar(Change),
    FewerElements(Change),
    MoreElements(Change),
    Bitcast(Change),
    WidenAccess(Type),
    Lower,
    /// Call the runtime library.
    Libcall,
    Expand(Deferred),
    /// With the reason, if the rule gives one.
    Unsupported(Option<Arc<str>>),
    /// No rule matches.
    NoRule,
    /// The rule could not be evaluated.
    Mistake(Arc<TableError>),
}

impl fmt::Display for Action {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, change) = match self {
            Action::WidenScalar(change) => ("widenScalar", change),
            Action::NarrowScalar(change) => ("narrowScalar", change),
            Action::FewerElements(change) => ("fewerElements", change),
            Action::MoreElements(change) => ("moreElements", change),
            Action::Bitcast(change) => ("bitcast", change),
            Action::WidenAccess(ty) => return write!(out, "widenAccess to {ty}"),
            Action::Legal => return out.write_str("legal"),
            Action::Lower => return out.write_str("lower"),
            Action::Libcall => return out.write_str("libcall"),
            Action::Expand(_) => return out.write_str("expand"),
            Action::Unsupported(None) => return out.write_str("unsupported"),
            Action::Unsupported(Some(reason)) => return write!(out, "unsupported: {reason}"),
            Action::NoRule => return out.write_str("no rule matches"),
            Action::Mistake(error) => return write!(out, "a mistake in the table: {error}"),
        };
        write!(out, "{name} type {} to {}", change.index, change.ty)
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
