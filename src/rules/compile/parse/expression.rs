//! Parses operators, by precedence climbing, and literals.

use super::super::super::program::{Instruction, InstructionId, Node, NodeId, Operator, Run};
use super::super::fault::Checked;
use super::super::scalar::Span;
use super::token::Kind;
use super::{Expr, Parser};
use crate::mir::{Flags, suggestion};

const NOT_LEVEL: u8 = 3;
const UNARY_LEVEL: u8 = 11;
/// The longest number, which is more than the widest type needs.
const MAX_DIGITS: usize = 1 << 16;

enum Infix {
    Or,
    And,
    Strict(Operator),
}

/// The operator that `text` spells, and how tightly it binds.
fn infix(text: &str) -> Option<(u8, Infix)> {
    match text {
        "or" => Some((1, Infix::Or)),
        "and" => Some((2, Infix::And)),
        _ => Operator::INFIX.iter().find(|it| it.0 == text).map(|&(_, level, it)| (level, Infix::Strict(it))),
    }
}

impl Parser<'_, '_> {
    pub(super) fn expression(&mut self) -> Checked<Expr> {
        let value = self.binary(0)?;
        if !self.tokens.eat("if") {
            return Ok(value);
        }
        let condition = self.binary(0)?;
        self.tokens.expect("else")?;
        let otherwise = self.nested(Self::expression)?;
        let parts = self.store_one_by_one([condition, value, otherwise]);
        Ok(self.spanning(value.span, Node::Conditional(parts)))
    }

    pub(super) fn stored_expression(&mut self) -> Checked<NodeId> {
        self.expression().map(|expr| self.store_one_by_one([expr]))
    }

    /// Expressions separated by commas, up to and including `close`.
    pub(super) fn expressions_until(&mut self, close: &str) -> Checked<Vec<Expr>> {
        let mut entries = Vec::new();
        while !self.tokens.eat(close) {
            entries.push(self.expression()?);
            self.tokens.end_entry(close)?;
        }
        Ok(entries)
    }

    /// An expression whose operators bind at least as tightly as `level`.
    fn binary(&mut self, level: u8) -> Checked<Expr> {
        self.nested(|parser| {
            let mut left = parser.unary()?;
            while let Some((binds, operator)) =
                parser.tokens.peek(0).and_then(|token| infix(token.text)).filter(|found| found.0 >= level)
            {
                parser.tokens.take();
                parser.descend()?;
                let right = parser.binary(binds + 1)?;
                let sides = parser.store_one_by_one([left, right]);
                let node = match operator {
                    Infix::Or => Node::Or(sides),
                    Infix::And => Node::And(sides),
                    Infix::Strict(operator) => Node::Binary(operator, sides),
                };
                left = parser.spanning(left.span, node);
            }
            Ok(left)
        })
    }

    fn unary(&mut self) -> Checked<Expr> {
        let start = self.tokens.here();
        if self.tokens.eat("not") {
            let operand = self.binary(NOT_LEVEL)?;
            let node = Node::Not(self.store_one_by_one([operand]));
            return Ok(self.spanning(start, node));
        }
        for (sign, operator) in [("-", Operator::Multiply), ("~", Operator::BitXor)] {
            if self.tokens.eat(sign) {
                let node = match self.binary(UNARY_LEVEL)? {
                    Expr { node: Node::Int(number), .. } if sign == "-" => Node::Int((-number.to_native()).into()),
                    operand => {
                        let minus_one = Expr { node: Node::Int((-1).into()), span: start };
                        Node::Binary(operator, self.store_one_by_one([operand, minus_one]))
                    }
                };
                return Ok(self.spanning(start, node));
            }
        }
        let mut value = self.primary()?;
        loop {
            if self.tokens.touches("[") && self.tokens.eat("[") {
                self.descend()?;
                let position = self.expression()?;
                self.tokens.expect("]")?;
                let sides = self.store_one_by_one([value, position]);
                value = self.spanning(start, Node::Binary(Operator::Index, sides));
            } else if self.tokens.touches(".") && self.tokens.eat(".") {
                let path = self.tokens.name()?;
                value = self.fields(value, path)?;
            } else {
                return Ok(value);
            }
        }
    }

    /// The fields that `path` names, which is the end of the token taken last.
    pub(super) fn fields(&mut self, mut value: Expr, path: &str) -> Checked<Expr> {
        let (scope, layer) = (self.around.scope, self.around.layer);
        for name in path.split('.') {
            self.descend()?;
            let Some((_, position, record)) = scope.fields(layer).find(|field| field.0 == name) else {
                let hint = suggestion(name, scope.fields(layer).map(|field| field.0));
                return Err(self.tokens.last.fault(format!("no record has a field `{name}`{hint}")));
            };
            let whole = self.store_one_by_one([value]);
            value = self.spanning(value.span, Node::Field(position as u8, record, whole));
        }
        Ok(value)
    }

