//! Kinds of fault that legalizers are known to have. Each case is legalized and then run on one input that shows it.

mod common;

use common::{file_of, gisel, outcome};
use pretty_assertions::assert_eq;

/// What `body` prints once it is legalized. `target` is a triple and a CPU, and `inputs` are those of `--set`.
fn result(target: &str, body: &str, inputs: &str) -> String {
    let (triple, cpu) = target.split_once(' ').unwrap_or((target, "generic"));
    run(gisel().args(["run", "--triple", triple, "--cpu", cpu]), body, inputs)
}

fn run(command: snapbox::cmd::Command, body: &str, inputs: &str) -> String {
    let command = command.args(["-", "--legalize"]).stdin(file_of(body));
    let (status, output, errors) = outcome(command.args(inputs.split(' ').flat_map(|input| ["--set", input])));
    assert_eq!(status, 0, "{errors}");
    output.trim_end().replace('\n', ", ")
}

/// The result of an operation on one AMDGPU register of that many bits, or on two.
fn on_vgprs(cpu: &str, bits: u32, operation: &str, inputs: &[u64]) -> u64 {
    let registers = if bits == 64 { ["$vgpr0_vgpr1", "$vgpr2_vgpr3"] } else { ["$vgpr0", "$vgpr1"] };
    let [a, b] = registers;
    let body =
        format!("%0:_(s{bits}) = COPY {a}\n%1:_(s{bits}) = COPY {b}\n%2:_(s{bits}) = {operation}\n{a} = COPY %2");
    let inputs: Vec<String> = registers.iter().zip(inputs).map(|(name, value)| format!("{name}={value:#x}")).collect();
    let output = result(&format!("amdgcn {cpu}"), &body, &inputs.join(" "));
    output
        .split_once("0x")
        .and_then(|(_, digits)| u64::from_str_radix(digits.split(' ').next()?, 16).ok())
        .expect(&output)
}

fn float(cpu: &str, operation: &str, inputs: &[f32]) -> f32 {
    let patterns: Vec<u64> = inputs.iter().map(|input| input.to_bits().into()).collect();
    f32::from_bits(on_vgprs(cpu, 32, operation, &patterns) as u32)
}

#[test]
fn an_approximate_logarithm_scales_a_denormal() {
    let log = float("gfx900", "afn G_FLOG %0", &[f32::from_bits(0x0008_0000)]);
    assert!((log + 90.109).abs() < 0.001, "{log}");
}

#[test]
fn a_negative_base_has_whole_powers() {
    let power = |x, y| float("gfx900", "G_FPOW %0, %1", &[x, y]);
    assert_eq!([power(-2.0, 3.0), power(-2.0, 2.0), power(-2.0, -1.0), power(-1.0, 1e30)], [-8.0, 4.0, -0.5, 1.0]);
    assert_eq!([power(-0.0, -1.0), power(f32::NEG_INFINITY, 0.5)], [f32::NEG_INFINITY, f32::INFINITY]);
    assert!(power(-2.0, 0.5).is_nan());
    assert_eq!(float("gfx900", "G_FPOWI %0, %1", &[-1.0, f32::from_bits(0x0100_0001)]), -1.0);
}

#[test]
fn a_large_angle_keeps_its_digits() {
    for x in [0.5f32, 1.0, -3.0, 1e4, 16777215.0, -1e10, 7e19, 3e29, f32::MAX] {
        let (sine, cosine) = (float("fiji", "G_FSIN %0", &[x]), float("gfx900", "G_FCOS %0", &[x]));
        assert!((sine - x.sin()).abs() < 1e-6 && (cosine - x.cos()).abs() < 1e-6, "{x}: {sine}, {cosine}");
    }
    for x in [2.0f64, -1e22, 1e150, f64::MAX] {
        let sine = f64::from_bits(on_vgprs("gfx900", 64, "G_FSIN %0", &[x.to_bits()]));
        assert!((sine - x.sin()).abs() < 1e-14, "{x}: {sine}");
    }
    assert!(float("gfx900", "G_FSIN %0", &[f32::INFINITY]).is_nan());
}

#[test]
fn a_fused_multiply_add_of_halves_rounds_once() {
    let body = "%0:_(s32) = COPY $vgpr0\n%1:_(s32) = COPY $vgpr1\n%2:_(s32) = COPY $vgpr2
        %3:_(s16) = G_TRUNC %0\n%4:_(s16) = G_TRUNC %1\n%5:_(s16) = G_TRUNC %2
        %6:_(s16) = G_FMA %3, %4, %5\n%7:_(s32) = G_ZEXT %6\n$vgpr0 = COPY %7";
    assert_eq!(result("amdgcn gfx700", body, "$vgpr0=0x3e00 $vgpr1=0x3c03 $vgpr2=1"), "$vgpr0 = 0x3e05");
}

