//! Running both functions on made-up inputs.

use std::cell::RefCell;
use std::time::Duration;

use cranelift_entity::EntitySet;

use super::compare::{Check, Comparison, Pair};
use super::inputs::Amended;
use super::prove::{Judge, Matcher};
use super::run::Follower;
use super::state::{Aim, Halt, Stage, State};
use super::terms::{Evaluator, Graph, Id, Input, Op, Terms, World};
use super::trials::Trial;
use super::{Assignment, Counterexample, Observed};
use crate::mir::{Block, Dominators, Int, Opcode};

/// If the specification reads no more input bits than this, all their values are tried.
const MAX_COUNTED_BITS: usize = 16;

/// The fewest inputs that are tried, however large the function.
const MIN_TRIALS: u64 = 24;

/// The cost of making a term, and the work that one trial may take on average, in evaluations of a term.
const WORK_PER_TERM_MADE: u64 = 4;
const WORK_PER_TRIAL: u64 = 40;

/// With more accesses than this, terms are made anew for the addresses that each input gives.
const MAX_SYMBOLIC_ACCESSES: usize = 32;

pub type Refutable<T = ()> = Result<T, Box<Counterexample>>;

/// What must hold on one pair of paths.
struct Obligations {
    graph: Graph,
    /// The conditions for taking these paths.
    path: Vec<Id>,
    /// Whether the specification ends, without undefined behaviour, and with results that are not all poison.
    is_informative: Id,
    checks: Vec<Check>,
}

pub struct Tester<'a> {
    pair: &'a Pair<'a>,
    evaluator: RefCell<Evaluator>,
    has_freeze: bool,
    pins_addresses: bool,
    /// The obligations of the path that the last input took.
    current: Option<Obligations>,
    /// The blocks of the implementation that some input has reached.
    reached: EntitySet<Block>,
    pub passed: u64,
    /// A difference that may or may not be a fault.
    pub doubt: Option<String>,
    /// Whether an input has failed unless the specification freezes other values than those that were tried.
    pub lacks_witness: bool,
    pub halt: Option<Halt>,
}

impl<'a> Tester<'a> {
    pub fn new(pair: &'a Pair<'a>) -> Tester<'a> {
        let function = pair.specification.function;
        let data = || function.instructions().map(|inst| &function.insts[inst]);
        Tester {
            pair,
            evaluator: RefCell::default(),
            has_freeze: data().any(|it| it.opcode == Opcode::G_FREEZE),
            pins_addresses: data().filter(|it| it.has_memory()).count() > MAX_SYMBOLIC_ACCESSES,
            current: None,
            reached: EntitySet::new(),
            passed: 0,
            doubt: None,
            lacks_witness: false,
            halt: None,
        }
    }

    pub fn test(&mut self, trials: u64) -> Refutable {
        let (hints, budget) = (&self.pair.hints, trials.saturating_mul(WORK_PER_TRIAL));
        for seed in 0..trials {
            self.try_input(&Trial::new(hints, seed, &[]))?;
            if seed >= MIN_TRIALS && self.evaluator.borrow().work > budget || self.halt == Some(Halt::TooLarge) {
                break;
            }
        }
        let is_straight =
            self.pair.specification.function.layout.len() == 1 && self.doubt.is_none() && !self.pins_addresses;
        if let Some(counted) = self.current.as_ref().filter(|_| is_straight).and_then(bits_read) {
            let count = 1 << counted.iter().map(|(_, positions)| positions.len()).sum::<usize>();
            if count <= 16 * trials {
                (0..count).try_for_each(|seed| self.try_input(&Trial::new(hints, seed, &counted)))?;
            }
        }
        Ok(())
    }

    /// The number of a block of the implementation that no input has reached although one might.
    pub fn untried_block(&self) -> Option<u32> {
        let (program, function) = (&self.pair.implementation, self.pair.implementation.function);
        let dominators = Dominators::of(function);
        let counts = |block| dominators.is_reachable(block) || program.hidden_entries(block).contains(&true);
        function
            .layout
            .iter()
            .find(|&&it| counts(it) && !self.reached.contains(it))
            .map(|&it| function.blocks[it].number)
    }

    fn obligations(&mut self, world: &dyn World) -> Result<Obligations, Halt> {
        let (pair, terms, judge) = (self.pair, Terms::default(), Judge::new(Duration::ZERO, 0));
        let guide = Follower { evaluator: &self.evaluator, world, pins_addresses: self.pins_addresses };
        let (mut stage, matcher) =
            (Stage::new(&terms, pair.conventions, Aim::Test, &guide), Matcher::new(pair, &judge, false));
        // Without a freeze, a fault that needs poison to come in is too rare to be worth the longer tests.
        stage.has_poison_inputs = self.has_freeze;
        stage.counterparts = Some(&matcher);
        let [mut wanted, mut got] =
            [&pair.specification, &pair.implementation].map(|program| State::new(&stage, program));
        let [got_ends, wanted_ends] =
            [(&mut got, 1), (&mut wanted, 0)].map(|(side, index)| match side.run_path(pair.max_blocks()[index]) {
                Err(halt @ Halt::TooLong(_)) => Ok(Some(halt)),
                outcome => outcome.map(|()| None),
            });
        let (got_ends, wanted_ends) = (got_ends?.is_none(), wanted_ends?.map(|halt| self.halt = Some(halt)).is_none());
        self.reached.extend(got.trace.blocks.iter().copied());
        let mut comparison = Comparison::new(&wanted, &got, terms.truth(false));
        comparison.traces();
        stage.check_size()?;
        let hazards = wanted.trace.stretches.iter().flat_map(|it| &it.hazards).map(|&(_, hazard)| hazard);
        comparison.excuse = terms.any(hazards);
        if wanted_ends && !got_ends {
            comparison.doubt("the result does not end where the input does".into());
        }
        let has_result = if comparison.informative.is_empty() {
            terms.truth(wanted_ends)
        } else {
            terms.any(comparison.informative)
        };
        let is_informative = (has_result & !comparison.excuse).id;
        let path = got.trace.path.iter().chain(&wanted.trace.path).map(|condition| condition.id).collect();
        Ok(Obligations { graph: terms.graph.take(), path, is_informative, checks: comparison.checks })
    }

    pub fn try_input(&mut self, world: &dyn World) -> Refutable {
        self.evaluator.get_mut().reset();
        let is_on = |path: &Obligations, evaluator: &mut Evaluator| {
            path.path.iter().all(|&condition| !evaluator.value(&path.graph, world, condition).value.is_zero())
        };
        if self.current.as_ref().is_none_or(|path| !is_on(path, self.evaluator.get_mut())) {
            self.evaluator.get_mut().reset();
            self.current = self.obligations(world).map_err(|halt| self.halt = Some(halt)).ok();
            let made = self.current.as_ref().map_or(1000, |path| path.graph.nodes.len() as u64);
            self.evaluator.get_mut().work += WORK_PER_TERM_MADE * made;
        }
        let (Some(path), evaluator) = (&self.current, self.evaluator.get_mut()) else { return Ok(()) };
        let Some(mut failed) = path.failures(evaluator, world) else { return Ok(()) };
        self.passed += u64::from(evaluator.value(&path.graph, world, path.is_informative).is_certain());
        // A fault is one that no choice of frozen bits mends.
        let open = Amended(world, |input: &Input, _| (*input == Input::Witnessed).then_some(Int::ZERO));
        if self.has_freeze && !failed.is_empty() {
            evaluator.reset();
            failed = path.failures(evaluator, &open).unwrap_or_default();
            self.lacks_witness |= failed.is_empty();
        }
        self.doubt = self.doubt.take().or_else(|| failed.first()?.doubt.clone());
        let fault = failed.iter().find(|check| check.doubt.is_none());
        fault.map_or(Ok(()), |check| Err(path.counterexample(evaluator, &open, check).into()))
    }
}

