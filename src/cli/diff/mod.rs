//! `gisel diff`: what changes between two tables, two CPUs, two files, or gisel and `llc`.

mod arguments;
mod assembly;
mod space;

use std::fmt::Write as _;
use std::path::Path;
use std::sync::Arc;

use serde_json::json;

pub use arguments::Arguments;

use super::failure::{Failure, Outcome, catch_panic};
use super::flags::flags_of_run_line;
use super::input::{Input, Source};
use super::output::{self, DIM, STRONG};
use super::target::Request;
use crate::inspect::llc::{Llc, Stage};
use crate::inspect::{Difference, Version};
use crate::legalize::Legalizer;
use crate::mir::Document;

/// A function under one configuration.
#[derive(serde::Serialize)]
struct Member {
    file: String,
    function: String,
    configuration: String,
}

/// Functions that change in the same way.
#[derive(serde::Serialize)]
struct Group {
    members: Vec<Member>,
    #[serde(flatten)]
    difference: Difference,
}

pub fn run(arguments: Arguments) -> Outcome {
    let request = arguments.target.load()?;
    if arguments.paths.is_empty() {
        return space::run(&arguments, &request);
    }
    let sources = Source::read_all(&arguments.paths)?;
    let other_source = arguments.to_file.as_deref().map(Source::read).transpose()?;
    if other_source.is_some() && sources.len() != 1 {
        return Err(Failure::usage("--to-file goes with one input file"));
    }
    let mut inputs: Vec<Input<'_>> = Vec::new();
    for source in &sources {
        let first = inputs.len();
        for input in source.open_each_run(&request)? {
            if !inputs[first..].iter().any(|earlier| is_same_configuration(earlier, &input)) {
                inputs.push(input);
            }
        }
    }
    let other_requests = arguments.other_requests(&request, &inputs)?;
    let pairs: Vec<_> = inputs.iter().zip(&other_requests).collect();

    let (mut groups, mut shapes, mut total) = (Vec::<Group>::new(), hashbrown::HashMap::new(), 0);
    let work = |legalizer: &mut Legalizer, &(input, other_request): &(&Input<'_>, &Request)| {
        catch_panic(|| {
            arguments.compare(legalizer, input, other_source.as_ref().unwrap_or(input.source), other_request)
        })
    };
    let commit = |done: Outcome<Vec<(Member, Option<Difference>)>>| {
        for (member, difference) in done? {
            total += 1;
            let is_new_table = arguments.other.changes_table() && arguments.assembly.is_none();
            let Some(difference) = difference.filter(|it| is_new_table || !it.lines.is_empty()) else { continue };
            let index = *shapes.entry((difference.shape(), difference.cause.clone())).or_insert(groups.len());
            groups.extend((index == groups.len()).then(|| Group { members: Vec::new(), difference }));
            groups[index].members.push(member);
        }
        Ok(())
    };
    arguments.jobs.in_order(&pairs, Legalizer::new, work, commit)?;
    groups
        .iter_mut()
        .for_each(|group| group.members.sort_by(|a, b| (&a.file, &a.function).cmp(&(&b.file, &b.function))));
    arguments.print(&groups, total)?;
    if groups.iter().all(|group| group.difference.lines.is_empty()) { Ok(()) } else { Err(Failure::finding()) }
}

fn is_same_configuration(one: &Input<'_>, other: &Input<'_>) -> bool {
    let table = |input: &Input<'_>| input.targets.table().ok().map(Arc::as_ptr);
    one.targets.options() == other.targets.options() && table(one) == table(other)
}

