//! Graphs, their capture from streams, and their instances.

pub(super) mod capture;
pub(super) mod executable;
pub(super) mod nodes;
pub(super) mod parameters;
pub(super) mod resources;
pub(super) mod structure;

use crate::driver::Handle;
use crate::driver::graph::{EdgeData, Link};
use crate::edge::In;
use crate::error::{Result, require};

/// Without `data`, the edges are ordinary ones.
fn links(nodes: In<Handle>, data: In<EdgeData>, count: usize) -> Result<Vec<Link>> {
    let link = |(index, node): (usize, &Handle)| Ok((*node, edge_data(data, index)?));
    nodes.slice(count)?.iter().enumerate().map(link).collect()
}

fn edge_data(data: In<EdgeData>, index: usize) -> Result<EdgeData> {
    let data = data.at(index).unwrap_or_default();
    let EdgeData([from_port, to_port, kind, reserved @ ..]) = data;
    require(from_port <= 2 && to_port == 0 && kind <= 1 && reserved == [0; 5]).map(|()| data)
}
