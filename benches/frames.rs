//! Whole frames of bubbles through the public API: a step that varies by ±10%, and a packing.
//!
//! `cargo bench --bench frames -- WORD` runs the contests with that word in their names.

mod turns;
mod yardsticks;

use wakeline::{BubbleInstance, Load, PackOptions, Scene, Simd, Stage, StageSnapshot};

use turns::{Contest, entrant};
use yardsticks::{fused_ring, memory_floor};

const THREADS: usize = 2;
const VENTS: &str = include_str!("vents.toml");

/// Steps of 1/60 s ± 10%, spread evenly by the golden ratio.
fn uneven_steps() -> impl FnMut() -> f64 + Send {
    let mut phase = 0.0_f64;
    move || {
        phase = (phase + 0.618_033_988_75).fract();
        (0.9 + 0.2 * phase) / 60.0
    }
}

struct Run {
    stage: Stage,
    options: PackOptions,
}

impl Run {
    /// `scene` is the name of a built-in scene, or the text of a file. It is packed for its camera
    /// if it has one.
    fn of(scene: &str, bubbles: impl Into<Option<usize>>) -> Self {
        let text =
            Scene::built_in().find(|(name, _)| *name == scene).map_or(scene, |found| found.1);
        let (scene, load) = (Scene::parse(text).unwrap(), Load::default().bubbles(bubbles));
        let (mut stage, mut steps) = (Stage::new(&scene, load).unwrap(), uneven_steps());
        let settling_time = scene.estimate(load).unwrap().settling_time;
        while stage.sim().time() < settling_time {
            stage.step(steps()).unwrap();
        }
        let view = stage.main_camera().map(|camera| stage.sim().viewpoint(camera, 16.0 / 9.0));
        let options = view.map_or(PackOptions::all(), |view| PackOptions::view(view.unwrap()));
        Self { stage, options }
    }

    fn on(mut self, simd: Simd) -> Self {
        self.stage.sim_mut().set_simd(simd).unwrap();
        self
    }

    fn frames(self) -> impl FnMut() + Send {
        let (Self { mut stage, options }, mut steps) = (self, uneven_steps());
        let mut instances = Vec::<BubbleInstance>::new();
        let (packed, stats) =
            (stage.sim().pack(&options, &mut instances).unwrap(), stage.sim().stats());
        let bytes = stats.bubble_bytes as f64 / stats.bubbles.alive as f64;
        let (alive, in_view, pages) = (stats.bubbles.alive, packed.in_view, packed.pages);
        eprintln!("  {alive} alive, {in_view} in view, {pages} pages, {bytes:.1} bytes a bubble");
        move || {
            stage.step(steps()).unwrap();
            stage.sim().pack(&options, std::hint::black_box(&mut instances)).unwrap();
        }
    }
}

fn vents(count: usize, emitter: &str) -> String {
    format!(
        "[[body]]\nname = 'vent'\ncount = {count}\nscatter = [99, 9, 99]\n\
         [[emitter]]\non = 'vent'\nspread = 3\n{emitter}\n"
    )
}

/// 10,000 vents, each with an emitter table of its own.
fn unlike_vents(own_keys: fn(usize) -> String) -> String {
    let emitter = |index: usize| {
        let (number, phase, keys) = (index + 1, index as f32 * 0.618 % 1.0, own_keys(index));
        format!("[[emitter]]\non = 'vent#{number}'\nspread = 3\nphase = {phase}\n{keys}\n")
    };
    "[[body]]\nname = 'vent'\ncount = 10_000\nscatter = [99, 9, 99]\n".to_owned()
        + &(0..10_000).map(emitter).collect::<String>()
}

fn million(scene: String) -> impl FnMut() + Send {
    Run::of(&scene, 1_000_000).frames()
}

/// A wide bed of bubbles for each million, in a row. Every bubble stays within the range of its bed's
/// vortex, and the eight solids stand among them.
fn beds(millions: usize, extras: &str) -> impl FnMut() + Send + use<> {
    let scene = format!(
        "[[body]]\nname = 'bed'\ncount = {millions}\nspacing = [100, 0, 0]\n\
         [[emitter]]\non = 'bed'\nshape = 'disc'\nsize = 8\nspread = 1\nacceleration = [0, 3, 0]\n{extras}"
    );
    Run::of(&scene, millions * 1_000_000).frames()
}

const CURVES: &str = "
    radius_curve = [[0, 0], [0.1, 1], [0.2, 2], [0.3, 1], [0.5, 3], [0.7, 1], [0.9, 2], [1, 0]]
    color_curve = [[0, '#fff'], [0.1, '#f00'], [0.2, '#0f0'], [0.3, '#00f8'], [0.5, '#ff0'],
        [0.7, '#0ff'], [0.9, '#f0f'], [1, '#0000']]";
