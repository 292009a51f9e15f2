//! Values for a function's inputs: given ones, and made-up ones that favour the edges.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::str::FromStr;

use super::terms::evaluate::{Bits, World};
use super::terms::float::Format;
use super::terms::graph::Input;
use crate::mir::{Function, Int, Operand, Traits, low_ones, wrap_unsigned};

/// A hash that is the same in every run.
pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// One input and its value, written `$vgpr0=0x8001`, `@global=0x1000` or `p1[0x1000]=0x2a`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    /// A physical register with its `$`, or the address of a global or stack object.
    Named(String, Int),
    /// Bytes from an address up. They are written as one little-endian number.
    Memory {
        /// The address space.
        address_space: u32,
        /// The first address.
        address: Int,
        /// The bytes.
        bytes: Vec<u8>,
    },
}

fn parse_number(text: &str) -> Result<Int, String> {
    Int::from_str_with_radix_prefix(text.trim())
        .map(|(value, _)| value)
        .map_err(|_| format!("`{text}` is not a number"))
}

impl FromStr for Setting {
    type Err = String;

    fn from_str(text: &str) -> Result<Setting, String> {
        let usage = || "expected `$register=NUMBER`, `@global=ADDRESS` or `pN[ADDRESS]=0xBYTES`".to_owned();
        let (name, digits) =
            text.rsplit_once('=').map(|(name, digits)| (name.trim(), digits.trim())).ok_or_else(usage)?;
        let value = parse_number(digits)?;
        if name.starts_with(['$', '@', '%']) {
            return Ok(Setting::Named(name.to_owned(), value));
        }
        let (space, address) =
            name.strip_prefix('p').and_then(|rest| rest.strip_suffix(']')?.split_once('[')).ok_or_else(usage)?;
        let count =
            digits.strip_prefix("0x").ok_or("give bytes in hexadecimal, two digits for each")?.len().div_ceil(2);
        let bytes = (0..count).map(|index| byte_of(&value, index)).collect();
        Ok(Setting::Memory {
            address_space: space.parse().map_err(|_| usage())?,
            address: parse_number(address)?,
            bytes,
        })
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Setting::Named(name, value) => write!(out, "{name}={value:#x}"),
            Setting::Memory { address_space, address, bytes } => {
                write!(out, "p{address_space}[{address:#x}]=0x")?;
                bytes.iter().rev().try_for_each(|byte| write!(out, "{byte:02x}"))
            }
        }
    }
}

fn byte_of(value: &Int, index: usize) -> u8 {
    u8::try_from(wrap_unsigned(&(value >> (8 * index)), 8)).unwrap_or(0)
}

/// Values for inputs. Registers and memory that it does not mention hold zero.
#[derive(Clone, Debug, Default)]
pub struct Assignment {
    named: BTreeMap<String, Int>,
    memory: BTreeMap<(u32, Int), u8>,
    garbage: BTreeMap<(Input, u32), Int>,
}

impl FromIterator<Setting> for Assignment {
    fn from_iter<Settings: IntoIterator<Item = Setting>>(settings: Settings) -> Assignment {
        let mut assignment = Assignment::default();
        for setting in settings {
            match setting {
                Setting::Named(name, value) => _ = assignment.named.insert(name, value),
                Setting::Memory { address_space, address, bytes } => {
                    let place = |index: usize| (address_space, &address + index);
                    assignment.memory.extend(bytes.into_iter().enumerate().map(|(index, byte)| (place(index), byte)));
                }
            }
        }
        assignment
    }
}

impl Assignment {
    /// What it mentions, with neighbouring bytes joined.
    pub fn settings(&self) -> Vec<Setting> {
        let mut settings: Vec<_> =
            self.named.iter().map(|(name, value)| Setting::Named(name.clone(), value.clone())).collect();
        for ((space, at), &byte) in
            self.memory.iter().filter(|((space, _), _)| *space <= crate::mir::Type::MAX_ADDRESS_SPACE)
        {
            match settings.last_mut() {
                Some(Setting::Memory { address_space, address, bytes })
                    if address_space == space && &*address + bytes.len() == *at =>
                {
                    bytes.push(byte);
                }
                _ => settings.push(Setting::Memory { address_space: *space, address: at.clone(), bytes: vec![byte] }),
            }
        }
        settings
    }

    pub(super) fn set_input(&mut self, input: &Input, bits: u32, value: &Int) {
        match input {
            Input::Register(name, offset) => {
                *self.named.entry(format!("${name}")).or_default() |= value << *offset as usize
            }
            Input::Symbol(name) => _ = self.named.insert(name.clone(), value.clone()),
            Input::Choice(_) | Input::UnsettledChoice(_) | Input::Garbage(..) => {
                _ = self.garbage.insert((input.clone(), bits), value.clone())
            }
        }
    }

    pub(super) fn set_byte(&mut self, address_space: u32, address: &Int, value: &Int) {
        self.memory.insert((address_space, address.clone()), byte_of(value, 0));
    }

    pub(super) fn mentions(&self, name: &str) -> bool {
        self.named.contains_key(name)
    }
}

impl World for Assignment {
    fn input(&self, input: &Input, bits: u32) -> Int {
        match input {
            Input::Register(name, offset) => {
                self.named.get(&format!("${name}")).map_or(Int::ZERO, |it| it >> *offset as usize)
            }
            // Objects that have been given no address lie apart.
            Input::Symbol(name) => self.named.get(name).cloned().unwrap_or_else(|| (hash(name) & 0x7FFF_0000).into()),
            Input::Choice(_) | Input::UnsettledChoice(_) | Input::Garbage(..) => {
                self.garbage.get(&(input.clone(), bits)).cloned().unwrap_or_default()
            }
        }
    }

    fn byte(&self, address_space: u32, address: &Int) -> u8 {
        self.memory.get(&(address_space, address.clone())).copied().unwrap_or(0)
    }

    fn guess(&self, _: &str, _: &[&Bits], _: u32) -> Int {
        Int::ZERO
    }
}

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

    fn byte(&self, address_space: u32, address: &Int) -> u8 {
        let index = usize::try_from(wrap_unsigned(address, 3)).unwrap_or(0);
        byte_of(&self.value((address_space, address >> 3), 64), index)
    }

    fn guess(&self, name: &str, arguments: &[&Bits], bits: u32) -> Int {
        self.value((name, arguments.iter().map(|argument| &argument.value).collect::<Vec<_>>()), bits)
    }
}
