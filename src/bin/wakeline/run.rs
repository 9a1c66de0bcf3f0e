//! `wakeline run`: simulate from time 0 or from a saved run, and report the final state.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::{Serialize, Serializer};
use wakeline::glam::Vec3;
use wakeline::hecs::Entity;
use wakeline::{Event, EventKind, Pose, Sim, Stage};

use crate::cli::RunArgs;
use crate::console::{self, grouped, say};
use crate::failure::{Failure, Outcome};
use crate::machine;
use crate::output::{self, REPORT_FORMAT};
use crate::setup::{self, NamedScene, Packing};

/// The most entities that are printed, and the most names that are read for that. `--json` lists
/// all.
const MOST_ROWS_PRINTED: usize = 20;
const MOST_NAMES_READ: usize = 10_000;
/// Enough of a saved file to tell whether it is one.
const HEADER_BYTES: u64 = 64;
/// Resuming holds the file, the state that is read from it, and the simulation that is restored
/// from that.
const BYTES_PER_SAVED_BYTE: u64 = 4;

/// The memory for the copies that checksums make, and for the lists of the report.
const BYTES_PER_REPORTED_ENTITY: u64 = 500;

#[derive(Serialize)]
struct Report<'a> {
    format: u64,
    time: f64,
    steps: u64,
    checksum: String,
    checksums: Checksums,
    bubbles: Bubbles<'a>,
    entities: BTreeMap<&'a str, NamedEntity>,
    torpedoes: Vec<Torpedo>,
    events: EventList<'a>,
}

/// Events are described as they are written, because there may be millions.
struct EventList<'a> {
    events: &'a [Event],
    names: &'a HashMap<Entity, String>,
}

impl Serialize for EventList<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.events.iter().map(|event| describe(event, self.names)))
    }
}

#[derive(Serialize)]
struct Checksums {
    gameplay: String,
    bubbles: String,
    cameras: String,
}

#[derive(Serialize)]
struct Bubbles<'a> {
    born: u64,
    alive: usize,
    expired: u64,
    dropped: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    list: Option<BubbleList<'a>>,
}

/// Bubbles are written straight from the simulation, because there may be millions.
struct BubbleList<'a>(&'a Sim);

#[derive(Serialize)]
struct Bubble {
    position: [f32; 3],
    velocity: [f32; 3],
    age: f32,
    radius: f32,
    color: [f32; 3],
    alpha: f32,
}

impl Serialize for BubbleList<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.bubbles().map(|bubble| Bubble {
            position: bubble.position.into(),
            velocity: bubble.velocity.into(),
            age: bubble.age,
            radius: bubble.radius,
            color: bubble.color.truncate().into(),
            alpha: bubble.color.w,
        }))
    }
}

#[derive(Serialize)]
struct Motion {
    position: [f32; 3],
    forward: [f32; 3],
    up: [f32; 3],
    velocity: [f32; 3],
}

impl Motion {
    fn new(pose: Pose, velocity: Vec3) -> Self {
        let [position, forward, up, velocity] =
            [pose.position, pose.forward(), pose.up(), velocity].map(Into::into);
        Self { position, forward, up, velocity }
    }
}

#[derive(Serialize)]
struct NamedEntity {
    #[serde(flatten)]
    motion: Motion,
    /// What a camera shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    fov_degrees: Option<f32>,
}

#[derive(Serialize)]
struct Torpedo {
    #[serde(flatten)]
    motion: Motion,
    age: f32,
}

