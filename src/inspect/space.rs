//! The queries and the CPUs over which a table is surveyed. `docs/commands.md` states the same space.

use std::sync::Arc;

use hashbrown::HashMap;

use super::type_count;
use crate::mir::Opcode::{self, *};
use crate::mir::{Ordering, Predicate, Slot, Traits, Type};
use crate::rules::{Access, Action, Query, Subtarget, Table, TargetError, TargetOptions};

const SCALAR_BITS: [u32; 11] = [1, 7, 8, 16, 24, 32, 48, 64, 96, 128, 256];
const FLOAT_BITS: [u32; 4] = [16, 32, 64, 128];
const LANES: [u32; 4] = [2, 3, 4, 8];
const LANE_BITS: [u32; 5] = [1, 8, 16, 32, 64];
const ALIGN_BYTES: [u32; 4] = [1, 2, 4, 16];

/// CPUs that no rule tells apart.
pub struct Family {
    /// Their names, after the architecture's if the table has several.
    pub names: Vec<String>,
    /// One of them.
    pub subtarget: Arc<Subtarget>,
}

/// Every CPU of a table under every architecture, each with its default features.
pub fn families(table: &Arc<Table>) -> Result<Vec<Family>, TargetError> {
    let mut triples: Vec<&str> = table.triples().filter(|triple| !triple.contains(['*', '-'])).collect();
    let mut cpus: Vec<&str> = table.cpus().collect();
    triples.extend(triples.is_empty().then_some(""));
    cpus.extend(cpus.is_empty().then_some("generic"));
    let tested = table.tested_features();
    let (mut families, mut known) = (Vec::<Family>::new(), HashMap::new());
    for (triple, cpu) in triples.iter().flat_map(|&triple| cpus.iter().map(move |&cpu| (triple, cpu))) {
        let options = TargetOptions { triple: triple.into(), cpu: cpu.into(), ..TargetOptions::default() };
        let subtarget = Arc::new(Subtarget::new(table.clone(), &options)?);
        let features: Vec<bool> = tested.iter().map(|feature| subtarget.has_feature(feature)).collect();
        let index = *known.entry((features, subtarget.pointer(0))).or_insert(families.len());
        families.extend((index == families.len()).then(|| Family { names: Vec::new(), subtarget }));
        families[index].names.push(if triples.len() > 1 { format!("{triple} {cpu}") } else { cpu.to_owned() });
    }
    Ok(families)
}

/// What stands at a type index.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Integers or pointers, alone or in vectors.
    Data,
    Integer,
    Float,
    /// A pointer, or a vector of them.
    Address,
    Pointer,
    /// `s1` for each lane, or `s32`.
    Condition,
    /// An amount, index or length, for each lane: of 32 or 64 bits, or of type 0.
    Count,
}

