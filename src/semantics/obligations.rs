//! What must hold, on one pair of paths, for an implementation to refine a specification.

use super::Conventions;
use super::machine::{Access, Float, Guide, Halt, Role, Stage, Stretch, Trace, Value, Write};
use super::terms::float::{FloatOp, Kind};
use super::terms::graph::{Contents, Graph, Id, Input, Node, Op};
use super::terms::{Term, Terms};
use crate::mir::Function;

/// The two functions.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub specification: &'a Function,
    pub implementation: &'a Function,
    pub conventions: Conventions<'a>,
}

/// One way to go wrong.
pub struct Check {
    /// What is compared, or what goes wrong.
    pub subject: String,
    /// The address that belongs after the subject.
    pub address: Option<Id>,
    /// The bits and poison of the specification's value and of the implementation's.
    pub values: Option<[[Id; 2]; 2]>,
    pub fails: Id,
    /// Why a failure would not show a fault.
    pub doubt: Option<String>,
}

pub struct Obligations {
    pub graph: Graph,
    /// The condition for taking these paths.
    pub path: Id,
    /// The same, with no undefined behaviour in the specification.
    pub applies: Id,
    /// Whether the specification's results are not all poison.
    pub is_informative: Id,
    /// Those that can fail.
    pub checks: Vec<Check>,
    /// The condition that one of them applies and fails.
    pub broken: Id,
    /// Why not even a proof of all this would cover every case.
    pub caveat: Option<&'static str>,
}

impl Pair<'_> {
    /// The number of blocks after which the specification is taken not to end.
    fn max_blocks(&self) -> usize {
        2 * self.specification.layout.len() + 40
    }

    pub fn obligations(&self, role: Role, guide: &mut dyn Guide) -> Result<Obligations, Halt> {
        let terms = Terms::default();
        let mut stage = Stage::new(&terms, self.conventions, guide);
        stage.first_temporary = self.specification.header.next_id("stack");
        let wanted = stage.run(self.specification, role, self.max_blocks())?;
        let hazard = terms.any(wanted.hazards.iter().map(|&(_, hazard)| hazard));
        let mut comparison = Comparison {
            pair: self,
            terms: &terms,
            checks: Vec::new(),
            informative: Vec::new(),
            caveat: wanted.reads_vscale.then_some("scalable vectors are tried at one length"),
            calls_library: false,
            computes_with_undefined: wanted.computes_with_undefined,
            opaque: String::new(),
        };
        let mut path = wanted.path;
        match stage.run(self.implementation, Role::Implementation, 20 * self.max_blocks()) {
            Ok(got) => {
                path = path & got.path;
                comparison.traces(&wanted, &got, path & !hazard);
            }
            Err(Halt::TooLong(_)) => comparison.differ("the result does not end where the input does".into()),
            Err(halt) => return Err(halt),
        }
        let Comparison { checks, informative, caveat, .. } = comparison;
        let applies = path & !hazard;
        let broken = applies & terms.any(checks.iter().map(|check| terms.term(check.fails)));
        let is_informative = if informative.is_empty() { terms.truth(true) } else { terms.any(informative) };
        let [path, applies, broken, is_informative] = [path, applies, broken, is_informative].map(|term| term.id);
        Ok(Obligations { graph: terms.graph.take(), path, applies, is_informative, checks, broken, caveat })
    }
}

struct Comparison<'a, 't> {
    pair: &'a Pair<'a>,
    terms: &'t Terms,
    checks: Vec<Check>,
    informative: Vec<Term<'t>>,
    caveat: Option<&'static str>,
    /// Whether the implementation calls a library routine.
    calls_library: bool,
    computes_with_undefined: bool,
    /// Names an opaque instruction, for preference one that only one side has.
    opaque: String,
}

