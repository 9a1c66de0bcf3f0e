//! Any saved run is refused, or opens, can be saved again, and steps.

#![no_main]

use std::ops::Range;

use wakeline::{Sim, Stage};

const HEADER_BYTES: usize = 28;

/// With the length and the CRC that its body needs, since no mutation would find them by chance.
fn sealed(contents: &[u8]) -> Option<Vec<u8>> {
    let (header, body) = contents.split_at_checked(HEADER_BYTES)?;
    let (length, crc) = ((body.len() as u64).to_le_bytes(), crc32fast::hash(body).to_le_bytes());
    Some([&header[..16], &length, &crc, body].concat())
}

/// Where the values of each field are, as far as the list can be read.
fn fields(contents: &[u8]) -> Vec<Range<usize>> {
    let (mut fields, mut rest) = (Vec::new(), contents.get(HEADER_BYTES..).unwrap_or_default());
    while let Ok(((_path, values), after)) = postcard::take_from_bytes::<(&str, &[u8])>(rest) {
        let end = contents.len() - after.len();
        fields.extend((values.len() >= 4).then_some(end - values.len()..end));
        rest = after;
    }
    fields
}

libfuzzer_sys::fuzz_target!(|contents: &[u8]| {
    let contents = sealed(contents).unwrap_or_else(|| contents.to_vec());
    if let Ok(mut stage) = Stage::resume(Sim::new(), &contents) {
        stage.sim().checksum();
        stage.save().expect("what was opened can be saved");
        if [0.02, 0.3].into_iter().all(|seconds| stage.step(seconds).is_ok()) {
            let _ = stage.sim().pack_all_bubbles(&mut Vec::new());
        }
    }
});

// Most of libFuzzer's own changes move bytes, and so only break the list of fields. These keep it whole.
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let field = random.choice(fields(&data[..size])).filter(|_| random.u8(..8) > 0);
    let Some(field) = field else { return libfuzzer_sys::fuzzer_mutate(data, size, most) };
    let place = field.start + 4 * random.usize(..field.len() / 4);
    let word: &mut [u8; 4] = data[place..].first_chunk_mut().expect("it is within the file");
    let old = u32::from_le_bytes(*word);
    let floats = [f32::NAN, f32::INFINITY, 1e30, -1e30, -1.0, 1e-30].map(f32::to_bits);
    let whole = [0, 1, old.wrapping_add(1), old.wrapping_sub(1), random.u32(..300), u32::MAX];
    *word = random.choice([floats, whole].concat()).unwrap_or(old).to_le_bytes();
    size
});
