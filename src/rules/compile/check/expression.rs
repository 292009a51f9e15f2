//! Checks expressions. What is expected of one is handed down to its parts, so that a mistake is found where it is.

use std::mem::{replace, take};

use super::super::super::program::{ActionName, DefinitionId, Function, Local, Node, NodeId, Operator, Primitive, Run};
use super::super::fault::{Fault, Remedy};
use super::super::scalar::Span;
use super::super::scope::Callee;
use super::super::ty::{Entries, Kinds, Ty, Words};
use super::Checker;
use crate::mir::{Opcode, suggestion};

impl Checker<'_> {
    pub(super) fn node(&self, id: NodeId) -> Node {
        self.known.syntax.code.nodes[id.index()]
    }

    /// The type of an expression. If that is at fault, it is any, so that one mistake is reported once.
    pub(super) fn expression(&mut self, id: NodeId, expected: &Ty) -> Ty {
        let faults = self.findings.faults.len();
        let ty = self.infer(id, expected);
        if ty.fits(expected) {
            return ty;
        } else if faults == self.findings.faults.len() {
            self.report(self.span(id), format!("expected `{expected}`, found `{ty}`"));
        }
        Ty::any()
    }

    pub(super) fn of_kind(&mut self, id: NodeId, kinds: Kinds) -> Ty {
        self.expression(id, &kinds.into())
    }

    fn infer(&mut self, id: NodeId, expected: &Ty) -> Ty {
        let kinds = match self.node(id) {
            Node::Nothing => Kinds::NOTHING,
            Node::Bool(_) | Node::Feature(_) => Kinds::BOOL,
            Node::Int(index) if expected.is_index => {
                self.type_index(id, index.into());
                Kinds::INT
            }
            Node::Int(_) | Node::WideInt(..) => Kinds::INT,
            Node::Float(_) => Kinds::FLOAT,
            Node::Text(text) => {
                if let Some(words) = &expected.words {
                    self.word(id, text.within(&self.known.syntax.code.text), &[words]);
                }
                Kinds::TEXT
            }
            Node::Type(_) | Node::Pointers(_) => Kinds::TYPE,
            Node::Opcode(opcode) => return Ty { opcodes: vec![opcode.opcode()], ..Kinds::OPCODE.into() },
            Node::TargetOpcode(_) | Node::Intrinsic(_) => Kinds::NAME,
            Node::Predicate(_) => Kinds::PREDICATE,
            Node::Physical(..) => Kinds::PHYSICAL,
            Node::Local(local) => return self.local(id, local, expected),
            Node::List(entries) => return self.list(entries, expected),
            Node::Record(record, fields) => {
                let record = &self.known.scope.types[record.index()];
                self.list(fields, record);
                return record.clone();
            }
            Node::Field(position, record, whole) => {
                let record = &self.known.scope.types[record.index()];
                return match self.expression(whole, &self.records_like(record, position.into())) {
                    whole @ Ty { entries: Entries::Fixed(Some(_), _), .. } => whole.entry(Some(position.into())),
                    _ => self.records_like(record, position.into()).entry(Some(position.into())),
                };
            }
            Node::Not(operand) => {
                self.of_kind(operand, Kinds::RULE);
                Kinds::BOOL
            }
            Node::And(sides) => {
                let [condition, value] = sides.and_next();
                self.of_kind(condition, Kinds::RULE);
                return self.expression(value, expected).or(&Kinds::BOOL.into());
            }
            Node::Or(sides) => {
                let [first, second] = sides.and_next();
                let first = self.of_kind(first, Kinds::RULE).kinds & Kinds::RULE;
                return self.expression(second, expected).or(&first.into());
            }
            Node::Binary(operator, sides) => return self.operation(operator, sides.and_next(), expected),
            Node::Conditional(parts) => {
                let [condition, then, otherwise] = parts.and_next();
                self.of_kind(condition, Kinds::RULE);
                let [then, otherwise] =
                    self.either([then, otherwise], |checker, arm| checker.expression(arm, expected));
                return then.or(&otherwise);
            }
            Node::AnyOf(entry, parts) => {
                let [list, condition] = parts.and_next();
                self.for_each(entry, list, |checker| checker.of_kind(condition, Kinds::RULE).kinds & Kinds::RULE)
                    | Kinds::BOOL
            }
            Node::Function(function, arguments) => return self.function(id, Callee::Function(function), arguments),
            Node::Primitive(primitive, arguments) => return self.function(id, Callee::Primitive(primitive), arguments),
            Node::Hook(hook, arguments) => return self.function(id, Callee::Hook(hook), arguments),
            Node::Action(action, arguments) => return self.function(id, Callee::Action(action), arguments),
            Node::Call(callee, arguments) => return self.call(id, callee, arguments),
            Node::Instruction(instruction, ty) => {
                self.note_need_of_instruction(id);
                ty.nodes().for_each(|ty| _ = self.expression(ty, &Ty::shape()));
                return self.instruction(instruction, None);
            }
        };
        kinds.into()
    }

    /// The type that has a field: its record, or where several records share the field, their union.
    fn records_like(&self, record: &Ty, position: usize) -> Ty {
        let field = |ty: &Ty| match &ty.entries {
            Entries::Fixed(Some(record), _) => record.fields.get(position).cloned(),
            _ => None,
        };
        let name = field(record);
        self.known.scope.types.iter().filter(|other| field(other) == name).fold(record.clone(), |all, it| all.or(it))
    }

    /// Checks two paths, of which one is taken.
    pub(super) fn either<Arm, T>(&mut self, arms: [Arm; 2], mut check: impl FnMut(&mut Self, Arm) -> T) -> [T; 2] {
        let ([first, second], earlier_branches, outer_needs) = (arms, self.flow.branches, take(&mut self.needs));
        self.flow.branches += 1;
        let mut start = self.flow.clone();
        let first = check(self, first);
        start.branches = self.flow.branches;
        let (first_flow, first_needs) = (replace(&mut self.flow, start), take(&mut self.needs));
        let second = check(self, second);
        let second_needs = replace(&mut self.needs, outer_needs);
        self.needs.add_either(first_needs, second_needs);
        self.flow.join(first_flow, earlier_branches);
        [first, second]
    }

    /// Checks a body that sees each entry of a list. What it asks of an entry is asked of the list.
    pub(super) fn for_each<T>(&mut self, entry: Local, list: NodeId, body: impl FnOnce(&mut Self) -> T) -> T {
        let entries = self.of_kind(list, Kinds::LIST).entry(None);
        let open_list = self.open_local(list);
        self.flow.bind_open(entry, if entries.kinds.is_empty() { Ty::any() } else { entries });
        let outcome = body(self);
        let need = Ty::list_of(self.needs.take(entry));
        open_list.into_iter().for_each(|list| self.needs.add(list, &need));
        outcome
    }

    fn open_local(&self, id: NodeId) -> Option<Local> {
        if let Node::Local(local) = self.node(id) { self.flow.binding(local).is_open.then_some(local) } else { None }
    }

    fn local(&mut self, id: NodeId, local: Local, expected: &Ty) -> Ty {
        self.require_bound(self.span(id), local, "may be unbound here: not every path binds it");
        let binding = self.flow.binding(local);
        if binding.is_open {
            self.needs.add(local, expected);
        }
        self.findings.locals.push((id, binding.ty.clone()));
        binding.ty.clone()
    }

    pub(super) fn require_bound(&mut self, span: Span, local: Local, complaint: &str) {
        if self.flow.is_live && !self.flow.binding(local).is_bound {
            let name = self.name_of(local);
            let remedy = Remedy::Bind { name: name.to_owned(), first: self.flow.start };
            let remedy = Some(remedy).filter(|_| !self.flow.is_plainly_unbound(local));
            self.findings.faults.push(Fault { remedy, ..span.fault(format!("`{name}` {complaint}")) });
            self.flow.bind(local, Ty::any());
        }
    }

    fn word(&mut self, id: NodeId, word: &str, among: &[&Words]) {
        let known = || among.iter().flat_map(|words| &words.words).map(String::as_str);
        if !known().any(|known| known == word) {
            let hint = suggestion(word, known());
            let hint = if hint.is_empty() { format!(": {}", known().collect::<Vec<_>>().join(", ")) } else { hint };
            self.report(self.span(id), format!("`{word}` is not a word of `{}`{hint}", among[0].name));
        }
    }

    fn list(&mut self, entries: Run, expected: &Ty) -> Ty {
        let count = entries.range().len();
        let is_shaped = !matches!(&expected.entries, Entries::Fixed(_, wanted) if wanted.len() != count);
        let entry =
            |(position, id)| self.expression(id, &if is_shaped { expected.entry(Some(position)) } else { Ty::any() });
        Ty::fixed(entries.nodes().enumerate().map(entry).collect())
    }

    fn operation(&mut self, operator: Operator, [left, right]: [NodeId; 2], expected: &Ty) -> Ty {
        use Operator::*;
        match operator {
            Equal | NotEqual => self.equality(left, right),
            In => self.membership(left, right),
            Less | LessOrEqual | Greater | GreaterOrEqual => {
                _ = [left, right].map(|it| self.of_kind(it, Kinds::NUMBER))
            }
            Index => return self.entry(left, right),
            Add => return self.sum(left, right, expected),
            Subtract | Multiply | Divide => {
                let [left, right] = [left, right].map(|side| self.of_kind(side, Kinds::NUMBER));
                return arithmetic(&left, &right).into();
            }
            BitOr | BitXor | BitAnd | ShiftLeft | ShiftRight | Remainder => {
                _ = [left, right].map(|side| self.of_kind(side, Kinds::INT));
                return Kinds::INT.into();
            }
        }
        Kinds::BOOL.into()
    }

    /// Checks one side of a comparison with a value of type `other`.
    fn compared_with(&mut self, id: NodeId, other: &Ty) -> Ty {
        let ty = self.expression(id, &Ty { words: other.words.clone(), ..Ty::any() });
        // Any value may be absent, and is then `nothing`, or as an operand `false`.
        let is_absence = matches!(self.node(id), Node::Nothing | Node::Bool(false)) && other.may_be(Kinds::REGISTER);
        if !is_absence && !ty.fits(other) && !other.fits(&ty) {
            self.report(self.span(id), format!("`{other}` is compared with `{ty}`, and never equals it"));
        }
        ty
    }

    fn equality(&mut self, left: NodeId, right: NodeId) {
        let [left, right] = if let Node::Text(_) = self.node(left) { [right, left] } else { [left, right] };
        if let (Some(local), Node::Nothing | Node::Bool(_)) = (self.open_local(left), self.node(right)) {
            self.needs.note_test(local);
        }
        let left = self.expression(left, &Ty::any());
        self.compared_with(right, &left);
    }

    fn membership(&mut self, value: NodeId, whole: NodeId) {
        if let Node::List(entries) = self.node(whole) {
            let value = self.expression(value, &Ty::any());
            return entries.nodes().for_each(|entry| _ = self.compared_with(entry, &value));
        }
        let whole = self.of_kind(whole, Kinds::LIST | Kinds::TEXT);
        match whole.may_be(Kinds::LIST) {
            true => self.compared_with(value, &whole.entry(None)),
            false => self.of_kind(value, Kinds::TEXT),
        };
    }

    fn entry(&mut self, list: NodeId, position: NodeId) -> Ty {
        let list = self.of_kind(list, Kinds::LIST);
        self.of_kind(position, Kinds::INT);
        let Node::Int(known) = self.node(position) else { return list.entry(None) };
        let known = usize::try_from(known.to_native()).unwrap_or(usize::MAX);
        if matches!(&list.entries, Entries::Fixed(_, entries) if !entries.is_empty() && known >= entries.len()) {
            self.report(self.span(position), format!("`{list}` has no such entry"));
        }
        list.entry(Some(known))
    }

    /// Numbers are added, lists are joined, and anything can be put after a text.
    fn sum(&mut self, left: NodeId, right: NodeId, expected: &Ty) -> Ty {
        let entries = if let Entries::Each(_) = expected.entries { expected.entries.clone() } else { Entries::Unknown };
        let summand = |kinds: Kinds| Ty { entries: entries.clone(), ..kinds.into() };
        let left = self.expression(left, &summand(Kinds::NUMBER | Kinds::TEXT | Kinds::LIST));
        let numbers = if left.may_be(Kinds::NUMBER) { Kinds::NUMBER } else { Kinds::empty() };
        let wanted = if left.may_be(Kinds::TEXT) || left.kinds.is_empty() { Kinds::all() } else { numbers };
        let right = self.expression(right, &summand(wanted | left.kinds & Kinds::LIST));
        let scalar = Ty::from(arithmetic(&left, &right) | left.kinds & Kinds::TEXT);
        match (left.kinds & right.kinds).contains(Kinds::LIST) {
            true => Ty::list_of(left.entry(None).or(&right.entry(None))).or(&scalar),
            false => scalar,
        }
    }

    fn function(&mut self, id: NodeId, callee: Callee, arguments: Run) -> Ty {
        let functions = &self.known.scope.functions;
        let signature = functions.iter().find(|it| it.callee == callee).expect("the parser found it");
        if let (Callee::Action(ActionName::Expand), Some(call)) = (callee, arguments.first()) {
            let (had_instruction, summary, flow) = (self.has_instruction, self.summary.clone(), self.flow.clone());
            self.has_instruction = true;
            self.rewrite(call);
            (self.has_instruction, self.summary, self.flow) = (had_instruction, summary, flow);
            self.summary.reads_query = true;
            return signature.result.clone();
        }
        let mut types = Vec::new();
        for (position, argument) in arguments.nodes().enumerate() {
            let parameter = &signature.parameters[position.min(signature.parameters.len() - 1)];
            let is_absent = matches!((self.node(argument), parameter.default), (Node::Nothing, Some(Node::Nothing)));
            types.push(if is_absent { Ty::any() } else { self.expression(argument, &parameter.ty) });
        }
        match callee {
            Callee::Function(function) => self.summary.reads_query |= function.reads_query(),
            Callee::Action(_) => self.summary.reads_query = true,
            Callee::Primitive(_) | Callee::Hook(_) => self.note_need_of_instruction(id),
        }
        if signature.has_effect {
            self.note_effect(self.span(id));
        }
        self.particulars(callee, arguments, &types).unwrap_or_else(|| signature.result.clone())
    }

    /// Checks what a signature cannot say, and gives the result if more is known of it.
    fn particulars(&mut self, callee: Callee, arguments: Run, types: &[Ty]) -> Option<Ty> {
        let first = arguments.first()?;
        match (callee, self.node(first)) {
            (Callee::Function(Function::Sublist), _) => return Some(Ty::list_of(types[0].entry(None))),
            (Callee::Function(Function::IsRegister), Node::Local(local)) => self.needs.note_test(local),
            (Callee::Function(Function::TypesAre), _) => {
                for entry in arguments.nodes() {
                    let Node::List(listed) = self.node(entry) else { continue };
                    listed
                        .nodes()
                        .enumerate()
                        .next_back()
                        .into_iter()
                        .for_each(|(at, ty)| self.type_index(ty, at as i64));
                }
            }
            (Callee::Function(Function::AccessIsAmong), _) => {
                let wanted = Ty::fixed([Kinds::TYPE, Kinds::TYPE, Kinds::TYPE, Kinds::INT].map(Ty::from).into());
                for (entry, ty) in arguments.nodes().zip(types).filter(|(_, ty)| !ty.fits(&wanted)) {
                    self.report(self.span(entry), format!("expected `{wanted}`, found `{ty}`"));
                }
            }
            (Callee::Primitive(Primitive::Access), Node::Text(words)) => {
                let all = self.known.scope.types.iter().filter_map(|ty| ty.words.as_deref());
                let named = |name| all.clone().find(|words| words.name == name);
                let among = [named("AccessWord")?, named("Ordering")?];
                words
                    .within(&self.known.syntax.code.text)
                    .split_whitespace()
                    .for_each(|it| self.word(first, it, &among));
            }
            _ => {}
        }
        None
    }

    fn call(&mut self, id: NodeId, callee: DefinitionId, arguments: Run) -> Ty {
        let summary = &self.known.summaries[callee.index()];
        for (position, argument) in arguments.nodes().enumerate() {
            let is_absent = matches!(self.node(argument), Node::Nothing | Node::Bool(false));
            self.expression(argument, summary.parameters.get(position).filter(|_| !is_absent).unwrap_or(&Ty::any()));
        }
        let is_matched =
            |&own: &Opcode| summary.opcodes.iter().any(|&it| it == own || it.is_intrinsic() && own.is_intrinsic());
        if !summary.opcodes.is_empty() && !self.opcodes.is_empty() && !self.opcodes.iter().any(is_matched) {
            self.report(self.span(id), format!("the pattern of this expansion does not match {}", self.opcodes[0]));
        }
        self.summary.reads_query |= summary.reads_query;
        if summary.needs_instruction {
            self.note_need_of_instruction(id);
        }
        if summary.gives_way {
            self.give_way(self.span(id), "this may keep or decline the instruction");
        }
        if summary.has_effect {
            self.note_effect(self.span(id));
        }
        summary.result.clone()
    }

    fn note_need_of_instruction(&mut self, id: NodeId) {
        self.summary.needs_instruction = true;
        if !replace(&mut self.has_instruction, true) {
            self.report(
                self.span(id),
                "a rule's condition sees only types, memory and features; this belongs in an expansion",
            );
        }
    }

    pub(super) fn note_effect(&mut self, span: Span) {
        self.flow.effect.get_or_insert(span);
    }

    /// Checks that the instruction can still be left as it is.
    pub(super) fn give_way(&mut self, span: Span, what: &str) {
        self.summary.gives_way = true;
        if self.flow.is_live && self.flow.effect.is_some() {
            self.report(span, format!("{what} after something with an effect has been made, which would stay"));
        }
    }
}

fn arithmetic(left: &Ty, right: &Ty) -> Kinds {
    let are_numbers = left.may_be(Kinds::NUMBER) && right.may_be(Kinds::NUMBER);
    if are_numbers {
        left.kinds & right.kinds & Kinds::INT | (left.kinds | right.kinds) & Kinds::FLOAT
    } else {
        Kinds::empty()
    }
}
