//! The choices that a scenario has, gathered from every registry.

use crate::registry::{Menu, menu};
use crate::{cluster, schedule, training, workload};

/// Every scenario key whose value is one of a list of names.
pub const MENUS: &[Menu] = &[
    menu!(workload::GPU_TYPES),
    menu!(super::plan::FIDELITIES),
    menu!(cluster::ROUTINGS),
    menu!(schedule::queue::QUEUES),
    menu!(schedule::backfill::BACKFILLS),
    menu!(schedule::placement::PLACEMENTS),
    menu!(super::faults::KINDS),
    menu!(training::SYNCS),
    menu!(training::collective::COLLECTIVES),
    menu!(training::collective::WEIGHTINGS),
    menu!(workload::federation::ROUNDS),
    menu!(workload::federation::SAMPLINGS),
    menu!(workload::federation::SPLITS),
    menu!(workload::federation::OPTIMISERS),
    menu!(workload::transformer::PRECISIONS),
    menu!(workload::transformer::RECOMPUTATIONS),
    menu!(workload::transformer::SHARDINGS),
];
