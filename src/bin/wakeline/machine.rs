//! What the program runs on: the CPU, the build, and memory.

use std::alloc::System;

use serde::{Deserialize, Serialize};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use sysinfo::{
    CpuRefreshKind, MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind,
};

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

/// The number of allocations since the program started.
pub fn allocations() -> usize {
    let stats = ALLOCATOR.stats();
    stats.allocations + stats.reallocations
}

pub fn bytes_held() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated.wrapping_sub(stats.bytes_deallocated)
}

/// Makes the allocator create this thread's arena now, which with glibc takes 64 MiB of address
/// space. If that happened later, room that [`has_room_for`] had seen could vanish.
pub fn claim_arena() {
    std::hint::black_box(Box::new(0_u8));
}

/// Whether this much more memory could be had, from the machine and within the process's limits.
pub fn has_room_for(bytes: u64) -> bool {
    // Small loads skip the check, which takes longer than they do.
    bytes < 16 << 20 || Headroom::now().holds(bytes)
}

/// How many more bytes each limit allows; `None` where there is none, or it cannot be read.
///
/// The limits are read, and never tried. A trial allocation takes the address space from every
/// other thread while it lasts, and one that allocates just then aborts the program.
#[derive(Clone, Copy, Default)]
struct Headroom {
    machine: Option<u64>,
    cgroup: Option<u64>,
    address_space: Option<u64>,
}

impl Headroom {
    fn now() -> Self {
        let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
        let Ok(mut system) = sysinfo::System::new_with_specifics(memory) else {
            return Self::default();
        };
        let machine = (system.total_memory() > 0).then(|| system.available_memory());
        let id = sysinfo::get_current_pid().ok();
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(id.as_slice()), false, wanted);
        let process = id.and_then(|id| system.process(id));
        // The system's own limits are those of the root cgroup, and ours may be nested in it.
        let cgroup =
            process.and_then(sysinfo::Process::cgroup_limits).or_else(|| system.cgroup_limits());
        Self {
            machine,
            // Its `free_memory` counts the file cache as used, though that is given up on demand.
            cgroup: cgroup.map(|limits| limits.total_memory.saturating_sub(limits.rss)),
            address_space: process.and_then(address_space_left),
        }
    }

    fn holds(self, bytes: u64) -> bool {
        /// The allocator takes addresses in large blocks, and more threads may start.
        const SPARE_ADDRESSES: u64 = 128 << 20;
        let addresses = self.address_space.unwrap_or(isize::MAX as u64);
        bytes.saturating_add(SPARE_ADDRESSES) <= addresses
            && [self.machine, self.cgroup].into_iter().flatten().all(|free| bytes <= free / 10 * 9)
    }
}

/// The address space that is left under `ulimit -v` and `ulimit -d`.
#[cfg(target_os = "linux")]
fn address_space_left(process: &sysinfo::Process) -> Option<u64> {
    use rustix::process::{Resource, getrlimit};

    let left =
        |resource: Resource, used: u64| Some(getrlimit(resource).current?.saturating_sub(used));
    let limits =
        [left(Resource::As, process.virtual_memory()), left(Resource::Data, process.memory())];
    limits.into_iter().flatten().min()
}

#[cfg(not(target_os = "linux"))]
fn address_space_left(_: &sysinfo::Process) -> Option<u64> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIB: u64 = 1 << 30;

    #[test]
    fn the_tightest_limit_decides_and_no_bytes_free_is_a_limit() {
        let roomy = Headroom { machine: Some(8 * GIB), cgroup: Some(8 * GIB), address_space: None };
        assert!(roomy.holds(GIB) && Headroom::default().holds(GIB));
        for left in [Some(0), Some(GIB)] {
            assert!(!Headroom { machine: left, ..roomy }.holds(GIB));
            assert!(!Headroom { cgroup: left, ..roomy }.holds(GIB));
            assert!(!Headroom { address_space: left, ..roomy }.holds(GIB));
        }
    }

    #[test]
    fn asking_for_room_takes_none() {
        // Other tests allocate meanwhile, but nothing like this much.
        let before = ALLOCATOR.stats().bytes_allocated;
        has_room_for(GIB);
        assert!(((ALLOCATOR.stats().bytes_allocated - before) as u64) < GIB);
    }
}
