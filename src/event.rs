//! What happened in a step.

use glam::Vec3;
use hecs::Entity;

/// Something that happened. See [`Sim::events`](crate::Sim::events).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// When, in seconds from the start.
    pub time: f64,
    /// What.
    pub kind: EventKind,
}

/// What an [`Event`] was. A torpedo that has ended is already despawned when you read of it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum EventKind {
    /// A torpedo started.
    #[non_exhaustive]
    Launch {
        /// The torpedo.
        torpedo: Entity,
        /// What fired it.
        launcher: Option<Entity>,
    },
    /// A torpedo ended on a [`Target`](crate::Target) or a [`Solid`](crate::Solid).
    #[non_exhaustive]
    Hit {
        /// The torpedo.
        torpedo: Entity,
        /// What it hit, which is unharmed.
        target: Entity,
        /// Where it touched.
        position: Vec3,
        /// The unit vector out of what it hit.
        normal: Vec3,
        /// What fired it, which may be gone by now.
        launcher: Option<Entity>,
        /// The torpedo's [`team`](crate::Torpedo::team).
        team: u16,
        /// The torpedo's [`tag`](crate::Torpedo::tag).
        tag: u64,
    },
    /// A torpedo met a [`Solid`](crate::Solid) before it was [armed](crate::Torpedo::arm_after), and ended
    /// with no explosion.
    #[non_exhaustive]
    Dud {
        /// The torpedo.
        torpedo: Entity,
        /// The solid.
        target: Entity,
        /// Where it touched.
        position: Vec3,
    },
    /// A torpedo ended on the seabed or the [`Terrain`](crate::Terrain).
    #[non_exhaustive]
    Grounded {
        /// The torpedo.
        torpedo: Entity,
        /// Where it touched.
        position: Vec3,
    },
    /// A torpedo reached its lifetime.
    #[non_exhaustive]
    Expired {
        /// The torpedo.
        torpedo: Entity,
        /// Where it was.
        position: Vec3,
    },
    /// A submarine ran into a [`Solid`](crate::Solid) or the ground. It reports no other bump on that
    /// until it has been 0.1 m clear of it.
    #[non_exhaustive]
    Bump {
        /// The submarine.
        hull: Entity,
        /// The solid; `None` for the ground.
        target: Option<Entity>,
        /// Where they touched.
        position: Vec3,
        /// The unit vector out of what was bumped.
        normal: Vec3,
        /// How fast they closed along that, in m/s.
        speed: f32,
    },
    /// A homing torpedo locked on a target, which it was given or found.
    #[non_exhaustive]
    Lock {
        /// The torpedo.
        torpedo: Entity,
        /// What it now hunts.
        target: Entity,
    },
    /// A homing torpedo's target is gone, has been taken from it, or has been teleported out of its
    /// seeker's range. One that the seeker found is also lost with its [`Target`](crate::Target).
    #[non_exhaustive]
    LockLost {
        /// The torpedo.
        torpedo: Entity,
        /// What it hunted.
        target: Entity,
    },
    /// A camera's target is gone. The camera holds its last goal.
    #[non_exhaustive]
    TargetLost {
        /// The camera.
        camera: Entity,
        /// What it followed.
        target: Entity,
    },
    /// An entity was skipped, because a component that the simulation needs of it is missing, not
    /// finite or out of range. It is reported once, and again only if it mends and breaks anew.
    #[non_exhaustive]
    BadComponent {
        /// The entity.
        entity: Entity,
        /// Such as `Pose`, `Velocity`, `Target` or `Solid`.
        component: &'static str,
    },
}

impl EventKind {
    /// The name in reports: `launch`, `hit`, `dud`, `grounded`, `expired`, `bump`, `lock`,
    /// `lock_lost`, `target_lost` or `bad_component`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Launch { .. } => "launch",
            Self::Hit { .. } => "hit",
            Self::Dud { .. } => "dud",
            Self::Grounded { .. } => "grounded",
            Self::Expired { .. } => "expired",
            Self::Bump { .. } => "bump",
            Self::Lock { .. } => "lock",
            Self::LockLost { .. } => "lock_lost",
            Self::TargetLost { .. } => "target_lost",
            Self::BadComponent { .. } => "bad_component",
        }
    }
}
