//! Any bytes are refused as a scene, or give one that runs and can be saved.

#![no_main]

use wakeline::{Load, Scene, Sim, Stage};

/// Larger scenes are only read, as running them would slow the search and find nothing more.
const MOST_BYTES: u64 = 4 << 20;

libfuzzer_sys::fuzz_target!(|contents: &[u8]| {
    let Ok(scene) = Scene::parse(contents) else { return };
    if !scene.estimate(Load::default()).is_ok_and(|estimate| estimate.bytes < MOST_BYTES) {
        return;
    }
    let Ok(mut stage) = Stage::new(&scene, Load::default()) else { return };
    if [0.02, 0.3, 0.7].into_iter().all(|seconds| stage.step(seconds).is_ok()) {
        let saved = stage.save().expect("a scene has no components of a user's");
        let resumed = Stage::resume(Sim::new(), &saved).expect("what was saved opens");
        assert_eq!(resumed.sim().checksum(), stage.sim().checksum());
    }
});
