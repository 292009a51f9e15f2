//! The types, accesses and immediates at which each opcode is tried. `docs/commands.md` states the same space.

use std::collections::BTreeSet;

use super::{Case, Form, chains, type_count};
use crate::mir::Opcode::{self, *};
use crate::mir::{Ordering, Predicate, Slot, Traits, Type};
use crate::rules::{Access, Action, Query, Subtarget};

const SCALAR_BITS: [u32; 11] = [1, 7, 8, 16, 24, 32, 48, 64, 96, 128, 256];
const FLOAT_BITS: [u32; 4] = [16, 32, 64, 128];
const LANE_BITS: [u32; 5] = [1, 8, 16, 32, 64];
const SHORT_LANES: [u32; 4] = [2, 3, 4, 8];
/// Long and scalable vectors go up to this size.
const MOST_VECTOR_BITS: u32 = 512;
const ALIGN_BYTES: [u32; 4] = [16, 4, 2, 1];

/// How much of the space is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breadth {
    /// Single instructions on scalars and on vectors of up to eight lanes.
    Core,
    /// Long and scalable vectors too, constant operands, and chains of two instructions.
    Wide,
}

/// The cases that are tried on one machine.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Space {
    /// A pointer into each address space, the default one first.
    pub pointers: Vec<Type>,
    /// Whether there are floats of 80 bits.
    pub has_extended_floats: bool,
    /// Whether there are scalable vectors.
    pub has_scalable_vectors: bool,
}

impl Space {
    /// The space for the types that a subtarget knows.
    pub fn of(subtarget: &Subtarget) -> Space {
        let spaces: BTreeSet<u32> = subtarget.table().address_spaces().chain([0]).collect();
        let can_add = |opcode, ty| matches!(subtarget.decide(&Query::new(opcode, &[ty])).action, Action::Legal);
        Space {
            pointers: spaces.into_iter().map(|space| subtarget.pointer(space)).collect(),
            has_extended_floats: can_add(G_FADD, Type::scalar(80)),
            has_scalable_vectors: can_add(G_ADD, Type::scalable(4, Type::S32)),
        }
    }

    /// The cases of an opcode, some of which no valid instruction asks.
    pub fn cases(&self, opcode: Opcode, breadth: Breadth) -> Vec<Case> {
        if opcode.is_intrinsic() {
            return Vec::new();
        }
        let queries = self.tuples(opcode, breadth).into_iter().flat_map(|types| variants(Query::new(opcode, &types)));
        let mut cases: Vec<Case> = queries.map(Case::from).collect();
        if breadth == Breadth::Wide {
            let natural = cases.iter().filter(|case| case.is_natural() && case.is_plain());
            let with_constants: Vec<Case> = natural.flat_map(|case| with_constants(case.query)).collect();
            cases.extend(with_constants.into_iter().chain(chains::ending_in(opcode)));
        }
        cases
    }

    fn tuples(&self, opcode: Opcode, breadth: Breadth) -> Vec<Vec<Type>> {
        let mut tuples = vec![Vec::<Type>::new()];
        for index in 0..type_count(opcode) {
            let (role, mut longer) = (role(opcode, index), Vec::new());
            let choices = self.types_for(role, breadth);
            for tuple in tuples {
                let may_repeat = role == Role::Count && !opcode.is(Traits::FLOAT);
                let own =
                    tuple.first().filter(|ty| may_repeat && ty.address_space().is_none() && !choices.contains(ty));
                let fitting = choices.iter().chain(own).filter(|&&ty| goes_with(opcode, &tuple, ty));
                longer.extend(fitting.map(|&ty| [&tuple[..], &[ty]].concat()));
            }
            tuples = longer;
        }
        tuples
    }

