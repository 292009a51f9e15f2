//! Deciding whether one function refines another: by simplifying, then by testing, then with a solver.

use std::fmt;
use std::time::{Duration, Instant};

use hashbrown::HashMap;

use super::inputs::{Hints, Trial};
use super::machine::{Guide, Halt, Role};
use super::obligations::{Obligations, Pair};
use super::run::Follower;
use super::terms::Term;
use super::terms::evaluate::{Evaluator, World};
use super::terms::graph::{Contents, Graph, Id, Input, Op};
use super::terms::smt::{self, Answer};
use super::{Assignment, Conventions, Observed};
use crate::mir::{Function, Int};

/// The most pairs of paths that a proof covers.
const MAX_PATHS: usize = 64;

/// If the specification reads no more input bits than this, all their values are tried.
const MAX_COUNTED_BITS: usize = 16;

/// The fewest inputs that are tried, however large the function.
const MIN_TRIALS: u64 = 24;

/// How hard to try.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The most inputs to make up.
    pub trials: u64,
    /// The time that the solver has for one function. With none, it is not run.
    pub solver_time: Duration,
}

impl Default for Effort {
    fn default() -> Effort {
        Effort { trials: 5000, solver_time: Duration::from_secs(2) }
    }
}

/// What was found out.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// It refines the specification on every input.
    Proved,
    /// It does so on the inputs that were tried.
    Tested {
        /// The number of inputs on which the specification had a result to compare with.
        inputs: u64,
        /// Why it is not proved.
        obstacle: String,
    },
    /// It does not.
    Refuted(Box<Counterexample>),
    /// Nothing could be shown, for this reason.
    Unknown(String),
}

/// An input on which the implementation does what the specification does not allow.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// The registers and memory that matter.
    pub inputs: Assignment,
    /// The register or memory that differs, or else what goes wrong.
    pub subject: String,
    /// What the specification and the implementation leave there.
    pub values: Option<[Observed; 2]>,
}

impl fmt::Display for Counterexample {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.subject)?;
        self.values.iter().try_for_each(|[wanted, got]| write!(out, " should be {wanted}, but is {got}"))
    }
}

/// Checks that `implementation` may stand in for `specification`. Both must be valid.
pub fn verify(
    specification: &Function,
    implementation: &Function,
    conventions: Conventions<'_>,
    effort: Effort,
) -> Verdict {
    let pair = Pair { specification, implementation, conventions };
    let paths = all_paths(&pair, Role::CommittedSpecification);
    if paths.as_ref().is_ok_and(|paths| paths.iter().all(|path| is_settled(path) && path.caveat.is_none())) {
        return Verdict::Proved;
    }
    let mut tester =
        Tester { pair, evaluator: Evaluator::default(), current: None, passed: 0, doubt: None, halt: None };
    if let Err(counterexample) = tester.test(effort.trials) {
        return Verdict::Refuted(counterexample);
    }
    if let Some(doubt) = tester.doubt {
        return Verdict::Unknown(doubt);
    }
    let obstacle =
        match paths.map_or_else(|obstacle| Ok(Some(obstacle)), |paths| tester.prove(&paths, effort.solver_time)) {
            Ok(Some(obstacle)) => obstacle,
            Ok(None) => return Verdict::Proved,
            Err(counterexample) => return Verdict::Refuted(counterexample),
        };
    match (tester.passed, tester.halt) {
        (0, Some(halt)) => Verdict::Unknown(halt.to_string()),
        (0, None) => Verdict::Unknown(format!("no input that was tried has a defined result, and {obstacle}")),
        (inputs, _) => Verdict::Tested { inputs, obstacle },
    }
}

fn is_settled(path: &Obligations) -> bool {
    path.graph.as_constant(path.broken) == Some(&Int::ZERO)
}

