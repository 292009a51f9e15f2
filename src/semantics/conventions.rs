//! What the meaning of MIR takes from a target and from a function's surroundings.

use crate::mir::{Dialect, Module};

/// A run of bits of a *root*, which is a register that overlaps no other root.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegisterPart {
    /// The name of the root, without a `$`.
    pub root: String,
    /// The first bit.
    pub offset: u32,
    /// The number of bits.
    pub bits: u32,
}

/// How a machine's registers and address spaces are related.
#[derive(Clone, Debug, Default)]
pub struct Hardware {
    /// How values lie in memory.
    pub byte_order: super::ByteOrder,
    /// The parts of each register, low part first. A `#` in both names stands for one number.
    pub registers: Vec<(String, RegisterPart)>,
    /// The roots that a routine of the runtime library leaves as they are.
    pub kept_roots: Vec<String>,
    /// The roots that hold one value throughout, which is not poison.
    pub constant_roots: Vec<String>,
    /// The pairs of address spaces that have no byte in common.
    pub separate_spaces: Vec<[u32; 2]>,
}

impl Hardware {
    /// What a register consists of. A name that is not listed may join listed ones with `_`. With no parts, the
    /// register is a root of any width.
    pub(super) fn register_parts(&self, name: &str) -> Vec<RegisterPart> {
        let listed = |name: &str| -> Vec<RegisterPart> {
            let part = |(pattern, part): &(String, RegisterPart)| {
                let number = match pattern.split_once('#') {
                    Some((start, end)) => {
                        name.strip_prefix(start)?.strip_suffix(end).filter(|it| it.parse::<u32>().is_ok())
                    }
                    None => (pattern == name).then_some(""),
                };
                Some(RegisterPart { root: part.root.replace('#', number?), ..*part })
            };
            self.registers.iter().filter_map(part).collect()
        };
        let nonempty = |name| Some(listed(name)).filter(|parts| !parts.is_empty());
        let joined = || Some(name.split('_').map(nonempty).collect::<Option<Vec<_>>>()?.concat());
        nonempty(name).or_else(joined).unwrap_or_default()
    }

    pub(super) fn keeps(&self, root: &str) -> bool {
        self.kept_roots.iter().any(|kept| kept == root)
    }

    pub(super) fn is_constant(&self, root: &str) -> bool {
        self.constant_roots.iter().any(|constant| constant == root)
    }

    pub(super) fn may_alias(&self, first: u32, second: u32) -> bool {
        !self.separate_spaces.iter().any(|&pair| pair == [first, second] || pair == [second, first])
    }
}

bitflags::bitflags! {
    /// Which denormals the hardware keeps. It may take the others for zeros.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Denormals: u8 {
        /// Operands of 32 bits.
        const SINGLE_OPERANDS = 1;
        /// Results of 32 bits.
        const SINGLE_RESULTS = 1 << 1;
        /// Operands of other widths.
        const OTHER_OPERANDS = 1 << 2;
        /// Results of other widths.
        const OTHER_RESULTS = 1 << 3;
    }
}

/// What the meaning of a function depends on besides itself.
#[derive(Clone)]
pub struct Conventions<'a> {
    /// The widths of pointers.
    pub dialect: &'a dyn Dialect,
    /// The registers and address spaces.
    pub hardware: Hardware,
    /// Whether a true lane of a wide vector condition is -1 rather than 1.
    pub vector_true_is_all_ones: bool,
    /// The mode with which the function starts.
    pub denormals: Denormals,
    /// The modules of the specification and of the implementation, if each has its own. Metadata is then compared by
    /// what it says, and else by its number.
    pub modules: Option<[&'a Module<'a>; 2]>,
    /// The number of the first stack object that the input did not have, if meanings have added some to it.
    pub first_temporary: Option<u32>,
}

impl<'a> Conventions<'a> {
    /// Those of no target: registers of different names do not overlap, all address spaces may, and denormals are kept.
    pub fn plain(dialect: &'a dyn Dialect) -> Conventions<'a> {
        Conventions {
            dialect,
            hardware: Hardware::default(),
            vector_true_is_all_ones: true,
            denormals: Denormals::all(),
            modules: None,
            first_temporary: None,
        }
    }
}
