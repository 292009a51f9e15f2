//! Hooks for variable arguments. MIR's types do not tell a float from an integer, so these ask the function's IR.

use hashbrown::HashMap;

use super::{Emitter, Op};
use crate::mir::{Argument, Inst, Int, Opcode};
use crate::rules::{Stop, Value};

/// What the IR says that each `G_VAARG` reads.
#[derive(Default)]
struct VariableArguments(Option<HashMap<Inst, Value>>);

/// `namedParameters()`: the parameters before the function's `...`, each as [text, sizeBytes, alignBytes].
pub(super) fn named_parameters(emitter: &mut Emitter, _: &Op, _: &[Value]) -> Result<Value, Stop> {
    let pointer_bits = |address_space| emitter.subtarget().pointer(address_space).bits();
    let function = emitter.module().global(&emitter.function().name);
    let parameters = function.and_then(|function| function.named_parameters(&pointer_bits));
    let parameters = parameters.ok_or_else(|| Stop::refuse("the IR module must list the parameters before a `...`"))?;
    Ok(Value::List(parameters.iter().map(describe).collect()))
}

/// `variableArgument()`: the same for what a `G_VAARG` reads, or an empty list if the IR does not say. They pair up with
/// the IR's `va_arg` in the order of the text, provided that both have as many.
pub(super) fn variable_argument(emitter: &mut Emitter, op: &Op, _: &[Value]) -> Result<Value, Stop> {
    if emitter.notes::<VariableArguments>().0.is_none() {
        emitter.notes::<VariableArguments>().0 = Some(pair_variable_arguments(emitter).unwrap_or_default());
    }
    let source = emitter.source_if_same(op);
    let mut known = || emitter.notes::<VariableArguments>().0.as_ref()?.get(&source?).cloned();
    Ok(known().unwrap_or(Value::List([].into())))
}

fn pair_variable_arguments(emitter: &Emitter) -> Option<HashMap<Inst, Value>> {
    let (function, pointer_bits) = (emitter.function(), |space| emitter.subtarget().pointer(space).bits());
    let reads: Vec<_> = emitter.inputs().filter(|&inst| function.insts[inst].opcode == Opcode::G_VAARG).collect();
    let written = emitter.module().global(&function.name)?.variable_arguments(&pointer_bits)?;
    let sizes_agree = |&(read, argument): &(Inst, &Argument)| {
        let bytes = function.defs(read)[0].reg().map_or(0, |reg| function.ty(reg).bytes().next_power_of_two());
        argument.layout.size_bytes == u64::from(bytes)
    };
    let pairs = reads.iter().copied().zip(&written).filter(sizes_agree);
    (written.len() == reads.len()).then(|| pairs.map(|(read, argument)| (read, describe(argument))).collect())
}

fn describe(argument: &Argument) -> Value {
    let [size, align] = [argument.layout.size_bytes, argument.layout.align_bytes].map(Int::from);
    Value::List([argument.text.into(), size.into(), align.into()].into())
}
