//! The library, as a compiler that embeds it uses it.

mod common;
#[path = "../examples/peephole.rs"]
#[allow(dead_code, reason = "its `main` is not run")]
mod peephole;

use std::error::Error;
use std::sync::Arc;

use gisel::legalize::{Legalizer, Obstacle, Strategy};
use gisel::mir::Opcode::*;
use gisel::mir::{
    Cursor, Declaration, Flags, Function, FunctionBuilder, Layout, Linkage, MirFile, Module, RegMarks, Symbol, Type,
    remove_dead_code,
};
use gisel::rules::{Action, Subtarget, Table, TargetOptions};
use pretty_assertions::assert_eq;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn subtarget(table: &str, triple: &str) -> Outcome<Arc<Subtarget>> {
    let options = TargetOptions { triple: triple.into(), ..TargetOptions::default() };
    Ok(Arc::new(Subtarget::new(Table::load(table)?, &options)?))
}

fn listing(function: &Function) -> Vec<String> {
    function.instructions().map(|inst| function.display_inst(inst)).collect()
}

/// Every test function of a target, with an instruction after its first that no table has.
#[test]
fn a_refusal_leaves_the_function_as_it_was() -> Outcome {
    const DOOMED: &str = "    %doomed:_(s24) = G_READ_REGISTER !{!\"none\"}\n    $noreg = COPY %doomed\n";
    let targets = [
        ("amdgpu", "amdgcn-amd-amdhsa", "gfx900"),
        ("aarch64", "aarch64-linux-gnu", ""),
        ("riscv", "riscv64-linux-gnu", ""),
        ("x86", "x86_64-linux-gnu", ""),
    ];
    let (mut legalizer, mut refused) = (Legalizer::new(), 0);
    for (table, triple, cpu) in targets {
        let options = TargetOptions { triple: triple.into(), cpu: cpu.into(), ..TargetOptions::default() };
        let subtarget = Arc::new(Subtarget::new(Table::load(table)?, &options)?);
        for entry in std::fs::read_dir(format!("{}/mir-tests/{table}", env!("CARGO_MANIFEST_DIR")))? {
            let path = entry?.path();
            if path.is_dir() || path.to_string_lossy().ends_with(".out.mir") {
                continue;
            }
            let text = std::fs::read_to_string(&path)?.replace("  bb.0:\n", &format!("  bb.99:\n{DOOMED}  bb.0:\n"));
            let file = MirFile::split(&text)?;
            for before in file.documents.iter().filter_map(|document| document.parse(&*subtarget).ok()) {
                let mut after = before.clone();
                if let Err(refusal) = legalizer.legalize(&mut after, &file.module, &subtarget) {
                    assert_eq!(after.to_string(), before.to_string());
                    assert_eq!(legalizer.legalize(&mut after, &file.module, &subtarget), Err(refusal));
                    refused += 1;
                }
            }
        }
    }
    assert!(refused > 200, "only {refused}");
    Ok(())
}

/// Only words have registers.
const WORDS: &str = "
format: 1
target: toy
extends: [generic]
define:
  registerBits: 32
opcodes:
  G_IMPLICIT_DEF, G_CONSTANT, G_AND, G_OR:
    - legalFor(s32)
  G_SHL, G_LSHR:
    - legalFor([s32, s32])
  G_FNEG:
    - legalFor(s16)
  G_TRUNC:
    - legalFor([s8, s32])
";

fn words() -> Outcome<Arc<Subtarget>> {
    Ok(Arc::new(Subtarget::new(Table::parse("toy.yaml", WORDS)?, &TargetOptions::default())?))
}

#[test]
fn a_refusal_names_the_instruction_that_needed_the_value() -> Outcome {
    let mut function =
        common::function("%0:_(s32) = COPY $r0\n%1:_(s16) = G_TRUNC %0\n%2:_(s16) = G_FNEG %1\n$h0 = COPY %2");
    let refusal = Legalizer::new().legalize(&mut function, &Module::default(), &words()?).unwrap_err();
    let expected = "cannot legalize `G_FNEG`: it needs the value of line 6 in a register, which takes `G_TRUNC s16, s32`, \
                    and no legal instructions can make this s16";
    assert_eq!((refusal.line, &*refusal.message), (7, expected));
    let [step] = &refusal.steps[..] else { panic!("{refusal}") };
    assert_eq!((step.line, step.query.opcode, &step.query.types[..2]), (6, G_TRUNC, &[Type::S16, Type::S32][..]));
    assert!(!matches!(step.action, Action::Legal) && refusal.obstacle != Obstacle::Mistake);
    Ok(())
}

