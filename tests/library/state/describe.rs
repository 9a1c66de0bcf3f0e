//! All that the public API tells of a run, as lines of text.
//!
//! Fixtures hold these lines as a release gave them, so add to this file and change nothing in it.

use std::fmt::Write;

use wakeline::hecs::Entity;
use wakeline::*;

use super::samples::{Health, Label};

/// Writes a line with a label, and then the value of each field or call.
macro_rules! line {
    ($text:ident, $label:expr, $subject:expr => $($part:ident $(($($argument:expr),*))?),*) => {{
        let subject = &$subject;
        $text.push_str(&$label);
        $(write!($text, " {}={:?}", stringify!($part), subject.$part $(($($argument),*))?).unwrap();)*
        $text.push('\n');
    }};
}

fn pose(text: &mut String, label: &str, pose: Pose) {
    line!(text, label, pose => position, forward(), up());
}

fn emitter(text: &mut String, label: &str, emitter: &Emitter) {
    line!(text, label, emitter =>
        get_rate(), get_phase(), get_offset(), get_velocity(), get_spread(), get_inherit(),
        get_lifetime(), get_lifetime_spread(), get_fade(), get_acceleration(), get_damping(),
        get_radius(), get_end_radius(), get_radius_spread(), get_color(), get_end_color(),
        get_shape(), get_size(), get_speed(), get_speed_spread(), get_direction(),
        get_cone_degrees(), get_outward(), get_per_metre(), get_start(), get_duration(),
        get_period(), get_radius_curve(), get_color_curve(), get_glow(), get_rise(),
        get_on_contact(), get_bounce());
    if let Some((count, children)) = emitter.get_children() {
        self::emitter(text, &format!("  children {count}"), children);
    }
}

fn entity(text: &mut String, sim: &Sim, entity: Entity) {
    line!(text, format!("entity {entity:?}"), sim =>
        parent(entity), velocity(entity), blend_target(entity));
    sim.pose(entity).inspect(|&now| pose(text, "  pose", now));
    sim.pose_between(entity, 0.5).ok().inspect(|&then| pose(text, "  midway", then));
    sim.emitter(entity).inspect(|settings| emitter(text, "  emitter", settings));
    if let Some(field) = sim.field(entity) {
        line!(text, "  field", field => get_kind(), get_strength(), get_range(), get_offset());
    }
    if let Some(torpedo) = sim.torpedo(entity) {
        line!(text, "  torpedo", torpedo => velocity, age, target);
        pose(text, "  sight", torpedo.sight);
    }
    if let Some(submarine) = sim.submarine(entity) {
        line!(text, "  submarine", submarine => speed, autopilot);
        line!(text, "  controls", submarine.controls => pitch, roll, yaw, throttle);
    }
    if let Some(camera) = sim.camera(entity) {
        line!(text, "  camera", camera =>
            get_target(), get_view(), get_follow(), get_integrator(), get_offset_space(),
            get_offset(), get_position(), get_look_at(), get_velocity(), get_bounds(),
            get_stiffness(), get_damping(), get_mass(), get_rate(), get_delay(), get_height(),
            get_with_heading(), get_range(), get_rise(), get_orbit_rate(), get_fov_degrees(),
            get_near(), get_far(), get_look_ahead(), get_turn_rate(), get_dead_zone(),
            get_soft_bounds(), get_avoid(), get_shake());
        line!(text, "  lens", sim.viewpoint(entity, 1.0).unwrap() => fov_degrees, near, far);
    }
    components(text, sim.world().entity(entity).unwrap());
}

