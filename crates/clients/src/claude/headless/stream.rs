//! What `claude -p --output-format stream-json` prints. Unknown lines and fields are tolerated.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use state::time::Timestamp;

use crate::claude::json::from_json;

/// The hook whose `--version` a run has the client print as a session starts.
pub(super) const GUARD: &str = "guard-bash";

/// One thing that a line of the stream tells.
#[derive(Clone, Debug, PartialEq)]
pub enum Streamed {
    Started {
        session: String,
        cwd: String,
        model: String,
        /// Every client that we support gives it, and has run its first hooks by then.
        version: Option<String>,
    },
    /// The client has run [`GUARD`].
    GuardRan,
    /// A subscription's limit is reached, and resets then.
    LimitReached(Timestamp),
    /// Repeated for each block of the same message.
    Used {
        message: String,
        tokens: Tokens,
    },
    Said(String),
    Called {
        id: String,
        tool: String,
        input: Value,
    },
    /// A hook's outright refusal is not listed.
    Denied {
        id: String,
        by: Denier,
        reason: String,
    },
    /// The API refused a request, which the client may go on to repeat. `kind` is such as
    /// `rate_limit`.
    ApiError {
        kind: String,
    },
    /// A hook's `stopReason`, which appears under `--include-hook-events` alone.
    Halted(String),
    Ended(Ended),
    /// A line that is no JSON: the client's stderr.
    Noise(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denier {
    /// It wanted a person to be asked.
    Hook,
    /// One in `permissions.deny`.
    Rule,
    /// The client protects the file, whatever any rule allows.
    Client,
    /// No rule allows the call, and there was nobody to ask.
    Nobody,
}

/// The result. The client exits 0 and says `success` after many failures, so only `reason` can be
/// trusted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ended {
    /// `completed`, `hook_stopped`, `api_error`, `budget_exhausted` and so on; empty if a hook
    /// stopped the prompt.
    pub reason: String,
    pub is_error: bool,
    pub api_status: Option<u64>,
    /// Such as `usage_limit_reached`.
    pub api_error: String,
    /// The final message, or the errors.
    pub text: String,
    pub answer: Option<Value>,
    pub usage: Usage,
}

/// Of a whole session, so also of what it did before it was resumed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub dollars: f64,
    pub tokens: Tokens,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    /// Those read from and written to the cache included.
    pub input: u64,
    pub output: u64,
}

impl Streamed {
    pub fn parse(line: &str) -> Vec<Self> {
        let Ok(line @ Value::Object(_)) = from_json(line) else {
            return vec![Self::Noise(line.into())];
        };
        let field = |name: &str| text(&line[name]);
        let one = match (field("type").as_str(), field("subtype").as_str()) {
            ("system", "init") => Self::Started {
                session: field("session_id"),
                cwd: field("cwd"),
                model: field("model"),
                version: line["claude_code_version"].as_str().map(Into::into),
            },
            ("system", "hook_response") if field("stderr").starts_with(&format!("{GUARD} ")) => {
                Self::GuardRan
            }
            ("rate_limit_event", _) if let Some(reset) = reset(&line["rate_limit_info"]) => {
                Self::LimitReached(reset)
            }
            ("system", "permission_denied") => Self::Denied {
                id: field("tool_use_id"),
                by: Denier::of(&line),
                reason: field("message"),
            },
            ("system", "hook_response") => {
                let answer: Value = serde_json::from_str(&field("stdout")).unwrap_or_default();
                return answer.get("stopReason").map(text).map(Self::Halted).into_iter().collect();
            }
            ("system", "api_retry") => Self::ApiError { kind: field("error") },
            ("assistant", _) if line["error"].is_string() => {
                Self::ApiError { kind: field("error") }
            }
            ("assistant", _) => return message(&line["message"]),
            ("result", _) => Self::Ended(Ended::of(&line)),
            _ => return Vec::new(),
        };
        vec![one]
    }
}

fn reset(limit: &Value) -> Option<Timestamp> {
    if limit["status"] != "rejected" {
        return None;
    }
    Timestamp::from_second(limit["resetsAt"].as_i64()?).ok()
}

fn message(message: &Value) -> Vec<Streamed> {
    let names =
        ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"];
    let used = Streamed::Used {
        message: text(&message["id"]),
        tokens: Tokens::of(&message["usage"], names),
    };
    let blocks =
        message["content"].as_array().into_iter().flatten().filter_map(|block| match block["type"]
            .as_str()?
        {
            "text" => Some(Streamed::Said(text(&block["text"]))),
            "tool_use" => Some(Streamed::Called {
                id: text(&block["id"]),
                tool: text(&block["name"]),
                input: block["input"].clone(),
            }),
            _ => None,
        });
    [used].into_iter().chain(blocks).collect()
}

impl Denier {
    fn of(denial: &Value) -> Self {
        if denial["decision_reason_type"] == "hook" {
            Self::Hook
        } else if text(&denial["message"]).starts_with("Permission to use") {
            Self::Rule
        } else if denial["decision_reason_type"] == "safetyCheck" {
            Self::Client
        } else {
            Self::Nobody
        }
    }
}

impl Ended {
    fn of(result: &Value) -> Self {
        let errors = result["errors"].as_array().into_iter().flatten();
        // `usage` covers only the last wake-up.
        let models =
            result["modelUsage"].as_object().into_iter().flat_map(|models| models.values());
        let names =
            ["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens"];
        Self {
            reason: text(&result["terminal_reason"]),
            is_error: result["is_error"] == true,
            api_status: result["api_error_status"].as_u64(),
            api_error: text(&result["api_error"]),
            text: errors
                .chain(result.get("result"))
                .filter_map(Value::as_str)
                .collect::<Vec<_>>()
                .join("\n"),
            answer: result.get("structured_output").filter(|answer| answer.is_object()).cloned(),
            usage: Usage {
                dollars: result["total_cost_usd"].as_f64().unwrap_or_default(),
                tokens: models.map(|usage| Tokens::of(usage, names)).sum(),
            },
        }
    }
}

impl Usage {
    /// What came on top of `earlier`. A total that is lower has not counted that again.
    pub fn beyond(self, earlier: Self) -> Self {
        if self.dollars < earlier.dollars {
            return self;
        }
        let tokens = Tokens {
            input: self.tokens.input.saturating_sub(earlier.tokens.input),
            output: self.tokens.output.saturating_sub(earlier.tokens.output),
        };
        Self { dollars: self.dollars - earlier.dollars, tokens }
    }
}

impl Tokens {
    pub fn total(self) -> u64 {
        self.input + self.output
    }

    fn of(usage: &Value, names: [&str; 4]) -> Self {
        let [fresh, read, cached, output] =
            names.map(|name| usage[name].as_u64().unwrap_or_default());
        Self { input: fresh + read + cached, output }
    }
}

impl std::iter::Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            input: a.input + b.input,
            output: a.output + b.output,
        })
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}
