//! Deciding whether a condition can hold: on an excerpt of it, by simplifying, by a few tests, and by the solver.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use hashbrown::HashMap;

use crate::semantics::Assignment;
use crate::semantics::terms::solver::{self, Answer, Silence};
use crate::semantics::terms::{Contents, Evaluator, Excerpt, Node, Op};
use crate::semantics::trials::{Hints, Trial};

/// How many values are tried on an excerpt, unless that takes more than so many evaluations of a term.
const TRIALS: u64 = 96;
const MAX_WORK_PER_EXCERPT: u64 = 30_000;

/// How many terms may be copied and evaluated for any function, and how many more for each instruction.
const BASE_WORK: u64 = 10_000_000;
const WORK_PER_INSTRUCTION: u64 = 2000;

const WORK_PER_TERM_COPIED: u64 = 4;

/// How many excerpts' tests are remembered, and the most terms in each.
const MAX_REMEMBERED: usize = 500;
const MAX_REMEMBERED_TERMS: usize = 500;

pub enum Ruling {
    Never,
    /// It holds for these values of the excerpt's variables.
    Holds(Assignment),
    /// It does not hold on the values that were tried. There is no proof, for this reason.
    Open(String),
    /// The solver finds values on which it holds, but it does not hold on them, for this reason.
    Unconfirmed(String),
}

pub struct Judge {
    solver_time: Cell<Duration>,
    /// Why the solver is not asked once its time is used up.
    silence: RefCell<String>,
    work_left: Cell<u64>,
    /// The small excerpts that have been tested. Each lane of a vector gives the same.
    tested: RefCell<HashMap<Vec<Node>, Option<Assignment>>>,
}

impl Judge {
    pub fn new(solver_time: Duration, instructions: usize) -> Judge {
        let silence = if solver_time.is_zero() { "no solver was asked".into() } else { Silence::OutOfTime.to_string() };
        let work_left = Cell::new(BASE_WORK + WORK_PER_INSTRUCTION * instructions as u64);
        Judge { solver_time: solver_time.into(), silence: silence.into(), work_left, tested: RefCell::default() }
    }

    pub fn is_spent(&self) -> bool {
        self.work_left.get() == 0
    }

    pub fn dismiss_solver(&self) {
        self.solver_time.set(Duration::ZERO);
    }

    /// Values on which it certainly holds, if a test finds some.
    pub fn test(&self, excerpt: &Excerpt) -> Option<Assignment> {
        let nodes = &excerpt.graph.nodes;
        self.spend(WORK_PER_TERM_COPIED * nodes.len() as u64);
        if nodes.len() > MAX_REMEMBERED_TERMS {
            return self.test_anew(excerpt);
        }
        let key = nodes.values().chain([&nodes[excerpt.root]]).cloned().collect();
        let mut tested = self.tested.borrow_mut();
        if tested.len() == MAX_REMEMBERED {
            tested.clear();
        }
        tested.entry(key).or_insert_with(|| self.test_anew(excerpt)).clone()
    }

    fn spend(&self, work: u64) {
        self.work_left.set(self.work_left.get().saturating_sub(work));
    }

    fn test_anew(&self, excerpt: &Excerpt) -> Option<Assignment> {
        let (graph, mut evaluator) = (&excerpt.graph, Evaluator::default());
        let (hints, mut found) = (Hints::of_graph(graph), None);
        for seed in 0..if graph.as_constant(excerpt.root).is_some() { 1 } else { TRIALS } {
            evaluator.reset();
            if evaluator.value(graph, &Trial::new(&hints, seed, &[]), excerpt.root).is_certain() {
                found = Some(Assignment::of(graph, |id| evaluator.known(id).map(|bits| &bits.value)));
            }
            if found.is_some() || seed >= 8 && evaluator.work > MAX_WORK_PER_EXCERPT {
                break;
            }
        }
        self.spend(evaluator.work);
        found
    }

    pub fn rule(&self, excerpt: &Excerpt) -> Ruling {
        let (graph, root) = (&excerpt.graph, excerpt.root);
        if graph.is_zero(root) {
            return Ruling::Never;
        } else if let Some(values) = self.test(excerpt) {
            return Ruling::Holds(values);
        }
        let time = self.solver_time.get();
        if graph.contents(root).contains(Contents::APPROXIMATION) {
            return Ruling::Open("the solver knows nothing about approximations".into());
        } else if time.is_zero() {
            return Ruling::Open(self.silence.borrow().clone());
        }
        let start = Instant::now();
        let answer = solver::solve(graph, root, time);
        self.solver_time.set(time.saturating_sub(start.elapsed()));
        match answer {
            Ok(Answer::Never) => Ruling::Never,
            Ok(Answer::Holds(model)) => {
                let values = Assignment::of(graph, |id| model.get(&id));
                // The solver is not told all about floats, and may choose the bits of the specification's NaNs.
                let is_trusted = !graph.contents(root).contains(Contents::FLOAT);
                if is_trusted || Evaluator::default().value(graph, &values, root).is_certain() {
                    return Ruling::Holds(values);
                }
                let is_foreign = |node: &_| matches!(node, Op::Float(float) if !solver::is_in_theory(*float));
                let has_foreign = graph.nodes.values().any(|node| is_foreign(&node.op));
                Ruling::Unconfirmed(
                    if has_foreign { "z3 is not told about an operation" } else { "it depends on the bits of a NaN" }
                        .into(),
                )
            }
            Err(silence) => {
                if matches!(silence, Silence::Missing(_) | Silence::Crashed(_) | Silence::Garbled(_)) {
                    self.dismiss_solver();
                    self.silence.replace(silence.to_string());
                }
                Ruling::Open(silence.to_string())
            }
        }
    }
}
