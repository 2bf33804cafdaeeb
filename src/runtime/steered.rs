//! What the runtime keeps of a job whose traffic is not treated as usual.

use super::gate::Gate;
use crate::base::steering::Steering;
use crate::base::units::Time;
use crate::network::{Class, Standing};
use crate::scenario::Traffic;

pub(super) struct Steered {
    /// What the job states for itself.
    own: Traffic,
    pub steering: Steering,
    pub gate: Option<Gate>,
}

impl Steered {
    /// `None` if neither changes anything.
    pub fn new(own: Traffic, steering: Steering, now: Time, is_under_way: bool) -> Option<Self> {
        let (due, period) = (now + steering.delay.into(), steering.period.map(Time::from));
        let gate = steering.is_timed().then(|| Gate::new(due, period, is_under_way));
        (own != Traffic::default() || steering != Steering::default()).then_some(Self {
            own,
            steering,
            gate,
        })
    }

    /// The same for all of the job's channels, each of which adds its own `iteration_bytes`.
    pub fn standing(&self) -> Standing {
        let Self { own, steering, .. } = self;
        Standing {
            class: Class::new(own.priority, steering.priority),
            weight: own.weight * steering.weight,
            weight_gain: own.weight * steering.weight_gain,
            ..Standing::default()
        }
    }
}
