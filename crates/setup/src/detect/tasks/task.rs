//! A task of the project's, written out.

use crate::detect::step::Step;

pub struct Task {
    pub name: String,
    pub shape: Shape,
    pub steps: Vec<Step>,
}

/// What can be done with the command that calls a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// It can serve as a check, if what it runs can.
    Script,
    /// As a script, and it installs its own tools when it first runs.
    SelfContained,
    /// It runs one script in many packages, and stays one check.
    FanOut,
    /// Only what it runs can serve, as with tox, which would build an environment at each stop.
    Inline,
}

impl Task {
    pub fn inline(steps: Vec<Step>) -> Self {
        Self { name: String::new(), shape: Shape::Inline, steps }
    }
}
