//! The values of the rule language.

use std::fmt;
use std::sync::Arc;

use super::program::{NodeId, Place, TableError};
use super::stop::Stop;
use crate::mir::{Int, MemOperand, Opcode, Operand, Predicate, RegMarks, Type, VReg};

/// What an expression gives, and what hooks take and return.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Value {
    /// `nothing`, which is also what a call without a result gives.
    #[default]
    Nothing,
    /// `true` or `false`.
    Bool(bool),
    /// An integer.
    Int(Int),
    /// A floating-point literal.
    Float(f64),
    /// Text.
    Text(Arc<str>),
    /// A type.
    Type(Type),
    /// A generic opcode.
    Opcode(Opcode),
    /// A target's opcode.
    TargetOpcode(Arc<str>),
    /// `intpred(..)` or `floatpred(..)`.
    Predicate(Predicate),
    /// `@name`
    Intrinsic(Arc<str>),
    /// `$name`
    Physical(Arc<str>, RegMarks),
    /// A virtual register of the function being rewritten.
    Reg(VReg),
    /// Any other operand of that function.
    Operand(Operand),
    /// A memory operand of that function.
    Memory(Arc<MemOperand>),
    /// A list.
    List(Arc<[Value]>),
    /// `changeTo(index, type)`
    Change(Change),
    /// What a rule that matches gives.
    Action(Arc<Action>),
    /// What differs from run to run, while an expansion is being specialized. No hook sees one.
    #[doc(hidden)]
    Unknown(Unknown),
}

/// A value that a plan will have in a slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unknown {
    pub(crate) slot: u32,
    pub(super) shape: Shape,
}

/// What is known of a value before there is one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    Register(Type),
    /// Neither a register nor a list.
    Plain,
    Open,
}

impl Value {
    #[cold]
    pub(crate) fn expected(&self, kind: &str) -> Stop {
        Stop::mistake(format!("expected {kind}, found {self}"))
    }

    /// A clone that takes no call for the values that are met most.
    #[inline(always)]
    pub(super) fn quick_clone(&self) -> Value {
        match self {
            Value::Reg(reg) => Value::Reg(*reg),
            Value::Type(ty) => Value::Type(*ty),
            other => other.clone(),
        }
    }

    /// The type of the register that an unknown value will be.
    pub(super) fn planned_type(&self) -> Option<Type> {
        if let Value::Unknown(Unknown { shape: Shape::Register(ty), .. }) = self { Some(*ty) } else { None }
    }

    /// Whether it is `true`, or a rule that matched.
    #[inline]
    pub fn is_true(&self) -> Result<bool, Stop> {
        match self {
            Value::Bool(value) => Ok(*value),
            Value::Action(_) => Ok(true),
            _ => Err(self.expected("a condition")),
        }
    }

    /// The integer.
    #[inline]
    pub fn int(&self) -> Result<&Int, Stop> {
        if let Value::Int(value) = self { Ok(value) } else { Err(self.expected("an integer")) }
    }

    /// The integer, which must fit in `i64`.
    pub fn i64(&self) -> Result<i64, Stop> {
        self.int()?.try_into().map_err(|_| self.expected("an integer of at most 64 bits"))
    }

    /// The integer, which must be a count of bits, bytes or lanes.
    #[inline]
    pub fn count(&self) -> Result<u32, Stop> {
        const MAX: u32 = 4 * Type::MAX_BITS;
        let count = u32::try_from(self.int()?).ok().filter(|&count| count <= MAX);
        count.ok_or_else(|| self.expected(&format!("a number from 0 to {MAX}")))
    }

    /// The text, or the name of an intrinsic or target opcode.
    #[inline]
    pub fn text(&self) -> Result<&str, Stop> {
        match self {
            Value::Text(text) | Value::Intrinsic(text) | Value::TargetOpcode(text) => Ok(text),
            _ => Err(self.expected("text in quotes")),
        }
    }

