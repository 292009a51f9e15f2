//! The values of the rule language.

use std::fmt;
use std::sync::Arc;

use super::{Action, Change, Stop};
use crate::mir::{Int, MemOperand, Opcode, Operand, Predicate, RegMarks, Type, VReg};

/// What an expression gives, and what hooks take and return.
#[derive(Clone, Debug, Default)]
pub enum Value {
    /// The value of a name that is not bound yet, and of a call that returns nothing.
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
}

impl Value {
    #[cold]
    pub(crate) fn expected(&self, kind: &str) -> Stop {
        Stop::mistake(format!("expected {kind}, found {self}"))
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
            Value::Reg(_) => out.write_str("a register"),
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
