//! The commands that we tell people to type.

use clients::Client;
use clients::layout::Scope;

/// The command line on which `subcommand` acts on this client's file of this scope.
pub(crate) fn command_line(subcommand: &str, client: Client, scope: Scope) -> String {
    let mut line = format!("tenter {subcommand}");
    if client != Client::default() {
        line += &format!(" --client {client}");
    }
    match scope {
        Scope::Project => line,
        Scope::Local => line + " --local",
        Scope::User => line + " --user",
    }
}
