//! What a tool of an MCP server is asked to do, going by its name and the names of its fields.
//! Any other field, such as an issue's body, is only text.

use agent::{Action, Request};
use serde_json::Value;
use text::listed;

const ADDRESSES: &str = "database db dbname database_name db_path connection connection_string \
    connectionString dsn context namespace environment env project project_id instance branch";
const HOSTS: &str = "host hostname hostAlias server container pod";
const PATHS: &str = "path paths file_path filePath file files filename directory";
/// A tool with one of these in its name treats its input as text.
const ABOUT_TEXT: &str = "search docs documentation explain format lint validate parse analyze \
    translate issue issues comment message memory";

const SOURCE_BRANCH: &str = "head head_branch source_branch sourceBranch sourceRefName";
/// How the names of such tools end, in lower case and without separators.
const OPENS_PULL_REQUEST: &str =
    "createpullrequest createmergerequest createdraftpullrequest pullrequestcreate createpr";

/// `name` is `mcp__SERVER__TOOL`.
pub fn request(name: &str, input: &Value) -> Option<Request> {
    let (server, tool) = name.strip_prefix("mcp__")?.split_once("__")?;
    let host = texts(input, HOSTS).into_iter().next();
    let host = host.or_else(|| says(server, "ssh remote").then(|| server.to_owned()));
    let mut addresses = vec![server.to_owned()];
    addresses.extend(texts(input, ADDRESSES).into_iter().chain(host.clone()));
    Some(Request { addresses, host, action: action(server, tool, input)? })
}

fn action(server: &str, tool: &str, input: &Value) -> Option<Action> {
    if says(tool, ABOUT_TEXT) {
        return None;
    }
    let mut sql = texts(input, "sql statement statements sql_query sqlStatements");
    if says(tool, "query sql execute exec run migration") {
        sql.extend(texts(input, "query queries"));
    }
    if !sql.is_empty() {
        return Some(Action::Sql(sql.join(";\n")));
    }
    let first = |fields| texts(input, fields).into_iter().next();
    if let Some(command) = first("command cmd") {
        if says(server, "redis valkey") {
            return Some(Action::StoreCommand(command));
        }
        let mut arguments = texts(input, "command cmd args arguments");
        arguments.remove(0);
        return Some(Action::Run { command, arguments, folder: first("cwd workdir directory") });
    }
    if opens_pull_request(tool) {
        return Some(Action::OpenPullRequest(first(SOURCE_BRANCH)));
    }
    if says(tool, "push") && says(tool, "files") {
        return Some(Action::PushFiles);
    }
    if says(tool, "push") && (says(tool, "git") || server.to_lowercase().contains("git")) {
        let folder = first("repo_path repoPath path directory cwd");
        return Some(Action::Push { branch: first("branch branch_name"), folder });
    }
    // Such a path is in a hosted repository or a bucket.
    if first("repo repository owner bucket project_id").is_some() {
        return None;
    }
    let paths = texts(input, PATHS);
    match tool {
        _ if says(tool, "move rename") => {
            Some(Action::Move { from: first("source from")?, to: first("destination to")? })
        }
        _ if paths.is_empty() => None,
        _ if says(tool, "delete remove rm unlink rmdir") => Some(Action::Delete(paths)),
        _ if says(tool, "edit append") || input["mode"] == "append" => Some(Action::Edit(paths)),
        _ if says(tool, "write overwrite") => Some(Action::Write(paths)),
        _ if says(tool, "read cat") => Some(Action::Read(paths)),
        _ => None,
    }
}

fn opens_pull_request(tool: &str) -> bool {
    let name = tool.to_lowercase().replace(['_', '-'], "");
    OPENS_PULL_REQUEST.split(' ').any(|ending| name.ends_with(ending))
}

/// Whether a name such as `run_sql` or `deleteFile` has one of these words.
fn says(name: &str, words: &str) -> bool {
    let first = name.split(char::is_uppercase).next().unwrap_or(name);
    listed(words, first) || name.to_lowercase().split(['_', '-']).any(|word| listed(words, word))
}

/// The strings in these fields, each of which may hold a list.
fn texts(input: &Value, fields: &str) -> Vec<String> {
    let values = fields.split_whitespace().map(|field| &input[field]);
    let values = values
        .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    values.filter_map(Value::as_str).map(str::to_owned).collect()
}
