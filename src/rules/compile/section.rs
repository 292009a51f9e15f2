//! The top-level keys of a rule file. Their comments become the descriptions in `rules/schema.json`.

use strum::{EnumIter, EnumMessage, EnumString, IntoStaticStr, VariantNames};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, EnumMessage, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "camelCase")]
pub enum Section {
    /// The version of the rule language.
    Format,
    /// The LLVM releases whose idea of legal the table follows.
    Llvm,
    /// The table's name.
    Target,
    /// Built-in tables, or folders relative to this one.
    Extends,
    /// Private names of extended tables that this one uses or replaces all the same.
    Internals,
    /// Architectures or patterns of triples, with the features that they turn on.
    Triples,
    /// Operating systems, with the environments under which the table knows them.
    Platforms,
    /// Function attributes, with the features that they turn on.
    Attributes,
    /// CPUs, with their features and the CPUs whose features they take.
    Cpus,
    /// Features, with those that they imply.
    Features,
    /// The llc flags that the table honours, with their defaults.
    Options,
    /// The width of each pointer type, or its width and that of an index.
    Pointers,
    /// Target opcodes, with any of pure, terminator, barrier and zero-extends.
    Instructions,
    /// Enumerations, each with its words.
    Enums,
    /// Records, each with its fields.
    Records,
    /// Functions that the embedding program provides, each with its result.
    Hooks,
    /// Named expressions, which may have parameters.
    Define,
    /// Generic opcodes, with their rules in the order in which they are tried.
    Opcodes,
    /// Intrinsics, with their rules in the order in which they are tried.
    Intrinsics,
    /// Rewrites of one instruction into others.
    Expansions,
    /// The call that lower() stands for, by opcode.
    Lowerings,
    /// The call that libcall() stands for, by opcode.
    Libcalls,
    /// The call that says what a target opcode or an intrinsic computes.
    Meanings,
    /// Reasons to differ from llc, each with patterns of the findings that it excuses.
    Differences,
}

/// What a section, or each of its keys, holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    One,
    /// A list, or one value that stands for a list.
    Many,
    /// A list whose entries may have labels.
    Rules,
}

impl Section {
    /// Whether it maps keys to values, rather than being one value or list.
    pub fn has_keys(self) -> bool {
        !matches!(self, Section::Format | Section::Llvm | Section::Target | Section::Extends | Section::Internals)
    }

    pub fn holds(self) -> Holds {
        use Section::*;
        match self {
            Format | Target | Hooks | Define | Expansions | Lowerings | Libcalls | Meanings => Holds::One,
            Opcodes | Intrinsics => Holds::Rules,
            _ => Holds::Many,
        }
    }
}
