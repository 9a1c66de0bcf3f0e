//! What a game's loop, homing and directing add to a step. An argument picks contests by name.

mod hunters;
mod steady;
mod turns;

use hunters::{LOCKED, hunters};
use steady::{FRAME, steady, stepper};
use turns::{Contest, Frame as Work, entrant};
use wakeline::glam::Vec3;
use wakeline::hecs::Entity;
use wakeline::{Camera, EventKind, Load, Pose, Sim, Stage, StageSnapshot};

/// A component of the user's.
struct Squadron(#[expect(dead_code)] u32);

/// Steps that vary by ±10%.
fn uneven() -> impl FnMut() -> f64 {
    let mut lengths = [0.9, 1.07, 0.96, 1.1, 0.97].into_iter().cycle();
    move || FRAME * lengths.next().unwrap()
}

fn salvo(count: usize) -> Load {
    Load::default().torpedoes(count).bubbles(0)
}

fn torpedoes_of_a_game(torpedoes: usize) -> Work {
    let (mut stage, mut length, mut count) = (steady("salvo", salvo(torpedoes)), uneven(), 0);
    let mut launched: Vec<Entity> = stage.sim().torpedoes().map(|state| state.entity).collect();
    let mut frame = move || {
        let world = stage.sim_mut().world_mut();
        for torpedo in launched.drain(..) {
            count += 1;
            if count % 3 == 0 {
                let _may_have_expired = world.insert_one(torpedo, Squadron(count));
            }
        }
        stage.step(length()).unwrap();
        launched.extend(stage.sim().events().iter().filter_map(|event| match event.kind {
            EventKind::Launch { torpedo, .. } => Some(torpedo),
            _ => None,
        }));
    };
    // A whole lifetime, so that the rows are as mixed as they will get.
    (0..1800).for_each(|_| frame());
    Box::new(frame)
}

/// The user's own pass over the poses is in the time.
fn cameras_of_a_game() -> Work {
    let (mut sim, mut length) = (Sim::new(), uneven());
    for index in 0..10_000 {
        let ship = sim.world_mut().spawn((Pose::at(Vec3::X * index as f32), Squadron(index)));
        let camera = sim.add_camera(Camera::chase(ship)).unwrap();
        if index % 3 == 0 {
            sim.world_mut().insert_one(camera, Squadron(index)).unwrap();
        }
    }
    Box::new(move || {
        let (seconds, ships) = (length(), sim.world_mut().query_mut::<&mut Pose>());
        for pose in ships.without::<&wakeline::IsCamera>() {
            pose.position.z -= 8.0 * seconds as f32;
        }
        sim.step(seconds).unwrap();
    })
}

const FLEET: &str = "
    submarine = [{ count = 1000, pilot = 'auto', scatter = [400, 40, 400], radius = 1.5 }]
    torpedo = [{ count = 10_000, replace = true, position = [0, 200, 0], scatter = [400, 40, 400] }]";

fn fleet(bubbles: usize) -> Stage {
    steady(FLEET, Load::default().torpedoes(10_000).bubbles(bubbles))
}

fn snapshots(bubbles: usize) -> Work {
    let (stage, mut ring) = (fleet(bubbles), vec![StageSnapshot::new(); 8]);
    Box::new(move || {
        ring.rotate_left(1);
        stage.snapshot_gameplay(&mut ring[0]).unwrap();
    })
}

/// Each restore crosses seven steps, back and forth in turn.
fn restores(bubbles: usize) -> Work {
    let (mut stage, mut ends) = (fleet(bubbles), [StageSnapshot::new(), StageSnapshot::new()]);
    for end in &mut ends {
        (0..7).for_each(|_| stage.step(FRAME).unwrap());
        stage.snapshot_gameplay(end).unwrap();
    }
    Box::new(move || {
        stage.restore(&ends[0]).unwrap();
        ends.swap(0, 1);
    })
}

const LINE: &str = "guidance = 'line'";
/// Every target is of their own team.
const AMONG_FRIENDS: &str = "guidance = 'homing', team = 1";
/// There are targets in range on all sides, and seldom one in so narrow a cone.
const PEERING: &str = "guidance = 'homing', seeker_degrees = 0.1";
/// Few come this near to a target.
const SHORT_SIGHTED: &str = "guidance = 'homing', seeker_range = 5";

/// `tenths` of 10k cameras among 1,000 solids, at one density, with a jolt in each tenth every 2 s.
fn directors(tenths: usize, keys: &str) -> impl FnMut() + Send + use<> {
    let half = 200.0 * (tenths as f32 / 10.0).sqrt();
    // The ships turn back before they leave the solids behind.
    let scene = format!(
        "body = [{{ name = 'ship', count = 'cameras', velocity = [0, 0, -8], heading_spread = 3.14, scatter = [{half}, 40, {half}] }},
                 {{ count = {0}, solid = {{ sphere = 2 }}, scatter = [{half}, 40, {half}] }},
                 {{ count = {0}, solid = {{ box = [1, 2, 1] }}, scatter = [{half}, 40, {half}] }}]
         camera = [{{ target = 'ship', count = {1}, {keys} }}]",
        50 * tenths,
        1000 * tenths
    );
    let (mut stage, mut frame, mut jolts) = (steady(&scene, Load::default()), 0, 0_u32);
    move || {
        frame += 1;
        if frame % 240 == 0 {
            let velocities = stage.sim_mut().world_mut().query_mut::<&mut wakeline::Velocity>();
            velocities.into_iter().for_each(|velocity| velocity.linear *= -1.0);
        }
        while (jolts as usize) < frame * tenths / 120 {
            jolts += 1;
            let [x, z] = [0.618, 0.414].map(|turn: f64| (f64::from(jolts) * turn).fract() as f32);
            stage.sim_mut().jolt((Vec3::new(x, 0.5, z) * 2.0 - 1.0) * half, 1.0).unwrap();
        }
        stage.step(FRAME).unwrap();
    }
}

