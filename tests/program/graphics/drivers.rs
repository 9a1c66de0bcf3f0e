//! Drivers, screens and keyboards other than the usual ones. Mesa prints every GL error here, and
//! any fails its test.

use std::process::Stdio;
use std::time::Duration;

use super::display::*;
use super::pixels::*;
use crate::support::*;

/// Makes llvmpipe pass for a GPU, which gets antialiasing.
const AS_A_GPU: (&str, &str) = ("force_gl_renderer", "AnyName");

/// Sand below, the yellow hull in the middle, and water above.
fn shows_aqua(shown: &Picture) -> bool {
    let count =
        |is: fn([i32; 3]) -> bool| shown.places().filter(|&(x, y)| is(shown.at(x, y))).count();
    let yellow = count(|[red, green, blue]| red > 100 && green > 100 && blue < 80);
    let white = count(|[red, _, blue]| red > 130 && blue > 170);
    yellow > 100 && white > 300 && count(|[red, _, blue]| blue > red + 50) > 10_000
}

#[test]
fn with_no_budget_a_gpu_draws_every_bubble_antialiased() {
    let display = display!();
    let mut demo = display
        .demo("--bubbles 200k --from 2.5 --hide stats --draw-budget off")
        .envs([AS_A_GPU])
        .spawn()
        .unwrap();
    display.wait_until(&mut demo, shows_aqua);
    // Each of these makes new targets and deletes old ones.
    display.xdotool("key i x");
    display.xdotool("search --name Wakeline windowsize 333 222");
    display.wait_until(&mut demo, |shown| shown.width == 333 && shows_aqua(shown));
    display.xdotool("key Escape");
    let report = display.report(demo);
    assert_eq!((&report["renderer"], &report["drawn"]), (&"AnyName".into(), &report["in_view"]));
    assert!(number(&report["drawn"]) > 30_000.0);
}

#[test]
fn wayland_with_opengl_es_draws_the_picture_antialiased() {
    let display = display!();
    // A headless Weston has no seat, which miniquad needs, so this one sits in a window of its own.
    let flags = "--backend=x11-backend.so --use-pixman --no-config --shell=kiosk-shell.so --socket=wayland --width=320 --height=200";
    let sockets = ("XDG_RUNTIME_DIR", display.folder.path(""));
    let mut weston = display.command("weston");
    weston.args(flags.split(' ')).envs([sockets.clone()]).stderr(Stdio::null());
    let Ok(mut weston) = weston.spawn() else { return leave_out("Weston") };
    while !display.folder.path("wayland").exists() {
        assert!(weston.try_wait().unwrap().is_none(), "Weston has ended");
        std::thread::sleep(Duration::from_millis(50));
    }
    let mut demo = display.demo("--bubbles 100k --from 2.5 --hide stats");
    demo.env_remove("DISPLAY").env("WAYLAND_DISPLAY", "wayland").envs([sockets]).envs([AS_A_GPU]);
    let mut demo = demo.spawn().unwrap();
    display.wait_until(&mut demo, shows_aqua);
    display.xdotool("key Escape");
    display.report(demo);
    signal(&weston, "TERM");
    weston.wait().unwrap();
}

#[test]
fn a_driver_that_cannot_antialias_draws_without_and_says_so() {
    let folder = Folder::with("scene.toml", bubble("a", [0.0, 0.0, -10.0], "radius = 3") + EYE);
    let flags = format!("--time 0.1 {BARE} --out a.png");
    let Some(ended) = render_in(&folder, &flags, &[("GALLIUM_DRIVER", "softpipe")]) else {
        return leave_out("OpenGL through EGL");
    };
    ended.fails(0, &["cannot antialias"]);
    assert!((2800..2950).contains(&Picture::read(&folder.path("a.png")).lit().len()));
}

#[test]
fn a_driver_with_no_instancing_is_refused_once() {
    let folder = Folder::with("scene.toml", EYE);
    let settings = [("MESA_GL_VERSION_OVERRIDE", "2.1")];
    let Some(ended) = render_in(&folder, "--time 0 --out a.png", &settings) else {
        return leave_out("OpenGL through EGL");
    };
    assert_eq!(ended.err.lines().count(), 1);
    ended.fails(1, &["needs instancing", "2.1"]);
}

#[test]
fn keys_work_by_their_place_on_french_and_russian_keyboards() {
    // X11's codes for the keys that are 6 and V on a US keyboard.
    for layout in ["us", "fr", "ru"] {
        let display = display!();
        let Ok(set) = display.command("setxkbmap").arg(layout).output() else {
            return leave_out("setxkbmap");
        };
        Ended::from(set).ok();
        let mut demo = display.start("--bubbles 0 --from 0 --hide dome");
        display.wait_for_a_frame(&mut demo);
        display.xdotool("key 15 55 Escape");
        let report = display.report(demo);
        assert_eq!((&report["cameras"], &report["view"]), (&4.into(), &"fixed".into()), "{layout}");
    }
}

#[test]
fn a_click_on_the_list_of_keys_gives_that_command() {
    let display = display!();
    display.folder.write("empty.toml", "");
    let mut demo = display.start("empty.toml --hide dome");
    display.wait_for_a_frame(&mut demo);
    // The second hint opens the list, whose first row is "next view".
    display.xdotool("search --name Wakeline mousemove --window %1 150 30 click 1");
    display.wait_until(&mut demo, |shown| shown.lit().iter().any(|(_, y)| (50..120).contains(y)));
    display.xdotool("search --name Wakeline mousemove --window %1 40 52 click 1");
    display.xdotool("key Escape");
    assert_eq!(display.report(demo)["view"], "chase");
}

#[test]
fn the_window_and_its_text_are_doubled_on_a_screen_at_200_percent() {
    let display = display!();
    let mut xprop = display.command("xprop");
    xprop.args("-root -format RESOURCE_MANAGER 8s -set RESOURCE_MANAGER Xft.dpi:192".split(' '));
    let Ok(set) = xprop.output() else { return leave_out("xprop") };
    Ended::from(set).ok();
    display.folder.write("empty.toml", "");
    // In a window under 360 points wide, the text would be made smaller to fit.
    let flags = "demo empty.toml --size 380x200 --json out.json".split(' ');
    let mut demo = display.command(PROGRAM).args(flags).spawn().unwrap();
    // The first panel's margin is 6 points.
    display.wait_until(&mut demo, |shown| {
        shown.width == 760 && shown.light(11, 20) > shown.light(12, 20) + 50
    });
    display.xdotool("key Escape");
    assert_eq!(display.report(demo)["size"], serde_json::json!([760, 400]));
}
