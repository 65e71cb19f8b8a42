//! The `verify-sha` program.

use clap::Parser;

fn main() -> std::process::ExitCode {
    llm_pact::commands::verify_sha::VerifySha::parse().run()
}
