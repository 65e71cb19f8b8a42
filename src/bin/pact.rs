//! The `pact` program.

use clap::Parser;

fn main() -> std::process::ExitCode {
    llm_pact::commands::Pact::parse().run()
}
