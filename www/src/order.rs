//! The page's one sort by number. Each other call of `sort_by` would add kilobytes to the download.

/// The positions `0..count`, smallest `key` first. Ties keep their order.
pub fn ascending(count: usize, key: &dyn Fn(usize) -> f64) -> Vec<usize> {
    let mut keyed: Vec<u128> = (0..count)
        .map(|position| u128::from(ordered(key(position))) << 64 | position as u128)
        .collect();
    keyed.sort_unstable();
    keyed.into_iter().map(|keyed| keyed as usize).collect()
}

/// A whole number that sorts as `number` does.
fn ordered(number: f64) -> u64 {
    if number < 0.0 { !number.to_bits() } else { number.to_bits() | 1 << 63 }
}
