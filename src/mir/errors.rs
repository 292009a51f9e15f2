//! Several errors as one.

use std::fmt;
use std::ops::{Deref, DerefMut};

/// All that is wrong with an input, in its order. It reads like a `Vec`, and is displayed with one error on each line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Errors<E>(Vec<E>);

impl<E> From<Vec<E>> for Errors<E> {
    fn from(errors: Vec<E>) -> Errors<E> {
        Errors(errors)
    }
}

impl<E> Deref for Errors<E> {
    type Target = Vec<E>;

    fn deref(&self) -> &Vec<E> {
        &self.0
    }
}

impl<E> DerefMut for Errors<E> {
    fn deref_mut(&mut self) -> &mut Vec<E> {
        &mut self.0
    }
}

impl<E> IntoIterator for Errors<E> {
    type Item = E;
    type IntoIter = std::vec::IntoIter<E>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<E: fmt::Display> fmt::Display for Errors<E> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .enumerate()
            .try_for_each(|(index, error)| write!(out, "{}{error}", if index > 0 { "\n" } else { "" }))
    }
}

impl<E: std::error::Error> std::error::Error for Errors<E> {}
