//! A job without a model. It sends nothing and has no steps, so it needs no program: the run only
//! sets a timer for its end.

use super::kind::{Feature, Kind, Saving, Support};

pub(super) const FIXED: Kind = Kind {
    name: "fixed-length",
    sync: None,
    lay_out: None,
    cost: |_, _, _| 0.0,
    skips_on_one_host: false,
    saving: Saving::Checkpoints,
    exceptions: &[(
        Feature::SharedGpus,
        Support::Unaffected("take their turns on a shared GPU, but keep their stated duration"),
    )],
};
