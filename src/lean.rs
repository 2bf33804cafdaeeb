//! The seam between the lean engine, which comes with the page, and the whole one.

const IS_LEAN: bool = cfg!(all(feature = "lean", target_family = "wasm"));

/// Leaves the rest of the calling block out of the lean engine, with all that only it reaches.
///
/// The lean engine stops here, and the page repeats the request in the whole one. So a call can go
/// anywhere without changing a result, and the earlier in a run it comes, the less work is lost.
#[inline(always)]
pub(crate) fn leave_out() {
    if IS_LEAN {
        std::process::abort();
    }
}
