//! Which kind each instruction needs for each of its registers.

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::mir::Opcode::*;
use crate::mir::{Flags, Function, Inst, Operand, RegMarks, Spelling, Traits, Type, VReg};
use crate::rules::KindRule::{Any, AnyScalar, Float, Integer, Kindless, Same};
use crate::rules::{KindRule, OperandKinds};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    Kind(Spelling),
    Any,
    /// The kind of the instruction's first register that has this need.
    Same,
}

/// What one instruction needs of one register.
pub(super) struct Demand {
    pub inst: Inst,
    pub reg: VReg,
    /// Its place among the operands after the opcode; `None` if it is defined here.
    pub use_position: Option<usize>,
    pub need: Need,
}

pub(super) struct Needs<'s> {
    table: &'s OperandKinds,
    /// The kinds of the registers of the input's intrinsics, target opcodes and copies from physical registers. They
    /// hold for as long as the instruction stays.
    written: HashMap<Inst, SmallVec<[Spelling; 8]>>,
    /// What the input shows of each name, for the instructions of that name that are made anew.
    learnt: HashMap<String, Vec<KindRule>>,
}

impl<'s> Needs<'s> {
    pub fn new(input: &Function, table: &'s OperandKinds) -> Needs<'s> {
        let mut needs = Needs { table, written: HashMap::new(), learnt: HashMap::new() };
        for inst in input.instructions() {
            let (name, kinds) = (own_name(input, inst), || registers(input, inst).map(|(_, reg)| input[reg].spelling));
            let is_received = input[inst].opcode == COPY && matches!(input.uses(inst), [Operand::Physical { .. }]);
            if name.is_some() || is_received {
                needs.written.insert(inst, kinds().collect());
            }
            if let Some(name) = name {
                let rule = |kind| if matches!(kind, Spelling::Float | Spelling::BFloat) { Float } else { Integer };
                needs.learnt.entry_ref(name).or_insert_with(|| kinds().map(rule).chain([Integer]).collect());
            }
        }
        needs
    }

    /// The demands on all registers that can have a kind, in the order of the listing.
    pub fn of_function(&self, function: &Function) -> Vec<Demand> {
        let mut demands = Vec::with_capacity(function.vregs.len());
        function.instructions().for_each(|inst| self.add_demands(function, inst, &mut demands));
        demands
    }

    fn add_demands(&self, function: &Function, inst: Inst, demands: &mut Vec<Demand>) {
        let (data, name, start) = (&function[inst], own_name(function, inst), demands.len());
        let rules = match name {
            Some(name) => self.table.of_name(name).or_else(|| Some(self.learnt.get(name)?)).unwrap_or(&[Integer]),
            None if data.opcode == TARGET => self.table.of_name(function.opcode_name(inst)).unwrap_or(&[Any]),
            None => self.table.of_opcode(data.opcode).unwrap_or_else(|| usual_rules(function, inst)),
        };
        let written = (name.is_some() || data.opcode == COPY).then(|| self.written.get(&inst)).flatten();
        for (index, (use_position, reg)) in registers(function, inst).enumerate() {
            let ty = function.ty(reg);
            if ty.bits() == 0 || ty.address_space().is_some() {
                continue;
            }
            let need = match written.and_then(|kinds| kinds.get(index)) {
                Some(&kind) if kind != Spelling::Scalar => Need::Kind(kind),
                _ => need_of(rules[index.min(rules.len() - 1)], ty, data.flags),
            };
            demands.push(Demand { inst, reg, use_position, need });
        }
        // Lanes that change their width are no floats.
        let own = &mut demands[start..];
        let mut widths = own.iter().filter(|it| it.need == Need::Same).map(|it| function.ty(it.reg).element_bits());
        if widths.next().is_some_and(|first| widths.any(|other| other != first)) {
            own.iter_mut().filter(|it| it.need == Need::Same).for_each(|it| it.need = Need::Kind(Spelling::Integer));
        }
    }
}

/// Whether there is a type of this kind with the lanes of `ty`.
pub(super) fn exists(kind: Spelling, ty: Type) -> bool {
    match kind {
        Spelling::Scalar => false,
        Spelling::Integer => true,
        Spelling::Float => matches!(ty.element_bits(), 16 | 32 | 64 | 128),
        Spelling::BFloat => ty.element_bits() == 16,
    }
}

fn need_of(rule: KindRule, ty: Type, flags: Flags) -> Need {
    match rule {
        Float if flags.contains(Flags::BFLOAT) && exists(Spelling::BFloat, ty) => Need::Kind(Spelling::BFloat),
        Float if exists(Spelling::Float, ty) => Need::Kind(Spelling::Float),
        AnyScalar if !ty.is_vector() => Need::Any,
        Float | Integer | AnyScalar => Need::Kind(Spelling::Integer),
        Kindless => Need::Kind(Spelling::Scalar),
        Any => Need::Any,
        Same => Need::Same,
    }
}

/// An instruction's virtual registers, results first, each with its place if it is read.
fn registers(function: &Function, inst: Inst) -> impl Iterator<Item = (Option<usize>, VReg)> {
    let (defs, uses) = function.defs_and_uses(inst);
    let placed = |(position, operand): (usize, &Operand)| {
        Some(((!operand.marks().contains(RegMarks::DEF)).then_some(position), operand.reg()?))
    };
    defs.iter().filter_map(|def| Some((None, def.reg()?))).chain(uses.iter().enumerate().filter_map(placed))
}

/// The name of an intrinsic, or of a generic opcode of the target's own.
fn own_name(function: &Function, inst: Inst) -> Option<&str> {
    match function[inst].opcode {
        TARGET => Some(function.opcode_name(inst)).filter(|name| name.starts_with("G_")),
        _ => function.intrinsic_name(inst),
    }
}

/// The rules that follow from what an opcode means. The last repeats.
fn usual_rules(function: &Function, inst: Inst) -> &'static [KindRule] {
    let first_type = || registers(function, inst).next().map_or(Type::NONE, |(_, reg)| function.ty(reg));
    let opcode = function[inst].opcode;
    match opcode {
        COPY | PHI | G_PHI | G_FREEZE | G_CONSTANT_FOLD_BARRIER | G_BUILD_VECTOR | G_CONCAT_VECTORS => &[Same],
        G_SHUFFLE_VECTOR | G_SPLAT_VECTOR | G_EXTRACT_SUBVECTOR | G_INSERT_SUBVECTOR => &[Same],
        G_UNMERGE_VALUES if function.uses(inst)[0].reg().is_some_and(|it| function.ty(it).is_vector()) => &[Same],
        G_SELECT => &[Same, Integer, Same],
        G_EXTRACT_VECTOR_ELT => &[Same, Same, Integer],
        G_INSERT_VECTOR_ELT => &[Same, Same, Same, Integer],
        G_VECTOR_COMPRESS => &[Same, Same, Integer, Same],
        G_LOAD | G_STORE if function.memory(inst).iter().all(|it| it.ty == first_type() && it.ordering.is_none()) => {
            &[Any]
        }
        G_IMPLICIT_DEF | IMPLICIT_DEF | G_BITCAST => &[Any],
        G_SITOFP | G_UITOFP => &[Float, Integer],
        G_FPOWI | G_FLDEXP | G_STRICT_FLDEXP => &[Float, Float, Integer],
        G_FFREXP => &[Float, Integer, Float],
        G_FPTOSI | G_FPTOUI | G_FPTOSI_SAT | G_FPTOUI_SAT | G_FCMP | G_STRICT_FCMP | G_STRICT_FCMPS | G_IS_FPCLASS
        | G_LROUND | G_LLROUND | G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT => &[Integer, Float],
        G_FCONSTANT | G_FPEXTLOAD | G_FPTRUNCSTORE => &[Float],
        _ if opcode.is(Traits::FLOAT) => &[Float],
        _ if opcode.is(Traits::DEBUG) => &[Any],
        _ => &[Integer],
    }
}
