//! Values that are linear between keys, and flat outside them.

use crate::lanes::Float;
use crate::limits::MAX_CURVE_KEYS;

/// From one key to the next, for `N` channels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Segment<const N: usize> {
    start: f32,
    per_width: f32,
    from: [f32; N],
    change: [f32; N],
}

impl<const N: usize> Segment<N> {
    pub const fn between((start, from): (f32, [f32; N]), (end, to): (f32, [f32; N])) -> Self {
        let mut change = to;
        let mut channel = 0;
        while channel < N {
            change[channel] -= from[channel];
            channel += 1;
        }
        Self { start, per_width: 1.0 / (end - start).max(1e-30), from, change }
    }

    #[inline(always)]
    fn at<F: Float>(&self, place: F) -> [F; N] {
        let fraction = ((place - self.start) * self.per_width).within(0.0, 1.0);
        let mut value = [fraction; N];
        for (channel, level) in value.iter_mut().enumerate() {
            *level = fraction * self.change[channel] + self.from[channel];
        }
        value
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Curve<const N: usize> {
    segments: [Segment<N>; MAX_CURVE_KEYS - 1],
    len: usize,
}

impl<const N: usize> Curve<N> {
    /// The curve through `keys`, which are in order and not empty.
    pub fn through<T: Copy>(keys: &[(f32, T)], channels: impl Fn(T) -> [f32; N]) -> Self {
        let key = |index: usize| {
            let (place, value) = keys[index.min(keys.len() - 1)];
            (place, channels(value))
        };
        let segments = std::array::from_fn(|index| Segment::between(key(index), key(index + 1)));
        Self { segments, len: (keys.len() - 1).max(1) }
    }

    pub fn segments(&self) -> Segments<'_, N> {
        Segments(&self.segments[..self.len])
    }
}

/// Consecutive segments, at least one. Each costs a few operations for every lane, so a kernel takes
/// just those that its lanes can fall in.
#[derive(Clone, Copy)]
pub(crate) struct Segments<'a, const N: usize>(pub &'a [Segment<N>]);

impl<const N: usize> Segments<'_, N> {
    /// The part that gives the same values from `low` to `high`.
    #[inline(always)]
    pub fn within(self, low: f32, high: f32) -> Self {
        let holding =
            |place: f32| self.0[1..].iter().take_while(|next| next.start <= place).count();
        Self(&self.0[holding(low)..=holding(high.max(low))])
    }

    #[inline(always)]
    pub fn at<F: Float>(self, place: F) -> [F; N] {
        let mut value = self.0[0].at(place);
        for segment in &self.0[1..] {
            let is_earlier = place.below(segment.start);
            let later = segment.at(place);
            for channel in 0..N {
                value[channel] = value[channel].when(is_earlier, later[channel]);
            }
        }
        value
    }
}

impl Segments<'_, 1> {
    /// The least and the greatest value from `low` to `high`.
    pub fn extremes(self, low: f32, high: f32) -> [f32; 2] {
        let corners = self.0.iter().map(|segment| segment.start.max(low).min(high));
        let values = corners.chain([low, high]).map(|place| self.at(place)[0]);
        values
            .fold([f32::MAX, f32::MIN], |[least, most], value| [least.min(value), most.max(value)])
    }
}
