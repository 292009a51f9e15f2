//! What goes wrong when gisel or an `llc` legalizes a function. Fuzzing and reduction both ask this.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use hashbrown::HashSet;

use super::Setup;
use super::llc::{Complaint, Llc, LlcError, Reply, Stage};
use crate::legalize::{Legalizer, Obstacle, Refusal, StepRecord, query_of};
use crate::mir::{Dialect, Function, Inst, MirFile, Opcode, Operand, PlainDialect, Traits};
use crate::rules::{Action, Subtarget};
use crate::semantics::{Effort, Verdict};

/// One function with its IR module, as MIR documents. The module may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Case {
    pub module: String,
    pub function: String,
}

/// A way to fail, from the gravest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Fault {
    /// The result computes something else.
    Wrong,
    /// The result gives poison where the input does not.
    Poison,
    /// The result is malformed, or not legal.
    Invalid,
    /// The legalizer crashes.
    Crash,
    /// It does not come to an end.
    Hang,
    /// The rules lead back to where they started.
    Cycle,
    /// Legalizing the result again changes it.
    Fixpoint,
    /// It gives up.
    Refusal,
}

/// How a function fails.
#[derive(Clone, Debug)]
pub struct Symptom {
    /// The kind of failure.
    pub fault: Fault,
    /// What else two failures must share to be the same. It names no type or register.
    pub(super) key: String,
    /// What happens, and then the evidence.
    pub lines: Vec<String>,
}

/// What comes of legalizing a function.
#[derive(Clone, Debug)]
pub enum Ruling {
    /// Nothing is wrong with it.
    Sound,
    /// Its result could not be compared with it, for this reason.
    Unknown(String),
    /// It is not valid input, for this reason.
    Unreadable(String),
    /// It fails.
    Fails(Symptom),
}

/// A legalizer, and how closely its results are looked at.
#[derive(Clone)]
pub struct Judge {
    /// Without one, only the crashes, hangs and refusals of `llc` show.
    pub subtarget: Option<Arc<Subtarget>>,
    /// How to read functions if there is no subtarget.
    pub plain: PlainDialect,
    /// The `llc` whose legalizer is judged, in the place of ours.
    pub llc: Option<Llc>,
    /// Whether ours goes on to split phis.
    pub splits_phis: bool,
    /// How hard to look for a wrong result.
    pub effort: Effort,
}

impl Case {
    /// The whole file.
    pub fn text(&self) -> String {
        format!("{}{}", self.module, self.function)
    }
}

impl Symptom {
    pub(super) fn is_like(&self, other: &Symptom) -> bool {
        (self.fault, &self.key) == (other.fault, &other.key)
    }
}

impl Ruling {
    pub(super) fn like(self, known: &Symptom) -> Option<Symptom> {
        if let Ruling::Fails(own) = self { Some(own).filter(|own| own.is_like(known)) } else { None }
    }
}

fn fails(fault: Fault, key: impl Into<String>, lines: impl IntoIterator<Item = String>) -> Ruling {
    Ruling::Fails(Symptom { fault, key: key.into(), lines: lines.into_iter().collect() })
}

/// Whether an instruction computes something, unlike those that only move bits, name a value or jump.
pub(super) fn is_operation(function: &Function, inst: Inst) -> bool {
    use Opcode::*;
    match function.insts[inst].opcode {
        G_EXTRACT | G_INSERT => true,
        G_CONSTANT | G_FCONSTANT | G_IMPLICIT_DEF | G_INTTOPTR | G_PTRTOINT | G_BR => false,
        opcode => !opcode.is(Traits::ARTIFACT) && !opcode.is(Traits::EXEMPT),
    }
}