#[test]
fn zeros_keep_their_sign() {
    assert_eq!(float("gfx1100", "G_FMINIMUM %0, %1", &[0.0, -0.0]).to_bits(), 0x8000_0000);
    assert_eq!(float("gfx900", "G_INTRINSIC_ROUND %0", &[-0.25]).to_bits(), 0x8000_0000);
}

#[test]
fn a_minimum_passes_a_nan_on() {
    assert!(float("gfx1100", "G_FMINIMUM %0, %1", &[1.0, f32::NAN]).is_nan());
}

#[test]
fn doubles_are_rounded_without_rounding_instructions() {
    for x in [1.5, -1.5, 2.5, -0.25, 1e-300, -1e-300, -0.0, 4503599627370495.5, 1e300, f64::NEG_INFINITY] {
        let expected = [("G_FFLOOR", x.floor()), ("G_FCEIL", x.ceil()), ("G_FRINT", x.round_ties_even())];
        for (opcode, wanted) in expected {
            assert_eq!(
                on_vgprs("tahiti", 64, &format!("{opcode} %0"), &[x.to_bits()]),
                wanted.to_bits(),
                "{opcode} {x}"
            );
        }
    }
    assert_eq!(on_vgprs("tahiti", 64, "G_FPTOSI %0", &[(-1e15f64).to_bits()]), -10i64.pow(15) as u64);
}

#[test]
fn a_remainder_is_exact_however_large_the_quotient() {
    // `run` does not know AMDGPU's division steps, so this table keeps the float operations whole.
    let table = "{ format: 1, llvm: 22, target: exact, extends: [aarch64],
        opcodes: { G_FREM: [lower()], 'G_FFREXP, G_FLDEXP': [legal()] } }";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("target.yaml"), table).unwrap();
    let body = "%0:_(s32) = COPY $s0\n%1:_(s32) = COPY $s1\n%2:_(s32) = G_FREM %0, %1\n$s0 = COPY %2";
    for (x, y) in [(1e30f32, 3.0f32), (-7.5, 2.0), (f32::MAX, 1e-40), (1.0, f32::INFINITY), (-4.0, 2.0), (0.3, -0.1)] {
        let inputs = format!("$s0={} $s1={}", x.to_bits(), y.to_bits());
        let found = run(gisel().args(["run", "--target"]).arg(folder.path()), body, &inputs);
        assert_eq!(found, format!("$s0 = {:#x}", (x % y).to_bits()), "{x} % {y}");
    }
}

#[test]
fn conversions_saturate_at_any_width() {
    let half = "%0:_(s16) = COPY $h0\n%1:_(s128) = G_FPTOSI_SAT %0
        %2:_(s64), %3:_(s64) = G_UNMERGE_VALUES %1\n$x0 = COPY %2\n$x1 = COPY %3";
    assert_eq!(result("aarch64", half, "$h0=0xc000"), "$x0 = 0xfffffffffffffffe, $x1 = 0xffffffffffffffff");
    assert_eq!(result("aarch64", half, "$h0=0xfc00"), "$x0 = 0x0, $x1 = 0x8000000000000000");

    let quad = "%0:_(s128) = COPY $q0\n%1:_(s32) = G_FPTOUI_SAT %0\n$w0 = COPY %1";
    for (high_digits, expected) in [("40014", "0x5"), ("7fff8", "0x0"), ("c0014", "0x0"), ("401f0", "0xffffffff")] {
        assert_eq!(result("aarch64", quad, &format!("$q0=0x{high_digits:0<32}")), format!("$w0 = {expected}"));
    }

    let lanes = "%0:_(s32) = COPY $s0\n%1:_(s32) = COPY $s1\n%2:_(<3 x s32>) = G_BUILD_VECTOR %0, %1, %0
        %3:_(<3 x s32>) = G_FPTOSI_SAT %2\n%4:_(s32), %5:_(s32), %6:_(s32) = G_UNMERGE_VALUES %3
        $w0 = COPY %5\n$w1 = COPY %6";
    assert_eq!(result("aarch64", lanes, "$s0=0x40400000 $s1=0x7fc00000"), "$w0 = 0x0, $w1 = 0x3");
}

#[test]
fn a_byte_swap_masks_each_byte_alone() {
    let body = "%0:_(s64) = COPY $x10\n%1:_(s64) = G_BSWAP %0\n$x10 = COPY %1";
    assert_eq!(result("riscv64", body, "$x10=0x8182838485868788"), "$x10 = 0x8887868584838281");
}