const PLAIN: &str = "view = 'chase'";
const DIRECTED: &str = "avoid = 0.4, look_ahead = 0.3, shake = 1";

fn steps(mut stage: Stage) -> impl FnMut() + Send {
    move || stage.step(FRAME).unwrap()
}

fn main() {
    let contest = |name: &str, threads, entrants| Contest { name: name.into(), threads, entrants };
    let rollback = |bubbles: usize| {
        vec![
            entrant("step", move || steps(fleet(bubbles))),
            entrant("snapshot", move || snapshots(bubbles)),
            entrant("restore", move || restores(bubbles)),
        ]
    };
    let torpedoes = |count: usize| {
        vec![
            entrant("salvo", move || stepper("salvo", salvo(count))),
            entrant("in a game", move || torpedoes_of_a_game(count)),
        ]
    };
    let cameras = vec![
        entrant("escort", || stepper("escort", Load::default().cameras(10_000))),
        entrant("in a game", cameras_of_a_game),
    ];
    let homing = vec![
        entrant("line guidance", || hunters(10, LINE)),
        entrant("locked", || hunters(10, LOCKED)),
        entrant("searching among friends", || hunters(10, AMONG_FRIENDS)),
        entrant("searching, short range", || hunters(10, SHORT_SIGHTED)),
        entrant("searching, narrow cone", || hunters(10, PEERING)),
    ];
    let directing = vec![
        entrant("plain", || directors(10, PLAIN)),
        entrant("avoid, look ahead, shake", || directors(10, DIRECTED)),
        entrant("ten times that", || directors(100, DIRECTED)),
    ];
    let tenfold = |keys: &'static str| {
        vec![entrant("100k", move || hunters(10, keys)), entrant("1M", move || hunters(100, keys))]
    };
    turns::run(vec![
        contest("game: 100k torpedoes", 2, torpedoes(100_000)),
        contest("game: 1M torpedoes", 2, torpedoes(1_000_000)),
        contest("game: 10k cameras", 1, cameras),
        contest("rollback: no effects", 2, rollback(0)),
        contest("rollback: trails and wakes", 2, rollback(100_000)),
        contest("homing: 100k among 10,000", 2, homing),
        contest("directing: 10k among 1,000", 1, directing),
        contest("tenfold: locked", 2, tenfold(LOCKED)),
        contest("tenfold: searching", 2, tenfold(SHORT_SIGHTED)),
    ]);
}
