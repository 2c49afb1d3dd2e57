//! `routine.toml`, as it is written.

use std::collections::BTreeMap;

use config::roles::Scope;
use config::routines::Limits;
use config::{Globs, Span};
use serde::{Deserialize, Serialize};
use toml::Spanned;

/// Text that knows its place in the file, for messages.
pub type Text = Spanned<String>;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    pub description: String,
    /// The command that runs it, if that is not `tenter run`.
    pub run_by: Option<String>,
    /// A template for the ref that `diff` is measured from. Default: the run's starting tree.
    pub base: Option<Text>,
    /// The template file of what is printed at the end.
    pub report: Option<Text>,
    /// Whether to have `go test` name the tests that pass, so that they can be counted.
    #[serde(default)]
    pub count_tests: bool,
    #[serde(default)]
    pub params: BTreeMap<Text, Param>,
    /// The oldest version of each program that will do.
    #[serde(default)]
    pub requires: BTreeMap<String, Text>,
    #[serde(default)]
    pub limits: Limits,
    #[serde(rename = "step")]
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Param {
    #[serde(default)]
    pub help: String,
    /// Without one, the parameter must be given.
    pub default: Option<String>,
    #[serde(default)]
    pub kind: ParamKind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ParamKind {
    #[default]
    Text,
    Path,
    Ref,
}

/// An agent or a command does the work; a check and expectations then verify it. Each part may
/// stand alone.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub name: Text,
    #[serde(rename = "if")]
    pub condition: Option<Text>,
    pub for_each: Option<Text>,

    pub agent: Option<Text>,
    /// A template file. Default: `NAME.md`.
    pub prompt: Option<Text>,
    /// The artifacts that are appended to the prompt.
    #[serde(default)]
    pub reads: Vec<Text>,
    /// A JSON Schema file, in place of the role's hand-over.
    pub answer: Option<Text>,
    pub model: Option<String>,
    pub tools: Option<Vec<String>>,
    /// The client's permission rules.
    #[serde(default)]
    pub allow: Vec<String>,

    pub command: Option<Text>,

    pub timeout: Option<Span>,
    /// Narrows the role's scope.
    pub writes: Option<Scope>,
    /// A change to one of these while the step's commands ran is taken to be the step's.
    #[serde(default)]
    pub generates: Globs,

    /// `all`, a kind of check or the name of one.
    pub check: Option<Text>,
    /// Whether what failed before the run counts too.
    #[serde(default)]
    pub strict: bool,
    #[serde(default)]
    pub expect: Vec<Expectation>,

    #[serde(default)]
    pub heal: bool,
    /// The earlier step from which to go on after a repair.
    pub back_to: Option<Text>,
    #[serde(default)]
    pub on_fail: OnFail,
    /// A command that puts back what a rollback of the step cannot see.
    pub after_undo: Option<Text>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// An expression that must be true.
    pub that: Option<Text>,
    /// An expression whose list must be empty. `otherwise` is said of each member, as `it`.
    pub none: Option<Text>,
    pub otherwise: Text,
    /// Whether the work that broke it is rolled back before the next try.
    #[serde(default)]
    pub undo: bool,
}

/// What happens once no retry is left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum OnFail {
    /// For a person.
    #[default]
    Stop,
    /// End the run with its report, and exit 1.
    Fail,
    Continue,
    /// Roll the step back and continue.
    Undo,
}

impl Step {
    pub fn name(&self) -> &str {
        self.name.get_ref()
    }

    pub fn agent(&self) -> Option<&str> {
        self.agent.as_ref().map(|agent| agent.get_ref().as_str())
    }

    pub fn has_work(&self) -> bool {
        self.agent.is_some() || self.command.is_some()
    }

    pub fn prompt_file(&self) -> Text {
        self.prompt
            .clone()
            .unwrap_or_else(|| Spanned::new(self.name.span(), format!("{}.md", self.name())))
    }
}
