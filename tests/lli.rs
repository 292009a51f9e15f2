//! Checks the interpreter against LLVM: `lli` runs generated IR, and we run the MIR that `llc` translates it to.

mod common;

use std::fmt::Write;

use gisel::mir::{Int, MirFile};
use gisel::semantics::{Conventions, Setting, run};
use snapbox::cmd::Command;

const INTEGER_OPERATIONS: &str = "add sub mul udiv sdiv urem srem and or xor shl lshr ashr";
const COMPARISONS: &str = "eq ne ult ule ugt uge slt sle sgt sge";
const FLOAT_COMPARISONS: &str = "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une";

/// Instructions from `%a`, `%b` and `%c` of an integer type to `%r` of the same.
fn integer_bodies(bits: u32) -> Vec<String> {
    let call = |name: &str, arguments: &str| format!("%r = call T @llvm.{name}({arguments})");
    let mut bodies: Vec<String> = INTEGER_OPERATIONS.split(' ').map(|name| format!("%r = {name} T %a, %b")).collect();
    bodies
        .extend(COMPARISONS.split(' ').map(|name| format!("%t = icmp {name} T %a, %b\n%r = select i1 %t, T %c, T 0")));
    let binary = "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat scmp ucmp";
    bodies.extend(binary.split(' ').map(|name| call(name, "T %a, T %b")));
    bodies.extend(
        ["ctpop", "bitreverse"]
            .into_iter()
            .chain(bits.is_multiple_of(16).then_some("bswap"))
            .map(|name| call(name, "T %a")),
    );
    bodies.extend(["ctlz", "cttz", "abs"].map(|name| call(name, "T %a, i1 false")));
    bodies.extend(["fshl", "fshr"].map(|name| call(name, "T %a, T %b, T %c")));
    bodies.extend(["smul.fix.sat", "umul.fix.sat"].map(|name| call(name, "T %a, T %b, i32 2")));
    bodies.extend(["sadd", "uadd", "ssub", "usub", "smul", "umul"].map(|name| {
        format!("%p = call {{T, i1}} @llvm.{name}.with.overflow(T %a, T %b)\n%t = extractvalue {{T, i1}} %p, 1\n%r = sext i1 %t to T")
    }));
    bodies
}

/// The same, with `%x`, `%y` and `%z` as their bits in the float type `F`.
fn float_bodies() -> Vec<String> {
    let mut to_float: Vec<String> =
        "fadd fsub fmul fdiv frem".split(' ').map(|name| format!("{name} F %x, %y")).collect();
    let unary = "sqrt fabs floor ceil trunc round roundeven";
    to_float.extend(unary.split(' ').map(|name| format!("call F @llvm.{name}(F %x)")));
    to_float.extend(
        "copysign minimum maximum minnum maxnum".split(' ').map(|name| format!("call F @llvm.{name}(F %x, F %y)")),
    );
    to_float.extend(["call F @llvm.fma(F %x, F %y, F %z)", "sitofp T %a to F", "uitofp T %a to F"].map(String::from));
    let mut bodies: Vec<String> = to_float.iter().map(|body| format!("%f = {body}\n%r = bitcast F %f to T")).collect();
    bodies.extend(FLOAT_COMPARISONS.split(' ').map(|name| format!("%t = fcmp {name} F %x, %y\n%r = zext i1 %t to T")));
    bodies.extend(["si", "ui"].map(|sign| format!("%r = fpto{sign} F %x to T")));
    bodies.extend(["si", "ui"].map(|sign| format!("%r = call T @llvm.fpto{sign}.sat(F %x)")));
    bodies.extend(
        [0x263, 0x19C].map(|mask| format!("%t = call i1 @llvm.is.fpclass(F %x, i32 {mask})\n%r = zext i1 %t to T")),
    );
    bodies
        .iter()
        .map(|body| format!("%x = bitcast T %a to F\n%y = bitcast T %b to F\n%z = bitcast T %c to F\n{body}"))
        .collect()
}

