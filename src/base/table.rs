//! A value for each job, of which only those of queued and running jobs take room.

use std::ops::{Index, IndexMut};

use super::ids::JobId;

/// A job has the default value until it is first written to, and again once it is removed.
pub(crate) struct JobTable<T> {
    /// By job, its position in `values`. The first value is the default, and is never written to.
    positions: Vec<u32>,
    values: Vec<T>,
    vacated: Vec<u32>,
}

impl<T: Default> JobTable<T> {
    pub fn new(job_count: usize) -> Self {
        Self { positions: vec![0; job_count], values: vec![T::default()], vacated: Vec::new() }
    }

    pub fn contains(&self, job: JobId) -> bool {
        self.positions.get(job.index()).is_some_and(|position| *position > 0)
    }

    pub fn remove(&mut self, job: JobId) -> T {
        let position = std::mem::take(&mut self.positions[job.index()]);
        if position > 0 {
            self.vacated.push(position);
        }
        std::mem::take(&mut self.values[position as usize])
    }

    #[cold]
    fn add(&mut self, job: JobId) {
        self.positions[job.index()] = self.vacated.pop().unwrap_or_else(|| {
            self.values.push(T::default());
            self.values.len() as u32 - 1
        });
    }
}

impl<T> Index<JobId> for JobTable<T> {
    type Output = T;

    fn index(&self, job: JobId) -> &T {
        &self.values[self.positions[job.index()] as usize]
    }
}

impl<T: Default> IndexMut<JobId> for JobTable<T> {
    fn index_mut(&mut self, job: JobId) -> &mut T {
        if !self.contains(job) {
            self.add(job);
        }
        &mut self.values[self.positions[job.index()] as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_removed_job_leaves_its_room_and_not_its_value_to_the_next() {
        let (mut table, [a, b]) = (JobTable::<u32>::new(2), [0, 1].map(JobId));
        table[a] += 5;
        assert_eq!((table[a], table[b]), (5, 0));
        assert_eq!(table.remove(a), 5);
        table[b] += 1;
        assert_eq!((table[a], table[b], table.values.len()), (0, 1, 2));
    }
}