const FAR_OFF: &str = "
    [[body]]\nname = 'far'\ncount = 1000\nposition = [0, -90, 0]\nscatter = [300, 50, 300]
    solid = { sphere = 2 }\n[[field]]\non = 'far'\nkind = 'vortex'";
const VORTEX: &str = "\n[[field]]\non = 'bed'\nkind = 'vortex'\nrange = 20";
const ROCKS: &str = "
    [[body]]\non = 'bed'\ncount = 8\nposition = [0, 4, 0]\nscatter = [6, 2, 6]\nsolid = { sphere = 1 }";

/// The fountain from an eye that sees all of it.
fn watched(is_sorted: bool) -> impl FnMut() + Send {
    let eye = "[[camera]]\nview = 'fixed'\nposition = [0, 3, 60]";
    let mut run = Run::of(&vents(1, eye).replace("99", "0"), 1_000_000);
    run.options = run.options.far_to_near(is_sorted);
    run.frames()
}

fn whole_snapshots() -> impl FnMut() + Send {
    let (stage, mut snapshot) = (Run::of("fountain", 1_000_000).stage, StageSnapshot::new());
    move || stage.snapshot(&mut snapshot).unwrap()
}

fn plain_copies() -> impl FnMut() + Send {
    let bytes = Run::of("fountain", 1_000_000).stage.sim().stats().bubble_bytes;
    let (from, mut to) = (vec![1_u8; bytes], vec![0; bytes]);
    move || std::hint::black_box(&mut to).copy_from_slice(&from)
}

fn main() {
    let contest =
        |name: &str, threads, entrants| Contest { name: name.to_owned(), threads, entrants };
    let stirred = || format!("water = {{ turbulence = 1 }}\n{VENTS}");
    let in_view = vec![
        entrant("memory floor", || memory_floor(4_000_000)),
        entrant("still water", || Run::of(VENTS, None).frames()),
        entrant("turbulence", move || Run::of(&stirred(), None).frames()),
    ];
    let fountain = |count: usize| {
        vec![
            entrant("fountain", move || Run::of("fountain", count).frames()),
            entrant("swirl", move || Run::of("swirl", count).frames()),
            entrant("fused ring, native", move || fused_ring(count, uneven_steps())),
            entrant("memory floor", move || memory_floor(count)),
        ]
    };
    let color = |index: usize| format!("color = '#{:06x}'", index * 1663 % 0x100_0000);
    let damping = |index: usize| format!("damping = {}", 1.0 + index as f32 * 1e-4);
    let awkward = vec![
        entrant("one emitter", || million(vents(1, ""))),
        entrant("10,000 colours", move || million(unlike_vents(color))),
        entrant("10,000 dampings", move || million(unlike_vents(damping))),
        entrant("100,000 emitters", || million(vents(100_000, ""))),
        entrant("lifetime spread as wide as life", || million(vents(1, "lifetime_spread = 4"))),
    ];
    let back_ends =
        |scene: &'static str| {
            let rungs = [("auto", Simd::Auto), ("wide", Simd::Wide), ("scalar", Simd::Scalar)];
            Vec::from(rungs.map(|(name, simd)| {
                entrant(name, move || Run::of(scene, 100_000).on(simd).frames())
            }))
        };
    let effects = vec![
        entrant("plain", || beds(1, "")),
        entrant("eight-key curves", || beds(1, CURVES)),
        entrant("1,000 far fields and solids", || beds(1, FAR_OFF)),
        entrant("in a vortex", || beds(1, VORTEX)),
        entrant("in a vortex, among 8 solids", || beds(1, &[VORTEX, ROCKS].concat())),
        entrant("ten times that", || beds(10, &[VORTEX, ROCKS].concat())),
    ];
    let sorting = vec![entrant("unsorted", || watched(false)), entrant("sorted", || watched(true))];
    let copying =
        vec![entrant("copying its bytes", plain_copies), entrant("snapshot", whole_snapshots)];
    turns::run(vec![
        contest("effects on 1M", THREADS, effects),
        contest("sorting 1M", THREADS, sorting),
        contest("a whole snapshot of 1M", THREADS, copying),
        contest("4M from vents, 4% in view", THREADS, in_view),
        contest("1M all packed", THREADS, fountain(1_000_000)),
        contest("10M all packed", THREADS, fountain(10_000_000)),
        contest("1M, awkward loads", THREADS, awkward),
        contest("back ends, fountain 100k", 1, back_ends("fountain")),
        contest("back ends, swirl 100k", 1, back_ends("swirl")),
    ]);
}