#[derive(Default, Serialize)]
struct ReportedEvent<'a> {
    time: f64,
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    launcher: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    camera: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    position: Option<[f32; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hull: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    normal: Option<[f32; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    speed: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    team: Option<u16>,
}

enum Source<'a> {
    Scene(Box<NamedScene>),
    Saved(&'a Path),
}

pub fn run(args: &RunArgs) -> Outcome {
    let source = match &args.resume {
        Some(path) => Source::Saved(path),
        None => Source::Scene(Box::new(NamedScene::open(&args.scene.scene)?)),
    };
    let outputs = [("--json", args.json.as_deref()), ("--save", args.save.as_deref())];
    let [json, save] = match &source {
        Source::Scene(scene) => output::prepare(scene.path.as_deref(), outputs)?,
        // A run may be saved over the file that it resumed.
        Source::Saved(path) => {
            output::prepare(Some(*path), [outputs[0]])?;
            output::prepare(None, outputs)?
        }
    };
    let mut lengths = args.dt.clone().map_or(vec![1.0 / args.hz], |lengths| lengths.0);
    setup::pool(args.scene.threads)?.install(|| {
        let mut stage = match &source {
            Source::Scene(scene) => scene.start(args.scene.load(), args.scene.simd, Packing::No)?,
            Source::Saved(path) => resume(path, args)?,
        };
        let turn = stage.steps() % lengths.len() as u64;
        lengths.rotate_left(turn as usize);
        let mut events = Vec::new();
        let mut tally = BTreeMap::new();
        setup::run_until(&mut stage, args.time, &lengths, |stage| {
            let new = stage.sim().events();
            new.iter().for_each(|event| *tally.entry(event.kind.name()).or_insert(0) += 1);
            if json.is_some() {
                reserve_events(&mut events, new.len(), stage.sim().time())?;
                events.extend_from_slice(new);
            }
            Ok(())
        })?;
        let needed = BYTES_PER_REPORTED_ENTITY * u64::from(stage.sim().world().len());
        if !machine::has_room_for(needed) {
            return Err(Failure::running("not enough memory to report on so many entities"));
        }
        let most_names = if json.is_some() { usize::MAX } else { MOST_NAMES_READ };
        let names = stage.names().take(most_names).map(|(name, entity)| (entity, name)).collect();
        let report = report(&stage, &names, &events, args.list_bubbles);
        // The report comes first, so that a save that finds no memory does not lose it.
        json.map_or(Ok(()), |json| json.write_json(&report))?;
        print(&report, &tally);
        let Some(save) = save else { return Ok(()) };
        let contents =
            stage.save().map_err(|error| Failure::running(format!("cannot --save: {error}")))?;
        save.write(|file| file.write_all(&contents))
    })
}

fn reserve_events(events: &mut Vec<Event>, more: usize, time: f64) -> Outcome {
    let grows = events.len() + more > events.capacity();
    let needed = (2 * size_of::<Event>() * (events.len() + more)) as u64;
    if grows && !machine::has_room_for(needed) || events.try_reserve(more).is_err() {
        return Err(Failure::running(format!(
            "not enough memory to list the events for --json: there are {} by {time:.2} s",
            grouped(events.len())
        )));
    }
    Ok(())
}

fn resume(path: &Path, args: &RunArgs) -> Outcome<Stage> {
    let name = path.display();
    let unreadable = |error: io::Error| Failure::input(format!("cannot read {name}: {error}"));
    let refused = |error: wakeline::Error| Failure::input(format!("{name}: {error}"));
    let mut file = File::open(path).map_err(unreadable)?;
    let mut contents = Vec::new();
    let metadata = file.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(Failure::input(format!("{name}: a saved run must be an ordinary file")));
    }
    (&mut file).take(HEADER_BYTES).read_to_end(&mut contents).map_err(unreadable)?;
    wakeline::check_saved_header(&contents, metadata.len()).map_err(refused)?;
    let needed = metadata.len().saturating_mul(BYTES_PER_SAVED_BYTE);
    if !machine::has_room_for(needed) {
        let needed = console::bytes(needed);
        return Err(Failure::running(format!(
            "{name}: not enough memory; it needs about {needed}"
        )));
    }
    file.read_to_end(&mut contents).map_err(unreadable)?;
    let sim = Sim::builder().simd(args.scene.simd).build()?;
    let stage = Stage::resume(sim, &contents).map_err(refused)?;
    let saved_at = tidy(stage.sim().time());
    let end = args.time;
    if end < saved_at {
        let problem = format!("was saved at {saved_at} s, and --time {end} is the time to end at");
        return Err(Failure::input(format!("{name} {problem}")));
    }
    Ok(stage)
}

/// Rounds a time, to hide the rounding error of summed steps.
fn tidy(time: f64) -> f64 {
    let scale = if time < 100.0 { 1e9 } else { 1e6 };
    (time * scale).round() / scale
}

