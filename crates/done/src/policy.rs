//! All that differs between a stop, a routine's step, a task's proof and `tenter check`.

use std::collections::BTreeSet;
use std::time::Duration;

use config::When;
use serde::{Deserialize, Serialize};
use state::time::Timestamp;

use crate::correction::Correction;
use crate::finding::Finding;
use crate::start::Start;

#[derive(Clone, Debug)]
pub struct Policy<'a> {
    /// Where the work began. With none, every file counts as changed and every failure as new.
    pub start: Option<&'a Start>,
    /// For the journal. It has no say in the verdict.
    pub occasion: Occasion,

    // What runs.
    /// At a stop, `when = "task"` checks do not run, the budget holds, and the first failure is the
    /// last check.
    pub when: When,
    /// Also run the checks under whose `paths` nothing changed.
    pub all_checks: bool,
    /// Also run the checks of these names.
    pub also_run: &'a [String],
    /// Run no check and no experiment, for this reason. It follows a check's name: `did not run,
    /// since you said so`.
    pub run_nothing: Option<&'a str>,
    /// Whether an earlier run on the same tree may stand for a new one.
    pub reuse: bool,
    /// When a file was last written. A failed run is reused only if it came later, since its cause
    /// may lie in files that git ignores.
    pub last_write: Option<Timestamp>,
    /// For all checks and experiments together.
    pub time: Option<Duration>,

    // What a failure counts for.
    pub old_failures: OldFailures<'a>,
    /// Whether new tests may be left red while their code has yet to be written.
    pub test_first: bool,

    // What a finding counts for.
    /// Whether to look for tampering and broken rules at all.
    pub inspects: bool,
    /// The person has let these through before.
    pub waived: &'a [Finding],
    /// So they have these, by their [`Finding::key`].
    pub waived_keys: &'a [String],
    /// The person's own words, which the agent quotes as asking for what is found now.
    pub requests: &'a [&'a str],
    /// The tests that a reviewer found wrong, and that were changed for that reason.
    pub corrected: &'a [Correction],
    /// The files that the work changed, if someone else may have changed others meanwhile.
    pub own_files: Option<&'a BTreeSet<&'a str>>,
    /// The work is known to have a test, though it may not be among the changes.
    pub has_test: bool,
    pub earlier_work: EarlierWork,
}

/// Why a verdict is asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    /// To learn what fails, as before a piece of work.
    Survey,
    /// An agent wants to finish, or asks what its stop would find.
    Turn,
    /// `tenter check --base`, for the changes since this commit.
    Branch(String),
    /// A step of the routine's run with this id.
    Run(String),
    /// The proof of the task with this id.
    Proof(String),
}

/// What becomes of a failure that was there before the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OldFailures<'a> {
    /// It is excused while it fails in the same way.
    Excused,
    /// So it is, and these tests are excused however they fail now.
    ExcusedWith(&'a [String]),
    /// So it is, unless this request names the test, or no test passes beside it.
    ExcusedUnlessAsked(&'a str),
    /// It fails the work, and a check that takes files gets them all.
    Count,
}

/// What becomes of tampering in unverified work from before the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EarlierWork {
    Ignored,
    /// It is a doubt for the person.
    Doubted,
    /// It fails the work.
    Counts,
}

impl<'a> Policy<'a> {
    /// The checks that the changes since `start` call for, with no limit on time.
    pub fn since(start: &'a Start) -> Self {
        Self { start: Some(start), all_checks: false, ..Self::whole_tree() }
    }

    /// Every check, on the tree as it is.
    pub fn whole_tree() -> Self {
        Self {
            start: None,
            occasion: Occasion::Survey,
            when: When::Task,
            all_checks: true,
            also_run: &[],
            run_nothing: None,
            reuse: true,
            last_write: None,
            time: None,
            old_failures: OldFailures::Excused,
            test_first: true,
            inspects: true,
            waived: &[],
            waived_keys: &[],
            requests: &[],
            corrected: &[],
            own_files: None,
            has_test: false,
            earlier_work: EarlierWork::Ignored,
        }
    }

    /// Whether a failure can be old.
    pub(crate) fn excuses(&self) -> bool {
        self.start.is_some() && self.old_failures != OldFailures::Count
    }

    /// Whether the work answers for a finding or a doubt. `changed` is sorted.
    pub(crate) fn answers_for(&self, finding: &Finding, changed: &[String]) -> bool {
        let is_someone_elses = changed.binary_search(&finding.path).is_ok()
            && self.own_files.is_some_and(|own| !own.contains(finding.path.as_str()));
        let is_met = self.has_test && finding.rule.asks_for_a_test();
        !is_someone_elses && !is_met
    }

    /// `all` are the findings of the work. A request that names some of them covers only those.
    pub(crate) fn waives(&self, finding: &Finding, all: &[Finding]) -> bool {
        let covers = |request: &&str| {
            finding.is_named_in(request) || !all.iter().any(|other| other.is_named_in(request))
        };
        self.requests.iter().any(covers)
            || self.corrected.iter().any(|correction| correction.covers(finding))
            || finding.is_among(self.waived)
            || self.waived_keys.contains(&finding.key())
    }
}
