//! The reader of format 1, which was the memory layout of its release.
//!
//! This file is frozen: it names every column of that format, and must go on doing so whatever the
//! stores become. When a record gains a field, give it here the value that keeps the old behaviour.

use std::collections::HashSet;
use std::sync::Arc;

use glam::Vec3;
use hecs::Entity;

use super::Record;
use super::reader::Reader;
use super::records::*;
use crate::collision::Solid;
use crate::component::{
    Hardpoint, Hydroplane, IsAttached, IsCamera, IsEmitter, IsField, IsSubmarine, IsTorpedo,
    Mounted, MountedField, Spin, Target, Trace, Velocity,
};
use crate::definition::{
    Camera, Children, Contact, Controls, Emitter, Field, FieldKind, Follow, Guidance, Integrator,
    OffsetSpace, Rise, Shape, Torpedo, View, Water, WhenFull,
};
use crate::error::{Error, Result};
use crate::event::{Event, EventKind};
use crate::ids;
use crate::pose::Pose;
use crate::state::Shared;

/// The columns that say only how bubbles lay in memory, or that follow from other columns.
const NOT_NEEDED: &[&str] = &[
    "cleared_ids",
    "gameplay.submarines.store.next_reload",
    "bubbles.counts.alive",
    "bubbles.emitters.due",
    "bubbles.emitters.pace",
    "bubbles.emitters.lifetime",
    "bubbles.emitters.lifetime_spread",
    "bubbles.emitters.descent",
    "bubbles.feeds.list",
    "bubbles.feeds.list.key",
    "bubbles.feeds.list.page",
    "bubbles.feeds.list.opened",
    "bubbles.feeds.list.closes",
    "bubbles.feeds.level",
    "bubbles.feeds.levelled",
    "bubbles.feeds.pages_opened",
    "bubbles.queue.waiting.rank",
    "bubbles.queue.waiting.population",
    "bubbles.queue.waiting.family",
    "bubbles.queue.waiting.age",
    "bubbles.queue.waiting.interval",
    "bubbles.queue.waiting.progress",
    "bubbles.queue.waiting.stride",
    "bubbles.queue.waiting.lifetime",
    "bubbles.queue.waiting.lifetime_spread",
    "bubbles.queue.waiting.from_position",
    "bubbles.queue.waiting.from_forward",
    "bubbles.queue.waiting.from_up",
    "bubbles.pages.due",
    "bubbles.pages.reach.min",
    "bubbles.pages.reach.max",
    "bubbles.pages.largest_radius",
    "bubbles.pages.varying_rows",
    "bubbles.pages.size.lanes",
    "bubbles.pages.earliest_birth",
    "bubbles.pages.latest_birth",
    "bubbles.pages.closes",
    "bubbles.pages.next_tidying",
    "bubbles.pages.has_children",
    "bubbles.pages.next_death",
    "bubbles.pages.next_deaths",
    "bubbles.pages.envelope.positions.min",
    "bubbles.pages.envelope.positions.max",
    "bubbles.pages.envelope.velocities.min",
    "bubbles.pages.envelope.velocities.max",
    "bubbles.pages.envelope.accelerations.min",
    "bubbles.pages.envelope.accelerations.max",
    "bubbles.pages.envelope.least_damping",
    "bubbles.pages.envelope.most_damping",
    "cameras.store.look_at",
    "cameras.store.stiffness",
    "cameras.store.damping",
    "cameras.store.bounds",
    "cameras.store.orbit.rate",
    "cameras.store.orbit.range",
    "cameras.store.orbit.rise",
    "cameras.store.has_own_subject",
    "cameras.store.is_blending",
    "cameras.store.direction.look_ahead",
    "cameras.store.direction.turn_rate",
    "cameras.store.direction.dead_zone",
    "cameras.store.direction.soft_bounds",
    "cameras.store.direction.avoid",
    "cameras.store.direction.shake",
];

pub(super) fn read(r: &mut Reader<'_>) -> Result<Run> {
    let world = world(r)?;
    let fields = world.tables.iter().filter(|table| table.field.is_some());
    let fields = fields.flat_map(|table| table.entities.iter().copied()).collect();
    let has_stage = r.within("scene", |r| Ok(r.remaining()))?
        + r.within("stage", |r| r.within("steps", |r| Ok(r.remaining())))?
        > 0;
    let run = Run {
        gameplay: r.within("gameplay", gameplay)?,
        visuals: r.within("effects", |r| {
            Ok(VisualClockRecord {
                time: r.field("time")?,
                replay_left: r.field("ahead")?,
                restarting: r.field("fresh_emitters")?,
            })
        })?,
        bubbles: r.within("bubbles", |r| bubbles(r, &fields))?,
        cameras: r.within("cameras", cameras)?,
        stage: has_stage.then(|| stage(r)).transpose()?,
        world,
    };
    NOT_NEEDED.iter().try_for_each(|path| skip(r, path))?;
    Ok(run)
}

