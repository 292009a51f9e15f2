//! What the triple, the module and a function's attributes change.

mod common;

use std::collections::BTreeSet;

use common::{gisel, outcome};
use pretty_assertions::assert_eq;
use snapbox::cmd::Command;

/// A file with an IR module, and a function `f` of one block.
fn file(module: &str, body: &str) -> String {
    let module: String = module.lines().map(|line| format!("  {}\n", line.trim())).collect();
    format!("--- |\n{module}...\n{}", common::file_of(body))
}

/// The output of `gisel llc`, or its errors.
fn legalized(flags: &str, text: &str) -> Result<String, String> {
    let command = gisel().args(["llc", "-run-pass=legalizer"]).args(flags.split(' ')).stdin(text.to_owned());
    let (status, output, errors) = outcome(command);
    if status == 0 { Ok(output) } else { Err(errors) }
}

#[track_caller]
fn body(flags: &str, module: &str, instructions: &str) -> String {
    legalized(flags, &file(module, instructions)).unwrap().split_once("body:").unwrap().1.to_owned()
}

#[track_caller]
fn assert_refused(flags: &str, module: &str, instructions: &str, cause: &str) {
    let errors = legalized(flags, &file(module, instructions)).unwrap_err();
    assert!(errors.contains(cause), "{errors}");
}

fn callees(body: &str) -> Vec<&str> {
    body.split(" &").skip(1).map(|rest| rest.split([',', '\n']).next().unwrap()).collect()
}

const PLAIN: &str = "define void @f() { ret void }";

fn with(attributes: &str) -> String {
    format!("define void @f() {attributes} {{ ret void }}")
}

/// An operation on a loaded `%x` of that many bits, whose `%r` is stored.
fn on_float(pointer: &str, bits: u32, operation: &str) -> String {
    format!(
        "%p:_(p0) = COPY {pointer}\n%n:_(s32) = G_LOAD %p :: (load (s32))\n%x:_(s{bits}) = G_LOAD %p :: (load (s{bits}))
        %r:_(s{bits}){operation}\nG_STORE %r, %p :: (store (s{bits}))"
    )
}

#[test]
fn routines_follow_the_platform() {
    for (triple, bits, operation, expected) in [
        ("aarch64-linux-gnu", 64, " = G_FEXP10 %x", &["exp10"][..]),
        ("arm64-apple-macosx10.9", 32, " = G_FEXP10 %x", &["__exp10f"]),
        ("arm64-apple-ios6", 64, " = G_FEXP10 %x", &["pow"]),
        ("aarch64-linux-android", 64, ", %c:_(s64) = G_FSINCOS %x", &["sincos"]),
        ("aarch64-freebsd", 64, ", %c:_(s64) = G_FSINCOS %x", &["sin", "cos"]),
        ("aarch64-darwin23", 32, ", %c:_(s32) = G_FSINCOS %x", &["__sincosf_stret"]),
        ("aarch64-linux-gnu", 64, " = G_FMINIMUMNUM %x, %x", &["fminimum_num"]),
        ("aarch64-linux-musl", 64, " = G_FMINIMUMNUM %x, %x", &[]),
        ("aarch64-pc-win32", 32, " = G_FLDEXP %x, %n", &["ldexp"]),
        ("aarch64-w64-mingw32", 64, " = G_FPOWI %x, %n", &["pow"]),
        ("aarch64-netbsd", 128, " = G_FSIN %x", &["sinl"]),
        ("amd64-linux-gnu", 128, " = G_FSIN %x", &["sinf128"]),
        ("x86_64-linux-android", 128, " = G_FSIN %x", &["sinl"]),
    ] {
        let pointer = if triple.starts_with(['x']) || triple.starts_with("amd64") { "$rdi" } else { "$x0" };
        let body = body(&format!("-mtriple={triple}"), PLAIN, &on_float(pointer, bits, operation));
        assert_eq!(callees(&body), expected, "{triple}{operation}");
    }
    assert_refused("-mtriple=x86_64-linux-musl", PLAIN, &on_float("$rdi", 128, " = G_FSIN %x"), "has no `sin`");
}

#[test]
fn an_unknown_platform_gets_only_arithmetic() {
    for triple in ["x86_64-uefi", "x86_64-pc-plan9", "x86_64-none-macho"] {
        let flags = format!("-mtriple={triple}");
        assert!(body(&flags, PLAIN, &on_float("$rcx", 24, " = G_ADD %x, %x")).contains("G_ADD"));
        for instructions in [
            &on_float("$rcx", 64, " = G_FREM %x, %x"),
            "%0:_(p0) = G_GLOBAL_VALUE @f\n$rax = COPY %0",
            "%0:_(s64) = COPY $rcx\n%1:_(p0) = G_DYN_STACKALLOC %0, 1",
        ] {
            assert_refused(&flags, PLAIN, instructions, &format!("does not know `{triple}`"));
        }
    }
}

