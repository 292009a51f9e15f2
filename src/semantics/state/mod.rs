//! What a function works on while it is run on terms, and the record of what it has done.

mod byte_order;
mod float;
mod frame;
mod memory;
mod program;
mod registers;
mod side;
mod stage;
mod trace;
mod undefined;
mod value;

pub use byte_order::ByteOrder;
pub use float::Float;
pub use memory::{Key, Memory, Place};
pub use program::{Program, global_in};
pub use registers::is_model_register;
pub use side::State;
pub use stage::{Aim, Counterparts, Guide, Halt, Latitude, Precision, Stage, Witness};
pub use trace::{Access, Claim, Effect, EffectKind, Exit, RegisterWrite, Step, Stretch, StrictOperation};
pub use undefined::{Reading, only_moves};
pub use value::{Pointee, Value};
