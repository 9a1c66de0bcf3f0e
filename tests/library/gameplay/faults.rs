//! Broken components and views, and a machine that cannot start threads.

use wakeline::glam::Vec3;
use wakeline::*;

use crate::support::*;

fn reports(sim: &mut Sim, steps: &[f64]) -> Vec<&'static str> {
    let mut reports = Vec::new();
    for &seconds in steps {
        sim.step(seconds).unwrap();
        reports.extend(sim.events().iter().filter_map(|event| match event.kind {
            EventKind::BadComponent { component, .. } => Some(component),
            _ => None,
        }));
    }
    reports
}

#[test]
fn a_broken_component_is_reported_once_whatever_the_steps_and_again_if_it_breaks_anew() {
    let mut sim = Sim::new();
    let drifter = sim.world_mut().spawn((Pose::default(), Velocity::new(Vec3::NAN)));
    sim.world_mut().spawn((Pose::default(), Spin::new(Vec3::INFINITY)));
    assert_eq!(reports(&mut sim, &[FRAME, 0.0, FRAME]), ["Velocity", "Spin"]);
    for (velocity, expected) in [(Vec3::X, &[][..]), (Vec3::NAN, &["Velocity"])] {
        sim.world_mut().insert_one(drifter, Velocity::new(velocity)).unwrap();
        assert_eq!(reports(&mut sim, &[FRAME, 0.0, FRAME]), expected);
    }
}

#[test]
fn what_only_bubbles_need_is_reported_when_it_is_broken() {
    let mut sim = Sim::new();
    vent(&mut sim, inert(100.0));
    sim.world_mut().spawn((Pose::default(), Solid::Sphere { radius: -1.0 }));
    assert_eq!(reports(&mut sim, &[FRAME, 0.0, FRAME]), ["Solid"]);
    let drain = body(&mut sim, Vec3::ZERO, Vec3::ZERO);
    sim.add_field(drain, Field::new(FieldKind::Sink)).unwrap();
    write_pose(&mut sim, drain, Pose::at(Vec3::NAN));
    assert_eq!(reports(&mut sim, &[FRAME, 0.0, FRAME]), ["Pose"]);
}

#[test]
fn a_velocity_that_has_been_used_equals_a_new_one() {
    let mut sim = Sim::new();
    let drifter = body(&mut sim, [1000.0, 0.0, 0.0], [0.1, 0.2, 0.3]);
    sim.step(FRAME).unwrap();
    let velocity = *sim.world().get::<&Velocity>(drifter).unwrap();
    assert_eq!(velocity, Velocity::new([0.1, 0.2, 0.3]));
    assert_ne!(velocity, Velocity::new([0.1, 0.2, 0.4]));
}

#[test]
fn a_view_that_has_no_frustum_is_refused_by_its_field() {
    let good = Viewpoint::new(Pose::default(), 45.0, 1.0, 0.1, 100.0).unwrap();
    let pack = |change: fn(&mut Viewpoint)| {
        let mut view = good;
        change(&mut view);
        Sim::new().pack_bubbles(&view, &mut Vec::new()).map_err(|error| error.to_string())
    };
    let refuses = |field: &str, change| {
        pack(change).is_err_and(|error| error.starts_with(&format!("`{field}`")))
    };
    assert!(refuses("aspect", |view| view.aspect = f32::NAN));
    assert!(refuses("aspect", |view| view.aspect = -1.0));
    assert!(refuses("fov_degrees", |view| view.fov_degrees = 180.0));
    assert!(refuses("near", |view| view.near = f32::NAN));
    assert!(refuses("far", |view| view.far = 0.0));
    assert!(refuses("pose", |view| view.pose.position.x = f32::INFINITY));
    assert_eq!(pack(|view| view.far = f32::INFINITY), Ok(()));
}

/// The global pool starts once in a process, so this runs itself again in processes of its own.
#[cfg(target_os = "linux")]
#[test]
fn a_global_pool_that_cannot_start_leaves_one_thread() {
    const NAME: &str = "gameplay::faults::a_global_pool_that_cannot_start_leaves_one_thread";
    let Ok(starter) = std::env::var("WAKELINE_POOL_STARTER") else {
        for starter in ["library", "user"] {
            let mut child = std::process::Command::new(std::env::current_exe().unwrap());
            child.args(["--exact", NAME, "--test-threads=1"]).env("WAKELINE_POOL_STARTER", starter);
            // No thread can have a stack of a pebibyte.
            let output = child.env("RUST_MIN_STACK", (1_u64 << 50).to_string()).output().unwrap();
            let said = String::from_utf8_lossy(&output.stdout);
            assert!(output.status.success() && said.contains("1 passed"), "{starter}: {said}");
        }
        return;
    };
    if starter == "user" {
        assert!(rayon::ThreadPoolBuilder::new().build_global().is_err());
    }
    let (mut sim, mut packed) = (Sim::new(), Vec::new());
    vent(&mut sim, inert(100_000.0));
    run(&mut sim, 1.0, 4.0);
    sim.pack_all_bubbles(&mut packed).and(sim.snapshot(&mut Snapshot::new())).unwrap();
    assert_eq!(packed.len(), 100_000);
}