fn definitions() -> Vec<(u32, String)> {
    let integers = [5, 8, 24, 32, 48, 64]
        .into_iter()
        .flat_map(|bits| integer_bodies(bits).into_iter().map(move |body| (bits, body)));
    let floats = [(32, "float"), (64, "double")].into_iter();
    let floats =
        floats.flat_map(|(bits, name)| float_bodies().into_iter().map(move |body| (bits, body.replace('F', name))));
    let define = |(number, (bits, body)): (usize, (u32, String))| {
        let [narrow, widen] = if bits == 64 { ["bitcast"; 2] } else { ["trunc", "zext"] };
        let operands: String = ["a", "b", "c"].map(|name| format!("%{name} = {narrow} i64 %{name}0 to T\n")).concat();
        let text = format!(
            "define i64 @f{number}(i64 %a0, i64 %b0, i64 %c0) {{\n{operands}{body}\n%w = {widen} T %r to i64\nret i64 %w\n}}\n"
        );
        (bits, text.replace('T', &format!("i{bits}")))
    };
    integers.chain(floats).enumerate().map(define).collect()
}

fn tool(program: &str, flags: &str, input: &str) -> String {
    let (status, output, errors) = common::outcome(Command::new(program).args(flags.split(' ')).stdin(input));
    assert_eq!(status, 0, "{errors}");
    output
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_interpreter_agrees_with_lli() {
    let definitions = definitions();
    let ir: String = definitions.iter().map(|(_, text)| text.as_str()).collect();
    let mir = tool("llc-22", "-mtriple=aarch64 -O0 -global-isel -stop-after=irtranslator -o -", &ir);
    let (mut rng, mut calls, mut expected) = (fastrand::Rng::with_seed(4), String::new(), Vec::new());
    for (function, (bits, text)) in
        MirFile::split(&mir).unwrap().parse(&common::PLAIN).unwrap().iter().zip(&definitions)
    {
        for _ in 0..24 {
            let arguments = [(); 3].map(|()| {
                let number = [0.0, -0.0, 0.5, -2.5, 3.5, 1e10, 1e-40, 1e-310, f64::INFINITY, f64::NAN][rng.usize(..10)];
                let float = if *bits == 32 { (number as f32).to_bits().into() } else { number.to_bits() };
                [rng.u64(..), rng.u64(..), rng.u64(..5), !rng.u64(..3), (1 << (bits - 1)) - rng.u64(..2), float, float]
                    [rng.usize(..7)]
            });
            let inputs = (0..3).map(|index| Setting::Named(format!("$x{index}"), arguments[index].into())).collect();
            let execution = run(function, Conventions::plain(&common::PLAIN), &inputs).unwrap();
            assert!(execution.opaque.is_empty(), "{function}");
            if execution.undefined_behaviour.is_none() {
                let ([a, b, c], name) = (arguments.map(|argument| argument as i64), expected.len());
                writeln!(calls, "%r{name} = call i64 @{}(i64 {a}, i64 {b}, i64 {c})", function.name).unwrap();
                writeln!(calls, "call i32 (ptr, ...) @printf(ptr @format, i64 %r{name})").unwrap();
                expected.push((text, arguments, execution.registers[0].1.clone()));
            }
        }
    }
    let main = format!(
        "@format = constant [6 x i8] c\"%llu\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\ndefine i32 @main() {{\n{calls}ret i32 0\n}}"
    );
    let printed = tool("lli-22", "-O0 -", &(ir + &main));
    assert!(printed.lines().count() == expected.len() && expected.len() > 8000);
    for (line, (text, arguments, ours)) in printed.lines().zip(expected) {
        let theirs = line.parse::<Int>().unwrap() & !(&ours.undefined | &ours.poison);
        assert_eq!(ours.value, theirs, "{text} on {arguments:#x?}");
    }
}
