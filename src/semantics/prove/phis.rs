//! Which bits of the implementation's phis stand for which of the specification's.
//!
//! That is guessed from names, lines, order and the values on the edges seen so far. A proof assumes it at the start of
//! the block and shows it on every edge, so a wrong guess costs the proof but cannot make a false one.

use hashbrown::HashMap;

use super::matcher::Matcher;
use crate::mir::{Block, Flags, Inst, Type, VReg};
use crate::semantics::compare::Comparison;
use crate::semantics::state::{State, Value};
use crate::semantics::terms::Input;

/// The most edges that a guess goes by, and the most places that are tried for one phi.
const MAX_EDGES: usize = 4;
const MAX_PLACES: usize = 256;

struct Phi<'t> {
    inst: Inst,
    result: VReg,
    ty: Type,
    line: u32,
    samples: Vec<Value<'t>>,
}

/// A run of bits that two phis share. Each pair has the specification's first.
#[derive(Clone, Copy)]
struct Link {
    phis: [usize; 2],
    offsets: [u32; 2],
    bits: u32,
}

pub struct Relation<'t> {
    phis: [Vec<Phi<'t>>; 2],
    links: Vec<Link>,
}

/// What a phi gets on an edge, at its own width.
fn incoming<'t>(side: &mut State<'t>, phi: Inst, ty: Type, from: Block) -> Value<'t> {
    side.incoming(phi, from).map(|term| term.zext(ty.bits()))
}

impl<'t> Relation<'t> {
    /// `edges` are predecessors that have been run.
    pub fn guess(
        sides: &mut [State<'t>; 2],
        blocks: [Block; 2],
        edges: &[[Block; 2]],
        matcher: &Matcher<'_>,
    ) -> Relation<'t> {
        let phis = [0, 1].map(|index| {
            let (function, side) = (sides[index].function, &mut sides[index]);
            let phi = |inst| {
                let result = function.defs(inst).first()?.reg()?;
                let (ty, line) = (side.type_of(result), function.insts[inst].line);
                let samples = edges.iter().take(MAX_EDGES).map(|edge| incoming(side, inst, ty, edge[index])).collect();
                Some(Phi { inst, result, ty, line, samples })
            };
            function.phis(blocks[index]).filter_map(phi).collect::<Vec<_>>()
        });
        let mut relation = Relation { phis, links: Vec::new() };
        relation.link_all(sides, matcher);
        relation
    }

    fn link_all(&mut self, sides: &[State<'t>; 2], matcher: &Matcher<'_>) {
        let [old, new] = &self.phis;
        let name = |side: usize, phi: &Phi<'t>| {
            let (function, data) = (sides[side].function, &sides[side].function.vregs[phi.result]);
            (data.number, function.text(data.name), phi.ty)
        };
        let by_name: HashMap<_, usize> = old.iter().enumerate().map(|(index, phi)| (name(0, phi), index)).collect();
        let by_line: HashMap<u32, usize> = old.iter().enumerate().map(|(index, phi)| (phi.line, index)).collect();
        // How many bits of each have been linked. Nothing need stand for a dead phi.
        let is_live = |phi: &Phi<'t>| sides[0].program.live.contains(phi.inst);
        let mut done: Vec<u32> = old.iter().map(|phi| if is_live(phi) { 0 } else { phi.ty.bits() }).collect();
        let (mut unnamed, mut siblings) = (Vec::new(), HashMap::<u32, u32>::new());
        for (index, phi) in new.iter().enumerate() {
            *siblings.entry(phi.line).or_default() += 1;
            match by_name.get(&name(1, phi)) {
                Some(&same) => {
                    self.links.push(Link { phis: [same, index], offsets: [0, 0], bits: phi.ty.bits() });
                    done[same] = phi.ty.bits();
                }
                None => unnamed.push(index),
            }
        }
        let mut cursor = 0;
        for index in unnamed {
            let phi = &new[index];
            let owners = by_line.get(&phi.line).copied().into_iter().chain(cursor..old.len()).chain(0..cursor);
            let places = owners.take(MAX_PLACES).flat_map(|owner| {
                let step = old[owner].ty.element_bits().min(phi.ty.element_bits());
                (done[owner]..old[owner].ty.bits()).step_by(step as usize).map(move |offset| (owner, offset))
            });
            let guesses = places.take(MAX_PLACES).flat_map(|(owner, offset)| {
                layouts([owner, index], [old[owner].ty, phi.ty], offset, siblings[&phi.line])
            });
            let fits = |link: &Link| {
                let mut samples = old[link.phis[0]].samples.iter().zip(&phi.samples);
                samples.all(|(old, new)| {
                    let [old, new] = [old.extract(link.offsets[0], link.bits), new.extract(link.offsets[1], link.bits)];
                    old.bits.id == new.bits.id || matcher.seems_allowed(old, new.bits)
                })
            };
            let Some(links) = guesses.clone().find(|links| links.iter().all(fits)).or(guesses.clone().next()) else {
                continue;
            };
            if let Some(last) = links.last() {
                (cursor, done[last.phis[0]]) = (last.phis[0], last.offsets[0] + last.bits);
            }
            self.links.extend(links);
        }
        // Bits without a link are mostly dead, but the result may also have them in no phi at all.
        let mut linked = vec![0; old.len()];
        self.links.iter().for_each(|link| linked[link.phis[0]] += link.bits);
        if old.iter().zip(linked).any(|(phi, bits)| is_live(phi) && bits < phi.ty.bits()) {
            sides[0].stage.has_guessed.set(true);
        }
    }

