//! Parses expansions: a pattern, and statements in indented blocks.

use std::collections::VecDeque;

use super::expression::Parsed;
use super::token::{Kind, Token, tokenize};
use super::{Binder, Body, Destination, Expr, Instruction, Line, Parser, Pattern, Place, Statement, Target};
use crate::rules::Value;

/// The tokens of one statement, which goes on over several lines after a comma or inside brackets.
struct SourceLine<'a> {
    number: u32,
    indent: usize,
    tokens: Vec<Token<'a>>,
}

type Lines<'a> = VecDeque<SourceLine<'a>>;

impl<'a> Parser<'a> {
    /// A whole expansion, whose first line is the parser's current one.
    pub fn expansion(&mut self, text: &'a str) -> Parsed<Body> {
        let mut lines = self.split_lines(text)?;
        let has_pattern = lines.get(1).is_some_and(|line| line.tokens[0].text == "=>");
        let mut pattern = None;
        if has_pattern {
            self.take_line(&mut lines);
            pattern = Some(self.pattern()?);
            self.take_line(&mut lines);
            self.expect("=>")?;
            self.end()?;
        }
        let body = self.block(&mut lines, None)?;
        if self.take_line(&mut lines) {
            Err("this line's indentation matches no block".to_owned())
        } else {
            Ok(Body::Expansion(pattern, body))
        }
    }

