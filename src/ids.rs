//! The one file that relies on how hecs numbers its entities.
//!
//! hecs does not promise the structure of `Entity::to_bits`, nor the order of its list of free ids. The
//! tests here fail if a version within the bound in `Cargo.toml` changes either.

use hecs::Entity;

/// 1 for the first entity to have an id, and more for each later one.
pub(crate) fn generation(entity: Entity) -> u32 {
    (entity.to_bits().get() >> 32) as u32
}

/// `None` for generation 0, which no entity has.
pub(crate) fn entity(id: u32, generation: u32) -> Option<Entity> {
    Entity::from_bits(u64::from(generation) << 32 | u64::from(id))
}
