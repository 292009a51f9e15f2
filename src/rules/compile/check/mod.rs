//! Infers types, and finds the mistakes that the parser cannot see.
//!
//! Each definition is checked once, before its callers. Its parameters get their types from how it uses them. A value
//! is at fault only if none of the values that it may have would do, so a list of mixed entries needs no annotation.

mod expression;
mod flow;
mod instruction;
mod statement;

use super::super::program::{Body, Local, Names, NodeId};
use super::fault::Fault;
use super::index::{Role, WrittenRule};
use super::parse::{Contents, Syntax};
use super::scalar::Span;
use super::scope::Scope;
use super::ty::{Entries, Kinds, Ty};
use crate::mir::{Opcode, Position, Traits};
use flow::{Flow, Needs};

/// What callers need to know of a definition.
#[derive(Clone)]
pub struct Summary {
    pub parameters: Vec<Ty>,
    pub result: Ty,
    /// Whether it may make an instruction with an effect, and go on.
    has_effect: bool,
    /// Whether it may `keep` or `decline`.
    gives_way: bool,
    /// Whether it may do what only an expansion can.
    pub needs_instruction: bool,
    /// Whether it may depend on the query.
    pub reads_query: bool,
    /// The opcodes that its pattern matches; empty for any.
    opcodes: Vec<Opcode>,
}

/// What is assumed of a definition that could not be parsed.
impl Default for Summary {
    fn default() -> Summary {
        let (parameters, opcodes, result) = (Vec::new(), Vec::new(), Ty::any());
        Summary {
            parameters,
            result,
            has_effect: false,
            gives_way: false,
            needs_instruction: false,
            reads_query: false,
            opcodes,
        }
    }
}

#[derive(Default)]
pub struct Findings {
    pub faults: Vec<Fault>,
    /// The type of each use of a local.
    pub locals: Vec<(NodeId, Ty)>,
}

/// What the checker needs to know of the whole table.
#[derive(Clone, Copy)]
pub struct Knowledge<'c> {
    pub syntax: &'c Syntax,
    pub scope: &'c Scope<'c>,
    pub instructions: &'c Names<u32>,
    pub summaries: &'c [Summary],
}

/// Checks one rule, definition or expansion.
pub struct Checker<'c> {
    known: Knowledge<'c>,
    contents: &'c Contents<'c>,
    findings: &'c mut Findings,
    /// The opcodes that the code serves; empty if they are not known.
    opcodes: &'c [Opcode],
    /// Whether there is an instruction to rewrite, as there is not in a rule's condition.
    has_instruction: bool,
    flow: Flow,
    needs: Needs,
    summary: Summary,
}

impl<'c> Checker<'c> {
    pub fn new(known: Knowledge<'c>, contents: &'c Contents<'c>, findings: &'c mut Findings) -> Checker<'c> {
        let (flow, needs) = (Flow::new(contents.locals.len()), Needs::default());
        Checker {
            known,
            contents,
            findings,
            opcodes: &[],
            has_instruction: true,
            flow,
            needs,
            summary: Summary::default(),
        }
    }

    pub fn definition(mut self, body: &Body) -> Summary {
        let mut defaults = Vec::new();
        for (position, default) in self.contents.parameters.iter().enumerate() {
            defaults.push(default.map(|default| self.expression(default, &Ty::any())).unwrap_or_default());
            self.flow.bind_open(Local::at(position), Ty::any());
        }
        self.summary.result = match body {
            Body::Expression(body) => self.expression(*body, &Ty::any()),
            Body::Expansion(pattern, lines) => self.expansion(pattern.as_ref(), *lines),
        };
        self.summary.has_effect |= self.flow.is_live && self.flow.effect.is_some();
        // A default such as `false` or `[]` may stand for a value that is absent.
        let parameter = |(position, default): (usize, &Ty)| {
            let needed = self.needs.take(Local::at(position));
            if default.fits(&needed) { needed } else { needed.or(default) }
        };
        self.summary.parameters = defaults.iter().enumerate().map(parameter).collect();
        self.summary
    }

    pub fn rule(mut self, rule: &'c WrittenRule, body: NodeId) {
        (self.opcodes, self.has_instruction) = (&rule.opcodes, matches!(rule.role, Role::Rewrite | Role::Meaning));
        match rule.role {
            Role::Decision => {
                let ty = self.expression(body, &Kinds::RULE.into());
                if ty.kinds == Kinds::BOOL {
                    self.report(
                        self.span(body),
                        "this is only a condition; a rule needs an action, as in `legalIf(...)`",
                    );
                }
            }
            Role::Width => _ = self.expression(body, &Kinds::INT.into()),
            Role::Rewrite | Role::Meaning => self.rewrite(body),
        }
    }

    /// Checks a call that stands for the instruction, and so must give its results.
    fn rewrite(&mut self, call: NodeId) {
        let ty = self.expression(call, &(Kinds::VALUE | Kinds::LIST | Kinds::NOTHING).into());
        let count = match &ty.entries {
            _ if ty.kinds == Kinds::NOTHING => 0,
            _ if !ty.kinds.is_empty() && Kinds::VALUE.contains(ty.kinds) => 1,
            Entries::Fixed(_, values) if ty.kinds == Kinds::LIST => values.len(),
            _ => return,
        };
        let fits = |opcode: &Opcode| opcode.is(Traits::MANY_DEFS) || opcode.signature().defs.len() == count;
        if let (Some(opcode), false) = (self.opcodes.first(), self.opcodes.iter().any(fits)) {
            let wanted = counted(opcode.signature().defs.len(), "result");
            self.report(self.span(call), format!("{opcode} has {wanted}, but this gives {}", counted(count, "value")));
        }
    }

    /// Checks that some opcode that the code serves has this type index.
    fn type_index(&mut self, at: NodeId, index: i64) {
        let has_it = |opcode: &Opcode| {
            let position = usize::try_from(index).ok().and_then(|index| opcode.signature().types.get(index));
            position.is_some_and(|position| opcode.is_intrinsic() || !matches!(position, Position::None))
        };
        if !has_it(&Opcode::G_INTRINSIC) {
            self.report(self.span(at), format!("{index} is no type index; a type is written as in `s32`"));
        } else if let (Some(opcode), false) = (self.opcodes.first(), self.opcodes.iter().any(has_it)) {
            self.report(self.span(at), format!("{opcode} has no type index {index}"));
        }
    }

    fn span(&self, node: NodeId) -> Span {
        self.known.syntax.node_spans[node.index()]
    }

    fn name_of(&self, local: Local) -> &'c str {
        self.contents.locals[local.index()].0
    }

    fn report(&mut self, span: Span, message: impl Into<String>) {
        self.findings.faults.push(span.fault(message));
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
