//! `verify` must notice every small fault: each mutant of a proved result has one line changed, deleted, repeated or
//! moved.
//!
//! A mutant is *missed* if it is `tested`. It is also missed if it is proved although it is sure to be wrong, or
//! although a test refutes it. `FILES` names another folder of inputs for AMDGPU, and `STRIDE` tries only every Nth of
//! their mutants.

mod common;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use gisel::inspect::Setup;
use gisel::legalize::Legalizer;
use gisel::mir::{Function, MirFile};
use gisel::rules::{Subtarget, Table, TargetOptions};
use gisel::semantics::{Effort, Verdict};

const EFFORT: Effort = Effort { trials: 1000, solver_time: Duration::from_secs(20) };

/// Each word becomes the next of its group.
const GROUPS: [&str; 12] = [
    "G_ADD G_SUB G_MUL",
    "G_AND G_OR G_XOR",
    "G_SHL G_LSHR G_ASHR",
    "G_ZEXT G_SEXT G_ANYEXT",
    "G_SMIN G_UMIN G_SMAX G_UMAX",
    "G_UADDO G_USUBO",
    "G_UADDE G_USUBE",
    "G_ZEXTLOAD G_SEXTLOAD",
    "G_FADD G_FMUL",
    "G_FPTOSI G_FPTOUI",
    "G_FREEZE COPY",
    "intpred(eq), intpred(ne), intpred(ult), intpred(ule), intpred(slt), intpred(ugt), intpred(sgt),",
];

/// Replacements that claim more, or order less, wherever they apply.
const CLAIMS: [(&str, &str); 11] = [
    ("(volatile ", "("),
    ("(load (", "(invariant load ("),
    ("(load (", "(dereferenceable load ("),
    ("(store (", "(non-temporal store ("),
    ("(load (s16))", "(load (s16), align 64)"),
    (" acquire ", " monotonic "),
    (" release ", " monotonic "),
    ("G_FENCE 7", "G_FENCE 6"),
    ("= G_FMUL", "= contract G_FMUL"),
    ("G_FADD", "reassoc G_FADD"),
    ("&memmove", "&memcpy"),
];

/// Flags that may or may not hold.
const PROMISES: [(&str, &str); 5] =
    [("G_ADD", "nuw"), ("G_SUB", "nsw"), ("G_OR", "disjoint"), ("G_LSHR", "exact"), ("G_PTR_ADD", "inbounds")];

struct Mutant {
    /// What stands in the place of the line and the one after it.
    lines: Vec<String>,
    is_surely_wrong: bool,
}

fn is_event(line: &str) -> bool {
    ["volatile", "acquire", "release", "G_FENCE", "BL @"].iter().any(|word| line.contains(word))
}

/// The line with another opcode, predicate, number, order of operands or flag.
fn variants(line: &str) -> Vec<String> {
    let (operation, memory) = line.split_at(line.find(" ::").unwrap_or(line.len()));
    let words: Vec<&str> = operation.split(' ').collect();
    let with = |at: usize, word: &str| [&words[..at], &[word], &words[at + 1..]].concat().join(" ") + memory;
    let mut all = Vec::new();
    for (at, &word) in words.iter().enumerate() {
        for group in GROUPS.map(|group| group.split(' ').collect::<Vec<_>>()) {
            all.extend(group.iter().position(|&it| it == word).map(|old| with(at, group[(old + 1) % group.len()])));
        }
        all.extend(word.parse::<i64>().map(|number| with(at, &(number ^ 1).to_string())));
        all.extend(PROMISES.iter().filter(|it| it.0 == word).map(|(_, flag)| with(at, &format!("{flag} {word}"))));
    }
    if let [start @ .., first, second] = &words[..]
        && let Some(first) = first.strip_suffix(',').filter(|it| it.starts_with('%') && second.starts_with('%'))
    {
        all.push(format!("{} {second}, {first}{memory}", start.join(" ")));
    }
    all
}

fn mutants(line: &str, next: &str) -> Vec<Mutant> {
    let mutant = |lines: &[&str], is_surely_wrong| Mutant {
        lines: lines.iter().map(|&it| it.into()).collect(),
        is_surely_wrong,
    };
    let again = line
        .split_once(" = ")
        .map_or(line.to_owned(), |(results, rest)| format!("{} = {rest}", results.replace('%', "%again_")));
    let mut all = vec![mutant(&[next], is_event(line)), mutant(&[line, &again, next], is_event(line))];
    all.extend(next.starts_with("    ").then(|| mutant(&[next, line], is_event(line) && is_event(next))));
    all.extend(variants(line).iter().map(|variant| mutant(&[variant, next], false)));
    let claims = CLAIMS.iter().filter(|(old, _)| line.contains(old));
    all.extend(claims.map(|(old, new)| mutant(&[&line.replacen(old, new, 1), next], true)));
    all
}

