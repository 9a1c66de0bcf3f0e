use wakeline::glam::Vec3;
use wakeline::hecs::Entity;
use wakeline::{Body, Bubble, Emitter, Event, Load, Pose, Scene, Sim, Stage, Water};

pub const FRAME: f64 = 1.0 / 60.0;

#[track_caller]
pub fn assert_near(got: impl Into<Vec3>, expected: impl Into<Vec3>, tolerance: f32) {
    let (got, expected) = (got.into(), expected.into());
    assert!(got.distance(expected) <= tolerance, "{got} is not within {tolerance} of {expected}");
}

#[track_caller]
pub fn assert_close(got: impl Into<f64>, expected: f64, tolerance: f64) {
    let got = got.into();
    assert!((got - expected).abs() <= tolerance, "{got} is not within {tolerance} of {expected}");
}

/// Steps for `seconds`, and returns all the events.
pub fn run(sim: &mut Sim, seconds: f64, hz: f64) -> Vec<Event> {
    let steps = 0..(seconds * hz).round() as usize;
    steps.flat_map(|_| sim.step(1.0 / hz).map(|()| sim.events().to_vec()).unwrap()).collect()
}

pub fn sim_in(water: Water) -> Sim {
    Sim::builder().water(water).build().unwrap()
}

pub fn body(sim: &mut Sim, position: impl Into<Vec3>, velocity: impl Into<Vec3>) -> Entity {
    sim.add_body(Body::new(Pose::at(position)).velocity(velocity)).unwrap()
}

/// Mounts an emitter on a new body at rest on the origin.
pub fn vent(sim: &mut Sim, emitter: Emitter) -> Entity {
    let mount = body(sim, Vec3::ZERO, Vec3::ZERO);
    sim.add_emitter(mount, emitter).unwrap()
}

/// Bubbles that stay where they are born.
pub fn inert(rate: f32) -> Emitter {
    Emitter::new(rate).acceleration(Vec3::ZERO).damping(0.0)
}

pub fn youngest_first(sim: &Sim) -> Vec<Bubble> {
    let mut bubbles: Vec<Bubble> = sim.bubbles().collect();
    bubbles.sort_by(|a, b| a.age.total_cmp(&b.age));
    bubbles
}

pub fn position(sim: &Sim, entity: Entity) -> Vec3 {
    sim.pose(entity).unwrap().position
}

pub fn write_pose(sim: &mut Sim, entity: Entity, pose: Pose) {
    *sim.world_mut().query_one_mut::<&mut Pose>(entity).unwrap() = pose;
}

pub fn count(events: &[Event], kind: &str) -> usize {
    events.iter().filter(|event| event.kind.name() == kind).count()
}

#[track_caller]
pub fn assert_sound(sim: &Sim) {
    let counts = sim.stats().bubbles;
    assert_eq!(counts.born, counts.alive as u64 + counts.expired);
    assert_eq!(sim.bubbles().count(), counts.alive);
    assert!(sim.bubbles().all(|bubble| bubble.position.is_finite()
        && bubble.velocity.is_finite()
        && bubble.age < bubble.lifetime));
    let moving = sim
        .cameras()
        .chain(sim.torpedoes().map(|state| state.entity))
        .chain(sim.submarines().map(|state| state.entity));
    for entity in moving {
        let pose = sim.pose(entity).unwrap();
        assert!(pose.position.is_finite() && sim.velocity(entity).unwrap().is_finite(), "{pose:?}");
        assert_close(pose.right().length(), 1.0, 2e-3);
    }
}

pub fn start(text: &str) -> Stage {
    Stage::new(&Scene::parse(text).unwrap(), Load::default()).unwrap()
}

/// Steps a stage for `seconds`, and returns all the events.
pub fn run_stage(stage: &mut Stage, seconds: f64, hz: f64) -> Vec<Event> {
    let steps = 0..(seconds * hz).round() as usize;
    steps
        .flat_map(|_| stage.step(1.0 / hz).map(|()| stage.sim().events().to_vec()).unwrap())
        .collect()
}

pub fn place(stage: &Stage, name: &str) -> Vec3 {
    position(stage.sim(), stage.entity(name).unwrap())
}

/// Values from 0 to 1 that are the same in every run.
pub fn seeded(seed: u64) -> impl FnMut() -> f32 {
    let mut state = seed;
    move || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 40) as f32 / (1 << 24) as f32
    }
}

pub fn built_in(name: &str) -> Scene {
    Scene::parse(Scene::built_in().find(|scene| scene.0 == name).unwrap().1).unwrap()
}

pub fn play(scene: &Scene, load: Load, seconds: f64) -> Stage {
    let mut stage = Stage::new(scene, load).unwrap();
    (0..(seconds * 60.0).round() as usize).for_each(|_| stage.step(FRAME).unwrap());
    stage
}

pub fn on_threads<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
