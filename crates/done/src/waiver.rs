//! What the person asked for travels with the branch, as a trailer of a commit's message.
//!
//! Only `tenter check --base` reads trailers. A stop never does, so an agent gains nothing there by
//! writing one.

use anyhow::{Context, Result};
use git::Git;
use serde::{Deserialize, Serialize};
use state::{Notices, State};

use crate::finding::Finding;

const TRAILER: &str = "Tenterhooks-Requested:";
/// In the session's folder.
const UNTOLD_FILE: &str = "trailers.json";

/// What the agent has yet to be told. A stop cannot tell it without sending it back to work.
#[derive(Default, Serialize, Deserialize)]
struct Untold {
    findings: Vec<Finding>,
}

/// The [`Finding::key`]s that the commits since `fork` name.
pub fn on_branch(git: &Git, fork: &str) -> Result<Vec<String>> {
    let messages = git
        .text(["log", "--format=%B", &format!("{fork}..HEAD")])
        .context("git cannot list the branch's commits")?;
    // Not only in the last paragraph, since a squash joins several messages.
    let keys = messages.lines().filter_map(|line| line.trim().strip_prefix(TRAILER));
    Ok(keys.map(|key| key.trim().to_owned()).collect())
}

/// For findings that were let through on the person's own words.
pub fn how_to_carry(findings: &[Finding]) -> String {
    let option = |finding: &Finding| {
        format!("--trailer {}", text::quote(&format!("{TRAILER} {}", finding.key())))
    };
    let options: Vec<_> = findings.iter().map(option).collect();
    format!(
        "So that `tenter check --base` accepts it too, commit it with `git commit {}`. \
         If it is committed already, add `--allow-empty`.",
        options.join(" ")
    )
}

pub fn tell_agent_later(session: &str, findings: &[Finding], notices: &Notices) -> Result<()> {
    let home = State::of_user(notices)?.session(session);
    home.update_json(UNTOLD_FILE, |untold: &mut Untold| untold.findings.extend_from_slice(findings))
}

/// What to tell the agent as a turn begins, once.
pub fn take_untold(session: &str, notices: &Notices) -> Result<Option<String>> {
    let home = State::of_user(notices)?.session(session);
    let Some(Untold { findings }) = home.read_json(UNTOLD_FILE)? else { return Ok(None) };
    home.remove(UNTOLD_FILE)?;
    Ok(Some(format!(
        "Tenterhooks let through what the person asked for. This is no request to commit. {}",
        how_to_carry(&findings)
    )))
}
