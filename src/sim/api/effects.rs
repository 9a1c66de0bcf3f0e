//! The calls that name, play and stop effects.

use hecs::Entity;

use crate::bubble::PlayId;
use crate::definition::{Effect, EffectLibrary, Torpedo};
use crate::error::Result;
use crate::pose::Pose;
use crate::sim::Sim;

impl Sim {
    /// Gives an effect a name, in place of any that has it. What is already playing is not changed.
    pub fn add_effect(&mut self, name: &str, effect: Effect) -> Result<()> {
        self.state.bubbles.plays.library.insert(name, effect)
    }

    /// [`add_effect`](Self::add_effect) for all of a library. Call it again to reload a file.
    pub fn add_effects(&mut self, library: &EffectLibrary) -> Result<()> {
        self.state.bubbles.plays.library.merge(library)
    }

    /// Takes an effect's name away, and tells whether it had one. A torpedo that names it then has its
    /// plain burst.
    pub fn remove_effect(&mut self, name: &str) -> bool {
        self.state.bubbles.plays.library.remove(name)
    }

    /// The effects that can be played.
    pub fn effects(&self) -> &EffectLibrary {
        &self.state.bubbles.plays.library
    }

    /// Plays an effect at a pose. It is no entity, changes nothing in gameplay, and removes itself when
    /// it ends. Make the same call in a [replay](Self::is_replaying), and it shows once.
    ///
    /// ```
    /// use wakeline::{Effect, Emitter, Pose, Sim};
    ///
    /// let mut sim = Sim::new();
    /// sim.add_effect("boom", Effect::new().emitter(Emitter::new(0.0).burst(500).spread(8.0)))?;
    /// sim.play("boom", Pose::at([0.0, -20.0, 0.0]))?;
    /// sim.step(0.1)?;
    /// assert_eq!(sim.stats().bubbles.alive, 500);
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    pub fn play(&mut self, effect: &str, pose: Pose) -> Result<PlayId> {
        pose.validate("pose")?;
        self.state.play(effect, None, pose).map(PlayId)
    }

    /// Like [`play`](Self::play), on any entity with a [`Pose`]. The effect stops if that entity goes.
    pub fn play_on(&mut self, effect: &str, parent: Entity) -> Result<PlayId> {
        let pose = self.state.usable_pose(parent, "parent")?;
        self.effects().find("effect", effect)?;
        self.state.give_pose(parent);
        self.state.play(effect, Some(parent), pose).map(PlayId)
    }

    /// Stops an effect early, if it is still playing. Its bubbles live on.
    pub fn stop(&mut self, play: PlayId) {
        self.state.game.calls += 1;
        let moment = self.state.moment();
        if let Some(play) = self.state.bubbles.plays.get_mut(play.0) {
            play.stopped.get_or_insert(moment);
        }
    }

    /// Whether an effect has neither ended nor been stopped.
    pub fn is_playing(&self, play: PlayId) -> bool {
        self.state.bubbles.plays.is_playing(play.0)
    }

    /// Refuses a torpedo whose explosion is the name of no effect.
    pub(super) fn check_explosion(&self, torpedo: &Torpedo) -> Result<()> {
        let name = torpedo.get_explosion_effect();
        name.map_or(Ok(()), |name| self.effects().find("explosion", name).map(drop))
    }
}