#[test]
fn a_step_names_its_strategy() -> Outcome {
    let mut function = common::function("%0:_(s32) = COPY $r0\n%1:_(s8) = G_EXTRACT %0, 4\n$b0 = COPY %1");
    let mut legalizer = Legalizer::new();
    legalizer.legalize(&mut function, &Module::default(), &words()?)?;
    assert_eq!(legalizer.steps().map(|(_, step)| step.strategy).collect::<Vec<_>>(), [Some(Strategy::CutByShifts)]);
    Ok(())
}

#[test]
fn a_legalizer_lets_go_of_old_subtargets() -> Outcome {
    let (mut legalizer, subtargets) = (Legalizer::new(), [words()?, words()?, words()?]);
    legalizer.limit_subtargets(2);
    for index in [0, 1, 0, 2] {
        legalizer.legalize(&mut common::function("$r0 = COPY $r1"), &Module::default(), &subtargets[index])?;
    }
    assert_eq!(subtargets.each_ref().map(Arc::strong_count), [2, 1, 2]);
    Ok(())
}

#[test]
fn globals_and_attributes_are_given_as_values() -> Outcome {
    let (subtarget, mut module) = (common::amdgpu("gfx900"), Module::default());
    module.declare(Declaration::function("f").without_result().calling_convention("amdgpu_kernel").attribute("a", 1));
    for (name, size_bytes, align_bytes) in [("first", 6, 2), ("the second", 4, 16)] {
        let variable = Declaration::variable(name, Layout { size_bytes, align_bytes });
        module.declare(variable.linkage(Linkage::Internal).qualifier("addrspace", 3));
    }
    module.set_flag("PIC Level", 2);
    assert_eq!((module.attribute("f", "a"), module.module_flag("PIC Level")), (Some("1"), Some("2")));
    assert_eq!(module.global("first").map(|global| global.linkage()), Some("internal"));

    let mut builder = FunctionBuilder::new("f");
    for name in ["first", "the second"] {
        let address = builder.address(subtarget.pointer(3), &Symbol::Global(name.into(), 0));
        builder.write_register("vgpr0", address);
    }
    let mut function = builder.finish()?;
    Legalizer::new().legalize(&mut function, &module, &subtarget)?;
    let offsets = function.instructions().filter_map(|inst| function.constant(*function.uses(inst).first()?));
    assert_eq!(offsets.collect::<Vec<_>>(), [0.into(), 16.into()]);
    Ok(())
}

#[test]
fn callees_registers_and_frame_objects_are_read_as_values() -> Outcome {
    let subtarget = subtarget("aarch64", "aarch64-linux-gnu")?;
    let mut builder = FunctionBuilder::new("f");
    let slot = builder.function.add_stack_object(8, 8);
    let address = builder.address(subtarget.pointer(0), &Symbol::Stack(slot));
    let (x, y) = (builder.load(Type::S64, address, 8), builder.read_register("d0", Type::S64));
    let remainder = builder.value(G_FREM, Type::S64, [x, y]);
    builder.store(remainder, address, 8);
    let link = builder.function.add_physical("lr").with_marks(RegMarks::IMPLICIT);
    builder.target("RET_ReallyLR", Flags::TERMINATOR | Flags::BARRIER, &[], &[link]);
    let mut function = builder.finish()?;
    Legalizer::new().legalize(&mut function, &Module::default(), &subtarget)?;

    let calls: Vec<_> = function.instructions().filter_map(|inst| Some((inst, function.callee(inst)?))).collect();
    let [(call, callee)] = &calls[..] else { panic!("{function}") };
    assert_eq!(*callee, Symbol::External("fmod".into()));
    assert!(function.uses(*call).iter().any(|&operand| function.physical(operand) == Some("d1")));
    let first = function.instructions().next().ok_or("it is empty")?;
    assert_eq!(
        (function.symbol(function.uses(first)[0]), function.stack_object(slot)),
        (Some(Symbol::Stack(slot)), Some((8, 8)))
    );
    Ok(())
}

#[test]
fn errors_are_errors() {
    let read = || -> Outcome<Vec<Function>> {
        let text = common::file_of("%0:_(s32) = G_ADD %0\n%1:_(s32) = G_SUB %0");
        Ok(MirFile::split(&text)?.parse(&common::PLAIN)?)
    };
    let message = read().unwrap_err().to_string();
    assert_eq!(message.lines().map(|line| &line[..2]).collect::<Vec<_>>(), ["5:", "6:"]);
    assert!(subtarget("no-such-table", "").err().unwrap().to_string().contains("no-such-table"));
}

