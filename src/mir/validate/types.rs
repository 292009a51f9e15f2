//! What each generic opcode asks of its types and immediates, beyond its signature.

use super::Operation;
use crate::mir::Opcode::*;
use crate::mir::{Function, Operand, Ordering, Traits, Type};

/// Returns the rule unless its condition holds.
macro_rules! require {
    ($($condition:expr => $rule:literal),+ $(,)?) => {{
        $(let holds: bool = $condition; if !holds { return Some($rule); })+
    }};
}

fn same_shape(one: Type, other: Type) -> bool {
    one.with_element(Type::S1) == other.with_element(Type::S1)
}

fn has_pointers(ty: Type) -> bool {
    ty.address_space().is_some()
}

/// The first rule that the instruction breaks, as what its opcode does. `types` holds the type of each type index.
pub(super) fn broken_rule(function: &Function, operation: &Operation, types: [Type; 3]) -> Option<&'static str> {
    let opcode = operation.opcode;
    let [t0, t1, t2] = types;
    // A select's condition, a field's position and an exponent may be one scalar for all lanes.
    let may_broadcast = matches!(opcode, G_SELECT | G_SBFX | G_UBFX | G_FPOWI) && t1.is_scalar();
    if opcode.is(Traits::LANEWISE) && !t1.is_none() && !may_broadcast {
        require!(same_shape(t0, t1) => "needs the same number of lanes in its operands and results");
    }
    let uses = operation.uses;
    let immediate = || uses.iter().find_map(Operand::imm).unwrap_or(0);
    match opcode {
        G_CONSTANT | G_VSCALE => require!(!t0.is_vector() => "cannot make a vector"),
        G_FCONSTANT => require!(t0.is_scalar() => "makes a scalar"),
        G_STEP_VECTOR => require!(t0.is_scalable() && !has_pointers(t0) => "makes a scalable vector of scalars"),
        G_FRAME_INDEX | G_GLOBAL_VALUE | G_CONSTANT_POOL | G_BLOCK_ADDR | G_JUMP_TABLE => {
            require!(t0.is_pointer() => "makes a pointer");
        }
        G_DYN_STACKALLOC => require!(t0.is_pointer() && t1.is_scalar() => "takes a size and makes a pointer"),
        G_ASSERT_SEXT | G_ASSERT_ZEXT | G_SEXT_INREG => {
            require!((1..t0.element_bits().into()).contains(&immediate()) => "needs a width from 1 to below its type's");
        }
        G_ASSERT_ALIGN => require!(immediate() >= 1 => "needs an alignment of at least 1"),
        G_ANYEXT | G_SEXT | G_ZEXT | G_FPEXT => require!(
            !has_pointers(t0) && !has_pointers(t1) => "takes no pointers",
            t0.element_bits() > t1.element_bits() => "needs a result that is wider than its operand",
        ),
        G_TRUNC | G_FPTRUNC | G_TRUNC_SSAT_S | G_TRUNC_SSAT_U | G_TRUNC_USAT_U => require!(
            !has_pointers(t0) && !has_pointers(t1) => "takes no pointers",
            t0.element_bits() < t1.element_bits() => "needs a result that is narrower than its operand",
        ),
        G_BITCAST => require!(
            t0.is_pointer() == t1.is_pointer() => "cannot convert between pointers and other types",
            t0.bits() == t1.bits() && t0.is_scalable() == t1.is_scalable() => "needs types of one size",
            t0 != t1 || operation.may_respell => "must change the type",
        ),
        G_PTRTOINT => require!(!has_pointers(t0) && has_pointers(t1) => "turns a pointer into an integer"),
        G_INTTOPTR => require!(has_pointers(t0) && !has_pointers(t1) => "turns an integer into a pointer"),
        G_ADDRSPACE_CAST => require!(
            has_pointers(t0) && has_pointers(t1) => "takes and makes pointers",
            t0.address_space() != t1.address_space() => "must change the address space",
        ),
        G_PTR_ADD | G_PTRMASK => require!(has_pointers(t0) && !has_pointers(t1) => "takes a pointer and an integer"),
        G_ICMP => require!(matches!(uses[0], Operand::Predicate(it) if !it.is_float()) => "takes an `intpred`"),
        G_FCMP | G_STRICT_FCMP | G_STRICT_FCMPS => {
            require!(matches!(uses[0], Operand::Predicate(it) if it.is_float()) => "takes a `floatpred`")
        }
        G_SCMP | G_UCMP => {
            require!(!has_pointers(t0) && t0.element_bits() > 1 => "makes an integer of at least two bits")
        }
        G_BSWAP => require!(t0.element_bits() % 8 == 0 => "needs a whole number of bytes"),
        G_IS_FPCLASS => require!((0..1024).contains(&immediate()) => "needs a mask of ten bits"),
        G_SMULFIX | G_UMULFIX | G_SMULFIXSAT | G_UMULFIXSAT | G_SDIVFIX | G_UDIVFIX | G_SDIVFIXSAT | G_UDIVFIXSAT => {
            require!((0..=t0.element_bits().into()).contains(&immediate()) => "needs a scale from 0 to its type's width");
        }
        G_GET_ROUNDING | G_SET_ROUNDING | G_GET_FPENV | G_SET_FPENV | G_GET_FPMODE | G_SET_FPMODE => {
            require!(t0.is_scalar() => "works on a scalar");
        }
        G_BRCOND => require!(!t0.is_vector() => "takes a scalar condition"),
        G_BRJT | G_BRINDIRECT | G_VASTART | G_PREFETCH => require!(t0.is_pointer() => "takes a pointer"),
        G_EXTRACT_VECTOR_ELT => require!(
            t1.is_vector() && !t0.is_vector() => "takes a vector and makes one element",
            t2.is_scalar() => "takes a scalar index",
        ),
        G_INSERT_VECTOR_ELT => require!(
            t0.is_vector() && !t1.is_vector() => "takes a vector and one element",
            t2.is_scalar() => "takes a scalar index",
        ),
        G_SPLAT_VECTOR => require!(
            t0.is_scalable() && !t1.is_vector() => "makes a scalable vector from one element",
            t1.bits() >= t0.element_bits() => "needs an operand as wide as the result's elements",
        ),
        G_VECTOR_COMPRESS => require!(t0.is_vector() && same_shape(t0, t1) => "takes vectors of as many lanes"),
        G_VECREDUCE_SEQ_FADD | G_VECREDUCE_SEQ_FMUL => {
            require!(t0.is_scalar() && t1.is_scalar() && t2.is_vector() => "takes a scalar and a vector");
        }
        _ if (G_VECREDUCE_ADD..=G_VECREDUCE_FMINIMUM).contains(&opcode) => require!(t0.is_scalar() => "makes a scalar"),
        _ if opcode.is(Traits::MEMORY) => return broken_memory_rule(operation, types),
        _ => return broken_layout_rule(function, operation, types),
    }
    None
}

