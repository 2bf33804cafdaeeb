use super::glide::{Glide, Rate};
use crate::ids::JobId;
use crate::sim::plan::Plan;
pub(super) fn estimate(_: &Plan, _: &[(JobId, &Glide)]) -> Option<Vec<Rate>> {
    None
}
