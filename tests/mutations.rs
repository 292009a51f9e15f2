//! Measures how many small faults `verify` finds, by changing one instruction of a legalized function at a time.
//!
//! A mutant that is proved right changes no behaviour and is left out. Every other one counts as a change of behaviour,
//! and as missed unless it is refuted. `FILES` names the folder of inputs, and `STRIDE` tries only every Nth mutant.

mod common;

use std::collections::BTreeMap;

use gisel::inspect::Setup;
use gisel::legalize::Legalizer;
use gisel::mir::{Function, Inst, MirFile, Opcode, Operand, Predicate};
use gisel::semantics::{Effort, Verdict};

/// Each opcode becomes the next of its group.
const GROUPS: [&[Opcode]; 10] = {
    use Opcode::*;
    [
        &[G_ADD, G_SUB, G_MUL],
        &[G_AND, G_OR, G_XOR],
        &[G_SHL, G_LSHR, G_ASHR],
        &[G_ZEXT, G_SEXT, G_ANYEXT],
        &[G_SMIN, G_UMIN, G_SMAX, G_UMAX],
        &[G_UADDO, G_USUBO],
        &[G_UADDE, G_USUBE],
        &[G_ZEXTLOAD, G_SEXTLOAD],
        &[G_FADD, G_FMUL],
        &[G_FPTOSI, G_FPTOUI],
    ]
};

type Mutation = fn(&mut Function, Inst) -> Option<()>;

fn change_opcode(function: &mut Function, inst: Inst) -> Option<()> {
    let opcode = &mut function[inst].opcode;
    let group = GROUPS.iter().find(|group| group.contains(opcode))?;
    *opcode = group[(group.iter().position(|each| each == opcode)? + 1) % group.len()];
    Some(())
}

fn change_number_or_predicate(function: &mut Function, inst: Inst) -> Option<()> {
    function[inst].opcode.name().starts_with("G_").then_some(())?;
    function.uses_mut(inst).iter_mut().find_map(|operand| {
        *operand = match *operand {
            Operand::Constant(value) => Operand::Constant(value ^ 1),
            Operand::Imm(value) => Operand::Imm(value ^ 1),
            Operand::Predicate(old) if old.is_float() => {
                Operand::Predicate(if old == Predicate::FOle { Predicate::FOlt } else { Predicate::FOle })
            }
            Operand::Predicate(old) => {
                Operand::Predicate(if old == Predicate::Ule { Predicate::Ult } else { Predicate::Ule })
            }
            _ => return None,
        };
        Some(())
    })
}

fn swap_operands(function: &mut Function, inst: Inst) -> Option<()> {
    let [.., a, b] = function.uses_mut(inst) else { return None };
    (a.reg()? != b.reg()?).then(|| std::mem::swap(a, b))
}

#[test]
#[ignore = "needs z3"]
fn verify_refutes_mutants() {
    let folder = std::env::var("FILES")
        .unwrap_or_else(|_| concat!(env!("CARGO_MANIFEST_DIR"), "/mir-tests/amdgpu/types").into());
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| !path.to_string_lossy().ends_with(".out.mir"));
    paths.sort();
    let subtarget = common::amdgpu("gfx900");
    let (stride, mut legalizer, mut tally, mut number) =
        (common::setting("STRIDE", 7), Legalizer::new(), BTreeMap::new(), 0);
    for path in paths {
        let text = std::fs::read_to_string(&path).unwrap();
        let file = MirFile::split(&text).unwrap();
        let setup = Setup { module: &file.module, subtarget: &subtarget };
        for input in file.parse(&*subtarget).unwrap() {
            let Ok(output) = setup.legalized(&mut legalizer, &input) else { continue };
            let mutations = [change_opcode as Mutation, change_number_or_predicate, swap_operands];
            let sites = output.instructions().flat_map(|inst| mutations.map(|mutation| (inst, mutation)));
            let mut is_proved = None;
            for (inst, mutation) in sites {
                number += 1;
                if number % stride != 0 {
                    continue;
                }
                let mut mutant = output.clone();
                if mutation(&mut mutant, inst).is_none() || mutant.validate().is_err() {
                    continue;
                }
                // Only where the original is proved can a harmless mutant be told from a missed one.
                let mut verify = |function| setup.verify(&mut legalizer, &input, function, Effort::default());
                if !*is_proved.get_or_insert_with(|| matches!(verify(&output), Verdict::Proved)) {
                    break;
                }
                let kind = match verify(&mutant) {
                    Verdict::Proved => "harmless",
                    Verdict::Refuted(_) => "refuted",
                    other => {
                        println!("{}: {}: {other:?}", input.name, mutant.display_inst(inst));
                        "missed"
                    }
                };
                *tally.entry(kind).or_insert(0) += 1;
            }
        }
    }
    println!("{tally:?}");
    assert!(tally["refuted"] >= 20 * tally.get("missed").unwrap_or(&0));
}