    pub(super) fn primary(&mut self) -> Checked<Expr> {
        let (start, (flags, is_strict)) = (self.tokens.here(), self.flags());
        let value = self.atom()?;
        if is_strict || !flags.is_empty() {
            self.add_flags(start, value.node, flags, is_strict)?;
        }
        Ok(value)
    }

    /// The flags before an opcode, and whether `strict` is among them.
    pub(super) fn flags(&mut self) -> (Flags, bool) {
        let (mut flags, mut is_strict) = (Flags::empty(), false);
        while let Some(Kind::Name(word)) = self.tokens.kind() {
            match Flags::from_word(word) {
                _ if self.local(word).is_some() => break,
                Some(flag) => flags |= flag,
                None if word == "strict" => is_strict = true,
                None => break,
            }
            self.tokens.take();
        }
        (flags, is_strict)
    }

    pub(super) fn add_flags(&mut self, start: Span, node: Node, flags: Flags, is_strict: bool) -> Checked<()> {
        let Node::Instruction(id, _) = node else { return Err(start.fault("flags must stand before an instruction")) };
        let instruction = &mut self.syntax.code.instructions[id.index()];
        instruction.flags |= flags.bits();
        instruction.is_strict |= is_strict;
        Ok(())
    }

    /// A primary expression without flags.
    fn atom(&mut self) -> Checked<Expr> {
        let token = self.tokens.take().ok_or_else(|| self.tokens.unexpected("a value"))?;
        let code = &mut self.syntax.code;
        let node = match token.kind {
            Kind::Int(digits, _) if digits.len() > MAX_DIGITS => {
                return Err(token.span.fault("this number is too long"));
            }
            Kind::Int(digits, radix) => i64::from_str_radix(digits, radix.into())
                .map_or_else(|_| Node::WideInt(radix, code.add_text(digits)), |number| Node::Int(number.into())),
            Kind::Float(value) => Node::Float(value.into()),
            Kind::Text(text) => Node::Text(code.add_text(text)),
            Kind::Symbol(name) => Node::Intrinsic(code.add_text(name)),
            Kind::Physical(name) => Node::Physical(0.into(), code.add_text(name)),
            Kind::Predicate(predicate) => Node::Predicate(predicate as u8),
            Kind::Type(ty) if ty.address_space().is_some() => Node::Pointers(ty.to_bits().into()),
            Kind::Type(ty) => Node::Type(ty.to_bits().into()),
            Kind::Register(name) => Node::Local(self.local(name).ok_or_else(|| self.undefined(name))?),
            Kind::Name(name) => return self.named(name),
            Kind::Punctuation("[") => Node::List(self.expressions_until("]").map(|entries| self.store(entries))?),
            Kind::Punctuation("(") => {
                let inner = self.expression()?;
                self.tokens.expect(")")?;
                return self.instruction_if_called(self.spanning(token.span, inner.node));
            }
            Kind::Punctuation(text) => return Err(token.span.fault(format!("expected a value, found `{text}`"))),
        };
        Ok(self.spanning(token.span, node))
    }

    /// `OPCODE(operands)` or `OPCODE:type(operands)`, after the opcode.
    pub(super) fn instruction_if_called(&mut self, opcode: Expr) -> Checked<Expr> {
        if !self.tokens.call_follows(0) {
            return Ok(opcode);
        }
        let ty = if self.tokens.eat(":") { Some(self.nested(Self::result_type)?) } else { None };
        self.tokens.expect("(")?;
        let operands = self.expressions_until(")")?;
        let (id, ty) = (self.add_instruction(opcode, operands), self.store(ty));
        Ok(self.spanning(opcode.span, Node::Instruction(id, ty)))
    }

    pub(super) fn add_instruction(&mut self, opcode: Expr, operands: Vec<Expr>) -> InstructionId {
        let (opcode, operands) = (self.store_one_by_one([opcode]), self.store(operands));
        let all = &mut self.syntax.code.instructions;
        all.push(Instruction { flags: 0.into(), is_strict: self.is_strict, opcode, operands, memory: Run::default() });
        InstructionId::at(all.len() - 1)
    }

    /// The type after `:`. Parentheses after a plain name hold the instruction's operands, not arguments.
    pub(super) fn result_type(&mut self) -> Checked<Expr> {
        if self.tokens.eat("(") {
            let ty = self.expression()?;
            return self.tokens.expect(")").map(|()| ty);
        }
        match self.tokens.kind() {
            Some(Kind::Name(name)) if self.takes_no_arguments(name) => {
                self.tokens.take();
                self.uncalled(name)
            }
            _ => self.primary(),
        }
    }
}
