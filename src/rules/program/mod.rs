//! A table in compiled form: what the front end makes, and what the evaluator runs.
//!
//! A [`Program`] is archived into bytes that are read in place, so a built-in table costs nothing to load.

mod builtin;
mod code;
mod error;
mod names;

use std::collections::BTreeMap;

use rkyv::rancor::Panic;
use rkyv::util::AlignedVec;
use rkyv::{Archive, Serialize};
use strum::EnumCount;

pub use builtin::{ActionName, Function, Operator, Primitive};
pub use code::*;
pub use error::{Location, TableError};
pub use names::{Names, matches};

use crate::mir::Opcode;

/// The position of the rules for `bf16` arithmetic among the rule sets. The opcodes' come before, the intrinsics' after.
pub const BFLOAT_RULES: usize = Opcode::COUNT;

/// A table with all that it extends.
#[derive(Archive, Serialize, Default)]
pub struct Program {
    pub name: String,
    /// The LLVM releases that it serves; empty if it does not say.
    pub releases: Vec<u8>,
    /// The paths of its files, those of extended tables first.
    pub files: Vec<String>,
    pub first_own_file: u32,
    pub code: Code,
    pub definitions: Vec<Definition>,
    /// The definitions that Rust can ask for: those without parameters, by name.
    pub settings: BTreeMap<String, DefinitionId>,
    pub constant_count: u32,
    pub hooks: Vec<Hook>,
    pub rules: Vec<Rule>,
    pub rule_sets: Vec<Vec<RuleId>>,
    /// The position of each intrinsic's rule set.
    pub intrinsics: Names<u16>,
    /// The calls that `lower()` and `libcall()` stand for, by opcode.
    pub lowerings: Vec<Option<RuleId>>,
    pub libcalls: Vec<Option<RuleId>>,
    pub meanings: Names<RuleId>,
    /// The bits of each target opcode's `Flags`.
    pub instructions: Names<u32>,
    /// Patterns of the findings of `check --llc` that are meant, each with its reason.
    pub differences: Vec<(String, String)>,
    pub pointers: Vec<Pointer>,
    pub variants: Variants,
}

impl Program {
    /// The bytes that hold an [`ArchivedProgram`].
    pub fn archive(&self) -> AlignedVec {
        rkyv::rancor::ResultExt::always_ok(rkyv::to_bytes::<Panic>(self))
    }
}

/// An expression that stands alone: a rule, the call in an entry of `lowerings` and the like, or a pointer's width.
#[derive(Archive, Serialize)]
pub struct Rule {
    pub text: Text,
    pub place: Place,
    pub local_count: u16,
    pub body: NodeId,
}

/// An entry of `define` or `expansions`.
#[derive(Archive, Serialize)]
pub struct Definition {
    pub name: Text,
    pub place: Place,
    /// The default of each parameter. Parameters are the first locals.
    pub parameters: Vec<Option<NodeId>>,
    pub local_count: u16,
    pub body: Body,
    /// Its position among those whose value follows from the subtarget alone.
    pub constant: Option<u32>,
    /// Whether some rule, lowering or library call leads to it.
    pub serves_rules: bool,
    /// Whether anything leads to it, or it is there for others: a setting, an export or a replacement.
    pub is_used: bool,
}

#[derive(Archive, Serialize)]
pub enum Body {
    Expression(NodeId),
    /// A run of [`Code::lines`].
    Expansion(Option<Pattern>, Run),
}

/// The line above `=>`.
#[derive(Archive, Serialize)]
pub struct Pattern {
    pub results: Vec<Binder>,
    /// Empty if any opcode matches.
    pub opcodes: Vec<OpcodeId>,
    pub operands: Vec<Binder>,
}

/// A function that is called by its name, since a program that embeds the legalizer may provide it.
#[derive(Archive, Serialize)]
pub struct Hook {
    pub name: String,
    pub is_built_in: bool,
    /// Whether its declared result can be neither a register nor a list.
    pub gives_plain_value: bool,
    pub first_call: Option<Place>,
}

#[derive(Archive, Serialize)]
pub struct Pointer {
    pub address_space: u32,
    pub bits: RuleId,
    pub index_bits: Option<RuleId>,
}

/// What tells a table's subtargets apart.
#[derive(Archive, Serialize, Default)]
pub struct Variants {
    pub triples: Vec<Listing>,
    pub attributes: Vec<Listing>,
    pub cpus: Vec<Listing>,
    pub cpu_names: BTreeMap<String, u32>,
    pub features: Vec<Feature>,
    pub feature_names: BTreeMap<String, u32>,
    /// Patterns of operating systems, each with those of its environments.
    pub platforms: Vec<(String, Vec<String>)>,
    /// The default of each `llc` flag.
    pub options: BTreeMap<String, String>,
}

/// A name, and what it turns on or off.
#[derive(Archive, Serialize)]
pub struct Listing {
    pub name: String,
    pub members: Vec<Member>,
}

#[derive(Archive, Serialize, Clone, Copy)]
pub enum Member {
    On(u32),
    /// On from this release of LLVM.
    OnSince(u32, u8),
    Off(u32),
    Cpu(u32),
}

#[derive(Archive, Serialize)]
pub struct Feature {
    pub listing: Listing,
    pub implied_by: Vec<u32>,
    /// Whether some expression names it.
    pub is_tested: bool,
}
