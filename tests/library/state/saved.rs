//! Saved files, through the library.

use wakeline::*;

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

/// With the first value of a field replaced, and the CRC mended.
fn forged(mut contents: Vec<u8>, path: &str, value: &[u8]) -> Vec<u8> {
    let path = format!("{}\0", path.replace('.', "\0")).into_bytes();
    let after = contents.windows(path.len()).position(|at| at == path).unwrap() + path.len();
    // The length of the values comes first, and its last byte is the first under 128.
    let start = after + 1 + contents[after..].iter().position(|&byte| byte < 128).unwrap();
    contents[start..start + value.len()].copy_from_slice(value);
    let crc = crc32fast::hash(&contents[HEADER..]).to_le_bytes();
    contents[HEADER - 4..HEADER].copy_from_slice(&crc);
    contents
}

#[test]
fn forged_values_that_would_make_a_step_endless_do_not() {
    let contents = small_run().save().unwrap();
    let behind = forged(contents.clone(), "effects.ahead", &(-1e30_f64).to_le_bytes());
    assert!(refusal(&behind).contains("`ahead`"), "{}", refusal(&behind));

    let rigid = forged(contents, "cameras.store.stiffness", &f32::INFINITY.to_le_bytes());
    let mut stage = Stage::resume(Sim::new(), &rigid).unwrap();
    stage.step(0.25).unwrap();
    assert_close(stage.sim().time() as f32, 0.75, 1e-6);
}

#[test]
fn a_forged_count_of_pages_does_not_overflow() {
    let contents = play(&built_in("fountain"), Load::default().bubbles(400_000), FRAME).save();
    let contents = forged(contents.unwrap(), "feeds.pages_opened", &u64::MAX.to_le_bytes());
    let mut stage = Stage::resume(Sim::new(), &contents).unwrap();
    stage.step(5.0).unwrap();
    assert_close(stage.sim().stats().bubbles.alive as f64, 400_000.0, 8000.0);
}
