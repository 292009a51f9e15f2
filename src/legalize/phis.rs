//! Phis. One that is not legal becomes phis of legal types at once, but these get their incoming values only when
//! every block has been built.

use smallvec::smallvec;

use super::decisions::DecisionId;
use super::emitter::Origin;
use super::state::Status;
use super::{Emitter, Op};
use crate::mir::{Block, Inst, Opcode, Operand, Type, VReg};
use crate::rules::{Action, Stop};

/// An input phi whose incoming values are still the input's.
pub(super) struct OpenPhi {
    input: Inst,
    shape: Shape,
}

/// How a value is carried by legal phis.
enum Shape {
    Whole(Inst),
    /// In wider lanes.
    Extended(Type, Box<Shape>),
    /// In parts, each with its offset in bits and its type. The last may reach past the end.
    Parts(Vec<(u32, Type, Shape)>),
}

impl Emitter<'_> {
    pub(super) fn visit_phi(&mut self, input: Inst) {
        self.begin(input);
        let shape = match self.input_objection(input) {
            None => {
                self.place(input);
                Shape::Whole(input)
            }
            Some(decision) => {
                let (value, shape) = self.rewrite_phi(Op::of(&self.function, input), decision);
                self.replace(input, &[value]);
                shape
            }
        };
        self.state.open_phis.push(OpenPhi { input, shape });
    }

    fn open_phi(&mut self, model: &Op, ty: Type) -> (VReg, Shape) {
        let op = Op { results: smallvec![ty], ..model.clone() };
        match self.objection(&op) {
            Some(decision) => self.rewrite_phi(op, decision),
            None => {
                let phi = self.create_from(&op);
                self.place(phi);
                (self.result_of(phi), Shape::Whole(phi))
            }
        }
    }

    fn rewrite_phi(&mut self, op: Op, decision: DecisionId) -> (VReg, Shape) {
        let (ty, mut shape) = (op.results[0], Shape::Parts(Vec::new()));
        let outcome = self.step(&op, decision, |emitter, action| {
            let value;
            (value, shape) = match *action {
                Action::WidenScalar(change)
                    if ty.address_space().is_none() && change.ty.element_bits() > ty.element_bits() =>
                {
                    let wide = ty.with_element(change.ty);
                    let (value, shape) = emitter.open_phi(&op, wide);
                    (emitter.trunc(value, ty), Shape::Extended(wide, Box::new(shape)))
                }
                _ if ty.is_scalable() => return Err(emitter.objects(action)),
                Action::NarrowScalar(change) | Action::FewerElements(change) if change.ty.bits() < ty.bits() => {
                    emitter.open_parts(&op, super::actions::cut(ty, change.ty))
                }
                Action::MoreElements(change) | Action::Bitcast(change) if change.ty.bits() >= ty.bits() => {
                    emitter.open_parts(&op, [(0, change.ty)].into_iter())
                }
                _ => return Err(emitter.objects(action)),
            };
            Ok(smallvec![value])
        });
        let results = outcome
            .unwrap_or_else(|_: Stop| self.fail(&op, super::Obstacle::Stuck, "a phi cannot be expanded".to_owned()));
        (results[0], shape)
    }

    fn open_parts(&mut self, op: &Op, parts: impl Iterator<Item = (u32, Type)>) -> (VReg, Shape) {
        let open = |(offset, ty)| {
            let (value, shape) = self.open_phi(op, ty);
            (value, (offset, ty, shape))
        };
        let (values, shapes): (Vec<_>, Vec<_>) = parts.map(open).unzip();
        (self.pack(op.results[0], &values), Shape::Parts(shapes))
    }

    /// Gives every phi its incoming values, converted at the end of their predecessors.
    pub(super) fn close_phis(&mut self) {
        let mut phis = std::mem::take(&mut self.state.open_phis);
        let mut incoming: Vec<(VReg, Block)> = Vec::new();
        for OpenPhi { input, shape } in phis.drain(..) {
            self.begin(input);
            incoming.clear();
            incoming.extend(self.function.incoming(input));
            for (edge, &(reg, block)) in incoming.iter().enumerate() {
                let value = self.value_of(reg);
                let home = self.function.def(value).and_then(|def| self.state.insts[def].block.expand());
                let regions = std::iter::successors(Some(block), |part| self.state.invoke_regions.get(part).copied());
                let block = regions.skip(1).find(|&region| Some(region) == home).unwrap_or(block);
                self.with_origin(Origin { block, ..self.origin }, |emitter| emitter.feed(&shape, edge, value));
            }
        }
        self.state.open_phis = phis;
    }

    fn feed(&mut self, shape: &Shape, edge: usize, value: VReg) {
        match shape {
            Shape::Whole(phi) => {
                let real = self.realize(value);
                debug_assert!(self.status(real) != Status::Symbolic);
                if let Some(reg) = self.function.uses_mut(*phi).get_mut(2 * edge).and_then(Operand::reg_mut) {
                    *reg = real;
                }
            }
            Shape::Extended(ty, wide) => {
                let value = self.resize(Opcode::G_ANYEXT, value, *ty);
                self.feed(wide, edge, value);
            }
            Shape::Parts(parts) => {
                for (offset, ty, part) in parts {
                    let value = self.slice(value, *offset, *ty);
                    self.feed(part, edge, value);
                }
            }
        }
    }
}
