//! What the overlay says: one line of figures, a hint, notices, and the sheet that is open.

use super::controls::keys::{self, Command};
use super::flight::{Flight, Sheet};
use super::frames::{self, Frames};
use super::tuning::search::Search;
use crate::console::{self, grouped};
use crate::screen::{self, Framing, Layer, Overlay, PARTS, Screen};

const NOTICE_SECONDS: u64 = 3;
/// The columns of a key's name in the list.
const KEY_COLUMNS: usize = 5;

/// The frame loop's own part of the figures.
pub struct Figures<'a> {
    pub frames: &'a Frames,
    pub times_gpu: bool,
    pub has_auto_budget: bool,
}

fn is_shown(flight: &Flight) -> bool {
    !flight.args.view.hide.contains(&Layer::Stats)
}

/// Whether the sheet that is open would lie over the HUD.
pub fn hide_the_hud(flight: &Flight, screen: &Screen, size: (u32, u32)) -> bool {
    is_shown(flight)
        && flight.sheet != Sheet::None
        && (flight.is_by_touch || screen::sheet_reaches_hud(size, screen.pixel_density))
}

/// The overlay, and the command of each of its hints and then of each of its keys.
pub fn overlay(
    flight: &Flight,
    screen: &Screen,
    framing: &Framing,
    figures: &Figures<'_>,
    search: Option<&Search>,
) -> (Overlay, Vec<Option<Command>>) {
    let mut overlay = Overlay { error: flight.error.clone(), ..Overlay::default() };
    if !is_shown(flight) {
        return (overlay, Vec::new());
    }
    let applies = |command| flight.can_run(command);
    let mut rows = keys::hints(flight.is_by_touch, applies);
    overlay.is_by_touch = flight.is_by_touch;
    overlay.headline = Some(headline(flight, screen, figures.frames));
    overlay.hints = rows.iter().map(|row| row.text(0)).collect();
    overlay.notices = notices(flight, search);
    match flight.sheet {
        Sheet::None => {}
        Sheet::Keys => {
            let list = keys::list(flight.is_by_touch, applies);
            overlay.keys = list.iter().map(|row| row.text(KEY_COLUMNS)).collect();
            rows.extend(list);
        }
        Sheet::Figures => {
            let split = figures.frames.recent_mean();
            overlay.lines = details(flight, screen, framing, figures);
            overlay.split = std::array::from_fn(|part| {
                Some(split[part]).filter(|_| figures.times_gpu || PARTS[part].0 != "gpu")
            });
            overlay.history = figures.frames.recent.iter().copied().collect();
        }
    }
    (overlay, rows.iter().map(|row| row.command).collect())
}

/// The bubbles, unless the scene is about something else, and the frame rate.
fn headline(flight: &Flight, screen: &Screen, frames: &Frames) -> String {
    let stats = flight.stage.sim().stats();
    let frame_ms = frames::whole(&frames.recent_mean());
    let rate = if frame_ms > 0.0 { 1000.0 / frame_ms } else { 0.0 };
    let counts = if stats.bubbles.alive >= stats.torpedoes.max(stats.cameras) {
        format!(
            "{} bubbles, {} drawn",
            grouped(stats.bubbles.alive),
            grouped(screen.packed.written)
        )
    } else if stats.torpedoes > stats.cameras {
        console::counted(stats.torpedoes, "torpedo")
    } else {
        console::counted(stats.cameras, "camera")
    };
    format!("{counts}, {rate:.0} fps")
}

fn notices(flight: &Flight, search: Option<&Search>) -> Vec<String> {
    let notice =
        flight.notice.as_ref().filter(|(_, since)| since.elapsed().as_secs() < NOTICE_SECONDS);
    let is_watching = flight.is_watching() && flight.ride.is_none();
    let notices = [
        cfg!(debug_assertions).then(|| "debug build: these timings mislead".to_owned()),
        search.filter(|_| flight.args.find_max).map(Search::text),
        is_watching.then(|| "watching: this camera does not follow your boat".to_owned()),
        flight.is_paused.then(|| "paused".to_owned()),
        notice.map(|(notice, _)| notice.clone()),
    ];
    notices.into_iter().flatten().collect()
}

fn details(
    flight: &Flight,
    screen: &Screen,
    framing: &Framing,
    figures: &Figures<'_>,
) -> Vec<String> {
    let mut lines = screen.describe(flight.stage.sim(), flight.pool.current_num_threads());
    let scene: String = console::escaped(&flight.scene.name).chars().take(24).collect();
    let camera = flight.camera_name.as_ref().map_or("", |(_, name)| name);
    lines.push(format!("scene {scene}   camera {camera}"));
    let (view, follow) = flight.view_and_law();
    let spring = if follow == "rigid" { " (spring off)" } else { "" };
    lines.push(format!("view {view}   follow {follow}{spring}"));
    let budget = flight.look.budget.map_or("off".to_owned(), grouped);
    let chooser = if figures.has_auto_budget { " (auto)" } else { "" };
    lines.push(format!("draw budget {budget}{chooser}"));
    if screen.packed.written < screen.packed.in_view {
        lines.push(format!("thinned from about {} in view", grouped(screen.packed.in_view)));
    }
    if screen.antialiasing_warning(&framing.shot).is_some() {
        lines.push("this driver cannot antialias".to_owned());
    }
    if flight.clock.lost > 0.0 {
        lines.push(format!("{:.2} s lost to long frames", flight.clock.lost));
    }
    lines.push(format!("frame    {:7.2} ms", frames::whole(&figures.frames.recent_mean())));
    lines
}
