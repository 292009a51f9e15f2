//! Holds a module's data layout against what a table says of the machine.

/// How a data layout contradicts the target, if it does. An empty one says nothing.
/// `widths` gives those of a pointer into an address space and of its index.
pub fn contradiction_in(layout: &str, is_big_endian: bool, widths: impl Fn(u32) -> (u32, u32)) -> Option<String> {
    if !layout.is_empty() && layout.split('-').any(|entry| entry == "E") != is_big_endian {
        return Some(format!("it is {}-endian", if is_big_endian { "little" } else { "big" }));
    }
    // Unless a layout says otherwise, its pointers have 64 bits.
    let states_default_space = layout.split('-').any(|entry| entry.starts_with("p:") || entry.starts_with("p0:"));
    let implied = (!layout.is_empty() && !states_default_space).then_some("p:64");
    layout.split('-').chain(implied).find_map(|entry| match entry.as_bytes().first()? {
        b'p' => contradiction_in_pointer(entry, &widths),
        _ => None,
    })
}

/// `pSPACE:WIDTH:ALIGNMENT:PREFERRED:INDEX`, where letters may stand before the space.
fn contradiction_in_pointer(entry: &str, widths: impl Fn(u32) -> (u32, u32)) -> Option<String> {
    let fields = entry.trim_start_matches(char::is_alphabetic).split(':');
    let numbers: Option<Vec<u32>> = fields.map(|it| if it.is_empty() { Some(0) } else { it.parse().ok() }).collect();
    let Some([space, bits, rest @ ..]) = numbers.as_deref() else {
        return Some(format!("`{entry}` cannot be read"));
    };
    let (own_bits, own_index_bits) = widths(*space);
    match rest.get(2) {
        _ if *bits != own_bits => Some(format!("its p{space} has {bits} bits, not {own_bits}")),
        Some(&index_bits) if index_bits != own_index_bits => {
            Some(format!("it indexes p{space} with {index_bits} bits, not {own_index_bits}"))
        }
        _ => None,
    }
}
