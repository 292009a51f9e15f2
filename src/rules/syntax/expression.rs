//! Parses expressions by precedence climbing, and resolves their names.

use std::ops::RangeInclusive;
use std::sync::Arc;

use strum::{VariantArray, VariantNames};

use super::token::{Kind, Token, tokenize};
use super::{ActionName, Body, Code, Expr, Function, Instruction, Local, Operator, Primitive};
use crate::mir::{Flags, Int, Opcode, RegMarks, suggestion};
use crate::rules::{MacroId, Table, Value};

pub(super) type Parsed<T> = Result<T, String>;

/// How deep an expression may nest, a chain of operators included. It bounds the evaluator's recursion.
const MAX_DEPTH: usize = 100;

const NOT_LEVEL: u8 = 3;
const UNARY_LEVEL: u8 = 11;

/// Parses one rule, definition or expansion.
pub struct Parser<'a> {
    table: &'a Table,
    /// The rest of the current line, last token first.
    tokens: Vec<Token<'a>>,
    locals: Vec<&'a str>,
    calls: Vec<MacroId>,
    reads_instruction: bool,
    pub(super) depth: usize,
    /// Whether the current line says `strict`, which holds for the instructions within it too.
    pub(super) is_strict: bool,
    /// The line of the rule file that is being parsed.
    pub line: u32,
}

impl<'a> Parser<'a> {
    pub fn new(table: &'a Table, line: u32) -> Parser<'a> {
        Parser {
            table,
            tokens: Vec::new(),
            locals: Vec::new(),
            calls: Vec::new(),
            reads_instruction: false,
            depth: 0,
            is_strict: false,
            line,
        }
    }

    /// `name(a, b = 1)`: declares the parameters and gives their defaults.
    pub fn parameters(&mut self, key: &'a str) -> Parsed<Vec<Option<Expr>>> {
        self.start(key)?;
        self.name()?;
        let parameter = |parser: &mut Self| {
            let name = parser.variable_name()?;
            let default = if parser.eat("=") { Some(parser.expression()?) } else { None };
            if parser.declare(name) + 1 == parser.locals.len() {
                Ok(default)
            } else {
                Err(format!("`{name}` stands twice"))
            }
        };
        let parameters = if self.eat("(") { self.separated(")", parameter)? } else { Vec::new() };
        self.end().map(|()| parameters)
    }

    /// An expression with an optional `when`, as the whole of `text`.
    pub fn rule(&mut self, text: &'a str) -> Parsed<Body> {
        self.start(text)?;
        let mut rule = self.expression()?;
        if self.eat("when") {
            rule = Expr::And(Box::new([self.expression()?, rule]));
        }
        self.end().map(|()| Body::Expression(rule))
    }

    pub fn finish(&mut self, parameters: Vec<Option<Expr>>, body: Body) -> Code {
        let reads_instruction = self.reads_instruction || matches!(body, Body::Expansion(..));
        let (local_count, calls) = (self.locals.len(), std::mem::take(&mut self.calls));
        Code { parameters, local_count, body, calls, reads_instruction, callees_ignore_instruction: Default::default() }
    }

    // Tokens

    fn start(&mut self, text: &'a str) -> Parsed<()> {
        tokenize(text).map(|tokens| self.start_tokens(tokens))
    }

    pub(super) fn start_tokens(&mut self, mut tokens: Vec<Token<'a>>) {
        tokens.reverse();
        (self.tokens, self.is_strict) = (tokens, false);
    }

    pub(super) fn peek(&self, ahead: usize) -> Option<&Token<'a>> {
        self.tokens.get(self.tokens.len().wrapping_sub(ahead + 1))
    }

