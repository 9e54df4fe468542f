//! What the driver adds to a launch.

use anyhow::Result;
use test_support::launch_cost;

use super::report::{Row, Table};

pub fn measure() -> Result<Vec<Table>> {
    let [ours, hip] = launch_cost::measure();
    let rows = vec![
        Row::new("time", "ns", ours.nanoseconds, hip.nanoseconds).at_most_more(1000.0),
        Row::new("allocations", "", ours.allocations, hip.allocations),
    ];
    let title = "One launch of an empty kernel on the software GPU, until the call returns";
    Ok(vec![Table::new(title, "HIP alone", rows)])
}
