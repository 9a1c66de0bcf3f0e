//! The keys of a scene file with their meanings, for an editor to offer.
//!
//! Most come from the `settings!` tables that read them. Those that the reader handles by hand are
//! described here, and a test holds each table's list against what the reader accepts.

use crate::definition::{Body, Camera, Emitter, Field, Submarine, Torpedo, Water};
use crate::scene::plan::Scene;

/// A key of a scene file. See [`Scene::keys`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SceneKey {
    /// The table that it goes in: empty for the top level, or such as `emitter` or `terrain.noise`. A
    /// nested table is given by its own key and its parent's, or by its own alone where the parent makes no
    /// difference, as for `trail`.
    pub table: &'static str,
    /// The key.
    pub name: &'static str,
    /// What it means, with its unit and default, in Markdown.
    pub meaning: &'static str,
}

type Keys = &'static [(&'static str, &'static str)];

const TOP: Keys = &[
    ("format", "The version of this file's format. Default 1."),
    ("seed", "The source of all randomness. Default 0."),
    ("max_bubbles", "The most bubbles alive at once. Default: no cap."),
    ("when_full", "`drop` or `replace_oldest`. Default: drop."),
    ("water", "A table: the current, the turbulence, the surface and the seabed."),
    ("terrain", "A table: the ground, from heights, an image or noise."),
    ("hold", "A table: counts of bubbles, torpedoes and cameras to hold."),
    ("body", "Tables of things that move at a constant velocity: mounts, targets and solids."),
    ("submarine", "Tables of submarines."),
    ("torpedo", "Tables of torpedoes that are in flight from the start."),
    ("emitter", "Tables of sources of bubbles."),
    ("camera", "Tables of cameras."),
    ("field", "Tables of local flows."),
    ("action", "Tables of things that happen at a time."),
    ("effect", "Tables of effects, which are played by name."),
];

const HOLD: Keys = &[
    ("bubbles", "The count of bubbles to keep alive. Every rate is scaled to meet it."),
    ("torpedoes", "The count of torpedoes to keep in flight."),
    ("cameras", "The count of cameras."),
];

const TERRAIN: Keys = &[
    ("position", "Its middle, at height 0, in metres. Default 0."),
    ("size", "The metres along X and Z, from the first sample to the last."),
    ("heights", "Rows of heights in metres, from −Z to +Z, each from −X to +X."),
    ("image", "A greyscale PNG beside the scene file, whose top row is at −Z."),
    (
        "height",
        "The metres that white in the image, or the top of the noise, stands for. Default 10.",
    ),
    ("noise", "A table: hills that the scene's seed picks."),
];

const NOISE: Keys = &[
    ("wavelength", "About how far apart the hills are, in metres. Default 60."),
    ("samples", "The samples along the longer side. Default: 16 to a wavelength."),
    ("canyon", "A table: a winding canyon along Z."),
];

const CANYON: Keys = &[
    ("width", "The metres across its floor. Default 60."),
    ("bend", "How far it swings to each side, in metres. Default 40."),
    ("period", "The metres along Z after which it repeats. Default 400."),
];

const GROUP: Keys = &[
    ("name", "Unique in the file. Its copies are `name#1`, `name#2` and so on."),
    ("count", "How many copies there are. Default 1."),
];

const ON: Keys = &[("on", "The name of what it rides on.")];
const TARGET: Keys = &[("target", "The name of what it follows.")];
const POSITION: Keys = &[("position", "Where it is, in metres. Default 0.")];
const OFFSET: Keys = &[("offset", "Where it is on the hull, in metres. Default 0.")];

const FACING: Keys = &[
    ("forward", "The way that it points. Default (0, 0, −1)."),
    ("up", "The way that its top points. Default (0, 1, 0)."),
];

const PLACEMENT: Keys = &[
    ("spacing", "The metres from each copy to the next. Default 0."),
    ("scatter", "Each copy moves at random by up to this many metres on each axis. Default 0."),
    ("heading_spread", "Each copy turns about Y at random by up to this many radians. Default 0."),
];

