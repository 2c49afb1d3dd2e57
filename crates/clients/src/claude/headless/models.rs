//! The client's aliases for models.

/// Weakest first. The client turns each into the name that the provider or gateway knows.
const ALIASES: [&str; 3] = ["haiku", "sonnet", "opus"];

/// Weakest first. There are none for a full name, which may be the only one that a gateway serves.
pub fn stronger_models(model: &str) -> Vec<String> {
    // As in `sonnet[1m]`.
    let (alias, context) = model.split_at(model.find('[').unwrap_or(model.len()));
    let above = ALIASES.iter().skip_while(|known| !known.eq_ignore_ascii_case(alias)).skip(1);
    above.map(|alias| format!("{alias}{context}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_alias_has_stronger_ones() {
        assert_eq!(stronger_models("haiku"), ["sonnet", "opus"]);
        assert_eq!(stronger_models("Sonnet[1m]"), ["opus[1m]"]);
        for model in ["opus", "claude-haiku-4-5", "team/haiku", "qwen3-coder"] {
            assert!(stronger_models(model).is_empty(), "{model}");
        }
    }
}
