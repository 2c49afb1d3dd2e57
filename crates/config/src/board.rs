//! `[work]`: how `tenter work` clears the board.

use std::time::Duration;

use serde::Deserialize;

use super::routines::Dollars;
use crate::globs::Globs;
use crate::span::Span;

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Work {
    /// A shell command that prepares a worktree, such as `npm ci`. Default: what the lock files
    /// call for.
    pub setup: Option<String>,
    /// The ignored files that a worktree gets a copy of, such as `.env`. They are never committed.
    pub copy: Globs,
    /// The dollars that one `tenter work` may spend. Default: 25.
    pub budget: Option<Dollars>,
    /// How long one `tenter work` may go on. Default: 8 hours.
    pub time: Option<Span>,
    /// How often it reports what is proven and what is open. Default: 10 minutes.
    pub report_every: Option<Span>,
}

impl Work {
    pub fn budget(&self) -> f64 {
        self.budget.map_or(25.0, |dollars| dollars.0)
    }

    pub fn time(&self) -> Duration {
        self.time.map_or(Duration::from_hours(8), |span| span.0)
    }

    pub fn report_every(&self) -> Duration {
        self.report_every.map_or(Duration::from_mins(10), |span| span.0)
    }

    pub(super) fn over(mut self, user: Self) -> Self {
        self.copy.extend(user.copy);
        Self {
            copy: self.copy,
            setup: self.setup.or(user.setup),
            budget: [self.budget, user.budget]
                .into_iter()
                .flatten()
                .min_by(|a, b| a.0.total_cmp(&b.0)),
            time: [self.time, user.time].into_iter().flatten().min(),
            report_every: self.report_every.or(user.report_every),
        }
    }
}