/// Passes over the column at a path, and over none within it.
fn skip(r: &mut Reader<'_>, path: &'static str) -> Result<()> {
    match path.split_once('.') {
        Some((name, rest)) => r.within(name, |r| skip(r, rest)),
        None => r.within(path, |r| r.words(r.remaining()).map(drop)),
    }
}

/// Reads a field that not every file of this format has.
fn if_present<T: Record>(r: &mut Reader<'_>, name: &'static str) -> Result<Option<T>> {
    r.within(name, |r| (r.remaining() > 0).then(|| T::read(r)).transpose())
}

/// Reads one of `choices` by its index.
fn choice<T: Copy>(r: &mut Reader<'_>, name: &'static str, choices: &[T]) -> Result<T> {
    r.within(name, |r| {
        choices.get(r.word()? as usize).copied().ok_or_else(|| r.damage("is of no known kind"))
    })
}

fn list<'a, T>(
    r: &mut Reader<'a>,
    name: &'static str,
    read: impl FnMut(&mut Reader<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    r.within(name, |r| r.list(read))
}

fn option<'a, T>(
    r: &mut Reader<'a>,
    name: &'static str,
    read: impl FnOnce(&mut Reader<'a>) -> Result<T>,
) -> Result<Option<T>> {
    r.within(name, |r| r.option(read))
}

fn shared<T: 'static>(
    r: &mut Reader<'_>,
    read: fn(&mut Reader<'_>) -> Result<T>,
) -> Result<Shared<T>> {
    r.shared(|r| read(r).map(Shared::new))
}

/// Reads a store: its entities, and then an item for each.
fn store<T>(
    r: &mut Reader<'_>,
    name: &'static str,
    read: fn(&mut Reader<'_>, Entity) -> Result<T>,
) -> Result<Vec<T>> {
    r.within(name, |r| {
        let mut entities = Vec::<Entity>::read(r)?.into_iter();
        r.repeat(entities.len(), |r| read(r, entities.next().unwrap_or(Entity::DANGLING)))
    })
}

/// Reads a flag that a column of floats held.
fn flag(r: &mut Reader<'_>, name: &'static str) -> Result<bool> {
    Ok(r.field::<f32>(name)? > 0.0)
}

/// Reads a definition. Those of its settings that are not named here are newer than this format, and
/// the build fails unless their declarations say so, with the values that keep the old behaviour.
macro_rules! definition {
    ($r:ident => $type:ident: $($field:ident),*; $($other:ident: $value:expr),*) => {{
        const NAMED: usize = [$(stringify!($field),)* $(stringify!($other),)*].len();
        const _: () = assert!(count_in_format_1($type::FORMATS) == NAMED, "a new setting needs `since`");
        #[allow(clippy::needless_update, reason = "later formats add settings")]
        let settings = $type {
            $($field: $r.field(stringify!($field))?,)*
            $($other: $value,)*
            ..$type::as_of_format(1)
        };
        $r.check(settings.validate_saved()).map(|()| settings)
    }};
}

const fn count_in_format_1(settings: &[(&str, u32)]) -> usize {
    match settings {
        [] => 0,
        [(_, format), rest @ ..] => (*format == 1) as usize + count_in_format_1(rest),
    }
}

fn water(r: &mut Reader<'_>) -> Result<Water> {
    definition!(r => Water: current, turbulence, eddy_size, surface, seabed, solid_seabed;)
}

fn field(r: &mut Reader<'_>) -> Result<Field> {
    definition!(r => Field: strength, range, offset;
        kind: choice(r, "kind", &[FieldKind::Jet, FieldKind::Vortex, FieldKind::Sink])?)
}

fn emitter(r: &mut Reader<'_>) -> Result<Emitter> {
    use Shape::{Ball, Box, Disc, Line, Point, Ring, Sphere};
    let children = |r: &mut Reader<'_>| {
        Ok(Arc::new(Children { count: r.field("count")?, emitter: r.within("emitter", emitter)? }))
    };
    definition!(r => Emitter:
        rate, phase, offset, velocity, spread, inherit, lifetime, lifetime_spread, acceleration,
        damping, radius, end_radius, radius_spread, color, end_color, size, speed, speed_spread,
        direction, cone_degrees, outward, per_metre, start, duration, period, radius_curve,
        color_curve, glow, bounce;
        fade: Some(r.field("fade")?),
        shape: choice(r, "shape", &[Point, Line, Box, Ring, Disc, Sphere, Ball])?,
        rise: choice(r, "rise", &[Rise::Given, Rise::Physical])?,
        on_contact: choice(r, "on_contact", &[Contact::Slide, Contact::Bounce, Contact::Pop, Contact::Pass])?,
        children: option(r, "children", children)?)
}