impl Obligations {
    /// The checks that fail whatever the specification chooses, unless its choices decide the path.
    fn failures(&self, evaluator: &mut Evaluator, world: &dyn World) -> Option<Vec<&Check>> {
        self.path.iter().all(|&condition| evaluator.value(&self.graph, world, condition).is_certain()).then_some(())?;
        let fails = |check: &&Check| {
            !evaluator.value(&self.graph, world, check.excuse).is_possible()
                && evaluator.value(&self.graph, world, check.fails).is_certain()
        };
        Some(self.checks.iter().filter(fails).collect())
    }

    fn counterexample(&self, evaluator: &mut Evaluator, world: &dyn World, check: &Check) -> Counterexample {
        // Evaluating afresh shows which inputs this check needs.
        let graph = &self.graph;
        evaluator.reset();
        self.path.iter().chain([&check.excuse, &check.fails]).for_each(|&id| _ = evaluator.value(graph, world, id));
        let values = check.values.map(|sides| sides.map(|ids| Observed::of(evaluator, graph, world, ids)));
        let address = check.address.map(|id| format!("[{:#x}]", evaluator.value(graph, world, id).value));
        let inputs = Assignment::of(graph, |id| evaluator.known(id).map(|bits| &bits.value));
        Counterexample { inputs, subject: check.subject.clone() + &address.unwrap_or_default(), values }
    }
}

/// The bits of registers that the specification's results depend on, if they are few and it reads nothing else.
fn bits_read(path: &Obligations) -> Option<Vec<(Input, Vec<u32>)>> {
    let graph = &path.graph;
    let roots: Vec<Id> = path.checks.iter().filter_map(|check| check.values).flat_map(|[wanted, _]| wanted).collect();
    let users = graph
        .cone(roots.iter().copied(), |_| false)
        .into_iter()
        .filter(|&id| !matches!(graph.nodes[id].op, Op::Extract(_)));
    let mut read = std::collections::BTreeMap::<Input, Vec<u32>>::new();
    for id in users.flat_map(|id| graph.nodes[id].args.iter().copied()).chain(roots) {
        let (source, offset) = graph.origin(id);
        match &graph.nodes[source].op {
            Op::Read(_) => return None,
            Op::Input(input @ Input::Register(..)) => {
                let positions = read.entry(input.clone()).or_default();
                positions.extend(offset..offset + graph.bits(id));
                positions.sort_unstable();
                positions.dedup();
            }
            _ => {}
        }
    }
    (1..=MAX_COUNTED_BITS).contains(&read.values().map(Vec::len).sum()).then(|| read.into_iter().collect())
}
