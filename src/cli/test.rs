//! `gisel test`: check MIR files against their expected output, or write that anew.
//!
//! `name.mir` has one configuration for each `RUN` line. Those with the result of the first share `name.out.mir`, and
//! any others `name@CPU.out.mir`. An expected file starts with the `RUN` lines that it serves.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::expected::{Expected, Listing, served_lines, serving};
use super::failure::{Failure, Outcome, catch_panic};
use super::input::{Input, Source, is_expected_output};
use super::output::{self, BAD, GOOD, Output};
use super::parallel::Jobs;
use super::settings::OnFailure;
use super::target::{Request, TargetArguments};
use crate::inspect::{borrow_names, forget_names, unified_diff};
use crate::legalize::Legalizer;
use crate::mir::{Document, Function, MirFile, run_line_pieces};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  gisel test mir-tests\n  gisel test --update --target rules/amdgpu mir-tests/amdgpu"
)]
pub struct Arguments {
    /// MIR files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write the expected output instead of checking it
    #[arg(long)]
    update: bool,
    /// Print one JSON object for each file
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    target: TargetArguments,
}

/// A function, or a file, that is not as expected.
#[derive(serde::Serialize)]
struct Mismatch {
    subject: String,
    configurations: Vec<String>,
    lines: Vec<String>,
}

/// The results of one configuration, each as it is printed and, unless it was refused, as it is.
struct Results<'a> {
    input: &'a Input<'a>,
    functions: Vec<(String, Option<Function>)>,
}

pub fn run(arguments: Arguments) -> Outcome {
    // A pattern such as `*.mir` takes in the expected files too.
    let tests: Vec<PathBuf> = arguments.paths.iter().filter(|path| !is_expected_output(path)).cloned().collect();
    if tests.is_empty() {
        return Err(Failure::usage("nothing to check: a .out.mir file is the expected output of a test, and no test"));
    }
    if tests.iter().any(|path| path == Path::new("-")) {
        return Err(Failure::usage("a test must be a file, beside which its expected output is kept"));
    }
    let (request, sources) = (arguments.target.load()?, Source::read_all(&tests)?);
    let (listing, mut outcome, mut changed, mut broken) = (Listing::beside(&sources)?, Ok(()), 0, 0);
    let work = |legalizer: &mut Legalizer, source: &Source| {
        (source.name.clone(), catch_panic(|| test_file(source, &listing, &request, legalizer, arguments.update)))
    };
    let commit = |(file, done): (String, Outcome<Vec<Mismatch>>)| match done {
        Ok(mismatches) => {
            changed += usize::from(!mismatches.is_empty());
            arguments.print(&file, &mismatches)
        }
        Err(failure) => {
            broken += 1;
            failure.add_to(&mut outcome);
            Ok(())
        }
    };
    arguments.jobs.in_order(&sources, Legalizer::new, work, commit)?;
    let (passed, failed) = (sources.len() - changed - broken, broken + if arguments.update { 0 } else { changed });
    if !arguments.json {
        let updated = if arguments.update { format!(", {changed} updated") } else { String::new() };
        let hint = if changed > 0 && !arguments.update { "; accept the changes with --update" } else { "" };
        output::print(&format!("{passed} passed{updated}, {failed} failed{hint}\n"))?;
    }
    outcome.and(if failed > 0 { Err(Failure::finding()) } else { Ok(()) })
}

impl Arguments {
    fn print(&self, file: &str, mismatches: &[Mismatch]) -> Outcome {
        if self.json {
            return output::print_json(&json!({ "file": file, "updated": self.update, "mismatches": mismatches }));
        }
        if self.update {
            return mismatches.first().map_or(Ok(()), |_| output::print(&format!("{GOOD}updated{GOOD:#} {file}\n")));
        }
        let mut text = String::new();
        for Mismatch { subject, configurations, lines } in mismatches {
            _ = writeln!(text, "{BAD}FAILED{BAD:#} {file}: {subject} on {}", configurations.join(", "));
            text += &output::coloured_diff(lines);
        }
        output::print(&text)
    }
}

fn test_file(
    source: &Source,
    listing: &Listing<'_>,
    request: &Request,
    legalizer: &mut Legalizer,
    update: bool,
) -> Outcome<Vec<Mismatch>> {
    let inputs = source.open_each_run(request)?;
    let mut all = inputs.iter().map(|input| Results::of(input, legalizer)).collect::<Outcome<Vec<_>>>()?;
    let expected = Expected::of(source, listing)?;
    let files = expected.sources.iter().map(Source::split).collect::<Outcome<Vec<_>>>()?;

    // Configurations are grouped before they take their names from different files.
    let keys: Vec<Vec<String>> =
        all.iter().map(|results| if update { results.without_names() } else { Vec::new() }).collect();
    let mut mismatches: Vec<Mismatch> = Vec::new();
    for results in &mut all {
        let own = serving(&files, results.input.run_line.as_deref());
        let differences = results.compare(own.or(files.first()).unwrap_or(&MirFile::default()));
        let missing = vec![("there is no expected output".to_owned(), Vec::new())];
        for (subject, lines) in if own.is_some() { differences } else { missing } {
            let label = results.input.targets.label();
            match mismatches.iter_mut().find(|known| known.subject == subject && known.lines == lines) {
                Some(known) => known.configurations.push(label),
                None => mismatches.push(Mismatch { subject, configurations: vec![label], lines }),
            }
        }
    }
    let commands = inputs.iter().filter_map(|input| input.run_line.as_deref());
    let known: Vec<&str> = commands.chain(run_line_pieces(&source.text)).collect();
    let is_stale = |line: &&str| !known.contains(line);
    for line in files.iter().flat_map(served_lines).filter(is_stale) {
        let subject = "the expected output has a RUN line that the test lacks".to_owned();
        mismatches.push(Mismatch { subject, configurations: vec![line.to_owned()], lines: Vec::new() });
    }
    if update && !mismatches.is_empty() {
        expected.remove_others(&write_expected(&expected, &all, &keys)?)?;
    }
    Ok(mismatches)
}