    fn split_lines(&mut self, text: &'a str) -> Parsed<Lines<'a>> {
        let (mut lines, mut open_brackets) = (Lines::new(), 0);
        for (number, line) in (self.line..).zip(text.lines()) {
            self.line = number;
            let tokens = tokenize(line)?;
            let opens = |token: &Token| {
                isize::from(matches!(token.text, "(" | "[")) - isize::from(matches!(token.text, ")" | "]"))
            };
            let opened: isize = tokens.iter().map(opens).sum();
            match lines.back_mut() {
                _ if tokens.is_empty() => {}
                Some(last) if open_brackets > 0 || last.tokens.last().is_some_and(|token| token.text == ",") => {
                    last.tokens.extend(tokens);
                }
                _ => lines.push_back(SourceLine { number, indent: line.len() - line.trim_start().len(), tokens }),
            }
            open_brackets += opened;
        }
        Ok(lines)
    }

    /// Makes the next line the current one, if there is any.
    fn take_line(&mut self, lines: &mut Lines<'a>) -> bool {
        let Some(line) = lines.pop_front() else { return false };
        self.line = line.number;
        self.start_tokens(line.tokens);
        true
    }

    fn pattern(&mut self) -> Parsed<Pattern> {
        let has_results = (0..).map_while(|ahead| self.peek(ahead)).any(|token| token.text == "=");
        let results = if has_results {
            self.commas(Self::binder).and_then(|all| self.expect("=").map(|()| all))?
        } else {
            Vec::new()
        };
        let mut opcodes = Vec::new();
        while !self.eat("*") {
            let name = self.name()?;
            match self.opcode(name).transpose()? {
                Some(Value::Opcode(opcode)) => opcodes.push(opcode),
                _ => return Err(format!("expected a generic opcode or `*`, found `{name}`")),
            }
            if !self.eat("|") {
                break;
            }
        }
        let operands = if self.peek(0).is_some() { self.commas(Self::binder)? } else { Vec::new() };
        self.end().map(|()| Pattern { results, opcodes, operands })
    }

    fn binder(&mut self) -> Parsed<Binder> {
        let local = self.variable_name().map(|name| self.declare(name))?;
        Ok(if self.eat("...") { Binder::Rest(local) } else { Binder::One(local) })
    }

    /// One or more entries, separated by commas.
    fn commas<T>(&mut self, mut entry: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut entries = vec![entry(self)?];
        while self.eat(",") {
            entries.push(entry(self)?);
        }
        Ok(entries)
    }

    /// The statements that are indented alike, and further than `outer`.
    fn block(&mut self, lines: &mut Lines<'a>, outer: Option<usize>) -> Parsed<Vec<Line>> {
        let indent = lines.front().map(|line| line.indent).filter(|&indent| Some(indent) > outer);
        let indent = indent.ok_or("expected an indented block of statements")?;
        self.descend()?;
        let mut block = Vec::new();
        while lines.front().is_some_and(|line| line.indent == indent) {
            self.take_line(lines);
            let number = self.line;
            block.push(Line { statement: self.statement(lines, indent)?, number });
        }
        self.depth -= 1;
        Ok(block)
    }

    /// What follows a `:`: one statement on the same line, or a block.
    fn body(&mut self, lines: &mut Lines<'a>, indent: usize) -> Parsed<Vec<Line>> {
        self.expect(":")?;
        if self.peek(0).is_none() {
            return self.block(lines, Some(indent));
        }
        Ok(vec![Line { statement: self.simple_statement()?, number: self.line }])
    }

    fn statement(&mut self, lines: &mut Lines<'a>, indent: usize) -> Parsed<Statement> {
        if self.eat("if") {
            self.conditional(lines, indent)
        } else if self.eat("for") {
            let name = self.variable_name()?;
            self.expect("in")?;
            let list = self.expression()?;
            Ok(Statement::For(self.declare(name), list, self.body(lines, indent)?))
        } else {
            self.simple_statement()
        }
    }

    fn conditional(&mut self, lines: &mut Lines<'a>, indent: usize) -> Parsed<Statement> {
        let condition = self.expression()?;
        let then = self.body(lines, indent)?;
        let goes_on = |line: &SourceLine| line.indent == indent && ["elif", "else"].contains(&line.tokens[0].text);
        let mut otherwise = Vec::new();
        if lines.front().is_some_and(goes_on) && self.take_line(lines) {
            self.descend()?;
            let number = self.line;
            otherwise = match self.name()? {
                "elif" => vec![Line { statement: self.conditional(lines, indent)?, number }],
                _ => self.body(lines, indent)?,
            };
            self.depth -= 1;
        }
        Ok(Statement::If(condition, then, otherwise))
    }

    fn simple_statement(&mut self) -> Parsed<Statement> {
        let statement = if self.eat("keep") {
            Statement::Keep
        } else if self.eat("decline") {
            Statement::Decline
        } else if self.eat("refuse") {
            Statement::Refuse(self.expression()?)
        } else if self.eat("return") {
            Statement::Return(if self.peek(0).is_some() { self.commas(Self::expression)? } else { Vec::new() })
        } else if self.eat("let") {
            let name = self.variable_name()?;
            self.expect("=")?;
            let value = self.expression()?;
            Statement::Let(self.declare(name), value)
        } else {
            self.assignment()?
        };
        self.end().map(|()| statement)
    }

    /// `targets = instruction` or `targets = values`, where the targets may be left out.
    fn assignment(&mut self) -> Parsed<Statement> {
        let has_targets = self.sees("early-clobber")
            || self.peek(0).is_some_and(|token| matches!(token.kind, Kind::Register(_) | Kind::Physical(_)));
        let targets = if has_targets {
            self.commas(Self::target).and_then(|all| self.expect("=").map(|()| all))?
        } else {
            Vec::new()
        };
        let right = self.right_side()?;
        // Only now are the names in scope, so that `%x = G_ADD %x, 1` needs an earlier `%x`.
        let declare = |(name, mut target): (&'a str, Target)| {
            if let Place::Local(local) = &mut target.destination.place {
                *local = self.declare(name);
            }
            target
        };
        let targets = targets.into_iter().map(declare).collect();
        Ok(match right {
            Expr::Instruction(instruction, None) => Statement::Instruction(targets, *instruction),
            values => Statement::Bind(targets, values),
        })
    }

    /// A target with its name, which is still to be declared.
    fn target(&mut self) -> Parsed<(&'a str, Target)> {
        let is_early_clobber = self.eat("early-clobber");
        let (name, place) = match self.peek(0).map(|token| &token.kind) {
            Some(&Kind::Physical(name)) => (name, Place::Physical(name.into())),
            Some(&(Kind::Register(name) | Kind::Name(name @ "_"))) => (name, Place::Local(0)),
            _ => return Err(self.unexpected("a register")),
        };
        self.next();
        let ty = if self.eat(":") { Some(self.result_type()?) } else { None };
        let class = match self.peek(0).map(|token| &token.kind) {
            Some(&Kind::Symbol(class)) => self.next().and(Some(class.into())),
            _ => None,
        };
        Ok((name, Target { ty, destination: Destination { place, class, is_early_clobber } }))
    }

    fn right_side(&mut self) -> Parsed<Expr> {
        let (flags, strict) = self.flags();
        self.is_strict = strict;
        let word = self.peek(0).map_or("", |token| token.text);
        let mut instruction = match self.opcode(word).filter(|_| !self.call_follows(1)) {
            Some(opcode) => self.expect(word).and_then(|()| self.operands(Expr::Literal(opcode?)))?,
            None => match self.expression()? {
                Expr::Instruction(instruction, None) if !self.sees(",") => *instruction,
                opcode if self.peek(0).is_some() && !self.sees(",") => self.operands(opcode)?,
                _ if strict || !flags.is_empty() => return Err("flags must stand before an instruction".to_owned()),
                first if self.eat(",") => {
                    return Ok(Expr::List([first].into_iter().chain(self.commas(Self::expression)?).collect()));
                }
                value => return Ok(value),
            },
        };
        instruction.flags |= flags;
        instruction.strict |= strict;
        if self.eat("::") {
            instruction.memory = self.commas(Self::expression)?;
        }
        Ok(Expr::Instruction(Box::new(instruction), None))
    }

    fn operands(&mut self, opcode: Expr) -> Parsed<Instruction> {
        let operands =
            if self.peek(0).is_none() || self.sees("::") { Vec::new() } else { self.commas(Self::expression)? };
        Ok(Instruction { flags: Default::default(), strict: false, opcode, operands, memory: Vec::new() })
    }
}
