//! `gisel explain`: the steps that legalize a file, a line of it or a query.

use std::fmt::Write;
use std::path::Path;

use serde_json::json;

use super::failure::{Failure, Outcome};
use super::input::{Input, Source, Subject};
use super::output::{self, DIM, GOOD, NOTE, STRONG};
use super::target::TargetArguments;
use crate::inspect::{Fate, Sample, Setup, parse_query};
use crate::legalize::Legalizer;
use crate::mir::{Function, MirFile, Module, PhiBindings};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  gisel explain in.mir
  gisel explain in.mir:12 --why
  gisel explain 'G_STORE s24, p1 :: s24 align 4' --target amdgpu --cpu fiji")]
pub struct Arguments {
    /// A MIR file, FILE:LINE, or an opcode with its types
    #[arg(value_name = "FILE|QUERY")]
    subject: String,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Say why each earlier rule did not match
    #[arg(long)]
    why: bool,
    /// Also list the instructions that need no step
    #[arg(long)]
    all: bool,
    /// Print the values that phis bind on each edge instead
    #[arg(long)]
    phis: bool,
    /// Print one JSON object for each function
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: TargetArguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (request, subject) = (arguments.target.load()?, arguments.subject.as_str());
    if subject.starts_with("G_") && !Path::new(subject).exists() {
        let module = Module::default();
        let subtarget = request.resolve(&MirFile::default(), None, Path::new(""))?.for_function(&module, "")?;
        let sample = parse_query(subject, &*subtarget)
            .and_then(|query| Sample::of(&query, &*subtarget, subtarget.settings().register_bits));
        let sample = sample.map_err(Failure::usage)?;
        let explanation = Setup { module: &module, subtarget: &subtarget }.explain(
            &mut Legalizer::new(),
            &sample.function,
            arguments.why,
        );
        arguments.print(None, explanation.fates.iter().filter(|fate| fate.line == sample.line))?;
        return explanation.refusal.map_or(Ok(()), |refusal| Err(Failure::refused(refusal.message)));
    }

    let place = subject.rsplit_once(':').filter(|_| !Path::new(subject).exists());
    let (path, line) =
        place.and_then(|(path, line)| Some((path, Some(line.parse::<u32>().ok()?)))).unwrap_or((subject, None));
    let source = Source::read(Path::new(path))?;
    let (input, mut legalizer) = (source.open(&request)?, Legalizer::new());
    let mut documents = input.select(arguments.function.as_deref())?;
    if documents.is_empty() {
        return Err(Failure::usage(format!("nothing to explain: there is no function in {}", source.name)));
    }
    if let Some(line) = line {
        documents = Vec::from_iter(documents.into_iter().rfind(|document| document.line <= line));
    }
    let (mut outcome, mut found) = (Ok(()), false);
    for document in documents {
        if document.has_failed() {
            let title = format!("`{}` is marked failedISel, and is left as it is", document.name());
            input.at_line(document, document.line, title).warn();
            found = true;
            continue;
        }
        let explained = input.read(document).and_then(|subject| {
            found |= subject.function.insts.values().any(|data| Some(data.line) == line);
            arguments.function(&input, &subject, &mut legalizer, line)
        });
        match explained {
            Err(failure) if failure.is_local() => failure.add_to(&mut outcome),
            other => other?,
        }
    }
    outcome?;
    line.filter(|_| !found)
        .map_or(Ok(()), |line| Err(Failure::usage(format!("there is no instruction on line {line} of {path}"))))
}

impl Arguments {
    fn function(
        &self,
        input: &Input<'_>,
        subject: &Subject<'_>,
        legalizer: &mut Legalizer,
        line: Option<u32>,
    ) -> Outcome {
        if self.phis {
            return self.print_phis(&subject.function);
        }
        let explanation = input.setup(subject).explain(legalizer, &subject.function, self.why);
        let is_shown = |fate: &&Fate| line.map_or(self.all || !fate.is_kept, |line| fate.line == line);
        self.print(Some(&subject.function.name), explanation.fates.iter().filter(is_shown))?;
        explanation.refusal.map_or(Ok(()), |refusal| Err(input.refusal(subject, refusal)))
    }

    fn print<'a>(&self, function: Option<&str>, fates: impl Iterator<Item = &'a Fate>) -> Outcome {
        if self.json {
            return output::print_json(&json!({ "function": function, "instructions": fates.collect::<Vec<_>>() }));
        }
        let mut text = function.map(|name| format!("{STRONG}{name}{STRONG:#}\n")).unwrap_or_default();
        for fate in fates {
            let place = if function.is_some() { format!("line {}: ", fate.line) } else { String::new() };
            _ = writeln!(text, "{place}{}", fate.input);
            text += &tree(fate);
        }
        output::print(&text)
    }

    fn print_phis(&self, function: &Function) -> Outcome {
        let (mut text, mut edges) = (format!("{STRONG}{}{STRONG:#}\n", function.name), Vec::new());
        for edge in PhiBindings::of(function).edges() {
            let [from, to] = [edge.from, edge.to].map(|block| format!("bb.{}", function.blocks[block].number));
            _ = writeln!(text, "{from} -> {to}");
            let mut bindings = Vec::new();
            for binding in &edge.bindings {
                let [result, value] = [binding.result, binding.value].map(|reg| function.display_reg(reg));
                let note = if binding.needs_temporary { " (through a temporary)" } else { "" };
                _ = writeln!(text, "  {result} = {value}{NOTE}{note}{NOTE:#}");
                bindings.push(json!({ "result": result, "value": value, "needs_temporary": binding.needs_temporary }));
            }
            edges.push(json!({ "from": from, "to": to, "bindings": bindings }));
        }
        if self.json {
            output::print_json(&json!({ "function": function.name, "edges": edges }))
        } else {
            output::print(&text)
        }
    }
}

/// The steps of one instruction, each indented below the one that led to it, with `=>` before what is output.
pub fn tree(fate: &Fate) -> String {
    let mut text = String::new();
    let outputs = |text: &mut String, indent: &str, outputs: &[String]| {
        outputs.iter().for_each(|output| _ = writeln!(text, "{indent}{GOOD}=> {output}{GOOD:#}"));
    };
    for answer in &fate.answers {
        let indent = "  ".repeat(answer.depth + 1);
        let rule = answer.rule.as_ref().map(|rule| format!(", by {rule}")).unwrap_or_default();
        let strategy = answer.strategy.as_ref().map(|how| format!("; {NOTE}{how}{NOTE:#}")).unwrap_or_default();
        _ = writeln!(text, "{indent}{}: {NOTE}{}{NOTE:#}{rule}{strategy}", answer.query, answer.action);
        for (rule, reason) in &answer.passed_over {
            _ = writeln!(text, "{indent}  {DIM}not {rule}: {reason}{DIM:#}");
        }
        outputs(&mut text, &(indent + "  "), &answer.outputs);
    }
    outputs(&mut text, "  ", &fate.outputs);
    if text.is_empty() { format!("  {DIM}dead, or folded into its users{DIM:#}\n") } else { text }
}
