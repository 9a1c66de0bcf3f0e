use wakeline::Simd;

use crate::support::*;

#[test]
fn a_bad_flag_is_named_with_what_is_allowed() {
    let cases = [
        ("run --time 1 --hz 0", "--hz", "from 0.0166"),
        ("run --time nan", "--time", "must be a number"),
        ("run --time -1", "--time", "from 0.0"),
        ("run --time 1,5", "--time", "decimal comma"),
        ("run --time 1,2,3", "--time", "takes one number"),
        ("run --time 0.5,1.5", "--time", "takes one number"),
        ("run --time 1 --bubbles 1k,2k", "--bubbles", "takes one number"),
        ("run --time −1", "--time", "long dash"),
        ("run --time 1 --dt 0,016", "--dt", "decimal comma"),
        ("run --time 1 --dt 0", "--dt", "above 0"),
        ("run --time 1 --dt 61", "--dt", "to 60"),
        ("run --time 1e9 --dt 1e-9", "--time", "steps"),
        ("run --time 1 --bubbles 201M", "--bubbles", "200,000,000"),
        ("run --time 1 --bubbles -5k", "--bubbles", "whole number"),
        ("run --time 1 --bubbles “5”", "--bubbles", "curly quote"),
        ("run --time 1 --torpedoes 5000001", "--torpedoes", "5,000,000"),
        ("run --time 1 --cameras 1e30", "--cameras", "5,000,000"),
        ("run --time 1 --threads 1025", "--threads", "1,024"),
        ("run --time 1 --threads 0", "--threads", "from 1"),
        ("run --time 1 --simd neon", "--simd", "auto, scalar, wide, avx2, avx512"),
        ("run --time 1 --buble 5", "--buble", "--bubbles"),
        ("run fountain --time 1 --torpedoes 5", "--torpedoes", "no torpedoes"),
        ("bench fountain --cameras 0,5", "--cameras", "no camera"),
        ("run nowhere.toml --time 1", "nowhere.toml", "no such file"),
        ("render --time 1 --out a.png --size 0x9", "--size", "16384"),
        ("render --time 1 --out a.png --size 16385x9", "--size", "16384"),
        ("render --time 1 --out a.png --view top", "--view", "first_person"),
        ("render --time 1 --out a.png --hide fish", "--hide", "caustics"),
        ("render --time 1 --out a.png --camera nautilus", "--camera", "try chase, consort"),
        ("demo --size 0x0", "--size", "from 1"),
        ("demo --draw-budget lots", "--draw-budget", "or auto"),
        ("bench --draw-budget auto", "--draw-budget", "or off"),
        ("bench --bubbles 1,000,000", "--bubbles", "ambiguous"),
        ("bench --steps 0", "--steps", "from 1"),
        ("bench --find-max", "--budget-ms", "required"),
        ("bench --find-max --budget-ms 1 --threads 1,2", "--find-max", "not a list"),
        ("bench --bubbles mine", "--bubbles", "or own"),
        ("bench aqua --camera nautilus", "--camera", "try chase, consort"),
        ("bench --budget-for frame", "--budget-ms", "required"),
        ("bench --fail-over 10", "--against", "required"),
        ("bench --against a --against-scene swirl", "--against-scene", "cannot be used"),
        ("bench --against a --find-max --budget-ms 1", "--find-max", "cannot be used"),
        ("bench --against-scene nowhere.toml", "nowhere.toml", "no such file"),
        ("compare a b --strict", "--fail-over", "required"),
        ("scenes atlantis", "atlantis", "aqua, fountain"),
    ];
    let folder = Folder::new();
    for (line, name, allowed) in cases {
        println!("{line}");
        folder.run(line).fails(2, &[name, allowed]);
    }
    assert_eq!(folder.file_count(), 0);
}

#[test]
fn a_back_end_runs_if_the_cpu_has_it_and_is_refused_if_not() {
    for simd in [Simd::Scalar, Simd::Wide, Simd::Avx2, Simd::Avx512] {
        let ended = Folder::new().run(&format!(
            "bench --bubbles 1k --steps 1 --simd {}",
            simd.to_string().to_uppercase()
        ));
        match Simd::available().any(|available| available == simd) {
            true => assert!(ended.ok().contains(&simd.to_string())),
            false => ended.fails(2, &["this CPU has no"]),
        }
    }
}

#[test]
fn a_bad_scene_gets_its_file_line_and_key() {
    Folder::with("reef.toml", "seed = 1\n\n[water]\nturbulance = 1")
        .run("run reef.toml --time 1")
        .fails(2, &["reef.toml: line 4: `turbulance`", "`turbulence`?"]);
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_display_the_demo_names_bench() {
    Folder::new().run("").fails(1, &["no display", "wakeline bench"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_load_that_memory_cannot_hold_is_refused_before_the_first_step() {
    for line in [
        "run fountain --time 9 --bubbles 190M",
        "bench --bubbles 1k,190M",
        "profile escort --cameras 5M",
    ] {
        Folder::new()
            .shell(&format!("ulimit -v 4194304; exec \"$0\" {line} --threads 2"))
            .fails(1, &["not enough memory for --"]);
    }
}
