//! Running routines with the real client and a scripted model.

use std::process::{Child, Stdio};

use super::{Model, Ran, Sandbox, run};

impl Sandbox {
    pub fn routine(&self, model: &Model, arguments: &[&str]) -> Ran {
        run(self.command_with(model, "tenter").arg("run").args(arguments), "")
    }

    pub fn feature(&self, model: &Model, options: &[&str]) -> Ran {
        self.routine(model, &[&["feature", "goal=Add mul"], options].concat())
    }

    pub fn spawn_feature(&self, model: &Model) -> Child {
        let mut command = self.command_with(model, "tenter");
        command
            .args(["run", "feature", "goal=Add mul"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    }

    /// The one file of the runs that matches a shell pattern.
    pub fn run_file(&self, pattern: &str) -> String {
        self.sh(&format!("set -- .agent-workspace/runs/*/{pattern}; [ $# = 1 ]; cat \"$1\""))
    }
}
