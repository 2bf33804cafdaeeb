//! The ways in which a cluster's hosts differ: their GPU types and their partitions.

use trainyard::unstable::Layout;

/// More kinds than this could not be told apart on a map.
const MOST_KINDS: usize = 8;

#[derive(Default)]
pub struct KindsOfHost {
    /// Such as `v100 · batch`. There are none if all hosts are alike.
    pub names: Vec<String>,
    /// Each host's position among `names`, unless its kind is one of too many.
    pub by_host: Vec<Option<u32>>,
}

impl KindsOfHost {
    pub fn new(layout: &Layout) -> Self {
        let hosts = &layout.nodes[..layout.nodes.partition_point(|node| node.height == 0)];
        let gpu = |host: usize| if hosts[host].gpus > 0 { &*hosts[host].gpu } else { "no GPUs" };
        let has_several_types = (1..hosts.len()).any(|host| gpu(host) != gpu(0));
        let mut kinds = Self::default();
        for host in 0..hosts.len() {
            let words = has_several_types.then(|| gpu(host)).into_iter();
            let name =
                words.chain(partitions_of(layout, host as u32)).collect::<Vec<_>>().join(" · ");
            if !name.is_empty() && !kinds.names.contains(&name) && kinds.names.len() < MOST_KINDS {
                kinds.names.push(name.clone());
            }
            kinds
                .by_host
                .push(kinds.names.iter().position(|known| *known == name).map(|at| at as u32));
        }
        kinds
    }
}

/// The names of the partitions that `host` is in.
pub fn partitions_of(layout: &Layout, host: u32) -> impl Iterator<Item = &str> {
    let own = layout
        .partitions
        .iter()
        .filter(move |it| it.hosts.iter().any(|hosts| hosts.contains(&host)));
    own.map(|partition| &*partition.name)
}
