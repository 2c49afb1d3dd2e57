//! What a hook says back. A hook states its intent, and the client's module spells it.

/// The reason of every [`Decision::Ask`] begins so. With nobody to ask, a client may hand the bare
/// reason to the model as the call's result, and this is how we know that the call never ran.
pub const QUESTION_OPENING: &str = "Needs a yes";

/// There is no `Allow`: it would skip the user's own permission rules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Put a tool call to the person. An event that cannot ask is blocked.
    Ask(String),
    /// Refuse a tool call, a stop, a task's completion or a settings change.
    Block(String),
    /// End the run.
    Halt(String),
}

impl Decision {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (first, second) if first == second => first,
            (halt @ Self::Halt(_), _) | (_, halt @ Self::Halt(_)) => halt,
            (Self::Block(first), Self::Block(second)) => Self::Block(format!("{first}\n{second}")),
            (block @ Self::Block(_), _) | (_, block @ Self::Block(_)) => block,
            // A yes lets all of it through, so the person must see each question.
            (Self::Ask(first), Self::Ask(second)) => Self::Ask(format!("{first}\n{second}")),
        }
    }
}

/// The default answer is silence.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    pub decision: Option<Decision>,
    pub for_agent: Vec<String>,
    pub for_person: Vec<String>,
}

impl Answer {
    pub fn silent() -> Self {
        Self::default()
    }

    pub fn ask(reason: impl Into<String>) -> Self {
        Self { decision: Some(Decision::Ask(reason.into())), ..Self::default() }
    }

    pub fn block(reason: impl Into<String>) -> Self {
        Self { decision: Some(Decision::Block(reason.into())), ..Self::default() }
    }

    pub fn halt(reason: impl Into<String>) -> Self {
        Self { decision: Some(Decision::Halt(reason.into())), ..Self::default() }
    }

    /// The answer to two events at once. The stricter decision stands, and like ones are joined.
    pub fn and(mut self, other: Self) -> Self {
        self.decision = match (self.decision, other.decision) {
            (Some(first), Some(second)) => Some(first.and(second)),
            (first, second) => first.or(second),
        };
        self.for_agent.extend(other.for_agent);
        self.for_person.extend(other.for_person);
        self
    }

    /// Add to the model's context. Dropped on a stop, where it would send the agent back to work.
    pub fn tell_agent(mut self, text: impl Into<String>) -> Self {
        self.for_agent.push(text.into());
        self
    }

    pub fn tell_person(mut self, text: impl Into<String>) -> Self {
        self.for_person.push(text.into());
        self
    }
}

/// An answer in a client's spelling, as the hook's process must deliver it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub stdout: String,
    pub stderr: String,
    pub exit_code: u8,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stricter_of_two_answers_stands_and_no_question_is_hidden() {
        assert_eq!(Answer::silent().and(Answer::ask("a")), Answer::ask("a"));
        assert_eq!(Answer::ask("a").and(Answer::ask("b")), Answer::ask("a\nb"));
        assert_eq!(Answer::ask("a").and(Answer::block("b")), Answer::block("b"));
        assert_eq!(Answer::halt("a").and(Answer::block("b")), Answer::halt("a"));
    }
}
