//! The GPUs of one host, told apart.
//!
//! A count of free GPUs is enough for most hosts. It is not where GPUs are shared, or where a job
//! names the GPUs that it wants. There each GPU has a *seat* for each job that it can hold, and the
//! jobs in its seats divide its memory.

use super::request::{Request, seats_on};
use crate::base::ids::HostId;
use crate::topology::{GpuType, Host};

#[derive(Clone, Copy)]
struct Gpu {
    free_seats: u32,
    /// The bytes that its jobs are known to need.
    memory_used: u64,
}

#[derive(Clone)]
pub(super) struct HostSeats {
    host: HostId,
    gpu_type: GpuType,
    /// The host's usable GPUs, by position.
    gpus: Vec<Gpu>,
}

impl HostSeats {
    pub fn idle(id: HostId, host: &Host) -> Self {
        let gpu = Gpu { free_seats: host.jobs_per_gpu, memory_used: 0 };
        Self { host: id, gpu_type: host.gpu, gpus: vec![gpu; host.gpus() as usize] }
    }

    pub fn free_seats(&self, position: u32) -> u32 {
        self.gpus[position as usize].free_seats
    }

    /// Whether the GPU at `position` has a free seat, and the memory that `request` needs.
    pub fn has_room(&self, request: &Request, position: u32) -> bool {
        let gpu = self.gpus[position as usize];
        gpu.free_seats > 0
            && request.gpu_memory.as_ref().is_none_or(|memory| {
                gpu.memory_used + memory.needed.0 <= memory.capacity(self.gpu_type).0
            })
    }

    /// The positions of the GPUs with room. If `request` names GPUs of this host, only those count.
    pub fn available<'a>(&'a self, request: &'a Request) -> impl Iterator<Item = u32> + 'a {
        let named = seats_on(&request.named_gpus, self.host);
        (0..self.gpus.len() as u32).filter(move |position| {
            self.has_room(request, *position)
                && (named.is_empty() || named.binary_search(&(self.host, *position)).is_ok())
        })
    }

    pub fn take(&mut self, request: &Request, position: u32) {
        let gpu = &mut self.gpus[position as usize];
        gpu.free_seats -= 1;
        gpu.memory_used += memory_needed(request);
    }

    pub fn give(&mut self, request: &Request, position: u32) {
        let gpu = &mut self.gpus[position as usize];
        gpu.free_seats += 1;
        gpu.memory_used -= memory_needed(request);
    }

    /// Each GPU's free seats and its memory. A GPU's capacity depends on who asks, so memory is
    /// counted down from the largest number.
    pub fn amounts(&self) -> impl Iterator<Item = u64> + '_ {
        self.gpus.iter().flat_map(|gpu| [gpu.free_seats.into(), u64::MAX - gpu.memory_used])
    }

    pub fn amount_count(&self) -> usize {
        2 * self.gpus.len()
    }

    pub fn set_amounts(&mut self, mut next: impl FnMut() -> u64) {
        for gpu in &mut self.gpus {
            *gpu = Gpu { free_seats: next() as u32, memory_used: u64::MAX - next() };
        }
    }

    /// What `request` takes of those amounts on one GPU.
    pub fn amounts_taken(request: &Request, position: u32) -> [(usize, u64); 2] {
        [(2 * position as usize, 1), (2 * position as usize + 1, memory_needed(request))]
    }
}

fn memory_needed(request: &Request) -> u64 {
    request.gpu_memory.as_ref().map_or(0, |memory| memory.needed.0)
}
