//! Every call of `gh`, GitHub's command line.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::network;

/// These would put colours or a pager's output into what we parse.
const FOR_TERMINALS: [&str; 2] = ["GH_FORCE_TTY", "CLICOLOR_FORCE"];

pub struct Gh {
    folder: PathBuf,
    /// The repository's address, where `gh` could otherwise pick another remote than ours.
    pub repository: Option<String>,
}

#[derive(Deserialize)]
pub struct Issue {
    pub url: String,
    pub title: String,
    pub body: Option<String>,
    /// `None` if the account was deleted.
    pub author: Option<Account>,
    #[serde(default)]
    pub state: String,
}

#[derive(Deserialize)]
pub struct Account {
    #[serde(default)]
    pub login: String,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PullRequest {
    pub url: String,
    pub state: PullRequestState,
    #[serde(default)]
    is_cross_repository: bool,
    #[serde(default)]
    head_ref_oid: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "lowercase")]
pub enum PullRequestState {
    Open,
    Closed,
    Merged,
}

pub struct Draft<'a> {
    pub head: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub body: &'a str,
}

impl Gh {
    pub fn find(folder: &Path) -> Result<Self> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        ensure!(
            process::find_program("gh", &path, folder).is_some(),
            "this needs `gh`, which is not on PATH. Install it from https://cli.github.com, and \
             run `gh auth login`"
        );
        Ok(Self { folder: folder.into(), repository: None })
    }

    /// `issue` is a number or an address.
    pub fn issue(&self, issue: &str) -> Result<Issue> {
        let command =
            self.command(&["issue", "view", issue, "--json", "author,body,state,title,url"]);
        json(&command).with_context(|| format!("`gh` cannot read the issue {issue}"))
    }

    /// Who is signed in at `host`. A workflow's token is nobody.
    pub fn signed_in(&self, host: &str) -> Option<Account> {
        json(self.command(&["api", "user"]).env("GH_HOST", host)).ok()
    }

    /// The pull request of `branch`, which is at `commit`: an open one, or else one that ended on
    /// that commit. One that was closed for an earlier try at the task does not count.
    pub fn pull_request(&self, branch: &str, commit: &str) -> Result<Option<PullRequest>> {
        let fields = "headRefOid,isCrossRepository,state,url";
        let command =
            self.command(&["pr", "list", "--head", branch, "--state", "all", "--json", fields]);
        let mut all: Vec<PullRequest> = json(&command).context("`gh` cannot list pull requests")?;
        // Anyone can give a fork's branch the same name.
        all.retain(|found| !found.is_cross_repository);
        let open = all.iter().find(|found| found.state == PullRequestState::Open);
        Ok(open.or_else(|| all.iter().find(|found| found.head_ref_oid == commit)).cloned())
    }

    /// Returns its address. With `--head`, `gh` neither pushes nor forks.
    pub fn open(&self, draft: &Draft) -> Result<String> {
        let mut command = self.command(&["pr", "create", "--draft", "--body-file", "-"]);
        command.args(["--head", draft.head, "--base", draft.base, "--title", draft.title]);
        let printed = network::output(&command, draft.body, network::TIMEOUT)?;
        let url = printed.lines().rfind(|line| line.starts_with("http"));
        Ok(text::one_line(url.context("it printed no address")?, 500))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("gh");
        command.args(arguments).current_dir(&self.folder).env("GH_PROMPT_DISABLED", "1");
        command.envs(self.repository.iter().map(|address| ("GH_REPO", address)));
        for name in FOR_TERMINALS.into_iter().chain(git::REDIRECTING) {
            command.env_remove(name);
        }
        command
    }
}

fn json<T: DeserializeOwned>(command: &Command) -> Result<T> {
    let printed = network::output(command, "", network::TIMEOUT)?;
    serde_json::from_str(&printed).context("its answer is not the JSON that was asked for")
}
