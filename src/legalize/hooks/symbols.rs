//! Hooks that read the IR module, and that write the function's header.

use hashbrown::HashMap;

use super::arguments::arguments;
use super::{Emitter, Op};
use crate::mir::{Global, Int, Layout, Operand, wrap_signed};
use crate::rules::{Stop, Value};

/// The offsets that have been given to variables.
#[derive(Default)]
struct Allocations(HashMap<String, u32>);

/// What has been read from the header, by key.
#[derive(Default)]
struct HeaderValues(Vec<(Box<str>, Value)>);

/// The value at a dotted path of the header; empty if there is none.
pub(in crate::legalize) fn header_value(emitter: &mut Emitter, key: &str) -> Value {
    if let Some((_, value)) = emitter.notes::<HeaderValues>().0.iter().find(|(known, _)| **known == *key) {
        return value.clone();
    }
    let value = Value::from(&*emitter.function().header.get(key).unwrap_or_default());
    emitter.notes::<HeaderValues>().0.push((key.into(), value.clone()));
    value
}

/// `spelling(operand)`: the text of a symbol, such as `@name`, or of a physical register or an immediate.
pub(super) fn spelling(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    match arguments(values)? {
        &[Value::Operand(Operand::Other(text))] => Ok(emitter.function().text(text).into()),
        &[Value::Operand(Operand::Physical { name, .. })] => {
            Ok(format!("${}", emitter.function().text(name)).as_str().into())
        }
        [Value::Int(number)] => Ok(number.to_string().as_str().into()),
        [text] => text.text().map(Value::from),
    }
}

/// A symbol without the offset after it, and that offset.
fn split_offset(symbol: &str) -> (&str, Int) {
    let split = || {
        let (rest, digits) = symbol.rsplit_once(' ')?;
        let (rest, offset) = (rest.trim_end(), digits.parse::<Int>().ok()?);
        let name = rest.strip_suffix(['+', '-'])?.trim_end();
        Some((name, if rest.ends_with('-') { -offset } else { offset }))
    };
    split().unwrap_or((symbol, Int::ZERO))
}

/// `symbolName("@name + 8")`: `@name`.
pub(super) fn symbol_name(_: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [symbol] = arguments(values)?;
    Ok(split_offset(symbol.text()?).0.into())
}

/// `symbolOffset("@name + 8")`: 8.
pub(super) fn symbol_offset(_: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [symbol] = arguments(values)?;
    Ok(split_offset(symbol.text()?).1.into())
}

/// `prefixedSymbol(prefix, "@name")`: the global whose name is the prefix and this name; empty if there is none.
pub(super) fn prefixed_symbol(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [prefix, name] = arguments(values)?;
    let sigil = if name.text()?.starts_with("@\"") { "@\"" } else { "@" };
    let symbol = name.text()?.replacen(sigil, &format!("{sigil}{}", prefix.text()?), 1);
    Ok(emitter.module().global(&symbol).map_or("", |_| &symbol).into())
}

/// `qualifier("@name", word)`: the value of a qualifier such as `section`; empty if it is absent.
pub(super) fn qualifier(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [_, word] = arguments(values)?;
    Ok(global(emitter, &values[..1])?.value_of(word.text()?).unwrap_or_default().into())
}

/// `passesScalableVectors()`: whether the function's IR takes or gives one.
pub(super) fn passes_scalable_vectors(emitter: &mut Emitter, _: &Op, _: &[Value]) -> Result<Value, Stop> {
    let definition = emitter.module().definition(&emitter.function().name).unwrap_or_default();
    Ok(["vscale", "svcount"].iter().any(|word| definition.contains(word)).into())
}

/// `linkage("@name")`: `external`, `internal` and so on.
pub(super) fn linkage(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    Ok(global(emitter, values)?.linkage().into())
}

/// `isLocalSymbol("@name")`: whether its address can be found without the global offset table.
pub(super) fn is_local_symbol(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    Ok(global(emitter, values)?.is_local().into())
}

/// `isQualified("@name", word)`: whether it has a word such as `declare`, `thread_local` or `sanitize_memtag`.
pub(super) fn is_qualified(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [_, word] = arguments(values)?;
    Ok(global(emitter, &values[..1])?.is(word.text()?).into())
}

/// `returnsValue()`: whether the function's IR gives it a result.
pub(super) fn returns_value(emitter: &mut Emitter, _: &Op, _: &[Value]) -> Result<Value, Stop> {
    Ok(emitter.module().global(&emitter.function().name).is_some_and(|function| !function.is("void")).into())
}

/// `layoutOf("@name")`: a variable's size and alignment in bytes.
pub(super) fn layout_of(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let layout = layout(emitter, values)?;
    Ok(Value::of_results([layout.size_bytes, layout.align_bytes].map(Int::from)))
}

/// `metadataOf("@name", "kind")`: the integers in the metadata attached to a global, or with `""` to the function.
pub(super) fn metadata_of(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [name, kind] = arguments(values)?;
    let (name, kind) = (Some(name.text()?).filter(|name| !name.is_empty()), kind.text()?);
    let global = emitter.module().global(name.unwrap_or(&emitter.function().name));
    let numbers = global.and_then(|global| global.attached_numbers(kind)).unwrap_or_default();
    Ok(Value::List(numbers.into_iter().map(Value::from).collect()))
}

