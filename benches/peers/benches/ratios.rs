//! Each contest in short alternating turns. An argument picks contests by name.

mod contests;
#[path = "../../hunters.rs"]
mod hunters;
mod level;
#[path = "../../steady.rs"]
mod steady;
#[path = "../../turns.rs"]
mod turns;

fn main() {
    turns::run(contests::all());
}
