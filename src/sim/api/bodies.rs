//! Adding bodies.

use glam::Vec3;
use hecs::{Entity, EntityBuilder};

use crate::collision::Solid;
use crate::component::{Spin, Target, Velocity};
use crate::definition::Body;
use crate::error::Result;
use crate::sim::Sim;

/// Adds the components by which torpedoes can hit a body or a submarine.
pub(crate) fn add_shapes(parts: &mut EntityBuilder, target: Target, solid: Option<Solid>) {
    if target.is_needed() {
        parts.add(target);
    }
    if let Some(solid) = solid {
        parts.add(solid);
    }
}

impl Sim {
    /// Adds something that moves at constant velocity.
    pub fn add_body(&mut self, body: Body) -> Result<Entity> {
        body.validate()?;
        self.state.check_room(1)?;
        let mut parts = EntityBuilder::new();
        parts.add(body.pose).add(self.state.new_trace(body.pose));
        if body.velocity != Vec3::ZERO {
            parts.add(Velocity::new(body.velocity));
        }
        if body.spin != Vec3::ZERO {
            parts.add(Spin::new(body.spin));
        }
        add_shapes(
            &mut parts,
            Target::new(body.radius).team(body.team).signature(body.signature),
            body.solid,
        );
        let entity = self.state.spawn(parts.build());
        self.state.note_change_of_kind(entity);
        Ok(entity)
    }
}
