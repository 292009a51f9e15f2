//! A place where hooks and expansions keep what only they understand.

use std::any::Any;

/// At most one value of each type.
#[derive(Default)]
pub(super) struct Notes(Vec<Box<dyn Any + Send>>);

impl Notes {
    /// The value of this type, which starts as its default.
    pub fn get<T: Any + Default + Send>(&mut self) -> &mut T {
        let position = self.0.iter().position(|note| note.is::<T>()).unwrap_or_else(|| {
            self.0.push(Box::new(T::default()));
            self.0.len() - 1
        });
        self.0[position].downcast_mut().expect("it was found by its type")
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
