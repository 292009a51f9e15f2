//! What is worked out about a function once, however often it is run.

use cranelift_entity::{EntitySet, SecondaryMap};
use hashbrown::{HashMap, HashSet};

use crate::mir::{Block, Function, Inst, Module, Objects, Opcode, Operand, PhiBindings, Traits, VReg};
use crate::semantics::Conventions;

/// How deeply metadata is compared by what it says.
const METADATA_DEPTH: u32 = 3;

/// Which side of a refinement a function is on. The implementation is always run first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Its undefined bits are its to choose, and poison spreads through a whole lane.
    Specification,
    /// Its undefined bits may be anything. Since it keeps several values in one register, poison spreads bit by bit.
    Implementation,
}

pub struct Program<'a> {
    pub function: &'a Function,
    pub role: Role,
    pub phis: PhiBindings,
    /// Where each block stands in the listing.
    pub positions: SecondaryMap<Block, u32>,
    /// The instructions that an effect depends on.
    pub live: EntitySet<Inst>,
    /// Whether the specification has strict operations, so that the rounding mode may be any.
    pub is_strict: bool,
    pub objects: Objects,
    /// The globals whose addresses it takes, in the code or in the pool.
    pub globals: HashSet<String>,
    pub tables: HashMap<u32, Vec<Block>>,
    /// The stack objects from this number up were made by a rule or a meaning.
    pub first_temporary: u32,
    /// The temporaries whose address is stored somewhere, in the order of that. Both functions must have these.
    pub escaping: Vec<u32>,
    /// Where its metadata is looked up, if the numbers may differ from the other function's.
    modules: Vec<&'a Module<'a>>,
}

/// `N` of a name such as `%stack.N.x`.
pub fn numbered(symbol: &str, prefix: &str) -> Option<u32> {
    symbol.strip_prefix(prefix)?.split(['.', ' ']).next()?.parse().ok()
}

/// The global that an operand names, without flags or an offset.
pub fn global_in(symbol: &str) -> Option<&str> {
    symbol[symbol.find('@')?..].split(" + ").next()?.split(" - ").next()
}

