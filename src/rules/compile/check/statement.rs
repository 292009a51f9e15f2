//! Checks the statements of an expansion along each path.

use super::super::super::program::{Binder, Destination, Local, NodeId, Pattern, Run, Statement};
use super::super::fault::{Fault, Remedy};
use super::super::scalar::Span;
use super::super::ty::{Entries, Kinds, Ty};
use super::{Checker, counted};

/// The ways out of the expansion that is being checked.
struct Exits<'p> {
    results: &'p [Binder],
    result: Ty,
    /// Whether some `return` has a value.
    gives_value: bool,
    /// The first way out that has none.
    without_value: Option<Span>,
    /// Whether the statements are those of a `while`, which has no way out.
    is_in_loop: bool,
}

impl Checker<'_> {
    pub(super) fn expansion(&mut self, pattern: Option<&Pattern>, lines: Run) -> Ty {
        let spans = &self.known.syntax.line_spans[lines.range()];
        let (first, last) = (spans[0], spans[spans.len() - 1]);
        (self.flow.start, self.summary.needs_instruction) = (first, true);
        pattern.into_iter().for_each(|pattern| self.pattern(pattern));
        let results = pattern.map_or(&[][..], |pattern| &pattern.results);
        let mut exits =
            Exits { results, result: Ty::default(), gives_value: false, without_value: None, is_in_loop: false };
        self.block(lines, &mut exits);
        let (runs_out, branches) = (self.flow.is_live, self.flow.branches);
        self.leave(last, None, &mut exits);
        if let (true, Some(span), None) = (exits.gives_value, exits.without_value, pattern) {
            let ends_in_if = matches!(self.known.syntax.code.lines[lines.range().end - 1].statement, Statement::If(..));
            let remedy = Some(Remedy::Return { first, last }).filter(|_| runs_out && !(ends_in_if && branches == 1));
            let fault = span.fault("a path ends here without a result, though others return one");
            self.findings.faults.push(Fault { remedy, ..fault });
        }
        exits.result
    }

    fn block(&mut self, lines: Run, exits: &mut Exits) {
        for at in lines.range() {
            let syntax = self.known.syntax;
            self.statement(syntax.code.lines[at].statement, syntax.line_spans[at], exits);
        }
    }

    fn statement(&mut self, statement: Statement, span: Span, exits: &mut Exits) {
        match statement {
            Statement::Instruction(targets, instruction) => {
                self.stated_types(targets);
                self.instruction(instruction, Some(targets.range().len()));
                for target in &self.known.syntax.code.targets[targets.range()] {
                    match target.destination {
                        Destination::Local(local) => self.flow.bind(local, Kinds::REGISTER.into()),
                        Destination::Physical(_) => self.note_effect(span),
                    }
                }
            }
            Statement::Bind(targets, values) => self.bind(targets, values, exits.results),
            Statement::Let(local, value) => {
                let ty = self.expression(value, &Ty::any());
                self.flow.bind(local, ty);
            }
            Statement::If(condition, then, otherwise) => {
                self.of_kind(condition, Kinds::RULE);
                self.either([then, otherwise], |checker, arm| checker.block(arm, exits));
            }
            Statement::For(entry, list, body) => self.repetition(entry, list, body, exits),
            Statement::While(condition, carried, body) => self.made_loop(span, condition, carried, body, exits),
            Statement::Return(_) if exits.is_in_loop => {
                self.report(span, "a `while` can be left only by its condition")
            }
            Statement::Return(values) => {
                let types: Vec<Ty> = values.nodes().map(|value| self.expression(value, &Ty::any())).collect();
                self.leave(span, (!types.is_empty()).then(|| Ty::of_results(types)), exits);
            }
            Statement::Keep | Statement::Decline => {
                self.give_way(span, "the instruction is left as it is");
                self.flow.is_live = false;
            }
            Statement::Refuse(reason) => {
                self.of_kind(reason, Kinds::TEXT);
                self.flow.is_live = false;
            }
        }
    }

    fn repetition(&mut self, entry: Local, list: NodeId, body: Run, exits: &mut Exits) {
        let (before, gave_way) = (self.flow.clone(), std::mem::take(&mut self.summary.gives_way));
        self.for_each(entry, list, |checker| {
            checker.widen_bound_in(body, entry);
            checker.block(body, exits);
            checker.flow.branches += 2;
        });
        if let (true, None, Some(effect)) =
            (self.summary.gives_way && self.flow.is_live, before.effect, self.flow.effect)
        {
            self.report(
                effect,
                "this has an effect, which would stay if a later round keeps or declines the instruction",
            );
        }
        self.summary.gives_way |= gave_way;
        let earlier_branches = before.branches;
        self.flow.join(before, earlier_branches);
    }

    /// The body is made once, and may not run. So only what the loop carries is there after it.
    fn made_loop(&mut self, span: Span, condition: NodeId, carried: Run, body: Run, exits: &mut Exits) {
        carried.nodes().chain([condition]).for_each(|value| _ = self.of_kind(value, Kinds::REGISTER));
        self.note_effect(span);
        let (before, was_in_loop) = (self.flow.clone(), std::mem::replace(&mut exits.is_in_loop, true));
        self.block(body, exits);
        carried.nodes().for_each(|value| _ = self.of_kind(value, Kinds::REGISTER));
        (self.flow, exits.is_in_loop) = (before, was_in_loop);
    }

    fn widen_bound_in(&mut self, lines: Run, entry: Local) {
        let code = &self.known.syntax.code;
        for line in &code.lines[lines.range()] {
            match line.statement {
                Statement::Instruction(targets, _) | Statement::Bind(targets, _) => {
                    for target in &code.targets[targets.range()] {
                        if let Destination::Local(local) = target.destination {
                            self.widen(local, entry);
                        }
                    }
                }
                Statement::Let(local, _) => self.widen(local, entry),
                Statement::If(_, then, otherwise) => _ = [then, otherwise].map(|arm| self.widen_bound_in(arm, entry)),
                Statement::While(.., body) => self.widen_bound_in(body, entry),
                Statement::For(local, _, body) => {
                    self.widen(local, entry);
                    self.widen_bound_in(body, entry);
                }
                _ => {}
            }
        }
    }

    /// The loop's own entry is fresh in each round.
    fn widen(&mut self, local: Local, entry: Local) {
        if local != entry {
            self.flow.widen(local);
        }
    }

    fn stated_types(&mut self, targets: Run) {
        for ty in self.known.syntax.code.targets[targets.range()].iter().flat_map(|target| target.ty.nodes()) {
            self.expression(ty, &Ty::shape());
        }
    }

    fn bind(&mut self, targets: Run, values: NodeId, results: &[Binder]) {
        let count = targets.range().len();
        let whole = self.of_kind(values, [Kinds::all(), Kinds::all() - Kinds::NOTHING, Kinds::LIST][count.min(2)]);
        if matches!(&whole.entries, Entries::Fixed(_, entries) if count > 1 && entries.len() < count) {
            self.report(self.span(values), format!("expected {}, found `{whole}`", counted(count, "value")));
        }
        if count == 0 && whole.kinds == Kinds::TEXT {
            self.report(self.span(values), "this text does nothing; for an instruction without operands, add `[]`");
        }
        self.stated_types(targets);
        for (position, at) in targets.range().enumerate() {
            let (target, span) = (self.known.syntax.code.targets[at], self.known.syntax.target_spans[at]);
            let Destination::Local(local) = target.destination else {
                return self.report(span, "only an instruction can write a physical register");
            };
            let mut ty = if count == 1 { whole.clone() } else { whole.entry(Some(position)) };
            let is_result = results.iter().any(|result| result.local() == local);
            if is_result || target.ty.first().is_some() {
                if !ty.fits(&(Kinds::VALUE | if is_result { Kinds::LIST } else { Kinds::empty() }).into()) {
                    self.report(span, format!("`{}` must be a register or a number, not `{ty}`", self.name_of(local)));
                }
                ty = Kinds::REGISTER.into();
            }
            self.flow.bind(local, ty);
        }
    }

    /// Ends a path. Without a value, it gives the results that the pattern names.
    fn leave(&mut self, span: Span, value: Option<Ty>, exits: &mut Exits) {
        if !self.flow.is_live {
            return;
        }
        let ty = match value {
            Some(ty) if ty.kinds != Kinds::NOTHING || exits.results.is_empty() => {
                exits.gives_value |= !Kinds::NOTHING.contains(ty.kinds);
                ty
            }
            _ if matches!(exits.results.last(), Some(Binder::Rest(_))) => Ty::any(),
            _ => {
                exits.without_value.get_or_insert(span);
                for result in exits.results {
                    self.require_bound(
                        span,
                        result.local(),
                        "is a result, and some path that ends here gives it no value",
                    );
                }
                Ty::of_results(vec![Kinds::REGISTER.into(); exits.results.len()])
            }
        };
        exits.result = exits.result.or(&ty);
        self.summary.has_effect |= self.flow.effect.is_some();
        self.flow.is_live = false;
    }
}
