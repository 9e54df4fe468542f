//! The whole language, held to `ptxas` and to its own printer.

mod against_ptxas;
mod coverage;
mod near_miss;
mod producers;
mod ptxas;
mod refusal;
mod round_trip;
mod statement;
