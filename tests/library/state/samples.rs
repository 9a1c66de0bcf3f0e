//! Small runs that between them hold every kind of state that a saved file can.
//!
//! The fixtures in `tests/fixtures/saved-1` are these runs, as the release that wrote format 1 saved them.

use wakeline::glam::Vec3;
use wakeline::*;

/// A user's component that is hashed and saved, one that is only saved, and one that is left out.
pub type Health = (u32, i64);
pub type Label = (String, hecs::Entity);
pub struct Mesh;

pub const TICK: f64 = 1.0 / 30.0;

/// An empty simulation that knows the components of the samples.
pub fn host() -> Sim {
    let mut sim = Sim::new();
    sim.register::<Health>().hashed().saved("health");
    sim.register::<Label>().saved("label");
    sim.leave_out::<Mesh>();
    sim
}

/// Each sample's name and saved file, with the run that goes on from the moment of the save.
pub fn all() -> Vec<(&'static str, Vec<u8>, Stage)> {
    let mut samples = vec![("held", held().save().unwrap(), held())];
    type Make = fn() -> Sim;
    let plain: [(&str, Make); 5] = [
        ("waiting-burst", waiting_burst),
        ("events", events),
        ("replay", replay),
        ("components", components),
        ("plain", plain),
    ];
    for (name, build) in plain {
        let mut stage = Stage::new(&Scene::parse("").unwrap(), Load::default()).unwrap();
        *stage.sim_mut() = build();
        samples.push((name, stage.sim().save().unwrap(), stage));
    }
    samples
}

fn steps(sim: &mut Sim, count: usize) {
    (0..count).for_each(|_| sim.step(TICK).unwrap());
}

const HELD_SCENE: &str = "
seed = 5
water = { current = [0.2, 0, 0], turbulence = 0.4, surface = 30, seabed = -40 }
body = [{ name = 'vent', count = 3, spacing = [6, 0, 0] }, { name = 'mine', position = [0, 0, -90], radius = 2 }]
emitter = [{ name = 'plume', on = 'vent', rate = 40, lifetime = 1.5, spread = 0.5 }]
torpedo = [{ name = 'fish', count = 2, spacing = [3, 0, 0], lifetime = 1.7, trail = { rate = 20, lifetime = 1 } }]
camera = [{ name = 'eye', target = 'vent' }, { name = 'far', target = 'mine', view = 'orbit' }]
action = [
    { at = 1, do = 'set_rate', on = 'plume#2', rate = 90 },
    { at = 2.3, do = 'blend', on = 'eye', to = 'far', over = 3 },
    { at = 2.5, do = 'despawn', on = 'vent#3' },
]
";

/// Held counts of bubbles, torpedoes and cameras, with two actions still to come.
fn held() -> Stage {
    let load = Load::default().bubbles(200).torpedoes(5).cameras(3).seed(9);
    let mut stage = Stage::new(&Scene::parse(HELD_SCENE).unwrap(), load).unwrap();
    (0..60).for_each(|_| stage.step(TICK).unwrap());
    stage
}

/// Two bursts that have been asked for and not yet born. One comes out of a solid.
fn waiting_burst() -> Sim {
    let mut sim = Sim::builder().seed(2).build().unwrap();
    let rock = Body::new(Pose::at([1.0, 2.0, 3.0])).velocity(Vec3::X);
    let rock = sim.add_body(rock.solid(Solid::Sphere { radius: 0.5 })).unwrap();
    let spray = Emitter::new(10.0).spread(3.0).inherit(0.5).lifetime_spread(1.0);
    let spray = sim.add_emitter(rock, spray).unwrap();
    steps(&mut sim, 10);
    sim.burst(spray, 40).unwrap();
    let ring = Emitter::new(0.0).shape(Shape::Ring).outward(2.0).radius(0.2);
    sim.burst_at(Pose::at([9.0, 0.0, 0.0]).facing(Vec3::X, Vec3::Z), &ring, 25).unwrap();
    sim
}

