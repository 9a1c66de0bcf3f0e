//! `run --save` and `--resume`.

use crate::support::*;

#[test]
fn a_resumed_run_ends_as_one_that_never_stopped() {
    let folder = Folder::new();
    for (steps, pause) in [("--hz 60", 3.0), ("--dt 0.01,0.04,0.1", 3.01), ("--hz 20", 0.0)] {
        let mut straight = folder.json(&format!("run aqua --bubbles 2k --time 8 {steps}"));
        folder.run(&format!("run aqua --bubbles 2k --time {pause} {steps} --save a.run")).ok();
        folder.run(&format!("run --resume a.run --time 6 {steps} --save a.run --simd wide")).ok();
        let mut resumed = folder.json(&format!("run --resume a.run --time 8 {steps} --threads 1"));
        let events = [&mut straight, &mut resumed].map(|report| report["events"].take());
        assert_eq!(resumed, straight, "{steps}");
        assert!(list(&events[0]).ends_with(list(&events[1])) && !list(&events[1]).is_empty());
        for part in ["gameplay", "bubbles", "cameras"] {
            assert_eq!(resumed["checksums"][part].as_str().unwrap().len(), 16);
        }
    }
}

#[test]
fn a_wrong_file_or_flag_is_refused_by_name() {
    let folder = Folder::with("scene.toml", "seed = 1");
    folder.run("run aqua --bubbles 100 --time 1 --save good.run").ok();
    let good = std::fs::read(folder.path("good.run")).unwrap();
    folder.write("cut.run", &good[..good.len() / 2]);
    folder.write("altered.run", [&good[..99], &[!good[99]], &good[100..]].concat());
    folder.write("newer.run", [&good[..12], &[99], &good[13..]].concat());
    for (flags, words) in [
        ("--resume cut.run", ["cut.run", "cut short"]),
        ("--resume altered.run", ["altered.run", "altered"]),
        ("--resume newer.run", ["newer.run", "newer Wakeline"]),
        ("--resume scene.toml", ["scene.toml", "not a run"]),
        ("--resume none.run", ["none.run", "cannot read"]),
        ("--resume good.run --bubbles 5", ["--resume", "--bubbles"]),
        ("aqua --resume good.run", ["--resume", "SCENE"]),
        ("--resume good.run --json good.run", ["--json", "good.run"]),
        ("scene.toml --save scene.toml", ["--save", "scene.toml"]),
    ] {
        folder.run(&format!("run --time 2 {flags}")).fails(2, &words);
    }
    folder.run("run --resume good.run --time 0.5").fails(2, &["saved at 1 s", "--time"]);
    assert_eq!(std::fs::read(folder.path("good.run")).unwrap(), good);
}
