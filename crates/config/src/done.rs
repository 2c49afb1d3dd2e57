//! `[done]`: the project's own Definition of Done, beyond its checks.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::globs::Globs;
use crate::span::Span;

const DEFAULT_BUDGET: Span = Span::seconds(120);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Done {
    /// How long the checks may take when an agent stops. Default: 2 minutes.
    budget: Option<Span>,
    /// Changed source needs a changed test.
    pub require_test: bool,
    /// Files that must not be edited or deleted, such as applied migrations. New ones may be added.
    pub off_limits: Globs,
    /// Paths that must change together, such as an API and its OpenAPI file.
    pub together: Vec<Together>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Together {
    /// When one of these changes…
    pub when: Globs,
    /// …one of these must change too.
    pub then: Globs,
}

impl Done {
    pub fn budget(&self) -> Duration {
        self.budget.unwrap_or(DEFAULT_BUDGET).0
    }

    pub(super) fn tightening_only(self) -> Self {
        Self { budget: None, ..self }
    }

    pub(super) fn over(mut self, user: Self) -> Self {
        self.budget = self.budget.max(user.budget);
        self.require_test |= user.require_test;
        self.off_limits.extend(user.off_limits);
        self.together.extend(user.together);
        self
    }
}
