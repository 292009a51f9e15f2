//! What a plan is made of, and what planning may ask.

use smallvec::SmallVec;

use crate::legalize::oracle::Oracle;
use crate::legalize::pass::glue::view::{Span, View};
use crate::mir::Opcode::{self, *};
use crate::mir::{Inst, Type, VReg};
use crate::rules::Query;

/// A symbolic value that is needed in a register.
#[derive(Clone, Copy)]
pub(in crate::legalize::pass::glue) struct Want {
    pub value: VReg,
    pub ty: Type,
    pub def: Inst,
    pub opcode: Opcode,
}

impl Want {
    pub fn of(view: View, value: VReg) -> Want {
        let def = view.function().def(value).expect("a symbolic value has a definition");
        Want { value, ty: view.ty(value), def, opcode: view.function()[def].opcode }
    }

    pub fn has_no_sources(self) -> bool {
        matches!(self.opcode, G_CONSTANT | G_IMPLICIT_DEF)
    }

    /// Whether it changes the width of each lane of a vector.
    pub fn is_lanewise(self) -> bool {
        self.ty.is_vector() && matches!(self.opcode, G_TRUNC | G_ANYEXT | G_ZEXT | G_SEXT)
    }
}

/// How to make a value.
#[derive(Clone, Debug)]
pub(in crate::legalize::pass::glue) struct Plan {
    pub start: Start,
    pub moves: SmallVec<[Move; 2]>,
    /// The type that the last move gives.
    pub ty: Type,
}

/// How a plan gets its first register. What is symbolic then has a plan of its own.
#[derive(Clone, Copy, Debug)]
pub(in crate::legalize::pass::glue) enum Start {
    /// The symbolic instruction is legal as it stands.
    Itself,
    /// This legal opcode on its operands.
    Instruction(Opcode),
    /// The table's action on its [plainest form](super::plainest_form).
    Rule,
    /// Another value.
    Value(VReg),
    /// The value's bits as this type.
    Bits(Type),
    /// The same, with zeros after so many of them.
    Cleared(Type, u32),
    /// The constant, or no defined bits, in a wider type.
    Wider(Type),
    /// The extension's source, extended to this type instead.
    Extended(Type),
    /// The extension as a mask or a `G_SEXT_INREG`.
    InPlace,
    Stepwise(Stepwise),
    /// The conversion, of each lane by itself.
    LaneByLane,
    /// The value's lanes in a vector with wider ones.
    WideLanes(Type),
    /// The parts of the pack, shifted into place in this type.
    Shifted(Type),
    /// The value's bits in parts, joined by an instruction that is legal or has an expansion.
    Joined {
        opcode: Opcode,
        ty: Type,
        part: Type,
    },
    /// `G_BUILD_VECTOR` of the value's lanes, by whichever rule comes to apply.
    LanesByRule,
}

/// What a plan does to the register that it has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::legalize::pass::glue) enum Move {
    /// A truncation, extension or cast that is legal or has an expansion.
    Convert(Opcode, Type),
    /// The part at an offset, by a `G_UNMERGE_VALUES` that is legal or has an expansion.
    Unmerge(u32, Type),
    /// The same by `G_EXTRACT`.
    Extract(u32, Type),
    /// One of those three, on the earliest of the register's sources that allows it.
    Part {
        offset: u32,
        length: u32,
        ty: Type,
    },
    /// `G_INSERT` into a larger value with no defined bits.
    Pad(Type),
    ShiftDown(u32),
    /// A word of the bits from an offset on, followed by those of the span.
    Straddle(u32, Span),
}

/// A conversion of vectors that starts with one legal step: it doubles or halves the width of the lanes, on a vector
/// padded to `lanes` if need be.
#[derive(Clone, Copy, Debug)]
pub(in crate::legalize::pass::glue) struct Stepwise {
    pub opcode: Opcode,
    pub source: VReg,
    pub ty: Type,
    /// The types before and after the step.
    pub from: Type,
    pub to: Type,
    pub lanes: u32,
}

impl Plan {
    #[inline(always)]
    pub fn new(start: Start, ty: Type) -> Plan {
        Plan { start, moves: SmallVec::new(), ty }
    }

    #[inline(always)]
    pub fn then(mut self, next: Move, ty: Type) -> Plan {
        self.moves.push(next);
        self.ty = ty;
        self
    }