impl Arguments {
    /// The other side of each input.
    fn other_requests(&self, request: &Request, inputs: &[Input<'_>]) -> Outcome<Vec<Request>> {
        let other = Request { options: self.other.options(&request.options), ..request.clone() };
        if !self.other.changes_table() {
            return Ok(vec![other; inputs.len()]);
        }
        let names = inputs.iter().map(|input| self.other_table_name(input)).collect::<Outcome<Vec<_>>>()?;
        let tables = self.other.tables(names.iter().map(String::as_str).collect())?;
        Ok(names.iter().map(|name| Request { table: Some(tables[&**name].clone()), ..other.clone() }).collect())
    }

    /// What to load as the table of the other side: `--to-target`, or else the input's own.
    fn other_table_name(&self, input: &Input<'_>) -> Outcome<String> {
        let on_run_line = || flags_of_run_line(input.run_line.as_ref()?).table_in(input.source.folder());
        let named = self.other.to_target.clone().or(self.target.target.clone()).or_else(on_run_line);
        named.map_or_else(|| Ok(input.targets.table()?.name().to_owned()), Ok)
    }

    fn compare(
        &self,
        legalizer: &mut Legalizer,
        old: &Input<'_>,
        other: &Source,
        request: &Request,
    ) -> Outcome<Vec<(Member, Option<Difference>)>> {
        let printed = self.to_llc.as_ref().map(|program| run_llc(program, old)).transpose()?;
        let new = printed.as_ref().unwrap_or(other).open_under(request, old.run_line.clone())?;
        let mut version = |input: &Input<'_>, document: Option<&Document<'_>>, is_given: bool| {
            let Some(document) = document else { return Ok(Version::given(Err("there is no such function".into()))) };
            if document.has_failed() {
                return Ok(Version::given(Err("it is marked failedISel".into())));
            }
            let subject = input.read(document)?;
            Outcome::Ok(match is_given {
                true => Version::given(Ok(subject.function)),
                false => input.setup(&subject).version(legalizer, &subject.function),
            })
        };
        let mut pairs: Vec<_> =
            old.file.documents.iter().map(|it| (it.name(), Some(it), new.named(&it.name()))).collect();
        let added = new.file.documents.iter().filter(|it| printed.is_none() && old.named(&it.name()).is_none());
        pairs.extend(added.map(|it| (it.name(), None, Some(it))));
        let mut versions = Vec::new();
        for (name, before, after) in pairs {
            versions.push((name, [version(old, before, false)?, version(&new, after, printed.is_some())?]));
        }
        if let Some(program) = &self.assembly {
            // The same MIR gives the same assembly, unless it is for another CPU.
            let is_open =
                |(_, sides): &(_, [Version; 2])| self.other.changes_options() || sides[0].text() != sides[1].text();
            let open: Vec<bool> = versions.iter().map(is_open).collect();
            for (side, input) in [old, &new].into_iter().enumerate() {
                let wanted = versions.iter_mut().zip(&open).filter(|(_, is_open)| **is_open);
                assembly::finish(
                    program,
                    input,
                    wanted.map(|((name, sides), _)| (&**name, &mut sides[side])).collect(),
                )?;
            }
        }
        let compare = |(name, [before, after]): (std::borrow::Cow<'_, str>, [Version; 2])| {
            let member =
                Member { file: old.source.name.clone(), function: name.into(), configuration: old.targets.label() };
            let both_fail = before.has_failed() && after.has_failed();
            (member, Difference::between(before, after).filter(|_| !both_fail))
        };
        Ok(versions.into_iter().map(compare).collect())
    }

    fn print(&self, groups: &[Group], total: usize) -> Outcome {
        let count = |is_same| {
            groups
                .iter()
                .filter(|it| it.difference.lines.is_empty() == is_same)
                .map(|it| it.members.len())
                .sum::<usize>()
        };
        let (changed, rerouted) = (count(false), count(true));
        let sum = |from: usize, to: usize| -> usize {
            let growth =
                |group: &Group| group.difference.instructions[to].saturating_sub(group.difference.instructions[from]);
            groups.iter().map(|group| group.members.len() * growth(group)).sum()
        };
        let (gained, lost) = (sum(0, 1), sum(1, 0));
        if self.json {
            return output::print_json(
                &json!({ "functions": total, "changed": changed, "rerouted": rerouted, "gained": gained, "lost": lost, "groups": groups }),
            );
        }
        let mut text = String::new();
        for Group { members, difference } in groups {
            for same in members.chunk_by(|a, b| (&a.file, &a.function) == (&b.file, &b.function)) {
                let configurations: Vec<&str> = same.iter().map(|member| member.configuration.as_str()).collect();
                _ = writeln!(
                    text,
                    "{STRONG}{}{STRONG:#} on {} ({})",
                    same[0].function,
                    configurations.join(", "),
                    same[0].file
                );
            }
            if let Some(cause) = &difference.cause {
                _ = writeln!(text, "{DIM}  {}{DIM:#}", cause.query);
                text += &space::answer_lines(&cause.answers);
            }
            text += &(output::coloured_diff(if self.brief { &[] } else { &difference.lines }) + "\n");
        }
        _ = write!(text, "{changed} of {total} functions change: {gained} instructions gained, {lost} lost");
        text.extend((rerouted > 0).then(|| format!("; {rerouted} come out the same by other rules")));
        output::print(&(text + "\n"))
    }
}

/// What `llc` makes of a file under the same target options. A function on which it fails is marked so.
fn run_llc(program: &Path, input: &Input<'_>) -> Outcome<Source> {
    let replies = Llc::new(program, input.targets.options()).run(Stage::Legalize, &input.file)?;
    let mut text: String = input.file.printed_module().collect();
    for (document, reply) in input.file.documents.iter().zip(replies) {
        match reply {
            Ok(legalized) => text += &legalized,
            Err(_) => document.print_as_failed(&mut text),
        }
    }
    Ok(Source { name: format!("the output of {} for {}", program.display(), input.source.name), text: text.into() })
}