/// Every kind of event from the last step, and more from calls since.
fn events() -> Sim {
    let mut sim = Sim::builder().water(Water::default().seabed(-10.0)).build().unwrap();
    let mine = sim.add_body(Body::new(Pose::at([0.0, 0.0, -3.0])).radius(2.0)).unwrap();
    let decoy = sim.add_body(Body::new(Pose::at([50.0, 0.0, 0.0]))).unwrap();
    let fish = |x: f32, y: f32| Torpedo::new(Pose::at([x, y, 0.0])).trail(None).burst(30);
    sim.add_camera(Camera::chase(decoy).shake(1.0)).unwrap();
    sim.launch(fish(20.0, 0.0).target(decoy)).unwrap();
    steps(&mut sim, 3);
    sim.despawn(decoy).unwrap();
    sim.launch(fish(0.0, 0.0).velocity([0.0, 0.0, -20.0]).launcher(decoy)).unwrap();
    sim.launch(fish(9.0, -9.9).velocity([0.0, -15.0, 0.0])).unwrap();
    sim.launch(fish(-9.0, 0.0).lifetime(0.02)).unwrap();
    sim.world_mut().spawn((Pose::default(), Velocity::new(Vec3::NAN)));
    sim.step(0.1).unwrap();
    sim.launch(fish(-20.0, 0.0).target(mine)).unwrap();
    sim
}

/// Gameplay has been rolled back ten steps, and has replayed four.
fn replay() -> Sim {
    let mut sim = Sim::builder().seed(3).build().unwrap();
    let wake = Submarine::default_wake().rate(60.0);
    let weapon = Torpedo::default().trail(Torpedo::default_trail().rate(30.0));
    let submarine = sim.add_submarine(Submarine::default().wake(wake).torpedo(weapon)).unwrap();
    sim.add_camera(Camera::chase(submarine)).unwrap();
    sim.fire(submarine).unwrap();
    steps(&mut sim, 20);
    let mut snapshot = Snapshot::new();
    sim.snapshot_gameplay(&mut snapshot).unwrap();
    steps(&mut sim, 10);
    sim.restore(&snapshot).unwrap();
    steps(&mut sim, 4);
    sim
}

/// A user's entities and components. Since the last step, one entity has come and one has gone.
fn components() -> Sim {
    let mut sim = host();
    let torpedo = sim.launch(Torpedo::default().trail(None)).unwrap();
    let ship = sim.world_mut().spawn((Pose::at([5.0, 0.0, 0.0]), (70_u32, -3_i64), Mesh));
    let wreck = sim.world_mut().spawn((Pose::at([0.0, -5.0, 0.0]), Target::new(1.0).team(4)));
    sim.world_mut().insert_one(torpedo, (String::from("Ægir"), ship)).unwrap();
    sim.world_mut().spawn(((1_u32, i64::MIN),));
    sim.add_emitter(wreck, Emitter::new(30.0)).unwrap();
    steps(&mut sim, 10);
    sim.world_mut().spawn((Pose::at([0.0, 0.0, -9.0]), Velocity::new(Vec3::Y), (2_u32, 2_i64)));
    sim.world_mut().despawn(wreck).unwrap();
    sim
}

/// No setting has its default, and no two are equal.
fn unusual_emitter() -> Emitter {
    let child = Emitter::new(0.0).lifetime(0.4).spread(0.35).inherit(0.15);
    Emitter::new(41.0)
        .phase(0.31)
        .offset([0.1, 0.2, 0.3])
        .velocity([0.4, 0.5, 0.6])
        .spread(0.7)
        .inherit(0.8)
        .lifetime(0.9)
        .lifetime_spread(0.11)
        .fade(0.12)
        .acceleration([0.13, 1.4, 0.15])
        .damping(1.6)
        .radius(0.017)
        .end_radius(0.018)
        .radius_spread(0.19)
        .color([0.21, 0.22, 0.23, 0.24])
        .end_color([0.25, 0.26, 0.27, 0.28])
        .shape(Shape::Disc)
        .size([0.29, 0.32, 0.33])
        .speed(0.34)
        .speed_spread(0.035)
        .direction([3.6, 3.7, 3.8])
        .cone_degrees(39.0)
        .outward(0.42)
        .per_metre(4.3)
        .start(0.044)
        .duration(0.45)
        .period(0.56)
        .radius_curve([(0.0, 0.47), (0.48, 4.9)])
        .color_curve([(0.1, [0.51, 0.52, 0.53, 0.54]), (0.9, [0.55, 0.57, 0.58, 0.59])])
        .glow(0.61)
        .rise(Rise::Physical)
        .on_contact(Contact::Bounce)
        .bounce(0.62)
        .children(2, child)
}

fn unusual_torpedo() -> Torpedo {
    Torpedo::default()
        .thrust(7.1)
        .max_speed(17.2)
        .aim_ahead(7.3)
        .turn_rate(0.74)
        .separation(0.75)
        .spin(-0.76)
        .steer_after(0.077)
        .lifetime(7.8)
        .trail(Emitter::new(19.0).lifetime(0.8))
        .burst(21)
        .explosion(Emitter::new(0.0).spread(8.2))
        .guidance(Guidance::Homing)
        .seeker_range(83.0)
        .seeker_degrees(24.0)
        .fuse(0.85)
        .arm_after(0.086)
}

