//! Whole graphs, and their edges.

use std::ffi::c_uint;
use std::fs;

use super::edge_data;
use crate::code::Code;
use crate::driver::Handle;
use crate::driver::graph::{Edge, EdgeData, Graph, Kind, Node};
use crate::edge::{In, Out, Started, Text, entry_points};
use crate::error::{Error, Result, require};

entry_points!(
    #[export(cuGraphCreate, 10000)]
    fn create(_: Started, graph: Out<Handle>, flags: c_uint) -> Result {
        require(flags == 0)?;
        graph.set_with(|| Ok(Graph::create().handle))
    }

    #[export(cuGraphDestroy, 10000)]
    fn destroy(_: Started, graph: Handle) -> Result {
        Graph::find(graph)?.destroy()
    }

    #[export(cuGraphClone, 10000)]
    fn duplicate(_: Started, clone: Out<Handle>, graph: Handle) -> Result {
        clone.set_with(|| Ok(Graph::find(graph)?.duplicate()?.handle))
    }

    #[export(cuGraphGetId, 13010)]
    fn id(_: Started, graph: Handle, id: Out<c_uint>) -> Result {
        id.set(Graph::find(graph)?.id)
    }

    /// The flags only ask for more detail.
    #[export(cuGraphDebugDotPrint, 11030)]
    fn print(_: Started, graph: Handle, path: Text, _flags: c_uint) -> Result {
        let path = path.path()?;
        fs::write(path, Graph::find(graph)?.to_dot()).map_err(|error| {
            Error::new(Code::OPERATING_SYSTEM, format!("cannot write {}: {error}", path.display()))
        })
    }

    #[export(cuGraphGetNodes, 10000)]
    fn all_nodes(_: Started, graph: Handle, nodes: Out<Handle>, count: Out<usize>) -> Result {
        let all: Vec<_> = Graph::find(graph)?.nodes().iter().map(|node| node.handle).collect();
        list(&all, !nodes.is_null(), count, |index, node| nodes.at(index).set(or_null(node)))
    }

    #[export(cuGraphGetRootNodes, 10000)]
    fn roots(_: Started, graph: Handle, nodes: Out<Handle>, count: Out<usize>) -> Result {
        let roots = Graph::find(graph)?.roots();
        list(&roots, !nodes.is_null(), count, |index, node| nodes.at(index).set(or_null(node)))
    }

    #[export(cuGraphGetEdges, 10000)]
    fn plain_edges(
        driver: Started,
        graph: Handle,
        from: Out<Handle>,
        to: Out<Handle>,
        count: Out<usize>,
    ) -> Result {
        all_edges(driver, graph, from, to, Out::NULL, count)
    }

    #[export(cuGraphGetEdges_v2, 12030)]
    fn all_edges(
        _: Started,
        graph: Handle,
        from: Out<Handle>,
        to: Out<Handle>,
        data: Out<EdgeData>,
        count: Out<usize>,
    ) -> Result {
        require(from.is_null() == to.is_null())?;
        list_edges(&Graph::find(graph)?.edges_where(|_| true), from, to, data, count)
    }

    #[export(cuGraphNodeGetDependencies, 10000)]
    fn plain_dependencies(
        driver: Started,
        node: Handle,
        nodes: Out<Handle>,
        count: Out<usize>,
    ) -> Result {
        dependencies(driver, node, nodes, Out::NULL, count)
    }

    #[export(cuGraphNodeGetDependencies_v2, 12030)]
    fn dependencies(
        _: Started,
        node: Handle,
        nodes: Out<Handle>,
        data: Out<EdgeData>,
        count: Out<usize>,
    ) -> Result {
        let edges = Graph::find(Node::find(node)?.graph)?.edges_where(|edge| edge.to == node);
        list_edges(&edges, nodes, Out::NULL, data, count)
    }

    #[export(cuGraphNodeGetDependentNodes, 10000)]
    fn plain_dependents(
        driver: Started,
        node: Handle,
        nodes: Out<Handle>,
        count: Out<usize>,
    ) -> Result {
        dependents(driver, node, nodes, Out::NULL, count)
    }

    #[export(cuGraphNodeGetDependentNodes_v2, 12030)]
    fn dependents(
        _: Started,
        node: Handle,
        nodes: Out<Handle>,
        data: Out<EdgeData>,
        count: Out<usize>,
    ) -> Result {
        let edges = Graph::find(Node::find(node)?.graph)?.edges_where(|edge| edge.from == node);
        list_edges(&edges, Out::NULL, nodes, data, count)
    }

    #[export(cuGraphAddDependencies, 10000)]
    fn connect_plainly(
        driver: Started,
        graph: Handle,
        from: In<Handle>,
        to: In<Handle>,
        count: usize,
    ) -> Result {
        connect(driver, graph, from, to, In::NULL, count)
    }

    #[export(cuGraphAddDependencies_v2, 12030)]
    fn connect(
        _: Started,
        graph: Handle,
        from: In<Handle>,
        to: In<Handle>,
        data: In<EdgeData>,
        count: usize,
    ) -> Result {
        Graph::find(graph)?.connect(&edges(from, to, data, count)?)
    }

    #[export(cuGraphRemoveDependencies, 10000)]
    fn disconnect_plainly(
        driver: Started,
        graph: Handle,
        from: In<Handle>,
        to: In<Handle>,
        count: usize,
    ) -> Result {
        disconnect(driver, graph, from, to, In::NULL, count)
    }

    #[export(cuGraphRemoveDependencies_v2, 12030)]
    fn disconnect(
        _: Started,
        graph: Handle,
        from: In<Handle>,
        to: In<Handle>,
        data: In<EdgeData>,
        count: usize,
    ) -> Result {
        Graph::find(graph)?.disconnect(&edges(from, to, data, count)?)
    }

    #[export(cuGraphDestroyNode, 10000)]
    fn destroy_node(_: Started, node: Handle) -> Result {
        Node::find(node)?.destroy()
    }

    #[export(cuGraphNodeFindInClone, 10000)]
    fn find_in_clone(_: Started, node: Out<Handle>, original: Handle, clone: Handle) -> Result {
        node.set(Graph::find(clone)?.clone_of(&*Node::find(original)?)?)
    }

    #[export(cuGraphNodeGetType, 10000)]
    fn kind(_: Started, node: Handle, kind: Out<Kind>) -> Result {
        kind.set(Node::find(node)?.operation().kind())
    }

    #[export(cuGraphNodeGetContainingGraph, 13010)]
    fn graph_of(_: Started, node: Handle, graph: Out<Handle>) -> Result {
        graph.set(Node::find(node)?.graph)
    }

    #[export(cuGraphNodeGetLocalId, 13010)]
    fn local_id(_: Started, node: Handle, id: Out<c_uint>) -> Result {
        id.set(Node::find(node)?.local_id)
    }

    #[export(cuGraphNodeGetToolsId, 13010)]
    fn global_id(_: Started, node: Handle, id: Out<u64>) -> Result {
        let node = Node::find(node)?;
        id.set(u64::from(Graph::find(node.graph)?.id) << 32 | u64::from(node.local_id))
    }
);

