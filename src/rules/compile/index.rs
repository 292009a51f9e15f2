//! Puts each layer's rules and calls where the legalizer looks for them, on top of those that it inherits.

use strum::{EnumCount, VariantArray, VariantNames};

use super::super::program::{BFLOAT_RULES, Pointer, Program, RuleId};
use super::fault::Checked;
use super::input::{Input, Listed};
use super::scalar::{Snippet, Span};
use super::section::Section;
use crate::mir::{Flags, Opcode, Type, suggestion};

/// The version of the rule language.
pub const FORMAT: &str = "2";

const PROPERTIES: [(&str, Flags); 4] = [
    ("pure", Flags::PURE),
    ("terminator", Flags::TERMINATOR),
    ("barrier", Flags::BARRIER),
    ("zero-extends", Flags::ZERO_EXTENDS),
];

/// A rule or another expression that stands alone, as it is written.
pub struct WrittenRule<'a> {
    pub layer: usize,
    pub label: Option<&'a str>,
    pub text: Snippet<'a>,
    pub role: Role,
    /// The opcodes that it serves; empty if they are not known.
    pub opcodes: Vec<Opcode>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It gives an action, or `false`.
    Decision,
    /// It rewrites an instruction.
    Rewrite,
    /// It spells out a target instruction.
    Meaning,
    Width,
}

/// What a line among an opcode's rules does.
pub enum Edit<'a> {
    Add,
    /// `without OLD`, or `replace OLD with NEW`.
    Change {
        old: &'a str,
        new: Option<&'a str>,
    },
}

impl<'a> Edit<'a> {
    pub fn of(line: &'a str) -> Edit<'a> {
        let replacement = || line.strip_prefix("replace ")?.split_once(" with ");
        match (line.strip_prefix("without "), replacement()) {
            (Some(old), _) => Edit::Change { old, new: None },
            (None, Some((old, new))) => Edit::Change { old, new: Some(new) },
            (None, None) => Edit::Add,
        }
    }
}

/// A rule's text without its white space, by which others name it.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

pub struct Indexer<'i, 'a> {
    program: &'i mut Program,
    pub rules: Vec<WrittenRule<'a>>,
    layer: usize,
    /// For each rule set, how many rules at its front are this layer's.
    own_counts: Vec<usize>,
}

impl<'i, 'a> Indexer<'i, 'a> {
    pub fn new(program: &'i mut Program) -> Indexer<'i, 'a> {
        program.rule_sets = vec![Vec::new(); BFLOAT_RULES + 1];
        (program.lowerings, program.libcalls) = (vec![None; Opcode::COUNT], vec![None; Opcode::COUNT]);
        Indexer { program, rules: Vec::new(), layer: 0, own_counts: Vec::new() }
    }

    pub fn add_layer(&mut self, input: &Input<'a>, layer: usize, report: &mut impl FnMut(Checked<()>)) {
        (self.layer, self.own_counts) = (layer, vec![0; self.program.rule_sets.len()]);
        if input.entries(layer, Section::Format).next().is_none() {
            let start = Span { file: input.first_file(layer) as u32, start: 0, end: 0 };
            report(Err(start.fault(format!("a table must say `format: {FORMAT}`"))));
        }
        input.all_entries(layer).for_each(|entry| report(self.add(entry)));
    }

    fn add(&mut self, entry: Listed<'a>) -> Checked<()> {
        let Some(section) = entry.section() else {
            let name = entry.key().text;
            let hint = suggestion(name, Section::VARIANTS.iter().copied());
            return Err(entry.key().span().fault(format!("`{name}` is not a section{hint}")));
        };
        match section {
            Section::Format => match entry.only_value()? {
                format if format.text == FORMAT => {}
                other => {
                    return Err(other.span().fault(format!("this release reads format {FORMAT}, not {}", other.text)));
                }
            },
            Section::Llvm => {
                let release =
                    |it: Snippet| it.text.parse().map_err(|_| it.span().fault("expected a release such as `23`"));
                self.program.releases = entry.values().map(release).collect::<Checked<_>>()?;
            }
            Section::Target => self.program.name = entry.only_value()?.text.to_owned(),
            Section::Pointers => self.add_pointer(entry)?,
            Section::Instructions => self.add_instructions(entry)?,
            Section::Opcodes | Section::Intrinsics => self.add_rules(entry)?,
            Section::Lowerings | Section::Libcalls => {
                let opcodes = entry.key().names().map(opcode).collect::<Checked<Vec<_>>>()?;
                let call = self.add_rule(entry.only_value()?, Role::Rewrite, &opcodes);
                let Program { lowerings, libcalls, .. } = self.program;
                let calls = if section == Section::Lowerings { lowerings } else { libcalls };
                opcodes.into_iter().for_each(|opcode| calls[opcode as usize] = Some(call));
            }
            Section::Meanings => {
                let call = self.add_rule(entry.only_value()?, Role::Meaning, &[]);
                entry.key().names().for_each(|name| self.program.meanings.insert(name.text, call, false));
            }
            Section::Differences => {
                let declared = entry.values().map(|pattern| (pattern.text.to_owned(), entry.key().text.to_owned()));
                self.program.differences.extend(declared);
            }
            _ => {}
        }
        Ok(())
    }

