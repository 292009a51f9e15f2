//! What a table and a function's attributes say about the machine that the function runs on.

use crate::mir::{Function, Module};
use crate::rules::{Stop, Subtarget, Value};
use crate::semantics::{ByteOrder, Denormals, Hardware, RegisterPart};

/// The entries of a definition that is a list.
fn entries<T>(subtarget: &Subtarget, name: &str, read: impl Fn(&Value) -> Result<T, Stop>) -> Result<Vec<T>, String> {
    let Some(list) = subtarget.definition(name).map_err(|error| error.to_string())? else { return Ok(Vec::new()) };
    let entries = list.list().and_then(|entries| entries.iter().map(read).collect());
    entries.map_err(|_| format!("the table's `{name}` is not in the form that `verify` needs"))
}

fn row<const N: usize>(value: &Value) -> Result<&[Value; N], Stop> {
    value.list()?.try_into().map_err(|_| value.expected("a row"))
}

pub(super) fn of(subtarget: &Subtarget) -> Result<Hardware, String> {
    let layout = |value: &Value| {
        let [name, root, offset, bits] = row(value)?;
        Ok((
            name.text()?.to_owned(),
            RegisterPart { root: root.text()?.to_owned(), offset: offset.count()?, bits: bits.count()?.max(1) },
        ))
    };
    let spaces = |value: &Value| row(value).and_then(|[first, second]| Ok([first.count()?, second.count()?]));
    let names = |list| entries(subtarget, list, |value| value.text().map(str::to_owned));
    Ok(Hardware {
        byte_order: if subtarget.settings().is_big_endian { ByteOrder::Big } else { ByteOrder::Little },
        registers: entries(subtarget, "registerLayouts", layout)?,
        kept_roots: names("keptRegisters")?,
        constant_roots: names("constantRegisters")?,
        separate_spaces: entries(subtarget, "separateAddressSpaces", spaces)?,
    })
}

/// The header decides where the table names keys for it, and else the attributes.
pub(super) fn denormals(subtarget: &Subtarget, module: &Module<'_>, function: &Function) -> Result<Denormals, String> {
    let is_kept = |key: &Value| Ok(function.header.get(key.text()?).is_none_or(|value| value != "false"));
    let mut kept = entries(subtarget, "denormalModeKeys", is_kept)?;
    if kept.is_empty() {
        let attribute = |name| module.attribute(&function.name, name);
        for mode in [attribute("denormal-fp-math-f32").or(attribute("denormal-fp-math")), attribute("denormal-fp-math")]
        {
            let mode = mode.unwrap_or_default();
            let (results, operands) = mode.split_once(',').unwrap_or((mode, mode));
            kept.extend([operands, results].map(|word| matches!(word, "" | "ieee")));
        }
    }
    Ok(Denormals::all().iter().zip(kept).filter_map(|(flag, is_kept)| is_kept.then_some(flag)).collect())
}