/// Writes one file for each group of configurations with equal `keys`, and gives their paths.
fn write_expected(expected: &Expected, all: &[Results<'_>], keys: &[Vec<String>]) -> Outcome<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for (index, first) in all.iter().enumerate().filter(|&(index, _)| !keys[..index].contains(&keys[index])) {
        let path = expected.next_path(&paths, index, &first.input.targets.label());
        let mut output = Output::create(&path)?;
        let members = all.iter().zip(keys).filter(|(_, key)| **key == keys[index]);
        members
            .filter_map(|(results, _)| results.input.run_line.as_ref())
            .try_for_each(|line| output.write(&format!("# RUN: {line}\n")))?;
        first.input.file.printed_module().try_for_each(|text| output.write(&text))?;
        first.functions.iter().try_for_each(|(text, _)| output.write(text))?;
        output.finish()?;
        paths.push(path);
    }
    Ok(paths)
}

fn without_names(function: &Function) -> String {
    let mut function = function.clone();
    forget_names(&mut function);
    function.to_string()
}

impl<'a> Results<'a> {
    /// A refusal is a result only under `-global-isel-abort=0` or `2`. A result that is no fixpoint never is.
    fn of(input: &'a Input<'a>, legalizer: &mut Legalizer) -> Outcome<Results<'a>> {
        let settings = input.targets.settings;
        let result = |document: &Document<'_>| {
            let mut text = String::new();
            if document.has_failed() {
                document.print(&mut text);
                return Ok((text, None));
            }
            let legalized =
                input.read(document).and_then(|mut subject| input.legalize(legalizer, &mut subject).map(|()| subject));
            match legalized {
                Ok(mut subject) => {
                    if settings.split_phis {
                        legalizer.split_phis(&mut subject.function, &input.file.module, &subject.subtarget);
                    }
                    input.verify_fixpoint(legalizer, &subject)?;
                    Ok((subject.function.to_string(), Some(subject.function)))
                }
                Err(failure) if failure.is_local() && settings.on_failure != OnFailure::Abort => {
                    document.print_as_failed(&mut text);
                    let reasons: String =
                        failure.messages.iter().map(|message| format!("# Refused: {}\n", message.title)).collect();
                    Ok((text.replacen("\nfailedISel:", &format!("\n{reasons}failedISel:"), 1), None))
                }
                Err(failure) => {
                    Err(failure.noting(format!("under `RUN: {}`", input.run_line.as_deref().unwrap_or_default())))
                }
            }
        };
        Ok(Results { input, functions: input.file.documents.iter().map(result).collect::<Outcome<_>>()? })
    }

    fn without_names(&self) -> Vec<String> {
        self.functions
            .iter()
            .map(|(text, function)| function.as_ref().map_or_else(|| text.clone(), without_names))
            .collect()
    }

    /// The name and the diff of each function that differs. The results take on the expected register names.
    fn compare(&mut self, expected: &MirFile<'_>) -> Vec<(String, Vec<String>)> {
        let mut remaining: hashbrown::HashMap<_, _> =
            expected.documents.iter().map(|document| (document.name(), document)).collect();
        let mut differences = Vec::new();
        for (document, (text, function)) in self.input.file.documents.iter().zip(&mut self.functions) {
            let old = remaining.remove(&document.name());
            let mut old_text =
                old.map(|old| format!("---\n{}...\n", old.text.replace("\r\n", "\n"))).unwrap_or_default();
            if let (Some(new), Some(Ok(old))) =
                (function, old.filter(|_| old_text != *text).map(|old| self.input.read(old)))
            {
                if without_names(&old.function) == without_names(new) {
                    *text = old_text.clone();
                } else {
                    borrow_names(&old.function, new);
                    (old_text, *text) = (old.function.to_string(), new.to_string());
                }
            }
            if old_text != *text {
                differences.push((format!("`{}`", document.name()), unified_diff(&old_text, text)));
            }
        }
        let extra = expected.documents.iter().map(Document::name).filter(|name| remaining.contains_key(name));
        differences.extend(extra.map(|name| (format!("`{name}` is expected, but the test lacks it"), Vec::new())));
        differences
    }
}
