//! Phis. One that is not legal becomes phis of legal types at once, but these get their incoming values only when
//! every block has been built.

use smallvec::smallvec;

use super::emitter::Emitter;
use super::glue::Emit;
use crate::legalize::op::{Op, cut, not_carried_out};
use crate::legalize::oracle::DecisionId;
use crate::legalize::steps::Obstacle;
use crate::mir::{Block, Inst, Opcode, Operand, Type, VReg};
use crate::rules::{Action, Stop};

/// The input phis whose incoming values are still the input's.
#[derive(Default)]
pub(super) struct Phis(Vec<(Inst, Shape)>);

/// How a value is carried by legal phis.
pub(super) enum Shape {
    Whole(Inst),
    /// In wider lanes.
    Extended(Type, Box<Shape>),
    /// In parts, each with its offset in bits and its type. The last may reach past the end.
    Parts(Vec<(u32, Type, Shape)>),
}

impl Phis {
    /// Keeps an input phi that has met no objection. For any other, gives the value that replaces it.
    pub fn open(&mut self, emitter: &mut Emitter, input: Inst, objection: Option<DecisionId>) -> Option<VReg> {
        let Some(decision) = objection else {
            emitter.draft.place(input);
            self.0.push((input, Shape::Whole(input)));
            return None;
        };
        emitter.begin(input);
        let (value, shape) = rewrite_phi(emitter, Op::of(emitter.function(), input), decision);
        self.0.push((input, shape));
        Some(value)
    }

    /// Gives every phi its incoming values, converted at the end of their predecessors.
    pub fn close(self, emitter: &mut Emitter) {
        let mut incoming: Vec<(VReg, Block)> = Vec::new();
        for (input, shape) in self.0 {
            let is_untouched = |(reg, _): (VReg, Block)| emitter.draft.stand_in(reg).is_none();
            if matches!(shape, Shape::Whole(phi) if phi == input)
                && emitter.function().incoming(input).all(is_untouched)
            {
                continue;
            }
            emitter.begin(input);
            incoming.clear();
            incoming.extend(emitter.function().incoming(input));
            for (edge, &(reg, block)) in incoming.iter().enumerate() {
                let value = emitter.value_of(reg);
                emitter.draft.move_to(emitter.draft.earliest_place(block, value));
                feed(emitter, &shape, edge, value);
            }
        }
    }
}

pub(super) fn open_phi(emitter: &mut Emitter, model: &Op, ty: Type) -> (VReg, Shape) {
    let op = Op { results: smallvec![ty], ..model.clone() };
    match emitter.objection(&op) {
        Some(decision) => rewrite_phi(emitter, op, decision),
        None => {
            let phi = emitter.draft.create(&op, &op.operands);
            emitter.draft.place(phi);
            (emitter.draft.result_of(phi), Shape::Whole(phi))
        }
    }
}

fn rewrite_phi(emitter: &mut Emitter, op: Op, decision: DecisionId) -> (VReg, Shape) {
    let (ty, mut shape) = (op.results[0], Shape::Parts(Vec::new()));
    let outcome = emitter.step(&op, decision, |emitter, action| {
        let value;
        (value, shape) = match *action {
            Action::WidenScalar(change)
                if ty.address_space().is_none() && change.ty.element_bits() > ty.element_bits() =>
            {
                let wide = ty.with_element(change.ty);
                let (value, shape) = open_phi(emitter, &op, wide);
                (emitter.trunc(value, ty), Shape::Extended(wide, Box::new(shape)))
            }
            _ if ty.is_scalable() => return Err(not_carried_out(action)),
            Action::NarrowScalar(change) | Action::FewerElements(change) if change.ty.bits() < ty.bits() => {
                open_parts(emitter, &op, cut(ty, change.ty))
            }
            Action::MoreElements(change) | Action::Bitcast(change) if change.ty.bits() >= ty.bits() => {
                open_parts(emitter, &op, [(0, change.ty)].into_iter())
            }
            _ => return Err(not_carried_out(action)),
        };
        Ok(smallvec![value])
    });
    let results = outcome.unwrap_or_else(|_: Stop| emitter.fail(&op, Obstacle::Stuck, "a phi cannot be expanded"));
    (results[0], shape)
}

fn open_parts(emitter: &mut Emitter, op: &Op, parts: impl Iterator<Item = (u32, Type)>) -> (VReg, Shape) {
    let open = |(offset, ty)| {
        let (value, shape) = open_phi(emitter, op, ty);
        (value, (offset, ty, shape))
    };
    let (values, shapes): (Vec<_>, Vec<_>) = parts.map(open).unzip();
    (emitter.pack(op.results[0], &values), Shape::Parts(shapes))
}

pub(super) fn feed(emitter: &mut Emitter, shape: &Shape, edge: usize, value: VReg) {
    match shape {
        Shape::Whole(phi) => {
            let real = emitter.realize(value);
            if let Some(reg) = emitter.function_mut().uses_mut(*phi).get_mut(2 * edge).and_then(Operand::reg_mut) {
                *reg = real;
            }
        }
        Shape::Extended(ty, wide) => {
            let value = emitter.resize(Opcode::G_ANYEXT, value, *ty);
            feed(emitter, wide, edge, value);
        }
        Shape::Parts(parts) => {
            for (offset, ty, part) in parts {
                let value = emitter.slice(value, *offset, *ty);
                feed(emitter, part, edge, value);
            }
        }
    }
}
