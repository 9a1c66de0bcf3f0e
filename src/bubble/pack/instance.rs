//! What packing writes for each bubble.

use bytemuck::{Pod, Zeroable};

/// One bubble as a renderer wants it: 20 bytes, ready for a vertex buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct BubbleInstance {
    /// In metres.
    pub position: [f32; 3],
    /// In metres.
    pub radius: f32,
    /// Red, green, blue and alpha, with the fade in the alpha. Not premultiplied.
    pub color: [u8; 4],
}

/// A [`BubbleInstance`] with its velocity and glow after it: 36 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct RichBubbleInstance {
    /// In metres.
    pub position: [f32; 3],
    /// In metres.
    pub radius: f32,
    /// Red, green, blue and alpha, with the fade in the alpha. Not premultiplied.
    pub color: [u8; 4],
    /// In m/s, for stretching a bubble along its motion, or for motion vectors.
    pub velocity: [f32; 3],
    /// The share of its light that is added to the picture instead of covering it, 0 to 1.
    pub glow: f32,
}

/// What bubbles can be packed as: [`BubbleInstance`] or [`RichBubbleInstance`]. It is sealed.
pub trait Instance: Pod + Send + sealed::Sealed {}

impl Instance for BubbleInstance {}
impl Instance for RichBubbleInstance {}

/// An instance type as a run-time value, so that the kernels are compiled once, in this crate.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Plain,
    Rich,
}

impl Layout {
    pub(crate) fn of<I: Instance>() -> Self {
        I::LAYOUT
    }

    pub(crate) const fn words(self) -> usize {
        match self {
            Self::Plain => size_of::<BubbleInstance>() / 4,
            Self::Rich => size_of::<RichBubbleInstance>() / 4,
        }
    }
}

mod sealed {
    use super::Layout;

    pub trait Sealed {
        const LAYOUT: Layout;
    }

    impl Sealed for super::BubbleInstance {
        const LAYOUT: Layout = Layout::Plain;
    }

    impl Sealed for super::RichBubbleInstance {
        const LAYOUT: Layout = Layout::Rich;
    }
}