fn torpedo_settings(r: &mut Reader<'_>) -> Result<Torpedo> {
    definition!(r => Torpedo:
        pose, velocity, sight, launcher, age, thrust, max_speed, aim_ahead, turn_rate, separation,
        spin, steer_after, lifetime, target, seeker_range, seeker_degrees, team, fuse, arm_after, burst;
        guidance: choice(r, "guidance", &[Guidance::Line, Guidance::Homing])?,
        trail: option(r, "trail", emitter)?,
        explosion: option(r, "explosion", emitter)?)
}

fn camera_settings(r: &mut Reader<'_>) -> Result<Camera> {
    use View::{Chase, FirstPerson, Fixed, Orbit, Plan, Trail};
    definition!(r => Camera:
        target, offset, look_at, position, orientation, velocity, bounds, stiffness, damping, mass,
        rate, delay, height, with_heading, range, rise, orbit_rate, fov_degrees, near, far, look_ahead,
        turn_rate, dead_zone, soft_bounds, avoid, shake;
        view: choice(r, "view", &[Chase, Fixed, FirstPerson, Trail, Plan, Orbit])?,
        follow: choice(r, "follow", &[Follow::Rigid, Follow::Lerp, Follow::Damped, Follow::Spring])?,
        integrator: choice(r, "integrator", &[Integrator::Exact, Integrator::Euler])?,
        offset_space: choice(r, "offset_space", &[OffsetSpace::Target, OffsetSpace::World])?)
}

fn world(r: &mut Reader<'_>) -> Result<WorldRecord> {
    let free: Vec<Entity> = r.field("free_entities")?;
    let tables = list(r, "world", table)?;
    Ok(WorldRecord {
        // As if every id had been in use at once, which keeps cameras to new ids for longest.
        peak: tables.iter().map(|table| table.entities.len()).sum::<usize>() as u32
            + free.len() as u32,
        // The writer padded its file to have a word for every id.
        id_limit: r.words_in_file.try_into().unwrap_or(u32::MAX),
        free,
        tables,
    })
}

fn table(r: &mut Reader<'_>) -> Result<TableRecord> {
    let mut table = TableRecord { entities: Record::read(r)?, ..TableRecord::default() };
    let mut mounts = None;
    let count = table.entities.len();
    let mut names = Vec::new();
    for _ in 0..r.word()? {
        let name = String::read(r)?;
        if names.contains(&name) {
            return Err(r.damage("has a component twice"));
        }
        r.within_named(&name, |r| {
            match name.as_str() {
                "Pose" => table.pose = Some(r.repeat(count, Pose::read)?),
                "Velocity" => {
                    table.velocity = Some(r.repeat(count, |r| {
                        Ok(Velocity { linear: r.field("linear")?, residual: r.field("residual")? })
                    })?)
                }
                "Spin" => {
                    table.spin =
                        Some(r.repeat(count, |r| Ok(Spin { angular: r.field("angular")? }))?)
                }
                "Target" => {
                    table.target = Some(r.repeat(count, |r| {
                        Ok(Target {
                            radius: r.field("radius")?,
                            team: r.field("team")?,
                            signature: 1.0,
                        })
                    })?)
                }
                "Solid" => table.solid = Some(r.repeat(count, solid)?),
                "Trace" => {
                    table.trace = Some(r.repeat(count, |r| {
                        let serial = r.field("serial")?;
                        Ok(Trace { movement: r.field("stride")?, serial, checksum_order: serial })
                    })?)
                }
                "Hardpoint" => {
                    table.hardpoint =
                        Some(r.repeat(count, |r| {
                            Ok(Hardpoint { is_loaded: r.field("is_loaded")? })
                        })?)
                }
                "Hydroplane" => {
                    table.hydroplane = Some(r.repeat(count, |r| {
                        Ok(Hydroplane { span: r.field("span")?, chord: r.field("chord")? })
                    })?)
                }
                "Mounted" => mounts = Some(r.repeat(count, mount)?),
                "IsTorpedo" => table.is_torpedo = Some(r.repeat(count, |_| Ok(IsTorpedo))?),
                "IsSubmarine" => table.is_submarine = Some(r.repeat(count, |_| Ok(IsSubmarine))?),
                "IsCamera" => table.is_camera = Some(r.repeat(count, |_| Ok(IsCamera))?),
                "IsEmitter" => table.is_emitter = Some(r.repeat(count, |_| Ok(IsEmitter))?),
                "IsField" => table.is_field = Some(r.repeat(count, |_| Ok(IsField))?),
                "IsAttached" => table.is_attached = Some(r.repeat(count, |_| Ok(IsAttached))?),
                _ => table.user.push(UserColumnRecord {
                    name: name.clone(),
                    values: r.repeat(count, Bytes::read)?,
                }),
            }
            Ok(())
        })?;
        names.push(name);
    }
    // A field was an emitter with no rate, which also had the settings of a field.
    match mounts {
        Some(mounts) if table.is_field.is_some() => {
            let fields = mounts.into_iter().map(|(Mounted { parent, .. }, field)| {
                Some(MountedField { parent, field: field? })
            });
            table.field = Some(
                fields
                    .collect::<Option<_>>()
                    .ok_or_else(|| r.damage("has a field with no settings"))?,
            );
        }
        _ => {
            table.emitter =
                mounts.map(|mounts| mounts.into_iter().map(|(mounted, _)| mounted).collect())
        }
    }
    Ok(table)
}