/// Takes the given way at each new condition, and the first way at those after them.
#[derive(Default)]
struct Route {
    ways: Vec<bool>,
    taken: HashMap<Id, bool>,
    next: usize,
}

impl Guide for Route {
    fn decide(&mut self, condition: Term<'_>) -> bool {
        *self.taken.entry(condition.id).or_insert_with(|| {
            self.next += 1;
            self.ways.resize(self.ways.len().max(self.next), false);
            self.ways[self.next - 1]
        })
    }
}

/// The obligations of every pair of paths, or why there is no such list.
fn all_paths(pair: &Pair<'_>, role: Role) -> Result<Vec<Obligations>, String> {
    let (mut paths, mut ways) = (Vec::new(), Vec::new());
    while paths.len() < MAX_PATHS {
        let mut route = Route { ways, ..Route::default() };
        paths.push(pair.obligations(role, &mut route).map_err(|halt| match halt {
            Halt::TooLong(_) => "it has a loop".to_owned(),
            halt => halt.to_string(),
        })?);
        ways = route.ways;
        let Some(last) = ways.iter().rposition(|&way| !way) else { return Ok(paths) };
        ways.splice(last.., [true]);
    }
    Err(format!("it has a loop or more than {MAX_PATHS} paths"))
}

struct Tester<'a> {
    pair: Pair<'a>,
    evaluator: Evaluator,
    /// The obligations of the path that the last input took.
    current: Option<Obligations>,
    passed: u64,
    doubt: Option<String>,
    halt: Option<Halt>,
}

type Refutable<T = ()> = Result<T, Box<Counterexample>>;

/// The cost of making a term, and the work that one trial may take on average, in evaluations of a term.
const WORK_PER_TERM_MADE: u64 = 4;
const WORK_PER_TRIAL: u64 = 30;

