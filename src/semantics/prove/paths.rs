//! A proof path by path, for small functions without loops. It needs no relation between their blocks.

use std::cell::RefCell;

use hashbrown::HashMap;

use super::judge::Ruling;
use super::matcher::Matcher;
use super::{Attempt, Finding, MAX_CHECK_TERMS};
use crate::mir::reverse_post_order;
use crate::semantics::compare::Comparison;
use crate::semantics::state::{Aim, Guide, Halt, Precision, Program, Stage, State};
use crate::semantics::terms::{Contents, Cut, Excerpt, Id, Term, Terms};

/// The most pairs of paths, and the most instructions in a function that has several.
const MAX_PATHS: usize = 64;
const MAX_INSTRUCTIONS: usize = 1000;

/// Takes the given way at each new condition, and the first way at those after them.
#[derive(Default)]
struct Route {
    ways: RefCell<Vec<bool>>,
    taken: RefCell<HashMap<Id, bool>>,
}

impl Guide for Route {
    fn decide(&self, condition: Term<'_>) -> Option<bool> {
        let (mut ways, mut taken) = (self.ways.borrow_mut(), self.taken.borrow_mut());
        let next = taken.len();
        Some(*taken.entry(condition.id).or_insert_with(|| {
            if ways.len() == next {
                ways.push(false);
            }
            ways[next]
        }))
    }
}

/// Whether following its branches leads along every edge, and only forwards.
fn has_plain_paths(program: &Program<'_>) -> bool {
    let function = program.function;
    let order = reverse_post_order(function);
    let rank: HashMap<_, _> = order.iter().zip(0..).collect();
    let is_plain = |&block: &_| {
        let data = &function.blocks[block];
        let branches = data.insts.iter().filter(|&&inst| !function.insts[inst].opcode.is_phi());
        let first_targets = branches.filter_map(|&inst| function.uses(inst).iter().find_map(|it| it.block()));
        let targets: Vec<_> = first_targets.chain(program.following(block)).collect();
        let is_followed = |next| targets.contains(next) && rank[next] > rank[&block];
        data.successors.iter().all(is_followed) && !program.hidden_entries(block).contains(&true)
    };
    (order.len() == 1 || function.instructions().count() <= MAX_INSTRUCTIONS) && order.iter().all(is_plain)
}

impl Attempt<'_> {
    pub fn by_paths(mut self, precision: Precision) -> Finding {
        if ![&self.pair.specification, &self.pair.implementation].into_iter().all(has_plain_paths) {
            return Finding::OtherShape;
        }
        let mut route = Route::default();
        for _ in 0..MAX_PATHS {
            let outcome = self.path(precision, &route);
            let mut ways = route.ways.take();
            let Some(last) = ways.iter().rposition(|&way| !way).filter(|_| outcome.is_ok()) else {
                return self.conclude(outcome, None);
            };
            ways.splice(last.., [true]);
            route = Route { ways: ways.into(), ..Route::default() };
        }
        Finding::OtherShape
    }

    fn path(&mut self, precision: Precision, route: &Route) -> Result<(), Finding> {
        let (pair, terms, matcher) = (self.pair, Terms::default(), Matcher::new(self.pair, self.judge, false));
        let mut stage = Stage::new(&terms, pair.conventions, Aim::Prove(precision), route);
        stage.counterparts = Some(&matcher);
        let [mut wanted, mut got] =
            [&pair.specification, &pair.implementation].map(|program| State::new(&stage, program));
        got.run_path(pair.max_blocks()[1])?;
        wanted.run_path(pair.max_blocks()[0])?;
        let is_elsewhere = terms.any(got.trace.path.iter().chain(&wanted.trace.path).map(|&condition| !condition));
        if wanted.trace.jump.or(got.trace.jump).is_some()
            || precision == Precision::Free && is_elsewhere.contains(Contents::CHOICE)
        {
            return Err(Finding::OtherShape);
        }
        let mut comparison = Comparison::new(&wanted, &got, is_elsewhere);
        comparison.traces();
        if precision != Precision::Free {
            return self.discharge(&stage, comparison, "the function");
        }
        // One choice must serve for all the checks.
        stage.check_size()?;
        let fails = terms.any(comparison.checks.iter().map(|it| terms.term(it.fails) & !terms.term(it.excuse)));
        let excerpt = Excerpt::of(&terms.graph.borrow(), fails.id, &Cut::default(), MAX_CHECK_TERMS, true);
        self.obstacle = self.obstacle.take().or(comparison.caveat);
        let is_exact = excerpt.is_whole && comparison.checks.iter().all(|check| check.doubt.is_none());
        if !excerpt.is_whole || fails.contains(Contents::FLOAT) && fails.contains(Contents::CHOICE) {
            return Err(Halt::Unsupported("the solver cannot choose undefined bits here".into()).into());
        }
        match self.judge.rule(&excerpt) {
            Ruling::Never => Ok(()),
            Ruling::Open(reason) | Ruling::Unconfirmed(reason) => Err(Finding::Obstacle(reason)),
            Ruling::Holds(values) => {
                let values = (is_exact && !fails.contains(Contents::GUESS | Contents::ARBITRARY)).then_some(values);
                Err(Finding::Differs {
                    reason: "no value of the input's frozen bits gives what the result gives".into(),
                    values,
                })
            }
        }
    }
}
