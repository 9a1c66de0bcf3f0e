//! What the property tests share.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` widen the search.
pub fn config() -> ProptestConfig {
    let config = ProptestConfig { failure_persistence: None, ..Default::default() };
    ProptestConfig {
        rng_seed: if config.rng_seed == RngSeed::Random {
            RngSeed::Fixed(1)
        } else {
            config.rng_seed
        },
        ..config
    }
}

pub fn number() -> impl Strategy<Value = f32> {
    let odd = [
        0.0,
        -0.0,
        1.0,
        1e-40,
        1e-20,
        1e-6,
        1e3,
        1e6,
        -1e6,
        1e9,
        f32::MAX,
        f32::INFINITY,
        f32::NAN,
    ];
    prop_oneof![6 => 0.0_f32..3.0, 2 => -30.0_f32..30.0, 1 => proptest::sample::select(odd.to_vec())]
}