    fn types_for(&self, role: Role, breadth: Breadth) -> Vec<Type> {
        let shaped = |scalars: &[u32], lanes: &[u32]| -> Vec<Type> {
            let vectors = lanes.iter().flat_map(|&bits| self.vectors_of(Type::scalar(bits), breadth));
            scalars.iter().copied().map(Type::scalar).chain(vectors).collect()
        };
        let mut addresses = [&self.pointers[..], &[Type::vector(2, self.pointers[0])]].concat();
        if breadth == Breadth::Wide {
            let narrow = self.pointers.iter().find(|pointer| pointer.bits() < self.pointers[0].bits());
            addresses.extend([3, 4].map(|lanes| Type::vector(lanes, self.pointers[0])));
            addresses.extend(narrow.map(|&pointer| Type::vector(2, pointer)));
        }
        let extended = Vec::from_iter(self.has_extended_floats.then_some(Type::scalar(80)));
        match role {
            Role::Data => [shaped(&SCALAR_BITS, &LANE_BITS), vec![Type::scalar(416)], extended, addresses].concat(),
            Role::Integer => shaped(&SCALAR_BITS, &LANE_BITS),
            Role::Byte => vec![Type::S8],
            Role::Float => [shaped(&FLOAT_BITS, &FLOAT_BITS[..3]), extended].concat(),
            Role::Address => addresses,
            Role::Pointer => self.pointers.clone(),
            Role::Condition if breadth == Breadth::Wide => shaped(&[1, 8, 32, 64], &[1]),
            Role::Condition => shaped(&[1, 32], &[1]),
            Role::Count if breadth == Breadth::Wide => shaped(&[8, 32, 64], &[32, 64]),
            Role::Count => shaped(&[32, 64], &[32, 64]),
        }
    }

    fn vectors_of(&self, lane: Type, breadth: Breadth) -> Vec<Type> {
        let mut vectors = Vec::from(SHORT_LANES.map(|lanes| Type::vector(lanes, lane)));
        if breadth == Breadth::Wide {
            let counts = (0..=6).map(|log2| 1 << log2).filter(|lanes| lanes * lane.bits() <= MOST_VECTOR_BITS);
            vectors.extend(counts.clone().filter(|&lanes| lanes > 8).map(|lanes| Type::vector(lanes, lane)));
            vectors.extend((lane == Type::S64).then_some(Type::vector(7, lane)));
            vectors.extend(counts.filter(|_| self.has_scalable_vectors).map(|lanes| Type::scalable(lanes, lane)));
        }
        vectors
    }
}

/// What stands at a type index.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Integers or pointers, alone or in vectors.
    Data,
    Integer,
    Byte,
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
        (G_ICMP | G_FCMP | G_STRICT_FCMP | G_STRICT_FCMPS | G_IS_FPCLASS | G_BRCOND, 0)
        | (G_SELECT | G_ATOMIC_CMPXCHG_WITH_SUCCESS, 1) => Role::Condition,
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
        (
            G_SCMP | G_UCMP | G_PTRTOINT | G_CTPOP | G_CTLS | G_CTLZ | G_CTTZ | G_CTLZ_ZERO_UNDEF | G_CTTZ_ZERO_UNDEF,
            0,
        ) => Role::Count,
        (G_LROUND | G_LLROUND | G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT, 0) => Role::Count,
        (G_PTR_ADD | G_PTRMASK | G_INTTOPTR, 0) | (G_PTRTOINT, 1) | (G_ADDRSPACE_CAST, _) => Role::Address,
        (G_DYN_STACKALLOC | G_STACKSAVE | G_STACKRESTORE, 0) | (G_ATOMIC_CMPXCHG_WITH_SUCCESS, 2) => Role::Pointer,
        (G_FRAME_INDEX | G_GLOBAL_VALUE | G_CONSTANT_POOL | G_BLOCK_ADDR | G_JUMP_TABLE | G_BRINDIRECT | G_BRJT, 0)
        | (G_PREFETCH | G_VASTART | G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE | G_MEMSET | G_MEMSET_INLINE | G_BZERO, 0) => {
            Role::Pointer
        }
        (G_VAARG, 1) => Role::Pointer,
        (G_MEMSET | G_MEMSET_INLINE, 1) => Role::Byte,
        (G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE | G_MEMSET | G_MEMSET_INLINE, 2) | (G_BZERO | G_BRJT, 1) => Role::Count,
        (_, 1) if opcode.is(Traits::MEMORY) => Role::Pointer,
        (G_SITOFP | G_UITOFP, 1) | (G_FPTOSI | G_FPTOUI | G_FPTOSI_SAT | G_FPTOUI_SAT, 0) => Role::Integer,
        (G_LOAD | G_STORE | G_SELECT | G_PHI | G_FREEZE | G_IMPLICIT_DEF | G_CONSTANT | G_ICMP, _) => Role::Data,
        (G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT | G_BUILD_VECTOR, _) => Role::Data,
        _ if opcode.is(Traits::FLOAT) || matches!(opcode, G_FCONSTANT | G_FPEXTLOAD | G_FPTRUNCSTORE) => Role::Float,
        _ => Role::Integer,
    }
}

