//! Commands that stand beside the real work of a script, such as a test run.

use shell::Command;
use text::listed;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It does not fail, and any script may hold it.
    Inert,
    /// It shows or announces a result, and does not fail.
    Display,
    /// It steers the script, so its exit code may matter.
    Control,
}

const BYSTANDERS: &[(Role, &str)] = &[
    (Role::Inert, "echo printf true cd"),
    (Role::Display, "cat tail tee popd date"),
    (Role::Control, ": exit mkdir set test ["),
];

fn role(command: &Command) -> Option<Role> {
    BYSTANDERS
        .iter()
        .find(|(_, programs)| listed(programs, command.program()))
        .map(|(role, _)| *role)
}

/// Whether a failure of the script cannot be this command's.
pub fn is_bystander(command: &Command) -> bool {
    matches!(role(command), Some(Role::Inert | Role::Display))
}

/// Whether it only holds a script together, and is none of the tools that the script is for.
pub fn is_scaffolding(command: &Command) -> bool {
    matches!(role(command), Some(Role::Inert | Role::Control))
}
