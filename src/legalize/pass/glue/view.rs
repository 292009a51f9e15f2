//! What glue knows of its values, and the tracing of bits back to where they were made.

use smallvec::SmallVec;

use crate::legalize::pass::draft::Draft;
use crate::legalize::pass::side_table::SideTable;
use crate::mir::Opcode::{self, *};
use crate::mir::{Function, Inst, Int, Operand, Traits, Type, VReg};

/// How many artifacts may be built on each other before a symbolic value is made real, so that tracing starts afresh.
/// Real ones are traced twice as far. That bounds the recursion over them, and costs at most a fold.
pub(super) const MAX_DEPTH: u8 = 24;

pub(super) type Parts = SmallVec<[VReg; 16]>;

/// Whether the opcode's instructions start out symbolic.
#[inline(always)]
pub(in crate::legalize::pass) fn is_glue(opcode: Opcode) -> bool {
    opcode.is(Traits::ARTIFACT) || matches!(opcode, G_CONSTANT | G_IMPLICIT_DEF)
}

/// A run of a value's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::legalize::pass) struct Span {
    pub of: VReg,
    pub offset: u32,
    pub length: u32,
}

/// What is known of the glue of a function.
#[derive(Default)]
pub(in crate::legalize::pass) struct Glue {
    lineages: SideTable<Inst, Lineage>,
    /// The values at which tracing stops.
    is_opaque: SideTable<VReg, bool>,
    word: Type,
}

/// What lies behind an instruction, as far as that is glue.
#[derive(Clone, Copy, Default)]
struct Lineage {
    /// How many artifacts, each built on the next, end in it.
    depth: u8,
    may_be_undefined: bool,
    /// Whether all of its register operands have one type.
    has_equal_parts: bool,
}

impl Glue {
    /// Forgets the last function. The next is for a target with these words.
    pub fn clear(&mut self, word: Type) {
        self.lineages.clear();
        self.look_through_all();
        self.word = word;
    }

    #[inline(always)]
    pub fn view<'v>(&'v self, draft: &'v Draft) -> View<'v> {
        View { draft, glue: self }
    }

    /// Takes note of an instruction that has been made or kept.
    #[inline(always)]
    pub fn record(&mut self, draft: &Draft, inst: Inst) {
        match draft.function()[inst].opcode {
            G_IMPLICIT_DEF => self.lineages[inst].may_be_undefined = true,
            opcode if opcode.is(Traits::ARTIFACT) => self.record_artifact(draft, inst, opcode),
            _ => {}
        }
    }

    fn record_artifact(&mut self, draft: &Draft, inst: Inst, opcode: Opcode) {
        let (function, operands) = (draft.function(), draft.function().uses(inst));
        let (mut deepest, mut may_be_undefined, mut has_equal_parts) = (0, opcode == G_ANYEXT, true);
        if let (SLICE, &[_, _, Operand::Imm(length)]) = (opcode, operands) {
            may_be_undefined = length < function.ty(draft.result_of(inst)).bits().into();
        }
        let first = operands[0].reg().map_or(Type::NONE, |reg| function.ty(reg));
        for reg in operands.iter().filter_map(Operand::reg) {
            let data = &function[reg];
            let source = data.def.expand().map(|def| self.lineages[def]).unwrap_or_default();
            may_be_undefined |= source.may_be_undefined;
            has_equal_parts &= data.ty == first;
            if source.depth > deepest && source.depth <= 2 * MAX_DEPTH && !self.is_opaque[reg] {
                deepest = source.depth;
            }
        }
        self.lineages[inst] = Lineage { depth: deepest + 1, may_be_undefined, has_equal_parts };
    }

    pub(super) fn stop_tracing_at(&mut self, value: VReg) {
        self.is_opaque[value] = true;
    }

    /// Lets tracing pass everywhere again, as it would in a second run.
    pub fn look_through_all(&mut self) {
        self.is_opaque.clear();
    }
}

/// Looks at glue.
#[derive(Clone, Copy)]
pub(in crate::legalize::pass) struct View<'v> {
    pub draft: &'v Draft,
    glue: &'v Glue,
}

