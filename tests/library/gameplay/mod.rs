//! Entities, submarines and torpedoes.

mod faults;
mod hits;
mod homing;
mod motion;
mod submarines;
mod torpedoes;
mod world;