    /// The same with its low bits as a `ty`, if one legal instruction does that or none is needed.
    pub fn converted(self, planner: &mut Planner, ty: Type) -> Option<Plan> {
        if self.ty == ty {
            return Some(self);
        }
        let opcode = planner.legal_conversion(self.ty, ty)?;
        Some(self.then(Move::Convert(opcode, ty), ty))
    }
}

/// What planning has to go by.
pub(in crate::legalize::pass) struct Planner<'p> {
    pub view: View<'p>,
    oracle: &'p mut Oracle,
    /// The artifacts whose expansions have declined in an earlier plan for the value.
    declined: &'p [Query],
}

impl<'p> Planner<'p> {
    pub fn new(view: View<'p>, oracle: &'p mut Oracle) -> Planner<'p> {
        Planner { view, oracle, declined: &[] }
    }

    pub fn avoiding(self, declined: &'p [Query]) -> Planner<'p> {
        Planner { declined, ..self }
    }

    #[inline]
    pub fn is_legal(&mut self, opcode: Opcode, types: &[Type]) -> bool {
        let moves_bits = opcode == G_BITCAST && self.view.reorders(types[1], types[0]);
        !moves_bits && self.oracle.is_legal(&Query::new(opcode, types))
    }

    pub fn is_legal_extract(&mut self, whole: Type, offset: u32, part: Type) -> bool {
        self.oracle.is_legal(&Query { immediate: offset.into(), ..Query::new(G_EXTRACT, &[part, whole]) })
    }

    pub fn accepts_as_it_is(&mut self, inst: Inst) -> bool {
        self.oracle.objection_to(self.view.function(), inst).is_none()
    }

    pub fn has_declined(&self, query: &Query) -> bool {
        self.declined.contains(query)
    }

    pub fn has_expansion(&mut self, opcode: Opcode, types: &[Type]) -> bool {
        self.oracle.is_expanded(&Query::new(opcode, types))
    }

    /// Whether it is legal, or has an expansion that has not declined.
    pub fn can_make(&mut self, opcode: Opcode, types: &[Type]) -> bool {
        self.is_legal(opcode, types)
            || self.has_expansion(opcode, types) && !self.has_declined(&Query::new(opcode, types))
    }

    /// Whether the table asks for zeros in the undefined lanes of a vector that is made as a scalar.
    pub fn clears_undefined_lanes(&self) -> bool {
        self.oracle.subtarget().settings().clears_undefined_lanes
    }

    /// Whether a constant in another width belongs in the block of the original, rather than in each that uses it.
    pub fn keeps_constants_in_place(&self) -> bool {
        self.oracle.subtarget().settings().keeps_constants_in_place
    }

    /// Whether the target computes on all lanes of this vector at once, in a register that is no smaller than a word.
    pub fn computes_in(&mut self, ty: Type) -> bool {
        ty.is_vector() && ty.bits() >= self.view.word().bits().max(64) && self.is_legal(G_ADD, &[ty])
    }

    /// Whether the target has registers of this type.
    pub fn is_register_type(&mut self, ty: Type) -> bool {
        ty == self.view.word() || self.is_legal(G_IMPLICIT_DEF, &[ty])
    }

    /// The legal instruction that gives the low bits of `from` as a `to`, if there is one.
    pub fn legal_conversion(&mut self, from: Type, to: Type) -> Option<Opcode> {
        conversion(from, to).filter(|&opcode| self.is_legal(opcode, &[to, from]))
    }
}

/// The instruction that gives the low bits of `from` as a `to`, if one does.
pub(super) fn conversion(from: Type, to: Type) -> Option<Opcode> {
    let is_integer_for =
        |integer: Type, pointers: Type| pointers.address_space().is_some() && pointers.to_integer() == integer;
    match () {
        _ if from.is_scalar() && to.is_scalar() => Some(if to.bits() < from.bits() { G_TRUNC } else { G_ANYEXT }),
        _ if from.bits() != to.bits() => None,
        _ if from.is_pointer() && to.is_pointer() => Some(G_BITCAST),
        _ if from.is_pointer() => is_integer_for(to, from).then_some(G_PTRTOINT),
        _ if to.is_pointer() => is_integer_for(from, to).then_some(G_INTTOPTR),
        _ => Some(G_BITCAST),
    }
}

/// Whether `G_UNMERGE_VALUES` can be written with these types.
pub(super) fn can_unmerge(whole: Type, part: Type) -> bool {
    let kinds_agree = part.is_scalar() || whole.is_vector() && part.element() == whole.element();
    kinds_agree && whole.bits() > part.bits() && whole.bits().is_multiple_of(part.bits())
}