impl Tester<'_> {
    fn test(&mut self, trials: u64) -> Refutable {
        let hints = Hints::of([self.pair.specification, self.pair.implementation]);
        let budget = trials.saturating_mul(WORK_PER_TRIAL);
        for seed in 0..trials {
            self.try_input(&Trial::new(&hints, seed, &[]))?;
            if seed >= MIN_TRIALS && self.evaluator.work > budget {
                break;
            }
        }
        let is_straight = self.pair.specification.layout.len() == 1 && self.doubt.is_none();
        if let Some(counted) = self.current.as_ref().filter(|_| is_straight).and_then(bits_read) {
            let count = 1 << counted.iter().map(|(_, positions)| positions.len()).sum::<usize>();
            if count <= 16 * trials {
                (0..count).try_for_each(|seed| self.try_input(&Trial::new(&hints, seed, &counted)))?;
            }
        }
        Ok(())
    }

    fn try_input(&mut self, world: &dyn World) -> Refutable {
        let evaluator = &mut self.evaluator;
        evaluator.reset();
        if self.current.as_ref().is_none_or(|path| evaluator.value(&path.graph, world, path.path).value.is_zero()) {
            evaluator.reset();
            let made =
                self.pair.obligations(Role::Specification, &mut Follower { evaluator, world, pins_addresses: false });
            self.current = made.map_err(|halt| self.halt = Some(halt)).ok();
            evaluator.work +=
                self.current.as_ref().map_or(1000, |path| WORK_PER_TERM_MADE * path.graph.nodes.len() as u64);
        }
        let Some(path) = &self.current else { return Ok(()) };
        let mut is_certain = |condition| evaluator.value(&path.graph, world, condition).is_certain();
        if !is_certain(path.applies) {
            return Ok(());
        }
        self.passed += u64::from(is_certain(path.is_informative));
        let failed: Vec<_> = path.checks.iter().filter(|check| is_certain(check.fails)).collect();
        let Some(check) = failed.iter().find(|check| check.doubt.is_none()) else {
            self.doubt = self.doubt.take().or_else(|| failed.first()?.doubt.clone());
            return Ok(());
        };

        // Evaluating afresh shows which inputs this check needs.
        evaluator.reset();
        [path.applies, check.fails].into_iter().for_each(|id| _ = evaluator.value(&path.graph, world, id));
        let values = check.values.map(|sides| sides.map(|ids| Observed::of(evaluator, &path.graph, world, ids)));
        let address = check.address.map(|id| format!("[{:#x}]", evaluator.value(&path.graph, world, id).value));
        let inputs = assignment(&path.graph, |id| evaluator.known(id).map(|bits| &bits.value));
        Err(Box::new(Counterexample { inputs, subject: check.subject.clone() + &address.unwrap_or_default(), values }))
    }

    /// Gives what stands in the way of a proof, if anything does.
    fn prove(&mut self, committed: &[Obligations], time: Duration) -> Refutable<Option<String>> {
        if let Some(caveat) = committed.iter().find_map(|path| path.caveat) {
            return Ok(Some(caveat.into()));
        }
        if time.is_zero() {
            return Ok(Some("no solver was asked".into()));
        }
        let deadline = Instant::now() + time;
        let obstacle = self.ask(committed, deadline)?;
        // The one choice of undefined bits that the specification committed to may have been the wrong one.
        let has_choices =
            |path: &Obligations| path.graph.contents(path.broken).contains(Contents::CHOICE) || is_settled(path);
        match obstacle.as_ref().map(|_| all_paths(&self.pair, Role::Specification)) {
            Some(Ok(free)) if free.iter().any(has_choices) && !has_floats(&free) => self.ask(&free, deadline),
            _ => Ok(obstacle),
        }
    }

    fn ask(&mut self, paths: &[Obligations], deadline: Instant) -> Refutable<Option<String>> {
        for path in paths.iter().filter(|path| !is_settled(path)) {
            let time = deadline.saturating_duration_since(Instant::now());
            let answer =
                if time.as_millis() == 0 { Ok(Answer::Undecided) } else { smt::solve(&path.graph, path.broken, time) };
            match answer {
                Ok(Answer::Never) => {}
                Ok(Answer::Undecided) => return Ok(Some("z3 ran out of time".into())),
                Ok(Answer::Holds(model)) => {
                    self.try_input(&assignment(&path.graph, |id| model.get(&id)))?;
                    return Ok(Some("it depends on undefined bits or on operations that z3 is not told about".into()));
                }
                Err(error) => return Ok(Some(format!("z3 could not be run: {error}"))),
            }
        }
        Ok(None)
    }
}

/// A specification leaves more open about floats than it should be allowed to in a proof.
fn has_floats(paths: &[Obligations]) -> bool {
    paths
        .iter()
        .any(|path| path.graph.cone([path.broken]).iter().any(|&id| matches!(path.graph.nodes[id].op, Op::Float(_))))
}

/// The inputs and bytes of a graph that have a value.
fn assignment<'a>(graph: &Graph, value: impl Fn(Id) -> Option<&'a Int>) -> Assignment {
    let mut assignment = Assignment::default();
    for (id, node) in graph.nodes.iter() {
        match (&node.op, value(id)) {
            (Op::Input(input), Some(found)) => assignment.set_input(input, node.bits, found),
            (Op::Read(space), Some(found)) if let Some(address) = value(node.args[0]) => {
                assignment.set_byte(*space, address, found)
            }
            _ => {}
        }
    }
    assignment
}

/// The bits of registers that the specification's results depend on, if they are few and it reads nothing else.
fn bits_read(path: &Obligations) -> Option<Vec<(Input, Vec<u32>)>> {
    let graph = &path.graph;
    let roots: Vec<Id> = path.checks.iter().filter_map(|check| check.values).flat_map(|[wanted, _]| wanted).collect();
    let users =
        graph.cone(roots.iter().copied()).into_iter().filter(|&id| !matches!(graph.nodes[id].op, Op::Extract(_)));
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