fn role(opcode: Opcode, index: usize) -> Role {
    match (opcode, index) {
        (G_ICMP | G_FCMP | G_IS_FPCLASS | G_BRCOND, 0) | (G_SELECT | G_ATOMIC_CMPXCHG_WITH_SUCCESS, 1) => {
            Role::Condition
        }
        (G_UADDO | G_SADDO | G_USUBO | G_SSUBO | G_UMULO | G_SMULO | G_VECTOR_COMPRESS, 1) => Role::Condition,
        (G_UADDE | G_SADDE | G_USUBE | G_SSUBE, 1) => Role::Condition,
        (G_SHL | G_LSHR | G_ASHR | G_ROTL | G_ROTR | G_USHLSAT | G_SSHLSAT | G_FSHL | G_FSHR | G_SBFX | G_UBFX, 1) => {
            Role::Count
        }
        (G_INDEXED_LOAD | G_INDEXED_SEXTLOAD | G_INDEXED_ZEXTLOAD | G_INDEXED_STORE, 2) => Role::Count,
        (G_INDEXED_STORE, 0) => Role::Pointer,
        (G_INDEXED_STORE, 1) => Role::Integer,
        (G_PTR_ADD | G_PTRMASK | G_FPOWI | G_FLDEXP | G_STRICT_FLDEXP | G_FFREXP | G_DYN_STACKALLOC, 1) => Role::Count,
        (G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT, 2) | (G_INTTOPTR, 1) => Role::Count,
        (G_SCMP | G_UCMP | G_PTRTOINT | G_CTPOP | G_CTLZ | G_CTTZ | G_CTLZ_ZERO_UNDEF | G_CTTZ_ZERO_UNDEF, 0) => {
            Role::Count
        }
        (G_LROUND | G_LLROUND | G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT, 0) => Role::Count,
        (G_PTR_ADD | G_PTRMASK | G_INTTOPTR, 0) | (G_PTRTOINT, 1) | (G_ADDRSPACE_CAST, _) => Role::Address,
        (G_DYN_STACKALLOC | G_STACKSAVE | G_STACKRESTORE, 0) | (G_ATOMIC_CMPXCHG_WITH_SUCCESS, 2) => Role::Pointer,
        (_, 1) if opcode.is(Traits::MEMORY) => Role::Pointer,
        (G_SITOFP | G_UITOFP, 1) | (G_FPTOSI | G_FPTOUI | G_FPTOSI_SAT | G_FPTOUI_SAT, 0) => Role::Integer,
        (G_LOAD | G_STORE | G_SELECT | G_PHI | G_FREEZE | G_IMPLICIT_DEF | G_CONSTANT | G_ICMP, _) => Role::Data,
        (G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT | G_BUILD_VECTOR, _) => Role::Data,
        _ if opcode.is(Traits::FLOAT) || opcode == G_FCONSTANT => Role::Float,
        _ => Role::Integer,
    }
}

fn types_for(role: Role, subtarget: &Subtarget) -> Vec<Type> {
    let shaped = |scalars: &[u32], lanes: &[u32]| -> Vec<Type> {
        let vectors = lanes.iter().flat_map(|&bits| LANES.map(|count| Type::vector(count, Type::scalar(bits))));
        scalars.iter().copied().map(Type::scalar).chain(vectors).collect()
    };
    let mut spaces: Vec<u32> = subtarget.table().address_spaces().chain([0]).collect();
    spaces.sort_unstable();
    spaces.dedup();
    let pointers = spaces.into_iter().map(|space| subtarget.pointer(space));
    let addresses = pointers.clone().chain([Type::vector(2, subtarget.pointer(0))]);
    match role {
        Role::Data => {
            shaped(&SCALAR_BITS, &LANE_BITS).into_iter().chain([Type::scalar(416)]).chain(addresses).collect()
        }
        Role::Integer => shaped(&SCALAR_BITS, &LANE_BITS),
        Role::Float => {
            let has_it = |ty: &Type| matches!(subtarget.decide(&Query::new(G_FADD, &[*ty])).action, Action::Legal);
            shaped(&FLOAT_BITS, &FLOAT_BITS[..3]).into_iter().chain(Some(Type::scalar(80)).filter(has_it)).collect()
        }
        Role::Address => addresses.collect(),
        Role::Pointer => pointers.collect(),
        Role::Condition => shaped(&[1, 32], &[1]),
        Role::Count => shaped(&[32, 64], &[32, 64]),
    }
}

/// The queries of an opcode, some of which no valid instruction asks.
pub fn queries(opcode: Opcode, subtarget: &Subtarget) -> Vec<Query> {
    // Their results depend on the values of their operands, or on the function's frame.
    if matches!(opcode, G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE | G_MEMSET | G_BZERO | G_PREFETCH | G_VASTART | G_VAARG)
    {
        return Vec::new();
    }
    let mut tuples = vec![Vec::<Type>::new()];
    for index in 0..type_count(opcode) {
        let (role, mut longer) = (role(opcode, index), Vec::new());
        let choices = types_for(role, subtarget);
        for tuple in tuples {
            let own = tuple
                .first()
                .copied()
                .filter(|ty| role == Role::Count && ty.address_space().is_none() && !choices.contains(ty));
            let own = own.filter(|_| !opcode.is(Traits::FLOAT));
            let fits = |ty: &Type| goes_with(opcode, &tuple, *ty);
            longer.extend(choices.iter().copied().chain(own).filter(fits).map(|ty| [&tuple[..], &[ty]].concat()));
        }
        tuples = longer;
    }
    tuples.iter().flat_map(|types| variants(Query::new(opcode, types))).collect()
}

