//! What a part knows about each instruction or register.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use cranelift_entity::EntityRef;

/// How many entries are added at once. New instructions would else add them one by one.
const GROWTH: usize = 128;

/// A dense map in which every key starts with the default. It takes no room until it is written.
pub(super) struct SideTable<K, V> {
    entries: Vec<V>,
    default: V,
    keys: PhantomData<K>,
}

impl<K, V: Default> Default for SideTable<K, V> {
    fn default() -> Self {
        SideTable { entries: Vec::new(), default: V::default(), keys: PhantomData }
    }
}

impl<K, V: Copy> SideTable<K, V> {
    pub fn clear(&mut self) {
        self.entries.clear();
    }

    #[cold]
    fn grow(&mut self, index: usize) -> &mut V {
        self.entries.resize(index + GROWTH, self.default);
        &mut self.entries[index]
    }
}

impl<K: EntityRef, V> Index<K> for SideTable<K, V> {
    type Output = V;

    #[inline(always)]
    fn index(&self, key: K) -> &V {
        self.entries.get(key.index()).unwrap_or(&self.default)
    }
}

impl<K: EntityRef, V: Copy> IndexMut<K> for SideTable<K, V> {
    #[inline(always)]
    fn index_mut(&mut self, key: K) -> &mut V {
        if key.index() < self.entries.len() { &mut self.entries[key.index()] } else { self.grow(key.index()) }
    }
}