const SOLID: Keys =
    &[("solid", "A table with its shape: `sphere`, `capsule` or `box`. Default: none.")];

const SHAPES: Keys = &[
    ("sphere", "Its radius, in metres."),
    ("capsule", "Its radius, and the metres between the centres of its ends."),
    ("box", "Its half extents, in metres."),
];

const SUBMARINE: Keys = &[
    ("pilot", "`none`, `auto`, or `player` for the demo's keys. Default: none."),
    ("hardpoints", "A list of tables: where its torpedoes hang. Default: two."),
    ("torpedo", "A table: the torpedo that it fires."),
    ("wake", "A table of emitter keys. Default: 300 bubbles a second at cruise speed."),
];

const WARHEAD: Keys = &[
    ("explosion", "The name of an effect, or a table of emitter keys for the bubbles of a hit."),
    ("trail", "A table of emitter keys. Default: 200 bubbles a second."),
];

const SALVO: Keys = &[
    ("velocity", "The velocity that it starts with, in m/s. Default 0."),
    ("age", "The seconds of its life that have already passed. Default 0."),
    (
        "sight_offset",
        "The metres from the torpedo to its sighting line, in its own frame. Default 0.",
    ),
    ("replace", "Whether each that ends is launched again. Default false."),
];

const EMITTER: Keys = &[
    ("size", "The half extents of its `shape` in metres: one number, or three. Default 1."),
    (
        "wrap",
        "The half extents in metres of a box round its parent that its bubbles stay in. Default: none.",
    ),
    ("children", "A table of emitter keys: the bubbles that each of its own breaks into."),
];

const CHILDREN: Keys = &[("count", "The children of each bubble, up to 1,000. Default 1.")];

const EFFECT: Keys = &[
    ("name", "What it is played by. It hides a built-in effect of that name."),
    ("emitters", "A list of tables of emitter keys."),
    ("fields", "A list of tables of field keys."),
    ("jolt", "How hard it shakes cameras. A hit is 1. Default 0."),
];

const TIMING: Keys = &[
    ("start", "The seconds from the effect's start until it comes on. Default 0."),
    ("duration", "The seconds for which it stays on. Default: until the effect is stopped."),
];

const ACTION: Keys = &[
    ("at", "When it happens, in seconds."),
    (
        "do",
        "`fire`, `steer`, `teleport`, `despawn`, `set_rate`, `burst`, `play`, `set_field`, `reset`, `set_camera`, `blend`, `set_orbit`, `retarget` or `shift_origin`.",
    ),
    ("on", "The name of what it acts on."),
    ("target", "For `fire`, `retarget` and `set_camera`: the name of what to follow."),
    ("pitch", "For `steer`, the stick from −1 to 1. For `set_orbit`, radians."),
    ("yaw", "For `steer`, the stick from −1 to 1. For `set_orbit`, radians."),
    ("roll", "For `steer`: the stick from −1 to 1."),
    ("throttle", "For `steer`: from −1 to 1."),
    ("speed", "For the `teleport` of a submarine: its new speed, in m/s."),
    ("rate", "For `set_rate`: births a second."),
    ("count", "For `burst`: how many bubbles."),
    ("effect", "For `play`: the effect's name."),
    ("strength", "For `set_field`: in the unit of the field's kind."),
    ("view", "For `set_camera`: the new view."),
    ("follow", "For `set_camera`: the new follow law."),
    ("fov_degrees", "For `set_camera`: the vertical field of view, in degrees."),
    ("to", "For `blend`: the name of the camera to show."),
    ("over", "For `blend`: the seconds that it takes. Default 2."),
    ("range", "For `set_orbit`: in metres."),
    ("by", "For `shift_origin`: the metres that are subtracted from every position."),
];

