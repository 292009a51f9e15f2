//! In format 1 a calling convention was a set of switches. This states the ways to pass a value in terms of them.

use super::super::compile::Input;
use super::inherited::{Inherited, definitions_of};

pub const SWITCHES: [&str; 8] = [
    "stackArgumentBytes",
    "stackSlotBytes",
    "stackArgumentAlignBytes",
    "fillsIntegerRegisters",
    "alignsRegisterPairs",
    "isPassedByReference",
    "returnsInMemory",
    "resultAddressRegister",
];

/// The definitions that a layer needs if it sets a switch which nothing reads any more.
pub fn ways_for(own: &Input, inherited: &Inherited) -> Option<&'static str> {
    let is_unread = |name: &str| SWITCHES.contains(&name) && !inherited.definitions.contains_key(name);
    let sets_one = definitions_of(own, 1).any(|(heading, _)| is_unread(heading.name.text));
    (sets_one && inherited.definitions.contains_key("argumentWays")).then_some(include_str!("conventions.yaml"))
}