/// The rules of opcodes that put values together or take them apart.
fn broken_layout_rule(function: &Function, operation: &Operation, [t0, t1, _]: [Type; 3]) -> Option<&'static str> {
    let uses = operation.uses;
    let fills =
        |count: usize, part: Type, whole: Type| count as u64 * u64::from(part.bits()) == u64::from(whole.bits());
    let lies_within = |part: u32, whole: u32| {
        uses.last().and_then(Operand::imm).is_some_and(|at| at >= 0 && at <= i64::from(whole) - i64::from(part))
    };
    match operation.opcode {
        G_MERGE_VALUES => require!(
            !t0.is_vector() && !t1.is_vector() => "takes no vectors: use G_BUILD_VECTOR or G_CONCAT_VECTORS",
            uses.len() > 1 && fills(uses.len(), t1, t0) => "needs two or more operands that fill its result",
        ),
        G_UNMERGE_VALUES => require!(
            operation.result_count > 1 => "has at least two results",
            fills(operation.result_count, t0, t1) => "needs results that fill its operand",
            !t0.is_vector() || (t1.is_vector() && t0.is_scalable() == t1.is_scalable()) => "makes vectors only from a vector",
        ),
        G_BUILD_VECTOR => require!(
            t0.is_vector() && t0.element() == t1 => "makes a vector of its operands' type",
            uses.len() == t0.lanes() as usize => "takes one operand for each lane",
        ),
        G_BUILD_VECTOR_TRUNC => require!(
            t0.is_vector() && t1.is_scalar() && t1.bits() > t0.element_bits() => "makes a vector from wider scalars",
            uses.len() == t0.lanes() as usize => "takes one operand for each lane",
        ),
        G_CONCAT_VECTORS => require!(
            t0.is_vector() && t1.is_vector() => "takes and makes vectors",
            uses.len() > 1 && uses.len() * t1.lanes() as usize == t0.lanes() as usize && fills(uses.len(), t1, t0)
                => "needs two or more operands that fill its result",
        ),
        G_EXTRACT => require!(
            t0.bits() < t1.bits() => "needs a result that is smaller than its operand",
            lies_within(t0.bits(), t1.bits()) => "reads past the end of its operand",
        ),
        G_INSERT => require!(
            t1.bits() < t0.bits() => "needs a part that is smaller than the whole",
            lies_within(t1.bits(), t0.bits()) => "writes past the end of its result",
        ),
        opcode @ (G_EXTRACT_SUBVECTOR | G_INSERT_SUBVECTOR) => {
            let (part, whole) = if opcode == G_EXTRACT_SUBVECTOR { (t0, t1) } else { (t1, t0) };
            require!(
                part.is_vector() && whole.is_vector() && part.element() == whole.element() => "takes vectors of one element type",
                part.is_scalable() != whole.is_scalable() || lies_within(part.lanes(), whole.lanes())
                    => "reaches past the end of the vector",
            );
        }
        G_SHUFFLE_VECTOR => {
            let Operand::Mask(mask) = uses[2] else { return None };
            let lanes = function.mask(mask);
            require!(
                t0.element() == t1.element() => "cannot change the element type",
                lanes.len() == t0.lanes() as usize => "needs one entry in its mask for each lane of the result",
                lanes.iter().flatten().all(|&lane| lane < 2 * t1.lanes()) => "picks a lane that its operands lack",
            );
        }
        _ => {}
    }
    None
}

