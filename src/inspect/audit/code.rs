//! Having `llc` finish each sample after both legalizers, and comparing the assembly.

use hashbrown::HashMap;

use super::{Audit, Bench, Discord};
use crate::inspect::llc::{Complaint, LlcError, Reply, Response, Stage, machine_instructions, outline, read};
use crate::inspect::samples::{Case, Frame, Harness};
use crate::legalize::query_of;
use crate::mir::Function;

/// Longer results are made of what shorter ones show, and take most of the time.
const MOST_INSTRUCTIONS: usize = 200;

/// Whether `ours` machine instructions are much more than `theirs`.
fn is_much_longer(ours: usize, theirs: usize) -> bool {
    ours > theirs + theirs / 2 + 4
}

/// A sample on its way through both sides.
struct Trial<'a> {
    case: &'a Case,
    text: String,
    ours: Result<Function, String>,
    /// Whether `llc` calls it legal and the table does not.
    is_disputed: bool,
}

impl Audit<'_> {
    pub(super) fn compare_code(
        &mut self,
        bench: &mut Bench<'_>,
        frame: &Frame,
        cases: &[Case],
        responses: &HashMap<&Case, [Response; 2]>,
    ) -> Result<(), LlcError> {
        let subtarget = bench.subject.subtarget.clone();
        let mut trials = Vec::new();
        for (number, case) in cases.iter().enumerate() {
            let responses = responses.get(case);
            let is_disputed = responses.is_some_and(|[ours, theirs]| *theirs == Response::Legal && ours != theirs);
            let is_new = |finished: &mut hashbrown::HashSet<_>, key| finished.insert((case.clone(), key));
            if !(is_disputed || case.is_natural()) || responses.is_some_and(|it| !is_new(&mut self.finished, *it)) {
                continue;
            }
            let Ok(sample) = case.sample_for_llc(Harness::Memory(frame), &format!("sample{number}"), &subtarget) else {
                continue;
            };
            let ours = bench.legalized(&sample.function).map_err(|refusal| refusal.message);
            let response = ours.as_ref().map_or(Response::Refused, |ours| Response::Rewritten(outline(ours)));
            if responses.is_some() || is_new(&mut self.finished, [response; 2]) {
                trials.push(Trial { case, text: sample.text, ours, is_disputed });
            }
        }
        self.samples += trials.len();
        // Their output is large, so only so many are held at a time.
        trials.chunks(2000).try_for_each(|trials| self.finish(bench, trials))
    }

    fn finish(&mut self, bench: &Bench<'_>, trials: &[Trial<'_>]) -> Result<(), LlcError> {
        let subtarget = &*bench.subject.subtarget;
        let unless_failing = |trial: &Trial<'_>| (!self.failing.contains(trial.case)).then(|| trial.text.clone());
        let legalized = run_some(bench, Stage::Legalize, trials.iter().map(unless_failing))?;
        let read = |reply: &Option<Reply>| read(reply.as_ref()?.as_ref().ok()?, subtarget);
        let theirs: Vec<Option<Function>> = legalized.iter().map(read).collect();

        let is_short = |function: &Function| function.instructions().count() <= MOST_INSTRUCTIONS;
        let is_open = |index: usize| match (&trials[index].ours, &theirs[index]) {
            (Ok(ours), Some(theirs)) => outline(ours) != outline(theirs) && (is_short(ours) || is_short(theirs)),
            (Ok(ours), None) => is_short(ours),
            (Err(_), theirs) => theirs.is_some(),
        };
        let open = || (0..trials.len()).map(|index| is_open(index).then_some(index));
        let our_code = open().map(|index| Some(trials[index?].ours.as_ref().ok()?.to_string()));
        let our_assembly = run_some(bench, Stage::Finish, our_code)?;
        let their_assembly = run_some(bench, Stage::Finish, open().map(|index| legalized[index?].clone()?.ok()))?;

        for index in open().flatten() {
            let Trial { case, text, ours, is_disputed } = &trials[index];
            let size =
                |reply: &Reply| reply.as_ref().map(|it| machine_instructions(it).count()).map_err(Complaint::clone);
            let their_size = their_assembly[index].as_ref().and_then(|reply| size(reply).ok());
            let mut note = |discord, detail| self.disagreements.push(bench.disagreement(discord, case, detail, text));
            // What llc calls legal but cannot select, or never meets, is better rewritten.
            let asks = |function: &Function| {
                function.instructions().any(|inst| query_of(function, subtarget.table(), inst) == Some(case.query))
            };
            if *is_disputed && their_size.is_some() && theirs[index].as_ref().is_some_and(asks) {
                let detail = ours.as_ref().err().map_or("llc keeps it and selects it", String::as_str);
                note(Discord::Legal, detail.to_owned());
                continue;
            }
            match (our_assembly[index].as_ref().map(size), their_size) {
                _ if !case.is_natural() => {}
                (None, Some(_)) => note(Discord::Refused, ours.as_ref().err().cloned().unwrap_or_default()),
                (Some(Err(complaint)), Some(_)) => note(Discord::Lost, complaint.to_string()),
                // `llc` does not take every operand that an intrinsic's rules do.
                (Some(Err(complaint)), None) if !case.query.opcode.is_intrinsic() => {
                    note(Discord::Stranded, complaint.to_string());
                }
                (Some(Ok(ours)), Some(theirs)) if is_much_longer(ours, theirs) => {
                    note(Discord::Longer, format!("{ours} instructions, where llc has {theirs}"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// A reply in the place of each document that is there.
fn run_some(
    bench: &Bench<'_>,
    stage: Stage,
    documents: impl Iterator<Item = Option<String>>,
) -> Result<Vec<Option<Reply>>, LlcError> {
    let documents: Vec<Option<String>> = documents.collect();
    let present: Vec<&str> = documents.iter().flatten().map(String::as_str).collect();
    let mut replies = bench.llc.run_each(stage, &present)?.into_iter();
    Ok(documents.iter().map(|document| document.as_ref().and_then(|_| replies.next())).collect())
}
