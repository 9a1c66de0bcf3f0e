//! Reading instances that have been packed already, to make sprites of them.

use glam::Vec3;

use super::source::{Detail, Evaluated, Job, Sink, Source};
use crate::bubble::pack::RichBubbleInstance;
use crate::bubble::store::page::STRIP;
use crate::lanes::BLOCK;

const INSTANCES_PER_JOB: usize = 4096;

pub(super) struct InstanceSource<'a> {
    pub instances: &'a [RichBubbleInstance],
    /// How many bubbles each instance stands for.
    pub weight: f32,
}

impl InstanceSource<'_> {
    /// Lists jobs that keep about `most` of the instances.
    pub fn list_jobs(&self, most: usize, jobs: &mut Vec<Job>) {
        let stride = self.instances.len().div_ceil(most).max(1);
        let count = self.instances.len().div_ceil(INSTANCES_PER_JOB) as u32;
        let cost = INSTANCES_PER_JOB.div_ceil(stride) as u32;
        jobs.clear();
        jobs.extend((0..count).map(|index| Job {
            index,
            clip: 0,
            keep: (stride as f32).recip(),
            cost_so_far: (index + 1) * cost,
            cost,
            counted: 0.into(),
        }));
    }

    /// The greatest distance from `eye`, of a sample of the instances.
    pub fn furthest_from(&self, eye: Vec3) -> f32 {
        let sample = self.instances.iter().step_by(1 + self.instances.len() / 1000);
        sample.map(|instance| eye.distance(instance.position.into())).fold(0.0, f32::max)
    }
}

impl Source for InstanceSource<'_> {
    fn read(&self, jobs: &[Job], detail: Detail, sink: Sink<'_>) {
        let mut strip = Evaluated::default();
        for job in jobs {
            let stride = job.keep.recip().round();
            strip.weight = self.weight * stride;
            let chunk = self.instances[job.index as usize * INSTANCES_PER_JOB..]
                .iter()
                .take(INSTANCES_PER_JOB);
            let mut kept = chunk.step_by(stride as usize).peekable();
            while kept.peek().is_some() {
                strip.marks = [0; STRIP];
                for (place, instance) in (0..STRIP * BLOCK).zip(&mut kept) {
                    let block = place / BLOCK;
                    let lane = place % BLOCK;
                    let position = Vec3::from(instance.position);
                    strip.blocks = block + 1;
                    strip.marks[block] |= u16::from(position.is_finite()) << lane;
                    strip.positions[block].set(lane, position);
                    if detail == Detail::Everything {
                        strip.velocities[block].set(lane, instance.velocity.into());
                        strip.variants[block].0[lane] = instance.radius;
                        let looks = &mut strip.appearances;
                        looks.radii[block].0[lane] = instance.radius;
                        looks.colors[block].0[lane] = f32::from_ne_bytes(instance.color);
                        looks.glows[block].0[lane] = instance.glow.clamp(0.0, 1.0);
                    }
                }
                sink(&strip);
            }
        }
    }
}
