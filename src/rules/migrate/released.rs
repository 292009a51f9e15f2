//! The built-in tables as they were in format 1. They say what a stored table meant by a name or a rule.

use std::sync::LazyLock;

use super::super::compile::{Input, Layer, Layers, Library};

static FILES: Library<'static> = include!(concat!(env!("OUT_DIR"), "/released.rs"));

static LAYERS: LazyLock<Vec<[Layer; 1]>> = LazyLock::new(|| {
    let own_layer = |name| Layers::new(FILES, &[]).of_name(name).ok()?.pop();
    FILES.iter().map(|(name, _)| [own_layer(name).expect("a test loads each released table")]).collect()
});

/// The table of this name, without those that it extends, as layer 1.
pub fn table(name: &str) -> Option<Input<'static>> {
    FILES.iter().position(|table| table.0 == name).map(|position| Input::new(&LAYERS[position]))
}
