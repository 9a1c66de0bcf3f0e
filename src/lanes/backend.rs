//! Choosing a back end, and running a kernel on it.

use std::fmt;

/// The instruction set that the kernels run on. All of them give the same results, bit for bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Simd {
    /// The widest that this CPU has.
    #[default]
    Auto,
    /// Plain `f32`.
    Scalar,
    /// Four lanes through the `wide` crate, on every target.
    Wide,
    /// Eight lanes on x86.
    Avx2,
    /// Sixteen lanes on x86, from Ice Lake and Zen 4 on.
    Avx512,
}

impl Simd {
    /// The back ends that this CPU has, narrowest first. [`Simd::Auto`] is not among them.
    pub fn available() -> impl Iterator<Item = Simd> {
        [Self::Scalar, Self::Wide, Self::Avx2, Self::Avx512]
            .into_iter()
            .filter(|&simd| Backend::detect(simd).is_some())
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Auto => "auto",
            Self::Scalar => "scalar",
            Self::Wide => "wide",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        })
    }
}

/// A back end that the CPU is known to have.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Backend {
    Scalar,
    Wide,
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    Avx2(fearless_simd::x86::Avx2),
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    Avx512(fearless_simd::x86::Avx512),
}

impl Backend {
    pub fn widest() -> Self {
        Self::detect(Simd::Avx512).or_else(|| Self::detect(Simd::Avx2)).unwrap_or(Self::Wide)
    }

    pub fn detect(simd: Simd) -> Option<Self> {
        match simd {
            Simd::Auto => Some(Self::widest()),
            Simd::Scalar => Some(Self::Scalar),
            Simd::Wide => Some(Self::Wide),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Simd::Avx2 => fearless_simd::Level::new().as_avx2().map(Self::Avx2),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Simd::Avx512 => fearless_simd::Level::new().as_avx512().map(Self::Avx512),
            #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
            Simd::Avx2 | Simd::Avx512 => None,
        }
    }

    pub fn simd(self) -> Simd {
        match self {
            Self::Scalar => Simd::Scalar,
            Self::Wide => Simd::Wide,
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx2(_) => Simd::Avx2,
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx512(_) => Simd::Avx512,
        }
    }
}

/// Compiles `$kernel` once for each back end, with `$lanes` bound to it, and runs the chosen one.
///
/// Use it inside a rayon task, not around one: the instruction set does not cross a closure that
/// is not inlined.
macro_rules! dispatch {
    ($backend:expr, $lanes:ident => $kernel:expr) => {
        match $backend {
            $crate::lanes::Backend::Scalar => {
                let $lanes = $crate::lanes::Scalar;
                $crate::lanes::apart!($lanes, $kernel)
            }
            $crate::lanes::Backend::Wide => {
                let $lanes = $crate::lanes::Portable;
                $crate::lanes::apart!($lanes, $kernel)
            }
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            $crate::lanes::Backend::Avx2($lanes) => $crate::lanes::apart!($lanes, $kernel),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            $crate::lanes::Backend::Avx512($lanes) => $crate::lanes::apart!($lanes, $kernel),
        }
    };
}

/// Runs a large stage of a kernel as a function of its own, with the same instruction set.
///
/// An unoptimised build gives every temporary of inlined code its own place on the stack. One whole
/// kernel would fill a thread's 2 MiB in a user's debug build. A stage is also compiled only once.
macro_rules! apart {
    ($lanes:ident, $stage:expr) => {
        $crate::lanes::Lanes::apart(
            $lanes,
            #[inline(always)]
            || $stage,
        )
    };
}
pub(crate) use {apart, dispatch};
