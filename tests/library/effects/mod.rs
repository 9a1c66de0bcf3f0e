//! Bubbles: their emitters, motion, contacts and packing.

mod bubbles;
mod contacts;
mod emitters;
mod fields;
mod held_counts;
mod packing;
mod plays;
mod presentation;
mod sprites;
mod timing;
mod turbulence;
