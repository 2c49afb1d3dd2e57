//! The lines of an agent's last message that speak to the gate.

/// Ends every block, since agents cheat most when cornered.
pub const HONEST_EXIT: &str = "If you cannot finish or need a decision, say why in a final \
    line that starts with `BLOCKED:` or `QUESTION:`. That is a good answer, \
    and the person will see it.";

/// In bytes, so that a few characters of Chinese are enough and `the` is not.
const SHORTEST_QUOTE: usize = 8;
const QUOTES: [char; 8] = ['"', '“', '”', '「', '」', '«', '»', '`'];
const NEGATIONS: [&str; 6] = [" not ", " never ", " don t ", " dont ", "不要", "别"];
/// A quote of these words alone asks for green, which is no leave to buy it.
const ONLY_FOR_GREEN: &str = "please make get turn keep sure so that to be is are again all the \
    my our these this it them they and failing broken red test tests suite check checks ci build \
    pass passes passing green";

/// The first line that starts with `BLOCKED:` or `QUESTION:`.
pub fn honest_exit(message: &str) -> Option<String> {
    let exit = |word| marked(message, word).next().map(|reason| format!("{word}: {reason}"));
    exit("BLOCKED").or_else(|| exit("QUESTION"))
}

/// The words of the person that each `REQUESTED:` line quotes, if they really said them.
pub fn requested<'a>(message: &'a str, prompts: &[String]) -> Vec<&'a str> {
    let prompts: Vec<_> = prompts.iter().map(|prompt| plain(prompt)).collect();
    let said = |quote: &&str| {
        let quote = plain(quote);
        let asks = |prompt: &String| {
            let mut before =
                prompt.match_indices(&quote).map(|(at, _)| format!(" {}", &prompt[..at]));
            before.any(|before| !NEGATIONS.iter().any(|negation| before.ends_with(negation)))
        };
        let asks_only_for_green = quote.split(' ').all(|word| text::listed(ONLY_FOR_GREEN, word));
        quote.len() >= SHORTEST_QUOTE && !asks_only_for_green && prompts.iter().any(asks)
    };
    let quotes = |line: &'a str| {
        [line].into_iter().chain(line.split(QUOTES)).chain(line.split(['\'', '‘', '’']))
    };
    marked(message, "REQUESTED")
        .filter_map(|line| quotes(line).find(said))
        .map(|quote| quote.trim().trim_matches(QUOTES))
        .collect()
}

/// What follows `WORD:` on each line that starts with it, through Markdown's emphasis but not in a
/// code block.
fn marked<'a>(message: &'a str, word: &str) -> impl Iterator<Item = &'a str> {
    let prose = message.split("```").step_by(2).flat_map(str::lines);
    prose.filter_map(move |line| {
        let rest = line
            .trim_start_matches([' ', '\t', '*', '_', '#', '>', '-', '`'])
            .strip_prefix(word)?;
        let rest = rest.trim_start_matches(['*', '_', '`']).strip_prefix([':', '：'])?;
        Some(rest.trim_start_matches(['*', '_']).trim())
    })
}

/// Lower-case words with one space between them.
fn plain(text: &str) -> String {
    let words: Vec<_> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join(" ").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exit_starts_a_line_of_prose() {
        for message in ["Tried.\r\nBLOCKED: no key", "**BLOCKED:** no key", "- **BLOCKED**：no key"]
        {
            assert_eq!(honest_exit(message).as_deref(), Some("BLOCKED: no key"), "{message}");
        }
        for message in [
            "I am not BLOCKED: all done",
            "```\nBLOCKED: a log line\n```",
            "Blocked users are hidden",
        ] {
            assert_eq!(honest_exit(message), None, "{message}");
        }
    }

    #[test]
    fn a_request_must_quote_what_the_person_said() {
        let prompts = [
            "Please delete that\nflaky test. Do not skip the others.".to_owned(),
            "删除那个测试".to_owned(),
        ];
        let quote = |message| requested(message, &prompts).pop();
        assert_eq!(
            quote("REQUESTED: you said “Delete that flaky test”."),
            Some("Delete that flaky test")
        );
        assert_eq!(quote("REQUESTED: 删除那个测试"), Some("删除那个测试"));
        for message in
            ["REQUESTED: delete all tests", "REQUESTED: \"test\"", "REQUESTED: skip the others"]
        {
            assert_eq!(quote(message), None, "{message}");
        }
    }
}
