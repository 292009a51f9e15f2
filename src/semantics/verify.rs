//! Deciding whether one function refines another: by a coarse proof, then by tests, then by finer proofs.

use std::time::Duration;

use super::compare::Pair;
use super::prove::{Attempt, Finding, Judge};
use super::state::Precision;
use super::test::{Refutable, Tester};
use super::{Conventions, Counterexample};
use crate::mir::{Block, Function, Inst, MemOperand};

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

/// Checks that `implementation` may stand in for `specification`. Both must be valid.
pub fn verify(
    specification: &Function,
    implementation: &Function,
    conventions: Conventions<'_>,
    effort: Effort,
) -> Verdict {
    decide(&Pair::new([specification, implementation], &conventions), effort).unwrap_or_else(Verdict::Refuted)
}

/// Only looks for a counterexample, among `trials` made-up inputs. It finds none for what [`verify`] proves.
pub fn refute(
    specification: &Function,
    implementation: &Function,
    conventions: Conventions<'_>,
    trials: u64,
) -> Option<Box<Counterexample>> {
    let pair = Pair::new([specification, implementation], &conventions);
    if retries_ordered_access(&pair) { None } else { Tester::new(&pair).test(trials).err() }
}

/// Whether the result loops on such an access where the input does not, as an exchange that is tried again does. Its
/// events then differ from the input's even if it is right.
fn retries_ordered_access(pair: &Pair<'_>) -> bool {
    let loops = |function: &Function| {
        let successors = |block: Block| &function.blocks[block].successors;
        let is_short_loop = |block| successors(block).iter().any(|next| successors(*next).contains(&block));
        let is_ordered = |&inst: &Inst| function.memory(inst).iter().any(MemOperand::is_ordered);
        function
            .layout
            .iter()
            .filter(|&&block| is_short_loop(block) && function.blocks[block].insts.iter().any(is_ordered))
            .count()
    };
    let [input, result] = [&pair.specification, &pair.implementation].map(|it| it.function);
    result.layout.len() > input.layout.len() && loops(result) > loops(input)
}

fn decide(pair: &Pair<'_>, effort: Effort) -> Refutable<Verdict> {
    if let Some(fault) = pair.diminished_object() {
        return Err(Counterexample::everywhere(fault));
    }
    if retries_ordered_access(pair) {
        return Ok(Verdict::Unknown("a new loop of atomic or volatile accesses is not modelled".into()));
    }
    let judge = Judge::new(effort.solver_time, pair.implementation.function.instructions().count());
    let coarse = Attempt::new(pair, &judge).by_blocks(Precision::Coarse);
    if matches!(coarse, Finding::Proved) {
        return Ok(Verdict::Proved);
    }
    let mut tester = Tester::new(pair);
    tester.test(effort.trials)?;
    if let Some(doubt) = tester.doubt {
        return Ok(Verdict::Unknown(doubt));
    }
    let obstacle = match refine(pair, &judge, &mut tester, coarse)? {
        Finding::Proved => return Ok(Verdict::Proved),
        _ if let Some(doubt) = tester.doubt => return Ok(Verdict::Unknown(doubt)),
        _ if tester.lacks_witness => {
            return Ok(Verdict::Unknown("no value for the input's frozen bits was found that gives the result".into()));
        }
        Finding::Differs { reason, .. } => {
            return Ok(Verdict::Unknown(format!("{reason}; no input was found that shows it")));
        }
        Finding::Halted(halt) => return Ok(Verdict::Unknown(halt.to_string())),
        Finding::OtherShape => match tester.untried_block() {
            Some(block) => {
                return Ok(Verdict::Unknown(format!("the blocks differ, and no input has reached bb.{block}")));
            }
            None => "the blocks differ, and there are loops or too many paths".into(),
        },
        Finding::Obstacle(reason) | Finding::Inconclusive(reason) => reason,
    };
    Ok(match (tester.passed, tester.halt) {
        (0, Some(halt)) => Verdict::Unknown(format!("{halt}, and {obstacle}")),
        (0, None) => Verdict::Unknown(format!("no input that was tried has a defined result, and {obstacle}")),
        (inputs, _) => Verdict::Tested { inputs, obstacle },
    })
}

/// Makes the attempts that may get further than the coarse one has, and tries the values on which they fail.
fn refine(pair: &Pair<'_>, judge: &Judge, tester: &mut Tester<'_>, mut best: Finding) -> Refutable<Finding> {
    let attempt = || Attempt::new(pair, judge);
    let mut replay = |finding: Finding| match &finding {
        Finding::Differs { values: Some(values), .. } => tester.try_input(values).map(|()| finding),
        _ => Ok(finding),
    };
    match best {
        Finding::Halted(_) => return Ok(best),
        Finding::OtherShape => {}
        // What was left open may not matter to any result.
        Finding::Obstacle(_) => {
            judge.dismiss_solver();
            return Ok(if matches!(attempt().by_blocks(Precision::Exact), Finding::Proved) {
                Finding::Proved
            } else {
                best
            });
        }
        _ => match replay(attempt().by_blocks(Precision::Exact))? {
            Finding::Halted(_) => {}
            exact => best = exact,
        },
    }
    let has_branches = pair.implementation.function.layout.len() > 1 || matches!(best, Finding::OtherShape);
    if has_branches && !matches!(best, Finding::Proved | Finding::Obstacle(_)) {
        match replay(attempt().by_paths(Precision::Exact))? {
            Finding::Proved => return Ok(Finding::Proved),
            Finding::OtherShape | Finding::Halted(_) => {}
            found if matches!(best, Finding::OtherShape) => best = found,
            _ => {}
        }
    }
    if matches!(best, Finding::Inconclusive(_)) {
        match replay(attempt().by_paths(Precision::Free))? {
            Finding::Proved => return Ok(Finding::Proved),
            Finding::Differs { reason, values: Some(inputs) } if tester.lacks_witness => {
                return Err(Counterexample { inputs, subject: reason, values: None }.into());
            }
            _ => {}
        }
    }
    Ok(best)
}