fn mount(r: &mut Reader<'_>) -> Result<(Mounted, Option<Field>)> {
    let mounted = Mounted {
        settings: r.within("settings", |r| shared(r, emitter))?,
        parent: r.field("parent")?,
        rate: r.field("rate")?,
        phase: r.field("phase")?,
    };
    Ok((mounted, option(r, "field", field)?))
}

fn solid(r: &mut Reader<'_>) -> Result<Solid> {
    Ok(match r.word()? {
        0 => Solid::Sphere { radius: r.field("radius")? },
        1 => Solid::Capsule { radius: r.field("radius")?, length: r.field("length")? },
        2 => Solid::Box { half_extents: r.field("half_extents")? },
        _ => return Err(r.damage("is of no known kind")),
    })
}

fn gameplay(r: &mut Reader<'_>) -> Result<GameplayRecord> {
    let jump = |r: &mut Reader<'_>| {
        Ok(JumpRecord {
            entity: r.field("entity")?,
            before: r.field("before")?,
            after: r.field("after")?,
        })
    };
    let fault = |r: &mut Reader<'_>| Ok((r.field("entity")?, component(r)?));
    Ok(GameplayRecord {
        time: r.field("time")?,
        last_step: r.field("last_step")?,
        seed: r.field("seed")?,
        origin: r.field("origin")?,
        auto_fire: r.field("auto_fire")?,
        terrain: None,
        water: r.within("water", water)?,
        last_serial: r.field("serials")?,
        calls: 0,
        events: list(r, "events", event)?,
        pending_events: list(r, "new_events", event)?,
        reported: r.within("faults", |r| list(r, "before", fault))?,
        torpedoes: r.within("torpedoes", torpedoes)?,
        submarines: r.within("submarines", |r| {
            Ok(SubmarinesRecord { added: r.field("added")?, list: store(r, "store", submarine)? })
        })?,
        attachments: r.within("attachments", |r| store(r, "store", attachment))?,
        pending_jumps: r.within("attachments", |r| list(r, "unsettled", jump))?,
        // New entities were taken in the order of their rows, as they still are without this.
        free_ids_at_borrow: None,
        traced_at_last_step: (0, 0),
    })
}

fn component(r: &mut Reader<'_>) -> Result<&'static str> {
    let name = ["Pose", "Velocity", "Target", "Solid", "Spin"].get(r.field::<usize>("component")?);
    name.copied().ok_or_else(|| r.damage("names no component"))
}

fn event(r: &mut Reader<'_>) -> Result<Event> {
    let kind = |r: &mut Reader<'_>| {
        Ok(match r.word()? {
            0 => EventKind::Launch { torpedo: r.field("torpedo")?, launcher: r.field("launcher")? },
            1 => EventKind::Hit {
                torpedo: r.field("torpedo")?,
                target: r.field("target")?,
                position: r.field("position")?,
                // The file does not say, and the torpedo is gone.
                launcher: None,
                team: 0,
                tag: 0,
                normal: Vec3::Y,
            },
            2 => {
                EventKind::Grounded { torpedo: r.field("torpedo")?, position: r.field("position")? }
            }
            3 => {
                EventKind::Expired { torpedo: r.field("torpedo")?, position: r.field("position")? }
            }
            4 => EventKind::TargetLost { camera: r.field("camera")?, target: r.field("target")? },
            5 => EventKind::BadComponent { entity: r.field("entity")?, component: component(r)? },
            6 => EventKind::Lock { torpedo: r.field("torpedo")?, target: r.field("target")? },
            7 => EventKind::LockLost { torpedo: r.field("torpedo")?, target: r.field("target")? },

            _ => return Err(r.damage("is of no known kind")),
        })
    };
    Ok(Event { time: r.field("time")?, kind: r.within("kind", kind)? })
}

