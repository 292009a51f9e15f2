//! The entry point, and all that is kept from one function to the next.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::expand::expand_lowering;
use super::hooks::InCallee;
use super::kinds::Kinds;
use super::op::Op;
use super::oracle::Oracle;
use super::pass::{self, Emitter, Hooks, Parts, Setting};
use super::steps::{Obstacle, Refusal, Step, StepId};
use super::{actions, split_phis};
use crate::mir::{Checkpoint, Dialect, Function, Inst, Module, Opcode, Type};
use crate::rules::{Action, Decision, Location, Query, Stop, Subtarget, Value};

/// Legalizes functions, one at a time. It remembers the tables' answers and reuses its buffers, so keep one per thread.
pub struct Legalizer {
    /// One for each subtarget that it remembers. The last has served the last function.
    oracles: Vec<Oracle>,
    max_oracles: usize,
    /// Whether results get the kinds of their release.
    gives_kinds: bool,
    hooks: Hooks,
    parts: Parts,
    checkpoint: Checkpoint,
}

impl Default for Legalizer {
    fn default() -> Legalizer {
        let (hooks, parts, checkpoint) = Default::default();
        Legalizer { oracles: Vec::new(), max_oracles: 32, gives_kinds: true, hooks, parts, checkpoint }
    }
}

impl Legalizer {
    /// A legalizer with the built-in hooks.
    pub fn new() -> Legalizer {
        Legalizer::default()
    }

    /// One whose results for any release can be compared, since their new values have no kinds.
    pub(crate) fn without_kinds() -> Legalizer {
        Legalizer { gives_kinds: false, ..Legalizer::default() }
    }

    /// Lets tables call `hook` by this name. It takes the place of a built-in hook of that name.
    ///
    /// What a hook emits may lead to the same hook, so it must not hold a lock while it emits.
    pub fn register_hook(
        &mut self,
        name: impl Into<String>,
        hook: impl Fn(&mut Emitter, &Op, &[Value]) -> Result<Value, Stop> + Send + 'static,
    ) {
        self.hooks.insert(name.into(), Box::new(hook));
    }

    /// Rewrites a valid function. After a refusal it is as it was.
    pub fn legalize(
        &mut self,
        function: &mut Function,
        module: &Module,
        subtarget: &Arc<Subtarget>,
    ) -> Result<(), Refusal> {
        self.checkpoint.mark(function);
        let outcome = self.legalize_as_far_as_possible(function, module, subtarget);
        match outcome {
            Ok(()) => self.checkpoint.release(function),
            Err(_) => self.checkpoint.restore(function),
        }
        outcome
    }

    /// The same, but a refusal leaves what has been made, to be looked at.
    pub(crate) fn legalize_as_far_as_possible(
        &mut self,
        function: &mut Function,
        module: &Module,
        subtarget: &Arc<Subtarget>,
    ) -> Result<(), Refusal> {
        self.parts.forget_steps();
        let subtarget = &subtarget
            .for_function(module, &function.name)
            .map_err(|error| Refusal::new(Obstacle::Deliberate, error.to_string()))?;
        let oracle = oracle_for(&mut self.oracles, self.max_oracles, subtarget);
        let setting = Setting { module, subtarget, hooks: &self.hooks, actions: actions::apply };
        let kinds = Kinds::set_aside(function, subtarget);
        self.parts.work_on(function, oracle, setting, |emitter| without_panics(|| pass::legalize(emitter)))?;
        kinds.into_iter().filter(|_| self.gives_kinds).for_each(|kinds| kinds.restore(function));
        function.release = subtarget.release();
        Ok(())
    }

    /// Turns each phi of a legalized function whose inputs are put together from parts, or whose users take it apart,
    /// into phis of the parts. The control flow stays as it is. Says whether anything changed.
    pub fn split_phis(&mut self, function: &mut Function, module: &Module, subtarget: &Arc<Subtarget>) -> bool {
        let is_legal = |opcode: Opcode, types: &[Type]| {
            matches!(subtarget.decide(&Query::new(opcode, types)).action, Action::Legal)
        };
        split_phis::split(function, is_legal, |split| self.legalize(split, module, subtarget).is_ok())
    }

    /// Replaces each target instruction and intrinsic that the table lists under `meanings` by what it says there.
    /// All other instructions stay as they are.
    pub(crate) fn spell_out(
        &mut self,
        function: &mut Function,
        module: &Module,
        subtarget: &Arc<Subtarget>,
    ) -> Result<(), Refusal> {
        let run_meaning = |emitter: &mut Emitter, op: &Op, meaning| {
            let results = expand_lowering(emitter, op, meaning);
            (results, std::mem::take(&mut emitter.notes::<InCallee>().0))
        };
        let setting = Setting { module, subtarget, hooks: &self.hooks, actions: actions::apply };
        let oracle = &mut Oracle::allowing_all(subtarget.clone());
        let outcome = self.parts.work_on(function, oracle, setting, |emitter| pass::spell_out(emitter, run_meaning));
        self.parts.forget_steps();
        outcome
    }

    /// From now on, remembers the answers of only so many subtargets, the last used, and lets go of the others.
    /// It is 32 at first, and at least 1.
    pub fn limit_subtargets(&mut self, limit: usize) {
        self.max_oracles = limit.max(1);
        self.oracles.drain(..self.oracles.len().saturating_sub(self.max_oracles));
    }

    /// From now on, takes only so many steps in a function and keeps all else as it is, legal or not.
    /// Bisecting on the limit finds the step that makes a result wrong.
    pub fn limit_steps(&mut self, limit: Option<usize>) {
        self.parts.limit_steps(limit);
    }

    /// The rewriting steps taken for the last function, each after the step that led to it.
    pub fn steps(&self) -> impl Iterator<Item = (StepId, Step<'_>)> {
        self.oracles.last().into_iter().flat_map(|oracle| self.parts.steps(oracle))
    }

    /// The step that made an instruction of the last function; `None` if it needed no rule.
    pub fn step_of(&self, inst: Inst) -> Option<StepId> {
        self.parts.step_of(inst)
    }

    /// Every query that has been put to the subtargets that it remembers, with its answer.
    pub(crate) fn decisions(&self) -> impl Iterator<Item = (&Arc<Subtarget>, &Query, &Decision)> {
        let all = self.oracles.iter();
        all.flat_map(|oracle| oracle.decisions().map(|(query, decision)| (oracle.subtarget(), query, decision)))
    }

    /// Where the expansions that have run for them are written.
    pub(crate) fn expansions_run(&self) -> impl Iterator<Item = Location> {
        self.oracles.iter().flat_map(Oracle::expansions_run)
    }
}

/// Finds or makes a subtarget's oracle, and moves it to the end.
fn oracle_for<'o>(oracles: &'o mut Vec<Oracle>, limit: usize, subtarget: &Arc<Subtarget>) -> &'o mut Oracle {
    match oracles.iter().rposition(|oracle| Arc::ptr_eq(oracle.subtarget(), subtarget)) {
        Some(position) => oracles[position..].rotate_left(1),
        None => {
            oracles.drain(..(oracles.len() + 1).saturating_sub(limit));
            oracles.push(Oracle::new(subtarget.clone()));
        }
    }
    oracles.last_mut().expect("it has just been put there")
}

/// An invalid function, a hook or a bug of ours must not take the embedding compiler down.
fn without_panics(run: impl FnOnce() -> Result<(), Refusal>) -> Result<(), Refusal> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Refusal::new(Obstacle::Stuck, format!("internal error, please report it: {}", cause.unwrap_or("a panic"))))
    })
}
