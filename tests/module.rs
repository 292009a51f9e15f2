//! Reading the IR module, however it is spelled.

use gisel::mir::{Argument, Global, MirFile, Module};
use pretty_assertions::assert_eq;

/// Every space outside a string may stand for any space or comment.
const MODULE: &str = r#"
source_filename = "a}b;c.c"
target datalayout = "e-p3:32:32-i64:64"
target triple = "toy-\6Eone"
module asm "define void @ghost() {"
$group = comdat any
%pair = type { i8, ptr addrspace(3), <3 x float> }
%"odd name" = type <{ i8, double }>
%unknown = type opaque
@table = internal addrspace(3) global [2 x %pair] poison , !absolute_symbol !0
@"a b" = external hidden thread_local(initialexec) global %"odd name" , align 4
@text = private constant [6 x i8] c"} ; \22{" , section "data;}" , code_model "large" , sanitize_memtag #1
@0 = extern_weak hidden constant i65
@"0" = global ptr getelementptr inbounds inrange(-8, 8) (i8, ptr @text, i64 8) "inline"="yes"
@other = alias i8 , getelementptr (i8, ptr @text, i64 1)
@pick = ifunc void () , ptr @plain
declare !size !0 cc 8 noundef range(i32 0, 5) i32 @declared(ptr) nounwind
define hidden cc91 void @"gr\C3\B6\C3\9Fe"(i32 %minsize) optsize "own"="1" #0 #1 comdat($group) prefix { i8 } { i8 1 } personality ptr @plain !size !{i32 7} {
  %pair = insertvalue { i8, i8 } poison, i8 1, 0 ; }
  call void asm "}", ""() /* }
  } */
  unreachable }
define ptr @plain() { ret ptr null }
attributes #0 = { "replaced" }
attributes #0 = { nounwind memory( argmem: read ) alignstack = 8 "bare" "twice" = "first" "target\2Dcpu" = "toy\32" }
attributes #1 = { "twice"="second" }
!llvm.module.flags = !{ !1 , !2 }
!llvm.module.flags = !{ !3 , !4 }
!0 = !{ i32 8 , i32 9 }
!1 = !{ i32 1 , !"wchar_size" , i32 4 }
!2 = distinct !{ i32 1 , !"target\2Dabi" , !"a, b}" }
!3 = !{ i32 1 , !"nested" , !{ i32 1, !"x" } }
! 4 = ! { i32 1 , !"on" , i1 true }
!5 = !DIFile(filename: "(", directory: "")
"#;

/// [`MODULE`] with other text for each line break, and for each space, outside strings and the body with comments.
fn spellings() -> Vec<String> {
    let (head, rest) = MODULE.split_once("  %pair = insertvalue").unwrap();
    let (body, tail) = rest.split_once("unreachable").unwrap();
    let respell = |old: char, new: &str| {
        let outside_strings = |text: &str| {
            let parts = text.split('"').enumerate();
            let parts = parts.map(|(index, part)| if index % 2 == 0 { part.replace(old, new) } else { part.into() });
            parts.collect::<Vec<_>>().join("\"")
        };
        format!("{} %pair = insertvalue{body}unreachable{}", outside_strings(head), outside_strings(tail))
    };
    let others = [('\n', " "), ('\n', "\r\n"), (' ', "\n"), (' ', "\t; \" } ) @x = \n"), (' ', " /* \" }\n; */ ")];
    [MODULE.to_owned()].into_iter().chain(others.map(|(old, new)| respell(old, new))).collect()
}

