//! Sharing by identity.

use std::ops::Deref;
use std::rc::Rc;

/// A large shared value that equals only itself, so that properties compare in no time.
pub struct Same<T>(Rc<T>);

impl<T> Same<T> {
    pub fn new(value: T) -> Self {
        Self(Rc::new(value))
    }
}

impl<T> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Same<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: PartialEq> Same<T> {
    /// Compares contents, which takes no time for the same value.
    pub fn is_like(&self, other: &Self) -> bool {
        self == other || *self.0 == *other.0
    }
}
