//! The files of an imported table.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::cover::{cover, list};
use super::{Answer, Import};
use crate::inspect::llc::Response;
use crate::mir::Opcode::{self, *};
use crate::mir::Type;
use crate::rules::{Query, Triple};

const LINE_WIDTH: usize = 110;

/// Opcodes that the generic rules give an amount or a condition of one type, with the index of the value that decides
/// which type the machine wants, and the index of that type.
const ADAPTED: [(Opcode, usize, usize); 8] = [
    (G_SHL, 0, 1),
    (G_LSHR, 0, 1),
    (G_ASHR, 0, 1),
    (G_SELECT, 0, 1),
    (G_ICMP, 1, 0),
    (G_FCMP, 1, 0),
    (G_ROTL, 0, 1),
    (G_ROTR, 0, 1),
];

/// A name, in quotes if YAML would take it for something else than text.
fn quoted(name: &str) -> String {
    let is_text = name.starts_with(char::is_alphabetic) && !["true", "false", "null"].contains(&&*name.to_lowercase());
    if is_text { name.to_owned() } else { format!("\"{name}\"") }
}

/// Entries separated by commas, in lines that go on with an indent of four.
fn wrapped(entries: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let (mut text, mut line_start) = (String::new(), 0);
    for entry in entries {
        if text.len() - line_start + entry.as_ref().len() > LINE_WIDTH {
            line_start = text.len();
            text.push_str(",\n    ");
        } else if !text.is_empty() {
            text.push_str(", ");
        }
        text.push_str(entry.as_ref());
    }
    text
}

