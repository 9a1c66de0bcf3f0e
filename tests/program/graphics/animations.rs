//! `wakeline render --until`.

use super::pixels::*;
use crate::support::*;

/// One red bubble that crosses the middle at 100 pixels a second.
fn crossing() -> Folder {
    let keys = "radius = 0.06\ncolor = '#f00'\ndamping = 0\nvelocity = [2, 0, 0]";
    Folder::with("scene.toml", bubble("a", [0.0, 0.0, -2.0], keys) + EYE)
}

macro_rules! film {
    ($folder:expr, $flags:expr) => {
        match render_in(&$folder, &format!("{BARE} {}", $flags), &[]) {
            Some(ended) => ended.ok(),
            None => return leave_out("OpenGL through EGL"),
        }
    };
}

fn middle(xs: impl Iterator<Item = i32>) -> f64 {
    let xs: Vec<i32> = xs.collect();
    f64::from(xs.iter().min().unwrap() + xs.iter().max().unwrap() + 1) / 2.0
}

#[test]
fn frames_fall_at_even_instants_between_the_steps_too() {
    let folder = crossing();
    film!(folder, "--time 0.5 --until 0.56 --fps 100 --out a.png");
    film!(folder, "--time 0.5 --until 0.56 --fps 100 --out a-%04d.png");
    film!(folder, "--time 0.5 --out still.png");
    let frames = Picture::frames(&folder.path("a.png"));
    assert_eq!((frames.len(), folder.file_count()), (6, 9));
    assert!(frames[0] == Picture::read(&folder.path("still.png")));
    for (index, frame) in frames.iter().enumerate() {
        assert!(*frame == Picture::read(&folder.path(&format!("a-{index:04}.png"))));
        let x = middle(frame.lit().into_iter().map(|(x, _)| x));
        assert!((x - (210.0 + index as f64)).abs() < 0.1, "{index}: {x}");
    }
}

#[test]
fn a_gif_is_a_gif_and_runs_at_its_true_speed() {
    let folder = crossing();
    for (flags, delays) in [("--until 0.7", &[3, 4, 3, 3, 4, 3][..]), ("", &[3])] {
        film!(folder, format!("--time 0.5 {flags} --out a.GIF"));
        let mut options = gif::DecodeOptions::new();
        options.set_color_output(gif::ColorOutput::RGBA);
        let file = options.read_info(std::fs::File::open(folder.path("a.GIF")).unwrap()).unwrap();
        let frames: Vec<gif::Frame> = file.into_iter().map(Result::unwrap).collect();
        assert_eq!(frames.iter().map(|frame| frame.delay).collect::<Vec<_>>(), delays);
        for (index, frame) in frames.iter().enumerate() {
            let row = (0..WIDTH).filter(|x| frame.buffer[4 * (100 * WIDTH + x) as usize] > 20);
            assert!((middle(row) - (210.0 + 100.0 * index as f64 / 30.0)).abs() <= 1.0);
        }
    }
}

#[test]
fn an_animation_that_cannot_be_made_is_refused_before_any_work() {
    let folder = crossing();
    for (flags, words) in [
        ("--until 1 --out a.gif", "later than --time"),
        ("--until 1e6 --out a.gif", "the limit is 10,000"),
        ("--until 2 --out a.mp4", "use a.gif"),
        ("--until 2 --out a-%04d.gif", "use a.gif"),
        ("--until 2 --fps 60 --out a.gif", "at most 50"),
        ("--until 2 --fps 0 --out a.gif", "--fps"),
        ("--fps 10 --out a.gif", "--until"),
        ("--until 2 --out nowhere/a-%04d.png", "nowhere/a-0000.png"),
    ] {
        folder.run(&format!("render scene.toml --time 1 {flags}")).fails(2, &[words]);
    }
    assert_eq!(folder.file_count(), 1);
}
