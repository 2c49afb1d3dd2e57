//! What the doctor reports.

use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Finding {
    /// What was examined.
    pub id: String,
    pub level: Level,
    pub message: String,
    pub fix: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Good,
    /// Neither proven nor wrong.
    Info,
    Warning,
    #[serde(rename = "bad")]
    Fault,
}

#[derive(Default)]
pub struct Findings(pub Vec<Finding>);

impl Findings {
    pub fn good(&mut self, id: &str, message: impl Into<String>) {
        self.add(id, Level::Good, message.into(), None);
    }

    pub fn info(&mut self, id: &str, message: impl Into<String>) {
        self.add(id, Level::Info, message.into(), None);
    }

    pub fn warning(&mut self, id: &str, message: impl Into<String>, fix: impl Into<String>) {
        self.add(id, Level::Warning, message.into(), Some(fix.into()));
    }

    pub fn fault(&mut self, id: &str, message: impl Into<String>, fix: impl Into<String>) {
        self.add(id, Level::Fault, message.into(), Some(fix.into()));
    }

    pub fn has_fault(&self, id: &str) -> bool {
        self.0.iter().any(|finding| finding.id == id && finding.level == Level::Fault)
    }

    fn add(&mut self, id: &str, level: Level, message: String, fix: Option<String>) {
        self.0.push(Finding { id: id.into(), level, message, fix });
    }
}
