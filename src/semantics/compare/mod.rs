//! What must hold for what an implementation has done to refine what a specification has.
//!
//! Both must have the same effects in the same order. Between two of those they are free, as long as they end with the
//! same registers and memory, do the same volatile accesses, and the implementation claims no more.

mod claims;
mod effects;
mod memory;
mod registers;
mod values;

use hashbrown::HashSet;

use super::Conventions;
use super::state::{Program, Stage, State, Stretch};
use super::terms::{Contents, Id, Term};
use super::trials::Hints;
use crate::mir::{FrameObject, Function};

/// The two functions.
pub struct Pair<'a> {
    pub specification: Program<'a>,
    pub implementation: Program<'a>,
    pub conventions: &'a Conventions<'a>,
    pub hints: Hints,
}

impl<'a> Pair<'a> {
    pub fn new(functions: [&'a Function; 2], conventions: &'a Conventions<'a>) -> Pair<'a> {
        let specification = Program::specification(functions[0], conventions);
        let implementation = specification.implementation(functions[1], conventions);
        Pair { specification, implementation, conventions, hints: Hints::of(functions) }
    }

    /// The number of blocks after which the specification, and the implementation, are taken not to end.
    pub fn max_blocks(&self) -> [usize; 2] {
        let [old, new] = [&self.specification, &self.implementation].map(|it| it.function.layout.len());
        [2 * old + 40, (2 * old + 40) * if old == new { 2 } else { 20 }]
    }

    /// An object of the specification's frame that the implementation has made less of.
    pub fn diminished_object(&self) -> Option<String> {
        let (old, new) = (&self.specification, &self.implementation);
        let holds = |old: &FrameObject, new: &FrameObject| {
            old.size_bytes <= new.size_bytes && old.align_bytes <= new.align_bytes
        };
        let own = old.objects.stack.range(..old.first_temporary).map(|(&id, _)| [id, id]);
        let mut both = own.chain(old.escaping.iter().zip(&new.escaping).map(|(&old, &new)| [old, new]));
        let is_less = |[id, other]: &[u32; 2]| {
            old.objects
                .stack
                .get(id)
                .is_some_and(|old| !new.objects.stack.get(other).is_some_and(|new| holds(old, new)))
        };
        if let Some([_, id]) = both.find(is_less) {
            return Some(format!("%stack.{id} is missing, or smaller or less aligned than in the input"));
        }
        let place = |it: &FrameObject| (it.offset_bytes, it.size_bytes);
        let (changing, fixed): (Vec<&FrameObject>, _) = old.objects.fixed.values().partition(|it| !it.is_immutable);
        let [changing, fixed] = [changing, fixed].map(|all| all.into_iter().map(place).collect::<HashSet<_>>());
        let is_claimed =
            |it: &FrameObject| it.is_immutable && changing.contains(&place(it)) && !fixed.contains(&place(it));
        let (id, _) = new.objects.fixed.iter().find(|(_, object)| is_claimed(object))?;
        Some(format!("%fixed-stack.{id} is immutable only in the result"))
    }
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
    /// When that does not matter, mostly because the specification has had undefined behaviour by then.
    pub excuse: Id,
    /// Two terms that must differ for it to fail.
    pub sides: Option<[Id; 2]>,
    /// Why a failure would not show a fault.
    pub doubt: Option<String>,
}

pub struct Comparison<'a, 't> {
    stage: &'t Stage<'t>,
    wanted: &'a State<'t>,
    got: &'a State<'t>,
    /// Those that can fail.
    pub checks: Vec<Check>,
    pub excuse: Term<'t>,
    /// Conditions under which a value that was compared is not all poison.
    pub informative: Vec<Term<'t>>,
    /// Why not even a proof of all the checks would cover every case.
    pub caveat: Option<String>,
    /// Says that an instruction has no known meaning, if only one side has it.
    one_sided: Option<String>,
}

impl<'a, 't> Comparison<'a, 't> {
    pub fn new(wanted: &'a State<'t>, got: &'a State<'t>, excuse: Term<'t>) -> Comparison<'a, 't> {
        let caveat = wanted.trace.reads_vscale.then(|| "scalable vectors are tried at one length".into());
        let (checks, informative) = Default::default();
        Comparison { stage: wanted.stage, wanted, got, checks, excuse, informative, caveat, one_sided: None }
    }

    /// Compares the stretches that both have finished.
    pub fn traces(&mut self) {
        let (wanted, got, terms) = (self.wanted, self.got, self.stage.terms);
        let lacks_any = self.find_one_sided();
        for (number, (old, new)) in wanted.trace.stretches.iter().zip(&got.trace.stretches).enumerate() {
            self.excuse = self.excuse | terms.any(old.hazards.iter().map(|&(_, hazard)| hazard));
            if self.stage.check_size().is_err() || !self.effects_are_alike(number, old, new) {
                break;
            }
            self.stretches(old, new);
        }
        // What replaces an opaque instruction may do anything, and an opaque load may stand for a real one.
        let is_guided = || [wanted, got].iter().flat_map(|it| &it.trace.path).any(|it| it.contains(Contents::GUESS));
        let hides_memory = || got.trace.opaque.iter().any(|&(inst, _)| got.function.insts[inst].has_memory());
        if let Some(reason) = self.one_sided.clone().filter(|_| lacks_any || is_guided() || hides_memory()) {
            self.doubt_since(0, &reason);
        }
    }

    fn stretches(&mut self, old: &'a Stretch<'t>, new: &'a Stretch<'t>) {
        let start = self.checks.len();
        let originals = self.excuse_steps(old, new);
        for &(inst, hazard) in &new.hazards {
            let function = self.got.function;
            self.forbid(hazard.unless(self.excuse), || {
                format!("`{}` has undefined behaviour", function.display_inst(inst))
            });
        }
        self.registers(old, new);
        self.effect_operands(old, new);
        self.accesses(&originals, new);
        self.stores(old, new);
        self.claims(old, new);
        self.strict_operations(old, new);
        if let Some(doubt) = self.ordered_accesses(old, new) {
            self.doubt_since(start, &doubt);
        }
    }

    /// Gives whether the implementation lacks something opaque that the specification has.
    fn find_one_sided(&mut self) -> bool {
        let [old, new] = [self.wanted, self.got].map(|side| side.trace.opaque.iter().map(|(_, name)| name));
        let [in_old, in_new] = [old.clone(), new.clone()].map(HashSet::<&String>::from_iter);
        // A table may lay out a global itself, at an address that is not known here.
        let placed = self.wanted.trace.globals.iter().find(|&&name| !self.got.program.globals.contains(name));
        let lacking = { old }.find(|name| !in_new.contains(name)).cloned();
        let lacking = lacking.or_else(|| Some(format!("the address of {}", placed?)));
        let added = { new }.find(|name| !in_old.contains(name));
        self.one_sided = lacking.as_ref().or(added).map(|name| format!("{name} has no known meaning"));
        lacking.is_some()
    }

    /// Notes a way to go wrong.
    pub fn forbid(&mut self, fails: Term<'t>, subject: impl FnOnce() -> String) -> Option<&mut Check> {
        if fails.is(0) || self.excuse.is(1) {
            return None;
        }
        let (subject, is_guessed) = (subject(), fails.contains(Contents::GUESS));
        let shared = || {
            format!(
                "{subject} depends on an instruction without a known meaning or on a register that a routine overwrites"
            )
        };
        let doubt = self.one_sided.clone().or_else(|| (!self.stage.is_proving()).then(shared)).filter(|_| is_guessed);
        let (fails, excuse) = (fails.id, self.excuse.id);
        self.checks.push(Check { subject, address: None, values: None, fails, excuse, sides: None, doubt });
        self.checks.last_mut()
    }

    /// Requires that two terms are equal.
    pub fn same(&mut self, old: Term<'t>, new: Term<'t>, subject: impl FnOnce() -> String) {
        if let Some(check) = self.forbid(old.differs_in_pieces(new), subject) {
            check.sides = Some([old.id, new.id]);
        }
    }

    /// Notes a fault that needs no particular input.
    pub fn fail(&mut self, fault: String) {
        self.forbid(self.stage.terms.truth(true), || fault);
    }

    /// Takes the checks from a position on for ones whose failure shows no fault.
    fn doubt_since(&mut self, start: usize, reason: &str) {
        self.checks[start..].iter_mut().for_each(|check| _ = check.doubt.get_or_insert_with(|| reason.to_owned()));
    }

    /// Notes a difference that may or may not be a fault.
    pub fn doubt(&mut self, difference: String) {
        if let Some(check) = self.forbid(self.stage.terms.truth(true), || difference.clone()) {
            check.doubt = Some(difference);
        }
    }
}
