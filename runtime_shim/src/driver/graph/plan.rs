//! A copy of a graph at one moment, in an order in which it can run, and the rules for changing it.

use std::collections::{BTreeMap, BTreeSet};

use super::{Graph, Kind, Link, Operation, Reference};
use crate::code::Code;
use crate::driver::Handle;
use crate::error::{Error, Result};

#[derive(Clone)]
pub(super) struct Plan {
    /// In the order in which their nodes were made.
    steps: Vec<Step>,
    /// Each step comes after its dependencies.
    order: Vec<usize>,
    references: Vec<Reference>,
}

#[derive(Clone)]
pub(super) struct Step {
    node: Handle,
    pub operation: Operation,
    pub is_enabled: bool,
    /// The positions of the steps that it waits for, in ascending order.
    dependencies: Vec<usize>,
    child: Option<Plan>,
}

/// `CUgraphExecUpdateResult`, but for success.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch {
    Invalid = 1,
    Topology = 2,
    NodeKind = 3,
    Parameters = 5,
    Function = 7,
    Attributes = 8,
}

pub struct UpdateFailure {
    pub mismatch: Mismatch,
    /// The node of the new graph that is at fault, and the dependency of it that is, or nulls.
    pub node: Handle,
    pub dependency: Handle,
}

impl Mismatch {
    pub(super) fn at(self, node: Handle) -> UpdateFailure {
        UpdateFailure { mismatch: self, node, dependency: Handle::NULL }
    }
}

impl Plan {
    pub fn of(graph: &Graph) -> Result<Self> {
        let nodes = graph.nodes();
        let positions: BTreeMap<_, _> = nodes.iter().map(|node| node.handle).zip(0..).collect();
        let mut steps = Vec::new();
        for node in nodes {
            let operation = node.operation();
            let child = match &operation {
                Operation::Child { graph: child, .. } => Some(Self::of(child)?),
                _ => None,
            };
            let (node, dependencies) = (node.handle, Vec::new());
            steps.push(Step { node, operation, is_enabled: true, dependencies, child });
        }
        for edge in graph.edges_where(|_| true) {
            steps[positions[&edge.to]].dependencies.push(positions[&edge.from]);
        }
        steps.iter_mut().for_each(|step| step.dependencies.sort_unstable());
        let order =
            sort(&steps).ok_or_else(|| Error::new(Code::INVALID_VALUE, "the graph has a cycle"))?;
        Ok(Self { steps, order, references: graph.contents.lock().references.clone() })
    }

    /// Visits what is enabled, in an order in which it can run, children included.
    pub fn for_each(&self, visit: &mut impl FnMut(&Operation) -> Result) -> Result {
        let mut enabled = self.order.iter().map(|&it| &self.steps[it]).filter(|it| it.is_enabled);
        enabled.try_for_each(|step| match &step.child {
            Some(child) => child.for_each(visit),
            None => visit(&step.operation),
        })
    }

    pub fn references(&self) -> Vec<Reference> {
        let children = self.steps.iter().filter_map(|step| step.child.as_ref());
        self.references.iter().cloned().chain(children.flat_map(Self::references)).collect()
    }

    /// The step of a node of the graph or of one of its children.
    pub fn step(&mut self, node: Handle) -> Option<&mut Step> {
        match self.steps.binary_search_by_key(&node, |step| step.node) {
            Ok(position) => Some(&mut self.steps[position]),
            Err(_) => self.steps.iter_mut().find_map(|step| step.child.as_mut()?.step(node)),
        }
    }

    /// Takes the operations of a plan of the same shape, or changes nothing.
    pub fn update(&mut self, newer: Self) -> Result<(), UpdateFailure> {
        self.check_update(&newer)?;
        self.adopt(newer);
        Ok(())
    }

    fn check_update(&self, newer: &Self) -> Result<(), UpdateFailure> {
        if self.steps.len() != newer.steps.len() {
            return Err(Mismatch::Topology.at(Handle::NULL));
        }
        for (old, new) in self.steps.iter().zip(&newer.steps) {
            if old.dependencies != new.dependencies {
                let added = new.dependencies.iter().find(|it| !old.dependencies.contains(it));
                let dependency = added.map_or(Handle::NULL, |&it| newer.steps[it].node);
                return Err(UpdateFailure { dependency, ..Mismatch::Topology.at(new.node) });
            }
            check_change(&old.operation, &new.operation).map_err(|it| it.at(new.node))?;
            if let Some((old, new)) = old.child.as_ref().zip(new.child.as_ref()) {
                old.check_update(new)?;
            }
        }
        Ok(())
    }