impl<'a> Program<'a> {
    /// A function by itself, or as the specification of another.
    pub fn specification(function: &'a Function, conventions: &Conventions<'a>) -> Program<'a> {
        let first_temporary = conventions.first_temporary.unwrap_or_else(|| function.header.next_id("stack"));
        let modules = conventions.modules.iter().map(|both| both[0]).collect();
        Program::new(function, Role::Specification, first_temporary, modules)
    }

    pub fn implementation(&self, function: &'a Function, conventions: &Conventions<'a>) -> Program<'a> {
        let modules = conventions.modules.iter().flatten().rev().copied().collect();
        let mut program = Program::new(function, Role::Implementation, self.first_temporary, modules);
        program.escaping.truncate(self.escaping.len());
        program.is_strict = self.is_strict;
        program
    }

    fn new(function: &'a Function, role: Role, first_temporary: u32, modules: Vec<&'a Module<'a>>) -> Program<'a> {
        let mut positions = SecondaryMap::new();
        function.layout.iter().zip(0..).for_each(|(&block, position)| positions[block] = position);
        let objects = Objects::of(&function.header);
        let blocks: HashMap<u32, Block> = function.layout.iter().map(|&it| (function.blocks[it].number, it)).collect();
        let table = |(&id, numbers): (&u32, &Vec<u32>)| {
            Some((id, numbers.iter().map(|number| blocks.get(number).copied()).collect::<Option<_>>()?))
        };
        let taken = function.instructions().filter(|&it| function.insts[it].opcode == Opcode::G_GLOBAL_VALUE);
        let named = taken.filter_map(|inst| match function.uses(inst) {
            &[Operand::Other(symbol)] => Some(function.text(symbol)),
            _ => None,
        });
        let pooled = objects.pool.values().filter_map(|entry| entry.text.split(" to ").next());
        let is_strict = |it: Opcode| it.is(Traits::FLOAT) && it.is(Traits::EFFECT) && !it.is(Traits::MEMORY);
        Program {
            is_strict: function.instructions().any(|inst| is_strict(function.insts[inst].opcode)),
            globals: named.chain(pooled).filter_map(global_in).map(str::to_owned).collect(),
            function,
            role,
            phis: PhiBindings::of(function),
            positions,
            live: live_instructions(function),
            tables: objects.tables.iter().filter_map(table).collect(),
            objects,
            first_temporary,
            escaping: escaping_temporaries(function, first_temporary),
            modules,
        }
    }

    /// The block that control falls into at the end of another.
    pub fn following(&self, block: Block) -> Option<Block> {
        let next = self.function.layout.get(self.positions[block] as usize + 1).copied();
        next.filter(|next| self.function.blocks[block].successors.contains(next))
    }

    pub fn is_landing_pad(&self, block: Block) -> bool {
        self.function.text(self.function.blocks[block].label).contains("landing-pad")
    }

    /// The ways into a block that no instruction of the function shows.
    pub fn hidden_entries(&self, block: Block) -> [bool; 4] {
        let label = self.function.text(self.function.blocks[block].label);
        ["landing-pad", "address-taken", "inlineasm-br", "ehfunclet-entry"].map(|word| label.contains(word))
    }

    /// The first operand that is carried as text.
    pub fn symbol(&self, uses: &[Operand]) -> Option<&'a str> {
        self.texts(uses).next()
    }

    pub fn texts(&self, uses: &[Operand]) -> impl Iterator<Item = &'a str> {
        let function = self.function;
        uses.iter().filter_map(move |it| if let Operand::Other(text) = *it { Some(function.text(text)) } else { None })
    }

    /// A text of the function, in words that mean the same in the other one.
    pub fn portable(&self, text: &str) -> String {
        if let Some(id) = numbered(text, "%stack.") {
            format!("%stack.{id}{}", text.find(' ').map_or("", |end| &text[end..]))
        } else if let Some(object) = numbered(text, "%fixed-stack.").and_then(|id| self.objects.fixed.get(&id)) {
            format!("%fixed-stack at {}{}", object.offset_bytes, text.find(' ').map_or("", |end| &text[end..]))
        } else if let Some((before, entry, after)) = text.split_once("%const.").and_then(|(before, rest)| {
            let (id, after) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
            Some((before, self.objects.pool.get(&id.parse().ok()?)?, after))
        }) {
            format!("{before}%const {}{after}", entry.text)
        } else if let Some(cases) = text.find("%jump-table.").and_then(|at| self.cases(&text[at..])) {
            format!("{text} {:?}", cases.iter().map(|&block| self.positions[block]).collect::<Vec<_>>())
        } else {
            self.with_metadata(text, METADATA_DEPTH)
        }
    }

    fn with_metadata(&self, text: &str, depth: u32) -> String {
        const MAX_BYTES: usize = 1000;
        if self.modules.is_empty() {
            return text.to_owned();
        }
        let mut parts = text.split('!');
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |whole, part| {
            let (number, rest) = part.split_at(part.find(|each: char| !each.is_ascii_digit()).unwrap_or(part.len()));
            let find = || self.modules.iter().find_map(|module| module.definition(&format!("!{number}")));
            let node = match (!number.is_empty()).then(find).flatten().and_then(|it| it.split_once('=')) {
                Some(_) if depth == 0 || whole.len() > MAX_BYTES => String::new(),
                Some((_, node)) => self.with_metadata(&node.split_whitespace().collect::<String>(), depth - 1),
                None => number.to_owned(),
            };
            whole + "!" + &node + rest
        })
    }

    /// The blocks of the jump table that an operand names.
    pub fn cases(&self, symbol: &str) -> Option<&[Block]> {
        self.tables.get(&numbered(symbol, "%jump-table.")?).map(Vec::as_slice)
    }
}

fn live_instructions(function: &Function) -> EntitySet<Inst> {
    let is_root = |&inst: &Inst| function.has_effect(inst) && !function.insts[inst].opcode.is(Traits::DEBUG);
    let (mut pending, mut live) = (Vec::from_iter(function.instructions().filter(is_root)), EntitySet::new());
    while let Some(inst) = pending.pop() {
        if live.insert(inst) {
            pending.extend(function.uses(inst).iter().filter_map(|operand| function.def(operand.reg()?)));
        }
    }
    live
}

fn escaping_temporaries(function: &Function, first_temporary: u32) -> Vec<u32> {
    let object_of = |reg: VReg| {
        let base = |&inst: &Inst| function.def(function.uses(inst).first()?.reg()?);
        let mut chain = std::iter::successors(function.def(reg), base).take(4);
        let def = chain.find(|&it| !matches!(function.insts[it].opcode, Opcode::G_PTR_ADD | Opcode::COPY))?;
        match (function.insts[def].opcode, function.uses(def)) {
            (Opcode::G_FRAME_INDEX, &[Operand::Other(symbol)]) => numbered(function.text(symbol), "%stack."),
            _ => None,
        }
    };
    let stores = function.instructions().filter(|&inst| function.insts[inst].opcode == Opcode::G_STORE);
    let mut seen = HashSet::new();
    let stored = stores.filter_map(|inst| object_of(function.uses(inst).first()?.reg()?));
    stored.filter(|&number| number >= first_temporary && seen.insert(number)).collect()
}
