//! Choosing the kind of each value.
//!
//! A value whose definition needs no certain kind is *free*. Free values that meet in a phi, a select or a vector form
//! a *web*, which takes the kind that saves the most casts.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::needs::{Demand, Need, exists};
use crate::mir::{Function, Spelling, VReg};

/// The first wins a tie.
const CHOICES: [Spelling; 3] = [Spelling::Integer, Spelling::Float, Spelling::BFloat];

/// Sets of registers, each named by one of them.
#[derive(Default)]
struct Webs {
    parents: SecondaryMap<VReg, PackedOption<VReg>>,
}

impl Webs {
    fn of(&mut self, mut reg: VReg) -> VReg {
        while let Some(parent) = self.parents[reg].expand() {
            let above = self.parents[parent].expand().unwrap_or(parent);
            self.parents[reg] = above.into();
            reg = above;
        }
        reg
    }

    fn join(&mut self, one: VReg, other: VReg) {
        let (one, other) = (self.of(one), self.of(other));
        if one != other {
            self.parents[one] = other.into();
        }
    }
}

pub(super) fn assign(function: &mut Function, demands: &[Demand]) {
    let mut fixed = SecondaryMap::<VReg, Option<Spelling>>::new();
    for demand in demands.iter().filter(|demand| demand.use_position.is_none()) {
        if let Need::Kind(kind) = demand.need {
            fixed[demand.reg] = Some(kind);
        }
    }

    // A cast that is saved counts for more than what the input wrote.
    let (mut webs, mut saved_casts) = (Webs::default(), Vec::new());
    for of_inst in demands.chunk_by(|one, other| one.inst == other.inst) {
        let mut leader = None;
        for demand in of_inst {
            match (demand.need, fixed[demand.reg]) {
                (Need::Kind(kind), None) => saved_casts.push((demand.reg, kind)),
                (Need::Same, None) => webs.join(demand.reg, *leader.get_or_insert(demand.reg)),
                (Need::Same, Some(kind)) => saved_casts.extend(leader.map(|leader| (leader, kind))),
                _ => {}
            }
        }
    }
    let mut votes = SecondaryMap::<VReg, [(u32, u32); CHOICES.len()]>::new();
    let choice = |kind| CHOICES.iter().position(|&each| each == kind);
    for (reg, kind) in saved_casts {
        choice(kind).into_iter().for_each(|at| votes[webs.of(reg)][at].0 += 1);
    }
    for demand in demands {
        choice(function[demand.reg].spelling).into_iter().for_each(|at| votes[webs.of(demand.reg)][at].1 += 1);
    }

    for &Demand { reg, .. } in demands {
        let ty = function.ty(reg);
        let kind = fixed[reg].or_else(|| {
            let possible = CHOICES.into_iter().zip(votes[webs.of(reg)]).filter(|&(kind, _)| exists(kind, ty));
            possible.min_by_key(|&(_, votes)| std::cmp::Reverse(votes)).map(|(kind, _)| kind)
        });
        function[reg].spelling = kind.unwrap_or(Spelling::Integer);
    }
}
