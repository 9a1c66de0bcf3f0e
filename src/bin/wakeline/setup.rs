//! From a command line to a running stage.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use wakeline::hecs::Entity;
use wakeline::limits::MAX_SCENE_BYTES;
use wakeline::{BubbleInstance, Error, Estimate, Load, Scene, Sim, Simd, Sprite, Stage, Viewpoint};

use crate::cli::{Quantity, Threads};
use crate::failure::{Failure, Outcome};
use crate::{console, host};

/// A step at 60 Hz.
pub const FRAME: f64 = 1.0 / 60.0;
/// The shape of the picture that `bench` and `profile` pack for.
const ASPECT: f32 = 16.0 / 9.0;
const MOST_STEPS: f64 = 1e10;

/// The buffers of packed bubbles that a command keeps, which take memory too.
#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    No,
    /// An instance of every bubble, and afterwards sprites up to a budget.
    Timed {
        budget: Option<usize>,
    },
    /// Sprites up to a budget, and the driver's copy for each frame in flight.
    Drawn {
        budget: Option<usize>,
        frames: usize,
    },
}

impl Packing {
    fn bytes(self, bubbles: usize) -> u64 {
        const FRAMES_IN_FLIGHT: usize = 3;
        let sprites = |budget: Option<usize>| {
            bubbles.min(budget.unwrap_or(usize::MAX)) as u64 * size_of::<Sprite>() as u64
        };
        let instances = bubbles as u64 * size_of::<BubbleInstance>() as u64;
        let bytes = match self {
            Self::No => 0,
            Self::Timed { budget } => instances.max(sprites(budget)),
            // A browser keeps the driver's copies outside the program's memory.
            Self::Drawn { budget, .. } if host::IS_BROWSER => sprites(budget),
            Self::Drawn { budget, frames } => {
                (1 + frames.min(FRAMES_IN_FLIGHT) as u64) * sprites(budget)
            }
        };
        bytes * 9 / 8
    }
}

#[derive(Clone)]
pub struct NamedScene {
    pub name: String,
    /// `None` for a scene that is not from a file.
    pub path: Option<PathBuf>,
    pub scene: Scene,
    /// The file as it was read.
    pub contents: Vec<u8>,
}

pub fn built_in(name: &str) -> Option<(&'static str, &'static str)> {
    Scene::built_in().find(|(known, _)| known.eq_ignore_ascii_case(name))
}

pub fn built_in_names() -> String {
    Scene::built_in().map(|(name, _)| name).collect::<Vec<_>>().join(", ")
}