#[test]
fn pointers_are_as_wide_as_the_triple_says() {
    let copy = "%0:_(p0) = COPY $edi\n%1:_(<2 x p0>) = G_LOAD %0 :: (load (<2 x p0>), align 4)
        G_STORE %1, %0 :: (store (<2 x p0>), align 4)";
    assert!(body("-mtriple=x86_64-linux-gnux32", PLAIN, copy).contains("(s64) = G_LOAD"));
    for (layout, cause) in [("E", "big-endian"), ("e-p:32:32", "p0 has 32 bits"), ("e-p:64:64:64:32", "indexes p0")] {
        assert_refused("-mtriple=aarch64", &format!("target datalayout = \"{layout}\"\n{PLAIN}"), "G_TRAP", cause);
    }
    assert_refused("-mtriple=riscv32", &format!("target datalayout = \"e-i64:64\"\n{PLAIN}"), "G_TRAP", "p0 has 64");
}

#[test]
fn an_allocation_probes_the_stack_or_is_refused() {
    for (triple, size) in [("aarch64", "$x0"), ("riscv64", "$x10"), ("x86_64", "$rdi")] {
        let (flags, allocation) =
            (format!("-mtriple={triple}"), format!("%0:_(s64) = COPY {size}\n%1:_(p0) = G_DYN_STACKALLOC %0, 1"));
        assert!(body(&flags, &with("\"probe-stack\"=\"inline-asm\""), &allocation).contains("PROBED_"), "{triple}");
        assert_refused(&flags, &with("\"probe-stack\"=\"mine\""), &allocation, "cannot probe the stack by `mine`");
        assert_refused(&flags, &with("\"split-stack\""), &allocation, "split stack");
    }
    let allocation = "%0:_(s64) = COPY $x0\n%1:_(p0) = G_DYN_STACKALLOC %0, 1";
    assert_eq!(callees(&body("-mtriple=aarch64-windows", PLAIN, allocation)), ["__chkstk"]);
}

#[test]
fn only_a_caller_that_keeps_no_more_registers_jumps_to_a_routine() {
    let last = "%0:_(s64) = COPY $d0\n%1:_(s64) = G_FREM %0, %0\n$d0 = COPY %1\nRET_ReallyLR implicit $d0";
    let jumps = |signature: &str| {
        body("-mtriple=aarch64-linux-gnu", &format!("define {signature} {{ unreachable }}"), last).contains("TCRETURN")
    };
    let signatures =
        ["double @f()", "preserve_allcc double @f()", "win64cc double @f()", "double @f(<vscale x 2 x i64> %v)"];
    assert_eq!(signatures.map(jumps), [true, false, false, false]);
    assert_refused("-mtriple=aarch64 -mattr=+sme", &with("\"aarch64_inout_za\""), last, "matrix registers");
    assert_refused("-mtriple=aarch64 -mattr=+reserve-x1", PLAIN, last, "reserved");
}

#[test]
fn missing_registers_are_not_used() {
    let sum = |pointer| on_float(pointer, 32, " = G_FADD %x, %x");
    let soft = body("-mtriple=x86_64", &with("\"use-soft-float\"=\"true\""), &sum("$rdi"));
    assert!(soft.contains("&__addsf3") && soft.contains("$esi = COPY") && !soft.contains("xmm"), "{soft}");
    let soft = body("-mtriple=aarch64 -mattr=+fullfp16,-fp-armv8", PLAIN, &on_float("$x0", 16, " = G_FADD %x, %x"));
    assert!(soft.contains("&__addsf3") && soft.contains("$w1 = COPY"), "{soft}");
    let vectors = "%0:_(<4 x s32>) = COPY $q0\n%1:_(<4 x s32>) = G_MUL %0, %0\n$q0 = COPY %1";
    let streaming = body("-mtriple=aarch64 -mattr=+sme", &with("\"aarch64_pstate_sm_compatible\""), vectors);
    assert_eq!(streaming.matches("(s32) = G_MUL").count(), 4, "{streaming}");
    assert!(!streaming.contains("G_UNMERGE") && !streaming.contains("G_BUILD"), "{streaming}");
}

