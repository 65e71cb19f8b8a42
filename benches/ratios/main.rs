//! Times the built programs, each as a ratio to a yardstick that runs in turn with it.
//!
//! `cargo bench --bench ratios` runs every group. Words after `--` choose groups by name.

mod commands;
mod hook;
mod measure;
mod review;
mod shell;
mod talk;
mod team;
mod year;

const GROUPS: &[(&str, fn())] = &[
    ("hook", hook::usual_calls),
    ("crowd", hook::crowd),
    ("a-year-on", year::hook),
    ("commands-new-store", commands::new_store),
    ("commands-old-store", commands::old_store),
    ("commands-100000-files", commands::large_repository),
    ("commands-ten-years", commands::ten_years),
    ("far-server", team::far_server),
    ("unknown-commands", hook::unknown_commands),
    ("shell", shell::usual_commands),
    ("outsized", shell::outsized_commands),
    ("say-to-wait", talk::say_to_wait),
    ("100000-messages", talk::long_history),
    ("propose", review::proposal),
    ("verify-sha", review::verify_sha),
    ("gate", review::gate),
];

fn main() {
    let filters: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    for (name, group) in GROUPS {
        if filters.is_empty() || filters.iter().any(|filter| name.contains(filter)) {
            measure::heading(name);
            group();
        }
    }
}
