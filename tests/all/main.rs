//! Integration tests of the library and the binary. They form one test executable, so that they
//! link once.

mod archives;
mod cluster_count;
mod column_roles;
mod commands;
mod data_preservation;
mod docs;
mod exercises;
mod formats;
mod fuzz_inputs;
mod handouts;
mod json_tables;
mod library_api;
mod messy_files;
mod model_selection;
mod multiple_files;
mod outliers;
#[cfg(target_os = "linux")]
mod output_files;
mod prediction;
mod preprocessing;
mod properties;
mod reference_implementations;
mod reference_results;
mod released_formats;
mod reports;
mod row_filters;
mod statistics;
mod subsets_and_names;
mod support;
#[cfg(unix)]
mod terminal;
mod text_formats;
mod typed_formats;
mod workbook_writers;
mod worked_examples;