fn read(text: &str, subtarget: &Subtarget) -> Option<Function> {
    MirFile::split(text).ok()?.parse(subtarget).ok()?.pop()
}

/// How the mutants of the functions in a folder fare.
fn tally(folder: &Path, subtarget: &Arc<Subtarget>, stride: usize) -> BTreeMap<&'static str, usize> {
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| !path.to_string_lossy().ends_with(".out.mir"));
    paths.sort();
    let (mut legalizer, mut tally, mut number) = (Legalizer::new(), BTreeMap::new(), 0);
    for text in paths.iter().map(|path| std::fs::read_to_string(path).unwrap()) {
        let file = MirFile::split(&text).unwrap();
        let setup = Setup { module: &file.module, subtarget };
        for input in file.parse(&**subtarget).unwrap() {
            let Ok(output) = setup.legalized(&mut legalizer, &input) else { continue };
            let (mut printed, mut is_proved) = (String::new(), None);
            output.print(&mut printed);
            let lines: Vec<&str> = printed.lines().collect();
            let body = lines.iter().position(|line| line.starts_with("body:")).unwrap();
            let is_instruction = |&at: &usize| lines[at].starts_with("    ") && !lines[at].contains("successors:");
            let sites = (body..lines.len()).filter(is_instruction);
            for (at, mutant) in
                sites.flat_map(|at| mutants(lines[at], lines[at + 1]).into_iter().map(move |it| (at, it)))
            {
                number += 1;
                let text = || [lines[..at].join("\n"), mutant.lines.join("\n"), lines[at + 2..].join("\n")].join("\n");
                let Some(changed) = (number % stride == 0).then(|| read(&text(), subtarget)).flatten() else {
                    continue;
                };
                // Only where the original is proved can a harmless mutant be told from a missed one.
                let effort = Effort { solver_time: Duration::from_millis(500), ..EFFORT };
                if !*is_proved.get_or_insert_with(|| {
                    matches!(setup.verify(&mut legalizer, &input, &output, effort), Verdict::Proved)
                }) {
                    *tally.entry("functions without a proof").or_default() += 1;
                    break;
                }
                let kind = match setup.verify(&mut legalizer, &input, &changed, EFFORT) {
                    Verdict::Refuted(_) => "refuted",
                    Verdict::Unknown(_) => "unknown",
                    Verdict::Proved
                        if !mutant.is_surely_wrong && setup.refute(&mut legalizer, &input, &changed, 300).is_none() =>
                    {
                        "harmless"
                    }
                    verdict => {
                        println!("{}: `{}` to {:?}: {verdict:?}", input.name, lines[at].trim(), mutant.lines);
                        "missed"
                    }
                };
                *tally.entry(kind).or_default() += 1;
            }
        }
    }
    println!("{tally:?}");
    tally
}

#[track_caller]
fn assert_all_noticed(tally: &BTreeMap<&str, usize>) {
    assert_eq!(tally.get("missed"), None);
    assert!(tally["refuted"] >= 30 && tally["refuted"] >= 3 * tally.get("unknown").unwrap_or(&0));
}

#[test]
#[ignore = "needs z3"]
fn faults_among_calls_loops_and_ordered_accesses() {
    let options = TargetOptions { triple: "aarch64-linux-gnu".into(), ..TargetOptions::default() };
    let subtarget = Arc::new(Subtarget::new(Table::load("aarch64").unwrap(), &options).unwrap());
    let tally = tally(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/subjects"), &subtarget, 1);
    assert_all_noticed(&tally);
    assert_eq!(tally.get("functions without a proof"), None);
}

#[test]
#[ignore = "needs z3"]
fn faults_in_arithmetic() {
    let own = || concat!(env!("CARGO_MANIFEST_DIR"), "/mir-tests/amdgpu/types").into();
    let folder = std::env::var("FILES").unwrap_or_else(|_| own());
    assert_all_noticed(&tally(folder.as_ref(), &common::amdgpu("gfx900"), common::setting("STRIDE", 13) as usize));
}
