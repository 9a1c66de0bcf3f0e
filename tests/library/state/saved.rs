//! Saved files, through the library.

use wakeline::*;

use super::fixtures::{FORMAT_1, assert_same_values, fixture};
use super::{describe, samples};
use crate::support::*;

const HEADER: usize = 28;

fn small_run() -> Stage {
    play(&built_in("aqua"), Load::default().bubbles(200).torpedoes(5), 0.5)
}

fn refusal(contents: &[u8]) -> String {
    Stage::resume(Sim::new(), contents).unwrap_err().to_string()
}

#[test]
fn every_built_in_scene_resumes_bit_for_bit() {
    for (name, _) in Scene::built_in() {
        let mut stage = play(&built_in(name), Load::default().bubbles(5000), 3.0);
        let mut resumed = Stage::resume(Sim::new(), &stage.save().unwrap()).unwrap();
        assert_eq!(resumed.sim().checksums(), stage.sim().checksums(), "{name}");
        for _ in 0..100 {
            stage.step(0.05).and(resumed.step(0.05)).unwrap();
            assert_eq!(resumed.sim().events(), stage.sim().events(), "{name}");
        }
        assert_eq!(resumed.sim().checksums(), stage.sim().checksums(), "{name}");
        assert!(resumed.sim().bubbles().eq(stage.sim().bubbles()), "{name}");
    }
}

#[test]
fn a_users_components_are_saved_by_name_or_refused() {
    type Tag = (String, hecs::Entity);
    let (mut sim, mut fresh) = (Sim::new(), Sim::new());
    let torpedo = sim.launch(Torpedo::default()).unwrap();
    sim.world_mut().insert_one(torpedo, (String::from("Ægir"), torpedo)).unwrap();
    assert!(matches!(sim.save(), Err(Error::Unregistered { .. })));
    sim.register::<Tag>();
    assert!(sim.save().unwrap_err().to_string().contains("the file would lose it"));
    sim.register::<Tag>().saved("Pose");
    assert!(sim.save().unwrap_err().to_string().contains("`Pose` is taken"));
    sim.register::<Tag>().saved("tag");

    let (contents, before) = (sim.save().unwrap(), fresh.checksum());
    assert!(fresh.resume(&contents).unwrap_err().to_string().contains("the component \"tag\""));
    assert_eq!(fresh.checksum(), before);
    fresh.register::<Tag>().saved("tag");
    fresh.resume(&contents).unwrap();
    assert_eq!(*fresh.world().get::<&Tag>(torpedo).unwrap(), ("Ægir".to_owned(), torpedo));
}

#[test]
fn a_cut_altered_foreign_or_newer_file_is_refused_by_name() {
    let contents = small_run().save().unwrap();
    for length in (1..contents.len()).step_by(97) {
        assert!(refusal(&contents[..length]).contains("cut short"), "{length}");
    }
    for place in (HEADER - 4..contents.len()).step_by(89) {
        let mut altered = contents.clone();
        altered[place] ^= 1 << (place % 8);
        assert!(refusal(&altered).contains("altered"), "{place}");
    }
    let with =
        |place: usize, byte: u8| [&contents[..place], &[byte], &contents[place + 1..]].concat();
    assert!(refusal(&with(12, 200)).contains("format 200, which needs a newer Wakeline"));
    assert!(refusal(&with(23, 0x7f)).contains("cut short"));
    assert!(refusal(&[&contents[..], b"\n"].concat()).contains("altered"));
    assert!(refusal(String::from_utf8_lossy(&contents).as_bytes()).contains("for text"));
    assert!(refusal(b"format = 1\n").contains("not a run that Wakeline saved"));
    assert!(refusal(b"").contains("empty"));
}

#[test]
fn a_file_with_a_forged_checksum_is_read_or_refused_without_a_panic() {
    let contents = small_run().save().unwrap();
    let mut refused = 0;
    for place in (HEADER..contents.len()).step_by(41) {
        let mut forged = contents.clone();
        forged[place] = [0xff, 0x00, 0x01, 0x7f][place / 41 % 4];
        let crc = crc32fast::hash(&forged[HEADER..]).to_le_bytes();
        forged[HEADER - 4..HEADER].copy_from_slice(&crc);
        refused += usize::from(Stage::resume(Sim::new(), &forged).is_err());
    }
    assert!(refused > 50, "{refused}");
}

