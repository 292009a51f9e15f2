//! Resolves a name in an expression, and parses its arguments.

use std::ops::RangeInclusive;

use strum::{VariantArray, VariantNames};

use super::super::super::program::{ActionName, Function, Node, OpcodeId, RecordId};
use super::super::fault::{Checked, Fault};
use super::super::scalar::Span;
use super::super::scope::{Callee, Declaration, HOOK_PREFIX, Symbol};
use super::super::ty::Entries;
use super::token::Kind;
use super::{Expr, Parser};
use crate::mir::{Flags, Opcode, RegMarks, suggestion};

/// The endings that give an action a condition, each with the function that tests the remaining arguments.
const FORMS: [(&str, Option<Function>); 5] = [
    ("If", None),
    ("For", Some(Function::TypesAre)),
    ("ForTypeWithAnyImm", Some(Function::TypesAre)),
    ("ForCartesianProduct", Some(Function::TypesAreAmong)),
    ("ForTypesWithMemDesc", Some(Function::AccessIsAmong)),
];

/// The name of each action in each form that has a condition.
pub fn conditional_actions() -> impl Iterator<Item = (&'static str, String)> {
    ActionName::VARIANTS.iter().flat_map(|&action| FORMS.map(|(form, _)| (action, format!("{action}{form}"))))
}

