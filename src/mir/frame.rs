//! What a function's operands name: symbols, and the objects of its frame and its pool of constants.

use super::objects::{FrameObject, PoolEntry};
use super::outline;
use super::{Function, Inst, Int, Opcode, Operand, Symbol, scalar};

impl Function {
    /// The operand that names a symbol.
    pub fn add_symbol(&mut self, symbol: &Symbol) -> Operand {
        Operand::Other(self.add_text(&symbol.to_string()))
    }

    /// The symbol that an operand names, whatever its target flags.
    pub fn symbol(&self, operand: Operand) -> Option<Symbol<'_>> {
        if let Operand::Other(text) = operand { Symbol::parse(self.text(text)) } else { None }
    }

    /// The name of a physical register, without its `$`.
    pub fn physical(&self, operand: Operand) -> Option<&str> {
        if let Operand::Physical { name, .. } = operand { Some(self.text(name)) } else { None }
    }

    /// The mask of the registers that an instruction preserves. Only a call has one.
    pub fn register_mask(&self, inst: Inst) -> Option<&str> {
        let text = |operand: &Operand| if let Operand::Other(text) = *operand { Some(self.text(text)) } else { None };
        self.uses(inst)
            .iter()
            .filter_map(text)
            .find(|text| text.starts_with("csr_") || text.starts_with("CustomRegMask"))
    }

    /// What a target's call or tail call calls, unless that is in a register.
    pub fn callee(&self, inst: Inst) -> Option<Symbol<'_>> {
        let is_call =
            self[inst].opcode == Opcode::TARGET && (self.register_mask(inst).is_some() || self[inst].is_barrier());
        let mut symbols = self.uses(inst).iter().filter(|_| is_call).filter_map(|&operand| self.symbol(operand));
        symbols.find(|symbol| matches!(symbol, Symbol::Global(..) | Symbol::UnnamedGlobal(..) | Symbol::External(_)))
    }

    /// Makes a stack object, and returns `N` of `%stack.N`.
    pub fn add_stack_object(&mut self, size_bytes: u64, align_bytes: u64) -> u32 {
        let largest = self.header.get("frameInfo.maxAlignment").and_then(|text| text.parse().ok());
        if largest.unwrap_or(0) < align_bytes {
            self.header.set("frameInfo.maxAlignment", align_bytes);
        }
        self.header.push_numbered("stack", &format!("size: {size_bytes}, alignment: {align_bytes}"))
    }

    /// Names a place among the arguments on the stack, and returns `N` of `%fixed-stack.N`.
    pub fn add_fixed_stack_object(&mut self, offset_bytes: u64, size_bytes: u64) -> u32 {
        self.header.push_numbered("fixedStack", &format!("offset: {offset_bytes}, size: {size_bytes}"))
    }

    /// The size and alignment of `%stack.N`, in bytes.
    pub fn stack_object(&self, id: u32) -> Option<(u64, u64)> {
        let (_, item) = self.header.numbered("stack").find(|&(each, _)| each == id)?;
        let FrameObject { size_bytes, align_bytes, .. } = FrameObject::read(item);
        Some((size_bytes, align_bytes))
    }

    /// The bits, width and alignment in bytes of `%const.N`, if it is an integer, a float or a vector of those.
    pub fn pool_constant(&self, id: u32) -> Option<(Int, u32, u64)> {
        let entry = PoolEntry::read(self.header.numbered("constants").find(|&(each, _)| each == id)?.1)?;
        let (pattern, bits) = entry.pattern()?;
        Some((pattern, bits, entry.align_bytes.unwrap_or(bits.div_ceil(8).into())))
    }

    /// Puts an IR constant, such as `double 1.0`, into the constant pool, and returns `N` of `%const.N`.
    pub fn add_pool_constant(&mut self, ir_text: &str, align_bytes: u64) -> u32 {
        let header = &mut self.header;
        if header.pooled.is_empty() {
            let entry = |(id, item)| {
                let field = |key| outline::field(item, key);
                Some(((scalar::text(field("value")?).into_owned(), scalar::integer(field("alignment")?)?), id))
            };
            // The first of equal entries wins.
            let listed: Vec<_> = header.numbered("constants").filter_map(entry).collect();
            header.pooled.extend(listed.into_iter().rev());
        }
        let key = (ir_text.to_owned(), align_bytes);
        let known = header.pooled.get(&key).copied();
        let fields = || format!("value: {}, alignment: {align_bytes}", scalar::quote(ir_text));
        let id = known.unwrap_or_else(|| header.push_numbered("constants", &fields()));
        *header.pooled.entry(key).or_insert(id)
    }
}
