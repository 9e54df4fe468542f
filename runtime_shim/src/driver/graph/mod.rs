//! Graphs: operations and the order among them, built by hand or captured from streams.
//!
//! HIP's own graphs are not used. An [`Executable`] puts its operations in one stream, in an order
//! that the edges allow.

pub mod capture;
mod dot;
mod executable;
mod memory;
mod operation;
mod plan;
mod user_object;

use std::collections::BTreeMap;
use std::mem;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

pub use self::executable::Executable;
pub use self::memory::{GraphMemory, Usage};
pub use self::operation::{HostFunction, KernelCall, Kind, Operation};
pub use self::plan::UpdateFailure;
pub use self::user_object::{Reference, UserObject};
use super::Handle;
use super::handles::Table;
use crate::code::Code;
use crate::error::{Error, Result, require};

static GRAPHS: Table<Graph> = Table::new();
static NODES: Table<Node> = Table::new();

pub struct Graph {
    pub handle: Handle,
    pub id: u32,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    /// In the order of their creation, which is that of their handles.
    nodes: BTreeMap<Handle, Arc<Node>>,
    edges: Vec<Edge>,
    nodes_ever: u32,
    references: Vec<Reference>,
    /// It is part of another graph's node, and ends with that.
    is_embedded: bool,
    /// A graph that allocates or frees may have only one instance.
    instance: Weak<Executable>,
}

pub struct Node {
    pub handle: Handle,
    pub graph: Handle,
    pub local_id: u32,
    /// The node of which it is a clone.
    original: Option<Handle>,
    operation: Mutex<Operation>,
}

/// `CUgraphEdgeData`. Any kind of edge may be kept as a full dependency, and is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct EdgeData(pub [u8; 8]);

/// The node at the other end of an edge.
pub type Link = (Handle, EdgeData);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Edge {
    pub from: Handle,
    pub to: Handle,
    pub data: EdgeData,
}

fn next_id() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// The graph calls have no code of their own for a stale handle.
fn or_invalid<T>(found: Result<T>) -> Result<T> {
    found.map_err(|_| Code::INVALID_VALUE.into())
}

impl Graph {
    pub fn create() -> Arc<Self> {
        GRAPHS.add(|handle| Self { handle, id: next_id(), contents: Mutex::default() })
    }

    pub fn find(handle: Handle) -> Result<Arc<Self>> {
        or_invalid(GRAPHS.get(handle))
    }

    pub fn destroy(&self) -> Result {
        require(!self.contents.lock().is_embedded)?;
        if capture::is_filling(self) {
            return Err(Code::ILLEGAL_STATE.into());
        }
        self.end();
        Ok(())
    }

    fn end(&self) {
        // Another thread may have been first.
        let _ = GRAPHS.remove(self.handle);
        let contents = mem::take(&mut *self.contents.lock());
        contents.nodes.values().for_each(|node| node.end());
    }

    pub fn duplicate(&self) -> Result<Arc<Self>> {
        self.require_no_memory_nodes("cloned")?;
        let (copy, contents) = (Self::create(), self.contents.lock());
        let mut filled = copy.contents.lock();
        let mut clones = BTreeMap::new();
        for node in contents.nodes.values() {
            let operation = match node.operation() {
                Operation::Child { graph, .. } => {
                    adopt(Operation::Child { graph, moves: false }, copy.handle)?
                }
                other => other,
            };
            clones.insert(node.handle, filled.insert(copy.handle, operation, Some(node.handle)));
        }
        let cloned = |edge: &Edge| Edge { from: clones[&edge.from], to: clones[&edge.to], ..*edge };
        filled.edges = contents.edges.iter().map(cloned).collect();
        filled.references = contents.references.clone();
        drop(filled);
        Ok(copy)
    }

    /// The operation is made only if the dependencies are valid.
    pub fn add(
        &self,
        dependencies: &[Link],
        operation: impl FnOnce() -> Result<Operation>,
    ) -> Result<Handle> {
        self.check_links(dependencies)?;
        let operation = adopt(operation()?, self.handle)?;
        match &operation {
            Operation::Free(memory) => memory.claim_free(self.handle)?,
            Operation::Allocate(memory) => memory.set_owner(self.handle),
            _ => {}
        }
        let mut contents = self.contents.lock();
        let to = contents.insert(self.handle, operation, None);
        contents.edges.extend(dependencies.iter().map(|&(from, data)| Edge { from, to, data }));
        Ok(to)
    }

    /// Whether it is the graph `other`, or has that among its children at any depth.
    fn holds(&self, other: Handle) -> bool {
        let is_in = |node: &Arc<Node>| matches!(node.operation(), Operation::Child { graph: child, .. } if child.holds(other));
        self.handle == other || self.nodes().iter().any(is_in)
    }

    /// Each must be a node of this graph, and a different one.
    fn check_links(&self, links: &[Link]) -> Result {
        let mut nodes: Vec<_> = links.iter().map(|(node, _)| *node).collect();
        nodes.sort_unstable();
        let contents = self.contents.lock();
        require(nodes.is_sorted_by(|a, b| a < b))?;
        require(nodes.iter().all(|node| contents.nodes.contains_key(node)))
    }

