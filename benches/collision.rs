//! What the terrain, solids and fields cost. An argument picks contests by name.

mod steady;
mod turns;

use steady::{FRAME, steady, stepper};
use turns::{Contest, entrant};
use wakeline::hecs::Entity;
use wakeline::{BubbleInstance, Load, Snapshot, Solid, Stage, Static};

/// A step and a packing of every bubble.
fn frames(scene: &str) -> impl FnMut() + Send + use<> {
    let (mut stage, mut instances) = (steady(scene, Load::default()), Vec::<BubbleInstance>::new());
    move || stage.step(FRAME).and(stage.sim().pack_all_bubbles(&mut instances)).unwrap()
}

const HILLS: &str =
    "terrain = { size = [400, 400], height = 20, noise = { wavelength = 60, samples = 1025 } }";

/// Grains from a bed 100 m across, which sink and drift. Those that start under the hills start on them.
fn grains(terrain: &str, height: f32) -> impl FnMut() + Send + use<> {
    let scene = format!(
        "{terrain}\nbody = [{{ name = 'bed', position = [0, {height}, 0] }}]
         emitter = [{{ on = 'bed', shape = 'disc', size = 50, spread = 1, acceleration = [1.5, -3, 0] }}]"
    );
    let mut stage = steady(&scene, Load::default().bubbles(1_000_000));
    let mut instances = Vec::<BubbleInstance>::new();
    eprintln!(
        "  {} touch the ground",
        stage.step(FRAME).map(|()| stage.sim().stats().bubble_contacts).unwrap()
    );
    move || stage.step(FRAME).and(stage.sim().pack_all_bubbles(&mut instances)).unwrap()
}

/// A row of vents 100 m apart, each with these extras.
fn row_of_vents(count: usize, extras: &str) -> String {
    format!(
        "[[body]]\nname = 'b'\ncount = {count}\nspacing = [100, 0, 0]\n[[emitter]]\non = 'b'\nrate = 300\nspread = 1\n{extras}"
    )
}

const VORTEX: &str = "[[field]]\non = 'b'\nkind = 'vortex'\nrange = 4\n";
const ROCK: &str = "[[body]]\ncount = COUNT\nposition = [0, 3, 0]\nspacing = [100, 0, 0]\nsolid = { sphere = 1 }\n";

/// One emitter as wide as a square of bodies, with one to each 100 m² and 200 bubbles to each.
fn wide_bed(count: usize, body: &str, extras: &str) -> String {
    let half = 5.0 * (count as f32).sqrt();
    format!(
        "[[body]]\nname = 'b'\ncount = {count}\nposition = [0, 3, 0]\nscatter = [{half}, 0, {half}]\n{body}
         [[body]]\nname = 'bed'\n[[emitter]]\non = 'bed'\nrate = {}\nshape = 'box'\nsize = [{half}, 0, {half}]\n{extras}",
        50 * count
    )
}

/// Torpedoes that run between parallel, slanting pipes, with 20 in each gap.
fn pipes(count: usize) -> String {
    let salvo = |index: usize| {
        let along = 20.0 * index as f32 - 200.0;
        format!(
            "[[torpedo]]\ncount = {count}\nspacing = [10, 0, 0]\nposition = [{}, 0, {}]\nforward = [1, 0, -1]
             steer_after = 99\nreplace = true\nlifetime = 5\ntrail = {{ rate = 0 }}\n",
            along + 5.0,
            -along
        )
    };
    format!(
        "[[body]]\ncount = {count}\nspacing = [10, 0, 0]\nforward = [1, 0, -1]\nsolid = {{ capsule = [0.5, 1000] }}\n"
    ) + &(0..20).map(salvo).collect::<String>()
}

/// 20 submarines among rocks at one density.
fn rocky(count: usize) -> Stage {
    let half = 10.0 * (count as f32).sqrt();
    let scene = format!(
        "body = [{{ count = {count}, scatter = [{half}, 30, {half}], solid = {{ sphere = 2 }} }}]
         submarine = [{{ count = 20, pilot = 'auto', radius = 1.5, roam = 200, scatter = [150, 20, 150] }}]"
    );
    steady(&scene, Load::default().bubbles(0))
}

/// A game that borrows the world in every frame.
fn game(count: usize, is_marked: bool) -> impl FnMut() + Send {
    let mut stage = rocky(count);
    let world = stage.sim_mut().world_mut();
    let rocks: Vec<Entity> =
        world.query_mut::<Entity>().with::<&Solid>().into_iter().filter(|_| is_marked).collect();
    rocks.into_iter().for_each(|rock| world.insert_one(rock, Static).unwrap());
    move || {
        std::hint::black_box(stage.sim_mut().world_mut());
        stage.step(FRAME).unwrap();
    }
}

fn from_a_file(count: usize, after_each: fn(&Stage, &mut Snapshot)) -> impl FnMut() + Send {
    let (mut stage, mut snapshot) = (rocky(count), Snapshot::new());
    move || {
        stage.step(FRAME).unwrap();
        after_each(&stage, &mut snapshot);
    }
}

fn main() {
    let contest = |name: &str, entrants| Contest { name: name.into(), threads: 2, entrants };
    let terrain = vec![
        entrant("no terrain", || grains("", 60.0)),
        entrant("well above it", || grains(HILLS, 60.0)),
        entrant("sliding on it", || grains(HILLS, 0.0)),
    ];
    let tenfold = |name: &str, scene: fn(usize) -> String| {
        let entrants = vec![
            entrant("100", move || frames(&scene(100))),
            entrant("1,000", move || frames(&scene(1000))),
        ];
        contest(&format!("tenfold: {name}"), entrants)
    };
    let among_pipes = |count: usize| stepper(&pipes(count), Load::default());
    let sizes = |name: &str, after_each: fn(&Stage, &mut Snapshot)| {
        let entrants = vec![
            entrant("500", move || from_a_file(500, after_each)),
            entrant("50,000", move || from_a_file(50_000, after_each)),
        ];
        contest(&format!("rocks: {name}"), entrants)
    };
    let games = vec![
        entrant("500, marked", || game(500, true)),
        entrant("50,000, marked", || game(50_000, true)),
        entrant("50,000, not marked", || game(50_000, false)),
    ];
    turns::run(vec![
        contest("terrain: 1M", terrain),
        tenfold("vents in vortices", |count| row_of_vents(count, VORTEX)),
        tenfold("vents under rocks", |count| {
            row_of_vents(count, &ROCK.replace("COUNT", &count.to_string()))
        }),
        tenfold("a bed of vortices", |count| wide_bed(count, "", VORTEX)),
        tenfold("a bed of rocks", |count| wide_bed(count, "solid = { sphere = 1 }", "")),
        contest(
            "tenfold: pipes",
            vec![
                entrant("300", move || among_pipes(300)),
                entrant("3,000", move || among_pipes(3000)),
            ],
        ),
        sizes("a step", |_, _| {}),
        sizes("and a snapshot", |stage, snapshot| stage.sim().snapshot_gameplay(snapshot).unwrap()),
        sizes("and a checksum", |stage, _| _ = std::hint::black_box(stage.sim().checksum())),
        contest("rocks: in a game", games),
    ]);
}