    pub(super) fn next(&mut self) -> Option<Token<'a>> {
        self.tokens.pop()
    }

    #[inline(always)]
    pub(super) fn sees(&self, text: &str) -> bool {
        self.peek(0).is_some_and(|token| token.text == text)
    }

    #[inline(always)]
    pub(super) fn eat(&mut self, text: &str) -> bool {
        self.sees(text) && self.next().is_some()
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub(super) fn end(&self) -> Parsed<()> {
        if self.tokens.is_empty() { Ok(()) } else { Err(self.unexpected("the end of the line")) }
    }

    pub(super) fn unexpected(&self, wanted: &str) -> String {
        match self.peek(0) {
            Some(token) => format!("expected {wanted}, found `{}`", token.text),
            None => format!("expected {wanted} before the end of the line"),
        }
    }

    /// Whether the token `ahead` is a parenthesis or type that sticks to the name before it.
    pub(super) fn call_follows(&self, ahead: usize) -> bool {
        let is_type = |token: &Token| {
            !token.spaced && matches!(token.kind, Kind::Type(_) | Kind::Name(_) | Kind::Punctuation("("))
        };
        self.peek(ahead).is_some_and(|token| {
            !token.spaced && (token.text == "(" || token.text == ":" && self.peek(ahead + 1).is_some_and(is_type))
        })
    }

    pub(super) fn name(&mut self) -> Parsed<&'a str> {
        match self.peek(0).map(|token| &token.kind) {
            Some(&Kind::Name(name)) => self.expect(name).map(|()| name),
            _ => Err(self.unexpected("a name")),
        }
    }

    pub(super) fn variable_name(&mut self) -> Parsed<&'a str> {
        match self.peek(0).map(|token| &token.kind) {
            Some(&Kind::Register(name)) => self.expect(name).map(|()| name),
            _ => self.name(),
        }
    }

    /// Entries separated by commas, up to and including `close`.
    fn separated<T>(&mut self, close: &str, mut entry: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut entries = Vec::new();
        while !self.eat(close) {
            entries.push(entry(self)?);
            if !self.eat(",") && !self.sees(close) {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
        }
        Ok(entries)
    }

    pub(super) fn declare(&mut self, name: &'a str) -> Local {
        self.local(name).filter(|_| name != "_").unwrap_or_else(|| {
            self.locals.push(name);
            self.locals.len() - 1
        })
    }

    fn local(&self, name: &str) -> Option<Local> {
        self.locals.iter().position(|&local| local == name)
    }

    pub(super) fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(format!("this nests more than {MAX_DEPTH} deep")) } else { Ok(()) }
    }

    // Expressions

    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        // Most expressions are arguments of one token.
        if self.peek(1).is_some_and(|after| matches!(after.text, "," | ")" | "]"))
            && !matches!(self.peek(0), Some(Token { kind: Kind::Punctuation(_) | Kind::Name("not"), .. }))
        {
            return self.atom();
        }
        let value = self.binary(0)?;
        if !self.eat("if") {
            return Ok(value);
        }
        let condition = self.binary(0)?;
        self.expect("else")?;
        self.descend()?;
        let otherwise = self.expression()?;
        self.depth -= 1;
        Ok(Expr::Conditional(Box::new([condition, value, otherwise])))
    }

    /// An expression whose operators bind at least as tightly as `level`.
    fn binary(&mut self, level: u8) -> Parsed<Expr> {
        let depth = self.depth;
        self.descend()?;
        let mut left = self.unary()?;
        while let Some((binds, operator)) = self.peek(0).and_then(|token| infix(token.text)).filter(|op| op.0 >= level)
        {
            self.next();
            self.descend()?;
            let operands = Box::new([left, self.binary(binds + 1)?]);
            left = match operator {
                Infix::Or => Expr::Or(operands),
                Infix::And => Expr::And(operands),
                Infix::Strict(operator) => Expr::Binary(operator, operands),
            };
        }
        self.depth = depth;
        Ok(left)
    }

    #[inline(always)]
    fn unary(&mut self) -> Parsed<Expr> {
        let with_minus_one =
            |operator, operand| Expr::Binary(operator, Box::new([operand, Expr::Literal(Int::NEG_ONE.into())]));
        if self.eat("not") {
            return Ok(Expr::Not(Box::new(self.binary(NOT_LEVEL)?)));
        } else if self.eat("-") {
            return Ok(with_minus_one(Operator::Multiply, self.binary(UNARY_LEVEL)?));
        } else if self.eat("~") {
            return Ok(with_minus_one(Operator::BitXor, self.binary(UNARY_LEVEL)?));
        }
        let mut value = self.primary()?;
        while self.peek(0).is_some_and(|token| token.text == "[" && !token.spaced) {
            self.next();
            self.descend()?;
            value = Expr::Binary(Operator::Index, Box::new([value, self.expression()?]));
            self.expect("]")?;
        }
        Ok(value)
    }

    pub(super) fn primary(&mut self) -> Parsed<Expr> {
        let (flags, strict) = self.flags();
        if flags.is_empty() && !strict {
            return self.atom();
        }
        let mut value = self.atom()?;
        match &mut value {
            Expr::Instruction(instruction, _) => {
                instruction.flags |= flags;
                instruction.strict |= strict;
            }
            _ => return Err("flags must stand before an instruction".to_owned()),
        }
        Ok(value)
    }

    /// A primary expression without flags.
    fn atom(&mut self) -> Parsed<Expr> {
        let token = self.next().ok_or_else(|| self.unexpected("a value"))?;
        Ok(match token.kind {
            Kind::Int(digits, radix) => {
                Expr::Literal(Int::from_str_radix(digits, radix.into()).map_err(|error| error.to_string())?.into())
            }
            Kind::Float(value) => Expr::Literal(Value::Float(value)),
            Kind::Text(text) => Expr::Literal(text.into()),
            Kind::Symbol(name) => Expr::Literal(Value::Intrinsic(name.into())),
            Kind::Physical(name) => Expr::Literal(Value::Physical(name.into(), RegMarks::empty())),
            Kind::Predicate(predicate) => Expr::Literal(Value::Predicate(predicate)),
            Kind::Type(shape) => match shape.address_space() {
                Some(address_space) => Expr::Pointers { shape, address_space },
                None => Expr::Literal(shape.into()),
            },
            Kind::Register(name) => Expr::Local(self.local(name).ok_or_else(|| self.unknown(name))?),
            Kind::Name(name) => return self.named(name),
            Kind::Punctuation("[") => list(self.separated("]", Self::expression)?),
            Kind::Punctuation("(") => {
                let inner = self.expression()?;
                self.expect(")")?;
                self.instruction_if_called(inner)?
            }
            Kind::Punctuation(text) => return Err(format!("expected a value, found `{text}`")),
        })
    }

    /// The flags before an opcode, and whether `strict` is among them.
    pub(super) fn flags(&mut self) -> (Flags, bool) {
        let (mut flags, mut strict) = (Flags::empty(), false);
        while let Some(&Kind::Name(word)) = self.peek(0).map(|token| &token.kind) {
            match Flags::from_word(word) {
                _ if self.local(word).is_some() => break,
                Some(flag) => flags |= flag,
                None if word == "strict" => strict = true,
                None => break,
            }
            self.next();
        }
        (flags, strict)
    }

    /// The opcode that `name` spells, if it is written in capitals.
    pub(super) fn opcode(&self, name: &str) -> Option<Parsed<Value>> {
        let is_shouted = name.starts_with(|c: char| c.is_ascii_uppercase()) && self.table.macro_named(name).is_none();
        (is_shouted && self.local(name).is_none()).then(|| match Opcode::from_name(name) {
            Some(opcode) => Ok(Value::Opcode(opcode)),
            None if !name.starts_with("G_") || self.table.declares_instruction(name) => {
                Ok(Value::TargetOpcode(name.into()))
            }
            None => {
                let hint = suggestion(name, Opcode::VARIANTS.iter().map(|opcode| opcode.name()));
                Err(format!("`{name}` is no generic opcode and is not listed under `instructions`{hint}"))
            }
        })
    }

    /// `OPCODE(operands)` or `OPCODE:type(operands)`, after the opcode.
    fn instruction_if_called(&mut self, opcode: Expr) -> Parsed<Expr> {
        self.reads_instruction |= self.call_follows(0) || matches!(opcode, Expr::Function(..));
        if !self.call_follows(0) {
            return Ok(opcode);
        }
        let ty = if self.eat(":") { Some(Box::new(self.result_type()?)) } else { None };
        self.expect("(")?;
        let operands = self.separated(")", Self::expression)?;
        let instruction =
            Instruction { flags: Flags::empty(), strict: self.is_strict, opcode, operands, memory: Vec::new() };
        Ok(Expr::Instruction(Box::new(instruction), ty))
    }

    /// The type after `:`. Parentheses after a plain name hold the instruction's operands, not arguments.
    pub(super) fn result_type(&mut self) -> Parsed<Expr> {
        if self.eat("(") {
            let ty = self.expression()?;
            return self.expect(")").map(|()| ty);
        }
        let name = self.peek(0).map_or("", |token| token.text);
        let plain = self.local(name).map(Expr::Local).or_else(|| {
            let id = self.table.macro_named(name).filter(|&id| *self.table.macro_arity(id).end() == 0)?;
            self.calls.push(id);
            Some(Expr::Macro(id, Vec::new()))
        });
        match plain {
            Some(ty) => self.expect(name).map(|()| ty),
            None => self.primary(),
        }
    }

    fn named(&mut self, name: &'a str) -> Parsed<Expr> {
        let is_called = self.peek(0).is_some_and(|token| token.text == "(" && !token.spaced);
        let shadows_function = || is_called && (name.parse::<Function>().is_ok() || name.parse::<Primitive>().is_ok());
        if let Some(local) = self.local(name).filter(|_| !shadows_function()) {
            return self.instruction_if_called(Expr::Local(local));
        }
        if let Some(opcode) = self.opcode(name) {
            return self.instruction_if_called(Expr::Literal(opcode?));
        }
        match name {
            "true" | "false" => return Ok(Expr::Literal((name == "true").into())),
            "infinity" => return Ok(Expr::Literal(Value::Float(f64::INFINITY))),
            "nan" => return Ok(Expr::Literal(Value::Float(f64::NAN))),
            "opcode" => return self.instruction_if_called(Expr::Function(Function::Opcode, Vec::new())),
            "implicit" | "implicit-def" => return self.implicit_register(name),
            "anyOf" => return self.any_of(),
            _ => {}
        }
        let has_arguments = is_called || self.sees("(") && self.table.feature_named(name).is_none();
        let arguments =
            if has_arguments && self.eat("(") { self.separated(")", Self::expression)? } else { Vec::new() };
        self.call(name, arguments)
    }

    fn implicit_register(&mut self, word: &str) -> Parsed<Expr> {
        let mut marks = if word == "implicit" { RegMarks::IMPLICIT } else { RegMarks::IMPLICIT | RegMarks::DEF };
        marks.set(RegMarks::DEAD, self.eat("dead"));
        match self.next().map(|token| token.kind) {
            Some(Kind::Physical(name)) => Ok(Expr::Literal(Value::Physical(name.into(), marks))),
            _ => Err(format!("`{word}` must stand before a physical register")),
        }
    }

    fn any_of(&mut self) -> Parsed<Expr> {
        self.expect("(")?;
        let list = self.expression()?;
        self.expect(",")?;
        let entry = self.declare("it");
        let condition = self.expression()?;
        self.expect(")").map(|()| Expr::AnyOf(entry, Box::new([list, condition])))
    }

    fn call(&mut self, name: &str, arguments: Vec<Expr>) -> Parsed<Expr> {
        let count = arguments.len();
        if let Some(id) = self.table.macro_named(name) {
            self.calls.push(id);
            check_arity(name, self.table.macro_arity(id), count).map(|()| Expr::Macro(id, arguments))
        } else if let Ok(function) = name.parse::<Function>() {
            self.reads_instruction |= !function.is_arithmetic();
            check_arity(name, function.arity(), count).map(|()| Expr::Function(function, arguments))
        } else if let Ok(primitive) = name.parse::<Primitive>() {
            self.reads_instruction = true;
            check_arity(name, primitive.arity(), count).map(|()| Expr::Primitive(primitive, arguments))
        } else if let Some(feature) = self.table.feature_named(name) {
            check_arity(name, 0..=0, count).map(|()| Expr::Feature(feature))
        } else {
            self.reads_instruction = true;
            action(name, arguments).unwrap_or_else(|| Err(self.unknown(name)))
        }
    }

    fn unknown(&self, name: &str) -> String {
        let forms = ["", "If", "For"];
        let actions: Vec<String> =
            ActionName::VARIANTS.iter().flat_map(|action| forms.map(|form| format!("{action}{form}"))).collect();
        let built_in = Function::VARIANTS.iter().chain(Primitive::VARIANTS).copied();
        let known = self.locals.iter().copied().chain(self.table.names()).chain(built_in);
        let hint = match name.split_once('-') {
            Some((left, _)) if self.local(left).is_some() => "; put spaces around a minus".to_owned(),
            _ => suggestion(name, known.chain(actions.iter().map(String::as_str))),
        };
        format!("`{name}` is not defined{hint}")
    }
}

