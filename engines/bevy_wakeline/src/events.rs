//! The simulation's events as messages.

use bevy::prelude::*;
use wakeline::{EventKind, hecs};

use crate::components::{Driver, Tie, WakeBody, WakeTorpedo};
use crate::poses::transform_of;
use crate::sim::WakeSim;

/// A [`wakeline::EventKind`], which says what each field means, with Bevy's entities and vectors.
///
/// An entity that can be `None` is so if it is tied to nothing, or has been despawned. An event about a
/// hull or a camera that is tied to nothing gives no message, but is among [`WakeSim`]'s `events`.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants and their fields are those of `EventKind`")]
pub enum WakeEvent {
    #[non_exhaustive]
    Launch { torpedo: Entity, launcher: Option<Entity> },
    #[non_exhaustive]
    Hit {
        torpedo: Entity,
        target: Option<Entity>,
        position: Vec3,
        normal: Vec3,
        launcher: Option<Entity>,
        team: u16,
        tag: u64,
    },
    #[non_exhaustive]
    Dud { torpedo: Entity, target: Option<Entity>, position: Vec3 },
    #[non_exhaustive]
    Grounded { torpedo: Entity, position: Vec3 },
    #[non_exhaustive]
    Expired { torpedo: Entity, position: Vec3 },
    #[non_exhaustive]
    Bump { hull: Entity, target: Option<Entity>, position: Vec3, normal: Vec3, speed: f32 },
    #[non_exhaustive]
    Lock { torpedo: Entity, target: Option<Entity> },
    #[non_exhaustive]
    LockLost { torpedo: Entity, target: Option<Entity> },
    #[non_exhaustive]
    TargetLost { camera: Entity },
    #[non_exhaustive]
    BadComponent { entity: Entity, component: &'static str },
}

fn translate(kind: EventKind, sim: &WakeSim) -> Option<WakeEvent> {
    let tied = |entity: hecs::Entity| sim.bevy_entity(entity);
    let vector = |vector: wakeline::glam::Vec3| Vec3::from(vector.to_array());
    Some(match kind {
        EventKind::Launch { torpedo, launcher, .. } => {
            WakeEvent::Launch { torpedo: tied(torpedo)?, launcher: launcher.and_then(tied) }
        }
        EventKind::Hit { torpedo, target, position, normal, launcher, team, tag, .. } => {
            WakeEvent::Hit {
                torpedo: tied(torpedo)?,
                target: tied(target),
                position: vector(position),
                normal: vector(normal),
                launcher: launcher.and_then(tied),
                team,
                tag,
            }
        }
        EventKind::Dud { torpedo, target, position, .. } => WakeEvent::Dud {
            torpedo: tied(torpedo)?,
            target: tied(target),
            position: vector(position),
        },
        EventKind::Grounded { torpedo, position, .. } => {
            WakeEvent::Grounded { torpedo: tied(torpedo)?, position: vector(position) }
        }
        EventKind::Expired { torpedo, position, .. } => {
            WakeEvent::Expired { torpedo: tied(torpedo)?, position: vector(position) }
        }
        EventKind::Bump { hull, target, position, normal, speed, .. } => WakeEvent::Bump {
            hull: tied(hull)?,
            target: target.and_then(tied),
            position: vector(position),
            normal: vector(normal),
            speed,
        },
        EventKind::Lock { torpedo, target, .. } => {
            WakeEvent::Lock { torpedo: tied(torpedo)?, target: tied(target) }
        }
        EventKind::LockLost { torpedo, target, .. } => {
            WakeEvent::LockLost { torpedo: tied(torpedo)?, target: tied(target) }
        }
        EventKind::TargetLost { camera, .. } => WakeEvent::TargetLost { camera: tied(camera)? },
        EventKind::BadComponent { entity, component, .. } => {
            WakeEvent::BadComponent { entity: tied(entity)?, component }
        }
        _ => return None,
    })
}

/// Gives an entity to each torpedo that the simulation has launched, and writes the step's messages.
pub(crate) fn publish(
    mut commands: Commands,
    mut sim: ResMut<WakeSim>,
    mut messages: MessageWriter<WakeEvent>,
) {
    for index in 0..sim.events().len() {
        let kind = sim.events()[index].kind;
        if let EventKind::Launch { torpedo, launcher, .. } = kind
            && sim.bevy_entity(torpedo).is_none()
        {
            let transform = transform_of(&sim.pose(torpedo).unwrap_or_default());
            let target = sim.torpedo(torpedo).and_then(|state| sim.bevy_entity(state.target?));
            let launcher = launcher.and_then(|launcher| sim.bevy_entity(launcher));
            let tie = Some(Tie::new(torpedo, Driver::Torpedo, transform, sim.ticks));
            let body = WakeBody { tie, refused_at: None };
            let entity = commands
                .spawn((WakeTorpedo { target, launcher, ..default() }, body, transform))
                .id();
            sim.tie(entity, torpedo);
        }
        messages.write_batch(translate(kind, &sim));
    }
}