impl<'a> Parser<'_, 'a> {
    fn resolve(&self, name: &str) -> Option<Declaration> {
        self.around.scope.resolve(self.around.layer, name)
    }

    /// The local that a name starts with, and the fields after it.
    fn local_with_fields<'n>(&self, name: &'n str) -> Option<(Node, Option<&'n str>)> {
        let with_fields = || name.split_once('.').filter(|_| self.resolve(name).is_none());
        let whole = self.local(name).map(|local| (Node::Local(local), None));
        whole.or_else(|| with_fields().and_then(|(head, path)| Some((Node::Local(self.local(head)?), Some(path)))))
    }

    /// Whether a name means nothing yet.
    pub(super) fn is_free(&self, name: &str) -> bool {
        self.local_with_fields(name).is_none() && self.resolve(name).is_none()
    }

    pub(super) fn takes_no_arguments(&self, name: &str) -> bool {
        let is_plain = |it: Declaration| matches!(it.symbol, Symbol::Definition(id) if *self.around.arities[id.index()].end() == 0);
        self.local_with_fields(name).is_some() || self.resolve(name).is_some_and(is_plain)
    }

    /// What the name taken last means without arguments.
    pub(super) fn uncalled(&mut self, name: &str) -> Checked<Expr> {
        let span = self.tokens.last;
        match self.local_with_fields(name) {
            Some((node, Some(path))) => self.fields(Expr { node, span }, path),
            Some((node, None)) => Ok(Expr { node, span }),
            None => self.call(name, span, Vec::new()),
        }
    }

    /// The expression that starts with the name taken last.
    pub(super) fn named(&mut self, name: &'a str) -> Checked<Expr> {
        let (span, symbol) = (self.tokens.last, self.resolve(name).map(|declaration| declaration.symbol));
        // A variable may have the name of a function, as in `let lanes = lanes(0)`.
        let calls_function = self.tokens.touches("(") && matches!(symbol, Some(Symbol::Function(_)));
        if !calls_function && self.local_with_fields(name).is_some() {
            return self.uncalled(name).and_then(|value| self.instruction_if_called(value));
        } else if let Some(node) = self.opcode(name, span) {
            return self.instruction_if_called(Expr { node: node?, span });
        }
        let node = match name {
            "true" | "false" => Node::Bool(name == "true"),
            "infinity" => Node::Float(f64::INFINITY.into()),
            "nan" => Node::Float(f64::NAN.into()),
            "nothing" if symbol.is_none() => Node::Nothing,
            "opcode" => return self.call(name, span, Vec::new()).and_then(|it| self.instruction_if_called(it)),
            "implicit" | "implicit-def" => self.implicit_register(name)?,
            "anyOf" => self.any_of()?,
            _ if symbol.is_none() && conditional_form(name).is_none() => {
                let with_fields = name.split_once('.').filter(|(head, _)| self.takes_no_arguments(head));
                let (head, path) = with_fields.ok_or_else(|| self.undefined(name))?;
                return self.uncalled(head).and_then(|whole| self.fields(whole, path));
            }
            _ => {
                let has_arguments = self.tokens.touches("(") || !matches!(symbol, Some(Symbol::Feature(_)));
                let arguments =
                    if has_arguments && self.tokens.eat("(") { self.expressions_until(")")? } else { Vec::new() };
                return self.call(name, span, arguments);
            }
        };
        Ok(self.spanning(span, node))
    }

    /// The opcode that `name` spells, if it starts with a capital or is listed under `instructions`.
    pub(super) fn opcode(&mut self, name: &str, span: Span) -> Option<Checked<Node>> {
        let is_listed = self.around.instructions.matching(name).is_some();
        let is_opcode = is_listed || name.starts_with(|first: char| first.is_ascii_uppercase());
        let is_taken =
            || self.local(name).is_some() || self.resolve(name).is_some() || conditional_form(name).is_some();
        (is_opcode && !is_taken()).then(|| match Opcode::from_name(name) {
            Some(opcode) => Ok(Node::Opcode(OpcodeId::at(opcode as usize))),
            None if is_listed || !name.starts_with("G_") => Ok(Node::TargetOpcode(self.syntax.code.add_text(name))),
            None => {
                let hint = suggestion(name, Opcode::VARIANTS.iter().map(|opcode| opcode.name()));
                Err(span.fault(format!("`{name}` is no generic opcode and is not listed under `instructions`{hint}")))
            }
        })
    }

    /// Whether a statement that starts with this word can only be an instruction such as `tBL %x` or `t2ADDri %x, 1`.
    pub(super) fn is_lower_case_opcode(&self, word: &str) -> bool {
        let operand = self.tokens.peek(1).filter(|token| token.spaced).map(|token| token.kind);
        let has_operand =
            !matches!(operand, None | Some(Kind::Punctuation(_) | Kind::Name("if" | "and" | "or" | "in")));
        let has_capitals = word.as_bytes().windows(2).any(|pair| pair.iter().all(u8::is_ascii_uppercase));
        has_operand && self.is_free(word) && (has_capitals || word.ends_with(|last: char| last.is_ascii_uppercase()))
    }

    fn implicit_register(&mut self, word: &str) -> Checked<Node> {
        let mut marks = if word == "implicit" { RegMarks::IMPLICIT } else { RegMarks::IMPLICIT | RegMarks::DEF };
        marks.set(RegMarks::DEAD, self.tokens.eat("dead"));
        match self.tokens.take().map(|token| token.kind) {
            Some(Kind::Physical(name)) => Ok(Node::Physical(marks.bits().into(), self.syntax.code.add_text(name))),
            _ => Err(self.tokens.last.fault(format!("`{word}` must stand before a physical register"))),
        }
    }

    /// `(list, condition on it)` or `(list, name => condition)`.
    fn any_of(&mut self) -> Checked<Node> {
        self.tokens.expect("(")?;
        let list = self.expression()?;
        self.tokens.expect(",")?;
        let (mut name, span) = ("it", self.tokens.here());
        if self.tokens.peek(1).is_some_and(|token| token.text == "=>") {
            name = self.tokens.variable_name()?;
            self.tokens.take();
        }
        let entry = self.declare_anew(name, span)?;
        let condition = self.expression()?;
        self.contents.locals[entry.index()].0 = "_";
        self.tokens.expect(")").map(|()| Node::AnyOf(entry, self.store_one_by_one([list, condition])))
    }

    fn call(&mut self, name: &str, span: Span, mut arguments: Vec<Expr>) -> Checked<Expr> {
        let Some(declaration) = self.resolve(name) else { return self.conditional_action(name, span, arguments) };
        self.syntax.references.push((span, declaration));
        let takes = |arity| check_arity(name, span, arity, arguments.len());
        let node = match declaration.symbol {
            Symbol::Feature(feature) => takes(0..=0).map(|()| Node::Feature(feature))?,
            Symbol::Definition(id) => {
                takes(self.around.arities[id.index()].clone())?;
                self.contents.calls.push(id);
                Node::Call(id, self.store(arguments))
            }
            Symbol::Type(at) => {
                let Entries::Fixed(_, fields) = &self.around.scope.types[at].entries else {
                    return Err(span.fault(format!("`{name}` is an enumeration; write one of its words in quotes")));
                };
                takes(fields.len()..=fields.len())?;
                Node::Record(RecordId::at(at), self.store(arguments))
            }
            Symbol::Function(at) => {
                let signature = &self.around.scope.functions[at];
                takes(signature.arity())?;
                let defaults = signature.parameters.iter().skip(arguments.len()).filter_map(|it| it.default);
                arguments.extend(defaults.map(|node| Expr { node, span }));
                let arguments = self.store(arguments);
                match signature.callee {
                    Callee::Action(action) => Node::Action(action, arguments),
                    Callee::Function(function) => Node::Function(function, arguments),
                    Callee::Primitive(primitive) => Node::Primitive(primitive, arguments),
                    Callee::Hook(hook) => Node::Hook(hook, arguments),
                }
            }
        };
        Ok(self.spanning(span, node))
    }

    /// `actionIf(condition, ..)`, `actionFor(.., types)` and so on, which all mean `condition and action(..)`.
    fn conditional_action(&mut self, name: &str, span: Span, mut arguments: Vec<Expr>) -> Checked<Expr> {
        let (action, test) = conditional_form(name).ok_or_else(|| self.undefined(name))?;
        let own_count = match action {
            ActionName::Legal | ActionName::Lower | ActionName::Libcall => 0,
            ActionName::Unsupported if test.is_none() => usize::from(arguments.len() > 1),
            ActionName::Unsupported => matches!(arguments.first(), Some(Expr { node: Node::Text(_), .. })).into(),
            _ => 1,
        };
        let least = own_count + usize::from(matches!(test, None | Some(Function::TypesAre)));
        check_arity(name, span, least..=test.map_or(least, |_| usize::MAX), arguments.len())?;
        let condition = match test {
            Some(test) => {
                let listed = self.store(arguments.split_off(own_count));
                self.spanning(span, Node::Function(test, listed))
            }
            None => arguments.remove(0),
        };
        let action = self.call(&format!("{}{}", HOOK_PREFIX, <&str>::from(action)), span, arguments)?;
        let sides = self.store_one_by_one([condition, action]);
        Ok(self.spanning(span, Node::And(sides)))
    }

    /// The fault of the name taken last.
    pub(super) fn undefined(&self, name: &str) -> Fault {
        let (scope, layer) = (self.around.scope, self.around.layer);
        let actions: Vec<String> = conditional_actions().map(|(_, name)| name).collect();
        let known = self.contents.locals.iter().map(|local| local.0).chain(scope.visible(layer).map(|it| it.0));
        let known =
            known.chain(actions.iter().map(String::as_str)).chain(Flags::all().words().map(|word| word as &str));
        let hint = match name.split_once('-') {
            Some((left, _)) if self.local_with_fields(left).is_some() => "; put spaces around a minus".to_owned(),
            _ if name == "hook" => "; declare a hook under `hooks`, and call it by its name".to_owned(),
            _ if scope.inherited(layer, name).is_some() => {
                "; it is private to an extended table, and can be listed under `internals`".to_owned()
            }
            _ => suggestion(name, known),
        };
        self.tokens.last.fault(format!("`{name}` is not defined{hint}"))
    }
}

fn conditional_form(name: &str) -> Option<(ActionName, Option<Function>)> {
    FORMS.iter().find_map(|&(form, test)| Some((name.strip_suffix(form)?.parse().ok()?, test)))
}

fn check_arity(name: &str, span: Span, arity: RangeInclusive<usize>, count: usize) -> Checked<()> {
    let wanted = match arity.into_inner() {
        (least, most) if (least..=most).contains(&count) => return Ok(()),
        (1, 1) => "1 argument".to_owned(),
        (least, most) if least == most => format!("{least} arguments"),
        (least, usize::MAX) => format!("{least} or more arguments"),
        (least, most) => format!("{least} to {most} arguments"),
    };
    Err(span.fault(format!("`{name}` takes {wanted}, not {count}")))
}