impl<'v> View<'v> {
    #[inline(always)]
    pub fn function(self) -> &'v Function {
        self.draft.function()
    }

    #[inline(always)]
    pub fn ty(self, value: VReg) -> Type {
        self.draft.ty(value)
    }

    #[inline(always)]
    pub fn bits(self, value: VReg) -> u32 {
        self.ty(value).bits()
    }

    #[inline(always)]
    pub fn word(self) -> Type {
        self.glue.word
    }

    /// The type in which to compute a small scalar.
    pub fn working_type(self, ty: Type) -> Type {
        Type::scalar(ty.bits().next_power_of_two().max(32).min(self.word().bits()))
    }

    #[inline(always)]
    pub fn is_symbolic(self, value: VReg) -> bool {
        self.draft.is_symbolic(value)
    }

    pub fn is_undefined(self, value: VReg) -> bool {
        self.draft.facts().is_undefined(value)
    }

    pub fn constant_of(self, value: VReg) -> Option<Int> {
        self.draft.facts().constant_of(value)
    }

    pub fn may_be_undefined(self, value: VReg) -> bool {
        self.function().def(value).is_some_and(|def| self.glue.lineages[def].may_be_undefined)
    }

    pub fn is_at_max_depth(self, inst: Inst) -> bool {
        self.glue.lineages[inst].depth == MAX_DEPTH
    }

    /// Whether an artifact's operands all have one type.
    #[inline]
    pub fn has_equal_parts(self, inst: Inst) -> bool {
        self.glue.lineages[inst].has_equal_parts
    }

    /// The instruction that defines a value, unless tracing stops there.
    #[inline(always)]
    pub fn glue(self, value: VReg) -> Option<(Inst, Opcode)> {
        let def = self.draft.facts().definition(value)?;
        let is_traced = self.glue.lineages[def].depth <= 2 * MAX_DEPTH
            && !self.glue.is_opaque[value]
            && !self.ty(value).is_scalable()
            && !self.is_reordering(def);
        is_traced.then(|| (def, self.function()[def].opcode))
    }

    /// Whether a `G_BITCAST` between these types moves bits, as one that changes the lanes does if bytes are big-endian.
    #[inline(always)]
    pub fn reorders(self, from: Type, to: Type) -> bool {
        self.draft.is_big_endian() && from.lanes() != to.lanes()
    }

    /// Whether it is such a bitcast, which is no glue while it stands in the function.
    #[inline(always)]
    pub fn is_reordering(self, inst: Inst) -> bool {
        self.draft.is_big_endian()
            && self.function()[inst].opcode == G_BITCAST
            && self.reorders(self.ty(self.operand(inst, 0)), self.ty(self.draft.result_of(inst)))
    }

    /// Its opcode.
    #[inline(always)]
    pub fn made_by(self, value: VReg) -> Option<Opcode> {
        self.glue(value).map(|(_, opcode)| opcode)
    }

    #[inline]
    pub fn operand(self, inst: Inst, position: usize) -> VReg {
        self.function().uses(inst)[position].reg().expect("glue has a register here")
    }

    #[inline]
    pub fn immediate(self, inst: Inst, position: usize) -> u32 {
        self.function().uses(inst)[position].imm().unwrap_or(0) as u32
    }

    pub fn parts_of(self, inst: Inst) -> Parts {
        let mut parts = Parts::with_capacity(self.function().uses(inst).len());
        self.function().uses(inst).iter().filter_map(Operand::reg).for_each(|part| parts.push(part));
        parts
    }

    pub fn span_of(self, slice: Inst) -> Span {
        Span { of: self.operand(slice, 0), offset: self.immediate(slice, 1), length: self.immediate(slice, 2) }
    }

    // Tracing

    /// The same bits in the one operand that all of a value's bits come from.
    #[inline]
    pub fn in_only_source(self, span: Span) -> Option<Span> {
        self.in_operand(self.glue(span.of).filter(|(_, opcode)| opcode.is(Traits::ARTIFACT))?.0, span)
    }

    /// The same, given the value's definition.
    #[inline]
    pub fn in_operand(self, def: Inst, span: Span) -> Option<Span> {
        let ty = self.ty(span.of);
        let (offset, available) = match self.function()[def].opcode {
            SLICE => (self.immediate(def, 1), self.immediate(def, 2)),
            G_EXTRACT => (self.immediate(def, 1), ty.bits()),
            G_UNMERGE_VALUES => {
                // New results are numbered in order, which saves a search through a wide unmerge.
                let defs = self.function().defs(def);
                let guess = span.of.as_u32().wrapping_sub(defs[0].reg()?.as_u32()) as usize;
                let is_it = |def: &Operand| def.reg() == Some(span.of);
                let index = if defs.get(guess).is_some_and(is_it) { guess } else { defs.iter().position(is_it)? };
                (index as u32 * ty.bits(), ty.bits())
            }
            G_BITCAST => (0, ty.bits()),
            G_TRUNC | G_ANYEXT if !ty.is_vector() => (0, ty.bits().min(self.bits(self.operand(def, 0)))),
            _ => return None,
        };
        let (of, length) = (self.operand(def, 0), span.length.min(available.saturating_sub(span.offset)));
        (!self.ty(of).is_scalable()).then_some(Span { of, offset: span.offset + offset, length })
    }

    /// All of a value's bits, and then the same in each earlier value, as far back as they all come from one.
    #[inline]
    pub fn sources(self, value: VReg) -> impl Iterator<Item = Span> {
        let whole = Span { of: value, offset: 0, length: self.bits(value) };
        std::iter::successors(Some(whole), move |&span| self.in_only_source(span))
    }

    /// The earliest of those.
    pub fn root(self, value: VReg) -> Span {
        self.sources(value).last().expect("a value is its own first source")
    }

    /// The longest run of one value's bits that the first parts make up, and how many they are.
    pub fn leading_run(self, parts: &[VReg]) -> (Span, usize) {
        let (mut run, mut count) = (self.root(parts[0]), 1);
        let mut covered = self.bits(parts[0]);
        while let Some(next) = parts.get(count).map(|&part| self.root(part)) {
            if next.of != run.of || next.offset != run.offset + covered || run.length < covered {
                break;
            }
            (run.length, covered, count) = (covered + next.length, covered + self.bits(parts[count]), count + 1);
        }
        (run, count)
    }

    /// The instruction that puts a value together, if all of its parts are of this type.
    #[inline(always)]
    pub fn joining(self, value: VReg, ty: Type) -> Option<Inst> {
        let (def, opcode) = self.glue(value)?;
        let are_equal = matches!(opcode, G_BUILD_VECTOR | G_MERGE_VALUES | PACK) && self.has_equal_parts(def);
        (are_equal && self.ty(self.operand(def, 0)) == ty).then_some(def)
    }

    /// The position and the offset of the part that holds a bit.
    pub fn part_at(self, def: Inst, bit: u32) -> (usize, u32) {
        let first_bits = self.bits(self.operand(def, 0));
        if self.has_equal_parts(def) {
            return ((bit / first_bits) as usize, bit / first_bits * first_bits);
        }
        let (mut position, mut start) = (0, 0);
        while start + self.bits(self.operand(def, position)) <= bit {
            (position, start) = (position + 1, start + self.bits(self.operand(def, position)));
        }
        (position, start)
    }

    /// Whether `whole` was put together from `part`, or from bits that were cut out of it, among others.
    pub fn is_part_of(self, part: VReg, whole: VReg) -> bool {
        let Some((def, PACK | G_BUILD_VECTOR | G_CONCAT_VECTORS)) = self.glue(whole) else { return false };
        let holds_it = |each: VReg| {
            self.sources(each).any(|span| span.of == part) || self.ty(each).is_vector() && self.is_part_of(part, each)
        };
        self.parts_of(def).into_iter().any(holds_it)
    }

    /// Whether a vector is at hand as single lanes, rather than packed into words. A constant is as good either way.
    pub fn has_separate_lanes(self, value: VReg) -> bool {
        let element = self.ty(value).element();
        let is_lane =
            |&part: &VReg| self.ty(part) == element && self.constant_of(part).is_none() && !self.is_undefined(part);
        let has_lanes = |(def, opcode): (Inst, Opcode)| match opcode {
            PACK => self.parts_of(def).iter().any(is_lane),
            _ => opcode.is(Traits::ARTIFACT) && opcode.is(Traits::LANEWISE),
        };
        self.ty(value).is_vector() && self.glue(value).is_some_and(has_lanes)
    }

    // The input's own artifacts

    /// Whether an artifact of the input might fold away, or into something better, if its operands are looked through.
    pub fn may_fold(self, inst: Inst) -> bool {
        let reads_glue = |operand: &Operand| operand.reg().and_then(|reg| self.made_by(reg)).is_some_and(is_glue);
        let operands = self.function().uses(inst);
        match self.function()[inst].opcode {
            // Parts that stand together in one instruction are beaten only by the value that they were all cut from.
            G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS => {
                operands.iter().all(reads_glue) && self.leading_run(&self.parts_of(inst)).1 == operands.len()
            }
            G_BUILD_VECTOR_TRUNC => false,
            G_INSERT => {
                reads_glue(&operands[0])
                    && self.glue(self.operand(inst, 0)).is_none_or(|(_, opcode)| opcode != G_INSERT)
            }
            // A part or a cast of a computed value has no better source to be resized from.
            G_TRUNC | G_ANYEXT | G_ZEXT | G_SEXT
                if let Some((def, G_UNMERGE_VALUES | G_BITCAST)) = self.glue(self.operand(inst, 0)) =>
            {
                reads_glue(&self.function().uses(def)[0])
            }
            _ => reads_glue(&operands[0]),
        }
    }

    /// Whether another pass would try to fold one of the function's artifacts or copies.
    pub fn has_loose_glue(self) -> bool {
        self.function().instructions().any(|inst| match self.function()[inst].opcode {
            COPY => self.draft.copied_value(inst).is_some(),
            opcode => opcode.is(Traits::ARTIFACT) && self.may_fold(inst),
        })
    }

    /// The lengths of the chains of glue that end in each artifact, added up. A copy counts as one.
    pub fn length_of_chains(self) -> u64 {
        let length =
            |inst: Inst| u64::from(self.glue.lineages[inst].depth) + u64::from(self.function()[inst].opcode == COPY);
        self.function().instructions().map(length).sum()
    }

    /// Whether it is a cast such as `f32` to `i32`, which only newer LLVM tells apart and then needs.
    pub fn only_respells(self, inst: Inst) -> bool {
        let (&[Operand::Reg(result)], &[Operand::Reg(source)]) =
            (self.function().defs(inst), self.function().uses(inst))
        else {
            return false;
        };
        self.function()[inst].opcode == G_BITCAST && self.ty(result) == self.ty(source) && !self.is_symbolic(source)
    }
}