/// `metadataText(operand)`: the text in a node such as `!0 = !{!"sp"}`.
pub(super) fn metadata_text(emitter: &mut Emitter, op: &Op, values: &[Value]) -> Result<Value, Stop> {
    let node = spelling(emitter, op, values)?;
    let first = emitter.module().metadata(node.text()?).and_then(|mut operands| operands.next());
    Ok(first.unwrap_or_default().trim_matches(['!', '"']).into())
}

/// `allocate("@name", key, tailAlign)`: the offset of a variable in a segment whose size the header holds at `key`.
/// The first call for a variable places it at the end, and rounds the new size up to `tailAlign`.
pub(super) fn allocate(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [name, key, tail_align] = arguments(values)?;
    if let Some(&offset) = emitter.notes::<Allocations>().0.get(name.text()?) {
        return Ok(offset.into());
    }
    let (layout, tail_align) = (layout(emitter, &values[..1])?, u64::from(tail_align.count()?.max(1)));
    let used = emitter.function().header.get(key.text()?).and_then(|text| text.parse::<u32>().ok()).unwrap_or(0);
    let place = || {
        let offset = u64::from(used).checked_next_multiple_of(layout.align_bytes)?;
        let end = offset.checked_add(layout.size_bytes)?.checked_next_multiple_of(tail_align)?;
        Some((offset as u32, u32::try_from(end).ok()?))
    };
    let (offset, end) = place().ok_or_else(|| Stop::refuse("the variable does not fit in its segment"))?;
    emitter.notes::<HeaderValues>().0.clear();
    emitter.function_mut().header.set(key.text()?, end);
    emitter.notes::<Allocations>().0.insert(name.text()?.to_owned(), offset);
    Ok(offset.into())
}

/// `stackObject(sizeBytes, alignBytes)`: the name of a new object in the frame.
pub(super) fn stack_object(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [size, align] = arguments(values)?;
    let number = emitter.function_mut().add_stack_object(size.count()?.into(), align.count()?.into());
    Ok(format!("%stack.{number}").as_str().into())
}

/// `fixedObject(offsetBytes, sizeBytes)`: the name of a place among the arguments that the function gets on the stack.
pub(super) fn fixed_object(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [offset, size] = arguments(values)?;
    let number = emitter.function_mut().add_fixed_stack_object(offset.count()?.into(), size.count()?.into());
    Ok(format!("%fixed-stack.{number}").as_str().into())
}

/// `frameObject(index)`: the name of the object that LLVM knows by this frame index. It numbers the objects in the
/// order of their listing, the fixed ones from -1 down.
pub(super) fn frame_object(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [index] = arguments(values)?;
    let index = index.i64()?;
    let (key, prefix, position) =
        if index < 0 { ("fixedStack", "fixed-stack", !index) } else { ("stack", "stack", index) };
    let id = emitter.function().header.get(&format!("{key}.{position}.id"));
    let id = id.ok_or_else(|| Stop::refuse(format!("the frame has no object with the index {index}")))?;
    Ok(format!("%{prefix}.{id}").as_str().into())
}

/// `poolConstant(bits, type, alignBytes)`: the name of an entry of the constant pool. Text in the place of the bits
/// is an IR constant, such as `ptr @name`.
pub(super) fn pool_constant(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [pattern, ty, align] = arguments(values)?;
    let bits = ty.ty()?.bits();
    let constant = match pattern {
        Value::Text(text) => text.to_string(),
        _ => format!("i{bits} {}", wrap_signed(pattern.int()?, bits)),
    };
    let number = emitter.function_mut().add_pool_constant(&constant, align.count()?.into());
    Ok(format!("%const.{number}").as_str().into())
}

/// `headerCount("dotted.key")`: the number of items in a sequence of the header.
pub(super) fn header_count(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [key] = arguments(values)?;
    Ok(Int::from(emitter.function().header.count(key.text()?)).into())
}

/// `setHeader("dotted.key", value)`
pub(super) fn set_header(emitter: &mut Emitter, _: &Op, values: &[Value]) -> Result<Value, Stop> {
    let [key, value] = arguments(values)?;
    emitter.notes::<HeaderValues>().0.clear();
    emitter.function_mut().header.set(key.text()?, value);
    Ok(Value::Nothing)
}

fn global<'m, 'a>(emitter: &'m Emitter<'a>, values: &[Value]) -> Result<Global<'m, 'a>, Stop> {
    let [name] = arguments(values)?;
    let name = name.text()?;
    let before_offset = || emitter.module().global(name.rsplitn(3, ' ').nth(2)?);
    let global = emitter.module().global(name).or_else(before_offset);
    global.ok_or_else(|| Stop::refuse(format!("the IR module has no global {name}")))
}

fn layout(emitter: &Emitter, values: &[Value]) -> Result<Layout, Stop> {
    let pointer_bits = |address_space| emitter.subtarget().pointer(address_space).bits();
    global(emitter, values)?.layout(&pointer_bits).ok_or_else(|| Stop::refuse("the size of this global is not known"))
}