    fn add_rule(&mut self, text: Snippet<'a>, role: Role, opcodes: &[Opcode]) -> RuleId {
        self.rules.push(WrittenRule { layer: self.layer, label: None, text, role, opcodes: opcodes.to_vec() });
        RuleId::at(self.rules.len() - 1)
    }

    fn add_pointer(&mut self, entry: Listed<'a>) -> Checked<()> {
        let space = entry.key().text.strip_prefix('p').and_then(|digits| digits.parse().ok());
        let Some(address_space @ ..=Type::MAX_ADDRESS_SPACE) = space else {
            return Err(entry.key().span().fault("expected a pointer type such as `p1`"));
        };
        let widths: Vec<RuleId> = entry.values().map(|width| self.add_rule(width, Role::Width, &[])).collect();
        let ([bits] | [bits, _]) = widths[..] else {
            return Err(entry.key().span().fault("expected a width, or `[width, index width]`"));
        };
        self.program.pointers.retain(|known| known.address_space != address_space);
        self.program.pointers.push(Pointer { address_space, bits, index_bits: widths.get(1).copied() });
        Ok(())
    }

    fn add_instructions(&mut self, entry: Listed<'a>) -> Checked<()> {
        let property = |word: Snippet| {
            let known = PROPERTIES.iter().find(|property| property.0 == word.text).map(|property| property.1);
            known.ok_or_else(|| word.span().fault("expected `pure`, `terminator`, `barrier` or `zero-extends`"))
        };
        let flags = entry.values().map(property).collect::<Checked<Flags>>()?;
        entry.key().names().for_each(|name| self.program.instructions.insert(name.text, flags.bits(), true));
        Ok(())
    }

    fn add_rules(&mut self, entry: Listed<'a>) -> Checked<()> {
        let (mut sets, mut opcodes) = (Vec::new(), Vec::new());
        for name in entry.key().names() {
            if entry.section() == Some(Section::Intrinsics) {
                sets.push(self.intrinsic_set(name)?);
                opcodes = vec![Opcode::G_INTRINSIC];
            } else if name.text == "bf16" {
                sets.push(BFLOAT_RULES);
            } else {
                opcodes.push(opcode(name)?);
                sets.push(opcode(name)? as usize);
            }
        }
        if sets.contains(&BFLOAT_RULES) {
            opcodes.clear();
        }
        let mut own = Vec::new();
        for (label, line) in entry.labelled_values() {
            if let Some(label) = label.filter(|it| !it.text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')) {
                return Err(label.span().fault("a label is one word; quote a rule that holds `: `"));
            }
            let mut add = |text| {
                let rule = self.add_rule(line.part(text), Role::Decision, &opcodes);
                self.rules[rule.index()].label = label.map(|label| label.text);
                rule
            };
            match Edit::of(line.text) {
                Edit::Add => own.push(add(line.text)),
                Edit::Change { old, new } => {
                    let new = new.map(add);
                    sets.iter().try_for_each(|&set| self.change_inherited(set, line.part(old), new))?;
                }
            }
        }
        for set in sets {
            let front = self.own_counts[set];
            self.program.rule_sets[set].splice(front..front, own.iter().copied());
            self.own_counts[set] += own.len();
        }
        Ok(())
    }

    fn intrinsic_set(&mut self, written: Snippet<'a>) -> Checked<usize> {
        let name = written.text.trim_start_matches('@');
        if let Some(&set) = self.program.intrinsics.get(name) {
            return Ok(set.into());
        }
        let set = u16::try_from(self.own_counts.len());
        let set = set.map_err(|_| written.span().fault("this table has too many intrinsics"))?;
        self.program.rule_sets.push(Vec::new());
        self.own_counts.push(0);
        self.program.intrinsics.insert(name, set, false);
        Ok(set.into())
    }

    /// `old` is a label, or else a rule's text.
    fn change_inherited(&mut self, set: usize, old: Snippet<'a>, new: Option<RuleId>) -> Checked<()> {
        let (rules, front, wanted) = (&mut self.program.rule_sets[set], self.own_counts[set], squeeze(old.text));
        let inherited = rules[front..].iter().map(|rule| &self.rules[rule.index()]);
        let by_label = inherited.clone().position(|rule| rule.label == Some(&wanted));
        let Some(position) = by_label.or_else(|| inherited.clone().position(|it| squeeze(it.text.text) == wanted))
        else {
            let known = inherited.flat_map(|rule| rule.label.into_iter().chain([rule.text.text]));
            return Err(old.span().fault(format!("no inherited rule reads so{}", suggestion(old.text, known))));
        };
        let old = rules.splice(front + position..=front + position, new).next();
        if let (Some(old), Some(new)) = (old, new) {
            self.rules[new.index()].label = self.rules[new.index()].label.or(self.rules[old.index()].label);
        }
        Ok(())
    }
}

fn opcode(name: Snippet<'_>) -> Checked<Opcode> {
    Opcode::from_name(name.text).ok_or_else(|| {
        let hint = suggestion(name.text, Opcode::VARIANTS.iter().map(|opcode| opcode.name()));
        name.span().fault(format!("`{}` is not a generic opcode{hint}", name.text))
    })
}
