//! Values for a function's inputs, as a user gives them or a counterexample finds them.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::str::FromStr;

use super::terms::{Bits, Graph, Id, Input, Moment, Op, Source, SourceKind, World};
use crate::mir::{Int, wrap_unsigned};

/// A hash that is the same in every run.
pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// One input and its value, written `$vgpr0=0x8001`, `@global=0x1000` or `p1[0x1000]=0x2a`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    /// A physical register with its `$`, or the address of a global or stack object.
    Named(String, Int),
    /// Bytes from an address up. They are written as one little-endian number.
    Memory {
        /// The address space.
        address_space: u32,
        /// The first address.
        address: Int,
        /// The bytes.
        bytes: Vec<u8>,
    },
}

fn parse_number(text: &str) -> Result<Int, String> {
    Int::from_str_with_radix_prefix(text.trim())
        .map(|(value, _)| value)
        .map_err(|_| format!("`{text}` is not a number"))
}

impl FromStr for Setting {
    type Err = String;

    fn from_str(text: &str) -> Result<Setting, String> {
        let usage = || "expected `$register=NUMBER`, `@global=ADDRESS` or `pN[ADDRESS]=0xBYTES`".to_owned();
        let (name, digits) =
            text.rsplit_once('=').map(|(name, digits)| (name.trim(), digits.trim())).ok_or_else(usage)?;
        let value = parse_number(digits)?;
        if name.starts_with(['$', '@', '%']) {
            return Ok(Setting::Named(name.to_owned(), value));
        }
        let (space, address) =
            name.strip_prefix('p').and_then(|rest| rest.strip_suffix(']')?.split_once('[')).ok_or_else(usage)?;
        let count =
            digits.strip_prefix("0x").ok_or("give bytes in hexadecimal, two digits for each")?.len().div_ceil(2);
        let bytes = (0..count).map(|index| byte_of(&value, index)).collect();
        Ok(Setting::Memory {
            address_space: space.parse().map_err(|_| usage())?,
            address: parse_number(address)?,
            bytes,
        })
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Setting::Named(name, value) => write!(out, "{name}={value:#x}"),
            Setting::Memory { address_space, address, bytes } => {
                write!(out, "p{address_space}[{address:#x}]=0x")?;
                bytes.iter().rev().try_for_each(|byte| write!(out, "{byte:02x}"))
            }
        }
    }
}

pub fn byte_of(value: &Int, index: usize) -> u8 {
    u8::try_from(wrap_unsigned(&(value >> (8 * index)), 8)).unwrap_or(0)
}

/// Values for inputs. Registers and memory that it does not mention hold zero.
#[derive(Clone, Debug, Default)]
pub struct Assignment {
    named: BTreeMap<String, Int>,
    memory: BTreeMap<(Source, Int), u8>,
    /// What no setting names, by input and width.
    others: BTreeMap<(Input, u32), Int>,
}

/// An address space as the function finds it.
fn initial(address_space: u32) -> Source {
    Source { kind: SourceKind::Contents, address_space, moment: Moment::default() }
}

impl FromIterator<Setting> for Assignment {
    fn from_iter<Settings: IntoIterator<Item = Setting>>(settings: Settings) -> Assignment {
        let mut assignment = Assignment::default();
        for setting in settings {
            match setting {
                Setting::Named(name, value) => _ = assignment.named.insert(name, value),
                Setting::Memory { address_space, address, bytes } => {
                    let place = |index: usize| (initial(address_space), &address + index);
                    assignment.memory.extend(bytes.into_iter().enumerate().map(|(index, byte)| (place(index), byte)));
                }
            }
        }
        assignment
    }
}

