//! What a table says of the kinds that the operands of instructions must have.

use strum::VariantArray;

use super::program::matches;
use super::stop::Stop;
use super::value::Value;
use crate::mir::Opcode;

/// What an instruction asks of the kind of one of its registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KindRule {
    Integer,
    Float,
    /// `s32`, which later passes do not take for any other type.
    Kindless,
    Any,
    /// Any kind for a scalar, and integers in a vector.
    AnyScalar,
    /// The kind of the instruction's other registers that have this rule.
    Same,
}

/// The setting `operandKinds`. Each entry has a rule for each register, results first, and its last rule repeats.
pub(crate) struct OperandKinds {
    by_pattern: Vec<(String, Vec<KindRule>)>,
    /// The entry for each generic opcode.
    by_opcode: Vec<Option<usize>>,
}

impl OperandKinds {
    /// Nothing for an empty list, which says that the target has no kinds.
    pub(super) fn read(setting: &Value) -> Result<Option<OperandKinds>, Stop> {
        let mut by_pattern = Vec::new();
        for entry in setting.list()? {
            let mistake = || entry.expected("[names, one of the letters `ifn?s=` for each register]");
            let [names, letters] = entry.list()? else { return Err(mistake()) };
            let rules: Option<Vec<_>> = letters.text()?.chars().map(rule_of).collect();
            let rules = rules.filter(|rules| !rules.is_empty()).ok_or_else(mistake)?;
            by_pattern.extend(names.text()?.split_whitespace().map(|name| (name.to_owned(), rules.clone())));
        }
        if by_pattern.is_empty() {
            return Ok(None);
        }
        let entry_of = |opcode: &Opcode| by_pattern.iter().position(|(name, _)| name == opcode.name());
        Ok(Some(OperandKinds { by_opcode: Opcode::VARIANTS.iter().map(entry_of).collect(), by_pattern }))
    }

    pub fn of_opcode(&self, opcode: Opcode) -> Option<&[KindRule]> {
        self.by_opcode[opcode as usize].map(|entry| &self.by_pattern[entry].1[..])
    }

    /// The rules for an intrinsic or a target's opcode.
    pub fn of_name(&self, name: &str) -> Option<&[KindRule]> {
        self.by_pattern.iter().find(|(pattern, _)| matches(pattern, name)).map(|(_, rules)| &rules[..])
    }
}

fn rule_of(letter: char) -> Option<KindRule> {
    Some(match letter {
        'i' => KindRule::Integer,
        'f' => KindRule::Float,
        'n' => KindRule::Kindless,
        '?' => KindRule::Any,
        's' => KindRule::AnyScalar,
        '=' => KindRule::Same,
        _ => return None,
    })
}
