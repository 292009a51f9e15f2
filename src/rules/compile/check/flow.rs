//! What is known along a path through an expansion, and what its uses ask of each parameter.

use std::collections::BTreeMap;

use super::super::super::program::Local;
use super::super::scalar::Span;
use super::super::ty::Ty;

#[derive(Clone, Default)]
pub struct Binding {
    pub ty: Ty,
    pub is_bound: bool,
    /// Whether its uses decide its type, as those of a parameter do.
    pub is_open: bool,
    /// How many branches came before the one that first bound it.
    first_branch: Option<u32>,
}

#[derive(Clone)]
pub struct Flow {
    locals: Vec<Binding>,
    /// The first thing with an effect that may have been made.
    pub effect: Option<Span>,
    /// Whether any path gets here.
    pub is_live: bool,
    /// How many branches have been met. A loop counts as two.
    pub branches: u32,
    /// The first statement of the expansion.
    pub start: Span,
}

impl Flow {
    pub fn new(local_count: usize) -> Flow {
        Flow {
            locals: vec![Binding::default(); local_count],
            effect: None,
            is_live: true,
            branches: 0,
            start: Span::default(),
        }
    }

    pub fn binding(&self, local: Local) -> &Binding {
        &self.locals[local.index()]
    }

    pub fn bind(&mut self, local: Local, ty: Ty) {
        self.locals[local.index()] = Binding { ty, is_bound: true, ..Binding::default() };
    }

    pub fn bind_open(&mut self, local: Local, ty: Ty) {
        self.locals[local.index()] = Binding { ty, is_bound: true, is_open: true, first_branch: None };
    }

    /// Forgets the type of a name that a loop binds again.
    pub fn widen(&mut self, local: Local) {
        self.locals[local.index()].ty = Ty::any();
    }

    /// Whether a name is unbound here for the sake of one condition alone. With more of them, or with a loop, the
    /// paths that leave it unbound may all be impossible.
    pub fn is_plainly_unbound(&self, local: Local) -> bool {
        self.binding(local).first_branch.is_none_or(|first| self.branches <= first + 1)
    }

    /// Joins two paths that parted after `earlier_branches` branches.
    pub fn join(&mut self, other: Flow, earlier_branches: u32) {
        let branches = self.branches.max(other.branches);
        if !self.is_live {
            *self = other;
        } else if other.is_live {
            self.effect = self.effect.or(other.effect);
            for (own, other) in self.locals.iter_mut().zip(other.locals) {
                let parted = (own.is_bound != other.is_bound).then_some(earlier_branches);
                own.first_branch = [own.first_branch, other.first_branch, parted].into_iter().flatten().min();
                (own.is_bound, own.is_open) = (own.is_bound && other.is_bound, own.is_open || other.is_open);
                if own.ty != other.ty {
                    own.ty = own.ty.or(&other.ty);
                }
            }
        }
        self.branches = branches;
    }
}

/// The type that its uses so far ask of each open name.
#[derive(Default)]
pub struct Needs {
    types: BTreeMap<Local, Ty>,
    /// The names whose kind the code asks for, so that any will do.
    tested: Vec<Local>,
}

impl Needs {
    pub fn add(&mut self, local: Local, ty: &Ty) {
        self.types.entry(local).and_modify(|known| *known = known.and(ty)).or_insert_with(|| ty.clone());
    }

    pub fn note_test(&mut self, local: Local) {
        self.tested.push(local);
    }

    pub fn take(&mut self, local: Local) -> Ty {
        self.types.remove(&local).filter(|_| !self.tested.contains(&local)).unwrap_or_else(Ty::any)
    }

    /// Adds the needs of two paths, of which only one is taken.
    pub fn add_either(&mut self, mut first: Needs, second: Needs) {
        for (local, ty) in second.types {
            first.types.entry(local).and_modify(|known| *known = known.or(&ty)).or_insert(ty);
        }
        first.types.iter().for_each(|(&local, ty)| self.add(local, ty));
        self.tested.extend(first.tested.into_iter().chain(second.tested));
    }
}