fn edges(from: In<Handle>, to: In<Handle>, data: In<EdgeData>, count: usize) -> Result<Vec<Edge>> {
    let edge = |at| Ok(Edge { from: from.at(at)?, to: to.at(at)?, data: edge_data(data, at)? });
    (0..count).map(edge).collect()
}

fn or_null(node: Option<Handle>) -> Handle {
    node.unwrap_or(Handle::NULL)
}

/// With an array, `count` is its length, and `write` gets each of its places and what goes there.
fn list<T: Copy>(
    items: &[T],
    has_array: bool,
    count: Out<usize>,
    write: impl Fn(usize, Option<T>) -> Result,
) -> Result {
    if !has_array {
        return count.set(items.len());
    }
    let room = count.input().get()?;
    (0..room).try_for_each(|index| write(index, items.get(index).copied()))?;
    count.set(room.min(items.len()))
}

fn list_edges(
    edges: &[Edge],
    from: Out<Handle>,
    to: Out<Handle>,
    data: Out<EdgeData>,
    count: Out<usize>,
) -> Result {
    let has_array = !from.is_null() || !to.is_null();
    require(has_array || data.is_null())?;
    list(edges, has_array, count, |index, edge| {
        let kind = edge.map(|edge| edge.data).unwrap_or_default();
        if data.is_null() && kind != EdgeData::default() {
            return Err(Code::LOSSY_QUERY.into());
        }
        from.at(index).offer(or_null(edge.map(|edge| edge.from)));
        to.at(index).offer(or_null(edge.map(|edge| edge.to)));
        data.at(index).offer(kind);
        Ok(())
    })
}
