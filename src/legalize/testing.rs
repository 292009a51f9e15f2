//! What the unit tests of the parts share: a small machine, and an emitter for it.

use std::sync::Arc;

use super::actions;
use super::oracle::Oracle;
use super::pass::{Emitter, Hooks, Parts, Setting};
use crate::mir::{Function, InstData, MirFile, Module, Opcode, Type, VReg};
use crate::rules::{Subtarget, Table, TargetOptions};

/// Words of 32 bits, pairs of them, and pairs of halves.
const TABLE: &str = r#"
format: 1
target: toy
extends: [generic]
pointers:
  p0: 32
define:
  registerBits: 32
opcodes:
  G_CONSTANT, G_ADD, G_AND, G_OR, G_FADD, G_PHI, G_SEXT_INREG, G_FREEZE:
    - legalFor(s32)
  G_IMPLICIT_DEF:
    - legalFor(s32, s64, <2 x s16>)
  G_SHL, G_LSHR, G_ASHR:
    - legalFor([s32, s32])
  G_TRUNC:
    - legalFor([s8, s32], [s16, s32])
  G_ANYEXT:
    - legalFor([s32, s8], [s32, s16])
  G_MERGE_VALUES:
    - legalFor([s64, s32])
  G_UNMERGE_VALUES:
    - legalFor([s32, s64])
  G_BITCAST:
    - legalFor([s32, <2 x s16>], [<2 x s16>, s32])
"#;

pub fn toy() -> Arc<Subtarget> {
    Arc::new(Subtarget::new(Table::parse("toy.yaml", TABLE).unwrap(), &TargetOptions::default()).unwrap())
}

/// The function with these lines.
pub fn function(body: &str) -> Function {
    let lines: String = body.lines().map(|line| format!("    {}\n", line.trim())).collect();
    let text = format!("---\nname: f\nbody: |\n  bb.0:\n{lines}...\n");
    MirFile::split(&text).unwrap().parse(&*toy()).unwrap().remove(0)
}

/// Runs `work` with an emitter for a function, and gives what has become of that.
pub fn with_emitter_for(mut function: Function, work: impl FnOnce(&mut Emitter)) -> Function {
    let (subtarget, module, hooks) = (toy(), Module::default(), Hooks::new());
    let setting = Setting { module: &module, subtarget: &subtarget, hooks: &hooks, actions: actions::apply };
    Parts::default().work_on(&mut function, &mut Oracle::new(subtarget.clone()), setting, work);
    function
}

/// A real value of which nothing is known.
pub fn unknown(emitter: &mut Emitter, ty: Type) -> VReg {
    let (reg, source) = (emitter.function_mut().create_vreg(ty), emitter.function_mut().add_physical("r0"));
    emitter.append(InstData::new(Opcode::COPY), &[reg.into()], &[source], &[]);
    reg
}

/// The opcodes of a function, copies aside.
pub fn opcodes(function: &Function) -> Vec<Opcode> {
    function.instructions().map(|inst| function[inst].opcode).filter(|&opcode| opcode != Opcode::COPY).collect()
}
