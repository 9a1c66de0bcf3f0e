//! A duel under rollback netcode. The sync test of `ggrs` rolls back seven frames at every frame, plays
//! them again, and fails if a checksum differs. A second game that is never rolled back, and has no
//! camera and no wakes, stands for the other peer.
//!
//! Run it with `cargo run --example rollback`.

use std::error::Error;

use ggrs::{Config, GgrsRequest, PredictRepeatLast, SessionBuilder};
use wakeline::glam::Vec3;
use wakeline::hecs::Entity;
use wakeline::{Camera, Controls, EventKind, Pose, Sim, Snapshot, Submarine, Torpedo};

const FRAMES: i32 = 2000;
const ROLLBACK: usize = 7;
const TICK: f64 = 1.0 / 60.0;

const LEFT: u8 = 1;
const RIGHT: u8 = 2;
const FIRE: u8 = 4;

/// A component of your own.
#[derive(Clone, Hash)]
struct HitsTaken(u32);

struct Duel;

impl Config for Duel {
    type Input = u8;
    type InputPredictor = PredictRepeatLast;
    /// The snapshots stay in a ring of ours, where they reuse their memory.
    type State = ();
    type Address = ();
}

struct Game {
    sim: Sim,
    players: Vec<Entity>,
}

impl Game {
    fn new(has_effects: bool) -> Result<Self, Box<dyn Error>> {
        let (mut sim, mut players) = (Sim::new(), Vec::new());
        sim.register::<HitsTaken>().hashed();
        for side in [1.0, -1.0] {
            let pose = Pose::at(Vec3::Z * 40.0 * side).facing(Vec3::NEG_Z * side, Vec3::Y);
            let torpedo = Torpedo::default().trail(has_effects.then(Torpedo::default_trail));
            let submarine =
                Submarine::new(pose).speed(1.0).radius(6.0).torpedo(torpedo.lifetime(6.0));
            let player =
                sim.add_submarine(submarine.wake(has_effects.then(Submarine::default_wake)))?;
            sim.world_mut().insert_one(player, HitsTaken(0))?;
            players.push(player);
        }
        if has_effects {
            sim.add_camera(Camera::chase(players[0]))?;
        }
        Ok(Self { sim, players })
    }

    fn advance(&mut self, inputs: impl Iterator<Item = u8>) -> Result<(), Box<dyn Error>> {
        for (&player, keys) in self.players.iter().zip(inputs) {
            let yaw = f32::from(keys & LEFT != 0) - f32::from(keys & RIGHT != 0);
            self.sim.steer(player, Controls { yaw, ..Controls::default() })?;
            if keys & FIRE != 0 {
                self.sim.fire(player)?;
            }
        }
        self.sim.step(TICK)?;
        for event in self.sim.events() {
            if let EventKind::Hit { target, .. } = event.kind {
                self.sim.world().get::<&mut HitsTaken>(target)?.0 += 1;
            }
        }
        Ok(())
    }
}

/// What a player holds down in a frame: the same keys for a third of a second at a time.
fn keys(player: usize, frame: i32) -> u8 {
    ((frame as u32 / 20 * 2 + player as u32).wrapping_mul(0x9e37_79b9) >> 29) as u8
}

fn main() -> Result<(), Box<dyn Error>> {
    let builder = SessionBuilder::<Duel>::new().with_num_players(2)?;
    let mut session = builder.with_check_distance(ROLLBACK).start_synctest_session()?;
    let (mut game, mut peer) = (Game::new(true)?, Game::new(false)?);
    let mut ring = vec![Snapshot::new(); ROLLBACK + 2];
    let (ring_len, mut rollbacks) = (ring.len(), 0);

    for frame in 0..FRAMES {
        (0..2).try_for_each(|player| session.add_local_input(player, keys(player, frame)))?;
        for request in session.advance_frame()? {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let snapshot = &mut ring[frame as usize % ring_len];
                    game.sim.snapshot_gameplay(snapshot)?;
                    cell.save(frame, Some(()), Some(snapshot.checksums().gameplay.into()));
                }
                GgrsRequest::LoadGameState { frame, .. } => {
                    game.sim.restore(&ring[frame as usize % ring_len])?;
                    rollbacks += 1;
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    game.advance(inputs.into_iter().map(|(keys, _)| keys))?;
                }
            }
        }
        peer.advance((0..2).map(|player| keys(player, frame)))?;
        if game.sim.checksums().gameplay != peer.sim.checksums().gameplay {
            let [mut ours, mut theirs] = [Snapshot::new(), Snapshot::new()];
            game.sim.snapshot_gameplay(&mut ours).and(peer.sim.snapshot_gameplay(&mut theirs))?;
            return Err(
                format!("out of step at frame {frame}: {:?}", ours.difference(&theirs)).into()
            );
        }
    }

    let hits: u32 = game.sim.world().query::<&HitsTaken>().iter().map(|taken| taken.0).sum();
    println!("{FRAMES} frames, {rollbacks} rollbacks of {ROLLBACK} frames, no mismatch");
    println!("{hits} hits, and {} bubbles released", game.sim.stats().bubbles.born);
    Ok(())
}
