//! The `<task-notification>` that arrives as a prompt when a background command or agent ends.

const OPENING: &str = "<task-notification>";

#[derive(Clone, Copy, Debug)]
pub struct Notification<'a>(&'a str);

impl<'a> Notification<'a> {
    pub(crate) fn all_in(prompt: &'a str) -> impl Iterator<Item = Self> {
        prompt
            .trim_start()
            .strip_prefix(OPENING)
            .into_iter()
            .flat_map(|rest| rest.split(OPENING))
            .map(Self)
    }

    /// The text of a tag: `task-id`, `tool-use-id`, `output-file`, `status` or `summary`.
    pub fn field(&self, tag: &str) -> Option<&'a str> {
        let (_, rest) = self.0.split_once(&format!("<{tag}>"))?;
        Some(rest.split_once(&format!("</{tag}>"))?.0)
    }

    /// A command's exit code, which appears in the summary alone.
    pub fn exit_code(&self) -> Option<i32> {
        let (_, rest) = self.field("summary")?.rsplit_once("exit code ")?;
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_notification_of_a_prompt_has_its_own_fields() {
        let prompt = "<task-notification><task-id>a</task-id>\
            <summary>\"echo exit code 9\" failed with exit code 3</summary>\
            </task-notification>\n<task-notification><task-id>b</task-id>\
            <summary>completed (exit code 0)</summary>";
        let found: Vec<_> =
            Notification::all_in(prompt).map(|n| (n.field("task-id"), n.exit_code())).collect();
        assert_eq!(found, [(Some("a"), Some(3)), (Some("b"), Some(0))]);
    }
}
