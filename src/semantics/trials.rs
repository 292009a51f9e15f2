//! Made-up values for a function's inputs, which favour the edges.

use std::hash::Hash;

use super::inputs::{byte_of, hash};
use super::terms::float::Format;
use super::terms::{Bits, Graph, Input, Op, Source, SourceKind, World};
use crate::mir::{Function, Int, Operand, Traits, low_ones, wrap_unsigned};

/// SplitMix64.
struct Dice(u64);

impl Dice {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.next() % limit as u64) as usize
    }

    fn bits(&mut self, bits: u32) -> Int {
        wrap_unsigned(&(0..bits.div_ceil(64)).fold(Int::ZERO, |high, _| high << 64 | Int::from(self.next())), bits)
    }
}

/// What a function suggests trying.
pub struct Hints {
    /// The widths of its lanes.
    widths: Vec<u32>,
    formats: Vec<Format>,
    /// Its constants and widths.
    numbers: Vec<Int>,
}

impl Hints {
    pub fn of(functions: [&Function; 2]) -> Hints {
        let (mut widths, mut formats, mut numbers) = (vec![32], Vec::new(), Vec::new());
        for inst in functions[0].instructions() {
            let data = &functions[0].insts[inst];
            for bits in functions[0]
                .operands(inst)
                .iter()
                .filter_map(Operand::reg)
                .map(|reg| functions[0].ty(reg).element_bits())
            {
                widths.extend(Some(bits).filter(|&bits| bits > 0));
                let format = Format::of(bits, data.flags.contains(crate::mir::Flags::BFLOAT));
                formats.extend(format.filter(|format| data.opcode.is(Traits::FLOAT) && !formats.contains(format)));
            }
        }
        widths.sort_unstable();
        widths.dedup();
        for function in functions {
            numbers.extend(function.instructions().filter_map(|inst| function.constant(*function.uses(inst).first()?)));
        }
        numbers.extend(widths.iter().map(|&bits| Int::from(bits)));
        numbers.sort_unstable();
        numbers.dedup();
        Hints { widths, formats, numbers }
    }

    pub fn of_graph(graph: &Graph) -> Hints {
        let (mut widths, mut formats, mut numbers) = (Vec::new(), Vec::new(), vec![Int::ZERO]);
        for node in graph.nodes.values() {
            match &node.op {
                Op::Const(value) => numbers.push(value.clone()),
                Op::Float(float) if !formats.contains(&float.format) => formats.push(float.format),
                op if op.is_uninterpreted() && node.bits > 1 => widths.push(node.bits),
                _ => {}
            }
        }
        widths.extend(formats.iter().map(|format| format.bits()));
        widths.extend(widths.is_empty().then_some(1));
        widths.sort_unstable();
        widths.dedup();
        Hints { widths, formats, numbers }
    }
}

/// One made-up input. Its values are a function of the seed.
pub struct Trial<'a> {
    hints: &'a Hints,
    seed: u64,
    /// Bits of inputs that count through all their values from seed to seed.
    counted: &'a [(Input, Vec<u32>)],
}

/// The kinds of value. The first trials each keep to one, so that all lanes of a vector are in range together.
const STYLES: usize = 12;

