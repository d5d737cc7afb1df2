//! The command-line interface. `arguments` declares it, `parsed_args` converts it to typed
//! arguments, and `run` dispatches to the module of each subcommand.

mod arguments;
mod console;
mod exercise;
mod explore;
mod fit;
mod flags;
mod json;
mod lesson;
mod list;
mod man_page;
mod out_of_memory;
mod parsed_args;
mod plot;
mod predict;
mod progress;
mod run;
mod signals;
mod sweep;
mod trace;

pub use out_of_memory::out_of_memory;
pub use run::main;