    pub fn nodes(&self) -> Vec<Arc<Node>> {
        self.contents.lock().nodes.values().cloned().collect()
    }

    pub fn edges_where(&self, wanted: impl Fn(&Edge) -> bool) -> Vec<Edge> {
        self.contents.lock().edges.iter().copied().filter(wanted).collect()
    }

    pub fn roots(&self) -> Vec<Handle> {
        let contents = self.contents.lock();
        let mut nodes = contents.nodes.clone();
        contents.edges.iter().for_each(|edge| drop(nodes.remove(&edge.to)));
        nodes.into_keys().collect()
    }

    /// Adds all of them or none. A cycle is found only when the graph is instantiated.
    pub fn connect(&self, edges: &[Edge]) -> Result {
        let mut contents = self.contents.lock();
        for (index, edge) in edges.iter().enumerate() {
            let mut earlier = contents.edges.iter().chain(&edges[..index]);
            require(!earlier.any(|other| (other.from, other.to) == (edge.from, edge.to)))?;
            require(edge.from != edge.to)?;
            require([edge.from, edge.to].iter().all(|end| contents.nodes.contains_key(end)))?;
        }
        contents.edges.extend(edges);
        Ok(())
    }

    pub fn disconnect(&self, edges: &[Edge]) -> Result {
        self.require_no_memory_nodes("cut")?;
        let mut contents = self.contents.lock();
        require(edges.iter().all(|edge| contents.edges.contains(edge)))?;
        contents.edges.retain(|edge| !edges.contains(edge));
        Ok(())
    }

    pub fn has_cycle(&self) -> bool {
        plan::Plan::of(self).is_err()
    }

    pub fn clone_of(&self, original: &Node) -> Result<Handle> {
        let clone = self.nodes().into_iter().find(|node| node.original == Some(original.handle));
        Ok(clone.ok_or(Code::INVALID_VALUE)?.handle)
    }

    pub fn keep(&self, reference: Reference) {
        self.contents.lock().references.push(reference);
    }

    pub fn let_go(&self, object: &UserObject, count: u32) -> Result {
        Reference::take_from(&mut self.contents.lock().references, object, count)
    }

    fn has_memory_nodes(&self) -> bool {
        self.nodes().iter().any(|node| match node.operation() {
            Operation::Child { graph: child, .. } => child.has_memory_nodes(),
            other => matches!(other, Operation::Allocate(_) | Operation::Free(_)),
        })
    }

    fn require_no_memory_nodes(&self, done: &str) -> Result {
        if self.has_memory_nodes() {
            let cause = format_args!("a graph that allocates or frees memory cannot be {done}");
            return Err(Error::new(Code::NOT_SUPPORTED, cause));
        }
        Ok(())
    }
}

/// Gives a node of `parent` a child graph of its own.
fn adopt(operation: Operation, parent: Handle) -> Result<Operation> {
    let Operation::Child { graph, moves } = operation else { return Ok(operation) };
    require(!moves || !graph.holds(parent))?;
    let graph = if moves { graph } else { graph.duplicate()? };
    require(!mem::replace(&mut graph.contents.lock().is_embedded, true))?;
    Ok(Operation::Child { graph, moves })
}

impl Contents {
    fn insert(&mut self, graph: Handle, operation: Operation, original: Option<Handle>) -> Handle {
        let (local_id, operation) = (self.nodes_ever, Mutex::new(operation));
        let node = NODES.add(|handle| Node { handle, graph, local_id, original, operation });
        let handle = node.handle;
        self.nodes_ever += 1;
        self.nodes.insert(handle, node);
        handle
    }
}

impl Node {
    pub fn find(handle: Handle) -> Result<Arc<Self>> {
        or_invalid(NODES.get(handle))
    }

    pub fn operation(&self) -> Operation {
        self.operation.lock().clone()
    }

    /// `change` gets the node's operation, and gives another of the same kind.
    pub fn change(&self, change: impl FnOnce(&Operation) -> Result<Operation>) -> Result {
        let old = self.operation();
        let new = change(&old)?;
        require(new.kind() == old.kind())?;
        *self.operation.lock() = adopt(new, self.graph)?;
        if let Operation::Child { graph: child, .. } = old {
            child.end();
        }
        Ok(())
    }

    pub fn destroy(&self) -> Result {
        let graph = Graph::find(self.graph)?;
        graph.require_no_memory_nodes("cut")?;
        let mut contents = graph.contents.lock();
        contents.nodes.remove(&self.handle);
        contents.edges.retain(|edge| edge.from != self.handle && edge.to != self.handle);
        drop(contents);
        self.end();
        Ok(())
    }

    fn end(&self) {
        // Another thread may have been first.
        let _ = NODES.remove(self.handle);
        match self.operation() {
            Operation::Child { graph: child, .. } => child.end(),
            Operation::Free(memory) => memory.give_up_free(self.graph),
            _ => {}
        }
    }
}
