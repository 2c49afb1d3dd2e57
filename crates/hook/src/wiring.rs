//! What a hook's arguments say about the wiring that started it.

use anyhow::{Result, anyhow};
use clients::Client;

const WIRED: &str = "--wired";
const CLIENT: &str = "--client";

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Wiring {
    /// Whose settings hold it, such as `user` or `local`. Empty for the project's.
    pub wired_by: String,
    /// The client that it was written for.
    pub client: Option<Client>,
}

impl Wiring {
    /// False for what a person may type, such as `--help`.
    pub fn is_spelt_by(arguments: &[String]) -> bool {
        arguments.first().is_none_or(|flag| flag == WIRED || flag == CLIENT)
    }

    pub fn read(arguments: &[String]) -> Result<Self> {
        let after = |flag: &str| arguments.iter().skip_while(|word| *word != flag).nth(1);
        let client = after(CLIENT).map(|name| {
            let known = Client::ALL.map(|client| client.to_string()).join(", ");
            name.parse().map_err(|_| anyhow!("`{CLIENT} {name}` names none of {known}"))
        });
        Ok(Self {
            wired_by: after(WIRED).cloned().unwrap_or_default(),
            client: client.transpose()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Result<Wiring> {
        Wiring::read(&line.split_whitespace().map(String::from).collect::<Vec<_>>())
    }

    #[test]
    fn the_options_come_in_any_order() {
        let both = Wiring { wired_by: "user".into(), client: Some(Client::Copilot) };
        assert_eq!(read("--wired user --client copilot").unwrap(), both);
        assert_eq!(read("--client copilot --wired user").unwrap(), both);
        assert_eq!(read("").unwrap(), Wiring::default());
    }

    #[test]
    fn an_unknown_client_is_named() {
        let error = read("--client vim").unwrap_err().to_string();
        assert_eq!(error, "`--client vim` names none of claude, codex, copilot");
    }
}