#[test]
fn bubbles_that_will_have_children_resume_bit_for_bit() {
    let mut stage = start(
        "body = [{ name = 'b', velocity = [1, 0, 0] }]
        emitter = [{ on = 'b', rate = 300, lifetime = 0.3, children = { lifetime = 1 } }]",
    );
    for step in [0.06, 0.001].repeat(10) {
        let mut resumed = Stage::resume(Sim::new(), &stage.save().unwrap()).unwrap();
        stage.step(step).and(resumed.step(step)).unwrap();
        assert_eq!(resumed.sim().checksums(), stage.sim().checksums(), "{}", stage.sim().time());
    }
}

#[test]
fn a_save_just_after_the_world_is_cleared_opens() {
    let mut sim = Sim::new();
    sim.world_mut().spawn_batch((0..100_000).map(|_| (Pose::default(),))).for_each(drop);
    let submarine = sim.add_submarine(Submarine::default()).unwrap();
    sim.add_camera(Camera::chase(submarine)).unwrap();
    sim.world_mut().clear();

    let mut resumed = Sim::new();
    resumed.resume(&sim.save().unwrap()).unwrap();
    sim.step(FRAME).and(resumed.step(FRAME)).unwrap();
    let Stats { submarines, cameras, emitters, .. } = resumed.stats();
    assert_eq!((submarines, cameras, emitters, resumed.checksum()), (0, 0, 0, sim.checksum()));
}

/// A file's columns: each path, with dots between its names, and its values.
fn columns(contents: &[u8]) -> Vec<(String, Vec<u8>)> {
    let (mut columns, mut rest) = (Vec::new(), &contents[HEADER..]);
    while let Ok(((path, values), after)) = postcard::take_from_bytes::<(&str, &[u8])>(rest) {
        columns.push((path.trim_end_matches('\0').replace('\0', "."), values.to_vec()));
        rest = after;
    }
    columns
}

/// A file of the same format with other columns, and the length and CRC that those need.
fn with_columns(contents: &[u8], columns: &[(String, Vec<u8>)]) -> Vec<u8> {
    let encode = |(path, values): &(String, Vec<u8>)| {
        postcard::to_stdvec(&(path.replace('.', "\0") + "\0", values)).unwrap()
    };
    let body: Vec<u8> = columns.iter().flat_map(encode).collect();
    let (length, crc) = ((body.len() as u64).to_le_bytes(), crc32fast::hash(&body).to_le_bytes());
    [&contents[..16], &length, &crc, &body].concat()
}

/// With the first value of a column replaced.
fn forged(contents: Vec<u8>, path: &str, value: &[u8]) -> Vec<u8> {
    let mut columns = columns(&contents);
    let (_, values) = columns.iter_mut().find(|column| column.0 == path).unwrap();
    values[..value.len()].copy_from_slice(value);
    with_columns(&contents, &columns)
}

#[test]
fn a_column_that_is_renamed_or_added_is_refused_by_name() {
    let old =
        ["paused", "plain", "events", "waiting-burst"].map(|name| fixture(&format!("{name}.run")));
    let new = samples::all().into_iter().map(|(_, contents, _)| contents);
    let mut tried = std::collections::HashSet::new();
    for contents in old.into_iter().chain(new) {
        let columns = columns(&contents);
        let refusal = |columns: &[_]| {
            Stage::resume(samples::host(), &with_columns(&contents, columns))
                .map(drop)
                .err()
                .map(|error| error.to_string())
        };
        assert_eq!(refusal(&columns), None);
        for (index, (path, values)) in columns.iter().enumerate() {
            if !tried.insert((contents[12], path.clone())) {
                continue;
            }
            let mut renamed = columns.clone();
            renamed[index].0.push('x');
            let message = refusal(&renamed).unwrap_or_else(|| panic!("`{path}x` was passed over"));
            assert!(
                message.contains(&format!("`{path}`")) || message.contains(&format!("`{path}x`")),
                "{path}: {message}"
            );
            let added = [&columns[..], &[(format!("{path}.more"), values.clone())]].concat();
            assert!(
                refusal(&added).is_some_and(|message| message.contains(&format!("`{path}.more`"))),
                "{path}"
            );
        }
    }
    assert!(tried.len() > 1000, "{}", tried.len());
}