/// The first operation of `first` that has given way to another in `second`. Casts, constants and order do not count.
pub(super) fn first_rewritten(first: &Function, second: &Function) -> Option<Inst> {
    let query = |function: &Function, inst: Inst| {
        let types = function.operands(inst).iter().filter_map(Operand::reg).map(|reg| function.ty(reg));
        (function.insts[inst].opcode, types.collect::<Vec<_>>())
    };
    let only_in = |one: &Function, other: &Function| {
        let shared: HashSet<_> = other.instructions().map(|inst| query(other, inst)).collect();
        one.instructions().find(|&inst| is_operation(one, inst) && !shared.contains(&query(one, inst)))
    };
    only_in(second, first).and(only_in(first, second))
}

/// The opcodes and intrinsics that a message names, or if there are none its words, without their numbers.
fn gist(message: &str) -> String {
    let words = message.split(|each: char| !each.is_ascii_alphanumeric() && !"_.".contains(each));
    let names: Vec<&str> = words.clone().filter(|word| word.starts_with("G_") || word.starts_with("llvm.")).collect();
    let plain = || words.filter(|word| !word.contains(|each: char| each.is_ascii_digit())).collect();
    if names.is_empty() { plain() } else { names }.join(" ")
}

impl Judge {
    /// For gisel's own legalizer.
    pub fn new(subtarget: Arc<Subtarget>, effort: Effort) -> Judge {
        Judge {
            subtarget: Some(subtarget),
            plain: PlainDialect { pointer_bits: 64 },
            llc: None,
            splits_phis: false,
            effort,
        }
    }

    /// The one function of a document.
    pub(super) fn read(&self, document: &str) -> Result<Function, String> {
        let dialect: &dyn Dialect = self.subtarget.as_deref().map_or(&self.plain, |subtarget| subtarget);
        let file = MirFile::split(document).map_err(|error| error.message)?;
        let document = file.documents.first().ok_or("there is no function")?;
        document.parse(dialect).map_err(|errors| errors[0].message.clone())
    }

    /// A ruling for each case. With a fault that is `sought`, the checks that cannot show it may be left out.
    pub fn examine(
        &self,
        legalizer: &mut Legalizer,
        cases: &[Case],
        sought: Option<Fault>,
    ) -> Result<Vec<Ruling>, LlcError> {
        let Some(llc) = &self.llc else {
            return Ok(cases
                .iter()
                .map(|case| self.in_setup(legalizer, case, |it, setup, input| self.own(it, setup, input, sought)))
                .collect());
        };
        let replies = legalize_with(llc, cases)?;
        let ruling = |(case, reply): (&Case, &Reply)| match reply {
            Err(complaint) => Ok(ruling_on(complaint)),
            Ok(_) if !matches!(sought, None | Some(Fault::Wrong | Fault::Poison)) => Ok(Ruling::Sound),
            Ok(output) => self.compare_result(legalizer, llc, case, output),
        };
        let mut rulings = cases.iter().zip(&replies).map(ruling).collect::<Result<Vec<Ruling>, _>>()?;
        if matches!(sought, None | Some(Fault::Invalid | Fault::Fixpoint)) {
            // `llc` numbers a module's metadata anew, so its result fits only the module that it prints.
            let open =
                (0..cases.len()).filter(|&at| cases[at].module.is_empty() && !matches!(rulings[at], Ruling::Fails(_)));
            let result =
                |index: usize| Some((index, Case { function: replies[index].clone().ok()?, ..cases[index].clone() }));
            let (indices, results): (Vec<usize>, Vec<Case>) = open.filter_map(result).unzip();
            for ((index, result), again) in indices.into_iter().zip(&results).zip(legalize_with(llc, &results)?) {
                self.second_run(&result.function, again).into_iter().for_each(|ruling| rulings[index] = ruling);
            }
        }
        Ok(rulings)
    }

    /// The same for one case.
    pub fn examine_one(
        &self,
        legalizer: &mut Legalizer,
        case: &Case,
        sought: Option<Fault>,
    ) -> Result<Ruling, LlcError> {
        Ok(self.examine(legalizer, std::slice::from_ref(case), sought)?.remove(0))
    }

