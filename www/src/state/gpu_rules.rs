//! Which of a host's GPUs jobs may use, and how many jobs fit on each.

use trainyard::unstable::Draft;

#[derive(Clone, Default)]
pub struct GpuRules {
    pub jobs_per_gpu: u32,
    /// `None` is all of them.
    usable: Option<Vec<u32>>,
}

impl GpuRules {
    /// One for each host of a scenario that the engine has accepted.
    pub fn of_hosts(scenario: &str, hosts: usize) -> Vec<Self> {
        let draft = Draft::read(scenario).ok();
        let numbers = |key: &str| draft.as_ref()?.get(key).as_deref().map(whole_numbers);
        let number = |key: &str| numbers(key)?.first().copied();
        let usual =
            Self { jobs_per_gpu: number("cluster.jobs_per_gpu").unwrap_or(1), usable: None };
        let mut rules = vec![usual; hosts];
        for group in 0..draft.as_ref().map_or(0, |draft| draft.count("cluster.hosts")) {
            let key = |name: &str| format!("cluster.hosts.{group}.{name}");
            let first = number(&key("first")).unwrap_or(0);
            let last = number(&key("last")).unwrap_or(first);
            let (jobs, usable) = (number(&key("jobs_per_gpu")), numbers(&key("usable_gpus")));
            for host in rules.get_mut(first as usize..=last as usize).unwrap_or_default() {
                host.jobs_per_gpu = jobs.unwrap_or(host.jobs_per_gpu);
                host.usable = usable.clone().or(host.usable.take());
            }
        }
        rules
    }

    pub fn is_usable(&self, gpu: u32) -> bool {
        self.usable.as_ref().is_none_or(|usable| usable.contains(&gpu))
    }
}

/// Those of a TOML number or list, which may have comments in it.
fn whole_numbers(text: &str) -> Vec<u32> {
    let code = text.lines().filter_map(|line| line.split('#').next());
    let items = code.flat_map(|line| line.split(['[', ',', ']']));
    items.filter_map(|item| item.trim().replace('_', "").parse().ok()).collect()
}
