//! Things that the person should hear, and that do not stop the work.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A `main` makes one, lends it to whatever may have something to say, and tells the person at the
/// end. Clones share one list.
#[derive(Clone, Debug, Default)]
pub struct Notices(Arc<Mutex<Vec<String>>>);

impl Notices {
    pub fn add(&self, notice: impl Into<String>) {
        let notice = notice.into();
        let mut notices = self.list();
        if !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    /// For bookkeeping whose failure, such as a full disk, must not change the answer.
    pub fn on_error<T>(&self, result: anyhow::Result<T>) -> Option<T> {
        result.map_err(|error| self.add(format!("{error:#}"))).ok()
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.list())
    }

    fn list(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