#[test]
fn a_file_from_a_version_with_another_layout_of_pages_opens_whole() {
    for (name, contents, mut original) in samples::all() {
        let contents = forged(contents, "bubbles.layout.tag", &[0; 8]);
        let mut resumed = Stage::resume(samples::host(), &contents).unwrap();
        assert_same_values(&describe::now(&original), &describe::now(&resumed), 0.0, name);
        let [expected, found] = [&mut original, &mut resumed].map(describe::next_second);
        assert_same_values(&expected, &found, 1e-3, name);
    }
}

#[test]
fn bubbles_of_format_1_are_culled_rightly_and_can_be_saved_again() {
    for name in FORMAT_1 {
        let mut stage = Stage::resume(samples::host(), &fixture(&format!("{name}.run"))).unwrap();
        let mut packed = Vec::new();
        for bubble in stage.sim().bubbles() {
            let eye = Pose::at(bubble.position + glam::Vec3::Z);
            stage
                .sim()
                .pack_bubbles(&Viewpoint::new(eye, 1.0, 1.0, 0.99, 1.01).unwrap(), &mut packed)
                .unwrap();
            assert!(
                packed.iter().any(|seen| seen.position == bubble.position.to_array()),
                "{name}"
            );
        }
        let mut again = Stage::resume(samples::host(), &stage.save().unwrap()).unwrap();
        stage.step(1.0).and(again.step(1.0)).unwrap();
        assert_eq!(again.sim().checksums(), stage.sim().checksums(), "{name}");
    }
}

#[test]
fn a_component_that_has_lost_a_field_is_refused() {
    let mut sim = Sim::new();
    sim.register::<(u32,)>().saved("health");
    sim.register::<samples::Label>().saved("label");
    let message = sim.resume(&fixture("library/components.run")).unwrap_err().to_string();
    assert!(message.contains("\"health\" that does not fit"), "{message}");
}

#[test]
fn forged_values_that_would_make_a_step_endless_do_not() {
    let contents = small_run().save().unwrap();
    let behind = forged(contents.clone(), "visuals.replay_left", &(-1e30_f64).to_le_bytes());
    assert!(refusal(&behind).contains("`replay_left`"), "{}", refusal(&behind));

    let rigid = forged(contents, "cameras.list.settings.stiffness", &f32::INFINITY.to_le_bytes());
    assert!(refusal(&rigid).contains("`stiffness`"), "{}", refusal(&rigid));
}

#[test]
fn a_counter_that_would_overflow_is_refused_by_name() {
    let contents = fixture("../saved-2/paused.run");
    for path in [
        "gameplay.last_serial",
        "gameplay.calls",
        "gameplay.torpedoes.launched",
        "gameplay.torpedoes.list.serial",
        "gameplay.submarines.added",
        "cameras.added",
        "cameras.jolts_asked",
        "bubbles.last_serial",
        "bubbles.born",
        "bubbles.expired",
        "bubbles.dropped",
        "bubbles.effects.last_id",
        "bubbles.replay.serials",
        "stage.steps",
        "stage.launched",
    ] {
        let message = refusal(&forged(contents.clone(), path, &u64::MAX.to_le_bytes()));
        let name = path.rsplit('.').next().unwrap();
        assert!(message.contains(&format!("`{name}` must be from 0 to")), "{path}: {message}");
    }
}