fn torpedoes(r: &mut Reader<'_>) -> Result<TorpedoesRecord> {
    let mut list = store(r, "store", torpedo)?;
    let starts_by_id: Vec<Pose> = r.field("starts")?;
    for torpedo in &mut list {
        torpedo.last_pose = starts_by_id.get(torpedo.entity.id() as usize).copied();
    }
    Ok(TorpedoesRecord {
        launched: r.field("launched")?,
        hit_candidates: r.field("candidates")?,
        ended: Vec::new(),
        list,
    })
}

fn torpedo(r: &mut Reader<'_>, entity: Entity) -> Result<TorpedoRecord> {
    let (high, low): (f32, f32) = r.field("launched")?;
    let next_look: f64 = r.field("next_look")?;
    let (sin, cos): (f32, f32) = r.within("seeker", |r| Ok((r.field("sin")?, r.field("cos")?)))?;
    let degrees = libm::atan2(sin.abs().into(), cos.into()).to_degrees() as f32;
    Ok(TorpedoRecord {
        entity,
        launch_time: f64::from(high) + f64::from(low),
        last_pose: None,
        locked_on: r.field("target")?,
        next_look: (next_look < f64::MAX)
            .then_some((next_look - f64::from(high) - f64::from(low)) as f32),
        // A lock was kept until its target was gone, as one that was given still is.
        is_found: false,
        has_target_jumped: false,
        time_to_go: 0.0,
        reacquire: false,
        tag: 0,
        seeker_range: r.within("seeker", |r| r.field("range"))?,
        seeker_degrees: if cos <= -1.0 { 180.0 } else { degrees },
        team: r.within("seeker", |r| r.field("team"))?,
        explosion: option(r, "explosion", |r| shared(r, emitter))?,
        explosion_effect: None,
        serial: r.field("serial")?,
        pose: r.field("pose")?,
        velocity: r.field("velocity")?,
        last_forward: r.field("last_forward")?,
        sight_origin: r.field("sight_origin")?,
        sight_direction: r.field("sight_direction")?,
        thrust: r.field("thrust")?,
        max_speed: r.field("max_speed")?,
        aim_ahead: r.field("aim_ahead")?,
        turn_rate: r.field("turn_rate")?,
        spin: r.field("spin")?,
        steer_after: r.field("steer_after")?,
        lifetime: r.field("lifetime")?,
        launcher: r.field("launcher")?,
        fuse: r.field("fuse")?,
        arm_after: r.field("arm_after")?,
        burst: r.field("burst")?,
    })
}

fn submarine(r: &mut Reader<'_>, entity: Entity) -> Result<SubmarineRecord> {
    let axes = |r: &mut Reader<'_>| Ok([r.field("pitch")?, r.field("roll")?, r.field("yaw")?]);
    let [pitch, roll, yaw] = r.within("stick", axes)?;
    let [pitch_authority, roll_authority, yaw_authority] = r.within("authority", axes)?;
    let next_shot = r.field("next_shot")?;
    let autopilot = |r: &mut Reader<'_>| {
        Ok(AutopilotRecord {
            is_engaged: flag(r, "engaged")?,
            next_shot,
            home: r.field("home")?,
            angle: r.field("angle")?,
            skew: r.field("skew")?,
            escape: r.field("escape")?,
            escape_for: r.field("escape_for")?,
        })
    };
    let hardpoint = |r: &mut Reader<'_>| {
        Ok(HardpointRecord {
            entity: r.field("hardpoint")?,
            ready_at: r.field("ready_at")?,
            is_empty: r.field("is_empty")?,
        })
    };
    let wake_speed: f32 = r.field("wake_speed")?;
    Ok(SubmarineRecord {
        entity,
        controls: Controls { pitch, roll, yaw, throttle: r.field("throttle")? },
        rounding: Vec3::ZERO,
        autopilot: r.within("route", autopilot)?,
        roam: r.within("route", |r| r.field("roam"))?,
        hardpoints: list(r, "racks", hardpoint)?,
        next_hardpoint: r.field("next_rack")?,
        nozzle_rate: r.field("wake_rate")?,
        wake_speed: (!wake_speed.is_nan()).then_some(wake_speed),
        collision_radius: r.field("girth")?,
        pitch_authority,
        roll_authority,
        yaw_authority,
        torpedo: r.within("torpedo", |r| shared(r, torpedo_settings))?,
        serial: r.field("serial")?,
        pose: r.field("pose")?,
        speed: r.field("speed")?,
        slide: r.field("slide")?,
        touching: Vec::new(),
        ammunition: None,
        nozzles: r.field("nozzles")?,
        radius: r.field("radius")?,
        min_speed: r.field("min_speed")?,
        max_speed: r.field("max_speed")?,
        acceleration: r.field("acceleration")?,
        cruise_speed: r.field("cruise_speed")?,
        min_flow: r.field("min_flow")?,
        fire_interval: r.field("fire_interval")?,
        reload: r.field("reload")?,
    })
}

