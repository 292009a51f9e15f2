//! Making a function without MIR text.

use super::{
    Block, Errors, Flags, Function, InstData, Int, Invalid, MemFlags, MemOperand, Opcode, Operand, Symbol, Type, VReg,
};

/// Appends instructions to the blocks of a new function.
///
/// ```
/// use gisel::mir::{FunctionBuilder, Opcode, Type};
///
/// let mut builder = FunctionBuilder::new("double");
/// let x = builder.read_register("r0", Type::S32);
/// let sum = builder.value(Opcode::G_ADD, Type::S32, [x, x]);
/// builder.write_register("r0", sum);
/// let function = builder.finish().unwrap();
/// assert!(function.to_string().contains("%1:_(s32) = G_ADD %0, %0"));
/// ```
#[derive(Debug)]
pub struct FunctionBuilder {
    /// The function so far.
    pub function: Function,
    block: Block,
}

impl FunctionBuilder {
    /// Starts a function in its entry block.
    pub fn new(name: impl Into<String>) -> FunctionBuilder {
        let mut builder = FunctionBuilder { function: Function::new(name), block: Block::from_u32(0) };
        builder.block = builder.add_block();
        builder
    }

    /// The block that instructions go to.
    pub fn block(&self) -> Block {
        self.block
    }

    /// Adds a block after all others. Control reaches it only by a branch.
    pub fn add_block(&mut self) -> Block {
        let block = self.function.create_block(self.function.layout.len() as u32);
        self.function.layout.push(block);
        self.function.blocks[block].lists_successors = true;
        block
    }

    /// Sends the instructions that follow to the end of `block`.
    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
    }

    /// Appends any instruction. Its results may have been made earlier, as a phi's operand from a later block is.
    /// A branch makes its targets successors of the block.
    pub fn append(&mut self, mut data: InstData, results: &[Operand], operands: &[Operand], memory: &[MemOperand]) {
        // Lines tell instructions apart in refusals and explanations, so each gets its number.
        data.line = self.function.insts.len() as u32 + 1;
        let inst = self.function.create_inst(data, results, operands, memory);
        let block = &mut self.function.blocks[self.block];
        block.insts.push(inst);
        for target in operands.iter().filter_map(Operand::block).filter(|_| !data.opcode.is_phi()) {
            if !block.successors.contains(&target) {
                block.successors.push(target);
            }
        }
    }

    /// Appends an instruction with one result of type `ty`.
    pub fn value<T: Into<Operand>>(&mut self, opcode: Opcode, ty: Type, operands: impl IntoIterator<Item = T>) -> VReg {
        self.flagged(Flags::empty(), opcode, ty, operands)
    }

    /// The same with flags, such as [`Flags::NSW`].
    pub fn flagged<T: Into<Operand>>(
        &mut self,
        flags: Flags,
        opcode: Opcode,
        ty: Type,
        operands: impl IntoIterator<Item = T>,
    ) -> VReg {
        let (result, operands) =
            (self.function.create_vreg(ty), operands.into_iter().map(Into::into).collect::<Vec<_>>());
        self.append(InstData { flags, ..InstData::new(opcode) }, &[result.into()], &operands, &[]);
        result
    }

    /// Appends an instruction without results, such as a branch.
    pub fn effect(&mut self, opcode: Opcode, operands: &[Operand]) {
        self.append(InstData::new(opcode), &[], operands, &[]);
    }

    /// An integer constant.
    pub fn constant(&mut self, ty: Type, value: impl Into<Int>) -> VReg {
        let bits = self.function.add_constant(&value.into(), ty.bits());
        self.value(Opcode::G_CONSTANT, ty, [bits])
    }

    /// A copy of a physical register, which is named without its `$`.
    pub fn read_register(&mut self, name: &str, ty: Type) -> VReg {
        let source = self.function.add_physical(name);
        self.value(Opcode::COPY, ty, [source])
    }

    /// Copies a value to a physical register.
    pub fn write_register(&mut self, name: &str, value: VReg) {
        let destination = self.function.add_physical(name);
        self.append(InstData::new(Opcode::COPY), &[destination], &[value.into()], &[]);
    }

    /// The address of a global, an object of the frame, a pooled constant or a jump table, as the pointer `ty`.
    pub fn address(&mut self, ty: Type, symbol: &Symbol) -> VReg {
        let opcode = match symbol {
            Symbol::Stack(_) | Symbol::FixedStack(_) => Opcode::G_FRAME_INDEX,
            Symbol::Constant(_) => Opcode::G_CONSTANT_POOL,
            Symbol::JumpTable(_) => Opcode::G_JUMP_TABLE,
            _ => Opcode::G_GLOBAL_VALUE,
        };
        let operand = self.function.add_symbol(symbol);
        self.value(opcode, ty, [operand])
    }

    /// Appends one of the target's own instructions, such as a call or a return. `flags` says whether it ends its
    /// block.
    pub fn target(&mut self, name: &str, flags: Flags, results: &[Operand], operands: &[Operand]) {
        let name = self.function.add_text(name);
        self.append(InstData { name, flags, ..InstData::new(Opcode::TARGET) }, results, operands, &[]);
    }

    /// A plain load.
    pub fn load(&mut self, ty: Type, address: VReg, align_bytes: u64) -> VReg {
        let (result, access) = (self.function.create_vreg(ty), self.access(MemFlags::LOAD, ty, address, align_bytes));
        self.append(InstData::new(Opcode::G_LOAD), &[result.into()], &[address.into()], &[access]);
        result
    }

    /// A plain store.
    pub fn store(&mut self, value: VReg, address: VReg, align_bytes: u64) {
        let access = self.access(MemFlags::STORE, self.function.ty(value), address, align_bytes);
        self.append(InstData::new(Opcode::G_STORE), &[], &[value.into(), address.into()], &[access]);
    }

    /// The function, if it is valid.
    pub fn finish(mut self) -> Result<Function, Errors<Invalid>> {
        // A list is needed only to say that control does not fall into the next block.
        let last = self.function.layout[self.function.layout.len() - 1];
        self.function.blocks[last].lists_successors = false;
        self.function.validate().map(|()| self.function)
    }

    fn access(&self, flags: MemFlags, ty: Type, address: VReg, align_bytes: u64) -> MemOperand {
        MemOperand::new(flags, ty, align_bytes, self.function.ty(address).address_space().unwrap_or(0))
    }
}