#[test]
fn a_cursor_keeps_phis_first_and_terminators_last() {
    let mut function = common::function(
        "bb.0:
         %x:_(s1) = COPY $r0
         bb.1:
         %a:_(s1) = G_PHI %x, %bb.0, %b, %bb.1
         %b:_(s1) = G_PHI %x, %bb.0, %a, %bb.1
         G_BRCOND %a, %bb.1
         G_BR %bb.1",
    );
    let mut cursor = Cursor::new(&mut function);
    while cursor.next_inst().is_some() {
        cursor.constant(Type::S8, 1);
    }
    drop(cursor);
    assert_eq!(function.validate(), Ok(()));
    let opcodes: Vec<_> = function.instructions().map(|inst| function[inst].opcode).collect();
    assert_eq!(opcodes, [&[G_CONSTANT, COPY, G_PHI, G_PHI][..], &[G_CONSTANT; 4], &[G_BRCOND, G_BR]].concat());
}

#[test]
fn a_cursor_keeps_the_users_of_values() {
    let mut function = common::function(
        "%x:_(s32) = COPY $r0
         %y:_(s32) = COPY %x
         %z:gpr(s32) = G_ADD %x, %y
         %dead:_(s32) = G_MUL %y, %y
         DBG_VALUE %dead, $noreg, !1, !DIExpression()
         $r0 = COPY %z",
    );
    let results: Vec<_> = function.instructions().filter_map(|inst| function[inst].only_result()).collect();
    let [x, y, z, dead] = results[..] else { unreachable!() };
    let mut cursor = Cursor::new(&mut function);
    assert_eq!([x, y, dead].map(|value| cursor.users(value).count()), [2, 2, 0]);
    assert_eq!([cursor.replace_uses(z, x), cursor.replace_uses(y, x)], [false, true]);
    _ = (cursor.next_inst(), cursor.next_inst());
    cursor.remove();
    assert_eq!([x, y].map(|value| cursor.users(value).count()), [2, 0]);
    drop(cursor);
    remove_dead_code(&mut function);
    assert_eq!(
        listing(&function)[1..3],
        ["%z:gpr(s32) = G_ADD %x, %x", "DBG_VALUE $noreg, $noreg, !1, !DIExpression()"]
    );
}

/// The last line of `verify` on what the example makes of a function that has work for each of its rules.
fn verify_peephole(flags: &[&str]) -> Outcome<String> {
    let input = common::file_of(
        "%x:_(s32) = COPY $w0
         %eight:_(s32) = G_CONSTANT i32 8
         %product:_(s32) = G_MUL %x, %eight
         %even:_(s32) = G_CONSTANT i32 -2
         %needless:_(s32) = G_AND %product, %even
         %quotient:_(s32) = G_UDIV %needless, %eight
         %low:_(s32) = G_CONSTANT i32 255
         %byte:_(s32) = G_AND %quotient, %low
         %masked:_(s32) = G_AND %byte, %even
         $w0 = COPY %masked
         RET_ReallyLR implicit $w0",
    );
    let output = peephole::improve_file("aarch64", &input)?;
    assert_eq!(["G_MUL", "G_UDIV", "G_AND"].map(|opcode| output.matches(opcode).count()), [0, 0, 1], "{output}");
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("in.mir"), input)?;
    std::fs::write(folder.path().join("out.mir"), output)?;
    let verify = common::gisel().current_dir(folder.path()).args(["verify", "in.mir", "--against", "out.mir"]);
    let (status, report, errors) = common::outcome(verify.args(["--target", "aarch64"]).args(flags));
    assert_eq!(status, 0, "{report}{errors}");
    Ok(report.lines().last().unwrap_or_default().to_owned())
}

#[test]
fn the_peephole_example_is_not_refuted() -> Outcome {
    assert!(verify_peephole(&["--solver-time", "0"])?.ends_with("0 refuted, 0 unknown, 0 skipped"));
    Ok(())
}

#[test]
#[ignore = "needs z3"]
fn the_peephole_example_is_proved() -> Outcome {
    assert_eq!(verify_peephole(&[])?, "1 proved, 0 tested, 0 refuted, 0 unknown, 0 skipped");
    Ok(())
}

#[test]
fn a_table_says_whether_undefined_lanes_are_cleared() -> Outcome {
    let body = "%0:_(<2 x s16>) = G_IMPLICIT_DEF\n$r0 = COPY %0";
    for clears in [true, false] {
        let table = WORDS.replace("define:", &format!("define:\n  clearsUndefinedLanes: {clears}"))
            + "  G_BITCAST:\n    - legalFor([<2 x s16>, s32])\n";
        let subtarget = Arc::new(Subtarget::new(Table::parse("toy.yaml", &table)?, &TargetOptions::default())?);
        let mut function = common::function(body);
        Legalizer::new().legalize(&mut function, &Module::default(), &subtarget)?;
        assert_eq!(function.to_string().contains("G_CONSTANT i32 0"), clears, "{function}");
    }
    Ok(())
}
