//! The choices and curves that describe an emitter's bubbles.

use std::sync::Arc;

use super::choice::choices;
use super::settings::{Numbers, between};
use crate::error::{Error, Result, check_range, require};
use crate::limits::MAX_CURVE_KEYS;

choices! {
    /// Where an emitter's bubbles are born: evenly over a length, an area or a volume about its offset.
    /// Its `size` gives the half extents, along its parent's axes.
    #[derive(Default)]
    pub enum Shape {
        /// All at the offset.
        #[default]
        Point = "point",
        /// Along X.
        Line = "line",
        /// Throughout a box.
        Box = "box",
        /// On a circle or an ellipse in the XZ plane.
        Ring = "ring",
        /// Within a circle or an ellipse in the XZ plane.
        Disc = "disc",
        /// On the skin of a sphere or an ellipsoid.
        Sphere = "sphere",
        /// Within a sphere or an ellipsoid.
        Ball = "ball",
    }

    /// What lifts a bubble.
    #[derive(Default)]
    pub enum Rise {
        /// The emitter's `acceleration`.
        #[default]
        Given = "given",
        /// Whatever brings it, through its damping, to the speed at which a real bubble of its radius at
        /// birth rises: 5.5 cm/s at 0.25 mm, about 24 from 1.2 to 5 mm, and 70 at 50 mm.
        Physical = "physical",
    }

    /// What a renderer draws for a bubble.
    #[derive(Default)]
    pub enum BubbleLook {
        /// A shell with a glint.
        #[default]
        Bubble = "bubble",
        /// A soft blob, for sand and ink.
        Puff = "puff",
        /// A plain dot.
        Mote = "mote",
        /// A thin streak along its motion.
        Spark = "spark",
    }

    /// What a bubble does where it meets a [`Solid`](crate::Solid) or the [`Terrain`](crate::Terrain).
    #[derive(Default)]
    pub enum Contact {
        /// It loses the part of its velocity that leads inward.
        #[default]
        Slide = "slide",
        /// That part is reversed, times the emitter's `bounce`.
        Bounce = "bounce",
        /// It ends.
        Pop = "pop",
        /// It goes through.
        Pass = "pass",
        /// It stays where it touched, and moves with that solid. If the solid goes or jumps, it is let go.
        Stick = "stick",
    }
}

/// A value at a fraction of a bubble's life.
pub(crate) type Key<T> = (f32, T);
type Keys<T> = Arc<Vec<Key<T>>>;

/// The rule for a curve whose values are from 0 to `high`.
pub(super) fn curve<T: Numbers<Number = f32>>(
    high: f32,
) -> impl Fn(&'static str, &Option<Keys<T>>) -> Result<()> {
    move |name, keys| {
        let Some(keys) = keys else { return Ok(()) };
        if !(1..=MAX_CURVE_KEYS).contains(&keys.len()) {
            let problem = format!("must have from 1 to {MAX_CURVE_KEYS} keys, not {}", keys.len());
            return Err(Error::Invalid { field: name, problem });
        }
        for (fraction, value) in keys.iter() {
            check_range(name, *fraction, 0.0, 1.0)?;
            between(0.0, high)(name, value)?;
        }
        let is_in_order = keys.is_sorted_by_key(|(fraction, _)| fraction);
        require(is_in_order, name, "must have its keys in order, from birth at 0 to death at 1")
    }
}