    /// The symptom of a case, if it is like a known one.
    pub fn fails_like(
        &self,
        legalizer: &mut Legalizer,
        case: &Case,
        known: &Symptom,
    ) -> Result<Option<Symptom>, LlcError> {
        Ok(self.examine_one(legalizer, case, Some(known.fault))?.like(known))
    }

    /// For a result of ours that is wrong, the steps that lead to the one at fault.
    pub fn blame(&self, legalizer: &mut Legalizer, case: &Case) -> Vec<StepRecord> {
        let mut steps = Vec::new();
        self.in_setup(legalizer, case, |legalizer, setup, input| {
            let culprit = self.llc.is_none().then(|| setup.culprit(legalizer, input, self.effort)).flatten();
            steps.extend(culprit.into_iter().flat_map(|culprit| culprit.steps));
            Ruling::Sound
        });
        steps
    }

    fn in_setup(
        &self,
        legalizer: &mut Legalizer,
        case: &Case,
        work: impl FnOnce(&mut Legalizer, Setup, &Function) -> Ruling,
    ) -> Ruling {
        let Some(subtarget) = &self.subtarget else { return Ruling::Unknown("there is no table".into()) };
        let attempt = || {
            let (file, input) =
                (MirFile::split(&case.module).map_err(|error| error.message)?, self.read(&case.function)?);
            let subtarget = subtarget.for_function(&file.module, &input.name).map_err(|error| error.to_string())?;
            Ok(work(legalizer, Setup { module: &file.module, subtarget: &subtarget }, &input))
        };
        match panic::catch_unwind(AssertUnwindSafe(attempt)) {
            Ok(outcome) => outcome.unwrap_or_else(Ruling::Unreadable),
            Err(payload) => {
                *legalizer = Legalizer::new();
                let text =
                    payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
                let message = format!("internal error of gisel: {}", text.unwrap_or_default());
                fails(Fault::Crash, gist(&message), [message])
            }
        }
    }

    fn own(&self, legalizer: &mut Legalizer, setup: Setup, input: &Function, sought: Option<Fault>) -> Ruling {
        let mut output = match setup.legalized(legalizer, input) {
            Ok(output) => output,
            Err(refusal) => return ruling_on_refusal(refusal),
        };
        if self.splits_phis {
            legalizer.split_phis(&mut output, setup.module, setup.subtarget);
        }
        if let Err(errors) = output.validate() {
            let message = format!("`{}` is invalid: {}", output.display_inst(errors[0].inst), errors[0]);
            return fails(Fault::Invalid, gist(&message), [message]);
        }
        // An expansion may keep its instruction, which the fixpoint then shows.
        let is_illegal = |&inst: &Inst| {
            let query = query_of(&output, setup.subtarget.table(), inst);
            !matches!(
                query.map(|query| setup.subtarget.decide(&query).action),
                None | Some(Action::Legal | Action::Expand(_))
            )
        };
        if let Some(inst) = output.instructions().find(is_illegal) {
            return fails(
                Fault::Invalid,
                output.opcode_name(inst),
                [format!("`{}` is not legal", output.display_inst(inst))],
            );
        }
        let compares = matches!(sought, None | Some(Fault::Wrong | Fault::Poison | Fault::Crash));
        match if compares {
            ruling_on_verdict(setup.verify(legalizer, input, &output, self.effort))
        } else {
            Ruling::Sound
        } {
            failure @ Ruling::Fails(_) => failure,
            ruling => match setup.first_unsettled(legalizer, &output) {
                Some(change) => fails(Fault::Fixpoint, "", [format!("in a second run, {change}")]),
                None => ruling,
            },
        }
    }

    fn compare_result(
        &self,
        legalizer: &mut Legalizer,
        llc: &Llc,
        case: &Case,
        output: &str,
    ) -> Result<Ruling, LlcError> {
        let module = MirFile::split(&case.text()).map_or(Ok(String::new()), |file| llc.printed_module(&file))?;
        Ok(self.in_setup(legalizer, case, |legalizer, setup, input| {
            match (self.read(output), MirFile::split(&module)) {
                (Ok(output), Ok(file)) => {
                    ruling_on_verdict(setup.verify_against(legalizer, input, &output, Some(&file.module), self.effort))
                }
                (Err(reason), _) => Ruling::Unknown(reason),
                (_, Err(error)) => Ruling::Unknown(error.message),
            }
        }))
    }

