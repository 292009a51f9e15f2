//! Hooks: what an expansion cannot do by making instructions. `docs/hooks.md` lists them.

mod arguments;
mod control;
mod meanings;
mod registers;
mod symbols;
mod variadic;

use super::{Emitter, Op};
use crate::rules::{Stop, Value};

pub(super) use meanings::InCallee;
pub(super) use symbols::header_value;

type BuiltIn = fn(&mut Emitter, &Op, &[Value]) -> Result<Value, Stop>;

/// The built-in hooks, by name.
pub(super) const BUILT_IN: &[(&str, BuiltIn)] = &[
    ("liveIn", registers::live_in),
    ("inClass", registers::in_class),
    ("asResult", control::as_result),
    ("takeBranch", control::take_branch),
    ("takeReturn", control::take_return),
    ("endsFunction", control::ends_function),
    ("newBlock", control::new_block),
    ("enter", control::enter),
    ("spelling", symbols::spelling),
    ("symbolName", symbols::symbol_name),
    ("symbolOffset", symbols::symbol_offset),
    ("prefixedSymbol", symbols::prefixed_symbol),
    ("qualifier", symbols::qualifier),
    ("passesScalableVectors", symbols::passes_scalable_vectors),
    ("linkage", symbols::linkage),
    ("isLocalSymbol", symbols::is_local_symbol),
    ("isQualified", symbols::is_qualified),
    ("returnsValue", symbols::returns_value),
    ("layoutOf", symbols::layout_of),
    ("metadataOf", symbols::metadata_of),
    ("metadataText", symbols::metadata_text),
    ("allocate", symbols::allocate),
    ("stackObject", symbols::stack_object),
    ("fixedObject", symbols::fixed_object),
    ("frameObject", symbols::frame_object),
    ("poolConstant", symbols::pool_constant),
    ("headerCount", symbols::header_count),
    ("setHeader", symbols::set_header),
    ("namedParameters", variadic::named_parameters),
    ("variableArgument", variadic::variable_argument),
    ("callee", meanings::callee),
    ("hasOperand", meanings::has_operand),
    ("instructionName", meanings::instruction_name),
    ("onEntry", meanings::on_entry),
];