/// Whether the IR translator makes such instructions.
pub(super) fn is_natural(query: &Query) -> bool {
    let (opcode, [first, second, _]) = (query.opcode, query.types);
    let is_inner = opcode.name().starts_with("G_INDEXED")
        || matches!(opcode, G_ANYEXT | G_MERGE_VALUES | G_UNMERGE_VALUES | G_EXTRACT | G_INSERT | G_BUILD_VECTOR_TRUNC)
        || matches!(opcode, G_UADDE | G_SADDE | G_USUBE | G_SSUBE | G_SBFX | G_UBFX | G_FMAD | G_BZERO)
        || matches!(opcode, G_CTLS | G_FPEXTLOAD | G_FPTRUNCSTORE)
        || matches!(opcode, G_CONSTANT | G_FCONSTANT) && first.is_vector()
        || matches!(opcode, G_LOAD | G_STORE) && query.access.ty != first;
    let is_as_in_ir = |index: usize| match (role(opcode, index), opcode) {
        (Role::Condition, _) => query.types[index].element_bits() == 1,
        (_, G_SHL | G_LSHR | G_ASHR | G_ROTL | G_ROTR | G_USHLSAT | G_SSHLSAT | G_FSHL | G_FSHR | G_FCOPYSIGN)
        | (_, G_CTPOP | G_CTLS | G_CTLZ | G_CTTZ | G_CTLZ_ZERO_UNDEF | G_CTTZ_ZERO_UNDEF) => first == second,
        (_, G_PTR_ADD | G_PTRMASK | G_PTRTOINT | G_INTTOPTR | G_DYN_STACKALLOC) => first.bits() == second.bits(),
        (_, G_FPOWI | G_FLDEXP | G_STRICT_FLDEXP | G_FFREXP) => second.element_bits() == 32,
        (Role::Count, _) => query.types[index].element_bits() >= 32,
        _ => true,
    };
    !is_inner && (0..type_count(opcode)).all(is_as_in_ir)
}