    /// What is wrong with a result of `llc`, given what it makes of that again. It often combines casts or shares
    /// constants only then, so a change counts only if it brings a new kind of operation.
    fn second_run(&self, result: &str, again: Reply) -> Option<Ruling> {
        let again = match again {
            Ok(again) => again,
            Err(Complaint::Invalid(message)) => {
                return Some(fails(
                    Fault::Invalid,
                    gist(&message),
                    [format!("llc does not accept its own result: {message}")],
                ));
            }
            Err(complaint) => {
                return Some(fails(
                    Fault::Fixpoint,
                    gist(&complaint.to_string()),
                    [format!("in a second run: {complaint}")],
                ));
            }
        };
        let (first, second) = (self.read(result).ok()?, self.read(&again).ok()?);
        let lost = first_rewritten(&first, &second)?;
        Some(fails(
            Fault::Fixpoint,
            first.opcode_name(lost),
            [format!("a second run rewrites `{}`", first.display_inst(lost))],
        ))
    }
}

/// Cases without a module share one run, under names of their own.
fn legalize_with(llc: &Llc, cases: &[Case]) -> Result<Vec<Reply>, LlcError> {
    let run = |text: &str, count: usize| match MirFile::split(text) {
        Ok(file) if file.documents.len() == count => llc.run(Stage::Legalize, &file),
        _ => Ok(vec![Err(Complaint::Invalid("it is not one function".into())); count]),
    };
    if cases.len() == 1 || cases.iter().any(|case| !case.module.is_empty()) {
        return Ok(cases.iter().map(|case| run(&case.text(), 1)).collect::<Result<Vec<_>, _>>()?.concat());
    }
    let renamed = |(index, case): (usize, &Case)| case.function.replacen("\nname:", &format!("\nname: f{index} #"), 1);
    run(&cases.iter().enumerate().map(renamed).collect::<String>(), cases.len())
}

fn ruling_on(complaint: &Complaint) -> Ruling {
    let (fault, message) = match complaint {
        Complaint::Invalid(message) => return Ruling::Unreadable(message.clone()),
        Complaint::Refused(message) => (Fault::Refusal, message.clone()),
        Complaint::Hung => (Fault::Hang, complaint.to_string()),
        _ => (Fault::Crash, complaint.to_string()),
    };
    fails(fault, gist(&message), [message])
}

fn ruling_on_refusal(Refusal { message, steps, obstacle, .. }: Refusal) -> Ruling {
    let fault = if obstacle == Obstacle::Cycle { Fault::Cycle } else { Fault::Refusal };
    let rule = steps.last().and_then(|step| step.rule.as_ref()).map(|(_, location)| location.to_string());
    let key = format!("{} {obstacle:?} {}", gist(&message), rule.unwrap_or_default());
    fails(fault, key, [message].into_iter().chain(steps.iter().map(ToString::to_string)))
}

fn ruling_on_verdict(verdict: Verdict) -> Ruling {
    let counterexample = match verdict {
        Verdict::Refuted(counterexample) => counterexample,
        Verdict::Unknown(reason) => return Ruling::Unknown(reason),
        _ => return Ruling::Sound,
    };
    let is_poison =
        counterexample.values.as_ref().is_some_and(|[wanted, got]| !(&got.poison & !&wanted.poison).is_zero());
    let settings: Vec<String> = counterexample.inputs.settings().iter().map(ToString::to_string).collect();
    let inputs = if settings.is_empty() { "any".to_owned() } else { settings.join(" ") };
    let fault = if is_poison { Fault::Poison } else { Fault::Wrong };
    fails(fault, "", [counterexample.to_string(), format!("inputs: {inputs}")])
}
