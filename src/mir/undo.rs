//! Containers that can undo what is done to them. Only what is written is copied, and only once.

use std::ops::{Deref, DerefMut, Index, IndexMut, Range};

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap};

/// A function's instructions, operands, registers or blocks. It reads like the map that it wraps.
#[derive(Clone, Debug)]
pub(crate) struct Arena<K: EntityRef, V> {
    entries: PrimaryMap<K, V>,
    /// At least so many entries fit without growing.
    capacity: usize,
    /// The number of entries at the mark, or 0 if there is none.
    marked: usize,
    /// The entries from before the mark that have been written, as they were.
    saved: Vec<(K, V)>,
    is_saved: EntitySet<K>,
}

impl<K: EntityRef, V: Clone> Arena<K, V> {
    pub fn with_capacity(capacity: usize) -> Self {
        Arena {
            entries: PrimaryMap::with_capacity(capacity),
            capacity,
            marked: 0,
            saved: Vec::new(),
            is_saved: EntitySet::new(),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, entry: V) -> K {
        self.entries.push(entry)
    }

    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, V> {
        (0..self.marked).for_each(|index| self.save(K::new(index)));
        self.entries.values_mut()
    }

    /// An entry to write to, in a part that the caller has saved by other means.
    #[inline(always)]
    pub(super) fn unsaved_mut(&mut self, key: K) -> &mut V {
        &mut self.entries[key]
    }

    /// A run of entries.
    #[inline(always)]
    pub(super) fn run(&self, range: Range<usize>) -> &[V] {
        &self.entries.values().as_slice()[range]
    }

    /// The same to write to. Runs must not overlap, since only the first entry is marked as saved.
    #[inline]
    pub(super) fn run_mut(&mut self, range: Range<usize>) -> &mut [V] {
        if range.start < self.marked && !range.is_empty() && self.is_saved.insert(K::new(range.start)) {
            self.saved.extend(range.clone().map(K::new).map(|key| (key, self.entries[key].clone())));
        }
        &mut self.entries.values_mut().into_slice()[range]
    }

    pub(super) fn into_values(self) -> impl Iterator<Item = V> {
        self.entries.into_iter().map(|(_, entry)| entry)
    }

    pub(super) fn clear(&mut self) {
        self.capacity = self.capacity.max(self.entries.len());
        self.entries.clear();
    }

    pub(super) fn capacity(&self) -> usize {
        self.capacity
    }

    pub(super) fn mark(&mut self) {
        self.marked = self.entries.len();
    }

    /// Forgets the mark.
    pub(super) fn release(&mut self) {
        self.marked = 0;
        self.saved.clear();
        self.is_saved.clear();
    }

    /// Goes back to the mark.
    pub(super) fn undo(&mut self) {
        truncate(&mut self.entries, self.marked);
        self.saved.drain(..).for_each(|(key, entry)| self.entries[key] = entry);
    }

    #[inline(never)]
    fn save(&mut self, key: K) {
        if self.is_saved.insert(key) {
            self.saved.push((key, self.entries[key].clone()));
        }
    }
}

impl<K: EntityRef, V> Deref for Arena<K, V> {
    type Target = PrimaryMap<K, V>;

    #[inline(always)]
    fn deref(&self) -> &PrimaryMap<K, V> {
        &self.entries
    }
}

impl<K: EntityRef, V> Index<K> for Arena<K, V> {
    type Output = V;

    #[inline(always)]
    fn index(&self, key: K) -> &V {
        &self.entries[key]
    }
}

impl<K: EntityRef, V: Clone> IndexMut<K> for Arena<K, V> {
    #[inline(always)]
    fn index_mut(&mut self, key: K) -> &mut V {
        if key.index() < self.marked {
            self.save(key);
        }
        &mut self.entries[key]
    }
}

pub(super) fn truncate<K: EntityRef, V>(map: &mut PrimaryMap<K, V>, length: usize) {
    *map = std::mem::take(map).into_iter().take(length).map(|(_, entry)| entry).collect();
}

/// One value that is seldom written.
#[derive(Clone, Debug, Default)]
pub(crate) struct Undoable<T> {
    value: T,
    is_marked: bool,
    saved: Option<Box<T>>,
}

impl<T> Undoable<T> {
    pub(super) fn mark(&mut self) {
        self.is_marked = true;
    }

    pub(super) fn release(&mut self) {
        (self.is_marked, self.saved) = (false, None);
    }

    pub(super) fn undo(&mut self) {
        if let Some(saved) = self.saved.take() {
            self.value = *saved;
        }
    }
}

impl<T> Deref for Undoable<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Clone> DerefMut for Undoable<T> {
    fn deref_mut(&mut self) -> &mut T {
        if self.is_marked && self.saved.is_none() {
            self.saved = Some(Box::new(self.value.clone()));
        }
        &mut self.value
    }
}
