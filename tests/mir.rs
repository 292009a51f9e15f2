//! Reading, validating and printing MIR, and its analyses.

mod common;

use common::{PLAIN, file_of, function, parse};
use gisel::mir::{
    Block, Dominators, Function, FunctionBuilder, MirFile, Opcode, PhiBindings, Traits, reverse_post_order,
};
use pretty_assertions::assert_eq;
use strum::VariantArray;

/// One of everything, in the form in which it is printed.
const PRINTED: &str = r#"---
name:            'ünï code'
tracksRegLiveness: true
stack:
  - { id: 0, size: 8, alignment: 4 }
registers:
  - { id: 0, class: gpr64 }
  - { id: 9, class: gpr64, preferred-register: '$x3' }
liveins:
  - { reg: '$x0', virtual-reg: '%0' }
callSites:
  - { bb: 1, offset: 2, fwdArgRegs: [ { arg: 0, reg: '$x0' } ] }
body:             |
  bb.0.entry (align 4):
    successors: %bb.1(0x60000000), %bb.2(0x20000000)
    liveins: $x0, $x1:0x0000000000000003

    %0:gpr64(p0) = COPY $x0
    %wide:_(s128) = G_CONSTANT i128 -170141183460469231731687303715884105728
    %1:_(s1) = G_CONSTANT i1 true
    %2:_(f32) = G_FCONSTANT float 1.500000e+00
    %3:_(s32) = G_FCONSTANT float 0x7FF4000000000000
    %4:_(bf16) = G_FCONSTANT bfloat 0xR3F80
    %5:_(s128) = G_FCONSTANT fp128 0xL00000000000000013FFF000000000000
    %12:_(s128) = G_FCONSTANT ppc_fp128 0xM3FF00000000000000000000000000001
    %13:_(s0) = CONVERGENCECTRL_ANCHOR
    %6:_(<vscale x 2 x i8>) = G_IMPLICIT_DEF debug-location !7
    %7:_(<2 x s32>) = G_LOAD %0(p0) :: (volatile load syncscope("a, b") acquire (<2 x s32>) from %ir."p q" + 4, align 4, basealign 16, !tbaa !1, !range !2, addrspace 3)
    G_BRCOND %1(s1), %bb.2

  bb.1:
    %8:_(<2 x s32>) = G_SHUFFLE_VECTOR %7(<2 x s32>), %7, shufflemask(3, undef)
    INLINEASM &"a, b; c", 1 /* sideeffect, attdialect */, def early-clobber %9:gpr64, %0(tied-def 2)
    BL target-flags(got) @f + 4, csr, implicit-def dead $lr, implicit killed $x0

  bb.2:
    %10:_(p0) = G_FRAME_INDEX %stack.0
    %11:_(s1) = nnan nsz G_FCMP floatpred(olt), %3(s32), %3
    BUNDLE {
      NOP %0.sub0(p0)
    }
...
"#;

fn errors(text: &str) -> Vec<String> {
    let outcome = MirFile::split(text).map_err(|error| vec![error].into()).and_then(|file| file.parse(&PLAIN));
    outcome.err().into_iter().flatten().map(|error| error.to_string()).collect()
}

#[test]
fn prints_what_it_reads() {
    assert_eq!(parse(PRINTED, &PLAIN).to_string(), PRINTED);
}

#[test]
fn reads_files_as_people_save_them() {
    let variants = [
        PRINTED.replace('\n', "\r\n"),
        format!("\u{feff}{PRINTED}"),
        PRINTED.replace('\n', "  \n"),
        PRINTED.replace(" = ", "\t=\t").replace(", %", " ,\t%"),
        PRINTED.trim_end().to_owned(),
        PRINTED.trim_end_matches("\n...\n").to_owned(),
        format!("# A comment.\n...\n{PRINTED}"),
        PRINTED.replace("COPY $x0\n", "COPY $x0 ; A comment, with a \"quote.\n"),
        PRINTED.replace(" = ", " /* a ; \" */ = /* b\n    c */ ").replace("(s1), %bb.2", "(s1) /**/, %bb.2/* d */"),
        PRINTED.replace("1.500000e+00", "1.5 /* a */").replace("(olt)", "(/* b */ olt) /* c */"),
        PRINTED.replace("%stack.0\n", "%stack.0 /* a */ ,\n").replace("(p0) ::", "(p0), ::").replace("!7", "!7,"),
        PRINTED.replace("3, undef)", "3, -1)").replace("bb.2:\n", "bb.2:"),
        PRINTED.replace('\n', "\n   ").replace("   ...", "...").replace("---", "--- # A comment."),
        PRINTED.replace("name:", "\"name\" :\n ").replace("'ünï code'", "\"\\xFCn\\u00EF code\" # 'a'"),
        PRINTED
            .replace("body:             |", "'body': # A comment.\n  |-")
            .replace("id: 9,", "id: 0x9, # it's }\n   "),
    ];
    for variant in variants {
        assert_eq!(parse(&variant, &PLAIN).to_string(), PRINTED, "{variant:?}");
    }
}