/// A list of literals is built once.
fn list(entries: Vec<Expr>) -> Expr {
    let literal = |entry: &Expr| if let Expr::Literal(value) = entry { Some(value.clone()) } else { None };
    entries
        .iter()
        .map(literal)
        .collect::<Option<_>>()
        .map_or(Expr::List(entries), |all| Expr::Literal(Value::List(all)))
}

/// `action(..)`, `actionIf(condition, ..)` or `actionFor(.., types)`.
fn action(word: &str, mut arguments: Vec<Expr>) -> Option<Parsed<Expr>> {
    let stem = word.strip_suffix("If").or(word.strip_suffix("For")).unwrap_or(word);
    let name: ActionName = stem.parse().ok()?;
    let (least, most) = name.arity().into_inner();
    let form = &word[stem.len()..];
    let arity = match form {
        "If" => least + 1..=most + 1,
        "For" => least + 1..=usize::MAX,
        _ => least..=most,
    };
    Some(check_arity(word, arity, arguments.len()).map(|()| {
        let condition = match form {
            "If" => Some(arguments.remove(0)),
            "For" => {
                let has_argument = least == 1 || most == 1 && matches!(arguments[0], Expr::Literal(Value::Text(_)));
                Some(Expr::Function(Function::TypesAre, arguments.split_off(has_argument.into())))
            }
            _ => None,
        };
        Expr::Action { name, condition: condition.map(Box::new), argument: arguments.pop().map(Arc::new) }
    }))
}

