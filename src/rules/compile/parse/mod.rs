//! Parses rules, definitions and expansions into code, and resolves their names.

mod call;
mod cursor;
mod expression;
mod signature;
mod statement;
mod token;

use std::ops::RangeInclusive;

pub use call::conditional_actions;
pub use signature::SignatureParser;
pub use token::{Kind, Token, tokenize};

use super::super::program::{Body, Code, DefinitionId, Local, Names, Node, NodeId, Run};
use super::fault::Checked;
use super::scalar::{Snippet, Span};
use super::scope::{Declaration, Scope};
use super::source::SourceFile;
use cursor::Cursor;

/// How deep an expression may nest, a chain of operators included. It bounds the recursion of every later pass.
const MAX_DEPTH: usize = 100;
/// How many parameters and variables one definition may have.
const MAX_LOCALS: usize = 1024;

/// Code, and where each part of it is written.
#[derive(Default)]
pub struct Syntax {
    pub code: Code,
    pub node_spans: Vec<Span>,
    pub target_spans: Vec<Span>,
    /// For a statement with a block, the span of all of it.
    pub line_spans: Vec<Span>,
    /// Each use of a declared name.
    pub references: Vec<(Span, Declaration)>,
}

/// What the parser needs to know of the whole table.
#[derive(Clone, Copy)]
pub struct Surroundings<'p, 'a> {
    pub scope: &'p Scope<'a>,
    pub layer: usize,
    pub files: &'p [&'a SourceFile],
    /// How many arguments each definition takes.
    pub arities: &'p [RangeInclusive<usize>],
    pub instructions: &'p Names<u32>,
}

/// What one rule, definition or expansion holds besides its body.
#[derive(Default)]
pub struct Contents<'a> {
    /// The name of each local, and where it is first bound.
    pub locals: Vec<(&'a str, Span)>,
    /// The default of each parameter.
    pub parameters: Vec<Option<NodeId>>,
    /// One entry for each call of a definition or expansion.
    pub calls: Vec<DefinitionId>,
    pub nodes: Run,
    pub pattern_span: Span,
}

/// An expression that has no place in the code yet.
#[derive(Clone, Copy)]
struct Expr {
    node: Node,
    span: Span,
}

/// Parses one rule, definition or expansion.
pub struct Parser<'p, 'a> {
    around: Surroundings<'p, 'a>,
    syntax: &'p mut Syntax,
    tokens: Cursor<'a>,
    contents: Contents<'a>,
    first_node: usize,
    depth: usize,
    /// Whether the current line says `strict`, which holds for the instructions within it too.
    is_strict: bool,
}

/// How many arguments a heading's parameters take. Callers are parsed without them.
pub fn arity(parameters: Snippet<'_>) -> RangeInclusive<usize> {
    let Ok(tokens) = tokenize(parameters) else { return 0..=usize::MAX };
    let (mut open, mut count, mut needed, mut is_first) = (0, 0, 0, true);
    for (at, token) in tokens.iter().enumerate() {
        match token.text {
            "(" | "[" => open += 1,
            ")" | "]" => open -= 1,
            "," => is_first = open == 1,
            _ if std::mem::take(&mut is_first) => {
                count += 1;
                needed = if tokens.get(at + 1).is_some_and(|next| next.text == "=") { needed } else { count };
            }
            _ => {}
        }
    }
    needed..=count
}

impl<'p, 'a> Parser<'p, 'a> {
    pub fn new(around: Surroundings<'p, 'a>, syntax: &'p mut Syntax) -> Parser<'p, 'a> {
        let (first_node, tokens, contents) = (syntax.code.nodes.len(), Cursor::default(), Contents::default());
        Parser { around, syntax, tokens, contents, first_node, depth: 0, is_strict: false }
    }

    /// `(a, b = 1)`, or nothing.
    pub fn parameters(&mut self, text: Snippet<'a>) -> Checked<()> {
        self.tokens = Cursor::over(text)?;
        let has_parentheses = self.tokens.eat("(");
        while has_parentheses && !self.tokens.eat(")") {
            let (name, span) = (self.tokens.variable_name()?, self.tokens.last);
            let default = if self.tokens.eat("=") { Some(self.stored_expression()?) } else { None };
            if self.declare(name, span)?.index() != self.contents.parameters.len() {
                return Err(span.fault(format!("`{name}` stands twice")));
            }
            self.contents.parameters.push(default);
            self.tokens.end_entry(")")?;
        }
        self.tokens.end()
    }

    /// An expression with an optional `when`, as the whole of `text`.
    pub fn rule(&mut self, text: Snippet<'a>) -> Checked<Body> {
        self.tokens = Cursor::over(text)?;
        let mut rule = self.expression()?;
        if self.tokens.eat("when") {
            let condition = self.expression()?;
            rule = Expr { node: Node::And(self.store_one_by_one([condition, rule])), span: text.span() };
        }
        self.tokens.end().map(|()| Body::Expression(self.store_one_by_one([rule])))
    }

    pub fn finish(self) -> Contents<'a> {
        Contents { nodes: Run::new(self.first_node..self.syntax.code.nodes.len()), ..self.contents }
    }

    /// Puts expressions side by side.
    fn store(&mut self, exprs: impl IntoIterator<Item = Expr>) -> Run {
        let Syntax { code, node_spans, .. } = &mut *self.syntax;
        let first = code.nodes.len();
        for Expr { node, span } in exprs {
            code.nodes.push(node);
            node_spans.push(span);
        }
        Run::new(first..code.nodes.len())
    }

    /// The same, giving the first.
    fn store_one_by_one<const COUNT: usize>(&mut self, exprs: [Expr; COUNT]) -> NodeId {
        NodeId::at(self.store(exprs).range().start)
    }

    /// The expression that starts at `start` and ends with the token taken last.
    fn spanning(&self, start: Span, node: Node) -> Expr {
        Expr { node, span: start.to(self.tokens.last) }
    }

    fn local(&self, name: &str) -> Option<Local> {
        self.contents.locals.iter().rposition(|&(local, _)| local == name).map(Local::at)
    }

    fn declare(&mut self, name: &'a str, span: Span) -> Checked<Local> {
        self.local(name).filter(|_| name != "_").map_or_else(|| self.declare_anew(name, span), Ok)
    }

    fn declare_anew(&mut self, name: &'a str, span: Span) -> Checked<Local> {
        if self.contents.locals.len() == MAX_LOCALS {
            return Err(span.fault(format!("a definition may have at most {MAX_LOCALS} names")));
        }
        self.contents.locals.push((name, span));
        Ok(Local::at(self.contents.locals.len() - 1))
    }

    fn descend(&mut self) -> Checked<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.tokens.here().fault(format!("this nests more than {MAX_DEPTH} deep")));
        }
        Ok(())
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let depth = self.depth;
        self.descend()?;
        parse(self).inspect(|_| self.depth = depth)
    }
}
