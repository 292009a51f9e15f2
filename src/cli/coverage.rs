//! `gisel coverage`: the rules that files never exercise, and the table as a page.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::failure::{Failure, Outcome, catch_panic};
use super::input::{Input, Source};
use super::other::{Comparison, OtherArguments};
use super::output::{self, Output};
use super::parallel::Jobs;
use super::target::{Request, TargetArguments};
use crate::inspect::{Cell, Change, Entry, Exercised, Survey};
use crate::legalize::Legalizer;
use crate::mir::Release;
use crate::rules::Table;

const PAGE: &str = include_str!("coverage.html");

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("other").multiple(true).requires("html"))]
#[command(after_help = "Examples:\n  gisel coverage mir-tests\n  gisel coverage --target amdgpu --html amdgpu.html")]
pub struct Arguments {
    /// MIR files, or folders of them, to legalize under each of their RUN lines
    #[arg(value_name = "PATH", required_unless_present_any = ["html", "json"])]
    paths: Vec<PathBuf>,
    /// Write the table as one self-contained page: opcodes by types, for each CPU
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,
    /// Exit with status 1 if a smaller percentage is exercised
    #[arg(long, value_name = "PERCENT", requires = "paths")]
    need: Option<f64>,
    /// Print one JSON object: what is not exercised or, without files, the page's data
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    other: OtherArguments,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    target: TargetArguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (request, sources) = (arguments.target.load()?, Source::read_all(&arguments.paths)?);
    let inputs = sources.iter().map(|source| source.open_each_run(&request)).collect::<Outcome<Vec<_>>>()?;
    let mut tables: Vec<Arc<Table>> = Vec::from_iter(request.table.clone());
    for input in inputs.iter().flatten() {
        let table = input.targets.table()?;
        tables.extend(Some(table.clone()).filter(|_| tables.iter().all(|known| known.name() != table.name())));
    }
    let mut exercised = Exercised::default();
    let commit = |more: Outcome<Exercised>| more.map(|more| exercised.absorb(more));
    arguments.jobs.in_order(&inputs, || (), |(), runs| catch_panic(|| exercise(runs)), commit)?;
    let entries: BTreeSet<Entry> = tables.iter().flat_map(|table| Entry::all(table)).collect();
    let missed: Vec<&Entry> = entries.iter().filter(|entry| !exercised.contains(entry)).collect();
    let listed: Vec<String> = missed.iter().map(|entry| format!("{}: {}", entry.location, entry.text)).collect();

    if arguments.html.is_some() || arguments.paths.is_empty() {
        let [table] = &tables[..] else { return Err(Failure::usage("a picture shows one table; give --target")) };
        let mut picture =
            picture(table, arguments.target.llvm, if sources.is_empty() { &[] } else { &listed }, arguments.jobs)?;
        if arguments.other.changes_table() || arguments.other.changes_options() {
            let request = Request { table: Some(table.clone()), ..request.clone() };
            let Comparison { changes, .. } = arguments.other.compare(&arguments.target, &request, arguments.jobs)?;
            picture["changes"] = changes.iter().map(drawn).collect();
        }
        arguments.html.as_deref().map_or_else(|| output::print_json(&picture), |path| write_page(path, &picture))?;
    }
    if arguments.paths.is_empty() {
        return Ok(());
    }
    let (total, used) = (entries.len(), entries.len() - missed.len());
    let percent = 100.0 * used as f64 / total.max(1) as f64;
    if arguments.json {
        let missed: Vec<_> = missed
            .iter()
            .map(|it| json!({ "file": it.location.file, "line": it.location.line, "text": it.text }))
            .collect();
        output::print_json(&json!({ "total": total, "exercised": used, "missed": missed }))?;
    } else {
        let lines: String = listed.iter().map(|line| format!("{line}\n")).collect();
        output::print(&format!("{lines}{used} of {total} rules and expansions exercised ({percent:.1}%)\n"))?;
    }
    if arguments.need.is_some_and(|need| percent < need) { Err(Failure::finding()) } else { Ok(()) }
}

fn exercise(runs: &[Input<'_>]) -> Outcome<Exercised> {
    let mut legalizer = Legalizer::new();
    legalizer.limit_subtargets(usize::MAX);
    for input in runs {
        for document in input.file.documents.iter().filter(|document| !document.has_failed()) {
            // A refusal exercises rules too.
            _ = input.legalize(&mut legalizer, &mut input.read(document)?);
        }
    }
    Ok(Exercised::by(&legalizer))
}

/// Texts, each stored once.
#[derive(Default)]
struct Texts {
    all: Vec<String>,
    indices: hashbrown::HashMap<String, usize>,
}

impl Texts {
    fn index(&mut self, text: String) -> usize {
        *self.indices.entry(text).or_insert_with_key(|text| {
            self.all.push(text.clone());
            self.all.len() - 1
        })
    }
}

/// The page's data. A cell is its family's index, then the indices in `texts` of its type, its action and its steps.
fn picture(table: &Arc<Table>, release: Option<Release>, missed: &[String], jobs: Jobs) -> Outcome<Value> {
    let (survey, mut texts, mut rows) = (Survey::new(table.clone(), release)?, Texts::default(), Vec::new());
    let work = |(): &mut (), &opcode: &_| catch_panic(|| Ok((opcode, survey.row(opcode))));
    let commit = |row: Outcome<(crate::mir::Opcode, Vec<Cell>)>| {
        let (opcode, cells) = row?;
        let encode = |Cell { family, column, action, steps }| -> Vec<usize> {
            [family]
                .into_iter()
                .chain([column, action].into_iter().chain(steps).map(|text| texts.index(text)))
                .collect()
        };
        let cells: Vec<_> = cells.into_iter().map(encode).collect();
        rows.extend((!cells.is_empty()).then(|| json!({ "opcode": opcode.name(), "cells": cells })));
        Ok(())
    };
    jobs.in_order(&survey.opcodes(), || (), work, commit)?;
    let families: Vec<_> = survey.families.iter().map(|family| &family.names).collect();
    Ok(json!({ "target": table.name(), "families": families, "texts": texts.all, "rows": rows, "missed": missed }))
}

/// A change, with the cells in which it shows.
fn drawn(Change { answers, cpus, cases, .. }: &Change) -> Value {
    let cell = |query: &crate::rules::Query| format!("{} {}", query.opcode, Cell::column_of(query));
    let cells: BTreeSet<String> = cases.iter().map(|case| cell(&case.query)).collect();
    let [was, now] = answers.each_ref().map(|(action, rule)| match rule {
        Some(rule) => format!("{action}, by {rule}"),
        None => action.clone(),
    });
    json!({ "text": format!("was {was}; now {now}"), "cpus": cpus, "cells": cells })
}

fn write_page(path: &Path, picture: &Value) -> Outcome {
    // With no `<` in it, the data cannot end its element.
    let mut output = Output::create(path)?;
    output.write(&PAGE.replace("DATA", &picture.to_string().replace('<', "\\u003c")))?;
    output.finish()
}