#[test]
fn a_global_is_reached_as_its_qualifiers_say() {
    let address = |flags, module: &str, symbol: &str| {
        body(
            flags,
            &format!("{module}\n{PLAIN}"),
            &format!("%0:_(p0) = G_GLOBAL_VALUE {symbol}\nG_STORE %0, %0 :: (store (p0))"),
        )
    };
    let emulated = "@g = thread_local global i32 0\n@__emutls_v.g = global [4 x i64] zeroinitializer";
    for (flags, module, symbol, expected) in [
        ("-mtriple=aarch64", "@g = dso_local global i32 0, sanitize_memtag", "@g", "G_GLOBAL_VALUE @g"),
        ("-mtriple=aarch64-windows", "@g = thread_local global i32 0", "@g", "&_tls_index"),
        ("-mtriple=aarch64-linux-android28", emulated, "@g", "&__emutls_get_address"),
        ("-mtriple=aarch64-linux-android29", emulated, "@g", "MOVbaseTLS"),
        ("-mtriple=riscv64 -emulated-tls", emulated, "@g + 4", "&__emutls_get_address"),
        ("-mtriple=x86_64-apple-macosx", "@g = thread_local global i32 0", "@g", "x86-tlvp"),
        ("-mtriple=x86_64", "@g = dso_local global i32 0, code_model \"large\"", "@g", "MOV64ri @g"),
        ("-mtriple=x86_64", "@g = dso_local global i32 0, section \".lbss.g\"", "@g", "MOV64ri @g"),
        ("-mtriple=x86_64", "@g = external global i32", "@g - 8", "G_CONSTANT i64 -8"),
    ] {
        let body = address(flags, module, symbol);
        assert!(body.contains(expected), "{flags} {module}{body}");
    }
}

#[test]
fn shared_memory_starts_after_what_is_taken() {
    let module = "@a = internal addrspace(3) global [4 x i32] poison
        define amdgpu_kernel void @f() \"amdgpu-lds-size\"=\"64,128\" { ret void }";
    let body = body("-mtriple=amdgcn-amdhsa", module, "%0:_(p3) = G_GLOBAL_VALUE @a + 4\nS_ENDPGM 0, implicit %0");
    assert!(body.contains("(p3) = G_CONSTANT i32 64") && body.contains("G_CONSTANT i32 4"), "{body}");
}

#[test]
fn a_division_restores_a_dynamic_denormal_mode() {
    let division = "%0:_(s32) = COPY $vgpr0\n%1:_(s32) = G_FDIV %0, %0\n$vgpr0 = COPY %1";
    let body = body("-mtriple=amdgcn -mcpu=gfx1030", &with("\"denormal-fp-math\"=\"dynamic,dynamic\""), division);
    let steps: Vec<_> = body.split_whitespace().filter(|word| word.starts_with("S_")).collect();
    assert_eq!(steps, ["S_GETREG_B32", "S_SETREG_IMM32_B32", "S_SETREG_B32"]);
}

#[test]
fn atomics_keep_their_promises() {
    let opcodes = |flags, instructions: &str| {
        let body = body(flags, PLAIN, instructions);
        let words = body.split_whitespace().filter(|word| word.starts_with(char::is_uppercase) && *word != "COPY");
        words.collect::<Vec<_>>().join(" ")
    };
    let store = |pointer| format!("%0:_(p0) = COPY {pointer}\nG_STORE %0, %0 :: (store seq_cst (p0))");
    assert_eq!(opcodes("-mtriple=x86_64", &store("$rdi")), "G_PTRTOINT XCHG64rm");
    assert_eq!(opcodes("-mtriple=riscv64 -mattr=+a", &store("$x10")), "G_PTRTOINT G_FENCE SD G_FENCE");
    assert_eq!(opcodes("-mtriple=riscv64 -mattr=+a,+zalasr", &store("$x10")), "G_STORE");
    let exchange = "%0:_(p0) = COPY $x10\n%1:_(s64) = COPY $x11\n%2:_(s32) = G_TRUNC %1
        %3:_(s32) = G_ATOMIC_CMPXCHG %0, %2, %2 :: (load store seq_cst seq_cst (s32))";
    assert_eq!(opcodes("-mtriple=riscv64 -mattr=+a", exchange), "G_SEXT_INREG G_ATOMIC_CMPXCHG");
    for (triple, pointer) in [("aarch64", "$x0"), ("riscv64", "$x10"), ("x86_64", "$rdi"), ("amdgcn", "$vgpr0_vgpr1")] {
        assert_refused(
            &format!("-mtriple={triple}"),
            PLAIN,
            &store(pointer).replace("(p0))", "(p0), align 4)"),
            "aligned",
        );
    }
}

#[test]
fn a_label_goes_to_one_instruction() {
    let store = "%0:_(p0) = COPY $rdi\n%1:_(s64) = COPY $rsi\n%2:_(s24) = G_TRUNC %1
        G_STORE %2, %0, pre-instr-symbol <mcsymbol a>, post-instr-symbol <mcsymbol z>, debug-instr-number 1 :: (store (s24))";
    let body = body("-mtriple=x86_64", PLAIN, store);
    let marked: Vec<_> = body.lines().filter(|line| line.contains("-instr-")).collect();
    assert!(marked.len() == 2 && marked.iter().all(|line| line.contains("G_STORE")), "{body}");
    assert!(marked[0].contains("%0(p0), pre-instr-symbol <mcsymbol a> ::"), "{body}");
    assert!(marked[1].contains("(p0), post-instr-symbol <mcsymbol z>, debug-instr-number 1 ::"), "{body}");
}

