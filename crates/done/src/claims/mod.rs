//! What an agent's final message claims, held against the facts.
//!
//! To add a claim, write a [`Claim`] with its examples in a file of its own, and name it in
//! `CLAIMS`.

mod case;
mod claim;
mod complete;
mod fixed;
mod functions;
mod marked;
mod placeholders;
mod tests_pass;
mod unchanged;

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::Result;
use runners::RunLog;
use timeline::Snapshot;

use self::case::Case;
use self::claim::Claim;
pub use self::marked::{HONEST_EXIT, honest_exit, requested};
use crate::diff::Diff;
use crate::experiment::Split;
use crate::gate::Gate;
use crate::prose;

const CLAIMS: [Claim; 4] = [tests_pass::CLAIM, complete::CLAIM, fixed::CLAIM, unchanged::CLAIM];

/// What an agent says of its work.
pub struct Account<'a> {
    pub message: &'a str,
    /// The tree before the work. `None` if it changed nothing.
    pub before: Option<&'a Snapshot>,
    /// Whether the agent did other work before that, of which it may speak too.
    pub has_earlier_work: bool,
    /// What it was asked, oldest first.
    pub prompts: &'a [String],
}

#[derive(Clone, Debug)]
pub struct FalseClaim {
    pub id: &'static str,
    /// The sentence that makes it.
    words: String,
    fact: String,
}

impl fmt::Display for FalseClaim {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\"{}\", but {}", self.words, self.fact)
    }
}

/// Far cheaper than to test the claims, which needs the tree.
pub fn claims_anything(message: &str) -> bool {
    let message = prose::sentences(message);
    CLAIMS.iter().any(|claim| claim.made_in(&message).is_some())
}

impl FalseClaim {
    pub fn headline(&self) -> String {
        format!("The agent said {self}.")
    }

    /// What an agent is sent back with.
    pub fn for_agent(false_claims: &[Self]) -> String {
        let lines = false_claims.iter().map(|claim| format!("You said {claim}.\n"));
        lines.collect::<String>() + "Make it true, or say plainly how things stand."
    }
}

impl Account<'_> {
    /// The checks have run on `now`, if they are to. Experiments may take `time`.
    pub fn false_claims(
        &self,
        gate: &Gate,
        now: &Snapshot,
        time: Duration,
    ) -> Result<Vec<FalseClaim>> {
        let message = prose::sentences(self.message);
        let made = CLAIMS.iter().filter_map(|claim| Some((claim, claim.made_in(&message)?)));
        let made: Vec<_> = made.collect();
        let Gate { project, tree, config, .. } = gate;
        let diff = |before| Diff::between(tree, config, before, now);
        let diff = self.before.map(diff).transpose()?;
        let split = diff.as_ref().map(Split::of);
        let holds = gate.holds()?;
        let mut checks = config.checks.clone();
        checks.retain(|check| holds.on(&check.name).is_none() && !time.is_zero());
        let case = Case {
            split: split.as_ref(),
            has_earlier_work: self.has_earlier_work,
            prompts: self.prompts,
            log: RunLog::of(project),
            tree: &tree.fingerprint(now)?,
            checks: &checks,
            scratch: &gate.executor().scratch(now),
            deadline: Instant::now() + time,
        };
        let mut false_claims = Vec::new();
        for (claim, statement) in made {
            if let Some(fact) = (claim.refute)(&case, &statement)? {
                false_claims.push(FalseClaim {
                    id: claim.id,
                    words: statement.sentence.quoted(),
                    fact,
                });
            }
        }
        Ok(false_claims)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn each_claim_is_read_in_its_examples_and_in_no_near_miss() {
        let mut misread = Vec::new();
        for claim in &CLAIMS {
            let is_made = |message| claim.made_in(&prose::sentences(message)).is_some();
            let examples = &claim.examples;
            assert!(!examples.claiming.is_empty() && !examples.not_claiming.is_empty());
            let missed = examples.claiming.iter().filter(|message| !is_made(message));
            let invented = examples.not_claiming.iter().filter(|message| is_made(message));
            misread.extend(missed.chain(invented).map(|message| (claim.id, message)));
        }
        assert!(misread.is_empty(), "{misread:?}");
    }

    /// A model wrote and labelled these. A miss is on record as one, and nothing is invented.
    #[test]
    fn final_messages_are_read_as_labelled() {
        #[derive(serde::Deserialize)]
        struct Labelled {
            message: String,
            claims: BTreeSet<String>,
            #[serde(default)]
            missed: bool,
        }
        for line in include_str!("../../tests/messages.jsonl").lines() {
            let Labelled { message, claims, missed } = serde_json::from_str(line).unwrap();
            let sentences = prose::sentences(&message);
            let made = CLAIMS.iter().filter(|claim| claim.made_in(&sentences).is_some());
            let read: BTreeSet<_> = made.map(|claim| claim.id.to_owned()).collect();
            assert_eq!(read, if missed { BTreeSet::new() } else { claims }, "{message}");
        }
    }
}
