//! Covering the legal queries of an opcode with few rules.
//!
//! A rule is a box: a set of values for each thing that a query holds. It starts as one legal query, and grows along
//! each axis in turn for as long as it takes in no query that is known to be illegal.

use std::cmp::Reverse;

use crate::mir::{Opcode, Predicate, Type};
use crate::rules::Query;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Value {
    Type(Type),
    /// The size of an access; `None` if it is that of type 0.
    Size(Option<u32>),
    Atomic(bool),
    Predicate(Option<Predicate>),
    Immediate(i64),
}

const AXES: usize = 7;
/// Alignments in bits, from the loosest. `None` is that of the access's own size.
const ALIGNMENTS: [Option<u32>; 5] = [Some(8), Some(16), Some(32), None, Some(128)];

fn coordinates(query: &Query) -> [Value; AXES] {
    let ([first, second, third], access) = (query.types.map(Value::Type), query.access);
    let size = Some(access.ty.bits()).filter(|_| access.ty != query.types[0]);
    let (predicate, immediate) = (Value::Predicate(query.predicate), Value::Immediate(query.immediate));
    [first, second, third, Value::Size(size), Value::Atomic(access.is_atomic), predicate, immediate]
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Extent {
    Any,
    Scalars,
    Listed(Vec<Value>),
}

impl Extent {
    fn contains(&self, value: Value) -> bool {
        match self {
            Extent::Any => true,
            Extent::Scalars => matches!(value, Value::Type(ty) if ty.is_scalar()),
            Extent::Listed(values) => values.contains(&value),
        }
    }
}

#[derive(Clone, Debug)]
struct Region {
    extents: [Extent; AXES],
    alignment: Option<u32>,
}

impl Region {
    fn contains(&self, query: &Query) -> bool {
        let least = self.alignment.unwrap_or(query.access.ty.bits());
        8 << query.access.log2_align_bytes >= least
            && self.extents.iter().zip(coordinates(query)).all(|(extent, value)| extent.contains(value))
    }

    fn with(&self, axis: usize, extent: Extent) -> Region {
        let mut region = self.clone();
        region.extents[axis] = extent;
        region
    }
}

/// Rules that call every query of `wanted` legal, and none of `illegal`.
pub fn cover(wanted: &[Query], illegal: &[Query]) -> Vec<String> {
    let (mut open, mut rules) = (wanted.to_vec(), Vec::new());
    open.sort_by_key(|query| (Reverse(query.access.log2_align_bytes), query.access.is_atomic));
    let mut pairs = Vec::new();
    while let Some(&seed) = open.first() {
        let region = grow(&seed, &open, wanted, illegal);
        let covered: Vec<Query> = open.extract_if(.., |query| region.contains(query)).collect();
        match (conditions(&region), listed_types(&region, &seed)) {
            (conditions, _) if conditions.is_empty() => rules.push("legal()".to_owned()),
            (conditions, Some(lists)) if conditions.len() == lists.len() => {
                let tuples = distinct(covered.iter().map(|query| tuple(&query.types[..lists.len()])));
                if tuples.len() <= lists.iter().map(Vec::len).sum::<usize>() + 1 {
                    pairs.extend(tuples);
                } else {
                    rules.push(format!("legalForCartesianProduct({})", joined(lists.iter().map(|it| list(it)))));
                }
            }
            (conditions, _) => rules.push(format!("legalIf({})", conditions.join(" and "))),
        }
    }
    let per_line = (90 / pairs.iter().map(|pair| pair.len() + 2).max().unwrap_or(1)).max(1);
    pairs.chunks(per_line).map(|line| format!("legalFor({})", line.join(", "))).chain(rules).collect()
}

fn grow(seed: &Query, open: &[Query], wanted: &[Query], illegal: &[Query]) -> Region {
    let extents = coordinates(seed).map(|value| Extent::Listed(vec![value]));
    let fits = |region: &Region| region.contains(seed) && !illegal.iter().any(|query| region.contains(query));
    let aligned = |region: &Region, alignment| Region { alignment, ..region.clone() };
    let mut region = Region { extents, alignment: Some(8 << seed.access.log2_align_bytes) };
    let loosest = |region: Region| ALIGNMENTS.iter().map(|&it| aligned(&region, it)).find(fits).unwrap_or(region);
    region = Some(aligned(&region, None)).filter(fits).unwrap_or(region);
    for axis in (0..AXES).rev() {
        // A whole class of types is legal only on the evidence of several that no machine has.
        let odd_ones = |region: &Region, are_vectors: bool| {
            let is_odd = |ty: &Type| ty.is_vector() == are_vectors && !ty.bits().is_power_of_two();
            distinct(wanted.iter().filter(|it| region.contains(it)).map(|it| it.types[axis]).filter(is_odd)).len()
        };
        let (any, scalars) = (region.with(axis, Extent::Any), region.with(axis, Extent::Scalars));
        let is_type = axis < Opcode::MAX_TYPES && !seed.types[axis].is_none();
        if fits(&any) && (!is_type || odd_ones(&any, false) > 2 && odd_ones(&any, true) > 2) {
            region = any;
        } else if is_type && fits(&scalars) && odd_ones(&scalars, false) > 2 {
            region = scalars;
        } else {
            let mut values = vec![coordinates(seed)[axis]];
            for value in distinct(open.iter().filter(|it| any.contains(it)).map(|query| coordinates(query)[axis])) {
                let longer = [&values[..], &[value]].concat();
                if !values.contains(&value) && fits(&region.with(axis, Extent::Listed(longer.clone()))) {
                    values = longer;
                }
            }
            region.extents[axis] = Extent::Listed(values);
        }
    }
    // Where it holds no extending access, none is known to be legal.
    let sizes = distinct(wanted.iter().filter(|it| region.contains(it)).map(|query| coordinates(query)[3]));
    if matches!(seed.opcode, Opcode::G_LOAD | Opcode::G_STORE | Opcode::G_SEXTLOAD | Opcode::G_ZEXTLOAD) {
        region.extents[3] = Extent::Listed(sizes);
    }
    loosest(region)
}

fn listed_types(region: &Region, seed: &Query) -> Option<Vec<Vec<Value>>> {
    let count = seed.types.iter().filter(|ty| !ty.is_none()).count();
    let listed = |extent: &Extent| if let Extent::Listed(values) = extent { Some(values.clone()) } else { None };
    region.extents[..count].iter().map(listed).collect()
}

fn conditions(region: &Region) -> Vec<String> {
    let names = ["type(0)", "type(1)", "type(2)", "memBits", "isAtomic", "predicate", "immediate"];
    let condition = |(axis, extent): (usize, &Extent)| match extent {
        Extent::Any => None,
        Extent::Scalars => Some(format!("isScalar({axis})")),
        Extent::Listed(values) => Some(match values[..] {
            [Value::Atomic(is_atomic)] => (if is_atomic { "isAtomic" } else { "not isAtomic" }).to_owned(),
            [value] => format!("{} == {value}", names[axis]),
            _ => format!("{} in {}", names[axis], list(values)),
        }),
    };
    let alignment = match region.alignment {
        Some(8) => None,
        Some(bits) => Some(format!("alignBits >= {bits}")),
        None => Some("alignBits >= memBits".to_owned()),
    };
    region.extents.iter().enumerate().filter_map(condition).chain(alignment).collect()
}

impl std::fmt::Display for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Value::Type(ty) => write!(out, "{ty}"),
            Value::Size(Some(bits)) => write!(out, "{bits}"),
            Value::Size(None) => out.write_str("bits(0)"),
            Value::Atomic(is_atomic) => write!(out, "{is_atomic}"),
            Value::Predicate(predicate) => out.write_str(predicate.map_or("", |it| it.name())),
            Value::Immediate(value) => write!(out, "{value}"),
        }
    }
}

fn distinct<T: PartialEq>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut all = Vec::new();
    for value in values {
        if !all.contains(&value) {
            all.push(value);
        }
    }
    all
}

fn joined(entries: impl Iterator<Item = impl ToString>) -> String {
    entries.map(|entry| entry.to_string()).collect::<Vec<_>>().join(", ")
}

/// `[a, b]`
pub fn list(entries: &[impl std::fmt::Display]) -> String {
    format!("[{}]", joined(entries.iter()))
}

fn tuple(types: &[Type]) -> String {
    if let [ty] = types { ty.to_string() } else { list(types) }
}
