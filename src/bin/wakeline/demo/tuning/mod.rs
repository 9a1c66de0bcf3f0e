//! Fitting the load to the machine: how many bubbles to draw, how many to keep alive, and the search for
//! the most that hold the display's rate.

pub mod auto_budget;
pub mod auto_count;
mod bracket;
pub mod search;
