//! Chooses how to make a symbolic value real. Planning reads the function and asks the table, and changes nothing.
//!
//! A [`Plan`] is a way to get a first register, and the moves that bring it to the value wanted. Each strategy gives
//! one or passes, and `choose` lists the order in which they are tried.

mod choose;
mod convert;
mod cut;
mod join;
mod route;

pub(super) use choose::{with_decision, without_decision};
pub(super) use cut::by_one_move;
pub(super) use join::{is_best_whole, plainest_form};
pub(in crate::legalize::pass) use route::Planner;
pub(super) use route::{Move, Plan, Start, Stepwise, Want};
