//! Any bytes are refused as a scene, or give one that runs and can be saved.

#![no_main]

use wakeline::{Cast, Filter, Load, Scene, Sim, SpriteOptions, Sprites, Stage};

/// Larger scenes are only read, as running them would slow the search and find nothing more.
const MOST_BYTES: u64 = 4 << 20;

libfuzzer_sys::fuzz_target!(|contents: &[u8]| {
    // What follows a zero byte is the terrain's image, whatever its name.
    let mut parts = contents.splitn(2, |&byte| byte == 0);
    let text = parts.next().unwrap_or_default();
    let image = parts.next().unwrap_or_default();
    let whole = || Scene::parse(contents);
    let Ok(scene) = Scene::parse_with_images(text, |_| Ok(image)).or_else(|_| whole()) else {
        return;
    };
    if !scene.estimate(Load::default()).is_ok_and(|estimate| estimate.bytes < MOST_BYTES) {
        return;
    }
    let Ok(mut stage) = Stage::new(&scene, Load::default()) else { return };
    if [0.02, 0.3, 0.7].into_iter().all(|seconds| stage.step(seconds).is_ok()) {
        let sim = stage.sim();
        let _ = sim.cast(Cast::ray([1.0, 9.0, 2.0], [1.0, -1.0, -2.0], f32::INFINITY), Filter::ALL);
        if let Some(Ok(view)) = stage.main_camera().map(|camera| sim.viewpoint(camera, 1.0)) {
            let options = SpriteOptions::new(view, (64, 64)).between(0.5).budget(200);
            let _ = sim.pack_sprites(&options, &mut Sprites::new());
        }
        let saved = stage.save().expect("a scene has no components of a user's");
        let resumed = Stage::resume(Sim::new(), &saved).expect("what was saved opens");
        assert_eq!(resumed.sim().checksum(), stage.sim().checksum());
    }
});
