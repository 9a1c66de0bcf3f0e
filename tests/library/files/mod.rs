//! Scene files.

mod random_files;
mod scene_errors;
mod scenes;
