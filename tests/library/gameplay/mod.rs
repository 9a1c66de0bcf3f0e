//! Entities, submarines and torpedoes.

mod faults;
mod hits;
mod homing;
mod intercepts;
mod motion;
mod refits;
mod seekers;
mod submarines;
mod torpedoes;
mod world;