    /// The type, which must be given as a type.
    #[inline]
    pub fn ty(&self) -> Result<Type, Stop> {
        if let Value::Type(ty) = self { Ok(*ty) } else { Err(self.expected("a type")) }
    }

    /// The virtual register.
    #[inline]
    pub fn reg(&self) -> Result<VReg, Stop> {
        if let Value::Reg(reg) = self { Ok(*reg) } else { Err(self.expected("a register")) }
    }

    /// The memory operand.
    pub fn memory(&self) -> Result<&MemOperand, Stop> {
        if let Value::Memory(memory) = self { Ok(memory) } else { Err(self.expected("a memory operand")) }
    }

    /// The entries of the list.
    pub fn list(&self) -> Result<&[Value], Stop> {
        if let Value::List(entries) = self { Ok(entries) } else { Err(self.expected("a list")) }
    }

    /// The entries of a list, nothing for [`Value::Nothing`], and else the value alone.
    #[inline]
    pub fn entries(&self) -> &[Value] {
        match self {
            Value::List(entries) => entries,
            Value::Nothing => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// One value for any number of results: nothing, the only one, or a list.
    pub fn of_results<T: Into<Value>>(results: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> Value {
        let mut results = results.into_iter().map(Into::into);
        if results.len() > 1 { Value::List(results.collect()) } else { results.next().unwrap_or_default() }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Nothing, Value::Nothing) => true,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Float(a), Value::Float(b)) => a == b,
            (Value::Type(a), Value::Type(b)) => a == b,
            (Value::Opcode(a), Value::Opcode(b)) => a == b,
            (Value::Predicate(a), Value::Predicate(b)) => a == b,
            (Value::Physical(a, _), Value::Physical(b, _)) => a == b,
            (Value::Reg(a), Value::Reg(b)) => a == b,
            (Value::Operand(a), Value::Operand(b)) => a == b,
            (Value::List(a), Value::List(b)) => a == b,
            (Value::Unknown(a), Value::Unknown(b)) => a == b,
            (
                Value::Text(a) | Value::Intrinsic(a) | Value::TargetOpcode(a),
                Value::Text(b) | Value::Intrinsic(b) | Value::TargetOpcode(b),
            ) => a == b,
            _ => false,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Nothing => out.write_str("nothing"),
            Value::Bool(value) => write!(out, "{value}"),
            Value::Int(value) => write!(out, "{value}"),
            Value::Float(value) => write!(out, "{value:?}"),
            Value::Text(text) => write!(out, "{text:?}"),
            Value::Type(ty) => write!(out, "{ty}"),
            Value::Opcode(opcode) => write!(out, "{opcode}"),
            Value::TargetOpcode(name) => out.write_str(name),
            Value::Predicate(predicate) => out.write_str(predicate.name()),
            Value::Intrinsic(name) => write!(out, "@{name}"),
            Value::Physical(name, _) => write!(out, "${name}"),
            Value::Reg(_) | Value::Unknown(Unknown { shape: Shape::Register(_), .. }) => out.write_str("a register"),
            Value::Unknown(_) => out.write_str("a value"),
            Value::Operand(_) => out.write_str("an operand"),
            Value::Memory(_) => out.write_str("a memory operand"),
            Value::List(entries) => {
                write!(out, "[{}]", entries.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
            }
            Value::Change(change) => write!(out, "changeTo({}, {})", change.index, change.ty),
            Value::Action(action) => write!(out, "the action `{action}`"),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Value {
                Value::$variant(value.into())
            }
        }
    )*};
}

value_from!(bool => Bool, u32 => Int, i64 => Int, Int => Int, Type => Type, VReg => Reg, &str => Text, Action => Action);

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
    pub(super) call: NodeId,
    pub(super) place: Place,
    /// The parameters of the definition that holds the rule.
    pub(super) locals: Arc<[Value]>,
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