fn report<'a>(
    stage: &'a Stage,
    names: &'a HashMap<Entity, String>,
    events: &'a [Event],
    lists_bubbles: bool,
) -> Report<'a> {
    let sim = stage.sim();
    let counts = stage.sim().stats().bubbles;
    let emitters: HashSet<Entity> = sim.emitters().map(|emitter| emitter.entity).collect();
    let listed = names.iter().filter(|(entity, _)| {
        !emitters.contains(entity)
            && sim.field(**entity).is_none()
            && sim.torpedo(**entity).is_none()
    });
    let entities = listed.filter_map(|(&entity, name)| {
        let motion = Motion::new(sim.pose(entity)?, sim.velocity(entity)?);
        let fov_degrees = sim.viewpoint(entity, 1.0).ok().map(|eye| eye.fov_degrees);
        Some((name.as_str(), NamedEntity { motion, fov_degrees }))
    });
    let mut torpedoes: Vec<_> = sim.torpedoes().collect();
    torpedoes.sort_by(|a, b| b.age.total_cmp(&a.age));
    let torpedoes = torpedoes
        .iter()
        .map(|state| Torpedo { motion: Motion::new(state.pose, state.velocity), age: state.age });
    let parts = sim.checksums();
    let [gameplay, bubbles, cameras] =
        [parts.gameplay, parts.bubbles, parts.cameras].map(|hash| format!("{hash:016x}"));
    Report {
        format: REPORT_FORMAT,
        time: tidy(sim.time()),
        steps: stage.steps(),
        checksum: output::checksum(sim),
        checksums: Checksums { gameplay, bubbles, cameras },
        bubbles: Bubbles {
            born: counts.born,
            alive: counts.alive,
            expired: counts.expired,
            dropped: counts.dropped,
            list: lists_bubbles.then_some(BubbleList(sim)),
        },
        entities: entities.collect(),
        torpedoes: torpedoes.collect(),
        events: EventList { events, names },
    }
}

fn describe<'a>(event: &Event, names: &'a HashMap<Entity, String>) -> ReportedEvent<'a> {
    let name = |entity: Entity| names.get(&entity).map(String::as_str);
    let bare =
        ReportedEvent { time: tidy(event.time), kind: event.kind.name(), ..Default::default() };
    match event.kind {
        EventKind::Launch { launcher, .. } => {
            ReportedEvent { launcher: launcher.and_then(name), ..bare }
        }
        EventKind::Hit { target, position, normal, launcher, team, .. } => ReportedEvent {
            target: name(target),
            position: Some(position.into()),
            normal: Some(normal.into()),
            launcher: launcher.and_then(name),
            team: Some(team),
            ..bare
        },
        EventKind::Dud { target, position, .. } => {
            ReportedEvent { target: name(target), position: Some(position.into()), ..bare }
        }
        EventKind::Grounded { position, .. } | EventKind::Expired { position, .. } => {
            ReportedEvent { position: Some(position.into()), ..bare }
        }
        EventKind::Bump { hull, target, position, normal, speed, .. } => ReportedEvent {
            hull: name(hull),
            target: target.and_then(name),
            position: Some(position.into()),
            normal: Some((normal + 0.0).into()),
            speed: Some(speed),
            ..bare
        },
        EventKind::Lock { target, .. } | EventKind::LockLost { target, .. } => {
            ReportedEvent { target: name(target), ..bare }
        }
        EventKind::TargetLost { camera, target, .. } => {
            ReportedEvent { camera: name(camera), target: name(target), ..bare }
        }
        _ => bare,
    }
}

fn print(report: &Report<'_>, tally: &BTreeMap<&str, u64>) {
    let Bubbles { born, alive, expired, dropped, list } = &report.bubbles;
    say!("time       {} s in {}", report.time, console::counted(report.steps, "step"));
    say!("checksum   {}", report.checksum);
    let [born, expired, dropped] = [born, expired, dropped].map(|&count| grouped(count));
    say!("bubbles    {} alive: {born} born, {expired} expired, {dropped} dropped", grouped(*alive));
    say!("torpedoes  {} in flight", grouped(report.torpedoes.len()));
    let events: Vec<String> =
        tally.iter().map(|(kind, &count)| format!("{} {kind}", grouped(count))).collect();
    say!("events     {}", if events.is_empty() { "none".to_owned() } else { events.join(", ") });
    let vector = |[x, y, z]: [f32; 3]| format!("{x:9.3} {y:9.3} {z:9.3}");
    if !report.entities.is_empty() {
        say!("");
        let rows = report.entities.iter().take(MOST_ROWS_PRINTED);
        let rows = rows.map(|(&name, NamedEntity { motion, .. })| {
            vec![name.to_owned(), vector(motion.position), vector(motion.velocity)]
        });
        console::table(&["entity", "position", "velocity"], rows);
    }
    if report.entities.len() > MOST_ROWS_PRINTED {
        say!("and more, which --json lists");
    }
    if !console::is_muted()
        && let Some(BubbleList(sim)) = list.as_ref()
    {
        say!("\n{:>29} {:>8} {:>6}", "bubble position", "age", "alpha");
        for bubble in sim.bubbles() {
            say!("{} {:8.4} {:6.3}", vector(bubble.position.into()), bubble.age, bubble.color.w);
        }
    }
}