const TABLES: &[(&str, &[Keys])] = &[
    ("", &[TOP]),
    ("water", &[Water::KEYS]),
    ("hold", &[HOLD]),
    ("terrain", &[TERRAIN]),
    ("terrain.noise", &[NOISE]),
    ("noise.canyon", &[CANYON]),
    ("body", &[GROUP, ON, POSITION, FACING, PLACEMENT, Body::KEYS, SOLID]),
    ("solid", &[SHAPES]),
    ("submarine", &[GROUP, POSITION, FACING, PLACEMENT, Submarine::KEYS, SOLID, SUBMARINE]),
    ("submarine.hardpoints", &[OFFSET, FACING]),
    ("submarine.torpedo", &[Torpedo::KEYS, WARHEAD]),
    ("submarine.wake", &[Emitter::KEYS, EMITTER]),
    ("torpedo", &[GROUP, TARGET, POSITION, FACING, PLACEMENT, SALVO, Torpedo::KEYS, WARHEAD]),
    ("trail", &[Emitter::KEYS, EMITTER]),
    ("explosion", &[Emitter::KEYS, EMITTER]),
    ("emitter", &[GROUP, ON, Emitter::KEYS, EMITTER]),
    ("children", &[CHILDREN, Emitter::KEYS, EMITTER]),
    ("camera", &[GROUP, TARGET, POSITION, FACING, Camera::KEYS]),
    ("field", &[GROUP, ON, Field::KEYS]),
    ("action", &[ACTION, POSITION, FACING]),
    ("effect", &[EFFECT]),
    ("effect.emitters", &[Emitter::KEYS, EMITTER]),
    ("effect.fields", &[TIMING, Field::KEYS]),
];

impl Scene {
    /// Every key of a scene file, with its meaning: for completion and help in an editor.
    ///
    /// ```
    /// let mut keys = wakeline::Scene::keys();
    /// let rate = keys.find(|key| (key.table, key.name) == ("emitter", "rate")).unwrap();
    /// assert_eq!(rate.meaning, "Births a second.");
    /// ```
    pub fn keys() -> impl Iterator<Item = SceneKey> {
        TABLES.iter().flat_map(|&(table, lists)| {
            let keys = lists.iter().copied().flatten();
            keys.map(move |&(name, meaning)| SceneKey { table, name, meaning: meaning.trim() })
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// The keys that the reader lists when it refuses an unknown one in a table.
    fn accepted(header: &str) -> BTreeSet<String> {
        let error = Scene::parse(format!("{header}\nqqqqqqqq = 1")).unwrap_err().to_string();
        let (_, keys) = error.split_once("the keys are ").unwrap_or_else(|| panic!("{error}"));
        keys.split(", ").map(str::to_owned).collect()
    }

    #[test]
    fn each_table_lists_just_the_keys_that_are_read_and_explains_each() {
        let verbs = ACTION[1].1.split('`').skip(1).step_by(2);
        let of_actions: BTreeSet<String> =
            verbs.flat_map(|verb| accepted(&format!("[action]\ndo = '{verb}'"))).collect();
        for &(table, _) in TABLES {
            let read = match table {
                "" => accepted(""),
                "action" => of_actions.clone(),
                "terrain.noise" => accepted("[terrain]\nsize = [9, 9]\n[terrain.noise]"),
                "noise.canyon" => accepted("[terrain]\nsize = [9, 9]\n[terrain.noise.canyon]"),
                "solid" => accepted("[body.solid]"),
                "trail" | "explosion" => accepted(&format!("[torpedo.{table}]")),
                "children" => accepted("[emitter.children]"),
                _ => accepted(&format!("[{table}]")),
            };
            let listed = Scene::keys().filter(|key| key.table == table);
            assert_eq!(listed.map(|key| key.name.to_owned()).collect::<BTreeSet<_>>(), read);
        }
        assert!(Scene::keys().all(|key| key.meaning.ends_with('.')));
    }
}
