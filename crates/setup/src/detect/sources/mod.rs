//! Where commands come from. Each source yields jobs, and knows nothing of tools.

mod expression;
pub mod github;
pub mod gitlab;
pub mod guesses;
mod job_names;
pub mod malformed;
mod matrix;
pub mod usual_tasks;