#[test]
fn header_values_mean_what_they_do_in_yaml() {
    let text = "name: f#x # A comment.
a: False
'b': \"no\" # '%bb.7'
c:
  # A comment.
  !!bool On
d: { e: 0x10, # It's { open.
     \"f\": 'a # b, ''c'' d', g: it's, h: \"\\\\\", i: 010 }
j:
- k: # A comment.
    1
  l: 2
stack: [
{ id: 1, name: y, size: '8' }
]
";
    let mut function = parse(text, &PLAIN);
    let paths = ["a", "b", "c", "d.e", "d.f", "d.g", "d.h", "d.i", "j.0.k", "j.0.l", "stack.0.name"];
    let values = paths.map(|path| function.header().get(path).unwrap().into_owned());
    assert_eq!(values, ["false", "false", "true", "16", "a # b, 'c' d", "it's", "\\", "8", "1", "2", "y"]);
    function.header_mut().set("b", true);
    assert_eq!(function.add_stack_object(4, 4), 2);
    let again = parse(&function.to_string(), &PLAIN);
    assert_eq!((&*again.name, again.header().get("b").unwrap()), ("f#x", "true".into()));
    assert_eq!([1, 2].map(|id| again.stack_object(id)), [Some((8, 1)), Some((4, 4))]);
}

#[test]
fn each_line_of_successors_is_scaled_before_the_next() {
    let function = function("bb.0:\nsuccessors: %bb.1(1), %bb.2(3)\nsuccessors: %bb.0(4)\nbb.1:\nbb.2:");
    assert!(function.to_string().contains("successors: %bb.1(0x20000000), %bb.2(0x60000000), %bb.0(0x00000004)"));
}

#[test]
fn an_indented_function_is_marked_as_failed() {
    let (file, mut text) =
        (MirFile::split("---\n  failedISel:\n    no\n  name:\n    f\n  a: 1").unwrap(), String::new());
    file.documents[0].print_as_failed(&mut text);
    assert_eq!(text, "---\nname:\n  f\nfailedISel:      true\na: 1\n...\n");
}

#[test]
fn lines_that_end_in_cr_alone_are_refused() {
    let text = format!("# A comment.\n{PRINTED}").replace('\n', "\r");
    assert_eq!(errors(&text), ["1:1: a line must end in LF or CRLF, and not in CR alone"]);
}

#[test]
fn a_type_may_be_given_at_a_use() {
    assert!(function("%0:_ = COPY $r0\n$r0 = COPY %0(s32)").to_string().contains("%0:_(s32) = COPY $r0"));
}

#[test]
fn a_call_site_follows_its_call() {
    let mut function = parse(PRINTED, &PLAIN);
    let block = function.layout()[1];
    function[block].insts.remove(0);
    assert!(function.to_string().contains("{ bb: 1, offset: 1, fwdArgRegs"));
}

#[test]
fn every_prefix_gives_a_result_or_an_error_within_it() {
    for (end, _) in PRINTED.char_indices() {
        for error in errors(&PRINTED[..end]) {
            let line: usize = error.split(':').next().unwrap().parse().unwrap();
            assert!((1..=PRINTED[..end].lines().count()).contains(&line), "{error}");
        }
    }
}

#[test]
fn names_the_line_the_column_and_the_cause() {
    let cases = [
        ("%0:_(s32) = COPY $r1", "7:5: %0 is defined twice"),
        ("%2:_(s32) = G_ADD %0, %1", "7:27: the types of G_ADD differ: %1 is s64, not s32"),
        ("%2:_(s32) = G_ADD %0", "7:17: G_ADD takes two operands"),
        ("%2:_(s32) = G_ADD %0, 5", "7:17: operand 2 of G_ADD must be a plain virtual register"),
        ("%2:_(s32) = G_ADD %0, %7(s32)", "7:27: %7 has no definition"),
        ("%2:_(s32) = G_ADD %0, %2", "7:27: %2 is used before its definition"),
        ("%2:_(s32) = G_ADDD %0, %0", "7:17: there is no opcode G_ADDD"),
        ("%2:_(s0) = G_TRUNC %0", "7:5: a scalar has at least one bit; %2 is only a token"),
        ("%2:_(<65535 x s32>) = G_IMPLICIT_DEF", "7:10: the vector is past the limit of 4096 lanes or 65536 bits"),
        ("%2:_(s64) = G_TRUNC %0", "7:17: G_TRUNC needs a result that is narrower than its operand"),
        ("%2:_(s32) = G_CONSTANT i64 1", "7:17: the constant has 64 bits, but the result is s32"),
        ("%2:_(s32) = G_FCONSTANT float 0.1", "7:35: `0.1` is not exactly a value of the type `float`"),
        ("%2:_(s32) = G_EXTRACT %1, 40", "7:17: G_EXTRACT reads past the end of its operand"),
        ("%2:_(s32) = G_LOAD %1 :: (load (s32))", "7:17: G_LOAD takes a pointer"),
        ("%2:_(p0) = G_FRAME_INDEX %stack.3", "7:16: `stack` does not list %stack.3"),
        ("$r0 = COPY %0(s64)", "7:19: %0 already has the type s32"),
        ("G_BR %bb.4", "7:10: there is no bb.4"),
        ("%2:_(s32) = G_PHI %0, %bb.0", "7:17: a phi must come before the other instructions of its block"),
    ];
    for (line, expected) in cases {
        let errors = errors(&file_of(&format!("%0:_(s32) = COPY $r0\n%1:_(s64) = COPY $r1\n{line}")));
        assert_eq!(errors.first().map(String::as_str), Some(expected));
    }
}

#[test]
fn reports_all_errors_up_to_a_limit() {
    assert_eq!(errors(&file_of(&"%0:_(f7) = COPY $r0\n".repeat(3))).len(), 3);
    assert_eq!(errors(&file_of(&"%0:_(f7) = COPY $r0\n".repeat(300))).len(), 20);
}

#[test]
fn a_definition_must_dominate_its_uses() {
    let body = "bb.0:\n%0:_(s1) = COPY $r0\nG_BRCOND %0, %bb.2\nbb.1:\n%1:_(s1) = COPY $r1\nbb.2:\n$r0 = COPY %1";
    assert_eq!(errors(&file_of(body)), ["10:16: %1 is not defined on every path to this use"]);
}

#[test]
fn every_generic_opcode_refuses_operands_of_the_wrong_kind() {
    for opcode in
        Opcode::VARIANTS.iter().filter(|opcode| !opcode.is(Traits::INTERNAL) && opcode.name().starts_with("G_"))
    {
        for line in [format!("%0:_(s32) = {opcode} $r0, $r1, $r2, $r3, $r4"), format!("$r0, $r1, $r2 = {opcode}")] {
            assert_eq!(errors(&file_of(&line)).len(), 1, "{line}");
        }
    }
}

#[test]
fn phis_that_read_each_other_need_one_temporary() {
    let function = function(
        "bb.0:\n%x:_(s32) = COPY $r0\nbb.1:
         %a:_(s32) = G_PHI %x, %bb.0, %b, %bb.1
         %b:_(s32) = G_PHI %x, %bb.0, %a, %bb.1
         %c:_(s32) = G_PHI %x, %bb.0, %a, %bb.1
         G_BR %bb.1",
    );
    let (bindings, back) = (PhiBindings::of(&function), function.layout()[1]);
    let order = bindings.on_edge(back, back).iter().map(|it| (function.display_reg(it.result), it.needs_temporary));
    assert_eq!(order.collect::<Vec<_>>(), [("%c".into(), false), ("%a".into(), false), ("%b".into(), true)]);
    assert_eq!((bindings.phis().len(), bindings.edges().len()), (3, 2));
}

fn graph(successors: impl Iterator<Item = Vec<u32>>) -> Function {
    let mut builder = FunctionBuilder::new("f");
    for (number, targets) in successors.enumerate() {
        let block = if number == 0 { builder.block() } else { builder.add_block() };
        builder.function[block].successors = targets.into_iter().map(Block::from_u32).collect();
    }
    builder.function
}

#[test]
fn dominators_agree_with_taking_a_block_away() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let function = graph((0..10).map(|_| (0..rng.usize(..4)).map(|_| rng.u32(..10)).collect()));
        let dominators = Dominators::of(&function);
        for &above in function.layout() {
            let mut reached = Vec::from_iter(Some(function.layout()[0]).filter(|&entry| entry != above));
            for next in 0..10 {
                for &successor in reached.get(next).map_or(&[][..], |&block| &function[block].successors) {
                    reached.extend((successor != above && !reached.contains(&successor)).then_some(successor));
                }
            }
            function
                .layout()
                .iter()
                .for_each(|&below| assert_eq!(dominators.dominates(above, below), !reached.contains(&below)));
        }
    }
}

#[test]
fn a_long_chain_of_blocks_needs_no_deep_stack() {
    let function = graph((1..=300_000).map(|next| vec![next % 300_000]));
    assert_eq!(reverse_post_order(&function), function.layout());
    assert!(Dominators::of(&function).dominates(function.layout()[1], function.layout()[299_999]));
}