    fn adopt(&mut self, newer: Self) {
        self.references = newer.references;
        for (old, new) in self.steps.iter_mut().zip(newer.steps) {
            old.operation = new.operation;
            if let Some((old, new)) = old.child.as_mut().zip(new.child) {
                old.adopt(new);
            }
        }
    }
}

impl Step {
    pub fn replace(&mut self, operation: Operation) -> Result {
        let refuse = |mismatch| {
            Error::new(
                Code::INVALID_VALUE,
                format_args!("the node cannot change so ({mismatch:?})"),
            )
        };
        check_change(&self.operation, &operation).map_err(refuse)?;
        if let (Some(child), Operation::Child { graph, .. }) = (&mut self.child, &operation) {
            child.update(Plan::of(graph)?).map_err(|failure| refuse(failure.mismatch))?;
        }
        self.operation = operation;
        Ok(())
    }

    pub fn can_be_disabled(&self) -> bool {
        matches!(self.operation.kind(), Kind::KERNEL | Kind::COPY | Kind::FILL)
    }
}

/// What NVIDIA's manual forbids an update to change.
fn check_change(old: &Operation, new: &Operation) -> Result<(), Mismatch> {
    use Operation::*;
    let context = |operation: &Operation| operation.context().map(|context| context.handle);
    match (old, new) {
        _ if old.kind() != new.kind() => Err(Mismatch::NodeKind),
        (Kernel(_), _) if context(old) != context(new) => Err(Mismatch::Function),
        (Kernel(old), Kernel(new)) if old.shape.cooperative != new.shape.cooperative => {
            Err(Mismatch::Attributes)
        }
        (Copy(..) | Fill(..), _) if context(old) != context(new) => Err(Mismatch::Parameters),
        (Fill(old, _), Fill(new, _)) if !old.can_become(new) => Err(Mismatch::Parameters),
        _ => Ok(()),
    }
}

/// Of the steps that are ready, the oldest goes first, so a captured graph keeps its order.
fn sort(steps: &[Step]) -> Option<Vec<usize>> {
    let mut waiting: Vec<_> = steps.iter().map(|step| step.dependencies.len()).collect();
    let mut dependents = vec![Vec::new(); steps.len()];
    for (position, step) in steps.iter().enumerate() {
        step.dependencies.iter().for_each(|&it| dependents[it].push(position));
    }
    let mut ready: BTreeSet<_> = (0..steps.len()).filter(|&it| waiting[it] == 0).collect();
    let mut order = Vec::new();
    while let Some(next) = ready.pop_first() {
        order.push(next);
        for &dependent in &dependents[next] {
            waiting[dependent] -= 1;
            ready.extend((waiting[dependent] == 0).then_some(dependent));
        }
    }
    (order.len() == steps.len()).then_some(order)
}

/// The nodes of `ends`, and all on which they depend.
pub(super) fn ancestry(graph: &Graph, ends: impl Iterator<Item = Link>) -> BTreeSet<Handle> {
    let mut dependencies = BTreeMap::<_, Vec<_>>::new();
    for edge in graph.edges_where(|_| true) {
        dependencies.entry(edge.to).or_default().push(edge.from);
    }
    let (mut reached, mut pending) = (BTreeSet::new(), ends.map(|it| it.0).collect::<Vec<_>>());
    while let Some(node) = pending.pop() {
        reached.insert(node);
        pending.extend(dependencies.remove(&node).into_iter().flatten());
    }
    reached
}

crate::edge::as_in_cuda_h! {
    constants: Mismatch::Invalid as i32 => CU_GRAPH_EXEC_UPDATE_ERROR,
        Mismatch::Topology as i32 => CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED,
        Mismatch::NodeKind as i32 => CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED,
        Mismatch::Parameters as i32 => CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED,
        Mismatch::Function as i32 => CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE,
        Mismatch::Attributes as i32 => CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
}
