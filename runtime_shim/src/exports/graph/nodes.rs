//! Adding nodes of each kind, and reading and changing what they do.

use std::ffi::c_int;

use super::links;
use super::parameters::*;
use crate::code::Code;
use crate::driver::graph::{EdgeData, Graph, KernelCall, Kind, Node, Operation};
use crate::driver::{AttributeValue, Handle};
use crate::edge::{In, Out, Started, entry_points};
use crate::error::{Result, require};
use crate::exports::copy::Copy3D;
use crate::exports::launch::{COOPERATIVE, is_attribute, is_cooperative};
use crate::hip::Address;

/// Where a new node goes: the place for its handle, its graph, and its dependencies and their count.
type Position = (Out<Handle>, Handle, In<Handle>, usize);

entry_points!(
    #[export(cuGraphAddKernelNode, 10000)]
    fn add_function(
        _: Started,
        node: Out<Handle>,
        graph: Handle,
        after: In<Handle>,
        count: usize,
        launch: In<Launch>,
    ) -> Result {
        add((node, graph, after, count), launch.get()?)
    }

    #[export(cuGraphKernelNodeGetParams, 10000)]
    fn function(_: Started, node: Handle, launch: Out<Launch>) -> Result {
        launch.set(get(node)?)
    }

    #[export(cuGraphKernelNodeSetParams, 10000)]
    fn set_function(_: Started, node: Handle, launch: In<Launch>) -> Result {
        set(node, launch.get()?)
    }

    #[export(cuGraphAddKernelNode_v2, 12000)]
    fn add_kernel(
        _: Started,
        node: Out<Handle>,
        graph: Handle,
        after: In<Handle>,
        count: usize,
        launch: In<KernelLaunch>,
    ) -> Result {
        add((node, graph, after, count), launch.get()?)
    }

    #[export(cuGraphKernelNodeGetParams_v2, 12000)]
    fn kernel(_: Started, node: Handle, launch: Out<KernelLaunch>) -> Result {
        launch.set(get(node)?)
    }

    #[export(cuGraphKernelNodeSetParams_v2, 12000)]
    fn set_kernel(_: Started, node: Handle, launch: In<KernelLaunch>) -> Result {
        set(node, launch.get()?)
    }

    #[export(cuGraphAddMemcpyNode, 10000)]
    fn add_copy(
        _: Started,
        node: Out<Handle>,
        graph: Handle,
        after: In<Handle>,
        count: usize,
        copy: In<Copy3D>,
        context: Handle,
    ) -> Result {
        add((node, graph, after, count), Copying::new(copy.get()?, context))
    }

    #[export(cuGraphMemcpyNodeGetParams, 10000)]
    fn copy(_: Started, node: Handle, copy: Out<Copy3D>) -> Result {
        copy.set(get::<Copying>(node)?.copy)
    }

    #[export(cuGraphMemcpyNodeSetParams, 10000)]
    fn set_copy(_: Started, node: Handle, copy: In<Copy3D>) -> Result {
        set(node, Copying::new(copy.get()?, Handle::NULL))
    }

    #[export(cuGraphAddMemsetNode, 10000)]
    fn add_fill(
        _: Started,
        node: Out<Handle>,
        graph: Handle,
        after: In<Handle>,
        count: usize,
        fill: In<Rectangle>,
        context: Handle,
    ) -> Result {
        add((node, graph, after, count), Filling { rectangle: fill.get()?, context })
    }

    #[export(cuGraphMemsetNodeGetParams, 10000)]
    fn fill(_: Started, node: Handle, fill: Out<Rectangle>) -> Result {
        fill.set(get::<Filling>(node)?.rectangle)
    }

    #[export(cuGraphMemsetNodeSetParams, 10000)]
    fn set_fill(_: Started, node: Handle, fill: In<Rectangle>) -> Result {
        set(node, Filling { rectangle: fill.get()?, context: Handle::NULL })
    }

    #[export(cuGraphAddHostNode, 10000)]
    fn add_call(
        _: Started,
        node: Out<Handle>,
        graph: Handle,
        after: In<Handle>,
        count: usize,
        call: In<HostCall>,
    ) -> Result {
        add((node, graph, after, count), call.get()?)
    }

    #[export(cuGraphHostNodeGetParams, 10000)]
    fn call(_: Started, node: Handle, call: Out<HostCall>) -> Result {
        call.set(get(node)?)
    }

    #[export(cuGraphHostNodeSetParams, 10000)]
    fn set_call(_: Started, node: Handle, call: In<HostCall>) -> Result {
        set(node, call.get()?)
    }

    #[export(cuGraphAddChildGraphNode, 10000)]
    fn add_child(
        _: Started,
        node: Out<Handle>,
        graph: Handle,
        after: In<Handle>,
        count: usize,
        child: Handle,
    ) -> Result {
        add((node, graph, after, count), Child::cloning(child))
    }

    #[export(cuGraphChildGraphNodeGetGraph, 10000)]
    fn child(_: Started, node: Handle, child: Out<Handle>) -> Result {
        child.set(get::<Child>(node)?.graph)
    }

    #[export(cuGraphAddEmptyNode, 10000)]
    fn add_empty(
        _: Started,
        node: Out<Handle>,
        graph: Handle,
        after: In<Handle>,
        count: usize,
    ) -> Result {
        add_with((node, graph, after, count), In::NULL, || Ok(Operation::Empty)).map(drop)
    }

    #[export(cuGraphAddEventRecordNode, 11010)]
    fn add_record(
        _: Started,
        node: Out<Handle>,
        graph: Handle,
        after: In<Handle>,
        count: usize,
        event: Handle,
    ) -> Result {
        add((node, graph, after, count), Recording(event))
    }

    #[export(cuGraphEventRecordNodeGetEvent, 11010)]
    fn event_of_record(_: Started, node: Handle, event: Out<Handle>) -> Result {
        event.set(get::<Recording>(node)?.0)
    }

    #[export(cuGraphEventRecordNodeSetEvent, 11010)]
    fn set_record(_: Started, node: Handle, event: Handle) -> Result {
        set(node, Recording(event))
    }

    #[export(cuGraphAddEventWaitNode, 11010)]
    fn add_wait(
        _: Started,
        node: Out<Handle>,
        graph: Handle,
        after: In<Handle>,
        count: usize,
        event: Handle,
    ) -> Result {
        add((node, graph, after, count), Waiting(event))
    }

    #[export(cuGraphEventWaitNodeGetEvent, 11010)]
    fn event_of_wait(_: Started, node: Handle, event: Out<Handle>) -> Result {
        event.set(get::<Waiting>(node)?.0)
    }

    #[export(cuGraphEventWaitNodeSetEvent, 11010)]
    fn set_wait(_: Started, node: Handle, event: Handle) -> Result {
        set(node, Waiting(event))
    }

    #[export(cuGraphAddMemAllocNode, 11040)]
    fn add_allocation(
        _: Started,
        node: Out<Handle>,
        graph: Handle,
        after: In<Handle>,
        count: usize,
        request: Out<Allocating>,
    ) -> Result {
        let added = add_with((node, graph, after, count), In::NULL, || {
            request.input().get()?.operation(None)
        })?;
        give_address(request, added)
    }

    #[export(cuGraphMemAllocNodeGetParams, 11040)]
    fn allocation(_: Started, node: Handle, request: Out<Allocating>) -> Result {
        request.set(get(node)?)
    }

    #[export(cuGraphAddMemFreeNode, 11040)]
    fn add_free(
        _: Started,
        node: Out<Handle>,
        graph: Handle,
        after: In<Handle>,
        count: usize,
        start: Address,
    ) -> Result {
        add((node, graph, after, count), Freeing(start))
    }

    #[export(cuGraphMemFreeNodeGetParams, 11040)]
    fn freed(_: Started, node: Handle, start: Out<Address>) -> Result {
        start.set(get::<Freeing>(node)?.0)
    }

    #[export(cuGraphAddNode, 12020)]
    fn add_any_plainly(
        driver: Started,
        node: Out<Handle>,
        graph: Handle,
        after: In<Handle>,
        count: usize,
        given: Out<Tagged>,
    ) -> Result {
        add_any(driver, node, graph, after, In::NULL, count, given)
    }

    #[export(cuGraphAddNode_v2, 12030)]
    fn add_any(
        _: Started,
        node: Out<Handle>,
        graph: Handle,
        after: In<Handle>,
        data: In<EdgeData>,
        count: usize,
        given: Out<Tagged>,
    ) -> Result {
        let added =
            add_with((node, graph, after, count), data, || Tagged::read(given.input(), None))?;
        match given.input().get()?.kind {
            Kind::ALLOCATE => give_address(given.cast::<Tagged<()>>().at(1).cast(), added),
            _ => Ok(()),
        }
    }

    #[export(cuGraphNodeGetParams, 13020)]
    fn any(_: Started, node: Handle, place: Out<Tagged>) -> Result {
        Tagged::write(place, &Node::find(node)?.operation())
    }

    #[export(cuGraphNodeSetParams, 12020)]
    fn set_any(_: Started, node: Handle, given: In<Tagged>) -> Result {
        Node::find(node)?.change(|old| Tagged::read(given, Some(old)))
    }

    #[export(cuGraphKernelNodeGetAttribute, 11000)]
    fn attribute(_: Started, node: Handle, attribute: c_int, value: Out<AttributeValue>) -> Result {
        let call = kernel_call(&Node::find(node)?.operation())?;
        let mut kept = call.hints.get(attribute);
        match attribute {
            COOPERATIVE => kept[0] = call.shape.cooperative.into(),
            _ => require(is_attribute(attribute))?,
        }
        value.set(kept)
    }

    #[export(cuGraphKernelNodeSetAttribute, 11000)]
    fn set_attribute(
        _: Started,
        node: Handle,
        attribute: c_int,
        value: In<AttributeValue>,
    ) -> Result {
        require(is_attribute(attribute))?;
        Node::find(node)?.change(|old| {
            let (mut call, value) = (kernel_call(old)?, value.get()?);
            match is_cooperative(attribute, value)? {
                Some(cooperative) => call.shape.cooperative = cooperative,
                None => call.hints.set(attribute, value),
            }
            Ok(Operation::Kernel(call))
        })
    }

    #[export(cuGraphKernelNodeCopyAttributes, 11000)]
    fn copy_attributes(_: Started, to: Handle, from: Handle) -> Result {
        let source = kernel_call(&Node::find(from)?.operation())?;
        Node::find(to)?.change(|old| {
            let mut call = kernel_call(old)?;
            (call.hints, call.shape.cooperative) = (source.hints, source.shape.cooperative);
            Ok(Operation::Kernel(call))
        })
    }
);

fn add(position: Position, parameters: impl Parameters) -> Result {
    add_with(position, In::NULL, || parameters.operation(None)).map(drop)
}

fn add_with(
    (node, graph, after, count): Position,
    data: In<EdgeData>,
    operation: impl FnOnce() -> Result<Operation>,
) -> Result<Handle> {
    require(!node.is_null())?;
    let added = Graph::find(graph)?.add(&links(after, data, count)?, operation)?;
    node.set(added).map(|()| added)
}

fn get<P: Parameters>(node: Handle) -> Result<P> {
    Ok(P::of(&Node::find(node)?.operation()).ok_or(Code::INVALID_VALUE)?)
}

fn set(node: Handle, parameters: impl Parameters) -> Result {
    Node::find(node)?.change(|old| parameters.operation(Some(old)))
}

fn give_address(request: Out<Allocating>, node: Handle) -> Result {
    request.set(Allocating { start: get::<Allocating>(node)?.start, ..request.input().get()? })
}

fn kernel_call(operation: &Operation) -> Result<KernelCall> {
    match operation {
        Operation::Kernel(call) => Ok(call.clone()),
        _ => Err(Code::INVALID_VALUE.into()),
    }
}
