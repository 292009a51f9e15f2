//! Reading what `llc` writes to its standard error.

use super::Complaint;
use super::process::{End, Transcript};

fn between<'a>(line: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(line.rsplit_once(before)?.1.rsplit_once(after)?.0)
}

/// The line of the input at which the parser stopped.
fn line_of_error(line: &str) -> Option<usize> {
    line.strip_prefix("error: <stdin>:")?.split(':').next()?.parse().ok()
}

/// The index of the function that ended a run. `first_lines` has the line of each in the input, and of what follows.
pub fn blamed(transcript: &Transcript, names: &[String], first_lines: &[usize]) -> Option<usize> {
    let lines = || transcript.errors.lines().rev();
    if let Some(line) = lines().find_map(line_of_error) {
        return first_lines.windows(2).position(|pair| (pair[0]..pair[1]).contains(&line));
    }
    let name = lines().filter(|line| !line.starts_with("remark: ")).find_map(|line| {
        let running = || between(line, "' on function '@", "'").map(|name| name.trim_matches('"'));
        let logged = || between(line, "' on Function '", "'...");
        let failed = || between(line, "(in function: ", ")");
        line.strip_prefix("- function:").map(str::trim).or_else(running).or_else(logged).or_else(failed)
    })?;
    names.iter().position(|each| each == name)
}

/// Why a run failed.
pub fn cause(transcript: &Transcript) -> Complaint {
    let find = |marks: &[&str]| transcript.errors.lines().find(|line| marks.iter().any(|mark| line.contains(mark)));
    if transcript.end == End::Hang || find(&["out of memory", "bad_alloc"]).is_some() {
        Complaint::Hung
    } else if let Some(line) = find(&["error: <stdin>:"]) {
        Complaint::Invalid(line.splitn(3, ": ").last().unwrap_or(line).to_owned())
    } else if let Some(line) = find(&["*** Bad machine code"]) {
        Complaint::Invalid(line.trim_matches(['*', ' ']).to_owned())
    } else if let Some(line) = find(&["LLVM ERROR", "error: ", "Assertion", "UNREACHABLE", "Unknown command line"]) {
        Complaint::Crashed(line.to_owned())
    } else {
        let pass = transcript.errors.lines().rev().find_map(|line| between(line, "Running pass '", "' on "));
        Complaint::Crashed(pass.map_or("llc crashes".to_owned(), |pass| format!("llc crashes in the pass {pass}")))
    }
}

/// The functions on which GlobalISel gave up. A remark says why, and it or the warning that follows names the function.
pub fn refusals(errors: &str) -> impl Iterator<Item = (&str, Complaint)> {
    let mut reason = "llc gives up";
    errors.lines().filter_map(move |line| {
        let mut name = line.strip_prefix("warning: Instruction selection used fallback path for ");
        if let Some(remark) = line.strip_prefix("remark: ") {
            let remark = remark.split_once(": ").map_or(remark, |(_, text)| text);
            reason = remark.rsplit_once(" (in function: ").map_or(remark, |(text, _)| text);
            name = between(remark, "(in function: ", ")");
        }
        Some((name?, Complaint::Refused(reason.to_owned())))
    })
}
