//! The work that one text may cost.

use crate::limits;

#[derive(Default)]
pub struct Budget {
    bytes: usize,
    commands: usize,
    depth: usize,
    /// The first limit that was hit.
    pub limit: Option<String>,
}

impl Budget {
    pub fn hit_limit(&mut self, why: impl FnOnce() -> String) {
        self.limit.get_or_insert_with(why);
    }

    /// Accounts for `bytes` of work, and says whether reading may go on.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.bytes += bytes;
        if self.bytes > limits::EXPANDED {
            self.hit_limit(|| format!("it expands to more than {} MB", limits::EXPANDED >> 20));
        } else if self.commands >= limits::COMMANDS {
            self.hit_limit(|| format!("it holds more than {} commands", limits::COMMANDS));
        } else {
            return true;
        }
        false
    }

    pub fn count_command(&mut self) {
        self.commands += 1;
    }

    /// Goes one level deeper at a cost of `bytes`, and says whether that was within the limits.
    pub fn descend(&mut self, bytes: usize) -> bool {
        if self.depth >= limits::DEPTH * 2 {
            self.hit_limit(|| format!("it nests more than {} levels deep", limits::DEPTH));
            return false;
        }
        if !self.spend(bytes) {
            return false;
        }
        self.depth += 1;
        true
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }
}