impl<'t> Comparison<'_, 't> {
    fn contents(&self, term: Term<'t>) -> Contents {
        self.terms.graph.borrow().contents(term.id)
    }

    fn require(&mut self, holds: Term<'t>, subject: impl FnOnce() -> String) -> Option<&mut Check> {
        if holds.is(1) {
            return None;
        }
        let doubt = self.contents(holds).contains(Contents::GUESS).then(|| self.opaque.clone());
        self.checks.push(Check { subject: subject(), address: None, values: None, fails: (!holds).id, doubt });
        self.checks.last_mut()
    }

    /// Notes a difference in shape, after which the two cannot be compared.
    fn differ(&mut self, difference: String) {
        let fails = self.terms.truth(true).id;
        self.checks.push(Check {
            subject: difference.clone(),
            address: None,
            values: None,
            fails,
            doubt: Some(difference),
        });
    }

    fn traces(&mut self, wanted: &Trace<'t>, got: &Trace<'t>, applies: Term<'t>) {
        let Pair { specification, implementation, .. } = *self.pair;
        let names = |function: &Function, trace: &Trace<'_>| -> Vec<String> {
            trace
                .opaque
                .iter()
                .map(|&inst| function.intrinsic_name(inst).unwrap_or(function.opcode_name(inst)).to_owned())
                .collect()
        };
        // A table may lay out a global itself, at an address that is not known here.
        let globals = |trace: &Trace<'_>| trace.globals.iter().map(|name| format!("the address of {name}")).collect();
        let [old, new] = [(specification, wanted), (implementation, got)]
            .map(|(it, trace)| [names(it, trace), globals(trace)].concat());
        let one_sided = old.iter().find(|name| !new.contains(name)).or(new.iter().find(|name| !old.contains(name)));
        self.opaque = one_sided.or(old.first()).map(|name| format!("{name} has no known meaning")).unwrap_or_default();

        let is_alike = |(old, new): (&Stretch<'t>, &Stretch<'t>)| match (&old.effect, &new.effect) {
            (Some(old), Some(new)) => {
                let [old_widths, new_widths] = [old, new].map(|it| it.operands.iter().map(|it| it.width()));
                let name = if new.is_in_callee { specification.opcode_name(old.inst) } else { &old.name };
                name == new.name && old_widths.eq(new_widths)
            }
            (old, new) => old.is_none() && new.is_none(),
        };
        self.calls_library = got.stretches.iter().flat_map(|it| &it.writes).any(|write| write.is_in_callee);
        if !wanted.stretches.iter().zip(&got.stretches).all(is_alike) {
            let difference = "the two run different instructions that have no known meaning";
            return self.differ(if one_sided.is_some() { self.opaque.clone() } else { difference.into() });
        }
        for &(inst, hazard) in &got.hazards {
            self.require(!hazard, || format!("`{}` has undefined behaviour", implementation.display_inst(inst)));
        }
        let mut times = [0, 0];
        for (old, new) in wanted.stretches.iter().zip(&got.stretches) {
            self.registers(old, new);
            self.accesses(old, new);
            times = [(old, times[0]), (new, times[1])]
                .map(|(stretch, time)| stretch.accesses.last().map_or(time, |it| it.time));
            for store in old.accesses.iter().filter(|access| access.is_store) {
                let [old, new] = [(wanted, times[0]), (got, times[1])]
                    .map(|(it, time)| it.memory.read(store.place, store.bytes, time));
                if let Some(check) = self.values(old, new, || format!("p{}", store.place.address_space().unwrap_or(0)))
                {
                    check.address = Some(store.place.address.id);
                }
            }
        }
        // An opaque load may stand for a real one, and what replaces an opaque instruction may do anything.
        let hides_memory = |&inst: &_| !implementation.memory(inst).is_empty();
        let is_guided = self.contents(applies).contains(Contents::GUESS) && one_sided.is_some();
        if is_guided || old.iter().any(|name| !new.contains(name)) || got.opaque.iter().any(hides_memory) {
            self.checks.iter_mut().for_each(|check| _ = check.doubt.get_or_insert_with(|| self.opaque.clone()));
        }
    }

    fn registers(&mut self, wanted: &Stretch<'t>, got: &Stretch<'t>) {
        for Write { name, value: old, .. } in &wanted.writes {
            match got.writes.iter().find(|new| new.name == *name) {
                Some(new) if new.is_in_callee || new.value.width() == old.width() => {
                    let garbage = |bits| self.terms.input(Input::Garbage(0, 0), bits);
                    let new =
                        Value::new(new.value.bits.resize(old.width(), garbage), new.value.poison.zext(old.width()));
                    self.values(*old, new, || format!("${name}"));
                }
                Some(_) => self.differ(format!("${name} is written at another width")),
                None => _ = self.require(self.terms.truth(false), || format!("${name} is not written")),
            }
        }
        let is_extra = |new: &&Write<'t>| !new.is_in_callee && wanted.writes.iter().all(|old| old.name != new.name);
        if let Some(extra) = got.writes.iter().find(is_extra) {
            self.differ(format!("only the result writes ${}", extra.name));
        }
        if let (Some(old), Some(new)) = (&wanted.effect, &got.effect) {
            let name = self.pair.specification.opcode_name(old.inst);
            for (index, (&old, &new)) in old.operands.iter().zip(&new.operands).enumerate() {
                self.values(old, new, || format!("{name} operand {}", index + 1));
            }
        }
    }

    fn accesses<'a>(&mut self, wanted: &'a Stretch<'t>, got: &'a Stretch<'t>) {
        // A target may consult its own constants, of which the input knows nothing.
        let originals =
            |new: &'a Access<'t>| by_nearness(wanted.accesses.iter().filter(move |old| old.may_become(new)), new);
        let is_the_targets = |new: &&'a Access<'t>| new.is_constant && originals(new).all(|old| !old.is_constant);
        for new in got.accesses.iter().filter(|new| !is_the_targets(new)) {
            let is_allowed = self.terms.any(originals(new).map(|old| allows(old, new)));
            let text = self.pair.implementation;
            self.require(is_allowed, || {
                format!(
                    "`{}` has an extent, alignment or ordering that the input does not give it",
                    text.display_inst(new.inst)
                )
            });
        }
        for old in wanted.accesses.iter().filter(|old| old.is_volatile || old.atomic.is_some()) {
            for offset in 0..old.bytes {
                let covers =
                    |new: &Access<'t>| (old.place.plus(offset).address - new.place.address).is_below(new.bytes.into());
                let is_done =
                    self.terms.any(by_nearness(got.accesses.iter().filter(|new| old.may_become(new)), old).map(covers));
                let text = self.pair.specification;
                self.require(is_done, || format!("part of `{}` is missing", text.display_inst(old.inst)));
            }
        }
    }

    /// Requires that `got` has the bits of `wanted` wherever those are neither poison nor undefined.
    fn values(&mut self, wanted: Value<'t>, got: Value<'t>, subject: impl FnOnce() -> String) -> Option<&mut Check> {
        self.informative.push((!wanted.poison).is_nonzero());
        let pieces = self.terms.graph.borrow().pieces(wanted.bits.id);
        let (mut holds, mut offset, mut is_approximate) = (self.terms.truth(true), 0, false);
        for piece in pieces.into_iter().map(|id| self.terms.term(id)) {
            let [old, new] = [wanted, got].map(|value| value.extract(offset, piece.bits()));
            holds = holds & self.refines(Value::new(piece, old.poison), new);
            offset += piece.bits();
            is_approximate |= self.may_be_far_off(piece);
        }
        let check = self.require(holds, subject)?;
        check.values = Some([wanted, got].map(|value| [value.bits.id, value.poison.id]));
        if is_approximate {
            check
                .doubt
                .get_or_insert_with(|| "an approximate result is off by more than 2^-8, which may be allowed".into());
        }
        Some(check)
    }

    /// Hardware may be further off than the margin. The C library is not, if its arguments are exact.
    fn may_be_far_off(&self, wanted: Term<'t>) -> bool {
        let graph = self.terms.graph.borrow();
        let is_approximate = |&id: &Id| graph.contents(id).contains(Contents::APPROXIMATION);
        match &graph.nodes[wanted.id] {
            Node { op: Op::Float(FloatOp { kind: Kind::Library(_), .. }), args, .. } if self.calls_library => {
                args.iter().any(is_approximate)
            }
            _ => is_approximate(&wanted.id),
        }
    }

    fn refines(&mut self, wanted: Value<'t>, got: Value<'t>) -> Term<'t> {
        let (Node { op, args, .. }, source) = {
            let graph = self.terms.graph.borrow();
            (graph.nodes[wanted.bits.id].clone(), graph.nodes[graph.origin(wanted.bits.id).0].op.clone())
        };
        // Poison from padding may stand for undefined bits. Where those have spread, it counts as garbage.
        let choices = self.contents(wanted.bits) & (Contents::CHOICE | Contents::SETTLED_CHOICE);
        let is_garbage = self.computes_with_undefined || choices == Contents::CHOICE;
        let got = if is_garbage { Value::new(got.bits, got.poison.like(0)) } else { got };
        let difference = match (op, source) {
            // Poison in bits that nothing may rely on does no harm.
            (_, Op::Input(Input::Choice(_) | Input::UnsettledChoice(_) | Input::Garbage(..))) => {
                return self.terms.truth(true);
            }
            (Op::Float(op), _) if let Some(format) = op.result() => {
                let [old, new] = [wanted, got].map(|value| Float { bits: value.bits, format }.canonical());
                let mut is_right = old.bits.equals(new.bits);
                if op.is_approximate && !is_right.is(1) {
                    is_right = is_right | new.is_near(old);
                    self.caveat = Some("approximate results are compared within 2^-8");
                    if let Kind::Library(function) = op.kind {
                        let is_odd = |&arg| !Float { bits: self.terms.term(arg), format }.is_moderate_for(function);
                        let is_excused = self.terms.any(args.iter().map(is_odd));
                        return is_excused | wanted.is_poison() | (is_right & !got.is_poison());
                    }
                }
                (!is_right).spread(format.bits())
            }
            _ if wanted.poison.is(0) => return self.same(wanted.bits, got.bits) & got.poison.is_zero(),
            _ => (!self.same(wanted.bits, got.bits)).spread(wanted.width()) & (wanted.bits ^ got.bits),
        };
        ((difference | got.poison) & !wanted.poison).is_zero()
    }

    fn same(&self, a: Term<'t>, b: Term<'t>) -> Term<'t> {
        let pairs = self.terms.graph.borrow_mut().align(a.id, b.id);
        !self.terms.any(pairs.into_iter().map(|[a, b]| self.terms.term(a).differs(self.terms.term(b))))
    }
}

