//! Stable sorts that take little code. Each use of the standard library's adds about 6 kB to the
//! page's download, so those are kept for the hottest paths.

use std::cmp::Ordering;

pub(crate) trait Sort<T> {
    fn order_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }

    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_by(T::cmp);
    }
}

impl<T> Sort<T> for [T] {
    fn order_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        if !self.windows(2).all(|pair| compare(&pair[0], &pair[1]).is_le()) {
            tiny_sort::stable::sort_by(self, compare);
        }
    }
}

/// For maps and sets, whose `collect` brings in a sort of its own.
pub(crate) fn gather<T, C: Default + Extend<T>>(items: impl IntoIterator<Item = T>) -> C {
    let mut collection = C::default();
    collection.extend(items);
    collection
}
