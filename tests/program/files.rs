//! What becomes of output, however it is sent.

use crate::support::*;

#[test]
fn a_path_that_cannot_be_written_is_reported_before_any_work() {
    let folder = Folder::new();
    for line in [
        "bench --steps 10M --json",
        "bench --steps 10M --csv",
        "bench --steps 10M --plot",
        "bench --steps 10M --markdown",
        "bench --steps 10M --bencher",
        "profile --steps 10M --trace",
        "run --time 1e8 --json",
    ] {
        for path in ["missing/out", "."] {
            folder.run(&format!("{line} {path}")).fails(2, &["cannot write", path]);
        }
    }
}

#[test]
fn a_failed_run_leaves_the_old_file_and_no_litter() {
    let folder = Folder::with("out.json", "old");
    folder.run("run fountain --time 1 --cameras 1 --json out.json").fails(2, &[]);
    assert_eq!((folder.read("out.json").as_str(), folder.file_count()), ("old", 1));
}

#[test]
fn no_output_overwrites_the_scene_or_another_output() {
    let folder = Folder::with("reef.toml", "seed = 1");
    folder
        .run("run reef.toml --time 1 --json ./reef.toml")
        .fails(2, &["would overwrite the scene"]);
    folder.run("bench --json out --csv out").fails(2, &["would overwrite --json"]);
    assert_eq!((folder.read("reef.toml").as_str(), folder.file_count()), ("seed = 1", 1));
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_that_fails_midway_leaves_the_old_file() {
    let folder = Folder::with("out.json", "old");
    folder.shell("trap '' XFSZ; ulimit -f 8; exec \"$0\" run fountain --time 1 --list-bubbles --json out.json").fails(1, &["cannot write --json out.json"]);
    assert_eq!((folder.read("out.json").as_str(), folder.file_count()), ("old", 1));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    for line in [
        "run --time 0 --json /dev/full",
        "run --time 0 --json - >/dev/full",
        "scenes aqua >/dev/full",
        "--help >/dev/full",
    ] {
        Folder::new().shell(&format!("\"$0\" {line}")).fails(1, &["cannot write", "No space"]);
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_files_are_still_written() {
    let folder = Folder::new();
    for json in ["-", "out.json"] {
        let mut child =
            folder.start(&format!("run fountain --time 1 --list-bubbles --json {json}"));
        drop(child.stdout.take());
        let ended = Ended::from(child.wait_with_output().unwrap());
        assert_eq!((ended.status, ended.err.as_str()), (Some(0), ""));
    }
    assert_eq!(folder.read_json("out.json")["bubbles"]["alive"], 25_000);
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through_and_permissions_are_kept() {
    let listing = Folder::with("real", "").shell("chmod 640 real; ln -s real link; \"$0\" run --time 0 --json link >/dev/null; ls -l; cat real").ok();
    assert!(
        listing.contains("link -> real")
            && listing.contains("-rw-r-----")
            && listing.contains("checksum"),
        "{listing}"
    );
}

#[cfg(unix)]
#[test]
fn a_users_names_stay_text_everywhere() {
    let (file, name) = ("=<b>&\u{1b}[2J\".toml", "</text>\\u001b[31m\\\"\\n");
    let folder =
        Folder::with(file, format!("[[body]]\nname = \"{name}\"\n[[emitter]]\non = \"{name}\""));
    let commands = [
        "bench --bubbles 99 --steps 2 --csv out.csv --plot out.svg --json out.json --markdown out.md --bencher bmf.json",
        "profile --steps 2 --trace trace.json",
        "run --time 1",
    ];
    for command in commands {
        let shown = folder.run(&format!("{command} {file}")).ok();
        assert!(!shown.contains('\u{1b}') && shown.contains("\\u{1b}"), "{shown}");
    }
    assert!(folder.read("out.csv").lines().nth(1).unwrap().starts_with("\"'=<b>&"));
    assert!(folder.read("out.svg").contains("=&lt;b&gt;&amp;\\u{1b}"));
    assert!(folder.read("out.md").starts_with("Scene `=<b>&\\u{1b}[2J\".toml` on"));
    let benchmarks = folder.read_json("bmf.json");
    assert!(benchmarks.as_object().unwrap().keys().all(|name| name.starts_with("=<b>&\\u{1b}")));
    assert_eq!(folder.read_json("out.json")["rows"][0]["scene"], file);
    assert_eq!(folder.read_json("trace.json")["traceEvents"][0]["args"]["name"], file);
}

#[cfg(unix)]
#[test]
fn a_dangling_link_is_written_through_and_a_loop_is_refused() {
    let folder = Folder::new();
    folder.shell("mkdir sub; ln -s ../second sub/first; ln -s real second; ln -s loop loop").ok();
    folder.run("run --time 0 --json sub/first").ok();
    assert!(folder.path("sub/first").is_symlink() && folder.path("second").is_symlink());
    assert_eq!(folder.read_json("real")["format"], 1);
    folder.run("run --time 0 --json loop").fails(2, &["cannot write --json loop"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_log_that_the_shell_opened_is_added_to_under_any_name() {
    for ending in [
        "/dev/stdout >>log",
        "/dev/fd/1 >>log",
        "/proc/self/fd/1 >>log",
        "/dev/stderr 2>>log",
        "/dev/fd/3 3>>log",
        "log >>log",
    ] {
        let folder = Folder::with("log", "keep\n");
        folder.shell(&format!("\"$0\" run --time 0.1 --json {ending}")).ok();
        let log = folder.read("log");
        let report = log.strip_prefix("keep\n").unwrap_or_else(|| panic!("{ending}: {log}"));
        assert_eq!(serde_json::from_str::<serde_json::Value>(report).unwrap()["steps"], 6);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_while_a_report_is_written_leaves_the_old_file_and_no_draft() {
    use std::os::unix::process::ExitStatusExt;

    for (name, number) in [("INT", 2), ("TERM", 15)] {
        let folder = Folder::with("out.json", "old");
        let mut child = folder
            .start("run fountain --bubbles 4M --time 4 --hz 2 --list-bubbles --json out.json");
        let is_being_written = |entry: std::fs::DirEntry| {
            entry.file_name() != "out.json" && entry.metadata().is_ok_and(|file| file.len() > 0)
        };
        while !std::fs::read_dir(folder.path(".")).unwrap().flatten().any(is_being_written) {
            assert!(child.try_wait().unwrap().is_none(), "it ended too soon");
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        signal(&child, name);
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert_eq!((folder.read("out.json").as_str(), folder.file_count()), ("old", 1));
    }
}
