//! The most that a simulation accepts. Anything more is refused with an error that names it.

/// Bubbles alive at once.
pub const MAX_BUBBLES: usize = 200_000_000;
/// Torpedoes in flight at once.
pub const MAX_TORPEDOES: usize = 5_000_000;
/// Cameras at once.
pub const MAX_CAMERAS: usize = 5_000_000;
/// Other entities: bodies, emitters, fields, submarines and their parts. Torpedo trails are not counted.
pub const MAX_OTHER_ENTITIES: usize = 5_000_000;
/// Jolts that cameras can feel at once; each lasts a second. Further hits shake nothing.
pub const MAX_JOLTS: usize = 65_536;
/// The keys of one curve.
pub const MAX_CURVE_KEYS: usize = 8;
/// The children of one bubble.
pub const MAX_CHILDREN: usize = 1000;
/// The emitters of one effect, and likewise its fields.
pub const MAX_EFFECT_PARTS: usize = 64;
/// The effects in a library.
pub const MAX_EFFECTS: usize = 10_000;
/// The name of an effect, in bytes.
pub const MAX_NAME_BYTES: usize = 256;
/// Effects that are playing, with those stopped in the last [`ROLLBACK_SECONDS`]. Further hits play none.
pub const MAX_PLAYS: usize = 250_000;
/// How far back a replay can tell what has been shown. Before that it takes everything to have been.
pub const ROLLBACK_SECONDS: f64 = 5.0;
/// The effects, emitters, bursts, hits and jolts that are remembered from those seconds.
pub const ROLLBACK_CALLS: usize = 16_384;
/// The samples along each side of a terrain.
pub const MAX_TERRAIN_SIDE: usize = 4097;
/// The casts or overlaps in one batch.
pub const MAX_QUERIES: usize = 10_000_000;
/// The size of a scene file, in bytes.
pub const MAX_SCENE_BYTES: usize = 16 << 20;
/// The size of the image file of a terrain, in bytes.
pub const MAX_IMAGE_BYTES: usize = 160 << 20;
/// The longest step, in seconds.
pub const MAX_STEP: f64 = 60.0;

/// Coordinates and sizes, in metres.
pub(crate) const MAX_DISTANCE: f32 = 1e9;
/// Speeds, accelerations and damping, in their SI units.
pub(crate) const MAX_SPEED: f32 = 1e6;
/// Lifetimes and delays, in seconds.
pub(crate) const MAX_DURATION: f32 = 1e6;
/// Turn rates, in radians a second.
pub(crate) const MAX_TURN_RATE: f32 = 1e3;
/// A target's signature.
pub(crate) const MAX_SIGNATURE: f32 = 1e6;
/// Births a second from one emitter.
pub(crate) const MAX_RATE: f32 = 1e9;
/// A jolt, in hits.
pub(crate) const MAX_JOLT_STRENGTH: f32 = 1000.0;
/// The most that a counter in a saved run may have reached. No run gets there, and none overflows from there.
#[cfg(feature = "save")]
pub(crate) const MAX_SAVED_COUNT: u64 = 1 << 60;
