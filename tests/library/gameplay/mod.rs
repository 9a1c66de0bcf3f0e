//! Entities, submarines and torpedoes.

mod hits;
mod homing;
mod motion;
mod submarines;
mod torpedoes;
mod world;