    /// Gives the phis unknown values that are related in this way.
    pub fn assume(&self, sides: &mut [State<'t>; 2], block: u32) {
        let stage = sides[0].stage;
        let unknown = |side: usize, index: usize, offset: u32, bits| {
            stage.input(Input::Outside(format!("phi {index} of side {side} in block {block}, from bit {offset}")), bits)
        };
        let lanes = |(index, phi): (usize, &Phi<'t>)| {
            let bits = phi.ty.element_bits();
            Value::concat(&(0..phi.ty.lanes()).map(|lane| unknown(0, index, lane * bits, bits)).collect::<Vec<_>>())
        };
        let old: Vec<_> = self.phis[0].iter().enumerate().map(lanes).collect();
        let mut parts = vec![(Vec::new(), 0); self.phis[1].len()];
        for &Link { phis: [owner, index], offsets: [from, at], bits } in &self.links {
            let (parts, end) = &mut parts[index];
            parts.extend((*end < at).then(|| unknown(1, index, *end, at - *end)));
            parts.push(old[owner].extract(from, bits));
            *end = at + bits;
        }
        for (index, (phi, (mut parts, end))) in self.phis[1].iter().zip(parts).enumerate() {
            parts.extend((end < phi.ty.bits()).then(|| unknown(1, index, end, phi.ty.bits() - end)));
            sides[1].values[phi.result] = Some(Value::concat(&parts));
        }
        self.phis[0].iter().zip(old).for_each(|(phi, value)| sides[0].values[phi.result] = Some(value));
    }

    /// What each phi gets from a predecessor.
    pub fn on_edge(&self, sides: &mut [State<'t>; 2], from: [Block; 2]) -> [Vec<Value<'t>>; 2] {
        [0, 1].map(|side| {
            self.phis[side].iter().map(|phi| incoming(&mut sides[side], phi.inst, phi.ty, from[side])).collect()
        })
    }

    /// Requires that the values on an edge are related in this way.
    pub fn require(&self, sides: &[State<'t>; 2], values: &[Vec<Value<'t>>; 2], comparison: &mut Comparison<'_, 't>) {
        for link in &self.links {
            let [old, new] = [0, 1].map(|side| values[side][link.phis[side]].extract(link.offsets[side], link.bits));
            let phis = [0, 1].map(|side| &self.phis[side][link.phis[side]]);
            let name = || format!("what the phi {} gets", sides[0].function.display_reg(phis[0].result));
            comparison.values(old, new, name);
            let [old, new] = [0, 1].map(|side| sides[side].function.insts[phis[side].inst].flags & Flags::FAST_MATH);
            if !old.contains(new) {
                comparison.fail(format!(
                    "`{}` has a flag that the input does not give it",
                    sides[1].function.display_inst(phis[1].inst)
                ));
            }
        }
    }
}

/// The ways in which a phi may hold the bits of a specification's from `offset` on, the likeliest first. `siblings`
/// phis seem to have come from that one.
fn layouts(phis: [usize; 2], [old, new]: [Type; 2], offset: u32, siblings: u32) -> Vec<Vec<Link>> {
    let (lane_bits, left) = (old.element_bits(), old.bits() - offset);
    let run = |bits: u32| vec![Link { phis, offsets: [offset, 0], bits: bits.min(new.bits()) }];
    let mut all = vec![run(left), run(lane_bits - offset % lane_bits)];
    if siblings >= old.lanes() && !new.is_vector() {
        all.reverse();
    }
    if new.is_vector() && new.element_bits() > lane_bits {
        let lane =
            |lane| Link { phis, offsets: [offset + lane * lane_bits, lane * new.element_bits()], bits: lane_bits };
        all.insert(usize::from(new.bits() == old.bits()), (0..new.lanes().min(left / lane_bits)).map(lane).collect());
    }
    all.retain(|links| !links.is_empty());
    all
}