impl Assignment {
    /// What it mentions, with neighbouring bytes joined.
    pub fn settings(&self) -> Vec<Setting> {
        let mut settings: Vec<_> =
            self.named.iter().map(|(name, value)| Setting::Named(name.clone(), value.clone())).collect();
        for ((source, at), &byte) in self.memory.iter().filter(|((it, _), _)| *it == initial(it.address_space)) {
            let space = &source.address_space;
            match settings.last_mut() {
                Some(Setting::Memory { address_space, address, bytes })
                    if address_space == space && &*address + bytes.len() == *at =>
                {
                    bytes.push(byte);
                }
                _ => settings.push(Setting::Memory { address_space: *space, address: at.clone(), bytes: vec![byte] }),
            }
        }
        settings
    }

    /// The inputs and bytes of a graph that have a value.
    pub(super) fn of<'a>(graph: &Graph, value: impl Fn(Id) -> Option<&'a Int>) -> Assignment {
        let mut all = Assignment::default();
        for (node, found) in graph.nodes.iter().filter_map(|(id, node)| Some((node, value(id)?))) {
            match &node.op {
                Op::Input(Input::Register(name, offset)) => {
                    *all.named.entry(format!("${name}")).or_default() |= found << *offset as usize
                }
                Op::Input(Input::Symbol(name)) => _ = all.named.insert(name.clone(), found.clone()),
                Op::Input(input) => _ = all.others.insert((input.clone(), node.bits), found.clone()),
                Op::Read(source) if let Some(address) = value(node.args[0]) => {
                    all.memory.insert((*source, address.clone()), byte_of(found, 0));
                }
                _ => {}
            }
        }
        all
    }

    /// Each register that it sets, without its `$`.
    pub(super) fn registers(&self) -> impl Iterator<Item = (&str, &Int)> {
        self.named.iter().filter_map(|(name, value)| Some((name.strip_prefix('$')?, value)))
    }

    /// What it relies on that no setting can say.
    pub(super) fn circumstances(&self) -> Vec<&'static str> {
        let inputs = || self.others.iter().filter(|(_, value)| !value.is_zero()).map(|((input, _), _)| input);
        let sources = || self.memory.iter().filter(|(_, byte)| **byte != 0).map(|((source, _), _)| source);
        let has_source = |kind| sources().any(|source| source.kind == kind);
        let all = [
            (inputs().any(|it| matches!(it, Input::Poison(_))) || has_source(SourceKind::Poison), "an input is poison"),
            (has_source(SourceKind::Interference), "memory changes from outside"),
            (
                inputs().any(|it| matches!(it, Input::Outside(_))) || sources().any(|it| it.moment.effects > 0),
                "callees and other threads give certain values",
            ),
        ];
        all.into_iter().filter_map(|(holds, text)| holds.then_some(text)).collect()
    }
}

impl World for Assignment {
    fn input(&self, input: &Input, bits: u32) -> Int {
        match input {
            Input::Register(name, offset) => {
                self.named.get(&format!("${name}")).map_or(Int::ZERO, |it| it >> *offset as usize)
            }
            // Objects that have been given no address lie apart.
            Input::Symbol(name) => self.named.get(name).cloned().unwrap_or_else(|| (hash(name) & 0x7FFF_0000).into()),
            Input::Witnessed => Int::ONE,
            _ => self.others.get(&(input.clone(), bits)).cloned().unwrap_or_default(),
        }
    }

    fn entry(&self, source: Source, address: &Int) -> u8 {
        self.memory.get(&(source, address.clone())).copied().unwrap_or(0)
    }
}

/// A world in which some inputs have other values.
pub struct Amended<'a, Change>(pub &'a dyn World, pub Change);

impl<Change: Fn(&Input, u32) -> Option<Int>> World for Amended<'_, Change> {
    fn input(&self, input: &Input, bits: u32) -> Int {
        self.1(input, bits).unwrap_or_else(|| self.0.input(input, bits))
    }

    fn entry(&self, source: Source, address: &Int) -> u8 {
        self.0.entry(source, address)
    }

    fn guess(&self, name: &str, arguments: &[&Bits], bits: u32) -> Int {
        self.0.guess(name, arguments, bits)
    }
}
