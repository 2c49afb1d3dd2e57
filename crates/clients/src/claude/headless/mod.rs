//! One `claude -p`: a typed [`Request`] goes in, and a [`Conclusion`] comes out.

mod agent_file;
mod models;
mod permissions;
mod request;
mod stream;
mod transcript;
pub mod words;

pub use self::agent_file::AgentFile;
pub use self::models::stronger_models;
pub use self::permissions::{Permission, PersonsRules};
pub use self::request::{Launch, OLDEST_CLIENT, PROGRAM, Request};
pub use self::stream::{Denier, Tokens, Usage};
pub use self::transcript::{Conclusion, Denial, Remark, Transcript};
