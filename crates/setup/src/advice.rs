//! The commands that we tell people to type.

use clients::Client;
use clients::claude::plugin::NAME;
use clients::layout::Scope;

pub(crate) const MEND_PLUGIN: &str = "unpack the release archive into the plugin's folder again";

/// The command line that installs the plugin in `folder`.
pub fn install_plugin(folder: &str) -> String {
    format!("claude plugin install {NAME} --marketplace {}", text::quote(folder))
}

/// The command line on which `subcommand` acts on this client's file of this scope.
pub fn command_line(subcommand: &str, client: Client, scope: Scope) -> String {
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