/// Those at a known distance from `other` come first, as one of them mostly settles it.
fn by_nearness<'a, 't>(
    all: impl Iterator<Item = &'a Access<'t>> + Clone,
    other: &'a Access<'t>,
) -> impl Iterator<Item = &'a Access<'t>> {
    let base = |access: &Access<'t>| access.place.address.terms.graph.borrow().split_offset(access.place.address.id).0;
    all.clone()
        .filter(move |access| base(access) == base(other))
        .chain(all.filter(move |access| base(access) != base(other)))
}

/// Whether `new` lies within `old` and claims no more alignment. A plain load may go on to its alignment.
fn allows<'t>(old: &Access<'t>, new: &Access<'t>) -> Term<'t> {
    let offset = new.place.address - old.place.address;
    let is_exact = old.is_store || old.atomic.is_some();
    let extent = if is_exact { old.bytes.into() } else { u64::from(old.bytes).next_multiple_of(old.align_bytes) };
    if new.align_bytes > old.align_bytes
        || u64::from(new.bytes) > extent
        || (old.atomic.is_some() && new.bytes != old.bytes)
    {
        return offset.terms.truth(false);
    }
    offset.is_below(extent - u64::from(new.bytes) + 1) & (offset & offset.like(new.align_bytes - 1)).is_zero()
}
