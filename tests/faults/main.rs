//! What is left after processes are killed, disks fill, and agents do things in any order.

mod disk;
mod kills;
#[cfg(target_os = "linux")]
mod limits;
mod simulation;