#[test]
fn forged_values_that_rates_and_periods_follow_from_are_refused() {
    let mut sim = Sim::new();
    let hull = sim.add_submarine(Submarine::default()).unwrap();
    sim.add_emitter(hull, Emitter::new(10.0).duration(0.5).period(1.0)).unwrap();
    for (path, value) in [
        ("gameplay.submarines.list.cruise_speed", &f32::NAN.to_le_bytes()[..]),
        ("gameplay.submarines.list.nozzle_rate", &1e30_f32.to_le_bytes()),
        ("bubbles.emitters.spawner.mounted_at", &(-1e30_f64).to_le_bytes()),
        ("bubbles.emitters.spawner.timer.opened_until", &1e30_f64.to_le_bytes()),
    ] {
        let message = refusal(&forged(sim.save().unwrap(), path, value));
        let name = path.rsplit('.').next().unwrap();
        assert!(message.contains(&format!("`{name}` must be")), "{path}: {message}");
    }
}

#[test]
fn a_forged_held_count_is_refused() {
    let mut sim = Sim::new();
    sim.hold_bubbles(Some(100)).unwrap();
    let population = 200_000_001_u64.to_le_bytes();
    let message = refusal(&forged(sim.save().unwrap(), "bubbles.held.population", &population));
    assert!(message.contains("`population` must be from 0 to 200000000"), "{message}");
}

#[test]
fn a_forged_count_of_markers_is_refused_before_they_are_read() {
    let mut sim = Sim::new();
    sim.launch(Torpedo::new(Pose::default())).unwrap();
    let present_and_long = [1, u32::MAX].map(u32::to_le_bytes).concat();
    let contents = forged(sim.save().unwrap(), "world.tables.is_torpedo", &present_and_long);
    assert!(refusal(&contents).contains("is longer than the file"), "{}", refusal(&contents));
}

#[test]
fn a_forged_count_of_pages_does_not_overflow() {
    let contents = play(&built_in("fountain"), Load::default().bubbles(400_000), FRAME).save();
    let contents =
        forged(contents.unwrap(), "bubbles.layout.details.pages_opened", &u64::MAX.to_le_bytes());
    let mut stage = Stage::resume(Sim::new(), &contents).unwrap();
    stage.step(5.0).unwrap();
    assert_close(stage.sim().stats().bubbles.alive as f64, 400_000.0, 8000.0);
}

#[test]
fn bubbles_that_are_compacted_into_dead_blocks_still_meet_the_solid_that_they_came_out_of() {
    let mut stage = start(
        "body = [{ name = 'rock', solid = { sphere = 2 } }]
        emitter = [{ on = 'rock', rate = 200, speed = 8, speed_spread = 2, acceleration = [0, -12, 0], damping = 0, lifetime = 1, lifetime_spread = 0.25 }]",
    );
    run_stage(&mut stage, 2.0, 32.0);
    let mut resumed = Stage::resume(Sim::new(), &stage.save().unwrap()).unwrap();
    for _ in 0..96 {
        stage.step(1.0 / 32.0).and(resumed.step(1.0 / 32.0)).unwrap();
        assert!(resumed.sim().bubbles().eq(stage.sim().bubbles()));
        // One thrown at 7.5 m/s or more peaks at v² / 24 = 2.3 m, so it has been clear of the rock.
        let was_clear = |bubble: &Bubble| {
            bubble.velocity.y < 0.0 && bubble.velocity.y + 12.0 * bubble.age >= 7.5
        };
        assert!(
            stage.sim().bubbles().filter(was_clear).all(|bubble| bubble.position.length() >= 1.999)
        );
    }
}

#[test]
fn packing_between_ticks_just_after_a_resume_gives_the_same_bubbles() {
    let mut stage = start(
        "body = [{ name = 'v' }, { position = [0, 3, 0], solid = { box = [9, 1, 9] } }]
        emitter = [{ on = 'v', rate = 500, speed = 15, cone_degrees = 20, damping = 0, on_contact = 'bounce', bounce = 1 }]",
    );
    run_stage(&mut stage, 1.0, 30.0);
    let resumed = Stage::resume(Sim::new(), &stage.save().unwrap()).unwrap();
    let [packed, expected] = [&resumed, &stage].map(|stage| {
        let mut packed = Vec::<BubbleInstance>::new();
        stage.sim().pack(&PackOptions::all().between(0.1), &mut packed).unwrap();
        packed
    });
    assert_eq!(packed, expected);
    assert!(packed.iter().all(|bubble| bubble.position[1] <= 2.001));
}
