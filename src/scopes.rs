//! Scopes for a game's own profiler, through the `profiling` crate. Without the feature of that
//! name, they compile to nothing.

/// Runs `work` in a scope called `name`.
#[cfg(feature = "profiling")]
#[inline]
pub(crate) fn scoped<R>(name: &'static str, work: impl FnOnce() -> R) -> R {
    let mut work = Some(work);
    let mut result = None;
    enter(name, &mut || result = work.take().map(|work| work()));
    result.expect("`enter` runs its work once")
}

#[cfg(not(feature = "profiling"))]
#[inline(always)]
pub(crate) fn scoped<R>(_: &'static str, work: impl FnOnce() -> R) -> R {
    work()
}

/// Each name needs a line of its own, with a literal: puffin remembers the first name that it sees
/// at a place in the code, and `tracing` takes nothing but a constant. A name that is not listed
/// still shows, as the text of a scope called `wakeline`.
#[cfg(feature = "profiling")]
fn enter(name: &'static str, work: &mut dyn FnMut()) {
    macro_rules! scopes {
        ($($known:tt)*) => {
            match name {
                $($known => {
                    profiling::scope!($known);
                    work();
                })*
                _ => {
                    profiling::scope!("wakeline", name);
                    work();
                }
            }
        };
    }
    scopes!(
        "step" "pack" "upkeep" "deaths" "bubbles" "births" "emitters" "fields" "solids" "bodies" "submarines"
        "torpedoes" "seekers" "attachments" "hits" "cameras" "cull" "thin" "light" "sort" "shade"
    );
}
