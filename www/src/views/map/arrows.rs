//! Walking the cluster's tree with the arrow keys.

use trainyard::unstable::Selection::{self, Node, Uplink};

use crate::results::Run;

/// Up and down pass through the links, and left and right stay on a level. `None` for other keys.
pub fn step(run: &Run, from: Option<Selection>, key: &str) -> Option<Selection> {
    let direction = key.strip_prefix("Arrow")?;
    let (node, select): (u32, fn(u32) -> Selection) = match from {
        Some(Node(node)) => (node, Node),
        Some(Uplink(node)) => (node, Uplink),
        _ => return Some(Node(0)),
    };
    let beside = |other: u32| {
        let level = run.layout.nodes.get(other as usize)?.height;
        (level == run.node(node).height).then(|| select(other))
    };
    let next = match (direction, from?) {
        ("Left", _) => node.checked_sub(1).and_then(beside),
        ("Right", _) => beside(node + 1),
        ("Up", Uplink(_)) => run.parent(node).map(Node),
        ("Up", _) => run.parent(node).map(|_| Uplink(node)),
        (_, Uplink(_)) => Some(Node(node)),
        _ => (0..node).find(|child| run.parent(*child) == Some(node)).map(Uplink),
    };
    next.or(from)
}