fn attachment(r: &mut Reader<'_>, entity: Entity) -> Result<AttachmentRecord> {
    Ok(AttachmentRecord {
        entity,
        serial: r.field("serial")?,
        parent: r.field("parent")?,
        root: r.field("root")?,
        local: r.field("local")?,
        pose: r.field("pose")?,
        hinge: r.field("hinge")?,
    })
}

fn cameras(r: &mut Reader<'_>) -> Result<CamerasRecord> {
    let range = |r: &mut Reader<'_>| Ok((r.field("shortest")?, r.field("longest")?));
    let jolt = |r: &mut Reader<'_>| {
        Ok(JoltRecord {
            time: r.field("time")?,
            position: r.field("position")?,
            strength: r.field("strength")?,
            axes: r.field("axes")?,
        })
    };
    Ok(CamerasRecord {
        list: store(r, "store", camera)?,
        restarting: r.field("fresh")?,
        recent_steps: r.within("recent_steps", |r| option(r, "this_spell", range))?,
        earlier_steps: r.within("recent_steps", |r| option(r, "last_spell", range))?,
        recent_time: r.within("recent_steps", |r| r.field("elapsed"))?,
        jolts: r.within("jolts", |r| list(r, "live", jolt))?,
        jolts_asked: r.within("jolts", |r| r.field("asked"))?,
        added: r.field("added")?,
        last_step: r.field("last_step")?,
        has_had_shake: r.field("has_had_shake")?,
        has_had_avoid: r.field("has_had_avoid")?,
    })
}

fn camera(r: &mut Reader<'_>, entity: Entity) -> Result<CameraRecord> {
    const DIRECTED: u32 = 1 << 13;
    let is_directed = r.field::<u32>("mode")? & DIRECTED != 0;
    let directed = |r: &mut Reader<'_>| {
        Ok(DirectedRecord {
            had_subject: flag(r, "has_subject")?,
            target_velocity: r.field("pace")?,
            shake: r.field("felt_shake")?,
            law_pose: r.field("law_pose")?,
            own_position: None,
            sighted: None,
            focus: r.field("focus")?,
            last_subject: r.field("last_subject")?,
            lag: r.field("lag")?,
            pull: r.field("pull")?,
        })
    };
    // The old flags were, in order: on its goal, placed, redirected and carried.
    let (was_running, is_moved) =
        choice(r, "start", &[(false, true), (false, false), (true, false), (true, true)])?;
    let sample = |r: &mut Reader<'_>| Ok((r.field("time")?, r.field("pose")?));
    Ok(CameraRecord {
        entity,
        settings: r.within("camera", camera_settings)?,
        following: r.field("target")?,
        restart: RestartRecord { was_running, is_moved },
        anchor: r.field("offset")?,
        is_rolling: flag(r, "rolling")?,
        orbit_angle: r.within("orbit", |r| r.field("angle"))?,
        directed: is_directed.then_some(r.within("direction", directed)?),
        history: r.within("history", |r| list(r, "samples", sample))?,
        blend: option(r, "blend", blend)?,
        has_been_shown: false,
        orbit: None,
        serial: r.field("serial")?,
        pose: r.field("pose")?,
        last_pose: r.field("last_pose")?,
        velocity: r.field("velocity")?,
        goal: r.field("goal")?,
    })
}

fn blend(r: &mut Reader<'_>) -> Result<BlendRecord> {
    let lens = |r: &mut Reader<'_>| {
        Ok(LensRecord {
            fov_degrees: r.field("fov_degrees")?,
            near: r.field("near")?,
            far: r.field("far")?,
        })
    };
    let shown = |r: &mut Reader<'_>| {
        Ok(ShownRecord {
            lens: r.within("lens", lens)?,
            pose: r.field("pose")?,
            shake: r.field("shake")?,
            aim: None,
        })
    };
    // A blend began from a frozen picture. It now goes on from what it shows, for the time that it had left.
    r.within("from", shown)?;
    r.field::<Vec3>("turn")?;
    let over: f32 = r.field("over")?;
    let left = (f64::from(over) - r.field::<f64>("elapsed")?) as f32;
    let is_over = left <= 1e-6 * over;
    let now = r.within("shown", shown)?;
    let LensRecord { fov_degrees, near, far } = now.lens;
    Ok(BlendRecord {
        source: None,
        from: ShownRecord { lens: LensRecord { fov_degrees, near, far }, aim: None, ..now },
        shown: now,
        duration: if is_over { over } else { left },
        elapsed: if is_over { over.into() } else { 0.0 },
        turn: Vec3::ZERO,
        pull: 0.0,
        last_lens: r.within("last_lens", lens)?,
        to: r.field("to")?,
    })
}