fn unusual_camera(target: hecs::Entity) -> Camera {
    Camera::chase(target)
        .follow(Follow::Damped)
        .integrator(Integrator::Euler)
        .offset_space(OffsetSpace::World)
        .offset([1.1, 1.2, 9.3])
        .look_at([0.14, 0.15, 0.16])
        .position([1.7, 1.8, 1.9])
        .velocity([2.1, 2.2, 2.3])
        .bounds([-24.0, -25.0, -26.0], [27.0, 28.0, 29.0])
        .stiffness(310.0)
        .damping(320.0)
        .mass(33.0)
        .rate(9.4)
        .delay(0.35)
        .height(36.0)
        .with_heading(true)
        .range(3.7)
        .rise(3.8)
        .orbit_rate(0.39)
        .fov_degrees(41.0)
        .near(0.42)
        .far(430.0)
        .look_ahead(0.44)
        .turn_rate(4.5)
        .dead_zone(0.046)
        .soft_bounds(4.7)
        .avoid(0.48)
        .shake(0.49)
}

/// A simulation with no scene, in which every setting is in use, in mid-flight.
fn plain() -> Sim {
    let water = Water::default().current([0.1, 0.02, 0.3]).turbulence(0.25).eddy_size(4.5);
    let water = water.surface(35.0).seabed(-6.0).solid_seabed(true);
    let builder = Sim::builder().seed(77).water(water);
    let mut sim = builder.max_bubbles(5000).when_full(WhenFull::ReplaceOldest).build().unwrap();
    let capsule = Solid::Capsule { radius: 0.6, length: 2.0 };
    let buoy = Body::new(Pose::at([3.0, 0.0, -60.0])).velocity([0.5, 0.0, 0.0]).radius(1.5);
    let buoy = sim.add_body(buoy.spin([0.0, 0.4, 0.0]).team(2).solid(capsule)).unwrap();
    sim.add_emitter(buoy, unusual_emitter()).unwrap();
    let vent = sim.add_body(Body::new(Pose::at([20.0, 0.0, 0.0]))).unwrap();
    sim.add_field(vent, Field::new(FieldKind::Vortex).strength(0.7).range(3.0).offset(Vec3::Y))
        .unwrap();
    for (damping, lifetime) in [(0.5, 1.0), (2.5, 90.0)] {
        sim.add_emitter(vent, Emitter::new(25.0).spread(1.0).damping(damping).lifetime(lifetime))
            .unwrap();
    }
    let lid = Solid::Box { half_extents: Vec3::new(2.0, 0.2, 2.0) };
    let lid = sim.add_body(Body::default().solid(lid)).unwrap();
    sim.attach(lid, vent, Pose::at([0.0, 0.7, 0.0])).unwrap();

    let submarine = Submarine::default().radius(1.2).team(1).speed(4.1).min_speed(-1.2);
    let submarine = submarine.max_speed(9.3).acceleration(1.4).cruise_speed(5.5).min_flow(0.36);
    let submarine = submarine.pitch_authority(0.27).roll_authority(0.38).yaw_authority(0.49);
    let submarine = submarine.autopilot(true).roam(110.0).fire_interval(0.52).reload(1.3);
    let submarine = submarine.torpedo(unusual_torpedo()).wake(Emitter::new(33.0).lifetime(0.7));
    let submarine = sim.add_submarine(submarine).unwrap();
    let steered = sim.add_submarine(Submarine::new(Pose::at([-30.0, 0.0, 0.0])).wake(None));
    let controls = Controls { pitch: 0.1, roll: -0.2, yaw: 0.3, throttle: 0.4 };
    sim.steer(steered.unwrap(), controls).unwrap();
    sim.launch(unusual_torpedo().pose(Pose::at([0.0, 9.0, 0.0])).team(3).target(buoy)).unwrap();

    let directed = sim.add_camera(unusual_camera(submarine)).unwrap();
    let cameras = View::ALL.iter().map(|&view| sim.add_camera(Camera::chase(buoy).view(view)));
    let cameras: Vec<_> = cameras.map(Result::unwrap).collect();
    sim.add_camera(Camera::fixed(Pose::at([4.0, 5.0, 6.0])).look_at([0.0, 1.0, 0.0])).unwrap();
    steps(&mut sim, 25);
    sim.shift_origin([1.0, 2.0, 3.0]).unwrap();
    sim.blend_camera(cameras[0], directed, 2.0).unwrap();
    sim.jolt(Vec3::ZERO, 2.0).unwrap();
    steps(&mut sim, 10);
    sim.step(0.12).unwrap();
    sim
}
