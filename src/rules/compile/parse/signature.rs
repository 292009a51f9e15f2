//! Parses what has its types written out: the signatures of hooks, and the fields of records.

use super::super::super::program::{Code, Node};
use super::super::fault::Checked;
use super::super::scalar::Snippet;
use super::super::scope::{Callee, Parameter, Scope, Signature, Symbol};
use super::super::ty::{Kinds, Ty};
use super::cursor::Cursor;
use super::token::Kind;
use crate::mir::suggestion;

/// How deep a written type may nest.
const MAX_DEPTH: usize = 8;

pub struct SignatureParser<'p, 'a> {
    pub scope: &'p Scope<'a>,
    pub layer: usize,
    pub code: &'p mut Code,
}

impl SignatureParser<'_, '_> {
    /// `(name type, name type = default, name type ...)`, and `effect type`.
    pub fn signature(&mut self, callee: Callee, parameters: Snippet, result: Snippet) -> Checked<Signature> {
        let (mut tokens, mut repeats, mut all) = (Cursor::over(parameters)?, false, Vec::new());
        let has_parentheses = tokens.eat("(");
        while has_parentheses && !tokens.eat(")") {
            if repeats {
                return Err(tokens.unexpected("`)` after the parameter that repeats"));
            }
            let mut parameter = self.typed_name(&mut tokens)?;
            repeats = tokens.eat("...");
            if !repeats && tokens.eat("=") {
                parameter.default = Some(self.default(&mut tokens)?);
            }
            all.push(parameter);
            tokens.end_entry(")")?;
        }
        tokens.end()?;
        let mut tokens = Cursor::over(result)?;
        let has_effect = tokens.eat("effect");
        let result = if has_effect && tokens.is_at_end() { Kinds::NOTHING.into() } else { self.ty(&mut tokens, 0)? };
        tokens.end().map(|()| Signature { callee, parameters: all, repeats, result, has_effect })
    }

    /// `name`, or `name type`.
    pub fn field(&self, text: Snippet) -> Checked<Parameter> {
        let mut tokens = Cursor::over(text)?;
        self.typed_name(&mut tokens).and_then(|field| tokens.end().map(|()| field))
    }

    fn typed_name(&self, tokens: &mut Cursor) -> Checked<Parameter> {
        let name = tokens.name()?.to_owned();
        let is_typed = tokens.sees("[") || matches!(tokens.kind(), Some(Kind::Name(_)));
        Ok(Parameter { name, ty: if is_typed { self.ty(tokens, 0)? } else { Ty::any() }, default: None })
    }

    fn default(&mut self, tokens: &mut Cursor) -> Checked<Node> {
        let node = match tokens.kind() {
            Some(Kind::Name("nothing")) => Node::Nothing,
            Some(Kind::Name(truth @ ("true" | "false"))) => Node::Bool(truth == "true"),
            Some(Kind::Text(text)) => Node::Text(self.code.add_text(text)),
            Some(Kind::Int(digits, radix)) if let Ok(number) = i64::from_str_radix(digits, radix.into()) => {
                Node::Int(number.into())
            }
            _ => return Err(tokens.unexpected("a number, a text, `true`, `false` or `nothing`")),
        };
        tokens.take();
        Ok(node)
    }

    fn ty(&self, tokens: &mut Cursor, depth: usize) -> Checked<Ty> {
        let mut union = Ty::default();
        loop {
            let alternative = if depth < MAX_DEPTH && tokens.eat("[") {
                self.ty(tokens, depth + 1).and_then(|entry| tokens.expect("]").map(|()| Ty::list_of(entry)))?
            } else {
                let name = tokens.name()?;
                self.named(name).ok_or_else(|| tokens.last.fault(self.unknown(name)))?
            };
            union = union.or(&alternative);
            if !tokens.eat("|") {
                return Ok(union);
            }
        }
    }

    fn named(&self, name: &str) -> Option<Ty> {
        Ty::named(name).or_else(|| match self.scope.resolve(self.layer, name)?.symbol {
            Symbol::Type(at) => Some(self.scope.types[at].clone()),
            _ => None,
        })
    }

    fn unknown(&self, name: &str) -> String {
        let kinds: Vec<String> = Kinds::all().iter_names().map(|(name, _)| name.to_lowercase()).collect();
        let declared = self.scope.visible(self.layer).filter(|(_, it)| matches!(it.symbol, Symbol::Type(_)));
        let known = kinds.iter().map(String::as_str).chain(Ty::ALIASES).chain(declared.map(|(name, _)| name));
        format!("`{name}` is not a type{}", suggestion(name, known))
    }
}