#[test]
fn an_unknown_feature_stops_only_the_user_who_typed_it() {
    let text = file(&with("\"target-features\"=\"+future\""), "G_TRAP");
    let (status, _, errors) = outcome(gisel().args(["legalize", "-", "--triple=aarch64"]).stdin(text.clone()));
    assert_eq!((status, errors.trim()), (0, "warning: target `aarch64` has no feature `future`, which is ignored"));
    assert_eq!(outcome(gisel().args(["legalize", "-", "--triple=aarch64", "--features=+future"]).stdin(text)).0, 2);
}

fn llc(triple: &str, flags: &str, input: &str) -> String {
    let command = Command::new("llc-22").arg(format!("-mtriple={triple}")).args(flags.split_whitespace());
    let (status, output, errors) = outcome(command.stdin(input.to_owned()));
    assert_eq!(status, 0, "{triple}: {errors}");
    output
}

/// The routines that each function of some assembly calls, and the first argument registers that it names.
fn calls_by_function(assembly: &str) -> Vec<(String, BTreeSet<String>)> {
    let mut functions = Vec::<(String, BTreeSet<String>)>::new();
    for words in assembly.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()) {
        match (&words[..], functions.last_mut()) {
            ([label, ..], _) if label.contains("case_") && label.ends_with(':') => {
                functions.push((label.to_string(), BTreeSet::new()));
            }
            (["bl" | "b" | "call" | "callq" | "jmp" | "tail", callee, ..], Some((_, calls)))
                if !callee.contains("LBB") =>
            {
                calls.insert(callee.trim_end_matches("@PLT").to_owned());
            }
            ([_, operands @ ..], Some((name, calls))) if name.contains("half") && operands.contains(&"%edi") => {
                calls.insert("%edi".to_owned());
            }
            _ => {}
        }
    }
    functions
}

#[test]
#[ignore = "needs llc-22"]
fn calls_what_the_default_selector_calls() {
    let mut module = String::from("@v = external thread_local global i32\n");
    let mut case = |name: &str, result: &str, instruction: &str| {
        module += &format!(
            "define void @case_{name}(ptr %p, float %float, double %double, i32 %n, i64 %size) {{
            %wide = load i128, ptr %p\n%half = load half, ptr %p\n%r = {instruction}\nstore {result} %r, ptr %p\nret void }}\n"
        );
    };
    for ty in ["float", "double"] {
        for name in ["exp10", "exp2", "log", "tan"] {
            case(&format!("{name}_{ty}"), ty, &format!("call {ty} @llvm.{name}({ty} %{ty})"));
        }
        for name in ["powi", "ldexp"] {
            case(&format!("{name}_{ty}"), ty, &format!("call {ty} @llvm.{name}({ty} %{ty}, i32 %n)"));
        }
        for (name, second) in [("sincos", ty), ("modf", ty), ("frexp", "i32")] {
            let pair = format!("{{{ty}, {second}}}");
            case(&format!("{name}_{ty}"), &pair, &format!("call {pair} @llvm.{name}({ty} %{ty})"));
        }
        case(&format!("frem_{ty}"), ty, &format!("frem {ty} %{ty}, 3.0"));
    }
    case("divide", "i128", "sdiv i128 12345, %wide");
    case("half", "float", "fpext half %half to float");
    case("thread", "ptr", "call ptr @llvm.threadlocal.address(ptr @v)");

    let unix = "linux-musl linux-android linux-android29 none-elf freebsd netbsd openbsd";
    let systems = [
        ("aarch64", format!("{unix} linux-gnu apple-macosx14 apple-ios13 pc-windows-msvc w64-mingw32")),
        ("x86_64", format!("{unix} linux-gnu apple-macosx14 dragonfly")),
        // For RISC-V, LLVM passes over the `sincos` of glibc and Android.
        ("riscv64", "linux-musl none-elf freebsd openbsd".to_owned()),
    ];
    for triple in systems.iter().flat_map(|(cpu, systems)| systems.split(' ').map(move |os| format!("{cpu}-{os}"))) {
        let translated = llc(&triple, "-global-isel -stop-before=legalizer", &module);
        let ours = legalized(&format!("-mtriple={triple}"), &translated).unwrap();
        let finished =
            llc(&triple, "-x=mir -global-isel -global-isel-abort=1 -start-after=legalizer -no-stack-coloring", &ours);
        let [ours, theirs] = [finished, llc(&triple, "", &module)].map(|assembly| calls_by_function(&assembly));
        assert_eq!((ours.len(), &ours), (23, &theirs), "{triple}");
    }
}
