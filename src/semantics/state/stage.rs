//! What both functions of a refinement share.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::value::Value;
use crate::mir::{Inst, Int, Opcode};
use crate::semantics::conventions::{Conventions, RegisterPart};
use crate::semantics::terms::float::Format;
use crate::semantics::terms::{Id, Input, Term, Terms};

/// The most terms that one look at two functions may make.
const MAX_TERMS: usize = 2_000_000;

/// What the terms are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    /// Showing what a function does alone: nothing else changes its memory or registers.
    Run,
    /// Finding a real fault: a call may change anything, and an instruction whose meaning is not known nothing.
    Test,
    /// Covering every case.
    Prove(Precision),
}

/// Each is sound. A coarser one needs fewer terms, or easier questions to the solver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// A load sees only the latest run of stores, and poison reaches every bit that it might.
    Coarse,
    /// The specification still commits to one value for the undefined bits that it computes with.
    Exact,
    /// The solver must find those values.
    Free,
}

/// Why a run did not reach its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Halt {
    /// It entered more blocks than it was allowed to.
    #[error("it does not end within {0} blocks")]
    TooLong(usize),
    /// It needs too many terms.
    #[error("it needs more than {MAX_TERMS} terms")]
    TooLarge,
    /// It does something that is not modelled.
    #[error("{0}")]
    Unsupported(String),
}

/// Takes the decisions that the functions leave open.
pub trait Guide {
    /// Whether to go on as if the condition holds. With `None`, every way is recorded and none is taken.
    fn decide(&self, _condition: Term<'_>) -> Option<bool> {
        None
    }

    /// The value of an address, if only one input is of interest. That makes long runs cheaper.
    fn pin(&self, _address: Term<'_>) -> Option<Int> {
        None
    }
}

/// Takes no decision.
impl Guide for () {}

/// All that a specification allows in one lane of a result.
pub struct Latitude<'t> {
    pub inst: Inst,
    pub usual: Value<'t>,
    /// When the instruction itself makes poison or has undefined behaviour.
    pub excuse: Term<'t>,
    /// The format in which any NaN stands for any other.
    pub format: Option<Format>,
    /// Each other value that is allowed under a condition. `None` stands for any.
    pub others: SmallVec<[(Term<'t>, Option<Term<'t>>); 2]>,
}

impl Latitude<'_> {
    pub fn has_others(&self) -> bool {
        self.others.iter().any(|(when, _)| !when.is(0))
    }
}

/// What the implementation has for some bits that the specification freezes.
pub struct Witness<'t> {
    pub bits: Term<'t>,
    /// Whether they are plainly the operand's wherever that is defined.
    pub keeps_defined_bits: bool,
}

/// Finds the implementation's terms for the specification's, so that what follows gets the same terms on both sides.
pub trait Counterparts {
    /// Notes a lane that the implementation has computed, perhaps for the specification's instruction in `line`.
    fn note_lane(&self, lane: Value<'_>, line: u32);

    /// Notes a lane that the implementation has frozen.
    fn note_freeze(&self, operand: Value<'_>, result: Term<'_>);

    /// A value that the specification may take in the place of `own`, for a lane which it computes from `operands`.
    fn for_lane<'t>(&self, lane: &Latitude<'t>, own: Term<'t>, operands: &[Value<'t>]) -> Option<Value<'t>>;

    /// Values for the parts of a lane that the specification freezes, from the lowest up. They may end early.
    fn for_freeze<'t>(&self, operand: Value<'t>) -> Vec<Witness<'t>>;
}

/// What the implementation did, for the specification to do likewise.
#[derive(Default)]
pub struct Precedent {
    /// What reads of undefined bits saw, by the name of the reader's result and the number of such reads before.
    pub garbage: HashMap<(u64, u32), Id>,
    /// The copy or fill that ends the stretch of each number, and its length if that is constant.
    pub bulk: HashMap<usize, (Opcode, Option<Int>)>,
}