impl Import {
    /// The name and the text of each file of the table called `name`.
    pub fn files(&self, name: &str) -> [(&'static str, String); 3] {
        [("target.yaml", self.target(name)), ("cpus.yaml", self.cpus()), ("legal.yaml", self.rules())]
    }

    fn legal(&self, opcode: Opcode) -> impl Iterator<Item = &Answer> {
        self.answers.iter().filter(move |it| it.probe.case.query.opcode == opcode && it.response == Response::Legal)
    }

    fn legal_types(&self, opcode: Opcode) -> impl Iterator<Item = [Type; Opcode::MAX_TYPES]> {
        self.legal(opcode).map(|answer| answer.probe.case.query.types)
    }

    /// The widest scalar that the machine both adds and shifts, if it does both.
    fn word(&self) -> Type {
        let has = |opcode, ty| self.legal_types(opcode).any(|types| types[0] == ty);
        let widths = [Type::S64, Type::S32, Type::S16, Type::S8].into_iter();
        let widest = |opcodes: &[Opcode]| widths.clone().find(|&ty| opcodes.iter().all(|&opcode| has(opcode, ty)));
        widest(&[G_ADD, G_SHL]).or_else(|| widest(&[G_ADD])).unwrap_or(self.machine.pointer_types()[0].to_scalar())
    }

    fn target(&self, name: &str) -> String {
        let (triple, word) = (Triple::parse(&self.options.triple), self.word());
        let (os, environment): (&str, &str) = (triple.os.into(), triple.environment.into());
        let mut text = format!(
            "format: 2\nllvm: {}\ntarget: {name}\n\
             # Whatever legal.yaml leaves open is brought down to single words, and lowered or called there.\n\
             extends: [generic]\n\ntriples:\n  {}: []\n\nplatforms:\n  {os}: [{environment}]\n\npointers:\n",
            self.machine.release,
            quoted(&triple.architecture),
        );
        for (space, &(bits, index_bits)) in &self.machine.pointers {
            _ = writeln!(
                text,
                "  p{space}: {}",
                if bits == index_bits { bits.to_string() } else { list(&[bits, index_bits]) }
            );
        }
        if !self.machine.exits.is_empty() {
            _ = writeln!(text, "\ninstructions:");
            self.machine.exits.iter().for_each(|exit| _ = writeln!(text, "  {exit}: [terminator, barrier]"));
        }
        _ = writeln!(text, "\ndefine:\n  replace registerBits: {}", word.bits());
        if self.machine.is_big_endian {
            _ = writeln!(text, "  replace isBigEndian: true");
        }
        let compared = self.legal_types(G_ICMP).filter(|types| types[1] == word).map(|types| types[0]);
        let branched: Vec<Type> = self.legal_types(G_BRCOND).map(|types| types[0]).collect();
        if let Some(condition) =
            compared.min_by_key(|ty| (!branched.contains(ty), *ty != word)).filter(|&it| it != word)
        {
            _ = writeln!(text, "  replace conditionType: {condition}");
        }
        if let Some(Answer { guard: Some(guard), .. }) =
            self.legal(G_UDIV).find(|it| it.probe.case.query.types[0] == word)
        {
            let otherwise = if guard.is_empty() { String::new() } else { format!(" if {guard} else 0") };
            _ = writeln!(text, "  replace widestDivision: registerBits{otherwise}");
        }
        text
    }

    fn cpus(&self) -> String {
        let relevant = &self.features.relevant;
        // What is implied goes without saying.
        let listed = |set: &BTreeSet<usize>| {
            let direct = set.iter().filter(|&it| !set.iter().any(|&other| relevant[other].implied.contains(it)));
            wrapped(direct.map(|&index| quoted(&relevant[index].name)))
        };
        let mut text = "# What a feature implies, and which CPUs have it, is inferred from what it makes legal.\n\
                        # So a CPU lists only the features that rules name.\ncpus:\n"
            .to_owned();
        self.features.cpus.iter().for_each(|(name, set)| _ = writeln!(text, "  {}: [{}]", quoted(name), listed(set)));
        let mut features: BTreeMap<&str, String> = self.feature_names.iter().map(|it| (&**it, String::new())).collect();
        features.extend(relevant.iter().map(|feature| (&*feature.name, listed(&feature.implied))));
        text += if features.is_empty() { "" } else { "\nfeatures:\n" };
        features.iter().for_each(|(name, implied)| _ = writeln!(text, "  {}: [{implied}]", quoted(name)));
        text
    }

    fn rules(&self) -> String {
        let mut groups: Vec<(Vec<String>, Vec<&str>)> = Vec::new();
        for answers in self.answers.chunk_by(|one, other| one.probe.case.query.opcode == other.probe.case.query.opcode)
        {
            let (opcode, rules) = (answers[0].probe.case.query.opcode, self.rules_of(answers));
            match groups.iter_mut().find(|(known, _)| *known == rules) {
                Some((_, opcodes)) => opcodes.push(opcode.name()),
                None if rules.is_empty() => {}
                None => groups.push((rules, vec![opcode.name()])),
            }
        }
        let mut text = "# What llc leaves as it is.\nopcodes:\n".to_owned();
        for (rules, opcodes) in groups {
            let (key, rules) = (wrapped(opcodes), rules.join("\n    - "));
            text += &if key.contains('\n') {
                format!("  ? {key}\n  : - {rules}\n\n")
            } else {
                format!("  {key}:\n    - {rules}\n\n")
            };
        }
        text.trim_end().to_owned() + "\n"
    }

    /// The rules for the answers of one opcode.
    fn rules_of(&self, answers: &[Answer]) -> Vec<String> {
        let queries = |is_wanted: &dyn Fn(Option<&str>) -> bool| -> Vec<Query> {
            answers.iter().filter(|it| is_wanted(it.guard.as_deref())).map(|it| it.probe.case.query).collect()
        };
        let mut rules = Vec::new();
        for guard in answers.iter().filter_map(|answer| answer.guard.as_deref()).collect::<BTreeSet<_>>() {
            let illegal = queries(&|other| other != Some(guard) && other != Some(""));
            let guarded = |rule| if guard.is_empty() { rule } else { format!("{rule} when {guard}") };
            rules.extend(cover(&queries(&|other| other == Some(guard)), &illegal).into_iter().map(guarded));
        }
        let opcode = answers[0].probe.case.query.opcode;
        rules.extend(self.adaptation(opcode));
        rules
    }

    /// A rule that brings an amount or a condition to the one type in which the machine takes it, if the generic rules
    /// would choose another.
    fn adaptation(&self, opcode: Opcode) -> Option<String> {
        let &(_, value, adapted) = ADAPTED.iter().find(|(known, ..)| *known == opcode)?;
        let at_word: Vec<Type> =
            self.legal_types(opcode).filter(|it| it[value] == self.word()).map(|it| it[adapted]).collect();
        let ty = *at_word.last().filter(|_| !at_word.contains(&self.word()))?;
        Some(format!("clampScalar({adapted}, {ty}, {ty}) when type({value}) == word"))
    }
}
