//! Parses expansions: a pattern, and statements in indented blocks.

use std::collections::{BTreeMap, VecDeque};

use super::super::super::program::{Binder, Body, Destination, Line, Node, Pattern, Run, Statement, Target, Text};
use super::super::fault::Checked;
use super::super::scalar::{Snippet, Span};
use super::cursor::Cursor;
use super::token::{Kind, Token, tokenize};
use super::{Expr, Parser};

/// The tokens of one statement, which goes on over several lines after a comma or inside brackets.
struct SourceLine<'a> {
    indent: usize,
    /// Never empty.
    tokens: Vec<Token<'a>>,
}

type Lines<'a> = VecDeque<SourceLine<'a>>;

/// A target whose local is still to be declared.
struct PendingTarget<'a> {
    name: Option<&'a str>,
    span: Span,
    target: Target,
}

fn split_lines(text: Snippet<'_>) -> Checked<Lines<'_>> {
    let (mut lines, mut open_brackets) = (Lines::new(), 0);
    for line in text.text.lines() {
        let tokens = tokenize(text.part(line))?;
        let opens =
            |token: &Token| isize::from(matches!(token.text, "(" | "[")) - isize::from(matches!(token.text, ")" | "]"));
        let opened: isize = tokens.iter().map(opens).sum();
        match lines.back_mut() {
            _ if tokens.is_empty() => {}
            Some(last) if open_brackets > 0 || last.tokens.last().is_some_and(|token| token.text == ",") => {
                last.tokens.extend(tokens);
            }
            _ => lines.push_back(SourceLine { indent: line.len() - line.trim_start().len(), tokens }),
        }
        open_brackets += opened;
    }
    Ok(lines)
}

impl<'a> Parser<'_, 'a> {
    pub fn expansion(&mut self, text: Snippet<'a>) -> Checked<Body> {
        self.tokens = Cursor::new(Vec::new(), text.span());
        let (mut lines, mut pattern) = (split_lines(text)?, None);
        if lines.get(1).is_some_and(|line| line.tokens[0].text == "=>") {
            self.take_line(&mut lines);
            pattern = Some(self.pattern()?);
            self.take_line(&mut lines);
            self.tokens.expect("=>")?;
            self.tokens.end()?;
        }
        let body = self.block(&mut lines, None)?;
        match self.take_line(&mut lines) {
            true => Err(self.tokens.here().fault("this line's indentation matches no block")),
            false => Ok(Body::Expansion(pattern, body)),
        }
    }

    /// Makes the next line the current one, if there is any.
    fn take_line(&mut self, lines: &mut Lines<'a>) -> bool {
        let Some(line) = lines.pop_front() else { return false };
        (self.tokens, self.is_strict) = (Cursor::new(line.tokens, self.tokens.last), false);
        true
    }

    fn pattern(&mut self) -> Checked<Pattern> {
        let (start, mut results, mut opcodes) = (self.tokens.here(), Vec::new(), Vec::new());
        if (0..).map_while(|ahead| self.tokens.peek(ahead)).any(|token| token.text == "=") {
            results = self.commas(Self::binder)?;
            self.tokens.expect("=")?;
        }
        while !self.tokens.eat("*") {
            let name = self.tokens.name()?;
            match self.opcode(name, self.tokens.last).transpose()? {
                Some(Node::Opcode(opcode)) => opcodes.push(opcode),
                _ => return Err(self.tokens.last.fault(format!("expected a generic opcode or `*`, found `{name}`"))),
            }
            if !self.tokens.eat("|") {
                break;
            }
        }
        let operands = if self.tokens.is_at_end() { Vec::new() } else { self.commas(Self::binder)? };
        self.contents.pattern_span = start.to(self.tokens.last);
        self.tokens.end().map(|()| Pattern { results, opcodes, operands })
    }

    fn binder(&mut self) -> Checked<Binder> {
        let local = self.tokens.variable_name().and_then(|name| self.declare(name, self.tokens.last))?;
        Ok(if self.tokens.eat("...") { Binder::Rest(local) } else { Binder::One(local) })
    }

    /// One or more entries, separated by commas.
    fn commas<T>(&mut self, mut entry: impl FnMut(&mut Self) -> Checked<T>) -> Checked<Vec<T>> {
        let mut entries = vec![entry(self)?];
        while self.tokens.eat(",") {
            entries.push(entry(self)?);
        }
        Ok(entries)
    }

    /// The statements that are indented alike, and further than `outer`.
    fn block(&mut self, lines: &mut Lines<'a>, outer: Option<usize>) -> Checked<Run> {
        let indent = lines.front().map(|line| line.indent).filter(|&indent| Some(indent) > outer);
        let indent = indent.ok_or_else(|| self.tokens.last.fault("expected an indented block of statements"))?;
        let mut block = Vec::new();
        while lines.front().is_some_and(|line| line.indent == indent) {
            self.take_line(lines);
            block.push(self.spanned(|parser| parser.statement(lines, indent))?);
        }
        Ok(self.store_lines(block))
    }

    fn spanned(&mut self, parse: impl FnOnce(&mut Self) -> Checked<Statement>) -> Checked<(Statement, Span)> {
        let start = self.tokens.here();
        self.nested(parse).map(|statement| (statement, start.to(self.tokens.last)))
    }

    fn store_lines(&mut self, block: Vec<(Statement, Span)>) -> Run {
        let first = self.syntax.code.lines.len();
        for (statement, span) in block {
            self.syntax.code.lines.push(Line { statement, place: self.around.files[span.file as usize].place(span) });
            self.syntax.line_spans.push(span);
        }
        Run::new(first..self.syntax.code.lines.len())
    }

    /// What follows a `:`: one statement on the same line, or a block.
    fn body(&mut self, lines: &mut Lines<'a>, indent: usize) -> Checked<Run> {
        self.tokens.expect(":")?;
        if self.tokens.is_at_end() {
            return self.block(lines, Some(indent));
        }
        self.spanned(Self::simple_statement).map(|line| self.store_lines(vec![line]))
    }

    fn statement(&mut self, lines: &mut Lines<'a>, indent: usize) -> Checked<Statement> {
        if self.tokens.eat("if") {
            self.conditional(lines, indent)
        } else if self.tokens.eat("for") {
            let (name, span) = (self.tokens.variable_name()?, self.tokens.last);
            self.tokens.expect("in")?;
            let list = self.stored_expression()?;
            Ok(Statement::For(self.declare(name, span)?, list, self.body(lines, indent)?))
        } else if self.local("while").is_none() && self.tokens.eat("while") {
            self.repetition(lines, indent)
        } else {
            self.simple_statement()
        }
    }

    /// A `while` carries the names that were there before it and that its instructions bind again.
    fn repetition(&mut self, lines: &mut Lines<'a>, indent: usize) -> Checked<Statement> {
        let condition = self.stored_expression()?;
        let (earlier_locals, first_target) = (self.contents.locals.len(), self.syntax.code.targets.len());
        let body = self.body(lines, indent)?;
        let targets = self.syntax.code.targets.iter().zip(&self.syntax.target_spans).skip(first_target);
        let bound: BTreeMap<_, _> = targets.filter_map(|(target, &span)| Some((target.local()?, span))).collect();
        let carried = bound.into_iter().filter(|(local, _)| local.index() < earlier_locals);
        let carried: Vec<Expr> = carried.map(|(local, span)| Expr { node: Node::Local(local), span }).collect();
        Ok(Statement::While(condition, self.store(carried), body))
    }

    fn conditional(&mut self, lines: &mut Lines<'a>, indent: usize) -> Checked<Statement> {
        let condition = self.stored_expression()?;
        let then = self.body(lines, indent)?;
        let goes_on = |line: &SourceLine| line.indent == indent && ["elif", "else"].contains(&line.tokens[0].text);
        let mut otherwise = Run::default();
        if lines.front().is_some_and(goes_on) && self.take_line(lines) {
            otherwise = match self.tokens.name()? {
                "elif" => self.spanned(|it| it.conditional(lines, indent)).map(|line| self.store_lines(vec![line]))?,
                _ => self.body(lines, indent)?,
            };
        }
        Ok(Statement::If(condition, then, otherwise))
    }

    fn simple_statement(&mut self) -> Checked<Statement> {
        let statement = if self.tokens.eat("keep") {
            Statement::Keep
        } else if self.tokens.eat("decline") {
            Statement::Decline
        } else if self.tokens.eat("refuse") {
            Statement::Refuse(self.stored_expression()?)
        } else if self.tokens.eat("return") {
            let values = if self.tokens.is_at_end() { Vec::new() } else { self.commas(Self::expression)? };
            Statement::Return(self.store(values))
        } else if self.tokens.eat("let") {
            let (name, span) = (self.tokens.variable_name()?, self.tokens.last);
            self.tokens.expect("=")?;
            let value = self.stored_expression()?;
            Statement::Let(self.declare(name, span)?, value)
        } else {
            self.assignment()?
        };
        self.tokens.end().map(|()| statement)
    }

    /// `targets = instruction` or `targets = values`, where the targets may be left out.
    fn assignment(&mut self) -> Checked<Statement> {
        let mut targets = Vec::new();
        let starts_with_register = matches!(self.tokens.kind(), Some(Kind::Register(_) | Kind::Physical(_)));
        if starts_with_register || self.tokens.sees("early-clobber") || self.tokens.sees("_") {
            targets = self.commas(Self::target)?;
            self.tokens.expect("=")?;
        }
        let right = self.right_side()?;
        // Only now are the names in scope, so that `%x = G_ADD %x, 1` needs an earlier `%x`.
        let first = self.syntax.code.targets.len();
        for PendingTarget { name, span, mut target } in targets {
            if let Some(name) = name {
                target.destination = Destination::Local(self.declare(name, span)?);
            }
            self.syntax.code.targets.push(target);
            self.syntax.target_spans.push(span);
        }
        let targets = Run::new(first..self.syntax.code.targets.len());
        Ok(match right.node {
            Node::Instruction(id, ty) if ty.first().is_none() => Statement::Instruction(targets, id),
            _ => Statement::Bind(targets, self.store_one_by_one([right])),
        })
    }

    fn target(&mut self) -> Checked<PendingTarget<'a>> {
        let is_early_clobber = self.tokens.eat("early-clobber");
        let (name, physical) = match self.tokens.kind() {
            Some(Kind::Physical(name)) => (None, self.syntax.code.add_text(name)),
            Some(Kind::Register(name) | Kind::Name(name @ "_")) => (Some(name), Text::default()),
            _ => return Err(self.tokens.unexpected("a register")),
        };
        self.tokens.take();
        let span = self.tokens.last;
        let (has_type, mut class) = (self.tokens.eat(":"), Text::default());
        // As in MIR: `%x:gpr(s32)`.
        if let Some(Kind::Name(name)) = self.tokens.kind().filter(|_| has_type)
            && self.is_free(name)
            && self.tokens.call_follows(1)
        {
            self.tokens.take();
            class = self.syntax.code.add_text(name.trim_start_matches('_'));
        }
        let ty = if has_type { Some(self.result_type()?) } else { None };
        if let Some(Kind::Symbol(name)) = self.tokens.kind() {
            self.tokens.take();
            class = self.syntax.code.add_text(name);
        }
        let target =
            Target { ty: self.store(ty), destination: Destination::Physical(physical), class, is_early_clobber };
        Ok(PendingTarget { name, span, target })
    }

    fn right_side(&mut self) -> Checked<Expr> {
        let (start, (flags, is_strict)) = (self.tokens.here(), self.flags());
        self.is_strict = is_strict;
        let first = match self.leading_opcode() {
            Some(opcode) => opcode.and_then(|opcode| self.with_operands(opcode))?,
            None => match self.expression()? {
                first if self.tokens.eat(",") => {
                    let rest = self.commas(Self::expression)?;
                    let values = self.store([first].into_iter().chain(rest));
                    self.spanning(start, Node::List(values))
                }
                value @ Expr { node: Node::Instruction(..), .. } => value,
                value if self.tokens.is_at_end() => value,
                opcode => self.with_operands(opcode)?,
            },
        };
        if is_strict || !flags.is_empty() {
            self.add_flags(start, first.node, flags, is_strict)?;
        }
        if let Node::Instruction(id, _) = first.node
            && self.tokens.eat("::")
        {
            let memory = self.commas(Self::expression).map(|memory| self.store(memory))?;
            self.syntax.code.instructions[id.index()].memory = memory;
        }
        Ok(first)
    }

    /// The opcode that the next word is, unless its operands follow in parentheses.
    fn leading_opcode(&mut self) -> Option<Checked<Expr>> {
        let Token { kind: Kind::Name(word), span, .. } = self.tokens.peek(0)? else { return None };
        if self.tokens.call_follows(1) {
            return None;
        }
        let node = match self.opcode(word, span) {
            None if self.is_lower_case_opcode(word) => Ok(Node::TargetOpcode(self.syntax.code.add_text(word))),
            found => found?,
        };
        self.tokens.take();
        Some(node.map(|node| Expr { node, span }))
    }

    fn with_operands(&mut self, opcode: Expr) -> Checked<Expr> {
        let has_none = self.tokens.is_at_end() || self.tokens.sees("::");
        let operands = if has_none { Vec::new() } else { self.commas(Self::expression)? };
        let id = self.add_instruction(opcode, operands);
        Ok(self.spanning(opcode.span, Node::Instruction(id, Run::default())))
    }
}