fn broken_memory_rule(operation: &Operation, [t0, t1, t2]: [Type; 3]) -> Option<&'static str> {
    let access = operation.memory.first()?;
    let (is_sized, opcode) = (!access.ty.is_none(), operation.opcode);
    let is_ordered = |ordering| access.ordering == Some(ordering) || access.ordering == Some(Ordering::AcqRel);
    if opcode.name().starts_with("G_ATOMIC") && !opcode.is(Traits::FLOAT) && opcode != G_ATOMICRMW_XCHG {
        require!(!t0.is_vector() => "takes no vectors");
    }
    match opcode {
        G_LOAD | G_SEXTLOAD | G_ZEXTLOAD => require!(
            t1.is_pointer() => "takes a pointer",
            is_sized && access.ty.bytes() <= t0.bytes() => "cannot read more than its result holds",
            opcode == G_LOAD || access.ty.bits() < t0.bits() => "must read less than its result holds",
            !is_ordered(Ordering::Release) => "cannot have release ordering",
        ),
        G_STORE => require!(
            t1.is_pointer() => "takes a value and then a pointer",
            is_sized && access.ty.bytes() <= t0.bytes() => "cannot write more than its value holds",
            !is_ordered(Ordering::Acquire) => "cannot have acquire ordering",
        ),
        G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE => {
            require!(t0.is_pointer() && t1.is_pointer() && t2.is_scalar() => "takes two pointers and a length");
        }
        G_FPEXTLOAD | G_FPTRUNCSTORE => require!(
            t1.is_pointer() => "takes a pointer",
            is_sized && access.ty.bits() < t0.bits() => "must access less than its register holds",
        ),
        G_MEMSET | G_MEMSET_INLINE => {
            require!(t0.is_pointer() && t1.is_scalar() && t2.is_scalar() => "takes a pointer, a byte and a length")
        }
        G_BZERO => require!(t0.is_pointer() && t1.is_scalar() => "takes a pointer and a length"),
        G_ATOMIC_CMPXCHG_WITH_SUCCESS => {
            require!(t2.is_pointer() && t1.is_scalar() => "takes a pointer and makes a flag")
        }
        G_INDEXED_STORE => require!(t0.is_pointer() && t2.is_scalar() => "takes a pointer and a scalar offset"),
        G_INDEXED_LOAD | G_INDEXED_SEXTLOAD | G_INDEXED_ZEXTLOAD => {
            require!(
                t1.is_pointer() && t2.is_scalar() => "takes a pointer and a scalar offset",
                opcode == G_INDEXED_LOAD || access.ty.bits() < t0.bits() => "must read less than its result holds",
            );
        }
        _ => require!(t1.is_pointer() => "takes a pointer"),
    }
    None
}
