//! What a frame of bubbles is measured against: the speed of memory, and a hand-rolled fountain.

use rayon::prelude::*;

const BATCH: usize = 16_384;

/// The least that moving every bubble could do: read and rewrite 24 bytes each, in parallel.
pub fn memory_floor(count: usize) -> impl FnMut() + Send {
    let mut words = vec![1_u32; 6 * count];
    move || {
        words
            .par_chunks_mut(6 * BATCH)
            .for_each(|chunk| chunk.iter_mut().for_each(|word| *word = word.wrapping_add(1)));
        std::hint::black_box(&mut words);
    }
}

const LIFETIME: f32 = 4.0;
const DAMPING: f32 = 1.5;
/// Small enough to stay in the L1 cache between moving and packing.
const STRIP: usize = 256;

/// The bubbles of one task, a column a field.
struct Batch {
    position: [Vec<f32>; 3],
    velocity: [Vec<f32>; 3],
    birth: Vec<f32>,
    size: Vec<f32>,
}

#[derive(Clone, Copy)]
struct Step {
    now: f32,
    decay: f32,
    first: f32,
    second: f32,
}

/// The fountain as an expert would write it for this one effect: columns in a ring, where the
/// newest overwrites the oldest, moved and packed in one pass with the CPU's widest instructions.
pub fn fused_ring(count: usize, mut steps: impl FnMut() -> f64 + Send) -> impl FnMut() + Send {
    let batch = |first: usize| {
        let column = || vec![0.5; BATCH.min(count - first)];
        let birth =
            (first..count.min(first + BATCH)).map(|at| LIFETIME * (at as f32 / count as f32 - 1.0));
        let (position, velocity) = ([(); 3].map(|()| column()), [(); 3].map(|()| column()));
        Batch { position, velocity, birth: birth.collect(), size: column() }
    };
    let mut batches: Vec<Batch> = (0..count).step_by(BATCH).map(batch).collect();
    let (mut instances, mut time, mut born, mut noise) = (vec![[0_u32; 5]; count], 0.0, 0, 1_u32);
    move || {
        let h = steps();
        time += h;
        while (born as f64) < time * count as f64 / f64::from(LIFETIME) {
            let (batch, lane) = (&mut batches[born % count / BATCH], born % count % BATCH);
            let mut random = || {
                noise = noise.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
                (noise >> 8) as f32 / (1 << 23) as f32 - 1.0
            };
            for axis in 0..3 {
                batch.position[axis][lane] = 0.0;
                batch.velocity[axis][lane] = 7.0 * random() + [0.0, 14.0, 0.0][axis];
            }
            (batch.birth[lane], batch.size[lane]) = (time as f32, 1.0 + 0.6 * random());
            born += 1;
        }
        let z = f64::from(DAMPING) * h;
        let phi1 = -(-z).exp_m1() / z;
        let [now, decay, first, second] =
            [time, (-z).exp(), h * phi1, h * h * (1.0 - phi1) / z].map(|value| value as f32);
        let step = Step { now, decay, first, second };
        let work = batches.par_iter_mut().zip(instances.par_chunks_mut(BATCH));
        work.for_each(|(batch, out)| on_the_native_cpu(batch, out, step));
        std::hint::black_box(&mut instances);
    }
}

/// As `-C target-cpu=native` would, for this function alone: Wakeline stays a plain build.
fn on_the_native_cpu(batch: &mut Batch, out: &mut [[u32; 5]], step: Step) {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f,avx512vl,avx512dq,avx512bw,fma")]
        fn with_avx512(batch: &mut Batch, out: &mut [[u32; 5]], step: Step) {
            move_and_pack(batch, out, step);
        }
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2(batch: &mut Batch, out: &mut [[u32; 5]], step: Step) {
            move_and_pack(batch, out, step);
        }
        if is_x86_feature_detected!("avx512vbmi2") {
            // SAFETY: every CPU with that extension has those that the function enables.
            return unsafe { with_avx512(batch, out, step) };
        }
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            // SAFETY: just detected.
            return unsafe { with_avx2(batch, out, step) };
        }
    }
    move_and_pack(batch, out, step);
}

#[inline(always)]
fn move_and_pack(batch: &mut Batch, out: &mut [[u32; 5]], step: Step) {
    // Adding 2^23 leaves a small number's nearest integer in the low bits, and vectorises.
    let byte = |level: f32| (level + 8_388_608.0).to_bits() & 0xff;
    let (mut radii, mut colors) = ([0.0_f32; STRIP], [0_u32; STRIP]);
    for (start, out) in (0..).step_by(STRIP).zip(out.chunks_mut(STRIP)) {
        let strip = start..start + out.len();
        for (axis, lift) in [0.0, 1.0, 0.0].into_iter().enumerate() {
            let positions = batch.position[axis][strip.clone()].iter_mut();
            for (x, v) in positions.zip(&mut batch.velocity[axis][strip.clone()]) {
                *x += *v * step.first + lift * step.second;
                *v = *v * step.decay + lift * step.first;
            }
        }
        let lives = batch.birth[strip.clone()].iter().zip(&batch.size[strip.clone()]);
        for ((birth, size), (radius, color)) in lives.zip(radii.iter_mut().zip(&mut colors)) {
            let age = step.now - birth;
            let (lived, left) = (age * LIFETIME.recip(), LIFETIME - age);
            let faded = if left < 1.0 { left } else { 1.0 };
            *radius = (0.015 + 0.015 * lived) * size;
            *color = byte(255.0 - 167.0 * lived)
                | byte(255.0 - 55.0 * lived) << 8
                | 255 << 16
                | byte(144.0 * faded) << 24;
        }
        let [x, y, z] = &batch.position;
        let (x, y, z) = (&x[strip.clone()], &y[strip.clone()], &z[strip]);
        for (at, row) in out.iter_mut().enumerate().take(STRIP) {
            *row = [
                x[at].to_bits(),
                y[at].to_bits(),
                z[at].to_bits(),
                radii[at].to_bits(),
                colors[at],
            ];
        }
    }
}
