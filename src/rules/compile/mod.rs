//! The front end of the rule language. The build script, `--target FOLDER` and the editor all use it.
//!
//! ```text
//! YAML -> entries with spans -> names declared -> code parsed -> calls ordered -> types checked -> Program
//! ```

mod calls;
mod check;
mod declare;
mod fault;
mod index;
mod input;
pub mod layers;
mod parse;
mod scalar;
mod scope;
mod section;
mod source;
mod ty;
mod usage;
mod variants;

pub use calls::MAX_CALL_DEPTH;
pub use fault::{Fault, Remedy};
pub use index::{Edit, FORMAT, squeeze};
pub use input::{Input, Listed};
pub use layers::{Layer, Layers, Library};
pub use parse::{Contents, Kind, Token, arity, conditional_actions, tokenize};
pub use scalar::{Snippet, Span};
pub use scope::{HOOK_PREFIX, Heading, Modifier, Symbol};
pub use section::Section;
pub use source::SourceFile;
#[cfg(feature = "cli")]
pub use {scope::Declaration, section::Holds};

use super::program::{Body, Definition, DefinitionId, Node, NodeId, Program, Rule, TableError};
use calls::Calls;
use check::{Checker, Findings, Knowledge, Summary};
use declare::Declared;
use fault::Checked;
use index::{Indexer, WrittenRule};
use parse::{Parser, Surroundings, Syntax};
use ty::{Kinds, Ty};

/// The definitions that actions read, with their types.
const SETTINGS: [(&str, Kinds); 7] = [
    ("registerBits", Kinds::INT),
    ("vectorTrueIsAllOnes", Kinds::BOOL),
    ("prefersSignExtension", Kinds::BOOL),
    ("clearsUndefinedLanes", Kinds::BOOL),
    ("keepsConstantsInPlace", Kinds::BOOL),
    ("isBigEndian", Kinds::BOOL),
    ("indexType", Kinds::TYPE),
];

/// All that the front end has found out about a table, even one with mistakes.
pub struct Compilation<'a> {
    pub input: Input<'a>,
    pub declared: Declared<'a>,
    pub syntax: Syntax,
    /// These three go by definition.
    pub contents: Vec<Contents<'a>>,
    pub summaries: Vec<Summary>,
    bodies: Vec<Option<Body>>,
    pub rules: Vec<(WrittenRule<'a>, Contents<'a>, Option<NodeId>)>,
    pub findings: Findings,
    program: Program,
}