fn bubbles(r: &mut Reader<'_>, fields: &HashSet<Entity>) -> Result<BubblesRecord> {
    let held = |r: &mut Reader<'_>| {
        Ok(HeldRecord {
            population: r.field("population")?,
            asked: r.field("asked")?,
            goal: r.field("goal")?,
            last_popped: r.field("last_popped")?,
            last_duration: r.field("last_duration")?,
            popped: r.field("popped")?,
            exposure: r.field("exposure")?,
        })
    };
    let (fields, emitters): (Vec<_>, _) = store(r, "emitters", running_emitter)?
        .into_iter()
        .partition(|emitter| fields.contains(&emitter.entity));
    // Fields were summed in the order of their slots.
    let fields = fields.into_iter().zip(0..).map(
        |(EmitterRecord { entity, parent, parent_pose, .. }, serial)| FieldRecord {
            entity,
            serial,
            parent,
            parent_pose,
        },
    );
    let mut bubbles = BubbleColumns::default();
    let groups = list(r, "pages", |r| r.option(|r| page(r, &mut bubbles)))?;
    let numbered = (0..).zip(groups.into_iter().flatten());
    let groups: Vec<_> = numbered.map(|(serial, group)| GroupRecord { serial, ..group }).collect();
    Ok(BubblesRecord {
        seed: r.field("seed")?,
        max_bubbles: r.within("queue", |r| r.field("capacity"))?,
        when_full: r.within("queue", |r| {
            choice(r, "when_full", &[WhenFull::Drop, WhenFull::ReplaceOldest])
        })?,
        born: r.within("counts", |r| r.field("born"))?,
        expired: r.within("counts", |r| r.field("expired"))?,
        dropped: r.within("counts", |r| r.field("dropped"))?,
        step_start: r.within("step", |r| r.field("start"))?,
        step_end: r.within("step", |r| r.field("time"))?,
        water: r.within("step", |r| r.within("water", water))?,
        origin: r.within("step", |r| r.field("origin"))?,
        // This format did not hold them. They serve only to draw within the last step.
        solids: Vec::new(),
        carriers: Vec::new(),
        solid_seabed: None,
        held: option(r, "hold", held)?,
        scaled_time: r.field("meter")?,
        last_serial: r.field("sources_made")?,
        rate_scales: (1.0, 1.0),
        effects: EffectsRecord::default(),
        replay: ReplayRecord::default(),
        styles: r.within("styles", |r| list(r, "records", style))?,
        emitters,
        fields: fields.collect(),
        waiting_bursts: r.within("queue", |r| list(r, "waiting", burst))?,
        next_group_serial: groups.len() as u32,
        groups,
        bubbles,
        layout: Layout(None),
    })
}

fn style(r: &mut Reader<'_>) -> Result<Option<StyleRecord>> {
    let style = StyleRecord {
        settings: r.within("emitter", emitter)?,
        needed_until: r.field("needed_until")?,
        children_style: r.field("child")?,
        wrap_centre: None,
    };
    Ok((!r.field::<bool>("is_vacant")?).then_some(style))
}

fn running_emitter(r: &mut Reader<'_>, entity: Entity) -> Result<EmitterRecord> {
    let nozzle = |r: &mut Reader<'_>| {
        Ok(NozzleRecord {
            offset: r.field("offset")?,
            velocity: r.field("velocity")?,
            spread: r.field("spread")?,
            inherit: r.field("inherit")?,
        })
    };
    // No emitter had bursts of its own.
    let timer =
        |r: &mut Reader<'_>| Ok(TimerRecord { nozzle_speed: r.field("speed")?, opened_until: 0.0 });
    Ok(EmitterRecord {
        entity,
        parent: r.within("parent", |r| r.field("entity"))?,
        parent_pose: r.field("last")?,
        rate: r.field("rate")?,
        spawner: SpawnerRecord {
            serial: r.field("number")?,
            nozzle: r.within("nozzle", nozzle)?,
            random_key: r.field("key")?,
            released_before_style: r.field("restyled_at")?,
            carry_time: r.field("counted")?,
            timer: option(r, "timer", timer)?,
            style: r.field("style")?,
            mounted_at: r.field("mounted_at")?,
            released: r.field("released")?,
            carry: r.field("carry")?,
            emitted_until: None,
        },
    })
}

