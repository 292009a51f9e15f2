//! A second pass on gisel's IR: it turns products and quotients by powers of two into shifts, and drops needless masks.
//!
//! ```sh
//! cargo run --example peephole -- aarch64 in.mir > out.mir
//! gisel verify in.mir --against out.mir --target aarch64
//! ```

use std::error::Error;

use gisel::mir::Opcode::*;
use gisel::mir::{Cursor, Function, Inst, MirFile, VReg, remove_dead_code, wrap_unsigned};
use gisel::rules::{Subtarget, Table, TargetOptions};

/// Improves a function, in one walk.
pub fn peephole(function: &mut Function) {
    let mut cursor = Cursor::new(function);
    while let Some(inst) = cursor.next_inst() {
        if let Some(result) = cursor.function()[inst].only_result()
            && let Some(better) = improved(&mut cursor, inst, result)
            && cursor.replace_uses(result, better)
        {
            cursor.remove();
        }
    }
    drop(cursor);
    remove_dead_code(function);
}

/// A cheaper way to the result of an instruction on a value and a constant.
fn improved(cursor: &mut Cursor, inst: Inst, result: VReg) -> Option<VReg> {
    let (facts, opcode) = (cursor.facts(), cursor.function()[inst].opcode);
    let ty = Some(facts.ty(result)).filter(|ty| ty.is_scalar() && ty.bits() <= 128)?;
    let (x, constant) = facts.with_constant(result, opcode)?;
    let constant = u128::try_from(wrap_unsigned(&constant, ty.bits())).ok()?;
    match opcode {
        G_MUL | G_UDIV if constant.is_power_of_two() => {
            let amount = cursor.constant(ty, constant.ilog2());
            Some(cursor.value(if opcode == G_MUL { G_SHL } else { G_LSHR }, ty, [x, amount]))
        }
        // The mask clears only bits that are zero already.
        G_AND if facts.possible_ones(x) & !constant == 0 => Some(x),
        // One mask does for two, which pays if nothing else needs the first.
        G_AND if cursor.users(x).count() == 1 => {
            let (inner, first) = facts.with_constant(x, G_AND)?;
            let both = cursor.constant(ty, first & constant);
            Some(cursor.value(G_AND, ty, [inner, both]))
        }
        _ => None,
    }
}

/// The functions of a MIR file for a target, improved.
pub fn improve_file(target: &str, text: &str) -> Result<String, Box<dyn Error>> {
    let subtarget = Subtarget::new(Table::load(target)?, &TargetOptions::default())?;
    let mut functions = MirFile::split(text)?.parse(&subtarget)?;
    functions.iter_mut().for_each(peephole);
    Ok(functions.iter().map(Function::to_string).collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [target, path] = &arguments[..] else { return Err("usage: peephole TARGET FILE".into()) };
    print!("{}", improve_file(target, &std::fs::read_to_string(path)?)?);
    Ok(())
}
