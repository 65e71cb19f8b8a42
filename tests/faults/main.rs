//! What is left after processes are killed, disks fill, and agents do things in any order.

mod disk;
mod kills;
mod simulation;