pub struct Stage<'t> {
    pub terms: &'t Terms,
    pub conventions: &'t Conventions<'t>,
    pub aim: Aim,
    pub guide: &'t dyn Guide,
    pub counterparts: Option<&'t dyn Counterparts>,
    /// Whether registers, memory and the results of calls may be poison.
    pub has_poison_inputs: bool,
    /// Whether a routine may have overwritten registers when a block starts, and the roots that else may differ.
    pub has_routines: bool,
    pub side_effects: HashSet<String>,
    pub precedent: RefCell<Precedent>,
    /// Whether the specification has had a choice to make without a precedent, which it may have made badly.
    pub has_guessed: Cell<bool>,
    parts: RefCell<HashMap<String, Rc<[RegisterPart]>>>,
    /// The low bits of each root on entry, as far as they have been read, and whether they are poison.
    entry_values: RefCell<HashMap<String, [Id; 2]>>,
}

impl<'t> Stage<'t> {
    pub fn new(terms: &'t Terms, conventions: &'t Conventions<'t>, aim: Aim, guide: &'t dyn Guide) -> Stage<'t> {
        Stage {
            terms,
            conventions,
            aim,
            guide,
            counterparts: None,
            has_poison_inputs: matches!(aim, Aim::Prove(_)),
            has_routines: false,
            side_effects: HashSet::new(),
            precedent: RefCell::default(),
            has_guessed: Cell::new(false),
            parts: RefCell::default(),
            entry_values: RefCell::default(),
        }
    }

    pub fn is_proving(&self) -> bool {
        matches!(self.aim, Aim::Prove(_))
    }

    pub fn is_coarse(&self) -> bool {
        self.aim == Aim::Prove(Precision::Coarse)
    }

    /// Whether the specification makes its choices itself.
    pub fn commits(&self) -> bool {
        matches!(self.aim, Aim::Prove(Precision::Coarse | Precision::Exact))
    }

    pub fn check_size(&self) -> Result<(), Halt> {
        if self.terms.graph.borrow().nodes.len() > MAX_TERMS { Err(Halt::TooLarge) } else { Ok(()) }
    }

    /// Whether the two functions may hold different values in a root although all their blocks are alike.
    pub fn may_differ_between_blocks(&self, root: &str) -> bool {
        !self.conventions.hardware.keeps(root) && (self.has_routines || self.side_effects.contains(root))
    }

    /// A value that comes from outside the function.
    pub fn input(&self, input: Input, bits: u32) -> Value<'t> {
        let value = Value::plain(self.terms.input(input.clone(), bits));
        if self.has_poison_inputs { value.poison_if(self.terms.input(Input::Poison(input.into()), 1)) } else { value }
    }

    /// What a register consists of. `bits` is its width if the target does not say.
    pub fn register_parts(&self, name: &str, bits: u32) -> Rc<[RegisterPart]> {
        let mut known = self.parts.borrow_mut();
        let parts = known.entry_ref(name).or_insert_with(|| self.conventions.hardware.register_parts(name).into());
        if parts.is_empty() { [RegisterPart { root: name.to_owned(), offset: 0, bits }].into() } else { parts.clone() }
    }

    /// Makes a register one input, unless part of it is one already. Tests can then fill it with one float.
    pub fn name_entry_value(&self, name: &str, parts: &[RegisterPart]) {
        let mut known = self.entry_values.borrow_mut();
        if parts.iter().all(|part| part.offset == 0 && !known.contains_key(&part.root)) {
            let whole = self.input(Input::Register(name.to_owned(), 0), parts.iter().map(|part| part.bits).sum());
            let mut offset = 0;
            for part in parts {
                let value = whole.extract(offset, part.bits);
                known.insert(part.root.clone(), [value.bits.id, value.poison.id]);
                offset += part.bits;
            }
        }
    }

    /// What part of a register holds when the function starts.
    pub fn entry_value(&self, part: &RegisterPart) -> Value<'t> {
        let mut known = self.entry_values.borrow_mut();
        let low = known.get(&part.root).map(|ids| Value::new(self.terms.term(ids[0]), self.terms.term(ids[1])));
        let (have, need) = (low.map_or(0, Value::width), part.offset + part.bits);
        let high = (have < need).then(|| self.input(Input::Register(part.root.clone(), have), need - have));
        let whole = Value::concat(&low.into_iter().chain(high).collect::<Vec<_>>());
        known.insert(part.root.clone(), [whole.bits.id, whole.poison.id]);
        whole.extract(part.offset, part.bits)
    }
}