#[test]
fn lanes_of_a_few_bits_are_counted_and_loaded() {
    let count = "%0:_(<8 x s8>) = COPY $d0\n%1:_(<8 x s2>) = G_TRUNC %0\n%2:_(<8 x s2>) = G_CTLZ %1
        %3:_(<8 x s8>) = G_ZEXT %2\n$d0 = COPY %3";
    assert_eq!(result("aarch64", count, "$d0=0x0302010003020100"), "$d0 = 0x10200000102");
    let load = "%0:_(p0) = COPY $x0\n%1:_(<8 x s1>) = G_LOAD %0 :: (load (<8 x s1>))
        %2:_(<8 x s8>) = G_ZEXT %1\n$d0 = COPY %2";
    assert_eq!(result("aarch64", load, "$x0=0x100 p0[0x100]=0x05"), "$d0 = 0x10001");
}

#[test]
fn a_wide_extending_load_takes_whole_words() {
    let body = "%0:_(p0) = COPY $x10\n%1:_(s128) = G_ZEXTLOAD %0 :: (load (s64))
        %2:_(s32), %3:_(s32), %4:_(s32), %5:_(s32) = G_UNMERGE_VALUES %1
        $x10 = COPY %2\n$x11 = COPY %3\n$x12 = COPY %4\n$x13 = COPY %5";
    let words = result("riscv32", body, "$x10=0x100 p0[0x100]=0x01 p0[0x104]=0x02");
    assert_eq!(words, "$x10 = 0x1, $x11 = 0x2, $x12 = 0x0, $x13 = 0x0");
}

#[test]
fn a_shuffle_copies_one_lane_to_all() {
    let body = "%0:_(<4 x s32>) = COPY $xmm0
        %1:_(<4 x s32>) = G_SHUFFLE_VECTOR %0, %0, shufflemask(2, 2, 2, 2)\n$xmm0 = COPY %1";
    // What it writes to its stack temporary follows.
    let written = result("x86_64", body, "$xmm0=0xd0000000c0000000b0000000a");
    assert_eq!(written.split(", ").next(), Some("$xmm0 = 0xc0000000c0000000c0000000c"));
}

#[test]
fn widening_counts_and_adds_only_the_narrow_bits() {
    let narrow = |bits: u32, operation: &str, inputs: &str| {
        let body = format!(
            "%0:_(s32) = COPY $vgpr0\n%1:_(s32) = COPY $vgpr1\n%2:_(s{bits}) = G_TRUNC %0\n%3:_(s{bits}) = G_TRUNC %1
             %4:_(s{bits}) = {operation}\n%5:_(s32) = G_ZEXT %4\n$vgpr0 = COPY %5"
        );
        result("amdgcn gfx900", &body, inputs)
    };
    assert_eq!(narrow(11, "G_CTLZ_ZERO_UNDEF %2", "$vgpr0=0xfffff810"), "$vgpr0 = 0x6");
    assert_eq!(narrow(7, "nuw nsw G_ADD %2, %3", "$vgpr0=0x8001 $vgpr1=0x8002"), "$vgpr0 = 0x3");
}

#[test]
fn a_reduction_of_three_floats_finds_the_largest() {
    let body = "%0:_(<3 x s32>) = COPY $vgpr0_vgpr1_vgpr2\n%1:_(s32) = G_VECREDUCE_FMAX %0\n$vgpr0 = COPY %1";
    let inputs = "$vgpr0_vgpr1_vgpr2=0xc000000040e000003f800000";
    assert_eq!(result("amdgcn gfx942", body, inputs), "$vgpr0 = 0x40e00000");
}

#[test]
fn a_byte_is_not_loaded_by_a_scalar_instruction_that_the_chip_lacks() {
    let body = "%0:_(<4 x s32>) = COPY $sgpr0_sgpr1_sgpr2_sgpr3\n%1:_(s32) = COPY $sgpr4
        %2:_(s8) = G_INTRINSIC intrinsic(@llvm.amdgcn.s.buffer.load), %0, %1, 0\nS_ENDPGM 0, implicit %2";
    let command = gisel().args(["legalize", "-", "--triple", "amdgcn", "--cpu", "gfx1030"]).stdin(file_of(body));
    let (status, _, errors) = outcome(command);
    assert_eq!(status, 1);
    assert!(errors.contains("no scalar load of less than a word"), "{errors}");
}

#[test]
fn an_expansion_does_not_read_undefined_bits_twice() {
    let body = "%0:_(s32) = COPY $vgpr0\n%1:_(s32) = COPY $vgpr1\n%2:_(s96) = G_ANYEXT %0
        %3:_(s96) = G_USHLSAT %2, %1\n%4:_(s32) = G_TRUNC %3\n$vgpr0 = COPY %4";
    assert_eq!(result("amdgcn gfx900", body, "$vgpr0=4 $vgpr1=0"), "$vgpr0 = 0x4");
}