/// Rules out early most of the types that validation would.
fn goes_with(opcode: Opcode, earlier: &[Type], ty: Type) -> bool {
    match (opcode, earlier) {
        (_, [_, _]) if opcode.name().starts_with("G_INDEXED") => ty == Type::S64,
        (_, _) if opcode.name().starts_with("G_INDEXED") => ty.bits() <= 128 && !ty.is_scalable(),
        (G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE, [first]) => ty == *first,
        (
            G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT | G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE | G_MEMSET
            | G_MEMSET_INLINE,
            [_, _],
        )
        | (G_BZERO | G_BRJT | G_DYN_STACKALLOC, [_]) => ty.is_scalar(),
        (G_SPLAT_VECTOR, [first]) => first.is_scalable() && ty.is_scalar() && ty.bits() <= 64,
        (G_EXTRACT_SUBVECTOR | G_INSERT_SUBVECTOR, [first]) => {
            ty.element() == first.element() && ty.is_scalable() == first.is_scalable()
        }
        // These count lanes or bits.
        (G_EXTRACT | G_INSERT | G_MERGE_VALUES | G_UNMERGE_VALUES | G_CONCAT_VECTORS | G_SHUFFLE_VECTOR, _)
        | (G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC | G_VECTOR_COMPRESS | G_SEXTLOAD | G_ZEXTLOAD, _)
            if ty.is_scalable() =>
        {
            false
        }
        (G_EXTRACT | G_INSERT, _) => ty.lanes() <= 8,
        (G_VAARG, []) => matches!(ty, Type::S32 | Type::S64),
        (G_SELECT, [_]) if ty.is_scalar() => true,
        (G_EXTRACT_VECTOR_ELT, [first]) => ty.is_vector() && ty.element() == *first,
        (G_INSERT_VECTOR_ELT | G_BUILD_VECTOR, [first]) => first.is_vector() && first.element() == ty,
        (G_SHUFFLE_VECTOR | G_CONCAT_VECTORS, [first]) => {
            ty.is_vector() && first.is_vector() && ty.element() == first.element()
        }
        (G_VECREDUCE_SEQ_FADD | G_VECREDUCE_SEQ_FMUL, [first]) => ty == *first,
        (_, [first, ..]) if opcode.name().starts_with("G_VECREDUCE") => ty.is_vector() && ty.element() == *first,
        (_, [first]) if opcode.is(Traits::LANEWISE) => ty.with_element(Type::S1) == first.with_element(Type::S1),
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
        ordering: is_atomic.then_some(Ordering::Monotonic),
        ty,
        log2_align_bytes: align_bytes.ilog2() as u8,
        is_atomic,
        is_volatile: false,
    };
    let aligned = |ty: Type| ALIGN_BYTES.map(|align| access(ty, align, false));
    let whole = |is_atomic| access(ty, ty.bytes().next_power_of_two(), is_atomic);
    let narrow =
        [8, 16, 24, 32].map(Type::scalar).into_iter().filter(|memory| ty.is_scalar() && memory.bits() < ty.bits());
    let accesses: Vec<Access> = match opcode {
        G_LOAD | G_STORE => {
            let plain = [ty].into_iter().chain(narrow.filter(|_| ty.bits().is_power_of_two())).flat_map(aligned);
            let may_be_atomic = !ty.is_vector() && matches!(ty.bits(), 8 | 16 | 32 | 64 | 128);
            plain.chain(may_be_atomic.then(|| whole(true))).collect()
        }
        G_SEXTLOAD | G_ZEXTLOAD | G_INDEXED_SEXTLOAD | G_INDEXED_ZEXTLOAD => narrow.flat_map(aligned).collect(),
        G_FPEXTLOAD | G_FPTRUNCSTORE => {
            let formats = FLOAT_BITS.into_iter().filter(|&bits| bits < ty.element_bits());
            formats.map(|bits| access(ty.with_element(Type::scalar(bits)), 16, false)).collect()
        }
        G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE | G_MEMSET | G_MEMSET_INLINE | G_BZERO => {
            [16, 1].map(|it| access(Type::S8, it, false)).into()
        }
        _ if opcode.is(Traits::MEMORY) => vec![whole(opcode.name().starts_with("G_ATOMIC"))],
        _ => vec![Access::default()],
    };
    let predicates: &[Option<Predicate>] = match opcode {
        G_ICMP => &[Some(Predicate::Slt), Some(Predicate::Eq), Some(Predicate::Uge)],
        G_FCMP | G_STRICT_FCMP | G_STRICT_FCMPS => &[Some(Predicate::FOlt), Some(Predicate::FUeq)],
        _ => &[None],
    };
    let immediates: &[i64] = match opcode {
        G_SEXT_INREG => &[8, 1, 16, 32, i64::from(ty.element_bits()) - 3],
        G_CONSTANT if ty.bits() >= 64 => &[0, 1],
        G_IS_FPCLASS => &[0x263],
        G_FENCE => &[4],
        G_EXTRACT | G_INSERT => &[0, 16],
        G_EXTRACT_SUBVECTOR | G_INSERT_SUBVECTOR | G_MEMCPY | G_MEMMOVE | G_MEMSET | G_MEMSET_INLINE | G_BZERO
        | G_PREFETCH => &[0],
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

/// The query again with each constant that is tried as its last operand.
fn with_constants(query: Query) -> impl Iterator<Item = Case> {
    let constants: &[i64] = match query.opcode {
        G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE | G_MEMSET | G_MEMSET_INLINE => &[7, 32],
        G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT => &[1],
        _ if query.types.iter().any(|ty| ty.is_scalable() || ty.address_space().is_some()) => &[],
        G_ICMP if query.types[1].element_bits() >= 8 => &[0],
        _ if query.types[0].element_bits() < 8 => &[],
        G_SHL | G_LSHR | G_ASHR | G_ROTL | G_FSHR | G_AND | G_MUL | G_UREM | G_SDIV => &[5],
        _ => &[],
    };
    constants.iter().map(move |&constant| Case { query, form: Form::With(constant) })
}
