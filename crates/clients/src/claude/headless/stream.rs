//! What `claude -p --output-format stream-json` prints. Unknown lines and fields are tolerated.

use serde_json::Value;

use crate::claude::json::from_json;

/// One thing that a line of the stream tells.
#[derive(Clone, Debug, PartialEq)]
pub enum Streamed {
    Started {
        session: String,
        cwd: String,
        model: String,
    },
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
    /// The final message, or the errors.
    pub text: String,
    pub answer: Option<Value>,
    pub dollars: f64,
    pub tokens: Tokens,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
            },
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
            text: errors
                .chain(result.get("result"))
                .filter_map(Value::as_str)
                .collect::<Vec<_>>()
                .join("\n"),
            answer: result.get("structured_output").filter(|answer| answer.is_object()).cloned(),
            dollars: result["total_cost_usd"].as_f64().unwrap_or_default(),
            tokens: models.map(|usage| Tokens::of(usage, names)).sum(),
        }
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
