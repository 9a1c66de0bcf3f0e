//! Telling snapshots, checksums and saved files about the user's own components.

use std::any::{Any, TypeId};
use std::fmt;
use std::hash::Hash;

use hecs::Component;

use crate::sim::Sim;
use crate::sim::snapshot::components::{ComponentColumn, Methods};
use crate::state::PortableHasher;

/// A component type that snapshots now take. See [`Sim::register`].
pub struct Registration<'a, T> {
    /// `None` for one of the simulation's own types, which stays as it is.
    pub(crate) methods: Option<&'a mut Methods<T>>,
}

impl<T> fmt::Debug for Registration<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registration").finish_non_exhaustive()
    }
}

impl<T: Hash> Registration<'_, T> {
    /// Puts the component in the checksum of its entity's part, and in differences.
    ///
    /// An [`Entity`](hecs::Entity) in it is hashed by its id, on which peers with different cameras or
    /// effects do not agree.
    pub fn hashed(mut self) -> Self {
        if let Some(methods) = &mut self.methods {
            methods.walk = Some(|value, visitor| value.hash(&mut PortableHasher::new(visitor)));
        }
        self
    }
}

impl Sim {
    /// Has snapshots take a component type of yours. Go on with [`hashed`](Registration::hashed) to put
    /// it in the checksums too.
    ///
    /// ```
    /// #[derive(Clone, Hash)]
    /// struct Health(u32);
    ///
    /// let mut sim = wakeline::Sim::new();
    /// sim.register::<Health>().hashed();
    /// ```
    pub fn register<T: Component + Clone>(&mut self) -> Registration<'_, T> {
        let types = &mut self.component_types;
        types.left_out.retain(|&component| component != TypeId::of::<T>());
        let listed = types.known.iter().position(|at| at.component_type() == TypeId::of::<T>());
        let index = listed.unwrap_or_else(|| {
            let name = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
            let duplicate = T::clone;
            let copy_slice = <[T]>::clone_from_slice;
            let methods = Methods {
                name,
                duplicate,
                copy_slice,
                walk: None,
                #[cfg(feature = "save")]
                file: None,
            };
            types.known.push(Box::new(ComponentColumn { methods, values: Vec::new() }));
            types.known.len() - 1
        });
        let column =
            (&mut *types.known[index] as &mut dyn Any).downcast_mut::<ComponentColumn<T>>();
        Registration { methods: column.filter(|_| index >= types.own).map(|at| &mut at.methods) }
    }

    /// Has snapshots and saved files pass over a component type of yours, such as a handle to a mesh.
    /// A restore leaves it on the entities that stay, and one that comes back has none.
    pub fn leave_out<T: Component>(&mut self) {
        let types = &mut self.component_types;
        let listed = types.known.iter().position(|at| at.component_type() == TypeId::of::<T>());
        if let Some(index) = listed.filter(|&index| index >= types.own) {
            types.known.remove(index);
        }
        if !types.left_out.contains(&TypeId::of::<T>()) {
            types.left_out.push(TypeId::of::<T>());
        }
    }
}
