//! A request to a tool's server, read as the shell text that would do the same.

use std::path::Path;

use agent::{Action, Request};
use effects::{Destination, Places, Zone, names};
use shell::Script;
use text::quote;

/// Messages show `tool` in place of any text that the agent did not type.
pub fn read(request: &Request, tool: &str, cwd: &Path, places: &Places) -> Script {
    let all = |program: &str, words: &[String]| {
        let words = words.iter().map(|word| match word.strip_prefix("~/") {
            Some(rest) => format!(" ~/{}", quote(rest)),
            None => format!(" {}", quote(word)),
        });
        program.to_owned() + &words.collect::<String>()
    };
    // The timeline keeps what a write replaces there, as it does for the client's own tools.
    let is_kept = |path: &String| {
        let path = places.resolve_typed(Path::new(path), cwd);
        places.zone(&path) == Zone::Project && !names::is_secret(&path)
    };
    let host = host(request);
    let mut text = match &request.action {
        Action::Sql(sql) => format!("usql -c {}", quote(sql)),
        Action::StoreCommand(command) => format!("redis-cli {}", quote(command)),
        Action::Run { command, arguments, folder: None } => all(command, arguments),
        Action::Run { command, arguments, folder: Some(folder) } => {
            format!(
                "{} || exit\n{}",
                all("cd", std::slice::from_ref(folder)),
                all(command, arguments)
            )
        }
        Action::Read(paths) => all("cat --", paths),
        Action::Write(paths) if host.is_some() || !paths.iter().all(is_kept) => {
            all("tee --", paths)
        }
        Action::Write(paths) | Action::Edit(paths) => all("tee -a --", paths),
        Action::Delete(paths) => all("rm -r --", paths),
        Action::Move { from, to } => all("mv --", &[from.clone(), to.clone()]),
        Action::Push { branch, folder } => {
            let git = all("git -C", &[folder.clone().unwrap_or_else(|| ".".into())]);
            format!("{git} {}", all("push origin", branch.as_slice()))
        }
        Action::PushFiles => "git add -A && git commit && git push".into(),
        Action::OpenPullRequest(None) => "gh pr create".into(),
        Action::OpenPullRequest(Some(head)) => {
            let head = head.trim_start_matches("refs/heads/");
            format!("gh pr create --head {}", quote(head))
        }
    };
    let is_for_database = matches!(request.action, Action::Sql(_) | Action::StoreCommand(_));
    // Wherever the server runs, what it publishes comes from here.
    let is_of_this_tree = matches!(request.action, Action::PushFiles | Action::OpenPullRequest(_));
    if let Some(host) = host
        && !is_for_database
        && !is_of_this_tree
    {
        text = format!("ssh -- {} {}", quote(&host), quote(&text));
    }
    let mut script = shell::read(&text, cwd);
    script.addresses.clone_from(&request.addresses);
    script.typed = match &request.action {
        Action::Run { command, .. } => command.clone(),
        _ => tool.to_owned(),
    };
    script
}

/// The machine whose files and processes the server sees, unless it is this one.
fn host(request: &Request) -> Option<String> {
    let server = request.addresses.first()?;
    let is_shared =
        matches!(Destination::named(&Script::default(), server), Destination::Shared(_));
    request.host.clone().or_else(|| is_shared.then(|| server.clone()))
}