impl<'a> Trial<'a> {
    pub fn new(hints: &'a Hints, seed: u64, counted: &'a [(Input, Vec<u32>)]) -> Trial<'a> {
        Trial { hints, seed, counted }
    }

    /// One trial in four has some poison among its inputs.
    fn is_poison(&self, key: impl Hash) -> bool {
        self.seed % 4 == 3 && hash((self.seed, key)).is_multiple_of(4)
    }

    /// Lanes of one width, so that each is an edge case of a type that the function uses.
    fn value(&self, key: impl Hash, bits: u32) -> Int {
        let (mut common, mut dice) = (Dice(self.seed), Dice(hash((self.seed, key))));
        let widths = &self.hints.widths;
        let (common_width, common_style, habit) =
            (widths[common.below(widths.len())], common.below(STYLES), common.below(8));
        let width = if habit < 6 { common_width } else { widths[dice.below(widths.len())] }.min(bits);
        let own_style = dice.below(STYLES);
        let lane = |high: Int, _| {
            let style = match habit {
                0 => common_style,
                1..4 => own_style,
                _ => dice.below(STYLES),
            };
            // Now and then a lane is the same in every input, so that values are equal.
            let mut twin = Dice(self.seed ^ 1 << 63);
            let lane = if habit == 5 && dice.below(4) > 0 {
                self.lane(common_style, width, &mut twin)
            } else {
                self.lane(style, width, &mut dice)
            };
            high << width as usize | wrap_unsigned(&lane, width)
        };
        (0..bits.div_ceil(width)).fold(Int::ZERO, lane)
    }

    fn lane(&self, style: usize, bits: u32, dice: &mut Dice) -> Int {
        let nudge = Int::from([0, 0, 1, -1][dice.below(4)]);
        match (style, self.hints.formats.iter().find(|format| format.bits() == bits)) {
            (0, _) => dice.below(2).into(),
            (1, _) => dice.below(8).into(),
            (2, _) => dice.below(bits as usize).into(),
            (3, _) => &self.hints.numbers[dice.below(self.hints.numbers.len())] + nudge,
            (4, _) => dice.bits(bits),
            (_, Some(&format)) => float(format, dice),
            (5, _) => Int::from(-1 - dice.below(4) as i64),
            (6, _) => (Int::ONE << (bits - 1) as usize) + nudge,
            (7, _) => ((Int::ONE << dice.below(bits as usize)) + nudge) * [1, -1][dice.below(2)],
            (8, _) => dice.bits(bits) >> dice.below(bits as usize),
            (9, _) => (0..bits.div_ceil(8))
                .fold(Int::ZERO, |high, _| high << 8 | Int::from([0, 0, 0xFF, 0xFF, 0x80, 0x7F, 1][dice.below(7)])),
            _ => dice.bits(bits),
        }
    }
}

/// Zeros, denormals, infinities, NaNs, and numbers with few bits, which round to ties.
fn float(format: Format, dice: &mut Dice) -> Int {
    let (fraction_bits, top) = (format.fraction_bits(), (1usize << format.exponent_bits()) - 1);
    let exponent = match dice.below(10) {
        0 | 1 => 0,
        2 => top,
        3 => [1, top - 1][dice.below(2)],
        4 => dice.below(top),
        5 | 6 => (top / 2 + dice.below(66)).min(top),
        _ => top / 2 - 2 + dice.below(6),
    };
    let fraction = match dice.below(8) {
        0 => Int::ZERO,
        1 => Int::ONE,
        2 => low_ones(fraction_bits),
        3 | 4 => dice.bits(2) << (fraction_bits - 2) as usize,
        5 => dice.bits(fraction_bits) << dice.below(fraction_bits as usize),
        _ => dice.bits(fraction_bits),
    };
    let integer_bit = Int::from(exponent > 0 && format.exponent_offset() > fraction_bits) << fraction_bits as usize;
    Int::from(dice.below(2) * (top + 1) + exponent) << format.exponent_offset() as usize
        | integer_bit
        | wrap_unsigned(&fraction, fraction_bits)
}

impl World for Trial<'_> {
    fn input(&self, input: &Input, bits: u32) -> Int {
        let mut value = match input {
            Input::Symbol(_) => Dice(hash((self.seed, input))).bits(bits) << 12,
            Input::Poison(_) => self.is_poison(input).into(),
            Input::Witnessed => Int::ONE,
            _ => self.value(input, bits),
        };
        let mut counter = self.seed;
        for (counted, positions) in self.counted {
            for &position in positions {
                if counted == input {
                    value = value & !(Int::ONE << position as usize) | Int::from(counter & 1) << position as usize;
                }
                counter >>= 1;
            }
        }
        value
    }

    fn entry(&self, source: Source, address: &Int) -> u8 {
        match source.kind {
            SourceKind::Poison => return self.is_poison((source, address >> 3)).into(),
            // `run` can show only what happens without it.
            SourceKind::Interference if self.seed % 4 != 2 => return 0,
            _ => {}
        }
        let index = usize::try_from(wrap_unsigned(address, 3)).unwrap_or(0);
        byte_of(&self.value((source, address >> 3), 64), index)
    }

    fn guess(&self, name: &str, arguments: &[&Bits], bits: u32) -> Int {
        self.value((name, arguments.iter().map(|argument| &argument.value).collect::<Vec<_>>()), bits)
    }
}