fn check_arity(name: &str, arity: RangeInclusive<usize>, count: usize) -> Parsed<()> {
    let wanted = match arity.into_inner() {
        (least, most) if (least..=most).contains(&count) => return Ok(()),
        (1, 1) => "1 argument".to_owned(),
        (least, most) if least == most => format!("{least} arguments"),
        (least, usize::MAX) => format!("{least} or more arguments"),
        (least, most) => format!("{least} to {most} arguments"),
    };
    Err(format!("`{name}` takes {wanted}, not {count}"))
}

enum Infix {
    Or,
    And,
    /// An operator that evaluates both sides.
    Strict(Operator),
}

/// Each operator with its symbol and how tightly it binds.
const OPERATORS: [(&str, u8, Operator); 17] = [
    ("==", 4, Operator::Equal),
    ("!=", 4, Operator::NotEqual),
    ("<", 4, Operator::Less),
    ("<=", 4, Operator::LessOrEqual),
    (">", 4, Operator::Greater),
    (">=", 4, Operator::GreaterOrEqual),
    ("in", 4, Operator::In),
    ("|", 5, Operator::BitOr),
    ("^", 6, Operator::BitXor),
    ("&", 7, Operator::BitAnd),
    ("<<", 8, Operator::ShiftLeft),
    (">>", 8, Operator::ShiftRight),
    ("+", 9, Operator::Add),
    ("-", 9, Operator::Subtract),
    ("*", 10, Operator::Multiply),
    ("/", 10, Operator::Divide),
    ("%", 10, Operator::Remainder),
];

impl Operator {
    /// How it is written.
    pub fn symbol(self) -> &'static str {
        OPERATORS.iter().find(|&&(.., operator)| operator == self).map_or("[]", |&(symbol, ..)| symbol)
    }
}

/// The operator that `text` spells, and how tightly it binds.
fn infix(text: &str) -> Option<(u8, Infix)> {
    match text {
        "or" => Some((1, Infix::Or)),
        "and" => Some((2, Infix::And)),
        "," | ")" | "]" => None,
        _ => OPERATORS.iter().find(|&&(symbol, ..)| symbol == text).map(|&(_, level, it)| (level, Infix::Strict(it))),
    }
}
