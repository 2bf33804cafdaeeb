//! What a cluster has where its scenario does not say: the usual cards and NVLink domain of its GPU
//! type, under a fabric that does not block.

use super::Cable;
use super::gpu::UsualHost;
use crate::base::error::{Error, Result, require};
use crate::base::limits;
use crate::base::units::Bandwidth;
use crate::scenario::Cluster;

/// The cable to each child, level by level. `children` has the children of every switch.
pub(super) fn cables(
    given: &Cluster,
    usual: UsualHost,
    children: &[Vec<u32>],
) -> Result<Vec<Cable>> {
    let gpus = u64::from(given.gpus.unwrap_or(usual.gpus));
    // The links that would carry all that a child can send, and the rate of each.
    let mut ample =
        ((gpus * u64::from(usual.cards) / u64::from(usual.gpus)).max(1), usual.card_rate);
    let mut cables: Vec<Cable> = Vec::new();
    for (position, (level, children)) in given.levels.iter().zip(children).enumerate() {
        // Rails divide the uplinks among them, so there must be as many for each.
        let rails = match cables.first() {
            Some(cards) if given.rails && position == 1 => cards.links,
            _ => 1,
        };
        let (links, rate) = match (level.links, level.bandwidth) {
            (links, Some(rate)) => (links.unwrap_or(1), rate),
            (Some(links), None) => (links, ample.1),
            (None, None) if ample.0 <= limits::LANES.into() => (ample.0 as u32, ample.1),
            (None, None) => {
                (rails, Bandwidth(ample.1.0.saturating_mul(ample.0) / u64::from(rails)))
            }
        };
        let key = format!("cluster.levels.{position}.links");
        require(
            links.is_multiple_of(rails),
            &key,
            format_args!("each rail needs as many uplinks. Use a multiple of {rails}."),
        )?;
        let bandwidth = rate.0.checked_mul(links.into()).map(Bandwidth).ok_or_else(|| {
            Error::at(
                key,
                "together these are too fast to count. Use fewer, or a lower `bandwidth`.",
            )
        })?;
        cables.push(Cable { bandwidth, links, delay: level.delay });
        ample = (u64::from(links) * u64::from(children.iter().copied().max().unwrap_or(1)), rate);
    }
    Ok(cables)
}

/// How many hosts in a row share an NVLink domain.
pub(super) fn hosts_per_domain(given: &Cluster, usual: UsualHost) -> Result<u32> {
    let gpus = given.gpus.unwrap_or(usual.gpus).max(1);
    require(
        given.nvlink_domain.is_none_or(|domain| domain > 0 && domain.is_multiple_of(gpus)),
        "cluster.nvlink_domain",
        format_args!("a domain has whole hosts. Use a multiple of their {gpus} GPUs."),
    )?;
    Ok(given.nvlink_domain.or(usual.nvlink_domain).map_or(1, |domain| (domain / gpus).max(1)))
}