impl<'a> Compilation<'a> {
    /// Each layer must come after those that it extends.
    pub fn of(layers: &'a [Layer]) -> Compilation<'a> {
        let (input, mut faults) = (Input::new(layers), Vec::new());
        let (mut declared, mut syntax, mut program) = (Declared::default(), Syntax::default(), Program::default());
        let mut report = |outcome: Checked<()>| faults.extend(outcome.err());
        let mut indexer = Indexer::new(&mut program);
        for layer in 0..input.layer_count() {
            declared.add_layer(&input, layer, &mut syntax, &mut report);
            indexer.add_layer(&input, layer, &mut report);
        }
        let written_rules = indexer.rules;
        program.variants = variants::read(&input, &mut declared.scope, &mut report);

        let (contents, summaries, bodies, rules) = Default::default();
        let findings = Findings { faults, ..Findings::default() };
        let mut compilation =
            Compilation { input, declared, syntax, contents, summaries, bodies, rules, findings, program };
        compilation.parse(written_rules);
        match compilation.calls().order() {
            Ok(order) => compilation.check(&order),
            Err(fault) => compilation.findings.faults.push(fault),
        }
        compilation.findings.faults.sort();
        compilation.findings.faults.dedup();
        compilation
    }

    fn calls(&self) -> Calls<'_, 'a> {
        Calls { written: &self.declared.definitions, contents: &self.contents }
    }

    fn parse(&mut self, rules: Vec<WrittenRule<'a>>) {
        let Declared { scope, definitions, .. } = &self.declared;
        let arities: Vec<_> = definitions.iter().map(|it| parse::arity(it.heading.parameters)).collect();
        let (files, instructions) = (&self.input.files[..], &self.program.instructions);
        let around = |layer| Surroundings { scope, layer, files, arities: &arities, instructions };
        let faults = &mut self.findings.faults;
        for (written, own) in definitions.iter().zip(&arities) {
            let mut parser = Parser::new(around(written.layer), &mut self.syntax);
            let body = parser.parameters(written.heading.parameters).and_then(|()| match written.is_expansion {
                true => parser.expansion(written.body),
                false => parser.rule(written.body),
            });
            self.bodies.push(body.map_err(|fault| faults.push(fault)).ok());
            self.contents.push(parser.finish());
            let needed = written.replaces.map_or(own, |original| &arities[original.index()]);
            if !own.contains(needed.end()) {
                let message = format!("what this replaces takes {} arguments", needed.end());
                faults.push(written.heading.name.span().fault(message));
            }
        }
        for written in rules {
            let mut parser = Parser::new(around(written.layer), &mut self.syntax);
            let body = parser.rule(written.text).map_err(|fault| faults.push(fault)).ok();
            let body = body.and_then(|body| if let Body::Expression(node) = body { Some(node) } else { None });
            self.rules.push((written, parser.finish(), body));
        }
        self.summaries = vec![Summary::default(); definitions.len()];
    }

    fn check(&mut self, order: &[DefinitionId]) {
        let (syntax, scope, instructions) = (&self.syntax, &self.declared.scope, &self.program.instructions);
        for at in order.iter().map(|id| id.index()) {
            let known = Knowledge { syntax, scope, instructions, summaries: &self.summaries };
            if let Some(body) = &self.bodies[at] {
                self.summaries[at] = Checker::new(known, &self.contents[at], &mut self.findings).definition(body);
            }
        }
        let known = Knowledge { syntax, scope, instructions, summaries: &self.summaries };
        for (written, contents, body) in &self.rules {
            body.iter().for_each(|&body| Checker::new(known, contents, &mut self.findings).rule(written, body));
        }
        let faults = [self.unfit_replacements(), self.misspelt_settings(), self.unknown_options()].concat();
        self.findings.faults.extend(faults);
        // What a wrong replacement causes in the inherited code is no news.
        let is_own = |fault: &Fault| self.input.layer_of(fault.span.file) + 1 == self.input.layer_count();
        if self.findings.faults.iter().any(is_own) {
            self.findings.faults.retain(|fault| is_own(fault) || !self.input.is_built_in(fault.span.file));
        }
    }

    /// A replacement must give what the inherited code expects, and a setting what the actions do.
    fn unfit_replacements(&self) -> Vec<Fault> {
        let unfit = |(written, own): (&declare::Written, &Summary)| {
            let setting = SETTINGS.iter().find(|setting| setting.0 == written.heading.name.text);
            let original =
                written.replaces.filter(|_| !written.is_expansion).map(|it| self.summaries[it.index()].result.clone());
            let expected = setting.map(|setting| Ty::from(setting.1)).or(original.map(|it| it.kinds.into()))?;
            let message = match &own.result {
                _ if setting.is_some() && own.needs_instruction => {
                    "a setting cannot depend on an instruction".to_owned()
                }
                found if found.fits(&expected) || expected.fits(found) => return None,
                found => format!("expected `{expected}`, found `{found}`"),
            };
            Some(written.body.span().fault(message))
        };
        self.declared.definitions.iter().zip(&self.summaries).filter_map(unfit).collect()
    }

    pub fn errors(&self) -> Vec<TableError> {
        self.findings.faults.iter().map(|fault| self.input.error(fault.clone())).collect()
    }

    /// The compiled table, or all its mistakes.
    pub fn finish(mut self) -> Result<Program, Vec<TableError>> {
        if !self.findings.faults.is_empty() {
            return Err(self.errors());
        }
        let (serves_rules, is_used) = (self.serving_rules(), self.used());
        let (input, declared, syntax, program) = (&self.input, &mut self.declared, &mut self.syntax, &mut self.program);
        for (at, written) in declared.definitions.iter().enumerate() {
            let (Summary { needs_instruction, reads_query, .. }, contents) = (&self.summaries[at], &self.contents[at]);
            let is_constant = contents.parameters.is_empty() && !needs_instruction && !reads_query;
            program.definitions.extend(self.bodies[at].take().map(|body| Definition {
                name: syntax.code.add_text(written.heading.name.text),
                place: input.place(written.body.span()),
                parameters: contents.parameters.clone(),
                local_count: contents.locals.len() as u16,
                body,
                constant: is_constant.then_some(program.constant_count),
                serves_rules: serves_rules[at],
                is_used: is_used[at],
            }));
            program.constant_count += u32::from(is_constant);
        }
        for (written, contents, body) in &self.rules {
            let (text, place) = (syntax.code.add_text(written.text.text), input.place(written.text.span()));
            program.rules.extend(body.map(|body| Rule {
                text,
                place,
                local_count: contents.locals.len() as u16,
                body,
            }));
        }
        for (name, declaration) in declared.scope.layers.iter().flat_map(|layer| &layer.own) {
            if let Symbol::Definition(id) = declaration.symbol
                && self.contents[id.index()].parameters.is_empty()
            {
                program.settings.insert((*name).to_owned(), id);
            }
        }
        program.hooks = std::mem::take(&mut declared.hooks);
        for (node, &span) in syntax.code.nodes.iter().zip(&syntax.node_spans) {
            match *node {
                Node::Feature(feature) => program.variants.features[feature.index()].is_tested = true,
                Node::Hook(hook, _) => {
                    _ = program.hooks[hook.index()].first_call.get_or_insert_with(|| input.place(span))
                }
                _ => {}
            }
        }
        program.files = input.files.iter().map(|file| file.path.clone()).collect();
        program.first_own_file = input.first_file(input.layer_count() - 1) as u32;
        Ok(Program { code: self.syntax.code, ..self.program })
    }
}