/// Rules out early most of the types that validation would.
fn goes_with(opcode: Opcode, earlier: &[Type], ty: Type) -> bool {
    match (opcode, earlier) {
        (_, [_, _]) if opcode.name().starts_with("G_INDEXED") => ty == Type::S64,
        (G_SELECT, [_]) if ty.is_scalar() => true,
        (G_EXTRACT_VECTOR_ELT, [first]) => ty.is_vector() && ty.element() == *first,
        (G_INSERT_VECTOR_ELT | G_BUILD_VECTOR, [first]) => first.is_vector() && first.element() == ty,
        (G_SHUFFLE_VECTOR | G_CONCAT_VECTORS, [first]) => {
            ty.is_vector() && first.is_vector() && ty.element() == first.element()
        }
        (G_VECREDUCE_SEQ_FADD | G_VECREDUCE_SEQ_FMUL, [first]) => ty == *first,
        (_, [first, ..]) if opcode.name().starts_with("G_VECREDUCE") => ty.is_vector() && ty.element() == *first,
        (_, [first]) if opcode.is(Traits::LANEWISE) => ty.lanes() == first.lanes(),
        (_, []) if opcode.name().starts_with("G_ATOMIC") => {
            (8..=128).contains(&ty.bits()) && ty.bits().is_power_of_two() && ty.lanes() <= 2
        }
        _ => true,
    }
}

/// A query with each predicate, immediate or access that is tried.
fn variants(query: Query) -> Vec<Query> {
    let (opcode, ty) = (query.opcode, query.types[usize::from(query.opcode == G_INDEXED_STORE)]);
    let access = |ty, align_bytes: u32, is_atomic: bool| Access {
        ty,
        log2_align_bytes: align_bytes.ilog2() as u8,
        is_atomic,
        ordering: is_atomic.then_some(Ordering::Monotonic),
        is_volatile: false,
    };
    let aligned = |ty: Type| ALIGN_BYTES.iter().rev().map(move |&align| access(ty, align, false));
    let narrow =
        [8, 16, 24, 32].map(Type::scalar).into_iter().filter(|memory| ty.is_scalar() && memory.bits() < ty.bits());
    let accesses: Vec<Access> = match opcode {
        G_LOAD | G_STORE => {
            [ty].into_iter().chain(narrow.filter(|_| ty.bits().is_power_of_two())).flat_map(aligned).collect()
        }
        G_SEXTLOAD | G_ZEXTLOAD | G_INDEXED_SEXTLOAD | G_INDEXED_ZEXTLOAD => narrow.flat_map(aligned).collect(),
        _ if opcode.is(Traits::MEMORY) => {
            vec![access(ty, ty.bytes().next_power_of_two(), opcode.name().starts_with("G_ATOMIC"))]
        }
        _ => vec![Access::default()],
    };
    let predicates: &[Option<Predicate>] = match opcode {
        G_ICMP => &[Some(Predicate::Slt), Some(Predicate::Eq), Some(Predicate::Uge)],
        G_FCMP => &[Some(Predicate::FOlt), Some(Predicate::FUeq)],
        _ => &[None],
    };
    let immediates: &[i64] = match opcode {
        G_SEXT_INREG => &[8, 1, i64::from(ty.element_bits()) - 3],
        G_IS_FPCLASS => &[0x263],
        G_EXTRACT | G_INSERT => &[0, 16],
        G_EXTRACT_SUBVECTOR | G_INSERT_SUBVECTOR => &[0],
        _ => &[opcode.signature().uses.contains(&Slot::Imm).into()],
    };
    let mut all = Vec::new();
    for access in accesses {
        for &predicate in predicates {
            for &immediate in immediates {
                all.push(Query { access, predicate, immediate, ..query });
            }
        }
    }
    all
}
