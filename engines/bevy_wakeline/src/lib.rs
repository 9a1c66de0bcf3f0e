//! [Wakeline](wakeline)'s bubbles, guided torpedoes and follow cameras in Bevy.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_wakeline::{WakeEmitter, WakelinePlugin, wakeline::Emitter};
//!
//! App::new()
//!     .add_plugins((DefaultPlugins, WakelinePlugin::default()))
//!     .add_systems(Startup, |mut commands: Commands| {
//!         commands.spawn((Camera3d::default(), Transform::from_xyz(0.0, 1.0, 8.0)));
//!         commands.spawn(WakeEmitter(Emitter::new(2000.0).spread(1.0)));
//!     })
//!     .run();
//! ```
//!
//! The simulation steps in `FixedPostUpdate`. An entity with one of this crate's components is tied to an
//! entity there, until it is despawned. Yours are followed by their `Transform`. Submarines, torpedoes and
//! follow cameras have theirs written in every frame, between the last two ticks.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod components;
mod effects;
mod events;
mod poses;
#[cfg(feature = "render")]
mod render;
mod sim;
mod ties;
mod views;

use bevy::camera::CameraUpdateSystems;
use bevy::prelude::*;
pub use components::{
    WakeBody, WakeCamera, WakeControls, WakeEmitter, WakeField, WakeSolid, WakeSubmarine,
    WakeTarget, WakeTorpedo,
};
pub use effects::EffectsFile;
pub use events::WakeEvent;
pub use poses::{pose_of, transform_of};
pub use sim::WakeSim;
pub use views::WakeView;
pub use wakeline;

/// Adds a [`WakeSim`], unless there is one, and the systems that tie it to Bevy's world and draw it.
/// Add it after Bevy's own plugins.
#[derive(Default)]
pub struct WakelinePlugin {
    effect_files: Vec<String>,
}

impl WakelinePlugin {
    /// Loads a file of effects from the assets, and again whenever it is saved.
    #[must_use]
    pub fn with_effects(mut self, path: impl Into<String>) -> Self {
        self.effect_files.push(path.into());
        self
    }
}

/// The plugin's systems, to order yours by.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WakeSystems {
    /// In `FixedPostUpdate`: ties new entities, steps, and writes the [`WakeEvent`]s.
    Step,
    /// In `PostUpdate`: writes the transforms of submarines, torpedoes and follow cameras.
    Place,
    /// In `PostUpdate`: packs the sprites of each camera.
    Pack,
}

impl Plugin for WakelinePlugin {
    fn build(&self, app: &mut App) {
        let step = (
            ties::adopt_references,
            ties::tie_new,
            poses::read_transforms,
            ties::apply_parts,
            ties::apply_drivers,
            sim::step,
            events::publish,
        );
        let place =
            poses::write_transforms.before(TransformSystems::Propagate).before(CameraUpdateSystems);
        let pack = views::pack.after(TransformSystems::Propagate).after(CameraUpdateSystems);
        app.init_resource::<WakeSim>()
            .add_message::<WakeEvent>()
            .add_systems(FixedPostUpdate, step.chain().in_set(WakeSystems::Step))
            .add_systems(
                PostUpdate,
                (place.in_set(WakeSystems::Place), pack.in_set(WakeSystems::Pack)),
            )
            .add_systems(Last, ties::despawn_ended)
            .add_observer(views::give_view);
        ties::observe_removals(app);
        effects::set_up(app, &self.effect_files);
        #[cfg(feature = "render")]
        render::set_up(app);
    }
}