fn burst(r: &mut Reader<'_>) -> Result<BurstRecord> {
    let (id, generation) = r.field("shelter")?;
    Ok(BurstRecord {
        serial: r.field("source")?,
        random_key: r.field("key")?,
        released: r.field("serial")?,
        parent_pose: Pose {
            position: r.field("to_position")?,
            forward: r.field("to_forward")?,
            up: r.field("to_up")?,
        },
        source_solid: ids::entity(id, generation),
        count: r.field("count")?,
        style: r.field("style")?,
        offset: r.field("offset")?,
        velocity: r.field("velocity")?,
        spread: r.field("spread")?,
        inherited: r.field("inherited")?,
    })
}

/// Adds the live bubbles of a page to `bubbles`. A page had blocks of 16 lanes, and a mask for each.
fn page(r: &mut Reader<'_>, bubbles: &mut BubbleColumns) -> Result<GroupRecord> {
    let blocks =
        r.field::<u32>("len")?.div_ceil(16).saturating_sub(r.field("first_block")?) as usize;
    let alive = r.within("is_alive", |r| r.repeat(blocks, u16::read))?;
    let live_lanes = || (0..blocks * 16).filter(|lane| alive[lane / 16] >> (lane % 16) & 1 == 1);
    let append = |r: &mut Reader<'_>, name, column: &mut Vec<u32>| {
        let words: Vec<u32> = r.within(name, |r| r.words(blocks * 16))?.collect();
        column.try_reserve(words.len())?;
        column.extend(live_lanes().map(|lane| words[lane]));
        Ok::<(), Error>(())
    };
    let names = ["x", "y", "z", "velocity_x", "velocity_y", "velocity_z", "variant", "death"];
    for (name, column) in names.into_iter().zip(bubbles.each_mut()) {
        append(r, name, column)?;
    }
    let has_own_styles = r.within("size", |r| r.field("is_shared"))?;
    if has_own_styles {
        append(r, "styles", &mut bubbles.style.0)?;
    }
    let source_solid: Option<Entity> = r.field("shelter")?;
    let mut inside_source = Vec::new();
    if source_solid.is_some() {
        let masks = r.within("is_sheltered", |r| r.repeat(blocks, u16::read))?;
        inside_source =
            pack_bits(live_lanes().map(|lane| masks[lane / 16] >> (lane % 16) & 1 == 1));
    }
    let count = r.field("alive")?;
    if live_lanes().count() != count as usize {
        return Err(r.damage("has a page whose bubbles do not add up"));
    }
    // Format 1 had no ranks. Only a busy emitter filled a page this large, so its blocks become cohorts.
    let mut cohorts = Vec::new();
    if !has_own_styles && (65..=128).contains(&blocks) {
        cohorts.extend(alive.iter().map(|lanes| lanes.count_ones() as u8));
        cohorts.resize(128, 0);
    }
    Ok(GroupRecord {
        count,
        serial: 0,
        cohorts,
        time: r.field("epoch")?,
        tick: r.within("clock", |r| r.field("tick"))?,
        turbulence_phase: r.field("phase")?,
        style: r.field("style")?,
        has_own_styles,
        last_contact: if_present(r, "last_contact")?.filter(|&time| time > f64::MIN),
        source_solid,
        inside_source,
    })
}

fn stage(r: &mut Reader<'_>) -> Result<StageRecord> {
    let scene = r.field("scene")?;
    r.within("stage", |r| progress(r, scene))
}

fn progress(r: &mut Reader<'_>, scene: String) -> Result<StageRecord> {
    let member = |r: &mut Reader<'_>| {
        Ok(SalvoMemberRecord {
            torpedo: r.field("torpedo")?,
            table: r.field("group")?,
            copy: r.field("copy")?,
        })
    };
    let members_by_id = r.within("resupply", |r| list(r, "origins", |r| r.option(member)))?;
    Ok(StageRecord {
        scene,
        held_bubbles: r.within("load", |r| r.field("bubbles"))?,
        held_torpedoes: r.within("load", |r| r.field("torpedoes"))?,
        held_cameras: r.within("load", |r| r.field("cameras"))?,
        held_seed: r.within("load", |r| r.field("seed"))?,
        members: r.field("members")?,
        steps: r.field("steps")?,
        actions_done: r.field("next_action")?,
        seed: r.within("resupply", |r| r.field("seed"))?,
        has_trails: r.within("resupply", |r| r.field("has_trails"))?,
        suppliers: r.within("resupply", |r| r.field("submarines"))?,
        launched: r.within("resupply", |r| r.field("launched"))?,

        salvo_members: members_by_id.into_iter().flatten().collect(),
    })
}