/// Reads one byte past `limit` at most, so that an endless file is refused at once.
pub fn read_limited(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl NamedScene {
    /// A built-in scene, or else a file.
    pub fn open(argument: &Path) -> Outcome<Self> {
        let given = argument.display().to_string();
        let (name, path, contents) = match built_in(&given) {
            Some((name, text)) => (name.to_owned(), None, text.into()),
            None => {
                let contents =
                    read_limited(argument, MAX_SCENE_BYTES).map_err(|error| match error.kind() {
                        ErrorKind::NotFound => format!(
                            "{given}: no such file, and the built-in scenes are {}",
                            built_in_names()
                        ),
                        _ => format!("cannot read {given}: {error}"),
                    });
                let name =
                    argument.file_name().map_or(given.clone(), |name| name.display().to_string());
                (name, Some(argument.to_owned()), contents.map_err(Failure::input)?)
            }
        };
        let scene = match &path {
            Some(path) if !host::IS_BROWSER => Scene::parse_beside(&contents, path),
            // A built-in scene is text, and a page has no files.
            _ => String::from_utf8_lossy(&contents).parse(),
        };
        let scene = scene.map_err(|error| Failure::input(format!("{given}: {error}")))?;
        for warning in scene.warnings() {
            console::print_error("warning", &format!("{given}: {warning}"));
        }
        Ok(Self { name, path, scene, contents })
    }

    /// Whether it is a user's: a file, or a built-in scene that has been edited.
    pub fn is_authored(&self) -> bool {
        let is_as_built = |(_, text): (&str, &str)| text.as_bytes() == self.contents;
        self.path.is_some() || !built_in(&self.name).is_some_and(is_as_built)
    }

    /// The counts that it can hold, beside those of `load`.
    pub fn quantities(&self, load: Load) -> Vec<Quantity> {
        let can_hold_one = |&quantity: &Quantity| self.estimate(quantity.set(load, 1)).is_ok();
        Quantity::ALL.into_iter().filter(can_hold_one).collect()
    }

    pub fn estimate(&self, load: Load) -> Outcome<Estimate> {
        self.scene.estimate(load).map_err(|error| {
            Failure::input(match error {
                Error::Invalid { field: "rate", .. } => format!("{}: {error}", self.name),
                Error::Invalid { field, problem, .. } => {
                    format!("{}: --{field} {problem}", self.name)
                }
                other => format!("{}: {} would make {other}", self.name, flags(load)),
            })
        })
    }

    pub fn bytes_needed(&self, load: Load, packing: Packing) -> Outcome<u64> {
        let estimate = self.estimate(load)?;
        Ok(estimate.bytes + packing.bytes(estimate.bubbles))
    }

    /// Refuses a load that the scene cannot carry, or that memory cannot hold.
    pub fn check(&self, load: Load, packing: Packing) -> Outcome {
        let needed = self.bytes_needed(load, packing)?;
        if host::has_room_for(needed) {
            return Ok(());
        }
        let name = &self.name;
        let flags = flags(load);
        let needed = console::bytes(needed);
        let can_draw_fewer = matches!(packing, Packing::Drawn { .. })
            && !host::IS_BROWSER
            && host::has_room_for(self.bytes_needed(load, Packing::No)?);
        let advice = if can_draw_fewer { "; a smaller --draw-budget needs less" } else { "" };
        Err(Failure::running(format!(
            "{name}: not enough memory for {flags}, which needs about {needed}{advice}"
        )))
    }

    /// `load` with a count in it. A refusal names no flag, and gives a count that would work.
    pub fn holding(
        &self,
        load: Load,
        quantity: Quantity,
        count: usize,
        packing: Packing,
    ) -> Result<Load, String> {
        let fits = |count: usize| self.check(quantity.set(load, count), packing).is_ok();
        if fits(count) {
            return Ok(quantity.set(load, count));
        }
        let name = quantity.name();
        if self.estimate(quantity.set(load, 1)).is_err() {
            return Err(format!("this scene has no {name}"));
        }
        let mut most = 0;
        let mut too_many = count.min(quantity.limit() + 1);
        while too_many - most > 1 + most / 200 {
            let middle = most.midpoint(too_many);
            if fits(middle) { most = middle } else { too_many = middle }
        }
        let is_past_a_limit = self.estimate(quantity.set(load, too_many)).is_err();
        let cause = if is_past_a_limit { "past this scene's limit" } else { "not enough memory" };
        Err(format!("{cause}; {} {name} would work", console::grouped(to_two_figures(most))))
    }

    pub fn start(&self, load: Load, simd: Simd, packing: Packing) -> Outcome<Stage> {
        self.check(load, packing)?;
        let stage = Stage::new(&self.scene, load);
        let mut stage = stage.map_err(|error| Failure::input(format!("{}: {error}", self.name)))?;
        stage.sim_mut().set_simd(simd)?;
        Ok(stage)
    }

    /// Runs a stage to the time `from`, or else to steady state. Ctrl-C cuts it short.
    pub fn run_up(&self, stage: &mut Stage, from: Option<f64>, step: f64) -> Outcome {
        match from {
            Some(time) => run_until(stage, time, &[step], |_| Ok(())).map(drop),
            None => self.warm_up(stage, step),
        }
    }

    /// Says so if a warm-up that ended at `time` has carried out actions that nobody timed.
    pub fn warn_of_actions_before(&self, time: f64) {
        let mut passed = self.scene.action_times().take_while(|&at| at < time);
        let Some(first) = passed.next() else { return };
        let actions = match passed.count() {
            0 => format!("the action at {first} s"),
            others => format!("{} from {first} s on", console::counted(others + 1, "action")),
        };
        let message = format!(
            "the warm-up of {time:.1} s passed over {actions}; --from 0 measures from the start"
        );
        console::print_error("warning", &message);
    }

    /// Brings a stage to steady state. Ctrl-C cuts it short.
    pub fn warm_up(&self, stage: &mut Stage, step: f64) -> Outcome {
        let steps = self.warm_up_steps(stage, step)?.into_iter();
        Ok(steps.take_while(|_| !host::is_interrupted()).try_for_each(|step| stage.step(step))?)
    }

    /// The lengths of a warm-up's steps: long ones, and then a few of the length that will be
    /// timed.
    pub fn warm_up_steps(&self, stage: &Stage, step: f64) -> Outcome<Vec<f64>> {
        let seconds = self.estimate(stage.load())?.settling_time;
        let stats = stage.sim().stats();
        // Bubbles and cameras are the same at any step, but torpedoes are replaced between steps.
        let stride: f64 = if stats.torpedoes + stats.submarines > 0 { 0.05 } else { 0.2 };
        let stride = stride.max(seconds / 1000.0).min(60.0);
        let strides = std::iter::repeat_n(stride, (seconds / stride).ceil() as usize);
        Ok(strides.chain([step; 20]).collect())
    }
}

/// Rounds a count down to two significant figures.
pub fn to_two_figures(count: usize) -> usize {
    let unit = 10_usize.pow(count.max(10).ilog10() - 1);
    count / unit * unit
}

fn flags(load: Load) -> String {
    let flag = |quantity: Quantity| Some(format!("--{} {}", quantity.name(), quantity.held(load)?));
    let given: Vec<String> = Quantity::ALL.into_iter().filter_map(flag).collect();
    if given.is_empty() { "this scene".to_owned() } else { given.join(" ") }
}

/// The camera that `--camera` names.
pub fn camera_named(stage: &Stage, name: &str) -> Outcome<Entity> {
    const MOST_SUGGESTED: usize = 8;
    let is_camera = |entity: &Entity| stage.sim().camera(*entity).is_some();
    stage.entity(name).filter(is_camera).ok_or_else(|| {
        let cameras = stage.names().filter(|(_, entity)| is_camera(entity));
        let names: Vec<String> = cameras.take(MOST_SUGGESTED).map(|(name, _)| name).collect();
        let known = match names.is_empty() {
            true => "it has none with a name".to_owned(),
            false => format!("try {}", names.join(", ")),
        };
        Failure::input(format!("--camera {name} is no camera in this scene; {known}"))
    })
}

/// What a camera that is being measured sees now.
pub fn view_from(sim: &Sim, camera: Entity) -> Outcome<Viewpoint> {
    check_camera(sim, camera)?;
    Ok(sim.viewpoint(camera, ASPECT)?)
}

/// Refuses a camera that is being measured, and is gone.
pub fn check_camera(sim: &Sim, camera: Entity) -> Outcome {
    if sim.camera(camera).is_none() {
        return Err(Failure::input(format!(
            "the scene has despawned the camera of --camera by {:.2} s; choose an earlier stretch with --from and --steps",
            sim.time()
        )));
    }
    Ok(())
}

pub fn pool(threads: Threads) -> Outcome<host::Pool> {
    host::pool(threads.count())
}

/// Steps from time 0 to `end`, repeating `lengths` and cutting the last, and returns the count.
pub fn run_until(
    stage: &mut Stage,
    end: f64,
    lengths: &[f64],
    mut after_step: impl FnMut(&Stage) -> Outcome,
) -> Outcome<u64> {
    // Summed steps miss their end by rounding; that must not add a step or change the last.
    let slack = (1e-9 + end * 1e-10).min(1e-3 * lengths.iter().copied().fold(0.0, f64::max));
    if end / lengths.iter().sum::<f64>() * lengths.len() as f64 > MOST_STEPS {
        return Err(Failure::input(format!(
            "a --time or --from of {end} would take over {MOST_STEPS:e} steps of this --dt or --hz"
        )));
    }
    let bar = host::progress(1000, "running");
    let mut steps = 0;
    for &length in lengths.iter().cycle() {
        let left = end - stage.sim().time();
        if left <= slack || host::is_interrupted() {
            break;
        }
        stage.step(if length <= left + slack { length } else { left })?;
        after_step(stage)?;
        steps += 1;
        if steps % 16 == 0 {
            bar.set_position((1000.0 * stage.sim().time() / end) as u64);
        }
    }
    Ok(steps)
}
