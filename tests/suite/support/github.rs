//! A GitHub in the sandbox's home: `gh.sh` as `gh`, and the bare repository `~/remote.git`.

use serde_json::json;

use super::Sandbox;

#[derive(Debug)]
pub struct PullRequest {
    /// Its folder, relative to the project.
    pub folder: String,
    pub url: String,
    pub head: String,
    pub base: String,
    pub title: String,
    pub body: String,
    pub is_draft: bool,
}

impl Sandbox {
    /// Installs `gh`, signed in as `dev`.
    pub fn sign_in_to_github(&self) {
        self.write("../bin/gh", include_str!("gh.sh"));
        self.write("../github/login", "dev");
        self.sh("chmod +x ~/bin/gh; mkdir ~/github/pulls");
    }

    /// Makes `~/remote.git` the project's `origin`, with all that is committed.
    pub fn push_to_github(&self) {
        self.sh("git init -q --bare ~/remote.git; git remote add origin ~/remote.git
            git push -qu origin main");
    }

    pub fn file_issue(&self, number: u32, author: &str, title: &str, body: &str) {
        let issue = json!({
            "author": {"login": author, "is_bot": false},
            "title": title,
            "body": body,
            "state": "OPEN",
            "url": format!("https://github.com/o/r/issues/{number}"),
        });
        for (field, value) in issue.as_object().unwrap() {
            self.write(&format!("../github/issues/{number}/{field}"), &value.to_string());
        }
    }

    /// Oldest first.
    pub fn pull_requests(&self) -> Vec<PullRequest> {
        let read = |number: &str| {
            let folder = format!("../github/pulls/{number}");
            let field = |name: &str| self.read(&format!("{folder}/{name}")).trim_end().to_owned();
            PullRequest {
                url: field("url"),
                head: field("headRefName"),
                base: field("baseRefName"),
                title: field("title"),
                body: field("body"),
                is_draft: field("isDraft") == "true",
                folder,
            }
        };
        self.sh("ls ~/github/pulls").lines().map(read).collect()
    }
}