fn in_every_spelling(check: impl Fn(&Module)) {
    spellings().iter().for_each(|text| check(&Module::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"))));
}

fn layout(module: &Module, name: &str) -> Option<(u64, u64)> {
    module.global(name)?.layout(&|_| 32).map(|each| (each.size_bytes, each.align_bytes))
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_reads_every_spelling() {
    for text in spellings() {
        let assembler = snapbox::cmd::Command::new("llvm-as-22").args(["-disable-verify", "-disable-output"]);
        let output = assembler.stdin(text.as_str()).output().unwrap();
        assert!(output.status.success(), "{}\n{text}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn finds_attributes() {
    in_every_spelling(|module| {
        let present = ["optsize", "own", "nounwind", "alignstack", "bare", "twice", "target-cpu"];
        assert_eq!(
            present.map(|name| module.attribute("größe", name)),
            ["", "1", "", "8", "", "second", "toy2"].map(Some)
        );
        assert_eq!(["minsize", "replaced", "target"].map(|name| module.attribute("größe", name)), [None; 3]);
        assert_eq!(
            ["größe", "declared", "plain"].map(|name| module.calling_convention(name)),
            ["amdgpu_kernel", "fastcc", ""]
        );
    });
}

#[test]
fn finds_the_triple_and_the_flags() {
    in_every_spelling(|module| {
        assert_eq!((module.triple(), module.data_layout()), ("toy-none", "e-p3:32:32-i64:64"));
        let flags = ["wchar_size", "target-abi", "on", "x"].map(|name| module.module_flag(name));
        assert_eq!(flags, [Some("4"), Some("a, b}"), Some("1"), None]);
    });
}

#[test]
fn finds_globals_and_their_qualifiers() {
    in_every_spelling(|module| {
        let globals = ["@table + 8", "@\"a\\20b\" - 4", "@0", "@\"0\""].map(|name| module.global(name).unwrap());
        assert_eq!(globals.map(Global::linkage), ["internal", "external", "extern_weak", "external"]);
        assert_eq!(globals.map(Global::is_local), [true, true, false, false]);
        let is = |name, qualifier| module.global(name).unwrap().is(qualifier);
        for (name, own, other) in [
            ("a b", "thread_local", "constant"),
            ("a b", "thread_local(initialexec)", "thread_local(localexec)"),
            ("text", "sanitize_memtag", "thread_local"),
            ("text", "code_model \"large\"", "code_model \"small\""),
            ("text", "section", "align"),
            ("text", "twice", "inline"),
            ("0", "inline", "sanitize_memtag"),
            ("declared", "declare", "define"),
            ("größe", "void", "declare"),
            ("plain", "define", "void"),
            ("other", "alias", "ifunc"),
        ] {
            assert_eq!((is(name, own), is(name, other)), (true, false), "{name}: {own}, {other}");
        }
        assert!(module.global("ghost").is_none() && module.definition("@table + 8").unwrap().ends_with("!0"));
        let numbers = |name, kind| module.global(name).unwrap().attached_numbers(kind);
        assert_eq!(numbers("table", "absolute_symbol"), Some(vec![8, 9]));
        assert_eq!(
            ["declared", "größe", "plain"].map(|name| numbers(name, "size")),
            [Some(vec![8, 9]), Some(vec![7]), None]
        );
        let layouts = ["@table", "@\"a b\"", "@0", "@plain"].map(|name| layout(module, name));
        assert_eq!(layouts, [Some((64, 16)), Some((9, 4)), Some((16, 8)), None]);
    });
}

#[test]
fn types_are_aligned_as_the_data_layout_says() {
    for (data_layout, ty, expected) in [
        ("e", "{ i8, i64 }", (12, 4)),
        ("e-i64:64", "{ i8, i128 }", (24, 8)),
        ("e-i64:64-i128:128", "{ i8, i65 }", (32, 16)),
        ("e-f64:32:64-f80:32", "{ i8, double, x86_fp80 }", (24, 4)),
        ("e-v96:32", "[2 x <3 x i32>]", (24, 4)),
        ("e", "<16 x i1>", (2, 2)),
        ("e-p:32:64", "{ i8, i8* }", (16, 8)),
        ("e-a:32", "{ i8 }", (4, 4)),
    ] {
        let text = format!("target datalayout = \"{data_layout}\" @g = external global {ty}");
        assert_eq!(layout(&Module::parse(&text).unwrap(), "g"), Some(expected), "{text}");
    }
}

#[test]
fn types_that_double_or_never_end_take_no_time() {
    let doubling: String = (1..=50).map(|level| format!("%t{level} = type {{ %t{0}, %t{0} }}\n", level - 1)).collect();
    let nested = format!("{}i8{}", "{".repeat(100_000), "}".repeat(100_000));
    let text = format!(
        "%t0 = type {{ i8 }} {doubling} %loop = type {{ %loop, %loop }}
         @wide = external global %t50 @endless = external global %loop @deep = external global {nested}"
    );
    let module = Module::parse(&text).unwrap();
    assert_eq!(["wide", "endless", "deep"].map(|name| layout(&module, name)), [Some((1 << 50, 1)), None, None]);
}

#[test]
fn reads_the_arguments_of_a_function() {
    let text = r#"
      define void @f() { va_arg: ret void }
      define void @"g(h"(ptr byval({ i8, i64 }) align 16 %s, ; a comment
                         <2 x float> %v, ... ) {
        %x = va_arg ptr %s,
               double, !dbg !0
          #dbg_value(double %x, !1,
                     !DIExpression(), !0)
        ; %z = va_arg ptr %s, i8
        va_arg ptr getelementptr (i8, ptr @a, i64 8), i16 ret void }"#;
    let module = Module::parse(text).unwrap();
    let [f, g] = ["f", "g(h"].map(|name| module.global(name).unwrap());
    let facts = |each: Argument<'static>| (each.text, each.layout.size_bytes, each.layout.align_bytes);
    let [named, read] = [g.named_parameters(&|_| 64), g.variable_arguments(&|_| 64)]
        .map(|arguments| arguments.unwrap().into_iter().map(facts).collect::<Vec<_>>());
    assert_eq!(named, [("ptr byval({ i8, i64 }) align 16 %s", 16, 16), ("<2 x float> %v", 8, 8)]);
    assert_eq!(read, [("double", 8, 8), ("i16", 2, 2)]);
    assert_eq!((f.named_parameters(&|_| 64), f.variable_arguments(&|_| 64)), (None, Some(vec![])));
}

#[test]
fn gets_past_the_floats_of_llvm_23() {
    for value in ["f0x3FB8AA3B", "+inf", "-nan(0x1)", "1.000000e+00"] {
        let text = format!("@g = global float {value}, align 16 define float @f() cold {{ ret float {value} }}");
        let module = Module::parse(&text).unwrap();
        assert_eq!((layout(&module, "g"), module.attribute("f", "cold")), (Some((4, 16)), Some("")));
    }
}

#[test]
fn what_cannot_be_read_is_an_error_with_its_line() {
    for (line, expected) in [
        ("define void @g() {", "4:20: in the IR module: this bracket is not closed"),
        ("define void @g()", "5:3: in the IR module: expected the body of a function"),
        ("defin void @g() { ret void }", "4:16: in the IR module: expected `=`"),
        ("attributes #0 = { \"a\"=\"b }", "4:25: in the IR module: this string is not closed"),
        ("attributes #0 = { cold, minsize }", "4:25: in the IR module: expected an attribute"),
        ("/* open", "4:3: in the IR module: this comment is not closed"),
        ("@g = global i32", "5:3: in the IR module: expected a value before this"),
        ("@\"\\66\" = global i32 0", "4:3: in the IR module: this name is defined twice"),
        ("!llvm.module.flags = !{!7}", "4:26: in the IR module: this module flag is not defined as a `!{...}`"),
        ("}", "4:3: in the IR module: this bracket closes nothing"),
    ] {
        let text = format!("# A comment.\n--- |\n  declare void @f()\n  {line}\n  declare void @last()\n...\n");
        assert_eq!(MirFile::split(&text).unwrap_err().to_string(), expected);
    }
}

#[test]
fn every_prefix_gives_a_module_or_an_error() {
    let outcomes = MODULE.char_indices().map(|(end, _)| (end, Module::parse(&MODULE[..end]).err()));
    for (end, error) in outcomes {
        assert!(error.is_none_or(|error| error.line as usize <= MODULE[..end].lines().count()), "{end}");
    }
}

#[test]
fn the_module_may_be_any_literal_block() {
    for start in ["--- |", "--- |- # IR", "--- |2", "---\n|", "--- # IR\n  |+"] {
        let text = format!("{start}\n  define void @f() cold {{ ret void }}\n# CHECK: \"\n---\nname: f\n");
        let file = MirFile::split(&text).unwrap();
        assert_eq!((file.module.attribute("f", "cold"), file.documents.len()), (Some(""), 1), "{start}");
    }
}

#[test]
fn a_function_that_the_module_leaves_out_is_an_error() {
    let file = MirFile::split("--- |\n  define void @f() { ret void }\n---\nname: f\n---\nname: ff\n").unwrap();
    let errors: Vec<_> = file.wrong_names().iter().map(ToString::to_string).collect();
    assert_eq!(errors, ["6:1: the function `ff` is not in the IR module"]);
}
