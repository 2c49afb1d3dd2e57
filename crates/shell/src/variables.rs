//! The value of a variable: set by the text, kept by the shell, or taken from the environment.

use text::listed;

use crate::gap::Origin;
use crate::listing::Listing;
use crate::script::{Command, Place};
use crate::state::State;

const NUMBERS: &str =
    "$ ! ? RANDOM SRANDOM SECONDS LINENO BASHPID PPID UID EUID EPOCHSECONDS PIPESTATUS";

pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

pub struct Variables<'a> {
    pub state: &'a State,
    pub env: Environment<'a>,
    pub listing: &'a mut Listing,
}

impl Variables<'_> {
    pub fn lookup(&mut self, name: &str, at: &Command) -> Option<Vec<String>> {
        if let Some(variable) = self.state.variables.get(name) {
            if let [value] = &variable.values[..] {
                self.listing.note_location(name, value);
            }
            return Some(variable.values.to_vec());
        }
        let arguments = &self.state.arguments;
        let value = match name {
            "@" | "*" => return Some(arguments.iter().skip(1).cloned().collect()),
            "#" => arguments.len().saturating_sub(1).to_string(),
            "BASH_SOURCE" => arguments.first()?.clone(),
            "PWD" => self.state.cwd.to_string_lossy().into_owned(),
            "OLDPWD" => self.state.previous_cwd.as_ref()?.to_string_lossy().into_owned(),
            _ if let Ok(position) = name.parse::<usize>() => {
                arguments.get(position).cloned().unwrap_or_default()
            }
            _ if listed(NUMBERS, name) => self.listing.gap(format!("${name}"), Origin::Number),
            "HOME" if at.place != Place::Here => "/~".to_owned(),
            _ if clients::is_hook_variable(name) => return None,
            _ if at.place != Place::Here || name.is_empty() => return None,
            "TMPDIR" => (self.env)(name).unwrap_or_default(),
            _ => {
                let value = (self.env)(name)?;
                self.listing.unless_secret(name, value)
            }
        };
        Some(vec![value])
    }
}
