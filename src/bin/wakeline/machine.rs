//! What the program runs on: the CPU, the build, and memory.

use std::alloc::System;

use serde::{Deserialize, Serialize};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    pub cpu: String,
    pub cores: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Build {
    pub version: String,
    pub rustc: String,
    pub profile: String,
}

impl Machine {
    pub fn this() -> Self {
        let system = sysinfo::System::new_with_specifics(
            RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()),
        );
        let brand =
            system.ok().and_then(|system| Some(system.cpus().first()?.brand().trim().to_owned()));
        Self { cpu: brand.unwrap_or_else(|| std::env::consts::ARCH.to_owned()), cores: cores() }
    }
}

impl Build {
    pub fn this() -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            rustc: env!("WAKELINE_RUSTC").to_owned(),
            profile: env!("WAKELINE_PROFILE").to_owned(),
        }
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Since the program started.
pub fn allocations() -> usize {
    let stats = ALLOCATOR.stats();
    stats.allocations + stats.reallocations
}

pub fn bytes_held() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated.wrapping_sub(stats.bytes_deallocated)
}

/// Whether this much more memory could be had, from the machine and within the process's limits.
pub fn has_room_for(bytes: u64) -> bool {
    // Small loads skip the enquiry, which takes longer than they do.
    if bytes < 16 << 20 {
        return true;
    }
    // Pages that are never touched cost nothing, so this tests only the address space.
    let mut trial = Vec::<u8>::new();
    let fits = usize::try_from(bytes + (128 << 20))
        .is_ok_and(|bytes| trial.try_reserve_exact(bytes).is_ok());
    std::hint::black_box(&trial);
    fits && free_memory().is_none_or(|free| bytes <= free / 10 * 9)
}

fn free_memory() -> Option<u64> {
    let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = sysinfo::System::new_with_specifics(memory).ok()?;
    let in_container =
        system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    Some(system.available_memory().min(in_container.unwrap_or(u64::MAX))).filter(|&free| free > 0)
}
