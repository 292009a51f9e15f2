//! A compiler that uses gisel as a library: its own table, a hook, a function built in Rust, and no MIR text.
//!
//! Run it with `cargo run --example embed`.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use gisel::legalize::{Emitter, Legalizer, Op};
use gisel::mir::{FunctionBuilder, Module, Opcode, Type};
use gisel::rules::{Stop, Subtarget, Table, TargetOptions, Value};

/// A 16-bit machine. The generic table brings every other width down to what this one has.
const TABLE: &str = r#"
format: 2
target: toy
extends: [generic]
pointers:
  p0: 16
define:
  replace registerBits: 16
hooks:
  absolute: register
opcodes:
  G_CONSTANT, G_IMPLICIT_DEF, G_ADD, G_SUB, G_AND, G_OR, G_XOR:
    - legalFor(s16)
  G_SHL, G_LSHR, G_ASHR:
    - legalFor([s16, s16])
  G_UADDO, G_UADDE:
    - legalFor([s16, s1])
  G_ABS:
    - expandFor(absolute, s16)
"#;

/// `(x + sign) ^ sign`. What a hook builds is folded and legalized in turn.
fn absolute(emitter: &mut Emitter, op: &Op) -> Result<Value, Stop> {
    let (x, ty) = (op.reg(0), op.results[0]);
    let amount = emitter.constant(ty, ty.bits() - 1);
    let sign = emitter.emit_one(Op::new(Opcode::G_ASHR, &[ty], [x, amount]));
    let sum = emitter.emit_one(Op::new(Opcode::G_ADD, &[ty], [x, sign]));
    Ok(Value::of_results(emitter.emit(Op::new(Opcode::G_XOR, &[ty], [sum, sign]))))
}

fn main() -> Result<(), Box<dyn Error>> {
    let table = Table::parse("toy.yaml", TABLE)?;
    let subtarget = Arc::new(Subtarget::new(table, &TargetOptions::default())?);

    // r0 = |low half of (r1:r0 + 100000)|, r1 = its high half
    let mut builder = FunctionBuilder::new("add_wide");
    let halves = ["r0", "r1"].map(|name| builder.read_register(name, Type::S16));
    let (whole, addend) =
        (builder.value(Opcode::G_MERGE_VALUES, Type::S32, halves), builder.constant(Type::S32, 100_000));
    let sum = builder.value(Opcode::G_ADD, Type::S32, [whole, addend]);
    let sixteen = builder.constant(Type::S32, 16);
    let shifted = builder.value(Opcode::G_LSHR, Type::S32, [sum, sixteen]);
    let [low, high] = [sum, shifted].map(|value| builder.value(Opcode::G_TRUNC, Type::S16, [value]));
    let magnitude = builder.value(Opcode::G_ABS, Type::S16, [low]);
    builder.write_register("r0", magnitude);
    builder.write_register("r1", high);
    let mut function = builder.finish()?;

    let mut legalizer = Legalizer::new();
    // A closure reaches the state of the compiler around it.
    let rewritten = Arc::new(AtomicUsize::new(0));
    let counter = rewritten.clone();
    legalizer.register_hook("absolute", move |emitter, op, _| {
        counter.fetch_add(1, Ordering::Relaxed);
        absolute(emitter, op)
    });
    legalizer.legalize(&mut function, &Module::default(), &subtarget)?;
    assert_eq!(rewritten.load(Ordering::Relaxed), 1);

    for inst in function.instructions() {
        let types: Vec<_> =
            function.defs(inst).iter().filter_map(|def| def.reg()).map(|reg| function.ty(reg)).collect();
        assert!(types.iter().all(|ty| ty.bits() <= 16));
        println!("{:<12}{types:?}", function[inst].opcode.name());
    }
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
