//! Playing an agent's work to the gate, and asserting on what it says.

use serde_json::json;

use super::{Answers, Sandbox};

impl Sandbox {
    pub fn agent_writes(&self, path: &str, text: &str) -> Answers {
        let input = json!({"file_path": self.path(path), "content": text});
        self.agent_uses("Write", input, || self.write(path, text))
    }

    /// A call that may write anywhere, and then what it did.
    pub fn agent_does(&self, script: &str) -> Answers {
        self.agent_uses("Bash", json!({"command": "./some-tool"}), || drop(self.sh(script)))
    }

    /// For a suite that leaves a line in `~/runs` each time.
    pub fn suite_runs(&self) -> usize {
        std::fs::read_to_string(self.home.join("runs")).unwrap_or_default().lines().count()
    }

    pub fn gate_state(&self) -> String {
        self.json(".agent-workspace/gate.json")["state"].as_str().unwrap().to_owned()
    }
}

impl Answers {
    #[track_caller]
    pub fn blocks_for(&self, text: &str) -> &Self {
        assert!(
            !self.decision().is_empty() && self.to_agent().contains(text),
            "no block for {text:?}: {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn passes_saying(&self, text: &str) -> &Self {
        assert!(
            self.decision().is_empty() && self.to_person().contains(text),
            "no pass with {text:?}: {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn passes_silently(&self) {
        assert!(self.is_silent(), "{self:#?}");
    }
}
