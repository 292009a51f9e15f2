//! The legalizer: rewrites a function until a [`Subtarget`] calls every instruction legal.
//!
//! It rebuilds the function in one forward pass. `docs/architecture.md` explains how.

mod actions;
mod arithmetic;
mod debug;
mod decisions;
mod driver;
mod emitter;
mod expand;
mod fold;
mod glue;
mod hooks;
mod labels;
mod meanings;
mod notes;
mod op;
mod phis;
mod reuse;
mod split_phis;
mod state;
mod steps;
mod surroundings;
mod sweep;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use hashbrown::HashMap;

pub use emitter::{Emitter, Emitter as Builder, Hook};
pub use op::{Op, Results, query_of};
pub use steps::{Obstacle, Refusal, Step, StepId};

use crate::mir::{Function, Inst, Module};
use crate::rules::{Decision, Location, Query, Stop, Subtarget, Value};
use decisions::Decisions;
use state::State;

/// Legalizes functions, one at a time. It remembers the tables' answers and reuses its buffers, so keep one per thread.
#[derive(Default)]
pub struct Legalizer {
    decisions: Vec<(Arc<Subtarget>, Decisions)>,
    /// The entry of `decisions` that served the last function.
    current: usize,
    hooks: HashMap<String, Box<Hook>>,
    state: State,
}

impl Legalizer {
    /// A legalizer with the built-in hooks.
    pub fn new() -> Legalizer {
        Legalizer::default()
    }

    /// Lets tables call `hook` as `hook("name", ...)`. It takes the place of a built-in hook of that name.
    pub fn register_hook(
        &mut self,
        name: impl Into<String>,
        hook: impl Fn(&mut Emitter, &Op, &[Value]) -> Result<Value, Stop> + Send + 'static,
    ) {
        self.hooks.insert(name.into(), Box::new(hook));
    }

    /// Rewrites a valid function. After a refusal the function is half rewritten, and fit only to be dropped.
    pub fn legalize(
        &mut self,
        function: &mut Function,
        module: &Module,
        subtarget: &Arc<Subtarget>,
    ) -> Result<(), Refusal> {
        let subtarget = &subtarget.for_function(module, &function.name).map_err(|error| Refusal {
            line: 0,
            message: error.to_string(),
            steps: Vec::new(),
            obstacle: Obstacle::Deliberate,
        })?;
        let known = self.decisions.iter().position(|(known, _)| Arc::ptr_eq(known, subtarget));
        self.current = known.unwrap_or_else(|| {
            self.decisions.push((subtarget.clone(), Decisions::default()));
            self.decisions.len() - 1
        });
        let decisions = &mut self.decisions[self.current].1;
        let state = std::mem::take(&mut self.state);
        let mut emitter = Emitter::new(function.take(), module, subtarget, decisions, &self.hooks, state);
        // An invalid function, a hook or a bug of ours must not take the embedding compiler down.
        let outcome = catch_unwind(AssertUnwindSafe(|| emitter.run()));
        (*function, self.state) = (emitter.function, emitter.state);
        outcome.unwrap_or_else(|panic| {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            let message = format!("internal error, please report it: {}", cause.unwrap_or("a panic"));
            Err(Refusal { line: 0, message, steps: Vec::new(), obstacle: Obstacle::Stuck })
        })
    }

    /// From now on, takes only so many steps in a function and keeps all else as it is, legal or not.
    /// Bisecting on the limit finds the step that makes a result wrong.
    pub fn limit_steps(&mut self, limit: Option<usize>) {
        self.state.step_limit = limit;
    }

    /// The rewriting steps taken for the last function, each after the step that led to it.
    pub fn steps(&self) -> impl Iterator<Item = (StepId, Step<'_>)> {
        self.state.steps.iter().map(|(id, step)| (id, step.resolve(&self.decisions[self.current].1)))
    }

    /// Every query that has been put to a table so far, with its answer.
    pub fn decisions(&self) -> impl Iterator<Item = (&Arc<Subtarget>, &Query, &Decision)> {
        let all = self.decisions.iter();
        all.flat_map(|(subtarget, made)| {
            made.all.values().map(move |(query, decision)| (subtarget, query, &**decision))
        })
    }

    /// Where the expansions that have run so far are written.
    pub fn expansions_run(&self) -> impl Iterator<Item = Location> {
        let all = self.decisions.iter();
        all.flat_map(|(subtarget, made)| made.expansions_run.iter().map(|id| subtarget.table().macro_location(id)))
    }

    /// The step that made an instruction of the last function; `None` if it needed no rule.
    pub fn step_of(&self, inst: Inst) -> Option<StepId> {
        self.state.insts[inst].step.expand()
    }
}
