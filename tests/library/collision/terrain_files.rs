//! The `[terrain]` of a scene file, and its image.

use png::{BitDepth, ColorType};
use wakeline::*;

use crate::support::*;

const WITH_IMAGE: &str = "[terrain]\nsize = [20, 10]\nimage = 'hills.png'\nheight = 30\n";

fn encode(size: [u32; 2], color: ColorType, depth: BitDepth, pixels: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size[0], size[1]);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if color == ColorType::Indexed {
        encoder.set_palette((0..=255).flat_map(|level| [level; 3]).collect::<Vec<u8>>());
    }
    encoder.write_header().unwrap().write_image_data(pixels).unwrap();
    file
}

fn terrain_of(scene: &Scene, load: Load) -> Terrain {
    Stage::new(scene, load).unwrap().sim().terrain().unwrap().clone()
}

#[test]
fn a_grey_image_gives_the_heights_that_a_list_does_however_it_is_saved() {
    let listed = start("terrain = { size = [20, 10], heights = [[0, 6, 12], [18, 24, 30]] }");
    let listed = listed.sim().terrain().unwrap();
    assert_eq!([listed.height_at(10.0, -5.0), listed.height_at(-10.0, 5.0)], [12.0, 18.0]);
    let levels = [0, 51, 102, 153, 204, 255];
    let spread = |each: fn(u8) -> Vec<u8>| levels.into_iter().flat_map(each).collect::<Vec<u8>>();
    let files = [
        (ColorType::Grayscale, BitDepth::Eight, levels.to_vec()),
        (ColorType::Indexed, BitDepth::Eight, levels.to_vec()),
        (ColorType::Grayscale, BitDepth::Sixteen, spread(|level| vec![level; 2])),
        (ColorType::Grayscale, BitDepth::Four, vec![0x03, 0x60, 0x9c, 0xf0]),
        (ColorType::GrayscaleAlpha, BitDepth::Eight, spread(|level| vec![level, 255])),
        (ColorType::Rgb, BitDepth::Sixteen, spread(|level| vec![level; 6])),
        (ColorType::Rgba, BitDepth::Eight, spread(|level| vec![level, level, level, 255])),
    ];
    for (color, depth, pixels) in files {
        let scene =
            Scene::parse_with_images(WITH_IMAGE, |_| Ok(encode([3, 2], color, depth, &pixels)))
                .unwrap();
        let terrain = terrain_of(&scene, Load::default());
        assert_eq!(terrain.get_samples(), [3, 2]);
        terrain
            .heights()
            .zip(listed.heights())
            .for_each(|(got, listed)| assert_close(got, listed.into(), 1e-5));
    }
}

#[test]
fn an_image_is_found_beside_its_scene_and_a_saved_run_no_longer_needs_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scene.toml");
    std::fs::write(&path, WITH_IMAGE).unwrap();
    let missing = Scene::open(&path).unwrap_err().to_string();
    assert!(
        missing.starts_with("line 3: `image` is \"hills.png\", which cannot be read"),
        "{missing}"
    );
    let file =
        encode([2, 2], ColorType::Grayscale, BitDepth::Sixteen, &[0, 0, 1, 0, 0, 1, 255, 255]);
    std::fs::write(folder.path().join("hills.png"), file).unwrap();
    let stage = Stage::new(&Scene::open(&path).unwrap(), Load::default()).unwrap();
    assert_close(
        stage.sim().terrain().unwrap().height_at(10.0, -5.0),
        30.0 * 256.0 / 65_535.0,
        1e-6,
    );
    drop(folder);
    #[cfg(feature = "save")]
    assert_eq!(
        Stage::resume(Sim::new(), &stage.save().unwrap()).unwrap().sim().terrain(),
        stage.sim().terrain()
    );
}

#[test]
fn a_bad_image_is_refused_with_its_cause() {
    let grey = |size: [u32; 2]| {
        encode(size, ColorType::Grayscale, BitDepth::Eight, &vec![9; (size[0] * size[1]) as usize])
    };
    let whole = grey([40, 40]);
    let mut altered = whole.clone();
    altered[50] ^= 1;
    let mut files = vec![
        (b"GIF89a".to_vec(), "is not a PNG"),
        (altered, "is damaged"),
        (grey([4098, 2]), "4098 by 2 pixels; each side must be from 2 to 4097"),
        (grey([2, 1]), "2 by 1 pixels"),
        (
            encode([2, 2], ColorType::Rgb, BitDepth::Eight, &[0, 0, 0, 0, 0, 9, 0, 0, 0, 0, 0, 0]),
            "colour at column 2, row 1",
        ),
        (encode([2, 2], ColorType::GrayscaleAlpha, BitDepth::Eight, &[0; 8]), "is transparent"),
    ];
    files.extend((4..whole.len()).map(|length| (whole[..length].to_vec(), "is cut short")));
    for (file, words) in files {
        let message = Scene::parse_with_images(WITH_IMAGE, |_| Ok(&file)).unwrap_err().to_string();
        assert!(
            message.contains("hills.png") && message.contains(words),
            "{} bytes: {message}",
            file.len()
        );
    }
    assert!(Scene::parse(WITH_IMAGE).unwrap_err().to_string().contains("no files beside it"));
}

#[test]
fn a_bad_table_is_refused_with_its_line_and_cause() {
    for (keys, words) in [
        (
            "size = [9, 9]\nheights = [[0, 1], [2]]",
            "line 3: `heights` has 1 numbers in row 2, but 2 in row 1",
        ),
        (
            "size = [9, 9]\nheights = [[0, 1], [2, nan]]",
            "line 3: `heights` must be a finite number, not nan",
        ),
        ("size = [9, 9]\nheights = []", "line 3: `heights` must have from 2"),
        ("heights = [[0, 1], [2, 3]]", "`size` is missing"),
        ("size = [9, 1, 9]\nnoise = {}", "line 2: `size` must be two numbers"),
        ("size = [9, -9]\nnoise = {}", "line 2: `size` must be from"),
        ("size = [9, 9]", "just one of"),
        ("size = [9, 9]\nnoise = {}\nimage = 'a.png'", "just one of"),
        ("size = [9, 9]\nheight = 2\nheights = [[0, 1], [2, 3]]", "line 3: `height` scales"),
        ("size = [9, 9]\nnoise = { wavelenght = 2 }", "did you mean `wavelength`"),
        ("size = [9, 9]\nnoise = { samples = 4098 }", "line 3: `samples` must have from 2 to 4097"),
    ] {
        let message = Scene::parse(format!("[terrain]\n{keys}")).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn noise_follows_the_seed_of_the_file_or_of_the_load() {
    let scene = |seed| {
        Scene::parse(format!("seed = {seed}\nterrain = {{ size = [99, 99], noise = {{}} }}"))
            .unwrap()
    };
    let first = terrain_of(&scene(1), Load::default());
    assert_eq!(first.height_range(), 0.0..=10.0);
    assert_ne!(first, terrain_of(&scene(2), Load::default()));
    assert_eq!(first, terrain_of(&scene(2), Load::default().seed(1)));
}