fn components(text: &mut String, entity: hecs::EntityRef<'_>) {
    entity.get::<&Velocity>().inspect(|it| line!(text, "  Velocity", it => linear));
    entity.get::<&Spin>().inspect(|it| line!(text, "  Spin", it => angular));
    entity.get::<&Target>().inspect(|it| line!(text, "  Target", it => radius, team));
    entity.get::<&Hardpoint>().inspect(|it| line!(text, "  Hardpoint", it => is_loaded()));
    entity.get::<&Hydroplane>().inspect(|it| line!(text, "  Hydroplane", it => span, chord));
    entity.get::<&Solid>().inspect(|it| writeln!(text, "  {:?}", **it).unwrap());
    entity.get::<&Health>().inspect(|it| writeln!(text, "  Health {:?}", **it).unwrap());
    entity.get::<&Label>().inspect(|it| writeln!(text, "  Label {:?}", **it).unwrap());
    let markers = [
        entity.has::<IsTorpedo>(),
        entity.has::<IsSubmarine>(),
        entity.has::<IsCamera>(),
        entity.has::<IsEmitter>(),
        entity.has::<IsField>(),
        entity.has::<IsAttached>(),
    ];
    writeln!(text, "  markers {markers:?}").unwrap();
}

pub fn events(sim: &Sim) -> String {
    let describe = |event: &Event| {
        let details = match event.kind {
            EventKind::Launch { torpedo, launcher, .. } => format!("{torpedo:?} {launcher:?}"),
            EventKind::Hit { torpedo, target, position, .. } => {
                format!("{torpedo:?} {target:?} {position:?}")
            }
            EventKind::Grounded { torpedo, position, .. }
            | EventKind::Expired { torpedo, position, .. } => format!("{torpedo:?} {position:?}"),
            EventKind::Lock { torpedo, target, .. }
            | EventKind::LockLost { torpedo, target, .. } => format!("{torpedo:?} {target:?}"),
            EventKind::TargetLost { camera, target, .. } => format!("{camera:?} {target:?}"),
            EventKind::BadComponent { entity, component, .. } => format!("{entity:?} {component}"),
            _ => String::new(),
        };
        format!("event {} {} {details}\n", event.time, event.kind.name())
    };
    sim.events().iter().map(describe).collect()
}

/// Everything but the bubbles themselves.
pub fn entities(stage: &Stage) -> String {
    let (sim, mut text) = (stage.sim(), String::new());
    line!(text, "sim", sim => time(), origin(), is_replaying());
    line!(text, "stage", stage => steps(), player(), main_camera());
    line!(text, "load", stage.load() => bubbles, torpedoes, cameras, seed);
    line!(text, "water", sim.water() =>
        get_current(), get_turbulence(), get_eddy_size(), get_surface(), get_seabed(),
        get_solid_seabed());
    line!(text, "counts", sim.stats().bubbles => born, alive, expired, dropped);
    stage.names().for_each(|(name, entity)| writeln!(text, "name {name} {entity:?}").unwrap());
    let mut entities: Vec<Entity> = sim.world().iter().map(|entity| entity.entity()).collect();
    entities.sort_by_key(|entity| entity.id());
    entities.into_iter().for_each(|one| entity(&mut text, sim, one));
    let mut emitters: Vec<EmitterState> = sim.emitters().collect();
    emitters.sort_by_key(|emitter| emitter.entity.id());
    for emitter in emitters {
        line!(text, "emitter", emitter => entity, parent, rate, released);
    }
    text + &events(sim)
}

pub fn bubble(bubble: &Bubble) -> String {
    let mut text = String::new();
    line!(text, "bubble", bubble => position, velocity, age, lifetime, radius, color, glow);
    text
}

/// A run as it is now.
pub fn now(stage: &Stage) -> String {
    entities(stage) + &stage.sim().bubbles().map(|one| bubble(&one)).collect::<String>()
}

/// The events of the next second, and the run as it is then. Bubbles are in order of age, as their
/// order in memory is no part of the results.
pub fn next_second(stage: &mut Stage) -> String {
    let mut text = String::new();
    for _ in 0..30 {
        stage.step(super::samples::TICK).unwrap();
        text += &events(stage.sim());
    }
    let mut bubbles: Vec<Bubble> = stage.sim().bubbles().collect();
    bubbles.sort_by(|a, b| a.age.total_cmp(&b.age).then(a.position.x.total_cmp(&b.position.x)));
    text + &entities(stage) + &bubbles.iter().map(bubble).collect::<String>()
}
