//! What a message about a headless run must call things, so that a person can act on it.

pub const CLIENT: &str = "Claude Code";
/// The key in an agent's file that limits its turns.
pub const TURN_LIMIT: &str = "maxTurns";
pub const ANSWER_TOOL: &str = crate::claude::tools::STRUCTURED_OUTPUT;
pub const HOW_TO_SIGN_IN: &str =
    "Sign in with `claude auth login`, or correct ANTHROPIC_API_KEY or the gateway's token.";
pub const HOW_TO_TRY_IT: &str = "See whether `claude -p hello` works in this folder.";
pub const HOW_TO_SIGN_IN_TO_PROVIDER: &str =
    "Sign in to the cloud provider again, as with `aws sso login` or `gcloud auth login`.";
pub const HOW_TO_HAVE_HOOKS: &str = "Run `tenter doctor`. If a policy switches hooks off, ask \
    whoever manages this machine; if CLAUDE_CODE_SHELL_PREFIX is set, try without it.";
