//! Follows a [script](super::script) as far as it goes, and writes on from there.
//!
//! Where an answer is new, the interpreter starts from the top. It is given the answers so far instead of making its
//! requests again, and so comes to the same point.

use smallvec::SmallVec;

use super::Expander;
use super::script::{Link, Met, Next, Node};
use crate::legalize::op::Rewritten;
use crate::legalize::{Op, Results};
use crate::mir::{Function, VReg};
use crate::rules::{Context, Stop, Value};

/// How many different answers to one request are kept.
const MAX_ALTERNATIVES: usize = 40;
/// How many requests of one run are kept, and how many registers it may meet.
const MAX_LENGTH: usize = 300;
/// How many nodes a subtarget's scripts may have in all.
const MAX_NODES: usize = 1 << 16;

type Answer = Result<Value, Stop>;

/// How far a run has come in its script.
#[derive(Default)]
pub(super) struct Progress<'s> {
    pub met: Met,
    /// The answers that the interpreter has yet to be given, last first.
    owed: Vec<Answer>,
    /// Where the next node goes, and the answer that it will hold. `None` if the run is not recorded.
    open: Option<(&'s Link, Vec<Value>)>,
    length: usize,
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
    /// The outcome, if the script covers the whole run. `subject` is all that the interpreter reads of the operation.
    pub(super) fn replay(&mut self, context: Context, start: &'s Link, subject: &[Value]) -> Option<Rewritten> {
        let mut node = match self.choose(start, subject) {
            Ok(node) => node,
            Err(link) => return self.leave(&[], link, subject, None),
        };
        let mut path = SmallVec::<[&Node; 32]>::new();
        let mut op = Op::new::<VReg>(self.op.opcode, &[], []);
        loop {
            let answer = match &node.next {
                Next::Finish(results) => {
                    let mut regs = Results::new();
                    results.iter().for_each(|&at| regs.push(self.progress.met.regs[at]));
                    return Some(Ok(regs));
                }
                Next::Stop(stop) => return Some(Err(stop.clone())),
                Next::Instruction(template) => {
                    self.progress.met.fill(self.builder.function, template, &mut op);
                    if self.builder.is_over_budget() || template.is_open_to_doubt && self.check(&op).is_err() {
                        return self.leave(&path, None, &[], None);
                    }
                    let results = self.make(&op, &template.destinations);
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
                Next::Primitive(primitive, shapes) => {
                    let value = |at: usize| self.progress.met.value(&shapes[at]);
                    match shapes.len() {
                        1 => self.call_primitive(context, *primitive, &[value(0)]),
                        2 => self.call_primitive(context, *primitive, &[value(0), value(1)]),
                        3 => self.call_primitive(context, *primitive, &[value(0), value(1), value(2)]),
                        count => self.call_primitive(context, *primitive, &Vec::from_iter((0..count).map(value))),
                    }
                }
            };
            let Ok(value) = &answer else { return self.leave(&path, None, &[], Some(answer)) };
            let values = std::slice::from_ref(value);
            node = match self.choose(&node.then, values) {
                Ok(next) => next,
                Err(link) => return self.leave(&path, link, values, Some(answer.clone())),
            };
            path.push(node);
        }
    }

    #[inline]
    fn choose(&mut self, link: &'s Link, values: &[Value]) -> Result<&'s Node, Option<&'s Link>> {
        choose(link, |node| self.progress.met.fit(self.builder.function, values, &node.answer))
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
        let (progress, function) = (&mut self.progress, &*self.builder.function);
        let (link, values) = progress.open.take()?;
        let node_count = &mut self.builder.decisions.script_nodes;
        let size: usize = values.iter().map(|value| value.entries().len()).sum();
        if progress.length.max(progress.met.regs.len() + size) >= MAX_LENGTH || *node_count >= MAX_NODES {
            return None;
        }
        (progress.length, *node_count) = (progress.length + 1, *node_count + 1);
        let answer = progress.met.shapes(function, &values);
        let node =
            Node { answer, next: describe(&mut progress.met, function), then: Link::new(), otherwise: Link::new() };
        // A run of the same script within this one may have come first.
        link.set(Box::new(node)).ok()?;
        link.get().map(|node| &**node)
    }
}
