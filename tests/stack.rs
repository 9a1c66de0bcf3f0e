//! Every kernel fits the smallest usual stack, which is that of the main thread on Windows.
//! It matters in a user's unoptimised build, so `.ci/run` runs this in one.

use wakeline::*;

#[test]
fn every_scene_steps_and_packs_on_a_stack_of_one_mebibyte() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(1 << 20).build().unwrap();
    for (name, text) in Scene::built_in() {
        let scene = Scene::parse(text.replace("10_000", "20")).unwrap();
        let checksums = Simd::available().map(|simd| {
            pool.install(|| {
                let mut stage = Stage::new(&scene, Load::default().bubbles(500)).unwrap();
                stage.sim_mut().set_simd(simd).unwrap();
                (0..24).for_each(|_| stage.step(0.5).unwrap());
                let view =
                    Viewpoint::new(Pose::at([0.0, -25.0, 60.0]), 60.0, 1.5, 0.1, 500.0).unwrap();
                let options = SpriteOptions::new(view, (300, 200)).budget(100).between(0.5);
                stage.sim().pack_sprites(&options, &mut Sprites::new()).unwrap();
                stage
                    .sim()
                    .pack(&PackOptions::view(view), &mut Vec::<RichBubbleInstance>::new())
                    .unwrap();
                stage.sim().checksum()
            })
        });
        let checksums: Vec<u64> = checksums.collect();
        assert!(checksums.iter().all(|&checksum| checksum == checksums[0]), "{name}");
    }
}
