//! Follows a [script](super::script) as far as it goes, and writes on from there.
//!
//! Where an answer is new, the interpreter starts from the top. It is given the answers so far instead of making its
//! requests again, and so comes to the same point.

use smallvec::SmallVec;

use super::script::{Link, MAX_ALTERNATIVES, Met, Next, Node};
use super::{Expander, value_of};
use crate::legalize::op::Rewritten;
use crate::legalize::{Op, Results};
use crate::mir::Function;
use crate::rules::{Context, Stop, Value};

/// How many requests of one run are kept, and how many registers it may meet.
const MAX_LENGTH: usize = 300;
/// How many nodes a subtarget's scripts may have in all.
const MAX_NODES: usize = 1 << 16;

type Answer = Result<Value, Stop>;

/// How far a run has come in its script.
pub(super) struct Progress<'s> {
    pub met: Box<Met>,
    /// The answers that the interpreter has yet to be given, last first.
    owed: Vec<Answer>,
    /// Where the next node goes, and the answer that it will hold. `None` if the run is not recorded.
    open: Option<(&'s Link, Vec<Value>)>,
    length: usize,
}

impl Progress<'_> {
    pub fn new(met: Box<Met>) -> Self {
        Progress { met, owed: Vec::new(), open: None, length: 0 }
    }
}

/// The node whose answer fits, or else the link after the last, if there is room for another.
#[inline]
fn choose(mut link: &Link, mut fits: impl FnMut(&Node) -> bool) -> Result<&Node, Option<&Link>> {
    for _ in 0..MAX_ALTERNATIVES {
        match link.get() {
            Some(node) if fits(node) => return Ok(node),
            Some(node) => link = &node.otherwise,
            None => return Err(Some(link)),
        }
    }
    Err(None)
}

impl<'s> Expander<'s, '_> {
    /// The outcome, if the script covers the whole run.
    pub(super) fn replay(&mut self, context: Context, start: &'s Link) -> Option<Rewritten> {
        let (function, operands, met) = (self.emitter.function(), self.operands(), &mut self.progress.met);
        let first = match choose(start, |node| {
            operands.len() == node.answer.len()
                && operands
                    .iter()
                    .zip(&node.answer)
                    .all(|(&operand, shape)| met.fits(function, &value_of(function, operand), shape))
        }) {
            Ok(node) => node,
            Err(link) => {
                let values: Vec<Value> = operands.iter().map(|&operand| value_of(function, operand)).collect();
                return self.leave(&[], link, &values, None);
            }
        };
        let mut op = self.progress.met.spare_op.take().unwrap_or_else(|| Box::new(self.op.clone()));
        let outcome = self.follow(context, first, &mut op);
        self.progress.met.spare_op = Some(op);
        outcome
    }

    /// `op` is a buffer.
    #[inline]
    fn follow(&mut self, context: Context, mut node: &'s Node, op: &mut Op) -> Option<Rewritten> {
        let mut path = SmallVec::<[&Node; 64]>::new();
        loop {
            let answer = match &node.next {
                Next::Finish(results) => {
                    let mut regs = Results::new();
                    results.iter().for_each(|&at| regs.push(self.progress.met.regs[at]));
                    return Some(Ok(regs));
                }
                Next::Stop(stop) => return Some(Err(stop.clone())),
                Next::Instruction(template) => {
                    self.progress.met.fill(self.emitter.function_mut(), template, op);
                    if self.emitter.is_over_budget() || template.is_open_to_doubt && self.check(op).is_err() {
                        return self.leave(&path, None, &[], None);
                    }
                    let results = self.make(op, &template.destinations);
                    match choose(&node.then, |next| self.progress.met.results_fit(&results, &next.answer)) {
                        Ok(next) => node = next,
                        Err(link) => {
                            let answer = Value::of_results(results);
                            return self.leave(&path, link, answer.entries(), Some(Ok(answer.clone())));
                        }
                    }
                    path.push(node);
                    continue;
                }
                Next::Constant(number, ty) => self.register(number, *ty).map(Value::Reg),
                Next::Primitive(primitive, arguments) => {
                    self.call_primitive(context, *primitive, &self.progress.met.fill_arguments(arguments))
                }
            };
            let Ok(value) = &answer else { return self.leave(&path, None, &[], Some(answer)) };
            node = match choose(&node.then, |next| {
                self.progress.met.fits(self.emitter.function(), value, &next.answer[0])
            }) {
                Ok(next) => next,
                Err(link) => return self.leave(&path, link, std::slice::from_ref(value), Some(answer.clone())),
            };
            path.push(node);
            if matches!(value, Value::Reg(_) | Value::Bool(_)) {
                // These own nothing, and dropping a value takes a call.
                std::mem::forget(answer);
            }
        }
    }

    /// Hands over to the interpreter, after the answers on `path` and a last one that has no node yet.
    #[cold]
    fn leave(
        &mut self,
        path: &[&Node],
        link: Option<&'s Link>,
        values: &[Value],
        last: Option<Answer>,
    ) -> Option<Rewritten> {
        let progress = &mut self.progress;
        let answer = |node: &&Node| Ok(Value::of_results(node.answer.iter().map(|shape| progress.met.value(shape))));
        progress.owed = last.into_iter().chain(path.iter().rev().map(answer)).collect();
        (progress.open, progress.length) = (link.map(|link| (link, values.to_vec())), path.len());
        None
    }

    /// Carries out a request of the interpreter, unless that has been done already. `describe` states it for the script.
    #[inline]
    pub(super) fn request(
        &mut self,
        describe: impl FnOnce(&mut Met, &Function) -> Next,
        act: impl FnOnce(&mut Self) -> Answer,
    ) -> Answer {
        if let Some(answer) = self.progress.owed.pop() {
            return answer;
        }
        let node = self.record(describe);
        let answer = act(self);
        if let (Some(node), Ok(value)) = (node, &answer) {
            let values =
                if matches!(node.next, Next::Instruction(_)) { value.entries() } else { std::slice::from_ref(value) };
            self.progress.open = Some((&node.then, values.to_vec()));
        }
        answer
    }

    /// Ends the script of this run. A refusal is not worth keeping.
    pub(super) fn finish(&mut self, outcome: &Rewritten) {
        match outcome {
            Ok(results) => self.record(|met, _| Next::Finish(results.iter().map(|&reg| met.reg(reg)).collect())),
            Err(stop @ (Stop::Keep | Stop::Decline)) => self.record(|_, _| Next::Stop(stop.clone())),
            Err(_) => None,
        };
    }

    fn record(&mut self, describe: impl FnOnce(&mut Met, &Function) -> Next) -> Option<&'s Node> {
        let progress = &mut self.progress;
        let (link, values) = progress.open.take()?;
        let node_count = &mut self.emitter.lasting_notes::<super::Scripts>().node_count;
        let size: usize = values.iter().map(|value| value.entries().len()).sum();
        if progress.length.max(progress.met.regs.len() + size) >= MAX_LENGTH || *node_count >= MAX_NODES {
            return None;
        }
        (progress.length, *node_count) = (progress.length + 1, *node_count + 1);
        let function = self.emitter.function();
        let answer = progress.met.shapes(function, &values);
        let node =
            Node { answer, next: describe(&mut progress.met, function), then: Link::new(), otherwise: Link::new() };
        Some(link.get_or_init(|| Box::new(node)))
    }
}
