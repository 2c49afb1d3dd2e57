//! Which agent a name in a routine stands for.

use std::collections::BTreeSet;

use clients::claude::headless::AgentFile;
use project::Project;

use super::{Routine, unknown};
use crate::kit::Kit;

/// The routine's own `NAME.agent.md`, else the project's, the user's or the built-in agent.
pub fn find_agent(
    routine: &Routine,
    kit: &Kit,
    project: &Project,
    name: &str,
) -> Result<AgentFile, String> {
    if let Some(own) = routine.files.get(&format!("{name}.agent.md")) {
        return Ok(AgentFile::parse(name, &own.text));
    }
    let mut agents = AgentFile::installed(&project.root);
    let built_in = kit.templates.iter().filter(|(path, _)| path.starts_with("agents/"));
    agents.extend(built_in.map(|(_, page)| AgentFile::parse(name, page)));
    if let Some(agent) = agents.iter().find(|agent| agent.name.eq_ignore_ascii_case(name)) {
        return Ok(agent.clone());
    }
    let known: BTreeSet<_> = agents.iter().map(|agent| agent.name.as_str()).collect();
    Err(unknown("agent", name, known))
}
