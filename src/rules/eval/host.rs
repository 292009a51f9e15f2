//! What the evaluator asks of the legalizer while it rewrites an instruction.

use std::sync::Arc;

use smallvec::SmallVec;

use super::super::program::{DefinitionId, Primitive};
use super::super::query::Query;
use super::super::stop::Stop;
use super::super::value::Value;
use crate::mir::{Flags, Opcode, Type, VReg};

pub type Evaluated = Result<Value, Stop>;

/// An instruction of an expansion with all its types inferred. Only its operands are missing.
#[derive(Clone)]
pub struct Template {
    pub opcode: Opcode,
    /// The name of a target's opcode.
    pub name: Option<Arc<str>>,
    pub flags: Flags,
    /// Whether it takes the fast-math flags of the instruction being rewritten.
    pub inherits_flags: bool,
    pub results: SmallVec<[Type; 4]>,
    /// The type at each type index, which a number there takes.
    pub types: [Type; Opcode::MAX_TYPES],
    /// One for each result, or none if all are plain virtual registers.
    pub constraints: Vec<Constraint>,
    /// Whether the very same instruction has been found well formed before.
    pub is_checked: bool,
}

/// The register that takes a result.
#[derive(Clone)]
pub enum Constraint {
    Physical(Box<str>),
    Virtual { class: Box<str>, is_early_clobber: bool },
}

/// The operands of a [`Template`]. An unknown one stands for the value in its slot.
#[derive(Clone, Copy)]
pub struct Operands<'o> {
    pub(super) plain: &'o [Value],
    pub(super) memory: &'o [Value],
    pub(super) slots: &'o [Value],
}

impl<'o> Operands<'o> {
    pub fn plain(self) -> impl Iterator<Item = &'o Value> {
        self.plain.iter().map(move |value| self.known(value))
    }

    pub fn memory(self) -> impl Iterator<Item = &'o Value> {
        self.memory.iter().flat_map(move |value| self.known(value).entries()).map(move |value| self.known(value))
    }

    #[inline]
    fn known(self, value: &'o Value) -> &'o Value {
        if let Value::Unknown(unknown) = value { &self.slots[unknown.slot as usize] } else { value }
    }
}

/// The instruction being rewritten, as a pattern sees it.
#[derive(Clone, Copy)]
pub struct Subject<'s> {
    pub opcode: Opcode,
    pub results: &'s [Type],
    pub operands: &'s [Value],
}

pub trait Host {
    fn type_of(&self, reg: VReg) -> Type;
    fn is_legal(&mut self, query: &Query) -> bool;
    fn primitive(&mut self, primitive: Primitive, arguments: &[Value]) -> Evaluated;
    fn hook(&mut self, name: &str, arguments: &[Value]) -> Evaluated;
    /// Makes an instruction, and gives its virtual results.
    fn emit(&mut self, template: &Template, operands: Operands) -> Result<SmallVec<[VReg; 4]>, Stop>;
    /// Starts the head of a loop, and gives the carried values as they are there.
    fn open_loop(&mut self, initial: &[VReg]) -> Result<SmallVec<[VReg; 4]>, Stop>;
    /// Starts its body, which runs while the condition holds.
    fn enter_loop(&mut self, condition: VReg) -> Result<(), Stop>;
    /// Ends its body, which leaves these values.
    fn close_loop(&mut self, next: &[VReg]);
    /// Notes that an expansion runs.
    fn enter(&mut self, expansion: DefinitionId);
}
