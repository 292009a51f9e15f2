//! The fixed space of small functions over which tables are surveyed, compared and held against `llc`.

mod chains;
mod intrinsics;
mod space;
mod writer;

use std::fmt;
use std::sync::Arc;

pub use space::{Breadth, Space};
pub use writer::{Frame, Harness};

use super::{Sample, type_count};
use crate::legalize::give_kinds;
use crate::mir::{Dialect, MirFile, Opcode, Release, Traits, Type};
use crate::rules::{Query, Subtarget};

/// What a sample computes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Case {
    /// What its last instruction asks.
    pub query: Query,
    /// What else there is to know of that instruction.
    pub form: Form,
}

/// What a query leaves unsaid.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// Nothing is known of the operands.
    Alone,
    /// The last operand that is a register is this constant, or a vector of it.
    With(i64),
    /// The operands of its result's type come from another instruction, each from one of its own.
    After(Query),
    /// It calls this intrinsic with so many operands, all of the result's type.
    Intrinsic(String, usize),
}

impl From<Query> for Case {
    fn from(query: Query) -> Case {
        Case { query, form: Form::Alone }
    }
}

impl Case {
    /// The function, read and validated, or why no valid instruction asks the query.
    pub fn sample(&self, harness: Harness<'_>, name: &str, dialect: &dyn Dialect) -> Result<Sample, String> {
        let (text, line) = writer::write(self, harness, name)?;
        let parsed = MirFile::split(&text).map_err(|error| vec![error].into()).and_then(|file| file.parse(dialect));
        let function = parsed.map_err(|errors| errors[0].message.clone())?.remove(0);
        // The writer spells opcodes and floats as the oldest release does.
        let text = if dialect.release() == Release::default() { text } else { function.to_string() };
        Ok(Sample { text, function, line })
    }

    /// The same with the kinds that `llc` expects.
    pub fn sample_for_llc(&self, harness: Harness<'_>, name: &str, subtarget: &Subtarget) -> Result<Sample, String> {
        let mut sample = self.sample(harness, name, subtarget)?;
        if subtarget.operand_kinds().is_some() {
            give_kinds(&mut sample.function, subtarget);
            sample.text = sample.function.to_string();
        }
        Ok(sample)
    }

    /// The types at its type indices.
    pub fn types(&self) -> impl Iterator<Item = Type> + Clone + use<> {
        self.query.types.into_iter().filter(|ty| !ty.is_none())
    }

    /// Whether all its types are of a size that some machine has registers for.
    pub fn is_plain(&self) -> bool {
        let fits = |ty: Type| ty.element_bits() <= 128 && ty.bits() <= 512;
        self.types().all(|ty| fits(ty) && (ty.element_bits().is_power_of_two() || ty.element_bits() == 80))
    }

    /// Whether it is plain, and each of its vectors is a whole register on some machine.
    pub fn fits_registers(&self) -> bool {
        let is_whole = |ty: Type| ty.lanes().is_power_of_two() && (ty.bits() >= 32 || ty.element_bits() == 1);
        self.is_plain() && self.types().all(|ty| !ty.is_vector() || ty.is_scalable() || is_whole(ty))
    }

    /// Whether it is a merge or the like that cuts across lanes, or moves single bits. `llc` cancels those against each
    /// other, and often crashes or loops on one that stands alone.
    pub fn is_ragged_artifact(&self) -> bool {
        let [first, second, _] = self.query.types;
        let crosses_lanes = (first.is_vector() || second.is_vector()) && first.element() != second.element();
        let is_ragged = crosses_lanes || self.types().any(|ty| ty.element_bits() % 8 != 0);
        is_ragged
            && matches!(
                self.query.opcode,
                Opcode::G_EXTRACT | Opcode::G_INSERT | Opcode::G_UNMERGE_VALUES | Opcode::G_MERGE_VALUES
            )
    }

    /// Whether programs are full of it: it is natural, fits short registers, and has no lone booleans.
    pub fn is_usual(&self) -> bool {
        let is_short = |ty: Type| ty.lanes() <= 16 && ty.bits() <= 256;
        let has_data = self.types().any(|ty| ty.element_bits() > 1) || self.types().next().is_none();
        self.is_natural() && self.fits_registers() && self.types().all(is_short) && has_data
    }

    /// How far it is from an instruction on single words. Reports show the case with the least.
    pub fn oddness(&self) -> u32 {
        let of_type =
            |ty: Type| ty.element_bits().abs_diff(32) + 100 * ty.lanes() + 1000 * (ty.bits().count_ones() - 1);
        self.types().map(of_type).max().unwrap_or(0) + if self.is_natural() { 0 } else { 10_000 }
    }

    /// Whether IR is translated to it. The other cases arise only within a legalizer, or in tests.
    pub fn is_natural(&self) -> bool {
        space::is_natural(&self.query)
    }

    /// The instructions that have one kind of finding in common: its opcode, or the intrinsic.
    pub fn subject(&self) -> &str {
        if let Form::Intrinsic(name, _) = &self.form { name } else { self.query.opcode.name() }
    }
}

/// `G_SHL s32, s32 with 3`, `G_ZEXT s32, s1 after G_ICMP intpred(eq), s1, s32`, `llvm.name s32`
impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.form {
            Form::Alone => write!(out, "{}", self.query),
            Form::With(constant) => write!(out, "{} with {constant}", self.query),
            Form::After(first) => write!(out, "{} after {first}", self.query),
            Form::Intrinsic(name, _) => write!(out, "{name} {}", self.query.types[0]),
        }
    }
}

/// The cases of an opcode on a subtarget, some of which no valid instruction asks.
pub fn cases_of(opcode: Opcode, subtarget: &Arc<Subtarget>, breadth: Breadth) -> Vec<Case> {
    match (opcode, breadth) {
        (Opcode::G_INTRINSIC, Breadth::Wide) => intrinsics::calls(subtarget),
        _ => Space::of(subtarget).cases(opcode, breadth),
    }
}

/// Every opcode of a release to which rules apply. All intrinsics go under `G_INTRINSIC`.
pub fn surveyed_opcodes(release: Release) -> impl Iterator<Item = Opcode> {
    let all = <Opcode as strum::VariantArray>::VARIANTS.iter().copied();
    all.filter(move |&it| {
        release.has(it)
            && !it.is(Traits::EXEMPT | Traits::INTERNAL)
            && (!it.is_intrinsic() || it == Opcode::G_INTRINSIC)
    })
}
