//! Expressions and statements, with every name resolved. They lie in flat arrays and are the same when archived.

use std::ops::Range;

use rkyv::rend::{f64_le, i64_le, u16_le, u32_le, u64_le};
use rkyv::{Archive, Portable, Serialize};
use strum::VariantArray;

use super::builtin::{ActionName, Function, Operator, Primitive};
use crate::mir::Opcode;

/// Declares types that are their own archived form.
macro_rules! in_place {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug, Archive, Serialize, Portable)]
        #[rkyv(as = Self)]
        $item
    )*};
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($stored:ty);)*) => {$(
        in_place! {
            $(#[$doc])*
            #[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
            #[repr(transparent)]
            pub struct $name($stored);
        }

        impl $name {
            pub(crate) const fn at(index: usize) -> $name {
                $name(<$stored>::from_native(index as _))
            }

            pub(crate) const fn index(self) -> usize {
                self.0.to_native() as usize
            }
        }
    )*};
}

ids! {
    /// A rule of a table.
    RuleId(u32_le);
    /// A definition or expansion of a table.
    DefinitionId(u32_le);
    NodeId(u32_le);
    InstructionId(u32_le);
    HookId(u32_le);
    FeatureId(u32_le);
    RecordId(u32_le);
    /// A parameter or variable of the running definition or expansion.
    Local(u16_le);
    OpcodeId(u16_le);
}

impl NodeId {
    /// This node and its neighbours. The parts of an expression lie side by side.
    pub fn and_next<const COUNT: usize>(self) -> [NodeId; COUNT] {
        std::array::from_fn(|step| NodeId::at(self.index() + step))
    }
}

impl OpcodeId {
    pub fn opcode(self) -> Opcode {
        Opcode::VARIANTS[self.index()]
    }
}

/// The arrays that all code of a table shares.
#[derive(Archive, Serialize, Default)]
pub struct Code {
    pub nodes: Vec<Node>,
    pub instructions: Vec<Instruction>,
    pub targets: Vec<Target>,
    pub lines: Vec<Line>,
    pub text: String,
}

impl Code {
    pub fn add_text(&mut self, text: &str) -> Text {
        self.text.push_str(text);
        Text(Run::new(self.text.len() - text.len()..self.text.len()))
    }
}

in_place! {
    /// Neighbours in one of the arrays of [`Code`]: in `nodes`, unless the field says otherwise.
    #[derive(Default)]
    #[repr(C)]
    pub struct Run {
        start: u32_le,
        end: u32_le,
    }

    /// A part of [`Code::text`].
    #[derive(Default)]
    #[repr(transparent)]
    pub struct Text(Run);

    /// A place in one of the table's files. Lines and columns count from 1.
    #[derive(Default)]
    #[repr(C)]
    pub struct Place {
        pub file: u32_le,
        pub line: u32_le,
        pub column: u32_le,
    }

    /// An expression.
    #[repr(u8)]
    pub enum Node {
        Nothing,
        Bool(bool),
        Int(i64_le),
        /// The radix and the digits of a number that does not fit in 64 bits.
        WideInt(u8, Text),
        Float(f64_le),
        Text(Text),
        Type(u64_le),
        /// A pointer type, or a vector of them, whose width depends on the subtarget.
        Pointers(u64_le),
        Opcode(OpcodeId),
        TargetOpcode(Text),
        /// Its position among the predicates.
        Predicate(u8),
        Intrinsic(Text),
        /// The bits of its `RegMarks`, and its name.
        Physical(u16_le, Text),
        Local(Local),
        Feature(FeatureId),
        List(Run),
        /// At run time, a list of its fields.
        Record(RecordId, Run),
        /// The position of the field, the record that it was looked up in, and the value.
        Field(u8, RecordId, NodeId),
        Not(NodeId),
        /// These three hold the first of their two sides.
        And(NodeId),
        Or(NodeId),
        Binary(Operator, NodeId),
        /// The condition, then the value if it holds and the value if not.
        Conditional(NodeId),
        /// The list and then the condition, which sees each entry in the local.
        AnyOf(Local, NodeId),
        Function(Function, Run),
        Primitive(Primitive, Run),
        Hook(HookId, Run),
        Call(DefinitionId, Run),
        Action(ActionName, Run),
        /// An instruction inside an expression, with its result's type if that is stated.
        Instruction(InstructionId, Run),
    }

    #[repr(C)]
    pub struct Instruction {
        /// The bits of its `Flags`.
        pub flags: u32_le,
        /// Whether it goes without the fast-math flags of the instruction being rewritten.
        pub is_strict: bool,
        pub opcode: NodeId,
        pub operands: Run,
        pub memory: Run,
    }

    /// What stands left of `=`.
    #[repr(C)]
    pub struct Target {
        /// The stated type, if any.
        pub ty: Run,
        pub destination: Destination,
        /// Empty unless the register gets a class.
        pub class: Text,
        pub is_early_clobber: bool,
    }

    #[repr(u8)]
    pub enum Destination {
        Local(Local),
        Physical(Text),
    }

    #[repr(u8)]
    pub enum Statement {
        /// These two start with a run of [`Code::targets`].
        Instruction(Run, InstructionId),
        Bind(Run, NodeId),
        Let(Local, NodeId),
        /// These two end with runs of [`Code::lines`].
        If(NodeId, Run, Run),
        For(Local, NodeId, Run),
        /// A loop in the code that is made: its condition, the locals that it carries, and its lines.
        While(NodeId, Run, Run),
        Return(Run),
        Keep,
        Decline,
        Refuse(NodeId),
    }

    #[repr(C)]
    pub struct Line {
        pub statement: Statement,
        pub place: Place,
    }

    /// A name in a pattern.
    #[repr(u8)]
    pub enum Binder {
        One(Local),
        Rest(Local),
    }
}

const _: () = assert!(size_of::<Node>() == 16);

impl Run {
    pub fn new(range: Range<usize>) -> Run {
        Run { start: (range.start as u32).into(), end: (range.end as u32).into() }
    }

    pub fn range(self) -> Range<usize> {
        self.start.to_native() as usize..self.end.to_native() as usize
    }

    pub fn nodes(self) -> impl ExactSizeIterator<Item = NodeId> + DoubleEndedIterator + Clone {
        self.range().map(NodeId::at)
    }

    pub fn first(self) -> Option<NodeId> {
        self.nodes().next()
    }
}

impl Text {
    pub fn within(self, text: &str) -> &str {
        &text[self.0.range()]
    }

    pub fn is_empty(self) -> bool {
        self.0.range().is_empty()
    }
}

impl Target {
    pub fn local(&self) -> Option<Local> {
        if let Destination::Local(local) = self.destination { Some(local) } else { None }
    }
}

impl Binder {
    pub fn local(self) -> Local {
        let (Binder::One(local) | Binder::Rest(local)) = self;
        local
    }
}
